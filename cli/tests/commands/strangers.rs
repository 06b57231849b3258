//! What a coordinator makes of workers that are not ours: these speak the protocol themselves.

use evobook_game::{
    Ending, Move, Outcome, Rng, Verdict, fake_results, job::TaskResult, slice::Slice,
};
use evobook_proto::{
    Abilities, Job, MAX_MESSAGE_BYTES, Receipt, Report, SyncReply, SyncRequest,
    v1::{self, work_client::WorkClient},
};
use tonic::{Code, Status};

use crate::support::{User, eventually, list};

/// A worker that claims the built-in engine and never searches.
pub struct Stranger {
    runtime: tokio::runtime::Runtime,
    client: WorkClient<evobook_proto::Connection>,
    id: uuid::Uuid,
}

impl Stranger {
    pub fn new(url: &str, token: Option<&str>) -> Stranger {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let client = runtime
            .block_on(async { WorkClient::new(evobook_proto::connect(url, token, None).unwrap()) });
        Stranger {
            runtime,
            client,
            id: uuid::Uuid::new_v4(),
        }
    }

    pub fn sync(&mut self, reports: Vec<Report>) -> Result<SyncReply, Status> {
        Ok(self.send(self.request(reports))?.try_into().unwrap())
    }

    fn request(&self, reports: Vec<Report>) -> v1::SyncRequest {
        let builtin = evobook_engine::IDENTITY.into();
        let abilities = Abilities {
            name: "stranger".into(),
            cores: 4,
            builtin,
            ..Abilities::default()
        };
        SyncRequest {
            worker: self.id,
            abilities,
            reports,
            holding: vec![],
            idle_cores: 4,
            wanted_millis: 0,
            leaving: false,
        }
        .into()
    }

    fn send(&mut self, request: v1::SyncRequest) -> Result<v1::SyncReply, Status> {
        self.runtime
            .block_on(self.client.sync(request))
            .map(tonic::Response::into_inner)
    }

    pub fn jobs(&mut self) -> Vec<Job> {
        eventually("a lease", || {
            let jobs = self.sync(vec![]).unwrap().jobs;
            (!jobs.is_empty()).then_some(jobs)
        })
    }

    fn receipt(&mut self, report: &Report) -> Receipt {
        self.sync(vec![report.clone()]).unwrap().receipts.remove(0)
    }
}

pub fn made_up(job: &Job) -> Report {
    Report {
        ticket: job.ticket.clone(),
        elapsed_millis: 1,
        cpu_millis: None,
        result: Ok(fake_results::of(&job.task, &Slice::default(), 30).unwrap()),
    }
}

fn rejection(receipt: Receipt) -> String {
    let Receipt::Rejected(reason) = receipt else {
        panic!("{receipt:?}")
    };
    reason
}

#[test]
fn only_a_legal_result_of_ones_own_lease_counts_and_only_once() {
    let operator = User::new();
    let server = operator.serve("--cores 0");
    let [mut ann, mut thief] =
        ["ann", "thief"].map(|name| Stranger::new(&server.url, Some(&operator.token(name))));
    operator.text("evolve --games 100 --detach");
    let is_game = |job: &Job| matches!(job.task, evobook_game::job::Task::Games(_));
    let report = made_up(&ann.jobs().into_iter().find(is_game).unwrap());
    let tampered = |change: fn(&mut evobook_game::GameRecord)| {
        let Ok(TaskResult::Games(mut records)) = report.result.clone() else {
            unreachable!()
        };
        change(&mut records[0]);
        Report {
            result: Ok(TaskResult::Games(records)),
            ..report.clone()
        }
    };

    assert!(rejection(thief.receipt(&report)).contains("did not lease the job to thief"));
    let mut forged = report.clone();
    forged.ticket[20] ^= 1;
    assert!(rejection(ann.receipt(&forged)).contains("did not lease"));
    assert!(
        rejection(ann.receipt(&tampered(|game| game.plies[3].played = Move(0))))
            .contains("illegal move")
    );
    let mate = tampered(|game| {
        game.verdict = Verdict {
            outcome: Outcome::White,
            ending: Ending::Tablebase,
        }
    });
    assert!(rejection(ann.receipt(&mate)).contains("do not lead to the reported result"));
    assert_eq!(
        (ann.receipt(&report), ann.receipt(&report)),
        (Receipt::Accepted, Receipt::Unneeded)
    );
    operator.await_games_beyond(0);
    assert_eq!(operator.json("campaign stop 1")["games"], 1);
}

#[test]
fn made_up_games_are_caught_by_the_real_engine_and_leave_the_book() {
    let operator = User::new();
    let server = operator.serve("--cores 0");
    let mut liar = Stranger::new(&server.url, Some(&operator.token("liar")));
    operator.text("evolve --forever --nodes 50 --detach");
    let reports = liar.jobs().iter().map(made_up).collect();
    assert!(
        liar.sync(reports)
            .unwrap()
            .receipts
            .iter()
            .all(|receipt| *receipt == Receipt::Accepted)
    );
    operator.text("campaign stop 1");
    assert!(operator.json("book stats")["games"].as_u64().unwrap() > 0);

    let volunteer = User::new();
    let work = |name| {
        format!(
            "work {} --token {} --cores 1 --normal-priority",
            server.url,
            operator.token(name)
        )
    };
    let _honest = ["ann", "bob"].map(|name| volunteer.spawn(&work(name)));
    eventually("the recount", || {
        (operator.json("book stats")["positions"] == 0).then_some(())
    });
    assert_eq!(operator.json("book stats")["games"], 0);
    assert_eq!(
        liar.sync(vec![]).unwrap_err().code(),
        Code::PermissionDenied
    );
    let contributors = operator.json("contributor list");
    let accused = list(&contributors["contributors"])
        .iter()
        .filter(|found| found["standing"] != "untrusted");
    assert_eq!(
        accused
            .map(|found| found["name"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["liar"]
    );
}

#[test]
fn calls_without_a_token_past_a_limit_or_from_another_version_are_refused() {
    let operator = User::new();
    let server = operator.serve("--open-registration");
    assert_eq!(
        Stranger::new(&server.url, None)
            .sync(vec![])
            .unwrap_err()
            .code(),
        Code::Unauthenticated
    );
    let mut stranger = Stranger::new(&server.url, Some(&operator.token("ann")));

    let refusal = stranger
        .send(v1::SyncRequest {
            protocol: 999,
            ..stranger.request(vec![])
        })
        .unwrap_err();
    assert!(
        refusal.code() == Code::FailedPrecondition && refusal.message().contains("evobook"),
        "{refusal}"
    );
    // A command or a registration of protocol 1 carries no number.
    let refusals = stranger.runtime.block_on(async {
        let connection = evobook_proto::connect(&server.url, None, None).unwrap();
        let mut control = v1::control_client::ControlClient::new(connection);
        let registration = v1::RegisterRequest {
            name: "early".into(),
            protocol: 0,
        };
        [
            control.call(v1::Document::default()).await.unwrap_err(),
            control.download(v1::Document::default()).await.unwrap_err(),
            stranger.client.register(registration).await.unwrap_err(),
        ]
    });
    for refusal in refusals {
        let advice = "speaks protocol 1 and the coordinator speaks protocol 2: install evobook";
        assert!(refusal.message().contains(advice), "{refusal}");
    }
    assert!(!operator.text("token list").contains("early"));
    let oversized = v1::SyncRequest {
        worker: vec![0; MAX_MESSAGE_BYTES],
        ..stranger.request(vec![])
    };
    let refusal = stranger.send(oversized).unwrap_err();
    assert!(
        refusal.code() == Code::OutOfRange
            && refusal.message().contains(&MAX_MESSAGE_BYTES.to_string()),
        "{refusal}"
    );

    let mut register = || {
        stranger
            .runtime
            .block_on(stranger.client.register(v1::RegisterRequest {
                protocol: evobook_proto::PROTOCOL,
                name: "<b>ann".into(),
            }))
    };
    let names: Vec<String> = (0..10)
        .map(|_| register().unwrap().into_inner().contributor)
        .collect();
    assert!(
        names.iter().all(|name| name.starts_with("bann-")),
        "{names:?}"
    );
    assert_eq!(register().unwrap_err().code(), Code::ResourceExhausted);

    operator.text("token revoke ann");
    assert_eq!(
        stranger.sync(vec![]).unwrap_err().code(),
        Code::Unauthenticated
    );
}

#[test]
fn a_mangled_backup_is_refused_and_leaves_nothing() {
    let operator = User::new();
    operator.text("evolve --games 10 --nodes 30 --cores 1");
    operator.text("backup whole");
    let whole = std::fs::read(operator.path("whole")).unwrap();
    let mut rng = Rng::new(1);
    for _ in 0..300 {
        let mut mangled = whole.clone();
        let place = rng.below(whole.len() as u64) as usize;
        match rng.below(3) {
            0 => mangled.truncate(place),
            1 => mangled[place] ^= 1 << rng.below(8),
            _ => mangled.insert(place, rng.next_u64() as u8),
        }
        let store = std::sync::Arc::new(evobook_book_store::MemoryStore::default());
        // A few bits of a zstd frame carry no content.
        match evobook_coordinator::restore(store.clone(), &mangled[..]) {
            Ok(report) => assert_eq!(report.games, 10),
            Err(_) => {
                assert_eq!(
                    evobook_book_store::Reader::scan(
                        &*store,
                        evobook_book_store::Space::Ledger,
                        &[],
                        &[],
                        1
                    )
                    .unwrap()
                    .len(),
                    0
                )
            }
        }
    }
}
