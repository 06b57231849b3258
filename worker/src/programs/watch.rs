//! Whether a program is still the engine that it was when the worker started.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use evobook_game::Hash;
use parking_lot::Mutex;

use super::{Inputs, Program, inputs::likely_beside};
use crate::files::{Stamp, hash_file};

pub(super) struct Watch {
    pub program: Program,
    file: Hash,
    /// Each file's stamp when it last had the right hash, which saves hashing it again.
    verified: Mutex<HashMap<PathBuf, Stamp>>,
    /// The likely inputs that lay beside the program when it last loaded the right ones.
    neighbours: Mutex<BTreeSet<PathBuf>>,
}

impl Watch {
    pub fn new(program: Program, file: Hash) -> Watch {
        Watch {
            neighbours: Mutex::new(likely_beside(&program.invocation)),
            verified: Mutex::default(),
            program,
            file,
        }
    }

    /// A file that would make a new process another engine.
    pub fn change_for_a_start(&self) -> Option<PathBuf> {
        let place = &self.program.invocation.place;
        if !self.holds(place, self.file) {
            return Some(place.clone());
        }
        self.changed_input().or_else(|| self.new_input())
    }

    /// A running process keeps its program's file, but may read an input again at any time.
    pub fn changed_input(&self) -> Option<PathBuf> {
        let mut files = self.program.inputs.iter().flat_map(|inputs| &inputs.files);
        let (path, _) = files.find(|&(path, &hash)| !self.holds(path, hash))?;
        Some(path.clone())
    }

    /// The stamps of the inputs. They differ after any change to an input, even one that was undone.
    pub fn stamps(&self) -> impl Iterator<Item = Option<Stamp>> {
        let paths = self.program.inputs.iter().flat_map(Inputs::paths);
        paths.map(Stamp::of)
    }

    /// Some engines load the newest network that they find, so a new file may count though no old one changed.
    fn new_input(&self) -> Option<PathBuf> {
        let Program { invocation, inputs } = &self.program;
        let inputs = inputs.as_ref()?;
        let mut known = self.neighbours.lock();
        let neighbours = likely_beside(invocation);
        if neighbours != *known {
            let Ok(now) = Inputs::of(invocation, &inputs.options) else {
                return Some(invocation.place.clone());
            };
            if let Some(path) = now.difference(inputs) {
                return Some(path.to_owned());
            }
            *known = neighbours;
        }
        None
    }

    fn holds(&self, path: &Path, hash: Hash) -> bool {
        let Some(stamp) = Stamp::of(path) else {
            return false;
        };
        let mut verified = self.verified.lock();
        if verified.get(path) == Some(&stamp) {
            return true;
        }
        let is_same = hash_file(path).is_ok_and(|found| found == hash);
        if is_same {
            verified.insert(path.to_owned(), stamp);
        }
        is_same
    }
}
