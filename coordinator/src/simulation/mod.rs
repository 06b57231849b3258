//! The cluster on a fake clock, with seeded workers that fail and lie.

mod audits;
mod every_kind;
mod faults;
mod inputs;
mod machines;
mod ordeal;
mod outside_engines;
mod preflight;
mod sharing;

use std::sync::Arc;

use evobook_api::{ApiError, ContributorChange, Role};
use evobook_book::{Training, damaged_books, learning::Rule};
use evobook_book_store::{MemoryStore, Store};
use evobook_campaigns::{
    CampaignId, CampaignView, Spec,
    kinds::{KIND_NAMES, Kind, Plan, evolve::Evolve, matches::Match},
    parts::{Conditions, Inputs},
    stats::Sprt,
};
use evobook_game::{
    Adjudication, Hash, Limit, Opening, Rng, fake_results,
    job::{Engine, EngineId, Side, TaskFailure, TaskResult},
    slice::Slice,
};
use evobook_proto::{Abilities, Receipt};
use uuid::Uuid;

use crate::{
    derived::Replay,
    leader::{Call, Checked, Leader, Spent},
    ledger::{Packed, Ticket},
    scheduler::WorkerId,
    status::SharedStatus,
    trust::Caller,
};

const BUILTIN: &str = "mimic";
const STEP_MILLIS: u64 = 250;

struct World {
    store: Arc<dyn Store>,
    leader: Leader,
    status: SharedStatus,
    now: u64,
    rng: Rng,
}

struct Worker {
    id: WorkerId,
    abilities: Abilities,
    held: Vec<Ticket>,
    /// The reports of jobs that are done and not yet acknowledged.
    unsent: Vec<Checked>,
    /// The receipts that the worker's last call brought.
    receipts: Vec<Receipt>,
    accepted: u64,
    accepted_games: u64,
    idle_reason: String,
}

impl World {
    fn new(seed: u64) -> World {
        World::on(Arc::new(MemoryStore::default()), seed)
    }

    fn on(store: Arc<dyn Store>, seed: u64) -> World {
        let status = SharedStatus::default();
        let leader = Leader::open(store.clone(), status.clone(), BUILTIN, seed, 0).unwrap();
        World {
            store,
            leader,
            status,
            now: 0,
            rng: Rng::new(seed),
        }
    }

    /// Restarts the leader as after `kill -9`, so that all that was not committed is gone.
    fn restart(&mut self) {
        self.leader = Leader::open(
            self.store.clone(),
            self.status.clone(),
            BUILTIN,
            self.rng.next_u64(),
            self.now,
        )
        .unwrap();
    }

    fn step(&mut self) {
        self.now += STEP_MILLIS;
        self.leader.tick(self.now).unwrap();
        self.leader.commit().unwrap();
    }

    fn start(&mut self, spec: Spec) -> CampaignId {
        spec.validate().unwrap();
        assert!(KIND_NAMES.contains(&spec.plan.name()));
        let id = self
            .leader
            .start_campaign(&author(), spec, Arc::default())
            .unwrap();
        self.leader.commit().unwrap();
        id
    }

    fn join(&mut self, name: &str, is_self_registered: bool) -> Worker {
        let holder = Caller {
            name: name.into(),
            role: Role::Worker,
        };
        self.leader
            .create_token(holder, Hash::of(name.as_bytes()), is_self_registered)
            .unwrap();
        self.leader.commit().unwrap();
        let abilities = Abilities {
            name: name.into(),
            cores: 4,
            builtin: BUILTIN.into(),
            ..Abilities::default()
        };
        let id = WorkerId {
            contributor: name.into(),
            run: Uuid::nil(),
        };
        Worker {
            id,
            abilities,
            held: vec![],
            unsent: vec![],
            receipts: vec![],
            accepted: 0,
            accepted_games: 0,
            idle_reason: String::new(),
        }
    }

    fn trusted(&mut self, name: &str) -> Worker {
        let worker = self.join(name, false);
        self.change(name, ContributorChange::Trust);
        worker
    }

    fn change(&mut self, name: &str, change: ContributorChange) {
        self.leader
            .change_contributor("admin", name, change)
            .unwrap();
        self.recount_if_due();
    }

    fn recount_if_due(&mut self) {
        self.leader.commit().unwrap();
        if self.leader.is_recount_due() {
            self.leader
                .install(Replay::beside(&self.leader.derived))
                .unwrap();
            self.leader.commit().unwrap();
        }
    }

    fn view(&self, id: CampaignId) -> CampaignView {
        self.leader.derived.campaigns[&id].view(&Inputs::default())
    }

    fn has_ended(&self, id: CampaignId) -> bool {
        self.leader.derived.campaigns[&id].state.has_ended()
    }

    fn book(&self) -> (u64, String) {
        let summary = self.leader.derived.book_named("main").unwrap();
        (summary.games(), summary.digest())
    }

    fn assert_agrees_with_ledger(&mut self) {
        let mut replay = Replay::beside(&self.leader.derived);
        assert_eq!(self.leader.compare(&mut replay).unwrap(), [""; 0]);
        assert_eq!(damaged_books(&*self.store).unwrap(), [""; 0]);
    }

    /// Steps with honest workers until the campaign ends.
    fn finish(&mut self, id: CampaignId, workers: &mut [&mut Worker]) {
        for _ in 0..10_000 {
            if self.has_ended(id) {
                return;
            }
            for worker in workers.iter_mut() {
                worker.work_honestly(self);
            }
            self.step();
        }
        panic!("campaign {id} does not end");
    }
}

impl Worker {
    fn work_honestly(&mut self, world: &mut World) {
        self.play(usize::MAX, |_, _| {});
        self.sync(world).unwrap();
    }

    /// Does some of its jobs. `tamper` may change what it found.
    fn play(&mut self, jobs: usize, mut tamper: impl FnMut(&Ticket, &mut TaskResult)) {
        for ticket in self.held.drain(..jobs.min(self.held.len())) {
            let mut result = fake_results::of(&ticket.task, &Slice::default(), 10).unwrap();
            tamper(&ticket, &mut result);
            result.verify(&ticket.task).unwrap();
            self.unsent.push(report_of(ticket, Ok(result)));
        }
    }

    fn call(&self) -> Call {
        Call {
            worker: self.id.clone(),
            abilities: self.abilities.clone(),
            reports: self.unsent.clone(),
            holding: self.held.iter().map(|ticket| ticket.job).collect(),
            idle_cores: self.abilities.cores.saturating_sub(self.held.len() as u32),
            wanted_millis: 0,
            leaving: false,
        }
    }

    fn sync(&mut self, world: &mut World) -> Result<(), ApiError> {
        let answer = world.leader.sync(self.call())?;
        world.leader.commit()?;
        for (report, _) in self
            .unsent
            .drain(..)
            .zip(&answer.receipts)
            .filter(|(_, receipt)| **receipt == Receipt::Accepted)
        {
            self.accepted += 1;
            self.accepted_games += report.ticket.task.whole_games();
        }
        self.held
            .retain(|ticket| !answer.cancelled.contains(&ticket.job));
        self.held
            .extend(answer.jobs.into_iter().map(|(ticket, _)| ticket));
        self.idle_reason = answer.idle_reason;
        self.receipts = answer.receipts;
        Ok(())
    }
}

fn report_of(ticket: Ticket, result: Result<TaskResult, TaskFailure>) -> Checked {
    let packed = match &result {
        Ok(found) => Packed::of(ticket.clone(), found.clone()),
        Err(_) => Packed::default(),
    };
    Checked {
        ticket,
        spent: Spent {
            elapsed_millis: 100,
            core_millis: 100,
        },
        result,
        packed,
    }
}

fn side(name: &str, limit: Limit) -> Side {
    Side {
        name: name.into(),
        engine: Engine::new(EngineId::Builtin(BUILTIN.into())),
        limit,
        book: None,
        opener: None,
    }
}

fn spec(plan: Plan) -> Spec {
    Spec::new(plan, 1)
}

fn evolve(games: u64) -> Spec {
    let Side { engine, limit, .. } = side("learner", Limit::Nodes(1_000));
    let training = Training {
        engine,
        program_name: None,
        limit,
        rule: Rule::default(),
        against: vec![],
    };
    spec(Plan::Evolve(Evolve {
        book: "main".into(),
        games: Some(games),
        seconds: None,
        from: Opening::default(),
        training,
    }))
}

fn duel(games: Option<u64>, sprt: Option<Sprt>, limit: Limit) -> Spec {
    let conditions = Conditions {
        adjudication: Adjudication::TRAINING,
        ..Conditions::default()
    };
    let players = vec![side("dev", limit), side("base", limit)];
    spec(Plan::Match(Match {
        players,
        gauntlet: false,
        games,
        sprt,
        then: None,
        keep_limit: Vec::new(),
        conditions,
        ..Match::default()
    }))
}

fn a_match(games: u64) -> Spec {
    duel(Some(games), None, Limit::Nodes(1_000))
}

/// A match whose first engine has an option, and which therefore has a preflight.
fn probed_match() -> Spec {
    let mut spec = a_match(10);
    let Plan::Match(plan) = &mut spec.plan else {
        unreachable!()
    };
    plan.players[0].engine.set_option("Hsah", "16".into());
    spec
}

/// An admin, since some campaigns change the engine of the default book.
fn author() -> Caller {
    Caller {
        name: "author".into(),
        role: Role::Admin,
    }
}
