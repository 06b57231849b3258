//! The engine plays alike with every instruction set.

use std::process::Command;

use evobook_engine::{IDENTITY, bench};

#[test]
fn the_identity_holds_the_bench_count() {
    let (name, _) = IDENTITY.rsplit_once('-').unwrap();
    assert_eq!(IDENTITY, format!("{name}-{}", bench().nodes));
}

/// A process chooses its path once, so the test above runs again in a process for each. A processor that lacks a
/// path takes its fastest.
#[test]
fn every_path_has_that_count() {
    for path in ["scalar", "popcnt", "avx2", "avx512", "neon"] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "paths::the_identity_holds_the_bench_count"])
            .env("EVOBOOK_SIMD", path)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(said.contains("ok. 1 passed"), "on the {path} path: {said}");
    }
}
