//! The list of campaigns.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{Query, State as With},
    response::Html,
};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    api::{CampaignView, Results, State, TestResults},
    cluster::Published,
    service::Service,
    stats::Verdict,
    web::{
        Shared,
        parts::{
            layout::Page,
            text::{address, ago, count, counted, elo, hundredths, percent},
            widgets::{copyable, length, meter, paged, table},
        },
        viewer::Viewer,
    },
};

const KINDS: [&str; 7] = ["test", "match", "tune", "evolve", "prove", "selfplay", "analyse"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Words that the name, the author, the notes or the status must hold.
    q: String,
    kind: String,
    page: Option<usize>,
}

pub async fn show(
    With(service): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(filter): Query<Filter>,
) -> Html<String> {
    service.read(move |service| page(service, &viewer, &filter)).await
}

pub fn list(campaigns: &[Arc<Published>]) -> Markup {
    table(
        "campaigns",
        html! {
            tr { th { "Campaign" } th { "Status" } th { "Result" } th.number { "Games" } }
            @for view in campaigns.iter().map(|campaign| &campaign.view) {
                tr {
                    td.name {
                        a href={ "/campaigns/" (view.id) } { (view.name) }
                        small { "#" (view.id) " · " (view.results.kind()) " by " (view.author) " · " (ago(view.started_at)) }
                    }
                    td { (badge(view)) }
                    td { (outcome(&view.results)) }
                    td.number {
                        span.unit { (count(view.games)) }
                        @match &view.results {
                            _ if view.state.has_ended() => {}
                            Results::Test(test) => (llr_gauge(test)),
                            _ => @if let Some(progress) = view.progress { (meter(progress, "")) }
                        }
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

/// A test that lost is "rejected", since a campaign that "failed" broke down.
fn status(view: &CampaignView) -> (&'static str, &'static str) {
    match (view.state, &view.results) {
        (State::Finished, Results::Test(test)) => match test.verdict {
            Verdict::Pass => ("good", "passed"),
            Verdict::Fail => ("bad", "rejected"),
            Verdict::Undecided => ("warn", "undecided"),
        },
        (State::Preflight | State::Running, _) if view.waiting.is_some() => ("warn", "waiting"),
        (State::Preflight, _) => ("busy", "preflight"),
        (State::Running, _) => ("busy", "running"),
        (State::Paused, _) => ("warn", "paused"),
        (State::Finished, _) => ("", "finished"),
        (State::Stopped, _) => ("", "stopped"),
        (State::Failed, _) => ("bad", "failed"),
    }
}

pub fn outcome(results: &Results) -> Markup {
    html! {
        @match results {
            Results::Test(test) => {
                "LLR " strong { (hundredths(test.llr)) } small { " [" (test.sprt.elo0) ", " (test.sprt.elo1) "]" }
                br; "Elo " (elo(test.duel.estimate.elo, test.duel.estimate.elo95))
            }
            Results::Match(results) => @if let Some(duel) = &results.duel {
                "Elo " (elo(duel.estimate.elo, duel.estimate.elo95))
            } @else if let Some(best) = results.standings.iter().filter(|found| found.games > 0).max_by(|a, b| a.elo.total_cmp(&b.elo)) {
                span.name { "First: " (best.name) }
            },
            Results::Evolve { learner_score, .. } => @if let Some(score) = learner_score { "Learner scores " (percent(*score)) },
            Results::Tune(tune) => (counted(tune.parameters.len() as u64, "parameter")),
            Results::Selfplay { positions } => (counted(*positions, "position")),
            Results::Analyse(analysis) => @if analysis.scored > 0 {
                (count(analysis.solved)) " of " (count(analysis.scored)) " solved"
            } @else { (counted(analysis.positions.len() as u64, "position")) },
            Results::Prove { results, .. } => @if let Some(first) = results.first() {
                "Gain " (elo(first.elo, first.elo95)) br; small.name { "against " (first.opponent) }
            },
        }
    }
}

/// Grows from 0 towards the bound that the test is heading for.
pub fn llr_gauge(test: &TestResults) -> Markup {
    let (lower, upper) = test.llr_bounds;
    let [zero, now] = [0.0, test.llr].map(|llr| ((llr - lower) / (upper - lower)).clamp(0.0, 1.0));
    html! {
        svg.meter.(if test.llr < 0.0 { "bad" } else { "good" }) aria-hidden="true" {
            rect x=(length(zero.min(now))) width=(length((now - zero).abs())) height="100%" {}
            line x1=(length(zero)) x2=(length(zero)) y2="100%" {}
        }
    }
}

fn page(service: &Service, viewer: &Viewer, filter: &Filter) -> Html<String> {
    let mut all = service.campaigns();
    let has_any = !all.is_empty();
    all.retain(|campaign| filter.admits(&campaign.view));
    all.sort_by_key(|campaign| campaign.view.state.has_ended());
    let link =
        |kind: &str, page: &str| address("/campaigns", &[("kind", kind), ("q", &filter.q), ("page", page)]);
    let (shown, pager) = paged(&all, filter.page, |page| link(&filter.kind, page));
    let content = html! {
        div.heading { h1 { "Campaigns" } a.button.primary href="/campaigns/new" { "New test" } }
        section.card {
            @if has_any {
                header {
                    nav.chips aria-label="Kinds" {
                        @for kind in [""].into_iter().chain(KINDS) {
                            a href=(link(kind, "")) aria-current=[(kind == filter.kind).then_some("true")] {
                                (if kind.is_empty() { "all" } else { kind })
                            }
                        }
                    }
                    form role="search" action="/campaigns" {
                        input type="hidden" name="kind" value=(filter.kind);
                        input type="search" name="q" value=(filter.q) aria-label="Search" placeholder="Name, author or status";
                    }
                }
                @if shown.is_empty() { p.empty { "No campaign matches." } } @else { (list(shown)) (pager) }
            } @else {
                h2 { "There is no campaign yet" }
                p.muted { "A campaign is any work for the cluster: growing a book, a match, a test. Start one:" }
                (copyable("evobook evolve --games 2000 --cores 2"))
            }
        }
    };
    Page { title: "Campaigns", section: "/campaigns", is_live: true }.around(viewer, content)
}

impl Filter {
    fn admits(&self, view: &CampaignView) -> bool {
        const MOST_WORDS: usize = 8;
        let has_words = || {
            let text = [&view.name, &view.author, &view.spec.notes, status(view).1].join(" ").to_lowercase();
            self.q.split_whitespace().take(MOST_WORDS).all(|word| text.contains(&word.to_lowercase()))
        };
        (self.kind.is_empty() || self.kind == view.results.kind()) && (self.q.is_empty() || has_words())
    }
}
