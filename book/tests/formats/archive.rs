use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
};

use evobook_book::archive::{Archive, Manifest, Notice, RunId, UploadError, unused, write_blocks};
use evobook_book_store::{Batch, MemoryStore, Reader, Space, Store, store::Pause};
use evobook_game::polyglot::{self, Book, Entry};
use evobook_game::{Move, PositionKey, Rng, Wdl};
use shakmaty::{Chess, Position};

use crate::{Imported, after, as_pgn, cases, importer, random_games};

const ID: RunId = RunId([200; 16]);

fn prepared(file: &[u8]) -> (Manifest, Vec<Vec<u8>>) {
    let mut importer = importer(&Archive::default());
    importer.add("-", file, |_| {}).unwrap();
    let (manifest, pages) = importer.finish();
    (manifest, pages.map(Result::unwrap).collect())
}

fn runs_in(store: &dyn Reader) -> usize {
    store
        .iter(Space::Runs, &[], &[])
        .map(|pair| pair.unwrap().0[..17].to_vec())
        .collect::<BTreeSet<_>>()
        .len()
}

#[test]
fn counts_and_digest_are_the_same_however_games_are_split_into_imports() {
    let games = random_games(1, 600);
    let mut expected: BTreeMap<PositionKey, BTreeMap<Move, Wdl>> = BTreeMap::new();
    for (moves, outcome) in &games {
        let mut position = Chess::default();
        let mut seen = BTreeSet::new();
        for &played in moves {
            let key = PositionKey::of(&position);
            let packed = Move::from(played);
            if seen.insert((key, packed)) {
                *expected.entry(key).or_default().entry(packed).or_default() += Wdl::from(*outcome);
            }
            position.play_unchecked(played);
        }
    }
    let whole = Imported::of(&as_pgn(&games));
    let mut split = Imported::default();
    let mut digests = BTreeSet::new();
    for part in games.chunks(20) {
        split.import(&as_pgn(part));
        assert!(digests.insert(split.archive.digest()));
    }
    assert!(runs_in(split.store()) > 30);
    sweep(split.store(), &split.archive);
    assert!(runs_in(split.store()) <= 8);
    assert_eq!(split.archive.digest(), whole.archive.digest());
    for Imported { store, archive, .. } in [&whole, &split] {
        archive.verify(store).unwrap();
        assert_eq!(
            (archive.games(), archive.positions()),
            (600, expected.len() as u64)
        );
        assert!(
            archive
                .all_tallies(store)
                .map(|found| found.unwrap().0)
                .eq(expected.keys().copied())
        );
        for (&key, moves) in &expected {
            assert_eq!(
                archive.counts(store, key).unwrap(),
                Vec::from_iter(moves.clone())
            );
        }
        assert!(
            archive
                .contains(store, PositionKey::of(&Chess::default()))
                .unwrap()
        );
        assert!(
            !archive
                .contains(store, PositionKey::of(&after("Nh3")))
                .unwrap()
        );
    }
}

#[test]
fn a_file_counts_once_however_it_is_packed() {
    let text = b"1. e4 e5 1-0\n\n1. e4 e5 1-0\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text).unwrap();
    let frames = [&text[..7], &text[7..]].map(|part| zstd::encode_all(part, 1).unwrap());
    let skippable_frame = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    let mut book = Imported::of(text);
    let before = book.archive.clone();
    for packed in [
        text.to_vec(),
        gzip.finish().unwrap(),
        frames.concat(),
        [skippable_frame, frames.concat()].concat(),
    ] {
        assert!(book.import(&packed).already_held);
    }
    assert_eq!((book.games_after("e4"), &book.archive), (2, &before));
    let (manifest, _) = prepared(text);
    assert!(matches!(
        before.with(book.store(), ID, manifest.clone(), "ann"),
        Err(UploadError::Overtaken)
    ));
}

#[test]
fn a_file_that_fails_leaves_nothing_behind() {
    let packed = zstd::encode_all(&as_pgn(&random_games(2, 2_000))[..], 1).unwrap();
    let book = cases::read("polyglot-cycle.bin");
    let mut importer = importer(&Archive::default());
    for (name, bytes, complaint) in [
        ("cut.pgn.zst", &packed[..packed.len() - 9], "cut.pgn.zst"),
        ("cut.bin", &book[..70], "in the middle of entry 5"),
        ("text.bin", b"[Event \"Casual\"]", "not a Polyglot book"),
        ("empty.pgn", b"\n", "holds no games"),
        ("games.pgn.bz2", b"BZh91AY&SY", "unpack this file first"),
        (
            "picture",
            b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
            "neither PGN text nor a Polyglot book",
        ),
    ] {
        let error = importer.add(name, bytes, |_| {}).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    let mut skipped = Vec::new();
    let note = |notice: Notice| {
        if let Notice::Skipped(bad) = notice {
            skipped.push(bad.to_string());
        }
    };
    importer
        .add("good", &b"1. d4 0-1\n1. c4 *"[..], note)
        .unwrap();
    assert_eq!(skipped, ["line 2: the game has no result"]);
    let mut imported = Imported::default();
    imported.commit(importer);
    assert_eq!(
        imported.archive.digest(),
        Imported::of(b"1. d4 0-1").archive.digest()
    );
}

#[test]
fn an_interrupted_import_is_invisible_and_can_be_swept() {
    let mut book = Imported::of(b"1. e4 1-0");
    let text = as_pgn(&random_games(3, 300));
    let (manifest, blocks) = prepared(&text);
    write_blocks(book.store(), ID, &blocks[1..]).unwrap();
    assert!(matches!(
        book.archive.with(book.store(), ID, manifest.clone(), "ann"),
        Err(UploadError::Incomplete)
    ));
    assert_eq!(book.games_after(""), 1);
    book.import(&text);
    let has_blocks = || book.store().iter(Space::Games, &ID.0, &[]).next().is_some();
    assert!(has_blocks());
    sweep(book.store(), &book.archive);
    assert!(!has_blocks());
    book.archive.verify(book.store()).unwrap();
    assert_eq!(book.games_after(""), 301);
}

#[test]
fn an_altered_block_is_refused_on_arrival_and_a_lost_page_is_found() {
    let text = as_pgn(&random_games(4, 5));
    let (manifest, blocks) = prepared(&text);
    let [block] = &blocks[..] else {
        panic!("five games fit a block")
    };
    let mut rng = Rng::new(1);
    let digest = Imported::of(&text).archive.digest();
    let mut refused = 0;
    for _ in 0..1_000 {
        let store = MemoryStore::default();
        let mut altered = block.clone();
        altered[rng.below(block.len() as u64) as usize] ^= 1 << rng.below(8);
        match write_blocks(&store, ID, &[altered])
            .and_then(|()| Archive::default().with(&store, ID, manifest.clone(), "ann"))
        {
            // A zstd frame has a few bits that mean nothing.
            Ok((archive, ..)) => assert_eq!(archive.digest(), digest),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 980, "{refused}");
    let book = Imported::of(&as_pgn(&random_games(4, 50)));
    let mut loss = Batch::default();
    loss.delete(
        Space::Runs,
        book.store
            .scan(Space::Runs, &[], &[], 2)
            .unwrap()
            .remove(1)
            .0,
    );
    book.store.commit(loss).unwrap();
    assert!(book.archive.verify(book.store()).is_err());
}

#[test]
fn a_position_may_span_pages() {
    let start = Chess::default();
    let possible = (0..=u16::MAX)
        .map(Move)
        .filter(|&played| polyglot::is_possible(played));
    let mut bytes = Vec::new();
    let entry = |played| Entry {
        key: polyglot::key(&start),
        played,
        weight: 60_000,
    };
    possible
        .map(entry)
        .collect::<Book>()
        .write(&mut bytes)
        .unwrap();
    let mut book = Imported::of(&bytes.repeat(2));
    assert!(book.store().iter(Space::Runs, &[], &[]).count() > 3);
    book.import(b"1. e4 e5 1-0");
    let weights = book.archive.weights(book.store(), &start).unwrap();
    assert_eq!(
        weights
            .iter()
            .map(|(_, weight)| *weight)
            .collect::<Vec<_>>(),
        [120_000; 20]
    );
    assert_eq!(book.archive.positions(), 2);
}

#[test]
fn the_stored_form_is_pinned() {
    let text = "[WhiteElo \"2000\"]\n1. e4 1-0\n[WhiteElo \"2101\"]\n1. e4 0-1\n[WhiteElo \"?\"]\n1. e4 0-1";
    let book = Imported::of(text.as_bytes());
    let tallies = book
        .archive
        .tallies(book.store(), PositionKey::of(&Chess::default()))
        .unwrap();
    assert_eq!(tallies[0].average_rating, Some(2051));
    let [(key, page)] = book
        .store
        .scan(Space::Runs, &[], &[], 9)
        .unwrap()
        .try_into()
        .unwrap();
    let start_and_e4 = "463b96181691fc9c3d71fe83987aab73031c";
    assert_eq!(hex::encode(&key[16..]), format!("00{start_and_e4}"));
    assert_eq!(hex::encode(page), format!("02009d{start_and_e4}0102028520"));
}

pub fn sweep(store: &dyn Store, archive: &Archive) {
    let unused = unused(store, &[archive]).unwrap();
    store.discard(&unused, Pause::Any).unwrap();
}
