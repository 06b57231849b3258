//! One contract for every kind of store, and what is particular to each.

mod contract;
#[cfg(unix)]
#[allow(dead_code, reason = "the commands' tests use the rest")]
mod database;
#[cfg(unix)]
mod ports;
#[cfg(unix)]
mod postgres;
mod sled;

use evobook_book_store::{
    Batch, MemoryStore, Reader, Space, Store, StoreError, backup, store::DATA_FORMAT,
};

#[test]
fn memory_keeps_the_contract() {
    contract::check(&MemoryStore::default());
}

fn put(key: &str, value: &str) -> Batch {
    let mut batch = Batch::default();
    batch.put(Space::Meta, key, value);
    batch
}

fn end_of_upgrade() -> Batch {
    let mut batch = Batch::default();
    batch.finish_upgrade();
    batch
}

#[test]
fn an_earlier_backup_must_be_upgraded_before_it_is_backed_up_again() {
    let store = MemoryStore::default();
    assert_eq!(store.format().unwrap(), DATA_FORMAT);
    let no_records = zstd::encode_all(&[255][..], 1).unwrap();
    let file = [&backup::MAGIC[..], &1u32.to_le_bytes(), &no_records].concat();
    backup::read_into(&store, &file[..]).unwrap();
    assert_eq!(store.format().unwrap(), 1);

    let back_up = || backup::write(&store, 0, |_| std::iter::empty(), Vec::new());
    assert!(matches!(back_up(), Err(StoreError::NotUpgraded(1))));
    store.commit(end_of_upgrade()).unwrap();
    back_up().unwrap();
}

#[test]
fn a_backup_holds_the_spaces_that_it_lists() {
    let store = MemoryStore::default();
    let restored = MemoryStore::default();
    let mut batch = put("secret", "x");
    batch.put(Space::Snapshots, "state", "y");
    store.commit(batch).unwrap();
    let mut file = Vec::new();
    backup::write(&store, 0, |_| std::iter::empty(), &mut file).unwrap();
    backup::read_into(&restored, &file[..]).unwrap();
    assert!(restored.get(Space::Snapshots, b"state").unwrap().is_some());
    assert!(restored.get(Space::Meta, b"secret").unwrap().is_none());

    let later = [
        &file[..20],
        &zstd::encode_all(&[1, 99, 255][..], 1).unwrap(),
    ]
    .concat();
    assert!(matches!(
        backup::read_into(&restored, &later[..]),
        Err(backup::BackupError::UnknownSpace(99))
    ));
}
