//! All the games of a campaign.

use std::collections::BTreeSet;

use axum::{
    Extension,
    extract::{Path, Query},
};
use evobook_campaigns::{CampaignView, kinds::Kind, numbers::counted};
use evobook_coordinator::services::{GameFilter, blocking};
use maud::{Markup, html};

use crate::{
    json::campaign_id,
    pages::{Answer, game},
    parts::{layout::Page, text::address},
    viewer::Viewer,
};

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Query(filter): Query<GameFilter>,
) -> Answer {
    let campaign = viewer.scope.campaigns.get(campaign_id(&id)?)?;
    blocking(move || page(&viewer, &campaign.view, &filter)).await
}

fn page(viewer: &Viewer, view: &CampaignView, filter: &GameFilter) -> Answer {
    let list = viewer.scope.games.list(view.id, filter)?;
    let path = format!("/campaigns/{}/games", view.id);
    let GameFilter {
        winner,
        result,
        ending,
        contributor,
        from,
    } = filter;
    let link = |from: &str| {
        address(
            &path,
            &[
                ("winner", winner),
                ("result", result),
                ("ending", ending),
                ("contributor", contributor),
                ("from", from),
            ],
        )
    };
    let engines: BTreeSet<_> = view
        .spec
        .plan
        .needs()
        .sides
        .iter()
        .map(|side| side.name.clone())
        .collect();
    let content = html! {
        div {
            h1 { "Games of " a href={ "/campaigns/" (view.id) } { (view.name) } }
            p.muted { (counted(view.games, "game")) " in all, the first on top" }
        }
        form.card.fields action=(path) {
            div.columns.few {
                (choice("Won by", "winner", winner, engines.iter().map(|name| (&**name, &**name))))
                (choice("Result", "result", result, [("white", "1–0"), ("draw", "½–½"), ("black", "0–1")]))
                label { "Ended by" input name="ending" value=(ending) placeholder="mate, time, repetition"; }
                label { "Played by" input name="contributor" value=(contributor) placeholder="Anybody"; }
            }
            button { "Filter" }
        }
        section.card {
            @if list.games.is_empty() {
                p.empty { @if list.next.is_some() { "None matches so far. Later ones may." } @else { "No game matches." } }
            }
            ul.games { @for found in &list.games { (game::entry(found, None)) } }
            nav.pager aria-label="Pages" {
                @if *from > 0 { a.button href=(link("")) { "First" } }
                @if let Some(next) = list.next { a.button rel="next" href=(link(&next.to_string())) { "Next" } }
            }
        }
    };
    Ok(Page {
        title: &format!("Games of {}", view.name),
        section: "/campaigns",
        is_live: false,
    }
    .around(viewer, content))
}

fn choice<'a>(
    label: &str,
    name: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        label {
            (label)
            select name=(name) {
                option value="" { "Any" }
                @for (value, title) in options { option value=(value) selected[value == chosen] { (title) } }
            }
        }
    }
}
