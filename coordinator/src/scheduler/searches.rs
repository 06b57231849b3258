//! The jobs that a growing book asks for, which are searches and short games, and their share of the campaign's time.

use std::collections::{HashSet, VecDeque};

use evobook_book::learning::{Demand, Request};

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
const MOST_JOBS_A_PLAN: usize = 256;
/// A fleet that uses up the plans gets jobs of twice the effort, up to so many times over.
const MOST_DOUBLINGS: u32 = 12;
/// A young book has few jobs to give. Only a fleet of so many cores gets longer ones for that, and only up to an
/// effort of one for every few of its cores.
const LARGE_FLEET: usize = 64;
const CORES_AN_EFFORT: usize = 4;

#[derive(Debug, Default)]
pub struct Searches {
    /// The most worthwhile first.
    planned: VecDeque<Request>,
    /// The ids of those that wait, are out, or are in `ended`.
    known: HashSet<u64>,
    /// When each came back.
    ended: VecDeque<(u64, u64)>,
    /// The milliseconds that planned searches are ahead of their share.
    lead: f64,
    /// The milliseconds of the clock that plans have used up.
    plans_used: u64,
    now: u64,
    doublings: u32,
    /// Whether the last plan had as many jobs as one may have.
    was_full: bool,
    /// Whether such a plan was made since the clock last moved. Its next move shows how long that took.
    is_being_timed: bool,
    /// Whether a worker has gone without a planned job since the last plan, because it was too soon for another.
    has_run_short: bool,
}

impl Searches {
    pub fn is_new(&self, id: u64) -> bool {
        !self.known.contains(&id)
    }

    /// If so, the caller gives one to [`plan`](Self::plan).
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
        let is_too_soon = self.plans_used + MILLIS_A_PLAN > self.now;
        self.has_run_short |= is_needed && is_too_soon;
        is_needed && !is_too_soon
    }

    /// What the next plan should hold, with so many cores online. The effort follows the fleet, so that the
    /// coordinator's work stays level.
    pub fn demand(&mut self, cores: usize) -> Demand {
        let has_plans_to_spare = self.plans_used + MILLIS_A_PLAN * PLANS_A_BURST <= self.now;
        let most_doublings = if self.was_full {
            MOST_DOUBLINGS
        } else if cores >= LARGE_FLEET {
            (cores / CORES_AN_EFFORT).ilog2().min(MOST_DOUBLINGS)
        } else {
            0
        };
        let has_run_short = std::mem::take(&mut self.has_run_short);
        if has_run_short && self.doublings < most_doublings {
            self.doublings += 1;
        } else if has_plans_to_spare || self.doublings > most_doublings {
            self.doublings = self.doublings.saturating_sub(1);
        }
        Demand {
            jobs: (JOBS_A_CORE * cores).min(MOST_JOBS_A_PLAN),
            effort: self.effort(),
        }
    }

    pub fn effort(&self) -> u32 {
        1 << self.doublings
    }

    /// Whether it is their turn, and the fleet has outgrown the usual effort.
    pub fn are_behind_a_fleet(&self) -> bool {
        self.doublings > 0 && self.lead <= 0.0
    }

    pub fn plan(&mut self, requests: Vec<Request>) {
        self.plans_used = self
            .plans_used
            .max(self.now - MILLIS_A_PLAN * PLANS_A_BURST)
            + MILLIS_A_PLAN;
        self.known.extend(requests.iter().map(|request| request.id));
        self.was_full = requests.len() == MOST_JOBS_A_PLAN;
        self.is_being_timed = self.was_full;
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

    /// Each core needs a job every 5 ms at the usual effort. Gives the greatest effort in the last second.
    fn effort_after(searches: &mut Searches, cores: usize, millis: std::ops::Range<u64>) -> u32 {
        let last_second = millis.end - 1_000;
        let (mut idle_millis, mut greatest) = (0, 0);
        for now in millis {
            idle_millis += cores as i64;
            while idle_millis > 0 {
                if searches.wants_plan(now) {
                    let demand = searches.demand(cores);
                    searches.plan(vec![request(demand.effort); demand.jobs]);
                }
                let Some(request) = searches.next(true) else {
                    idle_millis = 0;
                    break;
                };
                idle_millis -= 5 * i64::from(request.factor);
                if now >= last_second {
                    greatest = greatest.max(request.factor);
                }
            }
        }
        greatest
    }

    fn request(factor: u32) -> Request {
        Request {
            id: 0,
            opening: Opening::default(),
            purpose: Purpose::Answer,
            factor,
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
        assert_eq!(effort_after(&mut searches, 2, 0..20_000), 1);
        // 2,560 jobs a second keep 500 cores busy at an effort of 39.
        let large = effort_after(&mut searches, 500, 20_000..60_000);
        assert!((32..=64).contains(&large), "{large}");
        assert_eq!(effort_after(&mut searches, 2, 60_000..200_000), 1);
    }

    #[test]
    fn slow_plans_leave_over_half_of_the_time_to_calls() {
        let mut searches = Searches::default();
        let (mut now, mut planning) = (0, 0);
        while now < 100_000 {
            if searches.wants_plan(now) {
                searches.plan(vec![request(1); MOST_JOBS_A_PLAN]);
                while searches.next(true).is_some() {}
                now += 300;
                planning += 300;
            }
            now += 1;
        }
        assert!((30_000..50_000).contains(&planning), "{planning}");
    }

    #[test]
    fn a_book_with_few_jobs_to_give_has_longer_ones_only_for_a_large_fleet() {
        for (cores, effort) in [(2, 1), (32, 1), (4_096, 1_024)] {
            let mut searches = Searches::default();
            for now in 0..10_000 {
                if searches.wants_plan(now) {
                    searches.demand(cores);
                    searches.plan(Vec::new());
                }
            }
            assert_eq!(searches.effort(), effort);
        }
    }
}
