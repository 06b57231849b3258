//! An Evobook worker: leases jobs, referees games and drives engines.
//!
//! - [`Worker`] is the handle. Behind it `client` talks to the coordinator, `cores` runs one thread
//!   for each core, and `queue` decides, without I/O, what each of them does next.
//! - `job` turns one task into results, with a `player`: the built-in engine or a UCI program.
//! - `process` runs programs so that none is left behind, confined when they come from `git`.
//! - `programs` are the owner's. Each plays only while it and the files that it loads are unchanged.
//! - `host` is what all cores share: programs, `blobs`, builds, tablebases and the owner's [`Config`].
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod blobs;
mod client;
mod config;
mod cores;
mod error;
mod files;
mod git;
mod host;
mod job;
mod machine;
mod player;
mod process;
mod programs;
pub mod queue;
mod state;
mod worker;

pub use client::{Registration, register};
pub use config::Config;
pub use error::WorkerError;
pub use git::{
    Remote, WorkingCopy, commits_between, describe_commit, lag_at, resolve_git, top_and_origin,
};
pub use job::{Check, Health, Standalone};
pub use machine::lower_priority;
pub use player::exact_score_in;
pub use programs::{Inputs, Invocation, Program, place_of, program_id};
pub use state::{Activity, Status};
pub use worker::Worker;

/// For `fuzz/`: reads each line in every way that an engine's output is read.
#[doc(hidden)]
pub fn fuzz(text: &str) {
    player::fuzz(text);
    git::fuzz(text);
}
