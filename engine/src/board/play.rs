//! Making a move.

use std::hint::select_unpredictable;

use super::geometry::{between, bishop_rays, knight_attacks, rook_rays};
use super::{Board, Color, Move, Piece, RANK_1, Role, Square, Squares, several, sideways, zobrist};
use crate::cpu::Cpu;
use crate::weights::placement;

impl Board {
    /// The position after a legal move. The hottest code copies and calls `play` itself, which saves a copy.
    #[inline(always)]
    pub fn after(&self, cpu: impl Cpu, mv: Move) -> Board {
        let mut next = *self;
        next.play(cpu, mv);
        next
    }

    /// The key after a move, unless it is special or changes castling or en passant: enough for a prefetch.
    #[inline(always)]
    pub fn likely_key_after(&self, mv: Move) -> u64 {
        let piece = self.piece_on(mv.from());
        let victim = self.piece_on(mv.to());
        let moved = zobrist::piece(piece, mv.from()) ^ zobrist::piece(piece, mv.to());
        let taken = if victim == Piece::NONE {
            0
        } else {
            zobrist::piece(victim, mv.to())
        };
        self.key ^ zobrist::BLACK_TO_MOVE ^ moved ^ taken
    }

    #[inline(always)]
    pub fn play(&mut self, cpu: impl Cpu, mv: Move) {
        let us = self.turn;
        let from = mv.from();
        let to = mv.to();
        let piece = self.piece_on(from);
        let victim = self.piece_on(to);
        self.hand_over();
        self.remove(us, piece, from);
        if mv.is_castling() {
            let (king_to, rook_to) = mv.castling_targets();
            self.remove(us, victim, to);
            self.put(us, piece, king_to);
            self.put(us, victim, rook_to);
        } else {
            if victim != Piece::NONE {
                self.remove(!us, victim, to);
            } else if mv.is_en_passant() {
                self.remove(!us, Piece::new(!us, Role::Pawn), to.before(us.step()));
            }
            self.put(
                us,
                mv.promotion().map_or(piece, |role| Piece::new(us, role)),
                to,
            );
            if victim != Piece::NONE || piece.is(Role::Pawn) {
                self.halfmoves = 0;
                self.reversible = 0;
            }
        }

        let home = if piece.is(Role::King) {
            us.view(RANK_1)
        } else {
            0
        };
        let lost_rights = self.castling & (from.bit() | to.bit() | home);
        if lost_rights != 0 {
            self.castling ^= lost_rights;
            self.key ^= zobrist::castling(lost_rights);
        }
        let beside_enemy_pawn = sideways(to.bit()) & self.pieces(!us, Role::Pawn) != 0;
        if beside_enemy_pawn & piece.is(Role::Pawn) & (from.index() ^ to.index() == 16) {
            self.offer_en_passant(cpu, to.before(us.step()));
        }
        self.find_checks_and_pins();
    }

    /// The position after passing, which the side to move must not be in check to do.
    #[inline(always)]
    pub fn after_null_move(&self) -> Board {
        let mut next = *self;
        next.hand_over();
        next.reversible = 0;
        next.find_checks_and_pins();
        next
    }

    #[inline(always)]
    pub(super) fn put(&mut self, color: Color, piece: Piece, square: Square) {
        self.toggle(color, piece, square);
        self.squares[square.index()] = piece;
        self.placement += placement(piece, square);
    }

    #[inline(always)]
    pub(super) fn offer_en_passant(&mut self, cpu: impl Cpu, target: Square) {
        if self.en_passant_capturers(cpu, target) != 0 {
            self.en_passant = Some(target);
            self.key ^= zobrist::en_passant(target);
        }
    }

    #[inline(always)]
    pub(super) fn find_checks_and_pins(&mut self) {
        let us = self.turn;
        let king = self.king(self.turn);
        let ahead = if us == Color::White {
            king.bit() << 8
        } else {
            king.bit() >> 8
        };
        let leapers = sideways(ahead) & self.role(Role::Pawn)
            | knight_attacks(king) & self.role(Role::Knight);
        let aligned =
            bishop_rays(king) & self.diagonal_sliders() | rook_rays(king) & self.straight_sliders();
        let mut checkers = leapers & self.side(!us);
        let mut pinned = 0;
        for slider in Squares(aligned & self.side(!us)) {
            let blockers = between(king, slider) & self.occupied();
            checkers |= if blockers == 0 { slider.bit() } else { 0 };
            pinned |= if several(blockers) { 0 } else { blockers };
        }
        self.checkers = checkers;
        self.pinned = pinned & self.side(us);
    }

    #[inline(always)]
    fn hand_over(&mut self) {
        self.turn = !self.turn;
        self.key ^= zobrist::BLACK_TO_MOVE;
        if let Some(target) = self.en_passant.take() {
            self.key ^= zobrist::en_passant(target);
        }
        self.halfmoves = self.halfmoves.saturating_add(1);
        self.reversible = self.reversible.saturating_add(1);
    }

    #[inline(always)]
    fn remove(&mut self, color: Color, piece: Piece, square: Square) {
        self.toggle(color, piece, square);
        self.squares[square.index()] = Piece::NONE;
        self.placement -= placement(piece, square);
    }

    #[inline(always)]
    fn toggle(&mut self, color: Color, piece: Piece, square: Square) {
        let key = zobrist::piece(piece, square);
        self.roles[piece.role_index()] ^= square.bit();
        self.colors[color as usize] ^= square.bit();
        self.key ^= key;
        let is_pawn_or_king = piece.is(Role::Pawn) | piece.is(Role::King);
        self.pawn_king_key ^= select_unpredictable(is_pawn_or_king, key, 0);
    }
}
