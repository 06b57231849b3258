//! Starts engines, and keeps them from one game to the next.

use std::{
    process::Command,
    sync::{Arc, atomic::AtomicBool},
};

use evobook_game::{
    Hash, Limit,
    job::{Engine, EngineId, Recipe, TaskFailure},
};

use super::{Failure, Player, Setting, Start, builtin::Builtin, uci::Uci, value_of};
use crate::{error::declined, git, host::Host};

/// What one core keeps of engines that its current game does not need.
const MAX_IDLE: usize = 4;
const MAX_IDLE_HASH_MIB: u64 = 32;
/// The hash size for a UCI program whose job names none.
pub(super) const DEFAULT_HASH_MIB: u64 = 16;

pub(crate) struct Pool {
    host: Arc<Host>,
    /// The idle engines, with the most recently used last.
    idle: Vec<Seat>,
}

/// An engine in use. Give it back unless it failed.
pub(crate) struct Seat {
    pub player: Box<dyn Player>,
    /// The verified bench count of a git source.
    pub bench: Option<u64>,
    restarts: bool,
    key: Key,
}

/// Engines with equal keys are alike once their option values are set, since no option can be left
/// over from an earlier job.
#[derive(PartialEq, Eq)]
struct Key {
    id: EngineId,
    recipe: Recipe,
    option_names: Vec<String>,
    files: Vec<(String, Hash)>,
    hash_mib: u64,
    threads: u32,
}

impl Pool {
    pub fn new(host: Arc<Host>) -> Pool {
        Pool {
            host,
            idle: Vec::new(),
        }
    }

    /// The engine, set up and ready for a new game.
    pub fn take(
        &mut self,
        engine: &Engine,
        limit: Limit,
        start: &Start,
        seed: Option<u64>,
        stop: &AtomicBool,
    ) -> Result<Seat, TaskFailure> {
        let (key, mut settings) = self.plan(engine, limit);
        let mut kept = self
            .idle
            .iter()
            .rposition(|seat| seat.key == key && !engine.restarts)
            .map(|index| self.idle.remove(index));
        for (name, hash) in &engine.files {
            let value = self.host.blobs.file(*hash, stop)?.display().to_string();
            settings.push(Setting {
                name: name.clone(),
                value,
                may_name_a_file: true,
            });
        }
        if let Some(seat) = &mut kept {
            seat.player.configure(&settings)?;
            match seat.player.new_game(start, seed, stop) {
                Err(Failure::TaskFailure(failure)) => return Err(failure),
                // The engine died between games, which costs nobody a game.
                Err(Failure::Fault { .. }) => kept = None,
                Ok(()) => {}
            }
        }
        if let Some(seat) = kept {
            return Ok(seat);
        }
        self.make_room();
        let mut seat = self.launch(engine, key, stop)?;
        seat.player.configure(&settings)?;
        seat.player.new_game(start, seed, stop)?;
        Ok(seat)
    }

    pub fn give_back(&mut self, seat: Seat) {
        self.idle.extend(Some(seat).filter(|seat| !seat.restarts));
    }

    pub fn clear(&mut self) {
        self.idle.clear();
    }

    fn plan(&self, engine: &Engine, limit: Limit) -> (Key, Vec<Setting>) {
        let mut settings: Vec<Setting> = Vec::new();
        for (name, value) in engine.options.iter().rev() {
            let is_a_file = engine
                .files
                .iter()
                .any(|(file, _)| file.eq_ignore_ascii_case(name));
            if value_of(&settings, name).is_none() && !is_a_file {
                let name = name.clone();
                let value = value.trim().to_owned();
                settings.push(Setting {
                    name,
                    value,
                    may_name_a_file: self.host.config.authors_own,
                });
            }
        }
        settings.reverse();
        if matches!(engine.id, EngineId::Builtin(_)) && engine.option("Hash").is_none() {
            let value = builtin_hash_mib(limit).to_string();
            settings.push(Setting {
                name: "Hash".to_owned(),
                value,
                may_name_a_file: false,
            });
        }
        let key = Key {
            id: engine.id.clone(),
            recipe: engine.recipe.clone(),
            option_names: settings
                .iter()
                .map(|setting| setting.name.clone())
                .collect(),
            files: engine.files.clone(),
            hash_mib: value_of(&settings, "Hash")
                .and_then(|mib| mib.parse().ok())
                .unwrap_or(DEFAULT_HASH_MIB),
            threads: engine.threads(),
        };
        (key, settings)
    }

    fn launch(&self, engine: &Engine, key: Key, stop: &AtomicBool) -> Result<Seat, TaskFailure> {
        let (player, bench): (Box<dyn Player>, _) = if let EngineId::Builtin(_) = engine.id {
            (Box::new(Builtin::new(self.host.clone())), None)
        } else {
            let memory_mib = key.hash_mib.saturating_add(256 * u64::from(key.threads));
            let (mut command, bench) = self.command(engine, memory_mib, stop)?;
            let embedded = engine.id.commit().map(|_| Engine::NETWORK_OPTION);
            (
                Box::new(Uci::start(
                    &mut command,
                    &self.host.config,
                    self.host.uci_log.clone(),
                    DEFAULT_HASH_MIB,
                    embedded,
                    stop,
                )?),
                bench,
            )
        };
        Ok(Seat {
            player,
            bench,
            restarts: engine.restarts,
            key,
        })
    }

    /// What starts a program, with the verified bench count of a git source.
    pub fn command(
        &self,
        engine: &Engine,
        memory_mib: u64,
        stop: &AtomicBool,
    ) -> Result<(Command, Option<u64>), TaskFailure> {
        let host = &self.host;
        match &engine.id {
            EngineId::Builtin(_) => Err(declined("the built-in engine is no program of its own")),
            EngineId::Program(hash) => Ok((host.programs.command(*hash)?, None)),
            EngineId::Git { url, commit, bench } => {
                let source = git::Source {
                    url,
                    commit,
                    bench: *bench,
                    files: &engine.files,
                    recipe: &engine.recipe,
                };
                let built = host.builds.get(&host.config, &host.blobs, &source, stop)?;
                Ok((built.command(&host.config, memory_mib)?, built.bench))
            }
        }
    }

    fn make_room(&mut self) {
        let hash_mib = |idle: &[Seat]| idle.iter().map(|seat| seat.key.hash_mib).sum::<u64>();
        while self.idle.len() > MAX_IDLE || hash_mib(&self.idle) > MAX_IDLE_HASH_MIB {
            self.idle.remove(0);
        }
    }
}

/// A table is cleared for each game, so a short search wants a small one. The size changes the
/// moves: it may depend on nothing but the task.
fn builtin_hash_mib(limit: Limit) -> u64 {
    match limit {
        Limit::Nodes(nodes) => (nodes / 32_768).clamp(1, 16).next_power_of_two(),
        Limit::Depth(depth) => 1 << (depth.saturating_sub(8) / 2).min(4),
        Limit::Movetime(_) | Limit::Clock(_) => 16,
    }
}
