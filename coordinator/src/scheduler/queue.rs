use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use evobook_book::learning::Request;
use evobook_campaigns::{
    Campaign, Unit, UnitKind,
    kinds::Kind,
    parts::{Inputs, Turn},
};
use evobook_game::{
    Hash, Limit,
    job::{Probe, Task},
};
use foldhash::HashMap;

use super::{Requirements, searches::Searches};

/// How many late jobs are looked through for one that another worker holds.
const STRAGGLER_SEARCH: usize = 64;
/// A test's pair holds up all later ones, so it is issued again this long after it was due even
/// when there is fresh work.
const TEST_PATIENCE_MILLIS: u64 = 15_000;
const LEAD_GAMES: u64 = 16;
/// The longest that a campaign whose games are played waits for its searches.
const SEARCH_PATIENCE_MILLIS: u64 = 10_000;
const PACE_OF_SEARCHES: usize = 1;

/// The work of one campaign that is yet to be leased or to come back.
#[derive(Debug)]
pub struct Queue {
    pub inputs: Arc<Inputs>,
    pub requirements: Requirements,
    /// The preflight's tasks.
    pub probes: Vec<Probe>,
    /// Why the campaign's plan rules audits out, if it does.
    pub irreproducibility: Option<&'static str>,
    pub compares_machines: bool,
    pub job_count: Option<u64>,
    /// Core time leased, over the campaign's share. The least served goes next.
    pub served: f64,
    /// Contributors whose workers found an engine broken.
    pub broken_for: BTreeSet<String>,
    /// Why it fails as soon as no worker online can take it.
    pub fails_with: Option<String>,
    /// The slice that each leased job plays from.
    pub slices_out: HashMap<u64, Hash>,
    next: u64,
    returned: BTreeSet<u64>,
    /// When each leased job should be back. `by_due` has the same pairs the other way round.
    due: BTreeMap<u64, u64>,
    by_due: BTreeSet<(u64, u64)>,
    pub searches: Searches,
    /// The id of each search that is out.
    searches_out: HashMap<u64, u64>,
    next_search: u64,
    lingers_until: Option<u64>,
    /// Decaying sums of real and of forecast milliseconds, for games, for searches and for short games.
    paces: [(f64, f64); 3],
}

#[derive(Debug)]
pub enum Pick {
    Main(u64),
    Search { index: u64, request: Request },
}

impl Queue {
    pub fn new(campaign: &Campaign, inputs: Arc<Inputs>) -> Queue {
        let needs = campaign.spec.plan.needs();
        let probes = needs.probes(
            needs
                .conditions
                .is_some_and(|conditions| conditions.chess960)
                || inputs.has_chess960(),
        );
        Queue {
            requirements: Requirements::of_plan(&needs),
            probes,
            irreproducibility: needs.irreproducibility(),
            compares_machines: campaign.spec.plan.traits().compares_machines,
            job_count: campaign.spec.plan.jobs(&inputs),
            inputs,
            served: 0.0,
            broken_for: BTreeSet::new(),
            fails_with: None,
            slices_out: HashMap::default(),
            next: 0,
            returned: BTreeSet::new(),
            due: BTreeMap::new(),
            by_due: BTreeSet::new(),
            searches: Searches::default(),
            searches_out: HashMap::default(),
            next_search: campaign.done(UnitKind::Search).end(),
            lingers_until: None,
            paces: Default::default(),
        }
    }

    /// Looks for undone jobs from the first again, after a recount.
    pub fn rewind(&mut self, campaign: &Campaign) {
        self.next = 0;
        self.next_search = self.next_search.max(campaign.done(UnitKind::Search).end());
    }

    /// Why another worker could not reproduce the campaign's games.
    pub fn why_unauditable(&self, campaign: &Campaign) -> Option<String> {
        self.irreproducibility
            .map(str::to_owned)
            .or_else(|| campaign.unrepeatable_engine())
    }

    pub fn is_being_worked_on(&self) -> bool {
        !self.due.is_empty() || !self.searches_out.is_empty() || self.lingers_until.is_some()
    }

    /// Whether a complete campaign should go on a little. A short one can have all its games
    /// played before its first searches, and would leave a book without a move to offer.
    pub fn lingers(&mut self, now: u64, campaign: &Campaign) -> bool {
        self.searches_out.len() as u64 > campaign.done(UnitKind::Search).len()
            && now
                < *self
                    .lingers_until
                    .get_or_insert(now + SEARCH_PATIENCE_MILLIS)
    }

    /// Jobs not yet leased, where there is an end to them.
    pub fn backlog(&self, campaign: &Campaign) -> Option<u64> {
        self.job_count.map(|jobs| {
            jobs.saturating_sub(campaign.done(UnitKind::Main).len() + self.due.len() as u64)
        })
    }

    /// The task's rough forecast, corrected by how long such work has taken.
    pub fn expected_millis(&self, task: &Task) -> f64 {
        self.corrected(pace_of(task), task.rough_millis())
    }

    pub fn expected_millis_of_a_search(&self, limit: Limit) -> f64 {
        self.corrected(PACE_OF_SEARCHES, limit.rough_millis())
    }

    fn corrected(&self, pace: usize, rough: f64) -> f64 {
        let (real, forecast) = self.paces[pace];
        if forecast > 0.0 {
            rough * (real / forecast).clamp(0.01, 100.0)
        } else {
            rough
        }
    }

    pub fn observe_pace(&mut self, task: &Task, elapsed_millis: u32) {
        const KEPT: f64 = 0.99;
        let (real, forecast) = &mut self.paces[pace_of(task)];
        let rough = task.rough_millis();
        *real = *real * KEPT + f64::from(elapsed_millis).min(rough * 100.0);
        *forecast = *forecast * KEPT + rough;
    }

    pub fn expect_back(&mut self, index: u64, due: u64, slice: Option<Hash>) {
        self.stop_expecting(index);
        self.slices_out.extend(slice.map(|slice| (index, slice)));
        self.due.insert(index, due);
        self.by_due.insert((due, index));
    }

    /// A unit that no worker holds any more, or that is done.
    pub fn take_back(&mut self, unit: Unit) {
        match unit.kind {
            UnitKind::Main if self.stop_expecting(unit.index) => {
                self.returned.insert(unit.index);
            }
            UnitKind::Search => {
                if let Some(id) = self.searches_out.remove(&unit.index) {
                    self.searches.end(id);
                }
            }
            _ => {}
        }
    }

    pub(super) fn pick_search(&mut self, campaign: &Campaign) -> Option<Pick> {
        let request = self.searches.next(!campaign.is_complete(self.job_count))?;
        let index = campaign
            .done(UnitKind::Search)
            .first_missing(self.next_search);
        self.next_search = index + 1;
        self.searches_out.insert(index, request.id);
        Some(Pick::Search { index, request })
    }

    /// `is_idle` is whether the worker has a core with nothing else to do.
    pub(super) fn pick(
        &mut self,
        now: u64,
        campaign: &Campaign,
        is_idle: bool,
        is_out: impl Fn(u64) -> bool,
        is_its_own: impl Fn(u64) -> bool,
    ) -> Option<Pick> {
        let done = campaign.done(UnitKind::Main);
        // A young book changes with every result, so games leased far ahead would play a stale one.
        let is_far_ahead = campaign.spec.plan.learns()
            && !is_idle
            && self.due.len() as u64 > LEAD_GAMES + done.len() / 2;
        // In a large fleet, games that only filled the wait for the next plan would flood the coordinator.
        let would_flood =
            !is_idle && self.job_count.is_none() && self.searches.are_behind_a_fleet();
        if is_far_ahead
            || would_flood
            || (self.lingers_until.is_some() && campaign.is_complete(self.job_count))
        {
            return None;
        }
        while let Some(index) = self.returned.pop_first() {
            if !done.contains(index) && !is_out(index) {
                return Some(Pick::Main(index));
            }
        }
        if campaign.spec.plan.traits().sprt.is_some()
            && let Some(index) =
                self.straggler(now.saturating_sub(TEST_PATIENCE_MILLIS), &is_its_own)
        {
            return Some(Pick::Main(index));
        }
        loop {
            let index = done.first_missing(self.next);
            if self.job_count.is_some_and(|jobs| index >= jobs) {
                return self
                    .straggler(now, &is_its_own)
                    .filter(|_| is_idle)
                    .map(Pick::Main);
            }
            let turn = campaign.turn_of(index);
            if turn == Turn::Later {
                return self
                    .straggler(now, &is_its_own)
                    .filter(|_| is_idle)
                    .map(Pick::Main);
            }
            self.next = index + 1;
            if turn == Turn::Now && !is_out(index) {
                return Some(Pick::Main(index));
            }
        }
    }

    fn straggler(&self, due_before: u64, is_its_own: impl Fn(u64) -> bool) -> Option<u64> {
        self.by_due
            .range(..(due_before, 0))
            .take(STRAGGLER_SEARCH)
            .map(|&(_, index)| index)
            .find(|&index| !is_its_own(index))
    }

    fn stop_expecting(&mut self, index: u64) -> bool {
        self.slices_out.remove(&index);
        self.due
            .remove(&index)
            .is_some_and(|due| self.by_due.remove(&(due, index)))
    }
}

fn pace_of(task: &Task) -> usize {
    match task {
        Task::Games(_) if task.is_short_games() => 2,
        Task::Search(_) => PACE_OF_SEARCHES,
        _ => 0,
    }
}
