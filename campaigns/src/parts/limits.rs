//! The limits on what an author may ask for.

use std::{fmt::Display, ops::RangeInclusive};

use evobook_game::Limit;

/// Why a plan is refused, in words for its author.
pub type Invalid = String;

pub const GAMES: RangeInclusive<u64> = 1..=1_000_000_000;

pub fn within<T: PartialOrd + Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Invalid> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!(
        "{what} is {value}: it must be from {} to {}",
        range.start(),
        range.end()
    ))
}

pub fn check_book_name(name: &str) -> Result<(), Invalid> {
    check_identifier("book", name, "_-.")
}

pub fn check_engine_name(name: &str) -> Result<(), Invalid> {
    check_identifier("repository's engine", name, "_-")
}

pub fn check_identifier(what: &str, name: &str, punctuation: &str) -> Result<(), Invalid> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || punctuation.contains(letter);
    if (1..=64).contains(&name.len()) && name.chars().all(is_allowed) && name.trim() == name {
        return Ok(());
    }
    Err(format!(
        "{name:.80?} cannot name a {what}: use 1 to 64 letters, digits and {punctuation:?}"
    ))
}

pub fn check_limit(limit: Limit) -> Result<(), Invalid> {
    const DAY_MILLIS: u32 = 86_400_000;
    match limit {
        Limit::Nodes(nodes) => within("the node limit", nodes, 1..=1_000_000_000_000),
        Limit::Depth(depth) => within("the depth", depth, 1..=200),
        Limit::Movetime(millis) => within("the move time in ms", millis, 1..=DAY_MILLIS),
        Limit::Clock(clock) => within(
            "the clock in ms",
            clock.base_millis.max(clock.increment_millis),
            1..=DAY_MILLIS,
        ),
    }
}

pub fn check_text(what: &str, text: &str) -> Result<(), Invalid> {
    if text.contains(char::is_control) {
        return Err(format!("{what} holds a control character"));
    }
    let characters = text.chars().count();
    within(&format!("the length of {what}"), characters, 0..=200)
}
