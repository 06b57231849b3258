//! How a book learns. Searches propose candidate moves, games measure them, and the values are
//! backed up along each game's path, so that a result costs the same in a book of any size.

mod fitness;
mod learner;
mod node;
mod node_cache;
mod publisher;
mod rule;
mod wish;

pub use learner::{Learner, Replayed};
pub(crate) use node::{Node, Role, to_fixed};
pub use rule::Rule;
pub(crate) use rule::{Estimate, PRIOR_GAMES};
pub use wish::{Inherited, Purpose, Wish};

#[cfg(test)]
mod tests;
