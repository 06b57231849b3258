//! What a reader must know before believing that a score is the work of a patch.

use std::collections::BTreeMap;

use evobook_game::job::{Book, Engine, Side};

use super::{Duel, Match};
use crate::parts::FaultCounts;

pub fn later_stage(plan: &Match) -> Option<String> {
    plan.then
        .map(|limit| format!("only the first stage: a pass is tested again at {limit}"))
}

/// A line with each engine's faults, or `None` where neither engine has failed.
pub fn faults(players: &[Side], duel: &Duel) -> Option<String> {
    if FaultCounts::are_none(&duel.faults_by_engine) {
        return None;
    }
    let mut parts = Vec::new();
    for (player, counts) in players.iter().zip(duel.faults_by_engine) {
        parts.push(format!("{}: {counts}", player.name));
    }
    Some(parts.join("; "))
}

/// Each setting that the two engines do not share, with the first one's value first.
pub fn differences(players: &[Side]) -> Vec<String> {
    let [first, second] = players else {
        return Vec::new();
    };
    let mut settings: BTreeMap<String, (String, [String; 2])> = BTreeMap::new();
    for (place, side) in [first, second].into_iter().enumerate() {
        for (name, value) in settings_of(side) {
            // UCI names ignore case.
            let unset = || (name.clone(), ["default".to_owned(), "default".to_owned()]);
            let (_, values) = settings.entry(name.to_lowercase()).or_insert_with(unset);
            values[place] = value;
        }
    }
    let mut lines = Vec::new();
    for (name, [own, other]) in settings.into_values() {
        if own != other {
            lines.push(format!("{name}: {own} vs {other}"));
        }
    }
    lines
}

fn settings_of(side: &Side) -> Vec<(String, String)> {
    let Engine {
        id: _,
        options,
        files,
        recipe: _,
        time_margin,
        restarts,
    } = &side.engine;
    let mut settings = options.clone();
    for (name, blob) in files {
        settings.push((name.clone(), format!("file {}", blob.abbreviated())));
    }
    let mut set = |name: &str, value: String| settings.push((name.to_owned(), value));
    set("limit", side.limit.to_string());
    if let Some(millis) = time_margin {
        set("timemargin", millis.to_string());
    }
    if *restarts {
        set("restart", "on".into());
    }
    if let Some(Book::Polyglot(blob) | Book::Learning { slice: blob, .. }) = side.book {
        set("book", format!("file {}", blob.abbreviated()));
    }
    if let Some(opener) = &side.opener {
        let engine = opener.engine.as_ref().unwrap_or(&side.engine);
        set("opener", engine.id.to_string());
    }
    settings
}
