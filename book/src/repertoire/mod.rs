//! A repertoire: one move of one's own in each position, and the replies that one is likely to meet.

mod chapters;
mod choices;

use std::{
    collections::{BinaryHeap, HashSet},
    iter,
};

pub use choices::Choices;
use choices::Own;
use evobook_book_store::StoreError;
use evobook_game::PositionKey;
use shakmaty::{Chess, Color, Move, Position};

pub const MAX_LINES: usize = 2_000;
const MAX_PLIES: usize = 60;
/// Once there are enough lines, each goes on until it is met this much less often than the last one begun.
const DEPTH_SHARE: f64 = 0.2;

/// A tree, in which every line ends with a move of one's own.
pub struct Repertoire {
    pub color: Color,
    /// The start comes first, and every step after its parent.
    pub steps: Vec<Step>,
    /// The trees of a study's chapters that begin where no step leads, each with its name.
    pub unreached: Vec<(String, Repertoire)>,
}

pub struct Step {
    /// The position after the step's move.
    pub position: Chess,
    /// The step's move, or `None` at the start.
    pub played: Option<Move>,
    pub parent: usize,
    /// The steps that follow this one, the likeliest first.
    pub children: Vec<usize>,
    /// The share of games that come here.
    pub reach: f64,
    /// Whether another line goes on from this position.
    pub transposes: bool,
    own: Option<Own>,
}

struct Growth<'a> {
    choices: &'a Choices<'a>,
    repertoire: Repertoire,
    seen: HashSet<PositionKey>,
    /// Replies by their reach, as its bits, which sort alike; each with the step that it follows.
    open: BinaryHeap<(u64, usize, evobook_game::Move)>,
}

impl Repertoire {
    /// Takes the likeliest replies after `from` first, in at most `lines` lines.
    pub fn grow(choices: &Choices, from: &[Move], lines: usize) -> Result<Repertoire, StoreError> {
        let mut repertoire = Repertoire::grow_tree(choices, Chess::default(), from, lines)?;
        if !from.is_empty() {
            return Ok(repertoire);
        }
        let mut reached: HashSet<PositionKey> = repertoire.continued_positions().collect();
        for chapter in choices.set_up_chapters()? {
            if reached.contains(&PositionKey::of(&chapter.start())) {
                continue;
            }
            let tree = Repertoire::grow_tree(choices, chapter.start(), &[], lines)?;
            reached.extend(tree.continued_positions());
            if tree.steps.len() > 1 {
                repertoire.unreached.push((chapter.event, tree));
            }
        }
        Ok(repertoire)
    }

    fn continued_positions(&self) -> impl Iterator<Item = PositionKey> {
        let continued = self.steps.iter().filter(|step| !step.children.is_empty());
        continued.map(|step| PositionKey::of(&step.position))
    }

    fn grow_tree(
        choices: &Choices,
        position: Chess,
        from: &[Move],
        lines: usize,
    ) -> Result<Repertoire, StoreError> {
        let start = Step {
            position,
            played: None,
            parent: 0,
            children: Vec::new(),
            reach: 1.0,
            transposes: false,
            own: None,
        };
        let mut repertoire = Repertoire {
            color: choices.color,
            steps: vec![start],
            unreached: Vec::new(),
        };
        let mut end = from
            .iter()
            .fold(0, |parent, &played| repertoire.add(parent, played, 1.0));
        if repertoire.steps[end].position.turn() == choices.color {
            match choices.own(&repertoire.steps[end].position)? {
                Some(own) => end = repertoire.add_own(end, own),
                None => return Ok(repertoire),
            }
        }
        let mut growth = Growth {
            choices,
            repertoire,
            seen: HashSet::new(),
            open: BinaryHeap::new(),
        };
        growth.open_replies(end)?;
        let mut begun = 1;
        let mut least_reach = 0.0;
        while let Some((bits, parent, reply)) = growth.open.pop() {
            let reach = f64::from_bits(bits);
            let step = &growth.repertoire.steps[parent];
            let begins_line = !step.children.is_empty();
            if begun >= lines && (begins_line || reach < least_reach) {
                continue;
            }
            let Some(reply) = reply.legal_in(&step.position) else {
                continue;
            };
            let Some(own) = choices.own(&after(&step.position, reply))? else {
                continue;
            };
            if begins_line {
                begun += 1;
                least_reach = reach * DEPTH_SHARE;
            }
            let replied = growth.repertoire.add(parent, reply, reach);
            let answered = growth.repertoire.add_own(replied, own);
            growth.open_replies(answered)?;
        }
        Ok(growth.repertoire)
    }

    /// The moves up to and with a step.
    pub fn line(&self, step: usize) -> Vec<Move> {
        let mut moves =
            Vec::from_iter(self.way_up(step).filter_map(|step| self.steps[step].played));
        moves.reverse();
        moves
    }

    /// The steps with a move of one's own that no search has judged.
    pub fn unsearched(&self) -> impl Iterator<Item = usize> {
        let is_unsearched = |step: &usize| {
            let own = self.steps[*step].own.as_ref();
            own.is_some_and(|own| !own.is_searched)
        };
        (0..self.steps.len()).filter(is_unsearched)
    }

    pub fn line_ends(&self) -> impl Iterator<Item = usize> {
        (1..self.steps.len()).filter(|&step| self.steps[step].children.is_empty())
    }

    /// The step and all the steps before it, back to the start.
    pub fn way_up(&self, step: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(step), |&step| {
            (step > 0).then(|| self.steps[step].parent)
        })
    }

    fn add(&mut self, parent: usize, played: Move, reach: f64) -> usize {
        let position = after(&self.steps[parent].position, played);
        let index = self.steps.len();
        self.steps[parent].children.push(index);
        let played = Some(played);
        self.steps.push(Step {
            position,
            played,
            parent,
            children: Vec::new(),
            reach,
            transposes: false,
            own: None,
        });
        index
    }

    fn add_own(&mut self, parent: usize, own: Own) -> usize {
        let index = self.add(parent, own.played, self.steps[parent].reach);
        self.steps[index].own = Some(own);
        index
    }
}

impl Growth<'_> {
    fn open_replies(&mut self, index: usize) -> Result<(), StoreError> {
        let is_deep = self.repertoire.way_up(index).count() > MAX_PLIES;
        let step = &mut self.repertoire.steps[index];
        step.transposes = !self.seen.insert(PositionKey::of(&step.position));
        if !step.transposes && !is_deep {
            let replies = self.choices.replies(&step.position)?.into_iter();
            self.open.extend(
                replies.map(|(reply, chance)| ((step.reach * chance).to_bits(), index, reply)),
            );
        }
        Ok(())
    }
}

fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}
