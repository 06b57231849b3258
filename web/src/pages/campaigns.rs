//! The list of campaigns.

use std::{collections::BTreeSet, sync::Arc};

use axum::{Extension, extract::Query, response::Html};
use evobook_api::CampaignFilter;
use evobook_campaigns::{
    CampaignState, CampaignView,
    kinds::{Kind, Plan},
    numbers::count,
    section::{Cell, Tone},
    stats::Verdict,
};
use evobook_coordinator::{CampaignStatus, services::blocking};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    parts::{
        layout::Page,
        sections,
        text::{address, ago},
        widgets::{command, meter, paged, table},
    },
    viewer::Viewer,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Words that must each be its number, or be in its name, author, notes, kind, status or engines.
    q: String,
    kind: String,
    engine: String,
    branch: String,
    commit: String,
    author: String,
    page: Option<usize>,
}

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Query(filter): Query<Filter>,
) -> Html<String> {
    blocking(move || page(&viewer, &filter)).await
}

pub fn list(campaigns: &[Arc<CampaignStatus>]) -> Markup {
    table(
        "campaigns",
        html! {
            tr { th { "Campaign" } th { "Status" } th { "Result" } th.number { "Games" } }
            @for view in campaigns.iter().map(|campaign| &campaign.view) {
                tr {
                    td.name {
                        a href={ "/campaigns/" (view.id) } { (view.name) }
                        @if let Some(stage) = stage(view) { " " span.badge { (stage) } }
                        small { "#" (view.id) " · " (view.kind()) " by " (view.author) " · " (ago(view.started_at)) }
                    }
                    td { (badge(view)) }
                    td.name { (sections::cell(&Cell { bar: None, tone: Tone::Plain, ..view.summary() })) }
                    td.number {
                        span.unit { (count(view.games)) }
                        @if let Some(progress) = view.progress.filter(|_| !view.state.has_ended()) { (meter(progress, "")) }
                    }
                }
            }
        },
    )
}

pub fn badge(view: &CampaignView) -> Markup {
    let (class, word) = status(view);
    html! { span.badge.(class) { (word) } }
}

/// A verdict has the word that the commands and the JSON give it. So a campaign that failed is "broken" here.
fn status(view: &CampaignView) -> (&'static str, &'static str) {
    match (view.state, view.verdict()) {
        (CampaignState::Finished, Some(verdict)) => match verdict {
            Verdict::Pass => ("good", "pass"),
            Verdict::Fail => ("bad", "fail"),
            Verdict::Undecided => ("warn", "undecided"),
        },
        _ if view.awaits_approval => ("warn", "awaits approval"),
        (CampaignState::Preflight | CampaignState::Running, _) if view.waiting.is_some() => {
            ("warn", "waiting")
        }
        (CampaignState::Preflight, _) => ("busy", "preflight"),
        (CampaignState::Running, _) => ("busy", "running"),
        (CampaignState::Paused, _) => ("warn", "paused"),
        (CampaignState::Finished, _) => ("", "finished"),
        (CampaignState::Stopped, _) => ("", "stopped"),
        (CampaignState::Failed, _) => ("bad", "broken"),
    }
}

fn stage(view: &CampaignView) -> Option<String> {
    let Plan::Match(test) = &view.spec.plan else {
        return None;
    };
    let number = if view.previous.is_some() {
        2
    } else {
        test.then.and(Some(1))?
    };
    Some(format!(
        "stage {number} of 2, at {}",
        test.players.first()?.limit
    ))
}

fn page(viewer: &Viewer, filter: &Filter) -> Html<String> {
    let mut all = viewer.scope.campaigns.all();
    let kinds: BTreeSet<_> = all.iter().map(|campaign| campaign.view.kind()).collect();
    let fields = [
        ("engine", &filter.engine),
        ("branch", &filter.branch),
        ("commit", &filter.commit),
        ("author", &filter.author),
    ];
    let [engine, branch, commit, author] = fields.map(|(_, value)| value.clone());
    let exact = CampaignFilter {
        engine,
        branch,
        commit,
        author,
        kind: filter.kind.clone(),
        ..CampaignFilter::default()
    };
    all.retain(|campaign| filter.admits(&campaign.view) && exact.admits(&campaign.view));
    all.sort_by_key(|campaign| campaign.view.state.has_ended());
    let link = |kind: &str, page: &str| {
        let fields = fields.map(|(name, value)| (name, value.as_str()));
        address(
            "/campaigns",
            &[
                &[("kind", kind), ("q", &filter.q), ("page", page)],
                &fields[..],
            ]
            .concat(),
        )
    };
    let (shown, pager) = paged(&all, filter.page, |page| link(&filter.kind, page));
    let content = html! {
        div.heading { h1 { "Campaigns" } a.button.primary href="/campaigns/new" { "New test" } }
        section.card {
            @if !kinds.is_empty() {
                form.stack role="search" action="/campaigns" {
                    input type="hidden" name="kind" value=(filter.kind);
                    div.heading {
                        nav.chips aria-label="Kinds" {
                            @for kind in [""].into_iter().chain(kinds) {
                                a href=(link(kind, "")) aria-current=[(kind == filter.kind).then_some("true")] {
                                    (if kind.is_empty() { "all" } else { kind })
                                }
                            }
                        }
                        input type="search" name="q" value=(filter.q) aria-label="Search" placeholder="Name, #7, engine, status";
                    }
                    details.fields open[fields.iter().any(|(_, value)| !value.is_empty())] {
                        summary { "By engine, branch, commit or author" }
                        div.columns.few { @for (name, value) in fields { label { (name[..1].to_uppercase()) (name[1..]) input name=(name) value=(value); } } }
                        button { "Filter" }
                    }
                }
                @if shown.is_empty() { p.empty { "No campaign matches." } } @else { (list(shown)) (pager) }
            } @else {
                h2 { "There is no campaign yet" }
                p.muted { "A campaign is any work for the cluster: growing a book, a match, a test. Start one:" }
                (command(viewer, "evolve --games 2000 --cores 2"))
            }
        }
    };
    Page {
        title: "Campaigns",
        section: "/campaigns",
        is_live: true,
    }
    .around(viewer, content)
}

impl Filter {
    fn admits(&self, view: &CampaignView) -> bool {
        const MAX_WORDS: usize = 8;
        let has_words = || {
            let other_words = match status(view).1 {
                "pass" => "passed accepted",
                "fail" => "failed rejected",
                "broken" => "failed",
                _ => "",
            };
            let needs = view.spec.plan.needs();
            let engine = view.engine().unwrap_or_default();
            let own = [
                &view.name,
                &view.author,
                &view.spec.notes,
                view.kind(),
                status(view).1,
                other_words,
                &engine,
            ];
            let sides = needs.sides.iter().map(|side| &*side.name);
            let text = Vec::from_iter(own.into_iter().chain(sides))
                .join(" ")
                .to_lowercase();
            self.q.split_whitespace().take(MAX_WORDS).all(|word| {
                word.trim_start_matches('#') == view.id.to_string()
                    || text.contains(&word.to_lowercase())
            })
        };
        self.q.is_empty() || has_words()
    }
}
