//! The difference between two states of an archive. The ledger records this, so that an import costs it no more in
//! a book with many sources than in one with few.

use serde::{Deserialize, Serialize};

use super::{
    Archive, Source,
    run::{Prefix, SortedRun},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArchiveChange {
    /// The sources that are new, or that take the place of one with their id.
    sources: Vec<Source>,
    removed_sources: Vec<u32>,
    runs: Vec<SortedRun>,
    removed_runs: Vec<Prefix>,
    positions: u64,
    last_id: u32,
}

impl ArchiveChange {
    pub fn removes_a_source(&self) -> bool {
        !self.removed_sources.is_empty()
    }
}

impl Archive {
    /// What turns this archive into `later`.
    pub fn change_to(&self, later: &Archive) -> ArchiveChange {
        let mut change = ArchiveChange {
            sources: Vec::new(),
            removed_sources: Vec::new(),
            runs: Vec::new(),
            removed_runs: Vec::new(),
            positions: later.positions,
            last_id: later.last_id,
        };
        for source in &later.sources {
            if self.source(source.id) != Some(source) {
                change.sources.push(source.clone());
            }
        }
        for source in &self.sources {
            if later.source(source.id).is_none() {
                change.removed_sources.push(source.id);
            }
        }
        for run in &later.runs {
            if !self.runs.contains(run) {
                change.runs.push(run.clone());
            }
        }
        for run in &self.runs {
            if !later.runs.contains(run) {
                change.removed_runs.push(run.prefix());
            }
        }
        change
    }

    pub fn apply(&mut self, change: &ArchiveChange) {
        self.sources
            .retain(|source| !change.removed_sources.contains(&source.id));
        for source in &change.sources {
            match self.place_of(source.id) {
                Ok(place) => self.sources[place] = source.clone(),
                Err(place) => self.sources.insert(place, source.clone()),
            }
        }
        self.runs
            .retain(|run| !change.removed_runs.contains(&run.prefix()));
        self.runs.extend(change.runs.iter().cloned());
        self.positions = change.positions;
        self.last_id = change.last_id;
    }
}
