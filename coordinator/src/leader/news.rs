//! What webhooks are told, once it is on disk.

use evobook_campaigns::{CampaignId, kinds::Kind, stats::Verdict};

use super::Leader;
use crate::derived::Derived;

#[derive(Debug, PartialEq)]
pub enum News {
    Campaign {
        id: CampaignId,
        step: Step,
        /// The campaign's own webhook, if that is to hear of it.
        own_webhook: Option<String>,
        is_for_the_cluster: bool,
    },
    Quarantine {
        contributor: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Submitted,
    Approved,
    Ended,
    /// A recount has overturned this verdict.
    VerdictChanged(Verdict),
}

impl Leader {
    pub(super) fn announce(&mut self, id: CampaignId, step: Step) {
        let campaign = &self.derived.campaigns[&id];
        let is_result = matches!(step, Step::Ended | Step::VerdictChanged(_));
        let mut own_webhook = None;
        if is_result && self.is_shown_to_its_author(campaign) {
            own_webhook.clone_from(&campaign.spec.webhook);
        }
        // The cluster's webhook leads to a room that many read. A reader's request for a search is no news there.
        let is_public = self.derived.audiences.of_campaign(campaign).is_everybody();
        let is_request = campaign.spec.plan.traits().asked_position.is_some();
        self.after_commit.news.push(News::Campaign {
            id,
            step,
            own_webhook,
            is_for_the_cluster: is_public && !is_request,
        });
    }

    /// `before` is the state that a recount has just replaced.
    pub(super) fn announce_changed_verdicts(&mut self, before: &Derived) {
        let mut changed = Vec::new();
        for (id, earlier) in before.campaigns.iter() {
            let Some(now) = self.derived.campaigns.get(id) else {
                continue;
            };
            if !earlier.state.has_ended() || earlier.counts_as(now) {
                continue;
            }
            if let Some(verdict) = earlier.verdict()
                && now.verdict() != Some(verdict)
            {
                changed.push((*id, verdict));
            }
        }
        for (id, verdict) in changed {
            self.announce(id, Step::VerdictChanged(verdict));
        }
    }
}
