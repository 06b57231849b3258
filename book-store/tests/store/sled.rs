use std::{fs, path::Path};

use evobook_book_store::{SledStore, Space, Store, StoreError, store::DATA_FORMAT};
use tempfile::tempdir;

use crate::{contract, put};

#[test]
fn keeps_the_contract() {
    let folder = tempdir().unwrap();
    contract::check(&SledStore::open(folder.path()).unwrap());
}

#[test]
fn a_second_open_is_refused() {
    let folder = tempdir().unwrap();
    let _first = SledStore::open(folder.path()).unwrap();
    assert!(matches!(SledStore::open(folder.path()), Err(StoreError::Locked)));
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
    assert_eq!(fs::read_to_string(folder.path().join("format")).unwrap(), marker);
}

/// A copy of an open store's files is what a kill would leave.
#[test]
fn a_commit_survives_a_kill_and_an_unfinished_snapshot() {
    let (folder, remains) = (tempdir().unwrap(), tempdir().unwrap());
    let store = SledStore::open(folder.path()).unwrap();
    store.stage(put("staged", "1")).unwrap();
    store.commit(put("committed", "2")).unwrap();
    copy(folder.path(), remains.path());
    fs::write(remains.path().join("sled/snap.00000000FFFFFFFF.generating"), b"cut sh").unwrap();

    let pairs = SledStore::open(remains.path()).unwrap().scan(Space::Meta, &[], &[], 9).unwrap();
    assert_eq!(pairs, [("committed".into(), "2".into()), ("staged".into(), "1".into())]);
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
