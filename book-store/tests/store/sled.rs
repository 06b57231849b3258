use std::{fs, path::Path};

use evobook_book_store::{Batch, Reader, SledStore, Space, Store, StoreError, store::DATA_FORMAT};
use tempfile::tempdir;

use crate::{contract, end_of_upgrade, put};

#[test]
fn keeps_the_contract() {
    let folder = tempdir().unwrap();
    contract::check(&SledStore::open(folder.path()).unwrap());
}

#[test]
fn a_second_open_is_refused() {
    let folder = tempdir().unwrap();
    let _first = SledStore::open(folder.path()).unwrap();
    assert!(matches!(
        SledStore::open(folder.path()),
        Err(StoreError::Locked)
    ));
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let folder = tempdir().unwrap();
    let marker = format!("{}\n", DATA_FORMAT + 1);
    fs::write(folder.path().join("format"), &marker).unwrap();
    assert!(
        matches!(SledStore::open(folder.path()), Err(StoreError::TooNew(format)) if format == DATA_FORMAT + 1)
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(folder.path().join("format")).unwrap(),
        marker
    );
}

/// A copy of an open store's files is what a kill would leave.
#[test]
fn a_commit_survives_a_kill_and_an_unfinished_snapshot() {
    let folder = tempdir().unwrap();
    let remains = tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    store.stage(put("staged", "1")).unwrap();
    store.commit(put("committed", "2")).unwrap();
    copy(folder.path(), remains.path());
    fs::write(
        remains.path().join("sled/snap.00000000FFFFFFFF.generating"),
        b"cut sh",
    )
    .unwrap();

    let pairs = SledStore::open(remains.path())
        .unwrap()
        .scan(Space::Meta, &[], &[], 9)
        .unwrap();
    assert_eq!(
        pairs,
        [
            ("committed".into(), "2".into()),
            ("staged".into(), "1".into())
        ]
    );
}

#[test]
fn a_missing_or_shortened_db_is_damage_unless_nothing_is_lost() {
    let folder = much_rewritten();
    let length = folder.path().join("sled/db").metadata().unwrap().len();
    for kept in [
        None,
        Some(0),
        Some(10),
        Some(5_000),
        Some(length / 3),
        Some(length / 2),
        Some(length * 3 / 4),
    ] {
        let remains = tempdir().unwrap();
        copy(folder.path(), remains.path());
        let db = remains.path().join("sled/db");
        match kept {
            Some(kept) => fs::File::options()
                .write(true)
                .open(db)
                .unwrap()
                .set_len(kept)
                .unwrap(),
            None => fs::remove_file(db).unwrap(),
        }
        // A refusal must not turn into an empty store at the second try.
        for _ in 0..2 {
            match SledStore::open(remains.path())
                .and_then(|store| store.scan(Space::Audits, &[], &[], 999))
            {
                Ok(pairs) => assert!(is_last_round(&pairs), "{kept:?}"),
                Err(error) => {
                    assert!(
                        error.to_string().contains("damaged: the file sled/db"),
                        "{kept:?}: {error}"
                    )
                }
            }
        }
    }
}

#[test]
fn an_altered_snap_file_loses_nothing() {
    let folder = much_rewritten();
    let files = fs::read_dir(folder.path().join("sled"))
        .unwrap()
        .map(Result::unwrap);
    let snap = files
        .into_iter()
        .find(|file| file.file_name().to_string_lossy().starts_with("snap."))
        .unwrap()
        .path();
    let mut bytes = fs::read(&snap).unwrap();
    bytes[9] ^= 1;
    fs::write(snap, bytes).unwrap();
    assert!(is_last_round(
        &SledStore::open(folder.path())
            .unwrap()
            .scan(Space::Audits, &[], &[], 999)
            .unwrap()
    ));
}

/// Through several starts, and enough for sled to use the parts of its file again.
fn much_rewritten() -> tempfile::TempDir {
    let folder = tempdir().unwrap();
    for start in 0..3 {
        let store = SledStore::open(folder.path()).unwrap();
        for round in 1..=4 {
            let mut batch = Batch::default();
            for key in 0..200 {
                batch.put(Space::Audits, [key], [start * 4 + round; 2_000]);
            }
            store.commit(batch).unwrap();
        }
    }
    folder
}

fn is_last_round(pairs: &[(Vec<u8>, Vec<u8>)]) -> bool {
    pairs.len() == 200 && pairs.iter().all(|(_, value)| *value == [12; 2_000])
}

#[test]
fn the_format_is_raised_under_the_lock_wherever_an_earlier_try_was_cut() {
    let folder = tempdir().unwrap();
    let [marker, draft] = ["format", "format.new"].map(|name| folder.path().join(name));
    let holder = SledStore::open(folder.path()).unwrap();
    holder.commit(put("key", "value")).unwrap();
    fs::write(&marker, "1\n").unwrap();
    assert!(SledStore::open(folder.path()).is_err());
    drop(holder);
    // Nor does a store open whose number cannot be written.
    fs::create_dir(&draft).unwrap();
    assert!(SledStore::open(folder.path()).is_err());
    fs::remove_dir(&draft).unwrap();
    assert_eq!(fs::read_to_string(&marker).unwrap(), "1\n");
    for written in ["", "2", "2\n"] {
        fs::write(&marker, "1\n").unwrap();
        fs::write(&draft, written).unwrap();
        assert!(
            SledStore::open(folder.path())
                .unwrap()
                .get(Space::Meta, b"key")
                .unwrap()
                .is_some()
        );
        assert_eq!(
            fs::read_to_string(&marker).unwrap(),
            format!("{DATA_FORMAT}\n")
        );
        assert!(!draft.exists());
    }
}

#[test]
fn the_data_keeps_its_format_through_a_kill_until_the_upgrade_is_finished() {
    let folder = tempdir().unwrap();
    let format_after_a_kill = || {
        let remains = tempdir().unwrap();
        copy(folder.path(), remains.path());
        SledStore::open(remains.path()).unwrap().format().unwrap()
    };
    assert_eq!(
        SledStore::open(folder.path()).unwrap().format().unwrap(),
        DATA_FORMAT
    );
    fs::write(folder.path().join("format"), "1\n").unwrap();

    let store = SledStore::open(folder.path()).unwrap();
    assert_eq!(format_after_a_kill(), 1);
    store.commit(put("half", "way")).unwrap();
    assert_eq!(format_after_a_kill(), 1);
    store.commit(end_of_upgrade()).unwrap();
    assert_eq!(format_after_a_kill(), DATA_FORMAT);
}

#[test]
fn data_without_its_format_is_refused_and_an_empty_store_is_new() {
    let folder = tempdir().unwrap();
    let marker = folder.path().join("format");
    drop(SledStore::open(folder.path()).unwrap());
    fs::remove_file(&marker).unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    assert_eq!(store.format().unwrap(), DATA_FORMAT);
    store.commit(put("key", "value")).unwrap();
    drop(store);

    fs::remove_file(&marker).unwrap();
    let refusal = SledStore::open(folder.path()).err().unwrap();
    assert!(
        refusal.to_string().contains("format: it is missing"),
        "{refusal}"
    );
    assert!(!marker.exists());
}

#[test]
fn deleted_blobs_give_their_room_back_once_no_snapshot_reads_them() {
    let folder = tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let mut deletion = Batch::default();
    for round in 0..10 {
        let mut batch = Batch::default();
        batch.put(Space::Ledger, [round], [round; 1_000]);
        deletion.delete_large(Space::Blobs, &batch.put_blob(&[round; 9_996]).0, 9_996);
        store.commit(batch).unwrap();
    }
    assert_eq!(store.reclaim().unwrap(), 0);
    let snapshot = store.snapshot(&[Space::Blobs]).unwrap();
    store.commit(deletion).unwrap();
    assert_eq!(store.reclaim().unwrap(), 0);
    assert_eq!(
        snapshot
            .iter_large(Space::Blobs, &[])
            .map(Result::unwrap)
            .count(),
        10
    );
    drop(snapshot);
    assert!(store.reclaim().unwrap() >= 100_000);

    let files = fs::read_dir(folder.path().join("sled"))
        .unwrap()
        .map(Result::unwrap);
    let segments = files.filter(|file| file.file_name().to_string_lossy().starts_with("values"));
    assert_eq!(
        segments
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>(),
        10_000
    );
    drop(store);
    let pages = SledStore::open(folder.path())
        .unwrap()
        .scan(Space::Ledger, &[], &[], 99)
        .unwrap();
    assert!(pages == Vec::from_iter((0..10).map(|round| (vec![round], vec![round; 1_000]))));
}

fn copy(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            fs::create_dir(&target).unwrap();
            copy(&entry.path(), &target);
        } else if entry.file_name() != "lock" {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
