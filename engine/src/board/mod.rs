//! The rules of chess and Chess960 on bitboards. A [`Board`] is copied, never unmade.

mod exchange;
mod fen;
mod generate;
mod moves;
mod play;
#[cfg(test)]
pub mod tests;
mod threats;
pub mod zobrist;

pub use exchange::worth;
pub use fen::{FenError, START_FEN};
pub use generate::{MAX_MOVES, Sink};
pub use moves::Move;
pub use threats::Threats;

pub use crate::bitboard::*;
use crate::cpu::Cpu;
use crate::weights::Pair;
use geometry::{king_attacks, knight_attacks};

/// A legal position: one king and at most 16 men a side, and the side that has just moved not in check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// The squares of each role, indexed by [`Piece::role_index`].
    roles: [Bitboard; 8],
    colors: [Bitboard; 2],
    squares: [Piece; 64],
    /// The rooks that may still castle.
    castling: Bitboard,
    /// Men of the side to move that stand alone between their king and an enemy slider.
    pinned: Bitboard,
    pub checkers: Bitboard,
    pub key: u64,
    /// The key of pawns and kings alone.
    pub pawn_king_key: u64,
    /// Material and piece-square weights, White's less Black's.
    pub placement: Pair,
    pub turn: Color,
    /// The en passant square is set only if the capture is legal, so that equal positions have equal keys.
    en_passant: Option<Square>,
    /// Plies since a capture or pawn move.
    pub halfmoves: u8,
    /// How many plies back a repetition may lie: as `halfmoves`, but a null move also resets it.
    pub reversible: u8,
}

impl Board {
    /// The empty board that a position is built on.
    pub const EMPTY: Board = Board {
        roles: [0; 8],
        colors: [0; 2],
        squares: [Piece::NONE; 64],
        castling: 0,
        pinned: 0,
        checkers: 0,
        key: 0,
        pawn_king_key: 0,
        placement: Pair::ZERO,
        turn: Color::White,
        en_passant: None,
        halfmoves: 0,
        reversible: 0,
    };

    /// A board with these men, which is enough of a position to evaluate. `castling` holds the rooks that may castle.
    #[inline(always)]
    pub fn of_men(
        men: impl Iterator<Item = (Piece, Square)>,
        turn: Color,
        castling: Bitboard,
    ) -> Board {
        let mut board = Board {
            turn,
            castling,
            ..Board::EMPTY
        };
        for (piece, square) in men {
            board.put(piece.color(), piece, square);
        }
        board
    }

    /// Adds to [`of_men`](Self::of_men) what generating quiet moves needs.
    pub fn ready_to_move(mut self) -> Board {
        self.find_checks_and_pins();
        self
    }

    #[inline(always)]
    pub fn role(&self, role: Role) -> Bitboard {
        self.roles[role as usize]
    }

    #[inline(always)]
    pub fn side(&self, color: Color) -> Bitboard {
        self.colors[color as usize]
    }

    #[inline(always)]
    pub fn pieces(&self, color: Color, role: Role) -> Bitboard {
        self.side(color) & self.role(role)
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.colors[0] | self.colors[1]
    }

    #[inline(always)]
    pub fn piece_on(&self, square: Square) -> Piece {
        self.squares[square.index()]
    }

    #[inline(always)]
    pub fn king(&self, color: Color) -> Square {
        Square::first(self.pieces(color, Role::King))
    }

    #[inline(always)]
    pub fn in_check(&self) -> bool {
        self.checkers != 0
    }

    #[inline(always)]
    pub fn may_castle(&self) -> bool {
        self.castling != 0
    }

    #[inline(always)]
    pub fn castling_rooks(&self) -> Bitboard {
        self.castling
    }

    pub fn en_passant_target(&self) -> Option<Square> {
        self.en_passant
    }

    /// The knights, bishops, rooks and queens of one side.
    #[inline(always)]
    pub fn officers(&self, color: Color) -> Bitboard {
        self.side(color) & !(self.role(Role::Pawn) | self.role(Role::King))
    }

    /// Whether a legal move captures or promotes.
    #[inline(always)]
    pub fn is_noisy(&self, mv: Move) -> bool {
        !mv.is_castling() && (!mv.is_plain() || self.piece_on(mv.to()) != Piece::NONE)
    }

    /// The squares from which the side to move would check the enemy king, indexed by [`Piece::role_index`].
    #[inline(always)]
    pub fn checking_squares(&self, cpu: impl Cpu) -> [Bitboard; 8] {
        let king = self.king(!self.turn);
        let diagonal = cpu.bishop_attacks(king, self.occupied());
        let straight = cpu.rook_attacks(king, self.occupied());
        let by_pawn = king_attacks(king) & (!self.turn).pawn_attacks(king.bit());
        [
            by_pawn,
            knight_attacks(king),
            diagonal,
            straight,
            diagonal | straight,
            0,
            0,
            0,
        ]
    }

    /// Whether the man that moves gives check. Discovered checks and special moves are not recognised.
    #[inline(always)]
    pub fn checks_directly(&self, cpu: impl Cpu, mv: Move) -> bool {
        self.checking_squares(cpu)[self.piece_on(mv.from()).role_index()] & mv.to().bit() != 0
    }

    /// Whether no series of moves can mate: a lone minor piece, or only bishops on one colour.
    #[inline(always)]
    pub fn is_dead(&self) -> bool {
        if self.role(Role::Pawn) | self.straight_sliders() != 0 {
            return false;
        }
        let minors = self.role(Role::Knight) | self.role(Role::Bishop);
        let one_colour = minors & LIGHT_SQUARES == 0 || minors & !LIGHT_SQUARES == 0;
        !several(minors) || (self.role(Role::Knight) == 0 && one_colour)
    }

    #[inline(always)]
    fn diagonal_sliders(&self) -> Bitboard {
        self.role(Role::Bishop) | self.role(Role::Queen)
    }

    #[inline(always)]
    fn straight_sliders(&self) -> Bitboard {
        self.role(Role::Rook) | self.role(Role::Queen)
    }

    /// The men of `color` that attack a square when only `occupied` blocks.
    #[inline(always)]
    fn attackers(
        &self,
        cpu: impl Cpu,
        color: Color,
        target: Square,
        occupied: Bitboard,
    ) -> Bitboard {
        // Shifts, where a rotation would carry a square on the edge round to the other side.
        let behind = if color == Color::White {
            target.bit() >> 8
        } else {
            target.bit() << 8
        };
        (sideways(behind) & self.role(Role::Pawn)
            | knight_attacks(target) & self.role(Role::Knight)
            | king_attacks(target) & self.role(Role::King)
            | cpu.bishop_attacks(target, occupied) & self.diagonal_sliders()
            | cpu.rook_attacks(target, occupied) & self.straight_sliders())
            & self.side(color)
    }
}
