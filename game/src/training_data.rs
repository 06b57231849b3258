//! Games as trainers of networks read them. The layouts are those of the `viriformat` and `bulletformat` crates.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use shakmaty::{Bitboard, Board, Chess, Color, EnPassantMode, Move, Position};

use crate::{GameRecord, Opening, Score, notation};

/// Above any filter's limit, so that a trainer passes the position over.
const NO_SCORE: i16 = i16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// `FEN | centipawns | result`, from White's side.
    Text,
    /// Whole games, which their reader filters.
    Viriformat,
    Bullet,
}

/// Which positions are written. One whose score is a mate never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// The first ply that is written. It is counted from the start of the game, by the move number.
    pub min_ply: u32,
    pub max_centipawns: u16,
    pub min_men: u8,
    /// Whether to keep the positions in check, and those whose best move is a capture or a promotion.
    pub keeps_noisy: bool,
}

struct Searched {
    position: Chess,
    played: Move,
    /// The score, from White's side.
    score: Option<Score>,
}

/// A game that was lost by a fault has no true result, and gives nothing.
pub fn write(
    out: &mut impl Write,
    format: Format,
    filter: Filter,
    opening: &Opening,
    record: &GameRecord,
) -> io::Result<()> {
    if record.verdict.ending.is_fault() {
        return Ok(());
    }
    let steps = steps(opening, record)?;
    let half_points = record.verdict.outcome.half_points(Color::White);
    let mut kept = steps
        .iter()
        .filter_map(|step| Some((&step.position, filter.score_of(step)?)));
    match format {
        Format::Viriformat => out.write_all(&viriformat(&steps, half_points)),
        Format::Bullet => kept
            .try_for_each(|(position, score)| out.write_all(&bullet(position, score, half_points))),
        Format::Text => {
            let fen = if opening.chess960 {
                notation::shredder_fen
            } else {
                notation::fen
            };
            let result = f32::from(half_points) / 2.0;
            kept.try_for_each(|(position, score)| {
                writeln!(out, "{} | {score} | {result:.1}", fen(position))
            })
        }
    }
}

impl Filter {
    fn score_of(
        &self,
        Searched {
            position,
            played,
            score,
        }: &Searched,
    ) -> Option<i16> {
        let Score::Cp(centipawns) = (*score)? else {
            return None;
        };
        let ply = 2 * (position.fullmoves().get() - 1) + u32::from(position.turn().is_black());
        let is_noisy = position.is_check() || played.is_capture() || played.is_promotion();
        let is_kept = ply >= self.min_ply
            && centipawns.unsigned_abs() <= self.max_centipawns
            && position.board().occupied().count() >= self.min_men.into()
            && (self.keeps_noisy || !is_noisy);
        is_kept.then_some(centipawns)
    }
}

/// The game's steps, from the first move that has a score.
fn steps(opening: &Opening, record: &GameRecord) -> io::Result<Vec<Searched>> {
    let mut position = opening.position().map_err(io::Error::other)?;
    let mut steps = Vec::new();
    for ply in &record.plies {
        let played = ply
            .played
            .legal_in(&position)
            .ok_or_else(|| io::Error::other("a stored move is illegal"))?;
        let score = ply.score.map(|score| match (position.turn(), score) {
            (Color::White, score) => score,
            (_, Score::Cp(centipawns)) => Score::Cp(centipawns.saturating_neg()),
            (_, Score::Mate(moves)) => Score::Mate(moves.saturating_neg()),
        });
        if score.is_some() || !steps.is_empty() {
            steps.push(Searched {
                position: position.clone(),
                played,
                score,
            });
        }
        position.play_unchecked(played);
    }
    Ok(steps)
}

fn viriformat(steps: &[Searched], half_points: u8) -> Vec<u8> {
    let Some(Searched {
        position: start, ..
    }) = steps.first()
    else {
        return Vec::new();
    };
    let mut bytes = men(start.board(), start.castles().castling_rights());
    let en_passant = start.ep_square(EnPassantMode::Legal).map_or(64, u8::from);
    bytes.extend([
        en_passant | u8::from(start.turn().is_black()) << 7,
        start.halfmoves().min(255) as u8,
    ]);
    bytes.extend((start.fullmoves().get().min(u16::MAX.into()) as u16).to_le_bytes());
    bytes.extend([0, 0, half_points, 0]);
    for Searched { played, score, .. } in steps {
        let kind = match played {
            Move::EnPassant { .. } => 1 << 2,
            Move::Castle { .. } => 2 << 2,
            other => other
                .promotion()
                .map_or(0, |role| 3 << 2 | (role as u16 - 2)),
        };
        let squares = played.from().map_or(0, u16::from) | u16::from(played.to()) << 6;
        let score = match *score {
            Some(Score::Cp(centipawns)) => centipawns,
            Some(Score::Mate(..0)) => -NO_SCORE,
            _ => NO_SCORE,
        };
        bytes.extend([(squares | kind << 12).to_le_bytes(), score.to_le_bytes()].as_flattened());
    }
    bytes.extend([0; 4]);
    bytes
}

/// Writes a position in bullet's format, in which everything is seen from the mover's side.
fn bullet(position: &Chess, mut score: i16, mut half_points: u8) -> Vec<u8> {
    let mut board = position.board().clone();
    if position.turn().is_black() {
        board.mirror();
        score = score.saturating_neg();
        half_points = 2 - half_points;
    }
    let king = |color| board.king_of(color).map_or(0, u8::from);
    let mut bytes = men(&board, Bitboard::EMPTY);
    bytes.extend(score.to_le_bytes());
    bytes.extend([
        half_points,
        king(Color::White),
        king(Color::Black) ^ 56,
        0,
        0,
        0,
    ]);
    bytes
}

/// The occupied squares, and four bits for the man on each.
fn men(board: &Board, castling_rooks: Bitboard) -> Vec<u8> {
    let mut codes = 0_u128;
    for (index, (square, piece)) in board.iter().enumerate().take(32) {
        let role = if castling_rooks.contains(square) {
            6
        } else {
            piece.role as u128 - 1
        };
        codes |= (role | u128::from(piece.color.is_black()) << 3) << (4 * index);
    }
    [&board.occupied().0.to_le_bytes()[..], &codes.to_le_bytes()].concat()
}
