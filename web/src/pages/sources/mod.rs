//! A book's sources, and everything else that changes a whole book.

pub mod upload;

use axum::{
    Extension, Form,
    extract::{Query, State},
    response::Redirect,
};
use evobook_api::{ApiError, BookChange, BookStats, Role, SourceView};
use evobook_book::archive::FilterText;
use evobook_campaigns::{
    Spec,
    kinds::{Plan, prepare::Prepare, review::Review},
    numbers::{count, counted},
    survey::Extent,
};
use evobook_coordinator::services::blocking;
use evobook_game::job::{Engine, EngineId};
use maud::{Markup, html};
use serde::Deserialize;
use shakmaty::Color;

use super::{Answer, explorer};
use crate::{
    Shared,
    parts::{layout::Page, text::address, widgets},
    viewer::Viewer,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    key: String,
    book: String,
    change: String,
    source: Option<u32>,
    plies: u16,
    /// A new one, or a player's.
    name: String,
    /// The asker's colour, where the player is a rival.
    against: String,
}

pub async fn show(
    Extension(viewer): Extension<Viewer>,
    Query(Sent { book, .. }): Query<Sent>,
) -> Answer {
    blocking(move || page(&viewer, &book, &upload::Draft::new(&book), html! {})).await
}

pub async fn change(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Form(sent): Form<Sent>,
) -> Result<Redirect, ApiError> {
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

pub async fn review(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Form(sent): Form<Sent>,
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

fn page(viewer: &Viewer, book: &str, draft: &upload::Draft, news: Markup) -> Answer {
    let (book, sources) = (
        viewer.scope.books.stats(book)?,
        viewer.scope.books.sources(book)?.sources,
    );
    let author = viewer.visitor.with_role(Role::Author).ok();
    let is_admin_or = |name: &Option<String>| {
        author
            .as_ref()
            .is_some_and(|it| it.role == Role::Admin || Some(&it.name) == name.as_ref())
    };
    let title = format!("The games of {}", book.name);
    let content = html! {
        div.heading {
            h1 { (title) @if book.private { " " span.badge { "private" } } }
            a.button href=(explorer::address_of(&book.name)) { "Explore the book" }
        }
        (news)
        section.card {
            h2 { "Sources" }
            @if sources.is_empty() { p.empty { "Nothing has been imported into this book." } } @else {
                (widgets::table("sources", html! {
                    tr { th.number { "Id" } th { "Source" } th { "Holds" } th { "Plies counted" } td {} }
                    @for source in &sources { (row(viewer, &book, source, is_admin_or(&book.owner) || is_admin_or(&source.by))) }
                }))
            }
        }
        @if author.is_some() {
            (upload::form(viewer, draft))
            div.columns {
                @if !sources.is_empty() {
                    form.card.fields method="post" action="/book/review" {
                        h2 { "Review" }
                        p.muted { "The cluster searches a player's openings, or a study's, for mistakes." }
                        (names_book(viewer, &book))
                        label { "Player" input name="name" placeholder=[&book.player] spellcheck="false" autocapitalize="off"; }
                        button { "Start the review" }
                        p.muted { "If the player is a rival, it can find the lines that make the most of their habits." }
                        div.actions {
                            button name="against" value="white" { "Prepare as White" }
                            button name="against" value="black" { "Prepare as Black" }
                        }
                    }
                }
                @if is_admin_or(&book.owner) && book.positions > 0 { (whole_book(viewer, &book)) }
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

fn row(viewer: &Viewer, book: &BookStats, source: &SourceView, may_change: bool) -> Markup {
    let form = |content: Markup| {
        html! {
            form.actions method="post" action="/book/sources" { (names_book(viewer, book)) input type="hidden" name="source" value=(source.id); (content) }
        }
    };
    html! {
        tr {
            td.number { (source.id) }
            td.name { (source.name) @if let Some(player) = &source.player { " " small { "of " (player) } } }
            td { (source.holds()) @if source.counted.duplicates > 0 { " " small { "and " (count(source.counted.duplicates)) " counted elsewhere" } } }
            td {
                @match source.plies {
                    Some(plies) if may_change => (form(html! {
                        input type="number" name="plies" value=(plies) min="1" max="999" required aria-label="Plies";
                        button name="change" value="count" { "Count again" }
                    })),
                    plies => @if let Some(plies) = plies { (plies) },
                }
            }
            td { @if may_change { details { summary.button { "Remove" } (form(html! { button.danger name="change" value="remove" { "Remove for good" } })) } } }
        }
    }
}

fn whole_book(viewer: &Viewer, book: &BookStats) -> Markup {
    let (privacy, label) = if book.private {
        ("public", "Show it to everybody")
    } else {
        ("private", "Make it private")
    };
    html! {
        form.card.fields method="post" action="/book/sources" {
            h2 { "The book" }
            (names_book(viewer, book))
            label { "Name" input name="name" value=(book.name) required spellcheck="false" autocapitalize="off"; }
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
