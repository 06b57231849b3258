//! What simulated workers share. They speak the real protocol, and make their results without searching.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use evobook_game::{
    Hash, fake_results,
    job::{Task, TaskResult},
    slice::{Layer, Slice},
};
use evobook_proto::{
    Abilities, Connection, MAX_MESSAGE_BYTES, Receipt, SyncReply, SyncRequest,
    v1::{self, work_client::WorkClient},
};
use uuid::Uuid;

pub const ENGINE: &str = "mimic";
const PLIES: u64 = 110;

#[derive(Default)]
pub struct Fleet {
    is_over: AtomicBool,
    counts: Mutex<Counts>,
    /// One copy of the book serves all the workers, and one of them at a time renews it.
    slice: Mutex<Arc<Slice>>,
    layer_names: tokio::sync::Mutex<Vec<Hash>>,
}

/// One worker's connection.
pub struct Link {
    pub fleet: Arc<Fleet>,
    client: WorkClient<Connection>,
    worker: Uuid,
    abilities: Abilities,
}

/// Of what the coordinator has acknowledged.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub calls: u64,
    pub games: u64,
    pub plies: u64,
    pub searches: u64,
    pub short_game_jobs: u64,
    pub short_games: u64,
    pub core_millis: u64,
    /// Results that it had from another worker already.
    pub unneeded: u64,
}

impl Link {
    pub fn new(fleet: Arc<Fleet>, url: &str, token: &str, cores: u32) -> Result<Link> {
        let client = WorkClient::new(evobook_proto::connect(url, Some(token), None)?);
        let abilities = Abilities {
            name: "load".into(),
            cores,
            builtin: ENGINE.into(),
            cpu: "A simulated processor".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..Abilities::default()
        };
        Ok(Link {
            fleet,
            client: client.max_decoding_message_size(MAX_MESSAGE_BYTES),
            worker: Uuid::new_v4(),
            abilities,
        })
    }

    pub fn cores(&self) -> u32 {
        self.abilities.cores
    }

    /// Counts the reports that are accepted.
    pub async fn call(&mut self, mut request: SyncRequest) -> Result<SyncReply> {
        request.worker = self.worker;
        request.abilities = self.abilities.clone();
        let mut worths = Vec::new();
        for report in &request.reports {
            let result = report.result.as_ref().ok();
            worths.push(result.map(|result| Counts::of(result, report.elapsed_millis)));
        }
        let reply = self.client.sync(v1::SyncRequest::from(request)).await?;
        let reply = SyncReply::try_from(reply.into_inner())?;
        self.fleet.count(&reply.receipts, &worths)?;
        if let Some(top) = reply.jobs.iter().find_map(|job| job.task.slice()) {
            self.fleet.renew_slice(&mut self.client, top).await?;
        }
        Ok(reply)
    }
}

impl Fleet {
    pub fn counts(&self) -> Counts {
        *self.counts.lock().expect("no worker panics")
    }

    pub fn end(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub fn result_of(&self, task: &Task) -> Result<TaskResult> {
        let slice = self.slice.lock().expect("no worker panics").clone();
        Ok(fake_results::of(task, &slice, PLIES)?)
    }

    fn count(&self, receipts: &[Receipt], worths: &[Option<Counts>]) -> Result<()> {
        let mut counts = self.counts.lock().expect("no worker panics");
        counts.calls += 1;
        for (receipt, worth) in receipts.iter().zip(worths) {
            ensure!(!matches!(receipt, Receipt::Rejected(_)), "{receipt:?}");
            let Some(worth) = worth else {
                continue;
            };
            if *receipt != Receipt::Accepted {
                counts.unneeded += 1;
                continue;
            }
            counts.games += worth.games;
            counts.plies += worth.plies;
            counts.searches += worth.searches;
            counts.short_game_jobs += worth.short_game_jobs;
            counts.short_games += worth.short_games;
            counts.core_millis += worth.core_millis;
        }
        Ok(())
    }

    async fn renew_slice(&self, client: &mut WorkClient<Connection>, top: Hash) -> Result<()> {
        let Ok(mut names) = self.layer_names.try_lock() else {
            return Ok(());
        };
        let mut new_names = Vec::new();
        let mut layers = Vec::new();
        let mut next = Some(top);
        while let Some(hash) = next.filter(|hash| !names.contains(hash)) {
            let mut chunks = client
                .fetch_blob(v1::FetchBlobRequest {
                    offset: 0,
                    hash: hash.0.into(),
                })
                .await?
                .into_inner();
            let mut bytes = Vec::new();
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
    pub fn jobs(&self) -> u64 {
        self.games + self.searches + self.short_game_jobs
    }

    pub fn results(&self) -> u64 {
        self.games + self.searches + self.short_games
    }

    /// In an `evolve`, a job has either one whole game or several short ones.
    fn of(result: &TaskResult, elapsed_millis: u32) -> Counts {
        let mut counts = Counts {
            core_millis: elapsed_millis.into(),
            ..Counts::default()
        };
        match result.games() {
            [] => counts.searches = 1,
            [whole] => {
                counts.games = 1;
                counts.plies = whole.plies.len() as u64;
            }
            short => {
                counts.short_game_jobs = 1;
                counts.short_games = short.len() as u64;
            }
        }
        counts
    }
}
