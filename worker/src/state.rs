//! What a running worker's threads share, and what its owner is told of it.

use std::{sync::Arc, time::Duration};

use parking_lot::{Condvar, Mutex};
use tokio::sync::{Notify, watch};

use crate::{host::Host, queue::Queue};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub state: Activity,
    pub cores: u32,
    pub busy_cores: u32,
    /// Games of this run that the coordinator accepted.
    pub games: u64,
    /// Jobs of this run, of any kind, that the coordinator accepted.
    pub jobs: u64,
    pub contributor: String,
    pub contributed_games: u64,
    /// Why there is no work, or no connection; empty when there is.
    pub idle_reason: String,
    /// The cluster's git sources that its owner has not allowed.
    pub other_sources: Vec<String>,
    /// CPU time inside the built-in engine's search.
    pub search_time: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// No coordinator has answered yet, or the last call failed.
    #[default]
    Connecting,
    Working,
    Idle,
    Finishing,
    Stopped,
}

/// What the handle, the client and the cores have in common.
pub(crate) struct Shared {
    pub host: Arc<Host>,
    pub queue: Mutex<Queue>,
    pub status: Mutex<Status>,
    /// Wakes the cores: a job may be ready, or the queue closed.
    pub work: Condvar,
    /// Wakes the client: a call may be due.
    pub news: Notify,
    /// How long to go on trying to deliver once all work has ended; none until told to stop.
    pub farewell: watch::Sender<Option<Duration>>,
}

impl Shared {
    pub fn stop(&self, how: fn(&mut Queue), farewell: Duration) {
        how(&mut self.queue.lock());
        self.farewell.send_modify(|given| {
            *given = Some(given.map_or(farewell, |given| given.min(farewell)))
        });
        self.work.notify_all();
        self.news.notify_one();
    }
}
