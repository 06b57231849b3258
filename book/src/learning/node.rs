use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::{Hash, Move, PositionKey, Score, Wdl};
use serde::{Deserialize, Serialize};

/// What a book has learned about one position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Node {
    /// The era that the tallies belong to. A node moves on to the book's when it is next written.
    pub era: u32,
    /// How many times it has been searched again, deeper.
    pub level: u8,
    /// Sorted by move.
    pub edges: Vec<Edge>,
    /// The learner's games here when the weights last went into the history.
    pub recorded_at: u32,
    /// The engine's best moves for an opponent, each with its loss in centipawns.
    #[serde(skip)]
    pub replies: Vec<(Move, u16)>,
    /// Candidates that the last deeper search left out, so that their priors are only upper bounds.
    #[serde(skip)]
    pub bounded: Vec<Move>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub played: Move,
    /// Every game counted here, in any era and role.
    pub wdl: Wdl,
    /// Present exactly when the move is a candidate.
    pub prior: Option<Prior>,
    pub(super) stats: [MoveStats; 2],
    /// The ledger's number for the latest of those games.
    pub last_game: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prior {
    pub value: u16,
    pub score: Score,
}

/// Who made a move in a training game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mover {
    /// The learner.
    Chosen,
    /// Its opponent.
    Met,
}

/// Values are in fixed point and for the mover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MoveStats {
    pub games: u32,
    pub fitness: u64,
    /// The value of the position after the move, when a result last passed this way.
    pub backed: Option<u16>,
}

impl Node {
    pub fn key(edition: u32, position: PositionKey) -> Vec<u8> {
        [edition.to_be_bytes().as_slice(), &position.0].concat()
    }

    pub fn load(
        store: &dyn Reader,
        edition: u32,
        position: PositionKey,
    ) -> Result<Option<Node>, StoreError> {
        store
            .get(Space::Nodes, &Node::key(edition, position))?
            .map(|bytes| Node::decode(&bytes))
            .transpose()
    }

    /// Every node of an edition that has an edge, in key order.
    pub fn all(
        store: &dyn Reader,
        edition: u32,
    ) -> impl Iterator<Item = Result<(PositionKey, Node), StoreError>> + use<'_> {
        let nodes = store
            .iter(Space::Nodes, &edition.to_be_bytes(), &[])
            .map(|pair| {
                let (key, bytes) = pair?;
                let position = key
                    .last_chunk()
                    .ok_or_else(|| StoreError::damaged("a position", "short key"))?;
                Ok((PositionKey(*position), Node::decode(&bytes)?))
            });
        nodes.filter(|found| !matches!(found, Ok((_, Node { edges, .. })) if edges.is_empty()))
    }

    fn decode(bytes: &[u8]) -> Result<Node, StoreError> {
        let whole = postcard::take_from_bytes(bytes).and_then(|(mut node, rest): (Node, _)| {
            if !rest.is_empty() {
                (node.replies, node.bounded) = postcard::from_bytes(rest)?;
            }
            Ok(node)
        });
        whole.map_err(|error| StoreError::damaged("a position (run `evobook book rebuild`)", error))
    }

    /// Format 1's nodes end before the replies.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(self, &self.replies, &self.bounded)).expect("a node is plain data")
    }

    /// This node's term in the book's digest. What only steers the searches, or depends on timing, stays out.
    pub fn digest(&self, position: PositionKey) -> u128 {
        let edges: Vec<_> = self
            .edges
            .iter()
            .map(|edge| (edge.played, edge.wdl, edge.prior, edge.stats))
            .collect();
        let content = postcard::to_stdvec(&(position, self.era, self.level, edges))
            .expect("a node is plain data");
        u128::from_le_bytes(Hash::of(&content).0.as_chunks().0[0])
    }

    pub fn edge(&self, played: Move) -> Option<&Edge> {
        self.edges.iter().find(|edge| edge.played == played)
    }

    pub fn edge_mut(&mut self, played: Move) -> &mut Edge {
        let index = self.edges.partition_point(|edge| edge.played < played);
        if self
            .edges
            .get(index)
            .is_none_or(|edge| edge.played != played)
        {
            self.edges.reserve_exact(1);
            self.edges.insert(
                index,
                Edge {
                    played,
                    wdl: Wdl::default(),
                    prior: None,
                    stats: Default::default(),
                    last_game: 0,
                },
            );
        }
        &mut self.edges[index]
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.prior.is_some())
    }

    pub fn games(&self, mover: Mover) -> u32 {
        self.edges
            .iter()
            .fold(0, |sum, edge| sum.saturating_add(edge.stats(mover).games))
    }
}

impl Edge {
    pub fn stats(&self, mover: Mover) -> &MoveStats {
        &self.stats[mover as usize]
    }

    pub fn stats_mut(&mut self, mover: Mover) -> &mut MoveStats {
        &mut self.stats[mover as usize]
    }
}

impl Mover {
    pub fn other(self) -> Mover {
        if self == Mover::Chosen {
            Mover::Met
        } else {
            Mover::Chosen
        }
    }
}

impl MoveStats {
    pub fn add(&mut self, fitness: f64) {
        if let Some(games) = self.games.checked_add(1) {
            self.games = games;
            self.fitness += u64::from(to_fixed(fitness));
        }
    }

    pub fn mean_fitness(&self) -> Option<f64> {
        (self.games > 0).then(|| self.fitness as f64 / f64::from(self.games) / f64::from(u16::MAX))
    }
}

pub(crate) fn to_fixed(value: f64) -> u16 {
    (value * f64::from(u16::MAX)).round() as u16
}

pub(crate) fn from_fixed(value: u16) -> f64 {
    f64::from(value) / f64::from(u16::MAX)
}
