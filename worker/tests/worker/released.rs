//! Tasks with the fingerprints that this engine identity gives for them, after the blobs that they name.
//!
//! Workers with one engine identity audit each other. If this fails, either undo the change or give
//! `evobook_engine::IDENTITY` a new value and record the file again.

use evobook_game::{Hash, job::Task};
use serde::Deserialize;

use crate::support::Rig;

#[derive(Deserialize)]
#[serde(untagged)]
enum Recorded {
    Blob {
        blob: String,
    },
    Task {
        name: String,
        task: Box<Task>,
        fingerprint: Hash,
    },
}

#[test]
fn this_identity_plays_the_games_that_it_was_released_with() {
    let mut rig = Rig::new();
    let mut changes = Vec::new();
    for line in include_str!("released-games.jsonl").lines() {
        match serde_json::from_str(line).unwrap() {
            Recorded::Blob { blob } => drop(rig.hold(&hex::decode(blob).unwrap())),
            Recorded::Task {
                name,
                task,
                fingerprint,
            } => {
                let found = rig.run(&task).unwrap().fingerprint();
                if found != fingerprint {
                    changes.push(format!("{name}: {fingerprint} is now {found}"));
                }
            }
        }
    }
    assert!(changes.is_empty(), "{}", changes.join("\n"));
}
