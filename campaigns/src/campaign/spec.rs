use serde::{Deserialize, Serialize};

use super::Origin;
use crate::{
    CampaignId,
    kinds::{Kind, Plan},
    parts::{Invalid, check_book_name, check_text, within},
};

const MAX_BYTES: usize = 256 << 10;

/// A campaign as its author asks for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The campaign's name. When it is empty, one is made up from the plan.
    pub name: String,
    pub notes: String,
    /// Workers serve the highest priority that they can.
    pub priority: i32,
    /// The campaign's share of the workers' time among campaigns of equal priority. The usual share is 100.
    pub share: u32,
    pub seed: u64,
    /// Gives work that cannot be audited to untrusted contributors too.
    pub allow_untrusted: bool,
    /// Receives the campaign's JSON in a POST when it ends.
    pub webhook: Option<String>,
    /// Whether only its author and admins see the campaign.
    /// In a view, it is also set for one that reads a private book.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    /// Where the engines come from, if they are commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Whether repeated games are told from new ones, and an engine's faults weigh in a verdict. The coordinator sets
    /// it for each campaign that it starts. One that is stored without it must come to the same verdict in a recount.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_strict: bool,
    /// The campaign that it runs again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun_of: Option<CampaignId>,
    pub plan: Plan,
}

impl Spec {
    /// A spec for this plan with the usual settings.
    pub fn new(plan: impl Into<Plan>, seed: u64) -> Spec {
        let name = String::new();
        let notes = String::new();
        let plan = plan.into();
        Spec {
            name,
            notes,
            priority: 0,
            share: 100,
            seed,
            allow_untrusted: false,
            webhook: None,
            private: false,
            origin: None,
            is_strict: true,
            rerun_of: None,
            plan,
        }
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        check_text("the name", &self.name)?;
        let characters = self.notes.chars().count();
        within("the length of the notes", characters, 0..=4_000)?;
        within("the share", self.share, 1..=10_000)?;
        let bytes = serde_json::to_vec(self).map_or(0, |json| json.len());
        within("the campaign's size in bytes", bytes, 0..=MAX_BYTES)?;
        if let Some(book) = self.plan.book() {
            check_book_name(book.name)?;
        }
        self.origin.iter().try_for_each(Origin::check)?;
        self.plan.needs().check()?;
        self.plan.check()
    }
}
