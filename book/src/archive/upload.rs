//! Changes to an archive. Each stages pages that nothing refers to yet, and gives the archive that does.

use std::collections::HashSet;

use evobook_book_store::{
    Batch, Reader, Space, Store, StoreError,
    store::{Pair, Unused},
};

use super::{
    Archive, Counted, Manifest, RunId, Source, UploadError,
    count::{Known, count},
    page,
    row::{self, Kind, Row},
    run::{Prefix, SortedRun},
    run_id::Stored,
    unkept,
};

/// A query reads one page of every run of a kind, so above this many the smallest are merged.
const MAX_RUNS: usize = 8;
/// A source that is extended again and again is indexed anew once it has so many parts more than it needs.
const MAX_SMALL_PARTS: u64 = 16;
const MAX_BLOCKS: u32 = 1 << 24;

/// Stages some of an import's numbered blocks, in any order. Writing one twice is harmless.
///
/// `id` must not be one that an archive already uses.
pub fn write_blocks(store: &dyn Store, id: RunId, blocks: &[Vec<u8>]) -> Result<(), UploadError> {
    let mut batch = Batch::default();
    for block in blocks {
        let (number, bytes) = block.split_first_chunk().ok_or(UploadError::Malformed)?;
        batch.put_large(
            Space::Games,
            &id.key(Stored::Block, u32::from_be_bytes(*number)),
            bytes,
        );
    }
    Ok(store.stage(batch)?)
}

/// All that belongs to none of `archives`. Each prefix begins with the id of the import that wrote it.
pub fn unused(store: &dyn Reader, archives: &[&Archive]) -> Result<Vec<Unused>, StoreError> {
    let live: HashSet<(Space, Prefix)> = archives
        .iter()
        .flat_map(|archive| archive.prefixes())
        .collect();
    let mut unused = Vec::new();
    for space in [Space::Runs, Space::Games] {
        let mut from = Vec::new();
        while let Some((key, _)) = store.scan(space, &[], &from, 1)?.pop() {
            let prefix: &Prefix = key.first_chunk().ok_or(page::Malformed)?;
            if !live.contains(&(space, *prefix)) {
                unused.push((space, prefix.to_vec()));
            }
            from = [&prefix[..], &[u8::MAX; 19]].concat();
        }
    }
    Ok(unused)
}

impl Archive {
    /// All that this archive has in a space, as stored.
    pub fn pages<'a>(
        &'a self,
        store: &'a dyn Reader,
        space: Space,
    ) -> impl Iterator<Item = Result<Pair, StoreError>> {
        let prefixes = self.prefixes().filter(move |found| found.0 == space);
        prefixes.flat_map(move |(_, prefix)| store.iter(space, &prefix, &[]))
    }

    /// This archive plus the blocks written under `id`, with the id of their source and what they add. An import
    /// that only repeats an earlier one gives no source. It takes as long as the import is large.
    ///
    /// The commit that stores the result makes its pages durable.
    pub fn with(
        &self,
        store: &dyn Store,
        id: RunId,
        manifest: Manifest,
        by: &str,
    ) -> Result<(Archive, Option<u32>, Counted), UploadError> {
        let held: HashSet<_> = self.files().collect();
        let is_added = manifest.files.iter().any(|file| held.contains(file));
        let mut shared = manifest.shared.iter();
        if is_added || shared.any(|file| !held.contains(&file.content)) {
            return Err(UploadError::Overtaken);
        }
        let brings_nothing = manifest.blocks == 0 && manifest.shared.is_empty();
        if brings_nothing || self.has_same_import(&manifest, by) {
            return Ok((self.clone(), None, Counted::default()));
        }
        if self.uses(id) || manifest.plies == 0 || manifest.blocks >= MAX_BLOCKS {
            return Err(UploadError::Malformed);
        }
        for number in 0..manifest.blocks {
            store
                .large_size(Space::Games, &id.key(Stored::Block, number))?
                .ok_or(UploadError::Incomplete)?;
        }
        let has_chapters = manifest.has_chapters;
        let mut archive = self.clone();
        let known = Known::of(store, &self.sources)?;
        let is_extended = |old: &Source| {
            manifest.extends && old.manifest.extends && old.manifest.name == manifest.name
        };
        let (index, first, before, repeated) = match archive.sources.iter().position(is_extended) {
            Some(index) => {
                let source = &mut archive.sources[index];
                source.manifest.has_chapters |= has_chapters;
                let first = source.manifest.blocks;
                let before = source.counted;
                (
                    index,
                    first,
                    before,
                    source.append(store, id, manifest.blocks)?,
                )
            }
            None => {
                archive.last_id += 1;
                let by = by.to_owned();
                let counted = Counted::default();
                archive.sources.push(Source {
                    id: archive.last_id,
                    by,
                    manifest,
                    counted,
                    has_only_counts: false,
                    upload: id,
                    parts: Vec::new(),
                    replaced: Vec::new(),
                });
                (archive.sources.len() - 1, 0, counted, 0)
            }
        };
        archive.count(store, index, first, known, id.branch(0))?;
        if has_chapters {
            let changed = archive.note_replaced_chapters(store)?;
            if !changed.is_empty() {
                archive.recount(store, changed, id.branch(2))?;
            }
        }
        let Source {
            id: source,
            counted,
            ref parts,
            ..
        } = archive.sources[index];
        let added = Counted {
            games: counted.games.saturating_sub(before.games),
            chapters: counted.chapters.saturating_sub(before.chapters),
            entries: counted.entries - before.entries,
            duplicates: counted.duplicates.saturating_sub(before.duplicates) + repeated,
        };
        if first > 0 && archive.sources[index].manifest.blocks == first {
            return Ok((self.clone(), None, added));
        }
        if first > 0 && parts.len() as u64 > MAX_SMALL_PARTS + counted.games / 1_000 {
            archive.recount(store, HashSet::from([source]), id.branch(1))?;
        }
        Ok((archive, Some(source), added))
    }

    /// The archive without this source, as if that import had never been made.
    pub fn without(
        &self,
        store: &dyn Store,
        source: u32,
        id: RunId,
    ) -> Result<Archive, UploadError> {
        let mut archive = self.clone();
        let mut changed = HashSet::from([source]);
        let removed = archive.sources.remove(self.index_of(source)?);
        changed.extend(archive.bequeath(store, &removed)?);
        if removed.manifest.has_chapters {
            changed.extend(archive.note_replaced_chapters(store)?);
        }
        for other in &archive.sources {
            if other.counted.duplicates > 0 {
                changed.insert(other.id);
            }
        }
        archive.recount(store, changed, id)?;
        Ok(archive)
    }

    /// The archive in which `plies` of each game of this source are counted.
    pub fn with_plies(
        &self,
        store: &dyn Store,
        source: u32,
        plies: u16,
        id: RunId,
    ) -> Result<Archive, UploadError> {
        let mut archive = self.clone();
        let counted = &mut archive.sources[self.index_of(source)?];
        if counted.has_only_counts {
            return Err(UploadError::NotKept);
        }
        counted.manifest.plies = plies;
        archive.recount(store, HashSet::from([source]), id)?;
        Ok(archive)
    }

    /// The archive with every kept game counted and indexed anew. Doing so again under the same id changes nothing.
    pub fn recounted(&self, store: &dyn Store, id: RunId) -> Result<Archive, UploadError> {
        let mut archive = self.clone();
        let is_done = |source: &Source| self.uses(id.branch(source.id));
        let is_all_unkept = self.sources.iter().all(|source| source.has_only_counts);
        if is_all_unkept || self.sources.iter().any(is_done) {
            return Ok(archive);
        }
        archive.note_replaced_chapters(store)?;
        let kept = self.sources.iter().filter(|source| !source.has_only_counts);
        archive.recount(store, kept.map(|source| source.id).collect(), id)?;
        Ok(archive)
    }

    fn index_of(&self, source: u32) -> Result<usize, UploadError> {
        self.place_of(source)
            .map_err(|_| UploadError::NoSource(source))
    }

    /// Counts these sources anew, and all that share a run with them.
    fn recount(
        &mut self,
        store: &dyn Store,
        mut sources: HashSet<u32>,
        id: RunId,
    ) -> Result<(), UploadError> {
        while let Some(index) = self
            .runs
            .iter()
            .position(|run| run.sources.iter().any(|id| sources.contains(id)))
        {
            sources.extend(self.runs.remove(index).sources);
        }
        self.positions = self.count_positions(store)?;
        for source in self
            .sources
            .iter_mut()
            .filter(|source| sources.contains(&source.id))
        {
            (source.counted, source.parts) = Default::default();
        }
        for index in 0..self.sources.len() {
            let source = self.sources[index].id;
            if sources.contains(&source) {
                // A later source has left these games out, unless it counts duplicates or they came after it.
                let others = self
                    .sources
                    .iter()
                    .filter(|other| other.id < source || !other.manifest.counts_duplicates);
                self.count(
                    store,
                    index,
                    0,
                    Known::of(store, others)?,
                    id.branch(source),
                )?;
            }
        }
        Ok(())
    }

    fn count(
        &mut self,
        store: &dyn Store,
        index: usize,
        first: u32,
        mut known: Known,
        id: RunId,
    ) -> Result<(), UploadError> {
        for unkept in self.sources.iter().filter(|source| source.has_only_counts) {
            known.old_files.extend(&unkept.manifest.files);
        }
        known.old_places = unkept::counted_already(store, self, &self.sources[index], first)?;
        let sorters = count(store, &mut self.sources[index], first, known, id)?;
        for (kind, sorter) in [Kind::Games, Kind::Weights].into_iter().zip(sorters) {
            let empty = SortedRun {
                sources: vec![self.sources[index].id],
                ..SortedRun::empty(id, kind, false)
            };
            let mut cursors: Vec<_> = self.runs.iter().map(|older| older.cursor(store)).collect();
            let mut last = None;
            let mut positions = 0;
            let rows = sorter.into_rows().map(|row| {
                let row = row?;
                if last.replace(row.short_key()) != Some(row.short_key()) {
                    let mut held = cursors
                        .iter_mut()
                        .map(|cursor| cursor.holds(row.short_key()));
                    positions += u64::from(
                        held.find(|held| !matches!(held, Ok(false)))
                            .transpose()?
                            .is_none(),
                    );
                }
                Ok::<_, UploadError>(row)
            });
            let run = stage(store, empty, rows)?;
            self.positions += positions;
            self.runs.extend((run.rows > 0).then_some(run));
            self.merge_smallest(store, SortedRun::empty(id, kind, true))?;
        }
        Ok(())
    }

    /// Takes runs for as long as they are of like size, so that a row is rewritten only a few times in its life.
    fn merge_smallest(
        &mut self,
        store: &dyn Store,
        mut merged: SortedRun,
    ) -> Result<(), StoreError> {
        let mut runs = Vec::from_iter(
            self.runs_of(merged.kind)
                .filter(|run| !self.is_unkept(run))
                .cloned(),
        );
        if runs.len() <= MAX_RUNS {
            return Ok(());
        }
        runs.sort_by_key(|run| run.rows);
        let is_outsized =
            |&index: &usize| runs[index].rows > runs[..index].iter().map(|run| run.rows).sum();
        runs.truncate((2..runs.len()).find(is_outsized).unwrap_or(runs.len()));
        merged.sources = runs.iter().flat_map(|run| run.sources.clone()).collect();
        merged.sources.sort_unstable();
        merged.sources.dedup();
        let merged = stage(
            store,
            merged,
            row::merge(runs.iter().map(|run| run.rows(store)).collect()),
        )?;
        self.runs.retain(|run| !runs.contains(run));
        self.runs.push(merged);
        Ok(())
    }

    fn prefixes(&self) -> impl Iterator<Item = (Space, Prefix)> {
        let games = self
            .sources
            .iter()
            .flat_map(Source::prefixes)
            .map(|prefix| (Space::Games, prefix));
        self.runs
            .iter()
            .map(|run| (Space::Runs, run.prefix()))
            .chain(games)
    }
}

/// Writes sorted rows as the pages of an empty run.
fn stage<E: From<StoreError>>(
    store: &dyn Store,
    mut run: SortedRun,
    rows: impl Iterator<Item = Result<Row, E>>,
) -> Result<SortedRun, E> {
    let empty = run.clone();
    let rows = rows.inspect(|row| row.iter().for_each(|row| run.count(row)));
    let pages = page::pack(empty.kind, rows)
        .map(|page| page.map(|(last, bytes)| (empty.page_key(last.order()), bytes)));
    store.stage_all(Space::Runs, pages)?;
    Ok(run)
}
