//! The coordinator's answers in words and tables.

mod board;
pub mod book;
pub mod campaign;
mod move_table;
pub mod sections;
mod time;

pub use time::ago;
