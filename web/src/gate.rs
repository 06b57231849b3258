//! What every request passes on its way in, and every answer on its way out.

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, header},
    middleware::Next,
    response::Response,
};
use evobook_api::ApiError;
use evobook_coordinator::{OpenTo, Peer};

use super::{Shared, explorer_api, viewer::Viewer};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Leaves the [`Viewer`] in the request's extensions.
pub async fn identify(
    State(services): Shared,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let viewer = Viewer::of(&services, peer, &head);
    head.extensions.insert(viewer);
    next.run(Request::from_parts(head, body)).await
}

pub async fn admit(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    // This check comes first, so that a login never offers to send on another site's form.
    if !request.method().is_safe() && is_from_another_site(request.headers(), &viewer) {
        return Err(ApiError::Forbidden(
            "this form was sent from another site, so nothing was done".into(),
        ));
    }
    let path = request.uri().path();
    let leads_to_a_login = path == "/login" || path.starts_with("/assets/");
    // A browser sends no credentials with a CORS preflight.
    let is_preflight = request.method() == Method::OPTIONS;
    match services.access.allow_reading(&viewer.visitor) {
        Err(ApiError::Unauthenticated(_)) if leads_to_a_login || is_preflight => {}
        allowed => allowed?,
    }
    let _turn = services.access.take_turn(&viewer.visitor).await;
    Ok(next.run(request).await)
}

pub async fn add_headers(request: Request, next: Next) -> Response {
    let open_to = request
        .extensions()
        .get::<OpenTo>()
        .filter(|_| explorer_api::serves(request.uri().path()))
        .cloned();
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ] {
        headers
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    if let Some(OpenTo(sites)) = open_to {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, sites);
        headers.insert(
            header::ACCESS_CONTROL_ALLOW_HEADERS,
            HeaderValue::from_static("Authorization, *"),
        );
    }
    response
}

/// Browsers send `Sec-Fetch-Site` only over TLS and to loopback, and `Origin` with every form.
fn is_from_another_site(headers: &HeaderMap, viewer: &Viewer) -> bool {
    match (headers.get("sec-fetch-site"), headers.get(header::ORIGIN)) {
        (Some(site), _) => site != "same-origin" && site != "none",
        (None, Some(origin)) => origin != &viewer.origin,
        (None, None) => false,
    }
}
