//! What each kind of campaign has found.

use maud::{Markup, html};

use super::duel;
use crate::{
    api::{AnalyseResults, CampaignView, Plan, Results, Standing, TrialResult, TuneResults},
    stats::spsa::Parameter,
    web::{
        pages::{Paging, campaigns::llr_gauge, explorer},
        parts::{
            chart::{Axis, Chart, SERIES, thinned},
            text::{NONE, address, count, elo, hundredths, percent},
            widgets::{copyable, paged, table, tile},
        },
    },
};

const SPARKLINE_POINTS: usize = 50;

pub fn tiles(results: &Results) -> Markup {
    html! {
        @match results {
            Results::Test(test) => {
                @let (lower, upper) = test.llr_bounds;
                (tile("LLR", html! {
                    (hundredths(test.llr)) " " small { (format!("({lower:.2}, {upper:.2})")) } (llr_gauge(test))
                }))
                (duel::tiles(&test.duel))
            }
            Results::Match(results) => @if let Some(found) = &results.duel { (duel::tiles(found)) } @else {
                (tile("Engines", results.standings.len()))
            },
            Results::Evolve { book, searches, learner_score } => {
                (tile("Book", html! { a href=(explorer::address_of(book)) { (book) } }))
                (tile("Learner's score", learner_score.map_or(NONE.into(), percent)))
                (tile("Searches", count(*searches)))
            }
            Results::Prove { book, .. } => (tile("Book", html! { a href=(explorer::address_of(book)) { (book) } })),
            Results::Tune(tune) => (tile("Parameters", tune.parameters.len())),
            Results::Selfplay { positions } => (tile("Positions", count(*positions))),
            Results::Analyse(analysis) => {
                (tile("Positions", count(analysis.positions.len() as u64)))
                @if analysis.scored > 0 {
                    (tile("Solved", html! { (count(analysis.solved)) small { " of " (count(analysis.scored)) } }))
                }
            }
        }
    }
}

pub fn sections(view: &CampaignView, paging: Paging) -> Markup {
    match (&view.results, &view.spec.plan) {
        (Results::Test(test), _) => duel::sections(&test.duel, &test.history, Some(test), &test.block),
        (Results::Match(results), _) => match results.duel.as_ref().zip(results.block.as_ref()) {
            Some((found, block)) => duel::sections(found, &results.history, None, block),
            None => cross_table(&results.standings),
        },
        (Results::Tune(tune), Plan::Tune(plan)) => tuning(tune, &plan.parameters),
        (Results::Analyse(found), _) => analysis(view, found, paging),
        (Results::Prove { results, .. }, _) => html! {
            section.card { h2 { "What the book gains" } (trials(results)) }
        },
        _ => html! {},
    }
}

pub fn trials(results: &[TrialResult]) -> Markup {
    table(
        "",
        html! {
            tr {
                th { "Opponent" } th.number title="With its 95% interval" { "Elo gained" }
                th.number { "With" } th.number { "Without" }
                th.number title="With the book, and as many without" { "Games" }
                th.number title="The share of the book's games that repeat no earlier one" { "Distinct" }
            }
            @for trial in results {
                tr {
                    td.name {
                        (trial.opponent)
                        small { (trial.limit) @if trial.held_out { " · never met in training" } }
                    }
                    td.number { strong { (elo(trial.elo, trial.elo95)) } }
                    td.number { (format!("{:+.0}", trial.elo_with)) }
                    td.number { (format!("{:+.0}", trial.elo_without)) }
                    td.number { (count(trial.games)) }
                    td.number { (percent(trial.distinct)) }
                }
            }
        },
    )
}

fn cross_table(standings: &[Standing]) -> Markup {
    let mut order: Vec<usize> = (0..standings.len()).collect();
    order.sort_by(|&one, &other| standings[other].elo.total_cmp(&standings[one].elo));
    let content = html! {
        tr {
            th { "#" } th { "Engine" } th.number { "Elo" } th.number { "Points" } th.number { "Games" }
            @for (place, &index) in (1..).zip(&order) { th.cell title=(standings[index].name) { (place) } }
        }
        @for (place, standing) in (1..).zip(order.iter().map(|&index| &standings[index])) {
            tr {
                td.muted { (place) }
                td.name { strong { (standing.name) } }
                td.number { (elo(standing.elo, standing.elo95)) }
                td.number { (standing.points) }
                td.number { (count(standing.games)) }
                @for [wins, draws, losses] in order.iter().map(|&index| standing.against[index]) {
                    td.cell.good[wins > losses].bad[wins < losses] {
                        @if wins + draws + losses == 0 { span.muted { "·" } } @else { (wins) "–" (draws) "–" (losses) }
                    }
                }
            }
        }
    };
    html! {
        section.card {
            header { h2 { "Cross table" } span.muted { "wins–draws–losses" } }
            (table("", content))
        }
    }
}

fn tuning(tune: &TuneResults, parameters: &[Parameter]) -> Markup {
    let sparkline = |index: usize| {
        let points = path(tune, index, SPARKLINE_POINTS);
        let mut chart = Chart::new(
            Axis::over(points.iter().map(|point| point.0)),
            Axis::around(points.iter().map(|point| point.1)),
        );
        chart.line("", points.into_iter());
        chart.plot("sparkline")
    };
    let settings = tune.parameters.iter().zip(parameters).map(|(tuned, parameter)| {
        format!("option.{}={:.*}", tuned.name, if parameter.integer { 0 } else { 4 }, tuned.value)
    });
    html! {
        @if !tune.history.is_empty() { (paths_chart(tune, parameters)) }
        section.card {
            h2 { "Parameters" }
            (table("", html! {
                tr { th { "Name" } th.number { "Start" } th.number { "Now" } th.number { "Range" } th { "Path" } }
                @for (index, (tuned, parameter)) in tune.parameters.iter().zip(parameters).enumerate() {
                    tr {
                        td.name { (tuned.name) }
                        td.number { (tuned.start) }
                        td.number { strong { (format!("{:.3}", tuned.value)) } }
                        td.number.muted { (parameter.min) " to " (parameter.max) }
                        td.bar { (sparkline(index)) }
                    }
                }
            }))
            h3 { "As an engine's settings" }
            (copyable(&settings.collect::<Vec<_>>().join(",")))
        }
    }
}

/// Games and a parameter's value, from its start.
fn path(tune: &TuneResults, index: usize, most_points: usize) -> Vec<(f64, f64)> {
    let points = thinned(&tune.history, most_points).map(|(games, values)| (*games as f64, values[index]));
    [(0.0, tune.parameters[index].start)].into_iter().chain(points).collect()
}

/// The parameters that moved most, each in units of its own perturbation.
fn paths_chart(tune: &TuneResults, parameters: &[Parameter]) -> Markup {
    let moved = |index: usize, value: f64| (value - parameters[index].start) / parameters[index].c_end;
    let distance = |index: usize| moved(index, tune.parameters[index].value).abs();
    let mut shown: Vec<usize> = (0..parameters.len()).collect();
    shown.sort_by(|&one, &other| distance(other).total_cmp(&distance(one)));
    shown.truncate(SERIES.len());
    shown.sort_unstable();
    let scaled = |&index: &usize| {
        path(tune, index, usize::MAX).into_iter().map(move |(games, value)| (games, moved(index, value)))
    };
    let all = || shown.iter().flat_map(scaled);
    let mut chart =
        Chart::new(Axis::over(all().map(|point| point.0)), Axis::around(all().map(|point| point.1)));
    shown.iter().zip(SERIES).for_each(|(index, class)| chart.line(class, scaled(index)));
    html! {
        section.card {
            header { h2 { "Parameter paths" } span.muted { "change from the start, in units of c_end" } }
            (chart.draw("How the parameters moved", "Games"))
            ul.legend { @for (&index, class) in shown.iter().zip(SERIES) { li { i.swatch.(class) {} (parameters[index].name) } } }
        }
    }
}

fn analysis(view: &CampaignView, analysis: &AnalyseResults, paging: Paging) -> Markup {
    let link = |page: &str| address(&format!("/campaigns/{}", view.id), &[("page", page)]);
    let (shown, pager) = paged(&analysis.positions, paging.page, link);
    let content = html! {
        tr { th { "Position" } th {} th { "Score, depth and line" } }
        @for position in shown {
            tr {
                td.name { a href=(address("/book", &[("fen", &position.fen)])) { (position.id.as_ref().unwrap_or(&position.fen)) } }
                td {
                    @match position.solved {
                        Some(true) => span.badge.good { "solved" },
                        Some(false) => span.badge.bad { "missed" },
                        None => {}
                    }
                }
                td.wrap {
                    @for line in &position.lines {
                        div {
                            strong { (line.score.map_or(NONE.into(), |score| score.to_string())) }
                            small { "/" (line.depth) } " " (line.san)
                        }
                    }
                }
            }
        }
    };
    html! { section.card { h2 { "Positions" } (table("", content)) (pager) } }
}
