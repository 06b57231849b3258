use std::{collections::HashSet, fs};

use evobook_game::Outcome;
use serde_json::json;

use crate::support::{User, games_in, list};

#[test]
fn a_match_agrees_with_its_games_and_repeats_with_its_seed() {
    let user = User::new();
    let line = "match builtin,nodes=300 builtin,nodes=30 --games 10 --seed 7 --pgn games.pgn";
    let result = user.json(line);
    let games = games_in(&user.read("games.pgn"));
    let winners = games
        .iter()
        .filter(|game| game.outcome != Some(Outcome::Draw))
        .map(|game| {
            game.tags
                .get(if game.outcome == Some(Outcome::White) {
                    "White"
                } else {
                    "Black"
                })
                .unwrap()
        });
    let (wins, losses): (Vec<_>, Vec<_>) = winners.partition(|name| name.contains("300 nodes"));
    assert_eq!(
        json!([result["games"], result["wins"], result["losses"]]),
        json!([games.len(), wins.len(), losses.len()])
    );
    assert!(wins.len() > losses.len() && result["elo"].as_f64().unwrap() > 0.0);
    assert_eq!(user.json(line)["pentanomial"], result["pentanomial"]);
    assert_eq!(user.json("book stats")["games"], 0);
}

#[test]
fn tournaments_pair_the_right_engines() {
    let user = User::new();
    let engines =
        "builtin,name=a builtin,name=b,nodes=20 builtin,name=c,nodes=30 --nodes 60 --games 12";
    let games = |flags| -> Vec<_> {
        let result = user.json(&format!("match {engines} {flags}"));
        list(&result["standings"])
            .iter()
            .map(|standing| standing["games"].clone())
            .collect()
    };
    assert_eq!(games("--chess960"), [8, 8, 8]);
    assert_eq!(games("--gauntlet --into-book played"), [12, 6, 6]);
    assert_eq!(user.json("book stats --book played")["games"], 12);
    assert!(user.text("campaign show 1").contains("vs 3"));

    let few = "match builtin,name=a builtin,name=b builtin,name=c --nodes 20 --games 4";
    user.is_refused(few, "ask for 6 or more");
    assert_eq!(user.json(&format!("{few} --gauntlet"))["games"], 4);
}

#[test]
fn a_test_tells_its_verdict_by_its_exit_status() {
    let user = User::new();
    let verdict = |engines, code| {
        user.run(&format!("test {engines} --sprt 0,150 --seed 1 --json"))
            .expect(code)
            .json()["verdict"]
            .clone()
    };
    assert_eq!(verdict("builtin,nodes=400 builtin,nodes=10", 0), "pass");
    assert_eq!(verdict("builtin,nodes=10 builtin,nodes=400", 1), "fail");
    assert_eq!(
        verdict("builtin builtin --nodes 20 --games 4", 3),
        "undecided"
    );
    assert!(user.run("campaign wait 2").expect(1).stdout.contains("LLR"));
}

#[test]
fn a_pass_leads_to_the_second_limit() {
    let user = User::new();
    user.write("two.pgn", "1. e4 e5 *\n\n1. d4 d5 *\n");
    let line = "test builtin builtin,nodes=10 --nodes 300 --sprt 0,150 --vary --openings two.pgn --then --nodes 400";
    let second = user.json(line);
    assert_eq!(
        json!([second["id"], second["previous"], second["verdict"]]),
        json!(["2", "1", "pass"])
    );
    let players = &second["spec"]["plan"]["match"]["players"];
    assert_eq!(
        [0, 1].map(|index| &players[index]["limit"]["nodes"]),
        [400, 10]
    );
}

#[test]
fn tuning_moves_its_parameters_within_their_ranges() {
    let user = User::new();
    user.write("params.txt", "Seed, int, 500, 1, 1000, 100, 0.02\r\n");
    let result = user.json("tune builtin params.txt --nodes 40 --games 20 --seed 3");
    let tuned = &result["parameters"][0];
    let value = tuned["value"].as_f64().unwrap();
    assert!(
        tuned["name"] == "Seed" && value != 500.0 && (1.0..=1_000.0).contains(&value),
        "{tuned}"
    );
}

#[test]
fn selfplay_writes_distinct_scored_games() {
    let user = User::new();
    assert_eq!(
        user.json("selfplay --nodes 50 --games 9 --out games.pgn.zst")["games"],
        9
    );
    let compressed = fs::read(user.path("games.pgn.zst")).unwrap();
    let pgn = String::from_utf8(zstd::decode_all(&compressed[..]).unwrap()).unwrap();
    assert_eq!(
        games_in(&pgn)
            .into_iter()
            .map(|game| game.moves)
            .collect::<HashSet<_>>()
            .len(),
        9
    );
    assert!(pgn.contains("{+0.") && pgn.contains("{-0."), "{pgn}");
}

#[test]
fn analysis_finds_lines_and_scores_a_suite() {
    let user = User::new();
    let back_rank = "6k1/5ppp/8/8/8/8/8/R3K3 w - -";
    let single = user.json(&format!("analyse '{back_rank}' --depth 4 --multipv 3"));
    assert_eq!(single["positions"][0]["bestmove"], "a1a8");
    assert_eq!(list(&single["positions"][0]["lines"]).len(), 3);

    user.write(
        "suite.epd",
        format!("{back_rank} bm Ra8#;\n{back_rank} am Ra8#;\n{back_rank} dm 1;\n{back_rank}\n"),
    );
    let suite = user.json("analyse suite.epd --nodes 2k");
    assert_eq!(
        json!([
            suite["solved"],
            suite["scored"],
            list(&suite["positions"]).len()
        ]),
        json!([2, 3, 4])
    );
}

#[test]
fn a_saved_campaign_runs_as_it_was_typed() {
    let user = User::new();
    let line = "test builtin builtin,nodes=10 --nodes 30 --games 2 --seed 5 --sprt=-3,1 --alpha 0.1 --vary --name 007";
    user.text(&format!("{line} --save test.toml --token secret"));
    assert!(!user.read("test.toml").contains("secret") && !user.path("data").exists());
    let [typed, saved] =
        [line, "run test.toml"].map(|line| user.run(&format!("{line} --json")).expect(3).json());
    assert_eq!(saved["spec"], typed["spec"]);

    user.write(
        "typo.toml",
        user.read("test.toml").replace("games =", "gmaes ="),
    );
    user.is_refused("run typo.toml", "no setting gmaes");
    user.write("other.toml", "command = \"serve\"");
    user.is_refused("run other.toml", "not a command that starts a campaign");
}

#[test]
fn the_calculator_matches_the_formulas() {
    // The mean score of these pairs is 0.55.
    let result = User::new().json("stats 20 140 520 260 60 --sprt=-1,3 --model logistic");
    assert!((result["elo"].as_f64().unwrap() - 400.0 * (0.55f64 / 0.45).log10()).abs() < 1e-9);
    assert_eq!(
        json!([result["games"], result["verdict"], result["sprt"]["elo0"]]),
        json!([2000, "pass", -1.0])
    );
}

#[test]
fn one_pair_gives_no_likelihood_of_superiority() {
    let line = |counts| {
        let text = User::new().text(&format!("stats {counts}"));
        text.lines()
            .find(|line| line.starts_with("LOS"))
            .unwrap()
            .to_owned()
    };
    assert!(!line("0 0 0 1 0").contains('%'));
    assert!(line("10 20 40 20 10").contains("50"));
}

#[test]
fn a_game_records_the_clock_that_it_was_played_with() {
    let user = User::new();
    // Bare kings follow the first move, so the size of the clock costs no time.
    user.write("short.epd", "7k/8/8/8/8/8/1q6/K7 w - -\n");
    let clocks = |flags: &str| {
        user.text(&format!(
            "match builtin builtin --tc 4+0 --games 2 --openings short.epd --cores 1 {flags}"
        ));
        let games = games_in(&user.text("campaign pgn"));
        let number = |tag| {
            games[0]
                .tags
                .get(tag)
                .unwrap()
                .split('+')
                .next()
                .unwrap()
                .parse::<f64>()
                .unwrap()
        };
        (number("TimeControl"), number("ClockFactor"))
    };
    let (seconds, factor) = clocks("");
    assert!(
        (seconds - 4.0 * factor).abs() < 1e-6,
        "{seconds} s at {factor}"
    );
    assert_eq!(clocks("--no-clock-scaling"), (4.0, 1.0));
}

#[cfg(unix)]
#[test]
fn a_program_is_offered_again_until_its_file_changes() {
    let user = User::new();
    let script = format!("#!/bin/sh\nexec '{}' uci\n", env!("CARGO_BIN_EXE_evobook"));
    user.write("source", &script);
    // A file that this process had open for writing could be busy in a child forked meanwhile.
    let mut install = std::process::Command::new("install");
    assert!(
        install
            .args([user.path("source"), user.path("engine")])
            .status()
            .unwrap()
            .success()
    );
    let server = user.serve("");
    let line = "match ./engine builtin --nodes 30 --games 2";
    user.is_refused(&format!("{line} --server {}", server.url), "--cores");
    user.text(&format!("{line} --detach"));
    assert_eq!(user.json("campaign wait")["games"], 2);

    user.text(&format!("{line} --detach"));
    user.write("engine", script + "# rebuilt\n");
    user.spawn("campaign wait")
        .await_words("engine has changed");
}

#[test]
fn the_form_and_the_command_read_an_engine_alike() {
    let user = User::new();
    user.text("evolve --games 2 --nodes 20");
    user.write("v2.nnue", "weights");
    let server = user.serve("--cores 0");
    let token = user.token("ann --role author");
    user.text("file upload v2.nnue");
    let dev = "builtin,depth=2,book=main,hash=2,file.EvalFile=v2.nnue,opener=builtin,opener-moves=3,restart=on";
    user.text(&format!("test {dev} builtin --nodes 20 --then 30 --detach"));
    let fields = format!("dev={dev}&base=builtin&limit=nodes=20+then+nodes=30");
    let (status, page) = server.post_as(&token, "/campaigns/new", &fields);
    assert_eq!(status, 303, "{page}");
    let [typed, sent] = ["2", "3"].map(|id| user.json(&format!("campaign show {id}")));
    let [typed, sent] = [&typed, &sent].map(|view| &view["spec"]["plan"]["match"]);
    assert_eq!(sent["players"][0]["opener"]["moves"], 3);
    assert_eq!(typed["players"], sent["players"]);
    assert_eq!(
        [&typed["keep_limit"], &sent["keep_limit"]],
        [&json!([0]); 2]
    );
}

#[cfg(unix)]
#[test]
fn a_bench_count_is_refused_wherever_nothing_would_check_it() {
    let user = User::new();
    user.script("engine", "exec $ENGINE \"$@\"");
    user.is_refused(
        "match ./engine,args=uci,bench=5 builtin --nodes 20 --games 2",
        "bench= checks a build",
    );
}
