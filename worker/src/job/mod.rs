//! From a task to its results.

mod admission;
mod chooser;
mod clock;
mod doctor;
mod game;
mod genfens;
mod probe;
mod search;
mod speed;

use std::sync::{Arc, atomic::AtomicBool};

use evobook_game::job::{Game, Task, TaskFailure, TaskResult};

pub use self::doctor::{Check, Health};
use self::speed::Speed;
use crate::{Config, WorkerError, client, error::voided, host::Host, player::Pool};

/// Does tasks on the calling thread, with no coordinator. It finds blobs in its cache folder.
pub struct Standalone(Runner);

impl Standalone {
    pub fn new(config: Config) -> Result<Standalone, WorkerError> {
        Ok(Standalone(Runner::new(Arc::new(Host::new(config)?))))
    }

    /// Lets it download other blobs from its configuration's first coordinator. Call it inside a runtime, and then use
    /// it outside.
    pub fn fetch_blobs(&self) -> Result<(), WorkerError> {
        let Host { config, blobs, .. } = &*self.0.host;
        config.urls.first().map_or(Ok(()), |url| {
            client::dial(url, config).map(|client| blobs.fetch_from(client))
        })
    }

    pub fn run(&mut self, task: &Task) -> Result<TaskResult, TaskFailure> {
        self.0.run(task, 1, &AtomicBool::new(false))
    }
}

/// What one core keeps from job to job. It shows in a result without a clock only if an outside engine keeps state.
pub(crate) struct Runner {
    host: Arc<Host>,
    pool: Pool,
    speed: Speed,
}

impl Runner {
    pub fn new(host: Arc<Host>) -> Runner {
        Runner {
            pool: Pool::new(host.clone()),
            speed: Speed::default(),
            host,
        }
    }

    /// `busy_cores` is the worker's load, with this task.
    pub fn run(
        &mut self,
        task: &Task,
        busy_cores: u32,
        stop: &AtomicBool,
    ) -> Result<TaskResult, TaskFailure> {
        admission::check(task, &self.host)?;
        let before = self.host.programs.check_inputs(task)?;
        let result = self.perform(task, busy_cores, stop);
        let after = self.host.programs.check_inputs(task);
        if after.as_ref() == Ok(&before) {
            return result;
        }
        // An engine may have loaded what its file held meanwhile.
        self.pool.clear();
        after?;
        Err(voided(
            "a file that an engine loads was written during the job",
        ))
    }

    fn perform(
        &mut self,
        task: &Task,
        busy_cores: u32,
        stop: &AtomicBool,
    ) -> Result<TaskResult, TaskFailure> {
        match task {
            Task::Games(games) => {
                let is_scaled = games.iter().any(Game::is_timed)
                    && !task.is_a_replay_by_depth()
                    && self.host.config.scale_clocks
                    && !games.iter().any(|game| game.unscaled_clocks);
                let percent = if is_scaled {
                    (100.0 * self.speed.clock_scale(busy_cores)).round() as u16
                } else {
                    100
                };
                let play = |game| game::play(game, percent, &self.host, &mut self.pool, stop);
                games
                    .iter()
                    .map(play)
                    .collect::<Result<_, _>>()
                    .map(TaskResult::Games)
            }
            Task::Search(search) => {
                search::run(search, &mut self.pool, stop).map(TaskResult::Search)
            }
            Task::Probe(probe) => {
                probe::run(probe, &self.host, &mut self.pool, stop).map(TaskResult::Probe)
            }
        }
    }

    /// Ends the engines that were kept.
    pub fn rest(&mut self) {
        self.pool.clear();
    }
}
