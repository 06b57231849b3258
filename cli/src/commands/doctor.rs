use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use console::style;
use evobook_api::{GameView, request};
use evobook_campaigns::{GameRef, engine_text::EngineText};
use evobook_game::{
    Limit,
    job::{Engine, EngineId},
};
use evobook_worker::{Check, Health};
use serde_json::json;
use shakmaty::Position;

use crate::{
    campaign::{Engines, LocalWorker},
    client::Client,
    exit::Exit,
    flags::{FollowFlags, LimitFlags},
    output,
};

const USUAL_LIMIT: Limit = Limit::Depth(7);

#[derive(Args)]
pub struct Doctor {
    /// With --replay, it takes the place of the one that failed
    #[arg(required_unless_present = "replay")]
    engine: Option<EngineText>,
    /// Check instead that it searches exactly as this one does, at depth 7 unless a limit is given
    #[arg(long, value_name = "ENGINE", conflicts_with = "replay")]
    same_as: Option<EngineText>,
    /// Lead it instead through a game that was lost by a fault, named as on that game's page
    #[arg(long, value_name = "GAME")]
    replay: Option<GameRef>,
    /// Append every line to and from it to this file
    #[arg(long, value_name = "FILE")]
    uci_log: Option<PathBuf>,
    /// Build and run git sources even where they cannot be confined
    #[arg(long)]
    allow_unconfined: bool,
    #[command(flatten)]
    limit: LimitFlags,
}

impl Doctor {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let limit = self.limit.limit().unwrap_or(USUAL_LIMIT);
        let mut engines = Engines::new(client).await?;
        ensure!(
            self.limit.limit().is_none() || self.same_as.is_some() && !limit.is_timed(),
            "a limit goes with --same-as, in nodes or depth"
        );
        engines.forget_workers();
        let sides = engines
            .sides(
                &Vec::from_iter(self.engine.into_iter().chain(self.same_as)),
                Some(limit),
            )
            .await?;
        let flags = FollowFlags {
            uci_log: self.uci_log,
            allow_unconfined: self.allow_unconfined,
            ..FollowFlags::default()
        };
        let mut checks = Vec::new();
        let mut tell = |check: Check| {
            if !json {
                output::print(&in_words(&check)).ok();
            }
            checks.push(check);
        };
        if sides.iter().any(|side| side.engine.id.commit().is_some()) {
            output::note("A commit is built first, unless this machine has built it before.");
        }
        match (self.replay, &sides[..]) {
            (Some(game), _) => {
                let view: GameView = client.call(request::GetGame(game)).await?;
                let engine = failed_engine(client, &view, sides.first().map(|side| &side.engine))?;
                tell(LocalWorker::run_alone(
                    client,
                    &[&engine],
                    &flags,
                    |worker| worker.replay(&view.game, &view.record, &engine),
                )?);
            }
            (None, [one, other]) => {
                let named = [one, other].map(|side| (side.name.as_str(), &side.engine));
                tell(LocalWorker::run_alone(
                    client,
                    &named.map(|(_, engine)| engine),
                    &flags,
                    |worker| worker.compare(named, limit),
                )?);
            }
            (None, sides) => {
                let engine = &sides.first().context("name an engine")?.engine;
                LocalWorker::run_alone(client, &[engine], &flags, |worker| {
                    worker.examine(engine, tell)
                })?;
            }
        }
        let is_well = checks.iter().all(|check| check.status != Health::Problem);
        if json {
            output::show(json, &json!({ "ok": is_well, "checks": checks }), |_| {
                String::new()
            })?;
        }
        Ok(if is_well { Exit::Done } else { Exit::Failed })
    }
}

/// Another engine gets the recorded one's settings, under its own.
fn failed_engine(client: &Client, view: &GameView, other: Option<&Engine>) -> Result<Engine> {
    let GameView {
        game, record, at, ..
    } = view;
    ensure!(
        record.verdict.ending.is_fault(),
        "no engine failed in game {at}: it ended by {}",
        record.verdict
    );
    let side = game.side(game.opening.position()?.turn() ^ (record.plies.len() % 2 == 1));
    let mut engine = side.engine.clone();
    if let Some(other) = other {
        engine.id = other.id.clone();
        engine.recipe = other.recipe.clone();
        for (name, value) in other.options.iter() {
            engine.set_option(name, value.clone());
        }
        for (name, blob) in other.files.iter() {
            engine.set_file(name, *blob);
        }
    }
    let is_elsewhere =
        matches!(engine.id, EngineId::Program(id) if client.folder().program(id).is_none());
    ensure!(
        !is_elsewhere,
        "{} is another machine's program: name yours, as in `evobook doctor ./engine --replay {at}`",
        side.name
    );
    Ok(engine)
}

fn in_words(
    Check {
        name,
        status,
        detail,
        fix,
    }: &Check,
) -> String {
    let mark = match status {
        Health::Ok => style("ok     ").green(),
        Health::Warning => style("warning").yellow(),
        Health::Problem => style("problem").red(),
    };
    let text = Vec::from_iter([detail.as_str()].into_iter().chain(*fix)).join("\n");
    format!(
        "{mark}  {name:12}{}",
        output::lines(&text).replace('\n', &format!("\n{:21}", ""))
    )
}
