//! Format 1 kept only the counts of what it imported, and a list of the files. They become one source without games.

use serde_json::{Value, json};

/// The sources of format 2 count from 1.
const ID: u32 = 0;

pub fn convert(mut old: Value) -> Value {
    let mut sources = Vec::new();
    let files = items(old["sources"].take());
    if !files.is_empty() {
        sources.push(source_of(&files));
    }
    sources.extend(items(old["kept"].take()));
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
