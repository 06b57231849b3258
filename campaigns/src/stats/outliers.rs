//! Finds a contributor whose games differ from everyone else's in the same campaign by more than chance allows.

use std::f64::consts::SQRT_2;

use super::{Pentanomial, repeats::log_choose};

/// An honest contributor is taken for an outlier this seldom, as in fishtest. Among many it is rarer still, so that
/// any of them is in no more than the second share of campaigns.
const CHANCE_FOR_ONE: f64 = 0.001;
const CHANCE_FOR_ANY: f64 = 0.004;
/// The mean of fewer pairs is not yet normal.
const MIN_PAIRS: u64 = 20;
/// Fewer losses on time, as a share of a contributor's games, hardly move a score.
const HARMLESS_TIME_LOSSES: f64 = 0.01;

/// One contributor's games.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub pairs: Pentanomial,
    /// The losses on time by either engine.
    pub time_losses: u64,
    /// A trusted contributor's games are a standard for the others, and are never taken out.
    pub is_trusted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deviation {
    Score,
    TimeLosses,
}

/// How many standard deviations the score of `own` lies above that of the rest of `all`. None with too few pairs.
pub fn residual(own: Pentanomial, all: Pentanomial) -> Option<f64> {
    let others = all.without(own);
    if own.pairs().min(others.pairs()) < MIN_PAIRS {
        return None;
    }
    let (_, common_variance) = all.score_and_variance();
    // A slower machine may have fewer draws, and so a wider spread than the others.
    let [(own_score, own_doubt), (others_score, others_doubt)] = [own, others].map(|pairs| {
        let (score, variance) = pairs.score_and_variance();
        (score, variance.max(common_variance) / pairs.pairs() as f64)
    });
    (common_variance > 0.0).then(|| (own_score - others_score) / (own_doubt + others_doubt).sqrt())
}

/// The place of the one that differs most, if any differs too much. The rest must be judged again without it.
pub fn outlier(parts: &[Part]) -> Option<(usize, Deviation)> {
    let mut all = Part::default();
    for part in parts {
        all.pairs += part.pairs;
        all.time_losses += part.time_losses;
    }
    let mut least_chance = CHANCE_FOR_ONE.min(CHANCE_FOR_ANY / parts.len() as f64);
    let mut found = None;
    for (place, part) in parts.iter().enumerate() {
        if part.is_trusted {
            continue;
        }
        let mut by_score =
            residual(part.pairs, all.pairs).map(|residual| libm::erfc(residual.abs() / SQRT_2));
        // With two contributors, each is as far from the other.
        // Most changes are worth little, so the more level score is believed.
        if let [first, second] = parts {
            let other = if place == 0 { second } else { first };
            by_score = by_score.filter(|_| other.is_trusted || imbalance(part) > imbalance(other));
        }
        for (chance, deviation) in [
            (by_score, Deviation::Score),
            (chance_of_its_time_losses(part, &all), Deviation::TimeLosses),
        ] {
            if let Some(chance) = chance.filter(|&chance| chance < least_chance) {
                least_chance = chance;
                found = Some((place, deviation));
            }
        }
    }
    found
}

/// The chance of at least `successes` in this many tries.
pub(crate) fn binomial_tail(successes: u64, tries: u64, chance: f64) -> f64 {
    let mut sum = 0.0;
    for count in successes..=tries {
        let ways = log_choose(tries, count);
        sum += libm::exp(
            ways + count as f64 * libm::log(chance) + (tries - count) as f64 * libm::log1p(-chance),
        );
    }
    sum
}

fn imbalance(part: &Part) -> f64 {
    let (score, _) = part.pairs.score_and_variance();
    (score - 0.5).abs()
}

fn chance_of_its_time_losses(part: &Part, all: &Part) -> Option<f64> {
    let share = part.pairs.pairs() as f64 / all.pairs.pairs() as f64;
    let is_harmful =
        part.time_losses as f64 > HARMLESS_TIME_LOSSES * 2.0 * part.pairs.pairs() as f64;
    (is_harmful && share < 1.0).then(|| binomial_tail(part.time_losses, all.time_losses, share))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEVEL: Part = part([10, 100, 280, 100, 10], 0);
    const SHIFTED: Part = part([2, 30, 140, 70, 8], 0);

    const fn part(pairs: [u64; 5], time_losses: u64) -> Part {
        Part {
            pairs: Pentanomial(pairs),
            time_losses,
            is_trusted: false,
        }
    }

    #[test]
    fn the_one_that_differs_is_found_unless_it_is_trusted() {
        assert_eq!(outlier(&[LEVEL, LEVEL]), None);
        assert_eq!(outlier(&[SHIFTED]), None);
        assert_eq!(
            outlier(&[LEVEL, SHIFTED, LEVEL]),
            Some((1, Deviation::Score))
        );
        assert_eq!(outlier(&[LEVEL, SHIFTED]), Some((1, Deviation::Score)));
        let trusted = Part {
            is_trusted: true,
            ..SHIFTED
        };
        assert_eq!(outlier(&[LEVEL, trusted]), Some((0, Deviation::Score)));
    }

    #[test]
    fn losses_on_time_count_against_a_machine_only_where_the_others_have_fewer() {
        let flagging = |time_losses| Part {
            time_losses,
            ..LEVEL
        };
        assert_eq!(
            outlier(&[flagging(1), flagging(30)]),
            Some((1, Deviation::TimeLosses))
        );
        assert_eq!(outlier(&[flagging(25), flagging(30)]), None);
        assert_eq!(outlier(&[flagging(0), flagging(10)]), None);
        assert!((binomial_tail(9, 10, 0.5) - 11.0 / 1_024.0).abs() < 1e-12);
    }
}
