//! A move in 16 bits, and its UCI text.

use super::{Role, Square};

/// Origin in bits 0 to 5, target in bits 6 to 11, kind above. Castling is the king taking its own rook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move(pub u16);

const CASTLING: u16 = 1;
const EN_PASSANT: u16 = 2;
/// Kinds 4 to 7 promote to a knight, bishop, rook and queen.
const PROMOTION: u16 = 4;

impl Move {
    pub const NONE: Move = Move(0);

    #[inline(always)]
    pub fn new(from: Square, to: Square) -> Move {
        Move(from.index() as u16 | (to.index() as u16) << 6)
    }

    #[inline(always)]
    pub fn castling(king: Square, rook: Square) -> Move {
        Move(Move::new(king, rook).0 | CASTLING << 12)
    }

    #[inline(always)]
    pub fn en_passant(from: Square, to: Square) -> Move {
        Move(Move::new(from, to).0 | EN_PASSANT << 12)
    }

    #[inline(always)]
    pub fn promoting(from: Square, to: Square, role: Role) -> Move {
        Move(Move::new(from, to).0 | (PROMOTION + role as u16 - 1) << 12)
    }

    #[inline(always)]
    pub fn from(self) -> Square {
        Square::new(self.0 as u8)
    }

    #[inline(always)]
    pub fn to(self) -> Square {
        Square::new((self.0 >> 6) as u8)
    }

    /// Origin and target as one number below 4,096.
    #[inline(always)]
    pub fn squares(self) -> usize {
        usize::from(self.0 & 0xfff)
    }

    /// Whether the move is neither castling, en passant nor a promotion.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.0 >> 12 == 0
    }

    #[inline(always)]
    pub fn is_castling(self) -> bool {
        self.0 >> 12 == CASTLING
    }

    #[inline(always)]
    pub fn is_en_passant(self) -> bool {
        self.0 >> 12 == EN_PASSANT
    }

    #[inline(always)]
    pub fn promotion(self) -> Option<Role> {
        (self.0 >> 14 == 1).then(|| Role::ALL[usize::from(self.0 >> 12 & 3) + 1])
    }

    /// Where king and rook stand after this castling move.
    #[inline(always)]
    pub fn castling_targets(self) -> (Square, Square) {
        let (king, rook) = if self.to().file() > self.from().file() {
            (6, 5)
        } else {
            (2, 3)
        };
        (
            Square::at(king, self.from().rank()),
            Square::at(rook, self.from().rank()),
        )
    }

    /// Castling that standard chess lacks is always written as king takes rook: nothing else is unambiguous.
    pub fn to_uci(self, chess960: bool) -> String {
        let standard = self.from().file() == 4 && self.to().folded_file() == 0;
        let to = if self.is_castling() && standard && !chess960 {
            self.castling_targets().0
        } else {
            self.to()
        };
        let mut text = String::with_capacity(5);
        for square in [self.from(), to] {
            text.extend([
                (b'a' + square.file()) as char,
                (b'1' + square.rank()) as char,
            ]);
        }
        text.extend(self.promotion().map(Role::letter));
        text
    }
}
