//! An engine's team: a shared repository, its forks, and volunteers. The engine is a script in front of Stockfish.

use std::fs;

use serde_json::Value;

use crate::{
    my_engine::git,
    support::{Server, User, eventually, list},
};

const PROFILE: &str = "[engine]\nname = \"toy\"\nbase = \"main\"\n\n\
    [presets.default]\nmax-moves = 3\n\n[presets.quick]\ndepth = 1\ngames = 2\n";
const ENGINE: &str =
    "#!/bin/sh\n[ \"$1\" = bench ] && echo '7 nodes 1 nps' && exit\nexec /usr/games/stockfish\n";

/// Its folder holds the repositories that everybody can reach.
struct Host(User);

impl Host {
    /// With the clone of the team's lead.
    fn with_a_team() -> (Host, User) {
        let host = Host(User::new());
        git(&host.0, "init|--bare|team.git");
        let lead = host.clone_of("team.git");
        lead.write("evobook.toml", PROFILE);
        lead.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n");
        commit(&lead, "engine.sh", ENGINE, 7);
        git(&lead, "push|origin|main");
        (host, lead)
    }

    fn url(&self, repository: &str) -> String {
        let folder = self.0.path("").canonicalize().unwrap();
        folder.join(repository).display().to_string()
    }

    fn clone_of(&self, repository: &str) -> User {
        let user = User::new();
        git(&user, &format!("clone|{}|.", self.url(repository)));
        user.write(".git/info/exclude", "data\n");
        user
    }
}

/// Gives its id.
fn commit(user: &User, file: &str, content: &str, bench: u64) -> String {
    user.write(file, content);
    git(user, "add|.");
    git(user, &format!("commit|-m|Change {file}\n\nBench: {bench}"));
    git(user, "rev-parse|HEAD")
}

fn login(operator: &User, server: &Server, name_and_flags: &str) -> String {
    let token = operator.token(name_and_flags);
    format!("--server {} --token {token}", server.url)
}

fn base_of(test: &Value) -> &Value {
    &test["spec"]["origin"]["commits"][1]
}

#[test]
#[ignore = "needs git, make, Stockfish and Landlock"]
fn the_base_is_the_teams_and_a_branch_that_lags_it_is_told_so() {
    let (host, lead) = Host::with_a_team();
    let author = host.clone_of("team.git");
    git(&author, "switch|-c|old");
    commit(&author, "README.md", "Old", 7);
    let newest = commit(&lead, "gain.txt", "A gain", 7);
    git(&lead, "push|origin|main");
    let test = |line: &str| {
        let ended = author.run(&format!("test {line} --preset quick --cores 1 --json"));
        ended.expect(3).json()
    };

    let lagging = test("old");
    assert_eq!(base_of(&lagging)["id"], newest);
    assert_eq!(base_of(&lagging)["branch"], "main");
    let block = lagging["block"].as_str().unwrap();
    assert!(
        block.contains("Note  | The branch lacks 1 commit of its base"),
        "{block}"
    );

    git(&author, "push|origin|old");
    let server = lead.serve("--cores 1");
    lead.text("engine publish");
    let token = lead.token("ann --role author");
    let (status, page) = server.post_as(&token, "/engines/toy/test", "dev=old&preset=quick");
    assert_eq!(status, 303, "{page}");
    let notices = lead.json("campaign show 1")["notices"].to_string();
    assert!(notices.contains("lacks 1 commit of its base"), "{notices}");
    eventually("the coordinator's own cores", || {
        (lead.json("campaign show 1")["state"] == "finished").then_some(())
    });

    git(&author, "pull|--rebase|origin|main");
    let rebased = test("old main");
    assert_eq!(base_of(&rebased)["id"], newest);
    assert!(list(&rebased["notices"]).is_empty(), "{rebased}");
    assert_ne!(git(&author, "rev-parse|main"), newest);

    git(&author, "branch|-f|main|old");
    let merged = git(&author, "rev-parse|main");
    commit(&author, "README.md", "Newer", 7);
    assert_eq!(base_of(&test("old"))["id"], merged);
}

#[test]
#[ignore = "needs git, make, Stockfish and Landlock"]
fn a_volunteer_who_has_pasted_the_line_plays_a_forks_branch_once_it_is_approved() {
    let (host, lead) = Host::with_a_team();
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let as_lead = login(&operator, &server, "lead --role author");
    let as_newcomer = login(&operator, &server, "newcomer --role submitter");
    lead.text(&format!("engine publish {as_lead}"));
    let invitation = operator.json("token create vera");
    let line = invitation["join"].as_str().unwrap();
    assert!(
        line.ends_with(&format!("--allow-source {}", host.url("team.git"))),
        "{line}"
    );
    let _worker = volunteer.spawn(line.strip_prefix("evobook ").unwrap());

    git(&host.0, "clone|--bare|team.git|fork.git");
    let newcomer = host.clone_of("team.git/../fork.git");
    git(&newcomer, "switch|-c|idea");
    commit(&newcomer, "idea.txt", "An idea", 7);
    let test = format!("test idea --preset quick --detach {as_newcomer}");
    newcomer.is_refused(&test, "push it first");
    git(&newcomer, "push|origin|idea");
    let newest = commit(&lead, "gain.txt", "A gain", 7);
    git(&lead, "push|origin|main");
    let said = newcomer.run(&test).expect(0).stderr;
    let fork = format!("is from the fork {}.", host.url("fork.git"));
    assert!(
        said.contains(&fork) && said.contains("lacks 1 commit"),
        "{said}"
    );
    assert!(
        lead.text(&format!("campaign show 1 {as_lead}"))
            .contains(&fork)
    );

    lead.text(&format!("campaign approve 1 {as_lead}"));
    let ended = eventually("the test's end", || {
        let view = operator.json("campaign show 1");
        (!view["ended_at"].is_null()).then_some(view)
    });
    assert_eq!(ended["state"], "finished", "{ended}");
    assert_eq!(ended["by_contributor"][0]["name"], "vera");
    assert_eq!(base_of(&ended)["id"], newest);
    let dev = &ended["spec"]["plan"]["match"]["players"][0]["engine"];
    assert_eq!(dev["id"]["git"]["url"], host.url("fork.git"));
}

#[test]
#[ignore = "needs git"]
fn presets_change_only_by_engine_publish() {
    let (host, lead) = Host::with_a_team();
    let operator = User::new();
    let server = operator.serve("");
    let as_lead = login(&operator, &server, "lead --role author");
    let as_second = login(&operator, &server, "second --role author");
    let presets = || operator.json("engine list")["engines"][0]["presets"].clone();
    lead.text(&format!("init {as_lead}"));
    assert_eq!(list(&presets()), ["quick"]);

    let second = host.clone_of("team.git");
    second.write("evobook.toml", PROFILE.replace("quick", "mine"));
    for line in ["init", "test main,hash=2 --preset mine --detach"] {
        let said = second.run(&format!("{line} {as_second}")).expect(0).stderr;
        assert!(
            said.contains("`evobook engine publish` makes it the team's"),
            "{said}"
        );
        assert_eq!(list(&presets()), ["quick"]);
    }
    second.text(&format!("engine publish {as_second}"));
    assert_eq!(list(&presets()), ["mine"]);
    git(&second, "commit|--all|-m|Rename the preset");
    git(&second, "push");
    lead.is_refused(&format!("engine publish {as_lead}"), "pull first");
    assert_eq!(list(&presets()), ["mine"]);
}

#[test]
#[ignore = "needs git"]
fn the_default_preset_lies_under_every_command_that_takes_presets() {
    let (_host, lead) = Host::with_a_team();
    lead.write("params.txt", "Hash, int, 4, 1, 8, 1, 0.002\n");
    for line in [
        "tune builtin params.txt",
        "selfplay --out games.pgn",
        "match builtin builtin",
    ] {
        lead.text(&format!("{line} --nodes 10 --games 2 --save saved.toml"));
        assert!(lead.read("saved.toml").contains("max-moves = 3"), "{line}");
        fs::remove_file(lead.path("saved.toml")).unwrap();
    }
}

#[test]
#[ignore = "needs git"]
fn a_bisection_passes_over_commits_that_cannot_have_changed_the_search() {
    let (_host, lead) = Host::with_a_team();
    let first = git(&lead, "rev-parse|HEAD");
    commit(&lead, "README.md", "Words", 7);
    let tidied = commit(&lead, "search.c", "tidy", 7);
    let changed = commit(&lead, "search.c", "changed", 8);
    let _server = lead.serve("");
    let bisected = |limit: &str| {
        lead.text(&format!(
            "regression {first}..main --bisect {limit} --detach"
        ));
        let commits = lead.json("campaign show")["commits"].clone();
        Vec::from_iter(list(&commits).iter().map(|found| found["commit"].clone()))
    };
    assert_eq!(bisected("--depth 1"), [&*first, &*changed]);
    assert_eq!(bisected("--tc 1+0.01"), [&*first, &*tidied, &*changed]);
}
