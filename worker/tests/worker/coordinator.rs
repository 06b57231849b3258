//! A stand-in for the coordinator, on loopback.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    vec,
};

use evobook_game::{Hash, job::Task};
use evobook_proto::{
    Job, Receipt, Report, SyncReply, SyncRequest,
    v1::{
        self,
        work_server::{Work, WorkServer},
    },
};
use tokio::{net::TcpListener, runtime::Runtime};
use tokio_stream::wrappers::TcpListenerStream;
use tonic::{Request, Response, Status, transport::Server};
use uuid::Uuid;

pub const TOKEN: &str = "open-sesame";

pub struct Coordinator {
    pub url: String,
    pub runtime: Runtime,
    desk: Arc<Mutex<Desk>>,
}

#[derive(Default)]
pub struct Desk {
    pub unleased: VecDeque<Job>,
    pub blobs: HashMap<Hash, Vec<u8>>,
    pub cancelled: Vec<Uuid>,
    pub is_down: bool,
    pub reports: Vec<Report>,
    pub last_request: SyncRequest,
    pub downloads: usize,
}

struct Service(Arc<Mutex<Desk>>);

impl Coordinator {
    pub fn start() -> Coordinator {
        let runtime = Runtime::new().unwrap();
        let desk = Arc::<Mutex<Desk>>::default();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = listener.local_addr().unwrap().to_string();
        let service = WorkServer::new(Service(desk.clone()));
        runtime.spawn(async {
            Server::builder()
                .serve_with_incoming(service, TcpListenerStream::new(listener))
                .await
        });
        Coordinator { url, runtime, desk }
    }

    pub fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap()
    }

    pub fn add(&self, task: Task, expected_millis: u32) -> Uuid {
        let id = Uuid::new_v4();
        self.desk().unleased.push_back(Job {
            needs_new_processes: false,
            id,
            ticket: id.into(),
            task,
            expected_millis,
        });
        id
    }

    pub fn add_blob(&self, content: Vec<u8>) -> Hash {
        let hash = Hash::of(&content);
        self.desk().blobs.insert(hash, content);
        hash
    }
}

#[tonic::async_trait]
impl Work for Service {
    type FetchBlobStream = tokio_stream::Iter<vec::IntoIter<tonic::Result<v1::Chunk>>>;

    async fn sync(
        &self,
        request: Request<v1::SyncRequest>,
    ) -> tonic::Result<Response<v1::SyncReply>> {
        if request
            .metadata()
            .get("authorization")
            .is_none_or(|given| *given != format!("Bearer {TOKEN}"))
        {
            return Err(Status::unauthenticated("unknown token"));
        }
        let request = SyncRequest::try_from(request.into_inner())?;
        let mut desk = self.0.lock().unwrap();
        desk.last_request = request.clone();
        if desk.is_down {
            return Err(Status::unavailable("the disk is full"));
        }
        let wanted = if request.idle_cores > 0 || request.wanted_millis > 0 {
            8
        } else {
            0
        };
        let count = desk.unleased.len().min(wanted);
        let jobs: Vec<_> = desk.unleased.drain(..count).collect();
        let receipts = vec![Receipt::Accepted; request.reports.len()];
        desk.reports.extend(request.reports);
        let reply = SyncReply {
            receipts,
            idle_reason: if jobs.is_empty() { "no campaign" } else { "" }.to_owned(),
            jobs,
            cancelled: desk.cancelled.clone(),
            contributor: "tester".to_owned(),
            contributed_games: 1_000 + desk.reports.len() as u64,
            other_sources: Vec::new(),
            pause_millis: 0,
        };
        Ok(Response::new(reply.into()))
    }

    async fn fetch_blob(
        &self,
        request: Request<v1::FetchBlobRequest>,
    ) -> tonic::Result<Response<Self::FetchBlobStream>> {
        let mut desk = self.0.lock().unwrap();
        desk.downloads += 1;
        let blob = desk
            .blobs
            .get(&evobook_proto::hash_from_wire(&request.get_ref().hash)?);
        let chunks = blob
            .ok_or_else(|| Status::not_found("no such blob"))?
            .chunks(20);
        let chunks: Vec<_> = chunks
            .map(|data| {
                Ok(v1::Chunk {
                    data: data.to_vec(),
                })
            })
            .collect();
        Ok(Response::new(tokio_stream::iter(chunks)))
    }

    async fn register(
        &self,
        request: Request<v1::RegisterRequest>,
    ) -> tonic::Result<Response<v1::RegisterReply>> {
        Ok(Response::new(v1::RegisterReply {
            contributor: request.into_inner().name,
            token: TOKEN.to_owned(),
        }))
    }
}
