//! Audits, as the ledger opens, answers and closes them.

use evobook_game::job::Game;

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
        // Of the work on a clock, only what can be replayed by depth is audited.
        let is_timed = ticket.task.games().iter().any(Game::is_timed);
        let replay = is_timed.then(|| ticket.task.replay_by_depth(&accepted.result));
        let (task, answer) = match replay.flatten() {
            Some((task, start)) => (task, AuditAnswer::of(ticket, &start)),
            None => (
                ticket.task.clone(),
                AuditAnswer::of(ticket, &accepted.result),
            ),
        };
        self.audits.insert(
            number,
            Audit {
                campaign: ticket.unit.campaign,
                task,
                purpose: ticket.purpose,
                answers: vec![answer],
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
        let original = &audit.answers[0].contributor;
        let passed = u64::from(verdict.has_passed);
        if let Some(contributor) = self.contributors.get_mut(original) {
            contributor.pending.remove(&verdict.audit);
            contributor.streak += passed;
            contributor.audits_passed += passed;
        }
        if let Some(campaign) = self.campaigns.get_mut(&audit.campaign) {
            campaign.note_audit(original, passed * audit.task.whole_games());
            campaign.replays.is_random |= verdict.is_random;
            if let Some(believed) = verdict.believed {
                campaign.replays.keeps_state |= audit.shows_state(believed);
                for (answer, run) in audit.runs(believed) {
                    campaign.replays.note(&answer.contributor, run);
                }
            }
        }
        for name in &verdict.refuted {
            self.refute(name, verdict.audit, verdict.quarantined.contains(name));
        }
    }

    pub(super) fn refute(&mut self, name: &str, audit: u64, is_quarantined: bool) {
        let Some(contributor) = self.contributors.get_mut(name) else {
            return;
        };
        contributor.audits_failed += 1;
        contributor.streak = 0;
        if is_quarantined {
            contributor.quarantine(self.checkpoint.time, audit);
            self.forget_audits_of(name);
        }
    }

    /// An excluded contributor's results need no audit, and its answers have no weight.
    pub(super) fn forget_audits_of(&mut self, name: &str) {
        let own = self
            .contributors
            .get_mut(name)
            .map(|contributor| std::mem::take(&mut contributor.pending));
        for number in own.iter().flatten() {
            let _ = self.audits.remove(number);
        }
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
