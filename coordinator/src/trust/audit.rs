//! Audits: a result is replayed by others until it is confirmed, refuted or found not to repeat.

use std::collections::BTreeMap;

use evobook_api::Trust;
use evobook_book::learning::Purpose;
use evobook_campaigns::CampaignId;
use evobook_game::{
    Hash,
    job::{EngineId, Task},
};
use serde::{Deserialize, Serialize};

use super::Contributor;
use crate::ledger::{AuditAnswer, AuditVerdict};

/// So many answers without a majority mean that the task does not repeat.
const MOST_ANSWERS: usize = 4;
/// An outside engine can crash once and not again, so only this many such refuted reports count
/// as a lie.
const MOST_UNCONFIRMED_FAULTS: u64 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    pub campaign: CampaignId,
    pub task: Task,
    pub purpose: Option<Purpose>,
    /// The first is the result in question.
    pub answers: Vec<AuditAnswer>,
}

impl Audit {
    pub fn is_disputed(&self) -> bool {
        self.answers.len() > 1
    }

    pub fn contributors(&self) -> impl Iterator<Item = &str> {
        self.answers
            .iter()
            .map(|answer| answer.contributor.as_str())
    }

    pub fn has_heard(&self, contributor: &str) -> bool {
        self.contributors().any(|heard| heard == contributor)
    }

    /// Whether it is this contributor's result that is in question.
    pub fn concerns(&self, contributor: &str) -> bool {
        self.answers[0].contributor == contributor
    }

    pub fn has_job(&self, job: uuid::Uuid) -> bool {
        self.answers.iter().any(|answer| answer.job == job)
    }

    /// None while it stays open. `number` is that of its entry.
    pub fn verdict(
        &self,
        number: u64,
        contributors: &BTreeMap<String, Contributor>,
    ) -> Option<AuditVerdict> {
        let has = |name: &str, standing| {
            contributors
                .get(name)
                .filter(|found| found.standing() == standing)
        };
        let Some(truth) = self.truth(|name| has(name, Trust::Trusted).is_some()) else {
            return (self.answers.len() >= MOST_ANSWERS).then(|| AuditVerdict::given_up(number));
        };
        let wrong = self
            .answers
            .iter()
            .filter(|answer| answer.fingerprint != truth);
        let refuted: Vec<String> = wrong.map(|answer| answer.contributor.clone()).collect();
        let may_be_flaky = !self.is_certain() && self.answers.iter().any(|answer| answer.has_fault);
        let is_liar = |found: &Contributor| {
            !may_be_flaky
                || found.audits_failed + 1 >= MOST_UNCONFIRMED_FAULTS.max(found.audits_passed / 20)
        };
        let quarantined = refuted
            .iter()
            .filter(|name| has(name, Trust::Untrusted).is_some_and(is_liar))
            .cloned()
            .collect();
        Some(AuditVerdict {
            audit: number,
            has_passed: self.answers[0].fingerprint == truth,
            refuted,
            quarantined,
        })
    }

    /// The built-in engine is known to repeat itself. Of any other, only a probe has said so.
    fn is_certain(&self) -> bool {
        self.task
            .engines()
            .iter()
            .all(|(engine, _)| matches!(engine.id, EngineId::Builtin(_)))
    }

    /// The results to believe: those that two agree on, or one trusted worker's of a certain task.
    fn truth(&self, is_trusted: impl Fn(&str) -> bool) -> Option<Hash> {
        let trusted = self.answers[1..]
            .iter()
            .find(|answer| is_trusted(&answer.contributor));
        let is_seconded = |answer: &&AuditAnswer| {
            self.answers
                .iter()
                .filter(|other| other.fingerprint == answer.fingerprint)
                .count()
                > 1
        };
        let believed = match trusted {
            Some(trusted) => {
                Some(trusted).filter(|trusted| self.is_certain() || is_seconded(trusted))
            }
            None => self.answers.iter().find(is_seconded),
        };
        believed.map(|answer| answer.fingerprint)
    }
}
