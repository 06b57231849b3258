//! Iterative deepening at the root. One pass serves any number of lines: each leading move gets an exact
//! score in its own aspiration window, and every other move is tested against the worst of them. So whatever
//! an unfinished iteration has found can be used.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use super::limits::Course;
use super::picker::{Picker, Ranked};
use super::score::{INFINITE, MATE, MAX_PLY, NO_EVAL, is_decisive, is_mate, of_verdict};
use super::searcher::Searcher;
use super::{Line, Observer, Progress, Score, SearchResult, Task};
use crate::board::{Board, Move, worth};
use crate::cpu::Cpu;

const MAX_DEPTH: i32 = MAX_PLY as i32 - 10;
/// Shallower scores swing too much for a narrow window to pay.
const ASPIRATION_DEPTH: i32 = 4;

#[derive(Clone)]
struct RootMove {
    mv: Move,
    rarity: Option<i32>,
    /// The score, the depth and the variation are meaningful only for the leading moves.
    score: i32,
    depth: i32,
    variation: Vec<Move>,
    nodes: u64,
}

impl<C: Cpu> Searcher<'_, C> {
    pub fn deepen(&mut self, mut observer: Observer) -> Vec<Line> {
        let task = self.task;
        let board = self.task.position.board();
        let mut moves = self.root_moves(board);
        let leaders = if self.is_main { task.lines } else { 1 }.min(moves.len());
        if leaders == 0 {
            return Vec::new();
        }
        self.frame(0).eval = if board.in_check() {
            NO_EVAL
        } else {
            self.evaluate(board, 0, None).1
        };

        let mut course = Course::default();
        let mut average = None;
        loop {
            self.root_depth += 1;
            let previous_best = moves[0].mv;
            let finished = (leaders > 1 && self.root_depth > 1).then(|| moves[..leaders].to_vec());
            self.iterate(board, &mut moves, leaders);
            // Scores swing from one depth to the next, so lines of unequal depth would not be comparable.
            if let Some(finished) = finished
                && moves[..leaders]
                    .iter()
                    .any(|leader| leader.depth < self.root_depth)
            {
                moves[..leaders].clone_from_slice(&finished);
            }
            let best = &moves[0];
            let earlier = average.unwrap_or(moves[0].score);
            average = Some((2 * earlier + best.score) / 3);
            course = Course {
                stability: if best.mv == previous_best {
                    course.stability + 1
                } else {
                    0
                },
                node_percent: (best.nodes * 100 / self.nodes.max(1)) as i32,
                fall: earlier - best.score,
            };
            let done = self.stopped
                || self.root_depth == MAX_DEPTH
                || self.has_enough(&moves, leaders, course);
            if !done && observer.is_none() {
                continue;
            }
            self.guess_unsearched(board, &mut moves[..leaders]);
            let lines = moves[..leaders]
                .iter()
                .map(|leader| leader.line(task))
                .collect();
            let result = SearchResult {
                lines,
                nodes: self.team_nodes(),
            };
            if let Some(observer) = &mut observer {
                let deepest_ply = self.deepest_ply;
                let table_fullness = self.table.fullness();
                observer(Progress {
                    result: &result,
                    deepest_ply,
                    table_fullness,
                });
            }
            if done {
                // A helper's last nodes have yet to be counted.
                self.poll();
                return result.lines;
            }
        }
    }

    fn root_moves(&self, board: &Board) -> Vec<RootMove> {
        let hash_move = self
            .table
            .probe(board.key, 0)
            .map_or(Move::NONE, |entry| entry.mv);
        let mut list = Ranked::default();
        let setting = self.setting(0, board.threats(self.cpu));
        let mut picker = Picker::new(&mut list, hash_move, Move::NONE, &setting);
        picker.take_advice(self.advice(board, MAX_DEPTH));
        let mut moves = Vec::with_capacity(64);
        while let Some(mv) = picker.next(self.cpu, board, self.history, self.table) {
            if self.task.candidates.is_empty() || self.task.candidates.contains(&mv) {
                moves.push(RootMove {
                    mv,
                    rarity: picker.rarity(),
                    score: -INFINITE,
                    depth: 0,
                    variation: Vec::new(),
                    nodes: 0,
                });
            }
        }
        moves
    }

    /// Leaves the first `leaders` moves the best, in order.
    fn iterate(&mut self, board: &Board, moves: &mut [RootMove], leaders: usize) {
        let by_score = |candidate: &RootMove| Reverse(candidate.score);
        for index in 0..moves.len() {
            if self.must_stop() {
                break;
            }
            let RootMove { mv, rarity, .. } = moves[index];
            let nodes_before = self.nodes;
            let next = self.cpu.run(
                #[inline(always)]
                || board.after(self.cpu, mv),
            );
            self.descend(0, board, mv, &next);
            let found = if index < leaders {
                self.score_leader(&next, &mut moves[index]);
                false
            } else {
                let reduction = self.root_reduction(board, &next, mv, index - leaders + 2, rarity);
                let bar = moves[leaders - 1].score;
                self.challenge(&next, &mut moves[index], bar, reduction)
            };
            moves[index].nodes += self.nodes - nodes_before;
            if found {
                moves[leaders - 1..=index].rotate_right(1);
            }
            if found || index + 1 == leaders {
                moves[..leaders].sort_by_key(by_score);
            }
        }
        moves[..leaders].sort_by_key(by_score);
        if !self.stopped {
            // The moves that were hardest to refute are the likeliest to take the lead.
            moves[leaders..].sort_by_key(|candidate| Reverse(candidate.nodes));
        }
    }

    fn score_leader(&mut self, next: &Board, leader: &mut RootMove) {
        let mut width = self.params.aspiration_window;
        let narrow = self.root_depth >= ASPIRATION_DEPTH && !is_decisive(leader.score);
        let (mut alpha, mut beta) = if narrow {
            (leader.score - width, leader.score + width)
        } else {
            (-INFINITE, INFINITE)
        };
        // A move that is better than expected is confirmed more cheaply each time.
        let mut surprises = 0;
        loop {
            let score = -self.search::<true>(
                next,
                -beta,
                -alpha,
                self.root_depth - 1 - surprises,
                1,
                false,
            );
            if self.stopped {
                return;
            }
            width *= 2;
            if score <= alpha {
                alpha = (score - width).max(-INFINITE);
                surprises = 0;
            } else if score >= beta {
                beta = (score + width).min(INFINITE);
                surprises = if is_decisive(score) {
                    0
                } else {
                    (surprises + 1).min(self.root_depth / 4).min(2)
                };
            } else {
                return self.record(leader, score);
            }
        }
    }

    /// Whether a move scores above `bar`. If so it is recorded, at worst with a lower bound for its score.
    fn challenge(
        &mut self,
        next: &Board,
        challenger: &mut RootMove,
        bar: i32,
        reduction: i32,
    ) -> bool {
        let depth = self.root_depth - 1;
        let mut score = -self.search::<false>(next, -bar - 1, -bar, depth - reduction, 1, true);
        if score > bar && reduction > 0 && !self.stopped {
            score = -self.search::<false>(next, -bar - 1, -bar, depth, 1, true);
        }
        if score <= bar || self.stopped {
            return false;
        }
        let mut width = if self.root_depth >= ASPIRATION_DEPTH {
            2 * self.params.aspiration_window
        } else {
            INFINITE
        };
        let mut proven = false;
        loop {
            let beta = (score + width).min(INFINITE);
            score = -self.search::<true>(next, -beta, -bar, depth, 1, false);
            if self.stopped || score <= bar {
                return proven && self.stopped;
            }
            self.record(challenger, score);
            if score < beta {
                return true;
            }
            proven = true;
            width *= 2;
        }
    }

    fn record(&mut self, candidate: &mut RootMove, score: i32) {
        candidate.score = score;
        candidate.depth = self.root_depth;
        self.extend_variation(0, candidate.mv)
            .clone_into(&mut candidate.variation);
    }

    /// Gives a score to each line that a tiny budget did not reach, keeping them in order.
    fn guess_unsearched(&mut self, board: &Board, leaders: &mut [RootMove]) {
        let searched = leaders.iter().take_while(|leader| leader.depth > 0).count();
        let ceiling = leaders[..searched]
            .last()
            .map_or(INFINITE, |leader| leader.score);
        for leader in &mut leaders[searched..] {
            let mv = leader.mv;
            let loss = if board.exchange_reaches(self.cpu, mv, 0) {
                0
            } else {
                worth(board.piece_on(mv.from()))
            };
            leader.score =
                ceiling.min(-self.evaluate(&board.after(self.cpu, mv), 0, None).1 - loss);
            leader.variation = vec![mv];
        }
        leaders[searched..].sort_by_key(|leader| Reverse(leader.score));
    }

    /// Whether to stop after a whole iteration. Helpers go on until the main thread is done.
    fn has_enough(&self, moves: &[RootMove], leaders: usize, course: Course) -> bool {
        if !self.is_main {
            return false;
        }
        let task = self.task;
        let best = &moves[0];
        let depth = i64::from(self.root_depth);
        if task.limits.depth.is_some_and(|limit| depth >= limit.into()) {
            return true;
        }
        if let Some(wanted) = task.limits.mate.map(i64::from) {
            let found = is_mate(best.score) && i64::from(MATE - best.score) < 2 * wanted;
            if found || depth >= 6 * wanted + 6 {
                return true;
            }
        }
        let Some(soft) = task.deadlines.soft(course, &self.params) else {
            return false;
        };
        let forced = moves.len() == 1 && depth >= 4;
        let mate_settled = leaders == 1
            && is_mate(best.score)
            && depth > 2 * i64::from(MATE - best.score.abs()) + 8;
        !task.pondering.load(Relaxed) && (forced || mate_settled || task.started.elapsed() >= soft)
    }
}

impl RootMove {
    fn line(&self, task: &Task) -> Line {
        let known = task
            .root_verdict
            .filter(|_| !is_mate(self.score))
            .map(|verdict| of_verdict(verdict, 0));
        Line {
            moves: self
                .variation
                .iter()
                .map(|mv| mv.to_uci(task.chess960))
                .collect(),
            score: Score::from_internal(known.unwrap_or(self.score)),
            depth: self.depth.unsigned_abs(),
        }
    }
}
