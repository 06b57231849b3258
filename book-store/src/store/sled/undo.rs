//! sled has no snapshots. So while one is open, a write first leaves it what the key held before.
//!
//! A reader looks in sled first and here second: if it saw a newer value there, the older is here by then.

use std::{
    collections::BTreeMap,
    ops::Bound,
    sync::{Arc, Weak},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use sled::IVec;

use super::{segments::Place, tree::Tree};
use crate::{Space, StoreError};

/// A snapshot that falls further behind than this fails, since the writer must neither wait nor run out of memory.
const MAX_BYTES: usize = if cfg!(test) { 1 << 20 } else { 256 << 20 };
const BYTES_AN_ENTRY: usize = 100;

/// The earlier values by flat key, with `None` where the key did not exist.
type Earlier = BTreeMap<Vec<u8>, Option<IVec>>;

/// What has been overwritten since one snapshot was taken.
pub(super) struct Undo {
    spaces: Vec<Space>,
    /// The earlier values with their size, or `None` once they have outgrown their limit.
    earlier: Mutex<Option<(Earlier, usize)>>,
}

/// The snapshots that were open at some moment. It keeps none of them open.
#[derive(Clone, Default)]
pub(super) struct OpenSnapshots(Vec<Weak<Undo>>);

impl Undo {
    pub fn get(&self, key: &[u8], now: Option<IVec>) -> Result<Option<IVec>, StoreError> {
        Ok(self.earlier()?.get(key).cloned().unwrap_or(now))
    }

    /// Takes `pairs`, which are all that sled has in `range`, back to what it had. Of the pairs that this
    /// brings back, only the first `limit` are wanted.
    pub fn apply(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        limit: usize,
        pairs: &mut BTreeMap<Vec<u8>, IVec>,
    ) -> Result<(), StoreError> {
        let earlier = self.earlier()?;
        pairs.retain(|key, _| !earlier.contains_key(key));
        let existed = earlier
            .range::<[u8], _>(range)
            .filter_map(|(key, held)| Some((key, held.clone()?)));
        pairs.extend(existed.take(limit).map(|(key, held)| (key.clone(), held)));
        Ok(())
    }

    fn covers(&self, space: u8) -> bool {
        self.spaces.iter().any(|&covered| covered as u8 == space)
    }

    fn earlier(&self) -> Result<MappedMutexGuard<'_, Earlier>, StoreError> {
        MutexGuard::try_map(self.earlier.lock(), |kept| {
            kept.as_mut().map(|(earlier, _)| earlier)
        })
        .map_err(|_| {
            StoreError::Io("too much has changed during this long read: try it again".into())
        })
    }

    fn keep(&self, key: &[u8], held: &Option<IVec>) {
        let mut kept = self.earlier.lock();
        if let Some((earlier, bytes)) = &mut *kept
            && !earlier.contains_key(key)
        {
            earlier.insert(key.to_vec(), held.clone());
            *bytes += BYTES_AN_ENTRY + key.len() + held.as_ref().map_or(0, |held| held.len());
            kept.take_if(|(_, bytes)| *bytes > MAX_BYTES);
        }
    }
}

impl OpenSnapshots {
    pub fn add(&mut self, spaces: &[Space]) -> Arc<Undo> {
        let undo = Arc::new(Undo {
            spaces: spaces.to_vec(),
            earlier: Some(Default::default()).into(),
        });
        self.0.retain(|undo| undo.strong_count() > 0);
        self.0.push(Arc::downgrade(&undo));
        undo
    }

    /// Keeps the key's present value for the open snapshots. Call it before each write that they must not see.
    pub fn preserve(&self, tree: &Tree, key: &[u8]) -> Result<(), StoreError> {
        let mut concerned = self.covering(key[0]).peekable();
        if concerned.peek().is_some() {
            let held = tree.db()?.get(key)?;
            for undo in concerned {
                undo.keep(key, &held);
            }
        }
        Ok(())
    }

    /// Whether any of them still has a deleted value in such a place.
    pub fn hold_a_place(&self, is_it: impl Fn(Place) -> bool) -> bool {
        Space::IN_SEGMENTS.into_iter().any(|space| {
            self.covering(space as u8).any(|undo| {
                let Ok(earlier) = undo.earlier() else {
                    return false;
                };
                let mut held = earlier
                    .range(vec![space as u8]..vec![space as u8 + 1])
                    .filter_map(|(_, held)| held.as_ref());
                held.any(|held| Place::decode(held).is_ok_and(&is_it))
            })
        })
    }

    pub fn any_covers(&self, space: Space) -> bool {
        self.covering(space as u8).next().is_some()
    }

    fn covering(&self, space: u8) -> impl Iterator<Item = Arc<Undo>> {
        self.0
            .iter()
            .filter_map(Weak::upgrade)
            .filter(move |undo| undo.covers(space))
    }
}
