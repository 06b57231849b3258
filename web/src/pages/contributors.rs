//! Who lends cores, what they have done, and how to join them.

use axum::{
    Extension,
    extract::{Query, State},
    response::Html,
};
use evobook_api::{ClusterView, ContributorView, Trust, join_line};
use evobook_campaigns::numbers::{NONE, count, counted, duration};
use evobook_coordinator::services::Services;
use maud::{Markup, html};

use super::Paging;
use crate::{
    Shared,
    parts::{
        layout::Page,
        text::address,
        widgets::{copyable, paged, table, tile},
    },
    viewer::Viewer,
};

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(paging): Query<Paging>,
) -> Html<String> {
    services
        .read(move |services| page(services, &viewer, paging))
        .await
}

pub fn totals(cluster: &ClusterView) -> Markup {
    html! {
        dl.tiles {
            (tile("Games a second", format!("{:.1}", cluster.games_per_second)))
            (tile("Cores", count(cluster.cores)))
            (tile("Workers online", count(cluster.workers)))
            (tile("Games played", count(cluster.games)))
        }
    }
}

pub fn link(name: &str) -> Markup {
    // The name goes in the query, since it may be `..`.
    html! { a href=(address("/contributor", &[("name", name)])) { (name) } }
}

pub fn standing(found: &ContributorView) -> Markup {
    let (class, name, meaning) = match found.standing {
        Trust::Untrusted => (
            "",
            "untrusted",
            "The usual standing: others replay a sample of this contributor's jobs",
        ),
        Trust::Trusted => ("good", "trusted", "An admin vouches for this contributor"),
        Trust::Quarantined => (
            "bad",
            "quarantined",
            "An audit failed, so none of these games counts",
        ),
        Trust::Excluded => ("bad", "excluded", "An admin has excluded these games"),
    };
    html! { span.badge.(class) title=(meaning) { (name) } }
}

/// A published build knows where its release lies.
fn install(release: Option<&str>) -> Markup {
    html! {
        p {
            "You need one program, " code { "evobook" } " " (env!("CARGO_PKG_VERSION")) ". "
            @if release.is_some() {
                "The first line installs it on Linux or macOS, and the second in PowerShell on Windows."
            } @else {
                "Ask the operator for it or for its source, in which " code { "cargo install --locked --path cli" } " builds it."
            }
        }
        @if let Some(url) = release {
            (copyable(&format!("curl -fsSL {url}/install.sh | sh")))
            (copyable(&format!("irm {url}/install.ps1 | iex")))
        }
    }
}

pub fn join(cluster: &ClusterView, viewer: &Viewer) -> Markup {
    html! {
        section.card #join {
            h2 { "Lend your cores" }
            (install(option_env!("EVOBOOK_RELEASE_URL")))
            @if cluster.open_registration {
                p.muted { "Anyone may join. Stop with Ctrl-C at any time." }
                (copyable(&join_line(&viewer.origin, ["--name", "YOUR_NAME"], &cluster.sources)))
            } @else {
                p.muted { "Ask the operator for a token, made with " code { "evobook token create NAME" } ". Then run:" }
                (copyable(&join_line(&viewer.origin, ["--token", "TOKEN"], &cluster.sources)))
            }
            p.muted {
                "It runs the chess engine that is built into it, and sends back moves and scores. It opens no port. "
                @if cluster.sources.is_empty() {
                    "It runs another engine only if you offer one with " code { "--engine" } ", or let it build one with "
                    code { "--allow-source" } "."
                } @else {
                    "Each " code { "--allow-source" } " also lets it build and run the engines of that repository, and of the "
                    "forks that its team approves. They can change nothing outside their own folder."
                }
            }
        }
    }
}

fn page(services: &Services, viewer: &Viewer, paging: Paging) -> Html<String> {
    let cluster = services.cluster.view();
    let all = services.cluster.active_contributors();
    let (shown, pager) = paged(&all, paging.page, |page| {
        address("/contributors", &[("page", page)])
    });
    let content = html! {
        div.heading { h1 { "Contributors" } a.button href="/workers" { "Workers online" } }
        (totals(&cluster))
        section.card {
            @if shown.is_empty() {
                p.empty { "Nobody has contributed yet. The command below makes you the first." }
            } @else {
                (table("wide", html! {
                    tr {
                        th { "Name" } th { "Standing" } th.number { "Games" } th.number { "Searches" }
                        th.number { "Core time" } th { "Online" } th { "Audits" }
                        th.number title="Jobs of others that this contributor has done again" { "Audits done" }
                    }
                    @for found in shown { (row(found)) }
                }))
                (pager)
            }
        }
        (join(&cluster, viewer))
    };
    Page {
        title: "Contributors",
        section: "/contributors",
        is_live: true,
    }
    .around(viewer, content)
}

fn row(found: &ContributorView) -> Markup {
    html! {
        tr {
            td.name { strong { (link(&found.name)) } }
            td { (standing(found)) }
            td.number data-title="Games" { (count(found.games)) }
            td.number data-title="Searches" { (count(found.searches)) }
            td.number data-title="Core time" { (duration(found.core_seconds)) }
            td data-title="Online" { (online(found)) }
            td data-title="Audits" { (audits(found)) }
            td.number data-title="Audits done" { (count(found.audits_done)) }
        }
    }
}

pub fn online(found: &ContributorView) -> Markup {
    html! {
        @if found.workers == 0 { span.muted { (NONE) } } @else {
            span.online { (counted(found.cores, "core")) } small { " on " (counted(found.workers, "worker")) }
        }
    }
}

pub fn audits(found: &ContributorView) -> Markup {
    html! {
        (count(found.audits_passed)) " passed"
        @if found.audits_failed > 0 { ", " strong.bad { (count(found.audits_failed)) " failed" } }
        @if found.audits_pending > 0 { small { ", " (count(found.audits_pending)) " pending" } }
    }
}
