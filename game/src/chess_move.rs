use std::{fmt, sync::LazyLock};

use serde::{Deserialize, Serialize};
use shakmaty::{
    Bitboard, Board, ByColor, ByRole, Chess, Color, Piece, Position, Rank, Role, Square, attacks,
    uci::UciMove,
};

/// A move in Polyglot's 16 bits: target square, origin square, promotion. Castling is the king
/// taking its own rook. A value of this type is not yet known to be legal anywhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Move(#[serde(with = "postcard::fixint::le")] pub u16);

const PROMOTIONS: [Option<Role>; 5] = [
    None,
    Some(Role::Knight),
    Some(Role::Bishop),
    Some(Role::Rook),
    Some(Role::Queen),
];

pub(crate) const ROLES_BY_NUMBER: [Option<Role>; 8] = [
    None,
    Some(Role::Pawn),
    Some(Role::Knight),
    Some(Role::Bishop),
    Some(Role::Rook),
    Some(Role::Queen),
    Some(Role::King),
    None,
];

impl Move {
    /// These moves as far as they are legal, with the position after them.
    pub fn legal_line(start: &Chess, moves: &[Move]) -> (Vec<shakmaty::Move>, Chess) {
        let mut position = start.clone();
        let mut line = Vec::new();
        for played in moves {
            let Some(legal) = played.legal_in(&position) else {
                break;
            };
            position.play_unchecked(legal);
            line.push(legal);
        }
        (line, position)
    }

    /// The legal move that these bits name. Each legal move has exactly one spelling, so `e1g1`
    /// is not castling.
    pub fn legal_in(self, position: &Chess) -> Option<shakmaty::Move> {
        self.plainly_legal_in(position).or_else(|| {
            let legal = self.as_uci()?.to_move(position).ok()?;
            (Move::from(legal) == self).then_some(legal)
        })
    }

    fn plainly_legal_in(self, position: &Chess) -> Option<shakmaty::Move> {
        let UciMove::Normal {
            from,
            to,
            promotion: None,
        } = self.as_uci()?
        else {
            return None;
        };
        plain_step(position, from, to)
    }

    fn as_uci(self) -> Option<UciMove> {
        let square = |shift: u16| Square::new(u32::from(self.0 >> shift & 63));
        let promotion = *PROMOTIONS.get(usize::from(self.0 >> 12))?;
        Some(UciMove::Normal {
            from: square(6),
            to: square(0),
            promotion,
        })
    }
}

/// The legal move between two squares, unless that is a promotion, castling or en passant. It generates no moves, which
/// would be a sixth of a coordinator's work and half of an import's.
pub(crate) fn plain_step(position: &Chess, from: Square, to: Square) -> Option<shakmaty::Move> {
    let board = position.board();
    let mover = position.turn();
    if !position.us().contains(from) {
        return None;
    }
    let piece = role_at(board, from)?.of(mover);
    let capture = role_at(board, to);
    let reaches = if piece.role == Role::Pawn && capture.is_none() {
        let ahead = from.offset(mover.fold_wb(8, -8))?;
        let may_leap =
            from.rank() == mover.relative_rank(Rank::Second) && !board.occupied().contains(ahead);
        to == ahead || may_leap && Some(to) == ahead.offset(mover.fold_wb(8, -8))
    } else {
        !position.us().contains(to) && attacks_square(piece, from, to, board.occupied())
    };
    if !reaches || piece.role == Role::Pawn && to.rank() == mover.relative_rank(Rank::Eighth) {
        return None;
    }
    let king = if piece.role == Role::King {
        to
    } else {
        board.king_of(mover)?
    };
    let occupied = board.occupied().without(from).with(to);
    let is_safe = !is_attacked(board, king, !mover, position.them().without(to), occupied);
    is_safe.then_some(shakmaty::Move::Normal {
        role: piece.role,
        from,
        capture,
        to,
        promotion: None,
    })
}

/// Gives what [`Board::role_at`] does, but without the branches that no processor can foresee.
fn role_at(board: &Board, square: Square) -> Option<Role> {
    let mut number = 0;
    for role in Role::ALL {
        number += role as usize * usize::from(board.by_role(role).contains(square));
    }
    ROLES_BY_NUMBER[number % ROLES_BY_NUMBER.len()]
}

/// The tables that give a sliding piece's attacks on a full board do not stay in a busy coordinator's cache. The few
/// entries for an empty board do.
fn attacks_square(piece: Piece, from: Square, to: Square, occupied: Bitboard) -> bool {
    reach_of(piece, from).contains(to) && (attacks::between(from, to) & occupied).is_empty()
}

/// What a piece attacks on an empty board. One table for all spares a branch that no processor can foresee.
pub(crate) fn reach_of(piece: Piece, from: Square) -> Bitboard {
    static REACH: LazyLock<ByColor<ByRole<[Bitboard; 64]>>> = LazyLock::new(|| {
        let of_a_piece =
            |piece| Square::ALL.map(|from| attacks::attacks(from, piece, Bitboard::EMPTY));
        ByColor::new_with(|color| ByRole::new_with(|role| of_a_piece(role.of(color))))
    });
    REACH.get(piece.color).get(piece.role)[from as usize]
}

/// Whether one of `men`, which are of this `color`, attacks the square.
fn is_attacked(
    board: &Board,
    square: Square,
    color: Color,
    men: Bitboard,
    occupied: Bitboard,
) -> bool {
    let steppers = (attacks::knight_attacks(square) & board.knights())
        | (attacks::king_attacks(square) & board.kings())
        | (attacks::pawn_attacks(!color, square) & board.pawns());
    let sliders = (attacks::rook_attacks(square, Bitboard::EMPTY) & board.rooks_and_queens())
        | (attacks::bishop_attacks(square, Bitboard::EMPTY) & board.bishops_and_queens());
    let has_a_free_line = |slider| (attacks::between(slider, square) & occupied).is_empty();
    (steppers & men).any() || (sliders & men).into_iter().any(has_a_free_line)
}

impl From<shakmaty::Move> for Move {
    fn from(played: shakmaty::Move) -> Move {
        let from = played.from().unwrap_or(played.to());
        let promotion = PROMOTIONS
            .iter()
            .position(|role| *role == played.promotion())
            .unwrap_or(0);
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
    use shakmaty::{CastlingMode, fen::Fen};

    use super::*;

    #[test]
    fn exactly_the_legal_moves_have_a_spelling() {
        let fen = "r3k2r/1P4p1/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1";
        let position: Chess = fen
            .parse::<Fen>()
            .unwrap()
            .into_position(CastlingMode::Standard)
            .unwrap();
        let named: Vec<_> = (0..=u16::MAX)
            .filter_map(|bits| Move(bits).legal_in(&position))
            .collect();
        assert_eq!(named.len(), position.legal_moves().len());
        assert!(
            position
                .legal_moves()
                .iter()
                .all(|legal| named.contains(legal))
        );
        assert!(Move(0x0107).legal_in(&position).unwrap().is_castle());
    }

    #[test]
    fn its_shortcut_agrees_with_shakmaty_in_random_games() {
        let mut rng = crate::Rng::new(1);
        let mut position = Chess::default();
        for _ in 0..1_500 {
            let moves = position.legal_moves();
            let plain = |legal: &&shakmaty::Move| {
                matches!(
                    legal,
                    shakmaty::Move::Normal {
                        promotion: None,
                        ..
                    }
                )
            };
            let mut expected: Vec<_> = moves.iter().filter(plain).copied().collect();
            expected.sort_by_key(|&legal| Move::from(legal));
            assert_eq!(
                Vec::from_iter(
                    (0..1 << 12).filter_map(|bits| Move(bits).plainly_legal_in(&position))
                ),
                expected
            );
            match moves.get(rng.below(moves.len().max(1) as u64) as usize) {
                Some(&legal) if position.fullmoves().get() < 90 => position.play_unchecked(legal),
                _ => position = Chess::default(),
            }
        }
    }
}
