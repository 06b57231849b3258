//! The form for a branch of an engine whose `evobook.toml` is published.

use std::sync::Arc;

use axum::{
    Extension, Form,
    extract::{Path, State},
    response::{Html, IntoResponse, Response},
};
use evobook_api::{ApiError, Profile, Role};
use evobook_campaigns::{
    Origin, Spec,
    engine_text::{EngineSource, EngineText, resolve},
};
use evobook_coordinator::services::{Scope, Services};
use evobook_game::job::Engine;
use maud::html;
use serde::Deserialize;

use super::{
    Latest, Mistake,
    draft::{bounds, field, given, new_seed, priority},
    engine_chips,
    lookup::FormLookup,
};
use crate::{Shared, pages::Answer, parts::layout::Page, viewer::Viewer};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    key: String,
    preset: String,
    dev: String,
    base: String,
    dev_network: String,
    base_network: String,
    bounds: String,
    priority: String,
    notes: String,
}

pub async fn start(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(name): Path<String>,
    Extension(latest): Extension<Latest>,
    Form(draft): Form<Draft>,
) -> Result<Response, ApiError> {
    let author = viewer.visitor.with_role(Role::Submitter)?;
    let profile = services
        .read(move |services| services.profile(&name))
        .await?;
    let profile = profile.ok_or_else(|| ApiError::NotFound("there is no such engine".into()))?;
    let start = async {
        viewer.check_key(&draft.key)?;
        let spec = draft.spec(&services, &viewer.scope, &profile).await?;
        latest.start(&viewer, author, spec).await
    };
    Ok(match start.await {
        Ok(redirect) => redirect.into_response(),
        Err(error) => {
            let status = error.http_status();
            let page: Html<_> = services
                .read(move |services| {
                    page(services, &viewer, &profile, &draft, &Mistake::of(&error))
                })
                .await?;
            (status, page).into_response()
        }
    })
}

pub(super) fn page(
    services: &Services,
    viewer: &Viewer,
    profile: &Profile,
    draft: &Draft,
    mistake: &Mistake,
) -> Answer {
    let networks = Vec::from_iter(
        services
            .files
            .list()?
            .files
            .into_iter()
            .filter(|file| file.openings.is_none()),
    );
    let network = |label: &str, name: &str, chosen: &str| {
        html! {
            label {
                (label)
                select name=(name) {
                    option value="" { "The usual one" }
                    @for file in &networks { option selected[file.name == chosen] { (file.name) } }
                }
            }
        }
    };
    let content = html! {
        form.card.fields.medium method="post" action={ "/engines/" (profile.name) "/test" } {
            h1 { "New test" }
            (engine_chips(&services.profiles()?, &profile.name))
            (mistake.summary())
            (viewer.key_field())
            div.columns {
                (mistake.field("Branch", "dev", &draft.dev, ""))
                (mistake.field("Base", "base", &draft.base, &profile.base))
            }
            @if !networks.is_empty() {
                div.columns { (network("Its network", "dev_network", &draft.dev_network)) (network("The base's network", "base_network", &draft.base_network)) }
            }
            fieldset {
                legend { "Preset" }
                div.presets {
                    @for (index, preset) in profile.presets.iter().enumerate() {
                        @let limits = preset.test.players.iter().take(1).map(|player| player.limit).chain(preset.test.then);
                        label {
                            input type="radio" name="preset" value=(preset.name) checked[draft.preset == preset.name || draft.preset.is_empty() && index == 0];
                            strong { (preset.name) }
                            small { (Vec::from_iter(limits.map(|limit| limit.to_string())).join(" then ")) }
                        }
                    }
                }
            }
            div.columns {
                (mistake.field("Bounds", "bounds", &draft.bounds, "The preset's, or as -5,0"))
                (mistake.field("Priority", "priority", &draft.priority, "0"))
            }
            label { "Notes" textarea name="notes" rows="3" maxlength="4000" { (draft.notes) } }
            button.primary { "Start the test" }
        }
    };
    Ok(Page {
        title: "New test",
        section: "/campaigns",
        is_live: false,
    }
    .around(viewer, content))
}

impl Draft {
    async fn spec(
        &self,
        services: &Arc<Services>,
        scope: &Scope,
        profile: &Profile,
    ) -> Result<Spec, ApiError> {
        let mut presets = profile.presets.iter();
        let preset = presets.find(|preset| preset.name == self.preset);
        let preset = field("preset", preset.ok_or("choose one"))?;
        let limit = preset.test.players.first().map(|player| player.limit);
        let base = given(&self.base).unwrap_or(&profile.base);
        let is_against_the_teams_base = base == profile.base;
        let dev = branch_text(profile, self.dev.trim(), &self.dev_network);
        let base = branch_text(profile, base, &self.base_network);
        if dev == base {
            return Err(ApiError::invalid(
                "branch: it is the base, with the same network",
            ));
        }
        let mut lookup = FormLookup::new(services, scope);
        lookup.profile = Some(profile.clone());
        let dev = field("branch", resolve(&dev, limit, &mut lookup).await)?;
        let base = field("base", resolve(&base, limit, &mut lookup).await)?;
        let mut lag = None;
        if is_against_the_teams_base
            && let [Some(branch), Some(base)] =
                [&dev, &base].map(|side| side.engine.id.commit().map(str::to_owned))
        {
            let profile = profile.clone();
            let find = move |services: &Services| services.find_lag(&profile, &branch, &base);
            lag = services.read(find).await;
        }
        let mut test = preset.between(vec![dev, base]);
        if let (Some(sprt), Some(typed)) = (&mut test.sprt, given(&self.bounds)) {
            (sprt.elo0, sprt.elo1) = field("bounds", bounds(typed))?;
        }
        let origin = lookup.origin.map(|origin| Origin {
            preset: preset.name.clone(),
            lag: lag.unwrap_or(0),
            ..origin
        });
        Ok(Spec {
            notes: self.notes.trim().replace("\r\n", "\n"),
            priority: priority(&self.priority)?,
            origin,
            ..Spec::new(test, new_seed())
        })
    }
}

/// A branch is taken whole, since its name may hold a comma.
fn branch_text(profile: &Profile, branch: &str, network: &str) -> EngineText {
    let mut text = EngineText {
        source: EngineSource::Git {
            url: profile.url.clone(),
            reference: branch.to_owned(),
        },
        ..EngineText::default()
    };
    if let Some(network) = given(network) {
        let option = Engine::NETWORK_OPTION.to_owned();
        text.files.push((option, network.to_owned()));
    }
    text
}
