//! Data as each format stored it, in `tests/formats/NUMBER`: sled's files, a backup of them, and what
//! commands answered then. These files never change; a new format gets a new folder.

use std::{fs, path::Path};

use evobook_book_store::store::DATA_FORMAT;
use serde_json::Value;

use crate::support::User;

#[test]
fn every_format_opens_whole() {
    for format in 1..=DATA_FORMAT {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}"));
        let (with_folder, with_backup) = (User::new(), User::new());
        fs::create_dir_all(with_folder.path("data/sled")).unwrap();
        with_folder.write("data/format", format!("{format}\n"));
        for file in fs::read_dir(stored.join("sled")).unwrap().map(|entry| entry.unwrap().path()) {
            let name = format!("data/sled/{}", file.file_stem().unwrap().display());
            with_folder.write(&name, zstd::decode_all(fs::File::open(file).unwrap()).unwrap());
        }
        fs::copy(stored.join("backup.evobook"), with_backup.path("backup")).unwrap();
        with_backup.text("restore backup");

        let answers: Value = serde_json::from_slice(&fs::read(stored.join("answers.json")).unwrap()).unwrap();
        for user in [with_folder, with_backup] {
            for (command, expected) in answers.as_object().unwrap() {
                assert_holds(&user.json(command), expected);
            }
            assert_eq!(user.json("check")["ok"], true);
            assert_eq!(user.json("evolve --games 4 --cores 1")["games"], 4);
        }
    }
}

/// An answer may gain fields.
fn assert_holds(found: &Value, expected: &Value) {
    match (found, expected) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(name, field)| assert_holds(&found[name], field))
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, expected)| assert_holds(found, expected));
        }
        _ => assert_eq!(found, expected),
    }
}
