//! Requests about campaigns and their games.

use evobook_campaigns::{CampaignId, GameRef, Spec, parts::OfferedFile};
use serde::{Deserialize, Serialize};

use crate::{CampaignChange, CampaignFilter};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StartCampaign(pub Box<Spec>);

/// Asks for one campaign. Without an id, that is the caller's own latest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetCampaign(pub Option<CampaignId>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListCampaigns(pub CampaignFilter);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangeCampaign(pub CampaignId, pub CampaignChange);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExtendCampaign {
    pub id: CampaignId,
    pub games: u64,
}

/// Takes a contributor's games out of a campaign. The answer comes once they have left it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PurgeCampaign {
    pub id: CampaignId,
    pub contributor: String,
}

/// The file that a campaign awaits from the command that follows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OfferFile {
    pub id: CampaignId,
    /// How many children it had when it asked, so that a late or repeated offer is harmless.
    pub children: usize,
    pub file: OfferedFile,
}

/// The caller has saved this campaign's training data, so a prune may drop it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoteSaved(pub CampaignId);

/// Whether a prune has dropped any of the campaign's games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IsPruned(pub CampaignId);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetGame(pub GameRef);

/// The last lines of the engine that lost a game by a fault.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetTranscript(pub GameRef);

/// A game by its id, be it imported or the cluster's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetPgn(pub String);

/// The match's openings in which its first engine scored best.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TellingOpenings {
    pub campaign: CampaignId,
    pub count: usize,
}
