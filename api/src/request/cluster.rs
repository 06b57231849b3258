//! Requests about the coordinator, its ledger and its people.

use serde::{Deserialize, Serialize};

use crate::{AlsoPruned, ContributorChange, PruneReport, Role};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetCluster;

/// Any coordinator but the leader is unavailable for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequireLeader;

/// It is answered once every change to books and the ledger that has begun is made or given up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AwaitChanges;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CreateToken {
    pub name: String,
    pub role: Role,
}

/// Without a role, the new token has that of the old one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplaceToken {
    pub name: String,
    pub role: Option<Role>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListTokens;

/// The answer lists those that remain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RevokeToken(pub String);

/// A link that logs a browser in as the caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CreateLoginLink;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListContributors;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListWorkers;

/// It is answered once the change has taken effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangeContributor(pub String, pub ContributorChange);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check;

/// A check, after all that derives from the ledger is made anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repair;

/// What a prune of the games older than so many seconds would drop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanPrune {
    pub seconds: u64,
    pub also: AlsoPruned,
}

/// It drops no more than its plan has shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prune {
    pub plan: PruneReport,
    pub also: AlsoPruned,
}

/// The number of the last entry that a prune has dropped, or 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetLastPruned;

/// A number that changes whenever a book is deleted or renamed, or loses a source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetLastRemoval;
