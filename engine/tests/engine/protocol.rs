//! The program, as a GUI or a script meets it.

use std::process::Command;
use std::time::Duration;

use shakmaty::Position as _;

use crate::support::{Program, chess};
use crate::{PROGRAM, START, program, referee};

/// All the output for a script that is piped in at once.
fn output(script: &str) -> String {
    let mut engine = program();
    engine.send(script);
    assert!(engine.finish());
    engine.heard.join("\n")
}

#[test]
fn a_piped_script_runs_in_order_to_its_end() {
    let text = output(
        "\u{feff}uci\r\n  position  startpos\tmoves e2e4\r\ngo depth 5\r\njoho position startpos\r\ngo perft 4",
    );
    assert!(
        text.contains("uciok") && text.contains("info depth 5 ") && !text.contains("error"),
        "{text}"
    );
    assert!(text.ends_with("Nodes searched: 197281"), "{text}");
    assert!(output("go perft 5\nquit").ends_with("Nodes searched: 4865609"));
}

#[test]
fn every_go_gets_one_bestmove() {
    let text = output(
        "go infinite\ngo\ngo ponder\ngo depth x\ngo wtime -5\ngo btime 20\ngo movetime 0\ngo infinite",
    );
    assert_eq!(text.matches("bestmove").count(), 8, "{text}");
    assert!(output("go perft 30\nstop").ends_with("perft stopped"));
}

/// Returns once no thread of the engine has anything left to do.
#[cfg(target_os = "linux")]
fn await_rest(engine: &Program) {
    let is_asleep = |thread: std::fs::DirEntry| {
        std::fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") S "))
    };
    let began = std::time::Instant::now();
    while !std::fs::read_dir(format!("/proc/{}/task", engine.id()))
        .unwrap()
        .flatten()
        .all(is_asleep)
    {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "the search never ended"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn infinite_and_ponder_hold_their_move_until_released() {
    for (go, release) in [
        ("go infinite", "stop"),
        ("go ponder wtime 50 btime 50", "ponderhit"),
    ] {
        let mut engine = program();
        engine.send(format!(
            "position fen 7k/6pp/8/8/8/8/8/2R1K3 w - - 0 1\n{go} depth 3"
        ));
        engine.hear("info depth 3");
        // A move that was not held has been written by then, and comes before `readyok`.
        await_rest(&engine);
        engine.send("isready");
        engine.hear("readyok");
        assert!(!engine.heard.iter().any(|line| line.starts_with("bestmove")));
        engine.send(release);
        assert_eq!(engine.hear("bestmove"), "c1c8");
    }
}

#[test]
fn go_mate_ends_with_or_without_a_mate() {
    let text = output("position fen 8/7k/R7/8/8/8/8/1R2K3 w - - 0 1\ngo mate 2");
    assert!(
        text.lines().nth_back(1).unwrap().contains("score mate 2")
            && text.contains("bestmove b1b7"),
        "{text}"
    );
    assert!(output("go mate 1").contains("bestmove"));
}

#[test]
fn a_refused_position_is_not_replaced_by_another() {
    for bad in ["startpos moves e2e4 e2e4", "fen 8/8 w", "startpos e2e4", ""] {
        let text = output(&format!("position {bad}\ngo depth 1"));
        assert!(
            text.starts_with("info string error: ") && text.ends_with("bestmove 0000"),
            "{text}"
        );
    }
}

#[test]
fn stale_castling_rights_do_not_become_chess960() {
    let count = "position fen 4k3/8/8/8/8/8/8/5RK1 w KQ - 0 1\ngo perft 1";
    assert!(output(count).contains("dropped castling rights") && !output(count).contains("g1f1"));
    assert!(
        output(&format!("setoption name UCI_Chess960 value true\n{count}")).contains("g1f1: 1")
    );
}

#[test]
fn an_endless_line_is_refused() {
    assert!(output(&format!("{}\nisready", "go ".repeat(400_000))).ends_with("bytes\nreadyok"));
}

#[test]
fn every_declared_option_takes_its_default_and_the_search_survives_extreme_constants() {
    let mut engine = Program::start(Command::new(PROGRAM).env("EVOBOOK_TUNING", "1"));
    engine.send("uci");
    engine.hear("uciok");
    let ordinary = output("uci").matches("option name").count();
    let options: Vec<String> = engine
        .heard
        .iter()
        .filter_map(|line| line.strip_prefix("option name "))
        .map(String::from)
        .collect();
    assert!(options.len() > ordinary + 20);
    for (word, skipped) in [("default", 0), ("min", ordinary), ("max", ordinary)] {
        for (name, kind) in options[skipped..]
            .iter()
            .filter_map(|option| option.split_once(" type "))
        {
            let value = kind
                .split(' ')
                .skip_while(|&each| each != word)
                .nth(1)
                .unwrap_or_default();
            engine.send(format!("setoption name {name} value {value}"));
        }
        engine.send("go nodes 100000 wtime 60000 btime 60000");
    }
    assert!(engine.finish());
    assert!(
        !engine.heard.iter().any(|line| line.contains("error")),
        "{:?}",
        engine.heard
    );
}

#[test]
fn bench_ends_as_testing_frameworks_expect_on_the_forced_path() {
    let mut engine = Program::start(
        Command::new(PROGRAM)
            .arg("bench")
            .env("EVOBOOK_SIMD", "scalar"),
    );
    assert!(engine.finish());
    assert!(engine.heard[0].ends_with("scalar path"));
    let [count, "nodes", speed, "nps"] =
        engine.heard.last().unwrap().split(' ').collect::<Vec<_>>()[..]
    else {
        panic!("{:?}", engine.heard);
    };
    assert!(
        evobook_engine::IDENTITY.ends_with(&format!("-{count}")) && speed.parse::<u64>().is_ok()
    );
}

#[test]
#[ignore = "needs Debian's polyglot"]
fn plays_a_whole_game_through_the_xboard_adaptor() {
    let folder = tempfile::tempdir().unwrap();
    let mut adaptor = Program::start(
        Command::new("/usr/games/polyglot")
            .args(["-noini", "-ec", PROGRAM])
            .current_dir(&folder),
    );
    adaptor.send("xboard\nprotover 2");
    adaptor.hear("feature done=1");
    adaptor.send("new\neasy\nsd 5\nst 60\nforce");
    let mut game = chess(START);
    let mut plies = 0;
    let result = loop {
        adaptor.send("go");
        referee(&mut game, &adaptor.hear("move "));
        plies += 1;
        adaptor.send(format!("force\nping {plies}"));
        let line = adaptor
            .hear_within(&["pong", "1-0", "0-1", "1/2-1/2"], Duration::from_secs(60))
            .unwrap();
        if !line.starts_with("pong") {
            break line;
        }
    };
    assert!(plies > 20, "{result}");
    assert_eq!(game.is_checkmate(), !result.starts_with("1/2"), "{result}");
    adaptor.send("quit");
    assert!(adaptor.finish());
}

#[test]
fn with_wdl_a_pawn_wins_half_its_games_and_nothing_else_changes() {
    let search =
        |setup: &str, fen: &str| output(&format!("{setup}\nposition fen {fen}\ngo depth 7"));
    let mut above = 0;
    let mut below = 0;
    for fen in [
        START,
        "rnbqkb1r/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "8/5pk1/R5p1/7p/7P/r5P1/5PK1/8 b - - 3 48",
    ] {
        let plain = search("", fen);
        let shown = search("setoption name UCI_ShowWDL value true", fen);
        assert!(
            !plain.contains("wdl") && plain.lines().last() == shown.lines().last(),
            "{plain}\n{shown}"
        );
        for line in shown
            .lines()
            .filter_map(|line| Some(line.split_once(" score cp ")?.1))
        {
            let numbers: Vec<i32> = line
                .split(' ')
                .take(5)
                .filter_map(|word| word.parse().ok())
                .collect();
            let [score, win, draw, loss] = numbers[..] else {
                panic!("{line}")
            };
            assert!(
                win + draw + loss == 1_000 && (score == 100 || (score > 100) == (win > 500)),
                "{line}"
            );
            *(if score > 100 { &mut above } else { &mut below }) += 1;
        }
    }
    assert!(above > 0 && below > 0);
    let mate = search(
        "setoption name UCI_ShowWDL value true",
        "7k/6pp/8/8/8/8/8/2R1K3 w - - 0 1",
    );
    assert!(mate.contains("score mate 1 wdl 1000 0 0"), "{mate}");
}

#[test]
fn a_limited_engine_moves_at_once_varies_without_a_seed_and_still_mates() {
    let weak = "setoption name UCI_LimitStrength value true\nsetoption name UCI_Elo value 1200\n";
    let moves = |setup: &str| {
        let text = output(&format!(
            "{weak}{setup}{}",
            "ucinewgame\ngo movetime 1000000\n".repeat(20)
        ));
        text.lines()
            .filter_map(|line| line.strip_prefix("bestmove ")?.get(..4))
            .map(String::from)
            .collect()
    };
    let [varied, seeded]: [std::collections::HashSet<_>; 2] =
        ["", "setoption name Seed value 7\n"].map(moves);
    assert!(
        varied.len() > 2 && seeded.len() == 1,
        "{varied:?} {seeded:?}"
    );
    assert!(
        output(&format!(
            "{weak}position fen 7k/6pp/8/8/8/8/8/2R1K3 w - - 0 1\ngo"
        ))
        .ends_with("bestmove c1c8")
    );
}
