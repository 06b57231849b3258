use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::{
    sources::{game, played},
    support::{User, eventually, list},
};

/// `evobook uci`, as a GUI sees it.
struct Bot {
    process: Child,
    lines: Receiver<String>,
}

impl Bot {
    fn start(user: &User, flags: &str) -> Bot {
        Bot::run(user.command(&format!("uci {flags}")))
    }

    fn run(mut command: Command) -> Bot {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let mut bot = Bot { process, lines };
        assert!(bot.ask("uci", "uciok").contains("option name Hash"));
        bot.ask("isready", "readyok");
        bot
    }

    /// All that it says, up to the line that starts with `last`.
    fn ask(&mut self, commands: &str, last: &str) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{commands}").unwrap();
        let mut said: Vec<String> = Vec::new();
        while !said.last().is_some_and(|line| line.starts_with(last)) {
            said.push(self.lines.recv_timeout(Duration::from_secs(180)).unwrap());
        }
        said.join("\n")
    }

    /// `None` if the engine moved.
    fn book_move(&mut self, moves: &str) -> Option<String> {
        let said = self.ask(
            &format!("ucinewgame\nposition startpos moves {moves}\ngo nodes 50"),
            "bestmove",
        );
        said.strip_prefix("info string book move\nbestmove ")
            .map(String::from)
    }

    /// A loaded machine may be too slow for the first question.
    fn await_book_move(&mut self, moves: &str) -> String {
        eventually("a book move", || self.book_move(moves))
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn the_book_moves_first_and_then_the_engine_also_when_the_coordinator_has_gone() {
    let operator = User::new();
    let owner = User::new();
    operator.write(
        "games.pgn",
        "1. h4 a5 2. Nf3 a4 3. g3 a3 4. Bg2 b6 5. O-O 1-0\n",
    );
    operator.text("book import games.pgn --book odd");
    operator.is_refused("uci --book odder", "odder");
    let server = operator.serve("");
    let mut bot = Bot::start(&owner, &format!("--book odd --server {}", server.url));
    assert_eq!(bot.await_book_move(""), "h2h4");
    assert_eq!(
        bot.await_book_move("h2h4 a7a5 g1f3 a5a4 g2g3 a4a3 f1g2 b7b6"),
        "e1g1"
    );
    assert_eq!(bot.book_move("h2h4 h7h5"), None);

    let pondering = bot.ask(
        "position startpos moves h2h4\ngo ponder nodes 50\nisready",
        "readyok",
    );
    assert!(!pondering.contains("bestmove"), "{pondering}");
    bot.ask("ponderhit", "bestmove");
    let analysis = bot.ask(
        "setoption name MultiPV value 2\nposition startpos\ngo infinite",
        "info depth 3",
    );
    assert!(analysis.contains("multipv 2"), "{analysis}");
    bot.ask("stop", "bestmove");

    drop(server);
    assert_eq!(bot.book_move(""), None);
}

#[test]
fn a_bot_has_its_holes_searched_and_drops_the_move_that_keeps_losing() {
    let user = User::new();
    user.write(
        "games.pgn",
        "1. e4 e5 1/2-1/2\n\n1. e4 c5 1/2-1/2\n\n1. d4 d5 1/2-1/2\n\n".repeat(5),
    );
    user.text("book import games.pgn --book bot");
    fs::create_dir(user.path("records")).unwrap();
    let mut bot = Bot::start(
        &user,
        "--book bot --variety 0 --learn --games records --player MyBot --engine builtin,nodes=50",
    );
    assert_eq!(bot.await_book_move(""), "e2e4");
    let found = bot.await_book_move("h2h4");
    let answer = row(&user, "h2h4", &found);
    assert_eq!(answer["why"], "The bot's own engine chose it.");
    assert!(list(&user.json("campaign list")["campaigns"]).is_empty());

    for round in 1..=60 {
        let lost = game(
            1,
            "MyBot",
            &format!("Rival {round}"),
            "1. e4 c5 2. Nf3 d6 0-1",
        );
        user.write(&format!("records/{round}.pgn"), lost);
    }
    eventually("the games", || {
        (user.json("book sources --book bot")["sources"][1]["games"] == 60).then_some(())
    });
    assert_eq!(bot.await_book_move(""), "d2d4");
    let [lost, other] = ["e2e4", "d2d4"].map(|uci| row(&user, "", uci));
    assert!(lost["weight"].as_f64().unwrap() < 0.02, "{lost}");
    assert!(lost["expected"].as_f64().unwrap() < other["expected"].as_f64().unwrap());
    assert_eq!(lost["why"], "The bot has been losing with it.");
    let without_variety = user.json("book query --book bot --variety 0");
    assert_eq!(without_variety["moves"][0]["weight"], 1.0);

    drop(bot);
    user.write("records/61.pgn", game(2, "MyBot", "Rival", "1. d4 d5 1-0"));
    let _bot = Bot::start(&user, "--book bot --learn --games records --player MyBot");
    let counts = || played(&user.json("book query --book bot --player MyBot"));
    assert_eq!(
        eventually("the new game", || Some(counts())
            .filter(|it| it.contains("d4"))),
        "d4:1 e4:60"
    );
    assert_eq!(
        list(&user.json("book sources --book bot")["sources"]).len(),
        2
    );
}

const LEARNER: &str = "--book bot --learn --games records --player MyBot";
const WENT_WRONG: &str = "A game that the bot lost went wrong with it.";

/// The row of a move in the query of the book `bot`, or null.
fn row(user: &User, moves: &str, uci: &str) -> Value {
    let answer = user.json(&format!("book query --book bot '{moves}'"));
    let found = list(&answer["moves"]).iter().find(|it| it["uci"] == uci);
    found.cloned().unwrap_or_default()
}

/// The ply of White's move that the query shows as barred.
fn barred_ply(user: &User, line: &[&str]) -> Option<usize> {
    let mut plies = (0..line.len()).step_by(2);
    plies.find(|&ply| row(user, &line[..ply].join(" "), line[ply])["why"] == WENT_WRONG)
}

fn games_of_the_bot(user: &User) -> Value {
    user.json("book sources --book bot")["sources"][1]["games"].clone()
}

#[test]
fn an_opponent_who_replays_a_win_meets_another_move_by_the_mistake() {
    const TRAP: &str =
        "1. e4 e5 2. Nf3 Nc6 3. Bc4 Nd4 4. Nxe5 Qg5 5. Nxf7 Qxg2 6. Rf1 Qxe4+ 7. Be2 Nf3# 0-1";
    const MISTAKE: usize = 6;
    let line = "e2e4 e7e5 g1f3 b8c6 f1c4 c6d4 f3e5 d8g5 e5f7 g5g2 h1f1 g2e4 c4e2";
    let line = Vec::from_iter(line.split(' '));
    let user = User::new();
    user.write("trap.pgn", TRAP);
    user.text("book import trap.pgn --book bot");
    let _server = user.serve("--cores 0");
    let flags = format!("{LEARNER} --engine builtin,nodes=5000");
    let mut bot = Bot::start(&user, &flags);
    for ply in (0..line.len()).step_by(2) {
        assert_eq!(bot.await_book_move(&line[..ply].join(" ")), line[ply]);
    }

    // lichess-bot ends the engine, makes the folder, saves the game and starts another engine.
    drop(bot);
    fs::create_dir(user.path("records")).unwrap();
    user.write("records/1.pgn", game(1, "MyBot", "Rival", TRAP));
    let mut bot = Bot::start(&user, &flags);
    let ply = eventually("the lesson", || barred_ply(&user, &line));
    assert!(ply <= MISTAKE, "{ply}");
    let before = line[..ply].join(" ");
    assert_eq!(row(&user, &before, line[ply])["weight"], 0.0);
    let instead = bot.await_book_move(&before);
    assert_ne!(instead, line[ply]);
    assert_eq!(row(&user, &before, &instead)["weight"], 1.0);

    drop(bot);
    user.text("book rebuild --book bot");
    assert_eq!(barred_ply(&user, &line), Some(ply));
    user.text("check");
    user.text("book remove-source 2 --book bot --yes");
    assert_eq!(row(&user, &before, line[ply])["weight"], 1.0);
}

#[cfg(unix)]
#[test]
fn the_bots_own_engine_finds_a_mistake_long_after_the_book_though_it_ignores_searchmoves() {
    let lost =
        "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 8. Nxe5 dxe5 0-1";
    let line = "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6 e1g1 f8e7 f1e1 b7b5 a4b3 d7d6 f3e5";
    let line = Vec::from_iter(line.split(' '));
    let user = User::new();
    user.script(
        "own",
        r#"while read -r line; do echo "$line" >> heard; echo "${line%% searchmoves*}"; done | "$ENGINE" uci"#,
    );
    user.write("first.pgn", "1. e4 1/2-1/2");
    user.text("book import first.pgn --book bot");
    fs::create_dir(user.path("records")).unwrap();
    user.write("records/1.pgn", game(1, "MyBot", "Rival", lost));
    let mut bot = Bot::start(&user, &format!("{LEARNER} --engine ./own,nodes=50"));
    let ply = eventually("the lesson", || barred_ply(&user, &line));
    assert!(
        user.read("heard")
            .contains("a4b3 d7d6 f3e5 d6e5\ngo movetime")
    );

    let answer = eventually("a move from the book", || {
        let mut said = bot.ask("ucinewgame\nisready", "readyok");
        for played in (0..=ply).step_by(2) {
            let moves = line[..played].join(" ");
            said = bot.ask(
                &format!("position startpos moves {moves}\ngo depth 1"),
                "bestmove",
            );
        }
        said.contains("book move").then_some(said)
    });
    assert!(!answer.ends_with(line[ply]), "{answer}");
}

#[test]
fn wins_do_not_narrow_the_bots_choice_and_its_opponents_moves_get_no_weight() {
    let user = User::new();
    user.write("study.pgn", "[ChapterName \"Both\"]\n\n1. e4 (1. d4) *\n");
    user.text("book import study.pgn --book bot");
    let weights = || ["e2e4", "d2d4"].map(|uci| row(&user, "", uci)["weight"].clone());
    let before = weights();
    fs::create_dir(user.path("records")).unwrap();
    let won = |day| game(day, "MyBot", "Rival", "1. e4 f6 2. d4 1-0");
    user.write("records/all.pgn", String::from_iter((1..=25).map(won)));
    let mut bot = Bot::start(&user, LEARNER);
    eventually("the games", || {
        (games_of_the_bot(&user) == 25).then_some(())
    });
    assert_eq!(weights(), before);
    assert_eq!(row(&user, "e4", "f7f6")["weight"], 0.0);
    for wanted in ["e2e4", "d2d4"] {
        eventually(wanted, || bot.book_move("").filter(|it| it == wanted));
    }
}

#[test]
fn a_game_counts_once_it_is_finished_and_equal_games_count_each() {
    let user = User::new();
    user.write("first.pgn", "1. e4 1/2-1/2");
    user.text("book import first.pgn --book bot");
    let record = |result: &str| {
        format!(
            "[White \"MyBot\"]\n[Black \"visitor\"]\n[Date \"2025.02.03\"]\n[Result \"{result}\"]\n\n\
            1. e4 {{ [%eval 0.3,12] }} ( 1. e4 e5 2. Nf3 ) 1... f6 2. d4 ( 2. d4 e6 ) 2... g5 {result}\n\n"
        )
    };
    let await_games = |games: u64| {
        eventually("the games", || {
            (games_of_the_bot(&user) == games).then_some(())
        });
    };
    fs::create_dir(user.path("records")).unwrap();
    user.write("records/open.pgn", record("*"));
    user.write(
        "records/other.pgn",
        game(1, "MyBot", "Rival", "1. d4 d5 1-0"),
    );
    let bot = Bot::start(&user, LEARNER);
    await_games(1);
    assert_eq!(row(&user, "e4", "f7f6"), Value::Null);
    user.write("records/open.pgn", record("0-1"));
    await_games(2);
    user.write("records/equal.pgn", record("0-1"));
    await_games(3);
    eventually("the bot's memory", || {
        let mut files = fs::read_dir(user.path("data/bots")).unwrap().flatten();
        let knows = |text: String| text.contains("equal.pgn");
        files.find(|file| fs::read_to_string(file.path()).is_ok_and(knows))
    });

    // A file whose size and time are as before is not opened again.
    drop(bot);
    let other = user.path("records/other.pgn");
    let modified = other.metadata().unwrap().modified().unwrap();
    fs::write(&other, game(3, "MyBot", "Rival", "1. c4 c5 1-0")).unwrap();
    let file = fs::File::options().write(true).open(&other).unwrap();
    file.set_modified(modified).unwrap();
    user.write("records/third.pgn", record("0-1"));
    let _bot = Bot::start(&user, LEARNER);
    await_games(4);
    assert_eq!(row(&user, "", "c2c4"), Value::Null);
    assert_eq!(row(&user, "e4", "f7f6")["games"], 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_bot_in_a_working_folder_finds_the_games_where_its_launcher_saves_them() {
    let user = User::new();
    user.write("first.pgn", "1. e4 1/2-1/2");
    user.text("book import first.pgn --book bot");
    fs::create_dir(user.path("engines")).unwrap();
    user.script("launcher", "(cd engines && exec \"$ENGINE\" \"$@\")\ntrue");
    let mut launcher = Command::new(user.path("launcher"));
    launcher.arg("uci").args(LEARNER.split(' '));
    launcher.arg("--data").arg(user.path("data"));
    launcher.current_dir(user.path(""));
    let mut bot = Bot::run(launcher);
    assert_eq!(bot.await_book_move(""), "e2e4");
    fs::create_dir(user.path("records")).unwrap();
    user.write("records/1.pgn", game(1, "MyBot", "Rival", "1. e4 d5 1-0"));
    eventually("the game", || (games_of_the_bot(&user) == 1).then_some(()));
    writeln!(bot.process.stdin.as_ref().unwrap(), "quit").unwrap();
    assert!(bot.process.wait().unwrap().success());
}

#[test]
fn the_book_is_silent_in_a_variant_and_never_repeats_a_position() {
    let user = User::new();
    let chapter = "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 5. Nc3 a6 6. Be3 Ng4 7. Bc1 Nf6 *";
    user.write(
        "study.pgn",
        format!("[ChapterName \"Najdorf\"]\n\n{chapter}\n"),
    );
    user.text("book import study.pgn --book bot");
    let mut bot = Bot::start(&user, "--book bot");
    let line = "e2e4 c7c5 g1f3 d7d6 d2d4 c5d4 f3d4 g8f6 b1c3 a7a6 c1e3";
    assert_eq!(bot.await_book_move(line), "f6g4");
    assert_eq!(
        bot.book_move(&format!("{line} f6g4 e3c1 g4f6 c1e3 f6g4 e3c1")),
        None
    );

    bot.ask(
        "setoption name UCI_Variant value atomic\nisready",
        "readyok",
    );
    assert_eq!(bot.book_move(""), None);
    bot.ask("setoption name UCI_Variant value chess\nisready", "readyok");
    assert_eq!(bot.await_book_move(""), "e2e4");
}

#[cfg(unix)]
#[test]
fn the_engine_gets_its_arguments_and_its_folder() {
    let user = User::new();
    user.script(
        "echo",
        "read -r line; echo \"id name Echo $* in ${PWD##*/}\"; echo uciok; read -r line",
    );
    user.write("input", "uci\nquit\n");
    fs::create_dir(user.path("nets")).unwrap();
    for (flags, name) in [
        ("--engine ./echo,args=--net=x", "Echo --net=x in"),
        ("--engine ./echo --net=x", "Echo --net=x in"),
        (
            "-- ./echo --book=own.bin --json",
            "Echo --book=own.bin --json in",
        ),
        ("--engine ./echo,dir=nets,args=-a -b", "Echo -a -b in nets"),
    ] {
        let ended = user.run_with_input(&format!("uci --book main {flags}"), "input");
        assert!(ended.stdout.contains(name), "{ended:?}");
    }
    user.is_refused("uci --lern", "unexpected argument --lern");
    user.is_refused(
        "uci --engine ./echo --lern --player Me",
        "put --player before it",
    );
}
