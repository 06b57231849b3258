//! The quiet move that a game played in a position, as the move network learns from it.

use arrayvec::ArrayVec;

use super::diagram::Diagram;
use crate::board::{Board, MAX_MOVES, Move, Square};
use crate::cpu::{Cpu, Path, Portable, dispatch};
use crate::eval::policy::{Policy, Sight, TRAITS};

/// A quiet move.
#[derive(Clone, Copy)]
pub struct Played {
    /// Castling is the king taking its own rook.
    squares: [u8; 2],
}

/// A diagram and the move that was played in it, packed as they wait on disk.
#[derive(Clone, Copy)]
pub struct Choice(pub [u8; 32]);

/// The rows of the move network that a [`Choice`] uses.
#[derive(Default)]
pub struct Question {
    /// The rows of the men and the cues.
    pub inputs: Vec<u16>,
    /// The traits of each quiet move.
    pub moves: Vec<[usize; TRAITS]>,
    /// The index of the played move among them.
    pub played: usize,
}

impl Played {
    /// Gives `None` unless the move is quiet, and is not an answer to a check.
    pub fn new(position: &impl shakmaty::Position, played: shakmaty::Move) -> Option<Played> {
        if played.is_capture() || played.is_promotion() || position.is_check() {
            return None;
        }
        Some(Played {
            squares: [played.from()? as u8, played.to() as u8],
        })
    }
}

impl Choice {
    pub fn new(diagram: Diagram, played: Played) -> Choice {
        let mut bytes = [0; 32];
        bytes[..27].copy_from_slice(&diagram.to_bytes());
        bytes[27..29].copy_from_slice(&played.squares);
        Choice(bytes)
    }

    /// Fills in the question again.
    pub fn ask(&self, question: &mut Question) {
        let board = self.board();
        let played = Move::new(Square::new(self.0[27]), Square::new(self.0[28]));
        dispatch!(Path::chosen(), cpu => cpu.run(
            #[inline(always)]
            || question.fill(cpu, &board, played)
        ));
    }

    /// The engine's rarity for each move, in the order of a question's moves.
    pub fn rarities(&self, policy: &Policy) -> Vec<i32> {
        let cpu = Portable::new();
        let board = self.board();
        let moves = quiet_moves(cpu, &board);
        policy.rarities(cpu, &board, moves.into_iter()).to_vec()
    }

    fn board(&self) -> Board {
        let diagram = self.0.first_chunk().expect("it begins with its diagram");
        Diagram::from_bytes(diagram).board().ready_to_move()
    }
}

impl Question {
    #[inline(always)]
    fn fill(&mut self, cpu: impl Cpu, board: &Board, played: Move) {
        let sight = Sight::new(cpu, board);
        self.inputs.clear();
        self.inputs.extend_from_slice(&sight.men);
        self.inputs.extend_from_slice(&sight.cues);
        self.moves.clear();
        for mv in quiet_moves(cpu, board) {
            if mv.squares() == played.squares() {
                self.played = self.moves.len();
            }
            self.moves.push(sight.survey.traits(cpu, mv));
        }
    }
}

#[inline(always)]
fn quiet_moves(cpu: impl Cpu, board: &Board) -> ArrayVec<Move, MAX_MOVES> {
    let mut moves = ArrayVec::new();
    board.generate::<false, true>(cpu, &mut moves);
    moves
}
