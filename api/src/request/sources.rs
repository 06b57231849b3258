//! Requests about a book's imports, and changes to a whole book.

use evobook_book::{
    BookId,
    archive::{Manifest, RunId},
};
use serde::{Deserialize, Serialize};

use crate::BookChange;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListSources(pub String);

/// Asks which of these games the book has imported. The games are given by their identities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImportedAmong {
    pub book: String,
    pub identities: Vec<u64>,
}

/// The answer is empty for a new book.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BeginImport(pub String);

/// Makes the blocks that `PutPages` has sent part of the book.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndImport {
    pub book: String,
    /// The book's id, as [`BeginImport`] gave it. The import follows that book through a rename.
    pub began_in: Option<BookId>,
    pub run: RunId,
    pub manifest: Manifest,
    pub private: bool,
}

/// The lost answer to an [`EndImport`], if that import is in the book.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindImport {
    pub run: RunId,
}

/// The answer is the book as it then is, unless it is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangeBook(pub String, pub BookChange);
