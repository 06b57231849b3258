//! Finds the games that a campaign has played before.

use evobook_game::{GameRecord, PositionKey, Rng, job::Game};
use serde::{Deserialize, Serialize};

/// Each checkpoint stores the remembered games, so a long campaign remembers only a sample of them.
const MAX_REMEMBERED: usize = 2_048;
/// An ended one keeps fewer, in case it is extended.
const REMEMBERED_AFTER_THE_END: usize = 128;

/// A fair sample of the games so far. It has all of them at first, and is halved whenever it is full.
///
/// A campaign without repeats is never told of one, and the count for any other is right on average.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenGames {
    /// The games of the sample, sorted. Each occurs as often as it was drawn.
    sample: Vec<u64>,
    halvings: u32,
    games: u64,
}

/// Equal for games with the same moves from the same position, whose subjects have the same colour.
pub fn game_key(game: &Game, record: &GameRecord) -> u64 {
    let start = game.opening.position().unwrap_or_default();
    let start = PositionKey::of(&start).short();
    let mut key = Rng::stream(start, game.white_is_subject.into()).next_u64();
    for ply in &record.plies {
        key = Rng::stream(key, ply.played.0.into()).next_u64();
    }
    key
}

impl SeenGames {
    /// Notes a game, and gives the number of earlier ones that were the same.
    pub fn add(&mut self, key: u64) -> u64 {
        let first = self.sample.partition_point(|&known| known < key);
        let end = self.sample.partition_point(|&known| known <= key);
        let earlier = ((end - first) as u64) << self.halvings;
        // A recount must draw the same sample.
        let mut rng = Rng::stream(key, self.games);
        self.games += 1;
        if rng.below(1 << self.halvings) == 0 {
            self.sample.insert(end, key);
        }
        if self.sample.len() > MAX_REMEMBERED {
            self.halve(&mut rng);
        }
        earlier
    }

    pub fn thin_out(&mut self) {
        let mut rng = Rng::new(self.games);
        while self.sample.len() > REMEMBERED_AFTER_THE_END {
            self.halve(&mut rng);
        }
    }

    fn halve(&mut self, rng: &mut Rng) {
        self.sample.retain(|_| rng.below(2) == 0);
        self.halvings += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.games == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn twins(keys: impl Iterator<Item = u64>) -> u64 {
        let mut seen = SeenGames::default();
        let twins = keys.map(|key| seen.add(key)).sum();
        assert!(seen.sample.len() <= MAX_REMEMBERED);
        twins
    }

    #[test]
    fn a_short_campaign_is_counted_exactly_and_a_long_one_closely() {
        assert_eq!(twins((0..24).map(|game| game % 6)), 6 * 6);
        assert_eq!(twins(0..100_000), 0);
        let three_laps = twins((0..60_000).map(|game| game % 20_000));
        assert!((54_000..66_000).contains(&three_laps), "{three_laps}");
    }
}
