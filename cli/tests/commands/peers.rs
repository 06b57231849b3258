//! With Debian's engines and public files.

use std::process::Command;

use serde_json::json;

use crate::support::{User, games_in, list, shared};

#[test]
#[ignore = "needs Debian's stockfish, glaurung and pgn-extract, and ../shared"]
fn other_engines_play_from_public_openings() {
    let user = User::new();
    for openings in ["8moves_v3.pgn", "UHO_4060_v2.epd"] {
        let result = user.json(&format!(
            "match builtin /usr/games/stockfish /usr/games/glaurung --depth 2 --games 6 --pgn games.pgn \
             --openings '{}' --syzygy '{}'",
            shared(&format!("openings/{openings}")),
            shared("syzygy")
        ));
        assert_eq!(
            json!([result["games"], result["fault_count"]]),
            json!([6, 0])
        );
        let read = Command::new("/usr/games/pgn-extract")
            .arg("-s")
            .arg(user.path("games.pgn"))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&read.stderr), "");
        assert_eq!(games_in(&String::from_utf8_lossy(&read.stdout)).len(), 6);
    }
}

#[test]
#[ignore = "needs Debian's toga2"]
fn an_engine_that_ignores_its_limit_is_caught() {
    User::new().is_refused(
        "match builtin /usr/games/toga2 --nodes 5000 --games 2",
        "ignores \"go nodes 5000\"",
    );
}

#[test]
#[ignore = "needs Debian's stockfish"]
fn a_name_means_the_program_that_workers_offer() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let token = operator.token("vera");
    operator.text("contributor trust vera");
    let offer = "--engine sf=/usr/games/stockfish --cores 1 --normal-priority";
    let mut worker = volunteer.spawn(&format!("work {} --token {token} {offer}", server.url));
    worker.await_words("No work");
    let result = operator.json("match sf builtin --nodes 200 --games 2");
    assert_eq!(
        json!([result["games"], result["by_contributor"][0]["name"]]),
        json!([2, "vera"])
    );
}

#[test]
#[ignore = "needs Debian's stockfish and gnuchess-book"]
fn a_book_is_prepared_against_a_human_one_and_proved_against_stockfish() {
    let user = User::new();
    user.text(
        "evolve --games 20 --nodes 100 --against builtin,book=/usr/share/games/gnuchess/book.bin",
    );
    let proof = user.json("book prove --games 4 --only trained,held-out");
    let trials: Vec<_> = list(&proof["results"])
        .iter()
        .map(|trial| json!([trial["opponent"], trial["held_out"]]))
        .collect();
    assert_eq!(
        json!(trials),
        json!([
            ["builtin (book book.bin)", false],
            ["opened by stockfish", true]
        ])
    );
}

#[test]
#[ignore = "needs Debian's glaurung"]
fn glaurung_castles_legally_in_chess960() {
    let user = User::new();
    let result = user
        .json("match /usr/games/glaurung builtin --chess960 --depth 3 --games 20 --seed 1 --pgn games.pgn");
    assert_eq!(
        json!([result["games"], result["fault_count"]]),
        json!([20, 0])
    );
    assert!(user.read("games.pgn").contains("O-O"));
}
