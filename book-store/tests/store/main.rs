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

use evobook_book_store::{Batch, MemoryStore, Reader, Space, Store, backup};

#[test]
fn memory_keeps_the_contract() {
    contract::check(&MemoryStore::default());
}

fn put(key: &str, value: &str) -> Batch {
    let mut batch = Batch::default();
    batch.put(Space::Meta, key, value);
    batch
}

#[test]
fn a_backup_holds_the_spaces_that_it_lists() {
    let (store, restored, mut batch) = (
        MemoryStore::default(),
        MemoryStore::default(),
        put("secret", "x"),
    );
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
