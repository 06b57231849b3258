//! How far a book answers an opponent: it plays each colour, and the other side's moves are drawn by how often
//! they were played, until either has no move.

use std::{collections::BTreeMap, convert::Infallible};

use evobook_game::{Move, PositionKey, Rng, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color, Position};

/// No game is followed for more plies than this.
pub const PLIES: usize = 60;

/// The moves of a file of games, in eight bytes each: 48 bits of the position's key, and the move.
pub struct Played(Vec<u64>);

/// A position in which the book is to move.
#[derive(Clone)]
pub struct Visit {
    pub position: Chess,
    /// The likeliest way to the position.
    pub line: Vec<shakmaty::Move>,
    /// The share of all games, as many with each of the book's colours, that reach it at this ply.
    pub reach: f64,
    line_reach: f64,
}

/// A position in which the book runs out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hole {
    /// The line that leads to the hole, in numbered SAN.
    pub moves: String,
    pub fen: String,
    pub share: f64,
}

impl Played {
    pub fn row(position: &Chess, played: shakmaty::Move) -> u64 {
        PositionKey::of(position).short() << 16 | u64::from(Move::from(played).0)
    }

    pub fn new(mut rows: Vec<u64>) -> Played {
        rows.sort_unstable();
        Played(rows)
    }

    /// Each move that was played in the position, with its number of games.
    pub fn moves(&self, position: &Chess) -> Vec<(Move, f64)> {
        let key = PositionKey::of(position).short() << 16;
        let [first, end] = [
            self.0.partition_point(|&row| row < key),
            self.0.partition_point(|&row| row <= key | 0xffff),
        ];
        self.0[first..end]
            .chunk_by(u64::eq)
            .map(|same| (Move(same[0] as u16), same.len() as f64))
            .collect()
    }
}

/// Asks `book` for its weighted moves wherever it is to move, and returns the answers that it gives in a game.
///
/// Of the positions with less than `least_reach`, only a fair sample is followed. With 0 the result is exact.
pub fn walk<E>(
    start: &Chess,
    sides: &[Color],
    least_reach: f64,
    opponent: impl Fn(&Chess) -> Vec<(Move, f64)>,
    mut book: impl FnMut(&Visit) -> Result<Vec<(Move, f64)>, E>,
) -> Result<f64, E> {
    let mut answers = 0.0;
    let reach = 1.0 / sides.len() as f64;
    for &side in sides {
        let mut layer = vec![Visit {
            position: start.clone(),
            line: Vec::new(),
            reach,
            line_reach: reach,
        }];
        for _ in 0..PLIES {
            let mut next = BTreeMap::new();
            for visit in &layer {
                let is_ours = visit.position.turn() == side;
                let moves = if is_ours {
                    book(visit)?
                } else {
                    opponent(&visit.position)
                };
                if visit.spread(&moves, &mut next) && is_ours {
                    answers += visit.reach;
                }
            }
            let is_followed = |(key, visit): &(PositionKey, Visit)| {
                Rng::stream(key.short(), 0).fraction() * least_reach <= visit.reach
            };
            let followed = next.into_iter().filter(is_followed);
            layer = followed
                .map(|(_, visit)| Visit {
                    reach: visit.reach.max(least_reach),
                    ..visit
                })
                .collect();
        }
    }
    Ok(answers)
}

/// The exact answers in a game from the standard start, and the `most` holes that are met most often.
pub fn holes(
    sides: &[Color],
    most: usize,
    opponent: impl Fn(&Chess) -> Vec<(Move, f64)>,
    book: impl Fn(&Chess) -> Vec<(Move, f64)>,
) -> (f64, Vec<Hole>) {
    let mut holes: BTreeMap<PositionKey, Visit> = BTreeMap::new();
    let Ok(answers) = walk(&Chess::default(), sides, 0.0, opponent, |visit| {
        let moves = book(&visit.position);
        if moves.is_empty() && !visit.position.is_game_over() {
            let hole = holes.entry(PositionKey::of(&visit.position));
            hole.and_modify(|hole| hole.reach += visit.reach)
                .or_insert_with(|| visit.clone());
        }
        Ok::<_, Infallible>(moves)
    });
    let mut holes = Vec::from_iter(holes.into_values());
    holes.sort_by(|one, other| other.reach.total_cmp(&one.reach));
    let shown = holes.iter().take(most).map(|hole| Hole {
        moves: notation::line(&Chess::default(), &hole.line),
        fen: notation::fen(&hole.position),
        share: hole.reach,
    });
    (answers, shown.collect())
}

impl Visit {
    /// Passes its reach on by `moves`, and tells whether any could be made.
    fn spread(&self, moves: &[(Move, f64)], next: &mut BTreeMap<PositionKey, Visit>) -> bool {
        let weighted = moves.iter().filter(|&&(_, weight)| weight > 0.0);
        let legal: Vec<_> = weighted
            .filter_map(|&(played, weight)| Some((played.legal_in(&self.position)?, weight)))
            .collect();
        let total: f64 = legal.iter().map(|(_, weight)| weight).sum();
        for &(played, weight) in &legal {
            let mut position = self.position.clone();
            position.play_unchecked(played);
            let unreached = |position| Visit {
                position,
                line: Vec::new(),
                reach: 0.0,
                line_reach: 0.0,
            };
            let child = next
                .entry(PositionKey::of(&position))
                .or_insert_with(|| unreached(position));
            child.reach += self.reach * weight / total;
            let line_reach = self.line_reach * weight / total;
            if line_reach >= child.line_reach {
                child.line = [&self.line[..], &[played]].concat();
                child.line_reach = line_reach;
            }
        }
        !legal.is_empty()
    }
}
