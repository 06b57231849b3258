//! Merges of neighbouring packs, which run beside commits and readers.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use parking_lot::{Mutex, MutexGuard};

use super::{
    Durability, Packs,
    pack::{Pack, PackWriter},
    stack::{Stack, StackName},
};
use crate::{Batch, Store, StoreError};

/// A merge up to this size is never broken off, or else commands that end after one write would only ever add packs.
const MAX_BRIEF_BYTES: u64 = if cfg!(test) { 16 << 10 } else { 32 << 20 };

#[derive(Default)]
pub(super) struct Merger {
    /// The thread ends when nothing is due, and the next write that makes a merge due starts another.
    thread: Mutex<Option<JoinHandle<()>>>,
    /// Whoever merges holds this lock. Meanwhile a stack can only gain newer packs.
    turn: Mutex<()>,
    /// How many wait for the turn and want a long merge to give up.
    impatient: AtomicUsize,
}

/// Neighbours in one stack.
struct Merge {
    name: StackName,
    packs: Stack,
    /// Whether the oldest pack is among them, so that no deleted key has a value further down.
    reaches_the_bottom: bool,
}

/// What has come of a merge.
enum Merged {
    /// The new pack, unless all keys are deleted, and what is still to be written of it.
    Whole(Option<Pack>, Batch),
    Interrupted,
}

impl Merger {
    /// Breaks off any long merge. No other begins while the guard is kept.
    pub fn interrupt(&self) -> MutexGuard<'_, ()> {
        self.impatient.fetch_add(1, Relaxed);
        let turn = self.turn.lock();
        self.impatient.fetch_sub(1, Relaxed);
        turn
    }

    fn must_give_up(&self, bytes: u64) -> bool {
        bytes > MAX_BRIEF_BYTES && self.impatient.load(Relaxed) > 0
    }
}

impl Packs {
    pub(super) fn start_merging(self: &Arc<Self>) {
        let mut thread = self.merger.thread.lock();
        if thread.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        let this = self.clone();
        // Without a merge every read is still right, and the next write tries again.
        let work = move || {
            if let Err(error) = this.merge_what_is_due() {
                tracing::warn!("cannot merge a book's packs of positions yet: {error}");
            }
        };
        let builder = std::thread::Builder::new().name("merger".into());
        *thread = builder.spawn(work).ok();
    }

    /// Breaks off any long merge, and waits for the thread.
    pub fn stop_merging(&self) {
        let mut thread = self.merger.thread.lock();
        self.merger.impatient.fetch_add(1, Relaxed);
        if let Some(thread) = thread.take() {
            thread.join().ok();
        }
        self.merger.impatient.fetch_sub(1, Relaxed);
    }

    /// Merges until nothing is due that the disk has room for.
    pub(super) fn merge_what_is_due(&self) -> Result<(), StoreError> {
        let _turn = self.merger.turn.lock();
        while let Some(merge) = self.cheapest_merge() {
            let bytes = merge.bytes();
            if self.merger.must_give_up(bytes) || self.plain.require_room(bytes).is_err() {
                break;
            }
            let number = self.next_number.fetch_add(1, Relaxed);
            let outcome = match self.merge(&merge, number) {
                Ok(Merged::Whole(pack, last_pages)) => self.replace(merge, pack, last_pages),
                unfinished => {
                    self.unlisted.lock().push(number);
                    unfinished.map(drop)
                }
            };
            outcome.and(self.delete_unlisted())?;
        }
        Ok(())
    }

    fn cheapest_merge(&self) -> Option<Merge> {
        let mut due = Vec::new();
        for (name, stack) in self.stacks.read().iter() {
            if let Some(places) = stack.due_for_a_merge() {
                due.push(Merge {
                    name: name.clone(),
                    reaches_the_bottom: places.end == stack.0.len(),
                    packs: Stack(stack.0[places].to_vec()),
                });
            }
        }
        due.into_iter().min_by_key(Merge::bytes)
    }

    fn merge(&self, merge: &Merge, number: u64) -> Result<Merged, StoreError> {
        let most_entries = merge.packs.listings().map(|pack| pack.entries).sum();
        let mut writer = PackWriter::new(&*self.plain, number, most_entries);
        let source = self.plain.reader(None);
        let bytes = merge.bytes();
        let walked = merge.packs.walk(&source, &[], |key, value| {
            if self.merger.must_give_up(bytes) {
                return Ok(ControlFlow::Break(()));
            }
            if value.is_some() || !merge.reaches_the_bottom {
                writer.add(key, value)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if walked.is_break() {
            return Ok(Merged::Interrupted);
        }
        let mut last_pages = Batch::default();
        let pack = writer.finish(&mut last_pages);
        Ok(Merged::Whole(pack, last_pages))
    }

    /// Nothing is lost if a crash undoes this, since the old pages are deleted by later writes.
    fn replace(&self, merge: Merge, pack: Option<Pack>, pages: Batch) -> Result<(), StoreError> {
        let _changing = self.changing.lock();
        let mut stack = self.stack(&merge.name);
        let places = merge.places_in(&stack);
        stack.0.splice(places, pack.map(Arc::new));
        let stacks = BTreeMap::from([(merge.name, stack)]);
        self.change_lists(stacks, pages, Durability::Staged)
    }
}

impl Merge {
    fn bytes(&self) -> u64 {
        self.packs.listings().map(|pack| pack.bytes).sum()
    }

    fn places_in(&self, stack: &Stack) -> Range<usize> {
        let newest = self.packs.0[0].listing;
        let first = stack.listings().position(|listing| listing == newest);
        let first = first.expect("only whoever has the turn removes packs");
        first..first + self.packs.0.len()
    }
}
