//! `lichess:USER` and `chesscom:USER`, against a mock on loopback that follows each site's published API.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
};

use serde_json::json;

use crate::{
    sources::{game, march, played},
    support::User,
};

/// 2024-03-01 12:00 UTC, when the first game of [`march`] began.
const FIRST_START: usize = 1_709_294_400;
const DAY: usize = 86_400;

#[derive(Default)]
struct Site {
    /// One for each day of March.
    games: Vec<String>,
    april: Option<String>,
    /// Given first, in place of the right answers.
    troubles: Vec<&'static str>,
    asked: Vec<String>,
    /// Of the last request.
    head: Vec<String>,
}

impl Site {
    /// With the flags that lead to it.
    fn start(games: &[String]) -> (Arc<Mutex<Site>>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let site = Arc::new(Mutex::new(Site {
            games: games.to_vec(),
            ..Site::default()
        }));
        let served = site.clone();
        thread::spawn(move || {
            for mut socket in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&socket).lines().map(Result::unwrap);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let answer = served
                    .lock()
                    .unwrap()
                    .answer(head[0].split(' ').nth(1).unwrap());
                served.lock().unwrap().head = head;
                write!(
                    socket,
                    "HTTP/1.1 {}",
                    answer.replacen("\r\n", "\r\nConnection: close\r\n", 1)
                )
                .unwrap();
            }
        });
        (site, format!("--lichess-url {url} --chesscom-url {url}"))
    }

    fn answer(&mut self, target: &str) -> String {
        self.asked.push(target.into());
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let body = match path {
            "/pub/player/ann/games/archives" => {
                let months = ["03"].into_iter().chain(self.april.as_ref().map(|_| "04"));
                let address =
                    |month| format!("https://example.invalid/pub/player/ann/games/2024/{month}");
                json!({ "archives": Vec::from_iter(months.map(address)) }).to_string()
            }
            "/api/user/hidden" | "/pub/player/hidden" => "{}".into(),
            _ if let Some(trouble) = self.troubles.pop() => return trouble.into(),
            "/api/games/user/Ann" => {
                let since = query
                    .split('&')
                    .find_map(|pair| pair.strip_prefix("since=")?.parse().ok());
                let is_wanted = |&(day, _): &(usize, _)| {
                    (FIRST_START + day * DAY) * 1_000 >= since.unwrap_or(0)
                };
                self.games
                    .iter()
                    .enumerate()
                    .filter(is_wanted)
                    .rev()
                    .map(|(_, game)| &**game)
                    .collect()
            }
            "/pub/player/ann/games/2024/03/pgn" => self.games.concat(),
            "/pub/player/ann/games/2024/04/pgn" => self.april.clone().unwrap(),
            _ => return "404 Not Found\r\nContent-Length: 0\r\n\r\n".into(),
        };
        let chunks = body
            .split_inclusive('\n')
            .map(|line| format!("{:x}\r\n{line}\r\n", line.len()));
        format!(
            "200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{}0\r\n\r\n",
            String::from_iter(chunks)
        )
    }
}

#[test]
fn lichess_is_asked_only_for_new_games_and_for_those_that_were_unfinished() {
    let user = User::new();
    let games = march();
    let (site, flags) = Site::start(&[
        games[0].clone(),
        game(2, "Ann", "Cy", "1. e4 c5 *"),
        games[2].clone(),
    ]);
    let import = format!("book import lichess:Ann --book me {flags}");
    assert_eq!(user.json(&import)["imported"], 2);

    site.lock().unwrap().games = games.to_vec();
    let second = user.json(&import);
    assert_eq!(
        json!([second["imported"], second["duplicates"]]),
        json!([2, 1])
    );
    assert!(user.run(&import).expect(0).stderr.contains("no new games"));
    assert_eq!(
        played(&user.json("book query --book me --color white")),
        "e4:2"
    );

    user.text("book remove-source 1 --book me --yes");
    user.text(&import);
    assert_eq!(played(&user.json("book query --book me")), "e4:2 g3:2");
}

#[test]
fn chesscom_is_asked_only_for_the_months_that_may_have_grown() {
    let user = User::new();
    let games = march();
    let (site, flags) = Site::start(&games[..2]);
    let import = format!("book import chesscom:Ann {flags}");
    assert_eq!(user.json(&import)["imported"], 2);
    let mut changed = site.lock().unwrap();
    changed.games = games[..3].to_vec();
    changed.april = Some(games[3].replace(".03.", ".04."));
    drop(changed);
    assert_eq!(user.json(&import)["imported"], 2);

    site.lock().unwrap().asked.clear();
    assert_eq!(user.json(&import)["imported"], 0);
    assert_eq!(
        site.lock().unwrap().asked[1..],
        ["/pub/player/ann/games/2024/04/pgn"]
    );
    assert_eq!(played(&user.json("book query")), "e4:2 g3:2");
}

#[test]
fn a_busy_site_is_waited_for_and_a_failed_download_changes_nothing() {
    for account in ["lichess:Ann", "chesscom:Ann"] {
        let user = User::new();
        let (site, flags) = Site::start(&march());
        let import = format!("book import {account} {flags}");
        let digest = user.digest();
        user.is_refused(&import.replace("Ann", "Nobody"), "no such user");
        let hidden = import.replace("Ann", "Hidden") + " --contact me@example.invalid";
        user.is_refused(
            &hidden,
            "knows this user, but does not give out their games",
        );
        let head = site.lock().unwrap().head.concat();
        assert!(head.contains("; contact: me@example.invalid)"), "{head}");
        user.is_refused(&import.replace("Ann", "../../admin"), "not a user name");
        let failures = [
            ("500 Oops\r\nContent-Length: 0\r\n\r\n", "500"),
            (
                "200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n1. e4 1-0\n\n\r\n",
                "broke off",
            ),
            (
                "200 OK\r\nContent-Length: 900\r\n\r\n1. e4 1-0\n\n",
                "broke off",
            ),
            (
                "429 Busy\r\nRetry-After: 9999\r\nContent-Length: 0\r\n\r\n",
                "try again later",
            ),
        ];
        for (answer, words) in failures {
            site.lock().unwrap().troubles.push(answer);
            user.is_refused(&import, words);
        }
        assert_eq!(user.digest(), digest);

        site.lock()
            .unwrap()
            .troubles
            .push("429 Busy\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n");
        assert_eq!(user.json(&import)["imported"], 4);
    }
}

#[test]
fn an_account_whose_only_new_game_cannot_be_used_is_no_error() {
    let user = User::new();
    let (site, flags) = Site::start(&march());
    let import = format!("book import lichess:Ann {flags}");
    assert_eq!(user.json(&import)["imported"], 4);
    let variant = "[Variant \"Atomic\"]\n".to_owned() + &game(5, "Ann", "Bob", "1. e4 1-0");
    for new in [variant, game(6, "Ann", "Bob", "1. e4 *")] {
        site.lock().unwrap().games.push(new);
        let report = user.json(&import);
        assert_eq!(report["imported"], 0);
        assert_ne!(report["skipped"], 0);
    }
}
