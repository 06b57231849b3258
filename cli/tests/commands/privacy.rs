//! Who gets to read what is not theirs: other authors, other sites, and the next holder of a name.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::{
    sources::march,
    support::{Server, User},
};

const GAMES: &str = "GET /player?player=ann&color=white";

/// Sends these header lines and no others. Gives the status, and the whole answer in lower case.
pub fn ask(server: &Server, line: &str, headers: &[&str], body: &str) -> (u16, String) {
    let mut request = format!("{line} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
    for header in headers {
        request += &format!("{header}\r\n");
    }
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    socket
        .write_all(format!("{request}\r\n{body}").as_bytes())
        .unwrap();
    let mut answer = Vec::new();
    socket.read_to_end(&mut answer).unwrap();
    let answer = String::from_utf8_lossy(&answer).to_lowercase();
    (answer.split(' ').nth(1).unwrap().parse().unwrap(), answer)
}

/// The status, and the sites whose pages may read the answer.
fn sharing(server: &Server, line: &str, headers: &[&str]) -> (u16, String) {
    let (status, answer) = ask(server, line, headers, "");
    let sites = answer
        .lines()
        .find_map(|line| line.strip_prefix("access-control-allow-origin: "));
    (status, sites.unwrap_or_default().to_owned())
}

fn player() -> User {
    let player = User::new();
    player.write("games.pgn", march().concat());
    player.text("book import games.pgn --player ann");
    player
}

#[test]
fn a_coordinator_on_loopback_serves_no_other_sites_page() {
    let player = player();
    let server = player.serve("");
    let ours = "Host: localhost:7070";
    for headers in [
        &[][..],
        &["Host: 127.0.0.1:7070"],
        &["Host: [::1]:7070"],
        &["Host: LOCALHOST"],
        &[ours, "Origin: http://localhost:7070"],
        &[ours, "Sec-Fetch-Site: same-origin"],
        &[
            ours,
            "Sec-Fetch-Site: cross-site",
            "Sec-Fetch-Dest: document",
        ],
    ] {
        let answer = sharing(&server, GAMES, headers);
        assert_eq!(answer, (200, String::new()), "{headers:?}");
    }
    for headers in [
        &["Host: other.invalid:7070"][..],
        &["Host: localhost.other.invalid"],
        &["Host: 127.0.0.1.other.invalid"],
        &["Host: other.invalid", "X-Forwarded-Host: localhost"],
        &[ours, "Origin: https://other.invalid"],
        &[ours, "Origin: http://localhost:8080"],
        &[ours, "Origin: null"],
        &[ours, "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"],
        &[ours, "Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe"],
    ] {
        for line in [GAMES, "OPTIONS /masters", "GET /book", "GET /api/v1/books"] {
            let answer = sharing(&server, line, headers);
            assert_eq!(answer, (403, String::new()), "{line} {headers:?}");
        }
    }

    // A page can send a gRPC message, here an empty query, as the body of an ordinary request.
    let headers = ["Host: other.invalid", "Content-Type: application/grpc"];
    let query = "POST /evobook.v1.Books/Query";
    let (status, answer) = ask(&server, query, &headers, "\0\0\0\0\0");
    assert!(status == 403 && !answer.contains("e2e4"), "{answer}");
}

#[test]
fn the_operator_chooses_which_names_and_sites_are_served() {
    let player = player();
    let ours = "Host: localhost";
    let public = "Host: chess.invalid";
    let site = "Origin: https://a.invalid";
    let friend = "Origin: https://b.invalid";

    let server = player.serve("--allow-plaintext");
    assert_eq!(sharing(&server, GAMES, &[public, site]), (200, "*".into()));
    let books = sharing(&server, "GET /api/v1/books", &[public, site]);
    assert_eq!(books, (200, String::new()));
    drop(server);

    let server = player.serve("--host chess.invalid --allow-origin https://b.invalid:443/");
    for (headers, status, sites) in [
        ([public, site], 200, "*"),
        ([ours, site], 403, ""),
        ([ours, friend], 200, "https://b.invalid"),
        (["Host: other.invalid", friend], 403, ""),
    ] {
        let answer = sharing(&server, GAMES, &headers);
        assert_eq!(answer, (status, sites.into()), "{headers:?}");
    }
    player.is_refused("serve --host https://chess.invalid", "without a scheme");
    player.is_refused("serve --allow-origin *", "write one site");
    player.is_refused("serve --proxy proxy.invalid", "write an IP address");
}

#[test]
fn a_private_book_is_its_owners_on_every_route() {
    let operator = User::new();
    let player = User::new();
    let server = operator.serve("--cores 1 --allow-requests");
    let [ann, bob] = ["ann", "bob"].map(|name| operator.token(&format!("{name} --role author")));
    let by = |token: &str, line: &str| format!("{line} --server {} --token {token}", server.url);
    player.write("games.pgn", march().concat());
    player.text(&by(
        &ann,
        "book import games.pgn --book secret --player ann --private",
    ));
    let campaign = |line| {
        player.json(&by(&ann, line))["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let evolve = campaign("evolve --book secret --games 2 --nodes 30");
    let review = campaign("book review --book secret --nodes 30");
    let played = campaign("match builtin,book=secret builtin --games 2 --nodes 30");
    let position = player.json(&by(&ann, "book query --book secret --games 1"));
    let mut moves = position["moves"].as_array().unwrap().iter();
    let own_game = moves
        .find_map(|found| found["last_game"].as_object())
        .unwrap();
    let own_game = format!("{}-{}", own_game["entry"], own_game["index"]);
    let games = [position["top_games"][0]["id"].as_str().unwrap(), &own_game];

    let of_book = [
        "",
        "/position",
        "/evolution",
        "/progress",
        "/sources",
        "/repertoire?color=white",
    ];
    let mut paths = Vec::from(of_book.map(|end| format!("/api/v1/books/secret{end}")));
    paths.extend(
        ["bin", "pgn", "epd"].map(|format| format!("/api/v1/books/secret/export?format={format}")),
    );
    let asking = [
        "book?",
        "book/sources?",
        "masters?",
        "lichess?",
        "player?player=ann&color=white&",
    ];
    paths.extend(asking.map(|start| format!("/{start}book=secret")));
    paths.push("/book/drill?book=secret&color=white".into());
    paths.extend(
        games
            .iter()
            .flat_map(|id| [format!("/games/{id}"), format!("/masters/pgn/{id}")]),
    );
    for id in [&evolve, &review, &played] {
        paths.extend([
            format!("/campaigns/{id}"),
            format!("/api/v1/campaigns/{id}"),
        ]);
    }
    paths.push(format!("/api/v1/campaigns/{evolve}/pgn"));
    for path in &paths {
        let statuses = [Some(&*ann), Some(&*bob), None].map(|token| server.get_as(token, path).0);
        assert_eq!(statuses, [200, 404, 404], "{path}");
    }
    for path in [
        "/",
        "/book",
        "/campaigns",
        "/contributors",
        "/metrics",
        "/api/v1/books",
        "/api/v1/campaigns",
    ] {
        for (status, body) in [Some(&*bob), None].map(|token| server.get_as(token, path)) {
            assert!(status == 200 && !body.contains("secret"), "{path}: {body}");
        }
    }

    let of_book = [
        "query",
        "query --grow",
        "stats",
        "sources",
        "export out.bin",
        "review",
        "rebuild",
        "prove",
    ];
    let others = [
        "import games.pgn",
        "remove-source 1",
        "coverage games.pgn",
        "export out.pgn --color white",
    ];
    let mut lines = Vec::from_iter(
        of_book
            .iter()
            .chain(&others)
            .map(|line| format!("book {line} --book secret")),
    );
    lines.extend(
        [
            "book delete secret",
            "book rename secret mine",
            "book public secret",
        ]
        .map(String::from),
    );
    lines.extend(games.map(|id| format!("book game {id}")));
    lines.extend([
        format!("campaign show {review}"),
        format!("campaign pgn {evolve}"),
    ]);
    lines.push("evolve --book secret --games 1".into());
    lines.push("match builtin,book=secret builtin --games 2 --nodes 30".into());
    lines.push("match builtin builtin --games 2 --nodes 30 --into-book secret".into());
    for line in lines.iter() {
        player.is_refused(&by(&bob, line), "");
    }
    assert!(!player.text(&by(&bob, "book list")).contains("secret"));

    player.text(&by(&ann, "book public secret"));
    assert_eq!(server.get("/api/v1/books/secret/position").0, 200);
    player.is_refused(&by(&bob, "book delete secret --yes"), "ann");
}

#[test]
fn a_revoked_name_goes_to_nobody_but_its_holder() {
    let user = User::new();
    let server = user.serve("");
    let first = user.token("ann --role author");
    user.write("games.pgn", march().concat());
    user.text(&format!(
        "book import games.pgn --book secret --private --server {} --token {first}",
        server.url
    ));
    let status = |token: &str| server.get_as(Some(token), "/api/v1/books/secret").0;

    user.text("token revoke ann");
    user.is_refused("token create ann", "evobook token replace");
    user.is_refused("token replace ann", "give --role");
    let second = user.text("token replace ann --role author");
    assert_eq!([status(&first), status(second.trim())], [404, 200]);

    let third = user.json("token replace ann");
    assert_eq!(third["role"], "author");
    let third = third["token"].as_str().unwrap();
    assert_eq!([status(second.trim()), status(third)], [404, 200]);

    let by_ann = format!("token replace ann --server {} --token {third}", server.url);
    user.is_refused(&by_ann, "needs an admin's token");
    user.is_refused("token replace bob", "evobook token create");
    user.is_refused("token replace local --role admin", "is taken");
    user.is_refused("token create 'a visitor'", "is taken");
}
