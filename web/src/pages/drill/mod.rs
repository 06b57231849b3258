//! The drill: the page plays the opponent's side of a repertoire, and the learner their own.

mod session;

use axum::{
    Extension, Form,
    extract::{Query, State},
    http::header,
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use evobook_api::ApiError;
use evobook_campaigns::numbers::count;
use evobook_coordinator::{
    services::{Learner, Services},
    unix_millis,
};
use evobook_game::{Rng, names, notation};
use maud::html;
use serde::Deserialize;
use session::{Need, Session};
use shakmaty::{Chess, Move, Position, san::SanPlus};

use super::{
    Answer,
    explorer::{
        Place,
        repertoire::{self, Choices},
    },
};
use crate::{
    Shared,
    parts::{
        board::{self, Arrow, Board, Choice},
        layout::Page,
        widgets::{problem, tile},
    },
    viewer::Viewer,
};

/// The repertoire, and where in it the drill stands.
struct Address {
    choices: Choices,
    moment: Moment,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Moment {
    /// The moves that have been played on the board.
    moves: String,
    /// The wrong move that was just tried. The right one is then shown, and playing it earns nothing.
    tried: String,
}

#[derive(Deserialize)]
pub struct Answered {
    #[serde(default)]
    key: String,
    answer: String,
}

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(choices): Query<Choices>,
    Query(moment): Query<Moment>,
) -> Result<Response, ApiError> {
    let at = Address { choices, moment };
    let respond = move |services: &Services| match respond_to(services, &viewer, &at, None) {
        Err(ApiError::Invalid(mistake)) => Ok(repertoire::refusal(&viewer, &at.choices, &mistake)),
        answer => answer,
    };
    services.read(respond).await
}

pub async fn answer(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(choices): Query<Choices>,
    Query(moment): Query<Moment>,
    Form(form): Form<Answered>,
) -> Result<Response, ApiError> {
    let at = Address { choices, moment };
    let respond = move |services: &Services| match judge(services, &viewer, &at, &form) {
        Err(error) => respond_to(services, &viewer, &at, Some(error)),
        answer => answer,
    };
    services.read(respond).await
}

/// The page of this position, or a lead to the next one in which the learner is to move.
fn respond_to(
    services: &Services,
    viewer: &Viewer,
    at: &Address,
    refusal: Option<ApiError>,
) -> Result<Response, ApiError> {
    let (book, session) = at.session(services, viewer, &viewer.learner(services).0)?;
    let step = session.step_after(&at.line()?);
    if let Some(step) = step.filter(|&step| with_reply(&session, step) == step) {
        let status = refusal.as_ref().map(ApiError::http_status);
        let page = page(viewer, at, &book, &session, step, refusal);
        return Ok((status.unwrap_or_default(), page).into_response());
    }
    let next = with_reply(&session, step.unwrap_or(0));
    Ok(Redirect::to(&at.link(&session, next, "")).into_response())
}

fn judge(
    services: &Services,
    viewer: &Viewer,
    at: &Address,
    form: &Answered,
) -> Result<Response, ApiError> {
    viewer.check_key(&form.key)?;
    let (learner, cookie) = viewer.learner(services);
    let (_, session) = at.session(services, viewer, &learner)?;
    let step = session.step_after(&at.line()?);
    let right = step.and_then(|step| session.question(step));
    let (Some(step), Some(right)) = (step, right) else {
        return Ok(Redirect::to(&at.link(&session, 0, "")).into_response());
    };
    let steps = &session.repertoire.steps;
    let played =
        notation::parse_moves(&steps[step].position, &form.answer).map_err(ApiError::invalid)?;
    let is_right = played == steps[right].played.as_slice();
    if let Some(card) = session.card_key(right)
        && at.moment.tried.is_empty()
    {
        let drills = &services.drills;
        drills.answer(&learner, card, is_right, session.now)?;
    }
    let next = if is_right {
        at.link(&session, with_reply(&session, right), "")
    } else {
        at.link(&session, step, &form.answer)
    };
    let headers = AppendHeaders(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
    Ok((headers, Redirect::to(&next)).into_response())
}

impl Address {
    /// The book's name, and the learner's session with its repertoire.
    fn session(
        &self,
        services: &Services,
        viewer: &Viewer,
        learner: &Learner,
    ) -> Result<(String, Session), ApiError> {
        let (book, repertoire) = viewer.scope.repertoire(&self.choices.query())?;
        let session = Session {
            repertoire,
            cards: services.drills.cards(learner)?,
            now: (unix_millis() / 1_000) as i64,
        };
        Ok((book, session))
    }

    fn line(&self) -> Result<Vec<Move>, ApiError> {
        notation::parse_moves(&Chess::default(), &self.moment.moves).map_err(ApiError::invalid)
    }

    fn link(&self, session: &Session, step: usize, tried: &str) -> String {
        let moves = notation::line(&Chess::default(), &session.repertoire.line(step));
        let more = [
            ("book", self.choices.book.as_str()),
            ("moves", &moves),
            ("tried", tried),
        ];
        self.choices.address("/book/drill", &more)
    }
}

fn with_reply(session: &Session, step: usize) -> usize {
    session
        .reply(step, &mut Rng::new(uuid::Uuid::new_v4().as_u64_pair().0))
        .unwrap_or(step)
}

fn page(
    viewer: &Viewer,
    at: &Address,
    book: &str,
    session: &Session,
    step: usize,
    refusal: Option<ApiError>,
) -> Answer {
    let repertoire = &session.repertoire;
    let line = session.repertoire.line(step);
    let position = &repertoire.steps[step].position;
    let is_flipped = repertoire.color.is_black();
    let asked = session
        .question(step)
        .and_then(|right| Some((repertoire.steps[right].played?, session.need(right)?)));
    let tried = notation::parse_moves(position, &at.moment.tried)
        .ok()
        .and_then(|moves| moves.first().copied());
    let shown = asked.filter(|_| tried.is_some()).map(|(played, _)| Arrow {
        played,
        weight: 0.6,
        class: "s1",
    });
    let board = Board {
        position,
        is_flipped,
        last_move: line.last().copied(),
        arrows: shown.as_slice(),
        is_scripted: true,
    };
    let san = |played| SanPlus::from_move(position.clone(), played);
    let opening = repertoire
        .way_up(step)
        .find_map(|step| names::opening(&repertoire.steps[step].position));
    let with_need = |needs: &[Need]| {
        let steps = (0..repertoire.steps.len()).filter_map(|step| session.need(step));
        count(steps.filter(|need| needs.contains(need)).count() as u64)
    };
    let mut in_book = Place::new(book, Chess::default(), line.clone());
    in_book.is_flipped = is_flipped;
    let content = html! {
        div.study.drill data-address=(in_book.link()) {
            div.stage { (board.draw()) }
            section.card {
                h1 { (opening.map_or("Drill", |opening| opening.name)) }
                @match (asked, tried) {
                    (None, _) => p.notice.good role="status" { "That is the whole line." },
                    (Some((right, _)), Some(tried)) => p.notice.bad role="status" { "Not " (san(tried)) ". Your move here is " strong { (san(right)) } ": play it." },
                    (Some((_, need)), None) => p.notice role="status" {
                        "Your move, as " (position.turn().fold_wb("White", "Black")) "."
                        @match need { Need::New => " This one is new.", Need::Wrong => " You missed this one last time.", _ => {} }
                    },
                }
                div { @if let Some(error) = &refusal { (problem(&format!("that move was not kept: {error}"))) } }
                div.actions {
                    a.button.primary[asked.is_none()] href=(at.link(session, 0, "")) { "Next line" }
                    a.button href=(in_book.link()) { "Open in the book" }
                }
                p { (notation::line(&Chess::default(), &line)) }
                dl.tiles { (tile("To repeat", with_need(&[Need::Wrong, Need::Due]))) (tile("New", with_need(&[Need::New]))) (tile("Learned", with_need(&[Need::Learned]))) }
                p.muted { @if viewer.caller().is_some() { "Your progress is kept with your login." } @else { "Your progress is kept for this browser." } }
                @if asked.is_some() {
                    form method="post" action=(at.link(session, step, &at.moment.tried)) { (viewer.key_field()) (board::legal(position, |_| Choice::Answer)) }
                }
            }
        }
    };
    Ok(Page {
        title: "Drill",
        section: "/book",
        is_live: false,
    }
    .around(viewer, content))
}
