//! Weaker play, for sparring: a short search, with errors in its evaluation.

/// What holds the engine to a rating.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handicap {
    pub nodes: u64,
    /// The largest error, in centipawns.
    pub noise: i32,
}

/// The middle two play as Stockfish does at that `UCI_Elo`, and the outer two 400 from them in self-play.
/// Ratings between are interpolated.
const STEPS: [(u32, Handicap); 4] = [
    (
        1_000,
        Handicap {
            nodes: 155,
            noise: 460,
        },
    ),
    (
        1_400,
        Handicap {
            nodes: 210,
            noise: 318,
        },
    ),
    (
        1_800,
        Handicap {
            nodes: 375,
            noise: 142,
        },
    ),
    (
        2_200,
        Handicap {
            nodes: 490,
            noise: 80,
        },
    ),
];
pub const MIN_ELO: u32 = STEPS[0].0;
pub const MAX_ELO: u32 = STEPS[STEPS.len() - 1].0;

impl Handicap {
    pub fn for_elo(elo: u32) -> Handicap {
        let above = STEPS
            .partition_point(|&(step, _)| step < elo)
            .clamp(1, STEPS.len() - 1);
        let (low, weak) = STEPS[above - 1];
        let (high, strong) = STEPS[above];
        let between = |weak: i64, strong: i64| {
            weak + (strong - weak) * i64::from(elo - low) / i64::from(high - low)
        };
        Handicap {
            nodes: between(weak.nodes as i64, strong.nodes as i64) as u64,
            noise: between(weak.noise.into(), strong.noise.into()) as i32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_higher_rating_searches_no_less_and_errs_no_more() {
        for elo in MIN_ELO..MAX_ELO {
            let weak = Handicap::for_elo(elo);
            let strong = Handicap::for_elo(elo + 1);
            assert!(
                weak.nodes <= strong.nodes && weak.noise >= strong.noise,
                "{elo}"
            );
        }
        assert_eq!(STEPS.map(|(elo, _)| (elo, Handicap::for_elo(elo))), STEPS);
    }
}
