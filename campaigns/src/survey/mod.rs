//! What a review can tell without a search, and the moves that it will search.
//!
//! The command feeds a [`Surveyor`] from files, and the coordinator from a book's sources.

mod rival;
mod study;
mod tree;

use std::{cmp::Reverse, collections::HashMap};

use evobook_book::{
    archive::{Filter, GameId, KeptGame},
    coverage::Hole,
    people,
    repertoire::Repertoire,
};
use evobook_game::{Move, Opening, Outcome, PositionKey, Wdl, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color, Position, san::SanPlus};

use self::study::Study;
pub use self::tree::Line;
use crate::{
    numbers::count,
    parts::{Invalid, MAX_PROBLEMS, PlayedMove, Problem, within},
};

const MAX_GAMES: usize = 200_000;
const EXAMPLES: usize = 5;
const EXITS: usize = 10;
/// Moves that were played once are searched too, for as long as there are fewer than this in all.
const MIN_MOVES: usize = 1_000;
/// A move with so many games is always searched deeply.
const FREQUENT_GAMES: u64 = 8;

/// How much is searched.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Extent {
    /// How many plies of each game are read.
    pub plies: usize,
    /// How many moves are searched: the most played, and among equals the earliest.
    /// Without a number, every repeated move is.
    pub moves: Option<usize>,
    /// Whether the moves are a [rival's](rival) likely ones, with those that lead to them.
    pub is_against_a_rival: bool,
}

/// The book that a player leaves.
pub struct Reference<'a> {
    pub name: String,
    pub moves: &'a dyn Fn(&Chess) -> Vec<(Move, f64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub player: Option<String>,
    pub reviewed_games: u64,
    pub chapters: u64,
    /// The player's different moves, searched or not.
    pub distinct_moves: u64,
    #[serde(default)]
    pub moves_to_search: u64,
    /// This many of the first moves to search are searched deeply, whatever a brief search says.
    #[serde(default)]
    pub frequent_moves: u64,
    /// The most played lines with each colour.
    pub plays: Vec<Line>,
    pub reference: String,
    pub exits: Vec<Exit>,
    /// The lines in which the player scores badly, the worst first.
    pub lines: Vec<Line>,
    /// The holes of a study.
    pub holes: Vec<Hole>,
}

/// A player's first move that the reference does not have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub fen: String,
    pub moves: String,
    pub color: String,
    pub played: String,
    /// The reference's move, or `None` where the reference has ended.
    pub book_move: Option<String>,
    pub games: u64,
    pub score: f64,
}

/// All that a review needs before its searches.
pub struct Surveyed {
    pub survey: Survey,
    /// The content of the blob of the moves to search.
    pub problems: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum SurveyError {
    #[error("{0}")]
    Extent(Invalid),
    #[error("say whose games to review: --player NAME")]
    NoPlayer,
    #[error("cannot tell whose repertoire this study is: give --color white or black")]
    NoColor,
    #[error("a review takes at most {} games: choose some with --since", count(MAX_GAMES as u64))]
    TooManyGames,
    #[error("there is nothing to review: no game from the standard start passes, and no study")]
    Nothing,
    #[error("the rival has repeated no move with that colour, so there is no habit to prepare for")]
    NoHabit,
}

pub struct Surveyor {
    extent: Extent,
    /// The filter's colour is the one to review, in a study too.
    filter: Filter,
    /// The player's name, as the games spell it.
    player: Option<String>,
    /// Games that came with no player. They wait for [`assign_to`](Self::assign_to).
    unassigned: Vec<KeptGame>,
    games: Vec<OwnGame>,
    study: Study,
}

struct OwnGame {
    pub color: Color,
    pub outcome: Outcome,
    pub moves: Vec<Move>,
    date: String,
    label: String,
    id: Option<GameId>,
}

impl Default for Extent {
    fn default() -> Extent {
        Extent {
            plies: 24,
            moves: None,
            is_against_a_rival: false,
        }
    }
}

impl Reference<'_> {
    pub fn masters() -> Reference<'static> {
        Reference {
            name: "master practice".into(),
            moves: &people::moves_in,
        }
    }
}

impl Extent {
    pub fn against_a_rival() -> Extent {
        Extent {
            is_against_a_rival: true,
            ..Extent::default()
        }
    }

    fn check(&self) -> Result<(), Invalid> {
        within("the number of plies", self.plies, 1..=100)?;
        let moves = 1..=MAX_PROBLEMS;
        within(
            "the number of moves to search",
            self.moves.unwrap_or(1),
            moves,
        )
    }
}

impl Surveyed {
    fn new(mut survey: Survey, problems: &[Problem]) -> Surveyed {
        let frequent = problems
            .iter()
            .take_while(|problem| games_of(problem) >= FREQUENT_GAMES);
        survey.frequent_moves = frequent.count() as u64;
        survey.moves_to_search = problems.len() as u64;
        let problems = serde_json::to_vec(problems).expect("plain data");
        Surveyed { survey, problems }
    }

    /// Surveys the moves of a repertoire that no search has judged. It gives `None` if there are none.
    pub fn of_a_repertoire(repertoire: &Repertoire) -> Option<Surveyed> {
        let mut problems = Vec::new();
        for step in repertoire.unsearched().take(MAX_PROBLEMS) {
            let mut line = Vec::from_iter(repertoire.line(step).into_iter().map(Move::from));
            let played = line.pop()?;
            problems.push(problem(
                Opening::default().extended(line),
                PlayedMove::once(played),
            ));
        }
        let survey = Survey {
            distinct_moves: problems.len() as u64,
            ..Survey::default()
        };
        (!problems.is_empty()).then(|| Surveyed::new(survey, &problems))
    }
}

impl Surveyor {
    pub fn new(extent: Extent, filter: Filter) -> Result<Surveyor, SurveyError> {
        extent.check().map_err(SurveyError::Extent)?;
        Ok(Surveyor {
            extent,
            filter,
            player: None,
            unassigned: Vec::new(),
            games: Vec::new(),
            study: Study::default(),
        })
    }

    /// Takes a chapter, or a game of the player's from the standard start. The player is the filter's, or else the
    /// `owner` of the game's source. A game that a book keeps has an `id`.
    pub fn add(&mut self, game: &KeptGame, owner: Option<&str>, id: Option<GameId>) {
        let Some(outcome) = game.outcome else {
            self.study.add(game);
            return;
        };
        let Some(player) = self.filter.name().or(owner) else {
            if !self.has_too_many() {
                self.unassigned.push(game.clone());
            }
            return;
        };
        let Some(color) = game.color_of(player) else {
            return;
        };
        let is_wanted = self.filter.color.is_none_or(|wanted| wanted == color)
            && self.filter.passes(game)
            && game.start() == Chess::default();
        if !is_wanted || self.has_too_many() {
            return;
        }
        let label = if game.site.starts_with("https://") {
            game.site.clone()
        } else {
            let label = format!("{} – {} {outcome} {}", game.white, game.black, game.date);
            label.trim().to_owned()
        };
        let moves = game.main_line(self.extent.plies);
        self.player.get_or_insert_with(|| game.name(color).into());
        self.games.push(OwnGame {
            color,
            outcome,
            moves: moves.into_iter().map(Move::from).collect(),
            date: format!("{} {}", game.date, game.time),
            label,
            id,
        });
    }

    /// The games that came with no player turn out to be this one's.
    pub fn assign_to(&mut self, player: &str) {
        if self.has_too_many() {
            return;
        }
        for game in std::mem::take(&mut self.unassigned) {
            self.add(&game, Some(player), None);
        }
    }

    /// Whether there are too many games already, so that it is no use to read more.
    pub fn has_too_many(&self) -> bool {
        self.games.len() + self.unassigned.len() > MAX_GAMES
    }

    /// Makes the survey. Where there are both games and a study, the games are surveyed.
    pub fn finish(self, reference: &Reference) -> Result<Surveyed, SurveyError> {
        if !self.unassigned.is_empty() {
            return Err(SurveyError::NoPlayer);
        }
        if self.has_too_many() {
            return Err(SurveyError::TooManyGames);
        }
        let extent = self.extent;
        if extent.is_against_a_rival && self.games.is_empty() {
            return Err(SurveyError::NoHabit);
        }
        let (survey, mut problems) = if self.games.is_empty() && !self.study.is_empty() {
            self.study.survey(self.filter.color)?
        } else {
            self.survey_games(reference)
        };
        if problems.is_empty() {
            return Err(if extent.is_against_a_rival {
                SurveyError::NoHabit
            } else {
                SurveyError::Nothing
            });
        }
        problems.truncate(extent.moves.unwrap_or(MAX_PROBLEMS));
        Ok(Surveyed::new(survey, &problems))
    }

    fn survey_games(mut self, reference: &Reference) -> (Survey, Vec<Problem>) {
        self.games.sort_by(|one, other| other.date.cmp(&one.date));
        let (distinct_moves, mut problems) = self.own_moves();
        if self.extent.is_against_a_rival {
            problems.retain(|problem| games_of(problem) > 1);
            problems = rival::problems(&self.games, problems);
        }
        let exits = self.exits(reference);
        let (plays, lines) = tree::lines(&self.games);
        let survey = Survey {
            player: self.player,
            reviewed_games: self.games.len() as u64,
            distinct_moves,
            plays,
            reference: reference.name.clone(),
            exits,
            lines,
            ..Survey::default()
        };
        (survey, problems)
    }

    /// How many differ, and those to search. Transpositions count together.
    fn own_moves(&self) -> (u64, Vec<Problem>) {
        let mut made = Vec::new();
        for (index, game) in (0u32..).zip(&self.games) {
            for (ply, position) in game.own_turns() {
                made.push((
                    PositionKey::of(&position).short(),
                    game.moves[ply],
                    index,
                    ply as u8,
                ));
            }
        }
        made.sort_unstable();
        made.dedup_by_key(|&mut (key, played, game, _)| (key, played, game));
        let mut alike =
            Vec::from_iter(made.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)));
        alike.sort_by_key(|same| (Reverse(same.len()), same[0].3, same[0].2));
        let repeated = alike.partition_point(|same| same.len() > 1);
        let usual = repeated.clamp(MIN_MOVES, MAX_PROBLEMS);
        let problems = alike
            .iter()
            .take(self.extent.moves.unwrap_or(usual))
            .map(|same| {
                let (_, played, latest, ply) = same[0];
                let examples = same
                    .iter()
                    .take(EXAMPLES)
                    .map(|made| self.games[made.2 as usize].label.clone())
                    .collect();
                let position = Opening::default().extended(
                    self.games[latest as usize].moves[..ply.into()]
                        .iter()
                        .copied(),
                );
                problem(
                    position,
                    PlayedMove {
                        played,
                        games: same.len() as u64,
                        examples,
                        latest_game: self.games[latest as usize].id.map(|id| id.to_string()),
                        chance: 0.0,
                    },
                )
            });
        (alike.len() as u64, problems.collect())
    }

    fn exits(&self, reference: &Reference) -> Vec<Exit> {
        let mut found: HashMap<(PositionKey, Move), (Wdl, usize, usize)> = HashMap::new();
        for (index, game) in self.games.iter().enumerate() {
            let is_exit = |(ply, position): &(usize, Chess)| {
                (reference.moves)(position)
                    .iter()
                    .all(|known| known.0 != game.moves[*ply])
            };
            if let Some((ply, position)) = game.own_turns().find(is_exit) {
                let exit = found.entry((PositionKey::of(&position), game.moves[ply]));
                exit.or_insert((Wdl::default(), ply, index)).0 += game.outcome.into();
            }
        }
        let mut found = Vec::from_iter(found.into_values());
        found.sort_by_key(|&(wdl, ply, index)| (Reverse(wdl.games()), ply, index));
        let exit = |&(wdl, ply, index): &(Wdl, usize, usize)| {
            let game = &self.games[index];
            let (line, position) = Move::legal_line(&Chess::default(), &game.moves[..ply]);
            let san = |played: Move| {
                Some(SanPlus::from_move(position.clone(), played.legal_in(&position)?).to_string())
            };
            let book_move = (reference.moves)(&position)
                .into_iter()
                .max_by(|one, other| one.1.total_cmp(&other.1));
            Some(Exit {
                fen: notation::fen(&position),
                moves: notation::line(&Chess::default(), &line),
                color: game.color.to_string(),
                played: san(game.moves[ply])?,
                book_move: book_move.and_then(|(played, _)| san(played)),
                games: wdl.games(),
                score: wdl.score(game.color)?.share,
            })
        };
        found.iter().take(EXITS).filter_map(exit).collect()
    }
}

impl OwnGame {
    /// Each ply at which the player moved, with the position before it.
    fn own_turns(&self) -> impl Iterator<Item = (usize, Chess)> {
        let positions = self
            .moves
            .iter()
            .scan(Chess::default(), |position, played| {
                let before = position.clone();
                position.play_unchecked(played.legal_in(&before)?);
                Some(before)
            });
        positions
            .enumerate()
            .filter(|(_, position)| position.turn() == self.color)
    }
}

fn games_of(problem: &Problem) -> u64 {
    problem.played.as_ref().map_or(0, |made| made.games)
}

fn problem(position: Opening, played: PlayedMove) -> Problem {
    Problem {
        id: None,
        position,
        best: Vec::new(),
        avoid: Vec::new(),
        mate: None,
        played: Some(played),
    }
}
