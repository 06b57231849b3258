//! What audits have shown of a campaign whose results need not repeat: those of outside engines, and games on a clock.
//!
//! One difference proves nothing there, so each contributor's runs are counted and compared with everyone else's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Campaign;
use crate::stats::Runs;

/// A contributor's first jobs on a clock in each campaign are all replayed, and then this share of them.
pub const FIRST_REPLAYS_BY_DEPTH: u64 = 10;
pub const SHARE_REPLAYED_BY_DEPTH: f64 = 0.1;
/// After a run that did not repeat, this many of the same contributor's must repeat before audits become rare again.
const RUNS_THAT_CLEAR: u8 = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Replays {
    by_contributor: BTreeMap<String, Record>,
    /// A process that had played other games gave another result than new ones.
    pub keeps_state: bool,
    /// A trusted machine gave two results for one task, each from new processes.
    pub is_random: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    runs: Runs,
    /// Crashes and the like that nobody else had in the same task. Every fault is audited, so they are no fair sample,
    /// and stand apart from `runs`.
    lone_faults: u64,
    runs_until_cleared: u8,
    /// How many of its latest runs were all odd.
    #[serde(default)]
    odd_in_a_row: u64,
}

/// How one run of a task compares with the result that is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Repeated,
    Odd,
    LoneFault,
}

impl Replays {
    pub fn note(&mut self, contributor: &str, run: Run) {
        let record = self
            .by_contributor
            .entry(contributor.to_owned())
            .or_default();
        match run {
            Run::Repeated => {
                record.runs.note(false);
                record.odd_in_a_row = 0;
                record.runs_until_cleared = record.runs_until_cleared.saturating_sub(1);
            }
            Run::Odd => {
                record.runs.note(true);
                record.odd_in_a_row += 1;
                record.runs_until_cleared = RUNS_THAT_CLEAR;
            }
            Run::LoneFault => {
                record.lone_faults += 1;
                record.runs_until_cleared = RUNS_THAT_CLEAR;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Replays::default()
    }

    /// Whether any run has not repeated.
    pub fn has_differences(&self) -> bool {
        let mut records = self.by_contributor.values();
        self.keeps_state || records.any(|record| record.runs.odd + record.lone_faults > 0)
    }

    pub fn runs_of(&self, contributor: &str) -> Runs {
        self.record_of(contributor).runs
    }

    /// Whether one of its recent runs did not repeat.
    pub fn is_in_doubt(&self, contributor: &str) -> bool {
        self.record_of(contributor).runs_until_cleared > 0
    }

    /// Whether the engines' own randomness cannot explain how often this contributor's runs fail to repeat.
    pub fn stand_out(&self, contributor: &str) -> bool {
        let own = self.record_of(contributor);
        let others: Runs = self.others(contributor).map(|record| record.runs).sum();
        if own.runs.stand_out_from(others) {
            return true;
        }
        // A good record must not shield one who begins to lie about an engine that has never varied before.
        let in_a_row = Runs {
            all: own.odd_in_a_row,
            odd: own.odd_in_a_row,
        };
        let rest = Runs {
            all: others.all + own.runs.all - in_a_row.all,
            odd: others.odd + own.runs.odd - in_a_row.odd,
        };
        rest.odd == 0 && in_a_row.stand_out_from(rest)
    }

    fn record_of(&self, contributor: &str) -> Record {
        let record = self.by_contributor.get(contributor);
        record.copied().unwrap_or_default()
    }

    fn others(&self, contributor: &str) -> impl Iterator<Item = &Record> + Clone {
        let records = self.by_contributor.iter();
        records.filter_map(move |(name, record)| (name != contributor).then_some(record))
    }
}

impl Campaign {
    /// Whether this contributor's runs stand out, or the faults that nobody else has in the same tasks.
    pub fn stands_out_in_replays(&self, contributor: &str) -> bool {
        if self.replays.stand_out(contributor) {
            return true;
        }
        let own = self.replays.record_of(contributor);
        let others = self.replays.others(contributor);
        let others_runs: Runs = others.clone().map(|record| record.runs).sum();
        let share = self.shares.get(contributor).copied().unwrap_or_default();
        let own_faults = Runs {
            all: share.games + own.runs.all + own.lone_faults,
            odd: own.lone_faults,
        };
        // Counting some of the others' faults twice errs on the contributor's side.
        let others_lone_faults: u64 = others.map(|record| record.lone_faults).sum();
        let all_faults: u64 = self.shares.values().map(|share| share.faults).sum();
        let odd = all_faults - share.faults + others_lone_faults;
        let others_faults = Runs {
            all: self.totals.games - share.games + others_runs.all + odd,
            odd,
        };
        own_faults.stand_out_from(others_faults)
    }
}
