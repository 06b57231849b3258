//! The random choices in a game. Audits repeat them on other machines, so they use integers only.

use std::sync::{Arc, atomic::AtomicBool};

use evobook_game::{
    Move, PositionKey, Referee, Rng,
    job::{Book, Game, Line, TaskFailure},
    polyglot,
    slice::Slice,
};

use crate::{host::Host, player::Go};

/// A side's book, in the course of one game.
pub(super) enum OpenBook {
    None,
    Learning {
        slice: Slice,
        plies: usize,
    },
    Polyglot {
        book: Arc<polyglot::Book>,
        had_move: bool,
    },
}

impl OpenBook {
    pub fn open(
        book: Option<Book>,
        host: &Host,
        stop: &AtomicBool,
    ) -> Result<OpenBook, TaskFailure> {
        Ok(match book {
            None => OpenBook::None,
            Some(Book::Learning { slice, plies }) => OpenBook::Learning {
                slice: host.blobs.slice(slice, stop)?,
                plies: plies.into(),
            },
            Some(Book::Polyglot(hash)) => OpenBook::Polyglot {
                book: host.blobs.polyglot(hash, stop)?,
                had_move: true,
            },
        })
    }

    /// The book's move, `ply` plies after the opening.
    pub fn choose(&mut self, referee: &Referee, ply: usize, rng: &mut Rng) -> Option<Move> {
        let position = referee.position();
        match self {
            OpenBook::None => None,
            OpenBook::Learning { slice, plies } => {
                let is_playable = |played: Move| {
                    played
                        .legal_in(position)
                        .is_some_and(|legal| !referee.would_repeat(legal))
                };
                let choice = (ply < *plies)
                    .then(|| slice.choose(PositionKey::of(position), rng, is_playable))
                    .flatten();
                if choice.is_none() {
                    *self = OpenBook::None;
                }
                choice
            }
            OpenBook::Polyglot { book, had_move } => {
                let moves = book.moves(position);
                let weight = |&(legal, weight): &(_, u16)| {
                    if referee.would_repeat(legal) {
                        0
                    } else {
                        weight.into()
                    }
                };
                let choice = rng.weighted(&moves.iter().map(weight).collect::<Vec<_>>());
                *had_move = choice.is_some();
                choice.map(|index| moves[index].0.into())
            }
        }
    }

    /// Whether its side is still in book, `ply` plies after the opening.
    pub fn is_in_use(&self, ply: usize) -> bool {
        match *self {
            OpenBook::None => false,
            OpenBook::Learning { plies, .. } => ply < plies,
            OpenBook::Polyglot { had_move, .. } => had_move,
        }
    }
}

/// Neighbours stay different in whatever range an engine takes its seed from.
pub(super) fn engine_seed(game: &Game, color: shakmaty::Color) -> Option<u64> {
    game.vary
        .then(|| (Rng::stream(game.seed, 2).next_u64() >> 1) + u64::from(color.is_black()))
}

/// A node limit moved by up to 20% either way.
pub(super) fn vary(go: Go, rng: &mut Rng) -> Go {
    let Go::Nodes(nodes) = go else { return go };
    Go::Nodes((nodes - nodes / 5).saturating_add(rng.below(nodes / 5 * 2 + 1)))
}

/// One of the lines, by softmax over their scores; the first when `temperature` is 0.
pub(super) fn wander<'a>(lines: &'a [Line], temperature: u16, rng: &mut Rng) -> &'a Line {
    /// 65,536 times e to the power of -1/16.
    const STEP: u64 = 61_565;
    let scores = || {
        lines
            .iter()
            .map(|line| line.score.map(|score| score.centipawns()))
    };
    let Some(best) = scores().flatten().max().filter(|_| temperature > 0) else {
        return &lines[0];
    };
    let weight = |score: i32| {
        let steps =
            (16 * best.abs_diff(score) + u32::from(temperature / 2)) / u32::from(temperature);
        (0..steps.min(400)).fold(1 << 32, |weight, _| (weight * STEP) >> 16)
    };
    let weights: Vec<_> = scores().map(|score| score.map_or(0, weight)).collect();
    &lines[rng.weighted(&weights).unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use evobook_game::Score;

    use super::*;

    #[test]
    fn wandering_follows_the_softmax() {
        let scores = [
            Some(Score::Cp(30)),
            Some(Score::Cp(20)),
            Some(Score::Cp(0)),
            Some(Score::Mate(-1)),
            None,
        ];
        let lines: Vec<_> = (0..)
            .zip(scores)
            .map(|(depth, score)| Line {
                moves: Vec::new(),
                score,
                depth,
            })
            .collect();
        let mut rng = Rng::new(1);
        let mut counts = [0_u32; 5];
        for _ in 0..20_000 {
            counts[usize::from(wander(&lines, 10, &mut rng).depth)] += 1;
        }
        // 1 : 1/e : 1/e³.
        for (count, expected) in counts.into_iter().zip([14_108, 5_190, 702, 0, 0]) {
            assert!(
                count.abs_diff(expected) <= 3 * expected.isqrt(),
                "{counts:?}"
            );
        }
        assert!((0..100).all(|_| wander(&lines, 0, &mut rng).depth == 0));
    }

    #[test]
    fn node_limits_vary_by_a_fifth() {
        let mut rng = Rng::new(2);
        let nodes = |_| {
            if let Go::Nodes(nodes) = vary(Go::Nodes(100), &mut rng) {
                nodes
            } else {
                0
            }
        };
        let seen: std::collections::BTreeSet<_> = (0..2_000).map(nodes).collect();
        assert!(seen.into_iter().eq(80..=120));
    }
}
