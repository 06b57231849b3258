//! The packs of one edition in one space. For each key, the newest pack that has it decides.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use super::{
    filter::Probe,
    pack::{Cursor, Listing, Pack, damaged},
};
use crate::{
    Batch, Reader, Space, StoreError,
    store::{Pair, flat_key},
};

/// The keys of a stack share this many bytes, which are the number of an edition.
pub(super) const SHARED_BYTES: usize = 4;
/// A merge is worth its cost once it makes a pack this many times as large as the largest that it replaces...
const LEAST_GROWTH: u64 = 3;
/// ...where a smaller pack counts as this large, since it costs as much to search.
const LEAST_BYTES: u64 = if cfg!(test) { 256 } else { 64 << 10 };
const LEAST_PACKS_A_MERGE: usize = 4;
/// In a stack with more packs than this, any merge is worth its cost.
pub(super) const USUAL_HEIGHT: usize = 16;
/// No real pack has a number or a size near this, and sums of those below it cannot overflow.
const MAX_LISTED: u64 = 1 << 44;

/// A space, and the bytes that the stack's keys share. It is also the key of its list in [`Space::Stacks`].
pub(super) type StackName = Vec<u8>;

/// The newest pack comes first.
#[derive(Clone, Default)]
pub(super) struct Stack(pub Vec<Arc<Pack>>);

pub(super) fn name_of(space: Space, key: &[u8]) -> StackName {
    flat_key(space, &key[..key.len().min(SHARED_BYTES)])
}

impl Stack {
    /// Reads a stored list. It takes the packs that it can from `known`, so that their indexes are not read again.
    pub fn decode(list: &[u8], known: &[Arc<Pack>]) -> Result<Stack, StoreError> {
        let listings: Vec<Listing> = postcard::from_bytes(list).map_err(damaged)?;
        let mut packs = Vec::new();
        for listing in listings {
            if listing.number.max(listing.entries).max(listing.bytes) > MAX_LISTED {
                return Err(damaged("a list of packs is altered"));
            }
            packs.push(match known.iter().find(|pack| pack.listing == listing) {
                Some(pack) => pack.clone(),
                None => Arc::new(Pack::listed_as(listing)),
            });
        }
        Ok(Stack(packs))
    }

    pub fn save(&self, name: &[u8], batch: &mut Batch) {
        if self.0.is_empty() {
            return batch.delete(Space::Stacks, name);
        }
        let listings = Vec::from_iter(self.listings());
        let list = postcard::to_stdvec(&listings).expect("they are plain data");
        batch.put(Space::Stacks, name, list);
    }

    pub fn listings(&self) -> impl Iterator<Item = Listing> {
        self.0.iter().map(|pack| pack.listing)
    }

    pub fn get(&self, source: &dyn Reader, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let probe = Probe::of(key);
        for pack in &self.0 {
            if let Some(found) = pack.find(source, key, probe)? {
                return Ok(found.value().map(Vec::from));
            }
        }
        Ok(None)
    }

    /// Adds the pairs that [`Reader::scan`] asks for, until there are `limit`.
    pub fn scan(
        &self,
        source: &dyn Reader,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
        pairs: &mut Vec<Pair>,
    ) -> Result<(), StoreError> {
        let walked = self.walk(source, from.max(prefix), |key, value| {
            if pairs.len() == limit || !key.starts_with(prefix) {
                return Ok(ControlFlow::Break(()));
            }
            if let Some(value) = value {
                pairs.push((key.into(), value.into()));
            }
            Ok(ControlFlow::Continue(()))
        });
        walked.map(drop)
    }

    /// Visits the newest entry of each key, in order from `from` on, and tells whether the visitor broke off.
    pub fn walk(
        &self,
        source: &dyn Reader,
        from: &[u8],
        mut visit: impl FnMut(&[u8], Option<&[u8]>) -> Result<ControlFlow<()>, StoreError>,
    ) -> Result<ControlFlow<()>, StoreError> {
        let mut cursors: Vec<Cursor> = Vec::new();
        for pack in &self.0 {
            cursors.extend(pack.seek(source, from)?);
        }
        let mut key = Vec::new();
        // Of equal keys this takes the first, which is the newest.
        while let Some(least) = cursors.iter().min_by_key(|cursor| cursor.key()) {
            if visit(least.key(), least.value())?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            least.key().clone_into(&mut key);
            for place in (0..cursors.len()).rev() {
                if cursors[place].key() == key && !cursors[place].advance()? {
                    cursors.remove(place);
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The places of the neighbours that are cheapest to merge, among those that are worth it.
    /// So the number of times that an entry is copied grows with the logarithm of the stack's size.
    pub fn due_for_a_merge(&self) -> Option<Range<usize>> {
        let sizes = Vec::from_iter(self.listings().map(|pack| pack.bytes.max(LEAST_BYTES)));
        let mut due = Vec::new();
        for first in 0..sizes.len() {
            let mut total = 0;
            let mut largest = 0;
            for (last, &size) in sizes.iter().enumerate().skip(first) {
                total += size;
                largest = largest.max(size);
                let places = first..last + 1;
                let is_worth_it = total >= LEAST_GROWTH * largest || sizes.len() > USUAL_HEIGHT;
                if places.len() >= LEAST_PACKS_A_MERGE && is_worth_it {
                    due.push((total, places));
                    break;
                }
            }
        }
        let cheapest = due.into_iter().min_by_key(|(total, _)| *total);
        cheapest.map(|(_, places)| places)
    }
}
