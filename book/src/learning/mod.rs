//! How a book learns. A position's [`Node`] has two layers, which are never added into each other.
//!
//! - `analysis` is what searches have found, and `backup` carries it up to every position that leads there.
//! - `games` is what the cluster's games have shown, each worth what `game_value` says.
//!
//! From those and people's `practice`, `expected` works out what each move will score, and `weights` how often to play it.
//! A bot's `setbacks` lower what a move is expected to score.
//! `needs` values each job that a position could use, and `growth` finds the best of them in the whole book, by the
//! model of the `opponent`. `sparring` sets up its games. The constants of all that are in `fitted`, and the user's
//! settings in `rule`.
//!
//! The [`BookWriter`] takes in results, and its `publisher` hands workers the moves to play.

mod adoption;
mod analysis;
mod backup;
mod census;
mod expected;
mod fitted;
mod game_value;
mod games;
mod growth;
mod lessons;
mod line;
mod needs;
mod node;
mod node_cache;
mod opponent;
mod overlap;
mod practice;
mod publisher;
mod reason;
mod request;
mod rule;
mod scale;
mod setbacks;
mod sparring;
mod spread;
mod weights;
mod writer;

pub use adoption::{AdoptedMove, AdoptedPosition};
pub(crate) use analysis::Analysis;
pub use expected::Expected;
pub use lessons::Lessons;
pub(crate) use node::Node;
pub(crate) use opponent::likeliest_replies;
pub use overlap::Overlap;
pub(crate) use practice::Practice;
pub use reason::Reason;
pub use request::{Demand, Purpose, Request};
pub use rule::Rule;
pub use scale::Scale;
pub(crate) use setbacks::Setbacks;
pub(crate) use weights::{Weighed, weigh, weigh_for_a_bot};
pub use writer::{BookWriter, Replayed};

#[cfg(test)]
mod tests;
