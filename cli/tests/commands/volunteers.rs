//! The line that a volunteer pastes, what the worker remembers of it, and the list of workers.

use serde_json::Value;

use crate::support::{User, eventually, list};

const FIRST: &str = "https://git.test/team/first";
const SECOND: &str = "https://git.test/team/second";

fn only_worker(operator: &User, is_awaited: impl Fn(&Value) -> bool) -> Value {
    eventually("the worker", || {
        match list(&operator.json("worker list")["workers"]) {
            [only] if is_awaited(only) => Some(only.clone()),
            _ => None,
        }
    })
}

#[test]
fn a_worker_remembers_its_sources_and_takes_a_new_one_while_it_runs() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve(&format!("--allow-source {FIRST} --allow-source {SECOND}"));
    let invitation = operator.json("token create vera");
    let token = invitation["token"].as_str().unwrap();
    let first_only = format!("work {} --token {token} --allow-source {FIRST}", server.url);
    assert_eq!(
        invitation["join"],
        format!("evobook {first_only} --allow-source {SECOND}")
    );
    let (_, home) = server.get("/");
    assert!(
        home.contains(&format!(
            "TOKEN --allow-source {FIRST} --allow-source {SECOND}"
        )),
        "{home}"
    );
    volunteer.is_refused(&format!("worker allow {SECOND}"), "no worker has run");

    let mut worker = volunteer.spawn(&first_only);
    worker.await_words(&format!("with no restart: evobook worker allow {SECOND}"));
    assert!(!worker.stderr().contains(&format!("worker allow {FIRST}")));
    volunteer.is_refused("worker allow /a/../b", "write the plain address");
    volunteer.text(&format!("worker allow {SECOND}"));
    worker.await_words(&format!("It builds engines from {FIRST}, {SECOND}."));
    drop(worker);

    volunteer.text(&format!("worker forbid {FIRST}"));
    volunteer.is_refused(
        &format!("worker forbid {FIRST}"),
        "is not among the allowed sources",
    );
    let mut next_time = volunteer.spawn("work");
    next_time.await_words(&format!("It builds engines from {SECOND}."));
    next_time.await_words(&format!("evobook worker allow {FIRST}"));
}

#[test]
fn the_list_of_workers_says_why_one_is_idle() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let token = operator.token("vera");
    let _worker = volunteer.spawn(&format!(
        "work {} --token {token} --cores 1 --name '<attic>'",
        server.url
    ));
    let listed = only_worker(&operator, |_| true);
    assert_eq!(listed["contributor"], "vera");
    assert_eq!(listed["cores"], 1);
    assert_eq!(listed["version"], env!("CARGO_PKG_VERSION"));
    assert_ne!(listed["cpu"], "");
    assert_eq!(listed["idle_reason"], "no public campaign is running");

    operator.text("match builtin builtin --nodes 100 --games 100k --detach");
    only_worker(&operator, |worker| worker["idle_reason"].is_null());
    operator.text("campaign pause");
    only_worker(&operator, |worker| {
        worker["idle_reason"] == "campaign 1 is paused"
    });
    let (_, page) = server.get("/workers");
    assert!(
        page.contains("Idle: campaign 1 is paused") && page.contains("&lt;attic&gt;"),
        "{page}"
    );
    assert!(
        server
            .get("/api/v1/workers")
            .1
            .contains("\"campaign 1 is paused\"")
    );
}

#[test]
fn the_line_names_the_proxy_that_a_coordinator_is_behind() {
    let operator = User::new();
    let _server = operator.serve("--host chess.invalid");
    let line = operator.json("token create vera")["join"].to_string();
    assert!(
        line.contains("work https://chess.invalid --token"),
        "{line}"
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs openssl"]
fn the_line_has_the_certificates_name_and_a_worker_says_how_to_trust_it() {
    let operator = User::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
                   -subj /CN=evobook -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
    let mut openssl = std::process::Command::new("openssl");
    openssl.args(request.split_whitespace());
    let made = openssl.current_dir(operator.path("")).output().unwrap();
    assert!(made.status.success());
    let _server = operator.serve("--tls-cert cert.pem --tls-key key.pem");
    let invitation = operator.json("token create vera");
    let line = invitation["join"].as_str().unwrap();
    let line = line.strip_prefix("evobook ").unwrap();
    assert!(line.starts_with("work https://localhost:"), "{line}");

    let volunteer = User::new();
    volunteer.spawn(line).await_words("add --ca FILE");
    volunteer.write("cert.pem", operator.read("cert.pem"));
    let _worker = volunteer.spawn(&format!("{line} --ca cert.pem"));
    only_worker(&operator, |worker| worker["contributor"] == "vera");
}

#[test]
fn a_plain_coordinator_replays_games_on_a_clock_and_plays_none() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let token = operator.token("vera");
    let _worker = volunteer.spawn(&format!("work {} --token {token} --cores 1", server.url));
    let played = operator.json(
        "match builtin builtin --tc 1+0.01 --max-moves 12 --games 8 --no-clock-scaling --random-plies 2",
    );
    let [only] = list(&played["by_contributor"]) else {
        panic!("{played}")
    };
    assert_eq!(only["name"], "vera");
    let unrepeated = only["unrepeated"].as_u64().unwrap_or(0);
    assert!(only["audited"].as_u64().unwrap() + unrepeated > 0, "{only}");
    only_worker(&operator, |worker| worker["contributor"] == "vera");
}

#[test]
fn a_plain_coordinator_searches_the_position_that_a_player_asks_about() {
    let player = User::new();
    let _server = player.serve("");
    let answer = player.json("book query 1.e4 --try h5 --nodes 500");
    let asked = list(&answer["moves"]).iter().find(|row| row["san"] == "h5");
    assert!(
        asked.is_some_and(|row| row["search"]["cp"].is_i64()),
        "{answer}"
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a kernel that groups sessions"]
fn a_worker_lowers_its_sessions_priority_until_it_ends_even_by_a_kill() {
    use std::{
        fs,
        process::{Command, Stdio},
    };

    use crate::support::Process;

    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let work = format!(
        "work {} --token {} --data data",
        server.url,
        operator.token("vera")
    );
    // The script stands for a terminal's shell, which outlives the worker.
    let script =
        format!("$ENGINE {work} &\necho $$ > shell\nread line\nkill -s KILL $!\nexec sleep 180");
    volunteer.script("terminal", &script);
    let (input, enter) = std::io::pipe().unwrap();
    let mut command = Command::new("setsid");
    command.arg("./terminal").current_dir(volunteer.path(""));
    let _terminal = Process::start("terminal", &mut command, Stdio::from(input));
    let await_nice = |nice: &str| {
        eventually(nice, || {
            let shell = fs::read_to_string(volunteer.path("shell")).ok()?;
            let group = fs::read_to_string(format!("/proc/{}/autogroup", shell.trim())).ok()?;
            group.trim_end().ends_with(nice).then_some(())
        })
    };
    await_nice("nice 10");
    drop(enter);
    await_nice("nice 0");
}
