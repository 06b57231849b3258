//! Files as players have them. Those in `tests/players` are made up, after what sites and programs write.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    sources::{game, march, played},
    support::{User, list},
};

/// A user who has every file of `tests/players` at hand.
fn player() -> User {
    let user = User::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/players");
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        user.write(&name, fs::read(entry.path()).unwrap());
    }
    user
}

/// The moves that have weight, the heaviest first.
fn chosen(user: &User, line: &str) -> String {
    let answer = user.json(&format!("book query {line}"));
    let moves = list(&answer["moves"]).iter();
    let weighted = moves.filter(|found| found["weight"].as_f64() > Some(0.0));
    Vec::from_iter(weighted.map(|found| found["san"].as_str().unwrap())).join(" ")
}

fn import(user: &User, line: &str) -> Value {
    user.json(&format!("book import {line}"))
}

#[test]
fn an_interrupted_game_is_no_chapter() {
    let user = player();
    let ended = user.run("book import bot-unfinished.pgn").expect(2);
    assert!(ended.stderr.contains("the game has no result"), "{ended:?}");
    user.write(
        "titled.pgn",
        "[White \"Italian\"]\n[Black \"Main line\"]\n\n1. e4 e5 (1... c5) *",
    );
    import(&user, "titled.pgn");
    assert_eq!(chosen(&user, "e4"), "e5 c5");
}

#[test]
fn a_marked_mistake_is_not_chosen_while_there_is_another_move() {
    let user = player();
    import(&user, "study-marked-mistake.pgn");
    assert_eq!(chosen(&user, "e4 e5 Bc4 Nc6 Qh5"), "g6");
    assert_eq!(chosen(&user, "e4 e5 Nf3 Nc6 Bc4 Nf6 Ng5 d5 exd5"), "Na5");
    user.write(
        "marks.pgn",
        "1. d4 g5 $4 (1... h5 ?) (1... a5$2) (1... e5?!) (1... f5!? 2. h4?) *",
    );
    import(&user, "marks.pgn");
    assert_eq!(chosen(&user, "d4"), "e5 f5");
    assert_eq!(chosen(&user, "d4 f5"), "h4");
}

#[test]
fn a_chapter_chooses_only_for_the_side_that_it_names() {
    let user = player();
    import(&user, "study-orientation.pgn");
    assert_eq!(chosen(&user, ""), "d4");
    assert_eq!(chosen(&user, "e4"), "c6");
    // White's three moves and one more after 1...Nf6, and Black's five.
    let review = user.json("book review --nodes 50 --cores 1");
    assert_eq!(review["distinct_moves"], 9, "{review}");
}

#[test]
fn a_later_copy_of_a_chapter_takes_its_place_until_it_is_removed() {
    let user = player();
    import(&user, "study-edited.first.pgn");
    assert_eq!(import(&user, "study-edited.pgn")["imported"], 1);
    assert_eq!(chosen(&user, "e4 e5"), "Nf3");
    user.text("check");
    user.text("book remove-source 2 --yes");
    assert_eq!(chosen(&user, "e4 e5"), "f4");
    import(&user, "study-edited.first.pgn study-edited.pgn --book both");
    assert_eq!(chosen(&user, "e4 e5 --book both"), "Nf3");
}

#[test]
fn the_main_line_goes_before_a_saved_line_that_repeats_its_move() {
    let user = player();
    import(&user, "study-echoed-move.pgn");
    let answer = user.json("book query e4 e5 Nf3");
    assert_eq!(answer["moves"][0]["san"], "Nc6");
    assert!(answer["moves"][0]["weight"].as_f64() > Some(0.5));
}

#[test]
fn a_chapter_with_a_result_and_no_players_is_a_chapter() {
    let user = player();
    assert_eq!(import(&user, "study-with-result.pgn")["book"]["games"], 0);
    assert_eq!(chosen(&user, "e4 e5 Nf3"), "d6 Nc6");
    assert_eq!(chosen(&user, "e4"), "c5 e5 e6");
}

#[test]
fn copies_are_told_by_their_moves_and_by_the_times_that_they_have() {
    let user = player();
    import(&user, "false-duplicate.first.pgn");
    assert_eq!(import(&user, "false-duplicate.pgn")["imported"], 1);
    import(&user, "copy-other-export.first.pgn");
    assert_eq!(import(&user, "copy-other-export.pgn")["duplicates"], 1);
    let reversed = import(
        &user,
        "copy-other-export.pgn copy-other-export.first.pgn --book other",
    );
    assert_eq!(reversed["imported"], 1);

    let of = |moves: &str| game(1, "Ann", "Bob", &format!("{moves} 1-0"));
    let first = of("1. d4 d5 2. Nf3 e6 3. Nbd2");
    for (text, imported) in [
        (first.clone(), 1),
        (of("1. d4 d5 2. Nf3 e6 3. Nfd2"), 1),
        (of("d2d4 d7d5 g1f3 e7e6 b1d2"), 0),
        (first.replace("12:00:00", "12:05:00"), 1),
    ] {
        user.write("game.pgn", &text);
        assert_eq!(import(&user, "game.pgn")["imported"], imported, "{text}");
    }
}

#[test]
fn a_player_is_found_in_any_spelling_and_under_several_names() {
    let user = player();
    let one = "--player 'Köhler, Jürgen'";
    let two = "--player 'Jurgen Kohler' --player 'Köhler, Jutta'";
    import(&user, "player-spelling.pgn --book all");
    for (book, names, games, as_white) in [
        ("one", one, 4, "Nf3:1 d4:1 e4:1"),
        ("two", two, 5, "Nf3:1 b3:1 d4:1 e4:1"),
    ] {
        let report = import(&user, &format!("player-spelling.pgn --book {book} {names}"));
        assert_eq!(report["imported"], games);
        for flags in [format!("--book {book}"), format!("--book all {names}")] {
            assert_eq!(
                played(&user.json(&format!("book query --color white {flags}"))),
                as_white
            );
        }
    }
}

#[test]
fn a_name_is_read_in_latin_1_and_in_windows_1252() {
    let user = player();
    let report = import(&user, "player-latin1.pgn --player 'Köhler, Jürgen'");
    assert_eq!(
        json!([report["imported"], report["filtered"]]),
        json!([2, 1])
    );
    user.write(
        "old.pgn",
        b"[White \"Tom\xe1\x9a\"]\n[Black \"Andr\xe9\"]\n\n1. e4 1-0",
    );
    for (book, name) in [("one", "Tomáš"), ("two", "André")] {
        let report = import(&user, &format!("old.pgn --book {book} --player {name}"));
        assert_eq!(report["imported"], 1);
    }
    user.write(
        "club.pgn",
        b"[White \"Lo\xefc\"]\n[Black \"S\xf8ren Pe\xf1a\"]\n\n1. d4 1-0",
    );
    import(&user, "club.pgn --book club");
    let game = &user.json("book query --book club --games 1")["top_games"][0];
    assert_eq!(
        json!([game["white"], game["black"]]),
        json!(["Loïc", "Søren Peña"])
    );
}

#[test]
fn dates_and_clocks_are_read_as_files_spell_them() {
    let user = player();
    let cases = [
        ("study-utc-date.pgn --since 2023", 1),
        ("study-utc-date.pgn --until 2019", 2),
        ("date-spelling.pgn --since 2024", 3),
        ("clock-in-minutes.pgn --speed classical", 1),
        ("clock-in-minutes.pgn --speed rapid", 2),
        ("clock-in-minutes.pgn --speed blitz", 1),
        ("clock-in-minutes.pgn --speed bullet", 0),
        ("clock-in-words.pgn --speed correspondence", 1),
        ("clock-in-words.pgn --speed classical", 1),
        ("clock-in-words.pgn --speed rapid", 1),
    ];
    for (index, (line, games)) in cases.into_iter().enumerate() {
        let report = import(&user, &format!("{line} --book b{index}"));
        assert_eq!(
            json!([report["imported"], report["unreadable"]]),
            json!([games, 0]),
            "{line}"
        );
    }
}

#[test]
fn a_filter_says_how_many_games_it_could_not_judge() {
    let user = User::new();
    let mut games = march();
    games[0] = games[0].replace("180+0", "as agreed");
    games[2] = games[2].replace("180+0", "?");
    user.write("games.pgn", games.concat());
    // Another condition rules out the first game anyway.
    let flags = "--speed rapid --since 2024-03-02";
    let text = user.text(&format!("book import games.pgn --book some {flags}"));
    assert!(text.contains("left out 2. In 1 of those"), "{text}");
    import(&user, "games.pgn");
    let answer = user.json(&format!("book query {flags}"));
    let note = answer["note"].as_str().unwrap();
    assert!(note.contains("leaves out 1 game whose date"), "{note}");
}

#[test]
fn a_file_with_one_name_in_every_game_is_that_players_and_so_is_the_next() {
    let user = User::new();
    let games_of = |name: &str| {
        let mut games = String::new();
        for (day, opponent) in (1..).zip(["A", "B", "C", "D", "E"]) {
            games += &game(day, name, opponent, "1. e4 e5 1-0");
        }
        games
    };
    user.write("march.pgn", games_of("Ann"));
    user.write("april.pgn", game(9, "ann", "Bob", "1. d4 d5 1-0"));
    user.write("rival.pgn", games_of("Rob"));
    for file in ["march", "april", "rival"] {
        let report = import(&user, &format!("{file}.pgn --book me"));
        assert_eq!(report["book"]["player"], "Ann");
    }
    assert_eq!(
        played(&user.json("book query --book me --color white")),
        "d4:1 e4:5"
    );
    user.text("check");
}

#[test]
fn an_import_counts_as_many_plies_as_a_review_reads() {
    let user = player();
    import(&user, "copy-other-export.pgn");
    let line = "e4 c5 Nf3 d6 Bb5 Bd7 Bxd7 Qxd7 O-O Nc6 c3 Nf6 Re1 e6 d4 cxd4 cxd4 d5 e5 Ne4 Nbd2 Nxd2 Bxd2";
    assert_eq!(played(&user.json(&format!("book query {line}"))), "Be7:1");
}
