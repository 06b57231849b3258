//! The review of a study: its own moves to search, and its holes.

use std::collections::BTreeMap;

use evobook_book::{archive::KeptGame, coverage, people};
use evobook_game::{Move, Opening, PositionKey};
use shakmaty::{CastlingMode, Chess, Color, Position};

use super::{Survey, SurveyError, problem};
use crate::parts::{PlayedMove, Problem};

const HOLES: usize = 15;
/// Each position keeps the line to it, so memory would grow with the square of a longer one.
const MOST_PLIES: usize = 200;

#[derive(Default)]
pub(super) struct Study {
    chapters: u64,
    positions: BTreeMap<PositionKey, Studied>,
}

struct Studied {
    way: Opening,
    turn: Color,
    moves: Vec<Move>,
    chapter: String,
}

impl Study {
    pub fn is_empty(&self) -> bool {
        self.chapters == 0
    }

    pub fn add(&mut self, chapter: &KeptGame) {
        let start = chapter.start();
        let fen = Some(chapter.fen.clone()).filter(|fen| !fen.is_empty());
        let root = Opening {
            fen,
            chess960: start.castles().mode() == CastlingMode::Chess960,
            moves: Vec::new(),
        };
        let walked = chapter.moves.walk(&start, |branch| {
            let Some((&played, way)) = branch
                .line
                .split_last()
                .filter(|(_, way)| way.len() < MOST_PLIES)
            else {
                return;
            };
            let Studied { moves, .. } = self
                .positions
                .entry(PositionKey::of(branch.before))
                .or_insert_with(|| Studied {
                    way: root.extended(way.iter().map(|&played| played.into())),
                    turn: branch.before.turn(),
                    moves: Vec::new(),
                    chapter: chapter.event.clone(),
                });
            moves.extend((!moves.contains(&played.into())).then_some(Move::from(played)));
        });
        self.chapters += u64::from(walked.is_ok());
    }

    /// The earliest moves come first.
    pub fn survey(&self, color: Option<Color>) -> Result<(Survey, Vec<Problem>), SurveyError> {
        let color = color.or(self.owner()).ok_or(SurveyError::NoColor)?;
        let mut problems = Vec::new();
        for Studied {
            way,
            moves,
            chapter,
            ..
        } in self.positions.values().filter(|found| found.turn == color)
        {
            let examples = Vec::from_iter(Some(chapter.clone()).filter(|name| !name.is_empty()));
            problems.extend(moves.iter().map(|&played| {
                problem(
                    way.clone(),
                    PlayedMove {
                        played,
                        games: 1,
                        examples: examples.clone(),
                    },
                )
            }));
        }
        problems.sort_by_key(|problem| problem.position.moves.len());
        let own = |position: &Chess| {
            let moves = self
                .positions
                .get(&PositionKey::of(position))
                .into_iter()
                .flat_map(|found| &found.moves);
            moves.map(|&played| (played, 1.0)).collect()
        };
        let (_, holes) = coverage::holes(&[color], HOLES, people::moves_in, own);
        Ok((
            Survey {
                chapters: self.chapters,
                distinct_moves: problems.len() as u64,
                holes,
                ..Survey::default()
            },
            problems,
        ))
    }

    /// A repertoire branches where the opponent moves.
    fn owner(&self) -> Option<Color> {
        let forks = |color| {
            self.positions
                .values()
                .filter(|found| found.turn == color && found.moves.len() > 1)
                .count()
        };
        Color::ALL
            .into_iter()
            .find(|&color| 3 * forks(color) < forks(!color))
    }
}
