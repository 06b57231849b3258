use serde_json::{Value, json};

use crate::support::{User, games_in, list, shared};

/// A game of Ann's. Its day tells it from the others.
pub fn game(day: u32, white: &str, black: &str, moves: &str) -> String {
    let result = moves.rsplit(' ').next().unwrap();
    let (rating, clock) = if day.is_multiple_of(2) {
        (2_100, "600+5")
    } else {
        (1_500, "180+0")
    };
    format!(
        "[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]\n[UTCDate \"2024.03.{day:02}\"]\n\
        [UTCTime \"12:00:00\"]\n[WhiteElo \"{rating}\"]\n[BlackElo \"{rating}\"]\n[TimeControl \"{clock}\"]\n\n{moves}\n\n"
    )
}

pub fn march() -> [String; 4] {
    [
        game(1, "Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 1-0"),
        game(2, "Ann", "Cy", "1. e4 c5 2. Nf3 d6 0-1"),
        game(3, "Bob", "Ann", "1. g3 d5 2. Bg2 c6 0-1"),
        game(4, "Cy", "Ann", "1. g3 d5 2. Nf3 c6 1/2-1/2"),
    ]
}

/// The moves that have games, as `e4:2 g3:1`.
pub fn played(answer: &Value) -> String {
    let moves = list(&answer["moves"])
        .iter()
        .filter(|found| found["games"] != 0);
    let mut moves = Vec::from_iter(
        moves.map(|found| format!("{}:{}", found["san"].as_str().unwrap(), found["games"])),
    );
    moves.sort();
    moves.join(" ")
}

#[test]
fn next_months_export_adds_only_its_new_games_and_can_be_taken_out() {
    let user = User::new();
    let games = march();
    user.write("first.pgn", games[..2].concat());
    user.write("second.pgn", games.concat());
    user.text("book import first.pgn");
    let before = user.json("book query e4");

    let second = user.json("book import second.pgn");
    assert_eq!(
        json!([second["source"], second["imported"], second["duplicates"]]),
        json!([2, 2, 2])
    );
    assert_eq!(played(&user.json("book query")), "e4:2 g3:2");
    let sources = user.json("book sources");
    let sources = list(&sources["sources"])
        .iter()
        .map(|it| json!([it["id"], it["name"], it["games"]]));
    assert_eq!(
        Value::from_iter(sources),
        json!([[1, "first.pgn", 2], [2, "second.pgn", 2]])
    );

    user.text("book remove-source 2 --yes");
    assert_eq!(
        (played(&user.json("book query")), user.json("book query e4")),
        ("e4:2".into(), before)
    );
    user.is_refused("book remove-source 2 --yes", "no source 2");
    assert_eq!(
        user.json("book import second.pgn --count-duplicates")["imported"],
        4
    );
    assert_eq!(played(&user.json("book query")), "e4:4 g3:2");
    assert_eq!(user.json("check")["ok"], true);
}

#[test]
fn a_game_stays_for_as_long_as_any_source_that_brought_it() {
    let user = User::new();
    let games = march();
    user.write("all.pgn", games.concat());
    user.write("copy.pgn", games.concat());
    user.write("half.pgn", games[..2].concat());
    user.text("book import all.pgn");
    let half = user.json("book import half.pgn");
    assert_eq!(
        json!([half["source"], half["imported"], half["duplicates"]]),
        json!([2, 0, 2])
    );
    assert_eq!(user.json("book import copy.pgn")["source"], 3);
    // The same import once more says nothing new.
    assert!(user.json("book import copy.pgn")["source"].is_null());
    assert_eq!(user.json("book sources")["sources"][2]["duplicates"], 4);
    for (source, left) in [(1, "e4:2 g3:2"), (3, "e4:2"), (2, "")] {
        user.text(&format!("book remove-source {source} --yes"));
        assert_eq!(played(&user.json("book query")), left);
        user.text("check");
    }
}

#[test]
fn coverage_leaves_out_the_games_that_the_book_has_imported() {
    let user = User::new();
    let games = march();
    user.write("old.pgn", [&*games[0], &*games[2]].concat());
    user.write("new.pgn", [&*games[1], &*games[3]].concat());
    user.write("all.pgn", games.concat());
    user.text("book import old.pgn");
    let mut of_all = user.json("book coverage all.pgn");
    assert_eq!(std::mem::replace(&mut of_all["seen"], json!(0)), 2);
    assert_eq!(of_all, user.json("book coverage new.pgn"));
    user.is_refused("book coverage old.pgn", "has imported every game");
}

#[test]
fn a_source_is_counted_deeper_and_its_games_can_be_opened() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    user.text("book import games.pgn --plies 2");
    assert_eq!(played(&user.json("book query e4 c5")), "");
    user.text("book recount-source 1 --plies 4");
    let answer = user.json("book query e4 c5 --games 5");
    assert_eq!(played(&answer), "Nf3:1");
    let pgn = user.text(&format!(
        "book game {}",
        answer["top_games"][0]["id"].as_str().unwrap()
    ));
    assert!(
        pgn.contains("[Black \"Cy\"]") && pgn.contains("1. e4 c5 2. Nf3 d6 0-1"),
        "{pgn}"
    );
}

#[test]
fn a_filter_chooses_the_same_games_at_import_and_afterwards() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    user.text("book import games.pgn");
    let cases = [
        ("--player ANN --color white", "e4:2"),
        ("--player bob", "e4:1 g3:1"),
        ("--player bob --color white", "g3:1"),
        ("--min-rating 2000 --since 2024-03-03", "g3:1"),
        ("--max-rating 1600 --until 2024-03-02", "e4:1"),
        ("--speed rapid,classical", "e4:1 g3:1"),
    ];
    for (index, (flags, expected)) in cases.into_iter().enumerate() {
        assert_eq!(
            played(&user.json(&format!("book query {flags}"))),
            expected,
            "{flags}"
        );
        let report = user.json(&format!("book import games.pgn --book b{index} {flags}"));
        assert_eq!(
            report["imported"].as_u64().unwrap() + report["filtered"].as_u64().unwrap(),
            4
        );
        assert_eq!(
            played(&user.json(&format!("book query --book b{index}"))),
            expected,
            "{flags}"
        );
    }
    user.is_refused("book import games.pgn --player Anne --book typo", "Ann");
    user.is_refused("book query --player Anne", "Ann");
    user.is_refused("book query --book typo", "typo");
}

#[test]
fn a_players_book_plays_only_that_players_moves() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    user.text("book import games.pgn --player ann --book rival");
    user.write(
        "start.epd",
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -",
    );
    user.text(
        "match builtin,name=rival,book=rival builtin --nodes 30 --games 40 --max-moves 4 --seed 1 --openings start.epd --pgn played.pgn",
    );
    let games = games_in(&user.read("played.pgn"));
    let as_white = games
        .iter()
        .filter(|game| game.tags.get("White") == Some("rival"));
    let first_moves = Vec::from_iter(as_white.map(|game| game.moves[0].to_string()));
    assert_eq!(first_moves, ["e2-e4"; 20]);
}

#[test]
fn a_book_is_renamed_and_deleted() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    user.text("book import games.pgn --book old");
    user.text("evolve --book old --games 4 --nodes 30 --cores 1");
    user.text("book import games.pgn --book other");
    let before = user.json("book query --book old")["moves"].clone();
    user.is_refused("book rename old other", "other");
    user.text("book rename old new");
    user.text("check --repair");
    assert_eq!(user.json("book query --book new")["moves"], before);
    user.is_refused("book query --book old", "old");

    user.text("book delete new --yes");
    user.is_refused("book query --book new", "new");
    assert_eq!(
        user.json("book import games.pgn --book new")["book"]["games"],
        4
    );
    assert_eq!(user.json("check")["ok"], true);
}

/// The counts are python-chess's.
#[test]
#[ignore = "needs ../shared"]
fn a_real_export_is_read_as_its_player_sees_it() {
    let user = User::new();
    let file = shared("pgn/lichess-user-export.pgn");
    let report = user.json(&format!("book import {file} --player ManWithAVan"));
    assert_eq!(
        json!([report["imported"], report["skipped"]]),
        json!([289, 0])
    );
    assert_eq!(
        played(&user.json("book query --color white")),
        "Nc3:5 Nf3:20 b3:7 c3:2 c4:10 d4:31 e3:3 e4:65 f4:2 g3:4"
    );
}

#[test]
fn the_page_and_the_command_judge_files_alike() {
    let user = User::new();
    let server = user.serve("--cores 0");
    let token = user.token("ann --role author");
    let upload = |book: &str, player: &str, files: &[&str]| {
        let mut form = String::new();
        let mut part = |naming: String, content: &str| {
            form +=
                &format!("--cut\r\nContent-Disposition: form-data; {naming}\r\n\r\n{content}\r\n");
        };
        part("name=\"book\"".into(), book);
        part("name=\"player\"".into(), player);
        for name in files {
            part(
                format!("name=\"file\"; filename=\"{name}\""),
                &user.read(name),
            );
        }
        let config = ureq::Agent::config_builder().proxy(None);
        let agent: ureq::Agent = config.http_status_as_error(false).build().into();
        let mut reply = agent
            .post(format!("{}/book/import", server.url))
            .header("authorization", format!("Bearer {token}"))
            .header("content-type", "multipart/form-data; boundary=cut")
            .send(form + "--cut--\r\n")
            .unwrap();
        let page = reply.body_mut().read_to_string().unwrap();
        (reply.status().as_u16(), page)
    };
    user.write("march.pgn", march().concat());
    user.write("empty.pgn", "");
    user.write("illegal.pgn", game(5, "Ann", "Bob", "1. e5 1-0"));
    user.write("april.pgn", game(6, "Ann", "Bob", "1. d4 d5 1-0"));

    let files = ["empty.pgn", "march.pgn", "illegal.pgn"];
    let typed = user.run(&format!("book import {} --book typed", files.join(" ")));
    let typed = typed.expect(2);
    let (status, page) = upload("sent", "", &files);
    assert_eq!(status, 200, "{page}");
    for words in ["import empty.pgn", "was imported from illegal.pgn"] {
        assert!(typed.stderr.contains(words), "{}", typed.stderr);
        assert!(page.contains(words), "{page}");
    }
    for book in ["typed", "sent"] {
        assert_eq!(user.json(&format!("book stats --book {book}"))["games"], 4);
    }

    let (_, page) = upload("sent", "Bob", &["april.pgn"]);
    assert!(page.contains("so it is not theirs"), "{page}");
    let (_, page) = upload("sent", "Ann", &["march.pgn"]);
    assert!(page.contains("Its player is Ann."), "{page}");
    user.write("may.pgn", game(7, "Ann", "Di", "1. c4 e5 1-0"));
    upload("sent", "", &["may.pgn"]);
    assert_eq!(
        played(&user.json("book query --book sent --color white")),
        "c4:1 d4:1 e4:2"
    );
    assert_eq!(upload("other", "", &["illegal.pgn"]).0, 400);
    user.is_refused("book stats --book other", "there is no book");
}
