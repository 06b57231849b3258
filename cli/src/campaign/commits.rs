//! Engines that are commits: from a branch's name to what workers build.

use std::{fs, path::Path, rc::Rc};

use anyhow::{Context, Result};
use evobook_campaigns::{
    Origin,
    engine_text::{EngineSource, EngineText},
};
use evobook_game::{
    job::{Commit, Engine, EngineId},
    notation::check_git_url,
};
use evobook_worker::{describe_commit, resolve_git};

use super::{Engines, find_program};
use crate::{
    output::{self, files::expand_home},
    project::Project,
};

/// Pins a branch and describes it. It blocks.
pub fn find_commit(url: &str, reference: &str) -> Result<Commit, String> {
    let id = resolve_git(url, reference).map_err(|error| error.to_string())?;
    let commit =
        describe_commit(url, id.commit().unwrap_or_default()).map_err(|failure| failure.reason)?;
    Ok(commit.asked_for_as(reference))
}

impl Engines<'_> {
    /// Read when it is first needed, so that a fault in it stops no other command.
    pub fn project(&mut self) -> Result<Option<Rc<Project>>> {
        if self.project.is_none() {
            self.project = Project::find()?.map(Rc::new);
        }
        Ok(self.project.clone())
    }

    /// Beside an `evobook.toml`, a branch goes before a program of its name.
    pub(super) fn as_branch(&mut self, text: &EngineText) -> Result<EngineText> {
        let (EngineSource::Name(word) | EngineSource::Path(word)) = &text.source else {
            return Ok(text.clone());
        };
        let project = if word.starts_with(['.', '/', '~']) {
            None
        } else {
            self.project()?
        };
        let Some(url) = project.map(|project| project.top.display().to_string()) else {
            return Ok(text.clone());
        };
        match resolve_git(&url, word) {
            Ok(_) => Ok(EngineText {
                source: EngineSource::Git {
                    url,
                    reference: word.clone(),
                },
                ..text.clone()
            }),
            Err(_)
                if Path::new(word).is_file()
                    || find_program(word).is_some()
                    || self.is_offered(word)
                    || text.dir.is_some() =>
            {
                Ok(text.clone())
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn pin_commit(
        &mut self,
        url: &str,
        reference: &str,
        bench: Option<u64>,
    ) -> Result<Engine> {
        let mut url = fs::canonicalize(expand_home(url))
            .map_or(url.to_owned(), |path| path.display().to_string());
        let project = self.project()?.filter(|project| project.is_at(&url));
        let pinned = resolve_git(&url, reference)?;
        let id = pinned.commit().unwrap_or_default().to_owned();
        let described = match describe_commit(&url, &id) {
            Ok(commit) => {
                if bench.or(commit.bench).is_none() {
                    output::warn(format!(
                        "commit {id:.12} states no bench count, so its build runs unchecked: \
                         end its message with `Bench: COUNT`, or add ,bench=COUNT to the engine"
                    ));
                }
                commit
            }
            // The workers may reach a repository that this machine cannot.
            Err(cause) => {
                output::warn(format!(
                    "unless its message states a bench count, commit {id:.12} runs unchecked; {cause}"
                ));
                Commit {
                    id: id.clone(),
                    ..Commit::default()
                }
            }
        };
        if let Some(project) = project
            .as_ref()
            .filter(|project| project.top == Path::new(&url))
        {
            url = self.pushed(project, &id, reference)?;
        }
        let described = Commit {
            bench: bench.or(described.bench),
            ..described.asked_for_as(reference)
        };
        self.pinned(&url, project.as_deref(), described, bench)
    }

    /// The URL at which workers will find a commit of the project's.
    pub fn pushed(&self, project: &Project, id: &str, reference: &str) -> Result<String> {
        let url = project.source(self.client.is_resident(), self.client.is_remote());
        check_git_url(&url)?;
        describe_commit(&url, id).with_context(|| {
            format!("workers will not find {reference} at {url}: push it first")
        })?;
        Ok(url)
    }

    pub fn pinned(
        &mut self,
        url: &str,
        project: Option<&Project>,
        commit: Commit,
        bench: Option<u64>,
    ) -> Result<Engine> {
        self.client.folder().remember_source(url)?;
        let id = EngineId::Git {
            url: url.to_owned(),
            commit: commit.id.clone(),
            bench,
        };
        let origin = self
            .origin
            .get_or_insert_with(|| project.map_or_else(|| Origin::of_url(url), Project::origin));
        if !origin.commits.contains(&commit) {
            origin.commits.push(commit);
        }
        Ok(Engine {
            recipe: project
                .map(|project| project.recipe.clone())
                .unwrap_or_default(),
            ..Engine::new(id)
        })
    }
}
