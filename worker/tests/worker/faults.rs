//! UCI programs, played by `examples/fake_engine.rs`.

use std::{fs, process::Command, time::Duration};

use evobook_game::{
    Ending, Limit, Opening, Outcome, Score,
    job::{Engine, FailureKind::*, Game, Search},
};

use crate::{
    fake::{fake_engine, faking},
    support::*,
};

fn read(rig: &Rig, name: &str) -> Vec<String> {
    fs::read_to_string(rig.folder.path().join(name))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

/// A worker in a process of its own, which plays one game after the shell has run `setup`.
fn worker_process(rig: &Rig, setup: &str, engine: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{setup} && exec \"$0\" drive {engine} ."))
        .arg(fake_engine());
    shell.current_dir(rig.folder.path());
    shell
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

#[track_caller]
fn assert_all_ended(rig: &Rig) {
    let pids = read(rig, "pids");
    assert!(!pids.is_empty());
    eventually(|| !pids.iter().any(|pid| is_alive(pid)));
}

#[test]
fn the_conversation_follows_the_protocol_and_one_process_serves_many_games() {
    let (mut rig, fake) = faking("", "");
    let mut game = Game {
        opening: from_fen("4k3/8/8/8/8/8/P7/4K3  w - - 0 1"),
        ..game(&builtin(), &builtin(), NODES, 3)
    };
    game.white.limit = Limit::Depth(3);
    for overhead in ["5", "6"] {
        game.white.engine = with(&fake, "move overhead", overhead);
        let record = rig.play(&game).unwrap();
        assert_eq!(
            (record.plies[0].score, record.plies[0].depth),
            (Some(Score::Cp(7)), 1)
        );
    }
    let moves = moves_of(&rig.play(&game).unwrap());
    let expected = format!(
        "uci|setoption name Hash value 16|setoption name Threads value 1|setoption name OwnBook value false|\
         setoption name Move Overhead value 5|ucinewgame|isready|position fen {0}|go depth 3|\
         position fen {0} moves {1}|go depth 3|setoption name Move Overhead value 6|ucinewgame|isready",
        "4k3/8/8/8/8/8/P7/4K3 w - - 0 1",
        &moves[..9],
    );
    assert_eq!(read(&rig, "log")[..14].join("|"), expected);
    assert_eq!(read(&rig, "pids").len(), 1);
}

#[test]
fn each_side_is_told_both_clocks() {
    let (mut rig, fake) = faking("", "");
    let mut game = game(&fake, &fake, clock("40/60+0.5"), 1);
    game.black.limit = clock("30");
    rig.play_until_counted(&game);
    let log = read(&rig, "log");
    assert!(
        log.contains(&"go wtime 60000 btime 30000 winc 500 binc 0 movestogo 40".to_owned()),
        "{log:?}"
    );
}

#[test]
fn each_side_gets_its_own_seed_which_is_then_taken_back() {
    let (mut rig, fake) = faking("", "");
    for vary in [true, false] {
        rig.play(&Game {
            vary,
            ..game(&fake, &fake, NODES, 1)
        })
        .unwrap();
    }
    let log = read(&rig, "log");
    let seeds: Vec<_> = log
        .iter()
        .filter_map(|line| line.strip_prefix("setoption name Seed value "))
        .collect();
    assert!(
        matches!(seeds[..], [white, black, "0", "0"] if white != black && white != "0" && black != "0"),
        "{seeds:?}"
    );
}

#[test]
fn chess960_positions_go_out_as_shredder_fen() {
    let (mut rig, fake) = faking("chess960", "uci");
    let board = "rk3r2/pppppppp/8/8/8/8/PPPPPPPP/1R2KR1R w";
    for (rights, sent) in [("FQkq", "FBfa"), ("Kq", "Ha"), ("-", "-")] {
        let opening = Opening {
            chess960: true,
            ..from_fen(&format!("{board} {rights} - 0 1"))
        };
        rig.search(Search {
            opening,
            ..search(&fake, NODES)
        })
        .unwrap();
        assert_eq!(
            read(&rig, "log").iter().nth_back(1),
            Some(&format!("position fen {board} {sent} - 0 1"))
        );
    }
}

#[test]
fn a_fault_loses_the_game_with_a_transcript_and_leaves_no_process() {
    for (behaviour, ending, words) in [
        ("exit", Ending::Crash, "exit status: 3"),
        ("child-exit", Ending::Crash, "exit status: 0"),
        ("daemon-exit", Ending::Crash, "exit status: 0"),
        ("close", Ending::Crash, "closed its output"),
        ("illegal", Ending::IllegalMove, "< bestmove a1a8"),
        ("null", Ending::IllegalMove, "illegal move: 0000"),
        ("none", Ending::IllegalMove, "illegal move: (none)"),
        ("empty", Ending::IllegalMove, "illegal move"),
    ] {
        let (mut rig, fake) = faking(behaviour, "go");
        for _ in 0..2 {
            let record = rig.play(&game(&builtin(), &fake, NODES, 10)).unwrap();
            assert_eq!(
                (
                    record.verdict.ending,
                    record.verdict.outcome,
                    record.plies.len()
                ),
                (ending, Outcome::White, 1)
            );
            let transcript = record.transcript.unwrap();
            assert!(
                transcript.contains("> go nodes 500") && transcript.contains(words),
                "{behaviour}: {transcript}"
            );
        }
        assert_all_ended(&rig);
    }
}

#[test]
fn an_engine_that_gives_no_move_loses_on_time_whatever_it_does_instead() {
    for behaviour in [
        "silent",
        "spin",
        "child-silent",
        "late",
        "flood",
        "flood-errors",
        "endless-line",
    ] {
        let (mut rig, fake) = faking(behaviour, "go");
        let record = rig.play_until_counted(&game(&fake, &builtin(), clock("0.1"), 10));
        assert_eq!(
            (record.verdict.ending, record.verdict.outcome),
            (Ending::Timeout, Outcome::Black),
            "{behaviour}"
        );
        assert!(
            record
                .transcript
                .unwrap()
                .ends_with("# Fake 1 sent no bestmove in 0.130 s"),
            "{behaviour}"
        );
        assert_all_ended(&rig);
    }
}

#[test]
fn without_a_clock_silence_is_a_hang() {
    let (mut rig, fake) = faking("silent", "go");
    rig.config.patience = Duration::ZERO;
    assert_eq!(
        rig.play(&game(&fake, &builtin(), NODES, 10))
            .unwrap()
            .verdict
            .ending,
        Ending::Hang
    );
    assert_all_ended(&rig);
}

#[test]
fn an_engine_that_fails_before_the_game_is_broken() {
    for (behaviour, command, words) in [
        ("exit", "uci", "ended before its uciok"),
        ("exit", "setoption", "ended before its readyok"),
        ("exit", "ucinewgame", "ended before its readyok"),
        ("close", "isready", "closed its output"),
    ] {
        let (mut rig, fake) = faking(behaviour, command);
        assert_failure(
            rig.play(&game(&builtin(), &fake, NODES, 10)),
            EngineBroken,
            words,
        );
        assert_all_ended(&rig);
    }
}

#[test]
fn an_engine_that_never_gets_ready_is_broken() {
    let (mut rig, fake) = faking("silent", "uci");
    rig.config.start_patience = Duration::from_millis(200);
    assert_failure(
        rig.search(search(&fake, NODES)),
        EngineBroken,
        "sent no uciok in 0.200 s",
    );

    let (mut rig, fake) = faking("silent", "isready");
    rig.config.ready_patience = Duration::from_millis(200);
    assert_failure(
        rig.search(search(&fake, NODES)),
        EngineBroken,
        "sent no readyok in 0.200 s",
    );
    assert_all_ended(&rig);
}

#[test]
fn loading_may_take_longer_than_a_move_may() {
    for command in ["uci", "isready"] {
        let (mut rig, fake) = faking("slow", command);
        rig.config.patience = Duration::ZERO;
        assert_eq!(
            rig.search(search(&fake, Limit::Movetime(60_000)))
                .unwrap()
                .len(),
            1,
            "{command}"
        );
    }
}

#[test]
fn an_engine_that_stops_reading_does_not_block_the_worker() {
    let (mut rig, mut fake) = faking("deaf", "uci");
    rig.config.ready_patience = Duration::from_millis(200);
    fake.options = (0..100)
        .map(|index| (format!("Knob{index}"), "1".repeat(4_000)))
        .collect();
    assert_failure(
        rig.search(search(&fake, NODES)),
        EngineBroken,
        "sent no readyok",
    );
    assert_all_ended(&rig);
}

#[test]
fn untidy_engines_play_on() {
    let (mut rig, fake) = faking("", "");
    let tidy = moves_of(&rig.play(&game(&fake, &builtin(), NODES, 6)).unwrap());
    for behaviour in ["noisy", "twice", "terse", "child"] {
        let (mut rig, fake) = faking(behaviour, "go");
        let record = rig.play(&game(&fake, &builtin(), NODES, 6)).unwrap();
        assert_eq!(
            (moves_of(&record), record.plies[0].score.is_none()),
            (tidy.clone(), behaviour == "terse")
        );
        rig.restart();
        assert_all_ended(&rig);
    }
}

#[test]
fn an_engine_that_dies_between_games_loses_none() {
    let (mut rig, fake) = faking("exit-after", "go");
    for _ in 0..2 {
        assert_eq!(
            rig.play(&game(&fake, &builtin(), NODES, 2))
                .unwrap()
                .verdict
                .ending,
            Ending::MoveCap
        );
    }
}

#[test]
fn a_probe_finds_what_would_spoil_a_campaign() {
    let (mut rig, fake) = faking("", "");
    let probed = rig.probe(&fake, NODES, false).unwrap();
    assert_eq!(
        (probed.name.as_str(), probed.deterministic),
        ("Fake 1", true)
    );
    assert!(!probed.repeats_by_depth);
    assert!(!rig.probe(&fake, clock("1"), false).unwrap().deterministic);
    assert_failure(
        rig.probe(&fake, NODES, true),
        EngineBroken,
        "does not play Chess960",
    );
    for (name, value, kind, words) in [
        (
            "MoveOverhaed",
            "5",
            EngineBroken,
            "did you mean \"Move Overhead\"?",
        ),
        ("Hash", "129", EngineBroken, "from 1 to 128"),
        ("OwnBook", "yes", EngineBroken, "true or false"),
        ("EvalFile", "net.bin", Declined, "could name a file"),
    ] {
        assert_failure(
            rig.probe(&with(&fake, name, value), NODES, false),
            kind,
            words,
        );
    }
    for (behaviour, limit, words) in [
        ("shallow", NODES, "stopped after 5 nodes"),
        ("unbounded", NODES, "ignores \"go nodes 2000\""),
        ("unbounded", Limit::Depth(9), "ignores \"go depth 6\""),
    ] {
        let (mut rig, fake) = faking(behaviour, "go");
        assert_failure(rig.probe(&fake, limit, false), EngineBroken, words);
    }
    let (mut rig, fake) = faking("moody", "go");
    assert!(!rig.probe(&fake, NODES, false).unwrap().deterministic);
}

#[test]
fn a_path_reaches_an_engine_from_a_blob_or_from_the_author_alone() {
    let (mut rig, fake) = faking("", "");
    let hash = rig.hold(b"weights");
    rig.search(search(
        &Engine {
            files: vec![("evalfile".to_owned(), hash)],
            ..fake.clone()
        },
        NODES,
    ))
    .unwrap();
    rig.config.authors_own = true;
    rig.restart();
    rig.search(search(&with(&fake, "EvalFile", "my net.bin"), NODES))
        .unwrap();
    let log = read(&rig, "log");
    let paths: Vec<_> = log
        .iter()
        .filter_map(|line| line.strip_prefix("setoption name EvalFile value "))
        .collect();
    assert_eq!(
        (fs::read(paths[0]).unwrap(), paths[1]),
        (b"weights".to_vec(), "my net.bin")
    );
}

#[test]
fn a_search_keeps_the_legal_part_of_a_line_and_scores_a_move_without_searchmoves() {
    let (mut rig, fake) = faking("", "");
    assert_eq!(
        rig.search(Search {
            multipv: 4,
            ..search(&fake, NODES)
        })
        .unwrap()[0]
            .moves
            .len(),
        1
    );
    let only = vec![line("g1f3")[0].1];
    assert_eq!(
        rig.search(Search {
            only: only.clone(),
            ..search(&fake, NODES)
        })
        .unwrap()[0]
            .moves,
        only
    );
}

#[test]
fn a_program_that_is_rebuilt_no_longer_plays_under_its_old_hash() {
    let (mut rig, fake) = faking("", "");
    rig.search(search(&builtin(), NODES)).unwrap();
    let script = rig.folder.path().join("fake");
    fs::write(&script, "#!/bin/sh\n").unwrap();
    fs::File::open(script)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    assert_failure(rig.search(search(&fake, NODES)), Declined, "has changed");
}

#[test]
fn killing_the_worker_ends_its_engine_and_the_engines_child() {
    for behaviour in ["child-silent", "daemon-silent"] {
        let (rig, _) = faking(behaviour, "go");
        let mut worker = worker_process(&rig, ":", "./fake").spawn().unwrap();
        eventually(|| read(&rig, "pids").len() == 3);
        worker.kill().unwrap();
        worker.wait().unwrap();
        assert_all_ended(&rig);
    }
}

#[test]
fn a_child_in_a_session_of_its_own_ends_with_its_engine_and_with_no_other() {
    let [(mut rig, fake), (mut other_rig, other)] = [(); 2].map(|()| faking("daemon", "go"));
    rig.search(search(&fake, NODES)).unwrap();
    other_rig.search(search(&other, NODES)).unwrap();
    rig.restart();
    assert_all_ended(&rig);
    assert_eq!(
        [&rig, &other_rig].map(|rig| read(rig, "pids").iter().filter(|pid| is_alive(pid)).count()),
        [0, 2]
    );
}

#[test]
fn a_suspended_worker_voids_its_clocked_game() {
    let (rig, _) = faking("suspend-worker", "go");
    let complaint =
        String::from_utf8(worker_process(&rig, ":", "./fake").output().unwrap().stderr).unwrap();
    assert!(complaint.contains("Voided"), "{complaint}");
}

#[test]
fn a_worker_raises_its_soft_limit_on_files() {
    let (rig, _) = faking("", "");
    let ended = worker_process(&rig, "ulimit -Sn 12", "./fake")
        .output()
        .unwrap();
    let complaint = String::from_utf8(ended.stderr).unwrap();
    assert!(
        ended.status.success() || complaint.contains("Voided"),
        "{complaint}"
    );
    assert_eq!(read(&rig, "pids").len(), 2);
}

#[test]
fn a_worker_that_runs_short_does_not_blame_the_engine() {
    let (rig, _) = faking("", "");
    for (limit, engine, lack) in [
        ("ulimit -n 5", "./fake", "ran out of file descriptors"),
        ("ulimit -n 12", "./fake", "ran out of file descriptors"),
        ("ulimit -v 500000", "builtin", "ran out of memory"),
    ] {
        let complaint =
            String::from_utf8(worker_process(&rig, limit, engine).output().unwrap().stderr)
                .unwrap();
        assert!(
            complaint.contains("Declined") && complaint.contains(lack),
            "{limit}: {complaint}"
        );
    }
}
