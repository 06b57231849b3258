//! One thread's state, and the bookkeeping that every kind of node shares.

use std::sync::atomic::Ordering::Relaxed;

use super::correction::Corrections;
use super::history::{Arrival, History, Journey, Setting};
use super::picker::Advice;
use super::score::{MAX_PLY, NO_EVAL};
use super::transposition::{Entry, TranspositionTable};
use super::{Params, Task, Team};
use crate::board::{Board, Move, Threats, zobrist};
use crate::cpu::Cpu;
use crate::eval::Evaluator;
use crate::eval::policy::Policy;

/// A null move is tried from this depth.
pub(super) const NULL_MOVE_DEPTH: i32 = 3;
/// Nodes between looks at the clock and the stop flag.
const POLL_INTERVAL: u64 = 1024;
/// Frames before the root's, so that a node can always look four plies back.
const LOOK_BACK: usize = 4;
/// A power of two above `MAX_PLY + LOOK_BACK + 2`.
const FRAMES: usize = 128;

/// What a thread keeps from one search to the next.
pub struct Memory {
    history: History,
    corrections: Corrections,
    evaluator: Evaluator,
    policy: &'static Policy,
    /// The best line from each ply.
    variations: Vec<Vec<Move>>,
}

impl Memory {
    pub fn new(evaluator: Evaluator) -> Memory {
        Memory {
            history: History::new(),
            corrections: Corrections::new(),
            evaluator,
            policy: Policy::embedded(),
            variations: vec![Vec::new(); MAX_PLY + 2],
        }
    }

    pub fn clear(&mut self) {
        self.history.clear();
        self.corrections.clear();
    }
}

/// What a node leaves for the nodes below it and beside it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub eval: i32,
    /// The move being searched.
    pub arrival: Arrival,
    /// That move if it is quiet, and its history is to learn from what follows.
    pub quiet: Option<Journey>,
    /// How many plies its search is reduced by.
    pub reduction: i32,
    /// How many nodes at this ply have cut off since their grandparent began.
    pub cutoffs: u8,
    /// The last quiet move that cut off at this ply.
    pub killer: Move,
    /// The move that is left out while the search tests whether it is the only good one.
    pub excluded: Move,
    /// How many the line to here has had.
    pub double_extensions: u8,
}

pub(super) struct Searcher<'a, C> {
    pub cpu: C,
    pub task: &'a Task<'a>,
    pub table: &'a TranspositionTable,
    pub params: Params,
    pub history: &'a mut History,
    pub corrections: &'a mut Corrections,
    pub is_main: bool,
    pub nodes: u64,
    pub stopped: bool,
    pub root_depth: i32,
    pub deepest_ply: usize,
    /// No null move is tried nearer the root than this.
    pub null_move_ply: usize,
    team: &'a Team,
    evaluator: &'a mut Evaluator,
    policy: &'static Policy,
    variations: &'a mut [Vec<Move>],
    frames: [Frame; FRAMES],
    /// The keys of the game's positions before the root, and then of each ply.
    keys: Vec<u64>,
    root_index: usize,
    noise: Option<u64>,
    next_poll: u64,
    shared_nodes: u64,
}

impl<'a, C: Cpu> Searcher<'a, C> {
    pub fn new(
        cpu: C,
        task: &'a Task<'a>,
        team: &'a Team,
        memory: &'a mut Memory,
        is_main: bool,
    ) -> Self {
        let earlier = task.position.earlier_keys();
        let mut keys = Vec::with_capacity(earlier.len() + FRAMES);
        keys.extend_from_slice(earlier);
        keys.resize(earlier.len() + FRAMES, task.position.board().key);
        let frame = Frame {
            eval: NO_EVAL,
            arrival: Arrival::NONE,
            quiet: None,
            reduction: 0,
            cutoffs: 0,
            killer: Move::NONE,
            excluded: Move::NONE,
            double_extensions: 0,
        };
        Searcher {
            cpu,
            task,
            table: task.table,
            params: task.params,
            history: &mut memory.history,
            corrections: &mut memory.corrections,
            is_main,
            nodes: 0,
            stopped: false,
            root_depth: 0,
            deepest_ply: 0,
            null_move_ply: if task.limits.mate.is_some() {
                MAX_PLY
            } else {
                0
            },
            team,
            evaluator: &mut memory.evaluator,
            policy: memory.policy,
            variations: &mut memory.variations,
            frames: [frame; FRAMES],
            keys,
            root_index: earlier.len(),
            noise: (task.seed != 0).then(|| zobrist::mix(task.seed)),
            next_poll: POLL_INTERVAL.min(task.limits.nodes.unwrap_or(u64::MAX)),
            shared_nodes: 0,
        }
    }

    #[inline(always)]
    pub fn frame(&mut self, ply: usize) -> &mut Frame {
        &mut self.frames[(ply + LOOK_BACK) % FRAMES]
    }

    #[inline(always)]
    pub fn frame_before(&self, ply: usize, back: usize) -> &Frame {
        &self.frames[(ply + LOOK_BACK - back) % FRAMES]
    }

    #[inline(always)]
    pub fn recent_moves(&self, ply: usize) -> [Arrival; 2] {
        [
            self.frame_before(ply, 1).arrival,
            self.frame_before(ply, 2).arrival,
        ]
    }

    #[inline(always)]
    pub fn setting(&self, ply: usize, threats: Threats) -> Setting {
        Setting {
            recent: [1, 2, 4].map(|back| self.frame_before(ply, back).arrival),
            threats,
        }
    }

    /// The move network, where a search of `board` to `depth` is long enough to repay asking it. It knows nothing
    /// of answers to check.
    #[inline(always)]
    pub fn advice(&self, board: &Board, depth: i32) -> Option<Advice> {
        (depth >= self.params.advice_depth && !board.in_check()).then_some(Advice {
            policy: self.policy,
            weight: self.params.advice_weight,
        })
    }

    /// Whether the search must stop, which is asked before each move is made.
    /// Once it is true, scores mean nothing and every node just returns.
    #[inline(always)]
    pub fn must_stop(&mut self) -> bool {
        if self.nodes >= self.next_poll {
            self.poll();
        }
        self.stopped
    }

    /// Counts the node `next`, which `mv` reaches from `board` at `ply`. No move is the null move.
    #[inline(always)]
    pub fn descend(&mut self, ply: usize, board: &Board, mv: Move, next: &Board) {
        self.table.prefetch(next.key);
        self.nodes += 1;
        let frame = self.frame(ply);
        frame.arrival = if mv == Move::NONE {
            Arrival::NONE
        } else {
            Arrival::of(board, mv)
        };
        frame.quiet = None;
        self.keys[self.root_index + ply + 1] = next.key;
        self.corrections.prefetch(next, self.recent_moves(ply + 1));
    }

    /// Fetches the table's entries for the moves that a node tries first, while the node is being evaluated.
    #[inline(always)]
    pub fn prefetch_likely_children(&self, board: &Board, depth: i32, entry: Option<Entry>) {
        if let Some(entry) = entry {
            self.table.prefetch(board.likely_key_after(entry.mv));
        }
        if depth >= NULL_MOVE_DEPTH {
            self.table.prefetch(board.key ^ zobrist::BLACK_TO_MOVE);
        }
    }

    /// One repetition is enough inside the tree, where it could be forced again; before the root it takes two.
    #[inline(always)]
    pub fn is_draw(&self, board: &Board, ply: usize) -> bool {
        if board.halfmoves >= 100 {
            return !board.in_check() || !board.legal_moves(self.cpu).is_empty();
        }
        let here = self.root_index + ply;
        let mut back = 4;
        let mut seen = false;
        while back <= here.min(board.reversible.into()) {
            if self.keys[here - back] == board.key {
                if back < ply || seen {
                    return true;
                }
                seen = true;
            }
            back += 2;
        }
        board.is_dead()
    }

    /// The evaluation as the table keeps it, and as the search uses it: with the learned correction and the
    /// seed's noise, and fading as the fifty-move rule nears.
    #[inline(always)]
    pub fn evaluate(&mut self, board: &Board, ply: usize, entry: Option<Entry>) -> (i32, i32) {
        let raw = match entry {
            Some(entry) if entry.eval != NO_EVAL => entry.eval,
            _ => self.evaluator.evaluate(self.cpu, board),
        };
        let noise = self.noise.map_or(0, |seed| {
            let most = self.params.seed_noise;
            (((zobrist::mix(board.key ^ seed) >> 32) * (2 * most + 1) as u64) >> 32) as i32 - most
        });
        let correction = self
            .corrections
            .get(board, self.recent_moves(ply), &self.params);
        (
            raw,
            raw * (256 - i32::from(board.halfmoves)) / 256 + correction + noise,
        )
    }

    #[inline(always)]
    pub fn begin_variation(&mut self, ply: usize) {
        self.variations[ply].clear();
        self.deepest_ply = self.deepest_ply.max(ply);
    }

    /// Makes the best line from `ply` be `mv` and then the best line from the next ply.
    pub fn extend_variation(&mut self, ply: usize, mv: Move) -> &[Move] {
        let (here, below) = self.variations[ply..].split_at_mut(1);
        here[0].clear();
        here[0].push(mv);
        here[0].extend_from_slice(&below[0]);
        &here[0]
    }

    /// This thread's nodes and those that helpers have reported.
    pub fn team_nodes(&self) -> u64 {
        self.nodes + self.team.helper_nodes.load(Relaxed)
    }

    #[cold]
    pub fn poll(&mut self) {
        let task = self.task;
        let mut until_next = POLL_INTERVAL;
        if self.is_main {
            until_next = until_next.min(
                task.limits
                    .nodes
                    .unwrap_or(u64::MAX)
                    .saturating_sub(self.team_nodes()),
            );
            let late = task
                .deadlines
                .hard
                .is_some_and(|hard| task.started.elapsed() >= hard);
            self.stopped |= until_next == 0 || (late && !task.pondering.load(Relaxed));
        } else {
            self.team
                .helper_nodes
                .fetch_add(self.nodes - self.shared_nodes, Relaxed);
            self.shared_nodes = self.nodes;
            self.stopped |= self.team.finished.load(Relaxed);
        }
        self.stopped |= task.stop.load(Relaxed);
        self.next_poll = self.nodes + until_next;
    }
}
