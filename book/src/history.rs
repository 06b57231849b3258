//! How a book and the weights in its much-played positions changed over the generations.
//!
//! A point is kept each time the games have grown by a few percent, so a series has a length
//! logarithmic in them.

use evobook_book_store::{Batch, Reader, Space, StoreError};
use evobook_game::{Move, PositionKey};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Summary,
    learning::{Node, Weighed},
};

/// A position has a history once the learner has had it this often.
const MUCH_PLAYED: u32 = 10;
/// The growth series stands where a position with this key would.
const GROWTH_KEY: PositionKey = PositionKey([0; 16]);

/// The candidates of one position at the end of one generation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub generation: u32,
    /// The book's own games in the position, whole and short, in that generation's era.
    pub games: u32,
    pub weights: Vec<(Move, f32)>,
}

/// The learned layer's size at the end of one generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Growth {
    pub generation: u32,
    pub games: u64,
    pub positions: u64,
}

pub fn weights(
    store: &dyn Reader,
    book: &Summary,
    position: PositionKey,
) -> Result<Vec<Weights>, StoreError> {
    series(store, book, position)
}

pub fn growth(store: &dyn Reader, book: &Summary) -> Result<Vec<Growth>, StoreError> {
    let mut points: Vec<Growth> = series(store, book, GROWTH_KEY)?;
    if book.recorded_at < book.learned_games {
        points.push(Growth::of(book));
    }
    Ok(points)
}

/// A new era starts the count of games again.
pub(crate) fn is_due(book: &Summary, node: &Node) -> bool {
    let games = node.games.own_games(book.era);
    let next = node.recorded_at.saturating_add(4 + node.recorded_at / 20);
    games >= MUCH_PLAYED && (games > next || games < node.recorded_at)
}

pub(crate) fn record_weights(
    batch: &mut Batch,
    book: &Summary,
    position: PositionKey,
    node: &mut Node,
    moves: &[Weighed],
) {
    let games = node.games.own_games(book.era);
    node.recorded_at = games;
    let weights = moves
        .iter()
        .map(|found| (found.played, found.weight as f32))
        .collect();
    put(
        batch,
        book,
        position,
        &Weights {
            generation: book.generation,
            games,
            weights,
        },
    );
}

pub(crate) fn record_growth(batch: &mut Batch, book: &mut Summary) {
    if book.learned_games > book.recorded_at + book.recorded_at / 25 {
        book.recorded_at = book.learned_games;
        put(batch, book, GROWTH_KEY, &Growth::of(book));
    }
}

impl Growth {
    fn of(book: &Summary) -> Growth {
        Growth {
            generation: book.generation,
            games: book.learned_games,
            positions: book.learned_positions,
        }
    }
}

fn put(batch: &mut Batch, book: &Summary, position: PositionKey, point: &impl Serialize) {
    let key = [
        Node::key(book.edition, position),
        book.generation.to_be_bytes().into(),
    ]
    .concat();
    batch.put(
        Space::History,
        key,
        postcard::to_stdvec(point).expect("plain data"),
    );
}

fn series<T: DeserializeOwned>(
    store: &dyn Reader,
    book: &Summary,
    position: PositionKey,
) -> Result<Vec<T>, StoreError> {
    let decode = |bytes: Vec<u8>| {
        postcard::from_bytes(&bytes).map_err(|error| StoreError::damaged("a book's history", error))
    };
    store
        .iter(Space::History, &Node::key(book.edition, position), &[])
        .map(|pair| decode(pair?.1))
        .collect()
}
