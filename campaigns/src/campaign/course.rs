//! What a campaign does next, and what it knows of the campaigns that it has started.

use evobook_game::{Hash, Rng};

use super::{Campaign, Spec};
use crate::{
    CampaignId,
    kinds::{Kind, Plan},
    parts::{Child, ChildOutcome, ChildPlan, Effort, Next, OfferedFile},
};

/// A child's seed comes from this stream of its parent's seed, or from a later one. Another number would change
/// what a given `--seed` plays.
const FIRST_CHILD_STREAM: u64 = 2;

impl Campaign {
    /// `jobs` is the plan's number of them, where it has one.
    pub fn next_step(&self, jobs: Option<u64>, file: Option<Hash>) -> Next<Plan> {
        if self.awaited_child().is_some() || !self.is_complete(jobs) {
            return Next::Go;
        }
        match self.spec.plan.next(&self.tally, &self.children, file) {
            // The campaign has been reopened, and its next stage exists.
            Next::HandOver(_) if self.next.is_some() => Next::End,
            next => next,
        }
    }

    /// The child whose outcome it has yet to be told.
    pub fn awaited_child(&self) -> Option<CampaignId> {
        let last = self.children.last()?;
        last.outcome.is_none().then_some(last.id)
    }

    pub fn children(&self) -> &[Child] {
        &self.children
    }

    pub fn add_child(&mut self, id: CampaignId, file: Option<OfferedFile>) {
        self.children.push(Child {
            id,
            file,
            outcome: None,
        });
    }

    /// The outcome is that of the awaited child, whose games now count as its own too.
    pub fn end_child(&mut self, outcome: ChildOutcome) {
        if let Some(child) = self.children.last_mut() {
            child.outcome = Some(outcome);
            self.totals.games += outcome.effort.games;
        }
    }

    /// What its parent is told when it has ended.
    pub fn outcome(&self) -> ChildOutcome {
        let pairs = self.status().pairs.unwrap_or_default();
        ChildOutcome {
            effort: Effort {
                games: self.totals.games,
                core_seconds: self.core_millis.div_ceil(1_000),
                seconds: self.ran_millis.div_ceil(1_000),
            },
            verdict: pairs.verdict(),
            pentanomial: pairs.counts,
            twins: pairs.twins,
        }
    }

    pub fn spec_of_next_stage(&self, plan: Plan) -> Spec {
        Spec {
            seed: self.spec.seed.wrapping_add(1),
            rerun_of: None,
            plan,
            ..self.spec.clone()
        }
    }

    pub fn spec_of_child(&self, child: ChildPlan<Plan>) -> Spec {
        let stream = FIRST_CHILD_STREAM + self.children.len() as u64;
        // The seed is as small as one that a command makes up.
        let seed = Rng::stream(self.spec.seed, stream).next_u64() >> 32;
        Spec {
            name: format!("{} of campaign {}: {}", child.step, self.id, child.purpose),
            notes: String::new(),
            seed,
            webhook: None,
            rerun_of: None,
            plan: child.plan,
            ..self.spec.clone()
        }
    }
}
