//! What a book of real games recommends.

use crate::support::{User, list, shared};

/// The moves that have weight, the heaviest first.
pub fn weights(user: &User, words: &str) -> Vec<(String, f64)> {
    let view = user.json(&format!("book query {words}"));
    let all = list(&view["moves"]).iter();
    let all = all.map(|found| {
        (
            found["san"].as_str().unwrap().to_owned(),
            found["weight"].as_f64().unwrap(),
        )
    });
    all.filter(|&(_, weight)| weight > 0.0).collect()
}

fn share(user: &User, words: &str, moves: &[&str]) -> f64 {
    weights(user, words)
        .iter()
        .filter(|(san, _)| moves.contains(&san.as_str()))
        .map(|(_, weight)| weight)
        .sum()
}

/// Each row is a game's tags and moves, White's wins and White's losses.
fn import(user: &User, rows: &[(&str, usize, usize)]) {
    let games = |&(game, wins, losses): &(&str, usize, usize)| {
        format!("{game} 1-0\n\n").repeat(wins) + &format!("{game} 0-1\n\n").repeat(losses)
    };
    user.write("games.pgn", rows.iter().map(games).collect::<String>());
    user.text("book import games.pgn");
}

#[test]
#[ignore = "needs ../shared"]
fn master_games_give_ordinary_theory() {
    let user = User::new();
    let server = user.serve("");
    user.text(&format!(
        "book import {}",
        shared("pgn/gnuchess-masters.pgn.zst")
    ));
    user.text("book export masters.bin");
    user.text("book import masters.bin --book exported");
    for book in ["main", "exported"] {
        let share = |line: &str, moves| share(&user, &format!("{line} --book {book}"), moves);
        assert!(
            share("", &["e4", "d4"]) > 0.7 && share("", &["e4", "d4", "c4", "Nf3", "g3"]) > 0.99
        );
        assert!(share("e4 c5", &["Nf3"]) > 0.8 && share("e4 c5 Nf3 d6", &["d4"]) > 0.8);
        assert!(share("e4 e5 Nf3 Nc6", &["Bb5"]) > 0.7);
    }
    let page = server.get("/book?moves=e4+c5").1;
    assert!(page.find(">Nf3<").unwrap() < page.find(">Nc3<").unwrap());
}

#[test]
#[ignore = "needs ../shared"]
fn a_small_amateur_file_gives_its_usual_moves() {
    let user = User::new();
    user.text(&format!(
        "book import {}",
        shared("pgn/lichess-db-clocks.pgn")
    ));
    assert_eq!(weights(&user, "")[0].0, "e4");
    assert!(share(&user, "", &["e4", "d4"]) > 0.75 && share(&user, "e4 e5", &["Nf3"]) > 0.5);
}

#[test]
fn a_rare_move_does_not_lead_on_luck() {
    let user = User::new();
    import(
        &user,
        &[("1. e4", 550, 450), ("1. Nh3", 10, 0), ("1. g4", 30, 2)],
    );
    assert!(share(&user, "", &["e4"]) > 0.7 && share(&user, "", &["Nh3"]) < 0.02);
}

#[test]
fn a_move_that_scores_a_quarter_loses_to_one_that_scores_three() {
    for (wins, losses) in [(225, 75), (30, 10)] {
        let user = User::new();
        import(&user, &[("1. e4", 75, 225), ("1. d4", wins, losses)]);
        assert!(share(&user, "", &["d4"]) > 0.8);
    }
}

#[test]
fn results_count_against_what_the_ratings_expect() {
    let user = User::new();
    let rated = |black, moves| format!("[WhiteElo \"2000\"]\n[BlackElo \"{black}\"]\n\n{moves}");
    import(
        &user,
        &[
            (&rated(1600, "1. e4"), 225, 75),
            (&rated(2200, "1. d4"), 120, 180),
        ],
    );
    assert!(share(&user, "", &["d4"]) > 0.9);
}

/// No two books come out equal, so whether the favourite keeps its place depends on how far it led.
#[test]
fn imported_losses_set_a_searched_favourite_back_and_an_export_follows() {
    let user = User::new();
    let _server = user.serve("");
    user.text("evolve --games 30 --nodes 100 --cores 1");
    let [(favourite, _), (second, _), ..] = &weights(&user, "")[..] else {
        panic!("the start has one move")
    };
    let lead = || {
        let view = user.json("book query");
        let expected = |san: &str| {
            let row = list(&view["moves"]).iter().find(|row| row["san"] == san);
            row.unwrap()["expected"].as_f64().unwrap()
        };
        expected(favourite) - expected(second)
    };
    let before = lead();
    import(&user, &[(&format!("1. {favourite}"), 0, 300)]);
    assert!(lead() < before - 0.015, "{before} became {}", lead());
    user.text("book export after.bin");
    user.text("book import after.bin --book exported");
    for (san, weight) in weights(&user, "") {
        let exported = share(&user, "--book exported", &[&san]);
        assert!(
            (exported - weight).abs() < 0.01,
            "{san}: {exported} for {weight}"
        );
    }
}
