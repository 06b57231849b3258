//! Syzygy endgame tables. A missing or damaged table is as good as none: the search goes on without it.

use shakmaty::{ByColor, ByRole, CastlingMode, Chess, FromSetup, Setup};
use shakmaty_syzygy::{AmbiguousWdl, Wdl};

use crate::board::{Board, Color, Move, Role};
use crate::position::Position;
use crate::syzygy::Syzygy;

/// A win may dawdle until the fifty-move count would come to this, which is clear of the tables' rounding.
const SAFE_PLIES: i32 = 90;

#[derive(Default)]
pub struct Tablebase {
    tables: shakmaty_syzygy::Tablebase<Chess>,
    most_men: u32,
    /// Bad files and folders that the user has yet to be told of.
    pub left_out: Vec<String>,
}

/// The result of a position for the side to move, under the fifty-move rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Loss,
    Draw,
    Win,
}

impl Tablebase {
    /// Opens the tables in `folders`, which are separated as in `PATH`.
    pub fn open(folders: &str) -> Result<Tablebase, String> {
        let folders =
            std::env::split_paths(folders).filter(|folder| !folder.as_os_str().is_empty());
        let Syzygy {
            tables, left_out, ..
        } = Syzygy::open(folders)?;
        Ok(Tablebase {
            most_men: tables.max_pieces() as u32,
            tables,
            left_out,
        })
    }

    #[inline(always)]
    pub fn covers(&self, board: &Board) -> bool {
        board.occupied().count_ones() <= self.most_men && !board.may_castle()
    }

    /// The verdict on a position just after a capture or a pawn move.
    pub fn probe(&self, board: &Board) -> Option<Verdict> {
        Some(
            match self
                .tables
                .probe_wdl_after_zeroing(&to_shakmaty(board)?)
                .ok()?
            {
                Wdl::Loss => Verdict::Loss,
                Wdl::Win => Verdict::Win,
                Wdl::BlessedLoss | Wdl::Draw | Wdl::CursedWin => Verdict::Draw,
            },
        )
    }

    /// The moves among `moves` that keep the best result, and that result.
    /// Whichever of them is played each time, a win is reached before a repetition or the fifty-move rule.
    pub fn best_moves(&self, position: &Position, moves: &[Move]) -> Option<(Vec<Move>, Verdict)> {
        let root = position.board();
        let outlooks: Vec<_> = moves
            .iter()
            .map(|&mv| self.outlook(&position.board_after(mv)))
            .collect::<Option<_>>()?;
        let spare = if position.has_repeated() {
            0
        } else {
            SAFE_PLIES - i32::from(root.halfmoves)
        };
        let cost = |&(result, plies): &(AmbiguousWdl, i32)| {
            (
                result,
                if result < AmbiguousWdl::Draw {
                    plies.max(spare)
                } else {
                    -plies
                },
            )
        };
        let least = outlooks.iter().map(cost).min()?;
        let best = moves
            .iter()
            .zip(&outlooks)
            .filter(|(_, outlook)| cost(outlook) == least);
        let verdict = match least.0 {
            AmbiguousWdl::Loss | AmbiguousWdl::MaybeLoss => Verdict::Win,
            AmbiguousWdl::Win | AmbiguousWdl::MaybeWin => Verdict::Loss,
            _ => Verdict::Draw,
        };
        Some((best.map(|(&mv, _)| mv).collect(), verdict))
    }

    /// The opponent's result after our move, and the plies from there to the next capture, pawn move or mate.
    fn outlook(&self, after: &Board) -> Option<(AmbiguousWdl, i32)> {
        let position = to_shakmaty(after)?;
        if shakmaty::Position::is_checkmate(&position) {
            return Some((AmbiguousWdl::Loss, -1));
        }
        let distance = self.tables.probe_dtz(&position).ok()?;
        let plies = if after.halfmoves == 0 {
            0
        } else {
            distance.ignore_rounding().0.abs()
        };
        Some((
            AmbiguousWdl::from_dtz_and_halfmoves(distance, after.halfmoves.into()),
            plies,
        ))
    }
}

fn to_shakmaty(board: &Board) -> Option<Chess> {
    let roles = ByRole::new_with(|role| board.role(Role::ALL[role as usize - 1]).into());
    let colors = ByColor {
        white: board.side(Color::White).into(),
        black: board.side(Color::Black).into(),
    };
    let setup = Setup {
        board: shakmaty::Board::try_from_bitboards(roles, colors).ok()?,
        turn: shakmaty::Color::from_white(board.turn == Color::White),
        ep_square: board
            .en_passant_target()
            .map(|square| shakmaty::Square::new(square.index() as u32)),
        ..Setup::empty()
    };
    Chess::from_setup(setup, CastlingMode::Standard)
        .map_or_else(|error| error.ignore_impossible_check().ok(), Some)
}
