//! `/api/v1`: the JSON of the commands that only read, and their files.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    body::Body,
    extract::{Path, Query, State},
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use evobook_api::{
    ApiError, BookFormat, BookList, BookProgress, BookStats, CampaignFilter, CampaignList,
    ContributorHistory, Download, EngineList, EngineView, Evolution, FileList, PositionQuery,
    PositionView, RepertoireQuery, SourceList,
};
use evobook_book::archive::FilterText;
use evobook_campaigns::CampaignId;
use evobook_coordinator::services::{GameFilter, GameList, Services, Visitor, blocking};
use serde::Deserialize;
use tokio_stream::StreamExt;

use super::{Shared, viewer::Viewer};

pub const PGN: &str = "application/x-chess-pgn";

type Answer<T> = Result<Json<T>, ApiError>;

/// A misspelt parameter is refused, or else the answer would be about another position.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Place {
    fen: String,
    moves: String,
    variety: Option<f64>,
    top_games: usize,
    player: String,
    color: String,
    min_rating: String,
    max_rating: String,
    since: String,
    until: String,
    speed: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Export {
    format: Suffix,
    variety: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Suffix {
    Bin,
    Pgn,
    Epd,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rated {
    without_stopped: bool,
}

pub fn routes() -> Router<Arc<Services>> {
    Router::new()
        .route("/books", get(books))
        .route("/books/{name}", get(book))
        .route("/books/{name}/position", get(position))
        .route("/books/{name}/evolution", get(evolution))
        .route("/books/{name}/progress", get(progress))
        .route("/books/{name}/export", get(export))
        .route("/books/{name}/sources", get(sources))
        .route("/books/{name}/repertoire", get(repertoire))
        .route("/campaigns", get(campaigns))
        .route("/campaigns/{id}", get(campaign))
        .route("/campaigns/{id}/network", get(network))
        .route("/campaigns/{id}/games", get(game_list))
        .route("/campaigns/{id}/pgn", get(games))
        .route("/engines", get(engines))
        .route("/engines/{name}", get(engine))
        .route("/files", get(files))
        .route(
            "/contributors",
            get(async |State(services): Shared| Json(services.cluster.contributors())),
        )
        .route("/contributors/{name}", get(contributor))
        .route("/workers", get(workers))
        .route(
            "/cluster",
            get(async |State(services): Shared| Json(services.cluster.view())),
        )
}

async fn books(Extension(viewer): Extension<Viewer>) -> Answer<BookList> {
    blocking(move || viewer.scope.books.list()).await.map(Json)
}

async fn book(Extension(viewer): Extension<Viewer>, Path(name): Path<String>) -> Answer<BookStats> {
    blocking(move || viewer.scope.books.stats(&name))
        .await
        .map(Json)
}

async fn sources(
    Extension(viewer): Extension<Viewer>,
    Path(name): Path<String>,
) -> Answer<SourceList> {
    blocking(move || viewer.scope.books.sources(&name))
        .await
        .map(Json)
}

async fn position(
    Extension(viewer): Extension<Viewer>,
    Path(book): Path<String>,
    Query(place): Query<Place>,
) -> Answer<PositionView> {
    blocking(move || viewer.scope.books.position(&place.in_book(book)))
        .await
        .map(Json)
}

async fn evolution(
    Extension(viewer): Extension<Viewer>,
    Path(book): Path<String>,
    Query(place): Query<Place>,
) -> Answer<Evolution> {
    let query = place.unfiltered(book)?;
    blocking(move || viewer.scope.books.evolution(&query))
        .await
        .map(Json)
}

async fn progress(
    Extension(viewer): Extension<Viewer>,
    Path(book): Path<String>,
    Query(place): Query<Place>,
) -> Answer<BookProgress> {
    let query = place.unfiltered(book)?;
    blocking(move || viewer.scope.books.progress(&query))
        .await
        .map(Json)
}

async fn repertoire(
    State(services): Shared,
    Extension(Viewer { visitor, .. }): Extension<Viewer>,
    Path(book): Path<String>,
    Query(query): Query<RepertoireQuery>,
) -> Result<Response, ApiError> {
    let name = format!("{book}-{}.pgn", query.color);
    file(
        &services,
        &visitor,
        Download::Repertoire(Box::new(RepertoireQuery { book, ..query })),
        &name,
        PGN,
    )
    .await
}

async fn export(
    State(services): Shared,
    Extension(Viewer { visitor, .. }): Extension<Viewer>,
    Path(book): Path<String>,
    Query(Export { format, variety }): Query<Export>,
) -> Result<Response, ApiError> {
    let (format, suffix, kind) = match format {
        Suffix::Bin => (BookFormat::Polyglot, "bin", "application/octet-stream"),
        Suffix::Pgn => (BookFormat::Pgn, "pgn", PGN),
        Suffix::Epd => (BookFormat::Epd, "epd", "text/plain; charset=utf-8"),
    };
    let name = format!("{book}.{suffix}");
    file(
        &services,
        &visitor,
        Download::Book {
            book,
            format,
            variety,
        },
        &name,
        kind,
    )
    .await
}

async fn campaigns(
    Extension(viewer): Extension<Viewer>,
    Query(filter): Query<CampaignFilter>,
) -> Answer<CampaignList> {
    blocking(move || viewer.scope.campaigns.list(&filter))
        .await
        .map(Json)
}

async fn engines(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
) -> Answer<EngineList> {
    services
        .read(move |services| services.engines(&viewer.scope))
        .await
        .map(Json)
}

async fn engine(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Path(name): Path<String>,
    Query(rated): Query<Rated>,
) -> Answer<EngineView> {
    services
        .read(move |services| services.engine(&viewer.scope, &name, !rated.without_stopped))
        .await
        .map(Json)
}

async fn files(State(services): Shared) -> Answer<FileList> {
    services
        .read(|services| services.files.list())
        .await
        .map(Json)
}

async fn campaign(
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
) -> Result<Response, ApiError> {
    Ok(Json(&viewer.scope.campaigns.get(campaign_id(&id)?)?.view).into_response())
}

async fn games(
    State(services): Shared,
    Extension(Viewer { visitor, .. }): Extension<Viewer>,
    Path(id): Path<String>,
) -> Result<Response, ApiError> {
    let id = campaign_id(&id)?;
    file(
        &services,
        &visitor,
        Download::Games(id),
        &format!("campaign-{id}.pgn"),
        PGN,
    )
    .await
}

async fn network(
    State(services): Shared,
    Extension(Viewer { visitor, .. }): Extension<Viewer>,
    Path(id): Path<String>,
) -> Result<Response, ApiError> {
    let id = campaign_id(&id)?;
    let name = format!("campaign-{id}.nnue");
    file(
        &services,
        &visitor,
        Download::Network(id),
        &name,
        "application/octet-stream",
    )
    .await
}

async fn game_list(
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
    Query(filter): Query<GameFilter>,
) -> Answer<GameList> {
    blocking(move || viewer.scope.games.list(campaign_id(&id)?, &filter))
        .await
        .map(Json)
}

async fn workers(State(services): Shared) -> Response {
    let answer = |services: &Services| Json(&*services.cluster.workers()).into_response();
    services.read(answer).await
}

async fn contributor(
    Extension(viewer): Extension<Viewer>,
    Path(name): Path<String>,
) -> Answer<ContributorHistory> {
    blocking(move || viewer.scope.contributor(&name))
        .await
        .map(Json)
}

pub fn campaign_id(text: &str) -> Result<CampaignId, ApiError> {
    text.parse().map_err(ApiError::NotFound)
}

/// An error before the first byte gets its status. A later one breaks the connection.
async fn file(
    services: &Arc<Services>,
    visitor: &Visitor,
    download: Download,
    name: &str,
    kind: &str,
) -> Result<Response, ApiError> {
    let mut chunks = services.download(visitor, download).await?;
    let first = chunks.next().await.transpose()?;
    let body = Body::from_stream(tokio_stream::iter(first.map(Ok)).chain(chunks));
    let name = name.replace(
        |letter: char| !letter.is_ascii_alphanumeric() && !"-.".contains(letter),
        "_",
    );
    let disposition = format!("attachment; filename=\"{name}\"");
    Ok((
        [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_DISPOSITION, &disposition),
        ],
        body,
    )
        .into_response())
}

impl Place {
    fn in_book(self, book: String) -> PositionQuery {
        let Place {
            fen,
            moves,
            variety,
            top_games,
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        } = self;
        let filter = FilterText {
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        };
        PositionQuery {
            book,
            fen,
            moves,
            variety,
            filter,
            top_games,
        }
    }

    fn unfiltered(self, book: String) -> Result<PositionQuery, ApiError> {
        let refusal = || ApiError::invalid("only a position's imported games can be filtered");
        Some(self.in_book(book))
            .filter(|query| query.filter.is_empty())
            .ok_or_else(refusal)
    }
}
