//! Books as they begin, change their names and their readers, and end.

use std::sync::atomic::Ordering;

use evobook_api::DEFAULT_BOOK;
use evobook_book::{
    Audience, BookId, Summary,
    learning::{BookWriter, Replayed},
};
use evobook_book_store::{Batch, StoreError};
use evobook_campaigns::{Campaign, CampaignId};

use super::Derived;
use crate::ledger::{BookEvent, Founding};

impl Derived {
    pub fn book_named(&self, name: &str) -> Option<&Summary> {
        let mut summaries = self.books.values().map(BookWriter::summary);
        summaries.find(|summary| summary.name == name)
    }

    pub fn next_book_id(&self) -> BookId {
        BookId(self.checkpoint.last_book.0 + 1)
    }

    pub(super) fn keeps_book(&self, id: BookId) -> bool {
        self.only_book.is_none_or(|only| only == id)
    }

    pub(super) fn found_book(&mut self, founding: &Founding) {
        self.checkpoint.last_book = founding.id;
        if !self.keeps_book(founding.id) {
            return;
        }
        let edition = self.next_edition.fetch_add(1, Ordering::Relaxed);
        let summary = Summary::new(founding.id, &founding.name, edition);
        let mut book = BookWriter::new(self.store.clone(), summary, self.replayed);
        let ownership = book.ownership_mut();
        if founding.name != DEFAULT_BOOK {
            ownership.owner.clone_from(&founding.founder);
            ownership.is_private = founding.is_private;
        }
        self.books.insert(founding.id, book);
        self.pass_on_privacy();
    }

    /// A book takes on the settings of a campaign that feeds it, and the privacy of all that the campaign reads.
    pub(super) fn attach_to_book(&mut self, campaign: &Campaign) {
        let Some(id) = campaign.fed_book() else {
            return;
        };
        let Some(book) = self.books.get_mut(&id) else {
            return;
        };
        if let Some(training) = campaign.spec.plan.book().and_then(|used| used.training) {
            book.train(training.clone());
        }
        let others = Vec::from_iter(
            campaign
                .books
                .read
                .iter()
                .copied()
                .filter(|&other| other != id),
        );
        if !others.is_empty() && book.summary().name != DEFAULT_BOOK {
            book.ownership_mut().drawn_from.extend(others);
            self.pass_on_privacy();
        }
    }

    /// Applies an event to a book, whose generation must have ended.
    pub(super) fn change_book(
        &mut self,
        number: u64,
        id: BookId,
        event: &BookEvent,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        let Some(book) = self.books.get_mut(&id) else {
            return Ok(());
        };
        if matches!(event, BookEvent::Renamed(_) | BookEvent::Deleted) {
            self.checkpoint.last_removal = number;
            if self.replayed == Replayed::No {
                Summary::delete(&*self.store, &book.summary().name, batch)?;
            }
        }
        match event {
            BookEvent::Imported(change) => {
                if change.removes_a_source() {
                    self.checkpoint.last_removal = number;
                }
                return book.change_archive(change);
            }
            BookEvent::Lesson(lesson) => return book.add_lesson(lesson),
            BookEvent::Renamed(name) => {
                book.rename(name);
                if name == DEFAULT_BOOK {
                    *book.ownership_mut() = Default::default();
                }
                self.relabel_campaigns(id, name);
            }
            BookEvent::MadePrivate { by } => {
                let ownership = book.ownership_mut();
                ownership.is_private = true;
                ownership.owner.get_or_insert_with(|| by.clone());
            }
            BookEvent::MadePublic { except } => {
                let ownership = book.ownership_mut();
                ownership.is_private = false;
                ownership.drawn_from.clear();
                for campaign in except {
                    self.campaign(campaign)?.spec.private = true;
                }
            }
            BookEvent::Deleted => {
                let audience = audience_after_deletion(book.summary());
                self.checkpoint.deleted_books.insert(id, audience);
                self.books.remove(&id);
            }
        }
        self.pass_on_privacy();
        Ok(())
    }

    fn relabel_campaigns(&mut self, book: BookId, name: &str) {
        let naming = self
            .campaigns
            .values()
            .filter(|campaign| campaign.books.named == Some(book));
        let ids: Vec<CampaignId> = naming.map(|campaign| campaign.id).collect();
        for id in ids {
            if let Some(campaign) = self.campaigns.get_mut(&id) {
                campaign.rename_book(name);
            }
        }
    }
}

/// Whoever deletes a person's games or a study does not mean their reviews to stay on show.
fn audience_after_deletion(book: &Summary) -> Audience {
    if book.archive.is_personal() {
        book.ownership.inner_circle()
    } else {
        book.ownership.audience()
    }
}
