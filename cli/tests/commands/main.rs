//! The `evobook` program as its users run it: real processes, sockets and files.

mod books;
mod cluster;
mod engine_tests;
#[cfg(unix)]
mod interruptions;
mod mistakes;
mod peers;
mod support;
