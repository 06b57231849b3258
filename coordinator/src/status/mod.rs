//! What readers see of the cluster, so that no query waits for the thread that owns it.

mod pauses;
mod publisher;
mod standby;
mod workers;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use evobook_api::{ClusterView, ContributorView, Profile, WorkerList};
use evobook_book::{Audience, Origin};
use evobook_book_store::{StoreError, catalog, store};
use evobook_campaigns::{
    BookLinks, Campaign, CampaignId, CampaignView,
    kinds::Kind,
    parts::{InputError, Inputs},
};
use evobook_game::Hash;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use publisher::Publisher;
pub use standby::StandbyStatus;

use crate::{
    derived::Audiences,
    trust::{Logouts, Reader, Token},
};

#[derive(Clone, Default)]
pub struct Status {
    pub cluster: ClusterView,
    pub campaigns: BTreeMap<CampaignId, Arc<CampaignStatus>>,
    pub audiences: Audiences,
    pub contributors: BTreeMap<String, ContributorView>,
    pub workers: Arc<WorkerList>,
    /// The repositories, as [`ClusterView`] has them.
    pub repositories: BTreeMap<String, String>,
    pub tokens: HashMap<Hash, Token>,
    pub logouts: Logouts,
    /// The contributors whose results do not count.
    pub left_out: BTreeSet<String>,
    pub ledger_entries: u64,
    pub longest_pause_millis: u64,
}

/// A campaign, and where to find its games.
pub struct CampaignStatus {
    pub view: CampaignView,
    pub books: BookLinks,
    pub audience: Audience,
    pub entries: (u64, u64),
    pub counted_below: u64,
}

#[derive(Clone, Default)]
pub struct SharedStatus(Arc<RwLock<Status>>);

pub fn load_repositories(
    store: &dyn store::Reader,
) -> Result<BTreeMap<String, String>, StoreError> {
    let profiles: Vec<Profile> = catalog::all(store)?;
    let named = profiles
        .into_iter()
        .map(|profile| (profile.name.to_lowercase(), profile.url));
    Ok(named.collect())
}

impl Status {
    /// Whether a blob with these origins is for this reader.
    pub fn shows(&self, origins: &[Origin], reader: &Reader) -> bool {
        let is_readable = |origin| reader.is_in(&self.audiences.of_origin(origin));
        origins.is_empty() || origins.iter().any(is_readable)
    }
}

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
        status.workers = Arc::default();
        SharedStatus(Arc::new(RwLock::new(status)))
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Status> {
        self.0.write()
    }
}

impl CampaignStatus {
    /// `view` must be the view of `campaign`.
    pub fn of(
        campaign: &Campaign,
        mut view: CampaignView,
        audiences: &Audiences,
    ) -> CampaignStatus {
        let audience = audiences.of_campaign(campaign);
        view.spec.private = !audience.is_everybody();
        CampaignStatus {
            view,
            books: campaign.books.clone(),
            audience,
            entries: campaign.entries,
            counted_below: campaign.counted_below(),
        }
    }

    /// The status of a campaign whose inputs are not in memory. Only an analysis shows any of them.
    pub fn load(
        store: &dyn store::Reader,
        campaign: &Campaign,
        audiences: &Audiences,
    ) -> Result<CampaignStatus, StoreError> {
        let inputs = Inputs::load_for_results(store, &campaign.spec.plan.needs())
            .map_err(InputError::into_damage)?;
        Ok(CampaignStatus::of(
            campaign,
            campaign.view(&inputs),
            audiences,
        ))
    }
}
