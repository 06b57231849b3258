//! A campaign whose work is done by others that it starts.

use super::{Campaign, CampaignView};
use crate::{
    CampaignId,
    kinds::{
        KindState, Plan, Results,
        train::{Effort, Outcome, Round, Rounds, Step, Train},
    },
};

impl Campaign {
    pub fn training(&self) -> Option<(&Train, &Rounds)> {
        match (&self.spec.plan, &self.kind) {
            (Plan::Train(plan), KindState::Train(rounds)) => Some((plan, rounds)),
            _ => None,
        }
    }

    pub fn take_step(&mut self, step: Step) {
        if let KindState::Train(rounds) = &mut self.kind {
            rounds.take(step);
            self.totals.games = rounds
                .rounds
                .iter()
                .flat_map(Round::efforts)
                .map(|effort| effort.games)
                .sum();
        }
    }

    pub fn effort(&self) -> Effort {
        let seconds = |millis: u64| millis.div_ceil(1_000);
        Effort {
            games: self.totals.games,
            core_seconds: seconds(self.core_millis),
            seconds: seconds(self.ran_millis),
        }
    }

    /// None unless it is a test.
    pub fn outcome(&self) -> Option<Outcome> {
        let evidence = self.status().pairs?;
        Some(Outcome {
            verdict: evidence.verdict()?,
            pentanomial: evidence.counts,
            twins: evidence.twins,
            effort: self.effort(),
        })
    }
}

impl CampaignView {
    pub fn training(&self) -> Option<(&Train, &Rounds)> {
        match (&self.spec.plan, &self.results) {
            (Plan::Train(plan), Results::Train(rounds)) => Some((plan, rounds)),
            _ => None,
        }
    }

    /// Whether that campaign is the games or the test of one of its rounds.
    pub fn has_step(&self, id: CampaignId) -> bool {
        let is_its = |round: &Round| round.selfplay == id || round.test == Some(id);
        self.training()
            .is_some_and(|(_, rounds)| rounds.rounds.iter().any(is_its))
    }
}
