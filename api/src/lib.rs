//! What the command line and the pages say to a coordinator, and what it answers.
//!
//! Field names here are the JSON of `--json` and `/api/v1`. Campaigns have theirs in `evobook-campaigns`.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod book;
mod campaign;
mod campaign_filter;
mod cluster;
mod download;
mod engine;
mod error;
mod game;
pub mod intake;
pub mod request;
mod source;
mod worker;

pub use book::*;
pub use campaign::*;
pub use campaign_filter::CampaignFilter;
pub use cluster::*;
pub use download::*;
pub use engine::*;
pub use error::ApiError;
pub use game::GameView;
pub use request::{MAX_BLOB_BYTES, Request};
pub use source::*;
pub use worker::*;
