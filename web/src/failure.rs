//! Errors as HTTP answers.

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::Request,
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use serde_json::json;

use super::{
    explorer_api,
    pages::{self, SentForm},
    viewer::Viewer,
};

const MAX_MESSAGE_BYTES: usize = 64 << 10;
/// More than the longest notes, each letter escaped.
const MAX_KEPT_FORM_BYTES: usize = 64 << 10;

/// Rewrites each plain-text error, ours or an extractor's, in the form that its route speaks.
pub async fn explain(request: Request, next: Next) -> Response {
    let speaks_json = request.uri().path().split('/').nth(1) == Some("api")
        || explorer_api::serves(request.uri().path());
    let viewer = request
        .extensions()
        .get::<Viewer>()
        .cloned()
        .filter(|_| !speaks_json);
    let speaks_text = matches!(request.uri().path(), "/metrics" | "/healthz");
    let (request, form) = keep_form(request, viewer.as_ref()).await;
    let response = next.run(request).await;
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_plain = kind.is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if response.status().as_u16() < 400 || !is_plain || speaks_text {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let body = to_bytes(body, MAX_MESSAGE_BYTES).await.unwrap_or_default();
    let message = match &*String::from_utf8_lossy(&body) {
        "" => head
            .status
            .canonical_reason()
            .unwrap_or_default()
            .to_lowercase(),
        message => in_plain_words(message),
    };
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    let body = match viewer {
        Some(viewer) if head.status == StatusCode::UNAUTHORIZED => {
            pages::ask_to_log_in(&viewer, form).into_response()
        }
        Some(viewer) => pages::failure(&viewer, head.status, &message).into_response(),
        None => Json(json!({ "error": message })).into_response(),
    };
    (head, body).into_response()
}

/// Copies the form of one who is not logged in, in case it turns out to need a login.
async fn keep_form(request: Request, viewer: Option<&Viewer>) -> (Request, Option<SentForm>) {
    let is_form = request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind == "application/x-www-form-urlencoded");
    let length = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|text| text.to_str().ok()?.parse().ok());
    let is_small = length.is_some_and(|bytes: usize| bytes <= MAX_KEPT_FORM_BYTES);
    if !is_form
        || !is_small
        || request.uri().path() == "/logout"
        || viewer.is_none_or(|viewer| viewer.caller().is_some())
    {
        return (request, None);
    }
    let (head, body) = request.into_parts();
    let action = head
        .uri
        .path_and_query()
        .map(ToString::to_string)
        .unwrap_or_default();
    match to_bytes(body, MAX_KEPT_FORM_BYTES).await {
        Ok(bytes) => {
            let fields = String::from_utf8_lossy(&bytes).into_owned();
            (
                Request::from_parts(head, bytes.into()),
                Some(SentForm { action, fields }),
            )
        }
        // A form that was cut off must fail, and not pass for an empty one.
        Err(error) => (
            Request::from_parts(
                head,
                Body::from_stream(tokio_stream::once(Err::<Vec<u8>, _>(error))),
            ),
            None,
        ),
    }
}

/// The extractors speak of their own workings.
fn in_plain_words(message: &str) -> String {
    const PARTS: [(&str, &str); 4] = [
        ("Failed to deserialize query string", "address"),
        ("Invalid URL", "address"),
        ("Failed to deserialize form", "form"),
        ("Failed to ", "request"),
    ];
    const NO_NUMBER: [&str; 3] = [
        "invalid digit found in string",
        "cannot parse integer from empty string",
        "invalid float literal",
    ];
    let Some((_, part)) = PARTS.iter().find(|(start, _)| message.starts_with(start)) else {
        return message.to_owned();
    };
    let cause = message.split_once(": ").unwrap_or_default().1;
    let cause = NO_NUMBER.iter().fold(cause.to_owned(), |cause, words| {
        cause.replace(words, "it must be a number, not below 0")
    });
    let cause = cause
        .replace("unknown variant", "there is no")
        .replace(" to fit in target type", "");
    format!("this {part} has a mistake in it: {cause}")
}
