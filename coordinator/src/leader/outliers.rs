//! Games on a clock cannot be replayed whole, so before a result stands, each contributor's are compared with the others'.

use evobook_book_store::StoreError;
use evobook_campaigns::{
    CampaignId, FIRST_REPLAYS_BY_DEPTH,
    kinds::Kind,
    stats::{Deviation, Runs},
};

use super::Leader;
use crate::ledger::Event;

impl Leader {
    /// Whether a campaign that is about to end must first have its replays, or lose somebody's games. It is asked only then, since each
    /// look is another chance to wrong an honest contributor.
    pub(super) fn holds_back_for_an_outlier(&mut self, id: CampaignId) -> Result<bool, StoreError> {
        let campaign = &self.derived.campaigns[&id];
        let is_counted = |name: &String| !self.derived.checkpoint.leaves_out(id, name);
        if campaign.purged.iter().any(is_counted) {
            return Ok(true);
        }
        if self.scheduler.queues[&id]
            .why_unauditable(campaign)
            .is_none()
        {
            return Ok(false);
        }
        let eligibility = self.eligibility();
        if eligibility.awaits_replays_by_depth(id) {
            return Ok(true);
        }
        let Some((contributor, deviation)) =
            campaign.outlier(|name| eligibility.is_trusted_for(name, campaign))
        else {
            if let Some(text) = self.weak_replays_notice(id)
                && !campaign.notices.contains(&text)
            {
                self.record_event(Event::Notice { id, text })?;
            }
            return Ok(false);
        };
        let cause = match deviation {
            Deviation::Score => "their score differs from the others' by more than chance allows",
            Deviation::TimeLosses => "far more of them than of the others' were lost on time",
        };
        let text = format!("The games of {contributor} were taken out, since {cause}.");
        self.take_out(id, contributor, text)?;
        Ok(true)
    }

    /// Whoever merges on a verdict should know when volunteers' games had only one of their two guards.
    fn weak_replays_notice(&self, id: CampaignId) -> Option<String> {
        let campaign = &self.derived.campaigns[&id];
        let eligibility = self.eligibility();
        let mut volunteers = Vec::from_iter(campaign.contributors());
        volunteers.retain(|name| !eligibility.is_trusted_for(name, campaign));
        if volunteers.is_empty() || !campaign.spec.plan.needs().could_repeat_by_depth() {
            return None;
        }
        let each = volunteers.iter().map(|name| campaign.replays.runs_of(name));
        let Runs { all, odd } = each.sum();
        if all >= FIRST_REPLAYS_BY_DEPTH && 2 * odd > all {
            let repeated = all - odd;
            return Some(format!(
                "Only {repeated} of {all} replayed pairs repeated their first moves, so the replays say little."
            ));
        }
        let cause = if all > 0 {
            return None;
        } else if !campaign.repeats_by_depth() {
            "an engine does not repeat its moves at the same depth"
        } else if !eligibility.has_a_trusted_worker(id) {
            "neither the coordinator nor a trusted worker can run the engines"
        } else {
            return None;
        };
        Some(format!(
            "Volunteers' games were not replayed, since {cause}."
        ))
    }

    /// The games leave at the recount that is then due.
    pub(super) fn take_out(
        &mut self,
        id: CampaignId,
        contributor: String,
        notice: String,
    ) -> Result<(), StoreError> {
        self.after_commit.has_exclusion = true;
        self.record_event(Event::Purged { id, contributor })?;
        self.record_event(Event::Notice { id, text: notice })
    }
}
