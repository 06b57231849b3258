use std::collections::HashSet;

use evobook_game::{
    Ending, Limit, Move, Opening, Outcome, Score,
    job::{Book, Engine, EngineId, FailureKind::*, Game, Opener, Search, Task, TaskResult},
    polyglot,
};

use crate::support::*;

fn wanderer(moves: Option<u16>) -> Option<Box<Opener>> {
    Some(Box::new(Opener {
        engine: None,
        limit: Limit::Nodes(2_000),
        wander_centipawns: 30,
        moves,
    }))
}

fn polyglot_book(rig: &Rig, moves: &str) -> Option<Book> {
    let entry = |(position, played)| polyglot::Entry {
        key: polyglot::key(&position),
        played,
        weight: 1,
    };
    let mut bytes = Vec::new();
    line(moves)
        .into_iter()
        .map(entry)
        .collect::<polyglot::Book>()
        .write(&mut bytes)
        .unwrap();
    Some(Book::Polyglot(rig.hold(&bytes)))
}

#[test]
fn a_game_depends_on_its_task_and_on_nothing_that_ran_before() {
    let tasks = [
        ("Hash", "1"),
        ("Hash", "2"),
        ("MultiPV", "2"),
        ("MultiPV", "1"),
        ("Seed", "5"),
    ]
    .map(|(name, value)| {
        [false, true].map(|vary| {
            let mut game = Game {
                vary,
                ..game(&with(&builtin(), name, value), &builtin(), NODES, 40)
            };
            game.black.opener = wanderer(Some(2));
            Task::Games(vec![game])
        })
    });
    let tasks = tasks.as_flattened();
    let fresh: Vec<_> = tasks
        .iter()
        .map(|task| Rig::new().run(task).unwrap().fingerprint())
        .collect();
    let mut used = Rig::new();
    for index in (0..tasks.len()).rev().chain(0..tasks.len()) {
        assert_eq!(
            used.run(&tasks[index]).unwrap().fingerprint(),
            fresh[index],
            "task {index}"
        );
    }
}

#[test]
fn games_differ_by_seed_only_when_they_vary_or_wander() {
    let mut rig = Rig::new();
    let mut different = |vary, opener: Option<Box<Opener>>| {
        let mut base = Game {
            vary,
            ..game(&builtin(), &builtin(), NODES, 20)
        };
        base.white.opener = opener;
        let games = (0..20).map(|seed| {
            moves_of(
                &rig.play(&Game {
                    seed,
                    ..base.clone()
                })
                .unwrap(),
            )
        });
        games.collect::<HashSet<_>>().len()
    };
    assert_eq!(different(false, None), 1);
    assert!(different(true, None) >= 18);
    assert!(different(false, wanderer(Some(4))) >= 15);
    // With no count of moves it lasts while the opponent is in book, and this one has none.
    assert_eq!(different(false, wanderer(None)), 1);
}

#[test]
fn a_book_move_has_no_score_and_never_repeats_a_position() {
    let mut rig = Rig::new();
    let mut game = game(&builtin(), &builtin(), NODES, 4);
    game.white.book = polyglot_book(&rig, "g1h3 g8h6 h3g1 h6g8");
    game.black.book = game.white.book;
    let record = rig.play(&game).unwrap();
    assert!(moves_of(&record).starts_with("g1h3 g8h6 h3g1"));
    assert_eq!(
        record
            .plies
            .iter()
            .map(|ply| ply.score.is_some())
            .collect::<Vec<_>>(),
        [false, false, false, true]
    );
}

#[test]
fn an_opener_lasts_while_the_opponent_is_in_book() {
    let mut rig = Rig::new();
    let mut game = game(&builtin(), &builtin(), Limit::Depth(1), 6);
    game.white.book = polyglot_book(&rig, "a2a3");
    game.black.opener = Some(Box::new(Opener {
        engine: Some(builtin()),
        limit: Limit::Depth(3),
        wander_centipawns: 0,
        moves: None,
    }));
    assert_eq!(
        rig.play(&game)
            .unwrap()
            .plies
            .iter()
            .map(|ply| ply.depth)
            .collect::<Vec<_>>(),
        [0, 3, 1, 1, 1, 1]
    );
}

#[test]
fn a_search_gives_the_lines_and_root_moves_asked_for() {
    let mut rig = Rig::new();
    let base = Search {
        opening: from_fen("6k1/5ppp/8/8/8/8/8/R3K2R w KQ - 0 1"),
        ..search(&builtin(), Limit::Depth(4))
    };
    let lines = rig
        .search(Search {
            multipv: 3,
            ..base.clone()
        })
        .unwrap();
    assert_eq!(
        (lines.len(), lines[0].moves[0].to_string(), lines[0].score),
        (3, "a1a8".into(), Some(Score::Mate(1)))
    );
    let castling = Move(0x0107);
    assert_eq!(
        rig.search(Search {
            only: vec![castling],
            multipv: 2,
            ..base.clone()
        })
        .unwrap()[0]
            .moves[0],
        castling
    );
    let mated = base.opening.extended([lines[0].moves[0]]);
    assert_eq!(
        rig.search(Search {
            opening: mated,
            ..base
        }),
        Ok(Vec::new())
    );
}

#[test]
fn chess960_and_clocks_are_played() {
    let mut rig = Rig::new();
    let opening = Opening {
        chess960: true,
        ..from_fen("rkr5/pppppppp/8/8/8/8/PPPPPPPP/1R4KR w HBca - 0 1")
    };
    let opening = opening.extended([Move(6 << 6 | 7)]);
    assert_eq!(
        rig.play(&Game {
            opening,
            ..game(&builtin(), &builtin(), NODES, 10)
        })
        .unwrap()
        .plies
        .len(),
        10
    );
    let record = rig.play_until_counted(&game(&builtin(), &builtin(), clock("5"), 2));
    assert_eq!(
        (record.verdict.ending, record.plies.len()),
        (Ending::MoveCap, 2)
    );
    assert!(
        record
            .plies
            .iter()
            .all(|ply| ply.millis > 0 && ply.depth > 0),
        "{record:?}"
    );
    assert!(rig.probe(&builtin(), NODES, true).unwrap().deterministic);
    assert!(
        !rig.probe(&with(&builtin(), "Threads", "2"), NODES, false)
            .unwrap()
            .deterministic
    );
}

#[test]
fn absurd_and_unsafe_jobs_are_turned_down() {
    let mut rig = Rig::new();
    for (name, value, kind, words) in [
        ("hash", "100000", Declined, "allows 1024"),
        ("Perft Hash", "4000", Declined, "allows 1024"),
        ("Threads", "3", Declined, "has 2 cores"),
        ("BookFile", "book.bin", Declined, "could name a file"),
        ("Hash ", "100000", EngineBroken, "stray space"),
        ("Seed", "1\nquit", EngineBroken, "control character"),
        ("Hsah", "1", EngineBroken, "no option \"Hsah\""),
    ] {
        assert_failure(
            rig.search(search(&with(&builtin(), name, value), NODES)),
            kind,
            words,
        );
    }
    for limit in [
        Limit::Nodes(u64::MAX),
        Limit::Depth(200),
        clock("100000+1000"),
    ] {
        assert_failure(
            rig.play(&game(&builtin(), &builtin(), limit, 10)),
            Declined,
            "would take about",
        );
    }
    let older = Engine::new(EngineId::Builtin("evobook-0".to_owned()));
    assert_failure(
        rig.search(search(&older, NODES)),
        Declined,
        "does not offer evobook-0",
    );
    assert_failure(
        rig.search(Search {
            opening: from_fen("8/8/8/8/8/8/8/8 w - - 0 1"),
            ..search(&builtin(), NODES)
        }),
        Declined,
        "unplayable",
    );
    let mut game = game(&builtin(), &builtin(), NODES, 10);
    game.adjudication.tablebase_men = 4;
    assert_failure(rig.play(&game), Declined, "no Syzygy tables");
}

#[test]
fn a_file_option_gets_its_blob() {
    let mut rig = Rig::new();
    let Some(Book::Polyglot(hash)) = polyglot_book(&rig, "a2a4") else {
        unreachable!()
    };
    let engine = Engine {
        files: vec![("BookFile".to_owned(), hash)],
        ..with(&builtin(), "OwnBook", "true")
    };
    assert_eq!(
        moves_of(&rig.play(&game(&engine, &builtin(), NODES, 1)).unwrap()),
        "a2a4"
    );
}

#[test]
#[ignore = "needs the Syzygy tables in ../shared"]
fn tablebases_decide_once_a_capture_enters_them() {
    let mut rig = Rig::new();
    rig.config.syzygy =
        Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/syzygy").into());
    for (fen, outcome, plies) in [
        ("4k3/8/8/3r4/8/8/3Q3P/7K w - - 5 1", Outcome::White, 1),
        ("4k3/8/8/8/8/8/r7/7K w - - 0 1", Outcome::Black, 0),
        ("k7/8/8/8/8/8/P7/7K b - - 0 1", Outcome::Draw, 0),
    ] {
        let mut game = Game {
            opening: from_fen(fen),
            ..game(&builtin(), &builtin(), NODES, 50)
        };
        game.adjudication.tablebase_men = 4;
        let record = rig.play(&game).unwrap();
        assert_eq!(
            (
                record.verdict.ending,
                record.verdict.outcome,
                record.plies.len()
            ),
            (Ending::Tablebase, outcome, plies)
        );
    }
}

#[test]
fn a_replay_searches_each_move_to_its_recorded_depth_in_place_of_the_clock() {
    let mut rig = Rig::new();
    let engine = with(&builtin(), "Hash", "1");
    let mut played = game(&engine, &engine, Limit::Depth(5), 20);
    played.black.limit = Limit::Depth(3);
    let mut result = rig.run(&Task::Games(vec![played])).unwrap();
    let on_a_clock = Task::Games(vec![game(&engine, &engine, clock("60"), 20)]);
    let mut repeats = |result: &TaskResult| {
        let (replay, expected) = on_a_clock.replay_by_depth(result).unwrap();
        let replayed = rig.run(&replay).unwrap();
        replayed.verify(&replay).unwrap();
        replayed.fingerprint() == expected.fingerprint()
    };
    assert!(repeats(&result));
    let TaskResult::Games(records) = &mut result else {
        panic!()
    };
    records[0].plies[15].score = Some(Score::Cp(777));
    assert!(!repeats(&result));
}
