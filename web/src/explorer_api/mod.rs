//! A book, in the terms of the lichess opening explorer: `/masters`, `/lichess` and `/player`.

mod answer;
mod question;

use std::sync::Arc;

use answer::{Answer, Database};
use axum::{
    Extension, Json, Router,
    extract::{Path, Query},
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use evobook_api::ApiError;
use evobook_coordinator::services::{Services, blocking};
use question::Question;

use super::{json::PGN, viewer::Viewer};

pub fn routes() -> Router<Arc<Services>> {
    let preflight = async || StatusCode::NO_CONTENT;
    let json = |database| {
        get(async move |viewer, question| explore(database, viewer, question).await.map(Json))
    };
    Router::new()
        .route("/masters", json(Database::Masters).options(preflight))
        .route("/lichess", json(Database::Lichess).options(preflight))
        .route("/player", get(player).options(preflight))
        .route("/masters/pgn/{game}", get(pgn).options(preflight))
        // The older spelling, which clients such as berserk use.
        .route("/master", json(Database::Masters).options(preflight))
        .route("/master/pgn/{game}", get(pgn).options(preflight))
}

pub fn serves(path: &str) -> bool {
    matches!(
        path.split('/').nth(1),
        Some("masters" | "master" | "lichess" | "player")
    )
}

async fn explore(
    database: Database,
    Extension(viewer): Extension<Viewer>,
    Query(question): Query<Question>,
) -> Result<Answer, ApiError> {
    blocking(move || Answer::to(&question, database, &viewer.scope)).await
}

/// The contract is a stream of ever fuller answers. The first is already whole.
async fn player(
    viewer: Extension<Viewer>,
    question: Query<Question>,
) -> Result<impl IntoResponse, ApiError> {
    let line = serde_json::to_string(&explore(Database::Player, viewer, question).await?)
        .expect("plain data");
    Ok((
        [(header::CONTENT_TYPE, "application/x-ndjson")],
        line + "\n",
    ))
}

async fn pgn(
    Extension(viewer): Extension<Viewer>,
    Path(game): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    Ok((
        [(header::CONTENT_TYPE, PGN)],
        blocking(move || viewer.scope.pgn(&game)).await?,
    ))
}
