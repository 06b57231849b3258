//! The UCI program in `examples/fake_engine.rs`.

use std::{env, fs, os::unix::fs::PermissionsExt, path::PathBuf};

use evobook_game::job::Engine;

use crate::support::Rig;

pub fn fake_engine() -> PathBuf {
    let path = env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join("examples/fake_engine");
    assert!(
        path.exists(),
        "build it first: cargo build --example fake_engine"
    );
    path
}

/// A worker that offers an engine which does `behaviour` at each `command`.
pub fn faking(behaviour: &str, command: &str) -> (Rig, Engine) {
    let mut rig = Rig::new();
    let folder = rig.folder.path().display();
    let script = rig.folder.path().join("fake");
    fs::write(
        &script,
        format!(
            "#!/bin/sh\nexec '{}' '{behaviour}' '{command}' '{folder}'\n",
            fake_engine().display()
        ),
    )
    .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let engine = rig.offer(script);
    (rig, engine)
}
