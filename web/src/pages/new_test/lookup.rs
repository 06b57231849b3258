//! What an engine's text can refer to in a form: what the cluster has, and nothing on the coordinator's own disk.

use std::sync::Arc;

use evobook_api::{ApiError, ClusterView, Profile};
use evobook_campaigns::{
    Origin,
    engine_text::{EngineText, Lookup},
};
use evobook_coordinator::services::{Scope, Services};
use evobook_game::{
    Hash,
    job::{Commit, Engine, EngineId},
    notation::program::{Meaning, Offer},
};
use evobook_proto::could_be_fork;

const URL_SCHEMES: [&str; 4] = ["https://", "http://", "ssh://", "git://"];

pub struct FormLookup {
    services: Arc<Services>,
    scope: Scope,
    cluster: ClusterView,
    /// The published engine whose branches the form takes. Without one, no git host is asked.
    pub profile: Option<Profile>,
    pub allow_untrusted: bool,
    /// The commits that have been looked up.
    pub origin: Option<Origin>,
}

impl FormLookup {
    pub fn new(services: &Arc<Services>, scope: &Scope) -> FormLookup {
        FormLookup {
            services: services.clone(),
            scope: scope.clone(),
            cluster: services.cluster.view(),
            profile: None,
            allow_untrusted: false,
            origin: None,
        }
    }

    /// The engine that is published with this repository or with its upstream, unless several are.
    async fn published_at(&self, url: &str) -> Result<Option<Profile>, ApiError> {
        let mut profiles = self.services.read(Services::profiles).await?;
        let is_published = profiles.iter().any(|profile| profile.url == url);
        let is_upstream = |profile: &Profile| {
            could_be_fork(url, &profile.url)
                && Origin::of_url(url).engine == Origin::of_url(&profile.url).engine
        };
        profiles.retain(|profile| profile.url == url || !is_published && is_upstream(profile));
        if profiles.len() > 1 {
            return Ok(None);
        }
        Ok(profiles.pop())
    }
}

impl Lookup for FormLookup {
    type Error = ApiError;

    const HAS_PROGRAMS: bool = false;

    fn builtin(&self) -> EngineId {
        EngineId::Builtin(self.cluster.builtin.clone())
    }

    fn offers(&self) -> Vec<Offer<'_>> {
        self.cluster.offers()
    }

    fn program_at(&mut self, _: &str, _: &EngineText) -> Result<EngineId, ApiError> {
        Err(ApiError::invalid(
            "a program's path, args= and dir= work only from the command line: see `evobook test --help`",
        ))
    }

    fn program_named(
        &mut self,
        _: &str,
        _: &EngineText,
        _: &[Meaning],
    ) -> Result<Option<EngineId>, ApiError> {
        Ok(None)
    }

    fn take_strangers_word(&mut self, name: &str) -> Result<(), ApiError> {
        if self.allow_untrusted {
            return Ok(());
        }
        Err(ApiError::Invalid(format!(
            "only untrusted workers offer {name:?}, so it could be any program: have the operator trust one \
             of them, or accept untrusted contributors below"
        )))
    }

    async fn commit(
        &mut self,
        url: &str,
        reference: &str,
        bench: Option<u64>,
    ) -> Result<Engine, ApiError> {
        let (mut commit, profile) = match &self.profile {
            Some(profile) if profile.url == url => {
                let own = profile.clone();
                let branch = reference.to_owned();
                let find = move |services: &Services| services.find_commit(&own, &branch);
                let commit = self.services.read(find).await.map_err(ApiError::Invalid)?;
                (commit, Some(profile.clone()))
            }
            _ => (as_typed(url, reference)?, self.published_at(url).await?),
        };
        commit.bench = bench.or(commit.bench);
        let mut engine = Engine::new(EngineId::Git {
            url: url.to_owned(),
            commit: commit.id.clone(),
            bench,
        });
        let mut origin = Origin::of_url(url);
        if let Some(profile) = profile {
            engine.recipe = profile.recipe;
            if profile.url != url {
                engine.recipe.fork_of = profile.url;
            }
            origin.engine = profile.name;
            origin.web_url = profile.web_url;
        }
        let commits = &mut self.origin.get_or_insert(origin).commits;
        if !commits.contains(&commit) {
            commits.push(commit);
        }
        Ok(engine)
    }

    async fn file(&mut self, name: &str) -> Result<Hash, ApiError> {
        let name = name.to_owned();
        let find = move |services: &Services| services.files.find(&name);
        Ok(self.services.read(find).await?.hash)
    }

    async fn book(&mut self, name: &str) -> Result<Hash, ApiError> {
        let name = name.to_owned();
        let books = self.scope.books.clone();
        let pin = move |services: &Services| books.pin(&name, None, true, &services.blobs);
        self.services.read(pin).await
    }
}

/// A commit that needs no git host to pin it.
fn as_typed(url: &str, reference: &str) -> Result<Commit, ApiError> {
    if !URL_SCHEMES.iter().any(|scheme| url.starts_with(scheme)) {
        return Err(ApiError::invalid(
            "a repository's URL begins with https://, http://, ssh:// or git://",
        ));
    }
    let is_hex = reference.chars().all(|digit| digit.is_ascii_hexdigit());
    if !is_hex || !matches!(reference.len(), 40 | 64) {
        return Err(ApiError::Invalid(format!(
            "{reference:?} is not a commit's full hash, which `git rev-parse` prints"
        )));
    }
    Ok(Commit {
        id: reference.to_ascii_lowercase(),
        ..Commit::default()
    })
}
