//! The review of a study: its own moves to search, and its holes.

use std::collections::BTreeMap;

use evobook_book::{
    archive::KeptGame,
    coverage::{self, Hole},
    people,
};
use evobook_game::{Move, Opening, PositionKey};
use shakmaty::{CastlingMode, Chess, Color, Position};

use super::{Survey, SurveyError, problem};
use crate::parts::{PlayedMove, Problem};

const HOLES: usize = 15;
/// Each position keeps the line to it, so memory would grow with the square of a longer line's length.
const MAX_PLIES: usize = 200;

#[derive(Default)]
pub(super) struct Study {
    chapters: Vec<KeptGame>,
}

/// The positions of some chapters.
#[derive(Default)]
struct Tree(BTreeMap<PositionKey, Studied>);

struct Studied {
    way: Opening,
    turn: Color,
    moves: Vec<Move>,
    /// The moves of the position that the study itself calls mistakes.
    marked: Vec<Move>,
    chapter: String,
}

impl Study {
    pub fn is_empty(&self) -> bool {
        self.chapters.is_empty()
    }

    pub fn add(&mut self, chapter: &KeptGame) {
        self.chapters.push(chapter.clone());
    }

    /// Surveys the study for this colour, or else for the sides that the chapters name. The earliest moves come first.
    pub fn survey(&self, color: Option<Color>) -> Result<(Survey, Vec<Problem>), SurveyError> {
        let mut colors = match color {
            Some(color) => vec![color],
            None => Vec::from_iter(Color::ALL.into_iter().filter(|&side| self.names(side))),
        };
        if colors.is_empty() {
            colors.push(
                Tree::of(&self.chapters)
                    .owner()
                    .ok_or(SurveyError::NoColor)?,
            );
        }
        let mut problems = Vec::new();
        let mut holes = Vec::new();
        for color in colors {
            // A board that was never flipped says White, so the other side's chapters are better than none.
            let has_own = self.names(color);
            let is_wanted = |chapter: &&KeptGame| !has_own || chapter.moves.side() != Some(!color);
            let tree = Tree::of(self.chapters.iter().filter(is_wanted));
            problems.extend(tree.problems(color));
            holes.extend(tree.holes(color));
        }
        problems.sort_by_key(|problem| problem.position.moves.len());
        let survey = Survey {
            chapters: self.chapters.len() as u64,
            distinct_moves: problems.len() as u64,
            holes,
            ..Survey::default()
        };
        Ok((survey, problems))
    }

    fn names(&self, side: Color) -> bool {
        self.chapters
            .iter()
            .any(|chapter| chapter.moves.side() == Some(side))
    }
}

impl Tree {
    fn of<'a>(chapters: impl IntoIterator<Item = &'a KeptGame>) -> Tree {
        let mut tree = Tree::default();
        for chapter in chapters {
            tree.add(chapter);
        }
        tree
    }

    fn add(&mut self, chapter: &KeptGame) {
        let start = chapter.start();
        let fen = Some(chapter.fen.clone()).filter(|fen| !fen.is_empty());
        let root = Opening {
            fen,
            chess960: start.castles().mode() == CastlingMode::Chess960,
            moves: Vec::new(),
        };
        // The import has refused every chapter that cannot be walked.
        let _ = chapter.moves.walk(&start, |branch| {
            let Some((&played, way)) = branch
                .line
                .split_last()
                .filter(|(_, way)| way.len() < MAX_PLIES)
            else {
                return;
            };
            let Studied { moves, marked, .. } = self
                .0
                .entry(PositionKey::of(branch.before))
                .or_insert_with(|| Studied {
                    way: root.extended(way.iter().map(|&played| played.into())),
                    turn: branch.before.turn(),
                    moves: Vec::new(),
                    marked: Vec::new(),
                    chapter: chapter.event.clone(),
                });
            moves.extend((!moves.contains(&played.into())).then_some(Move::from(played)));
            if branch.is_mistake {
                marked.push(played.into());
            }
        });
    }

    fn problems(&self, color: Color) -> Vec<Problem> {
        let mut problems = Vec::new();
        for found in self.0.values().filter(|found| found.turn == color) {
            let examples =
                Vec::from_iter(Some(found.chapter.clone()).filter(|name| !name.is_empty()));
            for &played in found
                .moves
                .iter()
                .filter(|played| !found.marked.contains(played))
            {
                let played = PlayedMove {
                    examples: examples.clone(),
                    ..PlayedMove::once(played)
                };
                problems.push(problem(found.way.clone(), played));
            }
        }
        problems
    }

    fn holes(&self, color: Color) -> Vec<Hole> {
        let own = |position: &Chess| {
            let Some(found) = self.0.get(&PositionKey::of(position)) else {
                return Vec::new();
            };
            let is_prepared =
                |played: &&Move| found.turn != color || !found.marked.contains(played);
            let moves = found.moves.iter().filter(is_prepared);
            moves.map(|&played| (played, 1.0)).collect()
        };
        let (_, holes) = coverage::holes(&[color], HOLES, people::moves_in, own);
        holes
    }

    /// A repertoire branches where the opponent moves.
    fn owner(&self) -> Option<Color> {
        let forks = |color| {
            self.0
                .values()
                .filter(|found| found.turn == color && found.moves.len() > 1)
                .count()
        };
        Color::ALL
            .into_iter()
            .find(|&color| 3 * forks(color) < forks(!color))
    }
}
