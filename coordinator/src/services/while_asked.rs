//! The store as one request reads it.

use std::sync::Arc;

use evobook_book_store::{Batch, Reader, ReadsThrough, Space, Store, StoreError};
use tokio_util::sync::CancellationToken;

/// Fails every read once the asker has left. Long work keeps reading, so this ends all of it, and
/// no query needs a way of its own to be stopped.
pub(super) struct WhileAsked {
    store: Arc<dyn Store>,
    left: CancellationToken,
    may_stage: bool,
}

impl WhileAsked {
    pub fn around(store: Arc<dyn Store>, left: &CancellationToken) -> Arc<dyn Store> {
        Arc::new(WhileAsked {
            store,
            left: left.clone(),
            may_stage: false,
        })
    }

    /// Wraps the store for work that prepares a change, in pages that nothing refers to yet.
    pub fn staging(store: Arc<dyn Store>, left: &CancellationToken) -> Arc<dyn Store> {
        Arc::new(WhileAsked {
            store,
            left: left.clone(),
            may_stage: true,
        })
    }
}

pub(super) fn require_asker(left: &CancellationToken) -> Result<(), StoreError> {
    if left.is_cancelled() {
        return Err(StoreError::Io("whoever asked for this has left".into()));
    }
    Ok(())
}

impl ReadsThrough for WhileAsked {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        require_asker(&self.left)?;
        Ok(&*self.store)
    }
}

impl Store for WhileAsked {
    fn commit(&self, _: Batch) -> Result<(), StoreError> {
        Err(StoreError::Io("a query can only read".into()))
    }

    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        require_asker(&self.left)?;
        if self.may_stage {
            self.store.stage(batch)
        } else {
            self.commit(batch)
        }
    }

    fn require_room(&self, bytes: u64) -> Result<(), StoreError> {
        self.store.require_room(bytes)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        require_asker(&self.left)?;
        let snapshot = self.store.snapshot(spaces)?;
        let left = self.left.clone();
        Ok(Arc::new(SnapshotWhileAsked { snapshot, left }))
    }
}

struct SnapshotWhileAsked {
    snapshot: Arc<dyn Reader>,
    left: CancellationToken,
}

impl ReadsThrough for SnapshotWhileAsked {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        require_asker(&self.left)?;
        Ok(&*self.snapshot)
    }
}
