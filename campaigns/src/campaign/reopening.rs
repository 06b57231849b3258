//! A campaign that goes on after its end: for more games, or to play again those that were taken out.

use super::Campaign;
use crate::{
    kinds::{Kind, Plan},
    parts::Invalid,
};

impl Campaign {
    /// The campaign's plan, with `more` games than it has counted.
    pub fn extended_plan(&self, more: u64) -> Result<Plan, Invalid> {
        let mut plan = self.spec.plan.clone();
        plan.extend(&self.tally, more)?;
        plan.check()?;
        Ok(plan)
    }

    /// The plan is its own, or an [extended](Self::extended_plan) one.
    pub fn reopen(&mut self, plan: Plan) {
        plan.reopen(&mut self.tally);
        self.spec.plan = plan;
        self.end = None;
        self.is_saved = false;
        self.resume();
        if self.spec.plan.traits().sprt.is_none() {
            return;
        }
        // A test that an earlier release has ended no longer has the pairs that waited behind its run.
        self.jobs.keep_below(self.run);
        for &index in self.early.keys() {
            self.jobs.insert(index);
        }
        self.extend_run();
    }
}
