//! Evobook's stored data: the ledger, the opening books and the rule by which they learn.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

pub mod archive;
pub mod store;

pub use store::{Batch, MemoryStore, SledStore, Space, Store, StoreError};
