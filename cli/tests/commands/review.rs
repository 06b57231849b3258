use serde_json::{Value, json};

use crate::{
    sources::game,
    support::{User, list},
};

#[test]
fn a_repeated_mistake_comes_before_a_greater_one_made_once() {
    let user = User::new();
    let lines = [
        (1..=6, "Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1"),
        (7..=7, "Bob", "Ann", "1. e4 e5 2. Nf3 Qh4 3. Nxh4 1-0"),
        (8..=19, "Ann", "Bob", "1. d4 d5 2. c4 Qd6 3. Nc3 Qxh2 1-0"),
    ];
    let games = lines
        .into_iter()
        .flat_map(|(days, white, black, moves)| days.map(|day| game(day, white, black, moves)));
    user.write("games.pgn", String::from_iter(games));
    let review = user.json("book review games.pgn --player ann --nodes 3000");
    let told = |found: &Value| json!([found["moves"], found["played"], found["games"]]);
    assert_eq!(
        Value::from_iter(list(&review["mistakes"]).iter().take(2).map(told)),
        json!([
            ["1. e4 e5 2. Nf3 Nc6", "Nxe5", 6],
            ["1. e4 e5 2. Nf3", "Qh4", 1]
        ])
    );
    assert!(
        list(&review["mistakes"])
            .iter()
            .all(|found| found["played"] != "Qxh2"),
        "{review}"
    );
    let worst = &review["lines"][0];
    assert_eq!(
        json!([worst["games"], worst["score"], worst["color"]]),
        json!([6, 0.0, "white"])
    );
    assert!(
        (0.2..0.5).contains(&worst["high"].as_f64().unwrap()),
        "{worst}"
    );
    assert!(
        list(&review["exits"])
            .iter()
            .any(|exit| exit["played"] == "Qh4"),
        "{review}"
    );

    user.text("book import games.pgn --player ann --book me");
    let mut in_the_book = user.json("book review --book me --nodes 3000")["mistakes"].take();
    for mistake in in_the_book.as_array_mut().unwrap() {
        assert!(mistake["latest_game"].take().is_string());
    }
    assert_eq!(in_the_book, review["mistakes"]);
    assert_eq!(
        user.json("book review games.pgn --player bob --nodes 3000")["mistakes"][0]["played"],
        "Qxh2"
    );
    user.is_refused("book review games.pgn", "--player");
}

#[test]
fn a_file_with_one_name_in_every_game_is_that_players_and_a_mistake_leads_to_its_game() {
    let user = User::new();
    let moves = "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1";
    let games = ["Bob", "Cy", "Di"].map(|opponent| (2, "Ann", opponent, moves));
    user.write("games.pgn", games_of(&games));
    let review = user.json("book review games.pgn --nodes 3000");
    assert_eq!(
        json!([review["player"], review["mistakes"][0]["played"]]),
        json!(["Ann", "Nxe5"])
    );

    user.text("book import games.pgn --book me");
    user.text("book review --book me --nodes 3000");
    let server = user.serve("");
    let token = user.token("ann --role admin");
    let (_, page) = server.get_as(Some(&token), "/campaigns/2");
    let mut links = page.split('"');
    let link = links.find(|link| link.starts_with("/games/")).unwrap();
    assert!(link.ends_with("?ply=4"), "{link}");
    let (_, page) = server.get_as(Some(&token), link);
    assert!(page.contains("Ann vs Di"), "{page}");
}

#[test]
fn a_study_is_checked_for_mistakes_and_holes() {
    let user = User::new();
    user.write(
        "study.pgn",
        "1. e4 e5 (1... e6 2. d4) (1... c6 2. Ba6) 2. Nf3 *\n",
    );
    user.text("book import study.pgn --book white");
    let review = user.json("book review --book white --nodes 3000");
    let played = list(&review["mistakes"])
        .iter()
        .map(|found| found["played"].clone());
    assert_eq!(
        (Value::from_iter(played), &review["holes"][0]["moves"]),
        (json!(["Ba6"]), &json!("1. e4 c5"))
    );
}

fn games_of(lines: &[(u32, &str, &str, &str)]) -> String {
    let mut games = String::new();
    let mut number = 0;
    for &(count, white, black, moves) in lines {
        for _ in 0..count {
            number += 1;
            let date = format!("2024.{:02}.{:02}", 1 + number / 28, 1 + number % 28);
            games += &format!(
                "[White \"{white}\"]\n[Black \"{black}\"]\n[Date \"{date}\"]\n\n{moves}\n\n"
            );
        }
    }
    games
}

#[test]
fn a_doubtful_move_is_searched_again_and_every_answer_has_its_correction() {
    let user = User::new();
    let games = [
        (5, "Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1"),
        (2, "Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 1-0"),
        (1, "Ann", "Bob", "1. e4 a6 2. Bxa6 Nxa6 0-1"),
    ];
    user.write("games.pgn", games_of(&games));
    user.text("book import games.pgn --player ann --book me");
    user.text(
        "book export white.pgn --book me --color white --lines 1 --nodes 3000 --from '1.e4 a6'",
    );
    let once = user.read("white.pgn");
    assert!(once.contains("2. ") && !once.contains("2. Bxa6"), "{once}");

    let review = user.json("book review --book me");
    let worst = &review["mistakes"][0];
    assert_eq!(json!([worst["played"], worst["games"]]), json!(["Nxe5", 5]));
    assert!(
        worst["refutation"]
            .as_str()
            .unwrap()
            .starts_with("3... Nxe5"),
        "{worst}"
    );
    // Stockfish 15.1 puts the loss of this knight for a pawn at 3 to 4 pawns.
    assert!(
        (250..=500).contains(&worst["loss_cp"].as_i64().unwrap()),
        "{worst}"
    );
    assert_eq!(review["searched"], review["distinct_moves"]);

    let better = worst["better"].as_str().unwrap();
    let query = user.json("book query 1.e4 e5 2.Nf3 Nc6 --book me");
    assert_eq!(
        json!([query["moves"][0]["san"], query["moves"][0]["weight"]]),
        json!([better, 1.0])
    );
    let as_white = user.json("book query 1.e4 e5 2.Nf3 Nc6 --book me --color white");
    let mut listed = list(&as_white["moves"]).iter();
    assert!(listed.any(|found| found["san"] == better && found["weight"] == 1.0));
    let replies = user.json("book query 1.e4 --book me --color white");
    assert!(
        list(&replies["moves"])
            .iter()
            .all(|found| found["why"].is_null())
    );
    user.text("book export white.pgn --book me --color white --lines 1");
    let study = user.read("white.pgn").replace('\n', " ");
    assert!(
        study.contains(&format!(
            "3. {better} {{in place of your Nxe5, which loses "
        )),
        "{study}"
    );
    assert!(!study.contains("not searched yet"), "{study}");
}

#[test]
fn preparation_leads_with_the_trap_that_a_rival_still_falls_into_by_a_sound_way() {
    let user = User::new();
    let games = [
        (4, "Ann", "Rex", "1. d4 d5 2. Nf3 Qd6 3. Nc3 Qxh2 1-0"),
        (9, "Ann", "Rex", "1. d4 d5 2. Nf3 Nf6 0-1"),
        (6, "Ann", "Rex", "1. e4 d5 2. Ba6 Bh3 1-0"),
        (5, "Ann", "Rex", "1. e4 d5 2. exd5 Qxd5 3. Nc3 Qxa2 1-0"),
    ];
    user.write("games.pgn", games_of(&games));
    user.text("book import games.pgn --player rex --book rex");
    let prepared = user.json("book prepare --book rex --color white --nodes 5000 --out prep.pgn");
    let lines = list(&prepared["lines"]);
    let best = &lines[0];
    assert_eq!(
        json!([best["moves"], best["games"]]),
        json!(["1. e4 d5 2. exd5 Qxd5 3. Nc3 Qxa2", 5])
    );
    assert!(
        (0.4..0.9).contains(&best["chance"].as_f64().unwrap()),
        "{best}"
    );
    assert!(
        best["punishment"].as_str().unwrap().contains("xa2"),
        "{best}"
    );
    let line_with = |san: &str| {
        lines
            .iter()
            .find(|line| line["moves"].as_str().unwrap().ends_with(san))
    };
    assert!(line_with("Bh3").is_none(), "{prepared}");
    // It is in 4 of 13 games, but in none of the latest 9.
    assert!(
        line_with("Qxh2").unwrap()["chance"].as_f64() < Some(0.12),
        "{prepared}"
    );
    user.text("book import prep.pgn --book prep");
    let taught = user.json("book query 1.e4 d5 2.exd5 Qxd5 3.Nc3 Qxa2 --book prep");
    assert!(
        taught["moves"][0]["san"].as_str().unwrap().ends_with("xa2"),
        "{taught}"
    );
    user.is_refused("book prepare --book rex", "--color white or black");

    let server = user.serve("");
    let token = user.token("ann --role admin");
    let (_, page) = server.get_as(Some(&token), "/campaigns/1");
    let drill = page.split('"').find(|link| link.starts_with("/book/drill"));
    let (status, page) = server.get_as(Some(&token), &drill.unwrap().replace("&amp;", "&"));
    assert!(
        status == 200 && page.contains("Your move, as White"),
        "{page}"
    );
    let (status, page) = server.post_as(
        &token,
        "/book/sources",
        "change=review&book=rex&against=white",
    );
    assert_eq!(status, 303, "{page}");
    assert_eq!(user.json("campaign show 2")["kind"], "prepare");
}

#[test]
fn a_book_that_is_grown_against_a_rival_follows_their_present_opening() {
    let user = User::new();
    let games = [
        (30, "Ann", "Rex", "1. e4 e5 2. Nf3 Nc6 0-1"),
        (40, "Ann", "Rex", "1. e4 d5 2. exd5 Nf6 0-1"),
    ];
    user.write("games.pgn", games_of(&games));
    user.text("book import games.pgn --player rex --book rex");
    let first_moves = "1. e4 1-0\n\n".repeat(50);
    user.write("own.pgn", first_moves);
    user.text("book import own.pgn --book prep --count-duplicates");
    // Without `--from`, the book may come to prefer another first move.
    user.text("evolve --book prep --from e4 --against builtin,book=rex --games 200 --nodes 100");
    let query = user.json("book query --book prep");
    assert_eq!(list(&query["main_line"])[..2], ["e4", "d5"], "{query}");
}

#[test]
fn the_table_has_a_repeated_mistake_before_a_worse_one_that_was_made_once() {
    let user = User::new();
    let habit = "1. b4 e5 2. g4 d5 0-1";
    let blunder = "1. d4 e5 2. Qd3 Nc6 3. Qxh7 Rxh7 0-1";
    let games = [(1, habit), (2, habit), (3, blunder)];
    let games = games.map(|(day, moves)| crate::sources::game(day, "Ann", "Bob", moves));
    user.write("games.pgn", games.concat());
    let review = user.json("book review games.pgn --player ann --nodes 5000");
    assert_eq!(review["mistakes"][0]["played"], "Qxh7", "{review}");
    let shown = user.text("campaign show");
    let (_, table) = shown.split_once("Mistake after").unwrap();
    let [repeated, once] = ["g4", "Qxh7"].map(|played| table.find(played).unwrap());
    assert!(repeated < once, "{table}");
}
