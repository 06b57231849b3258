//! The status of a coordinator that does not lead, as of the leader's last checkpoint.

use std::sync::Arc;

use evobook_api::ClusterView;
use evobook_book::Summary;
use evobook_book_store::{Reader, Space, Store, StoreError, store::Pair};
use evobook_campaigns::{Campaign, CampaignId};

use super::{CampaignStatus, SharedStatus, Status, load_repositories};
use crate::{
    derived::{Audiences, Checkpoint, StoredMap},
    trust::{Audit, Contributor, Logouts, load_tokens},
};

#[derive(Default)]
pub struct StandbyStatus {
    /// The `Meta` space at the last load. Every checkpoint, logout and change of a token alters it.
    loaded: Option<Vec<Pair>>,
}

impl StandbyStatus {
    /// Costs one read when nothing has changed.
    pub fn refresh(
        &mut self,
        store: &Arc<dyn Store>,
        status: &SharedStatus,
    ) -> Result<(), StoreError> {
        let store = &*store.snapshot(&Space::ALL)?;
        let meta = Some(
            store
                .iter(Space::Meta, &[], &[])
                .collect::<Result<_, _>>()?,
        );
        if meta != self.loaded {
            let fresh = load(store)?;
            *status.write() = fresh;
            self.loaded = meta;
        }
        Ok(())
    }
}

/// Workers and leases are in the leader's memory alone, and show as none.
fn load(store: &dyn Reader) -> Result<Status, StoreError> {
    let checkpoint = Checkpoint::load(store)?;
    let campaigns = StoredMap::<CampaignId, Campaign>::load(store, Space::Campaigns)?;
    let contributors = StoredMap::<String, Contributor>::load(store, Space::Contributors)?;
    let audits = StoredMap::<u64, Audit>::load(store, Space::Audits)?;
    let audiences = Audiences::new(&checkpoint, &Summary::all(store)?);
    let statuses = campaigns.iter().map(|(id, campaign)| {
        Ok((
            *id,
            Arc::new(CampaignStatus::load(store, campaign, &audiences)?),
        ))
    });
    Ok(Status {
        longest_pause_millis: 0,
        cluster: ClusterView {
            games: checkpoint.games,
            audits_pending: audits.len() as u64,
            ..ClusterView::default()
        },
        campaigns: statuses.collect::<Result<_, StoreError>>()?,
        contributors: contributors
            .iter()
            .map(|(name, found)| (name.clone(), found.view(name)))
            .collect(),
        audiences,
        workers: Arc::default(),
        repositories: load_repositories(store)?,
        tokens: load_tokens(store)?,
        logouts: Logouts::load(store)?,
        left_out: checkpoint.left_out,
        ledger_entries: checkpoint.cursor,
    })
}
