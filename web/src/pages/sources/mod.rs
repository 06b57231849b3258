//! A book's sources, and everything else that changes a whole book.

pub mod upload;

use std::sync::Arc;

use axum::{
    Extension, Form,
    extract::{Query, State},
    response::{IntoResponse, Redirect, Response},
};
use evobook_api::{ApiError, BookChange, BookStats, Role, SourceView};
use evobook_book::archive::FilterText;
use evobook_campaigns::{
    Spec,
    kinds::{Plan, prepare::Prepare, review::Review},
    numbers::{count, counted},
    survey::Extent,
};
use evobook_coordinator::services::{Services, blocking};
use evobook_game::job::{Engine, EngineId};
use maud::{Markup, html};
use serde::Deserialize;
use shakmaty::Color;

use super::{Answer, explorer, refuse};
use crate::{
    Shared,
    parts::{
        layout::Page,
        text::address,
        widgets::{self, problem},
    },
    viewer::Viewer,
};

const REVIEW: &str = "review";

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    key: String,
    book: String,
    change: String,
    source: Option<u32>,
    plies: u16,
    /// A new name for the book, or the name of a player.
    name: String,
    /// The asker's colour, where the player is a rival.
    against: String,
}

/// A form of this page that has failed.
struct Refusal {
    sent: Sent,
    error: ApiError,
}

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Query(Sent { book, name, .. }): Query<Sent>,
) -> Answer {
    // A link may suggest a new book for the upload, so that a player's games do not go into the public one.
    let draft = upload::Draft::new(if name.is_empty() { &book } else { &name });
    blocking(move || page(&viewer, &book, &draft, html! {}, None)).await
}

/// Takes each form of the page but that of an upload.
pub async fn receive(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Form(sent): Form<Sent>,
) -> Result<Response, ApiError> {
    let done = match sent.change.as_str() {
        REVIEW => review(&services, &viewer, sent.clone()).await,
        _ => change(&services, &viewer, sent.clone()).await,
    };
    let error = match done {
        Ok(redirect) => return Ok(redirect.into_response()),
        Err(error) => error,
    };
    let draw = move |_: &Services, error| {
        let refusal = Refusal { sent, error };
        let book = &refusal.sent.book;
        let draft = upload::Draft::new(book);
        page(&viewer, book, &draft, html! {}, Some(&refusal))
    };
    refuse(&services, error, draw).await
}

async fn change(services: &Services, viewer: &Viewer, sent: Sent) -> Result<Redirect, ApiError> {
    let author = viewer.visitor.with_role(Role::Author)?;
    viewer.check_key(&sent.key)?;
    let change = match (&*sent.change, sent.source) {
        ("remove", Some(id)) => BookChange::RemoveSource(id),
        ("count", Some(id)) => BookChange::CountSource {
            id,
            plies: sent.plies,
        },
        ("rename", _) => BookChange::Rename(sent.name.trim().to_owned()),
        ("private" | "public", _) => BookChange::Private(sent.change == "private"),
        ("delete", _) => BookChange::Delete,
        _ => return Err(ApiError::invalid("there is no such change to a book")),
    };
    let book = services
        .sources
        .change(author, sent.book, change, viewer.visitor.peer.left.clone())
        .await?;
    Ok(Redirect::to(&book.map_or("/book".into(), |book| {
        address("/book/sources", &[("book", &book.name)])
    })))
}

async fn review(
    services: &Arc<Services>,
    viewer: &Viewer,
    sent: Sent,
) -> Result<Redirect, ApiError> {
    let author = viewer.visitor.with_role(Role::Author)?;
    viewer.check_key(&sent.key)?;
    let books = viewer.scope.books.clone();
    let own_color = sent.against.parse::<Color>().ok();
    let filter = FilterText {
        player: sent.name,
        color: own_color
            .map(|color| (!color).to_string())
            .unwrap_or_default(),
        ..FilterText::default()
    };
    let extent = own_color.map_or_else(Extent::default, |_| Extent::against_a_rival());
    let plan = services.read(move |services| {
        let (survey, problems) = books.survey(&sent.book, &filter, extent, &services.blobs)?;
        let engine = Engine::new(EngineId::Builtin(services.config.builtin.clone()));
        let book = Some(books.stats(&sent.book)?.name);
        let review = Review::new(book, engine, Review::BRIEF, survey, problems);
        Ok::<Plan, ApiError>(match own_color {
            Some(color) => Prepare {
                is_white: color.is_white(),
                review,
            }
            .into(),
            None => review.into(),
        })
    });
    let started = viewer
        .scope
        .campaigns
        .start(author, Spec::new(plan.await?, 0))
        .await?;
    Ok(Redirect::to(&format!("/campaigns/{}", started.view.id)))
}

fn page(
    viewer: &Viewer,
    book: &str,
    draft: &upload::Draft,
    news: Markup,
    refusal: Option<&Refusal>,
) -> Answer {
    let sources = viewer.scope.books.sources(book)?.sources;
    let book = viewer.scope.books.stats(book)?;
    let author = viewer.visitor.with_role(Role::Author).ok();
    let is_admin_or = |name: &Option<String>| {
        author
            .as_ref()
            .is_some_and(|it| it.role == Role::Admin || Some(&it.name) == name.as_ref())
    };
    let may_review = author.is_some() && !sources.is_empty();
    let may_change_the_book = is_admin_or(&book.owner) && book.positions > 0;
    let in_review = refusal.filter(|refusal| may_review && refusal.sent.change == REVIEW);
    let in_name = refusal.filter(|refusal| may_change_the_book && refusal.sent.change == "rename");
    let elsewhere = refusal.filter(|_| in_review.is_none() && in_name.is_none());
    let title = format!("The games of {}", book.name);
    let content = html! {
        div.heading {
            h1 { (title) @if book.private { " " span.badge { "private" } } }
            a.button href=(explorer::address_of(&book.name)) { "Explore the book" }
        }
        (news)
        @if let Some(refusal) = elsewhere { (problem(&refusal.error.to_string())) }
        section.card {
            h2 { "Sources" }
            @if sources.is_empty() { p.empty { "Nothing has been imported into this book." } } @else {
                (widgets::table("sources wide", html! {
                    tr { th.number { "Id" } th { "Source" } th { "Holds" } th { "Plies counted" } td {} }
                    @for source in &sources {
                        (row(viewer, &book, source, is_admin_or(&book.owner) || is_admin_or(&source.by), refusal))
                    }
                }))
            }
        }
        @if author.is_some() {
            (upload::form(viewer, draft))
            div.columns {
                @if may_review { (review_form(viewer, &book, in_review)) }
                @if may_change_the_book { (whole_book(viewer, &book, in_name)) }
            }
        } @else {
            p.muted { "An author who logs in can add games, and have them reviewed." }
        }
    };
    Ok(Page {
        title: &title,
        section: "/book",
        is_live: false,
    }
    .around(viewer, content))
}

fn row(
    viewer: &Viewer,
    book: &BookStats,
    source: &SourceView,
    may_change: bool,
    refusal: Option<&Refusal>,
) -> Markup {
    let form = |content: Markup| {
        html! {
            form.actions method="post" action="/book/sources" { (names_book(viewer, book)) input type="hidden" name="source" value=(source.id); (content) }
        }
    };
    let sent = refusal.map(|refusal| &refusal.sent);
    let refused = sent.filter(|sent| sent.change == "count" && sent.source == Some(source.id));
    html! {
        tr {
            td.number { (source.id) }
            td.name { (source.name) @if let Some(player) = &source.player { " " small { "of " (player) } } }
            td { (source.holds()) @if source.counted.duplicates > 0 { " " small { "and " (count(source.counted.duplicates)) " counted elsewhere" } } }
            td data-title="Plies counted" {
                @match source.plies {
                    Some(plies) if may_change => (form(html! {
                        input type="number" name="plies" value=(refused.map_or(plies, |sent| sent.plies)) min="1" max="999" required
                            aria-label="Plies" aria-invalid=[refused.map(|_| "true")];
                        button name="change" value="count" { "Count again" }
                    })),
                    plies => @if let Some(plies) = plies { (plies) },
                }
            }
            td { @if may_change { details { summary.button { "Remove" } (form(html! { button.danger name="change" value="remove" { "Remove for good" } })) } } }
        }
    }
}

/// The one field of a form. After a refusal it holds what was typed, and has the message under it.
fn name_field(title: &str, usual: &str, hint: Option<&str>, refusal: Option<&Refusal>) -> Markup {
    let name = refusal.map_or(usual, |refusal| &refusal.sent.name);
    html! {
        label {
            (title)
            input name="name" value=(name) placeholder=[hint] required[!usual.is_empty()] spellcheck="false" autocapitalize="off"
                aria-invalid=[refusal.map(|_| "true")] autofocus[refusal.is_some()];
        }
        @if let Some(refusal) = refusal { (problem(&refusal.error.to_string())) }
    }
}

fn review_form(viewer: &Viewer, book: &BookStats, refusal: Option<&Refusal>) -> Markup {
    html! {
        form.card.fields method="post" action="/book/sources" {
            h2 { "Review" }
            p.muted { "The cluster searches a player's openings, or a study's, for mistakes." }
            (names_book(viewer, book))
            input type="hidden" name="change" value=(REVIEW);
            (name_field("Player", "", book.player.as_deref(), refusal))
            button { "Start the review" }
            p.muted { "If the player is a rival, it can find the lines that make the most of their habits." }
            div.actions {
                button name="against" value="white" { "Prepare as White" }
                button name="against" value="black" { "Prepare as Black" }
            }
        }
    }
}

fn whole_book(viewer: &Viewer, book: &BookStats, refusal: Option<&Refusal>) -> Markup {
    let (privacy, label) = if book.private {
        ("public", "Show it to everybody")
    } else {
        ("private", "Make it private")
    };
    html! {
        form.card.fields method="post" action="/book/sources" {
            h2 { "The book" }
            (names_book(viewer, book))
            (name_field("Name", &book.name, None, refusal))
            div.actions {
                button name="change" value="rename" { "Rename" }
                button name="change" value=(privacy) { (label) }
                details.confirm {
                    summary.button { "Delete" }
                    div.card {
                        p { "This deletes " (counted(book.games, "game")) " and all that was learned." }
                        button.danger name="change" value="delete" { "Delete for good" }
                    }
                }
            }
        }
    }
}

fn names_book(viewer: &Viewer, book: &BookStats) -> Markup {
    html! { (viewer.key_field()) input type="hidden" name="book" value=(book.name); }
}
