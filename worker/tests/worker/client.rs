use std::collections::HashSet;

use evobook_game::{
    Hash, Limit, PositionKey,
    job::{Book, FailureKind, Task},
    slice::{Layer, Row},
};
use evobook_worker::{Activity, Config, Worker, WorkerError, register};

use crate::{
    coordinator::{Coordinator, TOKEN},
    support::*,
};

fn config(coordinator: &Coordinator, rig: &Rig) -> Config {
    let urls = vec![coordinator.url.clone()];
    let token = Some(TOKEN.to_owned());
    Config {
        urls,
        token,
        low_priority: false,
        ..rig.config.clone()
    }
}

fn short_game() -> Task {
    Task::Games(vec![game(&builtin(), &builtin(), NODES, 10)])
}

fn long_search() -> Task {
    Task::Search(search(&builtin(), Limit::Movetime(600_000)))
}

#[test]
fn every_job_is_reported_once_and_the_status_tells_of_it() {
    let coordinator = Coordinator::start();
    let standby = Coordinator::start();
    let rig = Rig::new();
    standby.desk().is_down = true;
    let tickets: HashSet<Vec<u8>> = (0..50)
        .map(|_| coordinator.add(short_game(), 5).into())
        .collect();
    let token = coordinator
        .runtime
        .block_on(register(&coordinator.url, "tester", None))
        .unwrap()
        .token;
    let urls = vec![standby.url.clone(), coordinator.url.clone()];
    let worker = Worker::start(Config {
        urls,
        token: Some(token),
        ..config(&coordinator, &rig)
    })
    .unwrap();
    eventually(|| worker.status().games == 50);
    let status = worker.status();
    assert_eq!(
        (status.state, &*status.idle_reason, status.contributed_games),
        (Activity::Idle, "no campaign", 1_050)
    );
    assert!(!status.search_time.is_zero());
    worker.finish();
    assert_eq!(coordinator.runtime.block_on(worker.wait()), Ok(()));
    let desk = coordinator.desk();
    assert!(desk.last_request.leaving && worker.status().state == Activity::Stopped);
    assert_eq!(
        desk.reports
            .iter()
            .map(|report| report.ticket.clone())
            .collect::<HashSet<_>>(),
        tickets
    );
    assert_eq!(desk.reports.len(), 50);
}

#[test]
fn a_bad_token_ends_the_worker_and_bad_settings_stop_it_from_starting() {
    let coordinator = Coordinator::start();
    let rig = Rig::new();
    let good = config(&coordinator, &rig);
    let worker = Worker::start(Config {
        token: Some("guess".to_owned()),
        ..good.clone()
    })
    .unwrap();
    let refusal = coordinator
        .runtime
        .block_on(worker.wait())
        .unwrap_err()
        .to_string();
    assert_eq!(
        refusal,
        format!(
            "http://{} does not accept the token: unknown token",
            coordinator.url
        )
    );
    let error = |config| Worker::start(config).err().unwrap();
    assert!(matches!(
        error(Config {
            urls: vec!["ftp://x".to_owned()],
            ..good.clone()
        }),
        WorkerError::Connect(_)
    ));
    assert!(matches!(
        error(Config {
            name: "a\nb".to_owned(),
            ..good.clone()
        }),
        WorkerError::Settings(_)
    ));
    let programs = vec![("lost".to_owned(), rig.folder.path().join("lost"))];
    assert!(matches!(
        error(Config { programs, ..good }),
        WorkerError::File { .. }
    ));
}

#[cfg(target_os = "linux")]
#[test]
fn finishing_completes_the_running_job_and_delivers_it_after_an_outage() {
    let coordinator = Coordinator::start();
    let (rig, gated) = crate::fake::faking("gated", "go");
    let running = coordinator.add(
        Task::Search(search(&gated, Limit::Movetime(600_000))),
        600_000,
    );
    coordinator.add(long_search(), 600_000);
    let worker = Worker::start(Config {
        cores: 1,
        ..config(&coordinator, &rig)
    })
    .unwrap();
    eventually(|| worker.status().busy_cores == 1);
    coordinator.desk().is_down = true;
    worker.finish();
    std::fs::write(rig.folder.path().join("gate"), "").unwrap();
    eventually(|| coordinator.desk().last_request.leaving);
    coordinator.desk().is_down = false;
    assert_eq!(coordinator.runtime.block_on(worker.wait()), Ok(()));
    let desk = coordinator.desk();
    assert!(
        matches!(&desk.reports[..], [only] if only.ticket == running.as_bytes() && only.result.is_ok())
    );
}

#[test]
fn a_cancelled_job_frees_its_core_and_aborting_hands_back_the_rest() {
    let coordinator = Coordinator::start();
    let rig = Rig::new();
    let first = coordinator.add(long_search(), 600_000);
    coordinator.add(short_game(), 5);
    let last = coordinator.add(long_search(), 600_000);
    let worker = Worker::start(Config {
        cores: 1,
        ..config(&coordinator, &rig)
    })
    .unwrap();
    eventually(|| worker.status().busy_cores == 1);
    coordinator.desk().cancelled.push(first);
    eventually(|| worker.status().games == 1);
    assert_eq!(coordinator.desk().last_request.holding, [last]);
    worker.abort();
    assert_eq!(coordinator.runtime.block_on(worker.wait()), Ok(()));
    let desk = coordinator.desk();
    assert!(
        desk.last_request.leaving
            && desk.last_request.holding.is_empty()
            && desk.reports.len() == 1
    );
}

#[test]
fn a_slice_is_fetched_once_through_its_layers_and_a_damaged_blob_is_not_used() {
    let coordinator = Coordinator::start();
    let rig = Rig::new();
    let row = |(position, candidate)| Row {
        key: PositionKey::of(&position).short(),
        candidate,
        value: 1,
        spread: 1,
        visits: 1,
    };
    let rows = |moves| line(moves).into_iter().map(row).collect::<Vec<_>>();
    let bottom = coordinator.add_blob(Layer::new(None, rows("a2a3 h7h6 b2b3 g7g6")).to_bytes());
    let top = coordinator
        .add_blob(Layer::new(Some(bottom), rows("a2a3 h7h5 c2c3 g7g5")[1..].to_vec()).to_bytes());
    coordinator
        .desk()
        .blobs
        .insert(Hash([1; 32]), Layer::new(None, Vec::new()).to_bytes());
    for slice in [top, top, top, Hash([1; 32]), Hash([2; 32])] {
        let mut game = game(&builtin(), &builtin(), NODES, 4);
        game.white.book = Some(Book::Learning { slice, plies: 3 });
        game.black.book = game.white.book;
        coordinator.add(Task::Games(vec![game]), 5);
    }
    let _worker = Worker::start(config(&coordinator, &rig)).unwrap();
    eventually(|| coordinator.desk().reports.len() == 5);
    let desk = coordinator.desk();
    let played: Vec<_> = desk
        .reports
        .iter()
        .filter_map(|report| report.result.as_ref().ok())
        .collect();
    assert_eq!((played.len(), desk.downloads), (3, 4));
    for record in played.iter().map(|result| &result.games()[0]) {
        assert!(moves_of(record).starts_with("a2a3 h7h5 c2c3") && record.plies[3].score.is_some());
    }
    let mut failures = desk
        .reports
        .iter()
        .filter_map(|report| report.result.as_ref().err());
    assert!(failures.all(|failure| failure.kind == FailureKind::Voided));
}
