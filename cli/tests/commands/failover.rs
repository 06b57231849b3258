//! Coordinators that share a PostgreSQL database.

use std::{io::Write, process::Stdio};

use serde_json::Value;

use crate::{
    database::Database,
    fleet::Fleet,
    ports,
    support::{Server, User, eventually},
};

struct Coordinator {
    server: Server,
    machine: User,
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_reads_and_refuses_to_write() {
    let database = Database::start();
    let user = User::new();
    let store = format!("--store {}", database.url());
    user.text(&format!("evolve --games 10 --nodes 40 --cores 1 {store}"));
    let [leader, standby] = [(); 2].map(|()| Coordinator::start(&database));
    assert!(leader.leads() && !standby.leads());
    assert_eq!(standby.get("/healthz").0, 200);
    assert!(standby.get("/metrics").1.contains("\nevobook_leader 0\n"));
    for path in [
        "/masters",
        "/api/v1/books/main",
        "/api/v1/campaigns/1",
        "/api/v1/campaigns/1/pgn",
    ] {
        assert_eq!(standby.get(path), (200, leader.get(path).1), "{path}");
    }
    assert_eq!(user.json(&format!("book stats {store}"))["games"], 10);

    // The second time round the name is known, so the ledger does not change.
    for verb in ["create", "replace"] {
        let remote = format!(
            "--server {} --token {}",
            standby.server.url,
            leader
                .machine
                .text(&format!("token {verb} ann --role admin"))
                .trim()
        );
        assert_eq!(
            user.json(&format!("token list {remote}"))["tokens"][0]["name"],
            "ann"
        );
        for write in [
            "token create bob",
            "evolve --detach",
            "check",
            "backup file",
        ] {
            user.is_refused(&format!("{write} {remote}"), "standing by");
        }
        leader.machine.text("token revoke ann");
        user.is_refused(&format!("token list {remote}"), "revoked");
    }
    user.is_refused(&format!("token create bob {store}"), "standing by");
    user.spawn(&format!(
        "work {} --token not-known-yet",
        standby.server.url
    ))
    .await_words("standing by");

    let urls = urls(&[&standby, &leader]);
    let token = leader.machine.token("eve --role author");
    user.write("games.pgn", "1. e4 e5 1-0\n");
    user.text(&format!(
        "book import games.pgn --book masters --server {urls} --token {token}"
    ));
    user.text(&format!(
        "evolve --games 4 --cores 1 --server {urls} --token {token}"
    ));
    eventually("the standby's pages", || {
        standby
            .get("/api/v1/campaigns/2")
            .1
            .contains("finished")
            .then_some(())
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_killed_or_stopped_leader_is_replaced() {
    let database = Database::start();
    let ([first, second], mut fleet) = start_cluster(&database);
    fleet.start_match();
    first.server.process.signal("KILL");
    second.takes_over("a kill");
    fleet.await_games_by("ann");

    let first = first.restarted(&database);
    assert!(!first.leads());
    fleet.start_match();
    second.server.process.signal("TERM");
    first.takes_over("a stop");
    second.server.process.wait().expect(0);
    fleet.assert_exact();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_paused_leader_is_replaced_and_stands_by_when_it_wakes() {
    let database = Database::start();
    let ([first, second], mut fleet) = start_cluster(&database);
    fleet.start_match();
    first.server.process.signal("STOP");
    second.takes_over("a pause");
    first.server.process.signal("CONT");
    assert!(!first.leads());
    fleet.await_games_by("ann");

    // A lock on the table holds the leader inside a write, after it has checked its term.
    fleet.start_match();
    let mut psql = database
        .command("psql")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut input = psql.stdin.take().unwrap();
    writeln!(input, "BEGIN; LOCK evobook_data IN SHARE MODE;").unwrap();
    let await_session = |state: &str| {
        let query = format!(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'evobook' AND {state}"
        );
        eventually(state, || (database.sql(&query) == "1").then_some(()));
    };
    await_session("wait_event = 'relation'");
    second.server.process.signal("STOP");
    drop(input);
    assert!(psql.wait().unwrap().success());
    await_session("state = 'idle in transaction' AND backend_xid IS NOT NULL");
    first.takes_over("a pause within a transaction");

    let games = || first.machine.json("book stats")["games"].as_u64();
    let before = games();
    eventually("the workers to leave the paused leader", || {
        (games() > before).then_some(())
    });
    second.server.process.signal("CONT");
    fleet.assert_exact();
    assert!(first.leads() && !second.leads());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn coordinators_outlive_a_crash_of_the_database() {
    let database = Database::start();
    let (coordinators, mut fleet) = start_cluster(&database);
    fleet.start_match();
    database.crash();
    eventually("the leader to step down", || {
        (!coordinators[0].leads()).then_some(())
    });
    assert!(
        coordinators
            .iter()
            .all(|each| each.get("/healthz").0 == 200)
    );
    database.resume();
    eventually("a leader", || coordinators.iter().find(|each| each.leads()));
    fleet.await_games_by("ann");
    fleet.assert_exact();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_backup_moves_a_cluster_between_sled_and_postgres() {
    let database = Database::start();
    let user = User::new();
    let store = format!("--store {}", database.url());
    let contents = |flags: &str| -> [Value; 4] {
        user.text(&format!("check {flags}"));
        let ask = |line: &str| user.json(&format!("{line} {flags}"));
        [
            ask("book stats")["digest"].clone(),
            ask("book query"),
            ask("token list"),
            ask("contributor list"),
        ]
    };
    user.write("games.pgn", "1. e4 e5 1-0\n\n1. d4 d5 1/2-1/2\n");
    user.text("book import games.pgn");
    user.text("evolve --games 20 --nodes 40 --cores 1");
    user.token("ann");
    user.text("backup sled.evobook");
    user.text(&format!("restore sled.evobook {store}"));
    assert_eq!(contents(&store), contents(""));
    user.is_refused(&format!("restore sled.evobook {store}"), "never overwrites");

    let coordinator = Coordinator::start(&database);
    user.is_refused(&format!("restore sled.evobook {store}"), "stop them");
    coordinator.machine.text("evolve --games 10 --cores 1");
    coordinator.server.process.signal("TERM");
    coordinator.server.process.wait().expect(0);
    user.text(&format!("backup postgres.evobook {store}"));
    user.text("restore postgres.evobook --data again");
    assert_eq!(contents("--data again"), contents(&store));
    assert_ne!(contents("--data again")[0], contents("")[0]);
}

impl Coordinator {
    fn start(database: &Database) -> Coordinator {
        let machine = User::new();
        let address = format!("127.0.0.1:{}", ports::reserve());
        Coordinator {
            server: machine.serve_at(&address, &format!("--store {}", database.url())),
            machine,
        }
    }

    fn restarted(self, database: &Database) -> Coordinator {
        self.server.process.wait();
        let address = self.server.url.trim_start_matches("http://");
        let server = self
            .machine
            .serve_at(address, &format!("--store {}", database.url()));
        Coordinator {
            server,
            machine: self.machine,
        }
    }

    fn leads(&self) -> bool {
        self.get("/readyz").0 == 200
    }

    fn takes_over(&self, after: &str) {
        eventually(&format!("a takeover after {after}"), || {
            self.leads().then_some(())
        });
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.server.get(path)
    }
}

/// The first coordinator leads.
fn start_cluster(database: &Database) -> ([Coordinator; 2], Fleet) {
    let operator = User::new();
    let token = operator.token(&format!("operator --role admin --store {}", database.url()));
    let [first, second] = [(); 2].map(|()| Coordinator::start(database));
    assert!(first.leads());
    let mut fleet = Fleet::new(
        operator,
        format!("--server {} --token {token}", urls(&[&second, &first])),
    );
    fleet.hire("ann", User::new(), &urls(&[&first, &second]));
    fleet.hire("bob", User::new(), &urls(&[&second, &first]));
    ([first, second], fleet)
}

fn urls(coordinators: &[&Coordinator]) -> String {
    Vec::from_iter(coordinators.iter().map(|each| each.server.url.as_str())).join(",")
}
