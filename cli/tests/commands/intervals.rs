//! Figures claim no more than their games show. `campaigns/tests/intervals` measures how often they hold.

use serde_json::{Value, json};

use crate::support::{User, shared};

const OPENINGS: [&str; 6] = ["e4 e5", "d4 d5", "c4 c5", "Nf3 Nf6", "e4 c5", "d4 Nf6"];
/// They never vary, and neither wins every game.
const ENGINES: &str = "builtin,nodes=60 builtin,nodes=40";

fn with_openings(count: usize) -> User {
    let user = User::new();
    user.write("openings.txt", OPENINGS[..count].join("\n"));
    user
}

#[track_caller]
fn number(value: &Value) -> f64 {
    let number = value.as_f64();
    number.unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_near(one: &Value, other: &Value, share: f64) {
    let ratio = number(one) / number(other);
    assert!((ratio - 1.0).abs() < share, "{one} and {other}");
}

#[test]
fn a_match_learns_nothing_from_repeated_games() {
    let user = with_openings(6);
    let play = |games| {
        user.json(&format!(
            "match {ENGINES} --openings openings.txt --games {games}"
        ))
    };
    let once = play(12);
    let often = play(48);
    assert_near(&often["elo95"], &once["elo95"], 0.01);
    assert_near(
        &often["standings"][0]["elo95"],
        &once["standings"][0]["elo95"],
        0.01,
    );
    assert_eq!(
        json!([often["games"], often["effective_games"]]),
        json!([48, 12.0])
    );
    assert!(user.text("campaign show").contains("Worth | 12 games"));
    assert_eq!(user.json("check")["ok"], true);
}

#[test]
fn a_test_that_only_repeats_its_games_ends_undecided() {
    let user = with_openings(3);
    let line = "test builtin,nodes=200 builtin,nodes=10 --sprt 0,100 --openings openings.txt";
    let test = user.run(&format!("{line} --json")).expect(3).json();
    assert_eq!(
        json!([test["state"], test["games"], test["effective_games"]]),
        json!(["finished", 18, 6.0])
    );
    assert!(test["notices"].to_string().contains("ends undecided"));
}

#[test]
fn a_book_that_repeats_two_games_proves_nothing() {
    let user = User::new();
    user.write(
        "mates.pgn",
        "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1/2-1/2\n\n1. f3 e5 2. g4 Qh4# 1/2-1/2\n",
    );
    user.text("book import mates.pgn");
    let proof = user.json("book prove --against builtin,book=main --nodes 30 --games 40 --seed 1");
    let trial = &proof["results"][0];
    assert_eq!(
        json!([trial["games"], trial["distinct"], trial["elo95"]]),
        json!([40, 0.05, null])
    );
}

#[test]
fn a_test_that_stopped_at_a_bound_claims_less_than_its_plain_score() {
    let user = User::new();
    let test = user.json("test builtin,nodes=70 builtin,nodes=40 --sprt 0,60 --seed 1");
    let plain = user.json(&format!(
        "stats {}",
        test["pentanomial"].to_string().replace(',', " ")
    ));
    assert!(number(&test["elo"]) < number(&plain["elo"]) - 1.0, "{test}");
    let shown = format!(
        "{:.2} +- {:.2}",
        number(&test["elo"]),
        number(&test["elo95"])
    );
    assert!(test["block"].as_str().unwrap().contains(&shown), "{test}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs git, make, Stockfish and Landlock"]
fn a_rating_list_corrects_a_stopped_test_and_counts_its_games_once() {
    let user = User::new();
    let git = |line: &str| {
        let mut git = std::process::Command::new("git");
        git.current_dir(user.path(""))
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.org"])
            .args(line.split(' '));
        assert!(git.output().unwrap().status.success(), "{line}");
    };
    git("init --initial-branch main");
    user.write("evobook.toml", "[engine]\nname = 'toy'\nbase = 'main'\n");
    user.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n");
    for (branch, depth) in [("main", 1), ("deeper", 4)] {
        user.write(
            "engine.sh",
            format!("#!/bin/sh\nsed -u 's/^go .*/go depth {depth}/' | /usr/games/stockfish\n"),
        );
        git(&format!("checkout -B {branch}"));
        git("add Makefile engine.sh");
        git(&format!("commit -m {branch}"));
    }
    let rate = || {
        let test = user.json("test deeper --depth 9 --each hash=1 --sprt 0,100 --seed 1");
        let rated = user.json("engine show")["ratings"][0]["commits"][1].clone();
        (test["pentanomial"].to_string().replace(',', " "), rated)
    };
    let (counts, once) = rate();
    let plain = user.json(&format!("stats {counts}"));
    assert!(number(&once["elo"]) < number(&plain["elo"]) - 1.0, "{once}");
    let (_, twice) = rate();
    assert_eq!(number(&twice["games"]), 2.0 * number(&once["games"]));
    assert_near(&twice["elo95"], &once["elo95"], 0.01);
}

#[test]
fn coverage_is_given_only_where_unseen_games_go() {
    let user = User::new();
    user.write(
        "game.pgn",
        "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 1-0\n",
    );
    user.text("book import game.pgn");
    assert!(user.text("book stats").contains("games that it never saw"));
    let server = user.serve("");
    let answers = |moves: &str| {
        let (_, body) = server.get(&format!("/api/v1/books/main/progress?moves={moves}"));
        serde_json::from_str::<Value>(&body).unwrap()["answers_per_game"].clone()
    };
    assert!(number(&answers("e4")) > 0.5);
    assert_eq!(answers("e4+c5+Nf3+d6"), Value::Null);
}

#[test]
#[ignore = "needs ../shared"]
fn a_book_that_has_imported_the_unseen_games_states_no_coverage() {
    let user = User::new();
    user.text(&format!(
        "book import {}",
        shared("pgn/lichess-user-export.pgn")
    ));
    assert!(user.json("book stats")["answers_per_game"].is_number());
    user.text(&format!(
        "book import {}",
        shared("pgn/lichess-db-clocks.pgn")
    ));
    assert!(user.json("book stats")["answers_per_game"].is_null());
    assert!(!user.text("book stats").contains("never saw"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_book_states_the_coverage_that_unseen_games_give() {
    let user = User::new();
    user.text("evolve --games 30 --nodes 50 --cores 1");
    let measured = user.json(&format!(
        "book coverage {}",
        shared("pgn/lichess-db-clocks.pgn")
    ));
    let stated = user.json("book stats");
    assert_near(
        &stated["answers_per_game"],
        &measured["answers_per_game"],
        0.05,
    );
}
