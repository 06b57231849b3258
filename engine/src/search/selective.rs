//! Where the search spends less than full depth, and where more.

use super::history::Arrival;
use super::node::{Candidate, Node, Singular};
use super::picker::{Picker, Ranked};
use super::score::{DECISIVE, is_decisive};
use super::searcher::{NULL_MOVE_DEPTH, Searcher};
use super::transposition::{Entry, LOWER};
use crate::board::{Board, Move, Role, Threats, worth};
use crate::cpu::Cpu;
use crate::eval::policy::HALVING;

/// Reductions are summed in fractions of a ply.
const PLY: i32 = 1024;
/// From this depth a null move's cutoff must be confirmed by real moves, in case of zugzwang.
const NULL_VERIFICATION_DEPTH: i32 = 12;

/// 64 times the natural logarithm, from the series 2 artanh(1 / (2n - 1)) = ln(n) - ln(n - 1), in integers.
static LOGARITHM: [i32; 64] = {
    let mut table = [0; 64];
    let mut n = 2;
    let mut sum = 0;
    while n < 64 {
        let odd = 2 * n as i32 - 1;
        sum += (2 << 20) / odd + (2 << 20) / (3 * odd * odd * odd);
        table[n] = sum >> 14;
        n += 1;
    }
    table
};

impl<C: Cpu> Searcher<'_, C> {
    /// A score for a null-window node whose entry is a little too shallow, but far above beta.
    #[inline(always)]
    pub fn trust_shallow_entry(&self, entry: Entry, depth: i32, beta: i32) -> Option<i32> {
        let bar = beta + self.params.table_cut_margin;
        let is_far_above = entry.bound & LOWER != 0 && entry.score >= bar;
        (is_far_above
            && entry.depth >= depth - 4
            && !is_decisive(entry.score)
            && !is_decisive(beta))
        .then_some(bar)
    }

    /// The shallower the search that beat beta, the likelier it is that its score is too high.
    #[inline(always)]
    pub fn soften_cutoff(&self, node: &Node, score: i32) -> i32 {
        if is_decisive(score) || is_decisive(node.beta) {
            return score;
        }
        let softening = self.params.cutoff_softening;
        score - (score - node.beta) * softening / (100 * node.depth + softening)
    }

    /// A score for a null-window node, not in check, that is too far from its window to need its moves.
    #[inline(always)]
    pub fn prune_node(&mut self, node: &Node) -> Option<i32> {
        let Node {
            board,
            ply,
            depth,
            alpha,
            beta,
            ..
        } = *node;
        let estimate = node
            .entry
            .filter(|entry| entry.settles(node.eval))
            .map_or(node.eval, |entry| entry.score);
        if is_decisive(beta) || is_decisive(estimate) {
            return None;
        }

        // Reverse futility.
        let params = &self.params;
        let margin = params.reverse_futility_base
            + params.reverse_futility_margin * depth
            + params.reverse_futility_growth * depth * depth / 8
            + params.reverse_futility_doubt * node.doubt() / 128
            - params.reverse_futility_improving * i32::from(node.improving);
        if depth <= params.reverse_futility_depth && estimate - margin.max(0) >= beta {
            return Some((estimate + beta) / 2);
        }

        // Razoring.
        if depth <= self.params.razor_depth && estimate + self.params.razor_margin * depth < alpha {
            let score = self.quiesce::<false>(board, alpha, beta, ply);
            if score <= alpha {
                return Some(score);
            }
        }

        // A closure here would be compiled without the path's instructions.
        if let Some(score) = self.try_null_move(node, estimate) {
            return Some(score);
        }
        self.try_good_captures(node, estimate)
    }

    /// Tries a null move. With only pawns, zugzwang is too common for that.
    #[inline(always)]
    fn try_null_move(&mut self, node: &Node, estimate: i32) -> Option<i32> {
        let Node {
            board,
            ply,
            depth,
            alpha,
            beta,
            ..
        } = *node;
        let may_pass =
            ply >= self.null_move_ply && self.frame_before(ply, 1).arrival != Arrival::NONE;
        let bar = beta + self.params.null_move_margin * (12 - depth).max(0) / 12;
        if depth < NULL_MOVE_DEPTH
            || estimate < bar
            || !may_pass
            || board.officers(board.turn) == 0
            || self.must_stop()
        {
            return None;
        }
        let lead = ((estimate - beta) / self.params.null_move_lead).min(3);
        let reduced =
            depth - lead - (self.params.null_move_base + self.params.null_move_depth * depth) / PLY;
        let next = board.after_null_move();
        self.descend(ply, board, Move::NONE, &next);
        self.frame(ply + 1).double_extensions = self.frame(ply).double_extensions;
        let score = -self.search::<false>(&next, -beta, -alpha, reduced, ply + 1, !node.cut);
        if score < beta {
            return None;
        }
        if depth >= NULL_VERIFICATION_DEPTH && self.null_move_ply == 0 {
            self.null_move_ply = ply + 1 + reduced.max(0) as usize;
            let confirmed = self.search::<false>(board, alpha, beta, reduced, ply, false) >= beta;
            self.null_move_ply = 0;
            if !confirmed {
                return None;
            }
        }
        Some(if score >= DECISIVE { beta } else { score })
    }

    /// ProbCut: a capture that beats beta by a margin in a shallow search would surely do so in a full one.
    #[inline(always)]
    fn try_good_captures(&mut self, node: &Node, estimate: i32) -> Option<i32> {
        let Node {
            board, ply, depth, ..
        } = *node;
        let bar = node.beta + self.params.probcut_margin;
        if depth < self.params.probcut_depth
            || is_decisive(bar)
            || (estimate != node.eval && estimate < bar)
        {
            return None;
        }
        let mut list = Ranked::default();
        let setting = self.setting(ply, Threats::default());
        let mut picker = Picker::new(&mut list, Move::NONE, Move::NONE, &setting);
        picker.only_good_noisy();
        while let Some(mv) = picker.next(self.cpu, board, self.history, self.table) {
            if !board.exchange_reaches(self.cpu, mv, bar - node.eval) || self.must_stop() {
                continue;
            }
            let next = board.after(self.cpu, mv);
            self.descend(ply, board, mv, &next);
            self.frame(ply + 1).double_extensions = self.frame(ply).double_extensions;
            let mut score = -self.quiesce::<false>(&next, -bar, 1 - bar, ply + 1);
            if score >= bar {
                score = -self.search::<false>(&next, -bar, 1 - bar, depth - 4, ply + 1, !node.cut);
            }
            if score >= bar && !self.stopped {
                let Node {
                    raw_eval: eval,
                    was_pv,
                    ..
                } = *node;
                self.table.store(
                    board.key,
                    ply,
                    Entry {
                        mv,
                        score,
                        eval,
                        depth: depth - 3,
                        bound: LOWER,
                        was_pv,
                    },
                );
                return Some(if is_decisive(score) {
                    score
                } else {
                    score - self.params.probcut_margin
                });
            }
        }
        None
    }

    /// Whether quiet moves from the `number`th on are too late, or too far below alpha (futility), to try
    /// unless they check.
    #[inline(always)]
    pub fn prune_quiets(&self, node: &Node, number: usize) -> bool {
        let params = &self.params;
        let depth = node.depth;
        let likely_depth = self.likely_depth(depth, number, 0);
        let base = if depth >= params.advice_depth {
            params.advised_late_move_base
        } else {
            params.late_move_base
        };
        let late = number as i32 > (base + depth * depth) >> i32::from(!node.improving);
        let hope = node.eval + params.futility_base + params.futility_margin * likely_depth;
        !node.board.in_check() && (late || (likely_depth <= 7 && hope <= node.alpha))
    }

    /// Whether to skip a move, for its rarity, for its history or for what it gives away.
    #[inline(always)]
    pub fn prune_move(&self, node: &Node, picker: &Picker, candidate: &Candidate) -> bool {
        let Candidate {
            mv,
            number,
            history,
            ..
        } = *candidate;
        let params = &self.params;
        let board = node.board;
        let depth = node.depth;
        if depth >= params.sacrifice_depth && board.checks_directly(self.cpu, mv) {
            return false;
        }
        let likely_depth = self.likely_depth(depth, number, history);
        if candidate.noisy {
            let hope = node.eval
                + worth(board.piece_on(mv.to()))
                + params.noisy_futility_margin * (likely_depth + 1);
            let futile =
                likely_depth <= 6 && hope <= node.alpha && mv.is_plain() && !board.in_check();
            let loss = params.noisy_exchange_margin * depth + history / 64;
            return (futile && !board.checks_directly(self.cpu, mv))
                || (!picker.was_good_noisy()
                    && !board.exchange_reaches(self.cpu, mv, -loss.max(0)));
        }
        let rarity_limit = params.rarity_limit_base
            + params.rarity_limit_depth * depth
            + params.rarity_limit_improving * i32::from(node.improving)
            + params.rarity_limit_history * history / 1024;
        if candidate.rarity.is_some_and(|rarity| rarity > rarity_limit) {
            return true;
        }
        // The king never enters an exchange.
        (depth <= 4 && history < -params.history_pruning * depth)
            || (!board.piece_on(mv.from()).is(Role::King)
                && !board.exchange_reaches(
                    self.cpu,
                    mv,
                    -params.quiet_exchange_margin * (likely_depth + 1),
                ))
    }

    /// Searches without the hash move. If nothing else comes near it, it deserves more depth; if something else
    /// also beats beta, the node will surely fail high (multi-cut).
    #[inline(always)]
    pub fn test_singular<const PV: bool>(&mut self, node: &Node) -> Singular {
        let Node {
            board, ply, depth, ..
        } = *node;
        let trusted = node.entry.filter(|entry| {
            depth >= self.params.singular_depth
                && entry.bound & LOWER != 0
                && entry.depth >= depth - 3
                && !is_decisive(entry.score)
                && self.may_extend(ply)
        });
        let Some(entry) = trusted else {
            return Singular::Extend(0);
        };
        let bar = entry.score - self.params.singular_margin * depth / 16;
        self.frame(ply).excluded = entry.mv;
        let rival = self.search::<false>(board, bar - 1, bar, (depth - 1) / 2, ply, node.cut);
        self.frame(ply).excluded = Move::NONE;
        if rival < bar {
            let lead = if PV || self.frame(ply).double_extensions >= 7 {
                0
            } else {
                bar - rival
            };
            let by_far = lead > self.params.triple_extension_margin && !board.is_noisy(entry.mv);
            Singular::Extend(
                1 + i32::from(lead > self.params.double_extension_margin) + i32::from(by_far),
            )
        } else if !PV && rival >= node.beta && !is_decisive(rival) {
            Singular::Cutoff(rival)
        } else {
            Singular::Extend(-2 * i32::from(entry.score >= node.beta || node.cut))
        }
    }

    /// A check is extended unless it gives material away.
    #[inline(always)]
    pub fn extends_check(&self, node: &Node, mv: Move) -> bool {
        node.depth >= self.params.check_depth
            && self.may_extend(node.ply)
            && node.board.exchange_reaches(self.cpu, mv, 0)
    }

    /// The late move reduction, in plies.
    #[inline(always)]
    pub fn reduction<const PV: bool>(
        &self,
        node: &Node,
        next: &Board,
        candidate: &Candidate,
    ) -> i32 {
        let Candidate {
            number,
            noisy,
            history,
            rarity,
            ..
        } = *candidate;
        if node.depth < self.params.reduction_depth || number <= 1 + usize::from(PV) {
            return 0;
        }
        let params = &self.params;
        let noisy_rival = node
            .entry
            .is_some_and(|entry| entry.mv != Move::NONE && node.board.is_noisy(entry.mv));
        let deficit = if noisy || node.board.in_check() {
            0
        } else {
            (node.alpha - node.eval).clamp(-100, 150)
        };
        let total = self.base_reduction(node.depth, number)
            + self.rarity_reduction(rarity)
            + params.reduction_deficit * deficit / 8
            + params.reduction_cut_node * i32::from(node.cut)
            + params.reduction_worsening * i32::from(!node.improving)
            + params.reduction_noisy_rival * i32::from(noisy_rival)
            + params.reduction_cutoffs * i32::from(self.frame_before(node.ply + 1, 0).cutoffs > 2)
            - params.reduction_pv * i32::from(node.was_pv)
            - params.reduction_check * i32::from(next.in_check())
            - params.reduction_noisy * i32::from(noisy)
            - params.reduction_doubt * node.doubt()
            - params.reduction_history * history / 1024;
        total.max(0) / PLY
    }

    /// The plies to add when a reduced move is searched again, after it beat the best score by `lead`.
    #[inline(always)]
    pub fn surprise(&self, lead: i32, ply: usize, depth: i32) -> i32 {
        i32::from(lead > self.params.deeper_margin + 2 * depth && self.may_extend(ply))
            - i32::from(lead < self.params.shallower_margin)
    }

    pub fn root_reduction(
        &self,
        board: &Board,
        next: &Board,
        mv: Move,
        number: usize,
        rarity: Option<i32>,
    ) -> i32 {
        if self.root_depth < 3 || number <= 3 || board.is_noisy(mv) || next.in_check() {
            return 0;
        }
        let total = self.base_reduction(self.root_depth, number) + self.rarity_reduction(rarity)
            - self.params.reduction_root;
        (total / PLY).clamp(0, self.root_depth - 2)
    }

    /// About how deep the `number`th move would be searched.
    #[inline(always)]
    fn likely_depth(&self, depth: i32, number: usize, history: i32) -> i32 {
        (depth - self.base_reduction(depth, number) / PLY + history / 6000).max(0)
    }

    #[inline(always)]
    fn base_reduction(&self, depth: i32, number: usize) -> i32 {
        let product = LOGARITHM[(depth as usize).min(63)] * LOGARITHM[number.min(63)];
        self.params.reduction_base + ((self.params.reduction_scale * product) >> 12)
    }

    #[inline(always)]
    fn rarity_reduction(&self, rarity: Option<i32>) -> i32 {
        rarity.map_or(0, |rarity| {
            self.params.reduction_rarity * (rarity - self.params.usual_rarity) / HALVING
        })
    }

    /// Keeps extensions from feeding on each other without end.
    #[inline(always)]
    fn may_extend(&self, ply: usize) -> bool {
        (ply as i32) < 2 * self.root_depth
    }
}
