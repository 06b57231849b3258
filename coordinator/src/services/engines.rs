//! Authors' engines: the profiles that they have published, and what all their campaigns say of them.

use std::collections::BTreeSet;

use evobook_api::{ApiError, CampaignFilter, EngineList, EngineView, Profile, Published, Role};
use evobook_book_store::catalog;
use evobook_campaigns::{
    Spec,
    parts::{check_engine_name, check_text, within},
    rating_list::rating_lists,
};
use evobook_game::{
    job::Commit,
    notation::{check_git_url, nearest},
};
use evobook_proto::source_is_allowed;

use super::{Scope, Services};
use crate::trust::Caller;

const MOST_PRESETS: usize = 32;

impl Services {
    pub fn profiles(&self) -> Result<Vec<Profile>, ApiError> {
        Ok(catalog::all(&*self.config.store)?)
    }

    pub fn profile(&self, name: &str) -> Result<Option<Profile>, ApiError> {
        Ok(self
            .profiles()?
            .into_iter()
            .find(|profile| profile.name.eq_ignore_ascii_case(name)))
    }

    /// Any author may bring it up to date, but only its own may point it at another repository.
    pub async fn publish(
        &self,
        author: Caller,
        mut profile: Profile,
        replaces: bool,
    ) -> Result<Published, ApiError> {
        check(&profile).map_err(ApiError::Invalid)?;
        let store = self.config.store.clone();
        let status = self.status.clone();
        let publishing = self.leadership.run(move |_| {
            let key = profile.name.to_lowercase();
            let known: Option<Profile> = catalog::get(&*store, &key)?;
            let is_admin = author.role == Role::Admin;
            profile.author.clone_from(&author.name);
            profile.is_an_admins = is_admin;
            if let Some(known) = &known {
                if known.url == profile.url {
                    profile.author.clone_from(&known.author);
                    profile.is_an_admins |= known.is_an_admins;
                }
                let is_same = Profile { is_an_admins: known.is_an_admins, ..profile.clone() } == *known;
                if !replaces || profile == *known {
                    return Ok(if is_same { Published::Unchanged } else { Published::Differs });
                }
                if known.url != profile.url && known.author != author.name && !is_admin {
                    return Err(ApiError::Forbidden(format!(
                        "{} has an engine {} in another repository: give yours another `name`, or the same `url`",
                        known.author, known.name
                    )));
                }
            }
            catalog::set(&*store, &key, Some(&profile))?;
            status.write().repositories.insert(key, profile.url);
            Ok(if known.is_some() { Published::Replaced } else { Published::New })
        });
        publishing.await
    }

    /// git runs as the operator, so it goes only where the operator has said.
    pub fn find_commit(&self, profile: &Profile, branch: &str) -> Result<Commit, String> {
        if !profile.is_an_admins && !source_is_allowed(&self.config.source_prefixes, &profile.url) {
            return Err(format!(
                "the form can look up branches once `evobook serve` has --allow-source for {}",
                profile.url
            ));
        }
        (self.config.find_commit)(&profile.url, branch)
    }

    pub fn engines(&self, scope: &Scope) -> Result<EngineList, ApiError> {
        let (profiles, played) = (
            self.profiles()?,
            Vec::from_iter(
                scope
                    .campaigns
                    .all()
                    .iter()
                    .filter_map(|it| it.view.engine()),
            ),
        );
        let mut seen = BTreeSet::new();
        let names = profiles
            .iter()
            .map(|profile| &profile.name)
            .chain(&played)
            .filter(|name| seen.insert(name.to_lowercase()));
        let view = |name: &String| {
            let profile = profiles.iter().find(|profile| profile.name == *name);
            EngineView {
                name: name.clone(),
                base: profile.map(|profile| profile.base.clone()),
                presets: profile
                    .iter()
                    .flat_map(|profile| &profile.presets)
                    .map(|preset| preset.name.clone())
                    .collect(),
                campaigns: played
                    .iter()
                    .filter(|other| other.eq_ignore_ascii_case(name))
                    .count(),
                ratings: Vec::new(),
            }
        };
        Ok(EngineList {
            engines: names.map(view).collect(),
        })
    }

    pub fn engine(
        &self,
        scope: &Scope,
        name: &str,
        with_stopped: bool,
    ) -> Result<EngineView, ApiError> {
        let EngineList { engines } = self.engines(scope)?;
        let found = engines
            .iter()
            .find(|engine| engine.name.eq_ignore_ascii_case(name))
            .cloned()
            .ok_or_else(|| {
                let advice = nearest(name, engines.iter().map(|engine| engine.name.as_str()));
                ApiError::NotFound(format!("there is no engine {name:.80?}; {advice}"))
            })?;
        let (all, filter) = (
            scope.campaigns.all(),
            CampaignFilter {
                engine: found.name.clone(),
                ..CampaignFilter::default()
            },
        );
        let own = all
            .iter()
            .rev()
            .map(|campaign| &campaign.view)
            .filter(|view| filter.admits(view));
        Ok(EngineView {
            ratings: rating_lists(own, with_stopped),
            ..found
        })
    }
}

fn check(profile: &Profile) -> Result<(), String> {
    check_engine_name(&profile.name)?;
    check_git_url(&profile.url).map_err(|error| error.to_string())?;
    [&profile.url, &profile.web_url, &profile.base]
        .into_iter()
        .try_for_each(|text| check_text("an address or a branch", text))?;
    profile.recipe.check()?;
    within(
        "the number of presets",
        profile.presets.len(),
        0..=MOST_PRESETS,
    )?;
    profile.presets.iter().try_for_each(|preset| {
        check_text("a preset's name", &preset.name)?;
        Spec::new(preset.test.clone(), 0)
            .validate()
            .map_err(|cause| format!("preset {}: {cause}", preset.name))
    })
}
