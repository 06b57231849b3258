//! The engine that was named is the one that plays.

#[cfg(target_os = "linux")]
mod inputs;

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
    thread,
};

use evobook_api::request;
use evobook_game::Hash;
use evobook_proto::{
    connect,
    v1::{Document, control_client::ControlClient},
};
use serde_json::{Value, json};

use crate::support::{Process, Server, User, eventually, list};

const SHORT: &str = "--nodes 20 --games 2";

/// Puts the same launcher in each folder, as `run`. It notes there each time that it is started.
fn launchers(user: &User, folders: &[&str]) -> Hash {
    let script = format!(
        "#!/bin/sh\necho >> starts\nexec '{}' uci\n",
        env!("CARGO_BIN_EXE_evobook")
    );
    user.write("source", &script);
    for folder in folders {
        fs::create_dir(user.path(folder)).unwrap();
        // A file that this process had open for writing could be busy in a child forked meanwhile.
        let paths = [user.path("source"), user.path(&format!("{folder}/run"))];
        assert!(
            Command::new("install")
                .args(paths)
                .status()
                .unwrap()
                .success()
        );
    }
    Hash::of(script.as_bytes())
}

/// Whether the launchers in `dev` and `base` have been started since the last look.
fn started(user: &User) -> [bool; 2] {
    ["dev/starts", "base/starts"].map(|note| fs::remove_file(user.path(note)).is_ok())
}

/// Starts a worker for `name`, and returns once the coordinator shows its offers.
fn volunteer(
    machine: &User,
    operator: &User,
    server: &Server,
    name: &str,
    offers: &str,
) -> Process {
    let token = operator.token(name);
    let worker = machine.spawn(&format!(
        "work {} --token {token} --cores 1 --normal-priority {offers}",
        server.url
    ));
    await_standing(operator, name, "untrusted");
    worker
}

fn await_standing(operator: &User, name: &str, standing: &str) {
    let is_it = |it: &Value| it["name"] == name && it["workers"] == 1 && it["standing"] == standing;
    eventually(standing, || {
        list(&operator.json("contributor list")["contributors"])
            .iter()
            .any(is_it)
            .then_some(())
    });
}

fn trust(operator: &User, name: &str) {
    operator.text(&format!("contributor trust {name}"));
    await_standing(operator, name, "trusted");
}

fn first_id(campaign: &Value) -> &Value {
    &campaign["spec"]["plan"]["match"]["players"][0]["engine"]["id"]
}

#[test]
fn equal_files_in_two_places_are_two_engines() {
    let user = User::new();
    launchers(&user, &["dev", "base"]);
    let first = user.json(&format!("match dev/run base/run {SHORT}"));
    assert_eq!(started(&user), [true, true]);
    let again = user.json(&format!("match ./base/../dev/run builtin {SHORT}"));
    assert_eq!(
        (started(&user), first_id(&again)),
        ([true, false], first_id(&first))
    );

    fs::remove_file(user.path("base/run")).unwrap();
    std::os::unix::fs::symlink("../dev/run", user.path("base/run")).unwrap();
    user.text(&format!("match dev/run base/run {SHORT}"));
    assert_eq!(started(&user), [true, true]);
}

#[test]
fn a_campaign_is_not_played_by_the_copy_of_another_campaign() {
    let user = User::new();
    launchers(&user, &["dev", "base"]);
    let _server = user.serve("");
    user.text(&format!(
        "match dev/run builtin {SHORT} --detach --priority 1"
    ));
    // Naming a program starts it once, to see what it loads.
    assert_eq!(started(&user), [true, false]);
    user.text(&format!("match base/run builtin {SHORT} --cores 1"));
    assert_eq!(
        (started(&user), &user.json("campaign show 1")["games"]),
        ([false, true], &json!(0))
    );
    user.text("campaign wait 1");
    assert_eq!(started(&user), [true, false]);
}

#[test]
fn a_worker_tells_its_copies_apart_and_a_name_holds_on_every_machine() {
    let operator = User::new();
    let first = User::new();
    let second = User::new();
    let server = operator.serve("");
    let offers = "--engine dev=dev/run --engine base=base/run";
    for machine in [&first, &second] {
        launchers(machine, &["dev", "base"]);
    }
    let worker = volunteer(&first, &operator, &server, "vera", offers);
    trust(&operator, "vera");
    // So does offering one.
    assert_eq!(started(&first), [true, true]);
    let earlier = operator.json(&format!("match base dev {SHORT}"));
    assert_eq!(started(&first), [true, true]);

    worker.signal("TERM");
    worker.wait().expect(0);
    let _worker = volunteer(&second, &operator, &server, "walt", offers);
    trust(&operator, "walt");
    assert_eq!(started(&second), [true, true]);
    let later = operator.json(&format!("match base builtin {SHORT}"));
    assert_eq!(
        (started(&second), first_id(&later)),
        ([false, true], first_id(&earlier))
    );
}

#[test]
fn a_stranger_does_not_decide_what_a_name_means() {
    let operator = User::new();
    let stranger = User::new();
    let server = operator.serve("");
    let token = operator.token("ann --role author");
    launchers(&stranger, &["dev"]);
    let _worker = volunteer(
        &stranger,
        &operator,
        &server,
        "mallory",
        "--engine mystery=dev/run",
    );
    let line = format!("match mystery builtin {SHORT} --detach");
    operator.is_refused(&line, "only untrusted workers offer \"mystery\"");
    let form =
        |more: &str| submit_form(&server, &token, &format!("dev=mystery&base=builtin{more}"));
    assert!(form("").contains("only untrusted workers offer"));

    operator.text(&format!("{line} --allow-untrusted"));
    assert!(form("&allow_untrusted=true").starts_with("HTTP/1.1 303"));
    let id_in =
        |campaign: u32| first_id(&operator.json(&format!("campaign show {campaign}"))).clone();
    assert_eq!(id_in(1), id_in(2));

    // The author's own file vouches for an equal one, and overrules any other.
    fs::copy(stranger.path("dev/run"), operator.path("mystery")).unwrap();
    operator.text(&line);
    operator.write("mystery", "#!/bin/sh\n");
    assert!(
        operator
            .run(&line)
            .expect(0)
            .stderr
            .contains("Using ./mystery")
    );
    assert!(id_in(3) == id_in(1) && id_in(4) != id_in(1));
}

/// Starts an `evolve` whose program is known by its file's hash alone, as release 0.1.0 did.
fn start_as_released(user: &User, server: &Server, file: Hash, place: &str, mut spec: Value) {
    spec["plan"]["evolve"]["training"]["engine"]["id"] = json!({ "program": file });
    user.write(
        &format!("data/offers/program-{file}"),
        json!(user.path(place)).to_string(),
    );
    fs::remove_file(user.path("data/offers/upgraded")).ok();
    let token = user.token("ann --role author");
    let request = request::StartCampaign(serde_json::from_value(spec).unwrap());
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut client = ControlClient::new(connect(&server.url, Some(&token), None).unwrap());
        client
            .call(Document::of(
                json!(request::AnyRequest::from(request)).to_string(),
            ))
            .await
            .unwrap();
    });
}

#[test]
fn a_book_that_knows_a_program_by_its_file_alone_keeps_its_era() {
    let user = User::new();
    let file = launchers(&user, &["dev", "base"]);
    let server = user.serve("");
    let mut spec =
        user.json(&format!("evolve --book model --engine dev/run {SHORT}"))["spec"].take();
    spec["plan"]["evolve"]["book"] = json!("main");
    start_as_released(&user, &server, file, "dev/run", spec);
    user.text("campaign wait 2");
    let era_after = |flags: &str| {
        user.text(&format!("evolve {SHORT} {flags}"));
        user.json("book stats")["era"].clone()
    };
    assert_eq!(era_after(""), 1);
    assert_eq!(started(&user), [true, false]);
    // The stored id does not say which engine the launcher started.
    assert_eq!(era_after("--engine dev/run"), 2);
}

#[test]
#[ignore = "needs python-chess, ../shared and half a minute"]
fn an_engine_that_loads_for_25_seconds_plays() {
    let user = User::new();
    let source = crate::support::shared("cases/more/slow-start-a.py");
    assert!(
        Command::new("install")
            .arg(source)
            .arg(user.path("slow"))
            .status()
            .unwrap()
            .success()
    );
    let result = user.json(&format!("match ./slow builtin {SHORT} --cores 1"));
    assert_eq!(
        json!([result["games"], result["fault_count"]]),
        json!([2, 0])
    );
}

fn git(user: &User, line: &str) {
    let identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ];
    let ran = Command::new("git")
        .current_dir(user.path("engine"))
        .args(identity)
        .args(line.split('|'))
        .output();
    assert!(ran.as_ref().unwrap().status.success(), "{ran:?}");
}

/// A repository with a branch for each message.
fn repository(user: &User, branches: &[(&str, &str)]) {
    fs::create_dir(user.path("engine")).unwrap();
    git(user, "init");
    for (branch, message) in branches {
        git(user, &format!("commit|--allow-empty|--message|{message}"));
        git(user, &format!("branch|{branch}"));
    }
}

#[test]
#[ignore = "needs git"]
fn a_commit_without_a_bench_count_is_said_to_run_unchecked() {
    let user = User::new();
    repository(
        &user,
        &[("silent", "Tidy"), ("stated", "Prune\n\nNodes: 1234")],
    );
    let _server = user.serve("");
    for url in [
        "engine".to_owned(),
        format!("file://{}", user.path("engine").display()),
    ] {
        for (reference, is_unchecked) in [
            ("silent", true),
            ("silent,bench=5", false),
            ("stated", false),
        ] {
            let line = format!("match git:{url}@{reference} builtin --nodes 20 --games 2 --detach");
            let said = user.run(&line).expect(0).stderr;
            let notices = ["unchecked", "states no bench count"].map(|words| said.contains(words));
            assert_eq!(notices, [is_unchecked; 2], "{line}: {said}");
        }
    }
}

#[test]
#[ignore = "needs git, make and Landlock"]
fn a_branch_that_does_not_compile_on_the_only_trusted_worker_fails_its_campaign() {
    let operator = User::new();
    let machine = User::new();
    repository(&operator, &[]);
    operator.write(
        "engine/Makefile",
        "all:\n\t@echo a semicolon is missing; false\n",
    );
    for line in ["add|.", "commit|--message|Bench: 1", "branch|dev"] {
        git(&operator, line);
    }
    let server = operator.serve("");
    let url = format!("file://{}", operator.path("engine").display());
    let _worker = volunteer(
        &machine,
        &operator,
        &server,
        "vera",
        &format!("--allow-source {url}"),
    );
    trust(&operator, "vera");
    operator.text(&format!("test git:{url}@dev builtin --nodes 20 --detach"));
    operator.is_refused("campaign wait --cores 0", "a semicolon is missing");
}

#[test]
fn a_crash_is_shown_once_with_its_transcript() {
    let user = User::new();
    // It answers the preflight, which never plays from this position.
    let script = format!(
        "#!/bin/sh\nexec 3>&1\nwhile read -r line; do\n\
         case $line in *7k/7p*) echo 'info string last words' >&3; exit;; esac; echo \"$line\"\n\
         done | '{}' uci\n",
        env!("CARGO_BIN_EXE_evobook")
    );
    user.write("source", script);
    assert!(
        Command::new("install")
            .arg(user.path("source"))
            .arg(user.path("frail"))
            .status()
            .unwrap()
            .success()
    );
    user.write("fatal.epd", "7k/7p/8/8/8/8/P7/K7 w - -\n");
    let result = user.json(&format!(
        "match ./frail builtin {SHORT} --openings fatal.epd --cores 1"
    ));
    assert_eq!(result["fault_count"], 2);
    let shown = user.text("campaign show");
    assert_eq!(
        ["/games/", "last words"].map(|words| shown.matches(words).count()),
        [1, 1],
        "{shown}"
    );
}

/// Gives the whole reply.
fn submit_form(server: &Server, token: &str, fields: &str) -> String {
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = format!(
        "Host: localhost\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}",
        fields.len()
    );
    write!(
        socket,
        "POST /campaigns/new HTTP/1.1\r\n{head}\r\n\r\n{fields}"
    )
    .unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn a_git_url_with_a_secret_is_refused_before_anything_is_stored() {
    let user = User::new();
    let server = user.serve("");
    let token = user.token("ann --role author");
    for login in ["ann:hunter2", "hunter2"] {
        let engine = format!(
            "git:{}/a@{}",
            server.url.replace("://", &format!("://{login}@")),
            "ab".repeat(20)
        );
        let said = user
            .run(&format!("test {engine} builtin --nodes 20 --detach"))
            .expect(2)
            .stderr;
        assert!(
            said.contains("credential helper") && !said.contains("hunter2"),
            "{said}"
        );
        user.is_refused(
            &format!("test {engine} builtin --nodes 20 --save test.toml"),
            "credential helper",
        );
        assert!(!user.path("test.toml").exists());
        let reply = submit_form(&server, &token, &format!("dev={engine}&base=builtin"));
        assert!(
            reply.starts_with("HTTP/1.1 400") && reply.contains("credential helper"),
            "{reply}"
        );
    }
    assert!(
        list(&user.json("campaign list")["campaigns"]).is_empty()
            && !user.path("data/offers").exists()
    );
}

/// Serves a repository's files to ann, whose password is hunter2.
fn serve_privately(listener: TcpListener, repository: &Path) {
    for mut socket in listener.incoming().flatten() {
        let lines = BufReader::new(&socket).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head
            .first()
            .and_then(|line| line.split([' ', '?']).nth(1))
            .unwrap_or_default();
        let (status, body) = match fs::read(repository.join(path.trim_start_matches("/engine/"))) {
            _ if !head
                .iter()
                .any(|line| line.ends_with("Basic YW5uOmh1bnRlcjI=")) =>
            {
                ("401 Unauthorized", Vec::new())
            }
            Ok(content) => ("200 OK", content),
            Err(_) => ("404 Not Found", Vec::new()),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nWWW-Authenticate: Basic realm=\"git\"\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let _ = socket.write_all(&[head.as_bytes(), &body].concat());
    }
}

#[test]
#[ignore = "needs git, make and Landlock"]
fn a_private_repository_is_fetched_through_the_credential_helper() {
    let user = User::new();
    repository(&user, &[]);
    user.write(
        "engine/Makefile",
        "all:\n\t@echo it reached the build; false\n",
    );
    for line in [
        "add|.",
        "commit|--message|Bench: 1",
        "branch|dev",
        "update-server-info",
    ] {
        git(&user, line);
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let files = user.path("engine/.git");
    let address = listener.local_addr().unwrap();
    thread::spawn(move || serve_privately(listener, &files));
    let complaint = |settings: &str| {
        user.write("gitconfig", settings);
        let mut command = user.command(&format!(
            "match git:http://{address}/engine@dev builtin --nodes 20 --games 2"
        ));
        command
            .env("GIT_CONFIG_GLOBAL", user.path("gitconfig"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        String::from_utf8(
            command
                .env("no_proxy", "127.0.0.1")
                .output()
                .unwrap()
                .stderr,
        )
        .unwrap()
    };
    let said = complaint("");
    assert!(said.contains("needs git's credential helper"), "{said}");
    user.write("logins", format!("http://ann:hunter2@{address}\n"));
    let said = complaint(&format!(
        "[credential]\nhelper = store --file {}\n",
        user.path("logins").display()
    ));
    assert!(
        said.contains("it reached the build") && !said.contains("hunter2"),
        "{said}"
    );
}

#[test]
fn a_book_of_a_program_names_it_and_its_hints_name_the_book() {
    let user = User::new();
    launchers(&user, &["dev", "base"]);
    let told = user.text(&format!(
        "evolve --book model --engine dev/run,name=Rook {SHORT}"
    ));
    assert!(told.contains("Search is by Rook (program "), "{told}");
    assert!(told.contains("query --book model MOVES`"), "{told}");
    let stats = user.text("book stats --book model");
    assert!(stats.contains("Rook (program "), "{stats}");
    let unknown = user.text("book query --book model a4 h5 Ra3 Rh6");
    assert!(unknown.contains("--book model --grow MOVES`"), "{unknown}");
}
