//! Openings that an engine makes up itself, asked for as OpenBench does.

use std::{sync::atomic::AtomicBool, time::Duration};

use evobook_game::job::{Engine, TaskFailure};

use super::Standalone;
use crate::{error::broken, process::Process};

const MEMORY_MIB: u64 = 1_024;
const START: Duration = Duration::from_secs(20);
/// OpenBench's own patience is 15 seconds for any one.
const FOR_EACH: Duration = Duration::from_millis(500);

impl Standalone {
    /// Has the engine generate `count` FENs, and passes each to `on_fen`.
    /// `extra` goes to the engine after the usual words.
    pub fn genfens(
        &mut self,
        engine: &Engine,
        count: u32,
        seed: u64,
        extra: &str,
        mut on_fen: impl FnMut(&str),
    ) -> Result<(), TaskFailure> {
        let stop = AtomicBool::new(false);
        let mut given = 0;
        let (mut command, _) = self.0.pool.command(engine, MEMORY_MIB, &stop)?;
        command
            .arg(format!("genfens {count} seed {seed} book None {extra}").trim_end())
            .arg("quit");
        let read = |line: &str| {
            if let Some(fen) = line
                .strip_prefix("info string genfens ")
                .filter(|_| given < count)
            {
                given += 1;
                on_fen(fen);
            }
        };
        Process::run(&mut command, START + FOR_EACH * count, &stop, read)
            .map_err(|unfinished| unfinished.into_failure("the engine's genfens", broken))?;
        if given < count {
            return Err(broken(format!(
                "the engine gave {given} of {count} openings: given the arguments \"genfens N seed S book None\" and \"quit\", \
                 it must print N lines of \"info string genfens FEN\""
            )));
        }
        Ok(())
    }
}
