//! What tells a copy of a game from another game.
//!
//! An identity is 48 bits of the game's content, and 16 of the time at which it began. Not every export of a game has
//! that time, so 0 stands for any.

use std::{collections::BTreeSet, ops::RangeInclusive};

use evobook_game::{Hash, Move, Rng};

use super::{KeptGame, date, name::name_key};

const TIME_BITS: u64 = 0xffff;

impl KeptGame {
    /// Events, sites and ratings are spelled too freely to be part of it.
    pub fn identity(&self) -> u64 {
        let names = [&self.white, &self.black].map(|name| name_key(name));
        // A chapter is dated when it is made or copied, which says nothing of what it holds.
        let day = self.outcome.map(|_| date::read(&self.date));
        let content = (
            names,
            day,
            &self.round,
            &self.fen,
            self.outcome,
            self.moves_key(),
        );
        let content = short_hash(&postcard::to_stdvec(&content).expect("plain data"));
        let time = if self.time.is_empty() || self.outcome.is_none() {
            0
        } else {
            1 + short_hash(self.time.as_bytes()) % TIME_BITS
        };
        content & !TIME_BITS | time
    }

    /// A hash of the moves, which is the same for the same moves in any notation.
    fn moves_key(&self) -> u64 {
        let mut key = self.moves.len() as u64;
        let mut mix = |number: u64| key = Rng::new(key ^ number).next_u64();
        if self.outcome.is_some() {
            let add = |_: &_, played| mix(Move::from(played).0.into());
            self.moves.play(self.start(), usize::MAX, add);
            return key;
        }
        mix(self.moves.side().map_or(0, |side| side.fold_wb(1, 2)));
        let walked = self.moves.walk(&self.start(), |branch| {
            mix(Move::from(branch.line[branch.line.len() - 1]).0.into());
            mix(branch.line.len() as u64);
            mix(branch.depth as u64);
            mix(branch.is_mistake.into());
        });
        mix(walked.is_ok().into());
        key
    }
}

/// A set of identities, which can tell whether it has a copy of a game.
#[derive(Default)]
pub(super) struct Identities(BTreeSet<u64>);

impl Identities {
    pub fn has_copy_of(&self, identity: u64) -> bool {
        let mut copies = copies_of(identity).into_iter();
        copies.any(|range| self.0.range(range).next().is_some())
    }
}

impl Extend<u64> for Identities {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, identities: I) {
        self.0.extend(identities);
    }
}

/// Works like [`Identities::has_copy_of`], for a sorted list that may have millions of identities.
pub(super) fn has_copy_in(sorted: &[u64], identity: u64) -> bool {
    copies_of(identity).into_iter().any(|range| {
        let place = sorted.partition_point(|known| known < range.start());
        sorted.get(place).is_some_and(|known| range.contains(known))
    })
}

/// Where the identities of a game's copies lie: with its own time or none, and with any if it has none itself.
fn copies_of(identity: u64) -> [RangeInclusive<u64>; 2] {
    let untimed = identity & !TIME_BITS;
    let last = if identity == untimed {
        identity | TIME_BITS
    } else {
        identity
    };
    [untimed..=untimed, identity..=last]
}

fn short_hash(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(*Hash::of(bytes).0.first_chunk().expect("a hash is longer"))
}
