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

const MAX_PRESETS: usize = 32;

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

    /// Publishes an engine's profile.
    /// Any author may bring it up to date, but only its own author may point it at another repository.
    pub async fn publish(
        &self,
        author: Caller,
        profile: Profile,
        replaces: bool,
    ) -> Result<Published, ApiError> {
        check(&profile).map_err(ApiError::Invalid)?;
        let store = self.config.store.clone();
        let status = self.status.clone();
        let publishing = self.leadership.run(move |_| {
            let key = profile.name.to_lowercase();
            let known: Option<Profile> = catalog::get(&*store, &key)?;
            let profile = with_its_author(profile, &author, known.as_ref());
            let published = match &known {
                Some(known) => compare(&profile, known, &author, replaces)?,
                None => Published::New,
            };
            if matches!(published, Published::New | Published::Replaced) {
                catalog::set(&*store, &key, Some(&profile))?;
                status.write().repositories.insert(key, profile.url);
            }
            Ok(published)
        });
        publishing.await
    }

    /// How many commits of its base a branch lacks, where that can be told.
    pub fn find_lag(&self, profile: &Profile, branch: &str, base: &str) -> Option<u64> {
        let is_allowed = self.may_run_git_for(profile);
        is_allowed.then(|| (self.config.find_lag)(&profile.url, branch, base))?
    }

    /// git runs as the operator, so it goes only where the operator has said.
    fn may_run_git_for(&self, profile: &Profile) -> bool {
        profile.is_an_admins || source_is_allowed(&self.config.source_prefixes, &profile.url)
    }

    pub fn find_commit(&self, profile: &Profile, branch: &str) -> Result<Commit, String> {
        if !self.may_run_git_for(profile) {
            return Err(format!(
                "the form can look up branches once `evobook serve` has --allow-source for {}",
                profile.url
            ));
        }
        (self.config.find_commit)(&profile.url, branch)
    }

    pub fn engines(&self, scope: &Scope) -> Result<EngineList, ApiError> {
        let profiles = self.profiles()?;
        let played = Vec::from_iter(
            scope
                .campaigns
                .all()
                .iter()
                .filter_map(|it| it.view.engine()),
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
        let all = scope.campaigns.all();
        let filter = CampaignFilter {
            engine: found.name.clone(),
            ..CampaignFilter::default()
        };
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

/// A profile keeps its author, and an admin's approval, while it names the same repository.
fn with_its_author(profile: Profile, caller: &Caller, known: Option<&Profile>) -> Profile {
    let same_repository = known.filter(|known| known.url == profile.url);
    let author = same_repository.map_or(&caller.name, |known| &known.author);
    let was_an_admins = same_repository.is_some_and(|known| known.is_an_admins);
    Profile {
        author: author.clone(),
        is_an_admins: caller.role == Role::Admin || was_an_admins,
        ..profile
    }
}

/// What publishing a profile does to the one that the cluster has under its name.
fn compare(
    profile: &Profile,
    known: &Profile,
    caller: &Caller,
    replaces: bool,
) -> Result<Published, ApiError> {
    if !replaces || profile == known {
        let comparable = Profile {
            is_an_admins: known.is_an_admins,
            ..profile.clone()
        };
        return Ok(match comparable == *known {
            true => Published::Unchanged,
            false => Published::Differs,
        });
    }
    if known.url != profile.url && known.author != caller.name && caller.role != Role::Admin {
        return Err(ApiError::Forbidden(format!(
            "{} has an engine {} in another repository: give yours another `name`, or the same `url`",
            known.author, known.name
        )));
    }
    Ok(Published::Replaced)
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
        0..=MAX_PRESETS,
    )?;
    profile.presets.iter().try_for_each(|preset| {
        check_text("a preset's name", &preset.name)?;
        Spec::new(preset.test.clone(), 0)
            .validate()
            .map_err(|cause| format!("preset {}: {cause}", preset.name))
    })
}
