use std::fmt::Debug;

use evobook_game::{job::*, *};
use evobook_proto::*;
use prost::Message;
use uuid::Uuid;

fn request() -> SyncRequest {
    let scores = [
        None,
        Some(Score::Cp(i16::MIN)),
        Some(Score::Cp(i16::MAX)),
        Some(Score::Mate(i16::MIN)),
        Some(Score::Mate(0)),
    ];
    let plies = scores
        .map(|score| Ply {
            played: Move(u16::MAX),
            score,
            depth: 255,
            millis: 70_000,
        })
        .to_vec();
    let verdict = Verdict {
        outcome: Outcome::Black,
        ending: Ending::IllegalMove,
    };
    let results = [
        Ok(TaskResult::Games(vec![GameRecord {
            plies,
            verdict,
            transcript: Some("> go\n< é".into()),
            clock_percent: Some(280),
            nodes: vec![0, u64::MAX],
        }])),
        Ok(TaskResult::Search(vec![Line {
            moves: vec![Move(1), Move(2)],
            score: Some(Score::Mate(3)),
            depth: 4,
        }])),
        Ok(TaskResult::Probe(Probed {
            name: "Fake".into(),
            bench: Some(0),
            deterministic: true,
            repeats_by_depth: true,
        })),
        Err(TaskFailure {
            kind: FailureKind::EngineBroken,
            reason: "make failed\nbadly".into(),
        }),
    ];
    SyncRequest {
        worker: Uuid::from_u128(1),
        abilities: Abilities {
            name: "attic".into(),
            cores: 3,
            builtin: "evobook-1".into(),
            programs: vec![("fish".into(), Hash([2; 32]))],
            sources: vec!["https://git.test/ann".into()],
            tablebase_men: 5,
            cpu_features: vec!["avx2".into()],
            cpu: "A processor".into(),
            version: "0.2.0".into(),
            is_on_call: true,
        },
        reports: results
            .map(|result| Report {
                ticket: vec![7; 9],
                elapsed_millis: 12,
                cpu_millis: Some(9),
                result,
            })
            .to_vec(),
        holding: vec![Uuid::from_u128(2)],
        idle_cores: 2,
        wanted_millis: 900,
        leaving: true,
    }
}

fn reply() -> SyncReply {
    let git = EngineId::Git {
        url: "https://git.test/ann".into(),
        commit: "ab".repeat(20),
        bench: Some(5),
    };
    let engine = Engine {
        id: git,
        options: vec![("Hash".into(), "8".into())],
        files: vec![("EvalFile".into(), Hash([3; 32]))],
        recipe: evobook_game::job::Recipe {
            dir: "src".into(),
            target: "pgo".into(),
            compilers: vec!["gcc".into()],
            cpu: vec!["avx2".into()],
            fork_of: "https://git.test/team".into(),
        },
        time_margin: Some(0),
        restarts: true,
    };
    let opener = Opener {
        engine: Some(engine.clone()),
        limit: Limit::Depth(3),
        wander_centipawns: 10,
        moves: Some(0),
    };
    let white = Side {
        name: "dev".into(),
        engine: Engine::new(EngineId::Builtin("evobook-1".into())),
        limit: Limit::Clock("40/60+1".parse().unwrap()),
        book: Some(Book::Learning {
            slice: Hash([4; 32]),
            plies: 20,
        }),
        opener: Some(Box::new(opener)),
    };
    let program = Engine::new(EngineId::Program(Hash([5; 32])));
    let book = Some(Book::Polyglot(Hash([6; 32])));
    let black = Side {
        name: "base".into(),
        engine: program,
        limit: Limit::Movetime(9),
        book,
        opener: None,
    };
    let opening = Opening {
        fen: Some("8/8".into()),
        chess960: true,
        moves: vec![Move(796)],
    };
    let adjudication = Adjudication {
        tablebase_men: 6,
        ..Adjudication::TRAINING
    };
    let game = Game {
        seed: u64::MAX,
        opening: opening.clone(),
        white,
        black,
        white_is_subject: true,
        vary: false,
        unscaled_clocks: true,
        counts_nodes: true,
        depths: vec![7, 0, 12],
        adjudication,
    };
    let tasks = [
        Task::Games(vec![game]),
        Task::Search(Search {
            opening,
            engine: engine.clone(),
            limit: Limit::Nodes(0),
            multipv: 2,
            only: vec![Move(3)],
        }),
        Task::Probe(Probe {
            engine,
            limit: Limit::Nodes(5),
            chess960: true,
        }),
    ];
    let jobs = tasks
        .map(|task| Job {
            needs_new_processes: true,
            id: Uuid::from_u128(3),
            ticket: vec![1],
            task,
            expected_millis: 8,
        })
        .to_vec();
    SyncReply {
        receipts: vec![
            Receipt::Accepted,
            Receipt::Unneeded,
            Receipt::Rejected("no".into()),
        ],
        jobs,
        cancelled: vec![Uuid::from_u128(5)],
        idle_reason: "paused".into(),
        contributor: "ann".into(),
        contributed_games: 1 << 40,
        other_sources: vec!["https://git.test/bob".into()],
        pause_millis: 2_500,
    }
}

/// The message survives the wire, and damaged copies are refused or read as messages that survive it.
fn survives_and_withstands_damage<T, W>(message: T)
where
    T: Clone + Debug + PartialEq + TryFrom<W>,
    W: Message + Default + From<T>,
{
    let encode = |message: &T| W::from(message.clone()).encode_to_vec();
    let decode = |bytes: &[u8]| T::try_from(W::decode(bytes).ok()?).ok();
    let intact = encode(&message);
    assert_eq!(decode(&intact), Some(message));
    let mut rng = Rng::new(1);
    let mut accepted = 0;
    for _ in 0..10_000 {
        let mut bytes = intact.clone();
        for _ in 0..=rng.below(3) {
            bytes[rng.below(intact.len() as u64) as usize] = (rng.next_u64() as u8) >> rng.below(8);
        }
        if let Some(read) = decode(&bytes) {
            assert_eq!(decode(&encode(&read)), Some(read));
            accepted += 1;
        }
    }
    assert!((500..9_500).contains(&accepted), "{accepted}");
}

#[test]
fn requests_survive_the_wire() {
    survives_and_withstands_damage::<_, v1::SyncRequest>(request());
}

#[test]
fn replies_survive_the_wire() {
    survives_and_withstands_damage::<_, v1::SyncReply>(reply());
}

#[test]
fn every_ending_has_its_code() {
    for ending in 1..=13 {
        let wire = v1::GameRecord {
            outcome: 1,
            ending,
            ..Default::default()
        };
        assert_eq!(
            GameRecord::try_from(wire).unwrap().verdict.ending as i32 + 1,
            ending
        );
    }
}

#[test]
fn what_passes_a_limit_is_refused_by_name() {
    let refusal = |spoil: fn(&mut v1::SyncRequest)| {
        let mut wire = v1::SyncRequest::from(request());
        spoil(&mut wire);
        SyncRequest::try_from(wire).unwrap_err().to_string()
    };
    assert!(refusal(|wire| wire.protocol += 1).contains("install evobook"));
    assert_eq!(
        refusal(|wire| wire.reports.resize(513, Default::default())),
        "reports in one call: the limit is 512"
    );
    assert_eq!(
        refusal(|wire| wire.holding.resize(8_193, Vec::new())),
        "jobs held: the limit is 8192"
    );
    assert_eq!(
        refusal(|wire| wire.abilities.as_mut().unwrap().name.push('\x1b')),
        "the worker's name holds a control character"
    );
    assert_eq!(refusal(|wire| wire.worker.push(0)), "a UUID is malformed");
}

#[test]
fn a_long_reason_is_cut_between_characters_and_escapes_are_disarmed() {
    let failure = TaskFailure {
        kind: FailureKind::Voided,
        reason: format!("\x1b{}", "é".repeat(9_000)),
    };
    let read = TaskFailure::try_from(v1::Setback::from(failure)).unwrap();
    assert_eq!(read.reason, format!("?{}", "é".repeat(2_047)));
}
