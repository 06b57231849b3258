//! The cluster at a glance.

use axum::{Extension, extract::State};
use evobook_api::{ApiError, BookStats, PositionQuery};
use evobook_campaigns::numbers::{count, counted};
use evobook_coordinator::services::Services;
use evobook_game::notation;
use maud::{Markup, html};
use shakmaty::{Chess, Position};

use super::{Answer, campaigns, contributors, explorer};
use crate::{
    Shared,
    parts::{
        board::Board,
        layout::Page,
        line,
        widgets::{command, table},
    },
    viewer::Viewer,
};

const SHOWN_CAMPAIGNS: usize = 8;
const SHOWN_CONTRIBUTORS: usize = 6;
const SHOWN_PLIES: usize = 8;

pub async fn show(State(services): Shared, Extension(viewer): Extension<Viewer>) -> Answer {
    services.read(move |services| page(services, &viewer)).await
}

fn page(services: &Services, viewer: &Viewer) -> Answer {
    let cluster = services.cluster.view();
    let mut campaigns = viewer.scope.campaigns.all();
    campaigns.sort_by_key(|campaign| campaign.view.state.has_ended());
    campaigns.truncate(SHOWN_CAMPAIGNS);
    let books = viewer.scope.books.list()?.books;
    let largest = books
        .iter()
        .filter(|book| book.positions > 0)
        .max_by_key(|book| book.games);
    let contributors = services.cluster.active_contributors();
    let content = html! {
        div {
            h1 { "Cluster" }
            p.muted {
                "Volunteers' computers play chess games and search positions here. The results grow an "
                a href="/book" { "opening book" } " that anyone may use, and test chess engines for their authors. "
                a href="#join" { "Lend your cores" } ", or "
                a href="/book/sources?name=me" { "have your own games reviewed" } "."
            }
        }
        (contributors::totals(&cluster))
        @if campaigns.is_empty() {
            (first_steps(viewer))
        } @else {
            section.card {
                header { h2 { "Campaigns" } a href="/campaigns" { "All campaigns" } }
                (campaigns::list(&campaigns))
            }
        }
        div.columns {
            @if let Some(book) = largest { (book_card(viewer, book)?) }
            @if !contributors.is_empty() {
                section.card {
                    header { h2 { "Contributors" } a href="/contributors" { "All contributors" } }
                    (table("", html! {
                        tr { th { "Name" } th.number { "Games" } th.number { "Searches" } th.number { "Audits done" } }
                        @for found in contributors.iter().take(SHOWN_CONTRIBUTORS) {
                            tr {
                                td.name { (contributors::link(&found.name)) }
                                @for jobs in [found.games, found.searches, found.audits_done] { td.number { (count(jobs)) } }
                            }
                        }
                    }))
                }
            }
        }
        (contributors::join(&cluster, viewer))
    };
    Ok(Page {
        title: "Cluster",
        section: "/",
        is_live: true,
    }
    .around(viewer, content))
}

fn first_steps(viewer: &Viewer) -> Markup {
    html! {
        section.card {
            h2 { "Nothing has been played yet" }
            p.muted {
                "Run one of these, and watch it here. Except on the coordinator's own data folder, they need an author's token in "
                code { "EVOBOOK_TOKEN" } "."
            }
            div.columns {
                div { h3 { "Grow a book by self-play" } (command(viewer, "evolve --games 2000 --cores 2")) }
                div { h3 { "Start from your own games" } (command(viewer, "book import games.pgn")) }
            }
            h3 { "Test one engine against another" }
            (command(viewer, "test builtin,nodes=8000 builtin,nodes=4000 --cores 2"))
        }
    }
}

fn book_card(viewer: &Viewer, book: &BookStats) -> Result<Markup, ApiError> {
    let view = viewer.scope.books.position(&PositionQuery {
        book: book.name.clone(),
        ..PositionQuery::default()
    })?;
    let start = Chess::default();
    let mut moves =
        notation::parse_moves(&start, &view.main_line.join(" ")).map_err(ApiError::invalid)?;
    moves.truncate(SHOWN_PLIES);
    let mut position = start.clone();
    for &played in moves.iter() {
        position.play_unchecked(played);
    }
    let place = explorer::Place::new(&book.name, start.clone(), moves.clone());
    let board = Board {
        position: &position,
        is_flipped: false,
        last_move: moves.last().copied(),
        arrows: &[],
        is_scripted: false,
    };
    Ok(html! {
        section.card {
            header { h2 { "Book " (book.name) } a href=(explorer::address_of(&book.name)) { "Explore" } }
            div.preview {
                a href=(place.link()) aria-label="The main line in the explorer" { (board.draw()) }
                div {
                    p {
                        strong { (counted(book.positions, "position")) } " from " (counted(book.games, "game"))
                        @if book.generation > 0 { ", in generation " (count(book.generation.into())) }
                    }
                    h3 { "Main line" }
                    (line::moves(&start, &moves, None, |ply| place.link_at(ply)))
                }
            }
        }
    })
}
