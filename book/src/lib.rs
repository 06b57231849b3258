//! Evobook's opening books and the rule by which they learn. They are kept in any [`Store`](evobook_book_store::Store).
//!
//! - A book is a [`Summary`] over four layers. [`learning`] has the analysis and the cluster's games, and the
//!   [`archive`] has people's games and the choices of studies and Polyglot files.
//!   [`BookView`] reads them as one, [`history`] shows how they changed, and [`export`] writes them out.
//! - [`Ownership`] is whose a book is and who may read it, and an [`Origin`] passes that on to the blobs made from it.
//! - [`recency`] is what a rival is likely to play.
//! - [`people`] is what people play, and [`coverage`] how far a book answers it.
//! - [`repertoire`]: one colour's lines, chosen from a book. [`bot`]: what a bot's own engine has found.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

pub mod archive;
pub mod bot;
pub mod coverage;
pub mod export;
mod hex_digest;
pub mod history;
pub mod learning;
mod origin;
mod ownership;
pub mod people;
pub mod recency;
pub mod repertoire;
mod sorted_keys;
mod summary;
mod view;

pub use origin::Origin;
pub use ownership::{Audience, BookId, Ownership};
pub use summary::{Summary, Training, damaged_books, prefixes_of, stored_editions, unused_imports};
pub use view::{BookMove, BookView};
