//! Bench counts, as engines print them and commits state them.

use std::{process::Command, sync::atomic::AtomicBool, time::Duration};

use evobook_game::job::TaskFailure;

use crate::{error::broken, process::Process};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// A smaller number after a bare `bench` is a depth or a hash size.
const MIN_BARE_COUNT: u64 = 1_025;

pub(super) fn run(engine: &mut Command, stop: &AtomicBool) -> Result<u64, TaskFailure> {
    let mut count = Count::default();
    Process::run(engine.arg("bench"), TIME_LIMIT, stop, |line| {
        count.read_printed(line)
    })
    .map_err(|unfinished| unfinished.into_failure("the engine's bench", broken))?;
    count.nodes().ok_or_else(|| {
        broken("the engine's bench printed no count: end it with \"<count> nodes <speed> nps\"")
    })
}

/// The last of the surest counts in the lines that it has read.
#[derive(Default)]
pub(super) struct Count(Option<(Sureness, u64)>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sureness {
    /// The label is also used for other numbers.
    Likely,
    /// `bench N` is also how the command is typed.
    Probable,
    Sure,
}

impl Count {
    pub fn nodes(&self) -> Option<u64> {
        self.0.map(|(_, nodes)| nodes)
    }

    /// Reads a line of a commit's message, such as `Bench: 4,712,710`.
    pub fn read_stated(&mut self, line: &str) {
        let line = line.to_ascii_lowercase();
        let words = words(&line);
        self.note(
            Sureness::Likely,
            labelled(&words).filter(|_| line.contains([':', '='])),
        );
        // In the middle of a sentence, only `bench:` is a statement.
        let has_colon = line.contains("bench:");
        let last_place = if has_colon { words.len() } else { 0 };
        for at in 0..=last_place {
            let ["bench", count, rest @ ..] = &words[at..] else {
                continue;
            };
            let is_label = has_colon || line.contains(['=', ':']) && rest.is_empty();
            let Some(nodes) = number(count) else {
                continue;
            };
            // The command takes small numbers, such as a hash size and a depth, and often several.
            let is_alone = rest.first().is_none_or(|word| number(word).is_none());
            let is_large = nodes >= MIN_BARE_COUNT;
            let is_count = if is_label {
                is_alone || is_large
            } else {
                is_alone && is_large
            };
            let sureness = if is_label {
                Sureness::Sure
            } else {
                Sureness::Probable
            };
            self.note(sureness, is_count.then_some(nodes));
        }
    }

    fn read_printed(&mut self, line: &str) {
        let line = line.to_ascii_lowercase();
        let words = words(&line);
        let words = match &words[..] {
            ["info", "string", rest @ ..] => rest,
            // Any other `info` line is a search's own output.
            ["info", ..] => return,
            words => words,
        };
        self.note(Sureness::Likely, labelled(words));
        self.note(
            Sureness::Sure,
            (0..words.len()).find_map(|at| beside_nodes(&words[..at], &words[at..])),
        );
    }

    fn note(&mut self, sureness: Sureness, nodes: Option<u64>) {
        if let Some(nodes) = nodes.filter(|_| self.0.is_none_or(|(held, _)| held <= sureness)) {
            self.0 = Some((sureness, nodes));
        }
    }
}

/// The count in a line that is a label and a count, and nothing else.
fn labelled(words: &[&str]) -> Option<u64> {
    const NOUNS: [&str; 6] = [
        "bench",
        "benchmark",
        "signature",
        "nodes",
        "node",
        "nodecount",
    ];
    const OTHERS: [&str; 4] = ["count", "new", "searched", "total"];
    let (count, label) = words
        .strip_suffix(&["nodes"])
        .unwrap_or(words)
        .split_last()?;
    let is_label = label.iter().any(|word| NOUNS.contains(word))
        && label
            .iter()
            .all(|word| NOUNS.contains(word) || OTHERS.contains(word));
    number(count).filter(|_| is_label)
}

/// The number that belongs to the first word of `rest`, if that word is "nodes".
fn beside_nodes(before: &[&str], rest: &[&str]) -> Option<u64> {
    let after = match rest {
        ["nodes", "per" | "/" | "/s" | "/sec", ..] => return None,
        ["nodes", "searched" | "total", after @ ..] | ["nodes", after @ ..] => {
            after.first().and_then(|word| number(word))
        }
        _ => return None,
    };
    match before {
        [.., "time" | "depth" | "nps" | "positions", _] => {
            after.or(number(before[before.len() - 1]))
        }
        [.., word] => number(word).or(after),
        [] => after,
    }
}

fn words(line: &str) -> Vec<&str> {
    let words = line.split([
        ' ', '\t', ':', '=', '(', ')', '[', ']', '|', '*', '`', '#', ';',
    ]);
    words
        .map(|word| word.trim_end_matches([',', '.']))
        .filter(|word| !matches!(*word, "" | "-"))
        .collect()
}

fn number(word: &str) -> Option<u64> {
    word.replace([',', '_', '\''], "").parse().ok()
}

pub(crate) fn fuzz(text: &str) {
    let mut count = Count::default();
    for line in text.lines() {
        count.read_stated(line);
        count.read_printed(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(text: &str, read: fn(&mut Count, &str)) -> Option<u64> {
        let mut count = Count::default();
        for line in text.lines() {
            read(&mut count, line);
        }
        count.nodes()
    }

    #[test]
    fn counts_are_read_as_engines_print_them() {
        for text in [
            "4712710 nodes 1323423 nps",
            "4712710 nodes, 1323423 nps",
            "Nodes searched  : 4712710\nNodes/second    : 1323423",
            "OVERALL: 4712710 nodes 99 nps",
            "Nodes : 4,712,710",
            "Total nodes searched: 4712710",
            "Time: 3561 Nodes: 4712710 NPS: 1323423",
            "3561 ms, nodes=4712710",
            "info string 4712710 nodes 1323423 nps",
            "Bench: 4712710",
            "Node count: 4712710",
            "55 nodes\n4712710 nodes\n1323423 nodes per second\nBench: 13",
        ] {
            assert_eq!(count(text, Count::read_printed), Some(4_712_710), "{text}");
        }
        for text in [
            "Nodes/second    : 1323423",
            "info depth 9 score cp 13 nodes 555 nps 1",
            "bestmove e2e4",
        ] {
            assert_eq!(count(text, Count::read_printed), None, "{text}");
        }
    }

    #[test]
    fn counts_are_read_as_authors_state_them() {
        for text in [
            "Bench: 4712710",
            "bench 4712710",
            "BENCH : 4,712,710",
            "Tune LMR (bench: 4712710).",
            "**Bench:** `4712710`",
            "- Bench - 4_712_710",
            "Nodes: 4712710",
            "nodes=4712710",
            "Nodes searched  : 4712710",
            "Bench signature: 4712710",
            "Benchmark: 4712710 nodes",
            "Bench: 4712710\nNodes: 5000",
            "Bench: 4712710\n\nTo repeat the timing, run\nbench 64 1 20",
            "Bench: 4712710\nbench 20000",
            "Bench: 4712710 (timed with bench 64 1 20)",
            "bench 4712710\n`bench 16`",
        ] {
            assert_eq!(count(text, Count::read_stated), Some(4_712_710), "{text}");
        }
        for text in [
            "Make bench 2 times faster",
            "Bench: unchanged",
            "Benchmark 5",
            "Tested at nodes=5000",
            "Count: 3",
            "To repeat the timing, run\nbench 64 1 20",
            "    bench 4096 8 20 default depth",
            "bench 13",
        ] {
            assert_eq!(count(text, Count::read_stated), None, "{text}");
        }
    }
}
