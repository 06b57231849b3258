use evobook_campaigns::{CampaignId, CampaignView};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CampaignChange {
    Pause,
    Resume,
    Stop,
    Approve,
    Priority(i32),
}

/// Newest first, without histories and analysed positions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CampaignList {
    pub campaigns: Vec<CampaignView>,
    /// The `from` of the next page, where there is one.
    pub next: Option<CampaignId>,
}
