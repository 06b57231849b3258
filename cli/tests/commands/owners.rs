//! Whose a book is, and what inherits its privacy, on a cluster that two authors share.

use std::{io::Write, process::Stdio};

use evobook_book_store::{Reader, Space};
use serde_json::{Value, json};

use crate::{
    sources::{game, march, played},
    strangers::Stranger,
    support::{Server, User, list},
};

const SHORT: &str = "--games 2 --nodes 30";

struct Club {
    operator: User,
    server: Server,
    ann: Member,
    bob: Member,
}

struct Member {
    user: User,
    token: String,
    url: String,
}

impl Club {
    fn new(flags: &str) -> Club {
        let operator = User::new();
        let server = operator.serve(flags);
        let [ann, bob] = ["ann", "bob"].map(|name| {
            let user = User::new();
            user.write("games.pgn", march().concat());
            user.write("more.pgn", game(9, "Di", "Ed", "1. b4 e5 1-0"));
            Member {
                user,
                token: operator.token(&format!("{name} --role author")),
                url: server.url.clone(),
            }
        });
        Club {
            operator,
            server,
            ann,
            bob,
        }
    }

    /// Whether Ann, Bob and a visitor find something at this route of the API.
    fn shows(&self, route: &str) -> [bool; 3] {
        let tokens = [Some(&*self.ann.token), Some(&*self.bob.token), None];
        tokens.map(|token| self.server.get_as(token, &format!("/api/v1/{route}")).0 == 200)
    }
}

const TO_ALL: [bool; 3] = [true, true, true];
const TO_ANN: [bool; 3] = [true, false, false];

impl Member {
    fn line(&self, line: &str) -> String {
        format!("{line} --server {} --token {}", self.url, self.token)
    }

    fn json(&self, line: &str) -> Value {
        self.user.json(&self.line(line))
    }

    /// Gives the campaign's id.
    fn start(&self, line: &str) -> String {
        self.json(line)["id"].as_str().unwrap().to_owned()
    }

    fn is_refused(&self, line: &str, words: &str) {
        self.user.is_refused(&self.line(line), words);
    }
}

#[test]
fn a_book_that_trains_against_a_private_one_is_private() {
    let club = Club::new("--cores 1");
    let Club { ann, bob, .. } = &club;
    ann.json("book import games.pgn --book secret --private");
    ann.json(&format!("evolve --book prep {SHORT}"));
    let held_up = bob.start("match builtin,book=prep builtin --games 1M --nodes 30 --detach");
    bob.json(&format!("campaign pause {held_up}"));

    let training = format!("--against builtin,book=secret {SHORT}");
    ann.json(&format!("evolve --book prep {training}"));
    assert_eq!(club.shows("books/prep"), TO_ANN);
    bob.is_refused("book query --book prep --grow --cores 1", "no book");
    assert_eq!(
        ann.json(&format!("campaign show {held_up}"))["state"],
        "stopped"
    );
    ann.is_refused(&format!("evolve {training}"), "everybody's");

    // Publishing its opponent does not publish it.
    ann.json("book public secret");
    assert_eq!(club.shows("books/prep"), TO_ANN);
    ann.json("book private secret");

    // Its owner may publish what it has learned. That does not publish its opponent.
    ann.json("book public prep");
    assert!(
        !bob.json("book stats --book prep")
            .to_string()
            .contains("secret")
    );
    assert_eq!(club.shows("books/secret"), TO_ANN);
}

#[test]
fn a_campaign_is_private_for_as_long_as_a_book_that_it_has_read() {
    let club = Club::new("--cores 1");
    let Club { ann, bob, .. } = &club;
    ann.json("evolve --book secret --games 8 --nodes 30");
    let earlier = ann.start(&format!("match builtin,book=secret builtin {SHORT}"));
    assert_eq!(club.shows(&format!("campaigns/{earlier}")), TO_ALL);

    ann.json("book private secret");
    let openings = "book openings set.epd --book secret --count 1 --tries 1 --pairs 1";
    let trial = ann.start(openings);
    for id in [&trial, &earlier] {
        assert_eq!(club.shows(&format!("campaigns/{id}")), TO_ANN);
        assert_eq!(club.shows(&format!("campaigns/{id}/pgn")), TO_ANN);
        bob.is_refused(&format!("campaign rerun {id}"), "no campaign");
    }
    ann.json("book public secret");
    assert_eq!(club.shows(&format!("campaigns/{earlier}")), TO_ALL);
}

#[test]
fn a_private_books_jobs_go_to_its_owner_and_the_trusted_unless_she_allows_more() {
    let club = Club::new("");
    let Club { operator, ann, .. } = &club;
    ann.json("book import games.pgn --book secret --private");
    let the_match = "match builtin,book=secret builtin --games 100 --nodes 30 --detach";
    ann.json(the_match);
    let [vera, tess] = ["vera", "tess"].map(|name| operator.token(name));
    operator.text("contributor trust tess");
    let lease = |token: &str| {
        let mut worker = Stranger::new(&club.server.url, Some(token));
        worker.sync(Vec::new()).unwrap()
    };

    let refused = lease(&vera);
    assert!(refused.jobs.is_empty(), "{:?}", refused.jobs);
    assert!(refused.idle_reason.contains("is private"));
    assert!(!lease(&ann.token).jobs.is_empty());
    assert!(!lease(&tess).jobs.is_empty());

    // A real worker, which also has to get the book.
    let allowed = ann.start(&format!(
        "match builtin,book=secret builtin {SHORT} --allow-untrusted --detach"
    ));
    let volunteer = User::new();
    let url = &club.server.url;
    let _worker = volunteer.spawn(&format!("work {url} --token {vera} --cores 1"));
    let ended = ann.json(&format!("campaign wait {allowed}"));
    assert_eq!(ended["by_contributor"][0]["name"], "vera");
    assert_eq!(ann.json("campaign show 1")["games"], 0);
}

#[test]
fn an_admins_own_cores_work_on_anothers_private_book() {
    let club = Club::new("");
    club.ann
        .json("book import games.pgn --book secret --player ann");
    let admin = Member {
        user: User::new(),
        token: club.operator.token("ops --role admin"),
        url: club.server.url.clone(),
    };
    let review = admin.json("book review --book secret --nodes 30 --cores 1");
    assert_eq!(review["state"], "finished");
}

#[test]
fn a_new_book_of_a_players_games_or_of_a_study_is_private() {
    let club = Club::new("");
    let ann = &club.ann;
    ann.user.write(
        "study.pgn",
        "[ChapterName \"Mine\"]\n\n1. e4 e5 (1... c5) *\n",
    );
    ann.json("book import games.pgn --book me --player ann");
    ann.json("book import study.pgn --book study");
    ann.json("book import games.pgn --book club");
    assert_eq!(club.shows("books/me"), TO_ANN);
    assert_eq!(club.shows("books/study"), TO_ANN);
    assert_eq!(club.shows("books/club"), TO_ALL);

    // The owner's word stands through later imports.
    ann.json("book public me");
    ann.json("book import more.pgn --book me");
    assert_eq!(club.shows("books/me"), TO_ALL);

    // It is heard also when the book holds the file already.
    ann.json("book import games.pgn --book club --private");
    assert_eq!(club.shows("books/club"), TO_ANN);
}

#[test]
fn only_an_admin_takes_from_main_or_gives_its_name() {
    let club = Club::new("");
    let Club { ann, bob, .. } = &club;
    bob.json("book import more.pgn --book bobs");
    bob.is_refused("book rename bobs main", "only an admin");

    bob.json("book import more.pgn");
    ann.json("book import games.pgn");
    for taking in [
        "book delete main --yes",
        "book rename main mine",
        "book remove-source 2 --yes",
        "book recount-source 2 --plies 1",
    ] {
        bob.is_refused(taking, "only an admin");
    }
    bob.json("book remove-source 1 --yes");
    assert_eq!(played(&ann.json("book query")), "e4:2 g3:2");

    // A book that an admin makes the default is no longer its maker's.
    club.operator.text("book rename main old");
    club.operator.text("book rename bobs main");
    bob.is_refused("book delete main --yes", "only an admin");
    bob.is_refused("book delete old --yes", "only an admin");
}

#[test]
fn only_its_owner_changes_a_book() {
    let club = Club::new("--cores 1");
    let Club { ann, bob, .. } = &club;
    ann.json(&format!("evolve --book anns {SHORT}"));
    let before = ann.json("book stats --book anns")["digest"].clone();
    for change in [
        "book import more.pgn --book anns",
        "evolve --book anns --games 2",
        "evolve --book anns --games 2 --nodes 40",
        "match builtin builtin --games 2 --nodes 30 --into-book anns",
        "book private anns",
        "book rename anns bobs",
    ] {
        bob.is_refused(change, "its owner ann");
    }
    assert_eq!(ann.json("book stats --book anns")["digest"], before);

    // Bob may ask for a search, but not write its plan himself.
    bob.json("book query --book anns --grow 1.a3");
    bob.is_refused("campaign rerun", "its owner ann");

    ann.json(&format!("evolve {SHORT}"));
    bob.json("evolve --games 2");
    bob.is_refused("evolve --games 2 --nodes 40", "only an admin");
}

#[test]
fn anothers_campaign_holds_up_no_change_to_a_book() {
    let club = Club::new("");
    let Club { ann, bob, .. } = &club;
    for (name, change, state) in [
        ("a", "book rename a new", "paused"),
        ("b", "book private b", "stopped"),
        ("c", "book delete c --yes", "stopped"),
    ] {
        ann.json(&format!("book import games.pgn --book {name}"));
        let id = bob.start(&format!(
            "book prove --book {name} --games 100 --nodes 30 --detach"
        ));
        bob.json(&format!("campaign pause {id}"));
        ann.json(change);
        let campaign = club.operator.json(&format!("campaign show {id}"));
        assert_eq!(campaign["state"], state, "{change}");
    }
}

#[test]
fn a_renamed_book_keeps_its_reviews_and_its_old_name_brings_nothing() {
    let club = Club::new("--cores 1");
    let Club { ann, bob, .. } = &club;
    ann.json("book import games.pgn --book me --player ann --private");
    let review = ann.start("book review --book me --nodes 30");
    ann.json("evolve --book me --games 8 --nodes 30");
    let lines = |member: &Member| {
        let route = "/api/v1/contributors/local";
        let (_, body) = club.server.get_as(Some(&member.token), route);
        serde_json::from_str::<Value>(&body).unwrap()["lines"].clone()
    };
    ann.json("book rename me mine");
    bob.json("book import more.pgn --book me");

    assert_eq!(lines(bob), json!([]));
    assert_eq!(lines(ann)[0]["book"], "mine");
    assert_eq!(club.shows(&format!("campaigns/{review}")), TO_ANN);
    let again = ann.json(&format!("campaign rerun {review}")).to_string();
    assert!(again.contains(r#""book":"mine""#), "{again}");
}

#[test]
fn an_import_follows_its_book_through_a_rename() {
    let club = Club::new("");
    let ann = &club.ann;
    ann.json("book import games.pgn --book me --private");
    let mut command = ann.user.command(&ann.line("book import - --book me"));
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut import = command.spawn().unwrap();
    let mut input = import.stdin.take().unwrap();
    // This is more than a pipe holds, so the import has begun to read.
    input
        .write_all(ann.user.read("more.pgn").as_bytes())
        .unwrap();
    input.write_all(&vec![b'\n'; 2 << 20]).unwrap();
    ann.json("book rename me mine");
    drop(input);
    assert!(import.wait().unwrap().success());

    assert_eq!(club.shows("books/me"), [false; 3]);
    assert_eq!(club.shows("books/mine"), TO_ANN);
    let moves = played(&ann.json("book query --book mine"));
    assert_eq!(moves, "b4:1 e4:2 g3:2");
}

#[test]
fn deleting_a_players_book_hides_its_review() {
    let club = Club::new("--cores 1");
    let ann = &club.ann;
    ann.json("book import games.pgn --book me --player ann");
    ann.json("book public me");
    let review = format!(
        "campaigns/{}",
        ann.start("book review --book me --nodes 30")
    );
    assert_eq!(club.shows(&review), TO_ALL);
    ann.json("book delete me --yes");
    assert_eq!(club.shows(&review), TO_ANN);

    // A recount comes to the same, and the next book of that name changes nothing.
    club.bob.json("book import more.pgn --book me");
    club.operator.text("check --repair");
    assert_eq!(club.shows(&review), TO_ANN);
}

#[test]
fn an_import_adds_as_much_to_the_ledger_as_the_first_did() {
    let user = User::new();
    let server = user.serve("");
    for day in 1..=24 {
        user.write("one.pgn", game(day, "Ann", "Bob", "1. e4 e5 1-0"));
        user.text("book import one.pgn");
    }
    assert_eq!(list(&user.json("book sources")["sources"]).len(), 24);
    drop(server);
    let store = user.open_store();
    let mut sizes = Vec::new();
    for page in store.iter_large(Space::Ledger, &[]) {
        let (_, packed) = page.unwrap();
        let page = zstd::decode_all(&packed[..]).unwrap();
        if String::from_utf8_lossy(&page).contains("one.pgn") {
            sizes.push(page.len());
        }
    }
    assert_eq!(sizes.len(), 24);
    // Every few imports, their pages of positions are merged, and that is recorded too.
    assert!(sizes.iter().all(|&size| size < 3 * sizes[0]), "{sizes:?}");
}

#[test]
fn an_import_says_who_can_read_its_book() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    let says = |line: &str, words: &str| {
        let text = user.text(&format!("book import games.pgn {line}"));
        assert!(text.contains(words), "{text}");
    };
    says("--book me --player ann", "only its owner local and admins");
    says(
        "--book club",
        "Everybody who can reach this cluster can read it.",
    );
    says("--book club --player ann", "`evobook book private club`");
    says("--player ann", "`evobook book remove-source 1`");

    let is_private =
        |line: &str| user.json(&format!("book import games.pgn {line}"))["private"].clone();
    assert_eq!(is_private("--book me"), true);
    assert_eq!(is_private("--book club"), false);
    // Not one game passes this filter.
    assert_eq!(is_private("--book club --since 2030 --private"), true);
}

#[test]
fn an_export_with_one_name_in_every_game_founds_a_private_book() {
    let user = User::new();
    let games_of = |pairs: &[(&str, &str)]| {
        let mut games = Vec::new();
        for (day, (white, black)) in (1..).zip(pairs) {
            games.push(game(day, white, black, "1. e4 e5 1-0"));
        }
        games
    };
    let own = [
        ("Ann", "Bob"),
        ("Cy", "ann"),
        ("Ann", "Di"),
        ("Bob", "Ann"),
        ("Ann", "Cy"),
    ];
    let mixed = [&own[..], &[("Bob", "Cy")]].concat();
    let unnamed = [
        ("?", "Ann"),
        ("?", "Bob"),
        ("?", "Cy"),
        ("?", "Di"),
        ("?", "Ed"),
    ];
    for (name, pairs, is_private) in [
        ("own", &own[..], true),
        ("few", &own[..4], false),
        ("mixed", &mixed, false),
        ("duel", &[("Ann", "Bob"); 6], false),
        ("unnamed", &unnamed, false),
    ] {
        user.write(&format!("{name}.pgn"), games_of(pairs).concat());
        let report = user.json(&format!("book import {name}.pgn --book {name}"));
        assert_eq!(report["private"], is_private, "{name}");
        assert_eq!(
            report["book"]["player"].as_str(),
            is_private.then_some("Ann")
        );
    }
    let beside_others = user.json("book import mixed.pgn own.pgn --book both");
    assert_eq!(beside_others["private"], true);

    std::fs::create_dir(user.path("folder")).unwrap();
    for (number, game) in games_of(&own).iter().enumerate() {
        user.write(&format!("folder/{number}.pgn"), game);
    }
    assert_eq!(
        user.json("book import folder --book folder")["private"],
        true
    );
}
