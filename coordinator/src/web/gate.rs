//! What every request passes on its way in, and every answer on its way out.

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, header},
    middleware::Next,
    response::Response,
};

use super::Shared;
use crate::{api::ApiError, server::Peer};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Leaves the `Visitor` in the request's extensions.
pub async fn admit(
    State(service): Shared,
    Extension(Peer(address)): Extension<Peer>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let visitor = service.visitor(address, bearer(request.headers()));
    match service.allow_reading(&visitor) {
        // A browser sends no credentials with a CORS preflight.
        Err(ApiError::Unauthenticated(_)) if request.method() == Method::OPTIONS => {}
        allowed => allowed?,
    }
    request.extensions_mut().insert(visitor);
    Ok(next.run(request).await)
}

pub async fn add_headers(request: Request, next: Next) -> Response {
    let is_open_to_other_sites = request.uri().path().split('/').nth(1) == Some("masters");
    let mut response = next.run(request).await;
    let always = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ];
    let cors = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "Authorization, *"),
    ];
    for (name, value) in always.into_iter().chain(cors.into_iter().filter(|_| is_open_to_other_sites)) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}
