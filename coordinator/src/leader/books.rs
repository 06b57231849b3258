//! Changes to a whole book. No replay is under way.

use evobook_api::{ApiError, DEFAULT_BOOK, Role};
use evobook_book::{BookId, archive::ArchiveChange, bot::Lesson, learning::Overlap};
use evobook_book_store::StoreError;
use evobook_campaigns::{Campaign, CampaignId, CampaignState};

use super::Leader;
use crate::{
    ledger::{BookEvent, Event, Founding},
    trust::{Caller, LOCAL, Reader},
};

/// A change to the sources of a book, with all that is slow about it done beforehand.
pub struct Import {
    /// The book's id, or `None` if there was no such book when the change was worked out.
    pub book: Option<BookId>,
    pub name: String,
    pub change: ArchiveChange,
    pub overlap: Option<Overlap>,
    pub makes_private: bool,
}

impl Leader {
    /// A book that is to be private is so before anybody can see the import.
    pub fn import(&mut self, author: &Caller, import: Import) -> Result<BookId, ApiError> {
        // A campaign may have taken the name meanwhile. Its book has no sources yet, so the change still fits.
        let taken = self.derived.book_named(&import.name);
        let existing = match (import.book, taken) {
            (None, Some(taken)) => {
                Reader::of(author).require_right_to_add(taken)?;
                Some(taken.id)
            }
            (book, _) => book,
        };
        let id = existing.unwrap_or_else(|| self.derived.next_book_id());
        let mut founding = None;
        if existing.is_none() {
            founding = Some(Founding {
                id,
                name: import.name,
                founder: Some(author.name.clone()),
                is_private: import.makes_private,
            });
        } else if import.makes_private {
            let by = author.name.clone();
            self.change_book(author, id, BookEvent::MadePrivate { by })?;
        }
        self.checkpoint()?;
        if let Some(overlap) = import.overlap
            && let Some(book) = self.derived.books.get_mut(&id)
        {
            book.keep_overlap(overlap);
        }
        self.record_event(Event::Book {
            id,
            founding,
            event: BookEvent::Imported(import.change),
        })?;
        Ok(id)
    }

    /// Queries see the lesson as soon as this has been answered.
    pub fn add_lesson(
        &mut self,
        author: &Caller,
        name: String,
        lesson: Lesson,
    ) -> Result<(), ApiError> {
        let mut founding = None;
        let id = if let Some(book) = self.derived.book_named(&name) {
            Reader::of(author).require_right_to_add(book)?;
            book.id
        } else {
            let id = self.derived.next_book_id();
            founding = Some(Founding {
                id,
                name,
                founder: Some(author.name.clone()),
                is_private: false,
            });
            id
        };
        self.checkpoint()?;
        self.record_event(Event::Book {
            id,
            founding,
            event: BookEvent::Lesson(lesson),
        })?;
        Ok(self.checkpoint()?)
    }

    /// Records a change to a book. The caller's right to make it has been checked already.
    pub fn change_book(
        &mut self,
        caller: &Caller,
        id: BookId,
        event: BookEvent,
    ) -> Result<(), ApiError> {
        match &event {
            BookEvent::Renamed(name) if self.derived.book_named(name).is_some() => {
                return Err(ApiError::Invalid(format!(
                    "there is a book named {name} already"
                )));
            }
            BookEvent::Deleted => self.clear_for_deletion(caller, id)?,
            _ => {}
        }
        self.checkpoint()?;
        self.record_event(Event::Book {
            id,
            founding: None,
            event,
        })?;
        Ok(self.stop_the_shut_out()?)
    }

    /// The work of those who may add to a book holds its deletion up. That of others ends, or anybody could prevent it.
    fn clear_for_deletion(&mut self, caller: &Caller, id: BookId) -> Result<(), ApiError> {
        let book = self.derived.books[&id].summary();
        let using = self.open_campaigns(|campaign| campaign.books.named == Some(id));
        for campaign in &using {
            let author = &self.derived.campaigns[campaign].author;
            if *author == caller.name
                || book.name == DEFAULT_BOOK
                || book.ownership.owner.as_ref() == Some(author)
            {
                return Err(ApiError::Invalid(format!(
                    "campaign {campaign} still uses the book {}: wait for it, or run `evobook campaign stop {campaign}`",
                    book.name
                )));
            }
        }
        for campaign in using {
            self.stop_because(campaign, "Its book was deleted.")?;
        }
        Ok(())
    }

    /// A campaign that its own author may no longer see could not be stopped by them either.
    pub(super) fn stop_the_shut_out(&mut self) -> Result<(), StoreError> {
        let shut_out = self.open_campaigns(|campaign| {
            let audience = self.derived.audiences.of_campaign(campaign);
            let feeds_the_default = campaign.spec.plan.book_name() == Some(DEFAULT_BOOK);
            let would_leak =
                feeds_the_default && !audience.is_everybody() && !campaign.spec.private;
            !self.is_shown_to_its_author(campaign) || would_leak
        });
        for campaign in shut_out {
            self.stop_because(campaign, "A book that it reads is no longer public.")?;
        }
        Ok(())
    }

    pub(super) fn is_shown_to_its_author(&self, campaign: &Campaign) -> bool {
        let audience = self.derived.audiences.of_campaign(campaign);
        audience.includes(&campaign.author) || self.is_admin(&campaign.author)
    }

    fn stop_because(&mut self, id: CampaignId, reason: &str) -> Result<(), StoreError> {
        let text = reason.to_owned();
        self.record_event(Event::Notice { id, text })?;
        self.end(id, CampaignState::Stopped, None)
    }

    fn open_campaigns(&self, is_wanted: impl Fn(&Campaign) -> bool) -> Vec<CampaignId> {
        let open = self.scheduler.queues.keys().copied();
        open.filter(|id| is_wanted(&self.derived.campaigns[id]))
            .collect()
    }

    fn is_admin(&self, name: &str) -> bool {
        let status = self.status.read();
        let mut holders = status.tokens.values().map(|token| &token.holder);
        name == LOCAL || holders.any(|holder| holder.name == name && holder.role == Role::Admin)
    }
}
