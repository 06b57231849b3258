//! A book's layers are read together, and never added into each other.

use serde_json::{Value, json};

use crate::{
    sources::game,
    support::{User, list},
};

/// Ann blunders a knight as White and her queen as Black, again and again.
fn with_anns_games() -> User {
    let user = User::new();
    let mut games = String::new();
    for day in 1..=6 {
        games += &game(day, "Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1");
        games += &game(day + 10, "Bob", "Ann", "1. e4 e5 2. Nf3 Qh4 3. Nxh4 1-0");
    }
    user.write("games.pgn", games);
    user.text("book import games.pgn --player ann --book me");
    user
}

fn row(view: &Value, san: &str) -> Value {
    let found = list(&view["moves"]).iter().find(|row| row["san"] == san);
    found
        .unwrap_or_else(|| panic!("no {san} in {view}"))
        .clone()
}

fn repertoire(user: &User, book: &str, color: &str) -> String {
    let file = format!("{book}-{color}.pgn");
    user.text(&format!(
        "book export {file} --color {color} --book {book} --lines 3 --nodes 3000"
    ));
    let text = std::fs::read_to_string(user.path(&file)).unwrap();
    std::fs::remove_file(user.path(&file)).unwrap();
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn a_search_scores_every_move_that_is_asked_about_and_adds_no_game() {
    let user = with_anns_games();
    let before = user.json("book stats --book me");
    let view = user.json("book query e4 e5 Nf3 --book me --try f6,Ba3 --nodes 3000");
    assert!(
        list(&view["moves"])
            .iter()
            .all(|row| row["search"].is_object()),
        "{view}"
    );
    assert_eq!(
        json!([view["white"], view["draws"], view["black"]]),
        json!([6, 0, 6])
    );
    assert_eq!(view["engine"]["limit"], "1000 nodes");

    let blunder = row(&view, "Qh4");
    assert_eq!(
        blunder["people"],
        json!({ "white": 6, "draws": 0, "black": 0 })
    );
    assert_eq!(
        blunder["cluster"],
        json!({ "white": 0, "draws": 0, "black": 0 })
    );
    assert_eq!(
        json!([blunder["weight"], blunder["line"][0]]),
        json!([0.0, "Nxh4"])
    );
    assert_eq!(row(&view, "Ba3")["weight"], 0.0);

    let after = user.json("book stats --book me");
    assert_eq!(
        [&after["games"], &after["training"]],
        [&before["games"], &Value::Null]
    );
    user.is_refused("book query e4 --try Ke7 --book me", "Ke7");
    user.is_refused("book query e4 --nodes 100 --book me", "--grow");
    assert_eq!(user.json("check")["ok"], true);
}

#[test]
fn searching_a_position_corrects_the_row_that_leads_to_it() {
    let user = User::new();
    let before = "e4 e5 Nf3 Nc6 Bc4 Nd4 Nxe5 Qg5";
    let shallow = user.json(&format!("book query {before} --try Nxf7 --depth 1"));
    let below = user.json(&format!("book query {before} Nxf7 --grow --nodes 20000"));
    let scores = list(&below["moves"])
        .iter()
        .map(|row| row["search"]["cp"].as_i64());
    let best = scores.flatten().max().unwrap();
    let trap = row(&user.json(&format!("book query {before}")), "Nxf7");
    assert_ne!(row(&shallow, "Nxf7")["search"]["cp"], -best);
    assert_eq!(
        json!([trap["search"]["cp"], trap["line"][0]]),
        json!([-best, "Qxg2"])
    );
}

#[test]
fn the_clusters_games_stay_apart_from_peoples() {
    let user = with_anns_games();
    user.text("evolve --book me --games 6 --nodes 30 --cores 1");
    let view = user.json("book query --book me");
    let games = |layer: &str| {
        let counts = list(&view["moves"]).iter().map(|row| &row[layer]);
        let each = counts.flat_map(|counts| ["white", "draws", "black"].map(|name| &counts[name]));
        each.map(|count| count.as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!([games("people"), games("cluster")], [12, 6]);
}

#[test]
fn a_reviews_corrections_stay_with_the_book() {
    let user = with_anns_games();
    let heaviest =
        || user.json("book query 1.e4 e5 2.Nf3 Nc6 --book me")["moves"][0]["san"].clone();
    assert_eq!(heaviest(), "Nxe5");
    user.text("book review --book me --color white --nodes 3000");
    assert_ne!(heaviest(), "Nxe5");
    let corrected = repertoire(&user, "me", "white");
    assert!(corrected.contains("in place of your Nxe5"), "{corrected}");

    user.text("book review --book me --color black --nodes 3000");
    user.text("book rename me ann");
    user.text("book public ann");
    let server = user.serve("--cores 1");
    let token = user.token("bob --role author");
    let digest = user.json("book stats --book ann")["digest"].clone();
    let review = "book review --book ann --player bob --depth 1";
    User::new().text(&format!("{review} --server {} --token {token}", server.url));
    assert_eq!(user.json("book stats --book ann")["digest"], digest);

    user.text("book rebuild --book ann");
    assert!(repertoire(&user, "ann", "white").contains("in place of your Nxe5"));
    assert!(repertoire(&user, "ann", "black").contains("in place of your Qh4"));
}
