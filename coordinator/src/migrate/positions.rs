//! The learned positions in a baseline of format 2, whose searches and games are no longer in the ledger.

use std::collections::HashSet;

use evobook_book::learning::{AdoptedMove, AdoptedPosition, BookWriter};
use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Score, Wdl};
use serde::Deserialize;
use shakmaty::Chess;

/// The writer holds no more changes than those of so many positions.
const POSITIONS_A_FLUSH: usize = 20_000;

/// The fields after these only steered the searches.
#[derive(Deserialize)]
struct Node {
    era: u32,
    /// Each level was searched four times as long.
    level: u8,
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    played: Move,
    wdl: Wdl,
    /// A value that the old rule had made of the score, and the score.
    prior: Option<(u16, Score)>,
    /// The statistics of the learner's games, and those of its opponents' games.
    stats: [Stats; 2],
    last_game: u64,
}

#[derive(Deserialize)]
struct Stats {
    games: u32,
    /// The sum of the games' values, with 65,535 for a point.
    fitness: u64,
    _backed_up: Option<u16>,
}

/// `first_effort` is that of the book's first search of a position.
pub fn read(key: &[u8], bytes: &[u8], first_effort: u32) -> Result<AdoptedPosition, StoreError> {
    let damaged = |cause: &dyn std::fmt::Display| StoreError::damaged("a pruned position", cause);
    let key = PositionKey(key.try_into().map_err(|error| damaged(&error))?);
    let (node, _): (Node, _) = postcard::take_from_bytes(bytes).map_err(|error| damaged(&error))?;
    let mut moves = Vec::new();
    for edge in node.edges {
        let [own, met] = edge.stats;
        let mean = own.fitness as f64 / f64::from(u16::MAX) / f64::from(own.games.max(1));
        moves.push(AdoptedMove {
            played: edge.played,
            search: edge.prior.map(|(_, score)| score),
            wdl: edge.wdl,
            last_game: edge.last_game,
            own_games: (own.games, mean),
            met: met.games,
        });
    }
    Ok(AdoptedPosition {
        key,
        era: node.era,
        effort: first_effort.saturating_mul(4u32.saturating_pow(node.level.into())),
        moves,
    })
}

/// A position on the way from the start.
struct Visit {
    key: PositionKey,
    /// The move that led here.
    played: Move,
    later: Vec<(Move, Chess)>,
    /// The answers here and below, for the side to move and for the other.
    own_answers: u32,
    other_answers: u32,
}

/// The old positions did not know which others lead to them, nor how many answers follow them, so this walks the
/// book from the start.
pub fn link(
    book: &mut BookWriter,
    searched: &HashSet<u64>,
    mut tell: impl FnMut(usize),
) -> Result<(), StoreError> {
    let mut seen = HashSet::new();
    let mut way: Vec<Visit> = Vec::new();
    let mut next = Some((Move(0), Chess::default()));
    let mut linked = 0;
    loop {
        if let Some((played, position)) = next {
            let key = PositionKey::of(&position);
            if seen.insert(key.short()) {
                let has_answer = searched.contains(&key.short());
                way.push(Visit {
                    key,
                    played,
                    later: book.learn().link_adopted(&position, searched)?,
                    own_answers: has_answer.into(),
                    other_answers: 0,
                });
                linked += usize::from(has_answer);
                if seen.len().is_multiple_of(POSITIONS_A_FLUSH) {
                    book.flush()?;
                    tell(linked);
                }
            }
        } else if let Some(done) = way.pop()
            && let Some(parent) = way.last_mut()
        {
            parent.own_answers += done.other_answers;
            parent.other_answers += done.own_answers;
            book.learn()
                .adopt_preparation(parent.key, done.played, done.other_answers)?;
        }
        let Some(last) = way.last_mut() else {
            return book.flush();
        };
        next = last.later.pop();
    }
}
