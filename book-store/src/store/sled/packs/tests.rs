use std::{fs, path::Path};

use fastrand::Rng;

use super::{
    super::{SledStore, tests::copy_files},
    *,
};
use crate::store::Pause;

type Model = BTreeMap<Vec<u8>, Vec<u8>>;

fn key(edition: u32, position: u16) -> Vec<u8> {
    [&edition.to_be_bytes()[..], &position.to_be_bytes()].concat()
}

fn contents(store: &dyn Reader) -> Model {
    let pairs = store.iter(Space::Nodes, &[], &[]);
    pairs.map(Result::unwrap).collect()
}

/// Gives these positions of edition 1, and a page of the ledger, the generation's number.
fn generation(number: u8, positions: std::ops::Range<u16>) -> Batch {
    let mut batch = Batch::default();
    for position in positions {
        batch.put(Space::Nodes, key(1, position), [number; 30]);
    }
    batch.put(Space::Ledger, [0], [number]);
    batch
}

fn packs_of(store: &SledStore, edition: u32) -> usize {
    let name = name_of(Space::Nodes, &edition.to_be_bytes());
    store.packs.stack(&name).0.len()
}

fn bytes_of_values(folder: &Path) -> u64 {
    let files = fs::read_dir(folder.join("sled")).unwrap().flatten();
    let segments = files.filter(|file| file.file_name().to_string_lossy().starts_with("values"));
    segments.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn stacks_and_their_snapshots_agree_with_a_sorted_map_through_merges_and_starts() {
    let folder = tempfile::tempdir().unwrap();
    let rng = &mut Rng::with_seed(5);
    let any_key = |rng: &mut Rng| key(rng.u32(254..257), rng.u16(..600));
    let mut model = Model::new();
    for _ in 0..3 {
        let store = SledStore::open(folder.path()).unwrap();
        let mut snapshots = Vec::new();
        for round in 0..40u8 {
            let mut batch = Batch::default();
            for _ in 0..1 << rng.u32(..9) {
                let key = any_key(rng);
                if rng.u32(..4) == 0 {
                    batch.delete(Space::Nodes, &*key);
                    model.remove(&key);
                } else {
                    let value = vec![round; rng.usize(..40).pow(2) / 4];
                    batch.put(Space::Nodes, &*key, &*value);
                    model.insert(key, value);
                }
            }
            if rng.bool() {
                store.commit(batch).unwrap();
            } else {
                store.stage(batch).unwrap();
            }
            if round % 16 == 15 {
                let prefix = any_key(rng)[..rng.usize(3..6)].to_vec();
                model.retain(|key, _| !key.starts_with(&prefix));
                let unused = [(Space::Nodes, prefix)];
                store.discard(&unused, Pause::Any).unwrap();
            }
            let snapshot = store.snapshot(&[Space::Nodes]).unwrap();
            for reader in [&store, &*snapshot] {
                let key = any_key(rng);
                let found = reader.get(Space::Nodes, &key).unwrap();
                assert_eq!(found.as_ref(), model.get(&key));
                let prefix = &any_key(rng)[..rng.usize(..7)];
                let from = &key[..rng.usize(..7)];
                let limit = rng.usize(..300);
                let mut expected = Vec::from_iter(model.clone());
                expected.retain(|(key, _)| key.starts_with(prefix) && key.as_slice() >= from);
                expected.truncate(limit);
                assert!(reader.scan(Space::Nodes, prefix, from, limit).unwrap() == expected);
            }
            if round % 8 == 0 {
                snapshots.push((snapshot, model.clone()));
            }
        }
        store.reclaim().unwrap();
        assert!(contents(&store) == model);
        for (snapshot, expected) in snapshots {
            assert!(contents(&*snapshot) == expected);
        }
    }
}

#[test]
fn a_stack_stays_low_and_takes_little_more_room_than_its_values() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    for number in 0..200 {
        let first = u16::from(number % 50) * 40;
        store.stage(generation(number, first..first + 40)).unwrap();
        assert!(packs_of(&store, 1) <= MAX_STAGED_PACKS);
    }
    store.packs.merge_what_is_due().unwrap();
    assert!(packs_of(&store, 1) <= stack::USUAL_HEIGHT);
    store.reclaim().unwrap();
    let bytes = bytes_of_values(folder.path());
    assert!(bytes < 4 * 2_000 * 36, "{bytes}");

    store
        .discard(&[(Space::Nodes, vec![0, 0, 0, 1])], Pause::Any)
        .unwrap();
    assert_eq!(bytes_of_values(folder.path()), 1);
}

#[test]
fn a_stack_stays_low_when_each_process_writes_once() {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..30 {
        let store = SledStore::open(folder.path()).unwrap();
        assert!(packs_of(&store, 1) < 4);
        store.commit(generation(number, 0..2)).unwrap();
        store.finish();
    }
}

#[test]
fn a_commit_is_whole_or_absent_wherever_it_is_cut_and_leaves_no_pages_behind() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let after_a_kill = || {
        store.plain.tree.sync().unwrap();
        let copy = copy_files(folder.path());
        let store = SledStore::open(copy.path()).unwrap();
        store.reclaim().unwrap();
        let pages = store.plain.keys(Space::Packs, &[], &[], usize::MAX);
        let mut seen = Vec::from_iter(contents(&store).into_values().map(|value| value[0]));
        seen.extend(store.get(Space::Ledger, &[0]).unwrap().unwrap());
        seen.dedup();
        (seen, pages.unwrap().len())
    };
    store.commit(generation(1, 0..100)).unwrap();
    let (seen, pages) = after_a_kill();
    assert_eq!(seen, [1]);

    // A pack this large stages most of its pages before its commit.
    let changes = Vec::from_iter((0..3_000).map(|position| (key(1, position), Some(vec![2; 30]))));
    let number = store.packs.next_number.fetch_add(1, Relaxed);
    let uncommitted = store.packs.pack(number, changes, &mut Batch::default());
    assert!(uncommitted.unwrap().is_some());
    assert_eq!(stored_numbers(&store.plain).unwrap().len(), 2);
    assert_eq!(after_a_kill(), (vec![1], pages));

    store.commit(generation(3, 0..3_000)).unwrap();
    assert_eq!(after_a_kill().0, [3]);
}

#[test]
fn readers_see_whole_generations_beside_merges_and_reclaims() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    store.commit(generation(0, 0..200)).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for number in 1..60 {
                store.commit(generation(number, 0..200)).unwrap();
                store.reclaim().unwrap();
            }
        });
        let mut latest = 0;
        while !writer.is_finished() {
            let snapshot = store.snapshot(&[Space::Nodes, Space::Ledger]).unwrap();
            let number = snapshot.get(Space::Ledger, &[0]).unwrap().unwrap()[0];
            let values = Vec::from_iter(contents(&*snapshot).into_values());
            assert!(values == vec![vec![number; 30]; 200]);

            let present = store.get(Space::Nodes, &key(1, 199)).unwrap().unwrap()[0];
            assert!(present >= latest);
            latest = present;
        }
    });
}

#[test]
fn an_altered_page_is_damage_and_its_stack_can_still_be_discarded() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    store.commit(generation(1, 0..3)).unwrap();
    let path = folder.path().join("sled/values.1");
    let mut bytes = fs::read(&path).unwrap();
    bytes[20] ^= 1;
    fs::write(path, bytes).unwrap();
    let error = store.get(Space::Nodes, &key(1, 0)).unwrap_err();
    assert!(error.to_string().contains("book rebuild"), "{error}");

    store
        .discard(&[(Space::Nodes, Vec::new())], Pause::Any)
        .unwrap();
    assert_eq!(contents(&store), Model::new());
}

#[test]
fn the_positions_of_an_earlier_format_go_once_the_upgrade_has_finished() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let journal = folder.path().join("sled/journal");
    fs::write(&journal, "positions").unwrap();
    let mut batch = generation(1, 0..5);
    batch.begin_upgrade(2);
    store.plain.commit(batch).unwrap();
    store.discard(&[], Pause::Any).unwrap();
    assert!(contents(&*store.plain).len() == 5 && journal.exists());

    let mut batch = generation(2, 0..3);
    batch.finish_upgrade();
    store.commit(batch).unwrap();
    store.discard(&[], Pause::Any).unwrap();
    assert!(contents(&*store.plain).is_empty() && !journal.exists());
    assert_eq!(contents(&store).len(), 3);
}
