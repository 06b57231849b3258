//! More games for an ended campaign, and one contributor's games out of a campaign.

use std::sync::Arc;

use evobook_api::{ApiError, Role};
use evobook_campaigns::{CampaignId, kinds::Kind};

use super::{Services, Visitor, blocking, campaigns::checked_inputs};
use crate::{leader::Leader, status::CampaignStatus};

impl Services {
    pub async fn extend(
        &self,
        visitor: &Visitor,
        id: CampaignId,
        games: u64,
    ) -> Result<(), ApiError> {
        let caller = visitor.with_role(Role::Author)?;
        let campaign = self.unpruned(visitor, id).await?;
        let store = self.config.store.clone();
        let load = move || checked_inputs(&store, &campaign.view.spec.plan.needs());
        let inputs = Arc::new(blocking(load).await?);
        let extend = move |leader: &mut Leader| leader.extend_campaign(&caller, id, games, inputs);
        self.leadership.run(extend).await
    }

    /// Takes a contributor's games out of a campaign, and returns once they have left it.
    pub async fn purge(
        &self,
        visitor: &Visitor,
        id: CampaignId,
        contributor: String,
    ) -> Result<(), ApiError> {
        let caller = visitor.with_role(Role::Author)?;
        self.unpruned(visitor, id).await?;
        let purge = move |leader: &mut Leader| leader.purge(&caller, id, contributor);
        self.leadership.run(purge).await?;
        self.maintenance.recount_if_due().await
    }

    async fn unpruned(
        &self,
        visitor: &Visitor,
        id: CampaignId,
    ) -> Result<Arc<CampaignStatus>, ApiError> {
        self.require_room_for_results()?;
        let scope = self.scope(visitor);
        let campaign = scope.campaigns.get(id)?;
        if blocking(move || scope.games.is_pruned(id)).await? {
            return Err(ApiError::Invalid(format!(
                "the games of campaign {id} have been pruned, so it can no longer change: run `evobook campaign rerun {id}`"
            )));
        }
        Ok(campaign)
    }
}
