//! Which line a drill takes next. Where it stands is in the address, and what is learned is in the cards.

use evobook_book::repertoire::Repertoire;
use evobook_coordinator::services::{Card, Cards};
use evobook_game::{PositionKey, Rng};
use shakmaty::{Move, Position};

pub struct Session {
    pub repertoire: Repertoire,
    pub cards: Cards,
    pub now: i64,
}

/// How much a move needs practice, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Learned,
    New,
    Due,
    Wrong,
}

impl Session {
    /// The step that the line leads to, or `None` if the repertoire has changed and no longer has the line.
    pub fn step_after(&self, line: &[Move]) -> Option<usize> {
        let steps = &self.repertoire.steps;
        line.iter().try_fold(0, |step, &played| {
            steps[step]
                .children
                .iter()
                .copied()
                .find(|&child| steps[child].played == Some(played))
        })
    }

    /// The step that the learner has to find, if it is their turn.
    pub fn question(&self, step: usize) -> Option<usize> {
        let step = &self.repertoire.steps[step];
        step.children
            .first()
            .copied()
            .filter(|_| step.position.turn() == self.repertoire.color)
    }

    /// What the card of one of the learner's moves is kept under.
    pub fn card_key(&self, step: usize) -> Option<(PositionKey, evobook_game::Move)> {
        let steps = &self.repertoire.steps;
        let before = &steps[steps[step].parent].position;
        let played = steps[step]
            .played
            .filter(|_| before.turn() == self.repertoire.color)?;
        Some((PositionKey::of(before), played.into()))
    }

    pub fn need(&self, step: usize) -> Option<Need> {
        Some(match self.cards.get(&self.card_key(step)?) {
            None => Need::New,
            Some(Card {
                was_wrong: true, ..
            }) => Need::Wrong,
            Some(card) if card.is_due(self.now) => Need::Due,
            Some(_) => Need::Learned,
        })
    }

    /// The opponent's move, by its likelihood, among those that lead to the greatest need.
    pub fn reply(&self, step: usize, rng: &mut Rng) -> Option<usize> {
        let steps = &self.repertoire.steps;
        let mut needs = Vec::from_iter((0..steps.len()).map(|step| self.need(step)));
        for index in (1..steps.len()).rev() {
            needs[steps[index].parent] = needs[steps[index].parent].max(needs[index]);
        }
        let replies = steps[step]
            .children
            .iter()
            .copied()
            .filter(|_| self.question(step).is_none());
        let greatest = replies.clone().map(|reply| needs[reply]).max()?;
        let replies = Vec::from_iter(replies.filter(|&reply| needs[reply] == greatest));
        Some(
            replies[rng
                .by_shares(replies.iter().map(|&reply| steps[reply].reach))
                .unwrap_or(0)],
        )
    }
}
