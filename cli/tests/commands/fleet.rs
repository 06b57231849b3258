//! Workers under steady load, and the proof that a fault cost no game and doubled none.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Process, User, eventually, games_in, list};

const MATCH: &str = "match builtin builtin,nodes=30 --nodes 60 --games 24 --seed 5";

pub struct Fleet {
    operator: User,
    /// The flags that reach the cluster as its admin.
    remote: String,
    workers: Vec<(User, Process)>,
    /// By contributor, the games that coordinators acknowledged to workers that have stopped.
    acknowledged: BTreeMap<String, u64>,
    matches: Vec<String>,
}

impl Fleet {
    /// Starts a campaign that never ends, so that results are always under way.
    pub fn new(operator: User, remote: String) -> Fleet {
        let fleet = Fleet {
            operator,
            remote,
            workers: Vec::new(),
            acknowledged: BTreeMap::new(),
            matches: Vec::new(),
        };
        fleet.ask("evolve --forever --nodes 40 --detach");
        fleet
    }

    pub fn ask(&self, line: &str) -> Value {
        self.operator.json(&format!("{line} {}", self.remote))
    }

    /// It is trusted, since a worker would count the games that it replays for audits.
    pub fn hire(&mut self, name: &str, machine: User, urls_and_flags: &str) {
        let token = self.ask(&format!("token create {name}"))["token"]
            .as_str()
            .unwrap()
            .to_owned();
        self.ask(&format!("contributor trust {name}"));
        let worker = machine.spawn(&format!(
            "work {urls_and_flags} --token {token} --cores 1 --json --normal-priority"
        ));
        self.workers.push((machine, worker));
        self.await_games_by(name);
    }

    /// Stops the longest-running worker as a service manager does, and starts it again.
    pub fn restart_worker(&mut self) {
        let machine = self.stop_worker();
        let worker = machine.spawn("work --cores 1 --json --normal-priority");
        self.workers.push((machine, worker));
    }

    /// Its games are known in advance, and will be in flight during whatever comes next.
    pub fn start_match(&mut self) {
        self.matches.push(
            self.ask(&format!("{MATCH} --detach"))["id"]
                .as_str()
                .unwrap()
                .to_owned(),
        );
    }

    pub fn await_games_by(&self, name: &str) {
        let games =
            || self.ask(&format!("contributor list {name}"))["contributors"][0]["games"].as_u64();
        let before = games();
        eventually(&format!("games by {name}"), || {
            (games() > before).then_some(())
        });
    }

    pub fn assert_exact(mut self) {
        let reference = User::new();
        reference.text(&format!("{MATCH} --cores 1 --pgn match.pgn"));
        let expected = sorted_games(&reference.read("match.pgn"));
        assert_eq!(expected.len(), 24);
        for id in &self.matches {
            assert_eq!(self.ask(&format!("campaign wait {id}"))["games"], 24);
            let played = sorted_games(
                &self
                    .operator
                    .text(&format!("campaign pgn {id} {}", self.remote)),
            );
            assert!(
                played == expected,
                "match {id} has other games than an undisturbed one"
            );
        }
        let evolved = self.ask("campaign stop 1")["games"].as_u64().unwrap();
        while !self.workers.is_empty() {
            self.stop_worker();
        }
        let total = evolved + 24 * self.matches.len() as u64;
        let contributors = self.ask("contributor list");
        let credited = list(&contributors["contributors"])
            .iter()
            .map(|each| each["games"].as_u64().unwrap());
        assert_eq!(credited.sum::<u64>(), total);
        assert_eq!(self.ask("book stats")["games"], evolved);
        assert_eq!(self.ask("check")["games"], total);
        // A commit whose answer never arrived is in the ledger alone, so only an undisturbed worker
        // is told of every game.
        assert!(!self.acknowledged.is_empty());
        for (name, told) in &self.acknowledged {
            let kept = self.ask(&format!("contributor list {name}"))["contributors"][0]["games"]
                .as_u64()
                .unwrap();
            assert!(*told <= kept, "{told} acknowledged to {name}, {kept} kept");
        }
    }

    fn stop_worker(&mut self) -> User {
        let (machine, mut worker) = self.workers.remove(0);
        worker.await_words("Working for");
        worker.signal("TERM");
        let summary = worker.wait().expect(0).json();
        // One that never got an answer does not know its name.
        if let Some(games @ 1..) = summary["games"].as_u64() {
            *self
                .acknowledged
                .entry(summary["contributor"].as_str().unwrap().into())
                .or_default() += games;
        }
        machine
    }
}

fn sorted_games(pgn: &str) -> Vec<String> {
    let describe = |game: &evobook_game::pgn::Game| format!("{:?} {:?}", game.moves, game.outcome);
    let mut games: Vec<String> = games_in(pgn).iter().map(describe).collect();
    games.sort();
    games
}

#[test]
fn an_undisturbed_worker_is_told_of_exactly_the_games_that_are_kept() {
    let operator = User::new();
    let machine = User::new();
    let server = operator.serve("");
    let token = operator.token("ann");
    operator.text("contributor trust ann");
    let worker = machine.spawn(&format!(
        "work {} --token {token} --cores 1 --json --normal-priority",
        server.url
    ));
    operator.text(&format!("{MATCH} --cores 0"));
    // A worker that has reported on a later job has read the answers to all earlier reports.
    operator.text("analyse startpos --nodes 10 --cores 0");
    worker.signal("TERM");
    assert_eq!(
        [
            &worker.wait().expect(0).json()["games"],
            &operator.json("check")["games"]
        ],
        [24, 24]
    );
}
