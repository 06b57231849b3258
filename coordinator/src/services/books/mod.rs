//! Book queries. They read the store, and nothing of the leader's memory.

mod progress;
mod stats;

use std::{io::Write, sync::Arc};

use evobook_api::{ApiError, DEFAULT_BOOK, MAX_BLOB_BYTES, SourceList, SourceView};
use evobook_book::{
    BookView, Summary,
    archive::{GameId, KeptGame},
    export::{self, ExportError, Format},
};
use evobook_book_store::{Space, Store, store};
use evobook_campaigns::telling_openings::{MAX_NOMINEES, nominees};
use evobook_game::Hash;
use shakmaty::{Chess, san::SanPlus};

use self::progress::RecentProgress;
use super::{Reader, blobs::Blobs};
use crate::{status::SharedStatus, trust::Caller};

#[derive(Clone)]
pub struct Books {
    pub(super) store: Arc<dyn Store>,
    pub(super) reader: Reader,
    pub(super) status: SharedStatus,
    pub(super) recent: Arc<RecentProgress>,
}

/// One state of a book, whatever is learned, imported or rebuilt while it is read.
pub(super) struct BookSnapshot {
    pub store: Arc<dyn store::Reader>,
    pub summary: Summary,
}

impl BookSnapshot {
    pub fn view(&self, variety: Option<f64>) -> Result<BookView<'_>, ApiError> {
        if variety.is_some_and(|variety| !(0.0..=1.0).contains(&variety)) {
            return Err(ApiError::invalid("variety must be from 0 to 1"));
        }
        Ok(BookView::of(&*self.store, &self.summary).with_variety(variety))
    }

    /// Writes the book as a Polyglot file. Of a player's book, it writes only that player's moves.
    pub fn write_as_player(
        &self,
        variety: Option<f64>,
        mut out: impl Write,
    ) -> Result<(), ApiError> {
        let book = self.view(variety)?;
        if self.summary.archive.player().is_none() {
            return Ok(export::write(&book, Format::Polyglot, out).map(drop)?);
        }
        let mut bytes = Vec::new();
        export::write_players_moves(&book, &mut bytes)?;
        Ok(out.write_all(&bytes).map_err(ExportError::from)?)
    }
}

impl Books {
    pub(super) fn read_by(&self, caller: &Caller) -> Books {
        Books {
            reader: Reader::of(caller),
            ..self.clone()
        }
    }

    /// The default book exists even before anything is in it. Another's private book does not.
    pub(super) fn snapshot(&self, name: &str) -> Result<BookSnapshot, ApiError> {
        let store = self.store.snapshot(&Space::OF_BOOKS)?;
        let name = if name.is_empty() { DEFAULT_BOOK } else { name };
        let summary = Summary::load(&*store, name)?.filter(|summary| self.reader.sees(summary));
        let summary = summary.or_else(|| (name == DEFAULT_BOOK).then(|| Summary::absent(name)));
        Ok(BookSnapshot {
            summary: summary.ok_or_else(|| ApiError::no_book(name))?,
            store,
        })
    }

    pub(super) fn summaries(&self) -> Result<Vec<Summary>, ApiError> {
        let mut summaries = Summary::all(&*self.store.snapshot(&[Space::Books])?)?;
        summaries.retain(|summary| self.reader.sees(summary));
        Ok(summaries)
    }

    pub(super) fn summary(&self, name: &str) -> Result<Summary, ApiError> {
        Ok(self.snapshot(name)?.summary)
    }

    pub fn imported_among(&self, name: &str, identities: &[u64]) -> Result<Vec<u64>, ApiError> {
        let book = self.snapshot(name)?;
        let archive = &book.summary.archive;
        Ok(archive.counted_among(&*book.store, identities)?)
    }

    pub fn sources(&self, name: &str) -> Result<SourceList, ApiError> {
        let archive = self.summary(name)?.archive;
        let sources = archive.sources().iter().map(|source| SourceView {
            id: source.id,
            name: source.manifest.name.clone(),
            counted: source.totals(),
            plies: (!source.has_only_counts).then_some(source.manifest.plies),
            player: source.manifest.player.clone(),
            by: (!source.has_only_counts).then(|| source.by.clone()),
        });
        Ok(SourceList {
            sources: sources.collect(),
        })
    }

    /// The imported game with this id, and the name of its book.
    pub fn imported_game(&self, id: GameId) -> Result<(String, KeptGame), ApiError> {
        let store = self.store.snapshot(&Space::OF_BOOKS)?;
        for book in Summary::all(&*store)?
            .into_iter()
            .filter(|book| self.reader.sees(book))
        {
            if let Some(game) = book.archive.game(&*store, id)? {
                return Ok((book.name, game));
            }
        }
        Err(ApiError::NotFound("there is no such game".into()))
    }

    pub fn pin(
        &self,
        name: &str,
        variety: Option<f64>,
        as_player: bool,
        blobs: &Blobs,
    ) -> Result<Hash, ApiError> {
        let book = self.snapshot(name)?;
        let mut polyglot = Vec::new();
        if as_player {
            book.write_as_player(variety, &mut polyglot)?;
        } else {
            export::write(&book.view(variety)?, Format::Polyglot, &mut polyglot)?;
        }
        match polyglot.len() {
            0 => Err(ApiError::Invalid(format!(
                "the book {} has no moves yet: run `evobook evolve` or `evobook book import`",
                book.summary.name
            ))),
            1..=MAX_BLOB_BYTES => blobs.put_from(book.summary.id, &polyglot),
            _ => Err(ApiError::Invalid(format!(
                "the book {} is over the 64 MiB that a job may use",
                book.summary.name
            ))),
        }
    }

    pub(super) fn opening_nominees(
        &self,
        book: &str,
        count: usize,
        blobs: &Blobs,
    ) -> Result<(usize, Hash), ApiError> {
        if count > MAX_NOMINEES {
            return Err(ApiError::Invalid(format!(
                "at most {MAX_NOMINEES} positions can be tried"
            )));
        }
        let book = self.snapshot(book)?;
        let openings = nominees(&book.view(None)?, count)?;
        let json = serde_json::to_vec(&openings).expect("plain data");
        Ok((openings.len(), blobs.put_from(book.summary.id, &json)?))
    }
}

pub(super) fn san(position: &Chess, legal: shakmaty::Move) -> String {
    SanPlus::from_move(position.clone(), legal).to_string()
}
