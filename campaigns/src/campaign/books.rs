//! The books that a campaign is tied to. A plan has only their names and blobs, and a name can pass to another book.

use std::collections::BTreeSet;

use evobook_book::BookId;
use serde::{Deserialize, Serialize};

use super::Campaign;
use crate::kinds::Kind;

/// The coordinator works these out once, when the campaign starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BookLinks {
    /// The book that its plan names.
    pub named: Option<BookId>,
    /// Whether its results may go into that book. Anybody who can read a book may review it, but only for themselves.
    pub may_add: bool,
    /// The books from which the campaign's files were made.
    pub read: BTreeSet<BookId>,
}

impl BookLinks {
    pub fn all(&self) -> impl Iterator<Item = BookId> {
        self.named.into_iter().chain(self.read.iter().copied())
    }

    pub fn contains(&self, book: BookId) -> bool {
        self.all().any(|linked| linked == book)
    }
}

impl Campaign {
    /// The book that its results go into.
    pub fn fed_book(&self) -> Option<BookId> {
        let traits = self.spec.plan.traits();
        let has_results_for_it = traits.book.is_some() || traits.searches_for.is_some();
        self.books
            .named
            .filter(|_| has_results_for_it && self.books.may_add)
    }

    pub fn rename_book(&mut self, name: &str) {
        if let Some(label) = self.spec.plan.book_name_mut() {
            name.clone_into(label);
        }
    }
}
