//! What the ledger holds: facts, and the decisions that were taken on them. A replay never decides again.
//!
//! `encoding` stores entries by field number.

mod books;
pub mod encoding;

pub use books::{BookEvent, Founding};
pub use encoding::Packed;
use evobook_api::ContributorChange;
use evobook_book::{BookId, learning::Purpose};
use evobook_campaigns::{
    BookLinks, CampaignId, End, Spec, Unit, Witness,
    kinds::Plan,
    parts::{ChildOutcome, OfferedFile},
};
use evobook_game::{
    Hash,
    job::{Task, TaskResult},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Clone, Debug)]
pub enum Entry {
    Result(Box<Accepted>),
    AuditAnswer {
        audit: u64,
        answer: AuditAnswer,
        /// The verdict, if this answer settles the audit.
        verdict: Option<AuditVerdict>,
    },
    AuditClosed(AuditVerdict),
    /// Every book that has changed ends a generation.
    Generation,
    /// How long each of these campaigns has run in all, in milliseconds.
    RunningTimes(Vec<(CampaignId, u64)>),
    Event {
        at: u64,
        event: Box<Event>,
    },
}

/// How an audit ended. With nobody passed or refuted and nothing believed, the audit was given up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditVerdict {
    pub audit: u64,
    pub has_passed: bool,
    pub refuted: Vec<String>,
    /// The refuted contributors who are quarantined for it.
    pub quarantined: Vec<String>,
    /// The result that is taken for right, where one difference refutes nobody.
    pub believed: Option<Hash>,
    /// Whether a trusted machine has contradicted itself.
    pub is_random: bool,
}

#[derive(Clone, Debug)]
pub struct Accepted {
    /// Unix seconds.
    pub at: u64,
    pub ticket: Ticket,
    pub result: TaskResult,
    /// The job's CPU time if its worker knew that, or else its elapsed time.
    pub core_millis: u32,
    pub is_audited: bool,
    pub witness: Witness,
    /// An audit of the same contributor that has waited too long.
    pub gives_up_audit: Option<u64>,
}

/// A job as the coordinator knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    pub job: Uuid,
    pub contributor: String,
    pub unit: Unit,
    pub task: Task,
    /// What the book does with the result, for a job that a book has asked for.
    pub purpose: Option<Purpose>,
    /// Whether the job's engines start anew, so that no earlier job can change its result.
    pub needs_new_processes: bool,
    /// The worker's [kind](evobook_proto::Abilities::kind_of_processor), where the task has an outside engine.
    pub processor: u32,
    /// The name of the worker's processor, where the campaign compares machines.
    pub cpu: String,
}

/// What one contributor found for an audited task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditAnswer {
    pub job: Uuid,
    pub contributor: String,
    pub fingerprint: Hash,
    /// Whether an engine failed in it, which can happen once and not again.
    pub has_fault: bool,
    #[serde(default)]
    pub is_from_new_processes: bool,
    #[serde(default)]
    pub processor: u32,
    /// Where the answer first differs from the result in question, for the campaign's author.
    #[serde(default)]
    pub difference: String,
}

/// An event is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started {
        id: CampaignId,
        author: String,
        spec: Box<Spec>,
        previous: Option<CampaignId>,
        books: BookLinks,
        founding: Option<Founding>,
    },
    Notice {
        id: CampaignId,
        text: String,
    },
    Paused(CampaignId),
    Resumed(CampaignId),
    /// The campaign waits for an author's approval.
    Held(CampaignId),
    Approved {
        id: CampaignId,
        by: String,
    },
    Prioritized {
        id: CampaignId,
        priority: i32,
    },
    Ended {
        id: CampaignId,
        end: Box<End>,
    },
    /// The campaign goes on after its end, with this plan.
    Reopened {
        id: CampaignId,
        plan: Box<Plan>,
    },
    /// None of this contributor's results is to count in the campaign.
    Purged {
        id: CampaignId,
        contributor: String,
    },
    /// The campaign's author or an admin has written its games to a file.
    Saved(CampaignId),
    /// The campaign `id` waits for `child`, which has just started.
    ChildStarted {
        id: CampaignId,
        child: CampaignId,
        file: Option<OfferedFile>,
    },
    /// The child that `id` was waiting for has ended so.
    ChildEnded {
        id: CampaignId,
        outcome: ChildOutcome,
    },
    Book {
        id: BookId,
        founding: Option<Founding>,
        event: BookEvent,
    },
    Joined {
        name: String,
        is_self_registered: bool,
    },
    /// Replays have shown that its results are false, the last of them in this audit.
    Refuted {
        name: String,
        audit: u64,
    },
    Standing {
        name: String,
        change: ContributorChange,
        by: String,
    },
}

impl AuditVerdict {
    pub fn given_up(audit: u64) -> AuditVerdict {
        AuditVerdict {
            audit,
            ..AuditVerdict::default()
        }
    }
}

impl AuditAnswer {
    pub fn of(ticket: &Ticket, result: &TaskResult) -> AuditAnswer {
        AuditAnswer {
            job: ticket.job,
            contributor: ticket.contributor.clone(),
            fingerprint: result.fingerprint(),
            has_fault: has_fault(result),
            is_from_new_processes: ticket.needs_new_processes,
            processor: ticket.processor,
            difference: String::new(),
        }
    }
}

pub fn has_fault(result: &TaskResult) -> bool {
    result
        .games()
        .iter()
        .any(|record| record.verdict.ending.is_fault())
}
