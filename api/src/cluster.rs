use std::collections::BTreeMap;

use evobook_game::{Hash, notation::program::Offer};
use serde::{Deserialize, Serialize};

/// Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Worker,
    /// A submitter's campaigns wait for an author's approval.
    Submitter,
    Author,
    Admin,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClusterView {
    /// The identity of the engine that `builtin` means here.
    pub builtin: String,
    pub open_registration: bool,
    pub workers: u64,
    pub cores: u64,
    pub games_per_second: f64,
    /// The number of games accepted since the ledger began.
    pub games: u64,
    pub jobs_leased: u64,
    /// Jobs that running campaigns have yet to lease; an open-ended one counts 10,000.
    pub jobs_queued: u64,
    pub audits_pending: u64,
    /// The programs that the workers online offer.
    pub programs: Vec<Program>,
    /// The git URLs that volunteers are asked to allow.
    pub sources: Vec<String>,
    /// The URL of each published engine, by its name in lower case.
    pub repositories: BTreeMap<String, String>,
}

impl ClusterView {
    pub fn offers(&self) -> Vec<Offer<'_>> {
        let offers = self.programs.iter().map(|program| Offer {
            name: &program.name,
            id: program.hash,
            is_trusted: program.trusted,
        });
        offers.collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    pub hash: Hash,
    /// Whether a trusted contributor offers it.
    pub trusted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// A sample of the contributor's results is audited.
    #[default]
    Untrusted,
    Trusted,
    /// The contributor has failed an audit, so their results no longer count.
    Quarantined,
    /// An admin has excluded the contributor, so their results no longer count.
    Excluded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContributorView {
    pub name: String,
    /// Games sent and accepted. While the contributor is excluded, none of them counts anywhere.
    pub games: u64,
    pub searches: u64,
    pub core_seconds: u64,
    pub standing: Trust,
    pub workers: u64,
    pub cores: u64,
    pub audits_passed: u64,
    pub audits_failed: u64,
    pub audits_pending: u64,
    /// The number of other contributors' jobs that this one has replayed.
    pub audits_done: u64,
    /// The latest changes of standing, oldest first.
    pub log: Vec<StandingChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingChange {
    /// Unix seconds.
    pub at: u64,
    pub standing: Trust,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContributorList {
    pub contributors: Vec<ContributorView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenView {
    pub name: String,
    pub role: Role,
    /// Unix seconds.
    pub created_at: u64,
    /// The secret itself. It is shown only once, when it is created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// The line that the token's holder pastes to contribute. It is shown together with the secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub join: Option<String>,
}

/// A link that logs a browser in. It works once, and holds no token.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoginLink {
    /// The name of the person whom the link logs in.
    pub name: String,
    /// The parameter `link` of the page `/login`.
    pub code: String,
    /// How long the link works.
    pub seconds: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TokenList {
    pub tokens: Vec<TokenView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckReport {
    pub ok: bool,
    pub entries: u64,
    pub games: u64,
    pub damage: Vec<String>,
}

impl Role {
    /// Whoever may approve a submitter's campaign may also pause, resume or stop it.
    pub fn may_change_others_campaign(self, is_submission: bool) -> bool {
        self == Role::Admin || self == Role::Author && is_submission
    }

    pub fn highest_priority(self) -> i32 {
        match self {
            Role::Worker | Role::Submitter => 0,
            Role::Author => 1_000,
            Role::Admin => i32::MAX,
        }
    }
}

impl Trust {
    pub fn is_excluded(self) -> bool {
        matches!(self, Trust::Quarantined | Trust::Excluded)
    }
}

/// Results whose only copy is in the ledger. A prune stops at the first of them, unless it is told to drop them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AlsoPruned {
    /// Whether to drop the training data of a campaign that has not been saved to a file.
    pub training_data: bool,
    /// Whether to drop the results of excluded contributors, which restoring them would bring back.
    pub excluded: bool,
}

/// What a prune drops, or has dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PruneReport {
    /// Only games from before this time, in Unix seconds, are dropped.
    pub before: u64,
    /// The last entry of the ledger that goes.
    pub last_entry: u64,
    pub games: u64,
    pub searches: u64,
    /// Why older games stay, where some do.
    pub held_back_by: Option<String>,
    pub freed_bytes: u64,
}

/// One contributor, with its history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContributorHistory {
    #[serde(flatten)]
    pub contributor: ContributorView,
    /// The contributor's totals over time, from the first job on record until now.
    pub work: Vec<WorkSoFar>,
    pub lines_found: u64,
    /// The latest few lines that the contributor has found, the newest first.
    pub lines: Vec<FoundLine>,
}

/// Totals up to a time, in Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkSoFar {
    pub at: u64,
    pub games: u64,
    pub searches: u64,
    pub core_seconds: u64,
}

/// A line whose last move came from the first search of its position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundLine {
    pub at: u64,
    pub book: String,
    /// The position where the line starts, unless that is the standard start.
    pub fen: Option<String>,
    /// The line's moves, in numbered SAN.
    pub moves: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContributorChange {
    Trust,
    Distrust,
    Exclude,
    Restore,
}
