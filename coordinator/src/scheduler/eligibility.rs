//! Which work a worker may do, and why not.

use evobook_api::Trust;
use evobook_campaigns::{
    Campaign, CampaignId, CampaignState, Unit, UnitKind, Witness, kinds::Kind, parts::Next,
};

use super::{Requirements, Scheduler, WorkerId};
use crate::{derived::Derived, trust::Audit};

#[derive(Clone, Copy)]
pub struct Eligibility<'a> {
    pub derived: &'a Derived,
    pub scheduler: &'a Scheduler,
}

impl Eligibility<'_> {
    /// Why a worker gets no job of an open campaign, as the end of "campaign 7 ...".
    pub fn obstacle(&self, id: &WorkerId, campaign: CampaignId) -> Option<String> {
        let worker = &self.scheduler.workers()[id];
        let queue = &self.scheduler.queues[&campaign];
        let campaign = &self.derived.campaigns[&campaign];
        if !campaign.spec.allow_untrusted && !self.may_know(&id.contributor, campaign) {
            return Some(
                "is private, so it needs its owner's worker, a trusted contributor or --allow-untrusted"
                    .to_owned(),
            );
        }
        if campaign.state == CampaignState::Paused {
            return Some("is paused".to_owned());
        }
        if campaign.purged.contains(&id.contributor) {
            return Some(format!(
                "has had the games of {} taken out, and needs others to play them",
                id.contributor
            ));
        }
        if campaign.awaits_approval {
            return Some("waits for an author's approval".to_owned());
        }
        if let Some(lacking) = queue.requirements.lacking(&worker.abilities) {
            return Some(format!("needs {lacking}"));
        }
        if let Some(reason) = worker.refusals.get(&campaign.id) {
            return Some(format!("was turned down: {reason}"));
        }
        if worker.abilities.is_on_call && !is_for_cores_on_call(campaign) {
            return Some("is for the cores that people lend".to_owned());
        }
        if campaign.has_enough_from(&worker.abilities.cpu) {
            return Some("has enough results from this kind of processor".to_owned());
        }
        if campaign.is_doubted_by(&id.contributor)
            && !campaign.spec.allow_untrusted
            && !self.is_trusted_for(&id.contributor, campaign)
        {
            return Some("waits for a trusted contributor, or a second one, to confirm that an engine answers the same search differently after `ucinewgame`".to_owned());
        }
        let Some(cause) = queue.why_unauditable(campaign) else {
            return self.awaits_replays(&id.contributor, campaign).then(|| {
                "is replaying this contributor's latest results, since one came out differently elsewhere".to_owned()
            });
        };
        if self.may_go_unaudited(&id.contributor, campaign) {
            return None;
        }
        let needed = if is_open_to_the_invited(campaign) {
            "a token from the operator"
        } else {
            "a trusted contributor"
        };
        Some(format!(
            "cannot be audited, since {cause}, so it needs {needed} or --allow-untrusted"
        ))
    }

    /// Whether the contributor must wait for replays before getting more of this campaign's jobs. It takes several
    /// replays to tell a liar from a false auditor or a random engine. Meanwhile no more of their results pile up,
    /// unless nobody online could do those replays.
    fn awaits_replays(&self, contributor: &str, campaign: &Campaign) -> bool {
        const MAX_LOOKED_AT: usize = 32;
        let Some(record) = self.derived.contributors.get(contributor) else {
            return false;
        };
        let is_in_doubt = campaign.replays.is_in_doubt(contributor);
        let oldest = record.pending.iter().take(MAX_LOOKED_AT);
        let mut audits = oldest.filter_map(|number| self.derived.audits.get(number));
        audits.any(|audit| {
            audit.campaign == campaign.id
                && (is_in_doubt || audit.is_disputed())
                && self.has_an_auditor(audit)
        })
    }

    /// Whether some worker online both may and can do this audit.
    pub fn has_an_auditor(&self, audit: &Audit) -> bool {
        let mut workers = self.scheduler.workers().keys();
        workers.any(|id| self.may_audit(&id.contributor, audit) && self.can_replay(id, audit))
    }

    pub fn idle_reason(&self, id: &WorkerId) -> String {
        let reason = self.obstacles(id, self.scheduler.queues.keys().copied());
        reason.unwrap_or_else(|| "no campaign is running".to_owned())
    }

    /// Why the worker is idle.
    /// Any reader may see this, so it leaves out private campaigns and the logs of failed builds.
    pub fn public_idle_reason(&self, id: &WorkerId) -> String {
        const MAX_CHARS: usize = 300;
        let is_public = |campaign: &CampaignId| {
            let campaign = &self.derived.campaigns[campaign];
            self.derived.audiences.of_campaign(campaign).is_everybody()
        };
        let public = self.scheduler.queues.keys().copied().filter(is_public);
        match self.obstacles(id, public) {
            Some(reason) => format!("{:.MAX_CHARS$}", reason.lines().next().unwrap_or_default()),
            None => "no public campaign is running".to_owned(),
        }
    }

    /// What keeps the worker from each of the first few of these campaigns.
    fn obstacles(
        &self,
        id: &WorkerId,
        campaigns: impl Iterator<Item = CampaignId>,
    ) -> Option<String> {
        let reasons = campaigns.take(3).map(|campaign| {
            let otherwise = match self.derived.campaigns[&campaign].state {
                CampaignState::Preflight => "begins once its engines are built and checked",
                _ => "has all its jobs out",
            };
            let obstacle = self.obstacle(id, campaign).unwrap_or(otherwise.to_owned());
            format!("campaign {campaign} {obstacle}")
        });
        reasons.reduce(|all, next| format!("{all}; {next}"))
    }

    /// Whether it may have those of the campaign's jobs that nobody can replay.
    pub fn may_go_unaudited(&self, contributor: &str, campaign: &Campaign) -> bool {
        let is_invited = || {
            let found = self.derived.contributors.get(contributor);
            found.is_some_and(|found| !found.is_self_registered)
        };
        campaign.spec.allow_untrusted
            || self.is_trusted_for(contributor, campaign)
            || is_invited() && is_open_to_the_invited(campaign)
    }

    /// An author is believed about their own campaign.
    pub fn is_trusted_for(&self, contributor: &str, campaign: &Campaign) -> bool {
        contributor == campaign.author || self.derived.standing(contributor) == Trust::Trusted
    }

    /// A job shows its positions, and its blobs may hold a whole book.
    fn may_know(&self, contributor: &str, campaign: &Campaign) -> bool {
        let audience = self.derived.audiences.of_campaign(campaign);
        // An author outside the audience is an admin, or the campaign would have been stopped.
        let is_own = contributor == campaign.author && !campaign.state.has_ended();
        audience.includes(contributor)
            || is_own
            || self.derived.standing(contributor) == Trust::Trusted
    }

    pub fn witness(&self, contributor: &str, campaign: &Campaign) -> Witness {
        if self.is_trusted_for(contributor, campaign) {
            Witness::Trusted
        } else {
            self.derived.contributors[contributor].witness()
        }
    }

    /// Whether no worker online can take it.
    pub fn is_stranded(&self, id: CampaignId) -> bool {
        self.scheduler
            .workers()
            .keys()
            .all(|worker| self.obstacle(worker, id).is_some())
    }

    /// Whether a campaign that compares machines has enough from every kind that is online and can run it.
    pub fn has_compared_all(&self, id: CampaignId) -> bool {
        let campaign = &self.derived.campaigns[&id];
        let mut workers = self.scheduler.workers().values();
        self.scheduler.queues[&id].compares_machines
            && workers.any(|worker| campaign.has_enough_from(&worker.abilities.cpu))
            && self.is_stranded(id)
    }

    /// Whether some of its games wait for a replay that a worker online can do.
    pub fn awaits_replays_by_depth(&self, campaign: CampaignId) -> bool {
        let mut audits = self.derived.audits.values();
        let waiting =
            audits.find(|audit| audit.campaign == campaign && audit.task.is_a_replay_by_depth());
        waiting.is_some_and(|audit| self.trusted_workers().any(|id| self.can_replay(id, audit)))
    }

    /// Whether a trusted worker is online that can run an open campaign's engines.
    pub fn has_a_trusted_worker(&self, campaign: CampaignId) -> bool {
        let requirements = &self.scheduler.queues[&campaign].requirements;
        self.trusted_workers().any(|id| {
            let worker = &self.scheduler.workers()[id];
            !worker.refusals.contains_key(&campaign)
                && requirements.lacking(&worker.abilities).is_none()
        })
    }

    fn trusted_workers(&self) -> impl Iterator<Item = &WorkerId> {
        let all = self.scheduler.workers().keys();
        all.filter(|id| self.derived.standing(&id.contributor) == Trust::Trusted)
    }

    /// Each contributor speaks once, but a trusted one may repeat a task to show that it repeats. A replay by depth
    /// has one answer and looks like no other job, so only a trusted worker may give it.
    pub fn may_audit(&self, name: &str, audit: &Audit) -> bool {
        let is_trusted = self.derived.standing(name) == Trust::Trusted;
        if audit.task.is_a_replay_by_depth() {
            return is_trusted;
        }
        if is_trusted {
            return !audit.concerns(name);
        }
        !audit.has_heard(name)
            && (!audit.is_disputed() || self.derived.contributors[name].is_vetted())
    }

    pub(super) fn can_replay(&self, id: &WorkerId, audit: &Audit) -> bool {
        let worker = &self.scheduler.workers()[id];
        let campaign = &self.derived.campaigns[&audit.campaign];
        self.may_know(&id.contributor, campaign)
            && !worker.refusals.contains_key(&audit.campaign)
            && (audit.purpose.is_none() || !worker.declines_searches.contains(&audit.campaign))
            && Requirements::of_task(&audit.task)
                .lacking(&worker.abilities)
                .is_none()
    }

    /// Whether a dispute waits for another worker that is online. Two untrusted tokens can be one person, so a trusted
    /// worker is better, and one with the processor of the result in question is best.
    pub(super) fn has_a_better_judge(&self, id: &WorkerId, audit: &Audit) -> bool {
        let is_alike = |id: &WorkerId| {
            let processor = self.scheduler.workers()[id].abilities.kind_of_processor();
            processor == audit.answers[0].processor
        };
        let mut judges = self
            .trusted_workers()
            .filter(|id| self.may_audit(&id.contributor, audit) && self.can_replay(id, audit));
        if self.derived.standing(&id.contributor) == Trust::Trusted {
            !is_alike(id) && judges.any(is_alike)
        } else {
            judges.next().is_some()
        }
    }

    /// An outside engine may keep state from game to game, so a result can be repeated only if its job began with new
    /// processes. Trusted workers save that time, which is also how such state comes to light.
    pub(super) fn needs_new_processes(&self, contributor: &str, unit: Unit) -> bool {
        let is_decisive = |audit: &Audit| audit.is_disputed() || audit.task.is_a_replay_by_depth();
        self.derived.standing(contributor) != Trust::Trusted
            || self.derived.campaigns[&unit.campaign].replays.keeps_state
            || unit.kind == UnitKind::Audit && is_decisive(&self.derived.audits[&unit.index])
    }

    /// A trusted worker probes where there is one. A few may do so at once, so that none can sit on it.
    pub(super) fn probe_for(&self, worker: &WorkerId, campaign: &Campaign) -> Option<u64> {
        const MAX_AT_ONCE: u32 = 3;
        let probes = self.scheduler.queues[&campaign.id].probes.len() as u64;
        let index = campaign
            .probes_for(
                &worker.contributor,
                self.witness(&worker.contributor, campaign),
                probes,
            )
            .find(|&index| {
                let unit = Unit {
                    campaign: campaign.id,
                    kind: UnitKind::Probe,
                    index,
                };
                self.scheduler.holders(unit) < MAX_AT_ONCE
                    && !self.scheduler.workers()[worker].holds(unit)
            })?;
        let is_trusted = |id: &WorkerId| self.is_trusted_for(&id.contributor, campaign);
        let mut others = self.scheduler.workers().keys();
        (is_trusted(worker)
            || !others.any(|id| is_trusted(id) && self.obstacle(id, campaign.id).is_none()))
        .then_some(index)
    }

    pub fn waiting_reason(&self, id: CampaignId) -> Option<String> {
        if self.derived.campaigns[&id].awaits_approval {
            return Some(format!(
                "an author has to approve it, on its page or by `evobook campaign approve {id}`"
            ));
        }
        let jobs = self.scheduler.queues.get(&id)?.job_count;
        if self.derived.campaigns[&id].next_step(jobs, None) == Next::AwaitFile {
            return Some(format!(
                "its next step is made by the command that follows it: if none does, run `evobook campaign wait {id}`"
            ));
        }
        let mut reason =
            "no worker is online: add --cores N, or start one with `evobook work URL`".to_owned();
        for (worker_id, worker) in self.scheduler.workers() {
            let obstacle = self.obstacle(worker_id, id)?;
            if !worker.abilities.is_on_call {
                reason = format!("no worker online can take it: it {obstacle}");
            }
        }
        Some(reason)
    }
}

/// Whether the cores on call take this campaign's jobs.
/// They take the preflight, so that no volunteer can turn the replays off by a false finding.
fn is_for_cores_on_call(campaign: &Campaign) -> bool {
    campaign.state == CampaignState::Preflight || campaign.spec.plan.traits().searches_for.is_some()
}

/// Whether the campaign's games only compare engines. False results in a book or in training data would spread.
fn is_open_to_the_invited(campaign: &Campaign) -> bool {
    let plan = &campaign.spec.plan;
    !plan.needs().sides.is_empty()
        && plan.book_name().is_none()
        && !plan.traits().makes_training_data
}
