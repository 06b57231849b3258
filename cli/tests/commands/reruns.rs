//! From one campaign to the next, and who may start which.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Server, User, eventually, list};

#[test]
fn a_rerun_keeps_what_no_flag_changes() {
    let user = User::new();
    let first = user.run("test builtin,hash=2 builtin,hash=1 --nodes 20 --games 2 --sprt=-3,1 --max-moves 2 --notes why --json").expect(3).json();
    let again = user
        .run("campaign rerun 1 --games 4 --nodes 30 --each hash=8,option.Seed=3 --json")
        .expect(3)
        .json();
    let plan = &again["spec"]["plan"]["match"];
    assert_eq!(
        [
            &again["id"],
            &again["games"],
            &again["sprt"],
            &again["spec"]["notes"]
        ],
        [&json!("2"), &json!(4), &first["sprt"], &json!("why")]
    );
    assert_eq!(
        plan["conditions"],
        first["spec"]["plan"]["match"]["conditions"]
    );
    assert_eq!(
        plan["players"][0]["engine"]["options"],
        json!([["Hash", "2"], ["Seed", "3"]])
    );
    assert_ne!(
        plan["players"][0]["limit"],
        first["spec"]["plan"]["match"]["players"][0]["limit"]
    );
}

/// A cluster whose campaigns an earlier built-in engine played: by their ids, one of each kind that it holds.
fn cluster_of_a_retired_engine() -> (User, [u32; 6]) {
    let user = User::new();
    let formats = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
    user.text(&format!("restore '{formats}/1-audited/backup.evobook'"));
    (user, [3, 4, 5, 8, 9, 10])
}

/// The identities of the built-in engines that are anywhere in `json`.
fn builtins(json: &Value) -> BTreeSet<String> {
    match json {
        Value::Object(fields) => match fields.get("builtin") {
            Some(Value::String(identity)) => BTreeSet::from([identity.clone()]),
            _ => fields.values().flat_map(builtins).collect(),
        },
        Value::Array(items) => items.iter().flat_map(builtins).collect(),
        _ => BTreeSet::new(),
    }
}

/// Runs each kind again by `start`, and compares its engines with those of a new match.
fn assert_reruns_take_todays_engine(start: impl Fn(&User, &Server, u32)) {
    let (user, campaigns) = cluster_of_a_retired_engine();
    let server = user.serve("--cores 0");
    let latest = || user.json("campaign list --limit 1")["campaigns"][0].clone();
    user.text("match builtin builtin --nodes 20 --games 2 --detach");
    let today = builtins(&latest()["spec"]["plan"]);
    for id in campaigns {
        let earlier = user.json(&format!("campaign show {id}"));
        assert_ne!(builtins(&earlier["spec"]["plan"]), today);
        start(&user, &server, id);
        assert_eq!(latest()["name"], earlier["name"]);
        assert_eq!(
            builtins(&latest()["spec"]["plan"]),
            today,
            "{}",
            earlier["kind"]
        );
    }
}

#[test]
fn the_commands_rerun_moves_every_engine_to_todays() {
    assert_reruns_take_todays_engine(|user, _, id| {
        user.text(&format!("campaign rerun {id} --detach"));
    });
}

#[test]
fn the_pages_rerun_moves_every_engine_to_todays() {
    assert_reruns_take_todays_engine(|user, server, id| {
        let token = user.token(&format!("admin{id} --role admin"));
        let (status, page) = server.post_as(&token, &format!("/campaigns/{id}/rerun"), "");
        assert_eq!(status, 303, "{page}");
    });
}

#[test]
fn a_rerun_names_its_original_and_says_when_its_bounds_differ() {
    let user = User::new();
    let test = "test builtin,hash=2 builtin,hash=1 --nodes 20 --games 2 --max-moves 2 --sprt=-3,1";
    user.run(test).expect(3);
    let notice = json!("Its bounds are [0, 5], where campaign 1 had [-3, 1].");
    for (flags, is_told) in [("", false), ("--sprt 0,5", true)] {
        let again = user.run(&format!("campaign rerun 1 {flags} --json"));
        let again = again.expect(3).json();
        assert_eq!(again["spec"]["rerun_of"], "1");
        assert_eq!(
            list(&again["notices"]).contains(&notice),
            is_told,
            "{again}"
        );
    }
    assert!(
        user.text("campaign show 2")
            .contains("as a rerun of campaign 1")
    );
}

#[test]
fn a_rerun_refuses_the_flags_that_it_has_no_use_for() {
    let user = User::new();
    user.text("match builtin builtin --nodes 20 --games 2");
    user.is_refused("campaign rerun 1 --sprt 0,5", "no use for");
    user.text("evolve --nodes 20 --games 2");
    user.is_refused("campaign rerun 2 --then 30", "no use for");
    for flag in ["--games 4", "--nodes 30", "--vary", "--each hash=2"] {
        user.is_refused(&format!("campaign rerun 2 {flag}"), "only as it was");
    }
}

#[test]
fn a_second_stage_has_its_own_hash_and_openings() {
    let user = User::new();
    user.write("later.epd", "4k3/pppppppp/8/8/8/8/PPPPPPPP/1N2K1N1 w - -\n");
    let line = "test builtin,nodes=400 builtin --nodes 10 --each hash=1 --vary --sprt 0,200 --then 12 --then-each hash=2 --then-openings later.epd";
    let second = user.run(&format!("{line} --pgn games.pgn --json")).json();
    assert_eq!(second["previous"], "1");
    let block = second["block"].as_str().unwrap();
    assert!(block.contains("the second, after campaign 1"), "{block}");
    assert_eq!(
        second["spec"]["plan"]["match"]["players"][1]["engine"]["options"],
        json!([["Hash", "2"]])
    );
    assert_eq!(
        json!(user.read("games.pgn").matches("1N2K1N1").count()),
        second["games"]
    );
}

#[test]
fn a_tune_goes_on_to_test_its_rounded_values_against_the_engines_own() {
    let user = User::new();
    user.write("params.txt", "Hash, int, 4, 1, 8, 2, 0.1\n");
    let test = user
        .run("tune builtin params.txt --nodes 20 --games 20 --vary --test=0,200 --json")
        .json();
    let tuned = &user.json("campaign show 1")["parameters"][0];
    let rounded = tuned["value"].as_f64().unwrap().round();
    assert_eq!(
        (&test["kind"], &tuned["rounded"]),
        (&json!("test"), &json!(rounded))
    );
    let hashes = [0, 1].map(|side| {
        test["spec"]["plan"]["match"]["players"][side]["engine"]["options"][0][1].clone()
    });
    assert_eq!(hashes, [json!(rounded.to_string()), json!(null)]);
    assert!(
        user.text("campaign show 1")
            .contains(&format!("Hash, {rounded}\n"))
    );
}

#[test]
fn a_submitters_campaign_waits_for_an_author_and_priorities_have_caps() {
    let user = User::new();
    let server = user.serve("--cores 1");
    let [sam, ann] = ["sam --role submitter", "ann --role author"]
        .map(|who| format!("--server {} --token {}", server.url, user.token(who)));
    user.text(&format!(
        "match builtin builtin --nodes 20 --games 2 --priority 50 --detach {sam}"
    ));
    user.text(&format!(
        "match builtin builtin --nodes 20 --games 2 --priority=-5 {ann}"
    ));
    let held = user.json("campaign show 1");
    assert_eq!(
        [
            &held["awaits_approval"],
            &held["games"],
            &held["spec"]["priority"]
        ],
        [&json!(true), &json!(0), &json!(0)]
    );
    assert_eq!(
        list(&user.json("campaign list --author SAM")["campaigns"]).len(),
        1
    );
    user.is_refused(&format!("campaign approve 1 {sam}"), "only an author");
    user.is_refused(
        &format!("campaign priority 1 1 {sam}"),
        "highest priority is 0",
    );
    user.is_refused(
        &format!("evolve --games 2 --detach {sam}"),
        "needs an author's token",
    );
    user.text(&format!("campaign priority 1 -2 {sam}"));
    user.text(&format!("campaign approve 1 {ann}"));
    eventually("the games", || {
        (user.json("campaign show 1")["state"] == "finished").then_some(())
    });
    assert_eq!(user.json("check --repair")["ok"], true);
    let done = user.json("campaign show 1");
    assert_eq!([&done["games"], &done["spec"]["priority"]], [2, -2]);
    assert!(list(&done["notices"]).contains(&json!("Approved by ann.")));
}
