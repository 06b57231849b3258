//! The evaluation: tapered hand-written terms, and a [`network`] that corrects some or all of them. The terms only name a
//! weight and a count to a [`TermSink`]: the search's sink adds them up, and the trainer's keeps the counts.
//! The [`policy`] judges a position's moves from the same cues as the network.

mod endgame;
mod findings;
#[allow(missing_docs, reason = "it is public only to the trainer")]
pub mod network;
mod pawns;
mod pieces;
#[allow(missing_docs, reason = "it is public only to the trainer")]
pub mod policy;
#[cfg(test)]
mod tests;

use crate::board::{Bitboard, Board, Color, Role, Square, Squares, count, several};
use crate::cpu::{Cpu, Portable};
use crate::weights::{COUNT, MATERIAL, Pair, TEMPO, WEIGHTS, piece_square};
use findings::{Findings, Reach};
use network::{Accumulators, Base, MAX_CORRECTION, cues, details};
use pawns::PawnCache;

/// No evaluation is larger, which keeps them all clear of decisive scores.
pub const LIMIT: i32 = 15_000;
/// The phase with all pieces on the board; with none it is 0.
const OPENING: i32 = 24;

/// What one thread evaluates with. Its caches change no result.
pub struct Evaluator {
    pawns: PawnCache,
    network: Option<Accumulators>,
    /// Kept only to spare each evaluation the clearing of it.
    reach: Reach,
}

impl Evaluator {
    pub fn new(network: Option<Accumulators>) -> Evaluator {
        Evaluator {
            pawns: PawnCache::new(),
            network,
            reach: [0; 64],
        }
    }

    /// The board's value in centipawns, for the side to move.
    #[inline(always)]
    pub fn evaluate(&mut self, cpu: impl Cpu, board: &Board) -> i32 {
        cpu.run(
            #[inline(always)]
            || {
                let network = self.network.as_mut().filter(|_| suits_network(board));
                if let Some(network) = &network {
                    network.prefetch_structure(board);
                }
                let findings = match &network {
                    Some(network) if network.base() == Base::Outline => {
                        outline(cpu, board, &mut self.reach)
                    }
                    _ => examine(cpu, board, self.pawns.probe(cpu, board), &mut self.reach),
                };
                let mut value = findings.value;
                if let Some(network) = network {
                    let correction = network.evaluate(cpu, board, &findings);
                    value += correction.clamp(-MAX_CORRECTION, MAX_CORRECTION);
                }
                let scale = endgame::scale(board, sign(board) * value);
                (value * scale / endgame::FULL_SCALE).clamp(-LIMIT, LIMIT)
            },
        )
    }
}

/// Training games are adjudicated before a bare king is hunted down, so there the network would only be noise.
#[inline(always)]
pub fn suits_network(board: &Board) -> bool {
    board.role(Role::Pawn) != 0
        || (several(board.side(Color::White)) && several(board.side(Color::Black)))
}

/// Gives `add` the cues and the details that [`Evaluator::evaluate`] shows a network. The fine rows are numbered after
/// the others. Returns the value of [`Base::Outline`] for the mover.
#[inline(always)]
pub fn list_inputs(cpu: impl Cpu, board: &Board, mut add: impl FnMut(usize)) -> i32 {
    let mut reach = [0; 64];
    let findings = outline(cpu, board, &mut reach);
    cues::gather(cpu, board, &findings, &mut add);
    details::gather(
        cpu,
        board,
        &findings,
        #[inline(always)]
        |row| add(network::ROWS + row),
    );
    findings.value
}

/// Finds what the network needs, and the value of [`Base::Outline`].
#[inline(always)]
fn outline<'a>(cpu: impl Cpu, board: &Board, reach: &'a mut Reach) -> Findings<'a> {
    let passed = pawns::passed(board);
    let attacks = pieces::attacks(cpu, board, reach);
    let mut sum = board.placement;
    sum.add(board.turn, TEMPO, 1);
    endgame::add_terms(board, Color::White, passed, &mut sum);
    endgame::add_terms(board, Color::Black, passed, &mut sum);
    Findings {
        attacks,
        reach,
        passed,
        value: sign(board) * taper(board, sum),
    }
}

/// Finds the same, but with the value of all the terms.
#[inline(always)]
fn examine<'a>(
    cpu: impl Cpu,
    board: &Board,
    pawn_terms: Pair,
    reach: &'a mut Reach,
) -> Findings<'a> {
    let passed = pawns::passed(board);
    let mut tally = Tally {
        sum: pawn_terms.plus(board.placement),
        reach,
    };
    Findings {
        attacks: pieces::add_terms(cpu, board, passed, &mut tally),
        passed,
        value: sign(board) * taper(board, tally.sum),
        reach,
    }
}

/// How often each weight applies: White's count less Black's.
pub fn features(board: &Board) -> [i32; COUNT] {
    let mut counts = [0; COUNT];
    for color in [Color::White, Color::Black] {
        for role in Role::ALL {
            for square in Squares(board.pieces(color, role)) {
                counts.add(color, MATERIAL + role as usize, 1);
                counts.add(color, piece_square(role, square.relative(color)), 1);
            }
        }
    }
    pawns::add_terms(board, &mut counts);
    pieces::add_terms(Portable::new(), board, pawns::passed(board), &mut counts);
    counts
}

/// The middlegame's share of each weight, and the share of their sum that counts.
pub fn proportions(board: &Board, features: &[i32; COUNT]) -> (f32, f32) {
    let terms = WEIGHTS
        .iter()
        .zip(features)
        .map(|(weight, &count)| weight.times(count));
    (
        phase(board) as f32 / OPENING as f32,
        share(board, taper(board, terms.fold(Pair::ZERO, Pair::plus))),
    )
}

/// The share that counts of White's advantage, or Black's if negative.
pub fn share(board: &Board, advantage: i32) -> f32 {
    endgame::scale(board, advantage) as f32 / endgame::FULL_SCALE as f32
}

trait TermSink {
    /// Notes that the weight at `index` applies to `color`, `count` times.
    fn add(&mut self, color: Color, index: usize, count: i32);

    /// Notes the squares that the officer on `from` attacks.
    #[inline(always)]
    fn note_reach(&mut self, _from: Square, _attacks: Bitboard) {}
}

/// Adds the terms up, and keeps each officer's attacks for the network.
struct Tally<'a> {
    sum: Pair,
    reach: &'a mut Reach,
}

impl TermSink for Tally<'_> {
    #[inline(always)]
    fn add(&mut self, color: Color, index: usize, count: i32) {
        self.sum.add(color, index, count);
    }

    #[inline(always)]
    fn note_reach(&mut self, from: Square, attacks: Bitboard) {
        self.reach.note_reach(from, attacks);
    }
}

/// Keeps only the officers' attacks. The compiler then leaves out the work on the terms.
impl TermSink for Reach {
    #[inline(always)]
    fn add(&mut self, _: Color, _: usize, _: i32) {}

    #[inline(always)]
    fn note_reach(&mut self, from: Square, attacks: Bitboard) {
        self[from.index()] = attacks;
    }
}

impl TermSink for Pair {
    #[inline(always)]
    fn add(&mut self, color: Color, index: usize, count: i32) {
        *self += WEIGHTS[index].times(if color == Color::White { count } else { -count });
    }
}

impl TermSink for [i32; COUNT] {
    fn add(&mut self, color: Color, index: usize, count: i32) {
        self[index] += if color == Color::White { count } else { -count };
    }
}

/// Turns White's advantage into the mover's, and back.
#[inline(always)]
pub fn sign(board: &Board) -> i32 {
    if board.turn == Color::White { 1 } else { -1 }
}

#[inline(always)]
fn phase(board: &Board) -> i32 {
    let minors = count(board.role(Role::Knight) | board.role(Role::Bishop));
    (minors + 2 * count(board.role(Role::Rook)) + 4 * count(board.role(Role::Queen))).min(OPENING)
}

#[inline(always)]
fn taper(board: &Board, sum: Pair) -> i32 {
    let phase = phase(board);
    (sum.middlegame() * phase + sum.endgame() * (OPENING - phase)) / OPENING
}
