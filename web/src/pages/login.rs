//! Logging in with a token or a link, and out again.

use axum::{
    Extension, Form,
    extract::{Query, State},
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use evobook_api::ApiError;
use evobook_coordinator::services::LOGIN_SECONDS;
use maud::html;
use serde::Deserialize;

use super::Keyed;
use crate::{
    Shared,
    parts::{
        layout::Page,
        widgets::{copyable, problem},
    },
    viewer::Viewer,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Login {
    token: String,
    /// The code of a login link, which stands in for the token.
    link: Option<String>,
    next: String,
    /// The fields of a form that waits for this login, to be sent to `next`.
    form: Option<String>,
}

/// A form that needs a login.
pub struct SentForm {
    pub action: String,
    pub fields: String,
}

/// Shows the login page.
/// It never logs anybody in, since chat programs and browsers fetch links that nobody has clicked.
pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(mut login): Query<Login>,
) -> Response {
    // A link must not be able to bring a form along.
    login.form = None;
    let Some(code) = &login.link else {
        return page(&viewer, &login, None).into_response();
    };
    let next = on_this_site(&login.next);
    let holder = services.access.holder_of_link(&viewer.visitor.peer, code);
    match (holder, viewer.caller()) {
        (Ok(holder), Some(caller)) if holder.name == caller.name => {
            Redirect::to(next).into_response()
        }
        (Ok(holder), _) => offer(&viewer, &holder.name, code, next).into_response(),
        (Err(_), Some(_)) => Redirect::to(next).into_response(),
        (Err(error), None) => {
            (StatusCode::FORBIDDEN, page(&viewer, &login, Some(error))).into_response()
        }
    }
}

pub fn ask_to_log_in(viewer: &Viewer, sent: Option<SentForm>) -> Html<String> {
    let (next, form) = match sent {
        Some(SentForm { action, fields }) => (action, Some(fields)),
        None => (viewer.here.clone().unwrap_or_default(), None),
    };
    page(
        viewer,
        &Login {
            next,
            form,
            ..Login::default()
        },
        None,
    )
}

pub async fn log_in(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Form(login): Form<Login>,
) -> Response {
    let peer = &viewer.visitor.peer;
    let cookie = match &login.link {
        Some(code) => services.access.log_in_by_link(peer, code),
        None => services.access.log_in(peer, &login.token),
    };
    match cookie {
        Ok(cookie) => {
            let header = [(header::SET_COOKIE, viewer.cookie(&cookie, LOGIN_SECONDS))];
            let next = on_this_site(&login.next);
            match &login.form {
                Some(fields) => (
                    header,
                    send_on(&viewer.logged_in(&services, &cookie), next, fields),
                )
                    .into_response(),
                None => (header, Redirect::to(next)).into_response(),
            }
        }
        Err(error) => (StatusCode::FORBIDDEN, page(&viewer, &login, Some(error))).into_response(),
    }
}

pub async fn log_out(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Form(form): Form<Keyed>,
) -> Result<impl IntoResponse, ApiError> {
    viewer.check_key(&form.key)?;
    if let Some(login) = viewer.login {
        services.access.log_out(login).await?;
    }
    Ok((
        [(header::SET_COOKIE, viewer.cookie("", 0))],
        Redirect::to("/"),
    ))
}

fn offer(viewer: &Viewer, name: &str, code: &str, next: &str) -> Html<String> {
    let content = html! {
        form.card.narrow method="post" action="/login" {
            h1 { "Log in" }
            p { "This link logs you in as " b { (name) } ". It works once." }
            input type="hidden" name="link" value=(code);
            input type="hidden" name="next" value=(next);
            button.primary autofocus { "Log in as " (name) }
        }
    };
    Page {
        title: "Log in",
        section: "",
        is_live: false,
    }
    .around(viewer, content)
}

fn send_on(viewer: &Viewer, action: &str, fields: &str) -> Html<String> {
    let content = html! {
        form.card.narrow method="post" action=(action) {
            h1 { "You are logged in" }
            p { "Your form is as you left it, and has not been sent yet." }
            (viewer.key_field())
            @for (name, value) in form_urlencoded::parse(fields.as_bytes()).filter(|(name, _)| name != "key") {
                input type="hidden" name=(name) value=(value);
            }
            button.primary autofocus { "Send it" }
        }
    };
    Page {
        title: "Logged in",
        section: "",
        is_live: false,
    }
    .around(viewer, content)
}

fn page(viewer: &Viewer, login: &Login, error: Option<ApiError>) -> Html<String> {
    let content = html! {
        form.card.narrow.fields method="post" action="/login" {
            h1 { "Log in" }
            p.muted { "A login shows your private books and campaigns, and lets an author start and stop tests." }
            @if let Some(error) = error { (problem(&error.to_string())) }
            input type="hidden" name="next" value=(login.next);
            @if let Some(fields) = &login.form {
                p.notice { "You are not logged in, or your login has ended. Nothing was done yet, and your form is kept." }
                input type="hidden" name="form" value=(fields);
            }
            label {
                "Token"
                input type="password" name="token" required autofocus autocomplete="current-password" placeholder="evb_…";
            }
            button.primary { "Log in" }
            p.muted { "Where the cluster runs on your own machine, this prints a link that needs no token:" }
            (copyable("evobook login"))
            p.muted { "The operator makes a token with:" }
            (copyable("evobook token create NAME --role author"))
        }
    };
    Page {
        title: "Log in",
        section: "",
        is_live: false,
    }
    .around(viewer, content)
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line ends first.
fn on_this_site(next: &str) -> &str {
    let is_plain = next
        .chars()
        .all(|letter| letter.is_ascii_graphic() && letter != '\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") {
        next
    } else {
        "/"
    }
}
