//! Principal variation search below the root.

use arrayvec::ArrayVec;

use super::history::Journey;
use super::picker::{Picker, Ranked};
use super::score::{DECISIVE, DRAW, INFINITE, MATE_BOUND, MAX_PLY, NO_EVAL, mated_at, of_verdict};
use super::searcher::Searcher;
use super::transposition::{EXACT, Entry, LOWER, UPPER};
use crate::board::{Board, Move};
use crate::cpu::Cpu;

pub(super) enum Singular {
    /// Plies to add to the hash move's depth; perhaps none, or fewer.
    Extend(i32),
    Cutoff(i32),
}

/// What is known about a node before its moves are searched.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub board: &'a Board,
    pub ply: usize,
    pub depth: i32,
    pub alpha: i32,
    pub beta: i32,
    /// Whether the node is expected to fail high.
    pub cut: bool,
    pub entry: Option<Entry>,
    pub excluded: Move,
    pub was_pv: bool,
    pub raw_eval: i32,
    pub eval: i32,
    /// The evaluation is better than at our last turn.
    pub improving: bool,
}

impl Node<'_> {
    /// How far the evaluation was corrected. Where it has been wrong before, it is less fit to prune by.
    #[inline(always)]
    pub fn doubt(&self) -> i32 {
        if self.raw_eval == NO_EVAL {
            0
        } else {
            (self.eval - self.raw_eval).abs()
        }
    }
}

/// What is known about one of a node's moves before it is made.
pub(super) struct Candidate {
    pub mv: Move,
    /// Its place among the node's moves, from 1.
    pub number: usize,
    pub noisy: bool,
    pub history: i32,
    /// What the move network says of it, if it was asked.
    pub rarity: Option<i32>,
}

impl<C: Cpu> Searcher<'_, C> {
    /// Searches a node, and fails soft. Without `PV`, the window is null.
    #[inline(always)]
    pub fn search<const PV: bool>(
        &mut self,
        board: &Board,
        alpha: i32,
        beta: i32,
        depth: i32,
        ply: usize,
        cut: bool,
    ) -> i32 {
        if depth <= 0 {
            return self.quiesce::<PV>(board, alpha, beta, ply);
        }
        self.cpu.run(
            #[inline(always)]
            move || self.visit::<PV>(board, (alpha, beta), depth, ply, cut),
        )
    }

    #[inline(always)]
    fn visit<const PV: bool>(
        &mut self,
        board: &Board,
        window: (i32, i32),
        depth: i32,
        ply: usize,
        cut: bool,
    ) -> i32 {
        // 1. The end of the game or of the stack, and windows that no mate from here could reach.
        if PV {
            self.begin_variation(ply);
        }
        if self.is_draw(board, ply) {
            return DRAW;
        }
        if ply >= MAX_PLY {
            return self.evaluate(board, ply, None).1;
        }
        let alpha = window.0.max(mated_at(ply));
        let beta = window.1.min(-mated_at(ply + 1));
        if alpha >= beta {
            return alpha;
        }

        // 2. The table. Its scores know nothing of the fifty-move rule.
        let excluded = self.frame(ply).excluded;
        let entry = if excluded == Move::NONE {
            self.table.probe(board.key, ply)
        } else {
            None
        };
        if let Some(entry) = entry
            && !PV
            && board.halfmoves < 90
        {
            if entry.depth >= depth && entry.settles(beta) {
                if entry.score >= beta {
                    self.learn_from_table(board, ply, depth, entry.mv);
                }
                return entry.score;
            }
            if let Some(score) = self.trust_shallow_entry(entry, depth, beta) {
                return score;
            }
        }

        self.prefetch_likely_children(board, depth, entry);

        // 3. The endgame tables, which know the result just after a capture or a pawn move.
        if self.task.tablebase.covers(board)
            && board.halfmoves == 0
            && excluded == Move::NONE
            && let Some(score) = self.probe_tablebase(board, depth, ply, (alpha, beta))
        {
            return score;
        }

        // 4. The evaluation.
        let (raw_eval, eval) = if board.in_check() || excluded != Move::NONE {
            (
                NO_EVAL,
                if board.in_check() {
                    NO_EVAL
                } else {
                    self.frame(ply).eval
                },
            )
        } else {
            self.evaluate(board, ply, entry)
        };
        if entry.is_none() && raw_eval != NO_EVAL {
            let entry = Entry {
                mv: Move::NONE,
                score: 0,
                eval: raw_eval,
                depth: 0,
                bound: 0,
                was_pv: PV,
            };
            self.table.store(board.key, ply, entry);
        }
        self.frame(ply).eval = eval;
        self.frame(ply + 1).killer = Move::NONE;
        self.frame(ply + 2).cutoffs = 0;
        let improving = eval > self.frame_before(ply, 2).eval;
        let was_pv = PV || entry.is_some_and(|entry| entry.was_pv);
        let hindsight = if excluded == Move::NONE {
            self.judge_last_move(ply, depth, eval)
        } else {
            0
        };
        let depth = (depth + hindsight).min(MAX_PLY as i32);
        let mut node = Node {
            board,
            ply,
            depth,
            alpha,
            beta,
            cut,
            entry,
            excluded,
            was_pv,
            raw_eval,
            eval,
            improving,
        };

        // 5. Cutoffs that need no move.
        if !PV
            && !board.in_check()
            && excluded == Move::NONE
            && let Some(score) = self.prune_node(&node)
        {
            return score;
        }

        // 6. Internal iterative reduction: without a hash move, the ordering is too poor for a full search.
        let unordered = excluded == Move::NONE && entry.is_none_or(|entry| entry.mv == Move::NONE);
        if unordered && (PV || cut) && depth >= self.params.internal_reduction_depth {
            node.depth -= 1;
        }
        self.search_moves::<PV>(node)
    }

    /// A win is only a bound, since there may be a mate: the search goes on if that could matter.
    #[cold]
    fn probe_tablebase(
        &mut self,
        board: &Board,
        depth: i32,
        ply: usize,
        window: (i32, i32),
    ) -> Option<i32> {
        if self.task.root_verdict.is_some() {
            return None;
        }
        let score = of_verdict(self.task.tablebase.probe(board)?, ply);
        let bound = match score {
            DRAW => EXACT,
            1.. if window.0 < MATE_BOUND => LOWER,
            ..0 if window.1 > -MATE_BOUND => UPPER,
            _ => return None,
        };
        let entry = Entry {
            mv: Move::NONE,
            score,
            eval: NO_EVAL,
            depth: depth + 6,
            bound,
            was_pv: false,
        };
        self.table.store(board.key, ply, entry);
        Some(score)
    }

    #[inline(always)]
    fn search_moves<const PV: bool>(&mut self, mut node: Node) -> i32 {
        let Node {
            board,
            ply,
            beta,
            excluded,
            ..
        } = node;
        let hash_move = node.entry.map_or(Move::NONE, |entry| entry.mv);
        let setting = self.setting(ply, board.threats(self.cpu));
        self.history.prefetch_quiet(board, &setting);
        let mut list = Ranked::default();
        let mut picker = Picker::new(&mut list, hash_move, self.frame(ply).killer, &setting);
        picker.take_advice(self.advice(board, node.depth));
        let mut failures = ArrayVec::<Move, 32>::new();
        let mut best_score = -INFINITE;
        let mut best_move = Move::NONE;
        let mut number = 0;

        loop {
            // Nothing is pruned until some move is known to escape mate.
            let may_prune = best_score > -DECISIVE && board.officers(board.turn) != 0;
            if may_prune && self.prune_quiets(&node, number + 1) {
                picker.only_quiet_checks();
            }
            let Some(mv) = picker.next(self.cpu, board, self.history, self.table) else {
                break;
            };
            if mv == excluded {
                continue;
            }
            self.table.prefetch(board.likely_key_after(mv));
            number += 1;
            let noisy = board.is_noisy(mv);
            let candidate = Candidate {
                mv,
                number,
                noisy,
                history: if noisy {
                    self.history.noisy(board, mv)
                } else {
                    self.history.quiet(board, &setting, mv)
                },
                rarity: picker.rarity(),
            };

            if may_prune && self.prune_move(&node, &picker, &candidate) {
                continue;
            }
            let mut extension = 0;
            if mv == hash_move {
                match self.test_singular::<PV>(&node) {
                    Singular::Extend(plies) => extension = plies,
                    Singular::Cutoff(score) => return score,
                }
            }

            if self.must_stop() {
                return DRAW;
            }
            // This entry has the whole search of the present move to arrive in.
            self.table
                .prefetch(board.likely_key_after(picker.likely_next()));
            let mut next = *board;
            next.play(self.cpu, mv);
            self.descend(ply, board, mv, &next);
            self.frame(ply).quiet = (!noisy).then(|| Journey::of(board, &setting.threats, mv));
            if next.in_check() && extension == 0 && self.extends_check(&node, mv) {
                extension = 1;
            }
            self.frame(ply + 1).double_extensions =
                self.frame(ply).double_extensions + u8::from(extension > 1);
            let reduction = self.reduction::<PV>(&node, &next, &candidate);
            let depth = node.depth - 1 + extension;
            let score =
                self.search_child::<PV>(&node, &next, depth, reduction, number == 1, best_score);
            if self.stopped {
                return DRAW;
            }

            best_score = best_score.max(score);
            if score > node.alpha {
                node.alpha = score;
                best_move = mv;
                if PV {
                    self.extend_variation(ply, mv);
                }
                if score >= beta {
                    self.learn_from_cutoff(&node, &setting, mv, &failures);
                    best_score = self.soften_cutoff(&node, score);
                    break;
                }
            } else if !failures.is_full() {
                failures.push(mv);
            }
        }

        match (number, excluded) {
            (0, Move::NONE) if board.in_check() => mated_at(ply),
            (0, Move::NONE) => DRAW,
            (0, _) => node.alpha,
            (_, Move::NONE) => self.remember(&node, best_move, best_score),
            _ => best_score,
        }
    }

    /// A later move gets a reduced null-window search first, and more only while it looks better than alpha.
    #[inline(always)]
    fn search_child<const PV: bool>(
        &mut self,
        node: &Node,
        next: &Board,
        mut depth: i32,
        reduction: i32,
        first: bool,
        best_score: i32,
    ) -> i32 {
        let alpha = node.alpha;
        let ply = node.ply + 1;
        let mut score = INFINITE;
        if !(PV && first) {
            let reduced = (depth - reduction).max(depth.min(1));
            self.frame(node.ply).reduction = depth - reduced;
            score = -self.search::<false>(
                next,
                -alpha - 1,
                -alpha,
                reduced,
                ply,
                reduced < depth || !node.cut,
            );
            self.frame(node.ply).reduction = 0;
            if score > alpha && reduced < depth && !self.stopped {
                depth += self.surprise(score - best_score, node.ply, depth);
                if reduced < depth {
                    score = -self.search::<false>(next, -alpha - 1, -alpha, depth, ply, !node.cut);
                }
            }
        }
        if PV && score > alpha && !self.stopped {
            score = -self.search::<true>(next, -node.beta, -alpha, depth, ply, false);
        }
        score
    }
}
