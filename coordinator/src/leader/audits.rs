//! Which results are audited, and what follows from an audit's answers.
//!
//! A difference in the built-in engine's result is a lie or a broken machine. With any other engine, or on a clock, the
//! engine is suspected first: its author is told, and a contributor is judged only by many replays.

use evobook_book_store::{StoreError, ledger};
use evobook_campaigns::{
    Campaign, CampaignId, FIRST_REPLAYS_BY_DEPTH, Run, SHARE_REPLAYED_BY_DEPTH, UnitKind, Witness,
};
use evobook_game::{Hash, job::TaskResult};

use super::{Leader, News};
use crate::{
    ledger::{Accepted, AuditAnswer, AuditVerdict, Entry, Event, Ticket, has_fault},
    trust::{Audit, Contributor},
};

impl Leader {
    /// The chance that this result of an open campaign is to be audited.
    pub(super) fn audit_rate(&self, ticket: &Ticket, result: &TaskResult, witness: Witness) -> f64 {
        let campaign = &self.derived.campaigns[&ticket.unit.campaign];
        let contributor = &self.derived.contributors[&ticket.contributor];
        let queue = &self.scheduler.queues[&campaign.id];
        if ticket.unit.kind == UnitKind::Probe {
            0.0
        } else if queue.why_unauditable(campaign).is_some() {
            self.rate_by_depth(campaign, ticket, result, witness)
        } else if witness == Witness::Trusted {
            0.0
        } else if has_fault(result) {
            1.0
        } else {
            let is_in_doubt = campaign.replays.is_in_doubt(&ticket.contributor)
                || self.has_a_dispute(contributor, campaign.id);
            contributor.audit_rate(is_in_doubt)
        }
    }

    /// A backlog is not looked through, since it has the least rate anyway.
    fn has_a_dispute(&self, contributor: &Contributor, campaign: CampaignId) -> bool {
        let numbers = contributor.pending.iter();
        let mut audits = numbers.filter_map(|number| self.derived.audits.get(number));
        !contributor.has_a_backlog()
            && audits.any(|audit| audit.campaign == campaign && audit.is_disputed())
    }

    /// Trusted games are replayed too, once there are others to compare with them. They show how often honest games repeat.
    fn rate_by_depth(
        &self,
        campaign: &Campaign,
        ticket: &Ticket,
        result: &TaskResult,
        witness: Witness,
    ) -> f64 {
        let is_worthwhile = (witness != Witness::Trusted || !campaign.replays.is_empty())
            && campaign.repeats_by_depth()
            && !campaign.status().is_decided
            && !self.derived.contributors[&ticket.contributor].has_a_backlog()
            && self.eligibility().has_a_trusted_worker(campaign.id)
            && ticket.task.replay_by_depth(result).is_some();
        if !is_worthwhile {
            0.0
        } else if campaign.replays.runs_of(&ticket.contributor).all < FIRST_REPLAYS_BY_DEPTH {
            1.0
        } else {
            SHARE_REPLAYED_BY_DEPTH
        }
    }

    /// Takes an answer to an audit, and says whether it was news.
    pub(super) fn hear(
        &mut self,
        ticket: &Ticket,
        result: &TaskResult,
    ) -> Result<bool, StoreError> {
        let number = ticket.unit.index;
        let Some(audit) = self.derived.audits.get(&number) else {
            return Ok(false);
        };
        if audit.has_job(ticket.job) || !self.eligibility().may_audit(&ticket.contributor, audit) {
            return Ok(false);
        }
        let mut answer = AuditAnswer::of(ticket, result);
        if answer.fingerprint != audit.answers[0].fingerprint {
            answer.difference = self.difference(number, audit, result)?.unwrap_or_default();
        }
        let mut heard = audit.clone();
        heard.answers.push(answer.clone());
        let campaign = &self.derived.campaigns[&audit.campaign];
        // It may have been confirmed meanwhile that an engine does not repeat itself.
        let verdict = match campaign.unrepeatable_engine() {
            Some(_) => Some(AuditVerdict::given_up(number)),
            None => heard.verdict(number, |name| self.derived.standing(name)),
        };
        let notice = verdict
            .as_ref()
            .and_then(|verdict| notice_of(&heard, verdict, campaign));
        self.record(Entry::AuditAnswer {
            audit: number,
            answer,
            verdict: verdict.clone(),
        })?;
        if let Some(text) = notice {
            let id = heard.campaign;
            self.record_event(Event::Notice { id, text })?;
        }
        let Some(verdict) = verdict else {
            return Ok(true);
        };
        for name in &verdict.quarantined {
            self.dismiss_the_quarantined(name, number);
        }
        if let Some(believed) = verdict.believed {
            self.judge_the_odd(number, &heard, believed)?;
        }
        Ok(true)
    }

    pub(super) fn give_up_audit(&mut self, audit: u64) -> Result<(), StoreError> {
        self.record(Entry::AuditClosed(AuditVerdict::given_up(audit)))
    }

    /// The result in question. A prune keeps its entry while its audit is open.
    pub(super) fn audited_result(&self, number: u64) -> Result<Option<Box<Accepted>>, StoreError> {
        match ledger::read(&*self.store, number).next().transpose()? {
            Some((_, Entry::Result(accepted))) => Ok(Some(accepted)),
            _ => Ok(None),
        }
    }

    /// How a result differs from the one in question.
    fn difference(
        &self,
        number: u64,
        audit: &Audit,
        result: &TaskResult,
    ) -> Result<Option<String>, StoreError> {
        if !audit.task.has_an_outside_engine() || audit.task.is_a_replay_by_depth() {
            return Ok(None);
        }
        let Some(accepted) = self.audited_result(number)? else {
            return Ok(None);
        };
        Ok(audit.task.first_difference(&accepted.result, result))
    }

    /// Nobody's standing changes unless a trusted machine has disagreed with them under their own conditions.
    fn judge_the_odd(
        &mut self,
        number: u64,
        audit: &Audit,
        believed: Hash,
    ) -> Result<(), StoreError> {
        let id = audit.campaign;
        for (answer, run) in audit.runs(believed) {
            let name = &answer.contributor;
            let campaign = &self.derived.campaigns[&id];
            if run == Run::Repeated
                || self.derived.standing(name).is_excluded()
                || self.eligibility().is_trusted_for(name, campaign)
                || !campaign.stands_out_in_replays(name)
            {
                continue;
            }
            if audit.was_judged_like(answer, |name| self.derived.standing(name)) {
                self.record_event(Event::Refuted {
                    name: name.clone(),
                    audit: number,
                })?;
                self.dismiss_the_quarantined(name, number);
            } else if !campaign.purged.contains(name) {
                self.take_out_the_odd(id, name, audit)?;
            }
        }
        Ok(())
    }

    fn take_out_the_odd(
        &mut self,
        id: CampaignId,
        name: &str,
        audit: &Audit,
    ) -> Result<(), StoreError> {
        let cause = if audit.task.is_a_replay_by_depth() {
            "their first moves repeat far less often than the others' when they are searched to the same depths".to_owned()
        } else {
            format!(
                "they keep coming out differently on other machines{}. No trusted machine with the same kind of \
                 processor has tried them, so the engine may depend on the processor",
                example(audit)
            )
        };
        let text = format!("The games of {name} were taken out, since {cause}.");
        self.take_out(id, name.to_owned(), text)
    }

    fn dismiss_the_quarantined(&mut self, name: &str, audit: u64) {
        tracing::warn!(
            contributor = name,
            entry = audit,
            "failed an audit and is quarantined"
        );
        self.scheduler.dismiss(|id, _| id.contributor == name);
        self.has_event = true;
        self.after_commit.has_exclusion = true;
        self.after_commit.news.push(News::Quarantine {
            contributor: name.to_owned(),
        });
    }
}

/// What the author is to hear of a closed audit. `campaign` is as it was before, so each thing is said once.
fn notice_of(audit: &Audit, verdict: &AuditVerdict, campaign: &Campaign) -> Option<String> {
    let example = example(audit);
    if verdict.is_random {
        return Some(format!(
            "An engine is random: a trusted machine did one job twice in new processes, with different results{example}."
        ));
    }
    let believed = verdict.believed?;
    if audit.shows_state(believed) && !campaign.replays.keeps_state {
        return Some(format!(
            "An engine keeps state across `ucinewgame`, or is sometimes random: a process that had played other games \
             gave another result than new ones{example}. Every job now starts new processes."
        ));
    }
    let is_first = audit.is_disputed()
        && !audit.task.is_a_replay_by_depth()
        && !campaign.replays.has_differences()
        && audit
            .runs(believed)
            .iter()
            .any(|&(_, run)| run != Run::Repeated);
    is_first.then(|| {
        format!(
            "A job came out differently on another machine{example}. An engine may be random or depend on the \
             processor, or a machine may be faulty."
        )
    })
}

/// An example of what differs, to append to a sentence.
/// It begins with its own punctuation, and is empty where no answer says what differs.
fn example(audit: &Audit) -> String {
    let mut differences = audit.answers.iter().map(|answer| &answer.difference);
    let difference = differences.find(|difference| !difference.is_empty());
    difference.map_or_else(String::new, |difference| format!(" ({difference})"))
}
