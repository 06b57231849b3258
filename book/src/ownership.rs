//! Which book it is, whose it is, and who may read it.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

/// Names one book for good. Its name is only a label, which can change and pass to another book.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct BookId(pub u64);

/// A person is known by their contributor's name, which is given only once and outlives every token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ownership {
    /// A book without an owner belongs to the admins.
    pub owner: Option<String>,
    /// Whether the book is private. Only its owner and admins can undo that, however it came about.
    pub is_private: bool,
    /// The other books that its games have drawn on, since its owner last made it public. When one of those becomes
    /// private, so does this one.
    pub drawn_from: BTreeSet<BookId>,
}

/// Who may read a book, a campaign or a file. Admins always may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    Everybody,
    Only(String),
    Admins,
}

impl Ownership {
    pub fn audience(&self) -> Audience {
        if self.is_private {
            self.inner_circle()
        } else {
            Audience::Everybody
        }
    }

    /// The audience that the book would have if it were private.
    pub fn inner_circle(&self) -> Audience {
        match &self.owner {
            Some(owner) => Audience::Only(owner.clone()),
            None => Audience::Admins,
        }
    }
}

impl Audience {
    pub fn is_everybody(&self) -> bool {
        *self == Audience::Everybody
    }

    /// Whether somebody who is no admin belongs to it.
    pub fn includes(&self, person: &str) -> bool {
        match self {
            Audience::Everybody => true,
            Audience::Only(only) => only == person,
            Audience::Admins => false,
        }
    }

    /// The people who belong to both audiences.
    pub fn narrowed(self, other: Audience) -> Audience {
        match (self, other) {
            (Audience::Everybody, narrower) | (narrower, Audience::Everybody) => narrower,
            (one, other) if one == other => one,
            _ => Audience::Admins,
        }
    }
}

impl fmt::Display for BookId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
