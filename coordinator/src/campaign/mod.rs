//! One campaign: what to play next, and what its results add up to. No I/O but for reading blobs.

mod block;
mod done;
mod material;
mod plan;
mod tally;
mod tasks;
mod validate;
mod view;

use std::collections::{BTreeMap, VecDeque};

pub use done::Done;
use evobook_game::job::{Findings, Probed, Task};
pub use material::Material;
pub use plan::Needs;
use serde::{Deserialize, Serialize};
use tally::{Counted, Tally};
pub use validate::{check_book_name, check_contributor_name};

use crate::{
    api::{CampaignId, Fault, GameRef, Results, Spec, State},
    records::{Accepted, Lane},
    stats::Pentanomial,
};

const KEPT_FAULTS: usize = 50;
const KEPT_GAMES: usize = 10;

/// A campaign's stored state. All but `ran_millis` derives from the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Campaign {
    pub id: CampaignId,
    pub author: String,
    pub spec: Spec,
    pub state: State,
    pub previous: Option<CampaignId>,
    pub next: Option<CampaignId>,
    pub notices: Vec<String>,
    pub ran_millis: u64,
    /// The span of the ledger that holds its results.
    pub entries: (u64, u64),
    started_at: u64,
    end: Option<End>,
    /// By the engine's place in [`Plan::probes`](crate::api::Plan).
    probed: BTreeMap<u64, Probed>,
    jobs: Done,
    searches: Done,
    /// A test counts only the unbroken run of pairs in issue order, because short games arrive
    /// first. This is that run's length, and the pairs that wait behind a gap.
    run: u64,
    early: BTreeMap<u64, Counted>,
    tally: Tally,
    totals: Totals,
    shares: BTreeMap<String, Share>,
    fault_count: u64,
    faults: VecDeque<Fault>,
    recent_games: VecDeque<GameRef>,
}

/// How a campaign ended. A recount changes its results but never this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub at: u64,
    pub state: State,
    pub failure: Option<String>,
    run: u64,
    totals: Totals,
    results: Results,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Totals {
    games: u64,
    /// The sum of the counted entries' numbers: it tells whether two counts took the same ones.
    checksum: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Share {
    games: u64,
    audited: u64,
    pairs: Pentanomial,
}

impl Campaign {
    pub fn new(id: CampaignId, author: String, spec: Spec, at: u64, entry: u64) -> Campaign {
        let mut campaign = Campaign {
            id,
            author,
            state: State::Preflight,
            previous: None,
            next: None,
            notices: Vec::new(),
            ran_millis: 0,
            entries: (entry, entry),
            started_at: at,
            end: None,
            probed: BTreeMap::new(),
            jobs: Done::default(),
            searches: Done::default(),
            run: 0,
            early: BTreeMap::new(),
            tally: Tally::new(&spec.plan),
            totals: Totals::default(),
            shares: BTreeMap::new(),
            fault_count: 0,
            faults: VecDeque::new(),
            recent_games: VecDeque::new(),
            spec,
        };
        campaign.resume();
        campaign
    }

    /// Whether both have counted the same results to the same sums.
    pub fn counts_as(&self, other: &Campaign) -> bool {
        (self.state, self.totals, &self.tally) == (other.state, other.totals, &other.tally)
    }

    pub fn done(&self, lane: Lane) -> &Done {
        if lane == Lane::Search { &self.searches } else { &self.jobs }
    }

    /// The places in the plan's probes that have no answer yet.
    pub fn unprobed(&self) -> impl Iterator<Item = u64> {
        (0..self.spec.plan.probes(false).len() as u64).filter(|index| !self.probed.contains_key(index))
    }

    /// Whether a result for this job would be news.
    pub fn wants(&self, lane: Lane, index: u64) -> bool {
        !self.state.has_ended()
            && match lane {
                Lane::Probe => !self.probed.contains_key(&index),
                _ => !self.done(lane).contains(index),
            }
    }

    /// Whether a job of the main lane is among those that count, given that it is done.
    pub fn counted_below(&self) -> u64 {
        if self.spec.plan.sprt().is_some() { self.run } else { u64::MAX }
    }

    /// Whether another worker could reproduce its games.
    pub fn is_auditable(&self, needs: &Needs) -> bool {
        needs.is_reproducible && self.probed.values().all(|probed| probed.deterministic)
    }

    /// The caller has checked [`wants`](Self::wants).
    pub fn accept(&mut self, number: u64, accepted: &Accepted) {
        let index = accepted.ticket.unit.index;
        self.entries.1 = number;
        match (accepted.ticket.unit.lane, &accepted.findings) {
            (Lane::Probe, Findings::Probe(probed)) => {
                self.probed.insert(index, probed.clone());
                if self.state == State::Preflight {
                    self.resume();
                }
            }
            (Lane::Search, _) => self.searches.insert(index),
            _ => {
                self.jobs.insert(index);
                self.note_faults(number, accepted);
                self.tally.observe(index, accepted);
                let counted = Counted::of(number, accepted);
                if self.spec.plan.sprt().is_none() {
                    return self.count(index, &counted);
                }
                self.early.insert(index, counted);
                while !self.tally.is_decided()
                    && let Some(next) = self.early.remove(&self.run)
                {
                    self.count(self.run, &next);
                    self.run += 1;
                }
            }
        }
    }

    /// Notes a result that no longer counts.
    pub fn pass_over(&mut self, accepted: &Accepted) {
        if accepted.ticket.unit.lane == Lane::Main {
            self.tally.taint();
        }
    }

    pub fn note_audit(&mut self, contributor: &str, games: u64) {
        if let Some(share) = self.shares.get_mut(contributor) {
            share.audited += games;
        }
    }

    /// `jobs` is the plan's number of them, where it has one.
    pub fn is_complete(&self, jobs: Option<u64>) -> bool {
        self.tally.is_decided()
            || jobs.is_some_and(|jobs| self.jobs.len() >= jobs)
            || self
                .spec
                .plan
                .seconds()
                .is_some_and(|seconds| self.ran_millis >= seconds.saturating_mul(1_000))
    }

    pub fn resume(&mut self) {
        self.state = if self.unprobed().next().is_some() { State::Preflight } else { State::Running };
    }

    /// The record of ending now.
    pub fn ending(&self, at: u64, state: State, failure: Option<String>, material: &Material) -> End {
        End { at, state, failure, run: self.run, totals: self.totals, results: self.results(material) }
    }

    pub fn end(&mut self, end: End) {
        // In a recount the run has gaps where pairs were removed, and nobody will fill them now.
        for (index, counted) in std::mem::take(&mut self.early) {
            if index < end.run && !self.tally.is_decided() {
                self.count(index, &counted);
                self.run = index + 1;
            }
        }
        self.state = end.state;
        self.end = Some(end);
    }

    fn count(&mut self, index: u64, counted: &Counted) {
        let games = counted.half_points.len() as u64;
        self.totals.games += games;
        self.totals.checksum = self.totals.checksum.wrapping_add(counted.entry);
        self.tally.count(&self.spec, index, counted, self.totals.games);
        let share = self.shares.entry(counted.contributor.clone()).or_default();
        share.games += games;
        share.pairs += counted.pentanomial();
        for index in 0..games as u8 {
            push_bounded(&mut self.recent_games, GameRef { entry: counted.entry, index }, KEPT_GAMES);
        }
    }

    fn note_faults(&mut self, entry: u64, accepted: &Accepted) {
        let Task::Games(games) = &accepted.ticket.task else { return };
        for (index, (game, record)) in (0..).zip(games.iter().zip(accepted.findings.games())) {
            let ending = record.verdict.ending;
            if ending.is_fault()
                && let Ok(start) = game.opening.position()
            {
                let mover = shakmaty::Position::turn(&start) ^ (record.plies.len() % 2 == 1);
                let fault =
                    Fault { game: GameRef { entry, index }, engine: game.side(mover).name.clone(), ending };
                self.fault_count += 1;
                push_bounded(&mut self.faults, fault, KEPT_FAULTS);
            }
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    queue.truncate(most - 1);
    queue.push_front(item);
}
