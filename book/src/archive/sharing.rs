//! Games that several sources have brought. Each stays in the book until the last of those is removed.
//!
//! A source keeps its own copy of a game that another has counted. Of a whole file that the book holds it keeps only a
//! [`SharedFile`], so that importing a folder again stores no more than its new files.

use std::{collections::HashSet, ops::Range};

use evobook_book_store::{Reader, Store, StoreError};

use super::{
    Archive, Manifest, RunId, SharedFile, Source, UploadError,
    identity::{Identities, has_copy_in},
    record::Block,
    write_blocks,
};

/// The blocks that one file made.
struct Span {
    blocks: Range<u32>,
    items: u64,
}

impl Archive {
    /// Those of the [identities](super::KeptGame::identity) whose games the archive counts.
    pub fn counted_among(
        &self,
        store: &dyn Reader,
        identities: &[u64],
    ) -> Result<Vec<u64>, StoreError> {
        let mut asked = identities.to_vec();
        asked.sort_unstable();
        let mut copies = Identities::default();
        for part in self.sources.iter().flat_map(|source| &source.parts) {
            let mut of_part = Vec::new();
            part.add_identities_to(store, &mut of_part)?;
            of_part.retain(|&identity| has_copy_in(&asked, identity));
            copies.extend(of_part);
        }
        asked.retain(|&identity| copies.has_copy_of(identity));
        Ok(asked)
    }

    /// Whether this very import has been made before, so that another source would say nothing new.
    pub(super) fn has_same_import(&self, manifest: &Manifest, by: &str) -> bool {
        let brought_all = |source: &Source| {
            let shared = source.manifest.shared.iter().map(|file| file.content);
            let own = source.manifest.files.iter().copied();
            let brought: HashSet<_> = own.chain(shared).collect();
            let mut wanted = manifest.shared.iter();
            wanted.all(|file| brought.contains(&file.content))
        };
        manifest.blocks == 0
            && self.sources.iter().any(|source| {
                source.by == by && source.manifest.name == manifest.name && brought_all(source)
            })
    }

    /// Gives each file of a removed source to the oldest source that shares it. Returns the ids of those heirs.
    pub(super) fn bequeath(
        &mut self,
        store: &dyn Store,
        removed: &Source,
    ) -> Result<HashSet<u32>, UploadError> {
        let mut heirs = HashSet::new();
        let mut spans = Vec::new();
        for (index, &content) in removed.manifest.files.iter().enumerate() {
            let Some((heir, file)) = self.sources.iter_mut().find_map(|source| {
                let shared = &mut source.manifest.shared;
                let place = shared.iter().position(|file| file.content == content)?;
                let file = shared.remove(place);
                Some((source, file))
            }) else {
                continue;
            };
            if spans.is_empty() {
                spans = removed.spans(store)?;
            }
            let span = span_of(&spans, removed.manifest.files.len(), index, file)?;
            heir.manifest.last_file = heir.manifest.blocks;
            for number in span.blocks.clone() {
                heir.add_block(store, &removed.upload.block(store, number)?)?;
            }
            heir.manifest.files.push(content);
            heir.manifest.has_chapters |= removed.manifest.has_chapters;
            heirs.insert(heir.id);
        }
        Ok(heirs)
    }
}

impl Source {
    /// Copies the games of an upload behind its own, but for those that it has. Returns the number of those.
    pub(super) fn append(
        &mut self,
        store: &dyn Store,
        upload: RunId,
        blocks: u32,
    ) -> Result<u64, UploadError> {
        let own = self.identities(store)?;
        let mut repeated = 0;
        for number in 0..blocks {
            let mut block = upload.block(store, number)?;
            let sent = block.games.len();
            block
                .games
                .retain(|game| !has_copy_in(&own, game.identity()));
            repeated += (sent - block.games.len()) as u64;
            if !block.games.is_empty() {
                self.manifest.last_file = self.manifest.blocks;
                self.add_block(store, &block)?;
            }
        }
        Ok(repeated)
    }

    fn add_block(&mut self, store: &dyn Store, block: &Block) -> Result<(), UploadError> {
        let numbered = [&self.manifest.blocks.to_be_bytes()[..], &block.encode()?].concat();
        write_blocks(store, self.upload, &[numbered])?;
        self.manifest.blocks += 1;
        Ok(())
    }

    /// The identities of the source's games, sorted.
    fn identities(&self, store: &dyn Reader) -> Result<Vec<u64>, StoreError> {
        let mut all = Vec::new();
        if self.counted.duplicates == 0 {
            for part in &self.parts {
                part.add_identities_to(store, &mut all)?;
            }
        } else {
            // The index has only the games that count.
            for number in 0..self.manifest.blocks {
                let games = self.upload.block(store, number)?.games;
                all.extend(games.iter().map(|game| game.identity()));
            }
        }
        all.sort_unstable();
        Ok(all)
    }

    fn spans(&self, store: &dyn Reader) -> Result<Vec<Span>, StoreError> {
        let mut spans: Vec<Span> = Vec::new();
        for number in 0..self.manifest.blocks {
            let block = self.upload.block(store, number)?;
            match spans.last_mut() {
                Some(span) if !block.starts_file => {
                    span.blocks.end += 1;
                    span.items += block.items();
                }
                _ => spans.push(Span {
                    blocks: number..number + 1,
                    items: block.items(),
                }),
            }
        }
        Ok(spans)
    }
}

/// The span of the file at `index` among a source's `listed` ones.
///
/// A stored source may leave its filtered files unlisted. The file can then be a little later, and its size tells.
fn span_of(
    spans: &[Span],
    listed: usize,
    index: usize,
    file: SharedFile,
) -> Result<&Span, UploadError> {
    let unlisted = spans.len().saturating_sub(listed);
    let candidates = spans
        .get(index..=index + unlisted)
        .ok_or(UploadError::Malformed)?;
    let same_size = candidates.iter().find(|span| span.items == file.items);
    Ok(same_size.unwrap_or(&candidates[0]))
}
