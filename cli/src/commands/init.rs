use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use toml::Table;

use crate::{
    campaign::{Engines, publish_if_first},
    client::{Client, DataFolder},
    exit::Exit,
    global::Global,
    limited_file,
    output::{
        self,
        files::{self, Readers},
    },
    project::{FILE, Project, openbench},
};

const PRESETS: &str = r#"
# A preset's keys are flags of `evobook test`. Those of [presets.default] hold for all.
[presets.stc]
tc = "8+0.08"
each = "hash=16"

[presets.ltc]
tc = "40+0.4"
each = "hash=64"

# One, and after a pass the other.
[presets.both]
tc = "8+0.08"
each = "hash=16"
then = "40+0.4"
then-each = "hash=64"
"#;

#[derive(Args)]
pub struct Init {
    /// Take the settings from this file of OpenBench's Engines folder
    #[arg(value_name = "ENGINE.json")]
    openbench: Option<PathBuf>,
}

impl Init {
    pub async fn run(self, global: &Global, commands: &clap::Command) -> Result<Exit> {
        let top = Project::find_or_usual()?.top;
        let path = top.join(FILE);
        let mut advice = Vec::new();
        let is_new = !path.exists();
        ensure!(
            is_new || self.openbench.is_none(),
            "{} exists: move it away first",
            path.display()
        );
        if is_new {
            let text = match &self.openbench {
                Some(file) => converted(file, &mut advice)
                    .with_context(|| format!("cannot convert {}", file.display()))?,
                None => format!("[engine]\n{}{PRESETS}", guessed(&top)?),
            };
            Project::read(&top, text.clone())
                .and_then(|project| project.check_presets(commands))
                .with_context(|| {
                    format!("nothing was written, since this would be refused:\n{text}\n")
                })?;
            files::write(&path, Readers::Anyone, text.as_bytes())?;
        }
        advice.iter().for_each(output::warn);
        let project = Project::find_or_usual()?;
        project.check_presets(commands)?;
        if global.server.as_ref().is_some_and(|urls| !urls.is_empty())
            || DataFolder::new(global)?.is_served()
        {
            Client::with(global, async |client| {
                publish_if_first(&mut Engines::new(client).await?).await
            })
            .await?;
        }
        let presets = project.preset_names();
        let done = if is_new { "Wrote" } else { "Checked" };
        let preset = presets
            .iter()
            .find(|name| **name == "stc")
            .or(presets.last());
        let flags = preset.map_or("--tc 8+0.08".into(), |name| format!("--preset {name}"));
        let words = format!(
            "{done} {}. Now: evobook test BRANCH {flags}",
            path.display()
        );
        output::show(
            global.json,
            &json!({ "file": path, "presets": presets }),
            |_| words,
        )?;
        Ok(Exit::Done)
    }
}

fn guessed(top: &Path) -> Result<Table> {
    let has_branch =
        |name: &&str| evobook_worker::resolve_git(&top.display().to_string(), name).is_ok();
    let base = ["main", "master", "trunk", "develop"]
        .into_iter()
        .find(has_branch)
        .unwrap_or("main");
    let builds = |folder: &Path| {
        ["Makefile", "makefile", "GNUmakefile", "Cargo.toml"]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    let mut below: Vec<_> = top
        .read_dir()?
        .flatten()
        .map(|entry| entry.path())
        .filter(|folder| builds(folder))
        .collect();
    below.sort_by_key(|folder| (!folder.ends_with("src"), folder.clone()));
    let dir = below
        .first()
        .filter(|_| !builds(top))
        .map(|folder| files::name(folder));
    if dir.is_none() && !builds(top) {
        output::warn(
            "there is no Makefile or Cargo.toml at the top or one folder below: name its folder as `dir`",
        );
    }
    Ok([("base", base.to_owned())]
        .into_iter()
        .chain(dir.map(|dir| ("dir", dir)))
        .map(|(key, text)| (key.into(), text.into()))
        .collect())
}

fn converted(file: &Path, advice: &mut Vec<String>) -> Result<String> {
    let converted = openbench::convert(&limited_file::read_text(file)?)?;
    let text = converted.text();
    let openbench::Converted {
        books,
        left_out,
        differences,
        ..
    } = converted;
    advice.extend(books.iter().map(|book| {
        format!("its presets open from {book}, which you have to upload once: evobook file upload {book}")
    }));
    advice.extend((!left_out.is_empty()).then(|| {
        format!(
            "these have no counterpart in it: {}",
            Vec::from_iter(left_out).join(", ")
        )
    }));
    advice.extend(differences.into_iter().map(String::from));
    Ok(text)
}
