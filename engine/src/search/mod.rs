//! Alpha-beta search. `root` deepens iteratively, `node` is the principal variation search, `selective`
//! decides what it skips, reduces and extends, and `quiescence` settles the captures at its leaves.
//! `picker` puts a node's moves in order, with the move network's advice where the node is deep enough.
//! `lessons` passes what a node found to the `transposition` table, the move `history` and the evaluation's
//! `correction`.

mod correction;
mod history;
mod lessons;
mod limits;
mod node;
mod params;
mod picker;
mod quiescence;
mod root;
mod score;
mod searcher;
mod selective;
mod transposition;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

pub use limits::{Clock, Deadlines, Limits};
pub use params::{PARAMS, Params};
pub use score::Score;
pub use searcher::Memory;
pub use transposition::TranspositionTable;

use crate::board::Move;
use crate::cpu::Cpu;
use crate::position::Position;
use crate::tablebase::{Tablebase, Verdict};
use searcher::Searcher;

/// What a search found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchResult {
    /// The lines, the best first. The list is empty only if there is no legal move.
    pub lines: Vec<Line>,
    /// The number of moves that all threads have made.
    pub nodes: u64,
}

/// A move and the play expected to follow it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The moves in UCI notation, with castling as the `UCI_Chess960` option says. There is at least one.
    pub moves: Vec<String>,
    /// The score for the side to move.
    pub score: Score,
    /// The depth searched. It is 0 for a book move, or if the search ended before it reached this move.
    /// The score is then a guess.
    pub depth: u32,
}

/// The state of a search after an iteration.
pub struct Progress<'a> {
    pub result: &'a SearchResult,
    pub deepest_ply: usize,
    pub table_fullness: usize,
}

pub type Observer<'a> = Option<&'a mut dyn FnMut(Progress)>;

/// One search, as all its threads see it.
pub struct Task<'a> {
    pub position: &'a Position,
    pub limits: &'a Limits,
    /// The moves to choose from; empty means all.
    pub candidates: Vec<Move>,
    pub lines: usize,
    pub table: &'a TranspositionTable,
    pub tablebase: &'a Tablebase,
    /// The tablebase's verdict, if it chose `candidates`. It is then asked no more, so that the search aims for mate.
    pub root_verdict: Option<Verdict>,
    pub params: Params,
    pub seed: u64,
    pub chess960: bool,
    pub started: Instant,
    pub deadlines: Deadlines,
    pub stop: &'a AtomicBool,
    /// While this is set, the clock does not end the search.
    pub pondering: &'a AtomicBool,
}

/// What the threads of a search tell each other.
#[derive(Default)]
struct Team {
    finished: AtomicBool,
    helper_nodes: AtomicU64,
}

/// Searches with one thread for each memory. Helpers share only the table, which is how they help (Lazy SMP).
pub fn run(
    cpu: impl Cpu,
    task: &Task,
    memories: &mut [Memory],
    observer: Observer,
) -> SearchResult {
    let team = &Team::default();
    let (main, helpers) = memories
        .split_first_mut()
        .expect("there is at least one thread");
    let mut result = std::thread::scope(|scope| {
        for memory in helpers {
            let help = move || Searcher::new(cpu, task, team, memory, false).deepen(None);
            // A helper that the system refuses only makes the search weaker.
            drop(std::thread::Builder::new().spawn_scoped(scope, help));
        }
        let mut searcher = Searcher::new(cpu, task, team, main, true);
        let lines = searcher.deepen(observer);
        team.finished.store(true, Relaxed);
        SearchResult {
            lines,
            nodes: searcher.nodes,
        }
    });
    result.nodes += team.helper_nodes.load(Relaxed);
    result
}
