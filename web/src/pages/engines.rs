//! Authors' engines, each with its ratings and its tests.

use axum::{
    Extension,
    extract::{Path, Query, State},
};
use evobook_api::{CampaignFilter, EngineList};
use evobook_campaigns::numbers::{count, counted};
use maud::html;
use serde::Deserialize;

use super::{Answer, campaigns};
use crate::{
    Shared,
    parts::{
        layout::Page,
        sections,
        text::address,
        widgets::{command, table},
    },
    viewer::Viewer,
};

const SHOWN_CAMPAIGNS: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choice {
    limit: String,
    without_stopped: bool,
    page: Option<usize>,
}

pub async fn list(State(services): Shared, Extension(viewer): Extension<Viewer>) -> Answer {
    let scope = viewer.scope.clone();
    let EngineList { engines } = services
        .read(move |services| services.engines(&scope))
        .await?;
    let rows = html! {
        tr { th { "Engine" } th { "Base" } th { "Presets" } th.number { "Campaigns" } }
        @for engine in &engines {
            tr {
                td.name { a href={ "/engines/" (engine.name) } { (engine.name) } }
                td { (engine.base.as_deref().unwrap_or_default()) }
                td.name { (engine.presets.join(", ")) }
                td.number { (count(engine.campaigns as u64)) }
            }
        }
    };
    let content = html! {
        div.heading { h1 { "Engines" } }
        section.card {
            @if engines.is_empty() {
                h2 { "There is no engine yet" }
                p.muted { "Run this in your engine's repository, with an author's token in EVOBOOK_TOKEN:" }
                (command(&viewer, "init"))
            } @else { (table("", rows)) }
        }
    };
    Ok(Page {
        title: "Engines",
        section: "/engines",
        is_live: false,
    }
    .around(&viewer, content))
}

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(name): Path<String>,
    Query(choice): Query<Choice>,
) -> Answer {
    let scope = viewer.scope.clone();
    let engine = services
        .read(move |services| services.engine(&scope, &name, !choice.without_stopped))
        .await?;
    let shown = engine
        .ratings
        .iter()
        .find(|list| list.limit == choice.limit)
        .or(engine.ratings.first());
    let link = |limit: &str, without_stopped: bool, page: &str| {
        let without_stopped = if without_stopped { "true" } else { "" };
        address(
            &format!("/engines/{}", engine.name),
            &[
                ("limit", limit),
                ("without_stopped", without_stopped),
                ("page", page),
            ],
        )
    };
    let mut own = viewer.scope.campaigns.all();
    let filter = CampaignFilter {
        engine: engine.name.clone(),
        ..CampaignFilter::default()
    };
    own.retain(|campaign| filter.admits(&campaign.view));
    own.sort_by_key(|campaign| campaign.view.state.has_ended());
    own.truncate(SHOWN_CAMPAIGNS);
    let named = [("engine", engine.name.as_str())];
    let content = html! {
        div.heading {
            h1 { (engine.name) }
            div.actions {
                @if !engine.presets.is_empty() { a.button.primary href=(address("/campaigns/new", &named)) { "New test" } }
                a.button href={ "/api/v1/engines/" (engine.name) } { "JSON" }
            }
        }
        div.stack {
            nav.chips aria-label="Ratings" {
                @for list in &engine.ratings {
                    a href=(link(&list.limit, choice.without_stopped, "")) aria-current=[(Some(list) == shown).then_some("true")] { (list.limit) }
                }
                a href=(link(&choice.limit, !choice.without_stopped, "")) aria-current=[choice.without_stopped.then_some("true")] {
                    "without tests that stopped at a bound"
                }
            }
            @if let Some(list) = shown {
                (sections::cards(&list.sections(), choice.page, &|page| link(&list.limit, choice.without_stopped, page)))
            } @else {
                section.card {
                    h2 { "No commits are rated yet" }
                    p.muted { "Tests and matches between two commits count. This, in its repository, rates the last ten on idle cores:" }
                    (command(&viewer, "regression HEAD~10..HEAD --tc 8+0.08"))
                }
            }
            @if !own.is_empty() {
                section.card {
                    header { h2 { "Tests" } a href=(address("/campaigns", &named)) { (counted(engine.campaigns as u64, "campaign")) " in all" } }
                    (campaigns::list(&own))
                }
            }
        }
    };
    Ok(Page {
        title: &engine.name,
        section: "/engines",
        is_live: true,
    }
    .around(&viewer, content))
}
