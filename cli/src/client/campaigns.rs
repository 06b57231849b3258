//! A list of campaigns, from all its pages.

use anyhow::Result;
use evobook_api::{CampaignFilter, request};
use evobook_campaigns::CampaignView;

use super::Client;

impl Client {
    /// The campaigns that pass the filter, the newest first.
    pub async fn campaigns(&mut self, filter: CampaignFilter) -> Result<Vec<CampaignView>> {
        self.latest_campaigns(filter, usize::MAX).await
    }

    pub async fn latest_campaigns(
        &mut self,
        mut filter: CampaignFilter,
        most: usize,
    ) -> Result<Vec<CampaignView>> {
        let mut campaigns = Vec::new();
        while campaigns.len() < most {
            filter.limit = (most - campaigns.len()).to_string();
            let page = self.call(request::ListCampaigns(filter.clone())).await?;
            campaigns.extend(page.campaigns);
            match page.next {
                Some(next) => filter.from = next.to_string(),
                None => break,
            }
        }
        Ok(campaigns)
    }
}
