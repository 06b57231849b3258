//! Published counts and test positions, and the awkward inputs that users of other tools have reported.

use std::path::{Path, PathBuf};
use std::time::Duration;

use evobook_engine::{Engine, Position};
use serde_json::Value;

use crate::support::{check_perft, read, solves};
use crate::{nodes, program};

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared/data")
        .join(name)
}

fn cases(prefix: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(&read(&data("cases/expected.json"))).unwrap();
    let all = all.get("cases").unwrap_or(&all).as_object().unwrap();
    let cases: Vec<_> = all
        .iter()
        .filter(|(name, _)| name.starts_with(prefix))
        .map(|(_, case)| case.clone())
        .collect();
    assert!(!cases.is_empty());
    cases
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|text| text.as_str().unwrap())
}

#[test]
#[ignore = "reads ../shared"]
fn perft_counts_within_a_budget() {
    for (file, budget, refused) in [
        ("standard", 20_000_000, 0),
        ("chess960", 2_000_000, 0),
        ("tricky", u64::MAX, 0),
        ("tricky960", u64::MAX, 0),
        ("impossible", u64::MAX, 1),
    ] {
        let tally = check_perft(&mut program(), &data(&format!("perft/{file}.epd")), budget);
        assert!(
            tally.wrong == 0 && tally.refused == refused && tally.right > 20,
            "{file}: {tally:?}"
        );
    }
}

/// Nodes stand in for time, so that load cannot fail it: the largest budget is under a second's worth.
#[test]
#[ignore = "reads ../shared"]
fn win_at_chess() {
    let text = read(&data("suites/wac.epd"));
    let mut engine = Engine::new();
    let mut missed: Vec<&str> = text.lines().collect();
    assert_eq!(missed.len(), 300);
    for budget in [10_000, 100_000, 400_000, 1_500_000] {
        if missed.len() > 20 {
            missed.retain(|line| !solves(&mut engine, line, &nodes(budget)));
        }
    }
    assert!(missed.len() <= 20, "{missed:#?}");
}

#[test]
#[ignore = "reads ../shared"]
fn fen_cases() {
    let mut engine = program();
    for line in cases("fen-")
        .iter()
        .flat_map(|case| case["lines"].as_array().unwrap())
    {
        let fen = line["input"].as_str().unwrap();
        for (depth, count) in (1..).zip(line["perft"].as_array().unwrap()) {
            assert_eq!(engine.perft(fen, depth), count.as_u64().unwrap(), "{fen}");
        }
        let is_legal = |mv| Position::from_fen(fen).unwrap().play(mv).is_ok();
        assert!(
            texts(&line["legal"]).all(is_legal) && !texts(&line["illegal"]).any(is_legal),
            "{fen}"
        );
    }
}

/// Waits are far longer than the scripts ask, so that load cannot fail them.
#[test]
#[ignore = "reads ../shared"]
fn uci_cases() {
    for case in cases("uci-") {
        let file = case["file"].as_str().unwrap();
        let mut engine = program();
        for line in read(&data("cases").join(file)).lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["@wait", prefix, _] => drop(engine.hear(prefix)),
                ["@never", prefix, time] => {
                    assert_eq!(
                        engine.hear_within(&[prefix], Duration::from_millis(time.parse().unwrap())),
                        None,
                        "{file}"
                    );
                }
                _ => engine.send(line),
            }
        }
        assert!(engine.finish());
        let played: Vec<_> = engine
            .heard
            .iter()
            .filter_map(|line| line.strip_prefix("bestmove ")?.split(' ').next())
            .collect();
        let accepted = case["bestmoves"].as_array().unwrap();
        assert_eq!(played.len(), accepted.len(), "{file}");
        assert!(
            played
                .iter()
                .zip(accepted)
                .all(|(mv, list)| texts(list).any(|each| each == *mv)),
            "{file}: {played:?}"
        );
        let all = engine.heard.join("\n");
        assert!(
            texts(&case["needs"])
                .chain(texts(&case["output_contains"]))
                .all(|text| all.contains(text)),
            "{file}"
        );
        assert!(!all.contains("error"), "{all}");
    }
}
