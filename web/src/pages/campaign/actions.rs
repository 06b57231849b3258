//! What can be done to a campaign from its page.

use axum::{
    Extension, Form,
    extract::{self, Path},
    response::Redirect,
};
use evobook_api::{ApiError, CampaignChange, Profile, Role};
use evobook_campaigns::{
    CampaignView, State,
    engine_text::parse_count,
    kinds::{Kind, Plan},
    rerun::{self, Changes},
};
use evobook_game::job::EngineId;
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Shared,
    json::campaign_id,
    pages::{
        Keyed,
        new_test::{Latest, new_seed},
    },
    parts::text::address,
    viewer::Viewer,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    key: String,
    priority: String,
    preset: String,
    games: String,
    contributor: String,
}

pub fn buttons(viewer: &Viewer, view: &CampaignView, profile: Option<&Profile>) -> Markup {
    let action = |change: &str| format!("/campaigns/{}/{change}", view.id);
    let (change, label) = if view.state == State::Paused {
        ("resume", "Resume")
    } else {
        ("pause", "Pause")
    };
    let may_review = view.awaits_approval && viewer.visitor.with_role(Role::Author).is_ok();
    let may_change = viewer.may_change(view) && !view.state.has_ended();
    let presets = profile
        .filter(|_| view.kind() == "test")
        .map_or(&[][..], |profile| &profile.presets);
    let may_reopen = viewer.may_change(view) && viewer.visitor.with_role(Role::Author).is_ok();
    let is_extensible = matches!(view.spec.plan, Plan::Match(_))
        && matches!(view.state, State::Finished | State::Stopped);
    html! {
        div.actions {
            @if !may_change && !view.state.has_ended() {
                small {
                    "Only " (view.author) @if view.is_submission { ", an author" } " or an admin may pause or stop it."
                    @if viewer.caller().is_none() { " " a href=(address("/login", &[("next", &format!("/campaigns/{}", view.id))])) { u { "Log in" } } }
                }
            }
            @if may_review { form method="post" action=(action("approve")) { (viewer.key_field()) button.primary { "Approve" } } }
            @if may_change {
                form method="post" action=(action(change)) { (viewer.key_field()) button { (label) } }
                details.confirm {
                    summary.button { "Priority" }
                    form.card.fields method="post" action=(action("priority")) {
                        (viewer.key_field())
                        label { "The highest goes first" input name="priority" type="number" required value=(view.spec.priority); }
                        button { "Set the priority" }
                    }
                }
                details.confirm {
                    summary.button { "Stop" }
                    form.card method="post" action=(action("stop")) {
                        (viewer.key_field())
                        p { "Its results stay, but it cannot go on." }
                        button.danger { "Stop for good" }
                    }
                }
            }
            @if view.state.has_ended() && viewer.visitor.with_role(Role::Submitter).is_ok() {
                details.confirm {
                    summary.button { "Run again" }
                    @if view.spec.plan.traits().needs_follower {
                        div.card { p { "Its command does a part of its work, so run " code { "evobook campaign rerun " (view.id) } "." } }
                    } @else {
                        form.card.fields method="post" action=(action("rerun")) {
                            (viewer.key_field())
                            button { "As it was" }
                            @for preset in presets { button name="preset" value=(preset.name) { "As " (preset.name) } }
                        }
                    }
                }
            }
            @if may_reopen && is_extensible {
                details.confirm {
                    summary.button { "Extend" }
                    form.card.fields method="post" action=(action("extend")) {
                        (viewer.key_field())
                        label { "More games" input name="games" type="number" min="1" required; }
                        button { "Play them" }
                    }
                }
            }
            @if may_reopen && view.by_contributor.len() > 1 {
                details.confirm {
                    summary.button { "Purge" }
                    form.card.fields method="post" action=(action("purge")) {
                        (viewer.key_field())
                        label {
                            "Whose games others are to play again"
                            select name="contributor" { @for part in &view.by_contributor { option { (part.name) } } }
                        }
                        button.danger { "Take them out" }
                    }
                }
            }
            @if view.games > 0 { a.button href={ "/api/v1/campaigns/" (view.id) "/pgn" } download { "Download PGN" } }
            a.button href={ "/api/v1/campaigns/" (view.id) } { "JSON" }
        }
    }
}

pub async fn change(
    Extension(viewer): Extension<Viewer>,
    Path((id, change)): Path<(String, CampaignChange)>,
    Form(form): Form<Keyed>,
) -> Result<Redirect, ApiError> {
    apply(&viewer, &form.key, &id, change).await
}

pub async fn prioritize(
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Redirect, ApiError> {
    let priority = form
        .priority
        .trim()
        .parse()
        .map_err(|_| ApiError::invalid("a priority is a whole number"))?;
    apply(&viewer, &form.key, &id, CampaignChange::Priority(priority)).await
}

pub async fn extend(
    extract::State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Redirect, ApiError> {
    viewer.check_key(&form.key)?;
    let id = campaign_id(&id)?;
    let games = parse_count::<u64>(form.games.trim()).map_err(ApiError::invalid)?;
    services.extend(&viewer.visitor, id, games).await?;
    Ok(Redirect::to(&format!("/campaigns/{id}")))
}

pub async fn purge(
    extract::State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Redirect, ApiError> {
    viewer.check_key(&form.key)?;
    let id = campaign_id(&id)?;
    services
        .purge(&viewer.visitor, id, form.contributor)
        .await?;
    Ok(Redirect::to(&format!("/campaigns/{id}")))
}

pub async fn rerun(
    extract::State(services): Shared,
    Extension(latest): Extension<Latest>,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Redirect, ApiError> {
    let author = viewer.visitor.with_role(Role::Submitter)?;
    viewer.check_key(&form.key)?;
    let view = &viewer.scope.campaigns.get(campaign_id(&id)?)?.view;
    if view.spec.plan.traits().needs_follower {
        return Err(ApiError::Invalid(format!(
            "its command does a part of this campaign's work: run `evobook campaign rerun {}`",
            view.id
        )));
    }
    if author.role >= Role::Author {
        view.check_rerun_by_an_author().map_err(ApiError::Invalid)?;
    }
    let mut changes = Changes::default();
    if !form.preset.is_empty() {
        let engine = view.engine().unwrap_or_default();
        let profile = services.read(move |services| services.profile(&engine));
        let presets = profile.await?.map(|it| it.presets).unwrap_or_default();
        let Some(preset) = presets.iter().find(|preset| preset.name == form.preset) else {
            return Err(ApiError::invalid(
                "its engine has no such preset now: reload the page",
            ));
        };
        changes = Changes::of_preset(&preset.name, &preset.test);
    }
    let builtin = EngineId::Builtin(services.config.builtin.clone());
    let spec = rerun::rerun(&view.spec, changes, &builtin, new_seed());
    let spec = spec.map_err(ApiError::invalid)?;
    latest.start(&viewer, author, spec).await
}

async fn apply(
    viewer: &Viewer,
    key: &str,
    id: &str,
    change: CampaignChange,
) -> Result<Redirect, ApiError> {
    viewer.check_key(key)?;
    let id = campaign_id(id)?;
    viewer
        .scope
        .campaigns
        .change(&viewer.visitor, id, change)
        .await?;
    Ok(Redirect::to(&format!("/campaigns/{id}")))
}
