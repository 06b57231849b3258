//! Which blobs are in use. The leader deletes the others itself, since it may publish an equal slice at any time.

use std::collections::{HashMap, HashSet, hash_map};

use evobook_api::{NamedFile, Profile};
use evobook_book::Origin;
use evobook_book_store::{Reader, Space, StoreError, StoredFile, catalog};
use evobook_campaigns::{Campaign, kinds::Kind, parts::Needs};
use evobook_game::{
    Hash,
    slice::{HEADER_BYTES, Layer},
};

use super::Leader;
use crate::{derived::baseline, trust::Unapproved};

/// An upload in pieces has this long to be finished and used.
const UPLOAD_SECONDS: u64 = 86_400;

/// The layer below each layer of a slice, as far as that has been read.
#[derive(Default)]
pub struct Layers(HashMap<Hash, Option<Hash>>);

impl Layers {
    /// Adds a slice's layers to `found`. False if one is missing.
    pub fn follow(
        &mut self,
        store: &dyn Reader,
        top: Hash,
        found: &mut HashSet<Hash>,
    ) -> Result<bool, StoreError> {
        let mut next = Some(top);
        while let Some(hash) = next.filter(|&hash| found.insert(hash)) {
            if let hash_map::Entry::Vacant(unread) = self.0.entry(hash) {
                let start = store.blob_start(hash)?;
                let Some(layer) =
                    start.and_then(|bytes| Layer::from_bytes(bytes.get(..HEADER_BYTES)?))
                else {
                    return Ok(false);
                };
                unread.insert(layer.below());
            }
            next = self.0[&hash];
        }
        Ok(true)
    }
}

impl Leader {
    /// The blobs in use. They include the pieces of every file, even of one that is still being uploaded.
    pub fn used_blobs(&self, layers: &mut Layers) -> Result<HashSet<Hash>, StoreError> {
        let mut used = self.needed_blobs(layers, |_| true)?;
        for file in catalog::all::<StoredFile>(&*self.store)? {
            used.extend(file.pieces);
        }
        Ok(used)
    }

    /// What books, names and the campaigns that `count` need. A campaign's files stay for as long as
    /// its games, and the inputs that its results show stay for good.
    fn needed_blobs(
        &self,
        layers: &mut Layers,
        count: fn(&Campaign) -> bool,
    ) -> Result<HashSet<Hash>, StoreError> {
        let derived = &self.derived;
        let mut used = HashSet::new();
        let books = || derived.books.values().map(|book| book.summary());
        let audited = derived
            .audits
            .values()
            .filter_map(|audit| audit.task.slice());
        let leased = self
            .scheduler
            .queues
            .values()
            .flat_map(|queue| queue.slices_out.values().copied());
        for top in books()
            .filter_map(|book| book.slice)
            .chain(audited)
            .chain(leased)
        {
            layers.follow(&*self.store, top, &mut used)?;
        }
        layers.0.retain(|hash, _| used.contains(hash));
        used.extend(
            books()
                .flat_map(|book| &book.training)
                .flat_map(|training| Needs::of_training(training).job_blobs()),
        );
        let pruned = baseline::pruned_through(&*self.store)?;
        for campaign in derived.campaigns.values().filter(|found| count(found)) {
            let needs = campaign.spec.plan.needs();
            // The campaign was stopped before anybody approved it, so it has no games.
            if campaign.awaits_approval && campaign.state.has_ended() {
                used.extend(needs.problems);
                continue;
            }
            used.extend(needs.input_blobs().chain(campaign.status().best_network));
            if !campaign.state.has_ended() || campaign.entries.1 > pruned {
                used.extend(needs.job_blobs());
            }
        }
        used.extend(
            catalog::all::<NamedFile>(&*self.store)?
                .iter()
                .map(|file| file.hash),
        );
        for preset in catalog::all::<Profile>(&*self.store)?
            .iter()
            .flat_map(|profile| &profile.presets)
        {
            let needs = preset.test.needs();
            used.extend(needs.input_blobs().chain(needs.job_blobs()));
        }
        for file in catalog::all::<StoredFile>(&*self.store)? {
            if used.contains(&file.hash) {
                used.extend(file.pieces);
            }
        }
        Ok(used)
    }

    /// Takes off each submitter's account what has been approved, and what is gone.
    pub fn settle_unapproved(
        &self,
        layers: &mut Layers,
        is_arriving: impl Fn(&Hash) -> bool,
    ) -> Result<(), StoreError> {
        let store = &*self.store;
        let accounts = catalog::all::<Unapproved>(store)?;
        if accounts.is_empty() {
            return Ok(());
        }
        let approved = self.needed_blobs(layers, |campaign| !campaign.awaits_approval)?;
        for mut account in accounts {
            let before = account.bytes.clone();
            for hash in before.keys() {
                let exists = is_arriving(hash)
                    || store.has_blob(*hash)?
                    || catalog::get::<StoredFile>(store, &hash.to_string())?.is_some();
                if approved.contains(hash) || !exists {
                    account.bytes.remove(hash);
                }
            }
            if account.bytes != before {
                account.save(store)?;
            }
        }
        Ok(())
    }

    /// Gives those of a submitter's uploads that nothing needs, and leaves them to the next sweep.
    pub fn give_up_uploads(
        &self,
        submitter: &str,
        layers: &mut Layers,
    ) -> Result<Vec<Hash>, StoreError> {
        let store = &*self.store;
        let mut uploads = Vec::from_iter(Unapproved::load(store, submitter)?.bytes.into_keys());
        if uploads.is_empty() {
            return Ok(uploads);
        }
        let needed = self.needed_blobs(layers, |_| true)?;
        uploads.retain(|hash| !needed.contains(hash));
        for hash in &uploads {
            let name = hash.to_string();
            if catalog::get::<StoredFile>(store, &name)?.is_some() {
                catalog::set::<StoredFile>(store, &name, None)?;
            }
        }
        Ok(uploads)
    }

    /// Forgets the old files that nothing uses. Their pieces are then unused in turn.
    pub fn forget_unused_files(&mut self, layers: &mut Layers) -> Result<(), StoreError> {
        let mut old = catalog::all::<StoredFile>(&*self.store)?;
        old.retain(|file| file.begun_at + UPLOAD_SECONDS < self.unix_seconds());
        let used = if old.is_empty() {
            HashSet::new()
        } else {
            self.used_blobs(layers)?
        };
        old.retain(|file| !used.contains(&file.hash));
        old.iter().try_for_each(|file| {
            catalog::set::<StoredFile>(&*self.store, &file.hash.to_string(), None)
        })
    }

    /// Whether a worker may hold a job with a slice. After a restart, the scheduler does not know of it.
    pub fn is_learning(&self) -> bool {
        self.scheduler
            .queues
            .keys()
            .any(|id| self.derived.campaigns[id].spec.plan.learns())
    }

    /// Deletes those of these blobs, each with its size, that are still unused.
    pub fn delete_blobs(
        &mut self,
        blobs: &[(Hash, usize)],
        layers: &mut Layers,
    ) -> Result<(), StoreError> {
        let used = self.used_blobs(layers)?;
        for (hash, size) in blobs.iter().filter(|(hash, _)| !used.contains(hash)) {
            self.batch.delete_large(Space::Blobs, &hash.0, *size);
            Origin::forget_all_of(&*self.store, *hash, &mut self.batch)?;
        }
        self.write()
    }
}
