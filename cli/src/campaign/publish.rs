//! Offers an `evobook.toml` to the cluster: its presets for the form, and its URL for volunteers.

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Command, FromArgMatches};
use evobook_api::{Preset, Profile, Published, request};
use evobook_campaigns::kinds::matches::Match;
use evobook_game::job::{Engine, Side};

use super::Engines;
use crate::{
    flags::{TestFlags, in_brief},
    output,
    project::{DEFAULT_PRESET, FILE, Project},
};

/// Publishes the engine unless the team has it already.
/// It is for `init` and `test`, which never change what the team has.
pub async fn publish_if_first(engines: &mut Engines<'_>) -> Result<()> {
    let Some(project) = engines.project()?.filter(|project| project.base.is_some()) else {
        return Ok(());
    };
    if !engines.client.is_resident() || !engines.client.call(request::IsAuthor).await? {
        return Ok(());
    }
    let (published, profile) = publish(engines, &project, false).await?;
    match published {
        Published::New => output::note(format!(
            "Published {}: the cluster's form offers its presets, and volunteers are asked to allow {}.",
            profile.name, profile.url
        )),
        Published::Differs if engines.has_an_older_file(&project)? => output::warn(format!(
            "the team has changed {FILE} since your branch began, and your commands use the older one: pull, and rebase"
        )),
        Published::Differs => output::note(format!(
            "Your {FILE} differs from the team's. It holds for your own commands, and `evobook engine publish` makes it the team's."
        )),
        Published::Replaced | Published::Unchanged => {}
    }
    Ok(())
}

/// A preset that cannot be used is left out with a warning, since it is no reason to stop another's test.
pub async fn publish(
    engines: &mut Engines<'_>,
    project: &Project,
    replaces: bool,
) -> Result<(Published, Profile)> {
    let base = project
        .base
        .clone()
        .with_context(|| format!("name the team's branch as `base` in {FILE}"))?;
    let is_replacing = replaces && engines.published_url(project).is_some();
    ensure!(
        !(is_replacing && engines.has_an_older_file(project)?),
        "your {FILE} lacks a change that the team has made on {base}, which this would undo: pull first"
    );
    let mut presets = Vec::new();
    for name in project.preset_names() {
        match test_of(engines, project, name).await {
            Ok(test) => presets.extend(test.map(|test| Preset {
                name: name.to_owned(),
                test,
            })),
            Err(_) if name == DEFAULT_PRESET => {}
            Err(error) => output::warn(format!(
                "the form will not offer the preset {name}: {error:#}"
            )),
        }
    }
    let origin = project.origin();
    let profile = Profile {
        name: origin.engine,
        url: engines.url_to_publish(project, &base),
        web_url: origin.web_url,
        base,
        recipe: project.recipe.clone(),
        presets,
        author: String::new(),
        is_an_admins: false,
    };
    let request = request::PublishEngine {
        profile: Box::new(profile.clone()),
        replaces,
    };
    Ok((engines.client.call(request).await?, profile))
}

/// The test that the preset describes, or `None` for a preset without a limit.
async fn test_of(
    engines: &mut Engines<'_>,
    project: &Project,
    name: &str,
) -> Result<Option<Match>> {
    let command = TestFlags::augment_args(Command::new("preset").no_binary_name(true));
    let words = project.flags(Some(name), &command, &[])?;
    let flags = TestFlags::from_arg_matches(
        &command
            .try_get_matches_from(words)
            .map_err(|error| anyhow!(in_brief(&error)))?,
    )?;
    let Some(limit) = flags.common.limit.limit() else {
        return Ok(None);
    };
    let mut test = TestFlags::usual(vec![
        Side::new(name, Engine::new(engines.builtin()), limit);
        2
    ]);
    engines
        .client
        .settings(&flags.common.each())
        .await?
        .apply(&mut test.players);
    flags.apply(&mut test, engines.client).await?;
    Ok(Some(test))
}
