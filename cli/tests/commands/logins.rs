//! A person alone with `serve` sees their private books, and needs no token for that.

use crate::{
    privacy::ask,
    sources::march,
    support::{Server, User},
};

const FORM: &str = "Content-Type: application/x-www-form-urlencoded";

fn player() -> User {
    let player = User::new();
    player.write("games.pgn", march().concat());
    player.text("book import games.pgn --book me --player ann");
    player
}

/// What follows the `?` of the first login link in a text.
fn link_in(text: &str) -> String {
    let (_, rest) = text.split_once("/login?").expect(text);
    rest.split_whitespace().next().unwrap().to_owned()
}

/// Presses the button of a link's page. Gives the status, and the whole answer.
fn press(server: &Server, link: &str) -> (u16, String) {
    ask(server, "POST /login", &[FORM], link)
}

/// The header that a browser sends from then on.
fn cookie_in(answer: &str) -> String {
    let (_, rest) = answer.split_once("set-cookie: ").expect(answer);
    format!("Cookie: {}", rest.split(';').next().unwrap())
}

#[test]
fn a_link_logs_its_caller_in_once_and_only_by_its_button() {
    let player = player();
    player.is_refused("login", "evobook serve");
    let server = player.serve("");
    assert_eq!(server.get("/book?book=me").0, 404);

    let link = link_in(&player.text("login"));
    assert!(!link.contains("evb_"), "{link}");
    for _ in 0..2 {
        let (status, page) = ask(&server, &format!("GET /login?{link}"), &[], "");
        assert!(status == 200 && page.contains("log in as local"), "{page}");
        assert!(!page.contains("set-cookie"), "{page}");
    }
    let as_cookie = link.replace("link=", "Cookie: evobook=");
    assert_eq!(ask(&server, "GET /book?book=me", &[&as_cookie], "").0, 404);

    let cookie = cookie_in(&press(&server, &link).1);
    assert_eq!(ask(&server, "GET /book?book=me", &[&cookie], "").0, 200);

    let (status, page) = press(&server, &link);
    assert!(status == 403 && page.contains("evobook login"), "{page}");
    let again = format!("GET /login?{link}");
    assert_eq!(ask(&server, &again, &[], "").0, 403);
    assert_eq!(ask(&server, &again, &[&cookie], "").0, 303);
}

#[test]
fn a_link_gives_no_more_than_its_token_and_ends_with_it() {
    let player = player();
    let server = player.serve("--private");
    let token = player.token("bob --role author");
    let login = format!("login --server {} --token {token}", server.url);
    let first = User::new().json(&login);
    assert_eq!(first["name"], "bob");
    let cookie = cookie_in(&press(&server, &link_in(first["url"].as_str().unwrap())).1);
    assert_eq!(ask(&server, "GET /campaigns", &[&cookie], "").0, 200);
    assert_eq!(ask(&server, "GET /book?book=me", &[&cookie], "").0, 404);

    let second = link_in(&User::new().text(&login));
    player.text("token revoke bob");
    assert_eq!(press(&server, &second).0, 403);
    User::new().is_refused(&format!("login --server {}", server.url), "token");
}

#[test]
fn a_visitor_is_offered_a_login_whether_or_not_something_is_there() {
    let player = player();
    let server = player.serve("");
    let paths = ["/book?book=rival", "/campaigns/1"];
    let while_missing = paths.map(|path| server.get(path));
    player.text("book rename me rival");
    player.text("book review --book rival --detach");
    assert_eq!(paths.map(|path| server.get(path)), while_missing);
    for (status, page) in while_missing {
        assert!(
            status == 404 && page.contains("one of yours, log in"),
            "{page}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn links_are_printed_on_a_terminal_and_never_into_a_log() {
    use std::process::{Command, Stdio};

    use crate::support::{Process, eventually};

    let player = player();
    // `script` gives a command a terminal, and copies what it shows to a file.
    let on_a_terminal = |line: &str, file: &str| {
        let whole = format!("exec '{}' {line}", env!("CARGO_BIN_EXE_evobook"));
        let mut command = Command::new("script");
        command.args(["--quiet", "--flush", "--command", &whole, file]);
        command.current_dir(player.path(""));
        command.env("EVOBOOK_DATA", player.path("data"));
        Process::start(line, &mut command, Stdio::piped())
    };
    let await_link = |file: &str| {
        eventually("a link", || {
            let shown = std::fs::read_to_string(player.path(file)).ok()?;
            shown.contains("prints another").then(|| link_in(&shown))
        })
    };

    let server = player.serve("");
    let review = "book review --book me --nodes 30 --cores 1";
    let logged = player.run(review).expect(0).stderr;
    assert!(logged.contains("/campaigns/1") && !logged.contains("link="));
    on_a_terminal(review, "review.txt").wait();
    let (_, answer) = press(&server, &await_link("review.txt"));
    assert!(answer.contains("location: /campaigns/2"), "{answer}");
    drop(server);

    let serving = on_a_terminal("serve --listen 127.0.0.1:0", "serve.txt");
    await_link("serve.txt");
    serving.signal("TERM");
    serving.wait();
}
