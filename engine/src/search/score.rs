//! Scores: inside the search, centipawns for the side to move, with mates counted down from [`MATE`].

use crate::tablebase::Verdict;

/// No line is searched further from the root than this.
pub const MAX_PLY: usize = 120;
pub const DRAW: i32 = 0;
pub const MATE: i32 = 32_000;
pub const INFINITE: i32 = MATE + 1;
/// Scores at least this large are mates.
pub const MATE_BOUND: i32 = MATE - 2 * MAX_PLY as i32;
/// A position that the tables say is won, counted down from the root as mates are.
pub const TABLEBASE_WIN: i32 = MATE_BOUND - 1;
/// Scores at least this large are mates or tablebase wins.
pub const DECISIVE: i32 = TABLEBASE_WIN - 2 * MAX_PLY as i32;
/// How a tablebase win is reported.
const WON_CENTIPAWNS: i32 = 20_000;
/// Stands for the evaluation of a position in check, which has none.
pub const NO_EVAL: i32 = -INFINITE;

/// The value of a line for the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// Hundredths of a pawn.
    Centipawns(i32),
    /// Mate in this many moves; negative if the side to move is mated.
    Mate(i32),
}

impl Score {
    pub(crate) fn from_internal(score: i32) -> Score {
        match score {
            MATE_BOUND.. => Score::Mate((MATE - score + 1) / 2),
            _ if is_mate(score) => Score::Mate(-((MATE + score + 1) / 2)),
            _ if is_decisive(score) => {
                Score::Centipawns(score.signum() * (WON_CENTIPAWNS - TABLEBASE_WIN + score.abs()))
            }
            _ => Score::Centipawns(score),
        }
    }
}

#[inline(always)]
pub fn is_decisive(score: i32) -> bool {
    score.abs() >= DECISIVE
}

pub fn is_mate(score: i32) -> bool {
    score.abs() >= MATE_BOUND
}

pub fn of_verdict(verdict: Verdict, ply: usize) -> i32 {
    match verdict {
        Verdict::Loss => ply as i32 - TABLEBASE_WIN,
        Verdict::Draw => DRAW,
        Verdict::Win => TABLEBASE_WIN - ply as i32,
    }
}

#[inline(always)]
pub fn mated_at(ply: usize) -> i32 {
    ply as i32 - MATE
}
