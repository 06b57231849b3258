//! Audits, as the ledger opens, answers and closes them.

use super::Derived;
use crate::{
    ledger::{Accepted, AuditAnswer, AuditVerdict},
    trust::Audit,
};

impl Derived {
    pub(super) fn open_audit(&mut self, number: u64, accepted: &Accepted) {
        let ticket = &accepted.ticket;
        let Some(contributor) = self.contributors.get_mut(&ticket.contributor) else {
            return;
        };
        contributor.pending.insert(number);
        let answers = vec![AuditAnswer::of(ticket, &accepted.result)];
        let (task, purpose) = (ticket.task.clone(), ticket.purpose);
        self.audits.insert(
            number,
            Audit {
                campaign: ticket.unit.campaign,
                task,
                purpose,
                answers,
            },
        );
    }

    pub(super) fn hear(&mut self, number: u64, answer: &AuditAnswer) {
        if let Some(auditor) = self.contributors.get_mut(&answer.contributor) {
            auditor.audits_done += 1;
        }
        let Some(audit) = self.audits.get_mut(&number) else {
            return;
        };
        audit.answers.push(answer.clone());
    }

    pub(super) fn close_audit(&mut self, verdict: &AuditVerdict) {
        let Some(audit) = self.audits.remove(&verdict.audit) else {
            return;
        };
        let (original, passed) = (&audit.answers[0].contributor, u64::from(verdict.has_passed));
        if let Some(contributor) = self.contributors.get_mut(original) {
            contributor.pending.remove(&verdict.audit);
            contributor.streak += passed;
            contributor.audits_passed += passed;
        }
        if let Some(campaign) = self.campaigns.get_mut(&audit.campaign) {
            campaign.note_audit(original, passed * audit.task.whole_games());
        }
        for name in &verdict.refuted {
            let Some(contributor) = self.contributors.get_mut(name) else {
                continue;
            };
            (contributor.audits_failed, contributor.streak) = (contributor.audits_failed + 1, 0);
            if verdict.quarantined.contains(name) {
                contributor.quarantine(self.checkpoint.time, verdict.audit);
                self.forget_audits_of(name);
            }
        }
    }

    /// An excluded contributor's results need no audit, and its answers have no weight.
    pub(super) fn forget_audits_of(&mut self, name: &str) {
        let own = self
            .contributors
            .get_mut(name)
            .map(|contributor| std::mem::take(&mut contributor.pending));
        own.iter()
            .flatten()
            .for_each(|number| drop(self.audits.remove(number)));
        let heard: Vec<u64> = self
            .audits
            .iter()
            .filter(|(_, audit)| audit.has_heard(name))
            .map(|(&number, _)| number)
            .collect();
        for number in heard {
            if let Some(audit) = self.audits.get_mut(&number) {
                audit.answers.retain(|answer| answer.contributor != name);
            }
        }
    }
}
