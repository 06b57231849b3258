//! Changes to a whole book. The caller has been allowed them, and no replay is under way.

use evobook_api::ApiError;
use evobook_book::{archive::Archive, learning::Overlap};

use super::Leader;
use crate::ledger::Event;

impl Leader {
    pub fn set_archive(
        &mut self,
        book: String,
        archive: Archive,
        overlap: Option<Overlap>,
        by: String,
        makes_private: bool,
    ) -> Result<(), ApiError> {
        if makes_private {
            self.change_book(
                &book,
                Event::BookPrivacy {
                    book: book.clone(),
                    is_private: true,
                    by: by.clone(),
                },
            )?;
        }
        self.checkpoint()?;
        if let Some((book, overlap)) = self.derived.books.get_mut(&book).zip(overlap) {
            book.keep_overlap(overlap);
        }
        Ok(self.record_event(Event::Imported {
            book,
            archive,
            by: Some(by),
        })?)
    }

    pub fn change_book(&mut self, book: &str, event: Event) -> Result<(), ApiError> {
        let uses_it = |id: &&_| self.derived.campaigns[*id].spec.plan.book_name() == Some(book);
        if let Some(id) = self.scheduler.queues.keys().find(uses_it) {
            return Err(ApiError::Invalid(format!(
                "campaign {id} still uses the book {book}: wait for it, or run `evobook campaign stop {id}`"
            )));
        }
        if let Event::BookRenamed { to, .. } = &event
            && self.derived.books.contains_key(to)
        {
            return Err(ApiError::Invalid(format!(
                "there is a book named {to} already"
            )));
        }
        self.checkpoint()?;
        Ok(self.record_event(event)?)
    }
}
