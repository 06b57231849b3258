//! The engine as its users see it: options, and what it remembers between the moves of a game.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use crate::book;
use crate::cpu::{Path, dispatch};
use crate::eval::Evaluator;
use crate::eval::network::{Accumulators, Network};
use crate::options::{Effect, OptionError, Options};
use crate::position::Position;
use crate::search::{
    self, Deadlines, Limits, Line, Memory, Observer, Score, SearchResult, Task, TranspositionTable,
};
use crate::strength::Handicap;

/// A chess player.
///
/// With one thread and no time limit, the results since [`new_game`](Self::new_game) depend only on the
/// options and on the searches asked for, on any processor. `OwnBook` and `UCI_LimitStrength` need a `Seed` for
/// that to hold.
pub struct Engine {
    pub(crate) options: Options,
    pub(crate) path: Path,
    table: TranspositionTable,
    /// One memory for each thread.
    memories: Vec<Memory>,
    /// Nothing has been searched since the memories were last cleared.
    fresh: bool,
}

impl Engine {
    /// An engine with the default options. It allocates its tables when it first searches.
    pub fn new() -> Engine {
        let table = TranspositionTable::default();
        let memories = Vec::new();
        Engine {
            options: Options::new(),
            path: Path::chosen(),
            table,
            memories,
            fresh: true,
        }
    }

    /// Sets a UCI option or a search constant. Case does not matter in the name.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), OptionError> {
        match self.options.set(name, value)? {
            Effect::None => {}
            Effect::Forget => self.new_game(),
            Effect::NewEvaluation => {
                self.memories.clear();
                self.new_game();
            }
        }
        Ok(())
    }

    /// Forgets all earlier searches.
    pub fn new_game(&mut self) {
        if !self.fresh {
            self.table.clear();
            self.memories.iter_mut().for_each(Memory::clear);
            self.fresh = true;
        }
    }

    /// Searches until a limit is reached or `stop` is set. However soon that is, a legal move comes back if
    /// there is one.
    pub fn search(
        &mut self,
        position: &Position,
        limits: &Limits,
        stop: &AtomicBool,
    ) -> SearchResult {
        self.book_result(position, limits).unwrap_or_else(|| {
            self.think(
                position,
                limits,
                Instant::now(),
                stop,
                &AtomicBool::new(false),
                None,
            )
        })
    }

    /// Does the allocation that a search would otherwise begin with.
    pub(crate) fn prepare(&mut self) {
        self.table.resize(self.options.hash_megabytes);
        let Options {
            threads,
            use_network,
            network,
            ..
        } = &self.options;
        self.memories.resize_with(*threads, || {
            let network = use_network.then(|| network.clone().unwrap_or_else(Network::embedded));
            Memory::new(Evaluator::new(network.map(Accumulators::new)))
        });
    }

    /// A book move, unless several lines or a mate are wanted: that is analysis, not play.
    pub(crate) fn book_result(&self, position: &Position, limits: &Limits) -> Option<SearchResult> {
        let options = &self.options;
        if !options.own_book
            || limits.multipv.unwrap_or(options.multipv) > 1
            || limits.mate.is_some()
        {
            return None;
        }
        let mv = book::choose(
            &options.book,
            position,
            &candidates(position, limits),
            or_random(options.seed),
        )?;
        let line = Line {
            moves: vec![mv.to_uci(options.chess960)],
            score: Score::Centipawns(0),
            depth: 0,
        };
        Some(SearchResult {
            lines: vec![line],
            nodes: 0,
        })
    }

    pub(crate) fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        started: Instant,
        stop: &AtomicBool,
        pondering: &AtomicBool,
        observer: Observer,
    ) -> SearchResult {
        self.prepare();
        self.table.begin_search();
        self.fresh = false;
        let options = &self.options;
        let lines = limits.multipv.unwrap_or(options.multipv).max(1);
        let mut candidates = candidates(position, limits);
        let mut root_verdict = None;
        if lines == 1 && options.tablebase.covers(position.board()) {
            if candidates.is_empty() {
                candidates =
                    dispatch!(self.path, cpu => position.board().legal_moves(cpu)).to_vec();
            }
            if let Some((best, verdict)) = options.tablebase.best_moves(position, &candidates) {
                candidates = best;
                root_verdict = Some(verdict);
            }
        }
        let mut limits = Cow::Borrowed(limits);
        let mut params = options.params;
        let mut seed = options.seed;
        if options.limit_strength {
            let Handicap { nodes, noise } = Handicap::for_elo(options.elo);
            limits.to_mut().nodes = Some(nodes.min(limits.nodes.unwrap_or(u64::MAX)));
            params.seed_noise = noise;
            seed = or_random(seed);
        }
        let limits = &*limits;
        let task = Task {
            position,
            limits,
            candidates,
            lines,
            tablebase: &options.tablebase,
            root_verdict,
            table: &self.table,
            params,
            seed,
            chess960: options.chess960,
            started,
            deadlines: Deadlines::new(limits, options.move_overhead, &options.params),
            stop,
            pondering,
        };
        dispatch!(self.path, cpu => search::run(cpu, &task, &mut self.memories, observer))
    }
}

impl Default for Engine {
    fn default() -> Engine {
        Engine::new()
    }
}

fn candidates(position: &Position, limits: &Limits) -> Vec<crate::board::Move> {
    limits
        .searchmoves
        .iter()
        .filter_map(|uci| position.parse_move(uci).ok())
        .collect()
}

fn or_random(seed: u64) -> u64 {
    if seed == 0 {
        RandomState::new().hash_one(())
    } else {
        seed
    }
}
