//! How evenly the sound moves of a position share its weight.
//!
//! Every move that shares it needs its own preparation, and gives up a little of the score. Variety pays most where
//! opponents have prepared, which is in the positions that most games reach. Elsewhere only near ties share.

use super::{
    Rule,
    fitted::{
        CLEAR_LEAD, MIN_SEARCHED, MIN_UNSEARCHED, ODDS_OF_A_RUNNER_UP, SEARCHED_TEMPERATURE,
        SHARE_FOR_A_RUNNER_UP, SURE_LEAD,
    },
};

/// A move's weight falls by the factor e for each temperature by which its Expected lies below the best.
pub(super) struct Spread {
    temperature: f64,
    least_odds: f64,
    runners_up: usize,
}

impl Spread {
    /// `share` of all games reach the position.
    pub fn of_searched(rule: &Rule, share: f64) -> Spread {
        let breadth = rule.variety / Rule::default().variety;
        Spread {
            temperature: rule.variety * SEARCHED_TEMPERATURE,
            least_odds: MIN_SEARCHED,
            runners_up: libm::sqrt(breadth * share / SHARE_FOR_A_RUNNER_UP) as usize,
        }
    }

    pub fn of_unsearched(rule: &Rule) -> Spread {
        Spread {
            temperature: rule.variety,
            least_odds: MIN_UNSEARCHED,
            runners_up: 0,
        }
    }

    /// Whether a move that is so far behind has weight in any position, and not only as a runner-up.
    pub fn is_close(&self, gap: f64) -> bool {
        self.odds(gap) > 0.0
    }

    fn odds(&self, gap: f64) -> f64 {
        let odds = libm::exp(-gap / self.temperature.max(f64::MIN_POSITIVE));
        if odds < self.least_odds { 0.0 } else { odds }
    }

    /// The weight of each move. Each gap is how far a move's Expected lies below the best. The weights sum to 1.
    /// `doubt` is how far the best move's interval reaches below its Expected.
    pub fn weights(&self, gaps: &[f64], doubt: f64) -> Vec<f64> {
        let clear_lead = doubt.clamp(CLEAR_LEAD, SURE_LEAD);
        let mut weights = Vec::from_iter(gaps.iter().map(|&gap| self.odds(gap)));
        let of_the_leaders: f64 = weights.iter().sum();
        for (odds, &gap) in weights.iter_mut().zip(gaps) {
            let better = gaps.iter().filter(|&&other| other < gap).count();
            if (1..=self.runners_up).contains(&better) && gap < clear_lead {
                let least = of_the_leaders * ODDS_OF_A_RUNNER_UP / better as f64;
                *odds = odds.max(least.min(1.0));
            }
        }
        let total: f64 = weights.iter().sum();
        for weight in &mut weights {
            *weight /= total;
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn percents(variety: f64, share: f64, gaps: &[f64]) -> Vec<u32> {
        percents_in_doubt(variety, share, gaps, 0.0)
    }

    fn percents_in_doubt(variety: f64, share: f64, gaps: &[f64], doubt: f64) -> Vec<u32> {
        let rule = Rule {
            variety,
            ..Rule::default()
        };
        let weights = Spread::of_searched(&rule, share).weights(gaps, doubt);
        Vec::from_iter(weights.iter().map(|weight| (100.0 * weight).round() as u32))
    }

    #[test]
    fn a_common_position_keeps_its_runners_up_and_a_rare_one_only_near_ties() {
        let gaps = [0.02, 0.0, 0.03, 0.035];
        assert_eq!(percents(0.01, 1.0, &gaps), [11, 83, 6, 0]);
        assert_eq!(percents(0.01, 0.4, &gaps), [12, 88, 0, 0]);
        assert_eq!(percents(0.01, 0.01, &gaps), [0, 100, 0, 0]);
        assert_eq!(percents(0.01, 0.01, &[0.0, 0.001]), [58, 42]);
        assert_eq!(percents(0.01, 1.0, &[0.0, 0.0, 0.02]), [47, 47, 6]);
    }

    #[test]
    fn runners_up_fall_away_as_the_lead_becomes_sure() {
        let percents = |doubt| percents_in_doubt(0.01, 1.0, &[0.0, 0.04, 0.06], doubt);
        assert_eq!(percents(0.08), [83, 11, 6]);
        assert_eq!(percents(0.05), [88, 12, 0]);
        assert_eq!(percents(0.02), [100, 0, 0]);
    }

    #[test]
    fn a_clear_winner_takes_all_and_so_does_any_without_variety() {
        assert_eq!(percents(0.01, 1.0, &[0.0, 0.06, 0.07]), [100, 0, 0]);
        assert_eq!(percents_in_doubt(0.01, 1.0, &[0.0, 0.1], 0.15), [100, 0]);
        assert_eq!(percents(0.0, 1.0, &[0.0, 0.001, 0.002]), [100, 0, 0]);
    }
}
