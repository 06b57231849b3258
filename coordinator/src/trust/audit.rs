//! Audits: a result is replayed by others until it is confirmed, refuted or found not to repeat.

use evobook_api::Trust;
use evobook_book::learning::Purpose;
use evobook_campaigns::{CampaignId, Run};
use evobook_game::{Hash, job::Task};
use serde::{Deserialize, Serialize};

use crate::ledger::{AuditAnswer, AuditVerdict};

/// This many answers without a majority mean that the task does not repeat.
const MAX_ANSWERS: usize = 4;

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

    /// The audit's verdict, or `None` while it stays open. `number` is the number of its entry.
    pub fn verdict(&self, number: u64, standing: impl Fn(&str) -> Trust) -> Option<AuditVerdict> {
        let judges = self.judges(&standing);
        let is_contradicted = |judge: &&AuditAnswer| {
            let mut alike = judges
                .iter()
                .filter(|other| other.processor == judge.processor);
            alike.any(|other| other.fingerprint != judge.fingerprint)
        };
        if !self.is_certain() && judges.iter().any(is_contradicted) {
            return Some(AuditVerdict {
                is_random: true,
                ..AuditVerdict::given_up(number)
            });
        }
        let Some(truth) = self.truth(judges.first().copied()) else {
            return (self.answers.len() >= MAX_ANSWERS).then(|| AuditVerdict::given_up(number));
        };
        let mut verdict = AuditVerdict {
            audit: number,
            has_passed: self.answers[0].fingerprint == truth,
            ..AuditVerdict::default()
        };
        if !self.is_certain() {
            verdict.believed = Some(truth);
            return Some(verdict);
        }
        for answer in &self.answers {
            if answer.fingerprint == truth {
                continue;
            }
            verdict.refuted.push(answer.contributor.clone());
            if standing(&answer.contributor) == Trust::Untrusted {
                verdict.quarantined.push(answer.contributor.clone());
            }
        }
        Some(verdict)
    }

    /// The answers that tell of their contributors. One from a used process may tell of the engine instead, and a search
    /// to a depth is no sample of games on a clock.
    pub fn runs(&self, believed: Hash) -> Vec<(&AuditAnswer, Run)> {
        let is_by_depth = self.task.is_a_replay_by_depth();
        let mut runs = Vec::new();
        for (place, answer) in self.answers.iter().enumerate() {
            let run = if answer.fingerprint == believed {
                Run::Repeated
            } else if answer.has_fault {
                Run::LoneFault
            } else {
                Run::Odd
            };
            let is_counted = if is_by_depth {
                place == 0
            } else {
                answer.is_from_new_processes || run == Run::Repeated
            };
            if is_counted {
                runs.push((answer, run));
            }
        }
        runs
    }

    /// Whether only what a process had done before can have made an answer differ.
    pub fn shows_state(&self, believed: Hash) -> bool {
        let (agreeing, differing): (Vec<_>, Vec<_>) =
            (self.answers.iter()).partition(|answer| answer.fingerprint == believed);
        let is_contradicted = |used: &AuditAnswer| {
            let mut alike = agreeing
                .iter()
                .filter(|new| new.processor == used.processor);
            !used.is_from_new_processes && alike.any(|new| new.is_from_new_processes)
        };
        !self.task.is_a_replay_by_depth() && differing.into_iter().any(is_contradicted)
    }

    /// Whether a trusted machine has done the task as this answer's did: on such a processor, and in new processes.
    pub fn was_judged_like(&self, answer: &AuditAnswer, standing: impl Fn(&str) -> Trust) -> bool {
        let judges = self.judges(&standing);
        !self.task.is_a_replay_by_depth()
            && judges
                .iter()
                .any(|judge| judge.processor == answer.processor)
    }

    /// Only the built-in engine is known to repeat itself, and only without a clock.
    fn is_certain(&self) -> bool {
        !self.task.has_an_outside_engine() && !self.task.is_a_replay_by_depth()
    }

    /// The answers of trusted workers, except any that an engine's earlier games may have changed.
    fn judges(&self, standing: &impl Fn(&str) -> Trust) -> Vec<&AuditAnswer> {
        let needs_new_processes = self.task.has_an_outside_engine();
        let is_a_judge = |answer: &&AuditAnswer| {
            standing(&answer.contributor) == Trust::Trusted
                && (answer.is_from_new_processes || !needs_new_processes)
        };
        self.answers[1..].iter().filter(is_a_judge).collect()
    }

    /// The result to believe. It takes two that agree, except that a judge is enough for the built-in engine, and for a
    /// replay by depth, which accuses nobody by itself.
    fn truth(&self, judge: Option<&AuditAnswer>) -> Option<Hash> {
        let is_seconded = |answer: &&AuditAnswer| {
            let all = self.answers.iter();
            all.filter(|other| other.fingerprint == answer.fingerprint)
                .count()
                > 1
        };
        let is_one_enough = self.is_certain() || self.task.is_a_replay_by_depth();
        let believed = match judge {
            Some(judge) => Some(judge).filter(|judge| is_one_enough || is_seconded(judge)),
            None => self.answers.iter().find(is_seconded),
        };
        believed.map(|answer| answer.fingerprint)
    }
}
