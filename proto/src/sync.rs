use evobook_game::job::{Task, TaskFailure, TaskResult};
use prost::Message;
use uuid::Uuid;

use crate::{
    Abilities, MAX_HELD_JOBS, MAX_NAME_BYTES, MAX_OFFERS, MAX_PAUSE_MILLIS, MAX_REASON_BYTES,
    MAX_REPORTS, MAX_URL_BYTES, PROTOCOL, WireError,
    check::{
        all_from_wire, all_to_wire, at_most, check_protocol, id_from_wire, ids_from_wire,
        printable, required, unpack,
    },
    v1::{self, receipt::Kind},
};

/// This much is enough for the tags, the lengths and the single numbers of one message.
const FRAME_BYTES: usize = 48;

/// A worker's heartbeat, report and request for a lease. `work.proto` explains the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SyncRequest {
    pub worker: Uuid,
    pub abilities: Abilities,
    pub reports: Vec<Report>,
    pub holding: Vec<Uuid>,
    pub idle_cores: u32,
    pub wanted_millis: u32,
    pub leaving: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub ticket: Vec<u8>,
    pub elapsed_millis: u32,
    /// The CPU time that the job took, if the worker knows it.
    pub cpu_millis: Option<u32>,
    pub result: Result<TaskResult, TaskFailure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SyncReply {
    pub receipts: Vec<Receipt>,
    /// The jobs of the new lease.
    pub jobs: Vec<Job>,
    pub cancelled: Vec<Uuid>,
    pub idle_reason: String,
    pub contributor: String,
    pub contributed_games: u64,
    pub other_sources: Vec<String>,
    pub pause_millis: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Receipt {
    Accepted,
    /// Already counted, no longer wanted, or a failure.
    Unneeded,
    Rejected(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub id: Uuid,
    pub ticket: Vec<u8>,
    pub task: Task,
    pub expected_millis: u32,
    pub needs_new_processes: bool,
}

impl Report {
    /// The most room that the report takes in a call.
    pub fn most_bytes(&self) -> usize {
        let body = match &self.result {
            Ok(result) => most_bytes_of(result),
            Err(failure) => failure.reason.len(),
        };
        FRAME_BYTES + self.ticket.len() + body
    }
}

fn most_bytes_of(result: &TaskResult) -> usize {
    const PLY_BYTES: usize = 12;
    const NODE_COUNT_BYTES: usize = 10;
    const MOVE_BYTES: usize = 3;
    let mut bytes = FRAME_BYTES;
    match result {
        TaskResult::Games(games) => {
            for game in games {
                bytes += FRAME_BYTES + PLY_BYTES * game.plies.len();
                bytes += NODE_COUNT_BYTES * game.nodes.len();
                bytes += game.transcript.as_ref().map_or(0, String::len);
            }
        }
        TaskResult::Search(lines) => {
            for line in lines {
                bytes += FRAME_BYTES + MOVE_BYTES * line.moves.len();
            }
        }
        TaskResult::Probe(probed) => bytes += probed.name.len(),
    }
    bytes
}

impl From<SyncRequest> for v1::SyncRequest {
    fn from(request: SyncRequest) -> v1::SyncRequest {
        v1::SyncRequest {
            protocol: PROTOCOL,
            worker: request.worker.into(),
            abilities: Some(request.abilities.into()),
            reports: all_to_wire(request.reports),
            holding: all_to_wire(request.holding),
            idle_cores: request.idle_cores,
            wanted_millis: request.wanted_millis,
            leaving: request.leaving,
        }
    }
}

impl TryFrom<v1::SyncRequest> for SyncRequest {
    type Error = WireError;

    fn try_from(wire: v1::SyncRequest) -> Result<SyncRequest, WireError> {
        check_protocol(wire.protocol)?;
        at_most(wire.reports.len(), MAX_REPORTS, "reports in one call")?;
        at_most(wire.holding.len(), MAX_HELD_JOBS, "jobs held")?;
        Ok(SyncRequest {
            worker: id_from_wire(&wire.worker)?,
            abilities: required(wire.abilities, "the worker's abilities")?,
            reports: all_from_wire(wire.reports)?,
            holding: ids_from_wire(&wire.holding)?,
            idle_cores: wire.idle_cores,
            wanted_millis: wire.wanted_millis,
            leaving: wire.leaving,
        })
    }
}

impl From<Report> for v1::Report {
    fn from(report: Report) -> v1::Report {
        let result = match report.result {
            Ok(result) => v1::report::Result::Findings(v1::Findings::from(result).encode_to_vec()),
            Err(failure) => v1::report::Result::Setback(failure.into()),
        };
        v1::Report {
            ticket: report.ticket,
            elapsed_millis: report.elapsed_millis,
            cpu_millis: report.cpu_millis,
            result: Some(result),
        }
    }
}

impl TryFrom<v1::Report> for Report {
    type Error = WireError;

    fn try_from(wire: v1::Report) -> Result<Report, WireError> {
        let result = match wire.result.ok_or(WireError::Missing("a report's result"))? {
            v1::report::Result::Findings(packed) => {
                let result = unpack::<v1::Findings, _>(&packed, "a report's result")?;
                // The ledger keeps these bytes, so they may hold nothing else.
                let most_bytes = most_bytes_of(&result);
                at_most(packed.len(), most_bytes, "bytes in this result")?;
                Ok(result)
            }
            v1::report::Result::Setback(failure) => Err(failure.try_into()?),
        };
        Ok(Report {
            ticket: wire.ticket,
            elapsed_millis: wire.elapsed_millis,
            cpu_millis: wire.cpu_millis,
            result,
        })
    }
}

impl From<SyncReply> for v1::SyncReply {
    fn from(reply: SyncReply) -> v1::SyncReply {
        let jobs = all_to_wire(reply.jobs);
        v1::SyncReply {
            receipts: all_to_wire(reply.receipts),
            lease: (!jobs.is_empty()).then_some(v1::Lease { jobs }),
            cancelled: all_to_wire(reply.cancelled),
            idle_reason: reply.idle_reason,
            contributor: reply.contributor,
            contributed_games: reply.contributed_games,
            other_sources: reply.other_sources,
            pause_millis: reply.pause_millis,
        }
    }
}

impl TryFrom<v1::SyncReply> for SyncReply {
    type Error = WireError;

    fn try_from(wire: v1::SyncReply) -> Result<SyncReply, WireError> {
        let jobs = wire.lease.unwrap_or_default().jobs;
        at_most(jobs.len(), MAX_HELD_JOBS, "jobs in a lease")?;
        let other_sources = wire.other_sources.iter().take(MAX_OFFERS);
        Ok(SyncReply {
            receipts: all_from_wire(wire.receipts)?,
            jobs: all_from_wire(jobs)?,
            cancelled: ids_from_wire(&wire.cancelled)?,
            idle_reason: printable(&wire.idle_reason, MAX_REASON_BYTES),
            contributor: printable(&wire.contributor, MAX_NAME_BYTES),
            contributed_games: wire.contributed_games,
            other_sources: Vec::from_iter(other_sources.map(|url| printable(url, MAX_URL_BYTES))),
            pause_millis: wire.pause_millis.min(MAX_PAUSE_MILLIS),
        })
    }
}

impl From<Receipt> for v1::Receipt {
    fn from(receipt: Receipt) -> v1::Receipt {
        let (kind, reason) = match receipt {
            Receipt::Accepted => (Kind::Accepted, String::new()),
            Receipt::Unneeded => (Kind::Unneeded, String::new()),
            Receipt::Rejected(reason) => (Kind::Rejected, reason),
        };
        v1::Receipt {
            kind: kind.into(),
            reason,
        }
    }
}

impl TryFrom<v1::Receipt> for Receipt {
    type Error = WireError;

    fn try_from(wire: v1::Receipt) -> Result<Receipt, WireError> {
        match wire.kind() {
            Kind::Accepted => Ok(Receipt::Accepted),
            Kind::Unneeded => Ok(Receipt::Unneeded),
            Kind::Rejected => Ok(Receipt::Rejected(printable(&wire.reason, MAX_REASON_BYTES))),
            Kind::Unspecified => Err(WireError::Missing("a receipt's kind")),
        }
    }
}

impl From<Job> for v1::Job {
    fn from(
        Job {
            id,
            ticket,
            task,
            expected_millis,
            needs_new_processes,
        }: Job,
    ) -> v1::Job {
        v1::Job {
            id: id.into(),
            ticket,
            task: v1::Task::from(task).encode_to_vec(),
            expected_millis,
            needs_new_processes,
        }
    }
}

impl TryFrom<v1::Job> for Job {
    type Error = WireError;

    fn try_from(wire: v1::Job) -> Result<Job, WireError> {
        Ok(Job {
            id: id_from_wire(&wire.id)?,
            ticket: wire.ticket,
            task: unpack::<v1::Task, _>(&wire.task, "a job's task")?,
            expected_millis: wire.expected_millis,
            needs_new_processes: wire.needs_new_processes,
        })
    }
}
