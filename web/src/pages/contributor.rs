//! One contributor: their work over time, and the lines that they found.

use axum::{Extension, extract::Query};
use evobook_api::{ContributorHistory, WorkSoFar};
use evobook_campaigns::numbers::{count, counted, duration};
use evobook_coordinator::services::blocking;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Answer, contributors};
use crate::{
    parts::{
        chart::{Axis, Chart},
        layout::Page,
        text::{address, ago},
        widgets::tile,
    },
    viewer::Viewer,
};

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Query(Named { name }): Query<Named>,
) -> Answer {
    blocking(move || page(&viewer, &viewer.scope.contributor(&name)?)).await
}

fn page(viewer: &Viewer, history: &ContributorHistory) -> Answer {
    let found = &history.contributor;
    let content = html! {
        div {
            h1 { (found.name) " " (contributors::standing(found)) }
            p.muted { "Audits: " (contributors::audits(found)) @if found.workers > 0 { " · " (contributors::online(found)) } }
        }
        dl.tiles {
            (tile("Core time", duration(found.core_seconds)))
            (tile("Games", count(found.games)))
            (tile("Searches", count(found.searches)))
            (tile("Replays of others' jobs", count(found.audits_done)))
        }
        div.columns {
            section.card { h2 { "Work over time" } (work(&history.work)) }
            section.card {
                header { h2 { "Latest lines found" } span.muted { (counted(history.lines_found, "line")) " in all" } }
                @if history.lines.is_empty() { p.empty { "The first search of a position finds a line. There is none to show yet." } }
                ul.games {
                    @for line in &history.lines {
                        @let place = [("book", &*line.book), ("fen", line.fen.as_deref().unwrap_or_default()), ("moves", &line.moves)];
                        li { a href=(address("/book", &place)) { span { (line.moves) } small { (ago(line.at)) } } }
                    }
                }
            }
        }
        @if !found.log.is_empty() {
            section.card { h2 { "Standing" } @for change in found.log.iter().rev() { p { (ago(change.at)) ": " (change.reason) } } }
        }
    };
    Ok(Page {
        title: &found.name,
        section: "/contributors",
        is_live: true,
    }
    .around(viewer, content))
}

fn work(work: &[WorkSoFar]) -> Markup {
    let [first, .., now] = work else {
        return html! { p.empty { "No work is on record yet." } };
    };
    let (unit, seconds) = match now.at.saturating_sub(first.at) {
        ..7_200 => ("Minutes", 60.0),
        7_200..172_800 => ("Hours", 3_600.0),
        _ => ("Days", 86_400.0),
    };
    let time = |at: u64| at.saturating_sub(first.at) as f64 / seconds;
    let mut chart = Chart::new(
        Axis::over([0.0, time(now.at)]),
        Axis::counting([0.0, now.games.max(now.searches) as f64]),
    );
    chart.line(
        "s1",
        work.iter()
            .map(|moment| (time(moment.at), moment.games as f64)),
    );
    chart.line(
        "s2",
        work.iter()
            .map(|moment| (time(moment.at), moment.searches as f64)),
    );
    html! {
        (chart.draw("Games and searches so far", &format!("{unit} since the first job on record")))
        ul.legend { li { i.swatch.s1 {} "Games" } li { i.swatch.s2 {} "Searches" } }
    }
}
