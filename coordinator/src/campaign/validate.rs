//! The limits on what an author may ask for.

use std::{fmt::Display, ops::RangeInclusive};

use evobook_game::{
    Limit,
    job::{Engine, Probe, Task},
};
use evobook_proto::v1;

use super::material::check_playable;
use crate::api::{ApiError, Match, Plan, Spec};

const GAMES: RangeInclusive<u64> = 1..=1_000_000_000;
const MOST_SPEC_BYTES: usize = 256 << 10;

impl Spec {
    pub(crate) fn validate(&self) -> Result<(), ApiError> {
        check_text("the name", &self.name, 200)?;
        within("the length of the notes", self.notes.len(), 0..=4_000)?;
        within("the share", self.share, 1..=10_000)?;
        within(
            "the campaign's size in bytes",
            serde_json::to_vec(self).map_or(0, |json| json.len()),
            0..=MOST_SPEC_BYTES,
        )?;
        self.plan.book().map(check_book_name).transpose()?;
        for side in self.plan.sides() {
            check_text("an engine's name", &side.name, evobook_proto::MAX_NAME_BYTES)?;
        }
        for (engine, limit) in self.plan.engines() {
            check_engine(engine, limit)?;
        }
        if let Some(conditions) = self.plan.conditions() {
            within("the number of random plies", conditions.random_plies, 0..=40)?;
            within("the men in Syzygy tables", conditions.adjudication.tablebase_men, 0..=7)?;
        }
        match &self.plan {
            Plan::Evolve(plan) => {
                plan.games.map(|games| within("the number of games", games, GAMES)).transpose()?;
                plan.seconds
                    .map(|seconds| within("the time in seconds", seconds, 1..=1_000_000_000))
                    .transpose()?;
                within("the number of opponents", plan.training.against.len(), 0..=32)?;
                check_playable(&plan.from)
                    .map_err(|cause| ApiError::Invalid(format!("the line to grow: {cause}")))?;
                plan.training.rule.validate().map_err(ApiError::Invalid)
            }
            Plan::Match(plan) => check_match(plan),
            Plan::Tune(plan) => {
                within("the number of games", plan.games, GAMES)?;
                within("the number of parameters", plan.parameters.len(), 1..=500)?;
                plan.parameters
                    .iter()
                    .try_for_each(|parameter| parameter.validate())
                    .map_err(ApiError::Invalid)
            }
            Plan::Selfplay(plan) => within("the number of games", plan.games, GAMES),
            Plan::Analyse(plan) => within("MultiPV", plan.multipv, 1..=256),
            Plan::Prove(plan) => {
                check_book_name(&plan.book)?;
                within("the number of games", plan.games, 1..=100_000)?;
                within("the number of opponents", plan.trials.len(), 1..=40)
            }
        }
    }
}

pub fn check_book_name(name: &str) -> Result<(), ApiError> {
    check_identifier("book", name, "_-.")
}

pub fn check_contributor_name(name: &str) -> Result<(), ApiError> {
    check_identifier("contributor", name, "_-.@' ")
}

fn check_identifier(what: &str, name: &str, punctuation: &str) -> Result<(), ApiError> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || punctuation.contains(letter);
    if (1..=64).contains(&name.len()) && name.chars().all(is_allowed) && name.trim() == name {
        return Ok(());
    }
    Err(ApiError::Invalid(format!(
        "{name:.80?} cannot name a {what}: use 1 to 64 letters, digits and {punctuation:?}"
    )))
}

fn check_match(plan: &Match) -> Result<(), ApiError> {
    within("the number of engines", plan.players.len(), 2..=if plan.sprt.is_some() { 2 } else { 64 })?;
    plan.then.map(check_limit).transpose()?;
    plan.sprt.map(|sprt| sprt.validate()).transpose().map_err(ApiError::invalid)?;
    let pairings = plan.pairings().len() as u64;
    match (plan.games, plan.sprt) {
        (_, None) if plan.then.is_some() => Err(ApiError::invalid("only a test can go on to a second limit")),
        (Some(games), _) if pairings > 1 && games.div_ceil(2) < pairings => Err(ApiError::invalid(format!(
            "the number of games is the total, and {pairings} pairings need a pair each: ask for {} or more",
            2 * pairings
        ))),
        (Some(games), _) => within("the number of games", games, GAMES),
        (None, Some(_)) => Ok(()),
        (None, None) => Err(ApiError::invalid("a match needs a number of games")),
    }
}

/// A worker would refuse a whole lease for one task that it cannot read.
fn check_engine(engine: &Engine, limit: Limit) -> Result<(), ApiError> {
    check_limit(limit)?;
    let on_the_wire = v1::Task::from(Task::Probe(Probe { engine: engine.clone(), limit, chess960: false }));
    Task::try_from(on_the_wire).map(drop).map_err(ApiError::invalid)
}

fn check_limit(limit: Limit) -> Result<(), ApiError> {
    const DAY_MILLIS: u32 = 86_400_000;
    match limit {
        Limit::Nodes(nodes) => within("the node limit", nodes, 1..=1_000_000_000_000),
        Limit::Depth(depth) => within("the depth", depth, 1..=200),
        Limit::Movetime(millis) => within("the move time in ms", millis, 1..=DAY_MILLIS),
        Limit::Clock(clock) => {
            within("the clock in ms", clock.base_millis.max(clock.increment_millis), 1..=DAY_MILLIS)
        }
    }
}

fn check_text(what: &str, text: &str, most_bytes: usize) -> Result<(), ApiError> {
    if text.contains(char::is_control) {
        return Err(ApiError::Invalid(format!("{what} holds a control character")));
    }
    within(&format!("the length of {what}"), text.len(), 0..=most_bytes)
}

fn within<T: PartialOrd + Display>(what: &str, value: T, range: RangeInclusive<T>) -> Result<(), ApiError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(ApiError::Invalid(format!("{what} is {value}: it must be from {} to {}", range.start(), range.end())))
}
