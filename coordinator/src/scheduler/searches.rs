//! The jobs that a growing book asks for, which are searches and short games, and their share of the campaign's time.

use std::collections::{HashSet, VecDeque};

use evobook_book::learning::Request;

/// A search is not asked for again until this long after it came back or was lost. An engine may be unable to
/// meet a need, which would otherwise take all the time.
const RETRY_MILLIS: u64 = 10_000;
/// Plans are made on the leader's thread, so only this often, and this many in a burst.
const MILLIS_A_PLAN: u64 = 100;
const PLANS_A_BURST: u64 = 20;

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
}

impl Searches {
    pub fn is_new(&self, id: u64) -> bool {
        !self.known.contains(&id)
    }

    /// If so, the caller gives one to [`plan`](Self::plan).
    pub fn wants_plan(&mut self, now: u64) -> bool {
        self.now = now + MILLIS_A_PLAN * PLANS_A_BURST;
        while let Some((_, id)) = self
            .ended
            .pop_front_if(|(at, _)| *at + RETRY_MILLIS <= self.now)
        {
            self.known.remove(&id);
        }
        self.lead <= 0.0 && self.planned.is_empty() && self.plans_used + MILLIS_A_PLAN <= self.now
    }

    pub fn plan(&mut self, requests: Vec<Request>) {
        self.plans_used = self
            .plans_used
            .max(self.now - MILLIS_A_PLAN * PLANS_A_BURST)
            + MILLIS_A_PLAN;
        self.known.extend(requests.iter().map(|request| request.id));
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
