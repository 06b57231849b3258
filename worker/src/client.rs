//! The calls to the coordinator.

use std::{
    future::pending,
    sync::Arc,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ConstantBuilder, ExponentialBuilder};
use evobook_proto::{
    Connection, MAX_MESSAGE_BYTES, MAX_NAME_BYTES, Receipt, SyncReply, SyncRequest, connect,
    describe, normalize_url, printable,
    v1::{self, work_client::WorkClient},
};
use tokio::time::{sleep, sleep_until, timeout};
use tonic::{Code, Status};
use uuid::Uuid;

use crate::{Activity, Config, WorkerError, state::Shared};

/// A coordinator may hold a call for a few seconds while it waits for work or for its disk.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

/// An untrusted worker's credentials. It has no `Debug`, so that the token reaches no log.
pub struct Registration {
    pub contributor: String,
    pub token: String,
}

/// Asks a coordinator with open registration for a token.
pub async fn register(
    url: &str,
    name: &str,
    ca: Option<&[u8]>,
) -> Result<Registration, WorkerError> {
    let mut client = WorkClient::new(connect(url, None, ca)?);
    let url = normalize_url(url)?;
    let reply = within_time(client.register(v1::RegisterRequest {
        protocol: evobook_proto::PROTOCOL,
        name: name.to_owned(),
    }))
    .await;
    match reply {
        Ok(v1::RegisterReply { contributor, token }) => Ok(Registration {
            contributor: printable(&contributor, MAX_NAME_BYTES),
            token,
        }),
        Err(status) if is_refusal(&status) || status.code() == Code::ResourceExhausted => {
            Err(WorkerError::Refused {
                url,
                cause: describe(&status),
            })
        }
        Err(status) => Err(WorkerError::Unreachable {
            url,
            cause: describe(&status),
        }),
    }
}

pub(crate) struct Client {
    shared: Arc<Shared>,
    id: Uuid,
    /// The coordinators, with the one in use first.
    coordinators: Vec<(String, WorkClient<Connection>)>,
    /// While calls fail, the pauses to make between them.
    outage: Option<Box<dyn Iterator<Item = Duration> + Send>>,
}

impl Client {
    /// Call it inside the runtime that will run it.
    pub fn new(shared: Arc<Shared>) -> Result<Client, WorkerError> {
        let config = &shared.host.config;
        let coordinator = |url: &String| Ok((normalize_url(url)?, dial(url, config)?));
        let coordinators: Vec<_> = config
            .urls
            .iter()
            .map(coordinator)
            .collect::<Result<_, WorkerError>>()?;
        if coordinators.is_empty() {
            return Err(WorkerError::Settings(
                "a worker needs a coordinator's address".to_owned(),
            ));
        }
        Ok(Client {
            shared,
            id: Uuid::new_v4(),
            coordinators,
            outage: None,
        })
    }

    pub async fn run(mut self) -> Result<(), WorkerError> {
        let shared = self.shared.clone();
        tokio::select! {
            result = self.converse() => result,
            () = give_up(&shared) => {
                let reports = shared.queue.lock().undelivered();
                if reports > 0 {
                    tracing::warn!("{reports} finished jobs could not be delivered, and will be done again");
                }
                Ok(())
            }
        }
    }

    async fn converse(&mut self) -> Result<(), WorkerError> {
        let shared = self.shared.clone();
        let mut farewell = shared.farewell.subscribe();
        loop {
            self.until_due().await;
            farewell.mark_unchanged();
            let mut request = shared.queue.lock().request(Instant::now());
            request.worker = self.id;
            request.abilities = shared.host.abilities.clone();
            let reported = request.reports.len();
            let is_leaving = request.leaving;
            let reply = tokio::select! {
                reply = self.sync(request) => reply,
                // A call that only waits for work is not worth finishing.
                _ = farewell.changed(), if reported == 0 && !is_leaving => continue,
            };
            match reply {
                Ok(reply) => self.take_in(reply),
                Err(status) if is_refusal(&status) => return Err(self.refusal(&status)),
                Err(_) if is_leaving && reported == 0 => {}
                Err(status) => {
                    let pause = self.note_failure(&status);
                    let _ = timeout(pause, farewell.changed()).await;
                    continue;
                }
            }
            if is_leaving {
                return Ok(());
            }
        }
    }

    async fn until_due(&self) {
        while self.outage.is_none() {
            let now = Instant::now();
            let due = self.shared.queue.lock().next_call(now);
            if due <= now {
                return;
            }
            tokio::select! {
                () = sleep_until(due.into()) => {}
                () = self.shared.news.notified() => {}
            }
        }
    }

    async fn sync(&mut self, request: SyncRequest) -> Result<SyncReply, Status> {
        let reported = request.reports.len();
        let wire = within_time(self.coordinators[0].1.sync(v1::SyncRequest::from(request))).await?;
        let reply = SyncReply::try_from(wire)
            .map_err(|error| Status::internal(format!("bad reply: {error}")))?;
        if reply.receipts.len() != reported {
            return Err(Status::internal("bad reply: receipts do not match reports"));
        }
        Ok(reply)
    }

    fn take_in(&mut self, reply: SyncReply) {
        let (url, client) = &self.coordinators[0];
        if self.outage.take().is_some() {
            tracing::info!("connected to {url}");
        }
        self.shared.host.blobs.fetch_from(client.clone());
        let leased = reply.jobs;
        let has_new_work = !leased.is_empty();
        let delivered = {
            let mut queue = self.shared.queue.lock();
            queue.set_pause(reply.pause_millis);
            queue.answered(reply.receipts.len(), leased, &reply.cancelled)
        };
        if has_new_work {
            self.shared.work.notify_all();
        }
        let mut status = self.shared.status.lock();
        for (job, receipt) in delivered.iter().zip(&reply.receipts) {
            match (receipt, &job.report.result) {
                (Receipt::Accepted, Ok(_)) => {
                    status.jobs += 1;
                    status.games += job.games;
                }
                (Receipt::Rejected(reason), _) => {
                    tracing::warn!("the coordinator rejected a result: {reason}")
                }
                _ => {}
            }
        }
        status.state = Activity::Idle;
        status.idle_reason = reply.idle_reason;
        status.other_sources = reply.other_sources;
        status.contributor = reply.contributor;
        status.contributed_games = reply.contributed_games;
    }

    /// Turns to the next coordinator, and says how long to wait before calling it.
    fn note_failure(&mut self, failure: &Status) -> Duration {
        let reason = format!("{}: {}", self.coordinators[0].0, describe(failure));
        let pauses = self.outage.get_or_insert_with(|| {
            tracing::warn!("{reason}; trying again");
            Box::new(pauses(self.coordinators.len() as u32))
        });
        let pause = pauses.next().unwrap_or_default();
        let mut status = self.shared.status.lock();
        status.state = Activity::Connecting;
        status.idle_reason = reason;
        // Behind a load balancer, the old connection would keep leading to the same standby.
        if let Ok(client) = dial(&self.coordinators[0].0, &self.shared.host.config) {
            self.coordinators[0].1 = client;
        }
        self.coordinators.rotate_left(1);
        pause
    }

    fn refusal(&self, status: &Status) -> WorkerError {
        let url = self.coordinators[0].0.clone();
        let cause = describe(status);
        match status.code() {
            Code::Unauthenticated => WorkerError::Token { url, cause },
            _ => WorkerError::Refused { url, cause },
        }
    }
}

pub(crate) fn dial(url: &str, config: &Config) -> Result<WorkClient<Connection>, WorkerError> {
    let client = WorkClient::new(connect(url, config.token.as_deref(), config.ca.as_deref())?);
    Ok(client.max_decoding_message_size(MAX_MESSAGE_BYTES))
}

/// Ends when a stopping worker has tried for long enough to deliver its last reports.
async fn give_up(shared: &Shared) {
    let mut farewell = shared.farewell.subscribe();
    if farewell.wait_for(Option::is_some).await.is_err() {
        return pending().await;
    }
    let mut waited = Duration::ZERO;
    while farewell.borrow().is_some_and(|allowed| waited < allowed) {
        let step = Duration::from_millis(100);
        sleep(step).await;
        if shared.queue.lock().is_drained() {
            waited += step;
        }
    }
}

async fn within_time<T>(
    call: impl Future<Output = tonic::Result<tonic::Response<T>>>,
) -> tonic::Result<T> {
    let answer = timeout(CALL_TIMEOUT, call)
        .await
        .map_err(|_| Status::deadline_exceeded("no answer"))?;
    Ok(answer?.into_inner())
}

fn is_refusal(status: &Status) -> bool {
    use Code::*;
    matches!(
        status.code(),
        Unauthenticated | PermissionDenied | FailedPrecondition | InvalidArgument
    )
}

/// Quick through a restart or a fail-over, then gentle. The jitter spreads a fleet's return.
fn pauses(coordinators: u32) -> impl Iterator<Item = Duration> {
    // Each coordinator is called as often as if it were the only one.
    let shared_out = |millis| Duration::from_millis(millis) / coordinators;
    let quick = ExponentialBuilder::new()
        .with_min_delay(shared_out(50))
        .with_max_delay(shared_out(1_000))
        .with_total_delay(Some(Duration::from_secs(60)))
        .without_max_times();
    let gentle = ConstantBuilder::new()
        .with_delay(shared_out(7_500))
        .without_max_times();
    quick
        .with_jitter()
        .build()
        .chain(gentle.with_jitter().build())
}
