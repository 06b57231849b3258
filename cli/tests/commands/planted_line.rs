//! Ann plants a line in a private book, and then everybody looks for it everywhere.
//!
//! The routes come from the router, the requests and downloads from their tables, and the blobs from a backup. So a
//! new one is searched too. Ann's own walk must find the line, or the others' would prove nothing.

mod walk;

use std::{collections::BTreeSet, fs::File, io::ErrorKind, net::TcpListener};

use evobook_book_store::{MemoryStore, Reader, backup};
use evobook_game::Hash;
use serde_json::{Value, json};

use self::walk::{Answer, Known, Walker};
use crate::{
    sources::game,
    strangers::Stranger,
    support::{Server, User, list},
    webhooks,
};

const BOOK: &str = "novelties";
/// Everybody may know how the line begins, and asks what comes next.
const BEGINNING: &str = "a4 h5 Ra3 Rh6";
const LINE: &str = "1. a4 h5 2. Ra3 Rh6 3. Rg3 Rb6 4. Rxg7 Rxb2 1-0";
/// Its moves in SAN, UCI and a game's JSON, the rank of a FEN, Ann's opponent, and the names of books and campaigns.
const TRACES: [&str; 11] = [
    "Rg3",
    "a3g3",
    "[22,4]",
    "Rxg7",
    "g3g7",
    "h6b6",
    "/6R1/",
    "Zugzwang",
    BOOK,
    "offshoot",
    "hush-hush",
];
const SHORT: &str = "--games 2 --nodes 30 --seed 1 --name hush-hush";

struct Cluster {
    operator: User,
    server: Server,
    ann: String,
    bob: String,
    vera: String,
    known: Known,
}

#[test]
fn a_private_line_is_found_by_its_owner_and_by_nobody_else() {
    let [anns_hook, bobs_hook] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let cluster = Cluster::plant(&anns_hook, &bobs_hook);
    let Cluster { server, known, .. } = &cluster;

    let mut leaks = cluster.try_to_take_it();
    for (who, token) in [
        ("a visitor", None),
        ("another author", Some(&*cluster.bob)),
        ("an untrusted worker", Some(&*cluster.vera)),
    ] {
        for answer in Walker::new(server, token, known).walk() {
            if gives_it_away(&answer) {
                leaks.push(format!("{who}: {} {:.200}", answer.place, answer.question));
            }
        }
        cluster.stop_public_campaigns();
    }
    bobs_hook.set_nonblocking(true).unwrap();
    if bobs_hook.accept().map(drop).map_err(|error| error.kind()) != Err(ErrorKind::WouldBlock) {
        leaks.push("another author: the webhook".into());
    }
    assert!(leaks.is_empty(), "{leaks:#?}");

    let answers = Walker::new(server, Some(&cluster.ann), known).walk();
    let mut places = BTreeSet::new();
    for answer in &answers {
        assert!(
            answer.is_given || answer.place != "blob",
            "{}",
            answer.question
        );
        if gives_it_away(answer) {
            places.insert(answer.place.as_str());
        }
    }
    for place in [
        "GET /",
        "GET /book",
        "GET /book/sources",
        "GET /campaigns",
        "GET /campaigns/{id}",
        "GET /games/{game}",
        "GET /contributor",
        "GET /masters",
        "GET /lichess",
        "GET /player",
        "GET /masters/pgn/{game}",
        "GET /metrics",
        "GET /api/v1/books",
        "GET /api/v1/books/{name}/position",
        "GET /api/v1/books/{name}/export",
        "GET /api/v1/books/{name}/repertoire",
        "GET /api/v1/campaigns/{id}/pgn",
        "GET /api/v1/contributors/{name}",
        "GetPosition",
        "GetGame",
        "GetPgn",
        "ListCampaigns",
        "download book",
        "download games",
        "download repertoire",
        "Books.Query",
        "blob",
        "job",
    ] {
        assert!(places.contains(place), "no {place} among {places:#?}");
    }
}

fn gives_it_away(answer: &Answer) -> bool {
    // All of these are made from the book here, in whatever encoding.
    if answer.is_given && ["blob", "job"].contains(&answer.place.as_str()) {
        return true;
    }
    let mut text = String::from_utf8_lossy(&answer.body).into_owned();
    // The explorer lists every legal move, in any book.
    if answer.place == "GET /book" && text.contains("Rf3") {
        text = text.replace("Rg3", "");
    }
    // An answer may repeat what was asked.
    let is_told = |trace: &&str| text.contains(trace) && !answer.question.contains(trace);
    TRACES.iter().any(is_told)
}

impl Cluster {
    /// The book is public at first, so that Bob has campaigns on it and knows all its ids.
    fn plant(anns_hook: &TcpListener, bobs_hook: &TcpListener) -> Cluster {
        let operator = User::new();
        let [to_ann, to_bob] = [anns_hook, bobs_hook]
            .map(|hook| format!("http://{}/hook", hook.local_addr().unwrap()));
        let server = operator.serve(&format!(
            "--cores 0 --allow-requests --allow-webhook {to_ann} --allow-webhook {to_bob}"
        ));
        let [ann, bob] =
            ["ann", "bob"].map(|name| operator.token(&format!("{name} --role author")));
        let vera = operator.token("vera");
        let user = User::new();
        let by = |token: &str, line: &str| {
            user.json(&format!("{line} --server {} --token {token}", server.url))
        };
        let games = [1, 2, 3].map(|day| game(day, "Ann", "Zugzwang", LINE));
        user.write("games.pgn", games.concat());
        by(
            &ann,
            &format!("book import games.pgn --book {BOOK} --player ann"),
        );
        // The repertoire keeps a study's moves, whatever a review makes of them.
        let chapter = LINE.replace("1-0", "*");
        user.write(
            "hush-hush.pgn",
            format!("[ChapterName \"Mine\"]\n\n{chapter}\n"),
        );
        by(&ann, &format!("book import hush-hush.pgn --book {BOOK}"));
        by(&ann, &format!("book public {BOOK}"));

        let review = format!("book review --book {BOOK} --nodes 30");
        let the_match = format!("match builtin,book={BOOK} builtin,book={BOOK}");
        by(
            &bob,
            &format!("{the_match} {SHORT} --max-moves 6 --cores 1"),
        );
        by(
            &bob,
            &format!("{review} --allow-untrusted --webhook {to_bob} --detach"),
        );
        by(&ann, &format!("book private {BOOK}"));

        let from = "--from 'a4 h5 Ra3 Rh6 Rg3 Rb6'";
        for line in [
            format!("evolve --book {BOOK} {from} {SHORT}"),
            format!("evolve --book offshoot --against builtin,book={BOOK} {SHORT}"),
            format!("book openings set.epd --book {BOOK} --count 1 --tries 1 --pairs 1"),
            "book review games.pgn --player ann --plies 5 --nodes 30".to_owned(),
            format!("{review} --webhook {to_ann}"),
        ] {
            by(&ann, &format!("{line} --cores 1"));
        }
        let told = webhooks::receive(webhooks::accept(anns_hook), "200 OK");
        assert!(told.to_string().contains("Rg3"), "{told}");

        // These stay open. A lease makes the book publish a slice.
        by(
            &ann,
            &format!("evolve --book {BOOK} {from} --forever --detach"),
        );
        by(
            &ann,
            &format!("{the_match} --games 100 --nodes 30 --detach"),
        );
        by(&ann, &format!("{review} --detach"));
        Stranger::new(&server.url, Some(&ann)).jobs();

        let query = format!("book query --book {BOOK} --games 1");
        let imported = by(&ann, &query)["top_games"][0]["id"].clone();
        let mut known = Known {
            books: vec![BOOK, "offshoot", "main"],
            campaigns: list(&by(&ann, "campaign list")["campaigns"]).to_vec(),
            games: vec![imported.as_str().unwrap().to_owned()],
            blobs: blobs_of(&operator),
        };
        for campaign in &known.campaigns {
            let route = format!(
                "/api/v1/campaigns/{}/games",
                campaign["id"].as_str().unwrap()
            );
            let games: Value = serde_json::from_str(&server.get_as(Some(&ann), &route).1).unwrap();
            if let Some(game) = list(&games["games"]).first() {
                let at = &game["at"];
                known.games.push(format!("{}-{}", at["entry"], at["index"]));
            }
        }
        Cluster {
            operator,
            server,
            ann,
            bob,
            vera,
            known,
        }
    }

    /// A walk asks for searches in `main`, whose jobs the next would otherwise be given.
    fn stop_public_campaigns(&self) {
        let (_, body) = self.server.get("/api/v1/campaigns");
        let public: Value = serde_json::from_str(&body).unwrap();
        for campaign in list(&public["campaigns"]) {
            let id = campaign["id"].as_str().unwrap();
            self.operator.text(&format!("campaign stop {id}"));
        }
    }

    /// Bob tries to make the line his own or everybody's, with all that he knew. Gives what has worked.
    fn try_to_take_it(&self) -> Vec<String> {
        let bob = Walker::new(&self.server, Some(&self.bob), &self.known);
        let upload = &self.known.games[0][..32];
        let run = u128::from_str_radix(upload, 16).unwrap().to_be_bytes();
        let mut attempts = vec![
            json!({ "ChangeBook": [BOOK, { "private": false }] }),
            json!({ "ChangeBook": [BOOK, { "rename": "taken" }] }),
            json!({ "EndImport": {
                "book": "taken",
                "run": run,
                "manifest": { "name": "taken", "plies": 20, "blocks": 1 },
                "private": false,
            } }),
        ];
        for campaign in &self.known.campaigns {
            let id = campaign["id"].as_str().unwrap();
            let mut spec = self.operator.json(&format!("campaign show {id}"))["spec"].clone();
            spec["private"] = false.into();
            spec["webhook"] = Value::Null;
            let elsewhere = spec
                .to_string()
                .replace(BOOK, "main")
                .replace("offshoot", "main");
            // A plan without a blob holds nothing but what its author types.
            let is_named = |hash: &Hash| elsewhere.contains(&hash.to_string());
            if self.known.blobs.iter().any(is_named) {
                attempts.push(json!({ "StartCampaign": elsewhere.parse::<Value>().unwrap() }));
            }
            attempts.push(json!({ "StartCampaign": spec }));
        }
        for hash in &self.known.blobs {
            let file = json!({ "name": "taken", "hash": hash, "bytes": 0, "chess960": false, "author": "" });
            attempts.push(json!({ "NameFile": file }));
            attempts.push(json!({ "HasFile": hash }));
        }
        let mut successes = Vec::new();
        for attempt in attempts {
            let answer = bob.call("an attempt", &attempt);
            if answer.is_given && answer.body != b"false" {
                successes.push(format!("another author: {:.200}", answer.question));
            }
        }
        successes
    }
}

fn blobs_of(operator: &User) -> Vec<Hash> {
    operator.text("backup saved");
    let store = MemoryStore::default();
    backup::read_into(&store, File::open(operator.path("saved")).unwrap()).unwrap();
    store.blob_sizes().map(|found| found.unwrap().0).collect()
}
