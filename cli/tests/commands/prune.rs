//! Old games and unused blobs go, and every answer stays.

use std::{
    collections::HashSet,
    fs,
    sync::{Arc, Mutex},
};

use evobook_book::Summary;
use evobook_book_store::{Batch, MemoryStore, Reader, ReadsThrough, Space, Store, StoreError};
use evobook_campaigns::GameRef;
use evobook_coordinator::{Config, Coordinator};
use evobook_game::slice::Layer;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    strangers::{Stranger, made_up},
    support::{Process, Server, User, eventually, games_in, list},
};

const PRUNE: &str = "prune --older-than 0s --yes";
const MATCH: &str = "match builtin builtin,nodes=10 --nodes 30 --seed 1";

/// Three campaigns: a book learned against an imported one, a match that feeds a book, and a passed test.
fn play(user: &User, flags: &str) {
    user.write("games.pgn", "1. e4 e5 1-0\n\n1. d4 d5 1/2-1/2\n");
    user.text(&format!("book import games.pgn --book imported {flags}"));
    for line in [
        "evolve --games 8 --nodes 30 --against builtin,name=rival,book=imported",
        &format!("{MATCH} --games 6 --into-book fed"),
        "test builtin,nodes=200 builtin,nodes=5 --sprt 0,200 --seed 1",
    ] {
        user.text(&format!("{line} --cores 1 {flags}"));
    }
}

/// All that a prune must leave as it is, apart from what changes by itself.
fn answers(user: &User, flags: &str) -> Value {
    let ask = |line: &str| user.json(&format!("{line} {flags}"));
    let mut campaigns = ask("campaign list")["campaigns"].take();
    let check = ask("check");
    for campaign in campaigns.as_array_mut().unwrap() {
        campaign["games_per_second"].take();
    }
    let credit = list(&ask("contributor list")["contributors"])
        .iter()
        .map(|each| {
            json!([
                each["name"],
                each["games"],
                each["searches"],
                each["standing"]
            ])
        })
        .collect::<Value>();
    json!([
        ask("book list"),
        ask("book query"),
        campaigns,
        credit,
        check["games"]
    ])
}

fn bytes_in_segments(user: &User) -> u64 {
    let files = fs::read_dir(user.path("data/sled"))
        .unwrap()
        .map(Result::unwrap);
    let segments = files.filter(|file| file.file_name().to_string_lossy().starts_with("values"));
    segments
        .filter_map(|file| file.metadata().ok())
        .map(|found| found.len())
        .sum()
}

#[test]
fn answers_stay_through_a_prune_a_backup_and_a_rebuild() {
    let user = User::new();
    play(&user, "");
    let before = answers(&user, "");
    assert_eq!(user.json("prune --older-than 1d")["games"], 0);
    assert_eq!(games_in(&user.text("campaign pgn 2")).len(), 6);

    let pruned = user.run(&format!("{PRUNE} --json")).expect(0);
    assert!(
        pruned.stderr.contains("can then no longer be viewed"),
        "{pruned:#?}"
    );
    assert_eq!(pruned.json()["games"], user.json("check")["games"]);
    assert_eq!(answers(&user, ""), before);
    assert_eq!(user.json(PRUNE)["games"], 0);

    user.text("backup saved");
    user.text("restore saved --data again");
    assert_eq!(answers(&user, "--data again"), before);
    user.is_refused("restore saved", "there is data here already");
    user.text("book rebuild");
    assert_eq!(answers(&user, ""), before);

    // The book's opponent plays from a blob that only pruned games have used.
    assert_eq!(
        user.json("evolve --games 6 --cores 1 --data again")["id"],
        "4"
    );
    assert_eq!(user.json(&format!("{PRUNE} --data again"))["games"], 6);
    assert_eq!(user.json("book stats --data again")["games"], 14);
    user.text("check --data again");
}

/// `bytes` measures the store.
fn room_comes_back_while_play_goes_on(user: &User, flags: &str, bytes: impl Fn() -> u64) {
    let _server = user.serve(&format!("--cores 1 {flags}"));
    user.text(&format!("{MATCH} --games 300"));
    let full = bytes();
    let freed = user.json(PRUNE)["freed_bytes"].as_u64().unwrap();
    assert!(
        freed > full / 2 && bytes() < full / 2,
        "{freed} of {full} freed, and {} left",
        bytes()
    );

    user.text("evolve --forever --nodes 30 --detach");
    eventually("games to prune", || {
        (user.json(PRUNE)["games"] != 0).then_some(())
    });
    user.await_games_beyond(user.await_games_beyond(0));
    let games = user.json("campaign stop")["games"].as_u64().unwrap();
    assert_eq!(
        [
            &user.json("book stats")["games"],
            &user.json("check")["games"]
        ],
        [games, games + 300]
    );
}

#[test]
fn a_folder_shrinks() {
    let user = User::new();
    room_comes_back_while_play_goes_on(&user, "", || bytes_in_segments(&user));
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_database_shrinks() {
    let database = crate::database::Database::start();
    let bytes = || {
        database
            .sql("SELECT sum(pg_column_size(d.*)) FROM evobook_data d")
            .parse()
            .unwrap()
    };
    room_comes_back_while_play_goes_on(&User::new(), &format!("--store {}", database.url()), bytes);
}

#[test]
fn a_pruned_game_says_so_wherever_it_is_asked_for() {
    let user = User::new();
    let server = user.serve("");
    user.text(&format!("{MATCH} --games 4 --into-book main --cores 1"));
    let game: GameRef =
        serde_json::from_value(user.json("campaign show")["recent_games"][0].take()).unwrap();
    let gone = [
        format!("/games/{game}"),
        format!("/masters/pgn/{game}"),
        "/api/v1/campaigns/1/pgn".into(),
    ];
    for path in gone.iter() {
        assert_eq!(server.get(path).0, 200, "{path}");
    }
    user.text(PRUNE);
    for path in gone {
        let (status, text) = server.get(&path);
        assert!(
            status == 404 && text.contains("pruned"),
            "{path}: {status} {text}"
        );
    }
    user.is_refused("campaign pgn 1", "pruned");
    assert!(
        server
            .get("/campaigns/1")
            .1
            .contains("has pruned its older games")
    );
    for path in ["/", "/book", "/masters", "/campaigns", "/contributors"] {
        let (status, text) = server.get(path);
        assert!(
            status == 200 && !text.contains(&format!("/games/{game}")),
            "{path}: {status} {text}"
        );
    }
}

/// Four games. The server and the worker run for as long as the result is kept.
fn evolve_on_veras_worker(operator: &User) -> (Server, Process) {
    let server = operator.serve("--cores 0");
    let worker = operator.spawn(&format!(
        "work {} --cores 1 --token {}",
        server.url,
        operator.token("vera")
    ));
    operator.text("contributor trust vera");
    operator.text("evolve --games 4 --nodes 30");
    (server, worker)
}

#[test]
fn an_exclusion_reaches_back_to_the_prune_and_says_so() {
    let operator = User::new();
    let _running = evolve_on_veras_worker(&operator);
    operator.text(PRUNE);
    let early = operator.digest();
    operator.text("evolve --games 6");
    let whole = operator.digest();

    assert!(
        operator
            .run("contributor exclude vera")
            .expect(0)
            .stderr
            .contains("pruned")
    );
    assert_eq!(
        [&operator.json("book stats")["games"], &operator.digest()],
        [&json!(4), &early]
    );
    operator.text("backup saved");
    operator.text("restore saved --data again");
    assert_eq!(operator.json("book stats --data again")["digest"], early);
    operator.text("check");
    operator.text("contributor restore vera");
    assert_eq!(operator.digest(), whole);
    operator.text("check");
}

#[test]
fn an_excluded_contributors_games_outlast_a_prune() {
    let operator = User::new();
    let _running = evolve_on_veras_worker(&operator);
    let whole = operator.digest();
    operator.text("contributor exclude vera");
    let held = operator.json(PRUNE);
    let cause = held["held_back_by"].as_str().unwrap_or_default();
    assert!(held["games"] == 0 && cause.contains("vera"), "{held}");
    operator.text("contributor restore vera");
    assert_eq!(operator.digest(), whole);
    assert_eq!(operator.json(PRUNE)["games"], 4);
}

#[test]
fn training_data_stays_until_it_is_in_a_file() {
    let user = User::new();
    let _server = user.serve("--cores 1");
    let selfplay = "selfplay --nodes 10 --games 2 --max-moves 2";
    user.text(&format!("{selfplay} --out saved.pgn"));
    for id in [2, 3] {
        user.text(&format!("{selfplay} --detach"));
        user.text(&format!("campaign wait {id}"));
    }
    let held = user.json(PRUNE);
    let cause = held["held_back_by"].as_str().unwrap_or_default();
    assert!(held["games"] == 2 && cause.contains("export 2"), "{held}");

    user.text("campaign export 2 --out second.pgn");
    user.text("check --repair");
    assert_eq!(games_in(&user.read("second.pgn")).len(), 2);
    assert_eq!(user.json(PRUNE)["games"], 2);
    assert_eq!(user.json(PRUNE)["games"], 0);
    assert_eq!(
        user.json(&format!("{PRUNE} --drop-training-data"))["games"],
        2
    );
}

#[test]
fn a_campaign_that_awaits_approval_holds_nothing_back() {
    let user = User::new();
    let server = user.serve("--cores 1");
    let token = user.token("guest --role submitter");
    user.text(&format!(
        "{MATCH} --games 4 --detach --server {} --token {token}",
        server.url
    ));
    user.text(&format!("{MATCH} --games 2"));
    assert_eq!(user.json(PRUNE)["games"], 2);

    user.text("campaign approve 1");
    user.text("campaign wait 1");
    let saved = user.run("campaign pgn 1").expect(0);
    assert_eq!((games_in(&saved.stdout).len(), &*saved.stderr), (4, ""));
    user.text("check");
}

#[test]
fn an_open_campaign_keeps_its_games_and_its_files() {
    let user = User::new();
    user.text(&format!("{MATCH} --games 2"));
    user.write("two.pgn", "1. e4 e5 *\n\n1. d4 d5 *\n");
    let server = user.serve("");
    user.text(&format!("{MATCH} --games 4 --openings two.pgn --detach"));
    assert!(user.text("campaign pause").contains("paused: 0 games"));
    drop(server);
    user.text(&format!("{MATCH} --games 6"));

    let held = user.json(PRUNE);
    assert_eq!(
        json!([held["games"], held["held_back_by"]]),
        json!([2, "campaign 2, which has not ended"])
    );
    assert_eq!(user.json("campaign resume 2")["games"], 4);
    assert_eq!(user.json(PRUNE)["games"], 10);
}

#[test]
fn an_open_audit_keeps_its_games_until_the_liar_is_caught() {
    let operator = User::new();
    let server = operator.serve("--cores 0");
    let mut liar = Stranger::new(&server.url, Some(&operator.token("liar")));
    operator.text("evolve --forever --nodes 30 --detach");
    let reports = liar.jobs().iter().map(made_up).collect();
    liar.sync(reports).unwrap();
    assert_ne!(operator.json("campaign stop")["games"], 0);
    let held = operator.json(PRUNE);
    assert_eq!(
        json!([held["games"], held["held_back_by"]]),
        json!([0, "an audit that waits for a worker"])
    );

    let _judge = operator.spawn(&format!(
        "work {} --cores 1 --token {}",
        server.url,
        operator.token("judge")
    ));
    operator.text("contributor trust judge");
    eventually("the recount", || {
        (operator.json("book stats")["games"] == 0).then_some(())
    });
    assert_ne!(
        operator.json(&format!("{PRUNE} --drop-excluded"))["games"],
        0
    );
    assert_eq!(operator.json("check --repair")["ok"], true);
    assert_eq!(operator.json("book stats")["games"], 0);
}

#[test]
fn a_rebuild_mends_one_book_and_a_repair_everything() {
    let user = User::new();
    play(&user, "");
    user.text(PRUNE);
    let before = answers(&user, "");
    {
        let store = user.open_store();
        let mut batch = Batch::default();
        for book in ["main", "fed"] {
            let edition = Summary::load(&store, book)
                .unwrap()
                .unwrap()
                .edition
                .to_be_bytes();
            batch.delete(
                Space::Nodes,
                store
                    .scan(Space::Nodes, &edition, &[], 1)
                    .unwrap()
                    .remove(0)
                    .0,
            );
        }
        store.commit(batch).unwrap();
    }
    let damaged = || {
        let report = user.run("check").expect(1).stdout;
        ["the book main", "the book fed"].map(|book| report.contains(book))
    };
    assert_eq!(damaged(), [true, true]);
    user.text("book rebuild --book fed");
    assert_eq!(damaged(), [true, false]);
    user.text("check --repair");
    assert_eq!(answers(&user, ""), before);
}

/// Keeps what a kill after each commit would leave.
#[derive(Default)]
struct Recorder {
    store: MemoryStore,
    states: Mutex<Vec<Arc<dyn Reader>>>,
}

impl ReadsThrough for Recorder {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&self.store)
    }
}

impl Store for Recorder {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let mut states = self.states.lock().unwrap();
        self.store.commit(batch)?;
        states.push(self.store.snapshot(&Space::ALL)?);
        Ok(())
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.store.snapshot(spaces)
    }
}

/// Runs a coordinator in this process, and gives `visit` the flags that lead to it.
pub fn with_coordinator<T>(store: Arc<dyn Store>, visit: impl FnOnce(&str) -> T) -> T {
    let runtime = Runtime::new().unwrap();
    let config = Config::new(
        store,
        ([127, 0, 0, 1], 0).into(),
        evobook_engine::IDENTITY.into(),
    );
    let coordinator = runtime
        .block_on(Coordinator::start(config, evobook_web::routes))
        .unwrap();
    let visited = visit(&format!(
        "--server {} --token={}",
        coordinator.url(),
        coordinator.admin_secret()
    ));
    runtime.block_on(coordinator.stop());
    visited
}

fn copy_of(state: &dyn Reader) -> Arc<dyn Store> {
    let copy = MemoryStore::default();
    let mut batch = Batch::default();
    for space in Space::ALL {
        for (key, value) in state.iter(space, &[], &[]).map(Result::unwrap) {
            batch.put(space, key, value);
        }
    }
    copy.commit(batch).unwrap();
    Arc::new(copy)
}

#[test]
fn a_kill_after_any_commit_loses_nothing_and_the_next_prune_finishes() {
    let user = User::new();
    let recorder = Arc::new(Recorder::default());
    let before = with_coordinator(recorder.clone(), |flags| {
        // The prune that is cut short also replaces this one's baseline.
        user.text(&format!("{MATCH} --games 2 --cores 1 {flags}"));
        user.text(&format!("{PRUNE} {flags}"));
        play(&user, flags);
        let before = answers(&user, flags);
        recorder.states.lock().unwrap().clear();
        user.text(&format!("{PRUNE} {flags}"));
        before
    });
    let sizes = |store: &dyn Reader| {
        [Space::Ledger, Space::Snapshots, Space::Blobs]
            .map(|space| store.large_sizes(space).count())
    };
    let mut states = std::mem::take(&mut *recorder.states.lock().unwrap());
    states.dedup_by_key(|state| {
        (
            sizes(&**state),
            state.scan(Space::Snapshots, &[], &[], 1).unwrap(),
        )
    });
    assert!(states.len() >= 6, "{}", states.len());
    for store in states.iter().map(|state| copy_of(&**state)) {
        with_coordinator(store.clone(), |flags| {
            assert_eq!(answers(&user, flags), before);
            user.text(&format!("backup saved {flags}"));
            user.text(&format!("{PRUNE} {flags}"));
            assert_eq!(answers(&user, flags), before);
        });
        assert_eq!(sizes(&*store)[..2], sizes(&*recorder)[..2]);
    }
}

#[test]
fn only_the_current_slice_outlives_a_books_campaigns() {
    let user = User::new();
    let recorder = Arc::new(Recorder::default());
    let blobs = |store: &dyn Reader| {
        store
            .blob_sizes()
            .map(|blob| blob.unwrap().0)
            .collect::<HashSet<_>>()
    };
    with_coordinator(recorder.clone(), |flags| {
        // A rebuilt book's slice owes nothing to the layers before it.
        let evolve = "evolve --games 6 --nodes 30 --cores 1";
        for line in [evolve, evolve, "book rebuild", evolve] {
            user.text(&format!("{line} {flags}"));
        }
        let store: &dyn Reader = &*recorder;
        let below = |&hash: &_| {
            Layer::from_bytes(&store.blob(hash).unwrap().unwrap())
                .unwrap()
                .below()
        };
        let slice = Summary::load(store, "main").unwrap().unwrap().slice;
        let layers: HashSet<_> = std::iter::successors(slice, below).collect();
        eventually("the sweep", || (blobs(store) == layers).then_some(()));
        let states = recorder.states.lock().unwrap().clone();
        assert!(
            states
                .iter()
                .any(|state| !blobs(&**state).is_subset(&layers))
        );
    });
}
