//! The whole state of a training run between two epochs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::model::Model;
use crate::adam::Adam;

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The run's [`fingerprint`].
    pub run: u64,
    pub epochs_done: u32,
    pub model: Model,
    pub adam: Adam,
}

impl Checkpoint {
    pub fn load(path: &Path, run: u64) -> Result<Option<Checkpoint>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let saved = postcard::from_bytes(&bytes)
            .ok()
            .filter(|saved: &Checkpoint| saved.run == run);
        saved.map(Some).with_context(|| {
            format!(
                "{} is from a run with other games or settings: repeat that command, delete the file, or \
                 choose another --out",
                path.display()
            )
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        crate::replace_file(path, &postcard::to_stdvec(self)?)
    }
}

/// Differs between runs that would train different networks.
pub fn fingerprint(settings: impl Hash, start: &Model) -> u64 {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for weight in start.weights().iter() {
        hasher.write_u32(weight.to_bits());
    }
    hasher.finish()
}
