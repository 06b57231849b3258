//! The imported layer of a book: PGN games, studies and Polyglot files, each import a [`Source`] of its own.
//!
//! An [`Importer`] packs what it reads into blocks, and [`write_blocks`] stores them where nothing refers to them
//! yet. They touch millions of cold positions, so [`Archive::with`] counts them into sorted *runs* of packed pages,
//! and into an index for [`Filter`]s. Until the new [`Archive`] is committed the book is unchanged, and it is
//! all [`unused`].

mod ahead;
mod change;
mod chapter;
mod common_player;
mod count;
mod date;
mod error;
mod filter;
mod identity;
mod import;
mod index;
mod input;
mod name;
mod nature;
mod owner;
mod page;
mod played_block;
mod record;
mod row;
mod run;
mod run_id;
mod select;
mod sharing;
mod sort;
mod source;
mod tally_table;
mod time_control;
mod unkept;
mod upload;

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Hash, Move, PositionKey, Wdl, polyglot};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color};

pub use change::ArchiveChange;
pub use error::UploadError;
pub use filter::{Facts, Filter, FilterText, NearestNames, Player};
pub use import::{FileReport, ImportError, Importer, Notice};
pub use name::NAME_SEPARATOR;
pub use record::KeptGame;
use row::{Kind, Row};
use run::SortedRun;
pub use run_id::RunId;
pub use select::{Example, SelectedMove, Selection, Wanted};
pub use source::{Counted, Fetched, GameId, Manifest, SharedFile, Source, USUAL_PLIES};
pub(crate) use tally_table::TallyTable;
pub use upload::{unused, write_blocks};

/// Everything that has been imported into one book. The games and positions themselves are in the store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archive {
    runs: Vec<SortedRun>,
    positions: u64,
    /// The sources in the order of their ids, which puts the oldest first.
    sources: Vec<Source>,
    last_id: u32,
}

/// The imported games in which one move was played in one position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoveCounts {
    pub played: Move,
    pub mover: Color,
    pub wdl: Wdl,
    /// The average rating of the players who made the move, over the games that gave their rating.
    pub average_rating: Option<u32>,
    /// The points that the ratings expected of those players, beyond half a point a game.
    pub rating_edge: f64,
}

/// A Polyglot key and its moves as the files spelled them, each with its summed weight.
pub type Weighted = (u64, Vec<(Move, u64)>);

impl Archive {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn source(&self, id: u32) -> Option<&Source> {
        let place = self.place_of(id).ok()?;
        Some(&self.sources[place])
    }

    /// The games of which only the counts are kept, so that no filter can find them.
    pub fn unkept_games(&self) -> u64 {
        let unkept = self.sources.iter().filter(|source| source.has_only_counts);
        unkept.map(|source| source.counted.games).sum()
    }

    /// The files whose games are kept, as in [`Manifest::files`].
    pub fn files(&self) -> impl Iterator<Item = Hash> {
        let kept = self.sources.iter().filter(|source| !source.has_only_counts);
        kept.flat_map(|source| &source.manifest.files).copied()
    }

    /// Whether it holds one person's games, or a study.
    pub fn is_personal(&self) -> bool {
        let mut sources = self.sources.iter();
        let has_an_export = sources.any(|source| source.manifest.has_common_player);
        self.player().is_some() || self.has_chapters() || has_an_export
    }

    /// The player whose book it is.
    pub fn player(&self) -> Option<&str> {
        self.sources
            .iter()
            .find_map(|source| source.manifest.player.as_deref())
    }

    pub fn has_chapters(&self) -> bool {
        self.sources
            .iter()
            .any(|source| source.counted.chapters > 0)
    }

    pub fn source_from(&self, upload: RunId) -> Option<&Source> {
        self.sources.iter().find(|source| source.upload == upload)
    }

    pub fn uses(&self, id: RunId) -> bool {
        self.runs.iter().any(|run| run.id == id) || self.source_from(id).is_some()
    }

    pub fn games(&self) -> u64 {
        self.sources
            .iter()
            .fold(0, |sum, source| sum.saturating_add(source.counted.games))
    }

    pub fn game(&self, store: &dyn Reader, id: GameId) -> Result<Option<KeptGame>, StoreError> {
        self.sources
            .iter()
            .find_map(|source| source.game(store, id).transpose())
            .transpose()
    }

    /// Distinct positions that have a move, whichever kind of file gave it.
    pub fn positions(&self) -> u64 {
        self.positions
    }

    /// Depends on the counts and weights alone, not on how they were split into files and imports.
    pub fn digest(&self) -> u128 {
        let games =
            u128::from(self.games()).wrapping_mul(0x6a09_e667_f3bc_c908_b2fb_1366_ea95_7d3f);
        self.runs
            .iter()
            .fold(games, |sum, run| sum.wrapping_add(run.digest))
    }

    pub fn counts(
        &self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<Vec<(Move, Wdl)>, StoreError> {
        Ok(self
            .tallies(store, key)?
            .into_iter()
            .map(|tally| (tally.played, tally.wdl))
            .collect())
    }

    /// The moves of [`counts`](Self::counts), with their ratings.
    pub fn tallies(
        &self,
        store: &dyn Reader,
        key: PositionKey,
    ) -> Result<Vec<MoveCounts>, StoreError> {
        let rows = self.find(store, Kind::Games, u128::from_be_bytes(key.0))?;
        Ok(rows.iter().filter_map(Row::tally).collect())
    }

    /// How strongly studies and Polyglot files choose each legal move that they have. A move that is marked as a
    /// mistake, or that is only expected of an opponent, has 0 where there is a better-founded one.
    pub fn weights(
        &self,
        store: &dyn Reader,
        position: &Chess,
    ) -> Result<Vec<(Move, u64)>, StoreError> {
        Ok(row::choices(&self.weighted_rows(store, position)?))
    }

    /// The moves of studies and Polyglot files, taken as an opponent's.
    /// Each keeps its weight, since a mistake needs an answer too.
    pub fn replies(
        &self,
        store: &dyn Reader,
        position: &Chess,
    ) -> Result<Vec<(Move, u64)>, StoreError> {
        let rows = self.weighted_rows(store, position)?;
        Ok(rows.iter().map(|row| (row.played, row.weight())).collect())
    }

    /// Whether [`positions`](Self::positions) counts this one.
    pub fn contains(&self, store: &dyn Reader, key: PositionKey) -> Result<bool, StoreError> {
        for run in &self.runs {
            if run.cursor(store).holds(key.short())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Every position of the imported games, in order of key.
    pub fn all_tallies<'a>(
        &self,
        store: &'a dyn Reader,
    ) -> impl Iterator<Item = Result<(PositionKey, Vec<MoveCounts>), StoreError>> + use<'a> {
        row::by_position(self.rows(store, Kind::Games)).map(|rows| {
            rows.map(|rows| {
                (
                    PositionKey(rows[0].key.to_be_bytes()),
                    rows.iter().filter_map(Row::tally).collect(),
                )
            })
        })
    }

    /// Every position of the imported Polyglot files, in order of key.
    pub fn all_weights<'a>(
        &self,
        store: &'a dyn Reader,
    ) -> impl Iterator<Item = Result<Weighted, StoreError>> + use<'a> {
        row::by_position(self.rows(store, Kind::Weights))
            .map(|rows| rows.map(|rows| (rows[0].short_key(), row::choices(&rows))))
    }

    /// The few positions that a game reached under another Polyglot key than their own short key,
    /// because a pinned pawn stood ready to capture en passant.
    pub fn polyglot_aliases(
        &self,
        store: &dyn Reader,
    ) -> Result<Vec<(u64, PositionKey)>, StoreError> {
        let alias = |row: Row| Some((row.polyglot_alias()?, PositionKey(row.key.to_be_bytes())));
        self.rows(store, Kind::Games)
            .filter_map(|row| row.map(alias).transpose())
            .collect()
    }

    /// Reads every page, and fails unless they add up to what this value says.
    pub fn verify(&self, store: &dyn Reader) -> Result<(), StoreError> {
        self.sources
            .iter()
            .try_for_each(|source| source.verify(store))?;
        let positions = self.count_positions(store)?;
        if positions != self.positions {
            let cause = format!(
                "{positions} are stored where {} were imported",
                self.positions
            );
            return Err(StoreError::damaged("imported positions", cause));
        }
        Ok(())
    }

    /// One row for each legal move, which files may spell in several ways.
    fn weighted_rows(&self, store: &dyn Reader, position: &Chess) -> Result<Vec<Row>, StoreError> {
        let mut rows: Vec<Row> = Vec::new();
        for row in self.find(store, Kind::Weights, row::widen(polyglot::key(position)))? {
            let Some(played) = polyglot::legal_move(position, row.played).map(Move::from) else {
                continue;
            };
            match rows.iter_mut().find(|known| known.played == played) {
                Some(known) => known.absorb(&row),
                None => rows.push(Row { played, ..row }),
            }
        }
        Ok(rows)
    }

    fn place_of(&self, source: u32) -> Result<usize, usize> {
        self.sources.binary_search_by_key(&source, |known| known.id)
    }

    /// Whether a run is of a source that has only counts. Such a run cannot be counted again, so it is never merged.
    fn is_unkept(&self, run: &SortedRun) -> bool {
        let mut sources = run.sources.iter().filter_map(|&id| self.source(id));
        sources.any(|source| source.has_only_counts)
    }

    fn count_positions(&self, store: &dyn Reader) -> Result<u64, StoreError> {
        let mut positions = 0;
        let mut last = None;
        for row in row::merge(self.runs.iter().map(|run| run.rows(store)).collect()) {
            let key = Some(row?.short_key());
            positions += u64::from(std::mem::replace(&mut last, key) != key);
        }
        Ok(positions)
    }

    fn find(&self, store: &dyn Reader, kind: Kind, key: u128) -> Result<Vec<Row>, StoreError> {
        let found = self
            .runs_of(kind)
            .map(|run| Ok(run.find(store, key)?.into_iter().map(Ok)));
        row::merge(found.collect::<Result<_, StoreError>>()?).collect()
    }

    fn rows<'a>(
        &self,
        store: &'a dyn Reader,
        kind: Kind,
    ) -> impl Iterator<Item = Result<Row, StoreError>> + use<'a> {
        row::merge(self.runs_of(kind).map(|run| run.rows(store)).collect())
    }

    fn runs_of(&self, kind: Kind) -> impl Iterator<Item = &SortedRun> {
        self.runs.iter().filter(move |run| run.kind == kind)
    }
}

/// For `fuzz/`: reads a page of positions and a block of games.
#[doc(hidden)]
pub fn fuzz(page: &[u8], block: &[u8]) {
    let _ = page::unpack(page);
    for game in record::Block::decode(block).unwrap_or_default().games {
        let _ = (
            game.main_line(usize::MAX),
            game.identity(),
            game.write_pgn(&mut Vec::new()),
        );
    }
}
