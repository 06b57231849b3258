//! Commands that are killed, interrupted, or lose their coordinator.

use crate::{
    ports,
    support::{User, games_in, list},
};

#[test]
fn a_killed_command_is_picked_up_by_its_next_run() {
    let user = User::new();
    let line = "evolve --forever --nodes 1000 --cores 1 --json";
    let mut killed = user.spawn(line);
    killed.await_words("Campaign 1");
    let acknowledged = user.await_games_beyond(0);
    drop(killed);
    let kept = user.json("campaign show")["games"].as_u64().unwrap();
    assert!(kept >= acknowledged);

    let mut again = user.spawn(line);
    again.await_words("Picking up unfinished campaign 1");
    user.await_games_beyond(kept);
    again.signal("INT");
    let games = again.wait().expect(0).json()["games"].clone();
    assert_eq!(list(&user.json("campaign list")["campaigns"]).len(), 1);
    assert_eq!(user.json("book stats")["games"], games);
    user.text("check");
}

#[test]
fn a_campaign_is_picked_up_by_its_plan_whatever_its_file_is_called() {
    let user = User::new();
    let _server = user.serve("");
    let line = "match builtin builtin --games 2 --nodes 50 --max-moves 12";
    user.text(&format!("{line} --detach --seed 7"));
    user.text("campaign pause 1");
    // Released programs name the file by a hash of the command, and keep nothing beside it.
    let following = user.path("data/following");
    std::fs::create_dir(&following).unwrap();
    user.write("data/following/0123456789ab-0", "\"1\"");

    let id_with = |flags: &str| user.json(&format!("{line} --cores 1 {flags}"))["id"].clone();
    assert_eq!(id_with("--seed 8"), "2");
    assert_eq!(id_with("--name other"), "3");
    assert_eq!(id_with("--vary"), "4");
    assert_eq!(id_with(""), "1");
    assert_eq!(following.read_dir().unwrap().count(), 0);
}

#[test]
fn killed_coordinators_and_workers_leave_exactly_the_games_asked_for() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve_at(&format!("127.0.0.1:{}", ports::reserve()), "");
    let url = server.url.clone();
    let work = format!(
        "work {url} --token {} --cores 1 --normal-priority",
        operator.token("vera")
    );
    operator.text("contributor trust vera");
    operator.text("evolve --games 80 --nodes 300 --detach");

    let worker = volunteer.spawn(&work);
    // However late the kills come, they meet a worker with results under way.
    operator.text("evolve --forever --book endless --nodes 300 --detach");
    let acknowledged = operator.await_games_beyond(0);
    drop(server);
    let _server = operator.serve_at(url.trim_start_matches("http://"), "");
    operator.await_games_beyond(acknowledged);
    drop(worker);
    operator.text("campaign stop 2");
    let worker = volunteer.spawn(&work);

    assert_eq!(
        operator.json("campaign wait 1 --pgn games.pgn")["games"],
        80
    );
    assert_eq!(games_in(&operator.read("games.pgn")).len(), 80);
    assert_eq!(operator.json("book stats")["games"], 80);
    operator.text("check");
    worker.signal("TERM");
    assert!(worker.wait().expect(0).stdout.contains("Thank you"));
}

#[test]
fn ctrl_c_stops_an_evolve_and_pauses_a_match() {
    let user = User::new();
    let mut evolve = user.spawn("evolve --forever --nodes 40 --cores 1 --json");
    evolve.await_words("Campaign 1");
    let acknowledged = user.await_games_beyond(0);
    evolve.signal("INT");
    let stopped = evolve.wait().expect(0).json();
    assert!(
        stopped["state"] == "stopped" && stopped["games"].as_u64().unwrap() >= acknowledged,
        "{stopped}"
    );
    assert_eq!(user.json("book stats")["games"], stopped["games"]);

    let mut contest =
        user.spawn("match builtin builtin,nodes=50 --nodes 4000 --games 1000000 --cores 1");
    contest.await_words("Campaign 2");
    contest.signal("INT");
    assert!(
        contest
            .wait()
            .expect(2)
            .stderr
            .contains("evobook campaign resume 2")
    );
    assert_eq!(user.json("campaign show 2")["state"], "paused");
    let paused_at = user.json("campaign show 2")["games"].as_u64().unwrap();
    let mut resumed = user.spawn("campaign resume 2 --cores 1");
    resumed.await_words("Campaign 2");
    user.await_games_beyond(paused_at);
}

#[test]
fn ctrl_c_leaves_a_campaign_to_a_running_server() {
    let user = User::new();
    let _server = user.serve("");
    let mut evolve = user.spawn("evolve --forever");
    evolve.await_words("Campaign 1");
    evolve.signal("INT");
    assert!(evolve.wait().stderr.contains("goes on"));
    assert_eq!(user.json("campaign show")["state"], "running");
}

#[test]
fn a_follower_takes_the_folder_over_and_gives_it_back() {
    let user = User::new();
    let server = user.serve("");
    let mut evolve = user.spawn("evolve --forever --nodes 40 --json");
    evolve.await_words("Campaign 1");
    server.process.signal("TERM");
    server.process.wait().expect(0);
    evolve.await_words("this command carries on");
    user.await_games_beyond(0);

    let _server = user.serve("");
    user.await_games_beyond(user.await_games_beyond(0));
    let stopped = user.json("campaign stop");
    assert_eq!(evolve.wait().expect(0).json()["games"], stopped["games"]);
    user.text("check");
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let user = User::new();
    user.text("selfplay --nodes 20 --games 2 --out games.pgn");
    for line in ["campaign pgn", "book query", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = user.command(line).stdout(writer).output().unwrap();
        assert!(
            ended.status.success() && ended.stderr.is_empty(),
            "{line}: {ended:?}"
        );
    }
}
