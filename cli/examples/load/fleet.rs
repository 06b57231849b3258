//! Workers that speak the real protocol and make their games without searching.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use evobook_game::{
    Hash, fake_results,
    job::{Book, Task, TaskResult},
    slice::{Layer, Slice},
};
use evobook_proto::{
    Abilities, Connection, Job, Receipt, Report, SyncReply, SyncRequest,
    v1::{self, work_client::WorkClient},
};
use tokio::time::{Instant, MissedTickBehavior};

pub const ENGINE: &str = "mimic";
/// The longest that the protocol allows.
pub const CALL_INTERVAL: Duration = Duration::from_secs(3);
const PLIES: u64 = 110;

pub struct Fleet {
    url: String,
    jobs_a_call: u32,
    pub is_over: AtomicBool,
    counts: Mutex<Counts>,
    /// One copy of the book serves all the workers, and one of them at a time renews it.
    slice: Mutex<Arc<Slice>>,
    layer_names: tokio::sync::Mutex<Vec<Hash>>,
}

/// Of what the coordinator has acknowledged.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub games: u64,
    pub plies: u64,
    pub searches: u64,
    /// Results that it had from another worker already.
    pub unneeded: u64,
}

impl Fleet {
    pub fn new(url: &str, jobs_a_call: u32) -> Fleet {
        let (is_over, counts, slice, layer_names) = Default::default();
        Fleet {
            url: url.into(),
            jobs_a_call,
            is_over,
            counts,
            slice,
            layer_names,
        }
    }

    pub fn counts(&self) -> Counts {
        *self.counts.lock().expect("no worker panics")
    }

    pub async fn work(self: Arc<Self>, token: String, delay: Duration) -> Result<()> {
        let mut client = WorkClient::new(evobook_proto::connect(&self.url, Some(&token), None)?);
        let (worker, cores) = (uuid::Uuid::new_v4(), self.jobs_a_call);
        let abilities = Abilities {
            name: "load".into(),
            cores,
            builtin: ENGINE.into(),
            cpu: "A simulated processor".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..Abilities::default()
        };
        let mut beat = tokio::time::interval_at(Instant::now() + delay, CALL_INTERVAL);
        beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut jobs: Vec<Job> = Vec::new();
        loop {
            beat.tick().await;
            if self.is_over.load(Ordering::Relaxed) {
                return Ok(());
            }
            let slice = self.slice.lock().expect("no worker panics").clone();
            let (mut reports, mut worth) = (Vec::new(), Vec::new());
            for job in jobs {
                let result = fake_results::of(&job.task, &slice, PLIES)?;
                worth.push(Counts::of(&job.task, &result));
                reports.push(Report {
                    ticket: job.ticket,
                    elapsed_millis: job.expected_millis,
                    result: Ok(result),
                });
            }
            let request = SyncRequest {
                worker,
                abilities: abilities.clone(),
                reports,
                holding: vec![],
                idle_cores: cores,
                wanted_millis: 0,
                leaving: false,
            };
            let reply = SyncReply::try_from(
                client
                    .sync(v1::SyncRequest::from(request))
                    .await?
                    .into_inner(),
            )?;
            for (receipt, worth) in reply.receipts.into_iter().zip(worth) {
                ensure!(!matches!(receipt, Receipt::Rejected(_)), "{receipt:?}");
                let mut counts = self.counts.lock().expect("no worker panics");
                if receipt == Receipt::Accepted {
                    counts.games += worth.games;
                    counts.plies += worth.plies;
                    counts.searches += worth.searches;
                } else {
                    counts.unneeded += 1;
                }
            }
            jobs = reply.jobs;
            if let Some(top) = jobs.iter().find_map(|job| slice_of(&job.task)) {
                self.renew_slice(&mut client, top).await?;
            }
        }
    }

    async fn renew_slice(&self, client: &mut WorkClient<Connection>, top: Hash) -> Result<()> {
        let Ok(mut names) = self.layer_names.try_lock() else {
            return Ok(());
        };
        let (mut new_names, mut layers, mut next) = (Vec::new(), Vec::new(), Some(top));
        while let Some(hash) = next.filter(|hash| !names.contains(hash)) {
            let (mut chunks, mut bytes) = (
                client
                    .fetch_blob(v1::FetchBlobRequest {
                        offset: 0,
                        hash: hash.0.into(),
                    })
                    .await?
                    .into_inner(),
                Vec::new(),
            );
            while let Some(chunk) = chunks.message().await? {
                bytes.extend(chunk.data);
            }
            let layer = Layer::from_bytes(&bytes).context("a bad layer")?;
            next = layer.below();
            new_names.push(hash);
            layers.push(Arc::new(layer));
        }
        if !layers.is_empty() {
            let kept_from = names
                .iter()
                .position(|&name| Some(name) == next)
                .unwrap_or(names.len());
            names.splice(..kept_from, new_names);
            let mut slice = self.slice.lock().expect("no worker panics");
            layers.extend_from_slice(&slice.0[kept_from..]);
            *slice = Arc::new(Slice(layers));
        }
        Ok(())
    }
}

impl Counts {
    fn of(task: &Task, result: &TaskResult) -> Counts {
        let games = &result.games()[..task.whole_games() as usize];
        Counts {
            games: games.len() as u64,
            plies: games.iter().map(|game| game.plies.len() as u64).sum(),
            searches: games.is_empty().into(),
            unneeded: 0,
        }
    }
}

fn slice_of(task: &Task) -> Option<Hash> {
    let Task::Games(games) = task else {
        return None;
    };
    match games[0].side(games[0].subject()).book? {
        Book::Learning { slice, .. } => Some(slice),
        Book::Polyglot(_) => None,
    }
}
