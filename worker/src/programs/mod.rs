//! The UCI programs that a worker's owner offers, and the ids that each answers to.

mod inputs;
mod invocation;
mod watch;

use std::{
    path::{self, Path, PathBuf},
    process::Command,
    sync::{Arc, OnceLock},
};

use evobook_game::{
    Hash,
    job::{EngineId, Task, TaskFailure},
    notation::program::{UNNAMED, id_by_name, id_by_place},
};
use evobook_proto::MAX_OFFERS;

use self::watch::Watch;
pub use self::{inputs::Inputs, invocation::Invocation};
use crate::{
    WorkerError,
    error::{declined, unreadable},
    files::{Stamp, hash_file},
};

/// A program on this machine.
#[derive(Clone, Debug)]
pub struct Program {
    pub invocation: Invocation,
    /// The program's inputs.
    /// They are absent where its results are pooled with no others, so that it need not be started to find them.
    pub inputs: Option<Inputs>,
}

pub(crate) struct Programs {
    offers: Vec<Offer>,
    /// The first file whose change made a program another engine.
    changed: OnceLock<PathBuf>,
}

struct Offer {
    name: String,
    id: Hash,
    watch: Arc<Watch>,
}

/// The hash of a program's file alone.
pub fn program_id(path: &Path) -> Result<Hash, WorkerError> {
    hash_file(path).map_err(|error| unreadable(path, error))
}

/// One spelling for all paths to a program. A link to the file is a place of its own: the program runs in the
/// link's folder, and may look at the name that it was called by.
pub fn place_of(path: &Path) -> Result<PathBuf, WorkerError> {
    let place = path::absolute(path).and_then(|path| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    });
    place.map_err(|error| unreadable(path, error))
}

impl Program {
    /// What all its ids are made from. `file` is its [`program_id`].
    pub fn hash(&self, file: Hash) -> Hash {
        match &self.inputs {
            Some(inputs) => inputs.hash_with(file),
            None => file,
        }
    }
}

impl Programs {
    /// Runs each program that is offered by name for a moment.
    pub fn new(
        by_id: &[(Hash, Program)],
        by_name: &[(String, PathBuf)],
    ) -> Result<Programs, WorkerError> {
        let unnamed = |id, watch| Offer {
            name: UNNAMED.to_owned(),
            id,
            watch,
        };
        let mut offers = Vec::new();
        for (id, program) in by_id {
            let mut program = program.clone();
            let file = program_id(&program.invocation.place)?;
            program.invocation.place = place_of(&program.invocation.place)?;
            offers.push(unnamed(*id, Arc::new(Watch::new(program, file))));
        }
        let mut by_place = Vec::new();
        for (name, path) in by_name {
            let file = program_id(path)?;
            let place = place_of(path)?;
            let invocation = Invocation::plain(place.clone());
            let inputs = Some(Inputs::of(&invocation, &[])?);
            let program = Program { invocation, inputs };
            let hash = program.hash(file);
            let id = id_by_name(hash, name);
            let is_rival = |offer: &Offer| {
                offer.id == id && offer.watch.program.invocation != program.invocation
            };
            if offers.iter().any(is_rival) {
                return Err(WorkerError::Settings(format!(
                    "two programs are offered as {name:?}: give each its own name"
                )));
            }
            let watch = Arc::new(Watch::new(program, file));
            by_place.push(unnamed(id_by_place(hash, &place), watch.clone()));
            let name = name.clone();
            offers.push(Offer { name, id, watch });
        }
        let room = MAX_OFFERS.saturating_sub(offers.len());
        offers.extend(by_place.into_iter().take(room));
        Ok(Programs {
            offers,
            changed: OnceLock::new(),
        })
    }

    pub fn offers(&self) -> Vec<(String, Hash)> {
        let offers = self.offers.iter();
        offers.map(|offer| (offer.name.clone(), offer.id)).collect()
    }

    /// The program with this id, unless it has become another engine. Authors rebuild theirs while a test runs.
    pub fn command(&self, id: Hash) -> Result<Command, TaskFailure> {
        let watch = self.watch(id).ok_or_else(|| {
            declined(format!(
                "this worker does not offer {}",
                EngineId::Program(id)
            ))
        })?;
        match watch.change_for_a_start() {
            Some(file) => Err(self.refuse(id, file)),
            None => Ok(watch.program.invocation.command()),
        }
    }

    /// Checks the inputs of the task's programs. If two calls give equal stamps, none changed in between.
    pub fn check_inputs(&self, task: &Task) -> Result<Vec<Option<Stamp>>, TaskFailure> {
        let mut stamps = Vec::new();
        for (engine, _) in task.engines() {
            if let EngineId::Program(id) = engine.id
                && let Some(watch) = self.watch(id)
            {
                stamps.extend(watch.stamps());
                if let Some(file) = watch.changed_input() {
                    return Err(self.refuse(id, file));
                }
            }
        }
        Ok(stamps)
    }

    pub fn changed_file(&self) -> Option<&Path> {
        self.changed.get().map(PathBuf::as_path)
    }

    fn watch(&self, id: Hash) -> Option<&Watch> {
        let offer = self.offers.iter().find(|offer| offer.id == id)?;
        Some(&offer.watch)
    }

    /// Every reader of the campaign sees the reason, so only this worker's log has the path.
    fn refuse(&self, id: Hash, file: PathBuf) -> TaskFailure {
        self.changed.get_or_init(|| {
            tracing::warn!(
                "{} has changed, so its program no longer plays",
                file.display()
            );
            file
        });
        declined(format!(
            "program {} or a file that it loads has changed since the worker started",
            id.abbreviated()
        ))
    }
}
