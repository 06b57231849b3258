//! One move in one position, with numbers that simply add.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use evobook_game::{Move, Rng, Wdl, polyglot};
use serde::{Deserialize, Serialize};
use shakmaty::{
    Color, File,
    zobrist::{Zobrist64, ZobristValue},
};

use super::MoveCounts;

/// What a run holds. The numbers are part of the data format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Under a position key: White's wins, draws, Black's wins, rated games, their sum of ratings, and how far
    /// the ratings expected the mover to score above and below a half.
    Games = 0,
    /// Under a Polyglot key: the sum of weights, the number of entries summed, and how much of that sum is
    /// [`Standing::Opponents`] and [`Standing::Mistake`].
    Weights = 1,
}

/// What a file says of a move that it has, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Own,
    /// The move's chapter is the other side's repertoire.
    Opponents,
    Mistake,
}

pub const FIELDS: usize = 7;
/// The units of a point in which the ratings' expectations are summed.
pub const EDGE_SCALE: f64 = 250.0;
/// This mark is set in a move's place, over a file.
/// It says that the position also arose with an illegal en passant capture there.
pub const ALIAS_MARK: u16 = 0x7000;
/// This mark is set in a game's move when the move is Black's, which the key does not tell.
pub const BLACK_MARK: u16 = 0x8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: u128,
    pub played: Move,
    pub fields: [u64; FIELDS],
}

/// Puts a Polyglot key where it sorts beside the position keys that begin with it.
pub fn widen(polyglot_key: u64) -> u128 {
    u128::from(polyglot_key) << 64
}

impl Row {
    /// The key by which the rows of a run are sorted.
    pub fn order(&self) -> (u128, Move) {
        (self.key, self.played)
    }

    pub fn short_key(&self) -> u64 {
        (self.key >> 64) as u64
    }

    pub fn absorb(&mut self, other: &Row) {
        for (sum, more) in self.fields.iter_mut().zip(other.fields) {
            *sum = sum.saturating_add(more);
        }
    }

    pub fn tally(&self) -> Option<MoveCounts> {
        let [white, draws, black, rated, ratings, above, below] = self.fields;
        let rating_edge = (above as f64 - below as f64) / EDGE_SCALE;
        let average_rating = ratings
            .saturating_add(rated / 2)
            .checked_div(rated)
            .map(|mean| mean as u32);
        let wdl = Wdl {
            white,
            draws,
            black,
        };
        let played = Move(self.played.0 & !BLACK_MARK);
        let mover = Color::from_white(self.played.0 < BLACK_MARK);
        polyglot::is_possible(played).then_some(MoveCounts {
            played,
            mover,
            wdl,
            average_rating,
            rating_edge,
        })
    }

    pub fn weight(&self) -> u64 {
        self.fields[0]
    }

    /// The move's standing, and the weight that it has in that standing.
    /// One warning outweighs any number of plain mentions.
    fn standing(&self) -> (Standing, u64) {
        let [all, _, opponents, mistaken, ..] = self.fields;
        if mistaken > 0 {
            (Standing::Mistake, all)
        } else if opponents > 0 && opponents >= all {
            (Standing::Opponents, all)
        } else {
            (Standing::Own, all - opponents)
        }
    }

    pub fn polyglot_alias(&self) -> Option<u64> {
        let file = File::ALL.get(usize::from(self.played.0.checked_sub(ALIAS_MARK)?))?;
        Some(self.short_key() ^ Zobrist64::zobrist_for_en_passant_file(*file).0)
    }

    /// Linear in the fields, so that the digests of rows add up just as the rows do.
    pub fn digest(&self, kind: Kind) -> u128 {
        const FIELD_FACTORS: [u128; FIELDS] = [
            0x428a_2f98_d728_ae22_7137_4491_23ef_65cd,
            0xb5c0_fbcf_ec4d_3b2f_e9b5_dba5_8189_dbbd,
            0x3956_c25b_f348_b538_59f1_11f1_b605_d019,
            0x923f_82a4_af19_4f9b_ab1c_5ed5_da6d_8119,
            0xd807_aa98_a303_0242_1283_5b01_4570_6fbf,
            0x2431_85be_4ee4_b28c_550c_7dc3_d5ff_b4e3,
            0x72be_5d74_f27b_896f_80de_b1fe_3b16_96b1,
        ];
        let detail = Rng::new((kind as u64) << 16 | u64::from(self.played.0)).next_u64();
        let high = Rng::new(self.short_key() ^ detail).next_u64();
        let low = Rng::new(self.key as u64 ^ high).next_u64();
        let weighted = |sum: u128, (field, factor): (&u64, u128)| {
            sum.wrapping_add(factor.wrapping_mul((*field).into()))
        };
        self.fields
            .iter()
            .zip(FIELD_FACTORS)
            .fold(0, weighted)
            .wrapping_mul(widen(high) | u128::from(low) | 1)
    }
}

/// The weights of one position's moves. Only those of the best standing have any.
pub fn choices(rows: &[Row]) -> Vec<(Move, u64)> {
    let best = rows.iter().map(|row| row.standing().0).min();
    let choice = |row: &Row| {
        let (standing, weight) = row.standing();
        (row.played, if Some(standing) == best { weight } else { 0 })
    };
    rows.iter().map(choice).collect()
}

/// Merges sorted sources into one, adding up the rows of equal position and move.
pub fn merge<E>(
    mut sources: Vec<impl Iterator<Item = Result<Row, E>>>,
) -> impl Iterator<Item = Result<Row, E>> {
    let mut heap = BinaryHeap::new();
    let mut unopened = 0..sources.len();
    let head = |row: Row, source: usize| Reverse((row.key, row.played, source, row.fields));
    let mut next = move || {
        for source in unopened.by_ref() {
            heap.extend(
                sources[source]
                    .next()
                    .transpose()?
                    .map(|row| head(row, source)),
            );
        }
        let mut sum: Option<Row> = None;
        while let Some(mut least) = heap.peek_mut() {
            let Reverse((key, played, source, fields)) = *least;
            let row = Row {
                key,
                played,
                fields,
            };
            match &mut sum {
                Some(sum) if sum.order() != row.order() => break,
                Some(sum) => sum.absorb(&row),
                None => sum = Some(row),
            }
            match sources[source].next().transpose()? {
                Some(row) => *least = head(row, source),
                None => drop(PeekMut::pop(least)),
            }
        }
        Ok(sum)
    };
    std::iter::from_fn(move || next().transpose())
}

/// Gathers sorted rows by key. No group is empty.
pub fn by_position<E>(
    rows: impl Iterator<Item = Result<Row, E>>,
) -> impl Iterator<Item = Result<Vec<Row>, E>> {
    let mut rows = rows.peekable();
    std::iter::from_fn(move || {
        Some(rows.next()?.and_then(|first| {
            let same = |row: &Result<Row, E>| row.as_ref().map_or(true, |row| row.key == first.key);
            std::iter::once(Ok(first))
                .chain(std::iter::from_fn(|| rows.next_if(same)))
                .collect()
        }))
    })
}
