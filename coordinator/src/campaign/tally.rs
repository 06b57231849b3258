//! The running sums of each kind of campaign.

use std::collections::{BTreeMap, BTreeSet};

use evobook_game::{
    Rng,
    job::{Findings, Line, Task},
};
use serde::{Deserialize, Serialize};

use super::tasks::signs;
use crate::{
    api::{Duel, HistoryPoint, Plan, Spec},
    records::Accepted,
    stats::{Pentanomial, Verdict, spsa::Schedule},
};

/// A history holds between half this many points and this many.
const MOST_POINTS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Tally {
    Evolve { half_points: u64 },
    Match { by_pairing: Vec<Score>, history: History<HistoryPoint>, is_decided: bool },
    Tune { theta: Vec<f64>, history: History<(u64, Vec<f64>)>, is_tainted: bool },
    Selfplay { positions: u64 },
    Analyse { lines: BTreeMap<u64, Vec<Line>> },
    Prove { trials: Vec<TrialTally> },
}

/// What counting needs of one job's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Counted {
    pub entry: u64,
    pub contributor: String,
    /// The subject's, in each game.
    pub half_points: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Score {
    pub pairs: Pentanomial,
    /// Wins, draws and losses.
    pub games: [u64; 3],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TrialTally {
    pub with: Pentanomial,
    pub without: Pentanomial,
    /// A hash of each game played with the book.
    pub games_seen: BTreeSet<u64>,
}

/// Evenly spaced points of a series of unknown length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct History<T> {
    pub points: Vec<T>,
    step: u64,
    offered: u64,
}

impl Tally {
    pub fn new(plan: &Plan) -> Tally {
        match plan {
            Plan::Evolve(_) => Tally::Evolve { half_points: 0 },
            Plan::Match(plan) => Tally::Match {
                by_pairing: vec![Score::default(); plan.pairings().len()],
                history: History::new(),
                is_decided: false,
            },
            Plan::Tune(plan) => {
                let theta = plan.parameters.iter().map(|parameter| parameter.start).collect();
                Tally::Tune { theta, history: History::new(), is_tainted: false }
            }
            Plan::Selfplay(_) => Tally::Selfplay { positions: 0 },
            Plan::Analyse(_) => Tally::Analyse { lines: BTreeMap::new() },
            Plan::Prove(plan) => Tally::Prove { trials: vec![TrialTally::default(); plan.trials.len()] },
        }
    }

    /// Whether a test has crossed a bound, after which nothing more counts.
    pub fn is_decided(&self) -> bool {
        matches!(self, Tally::Match { is_decided: true, .. })
    }

    pub fn taint(&mut self) {
        if let Tally::Tune { is_tainted, .. } = self {
            *is_tainted = true;
        }
    }

    /// Takes what needs a result's moves.
    pub fn observe(&mut self, index: u64, accepted: &Accepted) {
        let records = accepted.findings.games();
        match (self, &accepted.findings) {
            (Tally::Selfplay { positions }, _) => {
                *positions += records.iter().map(|record| record.plies.len() as u64).sum::<u64>()
            }
            (Tally::Analyse { lines }, Findings::Search(found)) => drop(lines.insert(index, found.clone())),
            (Tally::Prove { trials }, _) if index.is_multiple_of(2) => {
                let trial = (index / 2) as usize % trials.len();
                for record in records {
                    let hash = record
                        .plies
                        .iter()
                        .fold(0, |hash, ply| Rng::stream(hash, ply.played.0.into()).next_u64());
                    trials[trial].games_seen.insert(hash);
                }
            }
            _ => {}
        }
    }

    /// `games` is the campaign's total with this result.
    pub fn count(&mut self, spec: &Spec, index: u64, counted: &Counted, games: u64) {
        let half_points: u64 = counted.half_points.iter().copied().map(u64::from).sum();
        match (self, &spec.plan) {
            (Tally::Evolve { half_points: sum }, _) => *sum += half_points,
            (Tally::Match { by_pairing, history, is_decided }, Plan::Match(plan)) => {
                let pairing = index as usize % by_pairing.len();
                by_pairing[pairing].add(counted);
                let [Score { pairs, .. }] = by_pairing[..] else { return };
                let llr = plan.sprt.map(|sprt| sprt.llr(&pairs));
                *is_decided =
                    plan.sprt.zip(llr).is_some_and(|(sprt, llr)| sprt.verdict(llr) != Verdict::Undecided);
                history.offer(|| history_point(&pairs, llr));
            }
            (Tally::Tune { theta, history, .. }, Plan::Tune(plan)) => {
                let schedule = Schedule::new(plan.games.div_ceil(2));
                for ((parameter, value), sign) in
                    plan.parameters.iter().zip(theta.iter_mut()).zip(signs(spec.seed, index))
                {
                    *value = parameter.update(
                        *value,
                        schedule.gains(parameter, index + 1),
                        sign,
                        half_points as i64 - 2,
                    );
                }
                history.offer(|| (games, theta.clone()));
            }
            (Tally::Prove { trials }, Plan::Prove(plan)) => {
                let (trial, has_book) = plan.arm(index);
                let TrialTally { with, without, .. } = &mut trials[trial];
                *(if has_book { with } else { without }) += counted.pentanomial();
            }
            _ => {}
        }
    }
}

pub(super) fn history_point(pairs: &Pentanomial, llr: Option<f64>) -> HistoryPoint {
    let estimate = pairs.estimate();
    HistoryPoint { games: 2 * pairs.pairs(), elo: estimate.elo, elo95: estimate.elo95, llr }
}

impl Counted {
    pub fn of(entry: u64, accepted: &Accepted) -> Counted {
        let games = if let Task::Games(games) = &accepted.ticket.task { games.as_slice() } else { &[] };
        let played = games.iter().zip(accepted.findings.games());
        let half_points =
            played.map(|(game, record)| record.verdict.outcome.half_points(game.subject())).collect();
        Counted { entry, contributor: accepted.ticket.contributor.clone(), half_points }
    }

    /// Empty unless it is a pair.
    pub fn pentanomial(&self) -> Pentanomial {
        let mut pairs = Pentanomial::default();
        if let [first, second] = self.half_points[..] {
            pairs.0[usize::from(first + second)] = 1;
        }
        pairs
    }
}

impl Score {
    fn add(&mut self, counted: &Counted) {
        self.pairs += counted.pentanomial();
        counted.half_points.iter().for_each(|&half_points| self.games[usize::from(2 - half_points)] += 1);
    }

    pub fn duel(&self) -> Duel {
        let [wins, draws, losses] = self.games;
        Duel { wins, draws, losses, pentanomial: self.pairs, estimate: self.pairs.estimate() }
    }
}

impl<T> History<T> {
    fn new() -> History<T> {
        History { points: Vec::new(), step: 1, offered: 0 }
    }

    fn offer(&mut self, point: impl FnOnce() -> T) {
        self.offered += 1;
        if self.offered.is_multiple_of(self.step) {
            self.points.push(point());
        }
        if self.points.len() == MOST_POINTS {
            self.points = std::mem::take(&mut self.points).into_iter().skip(1).step_by(2).collect();
            self.step *= 2;
        }
    }
}
