//! Two engines against each other.

use maud::{Markup, html};

use crate::{
    api::{Duel, HistoryPoint, TestResults},
    web::parts::{
        chart::{Axis, Chart},
        text::{count, counted, elo, percent},
        widgets::{copyable, meter, table, tile},
    },
};

const TOO_EARLY: &str = "The chart begins after the first pairs of games.";

pub fn tiles(duel: &Duel) -> Markup {
    html! {
        (tile("Elo, 95% interval", elo(duel.estimate.elo, duel.estimate.elo95)))
        (tile("Likely stronger", percent(duel.estimate.los)))
    }
}

pub fn sections(duel: &Duel, history: &[HistoryPoint], test: Option<&TestResults>, block: &str) -> Markup {
    html! {
        div.columns {
            @if let Some(test) = test { section.card { h2 { "Log-likelihood ratio" } (llr_chart(test)) } }
            section.card { h2 { "Elo, with its 95% interval" } (elo_chart(history)) }
        }
        div.columns {
            section.card {
                header {
                    h2 { "Pairs of games" }
                    span.muted { (count(duel.wins)) " won, " (count(duel.draws)) " drawn, " (count(duel.losses)) " lost" }
                }
                (pairs(duel))
            }
            section.card { h2 { "For a pull request" } (copyable(block)) }
        }
    }
}

fn llr_chart(test: &TestResults) -> Markup {
    let measured = test.history.iter().filter_map(|point| Some((point.games as f64, point.llr?)));
    let points: Vec<_> = [(0.0, 0.0)].into_iter().chain(measured).collect();
    let (&[_, .., last], (lower, upper)) = (&points[..], test.llr_bounds) else {
        return html! { p.empty { (TOO_EARLY) } };
    };
    let heights = Axis::around(points.iter().map(|&(_, llr)| llr).chain([lower, upper]));
    let mut chart = Chart::new(Axis::over([0.0, last.0]), heights);
    chart.line("", points.iter().copied());
    chart.level("good", upper, &format!("pass at {upper:.2}"));
    chart.level("bad", lower, &format!("fail at {lower:.2}"));
    chart.dot("", last);
    chart.tips(&points, |&(games, llr)| (games, format!("{}: LLR {llr:.2}", counted(games as u64, "game"))));
    chart.draw("The log-likelihood ratio between its bounds", "Games")
}

fn elo_chart(history: &[HistoryPoint]) -> Markup {
    let [_, .., last] = history else { return html! { p.empty { (TOO_EARLY) } } };
    let interval = |point: &HistoryPoint| {
        point.elo95.map(|width| (point.games as f64, point.elo - width, point.elo + width))
    };
    let band: Vec<_> = history.iter().filter_map(interval).collect();
    // The first intervals are so wide that they would flatten the rest.
    let settled = band.iter().filter(|(games, ..)| *games >= last.games as f64 / 6.0);
    let heights = Axis::around(settled.flat_map(|&(_, low, high)| [low, high]).chain([0.0, last.elo]));
    let mut chart = Chart::new(Axis::over([0.0, last.games as f64]), heights);
    chart.band("band", &band);
    chart.line("", band.iter().map(|&(games, low, high)| (games, (low + high) / 2.0)));
    chart.level("", 0.0, "");
    chart.dot("", (last.games as f64, last.elo));
    chart.tips(history, |point| {
        let width = point.elo95.map(|width| format!(" ± {width:.1}")).unwrap_or_default();
        (point.games as f64, format!("{}: {:+.1}{width} Elo", counted(point.games, "game"), point.elo))
    });
    chart.draw("The Elo difference with its 95% interval", "Games")
}

fn pairs(duel: &Duel) -> Markup {
    let cells = [
        ("Both lost", "bad"),
        ("Loss and draw", "bad"),
        ("Level", "level"),
        ("Win and draw", "good"),
        ("Both won", "good"),
    ];
    let most = duel.pentanomial.0.into_iter().fold(1, u64::max);
    table(
        "pairs",
        html! {
            @for ((name, class), pairs) in cells.into_iter().zip(duel.pentanomial.0) {
                tr {
                    th scope="row" { (name) }
                    td.bar { (meter(pairs as f64 / most as f64, class)) }
                    td.number { (count(pairs)) }
                }
            }
        },
    )
}
