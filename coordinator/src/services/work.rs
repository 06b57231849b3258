//! The part of a worker's call that needs no state, done in parallel before the leader sees it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use evobook_api::ApiError;
use evobook_book_store::{Store, StoreError};
use evobook_game::job::{FailureKind, TaskFailure};
use evobook_proto::{Job, Receipt, Report, SyncReply, SyncRequest, source_is_allowed, v1};
use tokio::sync::{Notify, Semaphore};

use super::{Leadership, TicketCipher, cluster::Cluster};
use crate::{
    leader::{Call, Checked},
    scheduler::WorkerId,
    settings::Config,
    trust::Caller,
};

/// How long the call of a worker with nothing to do waits for a campaign to start.
const IDLE_WAIT: Duration = Duration::from_secs(1);
/// So many reports may be unpacked at once. Other calls wait as they came, which takes a fraction of the memory.
const MOST_REPORTS_UNPACKED: usize = 8_192;

pub struct Work {
    leadership: Leadership,
    pub(super) cipher: TicketCipher,
    cluster: Cluster,
    new_work: Notify,
    room_to_unpack: Semaphore,
    store: Arc<dyn Store>,
    is_resident: bool,
    was_full: AtomicBool,
}

impl Work {
    pub(super) fn new(
        config: &Config,
        leadership: Leadership,
        cipher: TicketCipher,
        cluster: Cluster,
    ) -> Work {
        Work {
            cluster,
            leadership,
            cipher,
            new_work: Notify::new(),
            room_to_unpack: Semaphore::new(MOST_REPORTS_UNPACKED),
            store: config.store.clone(),
            is_resident: config.is_resident,
            was_full: false.into(),
        }
    }

    pub(super) fn wake_idle_workers(&self) {
        self.new_work.notify_waiters();
    }

    /// Waits until a call may be unpacked. The caller holds what this gives until it has the answer.
    pub async fn turn_of(&self, call: &v1::SyncRequest) -> impl Send + use<'_> {
        let reports = call.reports.len().min(MOST_REPORTS_UNPACKED);
        self.room_to_unpack.acquire_many(reports as u32).await
    }

    pub async fn sync(&self, caller: Caller, request: SyncRequest) -> Result<SyncReply, ApiError> {
        self.require_room().await?;
        let SyncRequest {
            worker: run,
            abilities,
            reports,
            holding,
            idle_cores,
            wanted_millis,
            leaving,
        } = request;
        let mut other_sources = self.cluster.sources();
        other_sources.retain(|url| !source_is_allowed(&abilities.sources, url));
        let may_wait = reports.is_empty() && holding.is_empty() && idle_cores > 0 && !leaving;
        let (checked, rejections): (Vec<_>, Vec<_>) = reports
            .into_iter()
            .map(|report| self.check_report(&caller, report))
            .unzip();
        let was_passed_on: Vec<bool> = checked.iter().map(Option::is_some).collect();
        let worker = WorkerId {
            contributor: caller.name.clone(),
            run,
        };
        let reports = checked.into_iter().flatten().collect();
        let call = Call {
            worker,
            abilities,
            reports,
            holding,
            idle_cores,
            wanted_millis,
            leaving,
        };

        let new_work = self.new_work.notified();
        let second_call = may_wait.then(|| call.clone());
        let mut answer = self.leadership.run(move |leader| leader.sync(call)).await?;
        if let Some(call) = second_call.filter(|_| answer.jobs.is_empty())
            && tokio::time::timeout(IDLE_WAIT, new_work).await.is_ok()
        {
            answer = self.leadership.run(move |leader| leader.sync(call)).await?;
        }

        let mut answered = answer.receipts.into_iter();
        let receipts =
            was_passed_on
                .into_iter()
                .zip(rejections)
                .map(|(was_passed_on, rejection)| {
                    let receipt = if was_passed_on { answered.next() } else { None };
                    rejection
                        .map(Receipt::Rejected)
                        .or(receipt)
                        .unwrap_or(Receipt::Unneeded)
                });
        let jobs = answer
            .jobs
            .into_iter()
            .map(|(ticket, expected_millis)| Job {
                id: ticket.job,
                ticket: self.cipher.seal(&ticket),
                needs_new_processes: ticket.needs_new_processes,
                task: ticket.task,
                expected_millis,
            });
        Ok(SyncReply {
            receipts: receipts.collect(),
            jobs: jobs.collect(),
            cancelled: answer.cancelled,
            idle_reason: answer.idle_reason,
            contributor: caller.name,
            contributed_games: answer.contributed_games,
            other_sources,
            pause_millis: answer.pause_millis,
        })
    }

    /// Workers keep their results until there is room. A command's own coordinator ends, and the command with it.
    async fn require_room(&self) -> Result<(), ApiError> {
        let is_full = matches!(self.store.require_room(0), Err(StoreError::Full));
        if is_full && !self.is_resident {
            return self.leadership.run(|_| Err(StoreError::Full.into())).await;
        }
        match (self.was_full.swap(is_full, Relaxed), is_full) {
            (false, true) => tracing::error!("taking no results: {}", StoreError::Full),
            (true, false) => tracing::info!("the disk has room again"),
            _ => {}
        }
        if is_full {
            return Err(ApiError::Unavailable(StoreError::Full.to_string()));
        }
        Ok(())
    }

    /// What to pass on, and why the report is rejected. Results that fail their replay go on as a
    /// refusal, so that the worker is not given such work again.
    fn check_report(&self, caller: &Caller, report: Report) -> (Option<Checked>, Option<String>) {
        let Some(ticket) = self
            .cipher
            .open(&report.ticket)
            .filter(|ticket| ticket.contributor == caller.name)
        else {
            return (
                None,
                Some(format!(
                    "this cluster did not lease the job to {}",
                    caller.name
                )),
            );
        };
        let rejection = report
            .result
            .as_ref()
            .ok()
            .and_then(|result| result.verify(&ticket.task).err())
            .map(|error| error.to_string());
        let result = match &rejection {
            Some(cause) => Err(TaskFailure {
                kind: FailureKind::Declined,
                reason: format!("its result was rejected: {cause}"),
            }),
            None => report.result,
        };
        (
            Some(Checked {
                ticket,
                elapsed_millis: report.elapsed_millis,
                result,
            }),
            rejection,
        )
    }
}
