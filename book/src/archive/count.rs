//! Counts a source's blocks into sorted runs and an index. Importing, counting deeper and removing all come here.

use std::collections::HashSet;

use evobook_book_store::Store;
use evobook_game::{Hash, polyglot};

use super::{
    KeptGame, RunId, Source, UploadError,
    ahead::side_by_side,
    chapter,
    identity::{Identities, has_copy_in},
    index::PartBuilder,
    played_block::{PlayedBlock, PlayedGame},
    row::{Kind, widen},
    sort::{BUFFERED_SAMPLES, Sample, Sorter},
};

/// The identities of games that need no second count.
#[derive(Default)]
pub(super) struct Known {
    /// The identities of the games of earlier sources, sorted.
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
    known: Known,
    run: RunId,
) -> Result<[Sorter; 2], UploadError> {
    let numbers = first..source.manifest.blocks;
    let upload = source.upload;
    let plies = source.manifest.plies.into();
    let play = |number| {
        let block = upload.block(store, number);
        block.map(|block| PlayedBlock::of(number, block, plies))
    };
    let mut counter = Counter {
        store,
        source,
        known,
        run,
        games: Sorter::new(Kind::Games, BUFFERED_SAMPLES),
        weights: Sorter::new(Kind::Weights, BUFFERED_SAMPLES),
        part: PartBuilder::default(),
        files_begun: 0,
        is_old_file: false,
    };
    side_by_side(numbers, play, |blocks| {
        for played in blocks {
            counter.add_block(&played?)?;
        }
        counter.end_part()
    })?;
    Ok([counter.games, counter.weights])
}

struct Counter<'a> {
    store: &'a dyn Store,
    source: &'a mut Source,
    known: Known,
    run: RunId,
    games: Sorter,
    weights: Sorter,
    part: PartBuilder,
    files_begun: usize,
    is_old_file: bool,
}

impl Counter<'_> {
    fn add_block(&mut self, played: &PlayedBlock) -> Result<(), UploadError> {
        if played.block.starts_file {
            let known = &mut self.known;
            known.earlier_files.extend(known.this_file.drain(..));
            let file = self.source.manifest.files.get(self.files_begun);
            self.is_old_file = file.is_some_and(|file| known.old_files.contains(file));
            self.files_begun += 1;
        }
        if self.is_old_file {
            self.source.counted.duplicates += played.block.items();
            return Ok(());
        }
        for &(key, played, weight) in &played.block.entries {
            if !polyglot::is_possible(played) {
                return Err(UploadError::Malformed);
            }
            self.weights
                .push(Sample::new(widen(key), played, None, weight))?;
            self.source.counted.entries += 1;
        }
        for (index, game) in played.games.iter().enumerate() {
            let place = played.number << 8 | index as u32;
            if self.is_a_duplicate(game.identity, place) {
                self.source.counted.duplicates += 1;
                continue;
            }
            if played.number < self.source.manifest.last_file {
                self.known.this_file.push(game.identity);
            }
            if game.facts.is_some() {
                self.add_game(played, game)?;
            } else {
                self.add_chapter(&played.block.games[index])?;
            }
            self.part.add(game.identity, game.facts, place);
            if self.part.is_full() {
                self.end_part()?;
            }
        }
        Ok(())
    }

    fn is_a_duplicate(&self, identity: u64, place: u32) -> bool {
        let is_known = self.known.contains(identity) || self.known.old_places.contains(&place);
        let is_replaced = self.source.replaced.binary_search(&place).is_ok();
        is_replaced || (is_known && !self.source.manifest.counts_duplicates)
    }

    fn add_game(&mut self, played: &PlayedBlock, game: &PlayedGame) -> Result<(), UploadError> {
        for &sample in played.samples_of(game) {
            self.games.push(sample)?;
        }
        for &(key, detail) in played.postings_of(game) {
            self.part.post(key, detail);
        }
        self.source.counted.games += 1;
        Ok(())
    }

    fn add_chapter(&mut self, kept: &KeptGame) -> Result<(), UploadError> {
        let mut samples = Vec::new();
        chapter::sample(kept, &mut samples)?;
        for sample in samples {
            self.weights.push(sample)?;
        }
        self.source.counted.chapters += 1;
        Ok(())
    }

    fn end_part(&mut self) -> Result<(), UploadError> {
        if !self.part.is_empty() {
            let number = self.source.parts.len() as u32;
            let part = std::mem::take(&mut self.part).store(self.store, self.run, number)?;
            self.source.parts.push(part);
        }
        Ok(())
    }
}
