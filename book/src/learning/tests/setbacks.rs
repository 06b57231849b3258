//! A bot's losses lower Expected, and the weights go on following it.

use evobook_game::{Rng, Wdl};
use shakmaty::Color;

use super::*;

const FIRST_MOVES: [(&str, i16); 5] = [("e4", 30), ("d4", 25), ("c4", 20), ("g3", 0), ("a4", -15)];

fn searched() -> Fixture {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &FIRST_MOVES);
    book.end_generation();
    book
}

fn first_move(text: &str) -> Move {
    line(text).moves[0]
}

fn results(wins: u64, losses: u64) -> Wdl {
    Wdl {
        white: wins,
        draws: 0,
        black: losses,
    }
}

fn table(book: &Fixture, variety: f64, setbacks: &Setbacks) -> Vec<BookMove> {
    let view = BookView::of(&*book.store, book.writer.summary()).with_variety(Some(variety));
    let start = Chess::default();
    let node = view.node(evobook_game::PositionKey::of(&start)).unwrap();
    view.weighed_moves(&start, &node, setbacks).unwrap()
}

#[test]
fn a_loss_lowers_expected_and_a_win_raises_nothing() {
    let book = searched();
    let e4 = first_move("e4");
    let expected = |record| {
        let setbacks = Setbacks::new(Vec::new(), &[(e4, record)], Color::White);
        let mut moves = table(&book, 0.01, &setbacks).into_iter();
        let row = moves.find(|found| found.played == e4).unwrap();
        row.expected.unwrap().mean
    };
    let usual = expected(results(0, 0));
    assert!((usual - expected(results(0, 1)) - 0.0125).abs() < 1e-9);
    assert!((usual - expected(results(0, 3)) - 0.025).abs() < 1e-9);
    assert_eq!(expected(results(9, 0)), usual);
    assert_eq!(expected(results(2, 2)), usual);
}

#[test]
fn whatever_the_bot_has_lost_weight_rises_with_expected() {
    let book = searched();
    let mut rng = Rng::new(1);
    for _ in 0..300 {
        let mut barred = Vec::new();
        let mut games = Vec::new();
        for (text, _) in FIRST_MOVES {
            games.push((first_move(text), results(rng.below(2), rng.below(6))));
            if text != "g3" && rng.below(5) == 0 {
                barred.push(first_move(text));
            }
        }
        let setbacks = Setbacks::new(barred.clone(), &games, Color::White);
        for variety in [0.0, 0.01, 0.05] {
            let mut moves = table(&book, variety, &setbacks);
            moves.retain(|found| !barred.contains(&found.played));
            let total: f64 = moves.iter().map(|found| found.weight).sum();
            assert!((total - 1.0).abs() < 1e-9, "{moves:?}");
            let mean = |found: &BookMove| found.expected.unwrap().mean;
            moves.sort_by(|one, other| mean(other).total_cmp(&mean(one)));
            assert!(moves.is_sorted_by(|one, next| one.weight >= next.weight));
            assert!(variety > 0.0 || moves[0].weight == 1.0, "{moves:?}");
        }
    }
}
