//! Tells the user that the data is being upgraded, and every few seconds how far that has come.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use evobook_book_store::store::DATA_FORMAT;
use parking_lot::Mutex;

const INTERVAL: Duration = Duration::from_secs(3);

pub struct Progress {
    began: Instant,
    doing: Arc<Mutex<String>>,
    /// The thread that reports ends when this is dropped.
    _alive: mpsc::Sender<()>,
}

impl Progress {
    pub fn start(format: u32) -> Progress {
        tracing::warn!(
            "upgrading the data from format {format} to {DATA_FORMAT}, which earlier releases cannot open; it is safe to interrupt"
        );
        let began = Instant::now();
        let doing = Arc::new(Mutex::new(String::new()));
        let (alive, ended) = mpsc::channel();
        let shown = doing.clone();
        std::thread::spawn(move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let seconds = began.elapsed().as_secs();
                tracing::warn!("upgrading for {seconds} s: {}", shown.lock());
            }
        });
        Progress {
            began,
            doing,
            _alive: alive,
        }
    }

    pub fn tell(&self, doing: &str) {
        doing.clone_into(&mut self.doing.lock());
    }

    pub fn tell_share(&self, doing: &str, done: u64, total: u64) {
        self.tell(&format!("{doing}, {}%", 100 * done / total.max(1)));
    }

    pub fn finish(&self) {
        if self.began.elapsed() > INTERVAL {
            tracing::warn!("the data is upgraded");
        }
    }
}
