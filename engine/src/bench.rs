//! A fixed set of searches. Its node count is a signature of the engine's play, and its speed a measure of
//! the machine.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use crate::{Engine, Limits, Position};

const DEPTH: u32 = 11;
/// The nodes that are searched in each position, where only the speed is wanted.
const SUSTAINED_NODES: u64 = 400_000;

/// Openings, as moves from the start.
const OPENINGS: [&str; 8] = [
    "",
    "e2e4 c7c5 g1f3 d7d6 d2d4 c5d4 f3d4 g8f6 b1c3 a7a6 c1e3 e7e5 d4b3 c8e6 f2f3 f8e7 d1d2 e8g8 e1c1 b8d7",
    "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6 e1g1 f8e7 f1e1 b7b5 a4b3 d7d6 c2c3 e8g8 h2h3 c6a5 b3c2 c7c5",
    "d2d4 d7d5 c2c4 e7e6 b1c3 g8f6 c4d5 e6d5 c1g5 c7c6 e2e3 f8e7 f1d3 b8d7 d1c2 e8g8",
    "d2d4 g8f6 c2c4 g7g6 b1c3 f8g7 e2e4 d7d6 g1f3 e8g8 f1e2 e7e5 e1g1 b8c6 d4d5 c6e7 f3e1 f6d7 f2f3 f7f5",
    "e2e4 e7e6 d2d4 d7d5 b1c3 f8b4 e4e5 c7c5 a2a3 b4c3 b2c3 g8e7 d1g4 d8c7 g4g7 h8g8 g7h7 c5d4",
    "e2e4 e7e5 g1f3 b8c6 f1b5 g8f6 e1g1 f6e4 d2d4 e4d6 b5c6 d7c6 d4e5 d6f5 d1d8 e8d8",
    "e2e4 e7e5 f2f4 e5f4 g1f3 g7g5 f1c4 g5g4 e1g1 g4f3 d1f3 d8f6",
];

/// Positions from later in a game, and a Chess960 start.
const FENS: [&str; 8] = [
    "2r2rk1/1p1q1pp1/p3pn1p/3n4/3P4/1BN2Q1P/PP3PP1/3RR1K1 w - - 2 20",
    "3r2k1/p4ppp/1p2b3/2p1P3/2P2P2/1PN3P1/P4K1P/4R3 b - - 1 27",
    "6k1/1q3p2/4p1p1/3pP2p/3P1Q1P/6P1/5PK1/8 w - - 6 44",
    "8/5pk1/R5p1/P6p/7P/r5P1/5PK1/8 w - - 3 48",
    "8/2k2p2/1p2n1p1/pP1p3p/P2P3P/3KBPP1/8/8 b - - 4 39",
    "8/p4pk1/1p4p1/2p4p/2P1P2P/1P3KP1/P7/8 w - - 0 36",
    "8/8/3k4/8/8/2R5/4K3/8 w - - 0 60",
    "nrbbqkrn/pppppppp/8/8/8/8/PPPPPPPP/NRBBQKRN w GBgb - 0 1",
];

/// The outcome of [`bench()`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bench {
    /// The number of nodes searched, which is the same on every machine.
    pub nodes: u64,
    /// Nodes a second, on one core.
    pub nps: u64,
}

/// Searches a fixed set of positions to a fixed depth, with one thread.
pub fn bench() -> Bench {
    search_all(Limits {
        depth: Some(DEPTH),
        ..Limits::default()
    })
}

/// Nodes a second over a few seconds. Short searches spend much of their time on cold tables.
pub(crate) fn sustained_speed() -> u64 {
    let limits = Limits {
        nodes: Some(SUSTAINED_NODES),
        ..Limits::default()
    };
    search_all(limits).nps
}

fn search_all(limits: Limits) -> Bench {
    let mut engine = Engine::new();
    let openings = OPENINGS.map(|moves| {
        let mut position = Position::start();
        for mv in moves.split_whitespace() {
            position.play(mv).expect("the openings are legal");
        }
        position
    });
    let later = FENS.map(|fen| Position::from_fen(fen).expect("the positions are legal"));
    engine.prepare();
    let started = Instant::now();
    let search = |position| {
        engine
            .search(position, &limits, &AtomicBool::new(false))
            .nodes
    };
    let nodes: u64 = openings.iter().chain(&later).map(search).sum();
    Bench {
        nodes,
        nps: (nodes as f64 / started.elapsed().as_secs_f64()) as u64,
    }
}
