//! Random kills, dropped connections and a full disk, with a witness that remembers every game
//! that was acknowledged to it. `EVOBOOK_KILLS` sets the length of the run.

use std::{
    collections::HashSet,
    io::copy,
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use evobook_game::{Move, Rng};
use evobook_proto::{Receipt, Report};

use crate::{
    ports,
    strangers::{Stranger, made_up},
    support::{User, eventually, games_in},
};

/// Passes connections on to the coordinator, until it is told to cut them.
struct Relay {
    url: String,
    open: Arc<Mutex<Vec<TcpStream>>>,
}

#[derive(Default)]
struct Witness {
    acknowledged: Mutex<Vec<Vec<Move>>>,
    answers: AtomicUsize,
    is_over: AtomicBool,
}

impl Relay {
    fn to(address: String) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Relay {
            url: listener.local_addr().unwrap().to_string(),
            open: Arc::default(),
        };
        let open = relay.open.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(&address) else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let mut from = from.try_clone().unwrap();
                    let mut to = to.try_clone().unwrap();
                    to.set_nodelay(true).ok();
                    thread::spawn(move || {
                        (
                            copy(&mut from, &mut to).ok(),
                            to.shutdown(Shutdown::Both).ok(),
                        )
                    });
                }
                open.lock().unwrap().push(near);
            }
        });
        relay
    }

    fn cut(&self) {
        for connection in self.open.lock().unwrap().drain(..) {
            connection.shutdown(Shutdown::Both).ok();
        }
    }
}

impl Witness {
    fn start(url: &str, operator: &User) -> (Arc<Witness>, thread::JoinHandle<()>) {
        let mut stranger = Stranger::new(url, Some(&operator.token("witness")));
        operator.text("contributor trust witness");
        let witness = Arc::new(Witness::default());
        let shared = witness.clone();
        (witness, thread::spawn(move || shared.work(&mut stranger)))
    }

    fn work(&self, stranger: &mut Stranger) {
        let mut unsent: Vec<Report> = Vec::new();
        let mut are_whole: Vec<bool> = Vec::new();
        while !self.is_over.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(10));
            let Ok(reply) = stranger.sync(unsent.clone()) else {
                continue;
            };
            for ((report, &is_whole), receipt) in unsent.iter().zip(&are_whole).zip(reply.receipts)
            {
                assert!(!matches!(receipt, Receipt::Rejected(_)), "{receipt:?}");
                let games = report
                    .result
                    .iter()
                    .flat_map(|result| result.games())
                    .filter(|_| is_whole && receipt == Receipt::Accepted);
                self.acknowledged
                    .lock()
                    .unwrap()
                    .extend(games.map(|game| game.plies.iter().map(|ply| ply.played).collect()));
            }
            are_whole = reply
                .jobs
                .iter()
                .map(|job| !job.task.is_short_games())
                .collect();
            unsent = reply.jobs.iter().map(made_up).collect();
            self.answers.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn await_answers(&self, more: usize) {
        let wanted = self.answers.load(Ordering::Relaxed) + more;
        eventually("answers", || {
            (self.answers.load(Ordering::Relaxed) >= wanted).then_some(())
        });
    }

    /// Ends the campaign, and holds the stored games against what was acknowledged.
    fn testify(&self, thread: thread::JoinHandle<()>, operator: &User) {
        self.await_answers(10);
        self.is_over.store(true, Ordering::Relaxed);
        thread.join().unwrap();
        let counted = operator.json("campaign stop 1")["games"].clone();
        let pgn = operator.text("campaign pgn 1");
        let stored: Vec<Vec<Move>> = games_in(&pgn)
            .into_iter()
            .map(|game| game.moves.into_iter().map(Move::from).collect())
            .collect();
        let (distinct, acknowledged) = (
            stored.iter().collect::<HashSet<_>>(),
            self.acknowledged.lock().unwrap(),
        );
        let lost = acknowledged
            .iter()
            .filter(|game| !distinct.contains(game))
            .count();
        println!(
            "{} games stored; {} acknowledged to the witness, {lost} of them lost",
            stored.len(),
            acknowledged.len()
        );
        assert!(!acknowledged.is_empty() && lost == 0);
        // The PGN has each job once, whatever the ledger holds, so equal counts show that nothing is doubled.
        let check = operator.json("check");
        assert!(
            [
                counted,
                operator.json("book stats")["games"].clone(),
                check["games"].clone()
            ]
            .iter()
            .all(|games| *games == stored.len())
        );
    }
}

#[test]
fn no_acknowledged_game_is_lost_or_doubled_by_kills_and_dropped_connections() {
    let kills: u32 = std::env::var("EVOBOOK_KILLS").map_or(16, |kills| kills.parse().unwrap());
    let operator = User::new();
    let volunteer = User::new();
    let address = format!("127.0.0.1:{}", ports::reserve());
    let first = operator.serve_at(&address, "");
    let relay = Relay::to(address.clone());
    let work = format!(
        "work {} --token {} --cores 1 --normal-priority",
        relay.url,
        operator.token("ann")
    );
    operator.text("contributor trust ann");
    // With cheaper jobs, the real worker's thousands of results would leave the witness few turns.
    operator.text("evolve --games 1000k --nodes 1000 --detach");
    let (witness, thread) = Witness::start(&relay.url, &operator);
    let mut coordinator = first.process;
    let mut worker = volunteer.spawn(&work);
    let mut rng = Rng::new(7);
    for _ in 0..kills {
        // One kill in three comes during the start-up that followed the last.
        if rng.below(3) > 0 {
            witness.await_answers(1 + rng.below(20) as usize);
        }
        thread::sleep(Duration::from_millis(rng.below(40)));
        if rng.below(3) == 0 {
            relay.cut();
        }
        if rng.below(4) == 0 {
            drop(worker);
            worker = volunteer.spawn(&work);
        } else {
            drop(coordinator);
            coordinator = operator.spawn(&format!("serve --listen {address}"));
        }
    }
    witness.testify(thread, &operator);
}

/// A small file system on the data folder.
struct Disk(std::path::PathBuf);

impl Disk {
    fn mount(&self, options: &str) {
        std::fs::create_dir_all(&self.0).unwrap();
        assert!(
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", options, "tmpfs"])
                .arg(&self.0)
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount")
            .arg("--lazy")
            .arg(&self.0)
            .status()
            .ok();
    }
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn a_full_disk_stops_acknowledgements_and_loses_nothing() {
    let operator = User::new();
    let disk = Disk(operator.path("data"));
    disk.mount("size=2500k");
    let address = format!("127.0.0.1:{}", ports::reserve());
    let mut server = operator.serve_at(&address, "");
    operator.text("evolve --forever --nodes 40 --detach");
    let (witness, thread) = Witness::start(&address, &operator);
    server.process.await_words("the disk is full");
    // Starting again too soon must do no harm either.
    drop(server);
    let mut server = operator.serve_at(&address, "");
    server.process.await_words("the disk is full");
    assert!(server.get("/metrics").1.contains("evobook_leader 0"));
    disk.mount("remount,size=200m");
    witness.testify(thread, &operator);
}
