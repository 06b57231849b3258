use std::fmt;

use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Role, Square, uci::UciMove};

/// A move in Polyglot's 16 bits: target square, origin square, promotion. Castling is the king
/// taking its own rook. A value of this type is not yet known to be legal anywhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Move(#[serde(with = "postcard::fixint::le")] pub u16);

const PROMOTIONS: [Option<Role>; 5] =
    [None, Some(Role::Knight), Some(Role::Bishop), Some(Role::Rook), Some(Role::Queen)];

impl Move {
    /// The legal move that these bits name. Each legal move has exactly one spelling, so `e1g1`
    /// is not castling.
    pub fn legal_in(self, position: &Chess) -> Option<shakmaty::Move> {
        let legal = self.as_uci()?.to_move(position).ok()?;
        (Move::from(legal) == self).then_some(legal)
    }

    fn as_uci(self) -> Option<UciMove> {
        let square = |shift: u16| Square::new(u32::from(self.0 >> shift & 63));
        let promotion = *PROMOTIONS.get(usize::from(self.0 >> 12))?;
        Some(UciMove::Normal { from: square(6), to: square(0), promotion })
    }
}

impl From<shakmaty::Move> for Move {
    fn from(played: shakmaty::Move) -> Move {
        let from = played.from().unwrap_or(played.to());
        let promotion = PROMOTIONS.iter().position(|role| *role == played.promotion()).unwrap_or(0);
        Move((promotion as u16) << 12 | (from as u16) << 6 | played.to() as u16)
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_uci() {
            Some(uci) => uci.fmt(f),
            None => write!(f, "{:#06x}", self.0),
        }
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::{CastlingMode, Position, fen::Fen};

    use super::*;

    #[test]
    fn exactly_the_legal_moves_have_a_spelling() {
        let fen = "r3k2r/1P4p1/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1";
        let position: Chess = fen.parse::<Fen>().unwrap().into_position(CastlingMode::Standard).unwrap();
        let named: Vec<_> = (0..=u16::MAX).filter_map(|bits| Move(bits).legal_in(&position)).collect();
        assert_eq!(named.len(), position.legal_moves().len());
        assert!(position.legal_moves().iter().all(|legal| named.contains(legal)));
        assert!(Move(0x0107).legal_in(&position).unwrap().is_castle());
    }
}
