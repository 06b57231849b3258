//! Data as released programs stored it, in `tests/formats/FORMAT[-NAME]`. These files never change; a
//! new format gets a new folder.
//!
//! | File | Holds |
//! |---|---|
//! | `sled/`, `backup.evobook`, `postgres.sql.zst` | One cluster's data, in each form |
//! | `answers.json` | What commands answered then |
//! | `routes.json` | What routes answered then, to a visitor and to the holders of some tokens |
//! | `report.bin`, `postgres-report.bin`, `token` | A call by a worker of that release, which is told to upgrade |
//!
//! `1-audited` was killed after its last checkpoint. It has passed, open and failed audits, an excluded
//! contributor with games, two eras, a book fed only by a match, merged imports and a paused campaign.
//! Its open audits are of an engine that no worker has any more. In `2` the older games are pruned.
//! `2-grown` has a book grown by reach, and `2-sources` has imports with their games, a study and a review.
//! `2-whole` has every kind of campaign, a player's games, a study, reviews, drill cards, private books and a
//! trained network. Its games are made up.
//!
//! Weights follow today's rule, so neither they nor what is made from them is compared: digests, the order of
//! moves, and the exports of books with games. A score may have been backed up from the position below it.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use evobook_game::Hash;
use evobook_proto::v1::{SyncRequest, work_client::WorkClient};
use prost::Message;
use serde_json::{Value, json};
use shakmaty::{Chess, Color, Position, san::SanPlus};
use tonic::{Code, Status};

use crate::support::{Server, User, list};

pub struct Fixture(PathBuf);

impl Fixture {
    fn all() -> impl Iterator<Item = Fixture> {
        let folders =
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")).unwrap();
        folders.map(|entry| Fixture(entry.unwrap().path()))
    }

    #[cfg(target_os = "linux")]
    pub fn named(name: &str) -> Fixture {
        Fixture::all()
            .find(|found| found.0.ends_with(name))
            .unwrap()
    }

    fn format(&self) -> &str {
        self.0
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .split('-')
            .next()
            .unwrap()
    }

    fn as_folder(&self) -> User {
        let user = User::new();
        self.unpack_in(&user.path("data"));
        user
    }

    pub fn unpack_in(&self, folder: &Path) {
        fs::create_dir_all(folder.join("sled")).unwrap();
        fs::write(folder.join("format"), format!("{}\n", self.format())).unwrap();
        for entry in fs::read_dir(self.0.join("sled")).unwrap() {
            let packed = entry.unwrap().path();
            let content = zstd::decode_all(File::open(&packed).unwrap()).unwrap();
            let name = packed.file_stem().unwrap();
            fs::write(folder.join("sled").join(name), content).unwrap();
        }
    }

    fn answers(&self) -> String {
        fs::read_to_string(self.0.join("answers.json")).unwrap()
    }

    pub fn assert_answers(&self, user: &User, server: &Server) {
        let mut answers: Value = serde_json::from_str(&self.answers()).unwrap();
        for (command, expected) in answers.as_object_mut().unwrap() {
            if command.starts_with("book query") {
                remove_weights(expected);
                back_up_scores(user, command, expected);
            }
            assert_holds(&user.json(command), expected, command);
        }
        if let Ok(text) = fs::read_to_string(self.0.join("routes.json")) {
            let pinned: Value = serde_json::from_str(&text).unwrap();
            for route in list(&pinned["routes"]) {
                let holder = route["as"].as_str();
                let token = holder.map(|name| pinned["tokens"][name].as_str().unwrap());
                assert_route(server, token, route);
            }
        }
    }

    /// The answers hold at once and after two recounts, and the cluster goes on from there.
    fn assert_whole(&self, user: &User, flags: &str, report: Option<&str>) {
        let server = user.serve(flags);
        self.assert_answers(user, &server);
        assert_eq!(user.json("check")["ok"], true);
        user.token("passing");
        user.text("contributor exclude passing");
        user.text("contributor restore passing");
        user.text("token revoke passing");
        self.assert_answers(user, &server);
        if let Some(report) = report.and_then(|name| fs::read(self.0.join(name)).ok()) {
            let refusal = self.send(&server.url, &report);
            assert_eq!(refusal.code(), Code::FailedPrecondition);
            let advice = concat!("install evobook ", env!("CARGO_PKG_VERSION"));
            assert!(refusal.message().contains(advice), "{refusal}");
        }
        let standings = || {
            let list = user.json("contributor list");
            let all = list["contributors"].as_array().unwrap().iter();
            all.map(|one| (one["name"].to_string(), one["standing"].to_string()))
                .collect::<Standings>()
        };
        // Open audits must end, whether they can be replayed or not, and accuse nobody.
        let before = standings();
        assert_eq!(user.json("evolve --games 4 --cores 1")["games"], 4);
        let _worker = user.spawn(&format!(
            "work {} --cores 1 --token {}",
            server.url,
            user.token("judge")
        ));
        crate::support::eventually("the audits", || {
            let list = user.json("contributor list");
            list["contributors"]
                .as_array()
                .unwrap()
                .iter()
                .all(|one| one["audits_pending"] == 0)
                .then_some(())
        });
        assert!(before.is_subset(&standings()));
        assert_eq!(user.json("check")["ok"], true);
    }

    fn send(&self, url: &str, call: &[u8]) -> Status {
        let token = fs::read_to_string(self.0.join("token")).unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut client =
                WorkClient::new(evobook_proto::connect(url, Some(token.trim()), None).unwrap());
            client
                .sync(SyncRequest::decode(call).unwrap())
                .await
                .unwrap_err()
        })
    }
}

type Standings = BTreeSet<(String, String)>;

#[test]
fn every_folder_opens_whole() {
    for fixture in Fixture::all() {
        fixture.assert_whole(&fixture.as_folder(), "", Some("report.bin"));
    }
}

#[test]
fn every_backup_restores_whole() {
    for fixture in Fixture::all() {
        let user = User::new();
        fs::copy(fixture.0.join("backup.evobook"), user.path("backup")).unwrap();
        user.text("restore backup");
        fixture.assert_whole(&user, "", None);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn every_database_opens_whole() {
    for fixture in Fixture::all().filter(|fixture| fixture.0.join("postgres.sql.zst").exists()) {
        let user = User::new();
        let database = crate::database::Database::start();
        user.write(
            "dump",
            zstd::decode_all(File::open(fixture.0.join("postgres.sql.zst")).unwrap()).unwrap(),
        );
        let mut load = database.command("psql");
        load.args(["--quiet", "--set=ON_ERROR_STOP=1"])
            .stdin(File::open(user.path("dump")).unwrap());
        assert!(load.output().unwrap().status.success());
        fixture.assert_whole(
            &user,
            &format!("--store {}", database.url()),
            Some("postgres-report.bin"),
        );
    }
}

fn remove_weights(answer: &mut Value) {
    answer.as_object_mut().unwrap().remove("main_line");
    for row in answer["moves"].as_array_mut().unwrap() {
        for name in ["weight", "why", "value"] {
            row.as_object_mut().unwrap().remove(name);
        }
    }
}

/// A move's score is the stored one, unless the position after it has a better-founded one.
fn back_up_scores(user: &User, command: &str, answer: &mut Value) {
    let (query, _flags) = command.split_once(" --").unwrap_or((command, ""));
    let now = user.json(command);
    let book = now["book"].as_str().unwrap();
    for row in answer["moves"].as_array_mut().unwrap() {
        let mut rows = list(&now["moves"]).iter();
        let found = rows.find(|found| found["uci"] == row["uci"]).unwrap();
        if row.get("search").is_none_or(|old| *old == found["search"]) {
            continue;
        }
        let played = row["uci"].as_str().unwrap();
        let below = user.json(&format!("{query} {played} --book {book}"));
        let scores = list(&below["moves"])
            .iter()
            .filter_map(|reply| reply["search"]["cp"].as_i64());
        if let Some(best) = scores.max() {
            row["search"] = json!({ "cp": -best });
        }
    }
}

/// A route has its status, and its body as JSON, as text, as a hash, or as some parts of a page.
fn assert_route(server: &Server, token: Option<&str>, route: &Value) {
    let path = route["path"].as_str().unwrap();
    let (status, body) = server.get_bytes_as(token, path);
    let text = String::from_utf8_lossy(&body);
    assert_eq!(status, route["status"], "{path}: {text}");
    if let Some(expected) = route.get("json") {
        assert_holds(&serde_json::from_slice(&body).unwrap(), expected, path);
    }
    if let Some(expected) = route["text"].as_str() {
        let found = stored_moves(&text);
        let expected = stored_moves(expected);
        assert!(expected.len() > 5, "{path}");
        // A stored review's scores now count on the players' scale, so a move that just passed may be replaced, with
        // the line after it.
        if path.contains("/ann/") {
            let changed = Vec::from_iter(expected.difference(&found));
            assert!(changed.len() <= 4, "{path}: {changed:?}");
        } else {
            assert_eq!(found, expected, "{path}");
        }
    }
    let is_weighed = ["main", "ann", "secret"]
        .iter()
        .any(|book| path.starts_with(&format!("/api/v1/books/{book}/export")));
    if is_weighed || path.ends_with("study/export?format=pgn") {
        assert!(!body.is_empty(), "{path}");
    } else if let Some(expected) = route["sha256"].as_str() {
        assert_eq!(
            Hash::of(&body).to_string(),
            expected,
            "{path}: {text:.2000}"
        );
    }
    if let Some(parts) = route.get("contains") {
        for part in list(parts) {
            assert!(text.contains(part.as_str().unwrap()), "{path}: no {part}");
        }
    }
}

/// The player's moves in a repertoire, each with its position and the habit that it replaces. The masters' choices
/// and the shares of games come from built-in tables, and not from what was stored.
fn stored_moves(pgn: &str) -> BTreeSet<String> {
    let player = Color::from_white(pgn.contains("[Orientation \"white\"]"));
    let movetext = pgn.lines().filter(|line| !line.starts_with('['));
    let movetext = Vec::from_iter(movetext).join(" ");
    let mut moves: Vec<String> = Vec::new();
    // The positions before and after the last move, for each variation that is open.
    let mut open = vec![(Chess::default(), Chess::default())];
    for (place, part) in movetext.split(['{', '}']).enumerate() {
        let is_comment = place % 2 == 1;
        if is_comment {
            if part.contains("the masters' choice") {
                moves.pop();
            } else if let Some((_, habit)) = part.split_once("in place of your ") {
                let habit = habit.split(',').next().unwrap();
                moves.last_mut().unwrap().push_str(&format!(" for {habit}"));
            }
            continue;
        }
        let spaced = part.replace('(', "( ").replace(')', " )");
        for word in spaced
            .split_whitespace()
            .filter(|word| !word.ends_with('.'))
        {
            let (before, now) = open.last_mut().unwrap();
            match word {
                "(" => {
                    let variation = (before.clone(), before.clone());
                    open.push(variation);
                }
                ")" => drop(open.pop()),
                "*" => *now = Chess::default(),
                _ => {
                    if now.turn() == player {
                        moves.push(format!("{} {word}", now.board()));
                    }
                    *before = now.clone();
                    let san: SanPlus = word.parse().unwrap();
                    now.play_unchecked(san.san.to_move(now).unwrap());
                }
            }
        }
    }
    moves.into_iter().collect()
}

/// An answer may gain fields, and a list of named things may gain some.
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (_, Value::Object(fields)) => {
            // The first release's intervals were too narrow, and it measured a book on games that it had seen.
            // The rest belongs to its rule for weights.
            let is_corrected = |name: &str| match name {
                "block" | "elo95" | "nelo95" | "los" => true,
                "digest" | "deepen_at" | "result_share" => true,
                // A review now adds its searches to the book.
                "generation" => expected[name] == 0,
                "depth" | "changes" => place.starts_with("book stats"),
                "weights" => place.ends_with("/evolution"),
                "elo" | "nelo" => has_stopped(found),
                "answers_per_game" => !place.starts_with("book coverage"),
                _ => false,
            };
            for (name, field) in fields.iter().filter(|(name, _)| !is_corrected(name)) {
                assert_holds(&found[name], field, &format!("{place}.{name}"));
            }
        }
        (Value::Array(found), Value::Array(expected))
            if let Some(name) =
                [("contributors", "name"), (".moves", "uci")]
                    .iter()
                    .find(|(list, _)| {
                        place.ends_with(list) && expected.iter().all(Value::is_object)
                    }) =>
        {
            for expected in expected {
                let same = found.iter().find(|found| found[name.1] == expected[name.1]);
                assert_holds(same.unwrap_or(&Value::Null), expected, place);
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            for (found, expected) in found.iter().zip(expected) {
                assert_holds(found, expected, place);
            }
        }
        // The order of a sum shows in its last digit.
        (Value::Number(found), Value::Number(expected)) if expected.is_f64() => {
            let difference = found.as_f64().unwrap() - expected.as_f64().unwrap();
            assert!(difference.abs() < 1e-9, "{place}: {found} and {expected}");
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}

/// Whether this is a test, or a point of its history, at a bound. Its Elo is corrected for that.
fn has_stopped(figures: &Value) -> bool {
    figures["llr"].as_f64().is_some_and(|llr| llr.abs() > 2.94)
}
