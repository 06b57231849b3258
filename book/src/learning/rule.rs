use evobook_game::Score;
use serde::{Deserialize, Serialize};

use super::node::{Edge, Mover, Node, from_fixed, to_fixed};

/// The settings of the learning rule. Values are expected scores in [0, 1] for the side to move.
///
/// The formulas use only basic operations and `libm`, so a ledger replays to the same book on
/// every machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    /// The say of games' results: 0 for none, and up to 1 for twice the usual.
    pub result_weight: f64,
    /// The share of training games in a much-played position that try a promising move, whatever its weight.
    pub exploration: f64,
    /// The temperature of the weights for play: 0 always takes the best move.
    pub variety: f64,
    /// A search for a candidate gets this many times the limit of a game's move.
    pub search_factor: u32,
    /// A position is searched again, four times as long, at this many games and at each fourfold of
    /// it; 0 for never.
    pub deepen_at: u32,
    /// How many of the engine's best replies are prepared for, beside those that were played.
    pub cover: u16,
    /// The book's depth beyond the opening that training starts from.
    pub plies: u16,
    /// A move this many centipawns below the best is still sound.
    pub risk: u16,
    /// The bare result's share of a game's fitness. A replay needs the share that its games were counted with.
    pub result_share: f64,
}

/// Less would hide a weakness that shows only late in a game, where no score near the opening tells of it.
const RESULT_SHARE: f64 = 0.75;
/// A search score counts for as much as this many games.
pub(super) const PRIOR_GAMES: f64 = 16.0;
/// Results have half their full weight at this many games.
const RESULT_HALF_GAMES: f64 = 32.0;
/// The score in centipawns at which the odds are e to 1.
const CENTIPAWN_SCALE: f64 = 160.0;
/// How softly a position's value follows its best candidate.
const BACKUP_TEMPERATURE: f64 = 0.02;

/// A move's value and the number of games behind it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub value: f64,
    pub games: f64,
}

/// A book that only matches have fed replays by these, and so does a plan that omits one. They never change.
impl Default for Rule {
    fn default() -> Rule {
        Rule {
            result_weight: 0.5,
            exploration: 0.3,
            variety: 0.01,
            search_factor: 20,
            deepen_at: 8,
            cover: 5,
            plies: 32,
            risk: 30,
            result_share: 0.2,
        }
    }
}

impl Rule {
    /// These settings, for a campaign that starts now.
    pub fn renewed(self) -> Rule {
        Rule {
            result_share: RESULT_SHARE,
            ..self
        }
    }

    pub fn validate(&self) -> Result<(), String> {
        let settings = [
            ("result-weight", self.result_weight, 0.0..=1.0),
            ("result-share", self.result_share, 0.0..=1.0),
            ("exploration", self.exploration, 0.0..=4.0),
            ("variety", self.variety, 0.0..=1.0),
            ("search-factor", self.search_factor.into(), 1.0..=10_000.0),
            ("cover", self.cover.into(), 0.0..=16.0),
            ("risk", self.risk.into(), 0.0..=1_000.0),
            ("plies", self.plies.into(), 1.0..=200.0),
        ];
        match settings
            .into_iter()
            .find(|(_, value, range)| !range.contains(value))
        {
            Some((name, value, range)) => Err(format!(
                "{name} is {value}: give {} to {}",
                range.start(),
                range.end()
            )),
            None => Ok(()),
        }
    }

    /// The value that a candidate backs up; none for another move.
    pub(crate) fn estimate(&self, edge: &Edge) -> Option<Estimate> {
        let prior = from_fixed(edge.prior?.value);
        let stats = edge.stats(Mover::Chosen);
        let games = f64::from(stats.games);
        let backed = stats.backed.map_or(prior, from_fixed);
        let searched = (PRIOR_GAMES * prior + games * backed) / (PRIOR_GAMES + games);
        let trust = self.result_weight * games / (games + RESULT_HALF_GAMES);
        let value = stats
            .mean_fitness()
            .map_or(searched, |mean| searched + trust * (mean - searched));
        Some(Estimate { value, games })
    }

    /// A position's value for a mover in `mover`; none while nothing is known of it.
    pub(crate) fn value(&self, node: &Node, mover: Mover) -> Option<f64> {
        match mover {
            Mover::Chosen => {
                let estimates = || node.edges.iter().filter_map(|edge| self.estimate(edge));
                let best = estimates()
                    .map(|estimate| estimate.value)
                    .reduce(f64::max)?;
                weighted_mean(estimates().map(|Estimate { value, games }| {
                    (
                        value,
                        (games + 1.0) * libm::exp((value - best) / BACKUP_TEMPERATURE),
                    )
                }))
            }
            // An average and not a minimum: the book prepares for what opponents do play.
            Mover::Met => weighted_mean(node.edges.iter().filter_map(|edge| {
                let stats = edge.stats(Mover::Met);
                let games = f64::from(stats.games);
                match stats.backed {
                    Some(backed) => Some((from_fixed(backed), games)),
                    None => Some((stats.mean_fitness()?, games * self.result_weight)),
                }
            })),
        }
    }
}

pub(crate) fn expected_score(score: Score) -> f64 {
    1.0 / (1.0 + libm::exp(-f64::from(score.centipawns()) / CENTIPAWN_SCALE))
}

fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (sum, total) = values.fold((0.0, 0.0), |(sum, total), (value, weight)| {
        (sum + value * weight, total + weight)
    });
    (total > 0.0).then(|| sum / total)
}

impl Node {
    /// Old values become priors and old counts stay visible, but no old tally is pooled with new ones.
    pub fn enter_era(&mut self, era: u32, rule: &Rule) {
        if self.era == era {
            return;
        }
        for edge in &mut self.edges {
            if let (Some(estimate), Some(prior)) = (rule.estimate(edge), &mut edge.prior) {
                prior.value = to_fixed(estimate.value);
            }
            edge.stats = Default::default();
        }
        (self.era, self.level, self.recorded_at) = (era, 0, 0);
    }
}
