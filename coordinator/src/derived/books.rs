//! Books as they begin, change their names and their readers, and end.

use std::sync::atomic::Ordering;

use evobook_api::DEFAULT_BOOK;
use evobook_book::{
    Summary,
    learning::{BookWriter, Replayed},
};
use evobook_book_store::{Batch, StoreError};

use super::Derived;

impl Derived {
    pub(super) fn keeps_book(&self, name: &str) -> bool {
        self.only_book
            .as_ref()
            .is_none_or(|names| names.iter().any(|kept| kept == name))
    }

    /// A new one belongs to `author`, unless it is the default book, which is everybody's.
    pub(super) fn book(&mut self, name: &str, author: Option<&String>) -> Option<&mut BookWriter> {
        self.keeps_book(name).then_some(())?;
        Some(self.books.entry(name.to_owned()).or_insert_with(|| {
            let mut summary = Summary::new(name, self.next_edition.fetch_add(1, Ordering::Relaxed));
            summary.ownership.owner = author.filter(|_| name != DEFAULT_BOOK).cloned();
            BookWriter::new(self.store.clone(), summary, self.replayed)
        }))
    }

    /// Its generation has ended.
    pub(super) fn take_book(
        &mut self,
        name: &str,
        batch: &mut Batch,
    ) -> Result<Option<BookWriter>, StoreError> {
        if self.replayed == Replayed::No {
            Summary::delete(&*self.store, name, batch)?;
        }
        Ok(self.books.remove(name))
    }

    pub(super) fn rename_book(
        &mut self,
        name: &str,
        to: &str,
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        if let Some(mut book) = self.take_book(name, batch)? {
            book.rename(to);
            self.books.insert(to.to_owned(), book);
        }
        Ok(())
    }

    /// The campaigns that it has had become private with it, and stay so.
    pub(super) fn set_privacy(&mut self, name: &str, is_private: bool, by: &String) {
        let Some(ownership) = self.book(name, Some(by)).map(BookWriter::ownership_mut) else {
            return;
        };
        ownership.is_private = is_private;
        ownership.owner.get_or_insert_with(|| by.clone());
        let names = [&ownership.former_names[..], &[name.to_owned()]].concat();
        let shows_it = |name: &str| is_private && names.iter().any(|known| known == name);
        let showing = self
            .campaigns
            .values()
            .filter(|found| found.spec.plan.book_name().is_some_and(shows_it));
        for id in Vec::from_iter(showing.map(|found| found.id)) {
            self.campaigns
                .get_mut(&id)
                .into_iter()
                .for_each(|campaign| campaign.spec.private = true);
        }
    }
}
