//! The Evobook coordinator: scheduler, campaigns, audits, gRPC and pages.

pub mod stats;
