//! Legal move generation. Moves leave in whole sets, so a sink that only counts never lists them.

use arrayvec::ArrayVec;

use super::geometry::{between, king_attacks, knight_attacks, ray};
use super::{
    Bitboard, Board, FILE_A, FILE_H, Move, RANK_1, RANK_8, Role, Square, Squares, several,
};
use crate::cpu::Cpu;

/// Fifteen queens with 27 moves each, and a king with ten, stay below this.
pub const MAX_MOVES: usize = 416;

pub trait Sink {
    fn one(&mut self, mv: Move);

    #[inline(always)]
    fn piece(&mut self, from: Square, targets: Bitboard) {
        for to in Squares(targets) {
            self.one(Move::new(from, to));
        }
    }

    /// Pawn moves that all add `step` to their square.
    #[inline(always)]
    fn pawns(&mut self, targets: Bitboard, step: u8) {
        for to in Squares(targets) {
            self.one(Move::new(to.before(step), to));
        }
    }
}

impl Sink for ArrayVec<Move, MAX_MOVES> {
    #[inline(always)]
    fn one(&mut self, mv: Move) {
        self.push(mv);
    }
}

/// Counts moves.
impl Sink for u64 {
    #[inline(always)]
    fn one(&mut self, _: Move) {
        *self += 1;
    }

    #[inline(always)]
    fn piece(&mut self, _: Square, targets: Bitboard) {
        *self += u64::from(targets.count_ones());
    }

    #[inline(always)]
    fn pawns(&mut self, targets: Bitboard, _: u8) {
        *self += u64::from(targets.count_ones());
    }
}

/// Looks for one move.
struct Finder {
    wanted: Move,
    found: bool,
}

impl Sink for Finder {
    #[inline(always)]
    fn one(&mut self, mv: Move) {
        self.found |= mv == self.wanted;
    }
}

impl Board {
    pub fn legal_moves(&self, cpu: impl Cpu) -> ArrayVec<Move, MAX_MOVES> {
        let mut moves = ArrayVec::new();
        cpu.run(
            #[inline(always)]
            || self.generate::<true, true>(cpu, &mut moves),
        );
        moves
    }

    /// Gives `sink` the legal captures and promotions if `NOISY`, and the other legal moves if `QUIET`.
    #[inline(always)]
    pub fn generate<const NOISY: bool, const QUIET: bool>(
        &self,
        cpu: impl Cpu,
        sink: &mut impl Sink,
    ) {
        let ours = self.side(self.turn);
        let occupied = self.occupied();
        let king = self.king(self.turn);
        let wanted =
            if NOISY { self.side(!self.turn) } else { 0 } | if QUIET { !occupied } else { 0 };
        self.king_moves::<QUIET>(cpu, wanted, sink);
        if several(self.checkers) {
            return;
        }
        let answers = self.check_answers();
        let targets = wanted & answers;
        let free = ours & !self.pinned;

        self.pawn_moves::<NOISY, QUIET>(free & self.role(Role::Pawn), answers, sink);
        for from in Squares(free & self.role(Role::Knight)) {
            sink.piece(from, knight_attacks(from) & targets);
        }
        for from in Squares(free & self.diagonal_sliders()) {
            sink.piece(from, cpu.bishop_attacks(from, occupied) & targets);
        }
        for from in Squares(free & self.straight_sliders()) {
            sink.piece(from, cpu.rook_attacks(from, occupied) & targets);
        }
        for from in Squares(self.pinned & !self.role(Role::Knight)) {
            let line = ray(king, from);
            if self.piece_on(from).is(Role::Pawn) {
                self.pawn_moves::<NOISY, QUIET>(from.bit(), answers & line, sink);
            } else {
                sink.piece(from, self.slider_attacks(cpu, from) & targets & line);
            }
        }
        if NOISY && let Some(to) = self.en_passant {
            for from in Squares(self.en_passant_capturers(cpu, to)) {
                sink.one(Move::en_passant(from, to));
            }
        }
    }

    /// Whether any 16 bits, such as a move remembered from another position, are a legal move here.
    #[inline(always)]
    pub fn is_legal(&self, cpu: impl Cpu, mv: Move) -> bool {
        let us = self.turn;
        let from = mv.from();
        let to = mv.to();
        if self.side(us) & from.bit() == 0 || from == to {
            return false;
        }
        if !mv.is_plain() {
            return self.legal_moves(cpu).contains(&mv);
        }
        let piece = self.piece_on(from);
        let mut allowed = to.bit() & !self.side(us);
        if piece.is(Role::King) {
            return king_attacks(from) & allowed != 0
                && self.attackers(cpu, !us, to, self.occupied() ^ from.bit()) == 0;
        }
        if several(self.checkers) {
            return false;
        }
        allowed &= self.check_answers();
        if self.pinned & from.bit() != 0 {
            allowed &= ray(self.king(us), from);
        }
        if piece.is(Role::Pawn) {
            let mut finder = Finder {
                wanted: mv,
                found: false,
            };
            self.pawn_moves::<true, true>(from.bit(), allowed, &mut finder);
            finder.found
        } else if piece.is(Role::Knight) {
            knight_attacks(from) & allowed != 0
        } else {
            self.slider_attacks(cpu, from) & allowed != 0
        }
    }

    /// The pawns that may legally capture en passant on `target`.
    #[inline(always)]
    pub(super) fn en_passant_capturers(&self, cpu: impl Cpu, target: Square) -> Bitboard {
        let us = self.turn;
        let victim = target.before(us.step()).bit();
        let mut capturers = 0;
        for from in Squares((!us).pawn_attacks(target.bit()) & self.pieces(us, Role::Pawn)) {
            let occupied = self.occupied() ^ from.bit() ^ victim ^ target.bit();
            if self.attackers(cpu, !us, self.king(us), occupied) & !victim == 0 {
                capturers |= from.bit();
            }
        }
        capturers
    }

    /// Where a man other than the king must land, given at most one checker.
    #[inline(always)]
    fn check_answers(&self) -> Bitboard {
        match self.checkers {
            0 => !0,
            checker => checker | between(self.king(self.turn), Square::first(checker)),
        }
    }

    #[inline(always)]
    fn slider_attacks(&self, cpu: impl Cpu, from: Square) -> Bitboard {
        let mut attacks = 0;
        if self.diagonal_sliders() & from.bit() != 0 {
            attacks |= cpu.bishop_attacks(from, self.occupied());
        }
        if self.straight_sliders() & from.bit() != 0 {
            attacks |= cpu.rook_attacks(from, self.occupied());
        }
        attacks
    }

    #[inline(always)]
    fn pawn_moves<const NOISY: bool, const QUIET: bool>(
        &self,
        pawns: Bitboard,
        allowed: Bitboard,
        sink: &mut impl Sink,
    ) {
        const LAST_RANKS: Bitboard = RANK_1 | RANK_8;
        let us = self.turn;
        let empty = !self.occupied();
        let step = us.step();
        let ahead = us.advance(pawns);
        let pushes = ahead & empty & allowed;
        if QUIET {
            sink.pawns(pushes & !LAST_RANKS, step);
            sink.pawns(
                us.advance(ahead & empty & us.view(RANK_1 << 16)) & empty & allowed,
                2 * step,
            );
        }
        if NOISY {
            let victims = self.side(!us) & allowed;
            let west = (ahead & !FILE_A) >> 1 & victims;
            let east = (ahead & !FILE_H) << 1 & victims;
            sink.pawns(west & !LAST_RANKS, step - 1);
            sink.pawns(east & !LAST_RANKS, step + 1);
            if ahead & LAST_RANKS != 0 {
                for (targets, step) in [(west, step - 1), (pushes, step), (east, step + 1)] {
                    for to in Squares(targets & LAST_RANKS) {
                        for role in [Role::Queen, Role::Knight, Role::Rook, Role::Bishop] {
                            sink.one(Move::promoting(to.before(step), to, role));
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn king_moves<const QUIET: bool>(&self, cpu: impl Cpu, wanted: Bitboard, sink: &mut impl Sink) {
        let us = self.turn;
        let king = self.king(self.turn);
        let steps = king_attacks(king) & wanted;
        let mut rooks = 0;
        if QUIET && self.castling & self.side(us) != 0 {
            // The nearest man along the rank, on each side.
            rooks = self.castling & self.side(us) & cpu.rook_attacks(king, self.occupied());
        }
        if steps | rooks == 0 {
            return;
        }
        let danger = if rooks == 0 && steps.count_ones() <= 2 {
            // So few squares are quicker to test one by one.
            let occupied = self.occupied() ^ king.bit();
            let mut danger = 0;
            for to in Squares(steps) {
                danger |= if self.attackers(cpu, !us, to, occupied) == 0 {
                    0
                } else {
                    to.bit()
                };
            }
            danger
        } else {
            self.danger(cpu)
        };
        sink.piece(king, steps & !danger);
        for rook in Squares(rooks) {
            let others = self.occupied() ^ king.bit() ^ rook.bit();

            let mv = Move::castling(king, rook);
            let (king_to, rook_to) = mv.castling_targets();
            let walk = king.bit() | between(king, king_to) | king_to.bit();
            // In Chess960 the rook may be all that shields the king's target from along the rank.
            if (walk | between(rook, rook_to) | rook_to.bit()) & others | walk & danger == 0
                && self.pinned & rook.bit() == 0
            {
                sink.one(mv);
            }
        }
    }

    /// Every square that the enemy attacks, seeing through our king.
    #[inline(always)]
    fn danger(&self, cpu: impl Cpu) -> Bitboard {
        let them = !self.turn;
        let theirs = self.side(!self.turn);
        let occupied = self.occupied() ^ self.pieces(self.turn, Role::King);
        let mut danger =
            them.pawn_attacks(theirs & self.role(Role::Pawn)) | king_attacks(self.king(them));
        for from in Squares(theirs & self.role(Role::Knight)) {
            danger |= knight_attacks(from);
        }
        for from in Squares(theirs & self.diagonal_sliders()) {
            danger |= cpu.bishop_attacks(from, occupied);
        }
        for from in Squares(theirs & self.straight_sliders()) {
            danger |= cpu.rook_attacks(from, occupied);
        }
        danger
    }
}
