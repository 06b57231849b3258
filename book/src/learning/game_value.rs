//! What one game says of its opening, as White's share of the point.

use evobook_game::{Ending, GameRecord};
use shakmaty::Color;

use super::fitted::share_in_a_game;

/// How much of the later estimate survives each step back through a whole game.
const DECAY: f64 = 0.95;

pub(super) fn of_result(record: &GameRecord) -> f64 {
    f64::from(record.verdict.outcome.half_points(Color::White)) / 2.0
}

/// The result, in part steadied by the engines' scores from ply `from` on, so that a late blunder is not all blamed
/// on the first moves.
pub(super) fn of_whole_game(
    record: &GameRecord,
    first_mover: Color,
    from: usize,
    share_of_the_result: f64,
) -> f64 {
    let result = of_result(record);
    let mut steadied = result;
    for (_, score) in scores(record, first_mover)
        .rev()
        .take_while(|&(ply, _)| ply >= from)
    {
        steadied = DECAY * steadied + (1.0 - DECAY) * score;
    }
    share_of_the_result * result + (1.0 - share_of_the_result) * steadied
}

/// The mean of the last two scores, one of each side. None if the engines gave none, or one of them failed.
pub(super) fn of_short_game(record: &GameRecord, first_mover: Color) -> Option<f64> {
    match record.verdict.ending {
        Ending::MoveCap => {
            let mut latest = scores(record, first_mover).rev();
            let (_, last) = latest.next()?;
            let (_, before) = latest.next()?;
            Some((last + before) / 2.0)
        }
        ending if ending.is_fault() => None,
        _ => Some(of_result(record)),
    }
}

/// A hash that is the same for two games with the same moves.
pub(super) fn identity(record: &GameRecord) -> u32 {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut hasher = 0u64;
    for ply in &record.plies {
        hasher = (hasher ^ u64::from(ply.played.0))
            .wrapping_mul(MIXER)
            .rotate_left(29);
    }
    (hasher >> 32) as u32 ^ hasher as u32
}

/// The engines' scores as White's share of the point, each with its ply.
fn scores(
    record: &GameRecord,
    first_mover: Color,
) -> impl DoubleEndedIterator<Item = (usize, f64)> {
    let plies = record.plies.iter().enumerate();
    plies.filter_map(move |(index, ply)| {
        let for_mover = share_in_a_game(ply.score?);
        let mover = first_mover ^ (index % 2 == 1);
        Some((index, mover.fold_wb(for_mover, 1.0 - for_mover)))
    })
}
