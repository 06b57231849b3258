use std::{collections::BTreeMap, thread, time::Duration};

use evobook_book_store::{Batch, Space, Store, StoreError, store::Pair};
use evobook_hash::Hash;
use fastrand::Rng;

/// Takes an empty store.
pub fn check(store: &dyn Store) {
    for part in [
        agrees_with_a_sorted_map,
        walks_and_sweeps_past_one_step,
        keeps_large_values,
        serves_blobs_whole_and_in_parts,
        takes_writers_and_readers_at_once,
        a_snapshot_keeps_its_state,
        lists_and_deletes_blobs,
        no_snapshot_sees_a_part_of_a_commit,
        a_sweep_that_awaits_snapshots_takes_nothing_from_them,
    ] {
        part(store);
        for space in Space::ALL {
            store.sweep(space, &[]).unwrap();
            assert_eq!(store.scan(space, &[], &[], 1).unwrap(), []);
        }
    }
}

/// Short keys of extreme bytes, in neighbouring spaces, so that they collide and are prefixes of each other.
fn agrees_with_a_sorted_map(store: &dyn Store) {
    let space = |rng: &mut Rng| [Space::Meta, Space::Ledger, Space::Audits][rng.usize(..3)];
    let bytes = |rng: &mut Rng| -> Vec<u8> {
        (0..rng.u32(..4))
            .map(|_| [0, b'\\', 0x80, 0xff][rng.usize(..4)])
            .collect()
    };
    let rng = &mut Rng::with_seed(8);
    let mut model = BTreeMap::new();
    for round in 0..60 {
        let mut batch = Batch::default();
        for _ in 0..rng.u32(..40) {
            let space = space(rng);
            let key = bytes(rng);
            let value = bytes(rng);
            if rng.u32(..3) == 0 {
                batch.delete(space, &*key);
                model.remove(&(space, key));
            } else {
                batch.put(space, &*key, &*value);
                model.insert((space, key), value);
            }
        }
        if round % 4 == 3 {
            store.commit(batch)
        } else {
            store.stage(batch)
        }
        .unwrap();
        for _ in 0..10 {
            let space = space(rng);
            let prefix = bytes(rng);
            let from = bytes(rng);
            let limit = rng.usize(..30);
            let within = model
                .iter()
                .filter(|((of, key), _)| *of == space && key.starts_with(&prefix) && *key >= from);
            let expected: Vec<Pair> = within
                .take(limit)
                .map(|((_, key), value)| (key.clone(), value.clone()))
                .collect();
            assert_eq!(
                store.scan(space, &prefix, &from, limit).unwrap(),
                expected,
                "{prefix:?} from {from:?}"
            );
            assert_eq!(
                store.get(space, &from).unwrap().as_ref(),
                model.get(&(space, from))
            );
        }
    }
}

fn walks_and_sweeps_past_one_step(store: &dyn Store) {
    let key = |prefix: u8, number: u16| [&[prefix][..], &number.to_be_bytes()].concat();
    let keys = |prefix: &[u8], from: &[u8]| -> Vec<_> {
        store
            .iter(Space::Nodes, prefix, from)
            .map(|pair| pair.unwrap().0)
            .collect()
    };
    let mut batch = Batch::default();
    for number in (0..1_280).rev() {
        batch.put(Space::Nodes, key(1, number), []);
        batch.put(Space::Nodes, key(2, number), []);
    }
    store.commit(batch).unwrap();
    assert_eq!(
        keys(&[1], &key(1, 7)),
        Vec::from_iter((7..1_280).map(|number| key(1, number)))
    );
    store.sweep(Space::Nodes, &[1]).unwrap();
    assert_eq!(
        keys(&[], &[]),
        Vec::from_iter((0..1_280).map(|number| key(2, number)))
    );
}

fn keeps_large_values(store: &dyn Store) {
    for length in [0, 1, 3_996, 3_997, 600_000, 7_996, 2] {
        let value = noise(length);
        let mut batch = Batch::default();
        batch.put_large(Space::Books, b"a", &value);
        batch.put_large(Space::Books, b"b", b"next");
        store.commit(batch).unwrap();
        assert!(
            store.get_large(Space::Books, b"a").unwrap() == Some(value.clone()),
            "{length} bytes"
        );
        let all: Vec<Pair> = store
            .iter_large(Space::Books, &[])
            .map(Result::unwrap)
            .collect();
        assert!(
            all == [(b"a".into(), value), (b"b".into(), b"next".into())],
            "{length} bytes"
        );
    }
    assert_eq!(store.get_large(Space::Books, b"c").unwrap(), None);
}

fn serves_blobs_whole_and_in_parts(store: &dyn Store) {
    let content = noise(300_001);
    let mut batch = Batch::default();
    let hash = batch.put_blob(&content);
    assert!(!store.has_blob(hash).unwrap());
    store.commit(batch).unwrap();
    assert!(store.has_blob(hash).unwrap() && store.blob(hash).unwrap() == Some(content.clone()));

    for (offset, length) in [
        (0, 65_536),
        (3_995, 2),
        (3_996, 4_000),
        (250_000, 65_536),
        (300_001, 1),
    ] {
        let expected = &content[offset..content.len().min(offset + length)];
        assert!(
            store.blob_range(hash, offset, length).unwrap() == expected,
            "{offset}"
        );
    }
    assert!(
        store
            .blob_range(Hash::of(b"other"), 0, 65_536)
            .unwrap()
            .is_empty()
    );

    let mut batch = Batch::default();
    batch.put_large(Space::Blobs, &hash.0, b"other");
    store.commit(batch).unwrap();
    assert!(matches!(store.blob(hash), Err(StoreError::Damaged(_))));
}

fn lists_and_deletes_blobs(store: &dyn Store) {
    let mut batch = Batch::default();
    let mut blobs = [0, 3_996, 3_997, 50_000].map(|size| (batch.put_blob(&noise(size)), size));
    store.commit(batch).unwrap();
    blobs.sort_by_key(|(hash, _)| hash.0);
    for (gone, &(hash, size)) in blobs.iter().enumerate() {
        assert_eq!(
            Vec::from_iter(store.blob_sizes().map(Result::unwrap)),
            blobs[gone..]
        );
        assert!(store.blob(hash).unwrap() == Some(noise(size)));
        let mut batch = Batch::default();
        batch.delete_large(Space::Blobs, &hash.0, size);
        store.commit(batch).unwrap();
        store.reclaim().unwrap();
    }
    assert_eq!(store.scan(Space::Blobs, &[], &[], 1).unwrap(), []);
}

/// More threads than a pool has connections.
fn takes_writers_and_readers_at_once(store: &dyn Store) {
    thread::scope(|scope| {
        for writer in 0..12 {
            scope.spawn(move || {
                for round in 0..4 {
                    let mut batch = Batch::default();
                    batch.put(Space::Runs, [writer, round], [round]);
                    store.commit(batch).unwrap();
                    assert_eq!(
                        store.get(Space::Runs, &[writer, round]).unwrap(),
                        Some(vec![round])
                    );
                }
            });
        }
    });
    assert_eq!(store.iter(Space::Runs, &[], &[]).count(), 48);
}

/// Through puts and deletions, small commits and large ones, and with several snapshots open.
fn a_snapshot_keeps_its_state(store: &dyn Store) {
    const SPACES: [Space; 4] = [Space::Ledger, Space::Blobs, Space::Books, Space::Nodes];
    let contents =
        |store: &dyn Store| SPACES.map(|space| store.scan(space, &[], &[], 999).unwrap());
    let rng = &mut Rng::with_seed(3);
    let mut snapshots = Vec::new();
    for round in 0..12u8 {
        snapshots.push((store.snapshot(&SPACES).unwrap(), contents(store)));
        let mut batch = Batch::default();
        for _ in 0..rng.u32(..150) {
            let space = SPACES[rng.usize(..4)];
            let key = [rng.u8(..60)];
            if round % 2 == 1 && rng.u32(..2) == 0 {
                batch.delete(space, key)
            } else {
                batch.put(space, key, [round])
            }
        }
        store.commit(batch).unwrap();
    }
    store.sweep(Space::Ledger, &[]).unwrap();
    store.reclaim().unwrap();
    for (snapshot, expected) in snapshots {
        for (space, pairs) in SPACES.into_iter().zip(expected) {
            for key in 0..60 {
                let later = Vec::from_iter(
                    pairs
                        .iter()
                        .filter(|pair| pair.0[0] >= key)
                        .take(3)
                        .cloned(),
                );
                let value = later
                    .first()
                    .filter(|pair| pair.0 == [key])
                    .map(|pair| pair.1.clone());
                assert_eq!(snapshot.get(space, &[key]).unwrap(), value);
                assert_eq!(snapshot.scan(space, &[], &[key], 3).unwrap(), later);
            }
        }
    }
}

fn no_snapshot_sees_a_part_of_a_commit(store: &dyn Store) {
    let write = |round: u8| {
        let mut batch = Batch::default();
        batch.put_large(
            Space::Books,
            b"main",
            &vec![round; 9_000 + 3_000 * usize::from(round % 3)],
        );
        for key in 0..40 {
            batch.put(Space::Nodes, [key], [round]);
        }
        store.commit(batch).unwrap();
    };
    write(0);
    thread::scope(|scope| {
        let writer = scope.spawn(|| (1..30).for_each(write));
        while !writer.is_finished() {
            let snapshot = store.snapshot(&Space::OF_BOOKS).unwrap();
            let mut rounds = snapshot.get_large(Space::Books, b"main").unwrap().unwrap();
            rounds.extend(
                snapshot
                    .iter(Space::Nodes, &[], &[])
                    .map(|pair| pair.unwrap().1[0]),
            );
            rounds.dedup();
            assert_eq!(rounds.len(), 1, "{rounds:?}");
        }
    });
}

fn a_sweep_that_awaits_snapshots_takes_nothing_from_them(store: &dyn Store) {
    let mut batch = Batch::default();
    batch.put(Space::Runs, [1], [1]);
    store.commit(batch).unwrap();
    let snapshot = store.snapshot(&[Space::Runs]).unwrap();
    if store.await_snapshots(Space::Runs, Duration::ZERO) {
        store.sweep(Space::Runs, &[]).unwrap();
    }
    assert_eq!(snapshot.get(Space::Runs, &[1]).unwrap(), Some(vec![1]));
    drop(snapshot);
    assert!(store.await_snapshots(Space::Runs, Duration::ZERO));
}

fn noise(length: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(length as u64);
    (0..length).map(|_| rng.u8(..)).collect()
}
