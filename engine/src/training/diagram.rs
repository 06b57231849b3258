//! A position as the evaluation learns from it.

use crate::board::{Bitboard, Board, Color, Piece, Role, Square, Squares};
use crate::cpu::Portable;
use crate::eval::network::{Accumulators, Cues, Kernel, Network, View, output_row};
use crate::eval::{self, Evaluator};
use crate::weights;

/// The number of hand-written weights.
pub const WEIGHTS: usize = weights::COUNT;

/// The men and the side to move, packed so that memory holds many millions.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Diagram {
    occupied: Bitboard,
    /// Four bits for each occupied square, in order.
    pieces: u128,
    kings: [Square; 2],
    turn: Color,
}

/// The hand-written evaluation, for the side to move, is `scale` times the sum of each count times its
/// weight. A weight is `phase` parts its middlegame value and the rest its endgame value.
pub struct Terms {
    pub counts: [i32; WEIGHTS],
    pub phase: f32,
    pub scale: f32,
}

/// The rows that a network uses for a position's men: the side to move's first.
pub struct Inputs {
    pub rows: [[u16; 32]; 2],
    pub men: usize,
    pub output_row: usize,
}

/// Evaluates diagrams as the search does, in centipawns for the side to move.
pub struct Judge(Evaluator);

impl Diagram {
    /// The diagram of a position, or `None` if it has more than 32 men.
    pub fn new(position: &impl shakmaty::Position) -> Option<Diagram> {
        let board = position.board();
        let color = |color: shakmaty::Color| color.fold_wb(Color::White, Color::Black);
        let king = |color| board.king_of(color).map(|square| Square::new(square as u8));
        let pieces = board
            .occupied()
            .into_iter()
            .rev()
            .filter_map(|square| board.piece_at(square));
        let code = |piece: shakmaty::Piece| {
            Piece::new(color(piece.color), Role::ALL[piece.role as usize - 1])
        };
        (board.occupied().count() <= 32).then_some(Diagram {
            occupied: board.occupied().into(),
            pieces: pieces.fold(0, |bits, piece| bits << 4 | code(piece).index() as u128),
            kings: [king(shakmaty::Color::White)?, king(shakmaty::Color::Black)?],
            turn: color(position.turn()),
        })
    }

    pub fn to_bytes(self) -> [u8; 27] {
        let mut bytes = [0; 27];
        bytes[..8].copy_from_slice(&{ self.occupied }.to_le_bytes());
        bytes[8..24].copy_from_slice(&{ self.pieces }.to_le_bytes());
        bytes[24..].copy_from_slice(&[
            self.kings[0].index() as u8,
            self.kings[1].index() as u8,
            self.turn as u8,
        ]);
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8; 27]) -> Diagram {
        Diagram {
            occupied: u64::from_le_bytes(std::array::from_fn(|at| bytes[at])),
            pieces: u128::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])),
            kings: [bytes[24], bytes[25]].map(|square| Square::new(square % 64)),
            turn: if bytes[26] == Color::White as u8 {
                Color::White
            } else {
                Color::Black
            },
        }
    }

    #[inline(always)]
    pub fn inputs(&self) -> Inputs {
        let views = [self.turn, !self.turn].map(|side| View::new(side, self.kings[side as usize]));
        let mut rows = [[0; 32]; 2];
        for (at, (piece, square)) in self.men().enumerate() {
            rows[0][at] = views[0].row(piece, square) as u16;
            rows[1][at] = views[1].row(piece, square) as u16;
        }
        Inputs {
            rows,
            men: self.occupied.count_ones() as usize,
            output_row: output_row(self.occupied),
        }
    }

    pub fn cues(&self) -> Cues {
        eval::cues_of(&self.board())
    }

    pub fn terms(&self) -> Terms {
        let board = self.board();
        let counts = eval::features(&board);
        let (phase, scale) = eval::proportions(&board, &counts);
        Terms {
            counts: counts.map(|count| count * eval::sign(&board)),
            phase,
            scale,
        }
    }

    /// How much of the network's output counts here, with `value` for the side to move; `None` if the
    /// engine does not ask the network.
    pub fn network_share(&self, value: i32) -> Option<f32> {
        let board = self.board();
        eval::suits_network(&board).then(|| eval::share(&board, eval::sign(&board) * value))
    }

    #[inline(always)]
    fn men(&self) -> impl Iterator<Item = (Piece, Square)> {
        let mut pieces = self.pieces;
        Squares(self.occupied).map(move |square| {
            let piece = Piece::from_index(pieces as u8 & 15);
            pieces >>= 4;
            (piece, square)
        })
    }

    pub(super) fn board(&self) -> Board {
        Board::of_men(self.men(), self.turn)
    }
}

impl Judge {
    pub fn new(network: Option<Network>) -> Judge {
        Judge(Evaluator::new(network.map(|network| {
            Accumulators::new(network.into(), Kernel::chosen())
        })))
    }

    pub fn evaluate(&mut self, diagram: &Diagram) -> i32 {
        self.0.evaluate(Portable::new(), &diagram.board())
    }
}

/// The hand-written weights that this engine was built with, as (middlegame, endgame).
pub fn current_weights() -> [[i32; 2]; WEIGHTS] {
    weights::WEIGHTS.map(|weight| [weight.middlegame(), weight.endgame()])
}
