//! Other programs, read line by line. Every wait has a deadline, both of a program's streams are
//! drained during each, and dropping a [`Process`] ends all that it started.

#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unconfined.rs"
)]
mod confine;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod intercept;
mod lines;
mod log;
#[cfg(unix)]
mod mark;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unwatched.rs"
)]
mod opened;
mod patience;
mod shortage;
#[cfg_attr(not(unix), path = "portable.rs")]
mod unix;

use std::{
    io,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use backon::{BlockingRetryable, ConstantBuilder};
pub(crate) use confine::confine;
use evobook_game::job::TaskFailure;
pub(crate) use log::Log;
pub(crate) use opened::Opened;
pub(crate) use patience::be_patient;

use self::{
    lines::{Lines, Transcript},
    shortage::{MemoryKills, OUT_OF_MEMORY},
    unix::Pipes,
};
use crate::error::{broken, declined, stopped};

/// The longest that any wait goes without a look at its stop flag.
pub(crate) const TICK: Duration = Duration::from_millis(50);

pub(crate) struct Process {
    pipes: Pipes,
    output: Lines,
    errors: Lines,
    /// Whether the error stream is read as output too.
    is_merged: bool,
    transcript: Transcript,
    memory_kills: MemoryKills,
}

/// What a confined program may touch, besides the system's programs and libraries.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Allowance {
    pub read: Vec<std::path::PathBuf>,
    /// The program's own folders, by their canonical paths.
    pub write: Vec<std::path::PathBuf>,
    pub network: bool,
    /// Address space, for each of its processes.
    pub memory_mib: u64,
}

/// What a program opened a file for. Of two uses, the later variant counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Use {
    Read,
    Run,
    ReadOrWrite,
    Write,
}

/// Why a program did not run to its end.
pub(crate) enum Unfinished {
    Start(io::Error),
    Stopped,
    OutOfMemory,
    /// The program failed or ran out of time. The text says which, and has its last lines.
    Failed(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Output,
    Errors,
}

/// What becomes of the processes that have left a program's group, when the program is ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Daemons {
    End,
    /// A tool's daemons are the owner's, such as git's credential cache, so they stay.
    Stay,
}

impl Unfinished {
    /// `blame` says whose fault a failure is. A tool that does not start is always this worker's.
    pub fn into_failure(self, what: &str, blame: fn(String) -> TaskFailure) -> TaskFailure {
        match self {
            Unfinished::Start(error) => declined(format!("{what} cannot start here: {error}")),
            Unfinished::Stopped => stopped(),
            Unfinished::OutOfMemory => declined(format!("{what} failed: {OUT_OF_MEMORY}")),
            Unfinished::Failed(how) => blame(format!("{what} failed: {how}")),
        }
    }
}

impl Process {
    /// Starts an engine.
    pub fn spawn(command: &mut Command) -> Result<Process, TaskFailure> {
        Process::start(command, Daemons::End).map_err(|error| match shortage::lacking(&error) {
            Some(lack) => declined(lack),
            None if error.kind() == io::ErrorKind::Unsupported => declined(error.to_string()),
            None => broken(format!("the engine does not start: {error}")),
        })
    }

    fn start(command: &mut Command, daemons: Daemons) -> io::Result<Process> {
        be_patient(false);
        let memory_kills = MemoryKills::now();
        // A file that was just written stays busy until every child forked meanwhile has started.
        let pipes = (|| Pipes::spawn(command, daemons))
            .retry(
                ConstantBuilder::new()
                    .with_delay(Duration::from_millis(20))
                    .with_max_times(100),
            )
            .when(|error| error.kind() == io::ErrorKind::ExecutableFileBusy)
            .call()?;
        let (output, errors, transcript) = Default::default();
        Ok(Process {
            pipes,
            output,
            errors,
            is_merged: false,
            transcript,
            memory_kills,
        })
    }

    /// Runs a program without input to its end, passing on the lines of both its streams.
    pub fn run(
        command: &mut Command,
        time_limit: Duration,
        stop: &AtomicBool,
        mut on_line: impl FnMut(&str),
    ) -> Result<(), Unfinished> {
        let mut process = Process::start(command, Daemons::Stay).map_err(Unfinished::Start)?;
        process.is_merged = true;
        process.pipes.close_input();
        let deadline = Instant::now() + time_limit;
        let ending = loop {
            let status = process.pipes.exit_status();
            let has_read = process.wait(if status.is_some() {
                Duration::ZERO
            } else {
                TICK
            });
            while let Some(line) = process.next_line() {
                on_line(&String::from_utf8_lossy(line));
            }
            match status {
                Some(status) if !has_read && status.success() => return Ok(()),
                // The one that was killed may be any that it started, such as a compiler.
                Some(_) if !has_read && process.memory_kills.have_grown_to(&MemoryKills::now()) => {
                    return Err(Unfinished::OutOfMemory);
                }
                Some(status) if !has_read => break status.to_string(),
                _ if stop.load(Relaxed) => return Err(Unfinished::Stopped),
                _ if Instant::now() > deadline => {
                    break format!("not done in {} s", time_limit.as_secs());
                }
                None if !has_read && !process.pipes.is_open(Stream::Output) => {
                    thread::sleep(TICK / 25)
                }
                _ => {}
            }
        };
        Err(Unfinished::Failed(format!(
            "{ending}\n{}",
            process.transcript(3_000)
        )))
    }

    pub fn log_to(&mut self, log: Option<Log>) {
        self.transcript.log = log.map(|log| (log, self.id()));
    }

    pub fn id(&self) -> u32 {
        self.pipes.id()
    }

    /// Queues whole lines for the program. What its pipe cannot take now goes during later waits.
    pub fn send(&mut self, text: &str) {
        for line in text.lines() {
            self.transcript.record("> ", line.as_bytes());
        }
        self.pipes.send(text.as_bytes());
    }

    /// Waits until the program writes something, for at most `time`, and says whether it did.
    pub fn wait(&mut self, time: Duration) -> bool {
        let output = &mut self.output;
        let errors = &mut self.errors;
        let has_read = self.pipes.exchange(time, |stream, bytes| match stream {
            Stream::Output => output.push(bytes),
            Stream::Errors => errors.push(bytes),
        });
        while !self.is_merged
            && let Some(line) = self.errors.next()
        {
            self.transcript.record("! ", line);
        }
        has_read
    }

    /// The next whole line that has been read.
    pub fn next_line(&mut self) -> Option<&[u8]> {
        let line = self.output.next().or_else(|| self.errors.next())?;
        self.transcript
            .record(if self.is_merged { "" } else { "< " }, line);
        Some(line)
    }

    /// How the program ended, if it has or has closed its output. An end that was not its fault is an error.
    pub fn ending(&mut self) -> Result<Option<String>, TaskFailure> {
        let is_mute = !self.pipes.is_open(Stream::Output);
        if is_mute {
            // The program's exit status and its last words come a moment after the pipe closes.
            thread::sleep(TICK / 2);
            self.wait(Duration::ZERO);
        }
        match self.pipes.exit_status() {
            Some(status) if self.memory_kills.explain(status, &MemoryKills::now()) => {
                Err(declined(OUT_OF_MEMORY))
            }
            Some(status) => Ok(Some(status.to_string())),
            None => Ok(is_mute.then(|| "it closed its output".to_owned())),
        }
    }

    /// The last lines to and from the program, safe to print.
    pub fn transcript(&self, max_bytes: usize) -> String {
        self.transcript.tail(max_bytes)
    }
}
