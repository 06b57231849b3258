mod block;
pub(super) mod caveats;

use block::block;
use serde::{Deserialize, Serialize};

use super::{Match, MatchTally, PairingScore};
use crate::{
    kinds::SoFar,
    parts::FaultCounts,
    stats::{Estimate, Evidence, Pairing, Pentanomial, Sprt, Verdict, ratings, widening},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MatchOrTest {
    Match(MatchResults),
    Test(TestResults),
}

/// Two engines, from the first one's side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duel {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub pentanomial: Pentanomial,
    /// The ways to choose two games that are the same game, as in [`Evidence`].
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub twins: u64,
    /// The number of different games that would tell as much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_games: Option<f64>,
    /// Each engine's faults, in the order of the players.
    #[serde(default, skip_serializing_if = "FaultCounts::are_none")]
    pub faults_by_engine: [FaultCounts; 2],
    #[serde(flatten)]
    pub estimate: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchResults {
    /// The result between the two engines, where there are only two.
    #[serde(flatten)]
    pub duel: Option<Duel>,
    /// Each player's standing, in the order of the plan's players.
    pub standings: Vec<Standing>,
    pub history: Vec<HistoryPoint>,
    /// For two engines, the text to paste into a pull request.
    pub block: Option<String>,
    /// The result of each pairing, where more than two engines meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pairings: Vec<Pairing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub games: u64,
    pub points: f64,
    pub elo: f64,
    pub elo95: Option<f64>,
    /// The player's row of the cross table: wins, draws and losses against each player.
    pub against: Vec<[u64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    #[serde(flatten)]
    pub duel: Duel,
    pub sprt: Sprt,
    pub llr: f64,
    pub llr_bounds: (f64, f64),
    pub verdict: Verdict,
    pub history: Vec<HistoryPoint>,
    /// The text to paste into a pull request.
    pub block: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryPoint {
    pub games: u64,
    pub elo: f64,
    pub elo95: Option<f64>,
    pub llr: Option<f64>,
}

impl MatchOrTest {
    pub(super) fn duel(&self) -> Option<&Duel> {
        match self {
            MatchOrTest::Test(test) => Some(&test.duel),
            MatchOrTest::Match(results) => results.duel.as_ref(),
        }
    }

    pub(super) fn of(plan: &Match, tally: &MatchTally, so_far: SoFar) -> MatchOrTest {
        let mut history = tally.history.points.clone();
        let Some(evidence) = plan.pairs(tally) else {
            let standings = standings(plan, &tally.by_pairing);
            return MatchOrTest::Match(MatchResults {
                duel: None,
                standings,
                history,
                block: None,
                pairings: pairings(plan, &tally.by_pairing),
            });
        };
        let [wins, draws, losses] = tally.by_pairing[0].games;
        let duel = Duel {
            wins,
            draws,
            losses,
            pentanomial: evidence.counts,
            twins: evidence.twins,
            effective_games: Some(2.0 * evidence.effective_pairs()),
            faults_by_engine: tally.by_pairing[0].faults,
            estimate: evidence.estimate(),
        };
        let verdict = plan.verdict_of(tally);
        let block = block(plan, &duel, verdict, so_far);
        let llr = evidence.llr();
        // The tally holds the normal approximation's intervals, as a recount of a stored campaign must find them.
        for point in &mut history {
            let pairs = point.games as f64 / 2.0 / evidence.repetition();
            point.elo95 = point.elo95.map(|width| widening(pairs) * width);
        }
        if !history.is_empty() {
            let now = HistoryPoint::of(&evidence.counts, &duel.estimate, llr);
            history.retain(|point| point.games < now.games);
            history.push(now);
        }
        let (Some(sprt), Some(llr), Some(verdict)) = (plan.sprt, llr, verdict) else {
            let standings = standings(plan, &tally.by_pairing);
            return MatchOrTest::Match(MatchResults {
                duel: Some(duel),
                standings,
                history,
                block: Some(block),
                pairings: Vec::new(),
            });
        };
        MatchOrTest::Test(TestResults {
            duel,
            sprt,
            llr,
            llr_bounds: sprt.bounds(),
            verdict,
            history,
            block,
        })
    }
}

impl Duel {
    pub fn evidence(&self, test: Option<Sprt>) -> Evidence {
        Evidence {
            counts: self.pentanomial,
            twins: self.twins,
            test,
        }
    }
}

impl HistoryPoint {
    pub(super) fn of(pairs: &Pentanomial, estimate: &Estimate, llr: Option<f64>) -> HistoryPoint {
        HistoryPoint {
            games: 2 * pairs.pairs(),
            elo: estimate.elo,
            elo95: estimate.elo95,
            llr,
        }
    }
}

fn pairings(plan: &Match, by_pairing: &[PairingScore]) -> Vec<Pairing> {
    let met = plan.meetings().into_iter().zip(by_pairing);
    met.map(|((first, second), score)| Pairing {
        first,
        second,
        counts: score.pairs,
        twins: score.twins,
    })
    .collect()
}

fn standings(plan: &Match, by_pairing: &[PairingScore]) -> Vec<Standing> {
    let players = plan.players.len();
    let mut table = vec![vec![[0; 3]; players]; players];
    for ((first, second), score) in plan.meetings().into_iter().zip(by_pairing) {
        let [wins, draws, losses] = score.games;
        table[first][second] = [wins, draws, losses];
        table[second][first] = [losses, draws, wins];
    }
    let meetings = Vec::from_iter(pairings(plan, by_pairing).iter().map(Pairing::meeting));
    let rows = plan
        .players
        .iter()
        .zip(table)
        .zip(ratings(players, &meetings));
    rows.map(|((player, against), rating)| Standing {
        name: player.name.clone(),
        games: against.iter().flatten().sum(),
        points: against
            .iter()
            .map(|[wins, draws, _]| *wins as f64 + *draws as f64 / 2.0)
            .sum(),
        elo: rating.elo,
        elo95: rating.elo95,
        against,
    })
    .collect()
}
