use std::fs;

use super::*;

pub(super) fn open_plain(folder: &Path) -> Result<PlainStore, StoreError> {
    PlainStore::open(folder, &folder::lock(folder)?)
}

/// Opens a copy of the files, as a kill would leave them.
pub(super) fn after_a_kill(store: &PlainStore, folder: &Path) -> (PlainStore, tempfile::TempDir) {
    store.tree.sync().unwrap();
    let copy = copy_files(folder);
    (open_plain(copy.path()).unwrap(), copy)
}

pub fn copy_files(folder: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    fs::create_dir(copy.path().join("sled")).unwrap();
    let files = fs::read_dir(folder.join("sled"))
        .unwrap()
        .map(Result::unwrap);
    for file in files.filter(|file| file.path().is_file()) {
        fs::copy(file.path(), copy.path().join("sled").join(file.file_name())).unwrap();
    }
    fs::copy(folder.join("format"), copy.path().join("format")).unwrap();
    copy
}

#[test]
fn a_snapshot_that_falls_too_far_behind_fails_and_the_writer_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let write = |byte| {
        let mut batch = Batch::default();
        batch.put_large(Space::Books, b"main", &vec![byte; 1_100_000]);
        store.commit(batch).unwrap();
    };
    write(1);
    let [behind, unconcerned] =
        [Space::Books, Space::Meta].map(|space| store.snapshot(&[space]).unwrap());
    write(2);
    assert!(
        behind
            .get_large(Space::Books, b"main")
            .unwrap_err()
            .to_string()
            .contains("try it again")
    );
    assert_eq!(unconcerned.get(Space::Meta, b"key").unwrap(), None);
}

/// The kernel lists those who wait for a lock, so the test knows that the start does.
#[test]
#[cfg(target_os = "linux")]
fn a_start_waits_for_the_threads_of_the_last_one() {
    let folder = tempfile::tempdir().unwrap();
    let straggler = SledStore::open(folder.path()).unwrap().plain.tree.clone();
    let file =
        std::os::unix::fs::MetadataExt::ino(&folder.path().join("sled/db").metadata().unwrap());
    let is_waiter = |line: &str| line.contains("->") && line.contains(&format!(":{file} "));
    let start = std::thread::spawn(move || SledStore::open(folder.path()).map(drop));
    while !fs::read_to_string("/proc/locks")
        .unwrap()
        .lines()
        .any(is_waiter)
    {
        assert!(!start.is_finished());
        std::thread::yield_now();
    }
    drop(straggler);
    start.join().unwrap().unwrap();
}

#[test]
fn a_shortened_file_of_values_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let mut batch = Batch::default();
    batch.put(Space::Ledger, [0], [1]);
    store.commit(batch).unwrap();
    fs::write(folder.path().join("sled/values.1"), []).unwrap();
    assert!(matches!(
        store.get(Space::Ledger, &[0]),
        Err(StoreError::Damaged(_))
    ));
}

#[test]
fn readers_and_a_writer_go_on_beside_reclaims() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let write = |round: u8| {
        let mut batch = Batch::default();
        batch.put(Space::Ledger, [round], [round; 500]);
        batch.put(Space::Blobs, [round], [round; 3_000]);
        batch.delete(Space::Blobs, [round - 1]);
        store.commit(batch).unwrap();
    };
    write(1);
    std::thread::scope(|scope| {
        let writer = Arc::new(scope.spawn(|| (2..=200).for_each(write)));
        let watched = writer.clone();
        let store = &store;
        scope.spawn(move || {
            while !watched.is_finished() {
                store.reclaim().unwrap();
            }
        });
        while !writer.is_finished() {
            let snapshot = store.snapshot(&[Space::Ledger, Space::Blobs]).unwrap();
            let pages = snapshot.scan(Space::Ledger, &[], &[], 999).unwrap();
            assert!(
                pages
                    .iter()
                    .zip(1..=200)
                    .all(|((_, page), round)| *page == [round; 500])
            );
            let last = pages.len() as u8;
            assert!(
                snapshot.scan(Space::Blobs, &[], &[], 9).unwrap()
                    == [(vec![last], vec![last; 3_000])]
            );
        }
    });
    assert_eq!(store.scan(Space::Ledger, &[], &[], 999).unwrap().len(), 200);
}
