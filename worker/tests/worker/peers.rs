//! Debian's engines.

use evobook_game::{
    Adjudication, Limit, Move, Opening,
    job::{Engine, FailureKind::*, Game, Opener, Search, Task},
};

use crate::support::*;

fn debian() -> (Rig, [Engine; 4]) {
    let mut rig = Rig::new();
    let engines = ["stockfish", "ethereal-chess", "glaurung", "toga2"]
        .map(|name| rig.offer(format!("/usr/games/{name}")));
    (rig, engines)
}

#[test]
#[ignore = "needs Debian's stockfish, ethereal-chess, glaurung and toga2"]
fn probes_tell_their_quirks() {
    let (mut rig, [stockfish, ethereal, glaurung, toga]) = debian();
    assert!(
        rig.probe(&stockfish, Limit::Nodes(1_000), true)
            .unwrap()
            .deterministic
    );
    assert_failure(
        rig.probe(&ethereal, Limit::Nodes(5_000), false),
        EngineBroken,
        "ignores \"go nodes 5000\"",
    );
    assert_failure(
        rig.probe(&toga, Limit::Nodes(5_000), false),
        EngineBroken,
        "ignores \"go nodes 5000\"",
    );
    assert_failure(
        rig.probe(&toga, Limit::Depth(4), true),
        EngineBroken,
        "does not play Chess960",
    );
    assert_failure(
        rig.probe(
            &with(&ethereal, "Move Overhead", "5"),
            Limit::Depth(4),
            false,
        ),
        EngineBroken,
        "\"MoveOverhead\"?",
    );
    assert_failure(
        rig.probe(&with(&stockfish, "Debug Log File", "1"), NODES, false),
        Declined,
        "could name a file",
    );
    assert!(
        rig.probe(&glaurung, Limit::Nodes(1_000), false)
            .unwrap()
            .name
            .starts_with("Glaurung")
    );
    for engine in [stockfish, ethereal, glaurung, toga] {
        for limit in [Limit::Depth(5), Limit::Movetime(200), clock("10+0.1")] {
            rig.probe(&engine, limit, false).unwrap();
        }
    }
}

#[test]
#[ignore = "needs Debian's stockfish, ethereal-chess, glaurung and toga2"]
fn they_play_whole_games_and_search() {
    let (mut rig, engines) = debian();
    let chess960 = Opening {
        chess960: true,
        ..from_fen("rk5r/pppppppp/8/8/8/8/PPPPPPPP/1R4KR w HBha - 0 1")
    };
    for (index, engine) in engines.iter().enumerate() {
        let base = Game {
            adjudication: Adjudication::default(),
            ..game(engine, &engines[(index + 1) % 4], Limit::Depth(3), 0)
        };
        let record = rig.play(&base).unwrap();
        assert!(
            !record.verdict.ending.is_fault() && record.plies[5].score.is_some(),
            "{record:?}"
        );
        if index < 2 {
            let record = rig
                .play(&Game {
                    opening: chess960.extended([Move(6 << 6 | 7)]),
                    ..base
                })
                .unwrap();
            assert!(!record.verdict.ending.is_fault(), "{record:?}");
        }
        let lines = rig
            .search(Search {
                multipv: 3,
                ..search(engine, Limit::Depth(5))
            })
            .unwrap();
        assert!(
            lines.len() == 3 && lines.iter().any(|line| line.moves.len() > 1),
            "{lines:?}"
        );
    }
    let only = vec![line("a2a3")[0].1, line("h2h3")[0].1];
    assert_eq!(
        rig.search(Search {
            only,
            multipv: 5,
            ..search(&engines[0], NODES)
        })
        .unwrap()
        .len(),
        2
    );
}

#[test]
#[ignore = "needs Debian's stockfish, ethereal-chess, glaurung and toga2"]
fn a_kept_stockfish_repeats_a_new_one() {
    let (mut rig, [stockfish, ..]) = debian();
    let plain = Game {
        vary: true,
        ..game(&stockfish, &stockfish, Limit::Nodes(1_000), 60)
    };
    let mut wandering = plain.clone();
    wandering.white.opener = Some(Box::new(Opener {
        engine: None,
        limit: Limit::Nodes(3_000),
        wander_centipawns: 20,
        moves: Some(60),
    }));
    let mut fingerprint = |game: &Game| {
        rig.run(&Task::Games(vec![game.clone()]))
            .unwrap()
            .fingerprint()
    };
    let [first, other, again] = [&plain, &wandering, &plain].map(&mut fingerprint);
    assert!(first == again && first != other);
}
