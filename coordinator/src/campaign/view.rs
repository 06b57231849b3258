//! A campaign's sums as users see them.

use std::cmp::Reverse;

use evobook_game::{Score as SearchScore, job::Line, notation};
use shakmaty::Position;

use super::{
    Campaign, Material,
    block::block,
    tally::{Score, Tally, TrialTally, history_point},
};
use crate::{
    api::{
        AnalyseResults, Analysed, AnalysedLine, CampaignView, Contribution, HistoryPoint, Match,
        MatchResults, Plan, Problem, Results, Spec, Standing, State, TestResults, Trial, TrialResult,
        TuneResults, Tuned,
    },
    stats::{Pairing, Pentanomial, gain, ratings},
};

const SHOWN_CONTRIBUTORS: usize = 200;
/// So many pairs, all level, do not happen between engines that differ.
const SUSPICIOUS_LEVEL_PAIRS: u64 = 100;

impl Campaign {
    /// Rates and the reason for waiting are the scheduler's to fill in.
    pub fn view(&self, material: &Material) -> CampaignView {
        let results = self.results(material);
        let recounted = self.end.as_ref().filter(|end| end.totals != self.totals);
        CampaignView {
            id: self.id,
            name: if self.spec.name.is_empty() {
                self.spec.plan.default_name()
            } else {
                self.spec.name.clone()
            },
            author: self.author.clone(),
            state: self.state,
            failure: self.end.as_ref().and_then(|end| end.failure.clone()),
            started_at: self.started_at,
            ended_at: self.end.as_ref().map(|end| end.at),
            games: self.totals.games,
            progress: self.progress(material, &results),
            games_per_second: 0.0,
            seconds_left: None,
            waiting: None,
            notices: self.notices.clone(),
            results,
            original: recounted.map(|end| Box::new(end.results.clone())),
            previous: self.previous,
            next: self.next,
            by_contributor: self.contributions(),
            fault_count: self.fault_count,
            faults: self.faults.iter().cloned().collect(),
            recent_games: self.recent_games.iter().copied().collect(),
            // A webhook's address often holds a secret, and reading may be public.
            spec: Spec { webhook: None, ..self.spec.clone() },
        }
    }

    /// A warning that has become due and has not been given.
    pub fn new_notice(&self, material: &Material) -> Option<String> {
        let pairings = if let Plan::Match(plan) = &self.spec.plan { plan.pairings().len() as u64 } else { 1 };
        let conditions = self.spec.plan.conditions().filter(|conditions| !conditions.vary);
        let openings = conditions.and_then(|conditions| material.distinct_openings(conditions));
        let wrapped = openings.filter(|&openings| self.jobs.len() > openings * pairings).map(|openings| {
            format!("All {openings} openings have been played and now come again, so games may repeat: use a larger set, or --vary.")
        });
        let level = self
            .duel_pairs()
            .filter(|pairs| pairs.0[2] == pairs.pairs() && pairs.pairs() >= SUSPICIOUS_LEVEL_PAIRS);
        let identical = level.map(|_| {
            "Every pair has ended level: the two engines seem to play identically. Check that the change is in the build.".to_owned()
        });
        wrapped.into_iter().chain(identical).find(|notice| !self.notices.contains(notice))
    }

    pub fn results(&self, material: &Material) -> Results {
        let games = self.totals.games;
        match (&self.spec.plan, &self.tally) {
            (Plan::Evolve(plan), Tally::Evolve { half_points }) => Results::Evolve {
                book: plan.book.clone(),
                searches: self.searches.len(),
                learner_score: (games > 0).then(|| *half_points as f64 / 2.0 / games as f64),
            },
            (Plan::Match(plan), Tally::Match { by_pairing, history, .. }) => {
                match_results(plan, by_pairing, &history.points)
            }
            (Plan::Tune(plan), Tally::Tune { theta, history, is_tainted }) => {
                let tuned = plan.parameters.iter().zip(theta);
                let tuned = tuned.map(|(parameter, &value)| Tuned {
                    name: parameter.name.clone(),
                    start: parameter.start,
                    value,
                });
                Results::Tune(TuneResults {
                    parameters: tuned.collect(),
                    tainted: *is_tainted,
                    history: history.points.clone(),
                })
            }
            (_, Tally::Selfplay { positions }) => Results::Selfplay { positions: *positions },
            (_, Tally::Analyse { lines }) => {
                let problems = (0..).zip(&material.problems);
                let positions: Vec<_> =
                    problems.map(|(index, problem)| analysed(problem, lines.get(&index))).collect();
                let scores = || positions.iter().filter_map(|position| position.solved);
                let (solved, scored) =
                    (scores().filter(|&solved| solved).count() as u64, scores().count() as u64);
                Results::Analyse(AnalyseResults { positions, solved, scored })
            }
            (Plan::Prove(plan), Tally::Prove { trials }) => Results::Prove {
                book: plan.book.clone(),
                results: plan.trials.iter().zip(trials).map(trial_result).collect(),
            },
            _ => unreachable!("a tally is made from its plan"),
        }
    }

    fn progress(&self, material: &Material, results: &Results) -> Option<f64> {
        if self.state == State::Finished {
            return Some(1.0);
        }
        let by_jobs = self.job_count(material).map(|jobs| self.jobs.len() as f64 / jobs as f64);
        let by_time = self.spec.plan.seconds().map(|seconds| self.ran_millis as f64 / 1e3 / seconds as f64);
        let by_llr = match results {
            Results::Test(TestResults { llr, llr_bounds: (lower, upper), .. }) => {
                Some((llr / lower).max(llr / upper))
            }
            _ => None,
        };
        [by_jobs, by_time, by_llr]
            .into_iter()
            .flatten()
            .reduce(f64::max)
            .map(|progress| progress.clamp(0.0, 1.0))
    }

    fn duel_pairs(&self) -> Option<Pentanomial> {
        match &self.tally {
            Tally::Match { by_pairing, .. } if by_pairing.len() == 1 => Some(by_pairing[0].pairs),
            _ => None,
        }
    }

    fn contributions(&self) -> Vec<Contribution> {
        let mut shares: Vec<_> = self.shares.iter().collect();
        shares.sort_by_key(|(_, share)| Reverse(share.games));
        let all = self.duel_pairs();
        let contributions = shares.into_iter().take(SHOWN_CONTRIBUTORS).map(|(name, share)| {
            let others =
                all.map(|all| Pentanomial(std::array::from_fn(|cell| all.0[cell] - share.pairs.0[cell])));
            let without = self.spec.plan.sprt().zip(others).map(|(sprt, others)| (sprt, sprt.llr(&others)));
            Contribution {
                name: name.clone(),
                games: share.games,
                audited: share.audited.min(share.games),
                pentanomial: all.map(|_| share.pairs),
                llr_without: without.map(|(_, llr)| llr),
                verdict_without: without.map(|(sprt, llr)| sprt.verdict(llr)),
            }
        });
        contributions.collect()
    }
}

fn match_results(plan: &Match, by_pairing: &[Score], history: &[HistoryPoint]) -> Results {
    let mut history = history.to_vec();
    let duel = if let [only] = by_pairing { Some(only.duel()) } else { None };
    let llr = plan.sprt.zip(duel.as_ref()).map(|(sprt, duel)| sprt.llr(&duel.pentanomial));
    if let Some(now) = duel.as_ref().map(|duel| history_point(&duel.pentanomial, llr))
        && history.last().is_some_and(|last| last.games < now.games)
    {
        history.push(now);
    }
    match (plan.sprt.zip(llr), duel) {
        (Some((sprt, llr)), Some(duel)) => {
            let block = block(plan, &duel);
            Results::Test(TestResults {
                duel,
                sprt,
                llr,
                llr_bounds: sprt.bounds(),
                verdict: sprt.verdict(llr),
                history,
                block,
            })
        }
        (_, duel) => {
            let block = duel.as_ref().map(|duel| block(plan, duel));
            Results::Match(MatchResults { duel, standings: standings(plan, by_pairing), history, block })
        }
    }
}

fn standings(plan: &Match, by_pairing: &[Score]) -> Vec<Standing> {
    let players = plan.players.len();
    let mut table = vec![vec![[0; 3]; players]; players];
    let mut pairings = Vec::new();
    for ((first, second), score) in plan.pairings().into_iter().zip(by_pairing) {
        let [wins, draws, losses] = score.games;
        (table[first][second], table[second][first]) = ([wins, draws, losses], [losses, draws, wins]);
        pairings.push(Pairing { first, second, counts: score.pairs });
    }
    let rows = plan.players.iter().zip(table).zip(ratings(players, &pairings));
    rows.map(|((player, against), rating)| Standing {
        name: player.name.clone(),
        games: against.iter().flatten().sum(),
        points: against.iter().map(|[wins, draws, _]| *wins as f64 + *draws as f64 / 2.0).sum(),
        elo: rating.elo,
        elo95: rating.elo95,
        against,
    })
    .collect()
}

fn trial_result((trial, tally): (&Trial, &TrialTally)) -> TrialResult {
    let (gain, games) = (gain(&tally.with, &tally.without), 2 * tally.with.pairs());
    TrialResult {
        opponent: trial.opponent.name.clone(),
        limit: trial.player.limit.to_string(),
        held_out: trial.held_out,
        games,
        elo: gain.elo,
        elo95: gain.elo95,
        elo_with: tally.with.estimate().elo,
        elo_without: tally.without.estimate().elo,
        distinct: tally.games_seen.len() as f64 / games.max(1) as f64,
    }
}

fn analysed(problem: &Problem, lines: Option<&Vec<Line>>) -> Analysed {
    let root = problem.position.position().unwrap_or_default();
    let shown = |line: &Line| {
        let mut position = root.clone();
        let play = |played: &evobook_game::Move| {
            played.legal_in(&position).inspect(|&legal| position.play_unchecked(legal))
        };
        let moves: Vec<shakmaty::Move> = line.moves.iter().map_while(play).collect();
        let uci =
            moves.iter().map(|legal| legal.to_uci(problem.position.castling_mode()).to_string()).collect();
        AnalysedLine { score: line.score, depth: line.depth, uci, san: notation::line(&root, &moves) }
    };
    let has_answer = !problem.best.is_empty() || !problem.avoid.is_empty() || problem.mate.is_some();
    let solved =
        lines.filter(|_| has_answer).map(|lines| lines.first().is_some_and(|best| solves(problem, best)));
    let lines: Vec<AnalysedLine> = lines.into_iter().flatten().map(shown).collect();
    let bestmove = lines.first().and_then(|best| best.uci.first().cloned());
    Analysed { id: problem.id.clone(), fen: notation::fen(&root), bestmove, lines, solved }
}

/// A mate counts when it is for the right side and no longer than the suite's.
fn solves(problem: &Problem, line: &Line) -> bool {
    let finds_mate = |wanted: i16| match line.score {
        Some(SearchScore::Mate(found)) => {
            found.signum() == wanted.signum() && found.unsigned_abs() <= wanted.unsigned_abs()
        }
        _ => false,
    };
    line.moves.first().is_some_and(|first| {
        (problem.best.is_empty() || problem.best.contains(first)) && !problem.avoid.contains(first)
    }) && problem.mate.is_none_or(finds_mate)
}
