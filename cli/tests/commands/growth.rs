//! How far a book reaches, and asking for more.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::{
    support::{Server, User, eventually, list},
    theory::weights,
};

#[test]
fn coverage_is_exact_through_transpositions() {
    let user = User::new();
    user.write(
        "book.pgn",
        "1. d4 Nf6 2. c4 e6 3. Nc3 1/2-1/2\n\n1. d4 Nf6 2. c4 e6 3. Nc3 1-0\n",
    );
    // After 2. c4 the file has e6 and g6, one of them by another order of moves.
    user.write(
        "met.pgn",
        "1. d4 Nf6 2. c4 e6 *\n\n1. c4 Nf6 2. d4 g6 *\n\n1. d4 d5 *\n\n1. e4 *\n\n1. Ke2 *\n",
    );
    user.is_refused("book coverage met.pgn", "is empty");
    user.text("book import book.pgn");
    let report = user.json("book coverage met.pgn");
    // As White 1 + 1/2 + 1/4, and as Black 1/2 + 1/2.
    assert_eq!(
        json!([
            report["answers_per_game"],
            report["games"],
            report["skipped"]
        ]),
        json!([1.375, 4, 1])
    );
    let holes = list(&report["holes"]).iter();
    let mut holes: Vec<_> = holes
        .map(|hole| format!("{} {}", hole["share"], hole["moves"].as_str().unwrap()))
        .collect();
    holes[1..].sort();
    assert_eq!(
        holes,
        [
            "0.25 1. d4 d5",
            "0.125 1. c4",
            "0.125 1. d4 Nf6 2. c4 g6",
            "0.125 1. e4"
        ]
    );
    user.write("page.pgn", "<html>Not found</html>");
    user.is_refused("book coverage page.pgn", "page.pgn");
}

#[test]
fn a_new_book_answers_openings_that_its_games_never_met() {
    let user = User::new();
    let told = user.text("evolve --games 60 --nodes 50 --cores 1");
    assert!(told.contains("moves a game"), "{told}");
    assert!(told.contains("`evobook book query MOVES`"), "{told}");
    assert!(told.contains(" short games."), "{told}");
    for line in [
        "e4",
        "d4",
        "c4",
        "Nf3",
        "e4 c5",
        "e4 e6",
        "e4 e5 Nf3 Nc6",
        "d4 Nf6 c4",
    ] {
        assert!(!weights(&user, line).is_empty(), "no answer to {line}");
    }
    assert!(
        user.json("book stats")["answers_per_game"]
            .as_f64()
            .unwrap()
            > 2.0
    );
}

#[test]
fn a_position_that_is_asked_for_is_searched() {
    let user = User::new();
    user.text("evolve --games 4 --nodes 40 --cores 1");
    let line = "a4 h5 Ra3";
    let before = user.json("book query")["white"].clone();
    assert!(weights(&user, line).is_empty());
    assert!(!weights(&user, &format!("{line} --grow")).is_empty());
    assert_eq!(user.json("book query")["white"], before);
    user.is_refused("book query f3 e5 g4 Qh4 --grow", "over");
    assert_eq!(user.json("check")["ok"], true);
}

fn ask(server: &Server, moves: &str) -> u16 {
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 4\r\n\r\nkey=";
    write!(socket, "POST /book/grow?moves={moves} HTTP/1.0\r\n{form}").unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).unwrap();
    answer.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn strangers_may_ask_only_where_allowed_and_only_so_much() {
    let user = User::new();
    user.text("evolve --games 4 --nodes 40 --cores 1");
    let closed = user.serve("");
    assert_eq!(ask(&closed, "a4+h5"), 403);
    assert!(
        !closed
            .get("/book?moves=a4+h5")
            .1
            .contains("Ask the cluster")
    );
    drop(closed);

    let open = user.serve("--allow-requests --cores 0");
    assert!(open.get("/book?moves=a4+h5").1.contains("Ask the cluster"));
    let asked =
        ["h5", "h5", "h6", "g5", "g6", "f6"].map(|reply| ask(&open, &format!("a4+{reply}")));
    assert_eq!(asked, [303, 303, 303, 303, 303, 429]);
    assert!(
        open.get("/book?moves=a4+h5")
            .1
            .contains("The cluster is searching")
    );
    let _worker = user.spawn(&format!(
        "work {} --cores 1 --token {}",
        open.url,
        user.token("vera")
    ));
    eventually("the answer", || weights(&user, "a4 h5").pop());

    let stop_all = || (2..=20).for_each(|id| drop(user.run(&format!("campaign stop {id}"))));
    for files in ["abc", "def"] {
        stop_all();
        for file in files.chars() {
            assert_eq!(ask(&open, &format!("h4+{file}6")), 303);
        }
    }
    stop_all();
    assert_eq!(ask(&open, "h4+g6"), 429);
}

#[test]
#[ignore = "needs Debian's stockfish and toga2"]
fn other_engines_check_the_main_lines_of_an_import_and_find_its_mistake() {
    // Toga ignores `searchmoves`.
    [
        "stockfish --nodes 500",
        "toga2,option.OwnBook=false --depth 3",
    ]
    .into_iter()
    .for_each(finds_the_mistake);
}

fn finds_the_mistake(engine: &str) {
    let user = User::new();
    let games =
        "1. e4 e5 2. Nf3 f6 1/2-1/2\n\n".repeat(90) + &"1. e4 e5 2. Nf3 Nc6 1/2-1/2\n\n".repeat(10);
    user.write("club.pgn", games);
    user.text("book import club.pgn");
    assert_eq!(weights(&user, "e4 e5 Nf3")[0].0, "f6");
    user.text(&format!("evolve --engine {engine} --games 20 --cores 1"));
    let view = user.json("book query e4 e5 Nf3");
    let mistake = list(&view["moves"])
        .iter()
        .find(|found| found["san"] == "f6")
        .unwrap();
    assert!(
        mistake["weight"] == 0.0 && mistake["why"].as_str().unwrap().contains("below the best"),
        "{view}"
    );
}
