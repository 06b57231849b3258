//! Requests that read a book, or have it searched.

use evobook_book::archive::FilterText;
use evobook_campaigns::survey::Extent;
use serde::{Deserialize, Serialize};

use crate::{PositionQuery, RepertoireQuery, SearchQuery};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListBooks;

/// Asks for one book. The default book always exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetBook(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetPosition(pub PositionQuery);

/// How far the book reaches beyond that position.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetProgress(pub PositionQuery);

/// What a bot needs of a position, which is quicker to give than all of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BotMoves(pub PositionQuery);

/// Keeps what a bot's engine has found in a position.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddLesson {
    pub position: PositionQuery,
    /// The bot's name in its games.
    pub bot: String,
    /// The move with which one of them went wrong.
    pub lost: Option<evobook_game::Move>,
    pub choices: Vec<(evobook_game::Move, evobook_game::Score)>,
}

/// Starts a campaign that searches the position. The operator decides who may ask.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grow(pub SearchQuery);

/// Stores the book as it stands in a Polyglot blob. With `as_player`, a player's book has only that player's moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PinBook {
    pub book: String,
    pub variety: Option<f64>,
    pub as_player: bool,
}

/// Stores in a blob the openings that are worth trying for a test set. The answer has the blob and their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpeningNominees {
    pub book: String,
    pub count: usize,
}

/// The survey of a book's games or chapters, and the blob of the moves to search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SurveyBook {
    pub book: String,
    pub filter: FilterText,
    pub extent: Extent,
}

/// Surveys the moves of a repertoire that no search has judged, if the caller may add such searches to its book.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SurveyRepertoire(pub RepertoireQuery);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RebuildBook(pub String);
