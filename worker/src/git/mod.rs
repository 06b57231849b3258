//! Engines from git sources: fetched, built once, checked against their bench count and cached.

mod bench;
mod build;
mod fetch;
mod history;
mod sandbox;
mod submodules;
mod working_copy;

use std::{
    collections::HashMap,
    env::consts::EXE_SUFFIX,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use evobook_game::{
    Hash,
    job::{Engine, FailureKind, Recipe, TaskFailure},
};
pub use fetch::resolve_git;
pub use history::{commits_between, describe_commit, lag_at, top_and_origin};
use parking_lot::Mutex;
pub use working_copy::{Remote, WorkingCopy};

pub(crate) use self::bench::fuzz;
use crate::{
    Config,
    blobs::{Blobs, cache_failure, mark_used, trim_folder},
    error::{broken, stopped},
    process::{Allowance, TICK},
};

const DISK_BYTES: u64 = 4 << 30;
/// How long a failed build answers for the jobs that wait behind it.
const FAILURE_LIFE: Duration = Duration::from_secs(60);
/// An engine's address space beyond its hash table and threads.
const ENGINE_MEMORY_MIB: u64 = 4_096;

pub(crate) struct Source<'a> {
    pub url: &'a str,
    pub commit: &'a str,
    /// Overrides the count in the commit's message.
    pub bench: Option<u64>,
    pub files: &'a [(String, Hash)],
    pub recipe: &'a Recipe,
}

pub(crate) struct Builds {
    folder: PathBuf,
    failures: Mutex<HashMap<Hash, (Instant, TaskFailure)>>,
}

pub(crate) struct Built {
    program: PathBuf,
    /// The job's blobs, which the program may read.
    files: Vec<PathBuf>,
    /// What its bench gave, where there was a count to check.
    pub bench: Option<u64>,
}

impl Builds {
    pub fn new(folder: PathBuf) -> Builds {
        Builds {
            folder,
            failures: Mutex::default(),
        }
    }

    /// The program, built now if no core or worker that shares the cache has built it.
    pub fn get(
        &self,
        config: &Config,
        blobs: &Blobs,
        source: &Source,
        stop: &AtomicBool,
    ) -> Result<Built, TaskFailure> {
        let files = source
            .files
            .iter()
            .map(|(_, hash)| blobs.file(*hash, stop))
            .collect::<Result<Vec<_>, _>>()?;
        let network = source
            .files
            .iter()
            .position(|(name, _)| name.eq_ignore_ascii_case(Engine::NETWORK_OPTION));
        let network_hash = network.map_or(String::new(), |index| source.files[index].1.to_string());
        let Source {
            url,
            commit,
            recipe,
            ..
        } = source;
        let key = Hash::of(format!("{url}\n{commit}\n{network_hash}\n{recipe:?}").as_bytes());
        let beside = |suffix: &str| self.folder.join(format!("{key}{suffix}"));
        let _lock = lock_file(&beside(".lock"), stop)?;
        let program = beside(EXE_SUFFIX);
        if !program.exists() || !beside(".expected").exists() {
            self.unless_failed(key, || {
                let _ = fs::remove_file(beside(".measured"));
                let network = network.map(|index| files[index].as_path());
                let stated = build::build(config, source, network, &program, stop)?;
                if stated.or(source.bench).is_none() {
                    tracing::warn!(
                        "commit {:.12} states no bench count, so its build runs unchecked",
                        source.commit
                    );
                }
                write_count(&beside(".expected"), stated)
            })?;
            trim_folder(&self.folder, DISK_BYTES);
        }
        for path in [&program, &beside(".expected"), &beside(".lock")] {
            mark_used(path);
        }
        let mut built = Built {
            program,
            files,
            bench: None,
        };
        let Some(expected) = source.bench.or_else(|| read_count(&beside(".expected"))) else {
            return Ok(built);
        };
        let measured = match read_count(&beside(".measured")) {
            Some(measured) => measured,
            None => self.unless_failed(key, || {
                let measured = bench::run(&mut built.command(config, 256)?, stop)?;
                write_count(&beside(".measured"), Some(measured)).map(|()| measured)
            })?,
        };
        if measured != expected {
            return Err(broken(format!(
                "wrong bench: commit {:.12} gives {measured}, not {expected}",
                source.commit
            )));
        }
        built.bench = Some(measured);
        Ok(built)
    }

    fn unless_failed<T>(
        &self,
        key: Hash,
        step: impl FnOnce() -> Result<T, TaskFailure>,
    ) -> Result<T, TaskFailure> {
        let mut failures = self.failures.lock();
        failures.retain(|_, (when, _)| when.elapsed() < FAILURE_LIFE);
        if let Some((_, failure)) = failures.get(&key) {
            return Err(failure.clone());
        }
        drop(failures);
        step().inspect_err(|failure| {
            if failure.kind != FailureKind::Voided {
                self.failures
                    .lock()
                    .insert(key, (Instant::now(), failure.clone()));
            }
        })
    }
}

impl Built {
    /// Runs it confined: it can write nowhere. `memory_mib` is for its hash table and threads.
    pub fn command(&self, config: &Config, memory_mib: u64) -> Result<Command, TaskFailure> {
        let read = self.files.iter().chain([&self.program]).cloned().collect();
        let memory_mib = memory_mib.saturating_add(ENGINE_MEMORY_MIB);
        let mut command = sandbox::command(
            config,
            &self.program,
            &Allowance {
                read,
                write: Vec::new(),
                network: false,
                memory_mib,
            },
        )?;
        command.current_dir(self.program.ancestors().last().unwrap_or(&self.program));
        Ok(command)
    }
}

fn lock_file(path: &Path, stop: &AtomicBool) -> Result<File, TaskFailure> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map_err(cache_failure)?;
    let file = File::create(path).map_err(cache_failure)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(cache_failure(error)),
            Err(TryLockError::WouldBlock) if stop.load(Relaxed) => return Err(stopped()),
            Err(TryLockError::WouldBlock) => thread::sleep(TICK),
        }
    }
}

fn read_count(path: &Path) -> Option<u64> {
    fs::read_to_string(path)
        .ok()?
        .strip_suffix('\n')?
        .parse()
        .ok()
}

fn write_count(path: &Path, count: Option<u64>) -> Result<(), TaskFailure> {
    let partial = path.with_extension("partial");
    let text = count.map_or(String::new(), |count| format!("{count}\n"));
    fs::write(&partial, text)
        .and_then(|()| fs::rename(&partial, path))
        .map_err(cache_failure)
}
