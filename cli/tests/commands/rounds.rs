//! `train`: rounds of games, training and test.

use std::fs;

use serde_json::Value;

use crate::support::{User, eventually, games_in, list};

const SMALL: &str = "train --games 400 --nodes 20 --max-moves 25 --epochs 1 --test nodes=20 --test-games 8 --seed 1";

fn positions(round: &Value) -> u64 {
    round["candidate"]["positions"].as_u64().unwrap()
}

#[test]
fn a_killed_training_goes_on_and_learns_from_every_round() {
    let user = User::new();
    let line = format!("{SMALL} --rounds 2");
    let mut first = user.spawn(&line);
    first.await_words("Round 1: undecided");
    drop(first);
    let trained = user.json(&line);
    let rounds = list(&trained["rounds"]);
    assert_eq!(
        (&trained["id"], &trained["state"], rounds.len()),
        (&"1".into(), &"finished".into(), 2)
    );
    assert!(
        rounds.iter().all(
            |round| round["played"]["games"] == 400 && round["outcome"]["effort"]["games"] == 8
        )
    );
    assert!(
        2 * positions(&rounds[1]) > 3 * positions(&rounds[0]),
        "{rounds:#?}"
    );
    user.text("check");

    // Eight games pass no network.
    user.is_refused("campaign network 1 --out best.nnue", "no network");
    user.is_refused("campaign network 2 --out best.nnue", "no network");
}

#[test]
fn a_network_that_passes_is_kept_and_plays_the_next_round() {
    let user = User::new();
    // With only a bias and output weights, it takes the right to move for a loss of three pawns.
    let mut poor = [&b"EVONNUE1\x01"[..], &vec![0; 3_136 * 256]].concat();
    poor.extend(
        [255_i16; 128]
            .iter()
            .chain(&[-1_i16; 16 * 128])
            .flat_map(|weight| weight.to_le_bytes()),
    );
    user.write("poor.nnue", &poor);
    let trained = user.json(
        "train --from poor.nnue --rounds 1 --games 400 --nodes 20 --epochs 12 --rate 0.001 --test nodes=200 --test-games 600 --seed 1",
    );
    assert_eq!(
        trained["rounds"][0]["outcome"]["verdict"], "pass",
        "{trained:#}"
    );
    user.text("campaign network 1 --out best.nnue");
    let best = fs::read(user.path("best.nnue")).unwrap();
    assert!(best.starts_with(b"EVONNUE3\x01"));
    let fine_bytes = 16_825 * 128;
    assert_eq!(best.len(), poor.len() + fine_bytes);
    assert!(best[9..poor.len()] != poor[9..]);
    assert_eq!(
        trained["rounds"][0]["candidate"]["network"],
        evobook_game::Hash::of(&best).to_string()
    );
    user.text("match builtin,file.EvalFile=best.nnue builtin --nodes 20 --games 2");
}

#[test]
fn an_excluded_contributor_teaches_no_later_round() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let token = operator.token("vera");
    operator.text("contributor trust vera");
    let training = operator.spawn(&format!("{SMALL} --rounds 2 --json"));
    let work = format!(
        "work {} --token {token} --cores 1 --normal-priority",
        server.url
    );
    let worker = volunteer.spawn(&work);
    let shown = || operator.run("campaign show 1 --json").stdout;
    eventually("a network", || {
        shown().contains("validation_loss").then_some(())
    });
    drop(worker);
    operator.text("contributor exclude vera");

    let _worker = operator.spawn(&work.replace(&token, &operator.token("walt --role author")));
    let trained = training.wait().expect(0).json();
    let rounds = list(&trained["rounds"]);
    assert!(
        2 * positions(&rounds[1]) < 3 * positions(&rounds[0]),
        "{rounds:#?}"
    );
    assert!(server.get("/campaigns/1").1.contains("Elo by CPU"));
}

#[test]
fn a_training_that_cannot_work_is_refused() {
    let user = User::new();
    user.write("notes.nnue", "no network");
    user.is_refused("train --from notes.nnue", "notes.nnue");
    user.is_refused("train --games 10", "400");
    user.is_refused("train --hidden 100", "128");
    user.is_refused("train --detach", "--detach");
}

#[test]
fn a_training_has_the_games_of_its_rounds() {
    let user = User::new();
    let server = user.serve("");
    let trained = user.json(&format!("{SMALL} --rounds 1 --cores 1"));
    assert_eq!(trained["games"], 408);

    let (status, pgn) = server.get("/api/v1/campaigns/1/pgn");
    assert_eq!((status, games_in(&pgn).len()), (200, 408));
    assert_eq!(pgn.matches("Round 1 of campaign 1: test").count(), 8);
    assert_eq!(user.text("campaign pgn 1"), pgn);
    let (_, page) = server.get("/api/v1/campaigns/1/games");
    let page: Value = serde_json::from_str(&page).unwrap();
    assert_eq!(page["games"][0]["campaign"], "2");
}

#[test]
fn a_training_that_no_command_follows_says_what_it_waits_for() {
    let user = User::new();
    let server = user.serve("");
    let mut follower = user.spawn(&format!("{SMALL} --rounds 1"));
    follower.await_words("Campaign 1:");
    drop(follower);

    let token = user.token("walt --role author");
    let _worker = user.spawn(&format!(
        "work {} --token {token} --cores 1 --normal-priority",
        server.url
    ));
    eventually("the reason for waiting", || {
        let (_, page) = server.get("/campaigns/1");
        page.contains("evobook campaign wait 1").then_some(())
    });
    assert_eq!(user.json("campaign wait 1")["state"], "finished");
}

#[test]
fn a_training_runs_again_only_with_a_command_to_train_it() {
    let user = User::new();
    let server = user.serve("");
    let mut follower = user.spawn(&format!("{SMALL} --rounds 1"));
    follower.await_words("Campaign 1:");
    user.text("campaign stop 1");
    follower.wait();
    let campaigns = || list(&user.json("campaign list")["campaigns"]).len();
    let before = campaigns();

    let token = user.token("ann --role author");
    let (_, page) = server.get_as(Some(&token), "/campaigns/1");
    assert!(page.contains("evobook campaign rerun 1"), "{page}");
    assert!(!page.contains("/campaigns/1/rerun"), "{page}");
    let (status, refusal) = server.post_as(&token, "/campaigns/1/rerun", "");
    assert_eq!(status, 400, "{refusal}");
    assert!(refusal.contains("evobook campaign rerun 1"), "{refusal}");
    user.is_refused("campaign rerun 1 --detach", "leave out --detach");
    assert_eq!(campaigns(), before);
}
