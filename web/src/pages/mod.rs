//! The pages, one module each.

mod campaign;
mod campaigns;
mod contributor;
mod contributors;
mod drill;
mod engines;
mod explorer;
mod game;
mod home;
mod login;
mod new_test;
mod sources;
mod workers;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::DefaultBodyLimit,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use evobook_api::ApiError;
use evobook_coordinator::services::Services;
pub use login::{SentForm, ask_to_log_in};
use maud::html;
use serde::Deserialize;

use super::{
    parts::{
        layout::Page,
        text::{address, sentence},
    },
    viewer::Viewer,
};

type Answer = Result<Html<String>, ApiError>;

/// A form that is only a button.
#[derive(Deserialize)]
struct Keyed {
    #[serde(default)]
    key: String,
}

#[derive(Deserialize)]
struct Paging {
    page: Option<usize>,
}

pub fn routes() -> Router<Arc<Services>> {
    Router::new()
        .route("/", get(home::show))
        .route("/book", get(explorer::show).post(explorer::paste))
        .route("/book/grow", post(explorer::grow::ask))
        .route(
            "/book/repertoire",
            get(explorer::repertoire::take).post(explorer::repertoire::check),
        )
        .route("/book/drill", get(drill::show).post(drill::answer))
        .route("/book/sources", get(sources::show).post(sources::receive))
        .route(
            "/book/import",
            post(sources::upload::receive).layer(DefaultBodyLimit::max(sources::upload::MAX_BYTES)),
        )
        .route("/campaigns", get(campaigns::show))
        .route("/campaigns/new", get(new_test::show).post(new_test::start))
        .route("/campaigns/{id}", get(campaign::show))
        .route("/campaigns/{id}/games", get(campaign::games::show))
        .route("/campaigns/{id}/{action}", post(campaign::actions::take))
        .route("/engines", get(engines::list))
        .route("/engines/{name}", get(engines::show))
        .route("/engines/{name}/test", post(new_test::branch::start))
        .route("/games/{game}", get(game::show))
        .route("/contributor", get(contributor::show))
        .route("/contributors", get(contributors::show))
        .route("/workers", get(workers::show))
        .route("/login", get(login::show).post(login::log_in))
        .route("/logout", post(login::log_out))
        .layer(Extension(explorer::check::Checks::default()))
        .layer(Extension(new_test::Latest::default()))
}

/// Answers a form that has failed with its own page again, which `draw` makes. One who is not logged in is asked to,
/// and the form is kept for after that.
async fn refuse(
    services: &Arc<Services>,
    error: ApiError,
    draw: impl FnOnce(&Services, ApiError) -> Answer + Send + 'static,
) -> Result<Response, ApiError> {
    if let ApiError::Unauthenticated(_) = error {
        return Err(error);
    }
    let status = error.http_status();
    let page = services.read(move |services| draw(services, error)).await?;
    Ok((status, page).into_response())
}

pub fn failure(viewer: &Viewer, status: StatusCode, message: &str) -> Html<String> {
    let title = status.canonical_reason().unwrap_or("Error");
    // Whether something private is there must not show.
    let may_be_private = status == StatusCode::NOT_FOUND && viewer.caller().is_none();
    let here = viewer.here.as_deref().unwrap_or_default();
    let content = html! {
        section.card.narrow {
            h1 { (title) }
            p role="alert" { (sentence(message)) }
            @if may_be_private {
                p { "Private books and their campaigns are shown only to their owners. If you are looking for one of yours, log in." }
                a.button.primary href=(address("/login", &[("next", here)])) { "Log in" }
                " "
            }
            @if let Some(earlier) = &viewer.came_from { a.button href=(earlier) { "Go back" } }
            a.button href="/" { "Go to the cluster" }
        }
    };
    Page {
        title,
        section: "",
        is_live: false,
    }
    .around(viewer, content)
}
