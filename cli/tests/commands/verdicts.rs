//! What is said of a test beside its score, who is told, and who may change it.

use std::net::TcpListener;

use serde_json::Value;

use crate::{
    support::{User, list},
    webhooks::{accept, receive},
};

const SURE_PASS: &str = "test builtin,nodes=400 builtin,nodes=10 --sprt 0,150 --seed 1";
const SHORT_MATCH: &str = "match builtin builtin --nodes 10 --games 2 --max-moves 2 --seed 1";

fn next_news(listener: &TcpListener) -> Value {
    receive(accept(listener), "204 No Content")
}

#[test]
#[cfg(unix)]
fn a_patch_that_crashes_where_its_base_does_not_fails_whatever_its_score() {
    let user = User::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // It crashes once, in the first game that lasts.
    user.script(
        "patch",
        "while read -r line; do\n\
           set -- $line\n\
           [ \"$1\" = position ] && [ $# -gt 40 ] && mkdir crashed 2>/dev/null && exit\n\
           echo \"$line\"\n\
         done | $ENGINE uci",
    );
    let hook = format!("http://{}/hook", listener.local_addr().unwrap());
    let test = user.spawn(&format!(
        "test ./patch,nodes=400,hash=2 builtin,nodes=10 --sprt 0,150 --then nodes=20 --cores 1 --webhook {hook} --json"
    ));
    let line = next_news(&listener)["content"].to_string();
    let test = test.wait().expect(1).json();
    assert!(
        test["llr"].as_f64() >= test["llr_bounds"][1].as_f64(),
        "{test}"
    );
    assert_eq!(test["verdict"], "fail");
    assert!(test["next"].is_null());
    assert_eq!(test["faults_by_engine"][0]["crashes"], 1);
    let block = test["block"].as_str().unwrap();
    assert!(
        block.contains("normalized: fail") && line.contains("Verdict: fail"),
        "{block}\n{line}"
    );
    for caveat in [
        "patch: 1 crash; builtin: none",
        "Hash: 2 vs default",
        "only the first stage",
        "limit: 400 nodes vs 10 nodes",
        "The score would pass, but the test fails",
    ] {
        assert!(
            block.contains(caveat) && line.contains(caveat),
            "no {caveat} in {block}\n{line}"
        );
    }
}

#[test]
fn the_clusters_webhook_follows_a_test_from_its_submission_to_a_changed_verdict() {
    let operator = User::new();
    let volunteer = User::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    operator.is_refused(
        "serve --webhook ftp://hook.test",
        "a webhook is an http or https URL",
    );
    let server = operator.serve(&format!(
        "--webhook http://{}/hook",
        listener.local_addr().unwrap()
    ));
    let login = |name: &str| format!("--server {} --token {}", server.url, operator.token(name));
    let as_sam = login("sam --role submitter");
    let as_vera = login("vera");
    let expect = |event: &str, words: &str| {
        let news = next_news(&listener);
        assert_eq!(news["event"], event, "{news}");
        assert!(news["content"].as_str().unwrap().contains(words), "{news}");
    };
    operator.text(&format!("{SURE_PASS} --detach {as_sam}"));
    expect("submitted", "by `sam`, and needs an author's approval");
    operator.text("campaign approve 1");
    expect("approved", "of `sam` was approved by `local`");
    let _worker = volunteer.spawn(&format!("work --cores 1 {as_vera}"));
    expect("ended", "Verdict: pass");
    operator.text("contributor exclude vera");
    expect(
        "verdict_changed",
        "is no longer pass. Games: 0. Verdict: undecided",
    );
}

#[test]
fn an_id_defaults_to_ones_own_and_an_author_looks_after_submissions() {
    let operator = User::new();
    let server = operator.serve("");
    let login = |name: &str| format!("--server {} --token {}", server.url, operator.token(name));
    let [as_ann, as_bob, as_sam] = [
        "ann --role author",
        "bob --role author",
        "sam --role submitter",
    ]
    .map(login);
    operator.text(&format!("{SHORT_MATCH} --detach {as_ann}"));
    operator.text(&format!("{SHORT_MATCH} --detach {as_sam}"));
    assert_eq!(operator.json(&format!("campaign show {as_ann}"))["id"], "1");
    assert_eq!(operator.json(&format!("campaign show {as_sam}"))["id"], "2");
    operator.is_refused(
        &format!("campaign stop {as_bob}"),
        "you have started no campaign",
    );
    operator.is_refused(
        &format!("campaign rerun 2 --detach {as_ann}"),
        "was never approved",
    );

    operator.text(&format!("campaign approve 2 {as_ann}"));
    assert_eq!(
        operator.json(&format!("campaign pause 2 {as_bob}"))["state"],
        "paused"
    );
    operator.is_refused(&format!("campaign pause 1 {as_bob}"), "belongs to ann");
    operator.is_refused(&format!("campaign pause 1 {as_sam}"), "belongs to ann");
    operator.text(&format!("campaign rerun 2 --detach {as_ann}"));
}

#[test]
fn the_list_of_campaigns_has_filters_and_pages() {
    let operator = User::new();
    let server = operator.serve("");
    for line in [SHORT_MATCH, SURE_PASS, SHORT_MATCH, SHORT_MATCH] {
        operator.text(&format!("{line} --detach"));
    }
    operator.text("campaign stop 3");
    let ids = |answer: &Value| {
        String::from_iter(
            list(&answer["campaigns"])
                .iter()
                .map(|view| view["id"].as_str().unwrap()),
        )
    };
    let page = |query: &str| -> Value {
        serde_json::from_str(&server.get(&format!("/api/v1/campaigns?{query}")).1).unwrap()
    };
    for (query, expected, next) in [
        ("state=&kind=&since=&limit=", "4321", None),
        ("state=stopped", "3", None),
        ("state=unfinished&kind=match", "41", None),
        ("since=2999", "", None),
        ("since=2020-05&limit=3", "432", Some("1")),
        ("kind=match&limit=2", "43", Some("1")),
        ("kind=match&limit=2&from=1", "1", None),
    ] {
        let answer = page(query);
        assert_eq!(
            (&*ids(&answer), answer["next"].as_str()),
            (expected, next),
            "{query}"
        );
    }
    for wrong in [
        "state=done",
        "since=May",
        "limit=0",
        "from=x",
        "status=running",
    ] {
        assert_eq!(
            server.get(&format!("/api/v1/campaigns?{wrong}")).0,
            400,
            "{wrong}"
        );
    }
    assert_eq!(
        ids(&operator.json("campaign list --kind match --state unfinished --limit 1")),
        "4"
    );
}
