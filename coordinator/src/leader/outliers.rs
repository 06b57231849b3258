//! Games on a clock cannot be replayed whole, so before a result stands, each contributor's are compared with the others'.

use evobook_book_store::StoreError;
use evobook_campaigns::{CampaignId, stats::Deviation};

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
