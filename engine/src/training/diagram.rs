//! A position as the evaluation learns from it.

use crate::board::{Bitboard, Board, Color, Piece, Role, Square, Squares};
use crate::cpu::{Cpu, Path, dispatch};
use crate::eval::network::{Accumulators, Network, ROWS, Structure, View, output_row};
use crate::eval::{self, Evaluator};
use crate::weights;

/// The number of hand-written weights.
pub const WEIGHTS: usize = weights::COUNT;

/// The men, the rights to castle and the side to move, packed so that memory holds many millions.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Diagram {
    occupied: Bitboard,
    /// Four bits for each occupied square, in order.
    pieces: u128,
    /// The files of White's and Black's rooks that may castle, as a bit each.
    castling_files: [u8; 2],
    turn: Color,
}

/// The hand-written evaluation, for the side to move, is `scale` times the sum of each count times its
/// weight. A weight is `phase` parts its middlegame value and the rest its endgame value.
pub struct Terms {
    pub counts: [i32; WEIGHTS],
    pub phase: f32,
    pub scale: f32,
}

/// The rows that a network uses for a position, and what becomes of its output.
#[derive(Default)]
pub struct Inputs {
    /// The rows that each side adds, the side to move's first. Fine rows are numbered on from [`ROWS`].
    pub rows: [Vec<u16>; 2],
    pub output_row: usize,
    /// The mover's centipawns by the hand-written terms, to which the output is added.
    pub hand_written: i32,
    /// The share of that total which counts if it favours the mover, and if it does not.
    pub shares: [f32; 2],
}

/// Evaluates diagrams as the search does, in centipawns for the side to move.
pub struct Judge(Evaluator);

impl Diagram {
    /// The diagram of a position, or `None` if it has more than 32 men.
    pub fn new(position: &impl shakmaty::Position) -> Option<Diagram> {
        let board = position.board();
        let color = |color: shakmaty::Color| color.fold_wb(Color::White, Color::Black);
        let rooks = u64::from(position.castles().castling_rights());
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
            castling_files: [rooks as u8, (rooks >> 56) as u8],
            turn: color(position.turn()),
        })
    }

    pub fn to_bytes(self) -> [u8; 27] {
        let mut bytes = [0; 27];
        bytes[..8].copy_from_slice(&{ self.occupied }.to_le_bytes());
        bytes[8..24].copy_from_slice(&{ self.pieces }.to_le_bytes());
        bytes[24..26].copy_from_slice(&self.castling_files);
        bytes[26] = self.turn as u8;
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8; 27]) -> Diagram {
        Diagram {
            occupied: u64::from_le_bytes(std::array::from_fn(|at| bytes[at])),
            pieces: u128::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])),
            castling_files: [bytes[24], bytes[25]],
            turn: if bytes[26] == Color::White as u8 {
                Color::White
            } else {
                Color::Black
            },
        }
    }

    /// Fills in the inputs again.
    pub fn find_inputs(&self, inputs: &mut Inputs) {
        dispatch!(Path::chosen(), cpu => cpu.run(
            #[inline(always)]
            || inputs.fill(cpu, &self.board())
        ));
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

    /// Whether the engine asks the network about this position.
    pub fn suits_network(&self) -> bool {
        eval::suits_network(&self.board())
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

    #[inline(always)]
    pub(super) fn board(&self) -> Board {
        let [white, black] = self.castling_files.map(Bitboard::from);
        Board::of_men(self.men(), self.turn, white | black << 56)
    }
}

impl Inputs {
    #[inline(always)]
    fn fill(&mut self, cpu: impl Cpu, board: &Board) {
        for (side, rows) in [board.turn, !board.turn].into_iter().zip(&mut self.rows) {
            let view = View::new(side, board.king(side));
            rows.clear();
            for square in Squares(board.occupied()) {
                rows.push(view.row(board.piece_on(square), square) as u16);
            }
            Structure::new(board, side).gather(
                #[inline(always)]
                |row| rows.push((ROWS + row) as u16),
            );
        }
        let movers = &mut self.rows[0];
        let sum = eval::list_inputs(
            cpu,
            board,
            #[inline(always)]
            |row| movers.push(row as u16),
        );
        self.output_row = output_row(board.occupied());
        self.hand_written = sum;
        self.shares = [1, -1].map(|lead| eval::share(board, eval::sign(board) * lead));
    }
}

impl Judge {
    pub fn new(network: Option<Network>) -> Judge {
        Judge(Evaluator::new(
            network.map(|network| Accumulators::new(network.into())),
        ))
    }

    pub fn evaluate(&mut self, diagram: &Diagram) -> i32 {
        dispatch!(Path::chosen(), cpu => self.0.evaluate(cpu, &diagram.board()))
    }
}

/// The hand-written weights that this engine was built with, as (middlegame, endgame).
pub fn current_weights() -> [[i32; 2]; WEIGHTS] {
    weights::WEIGHTS.map(|weight| [weight.middlegame(), weight.endgame()])
}
