//! Campaigns: what each kind plays, and what its results add up to. No sockets, no clock.
//!
//! - [`kinds`]: the trait that a kind of campaign implements, a folder for each kind, and the one list of them.
//! - [`parts`]: what kinds are made from, such as conditions, inputs and jobs.
//! - [`Campaign`]: what every kind has, from its preflight to its end.
//! - [`rerun`]: a campaign that runs again, with or without changes.
//! - [`section`] and [`numbers`]: results as both the terminal and the pages draw them.
//! - [`rating_list`]: an engine's commits, rated from all its campaigns.
//! - [`survey`]: a player's or a study's openings, and the moves of them that are worth a search.
//! - [`telling_openings`]: the openings of a book that best tell engines apart.
//! - [`stats`]: the mathematics of engine testing. [`engine_text`]: engines as users type them.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod campaign;
pub mod engine_text;
mod ids;
pub mod kinds;
pub mod numbers;
pub mod parts;
pub mod rating_list;
pub mod rerun;
pub mod section;
pub mod stats;
pub mod survey;
pub mod telling_openings;

pub use campaign::*;
pub use ids::{CampaignId, GameRef, Unit, UnitKind};
