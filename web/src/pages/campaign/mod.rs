//! One campaign, live.

pub mod actions;
mod buttons;
mod details;
pub mod games;

use axum::{
    Extension,
    extract::{Path, Query, State},
};
use evobook_campaigns::{
    CampaignId, CampaignState, CampaignView,
    kinds::Kind,
    numbers::{NONE, count, duration},
};
use evobook_coordinator::services::Services;
use maud::{Markup, html};

use self::{actions::Refusal, buttons::Buttons};
use super::{Answer, Paging, campaigns};
use crate::{
    Shared,
    json::campaign_id,
    parts::{
        layout::Page,
        sections,
        text::{address, ago, sentence},
        widgets::{meter, problem, tile},
    },
    viewer::Viewer,
};

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer {
    let id = campaign_id(&id)?;
    let draw = move |services: &Services| page(services, &viewer, id, paging.page, None);
    services.read(draw).await
}

fn page(
    services: &Services,
    viewer: &Viewer,
    id: CampaignId,
    page: Option<usize>,
    refusal: Option<&Refusal>,
) -> Answer {
    let view = &viewer.scope.campaigns.get(id)?.view;
    let profile = match view.engine() {
        Some(name) => services.profile(&name)?,
        None => None,
    };
    let buttons = Buttons {
        viewer,
        view,
        profile: profile.as_ref(),
        refusal,
    };
    let results = view.sections();
    let path = format!("/campaigns/{id}");
    let content = html! {
        div.heading {
            div {
                h1 { (view.name) " " (campaigns::badge(view)) }
                p.muted {
                    "#" (view.id) " · " (view.kind()) " by " (view.author) " · started " (ago(view.started_at))
                    @if let Some(name) = &view.stopped_by { " · stopped by " (name) }
                    @if let Some(id) = view.spec.rerun_of { " · a rerun of " a href={ "/campaigns/" (id) } { "#" (id) } }
                    @if let Some(engine) = view.engine() { " · " a href={ "/engines/" (engine) } { (engine) } }
                    @if let Some(id) = view.previous { " · " a href={ "/campaigns/" (id) } { "previous stage" } }
                    @if let Some(id) = view.next { " · " a href={ "/campaigns/" (id) } { "next stage" } }
                }
            }
            (buttons.draw())
        }
        div { (buttons.lone_refusal()) (notices(view)) }
        dl.tiles { (sections::tiles(&results)) (pace(view)) }
        div.stack { (sections::cards(&results, page, &|page| address(&path, &[("page", page)]))) }
        div.stack { (details::sections(viewer, view)?) }
    };
    Ok(Page {
        title: &view.name,
        section: "/campaigns",
        is_live: true,
    }
    .around(viewer, content))
}

fn notices(view: &CampaignView) -> Markup {
    html! {
        @if let Some(failure) = &view.failure { (problem(failure)) }
        @for notice in view.waiting.iter().chain(&view.notices) { p.notice { (sentence(notice)) } }
    }
}

fn pace(view: &CampaignView) -> Markup {
    let games = html! {
        (count(view.games))
        @if view.state == CampaignState::Running { " " small { (format!("{:.1}/s", view.games_per_second)) } }
    };
    let left = html! {
        (view.seconds_left.map_or(NONE.into(), |seconds| duration(seconds.ceil() as u64)))
        @if let Some(progress) = view.progress { (meter(progress, "")) }
    };
    html! {
        @if view.spec.plan.needs().problems.is_none() { (tile("Games", games)) }
        @match view.ended_at {
            Some(end) => (tile("Took", duration(end.saturating_sub(view.started_at)))),
            None => (tile("Time left", left)),
        }
    }
}
