//! The gRPC services: they unwrap a message, ask the [`Services`] and wrap its answer.

use std::{pin::Pin, sync::Arc};

use evobook_api::{ApiError, MAX_BLOB_BYTES, PositionQuery, Role};
use evobook_proto::{
    CHUNK_BYTES, FILE_DESCRIPTOR_SET, MAX_MESSAGE_BYTES, check_protocol, hash_from_wire,
    v1::{
        self,
        books_server::{Books, BooksServer},
        control_server::{Control, ControlServer},
        work_server::{Work, WorkServer},
    },
};
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming, service::Routes};

use crate::{
    services::{Services, Visitor, blocking},
    settings::Peer,
};

type Reply<T> = Result<Response<T>, Status>;
type ChunkStream = Pin<Box<dyn Stream<Item = Result<v1::Chunk, Status>> + Send>>;

#[derive(Clone)]
struct Grpc(Arc<Services>);

pub fn routes(services: &Arc<Services>) -> axum::Router {
    let grpc = Grpc(services.clone());
    let (health, health_service) = tonic_health::server::health_reporter();

    let leadership = services.leadership.clone();
    tokio::spawn(async move {
        if leadership.is_leader() {
            health.set_serving::<WorkServer<Grpc>>().await;
        }
        leadership.ended().await;
        health.set_not_serving::<WorkServer<Grpc>>().await;
        if !leadership.is_healthy() {
            health
                .set_service_status("", tonic_health::ServingStatus::NotServing)
                .await;
        }
    });
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors come from the build";
    Routes::new(WorkServer::new(grpc.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(ControlServer::new(grpc.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(BooksServer::new(grpc).max_decoding_message_size(64 << 10))
        .add_service(health_service)
        .add_service(reflection().build_v1().expect(valid))
        .add_service(reflection().build_v1alpha().expect(valid))
        .prepare()
        .into_axum_router()
}

impl Grpc {
    fn visitor<T>(&self, request: &Request<T>) -> Visitor {
        let peer: &Peer = request
            .extensions()
            .get()
            .expect("the listener marks every request");
        let token = request
            .metadata()
            .get("authorization")
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        self.0.access.visitor(peer, token)
    }

    /// A command whose token is no good would otherwise be shown a cluster without its owner's books.
    fn commander<T>(&self, request: &Request<T>) -> Result<Visitor, ApiError> {
        let visitor = self.visitor(request);
        if request.metadata().contains_key("authorization") {
            visitor.with_role(Role::Worker)?;
        }
        Ok(visitor)
    }
}

#[tonic::async_trait]
impl Work for Grpc {
    type FetchBlobStream = ChunkStream;

    async fn sync(&self, request: Request<v1::SyncRequest>) -> Reply<v1::SyncReply> {
        let caller = self.0.access.allow_worker(&self.visitor(&request))?;
        let reply = self.0.work.sync(caller, request.into_inner()).await?;
        Ok(Response::new(reply))
    }

    async fn fetch_blob(&self, request: Request<v1::FetchBlobRequest>) -> Reply<ChunkStream> {
        let caller = self.0.access.allow_worker(&self.visitor(&request))?;
        let chunks = self
            .0
            .blobs
            .fetch_for(
                caller,
                hash_from_wire(&request.get_ref().hash)?,
                request.get_ref().offset,
            )
            .await?;
        Ok(Response::new(Box::pin(
            chunks.map(|data| Ok(v1::Chunk { data: data? })),
        )))
    }

    async fn register(&self, request: Request<v1::RegisterRequest>) -> Reply<v1::RegisterReply> {
        check_protocol(request.get_ref().protocol)?;
        let created = self
            .0
            .access
            .register(&self.visitor(&request), &request.get_ref().name)
            .await?;
        Ok(Response::new(v1::RegisterReply {
            contributor: created.name,
            token: created.token.unwrap_or_default(),
        }))
    }
}

#[tonic::async_trait]
impl Control for Grpc {
    type DownloadStream = ChunkStream;

    async fn call(&self, request: Request<v1::Document>) -> Reply<v1::Document> {
        check_protocol(request.get_ref().protocol)?;
        self.0.leadership.catch_up().await?;
        let json = self
            .0
            .call(&self.commander(&request)?, parse(&request.get_ref().json)?)
            .await?;
        Ok(Response::new(v1::Document::of(json)))
    }

    async fn download(&self, request: Request<v1::Document>) -> Reply<ChunkStream> {
        check_protocol(request.get_ref().protocol)?;
        self.0.leadership.catch_up().await?;
        let chunks = self
            .0
            .download(&self.commander(&request)?, parse(&request.get_ref().json)?)
            .await?;
        Ok(Response::new(Box::pin(
            chunks.map(|data| Ok(v1::Chunk { data: data? })),
        )))
    }

    async fn put_blob(&self, request: Request<Streaming<v1::Chunk>>) -> Reply<v1::PutBlobReply> {
        self.0.leadership.catch_up().await?;
        let visitor = self.visitor(&request);
        let caller = visitor.with_role(Role::Submitter)?;
        let _turn = self.0.access.take_turn(&visitor).await;
        let mut chunks = request.into_inner();
        let mut content = Vec::with_capacity(CHUNK_BYTES);
        while let Some(chunk) = chunks.message().await? {
            if content.len() + chunk.data.len() > MAX_BLOB_BYTES {
                return Err(ApiError::invalid(
                    "a file above 64 MiB comes in pieces: upgrade the evobook command",
                )
                .into());
            }
            content.extend(chunk.data);
        }
        let hash = self.0.blobs.upload(&caller, content).await?;
        Ok(Response::new(v1::PutBlobReply {
            hash: hash.0.into(),
        }))
    }

    async fn put_pages(&self, request: Request<v1::Pages>) -> Reply<v1::PutPagesReply> {
        self.0.leadership.catch_up().await?;
        self.visitor(&request).with_role(Role::Author)?;
        let v1::Pages { run, pages } = request.into_inner();
        let run = parse(&run)?;
        self.0
            .read(move |services| services.sources.put_blocks(run, &pages))
            .await?;
        Ok(Response::new(v1::PutPagesReply {}))
    }
}

#[tonic::async_trait]
impl Books for Grpc {
    async fn query(&self, request: Request<v1::QueryRequest>) -> Reply<v1::QueryReply> {
        let visitor = self.visitor(&request);
        self.0.access.allow_reading(&visitor)?;
        let _turn = self.0.access.take_turn(&visitor).await;
        let v1::QueryRequest { book, fen, moves } = request.into_inner();
        let books = self.0.scope(&visitor).books;
        let view = blocking(move || {
            books.position(&PositionQuery {
                book,
                fen,
                moves,
                ..Default::default()
            })
        })
        .await?;
        let (eco, opening) = view
            .opening
            .map(|found| (found.eco, found.name))
            .unwrap_or_default();
        let moves = view.moves.into_iter().map(|found| v1::BookMove {
            uci: found.uci,
            san: found.san,
            white: found.wdl.white,
            draws: found.wdl.draws,
            black: found.wdl.black,
            weight: found.weight,
            score: found.score,
            score95: found.score95,
            search_centipawns: found.search.map(|score| score.centipawns()),
            value: found.value,
        });
        let evobook_game::Wdl {
            white,
            draws,
            black,
        } = view.wdl;
        Ok(Response::new(v1::QueryReply {
            fen: view.fen,
            eco,
            opening,
            white,
            draws,
            black,
            moves: moves.collect(),
            main_line: view.main_line,
        }))
    }
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, Status> {
    serde_json::from_str(json).map_err(|error| {
        let version = env!("CARGO_PKG_VERSION");
        Status::failed_precondition(format!(
            "the coordinator cannot read this request ({error}): install its release, evobook {version}"
        ))
    })
}
