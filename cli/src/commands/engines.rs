use anyhow::{Context, Result};
use clap::Subcommand;
use evobook_api::{EngineList, EngineView, Published, request};
use evobook_campaigns::numbers::{count, counted};
use serde_json::json;

use crate::{
    campaign::{Engines, publish},
    client::Client,
    exit::Exit,
    output::{self, Table, one_line},
    project::Project,
    report::sections,
};

#[derive(Subcommand)]
pub enum Engine {
    /// List the engines whose commits have been tested
    #[command(after_help = "Example:\n  evobook engine list")]
    List,
    /// Make this repository's evobook.toml the team's, and its URL one of the cluster's sources
    #[command(after_help = "Example:\n  evobook engine publish")]
    Publish,
    /// Rate an engine's commits from all their games
    #[command(after_help = "Example:\n  evobook engine show weiss")]
    Show {
        /// [default: that of the repository that you are in]
        name: Option<String>,
        /// Leave out the tests that stopped at a bound
        #[arg(long)]
        without_stopped: bool,
    },
}

impl Engine {
    pub async fn run(
        self,
        client: &mut Client,
        json: bool,
        commands: &clap::Command,
    ) -> Result<Exit> {
        match self {
            Engine::List => output::show(json, &client.call(request::ListEngines).await?, list)?,
            Engine::Publish => publish_own(client, json, commands).await?,
            Engine::Show {
                name,
                without_stopped,
            } => {
                let own = || {
                    Project::find_or_usual()
                        .map(|project| project.origin().engine)
                        .context("name an engine")
                };
                let request = request::GetEngine {
                    name: name.map_or_else(own, Ok)?,
                    with_stopped: !without_stopped,
                };
                output::show(json, &client.call(request).await?, show)?;
            }
        }
        Ok(Exit::Done)
    }
}

async fn publish_own(client: &mut Client, json: bool, commands: &clap::Command) -> Result<()> {
    let mut engines = Engines::new(client).await?;
    let project = engines
        .project()?
        .context("there is no evobook.toml: run `evobook init` in your engine's repository")?;
    project.check_presets(commands)?;
    let (published, profile) = publish(&mut engines, &project, true).await?;
    let presets = Vec::from_iter(profile.presets.iter().map(|preset| preset.name.as_str()));
    let answer = json!({ "name": profile.name, "url": profile.url, "presets": presets, "published": published });
    let done = match published {
        Published::Unchanged => "The team already has",
        _ => "Published",
    };
    output::show(json, &answer, |_| {
        let presets = counted(presets.len() as u64, "preset");
        one_line(&format!(
            "{done} {}, with {presets}, from {}.",
            profile.name, profile.url
        ))
    })
}

fn list(list: &EngineList) -> String {
    let mut table = Table::new(&["Engine", "Base", "Presets", ">Campaigns"]);
    for engine in &list.engines {
        table.row([
            engine.name.clone(),
            engine.base.clone().unwrap_or_default(),
            engine.presets.join(", "),
            count(engine.campaigns as u64),
        ]);
    }
    if list.engines.is_empty() {
        "There is no engine yet: run `evobook init` in its repository.".into()
    } else {
        table.to_string()
    }
}

fn show(engine: &EngineView) -> String {
    let lists = engine
        .ratings
        .iter()
        .flat_map(|list| list.sections())
        .map(|section| sections::in_words(&section));
    let lists: Vec<_> = lists.filter(|text| !text.is_empty()).collect();
    let ratings = if lists.is_empty() {
        "No commits are rated yet: `evobook regression A..B` rates some.".into()
    } else {
        lists.join("\n\n")
    };
    format!(
        "{}, in {}\n\n{ratings}",
        one_line(&engine.name),
        counted(engine.campaigns as u64, "campaign")
    )
}
