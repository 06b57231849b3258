//! `campaign extend` and `campaign purge`.

use serde_json::Value;

use crate::support::{Process, Server, User, games_in, list};

const MATCH: &str = "match builtin builtin,nodes=20 --nodes 10 --max-moves 4 --seed 1";
const SURE_PASS: &str = "test builtin,nodes=400 builtin,nodes=10 --sprt 0,150 --seed 1";

fn names(view: &Value) -> Vec<&Value> {
    Vec::from_iter(
        list(&view["by_contributor"])
            .iter()
            .map(|part| &part["name"]),
    )
}

fn start_worker(operator: &User, server: &Server, name: &str) -> (Process, User) {
    let volunteer = User::new();
    let token = operator.token(name);
    let worker = volunteer.spawn(&format!("work {} --token {token} --cores 1", server.url));
    (worker, volunteer)
}

fn assert_whole(user: &User, id: u32, games: u64) {
    assert_eq!(user.json(&format!("campaign show {id}"))["games"], games);
    assert_eq!(
        games_in(&user.text(&format!("campaign pgn {id}"))).len() as u64,
        games
    );
    assert_eq!(user.json("check")["ok"], true);
}

#[test]
fn an_extended_match_is_the_longer_match_and_still_knows_its_repeats() {
    let user = User::new();
    user.write("two.txt", "e4\nd4\n");
    let flags = "--openings two.txt";
    user.text(&format!("{MATCH} {flags} --games 4"));
    let extended = user.json("campaign extend 1 --games 8");
    let longer = user.json(&format!("{MATCH} {flags} --games 12"));
    for field in ["state", "games", "pentanomial", "effective_games"] {
        assert_eq!(extended[field], longer[field], "{field}");
    }
    assert_eq!(extended["effective_games"], 4.0);
    assert!(
        extended["block"]
            .as_str()
            .unwrap()
            .contains("Extended by 8 games, by local.")
    );
    assert_whole(&user, 1, 12);

    user.text("evolve --games 2 --nodes 20");
    user.is_refused("campaign extend 3 --games 2", "only a match or a test");
}

#[test]
fn an_undecided_test_goes_on_to_its_bound_and_a_decided_one_plays_all_that_is_asked() {
    let user = User::new();
    let whole = user.json(SURE_PASS);
    let games = whole["games"].as_u64().unwrap();
    user.run(&format!("{SURE_PASS} --games 4")).expect(3);
    let extended = user.json("campaign extend 2 --games 1000");
    assert_eq!(extended["verdict"], "pass");
    assert_eq!(extended["pentanomial"], whole["pentanomial"]);

    for more in [2, 12] {
        user.text(&format!("campaign extend 1 --games {more}"));
    }
    assert_whole(&user, 1, games + 14);
}

#[test]
fn a_purge_has_others_play_one_contributors_games_again_in_that_campaign_alone() {
    let operator = User::new();
    let server = operator.serve("");
    let first_worker = start_worker(&operator, &server, "vera");
    let test = operator.json(SURE_PASS);
    operator.text(&format!("{MATCH} --games 6"));
    operator.is_refused(
        "campaign purge 1 --contributor nobody",
        "has no game of \"nobody\"",
    );

    let purged = operator.json("campaign purge 1 --contributor vera");
    assert!(
        purged["state"] == "running" && purged["games"] == 0,
        "{purged}"
    );
    let _second_worker = start_worker(&operator, &server, "walt");
    let again = operator.json("campaign wait 1");
    assert_eq!(names(&again), ["walt"]);
    assert_eq!(again["pentanomial"], test["pentanomial"]);
    assert!(
        again["block"]
            .as_str()
            .unwrap()
            .contains("The games of vera were taken out by local.")
    );
    assert!(!operator.text("campaign pgn 1").contains("vera"));
    assert_eq!(names(&operator.json("campaign show 2")), ["vera"]);

    drop(first_worker);
    let admin = operator.token("ada --role admin");
    assert_eq!(
        server
            .post_as(&admin, "/campaigns/2/purge", "contributor=vera")
            .0,
        303
    );
    assert_eq!(names(&operator.json("campaign wait 2")), ["walt"]);
    assert_eq!(
        server.post_as(&admin, "/campaigns/2/extend", "games=4").0,
        303
    );
    operator.text("campaign wait 2");
    assert_whole(&operator, 2, 10);

    operator.text("backup all.evobook");
    let elsewhere = User::new();
    elsewhere.text(&format!(
        "restore {}",
        operator.path("all.evobook").display()
    ));
    assert_whole(&elsewhere, 1, test["games"].as_u64().unwrap());
    assert_eq!(names(&elsewhere.json("campaign show 1")), ["walt"]);
}
