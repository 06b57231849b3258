//! The machines that are online, and why any of them is idle.

use axum::{
    Extension,
    extract::{Query, State},
    response::Html,
};
use evobook_api::WorkerView;
use evobook_campaigns::numbers::{count, counted};
use evobook_coordinator::services::Services;
use maud::{Markup, html};

use super::{Paging, contributors};
use crate::{
    Shared,
    parts::{
        layout::Page,
        text::address,
        widgets::{paged, table},
    },
    viewer::Viewer,
};

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(paging): Query<Paging>,
) -> Html<String> {
    let draw = move |services: &Services| page(services, &viewer, paging);
    services.read(draw).await
}

fn page(services: &Services, viewer: &Viewer, paging: Paging) -> Html<String> {
    let cluster = services.cluster.view();
    let list = services.cluster.workers();
    let link = |page: &str| address("/workers", &[("page", page)]);
    let (shown, pager) = paged(&list.workers, paging.page, link);
    let content = html! {
        div.heading { h1 { "Workers" } a.button href="/contributors" { "Contributors" } }
        (contributors::totals(&cluster))
        section.card {
            @if shown.is_empty() {
                p.empty { "No worker is online. The command below starts one." }
            } @else {
                (table("wide", html! {
                    tr {
                        th { "Contributor" } th { "Processor" } th.number { "Cores" } th { "Version" } th { "Work" }
                    }
                    @for worker in shown { (row(worker)) }
                }))
                (pager)
            }
        }
        (contributors::join(&cluster, viewer))
    };
    Page {
        title: "Workers",
        section: "/contributors",
        is_live: true,
    }
    .around(viewer, content)
}

fn row(worker: &WorkerView) -> Markup {
    html! {
        tr {
            td.name { strong { (contributors::link(&worker.contributor)) } small { (worker.name) } }
            td.name data-title="Processor" { (worker.cpu) }
            td.number data-title="Cores" { (count(worker.cores.into())) }
            td data-title="Version" { (worker.version) }
            td.name data-title="Work" {
                @match &worker.idle_reason {
                    Some(reason) => { "Idle: " (reason) },
                    None => span.online { (counted(worker.jobs as u64, "job")) },
                }
            }
        }
    }
}
