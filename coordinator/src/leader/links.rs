//! Ties a new campaign to the books that it names and reads, if its author may use them so.

use evobook_api::{ApiError, DEFAULT_BOOK};
use evobook_book::{Audience, BookId, Origin, Summary, Training};
use evobook_book_store::Batch;
use evobook_campaigns::{
    BookLinks, Campaign, Spec,
    kinds::{Kind, Plan},
};
use evobook_game::{
    Hash,
    job::{Engine, EngineId},
};

use super::Leader;
use crate::{
    ledger::Founding,
    trust::{Caller, Reader},
};

#[derive(Default)]
pub struct Linked {
    pub books: BookLinks,
    /// The book that its plan names, where that is new.
    pub founding: Option<Founding>,
}

impl Linked {
    /// The links for a later stage or a child, which reads what this campaign reads.
    pub fn like(campaign: &Campaign) -> Linked {
        Linked {
            books: campaign.books.clone(),
            founding: None,
        }
    }
}

impl Leader {
    pub(super) fn link_books(&self, author: &Caller, spec: &mut Spec) -> Result<Linked, ApiError> {
        let reader = Reader::of(author);
        let mut linked = self.link_named_book(author, spec)?;
        let blobs = spec.plan.needs().all_blobs();
        for blob in blobs {
            let origins = self.readable_origins(&reader, blob)?;
            let books = self.books_among(&origins);
            let is_secret = |origin| !self.derived.audiences.of_origin(origin).is_everybody();
            if books.is_empty() && !origins.is_empty() && origins.iter().all(is_secret) {
                if spec.plan.book().is_some() {
                    return Err(ApiError::invalid(
                        "this plan holds a copy of a private book: start it with its own command, which names that book",
                    ));
                }
                spec.private = true;
            }
            linked.books.read.extend(books);
        }
        let is_secret = |&book| !self.derived.audiences.of_book(book).is_everybody();
        let reads_a_secret = linked.books.read.iter().any(is_secret);
        if reads_a_secret && spec.plan.book().is_some_and(|fed| fed.name == DEFAULT_BOOK) {
            return Err(ApiError::Invalid(format!(
                "these games would show a private book's lines in {DEFAULT_BOOK}, which is everybody's: name a book of your own"
            )));
        }
        Ok(linked)
    }

    /// Any reader may have the coordinator make a request to a book. One who writes its plan chooses what it adds.
    pub(super) fn require_right_to_request(
        &self,
        author: &Caller,
        spec: &Spec,
    ) -> Result<(), ApiError> {
        let traits = spec.plan.traits();
        let Some(used) = traits.book.filter(|_| traits.asked_position.is_some()) else {
            return Ok(());
        };
        let Some(book) = self.derived.book_named(used.name) else {
            return Ok(());
        };
        let reader = Reader::of(author);
        reader.require_right_to_add(book)?;
        require_the_books_engine(&reader, book, &spec.plan)
    }

    /// The positions that were uploaded for a private campaign are as private as it is.
    pub(super) fn hide_own_problems(&self, author: &Caller, spec: &Spec) -> Result<(), ApiError> {
        let Some(blob) = spec.plan.needs().problems.filter(|_| spec.private) else {
            return Ok(());
        };
        if !Origin::all_of(&*self.store, blob)?.is_empty() {
            return Ok(());
        }
        // Otherwise anybody could take a public campaign's file away from it.
        let mut campaigns = self.derived.campaigns.values();
        if campaigns.any(|other| other.spec.plan.needs().all_blobs().contains(&blob)) {
            return Ok(());
        }
        let mut batch = Batch::default();
        Origin::Held(Audience::Only(author.name.clone())).note(blob, &mut batch);
        Ok(self.store.commit(batch)?)
    }

    fn link_named_book(&self, author: &Caller, spec: &Spec) -> Result<Linked, ApiError> {
        let mut linked = Linked::default();
        let Some(name) = spec.plan.book_name() else {
            return Ok(linked);
        };
        let reader = Reader::of(author);
        let traits = spec.plan.traits();
        let existing = self.derived.book_named(name);
        let missing = || ApiError::no_book(name);
        match (existing, traits.book) {
            (Some(book), Some(used)) if traits.asked_position.is_none() => {
                reader.require_right_to_add(book)?;
                if let Some(training) = used.training {
                    require_right_to_train(&reader, book, training)?;
                }
            }
            (Some(book), _) if !reader.sees(book) => return Err(missing()),
            (Some(_), _) => {}
            (None, Some(_)) => {
                let id = self.derived.next_book_id();
                linked.books.named = Some(id);
                linked.books.may_add = true;
                linked.founding = Some(Founding {
                    id,
                    name: name.to_owned(),
                    founder: Some(author.name.clone()),
                    is_private: false,
                });
                return Ok(linked);
            }
            (None, None) if name == DEFAULT_BOOK => {}
            (None, None) => return Err(missing()),
        }
        linked.books.named = existing.map(|book| book.id);
        linked.books.may_add = traits.book.is_some()
            || existing.is_some_and(|book| reader.require_right_to_add(book).is_ok());
        Ok(linked)
    }

    /// The origins of the blob that this reader may read. A plain upload has none.
    /// To one who may read none of its origins, a blob does not exist.
    fn readable_origins(&self, reader: &Reader, blob: Hash) -> Result<Vec<Origin>, ApiError> {
        let mut origins = Origin::all_of(&*self.store, blob)?;
        if origins.is_empty() {
            return Ok(origins);
        }
        origins.retain(|origin| reader.is_in(&self.derived.audiences.of_origin(origin)));
        if origins.is_empty() {
            return Err(ApiError::not_uploaded(blob));
        }
        Ok(origins)
    }

    /// Equal content may be that of several books, and nothing says which is meant. A deleted one is not, unless
    /// there is no other.
    fn books_among(&self, origins: &[Origin]) -> Vec<BookId> {
        let mut books = Vec::new();
        for origin in origins {
            if let Origin::Book(book) = origin {
                books.push(*book);
            }
        }
        let exists = |book: &BookId| self.derived.books.contains_key(book);
        if books.iter().any(exists) {
            books.retain(exists);
        }
        books
    }
}

/// Another engine, limit or rule sets aside what others have added.
fn require_right_to_train(
    reader: &Reader,
    book: &Summary,
    training: &Training,
) -> Result<(), ApiError> {
    let Some(old) = book.training.as_ref().filter(|_| !reader.owns(book)) else {
        return Ok(());
    };
    if is_same_engine(&training.engine, &old.engine)
        && training.limit == old.limit
        && training.rule == old.rule
    {
        return Ok(());
    }
    Err(ApiError::Forbidden(format!(
        "only an admin may change the engine, limit or rule of the book {}: leave those flags out, or name a book of your own with --book",
        book.name
    )))
}

/// Another engine's scores would take the place of the book's.
fn require_the_books_engine(reader: &Reader, book: &Summary, plan: &Plan) -> Result<(), ApiError> {
    let usual = Engine::new(EngineId::Builtin(String::new()));
    let own = book
        .training
        .as_ref()
        .map_or(&usual, |training| &training.engine);
    let engines = plan.needs().engines();
    if engines
        .iter()
        .all(|(engine, _)| is_same_engine(engine, own))
    {
        return Ok(());
    }
    reader.require_right_to_change(book)
}

/// A newer built-in engine cannot be avoided, so it counts as the same.
fn is_same_engine(new: &Engine, old: &Engine) -> bool {
    let mut new = new.clone();
    if let (EngineId::Builtin(_), EngineId::Builtin(_)) = (&new.id, &old.id) {
        new.id = old.id.clone();
    }
    new == *old
}
