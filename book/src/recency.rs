//! The model of a person as an opponent: they play as they have played, and recent games count for more.

use std::collections::BTreeMap;

use evobook_game::Move;

/// A game counts half once a sixth of the player's games in that position are more recent, and at least six are.
const HALF_LIFE_SHARE: f64 = 1.0 / 6.0;
const MIN_HALF_LIFE: f64 = 6.0;

/// The chance of each move, from those that they have made in one position, the latest first. Some is left for a move
/// that they have never made.
pub fn chances(made: &[Move]) -> BTreeMap<Move, f64> {
    let half_life = (made.len() as f64 * HALF_LIFE_SHARE).max(MIN_HALF_LIFE);
    let weights = Vec::from_iter((0..made.len()).map(|age| libm::exp2(-(age as f64) / half_life)));
    let total = weights.iter().sum::<f64>() + 1.0;
    let mut chances = BTreeMap::new();
    for (&played, weight) in made.iter().zip(weights) {
        *chances.entry(played).or_default() += weight / total;
    }
    chances
}
