//! The Evobook coordinator: scheduler, campaigns, audits, gRPC and pages.
