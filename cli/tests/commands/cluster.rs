use serde_json::{Value, json};

use crate::support::{User, eventually, games_in, list};

fn games_of(operator: &User, name: &str) -> Value {
    operator.json(&format!("contributor list {name}"))["contributors"][0]["games"].clone()
}

#[test]
fn authors_and_volunteers_meet_at_a_server() {
    let operator = User::new();
    let author = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let worker_token = operator.token("vera");
    let author_token = operator.token("ann --role author");
    let remote = format!("--server {} --token {author_token}", server.url);
    operator.text("contributor trust vera");

    let start = format!(
        "evolve --games 16 --nodes 40 --detach --server {}",
        server.url
    );
    author.is_refused(&start, "--token");
    author.is_refused(&format!("{start} --token {worker_token}"), "author");
    volunteer.is_refused(&format!("work {}", server.url), "--token");
    volunteer.is_refused(&format!("work {} --token wrong", server.url), "token");
    assert_eq!(
        author.json(&format!("{start} --token {author_token}")),
        json!({ "id": "1" })
    );

    let mut waiting = author.spawn(&format!("campaign wait 1 --json {remote}"));
    waiting.await_words("Waiting: ");
    let first_run = volunteer.spawn(&format!(
        "work {} --token {worker_token} --cores 1 --normal-priority",
        server.url
    ));
    assert_eq!(waiting.wait().expect(0).json()["games"], 16);
    assert_eq!(games_of(&operator, "vera"), 16);
    assert_eq!(
        games_in(&author.text(&format!("campaign pgn 1 --server {}", server.url))).len(),
        16
    );

    eventually("the remembered token", || {
        volunteer.path("data/work.json").exists().then_some(())
    });
    drop(first_run);
    let second_run = volunteer.spawn("work --cores 1 --normal-priority");
    assert_eq!(
        author.json(&format!(
            "match builtin builtin,nodes=20 --nodes 40 --games 4 {remote}"
        ))["games"],
        4
    );
    operator.text("token revoke vera");
    assert!(second_run.wait().expect(2).stderr.contains("token"));
    assert!(!server.process.stderr().contains(&worker_token));

    #[cfg(unix)]
    for secret in [
        volunteer.path("data/work.json"),
        operator.path("data/coordinator.json"),
    ] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&secret.metadata().unwrap()) & 0o777,
            0o600
        );
    }
}

#[test]
fn excluding_a_contributor_is_exact_and_reversible() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("--open-registration");
    operator.text("evolve --games 10 --nodes 40 --cores 1");
    let alone = operator.json("book query")["moves"].clone();

    let worker = volunteer.spawn(&format!(
        "work {} --name vera --cores 1 --normal-priority",
        server.url
    ));
    assert_eq!(operator.json("evolve --games 14")["games"], 14);
    drop(worker);
    let contributors = operator.json("contributor list");
    let vera = list(&contributors["contributors"])
        .iter()
        .find(|each| each["name"] != "local")
        .unwrap();
    let name = vera["name"].as_str().unwrap();
    let together = operator.digest();
    assert_eq!(vera["games"], 14);

    operator.text(&format!("contributor exclude {name}"));
    assert_eq!(operator.json("book stats")["games"], 10);
    assert_eq!(operator.json("book query")["moves"], alone);
    operator.text("check");
    operator.text(&format!("contributor restore {name}"));
    assert_eq!(operator.digest(), together);
    operator.text("check");
}

#[test]
fn a_private_server_shows_nothing_without_a_token() {
    let operator = User::new();
    let reader = User::new();
    let server = operator.serve("--private");
    let query = format!("book query --server {}", server.url);
    reader.is_refused(&query, "--token");
    assert_eq!(
        reader.json(&format!("{query} --token {}", operator.token("rita")))["white"],
        0
    );
    operator.is_refused("serve --listen 127.0.0.1:0", "already runs");
}

#[test]
fn a_command_that_stands_in_for_serve_is_as_private_as_that_was() {
    let operator = User::new();
    for (flags, is_private) in [("--private", true), ("", false)] {
        let server = operator.serve(&format!("--cores 0 {flags}"));
        let mut evolve = operator.spawn("evolve --forever --nodes 40 --cores 0");
        evolve.await_words("Watch it at");
        drop(server);
        evolve.await_words("this command carries on");
        let address: serde_json::Value =
            serde_json::from_str(&operator.read("data/coordinator.json")).unwrap();
        let query = format!("book query --server {}", address["pages"].as_str().unwrap());
        if is_private {
            User::new().is_refused(&query, "--token");
        } else {
            assert_eq!(User::new().json(&query)["white"], 0);
        }
        operator.text("campaign stop");
        evolve.wait().expect(0);
    }
}

#[test]
fn campaigns_pause_resume_and_stop() {
    let operator = User::new();
    let _server = operator.serve("--cores 1");
    let id = operator.text("evolve --forever --nodes 40 --detach --name 'long run'");
    operator.await_games_beyond(0);
    let paused = operator.json(&format!("campaign pause {}", id.trim()));
    assert_eq!(paused["state"], "paused");
    operator.text("campaign resume");
    operator.await_games_beyond(paused["games"].as_u64().unwrap());
    let stopped = operator.json("campaign stop");
    assert_eq!(operator.json("campaign wait")["games"], stopped["games"]);
    assert_eq!(operator.json("book stats")["games"], stopped["games"]);
    assert!(operator.text("campaign list").contains("long run  stopped"));
}

#[test]
fn a_volunteer_has_its_own_name_its_history_and_its_games() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("--open-registration");
    let _worker = volunteer.spawn(&format!(
        "work {} --name Zoë --cores 1 --normal-priority",
        server.url
    ));
    // As a page suggests it: with the address, and with no token.
    let played = operator.json(&format!(
        "match builtin,name=big,nodes=200 builtin,name=small,nodes=10 --games 60 --server {}",
        server.url
    ));
    let json = |path: &str| {
        serde_json::from_str::<Value>(&server.get(&format!("/api/v1/{path}")).1).unwrap()
    };
    let contributors = json("contributors");
    let names = list(&contributors["contributors"])
        .iter()
        .filter_map(|each| each["name"].as_str());
    let suffix = names
        .filter_map(|name| name.strip_prefix("Zoë-"))
        .next()
        .unwrap();
    let history = json(&format!("contributors/Zo%C3%AB-{suffix}"));
    assert_eq!(list(&history["work"]).last().unwrap()["games"], 60);

    let count = |filter: &str| {
        let mut games = 0;
        let mut from = Some(0);
        while let Some(entry) = from {
            let page = json(&format!("campaigns/1/games?{filter}&from={entry}"));
            games += list(&page["games"]).len();
            from = page["next"].as_u64();
        }
        games
    };
    assert_eq!(count("winner="), 60);
    assert_eq!(played["wins"], count("winner=big"));
    assert_eq!(played["draws"], count("result=draw"));
    assert_eq!(count("contributor=nobody"), 0);
    assert_eq!(server.get("/api/v1/campaigns/1/games?result=won").0, 400);
}
