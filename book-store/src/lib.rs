//! Evobook's stored data, as keys and values. It knows nothing of chess.
//!
//! - [`store`]: the interface through which everything is stored, on sled, on PostgreSQL or in memory.
//!   [`private`] keeps its files from the machine's other users.
//! - [`ledger`]: the append-only record, and [`backup`]s of it.
//! - [`catalog`]: what authors have named. [`StoredFile`]: their networks and opening sets, of any size.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

pub mod backup;
pub mod catalog;
mod file;
pub mod ledger;
pub mod private;
pub mod store;

pub use file::{PIECE_BYTES, StoredFile};
pub use store::{
    Batch, LockAttempt, MemoryStore, PostgresStore, Reader, ReadsThrough, SledStore, Space, Store,
    StoreError, WriteLock,
};
