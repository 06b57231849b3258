//! The `evobook` program as its users run it: real processes, sockets and files.

mod backups;
mod books;
mod bot;
mod changes;
mod cluster;
#[cfg(unix)]
#[path = "../../../book-store/tests/store/database.rs"]
#[allow(dead_code, reason = "the store's own tests use the rest")]
mod database;
#[cfg(unix)]
mod doctor;
mod engine_tests;
#[cfg(unix)]
mod failover;
mod files;
#[cfg(unix)]
mod fleet;
#[cfg(target_os = "linux")]
mod full_disk;
mod fuzz_seeds;
mod growth;
#[cfg(target_os = "linux")]
mod guest;
#[cfg(unix)]
mod interruptions;
mod intervals;
#[cfg(unix)]
mod layers;
mod libpq;
mod logins;
mod manual;
mod mistakes;
#[cfg(target_os = "linux")]
mod modes;
#[cfg(target_os = "linux")]
mod my_engine;
#[cfg(target_os = "linux")]
mod network;
#[cfg(unix)]
mod ordeal;
mod outputs;
mod owners;
mod peers;
mod planted_line;
mod players_files;
#[cfg(unix)]
#[path = "../../../book-store/tests/store/ports.rs"]
mod ports;
mod privacy;
#[cfg(unix)]
mod programs;
mod proxy;
mod prune;
#[cfg(target_os = "linux")]
mod readers;
mod reopening;
mod repertoire;
mod reruns;
mod review;
mod rounds;
#[cfg(unix)]
mod runner_settings;
mod sites;
mod sources;
mod speed;
#[cfg(unix)]
mod stateful_engine;
mod stored_data;
mod strangers;
mod support;
mod syzygy;
#[cfg(target_os = "linux")]
mod team;
mod theory;
mod training_data;
mod uploads;
mod verdicts;
mod volunteers;
mod webhooks;
