//! The trainer as its user runs it, on games whose scores follow a rule that the engine does not know.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;

use evobook_engine::training::policy::{HALVING, Policy};
use evobook_engine::training::{
    Choice, Diagram, FINE_ROWS, FineRow, Judge, LANES, Network, Played, Question, ROWS, Row,
};
use evobook_engine::{Engine, Limits};
use evobook_game::{Ending, GameRecord, Opening, Outcome, Ply, Rng, Score, Verdict, pgn};
use shakmaty::{Chess, MoveList, Position, Role};

const TABLE: &str = include_str!("../../src/eval/weights.rs");
/// What the games' scores add for each knight.
const KNIGHT_BONUS: i32 = 120;

fn folder_with_games() -> tempfile::TempDir {
    folder_with_games_of(1000, Judge::new(None), |_| {})
}

/// The games choose at random among the moves that `habit` leaves. Their scores are `judge`'s, plus the rule.
fn folder_with_games_of(
    games: usize,
    mut judge: Judge,
    habit: impl Fn(&mut MoveList),
) -> tempfile::TempDir {
    let mut text = Vec::new();
    let mut rng = Rng::new(1);
    for _ in 0..games {
        let mut position = Chess::default();
        let mut plies = Vec::new();
        while plies.len() < 60 && !position.is_game_over() {
            let knights = |side| (position.board().knights() & side).count() as i32;
            let bonus = KNIGHT_BONUS * (knights(position.us()) - knights(position.them()));
            let score =
                Score::Cp((judge.evaluate(&Diagram::new(&position).unwrap()) + bonus) as i16);
            let mut moves = position.legal_moves();
            habit(&mut moves);
            let played = moves[rng.below(moves.len() as u64) as usize];
            plies.push(Ply {
                played: played.into(),
                score: Some(score),
                depth: 1,
                millis: 1,
            });
            position.play_unchecked(played);
        }
        let verdict = Verdict {
            outcome: Outcome::Draw,
            ending: Ending::MoveCap,
        };
        pgn::write_game(
            &mut text,
            &[],
            &Opening::default(),
            &GameRecord {
                plies,
                verdict,
                transcript: None,
                clock_percent: None,
                nodes: Vec::new(),
            },
            Default::default(),
        )
        .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("games.pgn.zst"),
        zstd::encode_all(&text[..], 1).unwrap(),
    )
    .unwrap();
    folder
}

fn trainer(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_evobook-trainer"));
    command.current_dir(folder).args(words.split(' '));
    // Only the scores follow the rule, and the move network has no target to blend.
    if !words.starts_with("moves") {
        command.args(["--lambda", "0", "--result-weight", "0"]);
    }
    command
}

fn run(folder: &Path, words: &str, status: i32) -> String {
    let output = trainer(folder, words).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{log}");
    log
}

/// The last validation loss as a share of the first.
fn loss_left(log: &str) -> f64 {
    let losses = log
        .split("validation loss ")
        .skip(1)
        .map(|rest| rest[..8].parse::<f64>().unwrap());
    let losses: Vec<_> = losses.collect();
    losses[losses.len() - 1] / losses[0]
}

#[test]
fn fitted_weights_find_the_rule_and_only_numbers_change() {
    let folder = folder_with_games();
    let table = folder.path().join("weights.rs");
    std::fs::write(&table, TABLE).unwrap();
    let log = run(
        folder.path(),
        "weights games.pgn.zst --table weights.rs --epochs 20",
        0,
    );
    assert!(loss_left(&log) < 0.2, "{log}");
    let fitted = std::fs::read_to_string(table).unwrap();
    let words = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == '-', "");
    assert_eq!(words(&fitted), words(TABLE));
    let knight = |text: &str| -> i32 {
        let material = text.split_once("MATERIAL = [").unwrap().1;
        material
            .split('(')
            .nth(2)
            .unwrap()
            .split(',')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    assert!(knight(&fitted) > knight(TABLE) + 10);
}

#[test]
fn a_network_learns_the_rule_and_the_engine_plays_with_it() {
    // A network of zeros gives the hand-written base, which is what a trained one corrects.
    let silent = Network::new(vec![Row::ZERO; ROWS], vec![FineRow([0; LANES]); FINE_ROWS]);
    let silent_file = silent.to_bytes();
    let folder = folder_with_games_of(1000, Judge::new(Some(silent)), |_| {});
    std::fs::write(folder.path().join("silent.nnue"), silent_file).unwrap();
    let log = run(
        folder.path(),
        "network games.pgn.zst --out n.nnue --epochs 20 --rate 0.01 --decay 1 --hidden 256 --threads 2",
        0,
    );
    assert!(loss_left(&log) < 0.2, "{log}");

    let knight_up = "r1bqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
    let score = |file: &str| {
        let mut engine = Engine::new();
        let mut limits = Limits::default();
        limits.depth = Some(2);
        let path = folder.path().join(file);
        engine
            .set_option("EvalFile", path.to_str().unwrap())
            .unwrap();
        let position = evobook_engine::Position::from_fen(knight_up).unwrap();
        match engine
            .search(&position, &limits, &AtomicBool::new(false))
            .lines[0]
            .score
        {
            evobook_engine::Score::Centipawns(score) => score,
            mate => panic!("{mate:?}"),
        }
    };
    let gain = score("n.nnue") - score("silent.nnue");
    assert!(
        (KNIGHT_BONUS / 2..KNIGHT_BONUS * 3 / 2).contains(&gain),
        "{gain}"
    );
}

/// The games' moves are random, so this one has games of its own, in which a knight moves whenever it can.
#[test]
fn a_move_network_learns_the_habit_and_the_earlier_one_is_kept() {
    let folder = folder_with_games_of(300, Judge::new(None), |moves| {
        if moves.iter().any(|mv| mv.role() == Role::Knight) {
            moves.retain(|mv| mv.role() == Role::Knight);
        }
    });
    let file = folder.path().join("moves.bin");
    std::fs::write(&file, "earlier").unwrap();
    let log = run(
        folder.path(),
        "moves games.pgn.zst --out moves.bin --epochs 4 --rate 0.02",
        0,
    );
    assert!(loss_left(&log) < 0.8, "{log}");
    let spare = std::fs::read(folder.path().join("moves.bin.~1~")).unwrap();
    assert_eq!(spare, b"earlier");

    let policy = Policy::from_bytes(&std::fs::read(file).unwrap()).unwrap();
    let start = Chess::default();
    let rarity_of = |role| {
        let mv = start.legal_moves().into_iter().find(|mv| mv.role() == role);
        let played = Played::new(&start, mv.unwrap()).unwrap();
        let choice = Choice::new(Diagram::new(&start).unwrap(), played);
        let mut question = Question::default();
        choice.ask(&mut question);
        choice.rarities(&policy)[question.played]
    };
    assert!(rarity_of(Role::Knight) + 3 * HALVING < rarity_of(Role::Pawn));
}

#[test]
fn a_killed_run_resumes_to_the_same_network() {
    let folder = folder_with_games();
    let folder = folder.path();
    run(
        folder,
        "network games.pgn.zst --out whole.nnue --epochs 12",
        0,
    );
    let words = "network games.pgn.zst --out resumed.nnue --epochs 12";
    let mut child = trainer(folder, words)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().starts_with("epoch 1 ")));
    child.kill().unwrap();
    child.wait().unwrap();

    assert!(run(folder, &format!("{words} --seed 2"), 2).contains("other games or settings"));
    assert!(run(folder, words, 0).contains("Resuming after epoch"));
    let read = |name| std::fs::read(folder.join(name)).ok();
    assert!(read("whole.nnue").is_some() && read("resumed.nnue") == read("whole.nnue"));
    assert_eq!(read("resumed.nnue.checkpoint"), None);
}

#[test]
fn unusable_input_is_named_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("plain.pgn"),
        "1. e4 e5 2. Nf3 1-0\n\n1. e4 Ke3 0-1\n",
    )
    .unwrap();
    for (words, cause) in [
        (
            "network plain.pgn --out n.nnue",
            "plain.pgn has no finished game with scores",
        ),
        ("network plain.pgn --out n.nnue", "skipped a game: line 3"),
        (
            "moves plain.pgn --out m.bin",
            "no finished game with scores",
        ),
        ("network absent.pgn --out n.nnue", "absent.pgn"),
        (
            "network plain.pgn --out n.nnue --hidden 100",
            "a multiple of 128",
        ),
        (
            "network plain.pgn --out n.nnue --from plain.pgn",
            "not a network",
        ),
        (
            "weights plain.pgn --table plain.pgn",
            "no `weights! {` table",
        ),
    ] {
        let log = run(folder.path(), words, 2);
        assert!(log.contains(cause), "{log}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
