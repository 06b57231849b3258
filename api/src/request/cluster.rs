//! Requests about the coordinator, its ledger and its people.

use serde::{Deserialize, Serialize};

use crate::{AlsoPruned, ContributorChange, PruneReport, Role};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetCluster;

/// Succeeds only at the leader. Any other coordinator answers that it is unavailable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequireLeader;

/// Waits until every change to books and the ledger that has begun is made or given up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AwaitChanges;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CreateToken {
    pub name: String,
    pub role: Role,
}

/// Replaces a token with a new one. Without a role, the new token has the role of the old one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplaceToken {
    pub name: String,
    pub role: Option<Role>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListTokens;

/// Revokes a token. The answer lists the tokens that remain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RevokeToken(pub String);

/// A link that logs a browser in as the caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CreateLoginLink;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListContributors;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListWorkers;

/// Changes a contributor's standing. The answer comes once the change has taken effect.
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

/// Prunes the ledger, and drops no more than the plan has shown.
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
