//! An engine's repository with its `evobook.toml`. The engine is a script in front of Stockfish.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{User, eventually, list};

const PROFILE: &str = r#"[engine]
name = "toy"
base = "main"
dir = "source"
target = "toy"
compilers = ["clang-99", "gcc>=4"]

[presets.default]
max-moves = 3
each = "hash=2"

[presets.quick]
nodes = 100
games = 2

[presets.long]
depth = 2
games = 4
each = "hash=4"
"#;
const MAKEFILE: &str =
    "all:\n\tfalse\ntoy:\n\ttest $(CC) = gcc\n\tcat ../library/head.sh engine.sh > $(EXE)\n";
const ENGINE: &str =
    "[ \"$1\" = bench ] && echo '7 nodes 1 nps' && exit\nexec /usr/games/stockfish\n";

/// The words of `line` are split at bars. Gives what it prints.
pub fn git(user: &User, line: &str) -> String {
    let settings = [
        "user.name=Test",
        "user.email=test@example.org",
        "protocol.file.allow=always",
        "init.defaultBranch=main",
    ];
    let mut git = Command::new("git");
    let ran = git
        .current_dir(user.path(""))
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(line.split('|'))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{line}: {ran:?}");
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

/// The user's folder is the repository, with a submodule and the branch `fix/it`.
fn author() -> User {
    let user = User::new();
    git(&user, "init");
    git(&user, "init|upstream");
    user.write("upstream/head.sh", "#!/bin/sh\n");
    fs::create_dir(user.path("source")).unwrap();
    user.write("source/Makefile", MAKEFILE);
    user.write("source/engine.sh", ENGINE);
    for line in [
        "-C|upstream|add|.",
        "-C|upstream|commit|-m|Head",
        "submodule|add|./upstream|library",
        "add|source",
        "commit|-m|First\n\nBench: 7",
    ] {
        git(&user, line);
    }
    for line in [
        "switch|-c|fix/it",
        "commit|--allow-empty|-m|Fix <b>it</b>\n\nBench: 7",
        "remote|add|origin|git@git.test:ann/toy.git",
    ] {
        git(&user, line);
    }
    user.write("evobook.toml", PROFILE);
    user
}

fn hashes(view: &Value) -> Vec<&Value> {
    list(&view["spec"]["plan"]["match"]["players"])
        .iter()
        .map(|player| &player["engine"]["options"][0][1])
        .collect()
}

#[test]
#[ignore = "needs git, make, gcc, Stockfish and Landlock"]
fn a_branch_is_tested_promoted_and_rated() {
    let user = author();
    let mut command = user.command("test fix/it --preset quick --depth 1 --cores 1 --json");
    let ran = command.current_dir(user.path("source")).output().unwrap();
    assert_eq!(ran.status.code(), Some(3), "{ran:?}");
    let test: Value = serde_json::from_slice(&ran.stdout).unwrap();
    let [dev, base] = [0, 1].map(|index| &test["spec"]["origin"]["commits"][index]);
    assert_eq!(
        [
            &test["games"],
            &dev["branch"],
            &dev["bench"],
            &dev["message"]
        ],
        [
            &json!(2),
            &json!("fix/it"),
            &json!(7),
            &json!("Fix <b>it</b>\n\nBench: 7")
        ]
    );
    let [dev, base] = [dev, base].map(|commit| commit["id"].as_str().unwrap());
    assert_eq!(
        test["diff"],
        format!("https://git.test/ann/toy/compare/{base}...{dev}")
    );
    assert!(
        test["block"].as_str().unwrap().contains("depth 1") && hashes(&test) == ["2", "2"],
        "{test}"
    );

    let promoted = user
        .run("campaign rerun 1 --preset long --cores 1 --json")
        .expect(3)
        .json();
    assert!(
        promoted["games"] == 4
            && hashes(&promoted) == ["4", "4"]
            && promoted["diff"] == test["diff"],
        "{promoted}"
    );
    let rated =
        user.json("regression main..fix/it --depth 2 --max-moves 3 --seed 1 --games 6 --cores 1");
    assert_eq!(
        [&rated["commits"][1]["commit"], &rated["spec"]["priority"]],
        [&json!(dev), &json!(-1)]
    );
    let ratings = &user.json("engine show")["ratings"];
    assert_eq!(
        [
            &ratings[0]["limit"],
            &ratings[0]["commits"][1]["commit"],
            &ratings[0]["commits"][1]["games"]
        ],
        [&json!("depth 2"), &json!(dev), &json!(10)]
    );
    for (filter, count) in [
        ("--engine toy", 3),
        ("--engine other", 0),
        ("--branch fix/it", 2),
        (&format!("--commit {dev:.8}"), 3),
    ] {
        assert_eq!(
            list(&user.json(&format!("campaign list {filter}"))["campaigns"]).len(),
            count,
            "{filter}"
        );
    }
}

#[test]
#[ignore = "needs git, make, gcc, Stockfish and Landlock"]
fn the_form_offers_the_same_presets_and_takes_branches() {
    let user = author();
    let server = user.serve(&format!(
        "--cores 1 --allow-source {}",
        user.path("").canonicalize().unwrap().display()
    ));
    let token = user.token("ann --role author");
    user.text("init");
    user.write("v2.nnue", "weights");
    user.text("file upload v2.nnue");
    let (_, form) = server.get_as(Some(&token), "/campaigns/new");
    assert!(
        ["value=\"quick\"", "value=\"long\"", "v2.nnue"]
            .iter()
            .all(|words| form.contains(words)),
        "{form}"
    );
    let (status, refused) = server.post_as(&token, "/engines/toy/test", "dev=fix/ti&preset=quick");
    assert!(
        status == 400 && refused.contains("did you mean fix/it?"),
        "{refused}"
    );
    assert_eq!(
        server
            .post_as(
                &token,
                "/engines/toy/test",
                "dev=fix/it&preset=quick&bounds=-5,0"
            )
            .0,
        303
    );
    eventually("the test", || {
        (user.json("campaign show 1")["state"] == "finished").then_some(())
    });
    assert_eq!(
        server
            .post_as(&token, "/campaigns/1/rerun", "preset=long")
            .0,
        303
    );
    assert_eq!(
        server
            .post_as(
                &token,
                "/engines/toy/test",
                "dev=main&dev_network=v2.nnue&preset=quick"
            )
            .0,
        303
    );
    let [first, second, third] =
        ["1", "2", "3"].map(|id| user.json(&format!("campaign show {id}")));
    assert!(
        first["sprt"]["elo0"] == -5.0
            && hashes(&first) == ["2", "2"]
            && hashes(&second) == ["4", "4"],
        "{first}{second}"
    );
    assert_eq!(
        third["spec"]["plan"]["match"]["players"][0]["engine"]["files"][0][0],
        "EvalFile"
    );
    for path in ["/campaigns/1", "/engines/toy"] {
        let (status, page) = server.get(path);
        assert!(status == 200 && page.contains("Fix &lt;b&gt;it"), "{page}");
    }
}

#[test]
#[ignore = "needs git"]
fn a_bad_file_is_refused_with_its_line_and_the_nearest_name() {
    let user = author();
    for (right, wrong, words) in [
        (
            "[engine]",
            "[engin]",
            "evobook.toml, line 1: there is no section \"engin\"; did you mean engine?",
        ),
        (
            "base =",
            "bsae =",
            "line 3: there is no setting \"bsae\"; did you mean base?",
        ),
        (
            "\"source\"",
            "\"sources\"",
            "line 4: there is no folder \"sources\"; did you mean source?",
        ),
        ("\"toy\"\ncomp", "\"toy; id\"\ncomp", "line 5: target is"),
        ("gcc>=4", "gc>=4", "line 6: \"gc\" is no compiler"),
        (
            "depth = 2",
            "dpeth = 2",
            "line 17: there is no flag \"dpeth\"; did you mean depth?",
        ),
        ("depth = 2", "depth = \"two\"", "line 17: invalid value"),
        (
            "games = 4",
            "nodes = 4",
            "line 18: a preset cannot have both depth and nodes",
        ),
        ("hash=4", "hsah=4", "did you mean hash=4?"),
        (
            "games = 4",
            "allow-unconfined = true",
            "line 18: there is no flag",
        ),
        ("games = 4", "games = ", "line 18:"),
    ] {
        user.write("evobook.toml", PROFILE.replace(right, wrong));
        user.is_refused("test fix/it --preset quick", words);
    }
    // As Windows' editors save it.
    user.write(
        "evobook.toml",
        format!("\u{feff}{}", PROFILE.replace('\n', "\r\n")),
    );
    user.is_refused("test fix/it --preset quik", "did you mean quick?");
    user.is_refused("test fix/ti --preset quick", "did you mean fix/it?");
    assert!(list(&user.json("campaign list")["campaigns"]).is_empty());
}

#[test]
#[ignore = "needs git"]
fn init_converts_an_openbench_file() {
    let user = author();
    fs::remove_file(user.path("evobook.toml")).unwrap();
    let file = json!({
        "source": "https://git.test/ann/toy",
        "nps": 1000000,
        "build": { "path": "source", "compilers": ["g++>=9"], "cpuflags": ["AVX2", "SSE4_1"] },
        "test_presets": {
            "default": { "base_branch": "main", "book_name": "set.epd", "test_bounds": "[0.00, 3.00]", "test_confidence": "[0.1, 0.05]",
                "win_adj": "movecount=3 score=400", "draw_adj": "movenumber=40 movecount=8 score=10" },
            "SMP STC": { "both_options": "Threads=8 Hash=64", "both_time_control": "N=5000", "workload_size": 32, "syzygy_adj": "OPTIONAL" },
            "Progress": { "both_time_control": "D=1", "test_max_games": 2 },
        },
    });
    user.write("Toy.json", file.to_string());
    let said = user.run("init Toy.json").expect(0).stderr;
    assert!(
        said.contains("evobook file upload set.epd") && said.contains("syzygy_adj"),
        "{said}"
    );
    assert!(
        said.contains("its nps is not used") && said.contains("resign alone"),
        "{said}"
    );
    user.write("set.epd", "4k3/8/8/8/8/8/4P3/4K3 w - -\n");
    let fixed = user.json("test builtin builtin --preset progress");
    assert!(fixed["kind"] == "match" && fixed["games"] == 2, "{fixed}");
    user.text("test fix/it --preset smp-stc --save saved.toml");
    let saved = user.read("saved.toml");
    for line in [
        "nodes = 5000",
        "alpha = 0.05",
        "beta = 0.1",
        "sprt = \"0.00,3.00\"",
        "resign = \"3,400\"",
        "draw = \"40,8,10\"",
        "option.Threads=8,option.Hash=64",
    ] {
        assert!(saved.contains(line), "no {line} in {saved}");
    }
    user.is_refused("init Toy.json", "exists");
}

#[test]
#[ignore = "needs git"]
fn a_published_engines_commit_is_built_by_its_recipe_in_the_form_for_any_engines() {
    let user = author();
    let url = "https://git.test/ann/toy-engine";
    let profile = PROFILE.replace("[engine]", &format!("[engine]\nurl = \"{url}\""));
    user.write("evobook.toml", profile);
    let server = user.serve("--cores 0");
    let token = user.token("ann --role author");
    user.text("init");
    let commit = "ab".repeat(20);
    let fields = format!("dev=git:{url}@{commit}&base=builtin");
    assert_eq!(server.post_as(&token, "/campaigns/new", &fields).0, 303);
    let spec = &user.json("campaign show 1")["spec"];
    let engine = &spec["plan"]["match"]["players"][0]["engine"];
    assert_eq!(engine["recipe"]["target"], "toy");
    assert_eq!(spec["origin"]["engine"], "toy");
    assert_eq!(spec["origin"]["commits"][0]["id"], commit);
}
