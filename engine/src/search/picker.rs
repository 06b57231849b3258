//! Hands out a node's moves, likeliest cutoff first, generating each kind only when it is needed.

use arrayvec::ArrayVec;

use super::history::{History, Setting};
use super::transposition::TranspositionTable;
use crate::board::{Bitboard, Board, MAX_MOVES, Move, Role, Sink, Square, worth};
use crate::cpu::Cpu;
use crate::eval::policy::{HALVING, Policy};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    HashMove,
    GenerateNoisy,
    GoodNoisy,
    Killer,
    GenerateQuiet,
    Quiet,
    QuietChecks,
    BadNoisy,
}

/// From the high end, an entry has 32 bits of rank, 16 of rarity and 16 of move, so entries compare as numbers.
#[derive(Default)]
pub struct Ranked(ArrayVec<i64, MAX_MOVES>);

impl Sink for Ranked {
    #[inline(always)]
    fn one(&mut self, mv: Move) {
        self.0.push(mv.0.into());
    }
}

/// Lists only direct checks, by plain moves.
struct Checks<'a> {
    list: &'a mut Ranked,
    board: &'a Board,
    squares: [Bitboard; 8],
}

impl Sink for Checks<'_> {
    #[inline(always)]
    fn one(&mut self, _special: Move) {}

    #[inline(always)]
    fn piece(&mut self, from: Square, targets: Bitboard) {
        self.list.piece(
            from,
            targets & self.squares[self.board.piece_on(from).role_index()],
        );
    }

    #[inline(always)]
    fn pawns(&mut self, targets: Bitboard, step: u8) {
        self.list
            .pawns(targets & self.squares[Role::Pawn as usize], step);
    }
}

/// The move network, and how much history a move must have to make up for half the chance.
#[derive(Clone, Copy)]
pub struct Advice {
    pub policy: &'static Policy,
    pub weight: i32,
}

/// The list is lent, so that the small state here can live in registers.
pub struct Picker<'a> {
    stage: Stage,
    hash_move: Move,
    killer: Move,
    setting: &'a Setting,
    list: &'a mut Ranked,
    /// Entries before this have been handed out, except for the first `losers`: captures put off until last.
    cursor: usize,
    losers: usize,
    only_checks: bool,
    only_good_noisy: bool,
    advice: Option<Advice>,
    /// The last entry that was taken from the list by its rank.
    taken: i64,
    /// The best move that was then left in the list.
    runner_up: Move,
}

impl<'a> Picker<'a> {
    /// A picker that gives every legal move once. `hash_move` and `killer` need not be legal.
    #[inline(always)]
    pub fn new(
        list: &'a mut Ranked,
        hash_move: Move,
        killer: Move,
        setting: &'a Setting,
    ) -> Picker<'a> {
        let stage = Stage::HashMove;
        Picker {
            stage,
            hash_move,
            killer,
            setting,
            list,
            cursor: 0,
            losers: 0,
            only_checks: false,
            only_good_noisy: false,
            advice: None,
            taken: 0,
            runner_up: Move::NONE,
        }
    }

    /// Orders the quiet moves by the move network as well as by their history. The mover must not be in check.
    #[inline(always)]
    pub fn take_advice(&mut self, advice: Option<Advice>) {
        self.advice = advice;
    }

    /// The rarity of the last move handed out, if the move network was asked about it.
    #[inline(always)]
    pub fn rarity(&self) -> Option<i32> {
        let is_quiet = self.stage == Stage::Quiet || self.stage == Stage::QuietChecks;
        (is_quiet && self.advice.is_some()).then_some((self.taken >> 16) as u16 as i32)
    }

    /// A guess at the next move, which is good enough for a prefetch.
    #[inline(always)]
    pub fn likely_next(&self) -> Move {
        self.runner_up
    }

    /// Skips the quiet moves still to come, except direct checks.
    #[inline(always)]
    pub fn only_quiet_checks(&mut self) {
        self.only_checks = true;
    }

    /// Leaves only the hash move, and captures and promotions that lose no material.
    #[inline(always)]
    pub fn only_good_noisy(&mut self) {
        self.only_good_noisy = true;
    }

    /// Whether the last move handed out is known to lose no material.
    #[inline(always)]
    pub fn was_good_noisy(&self) -> bool {
        self.stage == Stage::GoodNoisy
    }

    /// `table` is only asked to fetch the entries that the moves lead to.
    #[inline(always)]
    pub fn next(
        &mut self,
        cpu: impl Cpu,
        board: &Board,
        history: &History,
        table: &TranspositionTable,
    ) -> Option<Move> {
        if self.stage == Stage::HashMove {
            self.stage = Stage::GenerateNoisy;
            if self.hash_move != Move::NONE && board.is_legal(cpu, self.hash_move) {
                return Some(self.hash_move);
            }
        }
        if self.stage == Stage::GenerateNoisy {
            self.stage = Stage::GoodNoisy;
            board.generate::<true, false>(cpu, self.list);
            self.rank(
                #[inline(always)]
                |mv| {
                    table.prefetch(board.likely_key_after(mv));
                    let promotion = if mv.promotion() == Some(Role::Queen) {
                        800
                    } else {
                        0
                    };
                    let gain = if mv.is_en_passant() {
                        100
                    } else {
                        worth(board.piece_on(mv.to())) + promotion
                    };
                    12 * gain + history.noisy(board, mv) / 4
                        - 16 * board.piece_on(mv.from()).role_index() as i32
                },
            );
        }
        if self.stage == Stage::GoodNoisy {
            while let Some(mv) = self.take_best() {
                if mv == self.hash_move {
                    continue;
                }
                if mv.promotion().is_none_or(|role| role == Role::Queen)
                    && board.exchange_reaches(cpu, mv, 0)
                {
                    return Some(mv);
                }
                self.list.0[self.losers] = mv.0.into();
                self.losers += 1;
            }
            self.stage = Stage::Killer;
        }
        if self.only_good_noisy {
            return None;
        }
        if self.stage == Stage::Killer {
            self.stage = Stage::GenerateQuiet;
            let killer = self.killer;
            if self.only_checks {
                self.killer = Move::NONE;
            } else if killer != self.hash_move
                && !board.is_noisy(killer)
                && board.is_legal(cpu, killer)
            {
                return Some(killer);
            }
        }
        if self.stage == Stage::GenerateQuiet {
            self.stage = Stage::Quiet;
            self.generate_quiets(cpu, board, history);
        }
        if self.stage == Stage::Quiet && self.only_checks {
            self.stage = Stage::QuietChecks;
            self.keep_checks(cpu, board);
        }
        if self.stage == Stage::Quiet || self.stage == Stage::QuietChecks {
            while let Some(mv) = self.take_best() {
                if mv != self.hash_move && mv != self.killer {
                    return Some(mv);
                }
            }
        }
        if self.stage != Stage::BadNoisy {
            self.stage = Stage::BadNoisy;
            self.cursor = 0;
        }
        if self.cursor == self.losers {
            return None;
        }
        self.cursor += 1;
        Some(Move(self.list.0[self.cursor - 1] as u16))
    }

    #[inline(always)]
    fn generate_quiets(&mut self, cpu: impl Cpu, board: &Board, history: &History) {
        if self.only_checks {
            self.stage = Stage::QuietChecks;
            // A few checks are not worth the network's time.
            self.advice = None;
            let squares = board.checking_squares(cpu);
            board.generate::<false, true>(
                cpu,
                &mut Checks {
                    list: self.list,
                    board,
                    squares,
                },
            );
        } else {
            board.generate::<false, true>(cpu, self.list);
        }
        match self.advice {
            Some(advice) => self.rank_by_advice(cpu, board, history, advice),
            None => self.rank_by_threats(board, history),
        }
    }

    #[inline(always)]
    fn rank_by_advice(&mut self, cpu: impl Cpu, board: &Board, history: &History, advice: Advice) {
        let entries = &mut self.list.0[self.cursor..];
        let moves = entries.iter().map(|&entry| Move(entry as u16));
        let rarities = advice.policy.rarities(cpu, board, moves);
        for (entry, &rarity) in entries.iter_mut().zip(&rarities) {
            let learned = history.quiet(board, self.setting, Move(*entry as u16));
            let rank = learned - advice.weight * rarity / HALVING;
            *entry |= i64::from(rank) << 32 | i64::from(rarity) << 16;
        }
    }

    /// Besides history, a piece likes to leave a cheaper man's attack and not to enter one, which matters most in
    /// searches too short to learn much.
    #[inline(always)]
    fn rank_by_threats(&mut self, board: &Board, history: &History) {
        let setting = self.setting;
        self.rank(
            #[inline(always)]
            |mv| {
                let danger = setting.threats.by_cheaper[board.piece_on(mv.from()).role_index()];
                let escape = (danger >> mv.from().index() & 1) as i32
                    - (danger >> mv.to().index() & 1) as i32;
                history.quiet(board, setting, mv) + 8000 * escape
            },
        );
    }

    #[inline(always)]
    fn keep_checks(&mut self, cpu: impl Cpu, board: &Board) {
        let squares = board.checking_squares(cpu);
        let entries = &mut self.list.0[self.cursor..];
        let mut kept = 0;
        for at in 0..entries.len() {
            let mv = Move(entries[at] as u16);
            entries[kept] = entries[at];
            kept +=
                usize::from(squares[board.piece_on(mv.from()).role_index()] & mv.to().bit() != 0);
        }
        self.list.0.truncate(self.cursor + kept);
    }

    #[inline(always)]
    fn rank(&mut self, rank: impl Fn(Move) -> i32) {
        for entry in &mut self.list.0[self.cursor..] {
            *entry |= i64::from(rank(Move(*entry as u16))) << 32;
        }
    }

    /// Carries the running best along and leaves the lesser of each pair behind, which needs no branch.
    #[inline(always)]
    fn take_best(&mut self) -> Option<Move> {
        let (&mut mut best, rest) = self.list.0[self.cursor..].split_first_mut()?;
        let mut second = i64::MIN;
        for entry in rest {
            (best, *entry) = (best.max(*entry), best.min(*entry));
            second = second.max(*entry);
        }
        self.runner_up = Move(second as u16);
        self.cursor += 1;
        self.taken = best;
        Some(Move(best as u16))
    }
}
