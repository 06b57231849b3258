//! Plays out captures, promotions and answers to check until the evaluation can be trusted.

use super::picker::{Picker, Ranked};
use super::score::{DECISIVE, DRAW, MAX_PLY, NO_EVAL, is_decisive, mated_at};
use super::searcher::Searcher;
use super::transposition::{Entry, LOWER, UPPER};
use crate::board::{Board, Move, Threats, worth};
use crate::cpu::Cpu;

impl<C: Cpu> Searcher<'_, C> {
    #[inline(always)]
    pub fn quiesce<const PV: bool>(
        &mut self,
        board: &Board,
        alpha: i32,
        beta: i32,
        ply: usize,
    ) -> i32 {
        self.cpu.run(
            #[inline(always)]
            move || self.settle::<PV>(board, alpha, beta, ply),
        )
    }

    #[inline(always)]
    fn settle<const PV: bool>(
        &mut self,
        board: &Board,
        mut alpha: i32,
        beta: i32,
        ply: usize,
    ) -> i32 {
        if PV {
            self.begin_variation(ply);
        }
        if self.is_draw(board, ply) {
            return DRAW;
        }
        if ply >= MAX_PLY {
            return self.evaluate(board, ply, None).1;
        }
        let entry = self.table.probe(board.key, ply);
        if let Some(entry) = entry
            && !PV
            && entry.settles(beta)
            && board.halfmoves < 90
        {
            return entry.score;
        }

        let (raw_eval, eval) = if board.in_check() {
            (NO_EVAL, NO_EVAL)
        } else {
            self.evaluate(board, ply, entry)
        };
        let was_pv = entry.is_some_and(|entry| entry.was_pv);
        let mut result = Entry {
            mv: Move::NONE,
            score: mated_at(ply),
            eval: raw_eval,
            depth: 0,
            bound: UPPER,
            was_pv,
        };
        let mut hash_move = entry.map_or(Move::NONE, |entry| entry.mv);

        if !board.in_check() {
            // The side to move may stand pat.
            let better = entry.filter(|entry| entry.settles(eval) && !is_decisive(entry.score));
            result.score = better.map_or(eval, |entry| entry.score);
            if result.score >= beta {
                if entry.is_none() {
                    self.table.store(
                        board.key,
                        ply,
                        Entry {
                            bound: LOWER,
                            ..result
                        },
                    );
                }
                return softened(result.score, beta);
            }
            alpha = alpha.max(result.score);
            if !board.is_noisy(hash_move) {
                hash_move = Move::NONE;
            }
        }

        let mut list = Ranked::default();
        let setting = self.setting(ply, Threats::default());
        let mut picker = Picker::new(&mut list, hash_move, Move::NONE, &setting);
        let mut tried = 0;
        loop {
            // In check, any move will do until one is seen to escape mate.
            if result.score > -DECISIVE {
                picker.only_good_noisy();
            }
            let Some(mv) = picker.next(self.cpu, board, self.history, self.table) else {
                break;
            };

            self.table.prefetch(board.likely_key_after(mv));

            // A check is spared, because it may be mate.
            if !board.in_check() && mv.is_plain() && !board.checks_directly(self.cpu, mv) {
                // Delta pruning: the victim is not enough, or would have to be had for nothing.
                let base = eval + self.params.delta_margin;
                let hope = base + worth(board.piece_on(mv.to()));
                if hope <= alpha {
                    result.score = result.score.max(hope);
                    continue;
                }
                if base <= alpha && !board.exchange_reaches(self.cpu, mv, 1) {
                    result.score = result.score.max(base);
                    continue;
                }
                if tried >= self.params.quiescence_moves {
                    continue;
                }
            }
            tried += 1;
            if self.must_stop() {
                return DRAW;
            }
            let mut next = *board;
            next.play(self.cpu, mv);
            self.descend(ply, board, mv, &next);
            let score = -self.quiesce::<PV>(&next, -beta, -alpha, ply + 1);
            if self.stopped {
                return DRAW;
            }
            result.score = result.score.max(score);
            if score > alpha {
                alpha = score;
                result.mv = mv;
                if PV {
                    self.extend_variation(ply, mv);
                }
                if score >= beta {
                    result.bound = LOWER;
                    result.score = softened(score, beta);
                    break;
                }
            }
        }
        self.table.store(board.key, ply, result);
        result.score
    }
}

/// A score above beta from so little search is likely to be too high.
#[inline(always)]
fn softened(score: i32, beta: i32) -> i32 {
    if is_decisive(score) || is_decisive(beta) {
        score
    } else {
        (score + beta) >> 1
    }
}
