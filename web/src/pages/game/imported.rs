//! A game that an import keeps.

use evobook_api::ImportedGame;
use evobook_book::archive::GameId;
use evobook_game::PositionKey;
use maud::{Markup, html};
use shakmaty::{Chess, Position};

use super::{Answer, Moment, Replay, outcome};
use crate::{
    parts::{layout::Page, text::address},
    viewer::Viewer,
};

pub fn page(viewer: &Viewer, id: GameId, moment: &Moment) -> Answer {
    let (book, game) = viewer.scope.books.imported_game(id)?;
    let start = game.start();
    let moves = game.main_line(usize::MAX);
    let replay = Replay::new(id.to_string(), &book, &start, &moves, moment);
    let [white, black] = game
        .ratings
        .map(|rating| Some(rating).filter(|&rating| rating > 0));
    let card = html! {
        h1 { (player(&game.white, white)) " vs " (player(&game.black, black)) }
        p.muted {
            @if let Some(result) = game.outcome { (outcome(result)) }
            @for fact in [&game.event, &game.date, &game.time_control] { @if !fact.is_empty() { " · " (fact) } }
            @if game.site.starts_with("https://") {
                " · " a href=(game.site) { (game.site) }
            } @else if !game.site.is_empty() { " · " (game.site) }
        }
        (replay.moves())
        (replay.actions())
    };
    let title = format!("{} vs {}", game.white, game.black);
    Ok(Page {
        title: &title,
        section: "/book",
        is_live: false,
    }
    .around(viewer, replay.study(None, card)))
}

/// A game in a list. It opens just after its move in `position`, by whatever order of moves it came there.
pub fn entry(viewer: &Viewer, game: &ImportedGame, position: &Chess, is_flipped: bool) -> Markup {
    let ply = plies_before(viewer, &game.id, position).map_or(0, |plies| plies + 1);
    let ply = ply.to_string();
    let moment = [("ply", &*ply), ("flip", if is_flipped { "1" } else { "" })];
    html! {
        li {
            a href=(address(&format!("/games/{}", game.id), &moment)) {
                @if let Some(result) = game.winner { (outcome(result)) }
                span { (player(&game.white, game.white_rating)) small { " vs " } (player(&game.black, game.black_rating)) }
                small { (game.san) @if !game.date.is_empty() { " · " (game.date.trim_end_matches(['?', '.'])) } }
            }
        }
    }
}

fn plies_before(viewer: &Viewer, id: &str, position: &Chess) -> Option<usize> {
    let (_, game) = viewer.scope.books.imported_game(id.parse().ok()?).ok()?;
    let wanted = PositionKey::of(position);
    let mut reached = game.start();
    for (plies, played) in game.main_line(usize::MAX).into_iter().enumerate() {
        if PositionKey::of(&reached) == wanted {
            return Some(plies);
        }
        reached.play_unchecked(played);
    }
    None
}

fn player(name: &str, rating: Option<u16>) -> Markup {
    html! { (if name.is_empty() { "?" } else { name }) @if let Some(rating) = rating { " " small { (rating) } } }
}
