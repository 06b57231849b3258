use std::{
    path::{Path, PathBuf},
    process::Command,
};

use evobook_game::{Hash, notation::program::id_by_invocation};
use serde::{Deserialize, Serialize};

/// A program as its owner starts it. A job names it by its id, and so carries no command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    pub place: PathBuf,
    pub arguments: Vec<String>,
    /// The program's own when absent, since engines look for their networks beside themselves.
    pub folder: Option<PathBuf>,
}

impl Invocation {
    pub fn plain(place: PathBuf) -> Invocation {
        Invocation {
            place,
            ..Invocation::default()
        }
    }

    /// The id of the program as it is invoked here. `hash` is its [`Program::hash`](super::Program::hash).
    pub fn id(&self, hash: Hash) -> Hash {
        id_by_invocation(hash, &self.place, &self.arguments, self.folder.as_deref())
    }

    pub(crate) fn working_folder(&self) -> &Path {
        let folder = self.folder.as_deref().or(self.place.parent());
        folder.unwrap_or(&self.place)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.place);
        command
            .args(&self.arguments)
            .current_dir(self.working_folder());
        command
    }
}
