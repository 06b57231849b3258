//! The HTTP side: pages, JSON and metrics.

use std::sync::Arc;

use axum::{Router, routing::get};

use crate::service::Service;

pub fn routes(service: Arc<Service>) -> Router {
    Router::new().route("/healthz", get(async || "ok\n")).with_state(service)
}
