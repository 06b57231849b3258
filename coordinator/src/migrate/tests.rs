//! Upgrades of the released backups, cut short at each of their writes.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use evobook_book::Summary;
use evobook_book_store::{
    Batch, MemoryStore, Reader, ReadsThrough, Space, Store, StoreError, backup, ledger,
    store::DATA_FORMAT,
};
use evobook_game::Hash;
use serde_json::{Value, json};

/// Takes so many writes, and fails all later ones.
struct Failing {
    store: Arc<dyn Store>,
    allowed: usize,
    attempted: AtomicUsize,
    error: StoreError,
}

impl Failing {
    fn after(allowed: usize, store: &Arc<dyn Store>, error: StoreError) -> Arc<Failing> {
        Arc::new(Failing {
            store: store.clone(),
            allowed,
            attempted: AtomicUsize::new(0),
            error,
        })
    }

    fn upgrade(self: &Arc<Self>) -> Result<(), StoreError> {
        super::run(&(self.clone() as Arc<dyn Store>))
    }
}

impl ReadsThrough for Failing {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.store)
    }
}

impl Store for Failing {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let is_late = self.attempted.fetch_add(1, Relaxed) >= self.allowed;
        let fits_anyway = matches!(self.error, StoreError::Full) && batch.disk_bytes() == 0;
        if is_late && !fits_anyway {
            return Err(self.error.clone());
        }
        self.store.commit(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.store.snapshot(spaces)
    }
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/formats")
}

fn load(fixture: &Path) -> Arc<dyn Store> {
    let store = MemoryStore::default();
    let file = File::open(fixture.join("backup.evobook")).unwrap();
    backup::read_into(&store, file).unwrap();
    Arc::new(store)
}

/// A hash of each part of the store. Another attempt numbers the editions of books otherwise, so those are left out.
fn contents(store: &dyn Store) -> BTreeMap<String, Hash> {
    let hash_of = |space: Space, prefix: &[u8]| {
        let mut pairs = Vec::new();
        for pair in store.iter(space, prefix, &[]) {
            let (key, value) = pair.unwrap();
            pairs.extend([&key[prefix.len()..], &value].concat());
        }
        Hash::of(&pairs)
    };
    let mut parts = BTreeMap::new();
    for space in Space::ALL {
        if ![Space::Books, Space::Nodes, Space::History].contains(&space) {
            parts.insert(format!("{space:?}"), hash_of(space, &[]));
        }
    }
    for mut book in Summary::all(store).unwrap() {
        let edition = std::mem::take(&mut book.edition).to_be_bytes();
        for space in [Space::Nodes, Space::History] {
            let part = format!("{space:?} of {}", book.name);
            parts.insert(part, hash_of(space, &edition));
        }
        let summary = serde_json::to_vec(&book).unwrap();
        parts.insert(format!("summary of {}", book.name), Hash::of(&summary));
    }
    parts
}

/// Each write of each upgrade fails once, as by a kill or a full disk in turn.
#[test]
fn an_upgrade_that_is_cut_short_at_any_write_is_finished_by_the_next() {
    for fixture in fs::read_dir(fixtures()).unwrap() {
        let fixture = fixture.unwrap().path();
        let store = load(&fixture);
        let undisturbed = Failing::after(usize::MAX, &store, StoreError::Locked);
        undisturbed.upgrade().unwrap();
        assert_eq!(store.format().unwrap(), DATA_FORMAT);
        let expected = contents(&*store);

        for allowed in 0..undisturbed.attempted.load(Relaxed) {
            let place = format!("{} after {allowed} writes", fixture.display());
            let store = load(&fixture);
            if allowed % 2 == 0 {
                let killed = Failing::after(allowed, &store, StoreError::Locked);
                killed.upgrade().expect_err(&place);
            } else if let Err(error) = Failing::after(allowed, &store, StoreError::Full).upgrade() {
                assert!(error.to_string().contains("nothing is lost"), "{place}");
            }
            super::run(&store).expect(&place);
            assert_eq!(contents(&*store), expected, "{place}");
        }
    }
}

#[test]
fn the_credentials_in_a_format_1_url_are_gone_from_all_that_is_stored() {
    let store = load(&fixtures().join("1"));
    let url = "https://ann:hunter2@example.org/engine";
    append_in_format_1(&*store, &campaign_from(url, &*store));
    assert!(text_of(&*store).contains("hunter2"));

    super::run(&store).unwrap();
    let text = text_of(&*store);
    assert!(!text.contains("hunter2"));
    assert!(text.contains("cannot fetch https://example.org/engine"));
}

/// The start of a campaign whose engines come from there, a result of it, and a notice.
fn campaign_from(url: &str, store: &dyn Store) -> [Vec<u8>; 3] {
    let commit = "1".repeat(40);
    let text = text_of(store);
    let first = &text[text.find(r#"{"started""#).unwrap()..];
    let mut events = serde_json::Deserializer::from_str(first).into_iter();
    let mut started: Value = events.next().unwrap().unwrap();
    started["started"]["id"] = json!("90");
    let git = json!({ "git": { "url": url, "commit": commit, "bench": null } });
    replace_builtins(&mut started, &git);
    assert!(started.to_string().contains(url));
    let notice = json!({ "notice": { "id": "90", "text": format!("cannot fetch {url}") } });
    let event = |json: Value| postcard::to_stdvec(&(3u32, 0u64, json.to_string())).unwrap();

    // The fields are in the order in which `format_1` reads them. An empty list is its length.
    let unit = ("90", 2u32, [0u8; 8]);
    let engine = (2u32, url, commit, None::<u64>, 0u8, 0u8);
    let probe = (2u32, engine, (0u32, 100u64), false);
    let ticket = (&[7u8; 16][..], "local", unit, probe, None::<u8>);
    let probed = (2u32, "Engine", None::<u64>, true);
    let result = postcard::to_stdvec(&(0u32, 0u64, ticket, probed, 1u32, false)).unwrap();
    [event(started), result, event(notice)]
}

fn replace_builtins(json: &mut Value, other: &Value) {
    match json {
        Value::Object(fields) if fields.contains_key("builtin") => *json = other.clone(),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| replace_builtins(field, other)),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| replace_builtins(item, other)),
        _ => {}
    }
}

fn append_in_format_1(store: &dyn Store, entries: &[Vec<u8>]) {
    let (key, _) = store.large_sizes(Space::Ledger).last().unwrap().unwrap();
    let last = u64::from_be_bytes(key.try_into().unwrap());
    let mut page = (last + 1).to_le_bytes().to_vec();
    page.extend(entries.concat());
    let key = (last + entries.len() as u64).to_be_bytes();
    let mut batch = Batch::default();
    batch.put_large(
        Space::Ledger,
        &key,
        &zstd::encode_all(&page[..], 1).unwrap(),
    );
    store.commit(batch).unwrap();
}

/// Every value, and the ledger unpacked.
fn text_of(store: &dyn Store) -> String {
    let mut bytes = Vec::new();
    for page in ledger::pages(store, 1) {
        bytes.extend(page.unwrap().entries);
    }
    for space in Space::ALL
        .into_iter()
        .filter(|&space| space != Space::Ledger)
    {
        for pair in store.iter(space, &[], &[]) {
            bytes.extend(pair.unwrap().1);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
