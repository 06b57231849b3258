//! Counts a source's blocks into sorted runs and an index. Importing, counting deeper and removing all come here.

use std::collections::HashSet;

use evobook_book_store::Store;
use evobook_game::{Hash, Move, PositionKey, polyglot};
use shakmaty::Position;

use super::{
    Facts, KeptGame, RunId, Source, UploadError, chapter,
    identity::{Identities, has_copy_in},
    index::PartBuilder,
    name::name_key,
    row::{ALIAS_MARK, BLACK_MARK, EDGE_SCALE, Kind, widen},
    sort::{BUFFERED_SAMPLES, Sample, Sorter},
};

/// The identities of games that need no second count.
#[derive(Default)]
pub(super) struct Known {
    /// Sorted.
    earlier_sources: Vec<u64>,
    earlier_files: Identities,
    this_file: Vec<u64>,
    /// The files of the sources that have only counts, and the places of other games that those have counted.
    pub old_files: HashSet<Hash>,
    pub old_places: HashSet<u32>,
}

impl Known {
    pub fn of<'a>(
        store: &dyn Store,
        sources: impl IntoIterator<Item = &'a Source>,
    ) -> Result<Known, UploadError> {
        let mut known = Known::default();
        for part in sources.into_iter().flat_map(|source| &source.parts) {
            part.add_identities_to(store, &mut known.earlier_sources)?;
        }
        known.earlier_sources.sort_unstable();
        Ok(known)
    }

    fn contains(&self, identity: u64) -> bool {
        has_copy_in(&self.earlier_sources, identity) || self.earlier_files.has_copy_of(identity)
    }
}

/// Adds the blocks from `first` on to the source's totals and index, and gives their games and their weights.
pub(super) fn count(
    store: &dyn Store,
    source: &mut Source,
    first: u32,
    mut known: Known,
    run: RunId,
) -> Result<[Sorter; 2], UploadError> {
    let [mut games, mut weights] =
        [Kind::Games, Kind::Weights].map(|kind| Sorter::new(kind, BUFFERED_SAMPLES));
    let (mut part, mut samples) = (PartBuilder::default(), Vec::new());
    let mut files = source.manifest.files.iter();
    let mut is_old_file = false;
    for number in first..source.manifest.blocks {
        let block = source.upload.block(store, number)?;
        if block.starts_file {
            known.earlier_files.extend(known.this_file.drain(..));
            is_old_file = files
                .next()
                .is_some_and(|file| known.old_files.contains(file));
        }
        if is_old_file {
            source.counted.duplicates += block.items();
            continue;
        }
        for &(key, played, weight) in &block.entries {
            if !polyglot::is_possible(played) {
                return Err(UploadError::Malformed);
            }
            weights.push(Sample::new(widen(key), played, None, weight))?;
            source.counted.entries += 1;
        }
        for (place, game) in (number << 8..).zip(&block.games) {
            let (identity, facts) = (game.identity(), Facts::of(game));
            let is_known = known.contains(identity) || known.old_places.contains(&place);
            let is_replaced = source.replaced.binary_search(&place).is_ok();
            if is_replaced || (is_known && !source.manifest.counts_duplicates) {
                source.counted.duplicates += 1;
                continue;
            }
            known
                .this_file
                .extend((number < source.manifest.last_file).then_some(identity));
            samples.clear();
            if let Some(facts) = facts {
                sample_game(
                    game,
                    facts,
                    source.manifest.plies.into(),
                    &mut samples,
                    &mut part,
                );
                samples.iter().try_for_each(|&sample| games.push(sample))?;
                source.counted.games += 1;
            } else {
                chapter::sample(game, &mut samples)?;
                samples
                    .iter()
                    .try_for_each(|&sample| weights.push(sample))?;
                source.counted.chapters += 1;
            }
            part.add(identity, facts, place);
            if part.is_full() {
                source.parts.push(std::mem::take(&mut part).store(
                    store,
                    run,
                    source.parts.len() as u32,
                )?);
            }
        }
    }
    if !part.is_empty() {
        source
            .parts
            .push(part.store(store, run, source.parts.len() as u32)?);
    }
    Ok([games, weights])
}

/// A game that repeats a move in a position counts there once.
fn sample_game(
    game: &KeptGame,
    facts: Facts,
    plies: usize,
    samples: &mut Vec<Sample>,
    part: &mut PartBuilder,
) {
    let (ratings, outcome) = (facts.ratings, Some(facts.outcome));
    let lead = f64::from(ratings.white) - f64::from(ratings.black);
    let expected = 1.0 / (1.0 + libm::exp10(-lead / 400.0));
    let edge = if ratings.white > 0 && ratings.black > 0 {
        ((expected - 0.5) * EDGE_SCALE).round() as i8
    } else {
        0
    };
    game.moves.play(game.start(), plies, |position, played| {
        let (key, played) = (PositionKey::of(position), Move::from(played));
        part.post(key.short(), played);
        let key = u128::from_be_bytes(key.0);
        let marked = Move(played.0 | position.turn().fold_wb(0, BLACK_MARK));
        let mut sample = Sample::new(key, marked, outcome, *ratings.get(position.turn()));
        sample.edge = position.turn().fold_wb(edge, -edge);
        samples.push(sample);
        if let Some(square) = position.pseudo_legal_ep_square()
            && position.legal_ep_square().is_none()
        {
            samples.push(Sample::new(
                key,
                Move(ALIAS_MARK | square.file() as u16),
                outcome,
                0,
            ));
        }
    });
    for color in shakmaty::Color::ALL {
        part.post(name_key(game.name(color)), Move(color.is_white().into()));
    }
    samples.sort_unstable_by_key(Sample::order);
    samples.dedup();
}
