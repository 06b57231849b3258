//! The game viewer.

pub mod imported;
mod replay;

use axum::{
    Extension,
    extract::{Path, Query},
};
use evobook_api::{ApiError, DEFAULT_BOOK, GameView};
use evobook_campaigns::GameRef;
use evobook_coordinator::services::blocking;
use evobook_game::{Outcome, Ply, pgn};
use maud::{Markup, html};
use replay::{Moment, Replay};
use shakmaty::{Chess, Color, Move, Position};

use super::{Answer, contributors};
use crate::{
    parts::{
        chart::{Axis, Chart},
        evaluation::Evaluation,
        layout::Page,
        text::{address, ago},
    },
    viewer::Viewer,
};

/// Beyond this the chart would say only that the game is won.
const MAX_PAWNS: f64 = 6.0;

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Path(game): Path<String>,
    Query(moment): Query<Moment>,
) -> Answer {
    blocking(move || match game.parse() {
        Ok(id) => imported::page(&viewer, id, &moment),
        Err(_) => page(&viewer, game.parse().map_err(ApiError::NotFound)?, &moment),
    })
    .await
}

/// A game in a list. It opens at `ply`.
pub fn entry(view: &GameView, ply: Option<usize>) -> Markup {
    let ply = ply.map(|ply| ply.to_string()).unwrap_or_default();
    html! {
        li {
            a href=(address(&format!("/games/{}", view.at), &[("ply", &ply)])) {
                (outcome(view.record.verdict.outcome))
                span { (view.game.white.name) small { " vs " } (view.game.black.name) " " small { (view.record.verdict) } }
                small { (ago(view.played_at)) }
            }
        }
    }
}

fn outcome(outcome: Outcome) -> Markup {
    let (class, text) = match outcome {
        Outcome::White => ("white", "1–0"),
        Outcome::Draw => ("draw", "½–½"),
        Outcome::Black => ("black", "0–1"),
    };
    html! { span.outcome.(class) { (text) } }
}

fn page(viewer: &Viewer, at: GameRef, moment: &Moment) -> Answer {
    let view = viewer.scope.games.get(at)?;
    let campaign = viewer.scope.campaigns.get(view.campaign)?;
    let start = view.game.opening.root().map_err(ApiError::invalid)?;
    let moves: Vec<Move> = view.steps().map(|(_, played)| played).collect();
    let book = campaign
        .view
        .spec
        .plan
        .book()
        .map_or(DEFAULT_BOOK, |book| book.name);
    let replay = Replay::new(at.to_string(), book, &start, &moves, moment);
    let ply = replay.ply();
    let title = format!("{} vs {}", view.game.white.name, view.game.black.name);
    let searched = ply
        .checked_sub(view.game.opening.moves.len() + 1)
        .and_then(|index| view.record.plies.get(index));
    let is_book = ply > 0
        && pgn::book_moves(start.turn(), &view.game.opening, &view.record, view.books())[ply - 1];
    let card = html! {
        h1 { (title) }
        p.muted {
            (outcome(view.record.verdict.outcome)) " " (view.record.verdict) " · "
            a href={ "/campaigns/" (view.campaign) } { (campaign.view.name) }
            " · played by " (contributors::link(&view.contributor)) " " (ago(view.played_at))
            @if let Some(percent) = view.record.clock_percent.filter(|&percent| percent != 100) {
                " · with " (percent) "% of the given clocks"
            }
        }
        (replay.moves())
        p.muted { (thought(searched, ply, is_book)) }
        (scores(&view, &start, ply))
        (replay.actions())
    };
    let evaluation = searched
        .and_then(|played| played.score)
        .map_or(Evaluation::Unknown, |score| {
            Evaluation::Search(score, start.turn() ^ ply.is_multiple_of(2))
        });
    let content = html! {
        (replay.study(Some(evaluation), card))
        @if let Some(transcript) = &view.record.transcript {
            section.card { h2 { "The engine's last lines" } pre.transcript tabindex="0" { (transcript) } }
        }
    };
    Ok(Page {
        title: &title,
        section: "/campaigns",
        is_live: false,
    }
    .around(viewer, content))
}

fn thought(searched: Option<&Ply>, ply: usize, is_book: bool) -> String {
    match searched {
        None if ply == 0 => "The first position.".into(),
        None => "A move of the given opening.".into(),
        Some(_) if is_book => "A book move.".into(),
        Some(Ply {
            score: None,
            depth: 0,
            millis,
            ..
        }) => format!("Played in {millis} ms, with no score."),
        Some(Ply {
            score,
            depth,
            millis,
            ..
        }) => {
            let score = score
                .map(|score| format!(": {score} for the mover"))
                .unwrap_or_default();
            format!("Searched to depth {depth} in {millis} ms{score}.")
        }
    }
}

/// Each engine's scores, from White's side.
fn scores(view: &GameView, start: &Chess, current: usize) -> Markup {
    let given = view.game.opening.moves.len();
    let place = |ply: usize| {
        f64::from(start.fullmoves().get())
            + (ply + usize::from(start.turn().is_black())) as f64 / 2.0
            - 0.5
    };
    let scored = (given + 1..)
        .zip(&view.record.plies)
        .filter_map(|(ply, played)| {
            let mover = start.turn() ^ (ply % 2 == 0);
            let pawns = f64::from(played.score?.centipawns() * mover.fold_wb(1, -1)) / 100.0;
            Some((ply, mover, (place(ply), pawns.clamp(-MAX_PAWNS, MAX_PAWNS))))
        });
    let scored: Vec<_> = scored.collect();
    if scored.len() < 2 {
        return html! {};
    }
    let points = || scored.iter().map(|&(.., point)| point);
    let mut chart = Chart::new(
        Axis::counting(points().map(|point| point.0)),
        Axis::around(points().map(|point| point.1).chain([-1.0, 1.0])),
    );
    let sides = [(Color::White, "s1"), (Color::Black, "s2")];
    chart.level("", 0.0, "");
    for (color, class) in sides {
        let own = || scored.iter().filter(move |&&(_, mover, _)| mover == color);
        chart.line(class, own().map(|&(.., point)| point));
        for &(.., point) in own().filter(|&&(ply, ..)| ply == current) {
            chart.dot(class, point);
        }
    }
    html! {
        (chart.draw("Each engine's score in pawns, from White's side", "Move"))
        ul.legend {
            @for (color, class) in sides { li { i.swatch.(class) {} (view.game.side(color).name) small { " as " (color) } } }
        }
    }
}
