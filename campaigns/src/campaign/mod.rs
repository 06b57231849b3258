//! What every kind of campaign has: its spec, its preflight, the work that is done, and its end.

mod books;
mod counting;
mod course;
mod done;
mod origin;
mod preflight;
mod reopening;
mod repeats;
mod replays;
mod spec;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub use books::BookLinks;
pub use counting::Received;
use counting::{Points, Share, Totals};
pub use done::Done;
use evobook_book_store::Reader;
use evobook_game::{
    Hash, Opening, Rng,
    job::{Engine, EngineId, Probe, Probed, Task},
};
pub use origin::Origin;
pub use preflight::Witness;
use repeats::SeenGames;
pub use replays::{FIRST_REPLAYS_BY_DEPTH, Replays, Run, SHARE_REPLAYED_BY_DEPTH};
use serde::{Deserialize, Serialize};
pub use spec::Spec;
pub use view::{CampaignState, CampaignView, Contribution, Fault};

use crate::{
    CampaignId, GameRef, Unit, UnitKind,
    kinds::{Kind, KindResults, KindTally, SoFar},
    parts::{Child, InputError, Inputs, Job, Status, Turn},
    stats::{Deviation, Part, Verdict, outlier},
};

/// A campaign's stored state. It derives from the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Campaign {
    pub id: CampaignId,
    pub author: String,
    pub spec: Spec,
    pub books: BookLinks,
    pub state: CampaignState,
    /// The stages before and after it, where one campaign has handed over to another.
    pub previous: Option<CampaignId>,
    pub next: Option<CampaignId>,
    pub notices: Vec<String>,
    /// Whether the campaign waits for an author's approval. No worker gets its jobs meanwhile.
    #[serde(default)]
    pub awaits_approval: bool,
    /// The author who let a submitter's campaign, or its first stage, begin.
    #[serde(default)]
    pub approved_by: Option<String>,
    /// The contributors whose results have been taken out of this campaign, and who get no more of its jobs.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub purged: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Replays::is_empty")]
    pub replays: Replays,
    /// Whether its games have been written to a file since it ended.
    #[serde(default)]
    pub is_saved: bool,
    pub ran_millis: u64,
    /// The part of `ran_millis` that the ledger holds.
    #[serde(default)]
    pub recorded_millis: u64,
    /// What its results took on the workers, as they report it.
    #[serde(default)]
    pub core_millis: u64,
    /// The span of the ledger that holds its results.
    pub entries: (u64, u64),
    started_at: u64,
    end: Option<End>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    children: Vec<Child>,
    /// Whether a recount has left out the result of one of its main jobs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_left_out: bool,
    /// What the preflight has found for each engine, by its place in [`Needs::probes`](crate::parts::Needs::probes).
    probed: BTreeMap<u64, Probed>,
    #[serde(default)]
    doubts: preflight::Doubts,
    jobs: Done,
    searches: Done,
    /// A test counts only the unbroken run of pairs in issue order, because short games arrive
    /// first. This is that run's length, and the pairs that wait behind a gap.
    run: u64,
    early: BTreeMap<u64, Points>,
    #[serde(default, skip_serializing_if = "SeenGames::is_empty")]
    seen: SeenGames,
    tally: KindTally,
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
    pub state: CampaignState,
    pub failure: Option<String>,
    /// Who stopped the campaign. It is absent where the cluster has stopped it by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<String>,
    run: u64,
    totals: Totals,
    results: KindResults,
}

impl Campaign {
    pub fn new(id: CampaignId, author: String, spec: Spec, at: u64, entry: u64) -> Campaign {
        let mut campaign = Campaign {
            id,
            author,
            books: BookLinks::default(),
            state: CampaignState::Preflight,
            previous: None,
            next: None,
            notices: Vec::new(),
            awaits_approval: false,
            approved_by: None,
            purged: BTreeSet::new(),
            replays: Replays::default(),
            is_saved: false,
            ran_millis: 0,
            recorded_millis: 0,
            core_millis: 0,
            entries: (entry, entry),
            started_at: at,
            end: None,
            children: Vec::new(),
            has_left_out: false,
            probed: BTreeMap::new(),
            doubts: BTreeMap::new(),
            jobs: Done::default(),
            searches: Done::default(),
            run: 0,
            early: BTreeMap::new(),
            seen: SeenGames::default(),
            tally: spec.plan.start(),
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

    /// `slice` is what the campaign's book has published.
    pub fn task(
        &self,
        index: u64,
        inputs: &Inputs,
        store: &dyn Reader,
        slice: Option<Hash>,
    ) -> Result<Task, InputError> {
        let seed = self.spec.seed;
        let needs = self.spec.plan.needs();
        let round = index / needs.jobs_a_round.unwrap_or(1);
        let opening = match needs.conditions {
            Some(conditions) => inputs.opening(store, seed, conditions, round)?,
            None => Opening::default(),
        };
        let job = Job {
            index,
            seed,
            rng: Rng::stream(seed, index),
            round,
            opening,
            inputs,
            slice,
        };
        Ok(self.spec.plan.task(&self.tally, job))
    }

    pub fn results(&self, inputs: &Inputs) -> KindResults {
        self.spec.plan.results(&self.tally, self.so_far(inputs))
    }

    /// The verdict of a test, or `None` for any other campaign. A test's results need no inputs.
    pub fn verdict(&self) -> Option<Verdict> {
        self.spec.plan.traits().sprt?;
        self.spec.plan.verdict(&self.results(&Inputs::default()))
    }

    /// Whether any author may change it, as one that a submitter has asked for.
    pub fn is_a_submission(&self) -> bool {
        self.awaits_approval || self.approved_by.is_some()
    }

    /// A warning that has become due and has not been given.
    pub fn new_notice(&self, inputs: &Inputs) -> Option<String> {
        let unaudited = self
            .unrepeatable_engine()
            .map(|cause| format!("These games cannot be audited: {cause}."));
        let is_unchecked = |(index, probe): (u64, Probe)| {
            let EngineId::Git { commit, .. } = probe.engine.id else {
                return None;
            };
            self.probed.get(&index)?.bench.is_none().then(|| {
                format!("Commit {commit:.12} states no bench count, so its build runs unchecked.")
            })
        };
        let unchecked = (0..)
            .zip(self.spec.plan.needs().probes(false))
            .filter_map(is_unchecked);
        let from_a_fork = |(engine, _): (&Engine, _)| match &engine.id {
            EngineId::Git { url, commit, .. } if !engine.recipe.fork_of.is_empty() => {
                Some(format!("Commit {commit:.12} is from the fork {url}."))
            }
            _ => None,
        };
        let engines = self.spec.plan.needs().engines();
        let forks = engines.into_iter().filter_map(from_a_fork);
        let due = self.spec.plan.notices(&self.tally, self.so_far(inputs));
        due.into_iter()
            .chain(self.spec.origin.as_ref().and_then(Origin::lag_notice))
            .chain(forks)
            .chain(unaudited)
            .chain(unchecked)
            .find(|notice| !self.notices.contains(notice))
    }

    /// Whether both have counted the same results to the same sums.
    pub fn counts_as(&self, other: &Campaign) -> bool {
        (self.state, self.totals, &self.tally) == (other.state, other.totals, &other.tally)
            && self.children == other.children
    }

    pub fn done(&self, kind: UnitKind) -> &Done {
        if kind == UnitKind::Search {
            &self.searches
        } else {
            &self.jobs
        }
    }

    /// The places, among `probes` in all, that have no answer that stands and none from this contributor
    /// in its present standing.
    pub fn probes_for(
        &self,
        contributor: &str,
        witness: Witness,
        probes: u64,
    ) -> impl Iterator<Item = u64> {
        let has_doubted = move |index| {
            self.doubts
                .get(&index)
                .is_some_and(|all| all.get(contributor) == Some(&witness))
        };
        (0..probes).filter(move |&index| !self.probed.contains_key(&index) && !has_doubted(index))
    }

    /// Whether this contributor has found an engine not to repeat itself, and nobody has settled that.
    pub fn is_doubted_by(&self, contributor: &str) -> bool {
        self.doubts
            .values()
            .any(|doubters| doubters.contains_key(contributor))
    }

    /// Whether its games are on a clock, and every engine can repeat their first moves by depth.
    pub fn repeats_by_depth(&self) -> bool {
        self.spec.plan.needs().could_repeat_by_depth()
            && self
                .probed
                .values()
                .all(|probed| probed.deterministic || probed.repeats_by_depth)
    }

    /// Why the preflight or an audit rules audits out, where the plan itself does not.
    pub fn unrepeatable_engine(&self) -> Option<String> {
        if self.replays.is_random {
            return Some("an engine does not always repeat itself".to_owned());
        }
        let random = self.probed.values().find(|probed| !probed.deterministic)?;
        self.spec
            .plan
            .needs()
            .irreproducibility()
            .is_none()
            .then(|| {
                format!(
                    "{} answers the same search differently after `ucinewgame`",
                    random.name
                )
            })
    }

    /// Whether a result for this unit would be news.
    pub fn wants(&self, unit: Unit) -> bool {
        !self.state.has_ended()
            && match unit.kind {
                UnitKind::Probe => !self.probed.contains_key(&unit.index),
                kind => !self.done(kind).contains(unit.index),
            }
    }

    /// The main jobs that are done count if their number is below this.
    pub fn counted_below(&self) -> u64 {
        if self.spec.plan.traits().sprt.is_some() {
            self.run
        } else {
            u64::MAX
        }
    }

    /// The contributor whose results stand out from the others', if there is one.
    /// Only where two engines meet do all contributors play the same kind of game.
    pub fn outlier(&self, is_trusted: impl Fn(&str) -> bool) -> Option<(String, Deviation)> {
        self.status().pairs?;
        let parts = self.shares.iter().map(|(name, share)| Part {
            pairs: share.pairs,
            time_losses: share.time_losses,
            is_trusted: is_trusted(name),
        });
        let (place, deviation) = outlier(&Vec::from_iter(parts))?;
        Some((self.shares.keys().nth(place)?.clone(), deviation))
    }

    /// The contributors whose results the campaign has counted.
    pub fn contributors(&self) -> impl Iterator<Item = &str> {
        self.shares.keys().map(String::as_str)
    }

    pub fn has_results_of(&self, contributor: &str) -> bool {
        let mut waiting = self.early.values();
        self.shares.contains_key(contributor)
            || waiting.any(|points| points.contributor == contributor)
    }

    /// Notes a result that no longer counts.
    pub fn pass_over(&mut self, unit: Unit) {
        if unit.kind == UnitKind::Main {
            self.has_left_out = true;
        }
    }

    pub fn note_audit(&mut self, contributor: &str, games: u64) {
        if let Some(share) = self.shares.get_mut(contributor) {
            share.audited += games;
        }
    }

    /// Whether its own work is done. `jobs` is the plan's number of jobs, where it has one.
    pub fn is_complete(&self, jobs: Option<u64>) -> bool {
        let traits = self.spec.plan.traits();
        let played = match traits.sprt {
            Some(_) => self.jobs.first_missing(0),
            None => self.jobs.len(),
        };
        let is_played = jobs.is_some_and(|jobs| played >= jobs);
        let is_out_of_time = traits
            .seconds
            .is_some_and(|seconds| self.ran_millis >= seconds.saturating_mul(1_000));
        is_played || is_out_of_time || self.is_decided()
    }

    pub fn turn_of(&self, job: u64) -> Turn {
        self.spec.plan.turn_of(&self.tally, job)
    }

    pub fn has_enough_from(&self, cpu: &str) -> bool {
        self.spec.plan.has_enough_from(&self.tally, cpu)
    }

    pub fn status(&self) -> Status {
        self.spec.plan.status(&self.tally, &self.children)
    }

    /// An author who accepts work that cannot be audited does not wait for a doubt to be settled.
    pub fn resume(&mut self) {
        let is_passed = |index| {
            self.probed.contains_key(&index)
                || (self.spec.allow_untrusted && self.doubts.contains_key(&index))
        };
        let probes = self.spec.plan.needs().probes(false).len() as u64;
        self.state = if (0..probes).all(is_passed) {
            CampaignState::Running
        } else {
            CampaignState::Preflight
        };
    }

    /// The record that the campaign would have if it ended now.
    pub fn ending(
        &self,
        at: u64,
        state: CampaignState,
        failure: Option<String>,
        inputs: &Inputs,
    ) -> End {
        End {
            at,
            state,
            failure,
            stopped_by: None,
            run: self.run,
            totals: self.totals,
            results: self.results(inputs),
        }
    }

    pub fn end(&mut self, end: End) {
        // In a recount the run has gaps where pairs were removed, and nobody will fill them now.
        for (index, points) in std::mem::take(&mut self.early) {
            if index < end.run && !self.is_decided() {
                self.count(index, points, None);
                self.run = index + 1;
            } else {
                self.early.insert(index, points);
            }
        }
        self.seen.thin_out();
        self.state = end.state;
        self.end = Some(end);
    }

    fn is_decided(&self) -> bool {
        self.status().is_decided
    }

    fn so_far<'a>(&'a self, inputs: &'a Inputs) -> SoFar<'a> {
        SoFar {
            jobs: self.jobs.len(),
            games: self.totals.games,
            searches: self.searches.len(),
            has_left_out: self.has_left_out,
            children: &self.children,
            notices: &self.notices,
            previous: self.previous,
            inputs,
        }
    }
}
