//! What several pages are made of.

pub mod board;
pub mod chart;
pub mod evaluation;
pub mod filter_fields;
pub mod layout;
pub mod line;
pub mod mistake;
pub mod sections;
pub mod text;
pub mod widgets;
