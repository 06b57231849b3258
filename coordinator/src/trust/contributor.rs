use std::collections::BTreeSet;

use evobook_api::{ContributorChange, ContributorView, StandingChange, Trust};
use evobook_campaigns::Witness;
use serde::{Deserialize, Serialize};

use super::credit::Credit;

/// Every result is audited until this many in a row have passed.
const PROBATION: u64 = 10;
const MIN_AUDIT_RATE: f64 = 0.02;
/// With this many audits waiting, more are drawn at the least rate only, so that a cluster with
/// nobody to do them is not buried.
const BACKLOG: usize = 32;
/// Past this many, the oldest is given up.
const MAX_PENDING: usize = 2_000;
const KEPT_CHANGES: usize = 20;

/// The holder of a token's name, with its credit and standing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contributor {
    pub is_self_registered: bool,
    is_trusted: bool,
    exclusion: Option<Trust>,
    pub games: u64,
    pub searches: u64,
    pub core_millis: u64,
    /// Audits passed since it joined, was restored or failed one.
    pub streak: u64,
    pub audits_passed: u64,
    pub audits_failed: u64,
    pub audits_done: u64,
    /// The numbers of the contributor's results that wait for a replay.
    pub pending: BTreeSet<u64>,
    log: Vec<StandingChange>,
    #[serde(default)]
    pub credit: Credit,
}

impl Contributor {
    pub fn standing(&self) -> Trust {
        self.exclusion.unwrap_or(if self.is_trusted {
            Trust::Trusted
        } else {
            Trust::Untrusted
        })
    }

    /// Whether its word may weigh against another's. Anyone can register many times.
    pub fn is_vetted(&self) -> bool {
        self.is_trusted || !self.is_self_registered || self.streak >= PROBATION
    }

    pub fn witness(&self) -> Witness {
        if self.is_vetted() {
            Witness::Vetted
        } else {
            Witness::Stranger
        }
    }

    /// The audit that has waited too long.
    pub fn audit_to_give_up(&self) -> Option<u64> {
        self.pending
            .first()
            .copied()
            .filter(|_| self.pending.len() > MAX_PENDING)
    }

    pub fn has_a_backlog(&self) -> bool {
        self.pending.len() >= BACKLOG
    }

    /// `is_in_doubt` says that one of its recent results in the same campaign did not repeat.
    pub fn audit_rate(&self, is_in_doubt: bool) -> f64 {
        match self.streak {
            _ if self.has_a_backlog() => MIN_AUDIT_RATE,
            _ if is_in_doubt => 1.0,
            0..PROBATION => 1.0,
            streak => (1.0 / streak as f64).max(MIN_AUDIT_RATE),
        }
    }

    pub fn change(&mut self, at: u64, change: ContributorChange, by: &str) {
        match change {
            ContributorChange::Trust => self.is_trusted = true,
            ContributorChange::Distrust => self.is_trusted = false,
            ContributorChange::Exclude => self.exclusion = Some(Trust::Excluded),
            ContributorChange::Restore if self.exclusion.take().is_some() => self.streak = 0,
            ContributorChange::Restore => {}
        }
        self.record(at, format!("{change:?} by {by}").to_lowercase());
    }

    pub fn quarantine(&mut self, at: u64, entry: u64) {
        self.exclusion = Some(Trust::Quarantined);
        self.record(at, format!("failed the audit of ledger entry {entry}"));
    }

    pub fn view(&self, name: &str) -> ContributorView {
        ContributorView {
            name: name.to_owned(),
            games: self.games,
            searches: self.searches,
            core_seconds: self.core_millis / 1_000,
            standing: self.standing(),
            workers: 0,
            cores: 0,
            audits_passed: self.audits_passed,
            audits_failed: self.audits_failed,
            audits_pending: self.pending.len() as u64,
            audits_done: self.audits_done,
            log: self.log.clone(),
        }
    }

    fn record(&mut self, at: u64, reason: String) {
        if self.log.len() == KEPT_CHANGES {
            self.log.remove(0);
        }
        self.log.push(StandingChange {
            at,
            standing: self.standing(),
            reason,
        });
    }
}
