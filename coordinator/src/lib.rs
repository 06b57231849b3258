//! The Evobook coordinator. From the inside out, each part uses only those before it:
//!
//! - `ledger`: the entries, as they are stored.
//! - `trust`: contributors, their tokens, and the rules of an audit.
//! - `derived`: campaigns, standings and books, which change only by applying entries.
//! - `migrate`: brings the data of earlier releases to the present format, once.
//! - `scheduler`: who holds which work, without I/O.
//! - `status`: the copy that readers see.
//! - `leader`: the one thread that owns all those, and commits before it answers.
//! - `services`: everything that can be asked, in the terms of `evobook-api`.
//! - `grpc`: a thin adapter. Whoever starts a coordinator gives it another for HTTP, such as `evobook-web`.
//! - `server`: their port, the start and fail-over.
//!
//! This crate is a part of the `evobook` program, not a library for other programs.

mod backup;
mod clock;
mod derived;
#[doc(hidden)]
pub mod fuzz;
mod grpc;
mod http_client;
mod leader;
mod ledger;
mod migrate;
mod restore;
mod scheduler;
mod server;
pub mod services;
mod settings;
mod shares;
#[cfg(test)]
mod simulation;
mod status;
mod trust;

pub use clock::unix_millis;
pub use http_client::http_client;
pub use restore::{RestoreError, RestoreReport, restore};
pub use server::{Coordinator, HttpRoutes, StartError};
pub use settings::{Config, HostName, OpenTo, Origin, Peer, Proxy, Tls};
pub use status::CampaignStatus;
pub use trust::{Caller, Login};
