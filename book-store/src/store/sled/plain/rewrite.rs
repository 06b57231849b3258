//! sled's file hardly shrinks, whatever is deleted. So after a large deletion the tree is made anew.
//!
//! The pairs that stay go to a compressed file, which needs far less room than a second tree would. While that
//! file exists it is the truth, and a start that finds it builds the tree from it again.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::Path,
};

use super::{
    super::{
        pairs::{DRAFT_FILE, PAIRS_FILE, remove_draft},
        sync_folder,
        tree::GROWTH,
    },
    PlainStore,
};
use crate::{
    StoreError, private,
    store::{Pause, Unused, end_of_prefix, flat_key},
};

/// The key of the count of bytes that have been discarded key by key. It is in no space.
const WASTE_KEY: &[u8] = &[0xfc];
/// The tree is made anew once one part in this many is waste...
const WASTE_SHARE: u64 = 16;
/// ...and that is more than sled's own slack.
const MIN_WASTE: u64 = 128 << 10;
/// A tree with more to keep makes for more than a [`Pause::Brief`].
const MAX_BYTES_BRIEFLY: u64 = 16 << 20;
/// The disk is asked for its room once in so many bytes.
const STEP_BYTES: u64 = 128 << 10;

impl PlainStore {
    /// Deletes what sled itself holds, and not just knows the place of.
    pub(super) fn discard_from_tree(
        &self,
        unused: &[Unused],
        pause: Pause,
    ) -> Result<(), StoreError> {
        let prefixes = Vec::from_iter(
            unused
                .iter()
                .map(|(space, prefix)| flat_key(*space, prefix)),
        );
        let mut waste = self.tree.number(WASTE_KEY)?;
        for prefix in &prefixes {
            for pair in self.tree.db()?.scan_prefix(prefix) {
                let (key, value) = pair?;
                waste += (key.len() + value.len()) as u64;
            }
        }
        let most_kept = match pause {
            Pause::Brief => MAX_BYTES_BRIEFLY.min(waste * WASTE_SHARE),
            Pause::Any => waste * WASTE_SHARE,
        };
        if waste >= MIN_WASTE && self.rewrite(prefixes, most_kept, &mut || ())? {
            return Ok(());
        }
        if unused.is_empty() {
            return Ok(());
        }
        for (space, prefix) in unused {
            self.sweep_with_care(*space, prefix)?;
        }
        let _writer = self.writer.lock();
        self.tree
            .apply((WASTE_KEY.to_vec(), Some(waste.to_le_bytes().to_vec())))
    }

    /// False, with nothing changed, if more than `most_kept` bytes would stay or the disk lacks the room.
    ///
    /// `between` is called wherever a kill would leave other files than before.
    fn rewrite(
        &self,
        mut left_out: Vec<Vec<u8>>,
        most_kept: u64,
        between: &mut dyn FnMut(),
    ) -> Result<bool, StoreError> {
        let _no_reclaim = self.moved_values.lock();
        let _writer = self.writer.lock();
        left_out.push(WASTE_KEY.to_vec());
        left_out.sort();
        let folder = &self.tree.folder;
        let draft = folder.join(DRAFT_FILE);
        match self.save_pairs(&draft, &left_out, most_kept) {
            Ok(true) => {}
            failed => {
                remove_draft(folder)?;
                return match failed {
                    Err(StoreError::Full) => Ok(false),
                    other => other,
                };
            }
        }
        between();
        self.tree.replace(|| {
            fs::rename(draft, folder.join(PAIRS_FILE))?;
            sync_folder(folder)?;
            between();
            Ok(())
        })?;
        Ok(true)
    }

    fn save_pairs(
        &self,
        path: &Path,
        left_out: &[Vec<u8>],
        most_kept: u64,
    ) -> Result<bool, StoreError> {
        remove_draft(&self.tree.folder)?;
        let mut encoder = zstd::Encoder::new(private::open_file(path)?, 1)?;
        encoder.include_checksum(true)?;
        let mut out = BufWriter::new(encoder);
        let db = self.tree.db()?;
        let mut walks = Vec::new();
        let mut from = Vec::new();
        for prefix in left_out {
            if from < *prefix {
                walks.push(db.range(from.as_slice()..prefix.as_slice()));
            }
            from = from.max(end_of_prefix(prefix.clone()));
        }
        walks.push(db.range(from..));
        let mut kept = 0;
        let mut claimed = 0;
        for pair in walks.into_iter().flatten() {
            let (key, value) = pair?;
            kept += (key.len() + value.len()) as u64;
            if kept > most_kept {
                return Ok(false);
            }
            if kept > claimed {
                self.room.claim(STEP_BYTES)?;
                claimed = kept + STEP_BYTES;
            }
            for field in [key, value] {
                out.write_all(&(field.len() as u32).to_le_bytes())?;
                out.write_all(&field)?;
            }
        }
        let encoder = out.into_inner().map_err(io::Error::from)?;
        encoder.finish()?.sync_all()?;
        // The new tree gets the old one's room.
        let more = (kept * GROWTH).saturating_sub(self.tree.file_bytes()?);
        self.room.claim(more)?;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::super::tests::{copy_files, open_plain},
        *,
    };
    use crate::{Batch, Reader, Space, Store};

    /// Runs 1, 2 and 255, of 40 pages each, and a page of the ledger.
    fn filled(folder: &Path) -> PlainStore {
        let store = open_plain(folder).unwrap();
        let mut batch = Batch::default();
        for run in [1, 2, 255] {
            for page in 0..40 {
                batch.put(Space::Runs, [run, page], [page; 4_000]);
            }
        }
        batch.put(Space::Ledger, [0], [7]);
        store.commit(batch).unwrap();
        store
    }

    fn pages(store: &dyn Reader, run: u8) -> usize {
        let pages = store.scan(Space::Runs, &[run], &[], 99).unwrap();
        assert!(pages.iter().all(|(key, page)| *page == [key[1]; 4_000]));
        pages.len()
    }

    #[test]
    fn a_kill_at_any_step_of_a_rewrite_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = filled(folder.path());
        let mut remains = Vec::new();
        let left_out = [1, 255].map(|run| flat_key(Space::Runs, &[run]));
        let mut kill = || remains.push(copy_files(folder.path()));
        assert!(store.rewrite(left_out.into(), u64::MAX, &mut kill).unwrap());
        for length in [None, Some(0), Some(5_000)] {
            let later = copy_files(remains[1].path());
            let db = later.path().join("sled/db");
            match length {
                Some(length) => private::open_file(&db).unwrap().set_len(length).unwrap(),
                None => fs::remove_file(db).unwrap(),
            }
            remains.push(later);
        }
        remains.push(copy_files(folder.path()));
        for (step, remains) in remains.iter().enumerate() {
            let store = open_plain(remains.path()).unwrap();
            let others = if step == 0 { 40 } else { 0 };
            assert_eq!(
                [1, 2, 255].map(|run| pages(&store, run)),
                [others, 40, others]
            );
            assert_eq!(store.get(Space::Ledger, &[0]).unwrap(), Some(vec![7]));
            for name in [PAIRS_FILE, DRAFT_FILE] {
                assert!(!remains.path().join("sled").join(name).exists());
            }
        }
    }

    #[test]
    fn a_snapshot_and_the_writer_go_on_after_a_rewrite() {
        let folder = tempfile::tempdir().unwrap();
        let store = filled(folder.path());
        let snapshot = store.snapshot(&[Space::Runs, Space::Ledger]).unwrap();
        let write = |byte: u8| {
            let mut batch = Batch::default();
            batch.put(Space::Ledger, [0], [byte]);
            store.commit(batch).unwrap();
        };
        write(8);
        let before = store.tree.file_bytes().unwrap();
        let unused = [(Space::Runs, vec![1]), (Space::Runs, vec![255])];
        store.discard(&unused, Pause::Brief).unwrap();
        assert!(store.tree.file_bytes().unwrap() < before / 2);
        write(9);
        assert_eq!(pages(&*snapshot, 2), 40);
        assert_eq!(snapshot.get(Space::Ledger, &[0]).unwrap(), Some(vec![7]));
        drop((snapshot, store));
        let store = open_plain(folder.path()).unwrap();
        assert_eq!(store.get(Space::Ledger, &[0]).unwrap(), Some(vec![9]));
    }
}
