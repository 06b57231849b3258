//! Engines that are commits: from a branch's name to what workers build.

use std::{fs, path::Path, rc::Rc};

use anyhow::Result;
use evobook_campaigns::{
    Origin,
    engine_text::{EngineSource, EngineText},
};
use evobook_game::job::{Commit, Engine, EngineId};
use evobook_worker::{WorkerError, describe_commit, resolve_git};

use super::{Engines, find_program};
use crate::{
    output::{self, files::expand_home},
    project::Project,
};

/// Pins a branch and describes its commit. It blocks the calling thread.
pub fn find_commit(url: &str, reference: &str) -> Result<Commit, String> {
    let id = resolve_git(url, reference).map_err(|error| error.to_string())?;
    let commit =
        describe_commit(url, id.commit().unwrap_or_default()).map_err(|failure| failure.reason)?;
    Ok(commit.asked_for_as(reference))
}

impl Engines<'_> {
    /// The project is read when it is first needed, so that a fault in it stops no other command.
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
        match self.resolve(&url, word) {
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
        let project = self
            .project()?
            .filter(|project| project.is_at(&url) || self.forked_from(project, &url).is_some());
        let pinned = self.resolve(&url, reference)?;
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

    /// In the project's own folder, the base's name may stand for the team's commit.
    fn resolve(&self, url: &str, reference: &str) -> Result<EngineId, WorkerError> {
        let is_own_folder = self
            .project
            .as_ref()
            .is_some_and(|project| project.top == Path::new(url));
        match &self.base {
            Some(base) if is_own_folder && base.branch == reference => {
                resolve_git(url, &base.commit)
            }
            _ => resolve_git(url, reference),
        }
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
        let mut engine = Engine::new(id);
        if let Some(project) = project {
            engine.recipe = project.recipe.clone();
            engine.recipe.fork_of = self.forked_from(project, url).unwrap_or_default();
        }
        Ok(engine)
    }
}
