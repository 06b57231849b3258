//! A worker on a volunteer's own computer.

use std::process::Stdio;

use chrono::{Local, TimeDelta};

use crate::support::{Process, User, eventually};

#[test]
fn outside_its_hours_a_worker_says_when_it_begins_and_within_them_it_works() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let work = format!(
        "work {} --token {} --cores 1 --json",
        server.url,
        operator.token("ann")
    );
    operator.text("evolve --forever --nodes 40 --detach");
    let [earlier, later, latest] =
        [-2, 2, 3].map(|hours| (Local::now() + TimeDelta::hours(hours)).format("%H:%M"));
    let mut resting = volunteer.spawn(&format!("{work} --hours {later}-{latest}"));
    resting.await_words(&format!("Paused: its hours begin at {later}."));
    resting.signal("INT");
    assert_eq!(resting.wait().expect(0).json()["jobs"], 0);
    let _working = volunteer.spawn(&format!("{work} --hours {earlier}-{later}"));
    operator.await_games_beyond(0);
}

#[test]
fn a_worker_hands_its_games_back_when_another_program_wants_the_cores() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    operator.text("evolve --forever --nodes 40 --detach");
    volunteer.script("hog", "while :; do :; done");
    let _hogs = [(); 4].map(|()| {
        Process::start(
            "hog",
            &mut std::process::Command::new(volunteer.path("hog")),
            Stdio::null(),
        )
    });
    let line = format!(
        "work {} --token {} --cores 1 --pause-when-busy=1",
        server.url,
        operator.token("ann")
    );
    let mut worker = volunteer.spawn(&line);
    worker.await_words("Paused: other programs use 1% of the cores or more.");
    eventually("its leaving", || {
        server
            .get("/metrics")
            .1
            .contains("\nevobook_workers 0\n")
            .then_some(())
    });
}

#[test]
fn a_service_works_with_the_flags_of_its_installation_until_it_is_removed() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    volunteer.script("systemctl", "echo \"$@\" >> calls");
    let run = |line: &str| {
        let mut command = volunteer.command(line);
        command
            .env("PATH", volunteer.path(""))
            .env("XDG_CONFIG_HOME", volunteer.path("config"));
        Process::start(line, &mut command, Stdio::null()).wait()
    };
    let install = format!("work {} --cores 1 --install-service", server.url);
    let unit = "config/systemd/user/evobook-work.service";
    run(&format!("{install} --token wrong")).expect(2);
    assert!(!volunteer.path(unit).exists());
    let token = operator.token("ann");
    run(&format!("{install} --token {token}")).expect(0);
    assert!(
        volunteer
            .read("calls")
            .ends_with("--user restart evobook-work.service\n")
    );
    let text = volunteer.read(unit);
    assert!(!text.contains(&token));
    let words = shlex::split(
        text.lines()
            .find_map(|line| line.strip_prefix("ExecStart=:"))
            .unwrap(),
    )
    .unwrap();
    let mut service = Process::start(
        "service",
        std::process::Command::new(&words[0]).args(&words[1..]),
        Stdio::null(),
    );
    service.await_words("on 1 core.");
    operator.text("evolve --games 4 --nodes 40");
    assert_eq!(
        run("work --remove-service --json").expect(0).json()["removed"],
        true
    );
    assert!(
        service.wait().expect(0).stdout.contains("Thank you: ") && !volunteer.path(unit).exists()
    );
}

#[test]
fn the_time_in_which_a_worker_does_not_run_is_no_credit() {
    let operator = User::new();
    let volunteer = User::new();
    let server = operator.serve("");
    let token = operator.token("ann");
    operator.text("contributor trust ann");
    operator.text("selfplay --nodes 100 --max-moves 20 --games 100k --seed 1 --detach");
    let worker = volunteer.spawn(&format!("work {} --token {token} --cores 8", server.url));
    operator.await_games_beyond(0);
    worker.signal("STOP");
    std::thread::sleep(std::time::Duration::from_secs(1));
    let games = operator.await_games_beyond(0);
    worker.signal("CONT");
    operator.await_games_beyond(games + 100);
    let contributors = operator.json("contributor list ann")["contributors"].clone();
    let credit = contributors[0]["core_seconds"].as_u64().unwrap();
    let used = worker.cpu_seconds();
    assert!(credit <= used + 1, "{credit} s for {used}");
}
