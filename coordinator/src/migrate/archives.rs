//! Format 1 kept only the counts of what it imported, and a list of the files. They become one source without games.
//!
//! Format 2 indexed names, dates and identities as they were spelled, so its sources are counted again.

use evobook_book::archive::{RunId, UploadError};
use evobook_book_store::{Store, StoreError};
use evobook_game::Hash;
use serde_json::{Value, json};

use crate::{
    derived::Derived,
    ledger::{BookEvent, Event},
};

/// The sources of format 2 count from 1.
const ID: u32 = 0;

pub fn convert(mut old: Value) -> Value {
    let mut sources = Vec::new();
    let files = items(old["sources"].take());
    if !files.is_empty() {
        sources.push(source_of(&files));
    }
    for mut kept in items(old["kept"].take()) {
        let has_chapters = kept["counted"]["chapters"].as_u64() > Some(0);
        if let Some(manifest) = kept.get_mut("manifest").and_then(Value::as_object_mut) {
            manifest.insert("has_chapters".into(), json!(has_chapters));
        }
        sources.push(kept);
    }
    let mut runs = items(old["runs"].take());
    for run in &mut runs {
        if run["sources"].as_array().is_none_or(Vec::is_empty) {
            run["sources"] = json!([ID]);
        }
    }
    json!({
        "runs": runs,
        "positions": old["positions"],
        "sources": sources,
        "last_id": old["last_id"].as_u64().unwrap_or(0),
    })
}

/// Stages the new counts and indexes. The old ones stay in use until these events are in the ledger.
pub fn recount(store: &dyn Store, derived: &Derived) -> Result<Vec<Event>, StoreError> {
    let mut events = Vec::new();
    for book in derived.books.values() {
        let book = book.summary();
        // Every attempt uses the same id, so it writes over what an interrupted one has staged.
        let name = Hash::of(format!("the upgrade of book {}", json!(book.id)).as_bytes());
        let run = RunId(*name.0.first_chunk().expect("a hash is longer"));
        let recounted = match book.archive.recounted(store, run) {
            Ok(recounted) if recounted == book.archive => continue,
            Ok(recounted) => recounted,
            // The book's counts still answer, and `check` reports the damage.
            Err(UploadError::Store(StoreError::Damaged(_))) => continue,
            Err(UploadError::Store(error)) => return Err(error),
            Err(error) => return Err(StoreError::Io(error.to_string())),
        };
        events.push(Event::Book {
            id: book.id,
            founding: None,
            event: BookEvent::Imported(book.archive.change_to(&recounted)),
        });
    }
    Ok(events)
}

fn source_of(files: &[Value]) -> Value {
    let mut games = 0u64;
    let mut contents = Vec::new();
    for file in files {
        games = games.saturating_add(file["games"].as_u64().unwrap_or(0));
        contents.push(&file["content"]);
    }
    let no_upload = [0; 16];
    json!({
        "id": ID,
        "by": "",
        "manifest": { "name": "imports that kept only counts", "files": contents },
        "counted": { "games": games, "chapters": 0, "entries": 0, "duplicates": 0 },
        "has_only_counts": true,
        "upload": no_upload,
        "parts": [],
    })
}

fn items(list: Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}
