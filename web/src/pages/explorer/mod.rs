//! The explorer: a board, the book's moves in its position, and how they came to be.

pub mod check;
mod columns;
mod evolution;
mod filter;
pub mod grow;
mod moves;
mod place;
pub mod repertoire;
mod takeaway;

use axum::{
    Extension, Form,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use evobook_api::{ApiError, BookStats, PositionQuery, PositionView};
use evobook_campaigns::numbers::counted;
use evobook_coordinator::services::{Overview, Services};
use maud::{Markup, html};
use place::Address;
pub use place::{Place, address_of};
use serde::Deserialize;
use shakmaty::{Chess, Position};

use self::{evolution::Lineage, moves::Row};
use super::{Answer, game};
use crate::{
    Shared,
    parts::{
        board::Board,
        layout::Page,
        line::{self, Steps},
        text,
        widgets::{command, copyable, problem},
    },
    viewer::Viewer,
};

const SAMPLE_GAMES: usize = 4;

#[derive(Deserialize)]
pub struct Pasted {
    text: String,
}

enum Refusal<'a> {
    /// This text could not be read as a position.
    Pasted(&'a str, ApiError),
    /// A search was asked for, and refused.
    Request(ApiError),
}

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    mut address: Address,
) -> Response {
    let answer = move |services: &Services| {
        if address.book.is_empty() {
            address.book = stand_in(&viewer).unwrap_or_default();
        }
        match address.read() {
            Ok(place) => page(services, &viewer, &place, None).into_response(),
            Err(error) => refusal(
                services,
                &viewer,
                &address.beginning(),
                Refusal::Pasted(address.typed(), error),
            ),
        }
    };
    services.read(answer).await
}

/// The largest book, while the default one is empty.
fn stand_in(viewer: &Viewer) -> Option<String> {
    viewer
        .scope
        .books
        .stats("")
        .ok()
        .filter(|default| default.positions == 0)?;
    let books = viewer
        .scope
        .books
        .list()
        .ok()?
        .books
        .into_iter()
        .filter(|book| book.positions > 0);
    books.max_by_key(|book| book.games).map(|book| book.name)
}

/// A POST only because a game with comments is too long for an address.
pub async fn paste(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    address: Address,
    Form(Pasted { text }): Form<Pasted>,
) -> Response {
    let answer = move |services: &Services| {
        let before = address.read().unwrap_or_else(|_| address.beginning());
        match before.pasted(&text) {
            Ok(place) => Redirect::to(&place.link()).into_response(),
            Err(error) => refusal(services, &viewer, &before, Refusal::Pasted(&text, error)),
        }
    };
    services.read(answer).await
}

fn refusal(services: &Services, viewer: &Viewer, place: &Place, refused: Refusal) -> Response {
    page(services, viewer, place, Some(refused))
        .map(|page| (StatusCode::BAD_REQUEST, page))
        .into_response()
}

fn page(services: &Services, viewer: &Viewer, place: &Place, refused: Option<Refusal>) -> Answer {
    let mistake = match &refused {
        Some(Refusal::Pasted(text, error)) => Some((text, error)),
        _ => None,
    };
    let position = place.position();
    let query = PositionQuery {
        top_games: SAMPLE_GAMES,
        ..place.query()
    };
    let Overview {
        book,
        view,
        moves,
        main_line,
        evolution: history,
        refusal,
    } = viewer.scope.books.overview(&query)?;
    let progress = viewer.scope.books.recent_progress(&book.name)?;
    let lineage = Lineage::of(history.weights, &view, book.generation);
    let rows = moves::rows(&moves, &view, &lineage);
    let board = Board {
        position: &position,
        is_flipped: place.is_flipped,
        last_move: place.last_move(),
        arrows: &moves::arrows(&rows),
        is_scripted: true,
    };
    let mut flipped = place.clone();
    flipped.is_flipped ^= true;
    let mut steps = Steps::at(
        place.ply,
        place.moves.len(),
        |ply| place.link_at(ply),
        flipped.link(),
    );
    steps.forward = steps
        .forward
        .or_else(|| Some(place.link_after(&position, main_line.get(..1)?)));
    let title = match &view.opening {
        Some(opening) => &opening.name,
        None if position == Chess::default() => "Starting position",
        None => "Unnamed position",
    };
    let content = html! {
        div.study data-address=(place.link()) data-next=(line::words(position.clone(), &main_line).join(" ")) {
            div.stage { (board.draw()) (moves::evaluation(&position, &view).draw()) (steps.draw()) }
            section.card.explorer {
                header {
                    h1 { @if let Some(opening) = &view.opening { span.eco { (opening.eco) } " " } (title) }
                    (book_menu(viewer, place, &book)?)
                }
                (line::moves(&place.start, &place.moves, Some(place.ply), |ply| place.link_at(ply)))
                div { @if book.imported_games > 0 || !place.filter.is_empty() { (filter::form(place, &book, &view, refusal.as_deref())) } }
                div { @if refusal.is_some() {} @else if rows.is_empty() { (nothing_known(viewer, place, &position, &book)) } @else { (moves::table(place, &position, &view, &rows)) } }
                div {
                    (grow::offer(services, viewer, place, &view))
                    @if let Some(Refusal::Request(error)) = &refused { (problem(&error.to_string())) }
                }
                div data-of-position {
                    @if !main_line.is_empty() {
                        h2.minor { "Main line" }
                        (line::moves(&position, &main_line, None, |ply| place.link_after(&position, &main_line[..ply])))
                    }
                }
                div data-of-position { (samples(viewer, place, &view, &rows)?) }
                (moves::legal(place, &position))
            }
        }
        (evolution::sections(viewer, &book, &lineage, &history.growth, &progress))
        div.columns {
            form.card.fields method="post" action=(place.link()) {
                h2 { "Position" }
                (copyable(&view.fen))
                label {
                    "Paste a FEN, an EPD line, moves or a PGN"
                    textarea name="text" rows="2" required spellcheck="false" autofocus[mistake.is_some()]
                        aria-invalid=[mistake.as_ref().map(|_| "true")] {
                        @if let Some((text, _)) = mistake { (text) }
                    }
                }
                div { @if let Some((_, error)) = mistake { (problem(&error.to_string())) } }
                button { "Show it" }
            }
            (takeaway::downloads(viewer, &book))
        }
        div { @if book.positions > 0 { (repertoire::offer(viewer, place, &book)) } }
    };
    Ok(Page {
        title,
        section: "/book",
        is_live: refused.is_none(),
    }
    .around(viewer, content))
}

/// A menu with a link to the same position in each book.
fn book_menu(viewer: &Viewer, place: &Place, shown: &BookStats) -> Result<Markup, ApiError> {
    let books = viewer.scope.books.list()?.books;
    let link = |book: &BookStats| {
        let mut other = place.clone();
        other.book.clone_from(&book.name);
        other.filter = Default::default();
        other.link()
    };
    Ok(html! {
        details.menu {
            summary.button { small { "Book" } span { (shown.name) } }
            nav.card aria-label="Books" {
                @for book in &books {
                    a href=(link(book)) aria-current=[(book.name == shown.name).then_some("true")] {
                        (book.name) " " small { (counted(book.games, "game")) }
                    }
                }
                a href=(text::address("/book/sources", &[("book", &shown.name)])) { "Add or remove games…" }
            }
        }
    })
}

fn nothing_known(viewer: &Viewer, place: &Place, position: &Chess, book: &BookStats) -> Markup {
    html! {
        @if position.is_checkmate() {
            p.empty { "Checkmate." }
        } @else if position.is_stalemate() {
            p.empty { "Stalemate." }
        } @else if !place.filter.is_empty() {
            p.empty { "No game that passes the filter goes on from here." }
        } @else if book.positions > 0 {
            p.empty { "The book ends here: it knows no move in this position." }
        } @else {
            p.empty { "This book is empty." }
            h2.minor { "Grow it by self-play" } (command(viewer, &format!("evolve --book={} --games 2000 --cores 2", book.name)))
            h2.minor { "Or start from your own games" } (command(viewer, &format!("book import --book={} games.pgn", book.name)))
            a.button href=(text::address("/book/sources", &[("book", &book.name)])) { "Upload a PGN" }
        }
    }
}

fn samples(
    viewer: &Viewer,
    place: &Place,
    view: &PositionView,
    rows: &[Row],
) -> Result<Markup, ApiError> {
    let position = &place.position();
    let mut games = Vec::new();
    for (at, played) in rows
        .iter()
        .filter_map(|row| Some((row.view.last_game?, row.played)))
        .take(SAMPLE_GAMES)
    {
        games.extend(viewer.scope.games.through(at, position, played)?);
    }
    Ok(html! {
        @if !view.top_games.is_empty() {
            h2.minor { "Top games" }
            ul.games { @for game in &view.top_games { (game::imported::entry(viewer, game, position, place.is_flipped)) } }
        }
        @if !games.is_empty() {
            h2.minor { "Sample games" }
            ul.games { @for (view, ply) in &games { (game::entry(view, Some(ply + 1))) } }
        }
    })
}
