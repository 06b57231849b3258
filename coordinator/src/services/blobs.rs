//! Files that jobs name by their hash.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use evobook_api::{ApiError, Role, Trust};
use evobook_book::{Audience, BookId, Origin};
use evobook_book_store::{Batch, Store, StoredFile};
use evobook_campaigns::kinds::Kind;
use evobook_game::Hash;
use evobook_proto::CHUNK_BYTES;
use tokio::sync::{Mutex, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::{
    Leadership, blocking,
    chunks::{Chunks, Ending},
};
use crate::{
    leader::Layers,
    status::{CampaignStatus, SharedStatus},
    trust::{Caller, Reader, Unapproved},
};

/// An upload has this long to become part of a campaign.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(3_600);
/// While a book learns, a slice stays this long after its last known use, for the jobs of a silent worker.
const SLICE_PATIENCE: Duration = Duration::from_secs(300);
const BYTES_A_COMMIT: usize = 8 << 20;

#[derive(Clone)]
pub struct Blobs {
    store: Arc<dyn Store>,
    leadership: Leadership,
    status: SharedStatus,
    /// This lock is held through an upload and through each deletion, so that neither undoes the other.
    ages: Arc<Mutex<Ages>>,
    is_sweep_due: Arc<AtomicBool>,
    /// The bytes that all sweeps so far have freed. The lock is held while the store frees more.
    freed_bytes: Arc<Mutex<u64>>,
}

#[derive(Default)]
struct Ages {
    uploaded: HashMap<Hash, Instant>,
    unused: HashMap<Hash, Instant>,
    /// No job has named these, so the next sweep need not wait for a silent worker.
    refused: HashSet<Hash>,
    layers: Layers,
}

impl Blobs {
    pub(super) fn new(
        store: Arc<dyn Store>,
        leadership: Leadership,
        status: SharedStatus,
    ) -> Blobs {
        Blobs {
            store,
            leadership,
            status,
            ages: Arc::default(),
            is_sweep_due: Arc::default(),
            freed_bytes: Arc::default(),
        }
    }

    pub fn put(&self, content: &[u8]) -> Result<Hash, ApiError> {
        self.put_with_origin(content, None)
    }

    /// Stores content that is made from a book, and so is as private as that book.
    pub fn put_from(&self, book: BookId, content: &[u8]) -> Result<Hash, ApiError> {
        // The default book has no id while it is empty.
        let origin = (book != BookId::default()).then_some(Origin::Book(book));
        self.put_with_origin(content, origin)
    }

    fn put_with_origin(&self, content: &[u8], origin: Option<Origin>) -> Result<Hash, ApiError> {
        let mut batch = Batch::default();
        let hash = batch.put_blob(content);
        let mut ages = self.ages.blocking_lock();
        ages.uploaded.insert(hash, Instant::now());
        let is_stored = self.store.has_blob(hash)?;
        if is_stored {
            batch = Batch::default();
        }
        if let Some(origin) = origin {
            let known = Origin::all_of(&*self.store, hash)?;
            // Somebody has uploaded the same content, and their campaigns must not lose it.
            if is_stored && known.is_empty() {
                Origin::Held(Audience::Everybody).note(hash, &mut batch);
            }
            if !known.contains(&origin) {
                origin.note(hash, &mut batch);
            }
        }
        if !batch.is_empty() {
            self.store.require_room(batch.disk_bytes())?;
            self.store.commit(batch)?;
        }
        Ok(hash)
    }

    /// Whoever may not read a private book can still have been given its content, and publish that.
    fn origin_of_upload(&self, uploader: &Caller, hash: Hash) -> Result<Option<Origin>, ApiError> {
        let is_shown = self.shows(hash, &Reader::of(uploader))?;
        Ok((!is_shown).then_some(Origin::Held(Audience::Everybody)))
    }

    /// Whether the reader may see the blob. They may not if it was made from something that they may not see.
    pub(super) fn shows(&self, hash: Hash, reader: &Reader) -> Result<bool, ApiError> {
        let origins = Origin::all_of(&*self.store, hash)?;
        Ok(self.status.read().shows(&origins, reader))
    }

    /// To a worker that may not have it, a blob does not exist.
    pub async fn fetch_for(
        &self,
        worker: Caller,
        hash: Hash,
        offset: u64,
    ) -> Result<Chunks, ApiError> {
        let blobs = self.clone();
        if !blocking(move || blobs.may_fetch(&worker, hash)).await? {
            return Err(no_blob(hash));
        }
        self.fetch(hash, offset).await
    }

    fn may_fetch(&self, worker: &Caller, hash: Hash) -> Result<bool, ApiError> {
        let origins = Origin::all_of(&*self.store, hash)?;
        let status = self.status.read();
        let standing = status.contributors.get(&worker.name);
        let is_trusted = standing.is_some_and(|found| found.standing == Trust::Trusted);
        if is_trusted || status.shows(&origins, &Reader::of(worker)) {
            return Ok(true);
        }
        let lends_it = |campaign: &Arc<CampaignStatus>| {
            let spec = &campaign.view.spec;
            if !spec.allow_untrusted || campaign.view.state.has_ended() {
                return false;
            }
            let learner = campaign.books.named.filter(|_| spec.plan.learns());
            learner.is_some_and(|book| origins.contains(&Origin::Book(book)))
                || spec.plan.needs().job_blobs().contains(&hash)
        };
        Ok(status.campaigns.values().any(lends_it))
    }

    /// A submitter's counts towards what they may have stored without an author's approval.
    pub async fn upload(&self, caller: &Caller, content: Vec<u8>) -> Result<Hash, ApiError> {
        let blobs = self.clone();
        let uploader = caller.clone();
        let stored = blocking(move || {
            let hash = Hash::of(&content);
            if uploader.role < Role::Author && !blobs.store.has_blob(hash)? {
                blobs.charge(&uploader, hash, content.len() as u64, 0)?;
            }
            let origin = blobs.origin_of_upload(&uploader, hash)?;
            blobs.put_with_origin(&content, origin)
        });
        self.unless_refused(caller, stored.await).await
    }

    /// Puts an upload on a submitter's account, if it has room for that and for what is `to_come`.
    pub(super) fn charge(
        &self,
        submitter: &Caller,
        hash: Hash,
        bytes: u64,
        to_come: u64,
    ) -> Result<(), ApiError> {
        let mut ages = self.ages.blocking_lock();
        let mut account = Unapproved::load(&*self.store, &submitter.name)?;
        account.add(hash, bytes, to_come)?;
        account.save(&*self.store)?;
        ages.uploaded.insert(hash, Instant::now());
        Ok(())
    }

    /// Passes an answer on. If it refuses a submitter, their uploads that nothing needs are deleted.
    pub(super) async fn unless_refused<T>(
        &self,
        caller: &Caller,
        answer: Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let is_refusal = matches!(
            answer,
            Err(ApiError::Invalid(_) | ApiError::Forbidden(_) | ApiError::Limited(_))
        );
        if is_refusal && caller.role == Role::Submitter {
            let submitter = caller.name.clone();
            let mut ages = self.ages.clone().lock_owned().await;
            let has_given_up = self.leadership.run(move |leader| {
                let unneeded = leader.give_up_uploads(&submitter, &mut ages.layers)?;
                for hash in &unneeded {
                    ages.uploaded.remove(hash);
                    ages.refused.insert(*hash);
                }
                Ok(!unneeded.is_empty())
            });
            if has_given_up.await? {
                self.sweep().await?;
            }
        }
        answer
    }

    /// Deletes the blobs that nothing needs, and gives the bytes that all sweeps so far have freed.
    pub(super) async fn sweep(&self) -> Result<u64, ApiError> {
        self.is_sweep_due.store(true, Relaxed);
        let store = self.store.clone();
        let mut stored =
            blocking(move || store.blob_sizes().collect::<Result<Vec<_>, _>>()).await?;
        let mut ages = self.ages.clone().lock_owned().await;
        let unused = self.leadership.run(move |leader| {
            let Ages {
                uploaded,
                unused,
                refused,
                layers,
            } = &mut *ages;
            leader.forget_unused_files(layers)?;
            let used = leader.used_blobs(layers)?;
            let is_learning = leader.is_learning();
            uploaded
                .retain(|hash, since| since.elapsed() < UPLOAD_PATIENCE && !used.contains(hash));
            stored.retain(|(hash, _)| !used.contains(hash));
            *unused = stored
                .iter()
                .map(|&(hash, _)| {
                    (
                        hash,
                        unused.get(&hash).copied().unwrap_or_else(Instant::now),
                    )
                })
                .collect();
            stored.retain(|(hash, _)| {
                !is_learning || refused.contains(hash) || unused[hash].elapsed() > SLICE_PATIENCE
            });
            refused.clear();
            Ok(stored)
        });
        let mut unused = unused.await?;
        while !unused.is_empty() {
            let mut bytes = 0;
            let fit = unused
                .iter()
                .rev()
                .take_while(|(_, size)| {
                    let has_room = bytes < BYTES_A_COMMIT;
                    bytes += size.max(&4_096);
                    has_room
                })
                .count();
            let mut some = unused.split_off(unused.len() - fit);
            let mut ages = self.ages.clone().lock_owned().await;
            some.retain(|(hash, _)| !ages.uploaded.contains_key(hash));
            self.leadership
                .run(move |leader| Ok(leader.delete_blobs(&some, &mut ages.layers)?))
                .await?;
        }
        self.settle_accounts().await?;
        let (store, mut freed) = (self.store.clone(), self.freed_bytes.lock().await);
        *freed += blocking(move || store.reclaim()).await?;
        self.is_sweep_due.store(false, Relaxed);
        Ok(*freed)
    }

    /// Gives submitters back the room of what has been approved or deleted.
    pub(super) async fn settle_accounts(&self) -> Result<(), ApiError> {
        let mut ages = self.ages.clone().lock_owned().await;
        let settled = self.leadership.run(move |leader| {
            let Ages {
                uploaded, layers, ..
            } = &mut *ages;
            Ok(leader.settle_unapproved(layers, |hash| uploaded.contains_key(hash))?)
        });
        settled.await
    }

    pub(super) async fn freed_bytes(&self) -> u64 {
        *self.freed_bytes.lock().await
    }

    /// A command's own coordinator stops right after its campaign, so it finishes the sweep that the end began.
    pub async fn finish_sweep(&self, patience: Duration) {
        if self.is_sweep_due.load(Relaxed) {
            tokio::time::timeout(patience, self.sweep()).await.ok();
        }
    }

    /// Reads a blob piece by piece, or else a thousand workers fetching one network would each hold a copy here.
    /// Nor can each hold a snapshot, but a blob never changes: it can only be deleted.
    pub async fn fetch(&self, hash: Hash, mut offset: u64) -> Result<Chunks, ApiError> {
        let store = self.store.clone();
        let file = blocking(move || StoredFile::open(&*store, hash)).await?;
        let file = Arc::new(file.ok_or_else(|| no_blob(hash))?);
        let store = self.store.clone();
        let (chunks, receiver) = mpsc::channel(2);
        let mut ending = Ending::of(&chunks);
        let send = async move {
            while offset < file.bytes {
                let store = store.clone();
                let file = file.clone();
                let part = blocking(move || file.read(&*store, offset, CHUNK_BYTES)).await?;
                offset += part.len() as u64;
                if chunks.send(Ok(part)).await.is_err() {
                    break;
                }
            }
            Ok(())
        };
        tokio::spawn(async move { ending.report(send.await) });
        Ok(ReceiverStream::new(receiver))
    }
}

fn no_blob(hash: Hash) -> ApiError {
    ApiError::NotFound(format!("there is no blob {hash}"))
}
