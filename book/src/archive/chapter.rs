//! The chapters of studies: what each chooses, and which copy of it counts.

use std::collections::{HashMap, HashSet};

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, polyglot};
use shakmaty::Position;

use super::{
    Archive, KeptGame, UploadError,
    row::{Standing, widen},
    sort::Sample,
};

/// The weight that a chapter gives its first choice in a position, where each alternative gets 1.
const FIRST_CHOICE_WEIGHT: u16 = 4;

/// A move of a chapter, wherever in the chapter its position arises.
struct Mention {
    played: Move,
    depth: usize,
    standing: Standing,
}

/// One copy of a chapter that has an address.
struct Edition {
    address: String,
    identity: u64,
    source: usize,
    place: u32,
    /// The number of its file, counted through all sources.
    file: u64,
}

/// Adds a chapter's moves to `samples`. Each move counts once in a position.
/// The first choice is the one nearest to the main line that is no mistake.
pub(super) fn sample(chapter: &KeptGame, samples: &mut Vec<Sample>) -> Result<(), UploadError> {
    let side = chapter.moves.side();
    let mut positions: HashMap<u64, Vec<Mention>> = HashMap::new();
    let walked = chapter.moves.walk(&chapter.start(), |branch| {
        let played = Move::from(branch.line[branch.line.len() - 1]);
        let standing = if branch.is_mistake {
            Standing::Mistake
        } else if side == Some(!branch.before.turn()) {
            Standing::Opponents
        } else {
            Standing::Own
        };
        let mentions = positions.entry(polyglot::key(branch.before)).or_default();
        if let Some(known) = mentions.iter_mut().find(|known| known.played == played) {
            known.depth = known.depth.min(branch.depth);
            known.standing = known.standing.max(standing);
        } else {
            mentions.push(Mention {
                played,
                depth: branch.depth,
                standing,
            });
        }
    });
    walked.map_err(|_| UploadError::Malformed)?;
    for (key, mut mentions) in positions {
        mentions.sort_by_key(|mention| (mention.standing, mention.depth));
        for (rank, mention) in mentions.iter().enumerate() {
            let weight = if rank == 0 { FIRST_CHOICE_WEIGHT } else { 1 };
            let mut sample = Sample::new(widen(key), mention.played, None, weight);
            sample.standing = mention.standing;
            samples.push(sample);
        }
    }
    Ok(())
}

impl Archive {
    /// Notes the chapters that a later file has with other content. Returns the sources that must be counted again.
    pub(super) fn note_replaced_chapters(
        &mut self,
        store: &dyn Reader,
    ) -> Result<HashSet<u32>, StoreError> {
        let editions = self.editions(store)?;
        let mut last_files = HashMap::new();
        for edition in &editions {
            last_files.insert(&edition.address, edition.file);
        }
        let mut current = HashSet::new();
        for edition in &editions {
            if last_files[&edition.address] == edition.file {
                current.insert((&edition.address, edition.identity));
            }
        }
        let mut replaced = vec![Vec::new(); self.sources.len()];
        for edition in &editions {
            if !current.contains(&(&edition.address, edition.identity)) {
                replaced[edition.source].push(edition.place);
            }
        }
        let mut changed = HashSet::new();
        for (source, replaced) in self.sources.iter_mut().zip(replaced) {
            if source.replaced != replaced {
                source.replaced = replaced;
                changed.insert(source.id);
            }
        }
        // Another chapter may have been left out as the duplicate of one that is now replaced.
        for source in &self.sources {
            if !changed.is_empty() && source.manifest.has_chapters && source.counted.duplicates > 0
            {
                changed.insert(source.id);
            }
        }
        Ok(changed)
    }

    /// Every kept edition of a chapter that has an address, the oldest first.
    fn editions(&self, store: &dyn Reader) -> Result<Vec<Edition>, StoreError> {
        let mut editions = Vec::new();
        let mut file = 0;
        for (index, source) in self.sources.iter().enumerate() {
            if !source.manifest.has_chapters {
                continue;
            }
            for number in 0..source.manifest.blocks {
                let block = source.upload.block(store, number)?;
                file += u64::from(block.starts_file);
                for (place, game) in (number << 8..).zip(&block.games) {
                    if game.outcome.is_none() && is_address_of_a_chapter(&game.site) {
                        editions.push(Edition {
                            address: game.site.clone(),
                            identity: game.identity(),
                            source: index,
                            place,
                            file,
                        });
                    }
                }
            }
        }
        Ok(editions)
    }
}

/// Whether the address has the form `https://lichess.org/study/STUDY/CHAPTER`.
/// A whole study's address is shared by all its chapters.
fn is_address_of_a_chapter(site: &str) -> bool {
    let path = site.split_once("/study/");
    path.is_some_and(|(_, path)| path.trim_end_matches('/').contains('/'))
}
