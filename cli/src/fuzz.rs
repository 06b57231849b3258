//! What `fuzz/` calls to reach this crate's parsers.

use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::{
    commands::definition,
    project::{Project, openbench},
};

/// Reads the text as a file from OpenBench, or else as an `evobook.toml`, and gives the flags that its presets add
/// to `test`.
pub fn project(text: &str) -> Result<Vec<String>> {
    static COMMANDS: LazyLock<clap::Command> = LazyLock::new(definition);
    let text = match openbench::convert(text) {
        Ok(converted) => converted.text(),
        Err(_) => text.to_owned(),
    };
    let project = Project::parse("no-such-folder".into(), None, text)?;
    project.origin();
    project.check_presets(&COMMANDS)?;
    let test = COMMANDS.find_subcommand("test").context("no command")?;
    let mut flags = Vec::new();
    for name in project.preset_names() {
        flags.extend(project.flags(Some(name), test, &[])?);
    }
    Ok(flags)
}
