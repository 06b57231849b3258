//! Learned positions and their histories, which are stored many to a value.
//!
//! Their keys are hashes, so the thousands that a generation changes would each land in another leaf of sled, which
//! must be read before it is written. Here a write adds one sorted [pack](pack) to its edition's [stack](stack), at a
//! cost that does not depend on the book's size. A thread of its own [merges](merge) packs, so that a read has few to
//! search.
//!
//! A stack's list says which packs count, and changes in the same commit as everything else. Pages are written before
//! their list names them, and deleted after it has ceased to. So a kill leaves at most packs that no list names.

mod filter;
mod fuzz;
mod merge;
mod pack;
mod snapshot;
mod stack;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::{Mutex, RwLock};

use super::plain::PlainStore;
use crate::{
    Batch, Reader, Space, Store, StoreError,
    store::{Pair, flat_key},
};
pub use fuzz::fuzz;
use merge::Merger;
use pack::{Pack, PackWriter};
use snapshot::PackSnapshot;
use stack::{SHARED_BYTES, Stack, StackName, name_of};

/// Whoever stages packs faster than they are merged helps with that, once a stack has this many.
const MAX_STAGED_PACKS: usize = 48;

/// A read holds this lock throughout, so that no page is deleted under it.
type Stacks = RwLock<BTreeMap<StackName, Stack>>;

/// A key, and a value to put or none to delete.
type Change = (Vec<u8>, Option<Vec<u8>>);

pub(super) struct Packs {
    plain: Arc<PlainStore>,
    /// A copy of the lists that are stored.
    stacks: Arc<Stacks>,
    /// Whoever changes a list holds this lock.
    changing: Mutex<()>,
    next_number: AtomicU64,
    /// The packs that no list names and that nobody is writing. Their pages are still to be deleted.
    unlisted: Mutex<Vec<u64>>,
    merger: Merger,
}

/// Whether a write is on disk when it returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durability {
    Committed,
    Staged,
}

impl Packs {
    pub fn open(plain: Arc<PlainStore>) -> Result<Packs, StoreError> {
        let mut unlisted = stored_numbers(&plain)?;
        let mut next_number = unlisted.last().map_or(0, |last| last + 1);
        let mut stacks = BTreeMap::new();
        for pair in plain.iter(Space::Stacks, &[], &[]) {
            let (name, list) = pair?;
            let stack = Stack::decode(&list, &[])?;
            for listing in stack.listings() {
                unlisted.remove(&listing.number);
                next_number = next_number.max(listing.number + 1);
            }
            stacks.insert(name, stack);
        }
        Ok(Packs {
            plain,
            stacks: Arc::new(stacks.into()),
            changing: Mutex::default(),
            next_number: next_number.into(),
            unlisted: Vec::from_iter(unlisted).into(),
            merger: Merger::default(),
        })
    }

    pub fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self.stacks.read().get(&name_of(space, key)) {
            Some(stack) => stack.get(&self.plain.reader(None), key),
            None => Ok(None),
        }
    }

    pub fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        let (shared, first) = names_within(space, prefix, from);
        let mut pairs = Vec::new();
        for (name, stack) in self.stacks.read().range(first..) {
            if pairs.len() == limit || !name.starts_with(&shared) {
                break;
            }
            stack.scan(&self.plain.reader(None), prefix, from, limit, &mut pairs)?;
        }
        Ok(pairs)
    }

    pub fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        if !spaces.iter().any(|space| space.is_packed()) {
            return self.plain.snapshot(spaces);
        }
        let spaces = [spaces, &[Space::Stacks, Space::Packs]].concat();
        Ok(Arc::new(PackSnapshot {
            beneath: self.plain.snapshot(&spaces)?,
            present: self.stacks.clone(),
            seen: Mutex::default(),
        }))
    }

    /// Writes the batch, with a new pack for each stack that it changes.
    pub fn write(self: &Arc<Self>, batch: Batch, durability: Durability) -> Result<(), StoreError> {
        let mut rest = Batch::default();
        let mut changes: BTreeMap<StackName, Vec<Change>> = BTreeMap::new();
        for (space, key, value) in batch.into_writes() {
            if space.is_packed() {
                let of_the_stack = changes.entry(name_of(space, &key)).or_default();
                of_the_stack.push((key, value));
            } else {
                rest.0.push((space, key, value));
            }
        }
        if changes.is_empty() {
            return match durability {
                Durability::Committed => self.plain.commit(rest),
                Durability::Staged => self.plain.stage(rest),
            };
        }
        let names = Vec::from_iter(changes.keys().cloned());
        self.add_packs(changes, rest, durability)?;
        for name in names {
            let stack = self.stack(&name);
            if durability == Durability::Staged && stack.0.len() > MAX_STAGED_PACKS {
                self.merge_what_is_due()?;
            } else if stack.due_for_a_merge().is_some() {
                self.start_merging();
            }
        }
        Ok(())
    }

    /// Deletes the stacks under this prefix. False, with nothing changed, if it is only a part of a stack.
    pub fn discard(&self, space: Space, prefix: &[u8]) -> Result<bool, StoreError> {
        if prefix.len() > SHARED_BYTES {
            return Ok(false);
        }
        let _no_merge = self.merger.interrupt();
        let _changing = self.changing.lock();
        let shared = flat_key(space, prefix);
        let mut emptied = BTreeMap::new();
        for name in self.stacks.read().keys() {
            if name.starts_with(&shared) {
                emptied.insert(name.clone(), Stack::default());
            }
        }
        if !emptied.is_empty() {
            self.change_lists(emptied, Batch::default(), Durability::Committed)?;
        }
        Ok(true)
    }

    /// Deletes the pages of the packs that no list names.
    pub fn delete_unlisted(&self) -> Result<(), StoreError> {
        loop {
            let Some(number) = self.unlisted.lock().pop() else {
                return Ok(());
            };
            let swept = self
                .plain
                .sweep_with_care(Space::Packs, &number.to_be_bytes());
            if swept.is_err() {
                self.unlisted.lock().push(number);
                return swept;
            }
        }
    }

    fn add_packs(
        &self,
        changes: BTreeMap<StackName, Vec<Change>>,
        mut rest: Batch,
        durability: Durability,
    ) -> Result<(), StoreError> {
        let mut numbers = Vec::new();
        let mut added = Vec::new();
        for (name, changes) in changes {
            let number = self.next_number.fetch_add(1, Relaxed);
            numbers.push(number);
            match self.pack(number, changes, &mut rest) {
                Ok(pack) => added.push((name, pack)),
                Err(error) => {
                    self.unlisted.lock().extend(numbers);
                    return Err(error);
                }
            }
        }
        let _changing = self.changing.lock();
        let mut stacks = BTreeMap::new();
        for (name, pack) in added {
            let mut stack = self.stack(&name);
            stack.0.splice(..0, pack.map(Arc::new));
            stacks.insert(name, stack);
        }
        self.change_lists(stacks, rest, durability)
    }

    fn pack(
        &self,
        number: u64,
        mut changes: Vec<Change>,
        batch: &mut Batch,
    ) -> Result<Option<Pack>, StoreError> {
        // The sort is stable, so the last change of a key stays the last.
        changes.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut writer = PackWriter::new(&*self.plain, number, changes.len() as u64);
        for of_a_key in changes.chunk_by(|(one, _), (other, _)| one == other) {
            let (key, value) = &of_a_key[of_a_key.len() - 1];
            writer.add(key, value.as_deref())?;
        }
        Ok(writer.finish(batch))
    }

    /// Writes `batch`, which has the last pages of any new pack, and these stacks' lists. The caller holds `changing`.
    fn change_lists(
        &self,
        stacks: BTreeMap<StackName, Stack>,
        mut batch: Batch,
        durability: Durability,
    ) -> Result<(), StoreError> {
        let mut lists = Batch::default();
        for (name, stack) in &stacks {
            stack.save(name, &mut lists);
        }
        let written = match durability {
            Durability::Committed => {
                batch.append(lists);
                self.plain.commit(batch)
            }
            Durability::Staged => (self.plain.stage(batch)).and_then(|()| self.plain.stage(lists)),
        };
        // A write that has failed may still have taken effect, so only the store can say which list stands.
        for (name, wanted) in stacks {
            self.follow_list(name, wanted)?;
        }
        written
    }

    /// Brings the copy of a list up to date, after a try to make it `wanted`.
    fn follow_list(&self, name: StackName, wanted: Stack) -> Result<(), StoreError> {
        let known = Stack([self.stack(&name).0, wanted.0].concat());
        let mut dropped = BTreeSet::from_iter(known.listings().map(|listing| listing.number));
        if let Some(list) = self.plain.get(Space::Stacks, &name)? {
            let stack = Stack::decode(&list, &known.0)?;
            for listing in stack.listings() {
                dropped.remove(&listing.number);
            }
            self.stacks.write().insert(name, stack);
        } else {
            self.stacks.write().remove(&name);
        }
        self.unlisted.lock().extend(dropped);
        Ok(())
    }

    fn stack(&self, name: &[u8]) -> Stack {
        self.stacks.read().get(name).cloned().unwrap_or_default()
    }
}

/// What the names of the stacks that a scan may meet begin with, and the least of those names.
fn names_within(space: Space, prefix: &[u8], from: &[u8]) -> (StackName, StackName) {
    (name_of(space, prefix), name_of(space, from.max(prefix)))
}

/// The numbers of the packs that have any page in the store.
fn stored_numbers(plain: &PlainStore) -> Result<BTreeSet<u64>, StoreError> {
    let mut numbers = BTreeSet::new();
    let mut from = 0u64;
    while let [key] = &plain.keys(Space::Packs, &[], &from.to_be_bytes(), 1)?[..] {
        let number = key.first_chunk().copied().map(u64::from_be_bytes);
        let number = number.ok_or_else(|| pack::damaged("a page has a short key"))?;
        numbers.insert(number);
        from = number + 1;
    }
    Ok(numbers)
}
