//! A block whose games have been played through. That is most of a count's work, and it needs no other block.

use std::ops::Range;

use evobook_game::{Move, PositionKey};
use shakmaty::{Color, Position};

use super::{
    Facts, KeptGame,
    name::name_key,
    record::Block,
    row::{ALIAS_MARK, BLACK_MARK, EDGE_SCALE},
    sort::Sample,
};

pub(super) struct PlayedBlock {
    pub number: u32,
    pub block: Block,
    /// One entry for each of the block's games.
    pub games: Vec<PlayedGame>,
    samples: Vec<Sample>,
    /// The keys under which the index lists a game, each with its move or colour.
    postings: Vec<(u64, Move)>,
}

pub(super) struct PlayedGame {
    pub identity: u64,
    /// A chapter has none, and neither samples nor postings.
    pub facts: Option<Facts>,
    samples: Range<usize>,
    postings: Range<usize>,
}

impl PlayedBlock {
    /// Plays through the block's games, and samples the first `plies` of each.
    pub fn of(number: u32, block: Block, plies: usize) -> PlayedBlock {
        let mut games = Vec::with_capacity(block.games.len());
        let lengths = block.games.iter().map(|game| game.moves.len().min(plies));
        let moves: usize = lengths.sum();
        let mut samples = Vec::with_capacity(moves);
        let mut postings = Vec::with_capacity(moves + 2 * block.games.len());
        let mut own_samples = Vec::new();
        for game in &block.games {
            let first_sample = samples.len();
            let first_posting = postings.len();
            let facts = Facts::of(game);
            if let Some(facts) = facts {
                sample_game(game, facts, plies, &mut own_samples, &mut postings);
                samples.append(&mut own_samples);
            }
            games.push(PlayedGame {
                identity: game.identity(),
                facts,
                samples: first_sample..samples.len(),
                postings: first_posting..postings.len(),
            });
        }
        PlayedBlock {
            number,
            block,
            games,
            samples,
            postings,
        }
    }

    pub fn samples_of(&self, game: &PlayedGame) -> &[Sample] {
        &self.samples[game.samples.clone()]
    }

    pub fn postings_of(&self, game: &PlayedGame) -> &[(u64, Move)] {
        &self.postings[game.postings.clone()]
    }
}

/// A game that repeats a move in a position counts there once.
fn sample_game(
    game: &KeptGame,
    facts: Facts,
    plies: usize,
    samples: &mut Vec<Sample>,
    postings: &mut Vec<(u64, Move)>,
) {
    let outcome = Some(facts.outcome);
    let whites_edge = edge_of(facts);
    let mut next_key = None;
    game.moves.play(game.start(), plies, |position, legal| {
        let key = next_key.unwrap_or_else(|| PositionKey::of(position));
        next_key = key.after(position, legal);
        let played = Move::from(legal);
        postings.push((key.short(), played));
        let key = u128::from_be_bytes(key.0);
        let mover = position.turn();
        let marked = Move(played.0 | mover.fold_wb(0, BLACK_MARK));
        let mut sample = Sample::new(key, marked, outcome, *facts.ratings.get(mover));
        sample.edge = mover.fold_wb(whites_edge, -whites_edge);
        samples.push(sample);
        if let Some(square) = position.pseudo_legal_ep_square()
            && position.legal_ep_square().is_none()
        {
            let alias = Move(ALIAS_MARK | square.file() as u16);
            samples.push(Sample::new(key, alias, outcome, 0));
        }
    });
    for color in Color::ALL {
        postings.push((name_key(game.name(color)), Move(color.is_white().into())));
    }
    samples.sort_unstable_by_key(Sample::order);
    samples.dedup();
}

/// White's edge by the ratings, as in [`Sample::edge`].
fn edge_of(facts: Facts) -> i8 {
    let ratings = facts.ratings;
    if ratings.white == 0 || ratings.black == 0 {
        return 0;
    }
    let lead = f64::from(ratings.white) - f64::from(ratings.black);
    let expected = 1.0 / (1.0 + libm::exp10(-lead / 400.0));
    ((expected - 0.5) * EDGE_SCALE).round() as i8
}
