//! What a node's outcome teaches the table and the histories.

use super::history::Setting;
use super::node::Node;
use super::score::{NO_EVAL, is_decisive};
use super::searcher::Searcher;
use super::transposition::{EXACT, Entry, LOWER, UPPER};
use crate::board::{Board, Move};
use crate::cpu::Cpu;

impl<C: Cpu> Searcher<'_, C> {
    /// Rewards the last move by what it did to the evaluation. If it was reduced, returns the plies that
    /// hindsight adds: one back if it did well, and one fewer if it did badly.
    #[inline(always)]
    pub fn judge_last_move(&mut self, ply: usize, depth: i32, eval: i32) -> i32 {
        let last = *self.frame_before(ply, 1);
        if eval == NO_EVAL || last.eval == NO_EVAL {
            return 0;
        }
        let gain = -eval - last.eval;
        let bonus =
            (self.params.evaluation_bonus * (gain + self.params.evaluation_tempo)).clamp(-400, 400);
        self.reward_last_move(ply, bonus);
        i32::from(last.reduction >= 3 && gain > 0)
            - i32::from(last.reduction >= 1 && depth >= 2 && gain < -self.params.hindsight_margin)
    }

    #[inline(always)]
    pub fn learn_from_cutoff(
        &mut self,
        node: &Node,
        setting: &Setting,
        winner: Move,
        failures: &[Move],
    ) {
        let board = node.board;
        let bonus = self.history_bonus(node.depth + i32::from(node.eval <= node.alpha));
        self.frame(node.ply).cutoffs = self.frame(node.ply).cutoffs.saturating_add(1);
        let quiet = !board.is_noisy(winner);
        if quiet {
            self.frame(node.ply).killer = winner;
        }
        self.history.reward(board, setting, winner, bonus);
        for &failure in failures {
            // A capture's success says nothing against the quiet moves.
            if quiet || board.is_noisy(failure) {
                self.history.reward(
                    board,
                    setting,
                    failure,
                    -bonus * self.params.history_malus / 100,
                );
            }
        }
    }

    /// Rewards a quiet move that the table says cuts off, as a search of the node would have done.
    #[inline(always)]
    pub fn learn_from_table(&mut self, board: &Board, ply: usize, depth: i32, mv: Move) {
        // Another position's entry may be mistaken for this one's, and its move may then have no man to make it.
        let has_mover = board.side(board.turn) & mv.from().bit() != 0;
        if depth >= 2 && mv != Move::NONE && has_mover && !board.is_noisy(mv) {
            let setting = self.setting(ply, board.threats(self.cpu));
            let bonus = self.history_bonus(depth) * self.params.table_bonus / 100;
            self.history.reward(board, &setting, mv, bonus);
        }
    }

    #[inline(always)]
    pub fn remember(&mut self, node: &Node, mv: Move, score: i32) -> i32 {
        let Node {
            board,
            depth,
            was_pv,
            ..
        } = *node;
        let bound = match mv {
            Move::NONE => UPPER,
            _ if score >= node.beta => LOWER,
            _ => EXACT,
        };
        let entry = Entry {
            mv,
            score,
            eval: node.raw_eval,
            depth,
            bound,
            was_pv,
        };
        self.table.store(board.key, node.ply, entry);
        let positional =
            !board.in_check() && !is_decisive(score) && (mv == Move::NONE || !board.is_noisy(mv));
        if positional && entry.settles(node.eval) {
            let error = (score - node.eval) * self.params.correction_rate / 64;
            self.corrections
                .learn(board, self.recent_moves(node.ply), error, depth);
        }
        // The last move was expected to be refuted, and was not.
        if bound == UPPER && node.cut {
            self.reward_last_move(
                node.ply,
                self.history_bonus(depth) * self.params.unrefuted_bonus / 100,
            );
        }
        score
    }

    #[inline(always)]
    fn reward_last_move(&mut self, ply: usize, bonus: i32) {
        if let Some(journey) = self.frame_before(ply, 1).quiet {
            self.history
                .reward_earlier(journey, self.recent_moves(ply), bonus);
        }
    }

    #[inline(always)]
    fn history_bonus(&self, depth: i32) -> i32 {
        (self.params.history_bonus * (2 * depth - 1) / 2).min(self.params.history_bonus_limit)
    }
}
