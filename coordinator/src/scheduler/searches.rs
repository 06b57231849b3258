//! The jobs that a growing book asks for, which are searches and short games, and their share of the campaign's time.

use std::collections::VecDeque;

use evobook_book::learning::{Demand, Request};
use foldhash::HashSet;

/// A search is not asked for again until this long after it came back or was lost. An engine may be unable to
/// meet a need, which would otherwise take all the time.
const RETRY_MILLIS: u64 = 10_000;
/// Plans are made on the leader's thread, so only this often, and this many in a burst.
const MILLIS_A_PLAN: u64 = 100;
const PLANS_A_BURST: u64 = 20;
/// A plan that reads from a distant store can take longer than that. It then uses up this many times its excess, so
/// that the workers' calls still get most of the thread.
const PRICE_OF_EXCESS: u64 = 3;
const LONGEST_PLAN_MILLIS: u64 = 600;
const JOBS_A_CORE: usize = 32;
const MAX_JOBS_A_PLAN: usize = 768;
/// A fleet of up to so many cores gets searches of the usual effort.
const SMALL_FLEET: usize = 16;
/// A larger fleet's searches are so long that its other cores finish about this many in a second...
const SEARCHES_A_SECOND: f64 = 1_000.0;
/// ...unless a worker that stops would then lose more than this.
const LONGEST_FIRST_SEARCH_MILLIS: f64 = 60_000.0;

#[derive(Debug, Default)]
pub struct Searches {
    /// The searches that wait to be leased, the most worthwhile first.
    planned: VecDeque<Request>,
    /// The ids of those that wait, are out, or are in `ended`.
    known: HashSet<u64>,
    /// The time at which each recent search came back, with its id.
    ended: VecDeque<(u64, u64)>,
    /// The milliseconds that planned searches are ahead of their share.
    lead: f64,
    /// The milliseconds of the clock that plans have used up.
    plans_used: u64,
    now: u64,
    /// What the last plan's effort had beyond the usual 1.
    added_effort: u32,
    /// Whether a full plan was made since the clock last moved. Its next move shows how long that took.
    is_being_timed: bool,
}

impl Searches {
    pub fn is_new(&self, id: u64) -> bool {
        !self.known.contains(&id)
    }

    /// Whether a new plan is due. If so, the caller gives one to [`plan`](Self::plan).
    pub fn wants_plan(&mut self, now: u64) -> bool {
        let now = now + MILLIS_A_PLAN * PLANS_A_BURST;
        if now > self.now && std::mem::take(&mut self.is_being_timed) {
            let taken = (now - self.now).min(LONGEST_PLAN_MILLIS);
            self.plans_used += PRICE_OF_EXCESS * taken.saturating_sub(MILLIS_A_PLAN);
        }
        self.now = now;
        while let Some((_, id)) = self
            .ended
            .pop_front_if(|(at, _)| *at + RETRY_MILLIS <= self.now)
        {
            self.known.remove(&id);
        }
        let is_needed = self.lead <= 0.0 && self.planned.is_empty();
        is_needed && self.plans_used + MILLIS_A_PLAN <= self.now
    }

    /// What the next plan should hold for so many cores, where a first search of the usual effort takes `usual_millis`.
    /// The effort follows the fleet, so that the coordinator's work stays level.
    pub fn demand(&mut self, cores: usize, usual_millis: f64) -> Demand {
        let other_cores = cores.saturating_sub(SMALL_FLEET) as f64;
        let millis = (1_000.0 * other_cores / SEARCHES_A_SECOND).min(LONGEST_FIRST_SEARCH_MILLIS);
        self.added_effort = ((millis / usual_millis) as u32).saturating_sub(1);
        Demand {
            jobs: (JOBS_A_CORE * cores).min(MAX_JOBS_A_PLAN),
            effort: self.effort(),
        }
    }

    pub fn effort(&self) -> u32 {
        1 + self.added_effort
    }

    /// Whether it is their turn, and the fleet has outgrown the usual effort.
    pub fn are_behind_a_fleet(&self) -> bool {
        self.added_effort > 0 && self.lead <= 0.0
    }

    pub fn plan(&mut self, requests: Vec<Request>) {
        self.plans_used = self
            .plans_used
            .max(self.now - MILLIS_A_PLAN * PLANS_A_BURST)
            + MILLIS_A_PLAN;
        self.known.extend(requests.iter().map(|request| request.id));
        self.is_being_timed = requests.len() == MAX_JOBS_A_PLAN;
        self.planned = requests.into();
    }

    pub fn next(&mut self, may_grow: bool) -> Option<Request> {
        self.planned.pop_front_if(|_| may_grow && self.lead <= 0.0)
    }

    /// Planned searches get `ratio` times the time of other work, but cannot save it up for long.
    pub fn spend(&mut self, millis: f64, is_planned: bool, ratio: f64) {
        let earned = millis * ratio;
        self.lead = if is_planned {
            self.lead + millis
        } else {
            (self.lead - earned).max(self.lead.min(-8.0 * earned))
        };
    }

    pub fn end(&mut self, id: u64) {
        self.ended.push_back((self.now, id));
    }
}

#[cfg(test)]
mod tests {
    use evobook_book::learning::Purpose;
    use evobook_game::Opening;

    use super::*;

    fn request() -> Request {
        Request {
            id: 0,
            opening: Opening::default(),
            purpose: Purpose::Answer,
            factor: 1,
            multipv: 1,
            only: Vec::new(),
            replies: Vec::new(),
            plies_left: 0,
            games: 0,
        }
    }

    #[test]
    fn the_effort_rises_and_falls_with_the_fleet() {
        let mut searches = Searches::default();
        // Searches of 5 ms at the usual effort then take 5 ms, 0.5 s, 5 s, a minute and 5 ms again.
        for (cores, effort) in [
            (16, 1),
            (516, 100),
            (5_016, 1_000),
            (900_000, 12_000),
            (2, 1),
        ] {
            assert_eq!(searches.demand(cores, 5.0).effort, effort);
            assert_eq!(searches.are_behind_a_fleet(), effort > 1);
        }
        assert_eq!(searches.demand(5_016, 8_000.0).effort, 1);
    }

    #[test]
    fn slow_plans_leave_over_half_of_the_time_to_calls() {
        let mut searches = Searches::default();
        let mut now = 0;
        let mut planning = 0;
        while now < 100_000 {
            if searches.wants_plan(now) {
                searches.plan(vec![request(); MAX_JOBS_A_PLAN]);
                while searches.next(true).is_some() {}
                now += 300;
                planning += 300;
            }
            now += 1;
        }
        assert!((30_000..50_000).contains(&planning), "{planning}");
    }
}
