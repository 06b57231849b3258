//! What the buttons of a campaign's page do.

use std::sync::Arc;

use axum::{
    Extension, Form,
    extract::{Path, State},
    response::{IntoResponse, Redirect, Response},
};
use evobook_api::{ApiError, CampaignChange, Role};
use evobook_campaigns::{
    CampaignId,
    engine_text::parse_count,
    kinds::{Kind, Plan},
    rerun::{self, Changes},
};
use evobook_coordinator::services::Services;
use evobook_game::job::EngineId;
use serde::Deserialize;

use crate::{
    Shared,
    json::campaign_id,
    pages::{
        new_test::{Latest, bounds, new_seed},
        refuse,
    },
    viewer::Viewer,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Approve,
    Pause,
    Resume,
    Stop,
    Priority,
    Rerun,
    Extend,
    Purge,
}

/// The fields of all the forms. Each form has one or two of them besides the key.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    key: String,
    pub priority: String,
    preset: String,
    pub bounds: String,
    pub games: String,
    pub contributor: String,
}

pub struct Refusal {
    pub action: Action,
    pub sent: Fields,
    pub error: ApiError,
}

pub async fn take(
    State(services): Shared,
    Extension(latest): Extension<Latest>,
    Extension(viewer): Extension<Viewer>,
    Path((id, action)): Path<(String, Action)>,
    Form(sent): Form<Fields>,
) -> Result<Response, ApiError> {
    let id = campaign_id(&id)?;
    let error = match apply(&services, latest, &viewer, id, action, &sent).await {
        Ok(redirect) => return Ok(redirect.into_response()),
        Err(error) => error,
    };
    let draw = move |services: &Services, error| {
        let refusal = Refusal {
            action,
            sent,
            error,
        };
        super::page(services, &viewer, id, None, Some(&refusal))
    };
    refuse(&services, error, draw).await
}

async fn apply(
    services: &Arc<Services>,
    latest: Latest,
    viewer: &Viewer,
    id: CampaignId,
    action: Action,
    sent: &Fields,
) -> Result<Redirect, ApiError> {
    viewer.check_key(&sent.key)?;
    let visitor = &viewer.visitor;
    let back = Redirect::to(&format!("/campaigns/{id}"));
    let change = match action {
        Action::Approve => CampaignChange::Approve,
        Action::Pause => CampaignChange::Pause,
        Action::Resume => CampaignChange::Resume,
        Action::Stop => CampaignChange::Stop,
        Action::Priority => match sent.priority.trim().parse() {
            Ok(priority) => CampaignChange::Priority(priority),
            Err(_) => return Err(ApiError::invalid("a priority is a whole number")),
        },
        Action::Rerun => return run_again(services, latest, viewer, id, sent).await,
        Action::Extend => {
            let games = parse_count::<u64>(sent.games.trim()).map_err(ApiError::invalid)?;
            services.extend(visitor, id, games).await?;
            return Ok(back);
        }
        Action::Purge => {
            services
                .purge(visitor, id, sent.contributor.clone())
                .await?;
            return Ok(back);
        }
    };
    viewer.scope.campaigns.change(visitor, id, change).await?;
    Ok(back)
}

async fn run_again(
    services: &Arc<Services>,
    latest: Latest,
    viewer: &Viewer,
    id: CampaignId,
    sent: &Fields,
) -> Result<Redirect, ApiError> {
    let author = viewer.visitor.with_role(Role::Submitter)?;
    let view = &viewer.scope.campaigns.get(id)?.view;
    if view.spec.plan.traits().needs_follower {
        return Err(ApiError::Invalid(format!(
            "its command does a part of this campaign's work: run `evobook campaign rerun {id}`"
        )));
    }
    if author.role >= Role::Author {
        view.check_rerun_by_an_author().map_err(ApiError::Invalid)?;
    }
    let mut changes = Changes::default();
    if !sent.preset.is_empty() {
        let engine = view.engine().unwrap_or_default();
        let profile = services.read(move |services| services.profile(&engine));
        let presets = profile.await?.map(|it| it.presets).unwrap_or_default();
        let Some(preset) = presets.iter().find(|preset| preset.name == sent.preset) else {
            return Err(ApiError::invalid("its engine has no such preset now"));
        };
        changes = Changes::of_preset(&preset.name, &preset.test);
    }
    let builtin = EngineId::Builtin(services.config.builtin.clone());
    let spec = rerun::rerun(id, &view.spec, changes, &builtin, new_seed());
    let mut spec = spec.map_err(ApiError::invalid)?;
    if let Plan::Match(test) = &mut spec.plan
        && let Some(sprt) = &mut test.sprt
        && !sent.bounds.trim().is_empty()
    {
        (sprt.elo0, sprt.elo1) = bounds(sent.bounds.trim()).map_err(ApiError::invalid)?;
    }
    latest.start(viewer, author, spec).await
}
