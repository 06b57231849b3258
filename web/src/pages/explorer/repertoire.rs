//! The form that asks for a repertoire. The browser keeps its choices, for each colour.

use axum::{
    Extension, Form,
    extract::{Query, State},
    http::{StatusCode, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use evobook_api::{ApiError, BookStats, RepertoireQuery, Role};
use evobook_book::{archive::FilterText, repertoire::MAX_LINES};
use evobook_campaigns::CampaignId;
use evobook_coordinator::services::Services;
use evobook_game::notation;
use maud::{Markup, html};
use serde::Deserialize;
use shakmaty::{Chess, Color};

use super::{Place, address_of, check::Checks};
use crate::{
    Shared,
    parts::{
        layout::Page,
        text::{address, sentence},
        widgets::{meter, problem},
    },
    viewer::Viewer,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub book: String,
    /// The filter's colour is the repertoire's.
    #[serde(flatten)]
    filter: FilterText,
    lines: Option<usize>,
    from: String,
    play: String,
    /// The button that was pressed: `drill` or `download`.
    then: String,
    key: String,
    /// The first campaign of the check that is awaited.
    check: Option<CampaignId>,
}

pub fn offer(viewer: &Viewer, place: &Place, book: &BookStats) -> Markup {
    let kept = |color| {
        let uri = viewer.kept_choices(color)?.parse().ok()?;
        let Query(choices) = Query::<Choices>::try_from_uri(&uri).ok()?;
        (choices.book == book.name).then_some(choices)
    };
    // A board that has not been turned says nothing of the player's colour.
    let shown = Color::from_white(!place.is_flipped);
    let mut choices = kept(shown)
        .or_else(|| kept(Color::Black))
        .unwrap_or_default();
    let is_black = place.is_flipped || choices.is_for_black();
    choices.book.clone_from(&book.name);
    choices.filter = FilterText {
        color: Color::from_white(!is_black).to_string(),
        ..place.filter.clone()
    };
    if place.start == Chess::default() {
        choices.from = notation::line(&place.start, &place.moves[..place.ply]);
    }
    form(viewer, &choices, None)
}

/// Leads on to the drill or to the file, or else gives the form back with its mistake.
pub async fn take(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Extension(checks): Extension<Checks>,
    Query(choices): Query<Choices>,
) -> Result<Response, ApiError> {
    if let Some(first) = choices.check {
        let present = checks.present_campaign(first).await;
        return progress(&viewer, &choices, present);
    }
    let respond = move |_: &Services| match viewer.scope.repertoire(&choices.query()) {
        Ok((book, _)) => {
            let next = match choices.then.as_str() {
                "download" => choices.file(&book),
                _ => choices.drill(&book),
            };
            Ok(lead_on(&viewer, &book, &choices, &next))
        }
        Err(ApiError::Invalid(mistake)) => Ok(refusal(&viewer, &choices, &mistake)),
        Err(error) => Err(error),
    };
    services.read(respond).await
}

/// Takes an author's form, and first has the moves searched that have no score.
pub async fn check(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Extension(checks): Extension<Checks>,
    Form(choices): Form<Choices>,
) -> Result<Response, ApiError> {
    let author = viewer.visitor.with_role(Role::Author)?;
    let start = async {
        viewer.check_key(&choices.key)?;
        let visitor = viewer.visitor.clone();
        checks
            .start(services, visitor, author, choices.query())
            .await
    };
    let step = match start.await {
        Ok(Some(first)) => ("check", first.to_string()),
        Ok(None) => ("then", choices.then.clone()),
        Err(error) => return Ok(refusal(&viewer, &choices, &error.to_string())),
    };
    let more = [("book", choices.book.as_str()), (step.0, &step.1)];
    let next = choices.address("/book/repertoire", &more);
    Ok(lead_on(&viewer, &choices.book, &choices, &next))
}

/// The page on which an author waits for the check.
fn progress(
    viewer: &Viewer,
    choices: &Choices,
    present: Option<CampaignId>,
) -> Result<Response, ApiError> {
    let book = viewer.scope.books.stats(&choices.book)?.name;
    let campaign = present
        .map(|id| viewer.scope.campaigns.get(id))
        .transpose()?;
    let content = html! {
        section.card.narrow {
            h1 { "Your repertoire" }
            @if let Some(view) = campaign.as_ref().map(|campaign| &campaign.view) {
                p role="status" {
                    "Its moves are being " a href={ "/campaigns/" (view.id) } { "searched" } ", so that it teaches you no mistake. "
                    "Each correction leads to new lines, so this takes a few rounds."
                }
                (meter(view.progress.unwrap_or(0.0), ""))
                @if let Some(reason) = &view.waiting { p.notice { (sentence(reason)) } }
                p.muted {
                    "You can also " a href=(choices.drill(&book)) { "drill" } " or " a href=(choices.file(&book)) download { "download" } " it unchecked."
                }
            } @else {
                p role="status" { "The check is over. The file marks any move that it has not searched." }
                div.actions {
                    a.button.primary href=(choices.drill(&book)) { "Drill it" }
                    a.button href=(choices.file(&book)) download { "Download as a study" }
                }
            }
        }
    };
    let page = Page {
        title: "Your repertoire",
        section: "/book",
        is_live: campaign.is_some(),
    };
    Ok(page.around(viewer, content).into_response())
}

impl Choices {
    pub fn query(&self) -> RepertoireQuery {
        RepertoireQuery {
            lines: self.lines,
            from: self.from.clone(),
            play: self.play.clone(),
            ..RepertoireQuery::of(self.book.clone(), self.filter.clone())
        }
    }

    /// An address with all the choices but the book, and then `more`.
    pub fn address(&self, path: &str, more: &[(&str, &str)]) -> String {
        let lines = self.lines_as_text();
        let mut pairs = Vec::from(self.filter.pairs());
        pairs.extend([
            ("lines", lines.as_str()),
            ("from", &self.from),
            ("play", &self.play),
        ]);
        pairs.extend(more);
        address(path, &pairs)
    }

    fn file(&self, book: &str) -> String {
        self.address(&format!("/api/v1/books/{book}/repertoire"), &[])
    }

    fn drill(&self, book: &str) -> String {
        self.address("/book/drill", &[("book", book)])
    }

    fn lines_as_text(&self) -> String {
        self.lines
            .map(|lines| lines.to_string())
            .unwrap_or_default()
    }

    fn is_for_black(&self) -> bool {
        self.filter.color == "black"
    }
}

/// Redirects to `next`, and has the browser keep the choices.
fn lead_on(viewer: &Viewer, book: &str, choices: &Choices, next: &str) -> Response {
    let lines = choices.lines_as_text();
    let to_keep = [
        ("book", book),
        ("color", &choices.filter.color),
        ("lines", &lines),
        ("play", &choices.play),
    ];
    let color = Color::from_white(!choices.is_for_black());
    let cookie = viewer.keep_choices(color, &address("/", &to_keep));
    let headers = AppendHeaders([(header::SET_COOKIE, cookie)]);
    (headers, Redirect::to(next)).into_response()
}

pub fn refusal(viewer: &Viewer, choices: &Choices, mistake: &str) -> Response {
    let content = html! {
        h1 { "No repertoire yet" }
        (form(viewer, choices, Some(mistake)))
        p { a.button href=(address_of(&choices.book)) { "Back to the book" } }
    };
    let page = Page {
        title: "A repertoire",
        section: "/book",
        is_live: false,
    };
    (StatusCode::BAD_REQUEST, page.around(viewer, content)).into_response()
}

fn form(viewer: &Viewer, choices: &Choices, mistake: Option<&str>) -> Markup {
    let lines = choices.lines.unwrap_or(RepertoireQuery::USUAL_LINES);
    let is_an_author = viewer.visitor.with_role(Role::Author).is_ok();
    html! {
        form.card.fields #repertoire method=[is_an_author.then_some("post")] action="/book/repertoire" {
            @if is_an_author { (viewer.key_field()) }
            header { h2 { "A repertoire" } span.muted { "One move for you, and the replies that you are likely to meet" } }
            input type="hidden" name="book" value=(choices.book);
            @for (name, value) in choices.filter.pairs() {
                @if name != "color" && !value.is_empty() { input type="hidden" name=(name) value=(value); }
            }
            div.columns.few {
                label { "You play" select name="color" { option value="white" { "White" } option value="black" selected[choices.is_for_black()] { "Black" } } }
                label { "Lines, at most" input type="number" name="lines" required min="1" max=(MAX_LINES) value=(lines); }
                label { "Every line begins" input name="from" value=(choices.from) placeholder="1.e4" spellcheck="false"; }
                label { "Your own choices" input name="play" value=(choices.play) placeholder="1.e4 c5; 1.d4 Nf6" spellcheck="false"; }
            }
            @if let Some(mistake) = mistake { (problem(mistake)) }
            div.actions {
                button.primary name="then" value="drill" { "Drill it" }
                button name="then" value="download" { "Download as a study" }
            }
        }
    }
}
