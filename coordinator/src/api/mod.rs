//! What the command line and the pages say to a coordinator, and what it answers.
//!
//! Field names here are the JSON of `--json` and `/api/v1`. Specs are also stored in the ledger, so
//! a new field needs a default.

mod book;
mod campaign;
mod cluster;
mod engine_text;
mod error;
mod request;
mod spec;

pub use book::*;
pub use campaign::*;
pub use cluster::*;
pub use engine_text::*;
pub use error::ApiError;
pub use request::*;
pub use spec::*;
