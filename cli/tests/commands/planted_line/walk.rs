//! Asks a coordinator everything that it can be asked.

use std::sync::{Arc, LazyLock, OnceLock};

use evobook_api::{Download, PositionQuery, PruneReport, request::AnyRequest};
use evobook_book::archive::FilterText;
use evobook_book_store::MemoryStore;
use evobook_coordinator::{Config, Coordinator};
use evobook_game::Hash;
use evobook_proto::{
    Connection,
    v1::{
        Chunk, Document, FetchBlobRequest, QueryRequest, books_client::BooksClient,
        control_client::ControlClient, work_client::WorkClient,
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tonic::{Response, Status, Streaming};

use super::BEGINNING;
use crate::{strangers::Stranger, support::Server};

/// As the owner's, these would change what the walk is looking at. `try_to_take_it` makes them as another author's,
/// but for the last two, which give no answer.
const NOT_ASKED: [&str; 6] = [
    "StartCampaign",
    "ChangeBook",
    "EndImport",
    "NameFile",
    "PublishEngine",
    "OfferFile",
];

/// The names and ids that there are to ask for.
pub struct Known {
    pub books: Vec<&'static str>,
    pub campaigns: Vec<Value>,
    pub games: Vec<String>,
    pub blobs: Vec<Hash>,
}

pub struct Answer {
    /// The route, or the kind of request.
    pub place: String,
    pub question: String,
    /// Otherwise the body is a refusal.
    pub is_given: bool,
    pub body: Vec<u8>,
}

pub struct Walker<'a> {
    server: &'a Server,
    token: Option<&'a str>,
    known: &'a Known,
    runtime: Runtime,
    connection: Connection,
}

impl<'a> Walker<'a> {
    pub fn new(server: &'a Server, token: Option<&'a str>, known: &'a Known) -> Walker<'a> {
        let runtime = Runtime::new().unwrap();
        let connect = async { evobook_proto::connect(&server.url, token, None).unwrap() };
        Walker {
            server,
            token,
            known,
            connection: runtime.block_on(connect),
            runtime,
        }
    }

    pub fn walk(&self) -> Vec<Answer> {
        let mut answers = self.work();
        answers.extend(self.routes());
        answers.extend(self.downloads());
        answers.extend(self.requests());
        answers
    }

    fn work(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        let mut worker = Stranger::new(&self.server.url, self.token);
        if let Ok(reply) = worker.sync(Vec::new()) {
            answers.push(Answer::of("idle reason", "", Ok(reply.idle_reason.into())));
            for job in reply.jobs {
                let task = serde_json::to_vec(&job.task).unwrap();
                answers.push(Answer::of("job", "", Ok(task)));
            }
        }
        let mut client = WorkClient::new(self.connection.clone());
        for hash in &self.known.blobs {
            let request = FetchBlobRequest {
                hash: hash.0.into(),
                offset: 0,
            };
            let content = self.runtime.block_on(whole(client.fetch_blob(request)));
            answers.push(Answer::of("blob", &hash.to_string(), content));
        }
        answers
    }

    fn routes(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for route in ROUTES.iter() {
            answers.extend(self.visit("GET", route));
            answers.extend(self.visit("POST", route));
        }
        answers
    }

    fn visit(&self, method: &str, route: &str) -> Vec<Answer> {
        const NO_SUCH_METHOD: u16 = 405;
        let mut answers = Vec::new();
        for path in self.paths_of(route) {
            for fields in self.fields_for(route) {
                let address = format!("{path}?{fields}");
                let (status, body) = match method {
                    "GET" => self.server.get_bytes_as(self.token, &address),
                    _ => self.server.post_bytes_as(self.token, &path, &fields),
                };
                if status == NO_SUCH_METHOD {
                    return answers;
                }
                answers.push(Answer {
                    place: format!("{method} {route}"),
                    question: address,
                    is_given: status < 400,
                    body,
                });
            }
        }
        answers
    }

    fn paths_of(&self, route: &str) -> Vec<String> {
        let mut paths = vec![String::new()];
        for segment in route.split('/').skip(1) {
            let values: Vec<&str> = match segment {
                "{name}" if route.contains("/books/") => self.known.books.clone(),
                "{name}" => vec!["ann", "bob", "builtin"],
                "{id}" => self.campaign_ids(),
                "{game}" => self.known.games.iter().map(String::as_str).collect(),
                "{action}" => vec!["resume", "priority", "rerun", "extend", "purge"],
                "{version}" => vec!["0"],
                _ if segment.starts_with('{') => {
                    panic!("say here what {segment} may be, in {route}")
                }
                _ => vec![segment],
            };
            let mut longer = Vec::new();
            for path in &paths {
                longer.extend(values.iter().map(|value| format!("{path}/{value}")));
            }
            paths = longer;
        }
        paths
    }

    /// A route that has no book in its path may have it in a parameter. Some refuse one that they do not know.
    fn fields_for(&self, route: &str) -> Vec<String> {
        let moves = format!("moves={}", BEGINNING.replace(' ', "+"));
        let mut all = vec![String::new()];
        if route.contains("/books/") {
            all.push(moves);
            all.extend(["color=white", "format=pgn", "format=epd", "format=bin"].map(String::from));
        } else if !route.contains('{') {
            let play = "play=a2a4,h7h5,a1a3,h8h6";
            for book in &self.known.books {
                all.push(format!("book={book}&{moves}&name=ann"));
                all.push(format!("book={book}&color=white&from=a4+h5+Ra3+Rh6"));
                all.push(format!("book={book}&color=white&player=ann&{play}"));
            }
        }
        all
    }

    fn requests(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for name in variants_of::<AnyRequest>() {
            if NOT_ASKED.contains(&name.as_str()) {
                continue;
            }
            for request in self.ways_to_ask::<AnyRequest>(&name) {
                answers.push(self.call(&name, &request));
            }
        }
        let mut client = BooksClient::new(self.connection.clone());
        for &book in &self.known.books {
            let query = QueryRequest {
                book: book.into(),
                fen: String::new(),
                moves: BEGINNING.into(),
            };
            let reply = self.runtime.block_on(client.query(query));
            let body = reply.map(|reply| format!("{reply:?}").into());
            answers.push(Answer::of("Books.Query", book, body));
        }
        answers
    }

    pub fn call(&self, place: &str, request: &Value) -> Answer {
        let question = request.to_string();
        serde_json::from_str::<AnyRequest>(&question).expect(&question);
        let mut client = ControlClient::new(self.connection.clone());
        let reply = self
            .runtime
            .block_on(client.call(Document::of(question.clone())));
        let body = reply.map(|reply| reply.into_inner().json.into());
        Answer::of(place, &question, body)
    }

    fn downloads(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        let mut client = ControlClient::new(self.connection.clone());
        for name in variants_of::<Download>() {
            for download in self.ways_to_ask::<Download>(&name) {
                let question = download.to_string();
                let started = client.download(Document::of(question.clone()));
                let content = self.runtime.block_on(whole(started));
                answers.push(Answer::of(&format!("download {name}"), &question, content));
            }
        }
        answers
    }

    /// The variant with each of the arguments that fits it.
    fn ways_to_ask<T: DeserializeOwned>(&self, name: &str) -> Vec<Value> {
        let mut ways = Vec::new();
        for argument in self.arguments() {
            let way = json!({ name: argument });
            if serde_json::from_value::<T>(way.clone()).is_ok() {
                ways.push(way);
            }
        }
        assert!(
            !ways.is_empty(),
            "add an argument for {name} to `arguments`"
        );
        ways
    }

    /// A request ignores the fields that it has not, so each object here serves several.
    fn arguments(&self) -> Vec<Value> {
        let run = [0; 16];
        let also = json!({ "training_data": true, "excluded": true });
        let mut all = vec![
            Value::Null,
            json!({}),
            json!(["ann", "trust"]),
            json!({ "name": "builtin", "role": "worker", "with_stopped": true, "run": run }),
            json!({ "seconds": 0, "also": also, "plan": PruneReport::default() }),
        ];
        for &book in &self.known.books {
            let mut fields = json!(PositionQuery {
                book: book.into(),
                moves: BEGINNING.into(),
                top_games: 4,
                ..PositionQuery::default()
            });
            all.push(fields.clone());
            all.push(json!({ "position": fields, "tried": [], "asker": "Person" }));
            all.push(json!({ "position": fields, "bot": "ann", "choices": [] }));
            fields["filter"] = json!(FilterText {
                player: "ann".into(),
                ..FilterText::default()
            });
            fields["as_player"] = json!(false);
            fields["count"] = json!(2);
            fields["extent"] = json!({ "plies": 8, "moves": 8, "is_against_a_rival": false });
            fields["identities"] = json!([0]);
            fields["format"] = json!("pgn");
            all.extend([
                fields,
                json!(book),
                json!({ "book": book, "color": "white" }),
            ]);
        }
        let filter =
            json!({ "min_ply": 0, "max_centipawns": 30_000, "min_men": 0, "keeps_noisy": true });
        for id in self.campaign_ids() {
            all.extend([json!(id), json!([id, "resume"])]);
            all.push(json!({ "id": id, "games": 0, "contributor": "nobody" }));
            all.push(
                json!({ "id": id, "campaign": id, "count": 1, "format": "text", "filter": filter }),
            );
        }
        for game in &self.known.games {
            all.push(json!(game));
            if let Ok(place) = game.parse::<evobook_campaigns::GameRef>() {
                all.push(json!(place));
            }
        }
        for hash in &self.known.blobs {
            all.extend([
                json!(hash),
                json!({ "hash": hash, "bytes": 0, "pieces": [] }),
            ]);
        }
        all
    }

    fn campaign_ids(&self) -> Vec<&str> {
        let campaigns = self.known.campaigns.iter();
        campaigns
            .map(|found| found["id"].as_str().unwrap())
            .collect()
    }
}

impl Answer {
    fn of(place: &str, question: &str, body: Result<Vec<u8>, Status>) -> Answer {
        Answer {
            place: place.to_owned(),
            question: question.to_owned(),
            is_given: body.is_ok(),
            body: body.unwrap_or_else(|refusal| refusal.message().into()),
        }
    }
}

async fn whole(
    started: impl Future<Output = Result<Response<Streaming<Chunk>>, Status>>,
) -> Result<Vec<u8>, Status> {
    let mut chunks = started.await?.into_inner();
    let mut content = Vec::new();
    while let Some(chunk) = chunks.message().await? {
        content.extend(chunk.data);
    }
    Ok(content)
}

/// serde lists them when it is given another.
fn variants_of<T: DeserializeOwned>() -> Vec<String> {
    let complaint = serde_json::from_value::<T>(json!("?"))
        .err()
        .unwrap()
        .to_string();
    let (_, expected) = complaint.split_once("expected one of").unwrap();
    let quoted = expected.split('`').skip(1).step_by(2);
    quoted.map(str::to_owned).collect()
}

/// A router lists its paths only when it is printed for debugging.
static ROUTES: LazyLock<Vec<String>> = LazyLock::new(|| {
    static PRINTED: OnceLock<String> = OnceLock::new();
    let store = Arc::new(MemoryStore::default());
    let config = Config::new(
        store,
        ([127, 0, 0, 1], 0).into(),
        evobook_engine::IDENTITY.into(),
    );
    Runtime::new().unwrap().block_on(async {
        let started = Coordinator::start(config, |services| {
            let router = evobook_web::routes(services);
            PRINTED.get_or_init(|| format!("{router:?}"));
            router
        });
        started.await.unwrap().stop().await;
    });
    let (paths, _) = PRINTED
        .get()
        .unwrap()
        .split_once("fallback_router")
        .unwrap();
    let quoted = paths.split('"').skip(1).step_by(2);
    let mut routes = Vec::from_iter(
        quoted
            .filter(|text| text.starts_with('/'))
            .map(str::to_owned),
    );
    routes.sort();
    routes
});
