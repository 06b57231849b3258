//! The repository that an engine's team shares: its base, its forks, and where workers find a commit.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use evobook_campaigns::{
    Origin,
    engine_text::{EngineSource, EngineText},
};
use evobook_game::{job::Side, notation::check_git_url};
use evobook_proto::could_be_fork;
use evobook_worker::{WorkingCopy, describe_commit};

use super::engines::{Base, Engines};
use crate::{
    output,
    project::{FILE, Project},
};

impl Engines<'_> {
    /// The two engines of a comparison, each with the settings for both. The base is the project's unless it is given.
    pub fn dev_and_base(
        &mut self,
        dev: EngineText,
        base: Option<EngineText>,
        each: &EngineText,
    ) -> Result<[EngineText; 2]> {
        let base = match base {
            Some(base) => base,
            None => {
                let branch = self.project()?.and_then(|project| project.base.clone()).context(
                    "name the engine to beat too, or set `base` in an evobook.toml, which `evobook init` writes",
                )?;
                EngineText {
                    source: EngineSource::Name(branch),
                    ..EngineText::default()
                }
            }
        };
        Ok([dev, base].map(|text| text.or(each)))
    }

    /// Has the base's name mean the team's commit, where the author's own branch of that name is not the newer.
    pub fn take_the_teams_base(&mut self, [dev, base]: &mut [EngineText; 2]) -> Result<()> {
        if word_of(base).is_none_or(|word| word.starts_with(['.', '/', '~'])) {
            return Ok(());
        }
        let Some(project) = self.project()? else {
            return Ok(());
        };
        let branch = project.base.clone();
        let Some(branch) = branch.filter(|branch| word_of(base) == Some(branch)) else {
            return Ok(());
        };
        let Some(teams) = self.fetch_base(&project, &branch)? else {
            return Ok(());
        };
        let copy = WorkingCopy(&project.top);
        let own_branch = format!("heads/{branch}");
        let own = copy.commit(&own_branch).unwrap_or_else(|| teams.clone());
        let behind = copy.commits_lacking(&own, &teams).unwrap_or(0);
        let ahead = copy.commits_lacking(&teams, &own).unwrap_or(0);
        // Somebody who works alone may merge without pushing, and must not be credited with those gains again.
        if ahead > 0 && behind == 0 && !self.is_shared(&project) {
            return Ok(());
        }
        if own != teams {
            output::note(format!(
                "The base is the team's {branch}, at {teams:.10}. Yours is at {own:.10}."
            ));
        }
        if ahead > 0 && word_of(dev) == Some(&branch) {
            dev.source = EngineSource::Name(own_branch);
        }
        self.base = Some(Base {
            branch,
            commit: teams,
        });
        Ok(())
    }

    /// Notes in the campaign how far a branch lags the commit that it is tested against.
    pub fn note_lag(&mut self, players: &[Side]) {
        let (Some(project), Some(origin), [dev, base]) = (&self.project, &mut self.origin, players)
        else {
            return;
        };
        let named_base = origin.commit(&base.engine.id);
        let named_base = named_base.filter(|base| project.base.as_ref() == Some(&base.branch));
        if let (Some(dev), Some(base)) = (dev.engine.id.commit(), named_base) {
            let lag = WorkingCopy(&project.top).commits_lacking(dev, &base.id);
            origin.lag = lag.unwrap_or(0);
        }
    }

    /// The URL at which workers will find a commit of the project's. A command's own cores take it from the folder,
    /// so that nothing need be pushed.
    pub fn pushed(&self, project: &Project, id: &str, reference: &str) -> Result<String> {
        let folder = project.top.display().to_string();
        let teams = self.teams_url(project);
        let Some(teams) = teams.filter(|_| self.client.is_resident()) else {
            return Ok(folder);
        };
        let copy = WorkingCopy(&project.top);
        let mut holders = copy.remotes();
        holders.retain(|remote| copy.has_pushed(remote, id));
        let is_the_base = self.base.as_ref().is_some_and(|base| base.commit == id);
        if holders.is_empty() && !is_the_base && !self.is_shared(project) {
            output::warn(format!(
                "{reference} is not pushed, so only this machine can build it"
            ));
            return Ok(folder);
        }
        check_git_url(&teams)?;
        let Err(cause) = describe_commit(&teams, id) else {
            return Ok(teams);
        };
        for remote in holders {
            // Workers fetch a fork without a login, so by its web address and not by SSH.
            let web_url = Origin::of_url(&remote.url).web_url;
            for url in [remote.url, web_url] {
                if could_be_fork(&url, &teams) && describe_commit(&url, id).is_ok() {
                    return Ok(url);
                }
            }
        }
        Err(cause).with_context(|| {
            format!("workers will not find {reference} at {teams}, or in a public fork on that host: push it first")
        })
    }

    /// The team's URL, if this one is that of a fork: one of the project's remotes, or a repository of the same name.
    pub(super) fn forked_from(&self, project: &Project, url: &str) -> Option<String> {
        let teams = self.teams_url(project)?;
        if url == teams || Path::new(url) == project.top || !could_be_fork(url, &teams) {
            return None;
        }
        let has_the_same_name = Origin::of_url(url).engine == Origin::of_url(&teams).engine;
        let is_a_remote = || {
            let remotes = WorkingCopy(&project.top).remotes();
            remotes
                .iter()
                .any(|remote| remote.url == url || Origin::of_url(&remote.url).web_url == url)
        };
        (has_the_same_name || is_a_remote()).then_some(teams)
    }

    /// Whether the team's base has a change to `evobook.toml` that this clone has not pulled.
    pub(super) fn has_an_older_file(&self, project: &Project) -> Result<bool> {
        let Some(branch) = &project.base else {
            return Ok(false);
        };
        let teams = match &self.base {
            Some(base) => Some(base.commit.clone()),
            None => self.fetch_base(project, branch)?,
        };
        let copy = WorkingCopy(&project.top);
        Ok(teams.is_some_and(|teams| copy.lacks_a_change_to(FILE, "HEAD", &teams)))
    }

    /// The URL that `engine publish` gives the cluster.
    pub(super) fn url_to_publish(&self, project: &Project, base: &str) -> String {
        let is_usable = self.is_shared(project) || tracked_base(project, base).is_some();
        // An author in a fork's clone publishes presets, and does not move the team.
        let url = match self.published_url(project) {
            Some(published) if project.url.is_none() && Path::new(published) != project.top => {
                self.teams_url(project)
            }
            _ => project.url.clone().or(project.remote.clone()),
        };
        url.filter(|_| is_usable)
            .unwrap_or_else(|| project.top.display().to_string())
    }

    /// The URL of the team's repository, or `None` where the project's own folder is the only one that
    /// the cluster knows.
    fn teams_url(&self, project: &Project) -> Option<String> {
        if project.url.is_some() {
            return project.url.clone();
        }
        let Some(published) = self.published_url(project) else {
            return project.remote.clone();
        };
        if Path::new(published) == project.top && !self.client.is_remote() {
            return None;
        }
        let remote = project.remote.as_ref()?;
        let web_url = |url| Origin::of_url(url).web_url;
        let is_related = project.is_at(published)
            || could_be_fork(remote, published)
            || could_be_fork(&web_url(remote), &web_url(published));
        Some(if is_related { published } else { remote }.clone())
    }

    pub(super) fn published_url(&self, project: &Project) -> Option<&String> {
        let name = project.origin().engine.to_lowercase();
        self.offers.repositories.get(&name)
    }

    /// Whether its commits are surely for other machines.
    fn is_shared(&self, project: &Project) -> bool {
        self.client.is_remote() || self.client.is_resident() && project.url.is_some()
    }

    /// Fetches the base from the team's repository. It gives `None` for a base that was never pushed.
    fn fetch_base(&self, project: &Project, branch: &str) -> Result<Option<String>> {
        let tracked = tracked_base(project, branch);
        let is_pushed = tracked.is_some() || self.is_shared(project);
        let url = self.teams_url(project).or(project.remote.clone());
        let Some(url) = url.filter(|_| is_pushed) else {
            return Ok(None);
        };
        let copy = WorkingCopy(&project.top);
        let fetched = match copy.fetch_base(&url, branch) {
            Ok(fetched) => fetched,
            Err(cause) if self.is_shared(project) => {
                bail!("cannot fetch the team's base, {branch}: {cause}")
            }
            Err(cause) => {
                output::warn(format!(
                    "the base may be out of date, since {branch} cannot be fetched: {cause}"
                ));
                return Ok(tracked);
            }
        };
        if let Some(commit) = &fetched {
            ensure!(
                project.is_at(&url) || copy.share_history(commit, "HEAD"),
                "the cluster's engine {} is at {url}, with which this repository has no commit in common: \
                 give yours another `name` in evobook.toml",
                project.origin().engine
            );
        }
        Ok(fetched)
    }
}

fn tracked_base(project: &Project, branch: &str) -> Option<String> {
    WorkingCopy(&project.top).commit(&format!("refs/remotes/origin/{branch}"))
}

/// The word that names the engine, if it could be a branch's name.
fn word_of(text: &EngineText) -> Option<&String> {
    match &text.source {
        EngineSource::Name(word) | EngineSource::Path(word) => Some(word),
        _ => None,
    }
}
