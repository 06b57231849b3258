//! The files that a program plays with besides its own: networks, libraries, scripts, or the engine behind a
//! launcher. With other inputs it is another engine.
//!
//! No name tells a network from a log, so the program is started once and watched. What it reads and does not
//! write is an input. Where it cannot be watched, the inputs are guessed from their names.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use evobook_game::{Hash, notation::program::hash_with_inputs};
use serde::{Deserialize, Serialize};

use crate::{
    Invocation, WorkerError,
    files::{hash_file, modified},
    player::rehearse,
    process::{Opened, Use},
};

/// These paths hold no lasting files, or mean another file to each process.
const PASSING: [&str; 6] = [
    "/proc",
    "/sys",
    "/dev/fd",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
];
/// These folders differ from machine to machine and with every update, while the engine plays the same.
const SYSTEM: [&str; 17] = [
    "/bin",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/run",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/sbin",
    "/usr/share/locale",
    "/usr/share/locale-langpack",
    "/usr/share/zoneinfo",
    "/var/cache",
];
const NETWORKS: [&str; 7] = [".nnue", ".nn", ".net", ".onnx", ".pb", ".pb.gz", ".weights"];
/// Guessed to be inputs too, when they lie beside the program.
const LIKELY: [&str; 6] = [".bin", ".dll", ".dylib", ".so", ".jar", ".py"];
/// Tablebases are the same everywhere, and too large to hash.
const TABLEBASES: [&str; 3] = [".rtbw", ".rtbz", ".cp4"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The UCI options that they were found with, since one may name a file.
    pub options: Vec<(String, String)>,
    /// The hash of each file by the path that the program uses, so that a link which is redirected shows as a change.
    pub(super) files: BTreeMap<PathBuf, Hash>,
}

impl Inputs {
    /// Finds the program's inputs by running it for a moment.
    pub fn of(
        invocation: &Invocation,
        options: &[(String, String)],
    ) -> Result<Inputs, WorkerError> {
        let mut command = invocation.command();
        let began = SystemTime::now();
        let opened = Opened::by(&mut command);
        let has_answered = rehearse(&mut command, options).map_err(|failure| {
            let place = invocation.place.display();
            WorkerError::Settings(format!("{place} cannot play: {}", failure.reason))
        })?;
        let mut opened = opened.so_far();
        if opened.is_empty() || !has_answered {
            for path in guesses(invocation, options) {
                opened.entry(path).or_insert(Use::ReadOrWrite);
            }
        }
        let mut files = BTreeMap::new();
        for path in only_read(&opened, &invocation.place, began) {
            // What we cannot read, the program could not either.
            if let Ok(hash) = hash_file(&path) {
                files.insert(path, hash);
            }
        }
        let options = options.to_vec();
        Ok(Inputs { options, files })
    }

    /// What stands for the program's file together with these, on any machine.
    pub fn hash_with(&self, file: Hash) -> Hash {
        hash_with_inputs(file, &self.by_name())
    }

    /// A file that only one of the two has, or that is not the same in both.
    pub fn difference<'a>(&'a self, other: &'a Inputs) -> Option<&'a Path> {
        let lacking_in = |one: &'a Inputs, other: &Inputs| {
            let others = other.by_name();
            let mut files = one.files.iter();
            files.find(|&(path, hash)| !others.contains(&(name_of(path), *hash)))
        };
        let (path, _) = lacking_in(self, other).or_else(|| lacking_in(other, self))?;
        Some(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    fn by_name(&self) -> BTreeSet<(&OsStr, Hash)> {
        let files = self.files.iter();
        files.map(|(path, hash)| (name_of(path), *hash)).collect()
    }
}

/// The files in the program's folder and in its working folder that look like networks or libraries.
pub(super) fn likely_beside(invocation: &Invocation) -> BTreeSet<PathBuf> {
    let folders = [invocation.place.parent(), invocation.folder.as_deref()];
    let mut files = BTreeSet::new();
    for folder in folders.into_iter().flatten() {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        files.extend(paths.filter(|path| ends_in(path, &NETWORKS) || ends_in(path, &LIKELY)));
    }
    files
}

/// Besides the files that look like inputs, those that an argument or an option names, unless it is about a log.
fn guesses(invocation: &Invocation, options: &[(String, String)]) -> BTreeSet<PathBuf> {
    let arguments = invocation
        .arguments
        .iter()
        .map(|argument| argument.split_once('=').unwrap_or(("", argument)));
    let options = options.iter().map(|(name, value)| (&**name, &**value));
    let mut files = likely_beside(invocation);
    for (name, value) in arguments.chain(options) {
        let path = invocation.working_folder().join(value);
        if !name.to_ascii_lowercase().contains("log") && !ends_in(&path, &[".log"]) {
            files.insert(path);
        }
    }
    files
}

/// The engine's own files among those that were opened, less the program and what was written since `began`.
fn only_read(opened: &BTreeMap<PathBuf, Use>, program: &Path, began: SystemTime) -> Vec<PathBuf> {
    let mut left_out = HashSet::new();
    left_out.extend(program.canonicalize());
    for (path, &usage) in opened {
        let has_changed = || modified(path).is_some_and(|time| time > began);
        if usage == Use::Write || usage == Use::ReadOrWrite && has_changed() {
            left_out.extend(path.canonicalize());
        }
    }
    // An engine may have a folder of its own among the system's, as in /usr/lib or on a disk below /run.
    let is_shared = |folder: &Path| SYSTEM.iter().any(|it| Path::new(it).starts_with(folder));
    let own_folder = program.parent().filter(|folder| !is_shared(folder));
    let mut read = Vec::new();
    for (path, &usage) in opened {
        let path = python_source(path).unwrap_or_else(|| path.clone());
        let Ok(real) = path.canonicalize() else {
            continue;
        };
        let is_passing = [&path, &real].iter().any(|path| lies_in(path, &PASSING));
        if is_passing || !real.is_file() || left_out.contains(&real) || ends_in(&path, &TABLEBASES)
        {
            continue;
        }
        let is_engines_own = !lies_in(&real, &SYSTEM)
            || own_folder.is_some_and(|folder| real.starts_with(folder))
            || ends_in(&real, &NETWORKS)
            || usage == Use::Run && speaks_uci(&real);
        if is_engines_own {
            read.push(path);
        }
    }
    read
}

/// Python reads a module on its first run, and later only the copy that it compiled.
fn python_source(compiled: &Path) -> Option<PathBuf> {
    let cache = compiled.parent()?;
    if !cache.ends_with("__pycache__") {
        return None;
    }
    let (module, _) = compiled.file_name()?.to_str()?.split_once('.')?;
    Some(cache.with_file_name(format!("{module}.py")))
}

/// Tells an engine in `/usr/bin` from a shell or an interpreter there.
fn speaks_uci(program: &Path) -> bool {
    fs::read(program).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"uciok").is_some())
}

fn lies_in(path: &Path, folders: &[&str]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = name_of(path).to_string_lossy().to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unwatched_program_is_taken_to_read_what_looks_like_an_input_or_is_named_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let names = "engine.exe Big.NNUE eval.dll weights settings.toml debug.txt games.pgn a.log";
        for name in names.split(' ') {
            fs::write(folder.path().join(name), name).unwrap();
        }
        let invocation = Invocation {
            arguments: ["--net=weights", "a.log"].map(String::from).into(),
            ..Invocation::plain(folder.path().join("engine.exe"))
        };
        let options = [("Config", "settings.toml"), ("Debug Log File", "debug.txt")];
        let options = options.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let guessed = guesses(&invocation, &options);
        assert_eq!(
            Vec::from_iter(guessed.iter().map(|path| name_of(path))),
            ["Big.NNUE", "eval.dll", "settings.toml", "weights"]
        );
    }
}
