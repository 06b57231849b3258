//! The part of a worker's call that needs no state, done in parallel before the leader sees it.

use std::{
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use evobook_api::ApiError;
use evobook_book_store::{Store, StoreError};
use evobook_game::job::{FailureKind, TaskFailure};
use evobook_proto::{Receipt, Report, SyncRequest, source_is_allowed, v1};
use tokio::sync::{Notify, Semaphore};
use tonic::Status;

use super::{Leadership, TicketCipher, cluster::Cluster};
use crate::{
    leader::{Call, Checked, Spent},
    ledger::Packed,
    scheduler::WorkerId,
    settings::Config,
    trust::Caller,
};

/// How long the call of a worker with nothing to do waits for a campaign to start.
const IDLE_WAIT: Duration = Duration::from_secs(1);
/// This many reports may be unpacked at once. Other calls wait as they came, which takes a fraction of the memory.
const MAX_REPORTS_UNPACKED: usize = 3_072;

pub struct Work {
    leadership: Leadership,
    pub(super) cipher: TicketCipher,
    cluster: Cluster,
    new_work: Notify,
    room_to_unpack: Semaphore,
    /// Checking reports and sealing jobs leave one of the runtime's threads free, so that a player's query does not
    /// queue behind a flood of them.
    threads: Semaphore,
    store: Arc<dyn Store>,
    is_resident: bool,
    was_full: AtomicBool,
}

/// What the check of one report came to.
struct Examined {
    was_passed_on: bool,
    rejection: Option<String>,
}

impl Work {
    pub(super) fn new(
        config: &Config,
        leadership: Leadership,
        cipher: TicketCipher,
        cluster: Cluster,
    ) -> Work {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Work {
            cluster,
            leadership,
            cipher,
            new_work: Notify::new(),
            room_to_unpack: Semaphore::new(MAX_REPORTS_UNPACKED),
            threads: Semaphore::new(cores.saturating_sub(1).max(1)),
            store: config.store.clone(),
            is_resident: config.is_resident,
            was_full: false.into(),
        }
    }

    pub(super) fn wake_idle_workers(&self) {
        self.new_work.notify_waiters();
    }

    pub async fn sync(
        &self,
        caller: Caller,
        call: v1::SyncRequest,
    ) -> Result<v1::SyncReply, Status> {
        let reports = call.reports.len().min(MAX_REPORTS_UNPACKED);
        let _turn = self.room_to_unpack.acquire_many(reports as u32).await;
        self.require_room().await?;
        let thread = self.threads.acquire().await;
        let findings = Vec::from_iter(call.reports.iter().map(findings_of));
        let SyncRequest {
            worker: run,
            abilities,
            reports,
            holding,
            idle_cores,
            wanted_millis,
            leaving,
        } = call.try_into()?;
        let mut other_sources = self.cluster.sources();
        other_sources.retain(|url| !source_is_allowed(&abilities.sources, url));
        let may_wait = reports.is_empty() && holding.is_empty() && idle_cores > 0 && !leaving;
        let mut checked = Vec::with_capacity(reports.len());
        let mut examined = Vec::with_capacity(reports.len());
        for (report, findings) in reports.into_iter().zip(findings) {
            let (passed_on, rejection) = self.check_report(&caller, report, findings);
            examined.push(Examined {
                was_passed_on: passed_on.is_some(),
                rejection,
            });
            checked.extend(passed_on);
        }
        drop(thread);
        let worker = WorkerId {
            contributor: caller.name.clone(),
            run,
        };
        let call = Call {
            worker,
            abilities,
            reports: checked,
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

        let _thread = self.threads.acquire().await;
        let mut jobs = Vec::with_capacity(answer.jobs.len());
        for (ticket, expected_millis) in answer.jobs {
            jobs.push(self.cipher.seal(ticket, expected_millis));
        }
        Ok(v1::SyncReply {
            receipts: receipts_of(examined, answer.receipts),
            lease: (!jobs.is_empty()).then_some(v1::Lease { jobs }),
            cancelled: answer.cancelled.into_iter().map(Vec::from).collect(),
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
    fn check_report(
        &self,
        caller: &Caller,
        report: Report,
        findings: Vec<u8>,
    ) -> (Option<Checked>, Option<String>) {
        let opened = self.cipher.open(report.ticket);
        let own = opened.filter(|(ticket, _)| ticket.contributor == caller.name);
        let Some((ticket, packed_ticket)) = own else {
            let name = &caller.name;
            let rejection = format!("this cluster did not lease the job to {name}");
            return (None, Some(rejection));
        };
        let mut result = report.result;
        let mut rejection = None;
        if let Ok(found) = &result
            && let Err(cause) = found.verify(&ticket.task)
        {
            result = Err(TaskFailure {
                kind: FailureKind::Declined,
                reason: format!("its result was rejected: {cause}"),
            });
            rejection = Some(cause.to_string());
        }
        let checked = Checked {
            ticket,
            spent: Spent {
                elapsed_millis: report.elapsed_millis,
                core_millis: report.cpu_millis.unwrap_or(report.elapsed_millis),
            },
            result,
            packed: Packed {
                ticket: packed_ticket,
                findings,
            },
        };
        (Some(checked), rejection)
    }
}

/// The report's packed findings, which are empty for a setback.
fn findings_of(report: &v1::Report) -> Vec<u8> {
    match &report.result {
        Some(v1::report::Result::Findings(packed)) => packed.clone(),
        _ => Vec::new(),
    }
}

/// One receipt for each report. The leader has `answered` only the reports that were passed on.
fn receipts_of(examined: Vec<Examined>, answered: Vec<Receipt>) -> Vec<v1::Receipt> {
    let mut answered = answered.into_iter();
    let mut receipts = Vec::with_capacity(examined.len());
    for report in examined {
        let mut receipt = Receipt::Unneeded;
        if report.was_passed_on {
            receipt = answered.next().unwrap_or(receipt);
        }
        if let Some(cause) = report.rejection {
            receipt = Receipt::Rejected(cause);
        }
        receipts.push(receipt.into());
    }
    receipts
}
