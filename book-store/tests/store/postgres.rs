use std::{
    fs,
    process::Command,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use evobook_book_store::{
    Batch, LockAttempt, PostgresStore, Reader, Space, Store, StoreError, WriteLock,
    store::DATA_FORMAT,
};

use crate::{contract, database::Database, end_of_upgrade, ports, put};

#[test]
#[ignore = "needs PostgreSQL"]
fn keeps_the_contract() {
    let database = Database::start();
    contract::check(&*win(&open(&database)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_leads_at_a_time() {
    let database = Database::start();
    let [first, second] = thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| open(&database)))
            .map(|opening| opening.join().unwrap())
    });
    let leader = win(&first);
    leader.commit(put("key", "first")).unwrap();
    assert!(matches!(second.try_lock(), Ok(LockAttempt::Taken)));
    assert!(matches!(
        second.commit(put("key", "standby")),
        Err(StoreError::Deposed)
    ));
    assert_eq!(value(&second), "first");

    leader.resign();
    let next = win(&second);
    assert!(!leader.is_held() && next.is_held());
    assert!(matches!(
        leader.stage(put("key", "late")),
        Err(StoreError::Deposed)
    ));
    next.commit(put("key", "second")).unwrap();
    assert_eq!(value(&first), "second");

    // Another schema is another cluster.
    database.sql("CREATE SCHEMA other");
    let other =
        PostgresStore::open(&format!("{}&options=-csearch_path%3Dother", database.url())).unwrap();
    win(&other).commit(put("key", "other")).unwrap();
    next.commit(Batch::default()).unwrap();
    assert_eq!([value(&first), value(&other)], ["second", "other"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_term_alone_stops_a_leader_whose_sessions_live() {
    let database = Database::start();
    let leader = win(&open(&database));
    leader.commit(put("key", "before")).unwrap();
    database.sql("UPDATE evobook_state SET term = term + 1");
    assert!(matches!(
        leader.commit(put("key", "after")),
        Err(StoreError::Deposed)
    ));
    assert_eq!(value(&*leader), "before");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failed_commit_leaves_nothing_and_gives_up_the_lock() {
    let database = Database::start();
    let leader = win(&open(&database));
    database.sql("ALTER TABLE evobook_data ADD CHECK (value <> 'refused')");
    let mut batch = Batch::default();
    for number in 0..5_000u16 {
        batch.put(
            Space::Nodes,
            number.to_be_bytes(),
            if number == 4_999 { "refused" } else { "fine" },
        );
    }
    assert!(matches!(leader.commit(batch), Err(StoreError::Io(_))));
    assert!(!leader.is_held());
    assert_eq!(database.sql("SELECT count(*) FROM evobook_data"), "0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_survives_a_crash_with_all_that_was_staged() {
    let database = Database::start();
    // Nothing reaches the log's file unless a commit insists.
    database.configure("synchronous_commit = off\nwal_writer_delay = 10s");
    database.crash();
    database.resume();
    let store = open(&database);
    let leader = win(&store);
    leader.stage(put("key", "staged")).unwrap();
    leader.commit(Batch::default()).unwrap();
    database.crash();
    assert!(matches!(
        store.get(Space::Meta, b"key"),
        Err(StoreError::Io(_))
    ));
    database.resume();
    assert!(leader.commit(put("key", "late")).is_err());
    assert_eq!(value(&*win(&store)), "staged");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_newer_format_is_refused_untouched() {
    let database = Database::start();
    let running = open(&database);
    database.sql("UPDATE evobook_state SET format = format + 1; DROP TABLE evobook_data");
    for refusal in [
        PostgresStore::open(&database.url()).err(),
        running.try_lock().err(),
    ] {
        assert!(matches!(refusal, Some(StoreError::TooNew(format)) if format == DATA_FORMAT + 1));
    }
    assert_eq!(
        database.sql("SELECT term, to_regclass('evobook_data') IS NULL FROM evobook_state"),
        "0|t"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_idle_leader_and_a_slow_reader_outlast_the_servers_limits() {
    let database = Database::start();
    let store = open(&database);
    database.sql("ALTER ROLE evobook SET idle_session_timeout = '1s'; ALTER ROLE evobook SET idle_in_transaction_session_timeout = '1s'");
    let leader = win(&store);
    leader.commit(put("key", "before")).unwrap();
    let snapshot = leader.snapshot(&[Space::Meta]).unwrap();
    database.sql("SELECT pg_sleep(2)");
    leader.commit(put("key", "after")).unwrap();
    assert_eq!([value(&*snapshot), value(&*leader)], ["before", "after"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_a_leader_raises_the_format_and_then_no_earlier_release_can_write() {
    let database = Database::start();
    assert_eq!(open(&database).format().unwrap(), DATA_FORMAT);
    database.sql(
        "ALTER TABLE evobook_state RENAME term TO epoch;
         ALTER TABLE evobook_state ADD fence bigint CHECK (fence = epoch);
         UPDATE evobook_state SET format = 1",
    );
    let store = open(&database);
    let state = || database.sql("SELECT *, (SELECT count(*) FROM evobook_data) FROM evobook_state");
    assert_eq!(state(), "1|0||0");
    assert!(matches!(
        store.require_upgraded(),
        Err(StoreError::NotUpgraded(1))
    ));

    // A takeover that fails at its last statement leaves nothing of the upgrade.
    database.sql("ALTER TABLE evobook_state ADD CONSTRAINT cut CHECK (epoch = 0)");
    assert!(store.try_lock().is_err());
    assert_eq!(state(), "1|0||0");
    database.sql("ALTER TABLE evobook_state DROP CONSTRAINT cut");
    win(&store).resign();
    assert_eq!(state(), format!("{DATA_FORMAT}|1|1"));

    // Formats 1 and 2 begin a term with the first two, and each write with the third.
    for statement in [
        "UPDATE evobook_state SET epoch = epoch + 1",
        "UPDATE evobook_state SET epoch = epoch + 1, fence = epoch + 1",
        "SELECT epoch FROM evobook_state FOR SHARE",
    ] {
        let ran = database.command("psql").args(["-c", statement]).output();
        assert!(!ran.unwrap().status.success(), "{statement}");
    }

    let leader = win(&store);
    let earlier = store.snapshot(&[Space::Meta]).unwrap();
    assert_eq!(leader.format().unwrap(), 1);
    leader.commit(end_of_upgrade()).unwrap();
    assert_eq!(store.format().unwrap(), DATA_FORMAT);
    assert_eq!(earlier.format().unwrap(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn reclaimed_room_is_used_again() {
    let database = Database::start();
    let leader = win(&open(&database));
    let sizes = [1, 2, 3].map(|byte| {
        let mut batch = Batch::default();
        let mut deletion = Batch::default();
        deletion.delete_large(
            Space::Blobs,
            &batch.put_blob(&vec![byte; 2_000_000]).0,
            2_000_000,
        );
        leader.commit(batch).unwrap();
        let size: u64 = database
            .sql("SELECT pg_table_size('evobook_data')")
            .parse()
            .unwrap();
        leader.commit(deletion).unwrap();
        assert_eq!(
            [leader.reclaim().unwrap(), leader.reclaim().unwrap()],
            [2_000_004, 0]
        );
        size
    });
    assert!(sizes[2] < sizes[0] * 3 / 2, "{sizes:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn works_inside_another_runtime() {
    let database = Database::start();
    let leader = win(&open(&database));
    leader.commit(put("key", "value")).unwrap();
    // More reads than a task's budget allows between two yields.
    assert!((0..300).all(|_| value(&*leader) == "value"));
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn tls_is_verified() {
    let mut database = Database::start();
    let folder = tempfile::tempdir().unwrap();
    let named =
        "-subj /CN=any -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    // The last two are as PostgreSQL's manual makes them.
    for (name, flags) in [
        ("server", named),
        ("stranger", "-subj /CN=stranger"),
        ("manual", "-text -subj /CN=127.0.0.1"),
    ] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key \
             -out {name}.crt {flags}"
        );
        let made = Command::new("openssl")
            .args(request.split_whitespace())
            .current_dir(&folder)
            .output();
        assert!(made.unwrap().status.success());
    }
    for file in ["server.key", "server.crt"] {
        database.give(file, &fs::read(folder.path().join(file)).unwrap());
    }
    database.give("pg_hba.conf", b"hostssl all all 127.0.0.1/32 scram-sha-256");
    database.crash();
    database.port = ports::reserve();
    database.configure(&format!(
        "ssl = on\nlisten_addresses = '127.0.0.1'\nport = {}",
        database.port
    ));
    database.resume();

    let open = |query: &str| {
        PostgresStore::open(&format!(
            "postgres://evobook:p%40ss?@127.0.0.1:{}{query}",
            database.port
        ))
    };
    let trusting = |name| {
        format!(
            "?sslmode=verify-full&sslrootcert={}/{name}.crt",
            folder.path().display()
        )
    };
    let leader = win(&open(&trusting("server")).unwrap());
    leader.commit(put("key", "sealed")).unwrap();
    assert_eq!(value(&*leader), "sealed");
    for (query, cause) in [
        (trusting("stranger"), "UnknownIssuer"),
        ("?sslmode=disable".into(), "no encryption"),
    ] {
        let refusal = open(&query).err().unwrap().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }

    let show = |name: &str| {
        for kind in ["key", "crt"] {
            database.give(
                &format!("server.{kind}"),
                &fs::read(folder.path().join(format!("{name}.{kind}"))).unwrap(),
            );
        }
        database.crash();
        database.resume();
    };
    show("manual");
    assert_eq!(value(&open(&trusting("manual")).unwrap()), "sealed");
    assert!(open(&trusting("server")).is_err());
    show("stranger");
    let refusal = open(&trusting("stranger")).err().unwrap().to_string();
    assert!(refusal.contains("not valid for name"), "{refusal}");
}

#[test]
fn a_bad_url_is_explained_without_its_password() {
    let socket = "ann:secret@%2Fnonexistent/books";
    for (url, advice) in [
        (format!("mysql://{socket}"), "write the URL as postgres://"),
        (format!("postgres://a@{socket}"), "%40"),
        ("postgres://ann:secret/1@%2Fnonexistent".into(), "%2F"),
        (format!("postgres://{socket}?sslmode=strict"), "verify-full"),
        (
            format!(
                "postgres://ann:secret@127.0.0.1:{}?sslmode=require&sslrootcert=no%20file",
                ports::reserve()
            ),
            "sslrootcert no file",
        ),
        (format!("postgres://{socket}?colour=red"), "colour"),
        (format!("postgres://{socket}"), "error connecting"),
    ] {
        let refusal = PostgresStore::open(&url).err().unwrap().to_string();
        assert!(
            refusal.contains(advice) && !refusal.contains("secret"),
            "{url}: {refusal}"
        );
    }
}

fn open(database: &Database) -> PostgresStore {
    PostgresStore::open(&database.url()).unwrap()
}

/// The server frees a closed session's lock a moment later.
fn win(store: &PostgresStore) -> Arc<dyn WriteLock> {
    let began = Instant::now();
    loop {
        if let LockAttempt::Won(leader) = store.try_lock().unwrap() {
            return leader;
        }
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "the lock is still taken"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

fn value(store: &dyn Reader) -> String {
    String::from_utf8(store.get(Space::Meta, b"key").unwrap().unwrap()).unwrap()
}
