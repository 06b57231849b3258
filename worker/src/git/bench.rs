//! Bench counts, as engines print them and commits state them.

use std::{process::Command, sync::atomic::AtomicBool, time::Duration};

use evobook_game::job::Setback;

use crate::{error::broken, process::Process};

const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) fn run(engine: &mut Command, stop: &AtomicBool) -> Result<u64, Setback> {
    let mut count = None;
    Process::run(engine.arg("bench"), TIME_LIMIT, stop, |line| count = printed_count(line).or(count))
        .map_err(|unfinished| unfinished.into_setback("the engine's bench", broken))?;
    count.ok_or_else(|| {
        broken("the engine's bench printed no count: end it with \"<count> nodes <speed> nps\"")
    })
}

/// From a line of a commit's message, such as `Bench: 4,712,710`.
pub(super) fn stated_count(line: &str) -> Option<u64> {
    let line = line.to_ascii_lowercase();
    let words = words(&line);
    let count = |pair: &[&str]| (pair[0] == "bench").then(|| number(pair[1])).flatten();
    // In the middle of a sentence, only `bench:` is a statement.
    words.windows(2).take(if line.contains("bench:") { usize::MAX } else { 1 }).rev().find_map(count)
}

fn printed_count(line: &str) -> Option<u64> {
    let line = line.to_ascii_lowercase();
    match words(&line)[..] {
        ["nodes", "searched", count, ..] | ["total", "nodes", count, ..] => number(count),
        ["nodes", count, ..] if number(count).is_some() => number(count),
        // In a search's own output, the number comes after the word.
        ["info", second, ..] if second != "string" => None,
        ref words => {
            words.windows(2).find_map(|pair| (pair[1] == "nodes").then(|| number(pair[0])).flatten())
        }
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split([' ', '\t', ':', '=', '(', ')', '[', ']', '|']).filter(|word| !word.is_empty()).collect()
}

fn number(word: &str) -> Option<u64> {
    word.trim_end_matches('.').replace([',', '_', '\''], "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_as_engines_print_them() {
        for line in [
            "4712710 nodes 1323423 nps",
            "Nodes searched  : 4712710",
            "OVERALL: 4712710 nodes 99 nps",
            "Nodes : 4,712,710",
        ] {
            assert_eq!(printed_count(line), Some(4_712_710), "{line}");
        }
        for line in ["Nodes/second    : 1323423", "info depth 9 score cp 13 nodes 555 nps 1", "bestmove e2e4"]
        {
            assert_eq!(printed_count(line), None, "{line}");
        }
    }

    #[test]
    fn counts_are_read_as_authors_state_them() {
        for line in ["Bench: 4712710", "bench 4712710", "BENCH : 4,712,710", "Tune LMR (bench: 4712710)."] {
            assert_eq!(stated_count(line), Some(4_712_710), "{line}");
        }
        for line in ["Make bench 2 times faster", "Bench: unchanged", "Benchmark 5"] {
            assert_eq!(stated_count(line), None, "{line}");
        }
    }
}
