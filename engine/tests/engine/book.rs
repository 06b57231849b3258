//! `OwnBook` and `BookFile`.

use evobook_engine::Engine;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{EnPassantMode, Position as _, Square};

use crate::support::chess;
use crate::{START, nodes, position, referee, search};

/// An engine with a book of (moves so far, book move, weight).
fn engine_with(entries: &[(&str, &str, u16)]) -> Engine {
    let mut bytes = Vec::new();
    for (moves, mv, weight) in entries {
        let mut game = chess(START);
        for mv in moves.split_whitespace() {
            referee(&mut game, mv);
        }
        let square = |text: &str| text.parse::<Square>().unwrap() as u16;
        bytes.extend(
            game.zobrist_hash::<Zobrist64>(EnPassantMode::PseudoLegal)
                .0
                .to_be_bytes(),
        );
        bytes.extend(
            [(square(&mv[..2]) << 6 | square(&mv[2..])), *weight, 0, 0]
                .map(u16::to_be_bytes)
                .concat(),
        );
    }
    let file = tempfile::Builder::new()
        .prefix("my  book ")
        .tempfile()
        .unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut engine = Engine::new();
    engine
        .set_option("BookFile", file.path().to_str().unwrap())
        .unwrap();
    engine.set_option("OwnBook", "true").unwrap();
    engine
}

/// The book's choice for each of 200 seeds; empty where the engine searched instead.
fn choices(engine: &mut Engine, moves: &str) -> Vec<String> {
    let choose = |seed: u32| {
        engine.set_option("Seed", &seed.to_string()).unwrap();
        let mut result = search(engine, &position(START, moves), &nodes(10));
        if result.nodes == 0 {
            result.lines.remove(0).moves.remove(0)
        } else {
            String::new()
        }
    };
    (1..=200).map(choose).collect()
}

#[test]
fn moves_come_in_proportion_to_their_weights() {
    let mut engine = engine_with(&[
        ("", "f2f3", 0),
        ("", "e2e4", 60_000),
        ("", "d2d4", 20_000),
        ("e2e4", "g7g5", 0),
    ]);
    let first = choices(&mut engine, "");
    let count = |mv| first.iter().filter(|choice| *choice == mv).count();
    assert_eq!(count("e2e4") + count("d2d4"), 200);
    assert!((30..70).contains(&count("d2d4")));
    assert_eq!(choices(&mut engine, "e2e4"), [""; 200]);
    engine.set_option("OwnBook", "false").unwrap();
    assert_eq!(choices(&mut engine, ""), [""; 200]);
}

#[test]
fn a_cycle_is_not_followed() {
    let mut engine = engine_with(&[("g1f3 g8f6", "f3g1", 10), ("g1f3 g8f6 f3g1", "f6g8", 10)]);
    assert_eq!(choices(&mut engine, "g1f3 g8f6"), ["f3g1"; 200]);
    assert_eq!(choices(&mut engine, "g1f3 g8f6 f3g1"), [""; 200]);
}

#[test]
fn book_castling_is_written_as_uci() {
    let line = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5";
    assert_eq!(
        choices(&mut engine_with(&[(line, "e1h1", 1)]), line),
        ["e1g1"; 200]
    );
}
