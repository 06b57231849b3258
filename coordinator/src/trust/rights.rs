//! Who may read and who may change a book.

use evobook_api::{ApiError, DEFAULT_BOOK, Role};
use evobook_book::{Audience, Summary};

use super::Caller;

#[derive(Clone)]
pub enum Reader {
    Stranger,
    Named(String),
    Admin,
}

impl Reader {
    pub fn of(caller: &Caller) -> Reader {
        if caller.role == Role::Admin {
            Reader::Admin
        } else {
            Reader::Named(caller.name.clone())
        }
    }

    pub fn is_in(&self, audience: &Audience) -> bool {
        match self {
            Reader::Stranger => audience.is_everybody(),
            Reader::Named(name) => audience.includes(name),
            Reader::Admin => true,
        }
    }

    pub fn sees(&self, book: &Summary) -> bool {
        self.is_in(&book.ownership.audience())
    }

    pub fn owns(&self, book: &Summary) -> bool {
        self.is_in(&book.ownership.inner_circle())
    }

    /// Every author may add to the default book, and to no other book but their own.
    pub fn require_right_to_add(&self, book: &Summary) -> Result<(), ApiError> {
        let name = &book.name;
        if name == DEFAULT_BOOK || self.owns(book) {
            return Ok(());
        }
        if !self.sees(book) {
            return Err(ApiError::Forbidden(format!(
                "the name {name} is taken by a private book: choose another"
            )));
        }
        Err(ApiError::Forbidden(format!(
            "only {} may add to the book {name}: name a book of your own",
            keepers_of(book)
        )))
    }

    pub fn require_right_to_change(&self, book: &Summary) -> Result<(), ApiError> {
        if self.owns(book) {
            return Ok(());
        }
        Err(ApiError::Forbidden(format!(
            "only {} may do that to the book {}",
            keepers_of(book),
            book.name
        )))
    }
}

fn keepers_of(book: &Summary) -> String {
    match &book.ownership.owner {
        Some(owner) => format!("its owner {owner}, or an admin,"),
        None => "an admin".to_owned(),
    }
}
