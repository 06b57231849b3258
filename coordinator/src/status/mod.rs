//! What readers see of the cluster, so that no query waits for the thread that owns it.

mod pauses;
mod publisher;
mod standby;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use evobook_api::{ClusterView, ContributorView};
use evobook_book_store::{Reader, StoreError};
use evobook_campaigns::{
    Campaign, CampaignId, CampaignView,
    kind::{Inputs, Kind},
};
use evobook_game::Hash;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use publisher::Publisher;
pub use standby::StandbyStatus;

use crate::trust::{Logouts, Token};

#[derive(Clone, Default)]
pub struct Status {
    pub cluster: ClusterView,
    pub campaigns: BTreeMap<CampaignId, Arc<CampaignStatus>>,
    pub contributors: BTreeMap<String, ContributorView>,
    pub tokens: HashMap<Hash, Token>,
    pub logouts: Logouts,
    /// Whose results do not count.
    pub left_out: BTreeSet<String>,
    pub ledger_entries: u64,
    pub longest_pause_millis: u64,
}

/// A campaign, and where to find its games.
pub struct CampaignStatus {
    pub view: CampaignView,
    pub entries: (u64, u64),
    pub counted_below: u64,
}

#[derive(Clone, Default)]
pub struct SharedStatus(Arc<RwLock<Status>>);

impl SharedStatus {
    pub fn read(&self) -> RwLockReadGuard<'_, Status> {
        self.0.read()
    }

    /// A copy that this one's owner no longer changes, without the workers that only it had.
    pub fn detached(&self) -> SharedStatus {
        let mut status = self.read().clone();
        status.cluster = ClusterView {
            games: status.cluster.games,
            ..ClusterView::default()
        };
        SharedStatus(Arc::new(RwLock::new(status)))
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Status> {
        self.0.write()
    }
}

impl CampaignStatus {
    /// `view` is the campaign's.
    pub fn of(campaign: &Campaign, view: CampaignView) -> CampaignStatus {
        CampaignStatus {
            view: view.without_credentials(),
            entries: campaign.entries,
            counted_below: campaign.counted_below(),
        }
    }

    /// For a campaign whose inputs is not in memory. Only an analysis shows any of it.
    pub fn load(store: &dyn Reader, campaign: &Campaign) -> Result<CampaignStatus, StoreError> {
        let inputs = Inputs::load_for_results(store, &campaign.spec.plan.needs())?;
        Ok(CampaignStatus::of(campaign, campaign.view(&inputs)))
    }
}
