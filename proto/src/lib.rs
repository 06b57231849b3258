//! Evobook's gRPC protocol.
//!
//! - [`v1`]: the code generated from the `.proto` files, and [`ledger`] that for stored entries.
//! - [`SyncRequest`], [`SyncReply`] and their parts: the same messages as checked types. `From`
//!   leads to the wire and `TryFrom` back, here and for the types of [`evobook_game::job`].
//! - [`connect`]: a client's connection to a coordinator.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod abilities;
mod check;
mod connect;
mod result;
mod sync;
mod task;

pub use abilities::{Abilities, can_be_a_source, could_be_fork, source_is_allowed};
pub use check::{
    WireError, check_name, check_protocol, hash_from_wire, id_from_wire, narrow, printable,
    required, unpack,
};
pub use connect::{
    Bearer, ConnectError, Connection, DEFAULT_PORT, connect, describe, normalize_url,
};
pub use sync::{Job, Receipt, Report, SyncReply, SyncRequest};

#[allow(clippy::large_enum_variant, reason = "generated code")]
pub mod v1 {
    tonic::include_proto!("evobook.v1");
}

#[allow(clippy::large_enum_variant, reason = "generated code")]
pub mod ledger {
    tonic::include_proto!("evobook.ledger");
}

/// The encoded descriptors of all the services, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Workers, commands and coordinators work together only when this is equal.
///
/// Raise it in a release that changes a request or how a job is played. A worker ignores the fields that it does not
/// know, so it would play another game than was asked for, and fail its audit.
pub const PROTOCOL: u32 = 2;

impl v1::Document {
    pub fn of(json: String) -> v1::Document {
        v1::Document {
            protocol: PROTOCOL,
            json,
        }
    }
}

/// The largest message of the Work service, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The size of the pieces in which files travel.
pub const CHUNK_BYTES: usize = 256 << 10;
/// The largest blob that a worker fetches.
pub const MAX_BLOB_BYTES: u64 = 2 << 30;
/// The most reports in one call.
pub const MAX_REPORTS: usize = 512;
/// The most jobs that one worker holds.
pub const MAX_HELD_JOBS: usize = 8_192;
/// The longest that a worker is told to wait between calls.
pub const MAX_PAUSE_MILLIS: u32 = 10_000;
/// The most programs that a worker offers, and the most sources that it allows.
pub const MAX_OFFERS: usize = 64;
/// The most cores of one worker.
pub const MAX_CORES: u32 = 1_024;
/// The longest name of a worker, contributor, program or engine.
pub const MAX_NAME_BYTES: usize = 200;
/// The longest URL of a git source.
pub const MAX_URL_BYTES: usize = 1_024;
/// The longest reason for a failure. A longer one is cut when it is sent.
pub const MAX_REASON_BYTES: usize = 4 << 10;
