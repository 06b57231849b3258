//! Privacy is inherited: the audience of a book or a campaign is the narrowest of all that it reads.
//!
//! A book's owner is the one exception, and never loses sight of it. What it has learned from another's book, it
//! learned while that book was public.

use std::collections::{BTreeMap, BTreeSet};

use evobook_book::{Audience, BookId, Origin, Summary, learning::BookWriter};
use evobook_campaigns::Campaign;

use super::{Checkpoint, Derived};

/// The audience of every book that there has been.
#[derive(Clone, Default, PartialEq)]
pub struct Audiences(BTreeMap<BookId, Audience>);

impl Audiences {
    pub fn new<'a>(
        checkpoint: &Checkpoint,
        books: impl IntoIterator<Item = &'a Summary>,
    ) -> Audiences {
        let mut audiences = checkpoint.deleted_books.clone();
        for book in books {
            audiences.insert(book.id, book.ownership.audience());
        }
        Audiences(audiences)
    }

    /// A book that is too new to be known here may be private.
    pub fn of_book(&self, id: BookId) -> Audience {
        self.0.get(&id).cloned().unwrap_or(Audience::Admins)
    }

    pub fn of_origin(&self, origin: &Origin) -> Audience {
        match origin {
            Origin::Book(id) => self.of_book(*id),
            Origin::Held(audience) => audience.clone(),
        }
    }

    pub fn of_campaign(&self, campaign: &Campaign) -> Audience {
        let mut audience = Audience::Everybody;
        if campaign.spec.private {
            audience = Audience::Only(campaign.author.clone());
        }
        for book in campaign.books.all() {
            audience = audience.narrowed(self.of_book(book));
        }
        audience
    }
}

impl Derived {
    /// Makes every book private that has drawn on a private one. It stays so when that other is published, since
    /// its owner may have put more into it meanwhile.
    pub(super) fn pass_on_privacy(&mut self) {
        let private = self.private_books();
        for (id, book) in &mut self.books {
            if private.contains(id) && !book.summary().ownership.is_private {
                book.ownership_mut().is_private = true;
            }
        }
        let summaries = self.books.values().map(BookWriter::summary);
        self.audiences = Audiences::new(&self.checkpoint, summaries);
    }

    fn private_books(&self) -> BTreeSet<BookId> {
        let mut private = BTreeSet::new();
        for (&id, audience) in &self.checkpoint.deleted_books {
            if !audience.is_everybody() {
                private.insert(id);
            }
        }
        loop {
            let known = private.len();
            for (&id, book) in &self.books {
                let ownership = &book.summary().ownership;
                if ownership.is_private || !ownership.drawn_from.is_disjoint(&private) {
                    private.insert(id);
                }
            }
            if private.len() == known {
                return private;
            }
        }
    }
}
