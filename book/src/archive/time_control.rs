//! A game's time control, as files spell it.

use evobook_game::pgn;

use super::nature::is_broadcast;

/// No tournament gives more minutes than this for a period, so a larger number is in seconds.
const MAX_MINUTES: f64 = 150.0;

/// One period of a time control, in seconds.
struct Period {
    moves: f64,
    base: f64,
    increment: f64,
}

/// What a player has for 40 moves, by the first period.
pub(super) fn seconds_for_40_moves(text: &str) -> Option<f64> {
    let lower = text.to_lowercase();
    let slow_words = ["day", "daily", "unlimited", "correspondence"];
    if text == "-" || slow_words.iter().any(|word| lower.contains(word)) {
        return Some(f64::INFINITY);
    }
    let period = in_numbers(text).or_else(|| in_words(&lower))?;
    Some(period.base * 40.0 / period.moves + 40.0 * period.increment)
}

/// The tag in PGN's own seconds. Tournaments write `90+30` for 90 minutes, which their clocks or their tags give away.
pub(super) fn in_seconds(text: String, game: &pgn::Game) -> String {
    let Some(period) = in_numbers(&text).filter(|period| period.base <= MAX_MINUTES) else {
        return text;
    };
    let is_in_minutes = match game.first_clock.map(f64::from) {
        Some(clock) => {
            clock >= 20.0 * period.base && clock > 2.0 * (period.base + period.increment)
        }
        None => is_over_the_board(&game.tags),
    };
    if !is_in_minutes {
        return text;
    }
    let convert = |period: &str| {
        let start = period.find('/').map_or(0, |slash| slash + 1);
        let (moves, clock) = period.split_at(start);
        let (base, increment) = clock.split_at(clock.find('+').unwrap_or(clock.len()));
        match number(base) {
            Some(minutes) => format!("{moves}{}{increment}", minutes * 60.0),
            None => period.to_owned(),
        }
    };
    Vec::from_iter(text.split(':').map(convert)).join(":")
}

fn is_over_the_board(tags: &pgn::Tags) -> bool {
    is_broadcast(tags) || tags.get("WhiteFideId").is_some()
}

/// Reads a time control such as `180+2`, `40/7200:3600` or `1/86400`.
fn in_numbers(text: &str) -> Option<Period> {
    let period = text.split(':').next()?;
    let (moves, clock) = period.split_once('/').unwrap_or(("40", period));
    let (base, increment) = clock.split_once('+').unwrap_or((clock, "0"));
    Some(Period {
        moves: number(moves)?,
        base: number(base)?,
        increment: number(increment)?,
    })
}

/// Reads a time control such as `75 mins`, `1h 30m + 30s`, `12'/game & 5"/move` or `g/90+30`.
fn in_words(text: &str) -> Option<Period> {
    let amounts = amounts(text);
    let (&(first, unit), mut rest) = amounts.split_first()?;
    let is_known_as_minutes = text.starts_with("g/") || rest.iter().any(|(_, unit)| unit.is_some());
    let unit = unit.or(is_known_as_minutes.then_some(60))?;
    let mut base = first * f64::from(unit);
    if let (3_600, [(minutes, Some(60)), after @ ..]) = (unit, rest) {
        base += minutes * 60.0;
        rest = after;
    }
    let increment = rest.iter().find(|(_, unit)| matches!(unit, None | Some(1)));
    Some(Period {
        moves: 40.0,
        base,
        increment: increment.map_or(0.0, |&(seconds, _)| seconds),
    })
}

/// Each number that is no count of moves, with the seconds of the unit after it.
fn amounts(text: &str) -> Vec<(f64, Option<u16>)> {
    const UNITS: [(&[&str], u16); 3] = [
        (&["s", "\"", "''", "″", "”"], 1),
        (&["m", "'", "′", "’"], 60),
        (&["h"], 3_600),
    ];
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut amounts = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(is_digit) {
        rest = &rest[start..];
        let end = rest.find(|letter| !is_digit(letter) && letter != '.');
        let (digits, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after.trim_start();
        let counts_moves = rest.starts_with("mov")
            || rest
                .strip_prefix('/')
                .is_some_and(|time| time.starts_with(is_digit));
        let unit = UNITS
            .iter()
            .find(|(signs, _)| signs.iter().any(|sign| rest.starts_with(sign)));
        if !counts_moves && let Some(amount) = number(digits) {
            amounts.push((amount, unit.map(|&(_, seconds)| seconds)));
        }
    }
    amounts
}

fn number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().parse().ok()?;
    number.is_finite().then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_control_is_read_in_numbers_and_in_words() {
        for (text, minutes) in [
            ("180+3", Some(5.0)),
            ("40/7200:3600", Some(120.0)),
            ("3 days per move", Some(f64::INFINITY)),
            ("75 mins", Some(75.0)),
            ("1h 30m + 30s", Some(110.0)),
            ("15'+9''", Some(21.0)),
            ("15 + 9 sec", Some(21.0)),
            ("G/90+30", Some(110.0)),
            ("40/90min + 30sec", Some(110.0)),
            (
                "90 minutes for 40 moves, then 30 minutes, with 30 seconds",
                Some(110.0),
            ),
            ("board 3", None),
            ("nan", None),
        ] {
            let found = seconds_for_40_moves(text).map(|seconds| seconds / 60.0);
            assert_eq!(found, minutes, "{text}");
        }
    }
}
