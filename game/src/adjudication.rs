use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::{Ending, Outcome, Score, Verdict};

/// When a game ends before the rules of chess end it. The default never does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjudication {
    pub resign: Option<ResignRule>,
    pub draw: Option<DrawRule>,
    /// A draw after this many plies beyond the opening.
    pub max_plies: Option<u32>,
    /// A draw after this many plies in a row that have a score, and so come from no book.
    pub max_scored_plies: Option<u16>,
    /// Syzygy tables decide positions of up to this many men; 0 for none.
    pub tablebase_men: u8,
}

/// Both engines see the same side ahead by `centipawns` or more, for `plies` in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResignRule {
    pub centipawns: u16,
    pub plies: u16,
}

/// From `from_move` on, both engines are within `centipawns` of zero for `plies` in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DrawRule {
    pub from_move: u16,
    pub centipawns: u16,
    pub plies: u16,
}

impl Adjudication {
    /// The rules for games that teach a book, where only the opening's worth matters.
    pub const TRAINING: Adjudication = Adjudication {
        resign: Some(ResignRule {
            centipawns: 400,
            plies: 4,
        }),
        draw: Some(DrawRule {
            from_move: 30,
            centipawns: 20,
            plies: 10,
        }),
        max_plies: Some(200),
        max_scored_plies: None,
        tablebase_men: 0,
    };

    /// The rules for engine tests.
    pub const TESTING: Adjudication = Adjudication {
        resign: Some(ResignRule {
            centipawns: 600,
            plies: 6,
        }),
        draw: Some(DrawRule {
            from_move: 40,
            centipawns: 10,
            plies: 16,
        }),
        max_plies: None,
        max_scored_plies: None,
        tablebase_men: 0,
    };
}

/// Follows the scores of one game.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScoreStreaks {
    /// Plies in a row with White ahead, or Black when negative.
    lead: i32,
    level: u32,
    scored: u32,
}

impl ScoreStreaks {
    pub(crate) fn is_long_enough(&self, rules: &Adjudication) -> bool {
        rules
            .max_scored_plies
            .is_some_and(|most| self.scored >= most.into())
    }

    pub(crate) fn observe(
        &mut self,
        rules: &Adjudication,
        mover: Color,
        move_number: u32,
        score: Option<Score>,
    ) -> Option<Verdict> {
        let Some(score) = score else {
            *self = ScoreStreaks::default();
            return None;
        };
        self.scored += 1;
        let for_white = mover.fold_wb(1, -1) * score.centipawns();
        if let Some(rule) = rules.resign {
            let leader = if for_white.abs() >= rule.centipawns.into() {
                for_white.signum()
            } else {
                0
            };
            self.lead = if leader == self.lead.signum() {
                self.lead + leader
            } else {
                leader
            };
            if self.lead.abs() >= rule.plies.max(1).into() {
                let outcome = Outcome::won_by(Color::from_white(self.lead > 0));
                return Some(Verdict {
                    outcome,
                    ending: Ending::Resignation,
                });
            }
        }
        let rule = rules.draw?;
        let is_level =
            move_number >= rule.from_move.into() && for_white.abs() <= rule.centipawns.into();
        self.level = if is_level { self.level + 1 } else { 0 };
        (self.level >= rule.plies.max(1).into()).then_some(Verdict {
            outcome: Outcome::Draw,
            ending: Ending::AdjudicatedDraw,
        })
    }
}
