//! The engine from outside: as a library, and as a program.

mod book;
mod fuzz;
mod paths;
mod protocol;
mod search;
mod suites;
#[path = "../../examples/support/mod.rs"]
mod support;
mod tablebase;

use std::process::Command;
use std::sync::atomic::AtomicBool;

use evobook_engine::{Engine, Limits, Position, SearchResult};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position as _};
use support::Program;

const PROGRAM: &str = env!("CARGO_BIN_EXE_evobook-engine");
const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

fn program() -> Program {
    Program::start(&mut Command::new(PROGRAM))
}

fn nodes(count: u64) -> Limits {
    let mut limits = Limits::default();
    limits.nodes = Some(count);
    limits
}

fn search(engine: &mut Engine, position: &Position, limits: &Limits) -> SearchResult {
    engine.search(position, limits, &AtomicBool::new(false))
}

fn position(fen: &str, moves: &str) -> Position {
    let mut position = Position::from_fen(fen).unwrap();
    for mv in moves.split_whitespace() {
        position.play(mv).unwrap();
    }
    position
}

/// Plays a move that shakmaty must find legal.
fn referee(game: &mut Chess, uci: &str) {
    let mv = uci
        .parse::<UciMove>()
        .unwrap()
        .to_move(game)
        .unwrap_or_else(|_| panic!("{uci} in {game:?}"));
    game.play_unchecked(mv);
}
