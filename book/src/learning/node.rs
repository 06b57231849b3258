//! What a book has learned about one position, as it is stored.

use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::{Hash, Move, PositionKey};
use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use super::{analysis::Analysis, games::Games};
use crate::bot::Notes;

const USUAL_BYTES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub analysis: Analysis,
    pub games: Games,
    /// The moves that are known to lead here, each with its position. A change of this position's score goes to all.
    pub parents: Vec<(PositionKey, Move)>,
    /// The book's own games here when the weights last went into the history.
    pub recorded_at: u32,
    pub bot: Option<Box<Notes>>,
}

/// A node is hundreds of small numbers, and postcard's own vector would call `memcpy` for each.
struct ByteByByte(Vec<u8>);

impl Node {
    pub fn key(edition: u32, position: PositionKey) -> Vec<u8> {
        [edition.to_be_bytes().as_slice(), &position.0].concat()
    }

    pub(super) fn position_of(key: &[u8]) -> Result<PositionKey, StoreError> {
        let position = key.last_chunk().copied().map(PositionKey);
        position.ok_or_else(|| StoreError::damaged("a position", "short key"))
    }

    /// An empty node where the book knows nothing.
    pub fn load(
        store: &dyn Reader,
        edition: u32,
        position: PositionKey,
    ) -> Result<Node, StoreError> {
        Ok(Node::find(store, edition, position)?.unwrap_or_default())
    }

    pub(super) fn find(
        store: &dyn Reader,
        edition: u32,
        position: PositionKey,
    ) -> Result<Option<Node>, StoreError> {
        let stored = store.get(Space::Nodes, &Node::key(edition, position))?;
        stored.as_deref().map(Node::decode).transpose()
    }

    /// Every node of an edition, in key order.
    pub fn all(
        store: &dyn Reader,
        edition: u32,
    ) -> impl Iterator<Item = Result<(PositionKey, Node), StoreError>> + use<'_> {
        let pairs = store.iter(Space::Nodes, &edition.to_be_bytes(), &[]);
        pairs.map(|pair| {
            let (key, bytes) = pair?;
            Ok((Node::position_of(&key)?, Node::decode(&bytes)?))
        })
    }

    /// The nodes that [count as positions](Self::is_counted) of the book.
    pub fn all_counted(
        store: &dyn Reader,
        edition: u32,
    ) -> impl Iterator<Item = Result<(PositionKey, Node), StoreError>> + use<'_> {
        let all = Node::all(store, edition);
        all.filter(|found| !matches!(found, Ok((_, node)) if !node.is_counted()))
    }

    /// Whether it was searched for an answer, or has a game. Any other only links positions, or judges a move.
    pub fn is_counted(&self) -> bool {
        !self.analysis.candidates.is_empty() || self.games.has_counts() || self.bot.is_some()
    }

    pub fn encode(&self) -> Vec<u8> {
        serialize(self)
    }

    /// This node's term in the book's digest. What depends on the timing of generations stays out.
    pub fn digest(&self, position: PositionKey) -> u128 {
        if self.analysis == Analysis::default() && self.games.moves.is_empty() && self.bot.is_none()
        {
            return 0;
        }
        let games = self.games.moves.iter();
        let games = Vec::from_iter(games.map(|record| record.content()));
        let content = (position, &self.analysis, self.games.era, games);
        let mut bytes = serialize(&content);
        if let Some(notes) = &self.bot {
            bytes = postcard::to_extend(notes, bytes).expect("a node is plain data");
        }
        u128::from_le_bytes(Hash::of(&bytes).0.as_chunks().0[0])
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Node, StoreError> {
        postcard::from_bytes(bytes)
            .map_err(|error| StoreError::damaged("a position (run `evobook book rebuild`)", error))
    }
}

fn serialize(content: &impl Serialize) -> Vec<u8> {
    let bytes = ByteByByte(Vec::with_capacity(USUAL_BYTES));
    postcard::serialize_with_flavor(content, bytes).expect("a node is plain data")
}

impl Flavor for ByteByByte {
    type Output = Vec<u8>;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}
