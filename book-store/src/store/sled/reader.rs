//! Reads of the present state or of an earlier one.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    sync::Arc,
};

use sled::IVec;

use super::{
    segments::{Place, Segments},
    tree::Tree,
    undo::Undo,
};
use crate::{
    Reader, Space, StoreError,
    store::{Pair, end_of_prefix, flat_key},
};

pub(super) struct TreeReader {
    pub tree: Arc<Tree>,
    pub segments: Arc<Segments>,
    /// What has been overwritten since the reader was made. A reader that has this is a snapshot.
    pub undo: Option<Arc<Undo>>,
}

impl TreeReader {
    /// The first `limit` pairs of sled from `first` on and below `end`.
    fn held(
        &self,
        first: &[u8],
        end: &[u8],
        limit: usize,
    ) -> Result<BTreeMap<Vec<u8>, IVec>, StoreError> {
        let mut found = BTreeMap::new();
        let mut from = first.to_vec();
        // Keys that are newer than the snapshot drop out, and then one step is not enough.
        while found.len() < limit && from.as_slice() < end {
            let wanted = limit - found.len();
            let mut step = BTreeMap::new();
            for pair in self.tree.db()?.range(from.as_slice()..end).take(wanted) {
                let (key, held) = pair?;
                step.insert(key.to_vec(), held);
            }
            let last = step.last_key_value().filter(|_| step.len() == wanted);
            let reached = last.map_or(end.to_vec(), |(key, _)| [key.as_slice(), &[0]].concat());
            if let Some(undo) = &self.undo {
                undo.apply(
                    (Bound::Included(&from), Bound::Excluded(&reached)),
                    wanted,
                    &mut step,
                )?;
            }
            found.extend(step.into_iter().take(wanted));
            from = reached;
        }
        Ok(found)
    }
}

impl Reader for TreeReader {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let key = flat_key(space, key);
        let _reading = space.is_in_segments().then(|| self.segments.reading.read());
        let mut held = self.tree.db()?.get(&key)?;
        if let Some(undo) = &self.undo {
            held = undo.get(&key, held)?;
        }
        held.map(|held| value(space, &held, &self.segments))
            .transpose()
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        let bounds = scan_bounds(space, prefix, from);
        let _reading = space.is_in_segments().then(|| self.segments.reading.read());
        let mut pairs = Vec::new();
        for (key, held) in self.held(&bounds.start, &bounds.end, limit)? {
            pairs.push((key[1..].to_vec(), value(space, &held, &self.segments)?));
        }
        Ok(pairs)
    }
}

/// The keys of sled that [`Reader::scan`] may give.
pub(super) fn scan_bounds(space: Space, prefix: &[u8], from: &[u8]) -> Range<Vec<u8>> {
    flat_key(space, from.max(prefix))..end_of_prefix(flat_key(space, prefix))
}

fn value(space: Space, held: &[u8], segments: &Segments) -> Result<Vec<u8>, StoreError> {
    if space.is_in_segments() {
        segments.read(Place::decode(held)?)
    } else {
        Ok(held.to_vec())
    }
}
