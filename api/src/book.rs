use evobook_book::{Training, archive::FilterText, history::Growth};
use evobook_campaigns::{
    GameRef,
    numbers::{counted, percent},
};
use evobook_game::{Limit, Move, Score, Wdl, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Position};

use crate::{ApiError, ImportedGame};

pub const DEFAULT_BOOK: &str = "main";
const MAX_QUERY_BYTES: usize = 16 << 10;

/// A position as a user gives it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PositionQuery {
    /// The book's name. An empty one stands for [`DEFAULT_BOOK`].
    pub book: String,
    /// The position to start from. An empty FEN stands for the standard start.
    pub fen: String,
    /// Played from `fen`, in SAN or UCI.
    pub moves: String,
    /// The variety to weigh the moves with. When it is absent, the book's own is used.
    pub variety: Option<f64>,
    /// With any condition, only the imported games that pass are counted.
    pub filter: FilterText,
    /// How many imported games to list.
    pub top_games: usize,
}

/// A position to have searched: its best moves, every listed one, and those to try.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchQuery {
    pub position: PositionQuery,
    /// The moves that the asker wants searched, in SAN or UCI.
    pub tried: Vec<String>,
    /// The limit for the search of each move. Only an author may give one.
    pub limit: Option<Limit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BotChoices {
    /// The moves that have a weight, with it.
    pub moves: Vec<(Move, f64)>,
    /// The moves with which a lost game went wrong.
    pub barred: Vec<Move>,
    /// Whether the book learns from a bot's games, and so may have a move long after the opening.
    pub has_bot: bool,
}

/// The engine whose scores a position has, and the limit of the book's games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BookEngine {
    pub name: String,
    pub limit: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PositionView {
    pub book: String,
    pub fen: String,
    /// The last named position on the way here.
    pub opening: Option<OpeningName>,
    #[serde(flatten)]
    pub wdl: Wdl,
    /// The engine that has searched the position, or `None` where nothing is searched.
    pub engine: Option<BookEngine>,
    /// The moves, sorted by weight and then by games.
    pub moves: Vec<MoveView>,
    /// The book's main line from this position, in SAN.
    pub main_line: Vec<String>,
    /// The imported games with the highest ratings.
    #[serde(default)]
    pub top_games: Vec<ImportedGame>,
    /// What the counts leave out, or mix.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpeningName {
    pub eco: String,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveView {
    pub uci: String,
    pub san: String,
    #[serde(flatten)]
    pub wdl: Wdl,
    pub games: u64,
    /// People's part of those games. `cluster` has the other part.
    pub people: Wdl,
    pub cluster: Wdl,
    /// The short games in which the book has made it. They move its Expected, and are in none of the counts above.
    pub short_games: u64,
    /// The probability that the book plays it.
    pub weight: f64,
    /// The mover's share of the points in those games, and its 95% half-width.
    pub score: Option<f64>,
    pub score95: Option<f64>,
    /// The best score that is known below it, for the mover, and in SAN the moves that are expected to follow.
    pub search: Option<Score>,
    pub line: Vec<String>,
    /// What it will score for the mover, and the 95% interval of that.
    pub expected: Option<f64>,
    pub expected_low: Option<f64>,
    pub expected_high: Option<f64>,
    /// A copy of `expected`.
    pub value: Option<f64>,
    /// One sentence that says why the move has its weight.
    pub why: Option<String>,
    pub average_rating: Option<u32>,
    pub last_game: Option<GameRef>,
    /// The id of one, where games were asked for.
    pub imported_game: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BookStats {
    pub name: String,
    pub games: u64,
    pub imported_games: u64,
    pub positions: u64,
    /// A digest that changes exactly when the book's content does.
    pub digest: String,
    pub generation: u32,
    pub era: u32,
    pub training: Option<Training>,
    /// The player whose games the book holds.
    pub player: Option<String>,
    pub owner: Option<String>,
    #[serde(default)]
    pub private: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BookList {
    pub books: Vec<BookStats>,
}

/// How well a book meets what people play.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BookProgress {
    /// How many answers the book has in an average game, measured on games that no book learns from.
    /// It is `None` from a position that few of those games reach.
    pub answers_per_game: Option<f64>,
    /// The ply of the deepest answer that one game in 200 reaches, in the lines that it is grown for.
    pub depth: usize,
    /// The latest changes of a much-met favourite move, the newest first.
    pub changes: Vec<Overtaking>,
    pub by_results: ResultsEffect,
}

/// What results have changed in the searched positions that one game in 200 reaches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ResultsEffect {
    /// The number of those positions that have more than one sound move.
    pub choices: usize,
    /// The number of those positions whose favourite would be another move without the games.
    pub changed: usize,
    /// The changed positions that are met most often.
    pub examples: Vec<Preference>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preference {
    /// The line that leads to the position. It and the two moves below are in numbered SAN.
    pub after: String,
    pub with_results: String,
    pub without_results: String,
    /// The Expected of those two moves.
    pub expected: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overtaking {
    /// The last generation in which the old favourite is known to have led.
    pub generation: u32,
    /// The line that leads to the position. It and the moves below are in numbered SAN.
    pub after: String,
    pub new: String,
    pub old: String,
}

/// How one position's weights, and the book's size, changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evolution {
    pub weights: Vec<GenerationWeights>,
    pub growth: Vec<Growth>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenerationWeights {
    pub generation: u32,
    pub games: u32,
    /// Each candidate of that generation in SAN, with its weight.
    pub weights: Vec<(String, f32)>,
}

impl SearchQuery {
    pub fn usual(position: PositionQuery) -> SearchQuery {
        SearchQuery {
            position,
            tried: Vec::new(),
            limit: None,
        }
    }
}

impl MoveView {
    /// Expected, and the greater of its two margins.
    pub fn expected_with_margin(&self) -> Option<(f64, f64)> {
        let mean = self.expected?;
        Some((
            mean,
            f64::max(mean - self.expected_low?, self.expected_high? - mean),
        ))
    }
}

impl PositionView {
    /// The sentences that name the engine and the limit, and the games that no column shows.
    pub fn provenance(&self) -> Option<String> {
        let BookEngine { name, limit } = self.engine.as_ref()?;
        if self.moves.iter().all(|found| found.expected.is_none()) {
            return Some(format!("Search is by {name}."));
        }
        let short_games = match self.moves.iter().map(|found| found.short_games).sum() {
            0 => String::new(),
            games => format!(" It also rests on {}.", counted(games, "short game")),
        };
        Some(format!(
            "Search is by {name}, and Expected is for its games at {limit}.{short_games}"
        ))
    }
}

impl PositionQuery {
    /// The start, the moves from it, and the position that they reach.
    pub fn parse(&self) -> Result<(Chess, Vec<shakmaty::Move>, Chess), ApiError> {
        if self.fen.len() + self.moves.len() > MAX_QUERY_BYTES {
            return Err(ApiError::Invalid(format!(
                "a position and its moves take at most {MAX_QUERY_BYTES} bytes"
            )));
        }
        let start = match self.fen.trim() {
            "" | "startpos" => Chess::default(),
            fen => evobook_game::epd::parse_position(fen).map_err(ApiError::invalid)?,
        };
        let moves = notation::parse_moves(&start, &self.moves).map_err(ApiError::invalid)?;
        let mut position = start.clone();
        for &legal in moves.iter() {
            position.play_unchecked(legal);
        }
        Ok((start, moves, position))
    }
}

impl BookProgress {
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(answers) = self.answers_per_game {
            sentences.push(format!(
                "Against lichess games that it never saw, it answers {answers:.1} moves a game."
            ));
        }
        sentences.push(format!("Its main lines reach ply {}.", self.depth));
        let ResultsEffect {
            choices,
            changed,
            examples,
        } = &self.by_results;
        if *choices > 0 {
            sentences.push(format!(
                "Results have changed {changed} of the {choices} choices that it meets most."
            ));
        }
        for example in examples {
            let [higher, lower] = example.expected.map(percent);
            sentences.push(format!(
                "They put {} ({higher}) ahead of {} ({lower}){}.",
                example.with_results,
                example.without_results,
                place(&example.after)
            ));
        }
        if let Some(change) = self.changes.first() {
            let generation = change.generation;
            let place = place(&change.after);
            sentences.push(format!("Since generation {generation}, {change}{place}."));
        }
        sentences
    }
}

fn place(after: &str) -> String {
    if after.is_empty() {
        String::new()
    } else {
        format!(" after {after}")
    }
}

impl std::fmt::Display for Overtaking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} overtook {}", self.new, self.old)
    }
}
