//! "A, then B": what a campaign does once its own jobs are done, and the campaigns that it starts.

use std::collections::BTreeMap;

use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use super::{Invalid, check_text, within};
use crate::{
    CampaignId,
    stats::{Pentanomial, Verdict},
};

const MAX_FIGURES: usize = 16;

/// The answer of [`Kind::next`](crate::kinds::Kind::next). `P` is the plan of any kind.
#[derive(Debug, PartialEq)]
pub enum Next<P> {
    /// The campaign's own jobs go on, or its child does.
    Go,
    End,
    /// The campaign ends, and this plan takes its place as the next stage, under the same name and webhook.
    HandOver(P),
    /// The campaign stays open while this child runs, and is asked again when the child has ended.
    Start(ChildPlan<P>),
    /// The campaign waits for a file from the command that follows it, and is asked again with that file.
    AwaitFile,
}

/// The child is named "`step` of campaign 7: `purpose`", and has its parent's settings.
#[derive(Debug, PartialEq)]
pub struct ChildPlan<P> {
    pub step: String,
    pub purpose: &'static str,
    pub plan: P,
}

/// A campaign that does a part of its parent's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Child {
    pub id: CampaignId,
    /// What its parent awaited before starting it.
    pub file: Option<OfferedFile>,
    pub outcome: Option<ChildOutcome>,
}

/// A child as it stood at its end. The parent has acted on this, so a recount of the child does not change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChildOutcome {
    pub effort: Effort,
    /// The child's verdict, or `None` unless it was a test.
    pub verdict: Option<Verdict>,
    pub pentanomial: Pentanomial,
    /// The ways to choose two games that are the same game, as in [`Evidence`](crate::stats::Evidence).
    pub twins: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub games: u64,
    pub core_seconds: u64,
    /// The time during which workers were on the campaign.
    pub seconds: u64,
}

/// A blob that a command has made for the campaign that it follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedFile {
    pub blob: Hash,
    /// The effort that it took to make the file.
    pub effort: Effort,
    /// What its maker has measured, under names that the kind knows.
    pub figures: BTreeMap<String, f64>,
}

impl OfferedFile {
    pub fn check(&self) -> Result<(), Invalid> {
        let Effort {
            games,
            core_seconds,
            seconds,
        } = self.effort;
        for amount in [games, core_seconds, seconds] {
            within("the effort of a file", amount, 0..=u32::MAX.into())?;
        }
        let figures = self.figures.len();
        within("the number of figures", figures, 0..=MAX_FIGURES)?;
        for name in self.figures.keys() {
            check_text("a figure's name", name)?;
        }
        Ok(())
    }
}
