//! Gives back the room of deleted values: what is still used moves out of a segment's end, which is then cut off.
//!
//! A value is on disk in its new place before sled names that, and sled is on disk before the cut. So a kill at
//! any moment leaves every key a good place.

use std::collections::BTreeMap;

use super::{
    super::{
        segments::{Head, Place, SEGMENT_BYTES},
        tree::Write,
    },
    PlainStore,
};
use crate::{Batch, Space, Store, StoreError};

/// This byte and a segment's number make the key of its count of unused bytes. The key lies in no space.
const UNUSED: u8 = 0xfe;
/// A segment is rewritten once one part in this many is unused.
pub(super) const USUAL_SHARE: u64 = 4;
/// Right after a user has deleted something, a segment is rewritten once one part in this many is unused.
pub(super) const THOROUGH_SHARE: u64 = 64;
/// On a full disk a segment goes in parts as small as this.
const MIN_PART_BYTES: u64 = 64 << 10;
/// Format 1's file may be most of the disk, so it goes in parts, and needs spare room for only one.
const MAX_PARTS: u64 = 16;
/// The writer waits for the places of this many values at most.
const VALUES_A_STEP: usize = 512;
const KEYS_A_SMALL_STEP: usize = 64;
/// One search of sled's keys finds the values of this many segments.
const SEGMENTS_A_SEARCH: usize = 16;

/// A flat key, and where its value was when it was found.
type Value = (sled::IVec, Place);

impl PlainStore {
    /// The writes that count these places as unused. The caller holds the writer's lock.
    pub(super) fn count_unused(&self, places: &[Place]) -> Result<Vec<Write>, StoreError> {
        let mut sums = BTreeMap::new();
        for place in places.iter() {
            *sums.entry(unused_key(place.segment)).or_insert(0) += u64::from(place.length)
        }
        let add = |(key, more): (Vec<u8>, u64)| {
            let sum = self.tree.number(&key)? + more;
            Ok((key, Some(sum.to_le_bytes().to_vec())))
        };
        sums.into_iter().map(add).collect()
    }

    /// Deleting costs room in sled, and a full disk cannot wait for a reclaim to make up for that.
    ///
    /// The commit that has left these places is on disk.
    pub(super) fn free_at_once_if_short(&self, mut places: Vec<Place>) {
        if places.is_empty() || self.room.require(0).is_ok() {
            return;
        }
        places.sort_unstable();
        let snapshots = self.snapshots.lock().clone();
        if !snapshots.hold_a_place(|place| places.binary_search(&place).is_ok()) {
            self.segments.free(&places);
        }
    }

    /// Deletes every key with this prefix, as a sweep does.
    /// On a full disk it takes small steps, and stops while sled can still write.
    pub fn sweep_with_care(&self, space: Space, prefix: &[u8]) -> Result<(), StoreError> {
        let mut from = Vec::new();
        loop {
            let is_short = self.room.require(0).is_err();
            let step = if is_short {
                KEYS_A_SMALL_STEP
            } else {
                VALUES_A_STEP
            };
            let mut batch = Batch::default();
            for key in self.keys(space, prefix, &from, step)? {
                from.clone_from(&key);
                batch.delete(space, key);
            }
            if batch.is_empty() {
                return Ok(());
            }
            if is_short {
                self.room.claim(1)?;
                self.commit(batch)?;
            } else {
                self.stage(batch)?;
            }
        }
    }

    /// `between` is called wherever a kill would leave other files than before.
    pub(super) fn reclaim_in_steps(
        &self,
        share: u64,
        between: &mut dyn FnMut(),
    ) -> Result<u64, StoreError> {
        let mut head = self.moved_values.lock();
        let mut due = Vec::new();
        let keys: Result<Vec<_>, _> = self.tree.db()?.scan_prefix([UNUSED]).keys().collect();
        for key in keys? {
            let segment = key.last_chunk().copied().map_or(0, u32::from_be_bytes);
            let size = self.segments.size(segment)?;
            if size == 0 {
                // A kill has left the count of a segment that is gone. Its number may soon be that of a new one.
                self.tree.apply((key.to_vec(), None))?;
            } else if self.tree.number(&key)? * share >= size {
                head.leave(segment);
                self.writer.lock().new_values.leave(segment);
                due.push(segment);
            }
        }
        let mut freed = 0;
        for segments in due.chunks(SEGMENTS_A_SEARCH) {
            for (segment, values) in self.values_in(segments)? {
                freed += self.empty(segment, values, &mut head, between)?;
            }
        }
        Ok(freed)
    }

    fn empty(
        &self,
        segment: u32,
        mut values: Vec<Value>,
        head: &mut Head,
        between: &mut dyn FnMut(),
    ) -> Result<u64, StoreError> {
        let mut size = self.segments.size(segment)?;
        let mut cut_off = 0u64;
        let mut moved = 0;
        let usual_part = (2 * SEGMENT_BYTES).max(size.div_ceil(MAX_PARTS));
        while size > 0 {
            let part = (self.room.usable()? / 2).clamp(MIN_PART_BYTES, usual_part);
            self.room.prepare(part)?;
            let kept = size.saturating_sub(part);
            let past = values.extract_if(.., |(_, place)| place.reaches_past(segment, kept));
            for step in Vec::from_iter(past).chunks(VALUES_A_STEP) {
                moved += self.relocate(step, head, between)?;
            }
            let snapshots = self.snapshots.lock().clone();
            if snapshots.hold_a_place(|place| place.reaches_past(segment, kept)) {
                return Ok(cut_off.saturating_sub(moved));
            }
            self.tree.sync()?;
            between();
            self.segments.cut(segment, kept)?;
            between();
            cut_off = cut_off + size - kept;
            size = kept;
        }
        // Until here the count is too high, so that the next call finishes what a kill has cut short.
        self.tree.apply((unused_key(segment), None))?;
        Ok(cut_off.saturating_sub(moved))
    }

    /// The values that each of these segments still has.
    fn values_in(&self, segments: &[u32]) -> Result<BTreeMap<u32, Vec<Value>>, StoreError> {
        let db = self.tree.db()?;
        let walks: Vec<_> = match self.segments.key_ranges(segments) {
            Some(ranges) => ranges.into_iter().map(|range| db.range(range)).collect(),
            None => {
                let spaces = Space::IN_SEGMENTS.into_iter();
                spaces.map(|space| db.scan_prefix([space as u8])).collect()
            }
        };
        let mut found = BTreeMap::from_iter(segments.iter().map(|&segment| (segment, Vec::new())));
        for pair in walks.into_iter().flatten() {
            let (key, held) = pair?;
            let place = Place::decode(&held)?;
            if let Some(values) = found.get_mut(&place.segment) {
                values.push((key, place));
            }
        }
        Ok(found)
    }

    /// Copies the values to `head`, and returns the number of bytes copied.
    /// Snapshots need not be told, since the values stay the same.
    fn relocate(
        &self,
        values: &[Value],
        head: &mut Head,
        between: &mut dyn FnMut(),
    ) -> Result<u64, StoreError> {
        let contents = values
            .iter()
            .map(|&(_, place)| self.segments.read(place))
            .collect::<Result<Vec<_>, _>>()?;
        let pairs = Vec::from_iter(
            values
                .iter()
                .zip(&contents)
                .map(|((key, _), content)| (&key[..], &content[..])),
        );
        let places = self.segments.append(head, &pairs)?;
        between();
        let _writer = self.writer.lock();
        let mut unused = Vec::new();
        for ((key, old), &new) in values.iter().zip(&places) {
            // The key may have been written or deleted meanwhile.
            let swap =
                self.tree
                    .db()?
                    .compare_and_swap(key, Some(old.encode()), Some(new.encode()))?;
            unused.push(if swap.is_ok() { *old } else { new });
        }
        self.count_unused(&unused)?
            .into_iter()
            .try_for_each(|write| self.tree.apply(write))?;
        Ok(places.iter().map(|place| u64::from(place.length)).sum())
    }
}

fn unused_key(segment: u32) -> Vec<u8> {
    [&[UNUSED][..], &segment.to_be_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::{
        super::super::tests::{after_a_kill, open_plain},
        *,
    };
    use crate::Reader;

    const VALUES: u8 = 100;

    /// As format 1 left it: one file, of values of which those with odd keys are then deleted.
    fn half_deleted(folder: &Path) -> PlainStore {
        let store = open_plain(folder).unwrap();
        fs::write(
            folder.join("sled/values"),
            Vec::from_iter((0..VALUES).flat_map(|key| [key; 4_000])),
        )
        .unwrap();
        let mut batch = Batch::default();
        for key in 0..VALUES {
            let place = [u64::from(key) * 4_000, 4_000].map(u64::to_le_bytes);
            store
                .tree
                .db()
                .unwrap()
                .insert([Space::Ledger as u8, key], place.as_flattened())
                .unwrap();
            (key % 2 == 1).then(|| batch.delete(Space::Ledger, [key]));
        }
        store.commit(batch).unwrap();
        store
    }

    fn assert_whole(store: &PlainStore) {
        let expected = Vec::from_iter(
            (0..VALUES)
                .step_by(2)
                .map(|key| (vec![key], vec![key; 4_000])),
        );
        assert!(store.scan(Space::Ledger, &[], &[], 999).unwrap() == expected);
    }

    #[test]
    fn a_kill_at_any_step_loses_nothing_and_the_next_call_finishes() {
        let folder = tempfile::tempdir().unwrap();
        let store = half_deleted(folder.path());
        let mut steps = 0;
        let freed = store.reclaim_in_steps(USUAL_SHARE, &mut || {
            let (store, copy) = after_a_kill(&store, folder.path());
            assert_whole(&store);
            store.reclaim().unwrap();
            assert_whole(&store);
            assert!(!copy.path().join("sled/values").exists());
            steps += 1;
        });
        assert!(freed.unwrap() == 200_000 && steps == 12, "{steps}");
        assert_whole(&store);
    }

    #[test]
    fn a_write_during_a_move_stands() {
        let folder = tempfile::tempdir().unwrap();
        let store = half_deleted(folder.path());
        let mut batch = Batch::default();
        batch.put(Space::Ledger, [98], [7]);
        batch.delete(Space::Ledger, [96]);
        store
            .reclaim_in_steps(USUAL_SHARE, &mut || {
                store.commit(std::mem::take(&mut batch)).unwrap()
            })
            .unwrap();
        assert_eq!(
            store.scan(Space::Ledger, &[], &[95], 9).unwrap(),
            [(vec![98], vec![7])]
        );
    }
}
