//! What one visitor can take of all that belongs to everybody.

use std::{
    io::Write,
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use evobook_api::{BookFormat, Download};
use evobook_book_store::{Batch, MemoryStore, Reader, ReadsThrough, Space, Store, StoreError};
use evobook_coordinator::Config;
use evobook_game::{Rng, notation};
use evobook_proto::v1::{Document, control_client::ControlClient};
use shakmaty::{Chess, Position};

use crate::{Pairs, Site};

const EXPORT: &str = "/api/v1/books/main/export?format=pgn";
const ONE: (&str, &str) = ("x-forwarded-for", "192.0.2.1");
const ANOTHER: (&str, &str) = ("x-forwarded-for", "192.0.2.2");

/// A store that counts the reads of its snapshots of books, and can make them slow.
struct Watched {
    store: Arc<dyn Store>,
    watch: Arc<Watch>,
}

struct WatchedSnapshot {
    snapshot: Arc<dyn Reader>,
    watch: Arc<Watch>,
}

#[derive(Default)]
struct Watch {
    reads: AtomicUsize,
    open_snapshots: AtomicUsize,
    is_slow: AtomicBool,
}

impl ReadsThrough for Watched {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.store)
    }
}

impl Store for Watched {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.store.commit(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        let store = self.store.snapshot(spaces)?;
        if spaces != Space::OF_BOOKS {
            return Ok(store);
        }
        self.watch.open_snapshots.fetch_add(1, SeqCst);
        Ok(Arc::new(WatchedSnapshot {
            snapshot: store,
            watch: self.watch.clone(),
        }))
    }
}

impl ReadsThrough for WatchedSnapshot {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        self.watch.reads.fetch_add(1, SeqCst);
        if self.watch.is_slow.load(SeqCst) {
            thread::sleep(Duration::from_millis(50));
        }
        Ok(&*self.snapshot)
    }
}

impl Drop for WatchedSnapshot {
    fn drop(&mut self) {
        self.watch.open_snapshots.fetch_sub(1, SeqCst);
    }
}

impl Watch {
    /// Waits until so many queries are under way.
    fn await_queries(&self, count: usize) {
        wait_until(|| self.open_snapshots.load(SeqCst) == count);
    }

    /// Waits until a query has found its book, and is at its real work.
    fn await_work(&self) {
        wait_until(|| self.reads.load(SeqCst) >= 5);
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        // The deadline only turns a hang into a failure.
        assert!(began.elapsed() < Duration::from_secs(180));
        thread::sleep(Duration::from_millis(1));
    }
}

fn site_with_book() -> (Site, Arc<Watch>) {
    let watch = Arc::new(Watch::default());
    let store = Watched {
        store: Arc::new(MemoryStore::default()),
        watch: watch.clone(),
    };
    let site = Site::on(Arc::new(store), false);
    import_games(&site);
    // With a Polyglot file, an export reads the store at every position. Its one entry is 1.e4.
    let entry = 0x463b_9618_1691_fc9c_031c_0001_0000_0000_u128;
    import(&site, "a.bin", &entry.to_be_bytes());
    watch.await_queries(0);
    (site, watch)
}

/// Random games that all begin with 1.e4.
fn import_games(site: &Site) {
    let mut rng = Rng::new(1);
    let mut games = String::new();
    for _ in 0..30 {
        let mut position = Chess::default();
        let mut line = notation::parse_moves(&position, "e4").unwrap();
        while line.len() < 16 {
            position.play_unchecked(line[line.len() - 1]);
            let legal = position.legal_moves();
            let Some(&next) = legal.get(rng.below(legal.len().max(1) as u64) as usize) else {
                break;
            };
            line.push(next);
        }
        games += &format!("{} 1/2-1/2\n\n", notation::line(&Chess::default(), &line));
    }
    import(site, "a.pgn", games.as_bytes());
}

fn import(site: &Site, name: &str, file: &[u8]) {
    let head = format!(
        "--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n"
    );
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let token = format!("Bearer {}", site.coordinator.admin_secret());
    agent
        .post(format!("{}/book/import", site.coordinator.url()))
        .header("authorization", token)
        .header("content-type", "multipart/form-data; boundary=cut")
        .send([head.as_bytes(), file, b"\r\n--cut--\r\n"].concat())
        .unwrap();
}

/// The request is under way for as long as the socket is kept.
fn begin(site: &Site, path: &str, (name, value): (&str, &str)) -> TcpStream {
    let address = site.coordinator.url().trim_start_matches("http://");
    let mut socket = TcpStream::connect(address).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n{name}: {value}\r\n\r\n");
    socket.write_all(request.as_bytes()).unwrap();
    socket
}

/// Sends four bursts at once, and does not wait for answers between them.
fn is_ever_limited(site: &Site, headers: Pairs) -> bool {
    let address = site.coordinator.url().trim_start_matches("http://");
    let mut request = format!("HEAD /api/v1/none HTTP/1.1\r\nHost: {address}\r\n");
    for (name, value) in headers {
        request += &format!("{name}: {value}\r\n");
    }
    let requests = format!("{request}\r\n").repeat(2_000) + &request + "Connection: close\r\n\r\n";
    let socket = TcpStream::connect(address).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| (&socket).write_all(requests.as_bytes()).unwrap());
        let answers = std::io::read_to_string(&socket).unwrap();
        answers.contains("HTTP/1.1 429")
    })
}

#[test]
fn a_reader_behind_a_proxy_has_a_limit_of_its_own() {
    let site = Site::start(false);
    assert!(is_ever_limited(&site, &[ONE]));
    assert_eq!(site.send("GET", "/", &[ANOTHER], &[]).status, 200);
    assert!(!is_ever_limited(&site, &[]));

    let store = Arc::new(MemoryStore::default());
    let mut config = Config::new(store, ([127, 0, 0, 1], 0).into(), "test".into());
    config.allow_plaintext = true;
    assert!(is_ever_limited(&Site::with(config), &[]));
}

#[test]
fn work_stops_when_its_asker_leaves() {
    let (site, watch) = site_with_book();
    let reads_of_all = |path: &str| {
        watch.is_slow.store(false, SeqCst);
        watch.reads.store(0, SeqCst);
        assert_eq!(site.get(path).status, 200, "{path}");
        watch.await_queries(0);
        watch.is_slow.store(true, SeqCst);
        watch.reads.swap(0, SeqCst)
    };
    let assert_stops_early = |path: &str, all: usize| {
        while watch.open_snapshots.load(SeqCst) > 0 {
            let reads = watch.reads.load(SeqCst);
            assert!(reads < all / 2, "{path} went on for {reads} of {all} reads");
            thread::sleep(Duration::from_millis(1));
        }
    };
    for path in [
        EXPORT,
        "/api/v1/books/main/export?format=epd",
        "/api/v1/books/main/repertoire?color=white",
        "/book/drill?color=white",
    ] {
        let all = reads_of_all(path);
        let socket = begin(&site, path, ONE);
        watch.await_work();
        drop(socket);
        assert_stops_early(path, all);
    }

    let all = reads_of_all(EXPORT);
    let download = Download::Book {
        book: "main".into(),
        format: BookFormat::Pgn,
        variety: None,
    };
    let json = serde_json::to_string(&download).unwrap();
    site.runtime.block_on(async {
        let connection = evobook_proto::connect(site.coordinator.url(), None, None).unwrap();
        let chunks = ControlClient::new(connection)
            .download(Document::of(json))
            .await;
        watch.await_work();
        drop(chunks.unwrap());
    });
    assert_stops_early("gRPC", all);
}

#[test]
fn one_address_gets_only_its_share_of_downloads_and_threads() {
    let (site, watch) = site_with_book();
    watch.is_slow.store(true, SeqCst);
    let mut sockets = vec![begin(&site, EXPORT, ONE), begin(&site, EXPORT, ONE)];
    watch.await_queries(2);
    let missing = "/api/v1/campaigns/1/pgn";
    assert_eq!(site.send("GET", missing, &[ONE], &[]).status, 429);
    assert_eq!(site.send("GET", missing, &[ANOTHER], &[]).status, 404);

    for _ in 0..10 {
        sockets.push(begin(&site, "/book/drill?color=white", ONE));
    }
    watch.await_queries(4);
    let other = site.send("GET", "/api/v1/books/main", &[ANOTHER], &[]);
    assert_eq!(other.status, 200);
    watch.await_queries(4);
}

#[test]
fn a_room_for_drills_that_was_filled_takes_new_visitors() {
    let card = r#"{"was_wrong":false,"due":0,"last_review":0,"stability":1,"difficulty":1,"reps":1,"lapses":0,"state":1}"#;
    let mut batch = Batch::default();
    for number in 0..200_000_u128 {
        let learner = (number / 100).to_be_bytes();
        let key = [&[0][..], &learner, &number.to_be_bytes(), &[0, 1]].concat();
        batch.put(Space::Drills, key, card);
    }
    let store = Arc::new(MemoryStore::default());
    store.commit(batch).unwrap();
    let site = Site::on(store, false);
    import_games(&site);

    let drill = "/book/drill?color=white&lines=1";
    let answered = site.send("POST", drill, &[ANOTHER], &[("answer", "d4")]);
    assert_eq!(answered.status, 303, "{}", answered.text);
    let cookie = answered.header("set-cookie").split(';').next().unwrap();
    let page = site.send("GET", drill, &[("cookie", cookie)], &[]);
    assert!(page.text.contains("You missed this one last time."));
}

#[test]
fn one_address_gets_only_its_share_of_the_open_searches() {
    let store = Arc::new(MemoryStore::default());
    let mut config = Config::new(store, ([127, 0, 0, 1], 0).into(), "test".into());
    config.allow_requests = true;
    let site = Site::with(config);
    let ask = |address, moves: &str| {
        let path = format!("/book/grow?moves={moves}");
        site.send("POST", &path, &[address], &[]).status
    };
    let answers = ["e4", "d4", "c4"].map(|moves| ask(ONE, moves));
    assert_eq!(answers, [303, 303, 429]);
    assert_eq!(ask(ANOTHER, "f4"), 303);
    site.as_admin("POST", "/campaigns/1/stop", &[]);
    assert_eq!(ask(ONE, "c4"), 303);
}
