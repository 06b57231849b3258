//! The coordinator's half of an import, and every other change to a whole book.

use evobook_api::{ApiError, BookChange, BookStats, DEFAULT_BOOK, FinishedImport, Held, Role};
use evobook_book::{
    BookId, Summary,
    archive::{self, Archive, Manifest, RunId},
};
use evobook_book_store::{Space, store::Freeing};
use evobook_campaigns::parts::{check_book_name, check_text};
use tokio_util::sync::CancellationToken;

use super::{
    access::random_bytes,
    blocking,
    books::Books,
    maintenance::Maintenance,
    while_asked::{WhileAsked, require_asker},
};
use crate::{
    leader::Import,
    ledger::BookEvent,
    trust::{Caller, Reader},
};

#[derive(Clone)]
pub struct Sources {
    /// The books, as an admin reads them.
    books: Books,
    maintenance: Maintenance,
}

/// The book that an import is for.
#[derive(Clone)]
pub struct Destination {
    pub name: String,
    /// The book that had this name when the import began. It may have been renamed since.
    pub began_in: Option<BookId>,
}

/// What a change to a book comes to.
enum Prepared {
    Sources(Import),
    Whole(BookId, BookEvent),
}

impl Sources {
    pub(super) fn new(books: Books, maintenance: Maintenance) -> Sources {
        Sources { books, maintenance }
    }

    /// Stores some blocks of an import, and blocks the calling thread meanwhile.
    /// After a failure, nothing is left of the import.
    pub fn put_blocks(&self, run: RunId, blocks: &[Vec<u8>]) -> Result<(), ApiError> {
        let written = self.write_blocks(run, blocks);
        if written.is_err() {
            self.maintenance.end_import(run);
            tokio::runtime::Handle::current().block_on(self.maintenance.tidy_in_turn());
        }
        written
    }

    fn write_blocks(&self, run: RunId, blocks: &[Vec<u8>]) -> Result<(), ApiError> {
        let is_first = self.maintenance.keep_import(run);
        if is_first {
            self.require_unfinished(run)?;
        }
        let bytes = blocks.iter().map(|block| block.len() as u64).sum();
        self.books.store.require_room(bytes)?;
        Ok(archive::write_blocks(&*self.books.store, run, blocks)?)
    }

    /// The id of every imported game shows that of its upload, so knowing one gives no right to its games.
    fn require_unfinished(&self, run: RunId) -> Result<(), ApiError> {
        for book in self.books.summaries()? {
            if book.archive.uses(run) {
                return Err(ApiError::invalid("that import has already finished"));
            }
        }
        Ok(())
    }

    pub fn held(&self, author: &Caller, name: &str) -> Result<Held, ApiError> {
        let destination = Destination {
            name: name.to_owned(),
            began_in: None,
        };
        let Some(book) = self.to_add_to(author, &destination)? else {
            return Ok(Held::default());
        };
        let sources = book.archive.sources().iter();
        let fetched = sources.flat_map(|source| source.manifest.fetched.clone());
        Ok(Held {
            book: Some(book.id),
            files: book.archive.files().collect(),
            fetched: fetched.collect(),
        })
    }

    /// A finished import, by the id of its upload.
    pub fn find(&self, author: &Caller, run: RunId) -> Result<Option<FinishedImport>, ApiError> {
        let books = self.books.read_by(author);
        for book in books.summaries()? {
            if let Some(source) = book.archive.source_from(run) {
                return Ok(Some(FinishedImport {
                    source: Some(source.id),
                    added: source.counted,
                    book: books.stats_of(book)?,
                }));
            }
        }
        Ok(None)
    }

    /// Counts an import and adds it to its book. The work is given up once the asker has `left`.
    pub async fn finish_import(
        &self,
        author: Caller,
        destination: Destination,
        run: RunId,
        manifest: Manifest,
        private: bool,
        left: CancellationToken,
    ) -> Result<FinishedImport, ApiError> {
        let sources = self.clone();
        let work = async move |maintenance: Maintenance| {
            let counting = sources.while_asked(&left);
            let by = author.clone();
            let counted =
                blocking(move || counting.count(&by, destination, run, manifest, private));
            let finished = match counted.await {
                Ok(counted) => sources.keep(author, counted, left).await,
                Err(error) => Err(error),
            };
            maintenance.end_import(run);
            maintenance.tidy().await;
            finished
        };
        self.maintenance.alone(work).await
    }

    /// Gives the book as it then is. The change is given up once the asker has `left`.
    pub async fn change(
        &self,
        author: Caller,
        book: String,
        change: BookChange,
        left: CancellationToken,
    ) -> Result<Option<BookStats>, ApiError> {
        let sources = self.clone();
        let work = async move |maintenance: Maintenance| {
            let changed = sources.change_in_turn(author, book, change, left).await;
            maintenance.tidy().await;
            changed
        };
        self.maintenance.alone(work).await
    }

    async fn change_in_turn(
        &self,
        author: Caller,
        name: String,
        change: BookChange,
        left: CancellationToken,
    ) -> Result<Option<BookStats>, ApiError> {
        let leadership = &self.maintenance.leadership;
        leadership.run(|leader| Ok(leader.checkpoint()?)).await?;
        let books = self.books.read_by(&author);
        let preparing = self.while_asked(&left);
        let by = author.clone();
        let prepared = blocking(move || preparing.prepare(&by, &name, change)).await?;
        require_asker(&left)?;
        let id = match prepared {
            Prepared::Sources(import) => {
                let imported = leadership.run(move |leader| leader.import(&author, import));
                imported.await?
            }
            Prepared::Whole(id, event) => {
                let changed = leadership.run(move |leader| leader.change_book(&author, id, event));
                changed.await?;
                id
            }
        };
        blocking(move || books.stats_by_id(id)).await
    }

    fn while_asked(&self, left: &CancellationToken) -> Sources {
        let mut sources = self.clone();
        sources.books.store = WhileAsked::staging(self.books.store.clone(), left);
        sources
    }

    /// Counts the games of an import. It blocks the calling thread for a time that grows with the import.
    fn count(
        &self,
        author: &Caller,
        destination: Destination,
        run: RunId,
        mut manifest: Manifest,
        is_asked_to_hide: bool,
    ) -> Result<CountedImport, ApiError> {
        check_text("the source's name", &manifest.name).map_err(ApiError::Invalid)?;
        self.require_unfinished(run)?;
        let existing = self.to_add_to(author, &destination)?;
        let is_new = existing.is_none();
        let book = existing.unwrap_or_else(|| Summary::absent(&destination.name));
        let mut makes_private = is_asked_to_hide && !book.ownership.is_private;
        if makes_private {
            refuse_a_private_default(&book.name)?;
            if !is_new {
                Reader::of(author).require_right_to_change(&book)?;
            }
        }
        let is_nobodys = book.archive.player().is_none();
        // A rival's file in a player's book does not make it the book of both.
        let common_player = manifest.common_player.take().filter(|_| is_nobodys);
        let player = manifest.player.take().or(common_player);
        // One player's games do not make a book theirs that already holds more.
        if book.positions() == 0 || !is_nobodys {
            manifest.player.clone_from(&player);
        }
        let store = &*self.books.store;
        let (mut archive, source, added) = book.archive.with(store, run, manifest, &author.name)?;
        let has_only_imports = book.learned_games == 0;
        if let Some(player) = player.filter(|_| has_only_imports || !is_nobodys) {
            archive.claim_for(store, &player)?;
        }
        archive.recognise_players(store)?;
        let becomes_personal = book.positions() == 0 && archive.is_personal();
        makes_private |= becomes_personal && book.name != DEFAULT_BOOK;
        let mut import = None;
        if archive != book.archive || makes_private {
            import = Some(self.import_of(&book, &archive, makes_private)?);
        }
        Ok(CountedImport {
            import,
            finished: FinishedImport {
                source,
                added,
                book: self.books.read_by(author).stats_of(book)?,
            },
        })
    }

    async fn keep(
        &self,
        author: Caller,
        counted: CountedImport,
        left: CancellationToken,
    ) -> Result<FinishedImport, ApiError> {
        let mut finished = counted.finished;
        let Some(import) = counted.import else {
            return Ok(finished);
        };
        require_asker(&left)?;
        let books = self.books.read_by(&author);
        let leadership = &self.maintenance.leadership;
        let imported = leadership.run(move |leader| leader.import(&author, import));
        let id = imported.await?;
        if let Some(book) = blocking(move || books.stats_by_id(id)).await? {
            finished.book = book;
        }
        Ok(finished)
    }

    /// The import that gives the book this archive.
    /// It blocks the calling thread, and reads all that the book has learned.
    fn import_of(
        &self,
        book: &Summary,
        archive: &Archive,
        makes_private: bool,
    ) -> Result<Import, ApiError> {
        let id = book.id;
        let begun = self.maintenance.leadership.run(move |leader| {
            let book = leader.derived.books.get_mut(&id);
            Ok(book.map(|book| book.begin_overlap()))
        });
        let mut overlap = tokio::runtime::Handle::current().block_on(begun)?;
        if let Some(overlap) = &mut overlap {
            overlap.count(archive)?;
        }
        Ok(Import {
            book: book.exists().then_some(id),
            name: book.name.clone(),
            change: book.archive.change_to(archive),
            overlap,
            makes_private,
        })
    }

    /// Checks the author's right to a change, and does its slow part. It blocks the calling thread.
    fn prepare(
        &self,
        author: &Caller,
        name: &str,
        change: BookChange,
    ) -> Result<Prepared, ApiError> {
        let book = self.books.read_by(author).summary(name)?;
        let is_own_source = match change {
            BookChange::RemoveSource(id) | BookChange::CountSource { id, .. } => {
                let source = book.archive.source(id);
                source.is_some_and(|source| source.by == author.name)
            }
            _ => false,
        };
        if !(is_own_source && book.name == DEFAULT_BOOK) {
            Reader::of(author).require_right_to_change(&book)?;
        }
        let store = &*self.books.store;
        let run = RunId(random_bytes());
        let archive = match change {
            BookChange::RemoveSource(id) => book.archive.without(&Freeing(store), id, run)?,
            BookChange::CountSource { plies: 0, .. } => {
                return Err(ApiError::invalid("count at least one ply"));
            }
            BookChange::CountSource { id, plies } => {
                book.archive.with_plies(store, id, plies, run)?
            }
            BookChange::Private(is_private) => {
                refuse_a_private_default(&book.name)?;
                let event = if is_private {
                    let by = author.name.clone();
                    BookEvent::MadePrivate { by }
                } else {
                    BookEvent::MadePublic { except: Vec::new() }
                };
                return Ok(Prepared::Whole(book.id, event));
            }
            BookChange::Delete | BookChange::Rename(_) if !book.exists() => {
                return Err(ApiError::Invalid(format!(
                    "the book {} is empty",
                    book.name
                )));
            }
            BookChange::Delete => return Ok(Prepared::Whole(book.id, BookEvent::Deleted)),
            BookChange::Rename(to) => {
                check_new_name(author, &book, &to)?;
                return Ok(Prepared::Whole(book.id, BookEvent::Renamed(to)));
            }
        };
        Ok(Prepared::Sources(self.import_of(&book, &archive, false)?))
    }

    /// The book that an import adds to, or `None` if there is no such book yet.
    fn to_add_to(
        &self,
        author: &Caller,
        destination: &Destination,
    ) -> Result<Option<Summary>, ApiError> {
        let name = &destination.name;
        check_book_name(name).map_err(ApiError::Invalid)?;
        let snapshot = self.books.store.snapshot(&[Space::Books])?;
        let mut book = Summary::load(&*snapshot, name)?;
        if let Some(id) = destination.began_in
            && book.as_ref().is_none_or(|book| book.id != id)
        {
            book = Summary::all(&*snapshot)?
                .into_iter()
                .find(|book| book.id == id);
            if book.is_none() {
                return Err(ApiError::Invalid(format!(
                    "the book {name} was deleted during this import, so nothing was added: run it again to begin a new book"
                )));
            }
        }
        if let Some(book) = &book {
            Reader::of(author).require_right_to_add(book)?;
        }
        Ok(book)
    }
}

struct CountedImport {
    /// The change to the book, or `None` if the import changes nothing.
    import: Option<Import>,
    /// The answer for the importer, which still shows the book as it was before.
    finished: FinishedImport,
}

fn check_new_name(author: &Caller, book: &Summary, name: &str) -> Result<(), ApiError> {
    check_book_name(name).map_err(ApiError::Invalid)?;
    if !book.ownership.audience().is_everybody() {
        refuse_a_private_default(name)?;
    }
    if name == DEFAULT_BOOK && author.role < Role::Admin {
        return Err(ApiError::Forbidden(format!(
            "the book {DEFAULT_BOOK} is everybody's, so only an admin may give a book that name"
        )));
    }
    Ok(())
}

fn refuse_a_private_default(name: &str) -> Result<(), ApiError> {
    if name == DEFAULT_BOOK {
        return Err(ApiError::Invalid(format!(
            "the book {DEFAULT_BOOK} is everybody's: give a private book another name"
        )));
    }
    Ok(())
}
