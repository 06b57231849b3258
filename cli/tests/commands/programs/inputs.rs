//! A program that loads another network or library is another engine. What it writes makes no difference.

use std::{
    fs,
    process::Command,
    time::{Duration, SystemTime},
};

use evobook_game::Hash;
use serde_json::json;

use super::{SHORT, first_id, start_as_released, trust, volunteer};
use crate::support::{User, eventually};

/// Writes `./engine`, which reads the file `weights`, and also reads and writes files of its own.
fn engine_with(user: &User, weights: &str) {
    user.script(
        "engine",
        "read -r line < weights\n\
         echo started >> notes\n\
         cat notes > draft && mv draft copy && read -r line < copy\n\
         exec \"$ENGINE\" uci",
    );
    user.write("weights", weights);
}

#[test]
fn a_changed_network_makes_another_engine_and_a_log_does_not() {
    let user = User::new();
    engine_with(&user, "one");
    let era_after = |flags: &str| {
        user.text(&format!("evolve {SHORT} {flags}"));
        user.json("book stats")["era"].clone()
    };
    assert_eq!(era_after("--engine ./engine"), 1);
    user.write("games.bin", "a file that it does not read");
    user.write("weights", "one");
    assert_eq!([era_after("--engine ./engine"), era_after("")], [1, 1]);

    user.write("weights", "two");
    user.is_refused(&format!("evolve {SHORT}"), "weights has changed");
    assert_eq!(era_after("--engine ./engine"), 2);
}

#[test]
fn a_campaign_ends_its_run_when_the_network_changes_and_goes_on_only_with_the_old_one() {
    let user = User::new();
    engine_with(&user, "one");
    let line = "match ./engine builtin --nodes 20 --games 100000 --max-moves 4 --cores 1";
    let mut running = user.spawn(line);
    running.await_words("Campaign 1");
    user.await_games_beyond(0);
    user.write("weights", "two");
    let said = running.wait().expect(2).stderr;
    assert!(said.contains("weights has changed"), "{said}");
    let games = user.json("campaign show 1")["games"].as_u64().unwrap();

    user.is_refused("campaign wait 1", "weights has changed");
    let mut another = user.spawn(line);
    another.await_words("Campaign 2");
    another.signal("INT");
    another.wait();
    assert_eq!(user.json("campaign show 1")["games"], games);

    user.write("weights", "one");
    let mut resumed = user.spawn(line);
    resumed.await_words("Picking up unfinished campaign 1");
    eventually("more games", || {
        let now = user.json("campaign show 1")["games"].as_u64();
        now.filter(|&now| now > games)
    });
}

#[test]
fn a_network_that_appears_during_a_run_is_noticed() {
    let user = User::new();
    user.script(
        "engine",
        "for net in *.nnue; do cat \"$net\" > /dev/null; done\nexec \"$ENGINE\" uci",
    );
    user.write("1.nnue", "one");
    let mut running =
        user.spawn("match ./engine,restart=on builtin --nodes 20 --games 100000 --cores 1");
    running.await_words("Campaign 1");
    user.await_games_beyond(0);
    user.write("2.nnue", "two");
    let said = running.wait().expect(2).stderr;
    assert!(said.contains("2.nnue has changed"), "{said}");
}

#[test]
fn workers_play_under_one_name_only_with_equal_networks() {
    let operator = User::new();
    let server = operator.serve("");
    let machines = [("vera", "one"), ("walt", "one"), ("xena", "two")];
    let line = format!("match dev builtin {SHORT} --detach");
    let mut workers = Vec::new();
    for (name, weights) in machines {
        if name == "xena" {
            operator.text(&line);
        }
        let machine = User::new();
        engine_with(&machine, weights);
        let worker = volunteer(&machine, &operator, &server, name, "--engine dev=./engine");
        trust(&operator, name);
        workers.push((worker, machine));
    }
    operator.is_refused(&line, "workers offer 2 different programs");
}

#[test]
fn a_file_that_an_option_names_is_part_of_the_engine() {
    let user = User::new();
    user.script("engine", "exec \"$ENGINE\" uci");
    let engines_with = |weight: u8| {
        let mut entry = [0; 16];
        entry[8..12].copy_from_slice(&[3, 28, 0, weight]);
        user.write("own.book", entry);
        let line = format!("match ./engine builtin --each option.BookFile=own.book {SHORT}");
        let players = &user.json(&line)["spec"]["plan"]["match"]["players"];
        [0, 1].map(|side| json!(players[side]["engine"]))
    };
    let first = engines_with(1);
    let second = engines_with(2);
    assert!(first[0] != second[0] && first[1] != second[1], "{first:?}");
}

#[test]
#[ignore = "needs a C compiler and python3"]
fn a_changed_library_or_module_makes_another_engine() {
    let user = User::new();
    let _server = user.serve("");
    let compile = |line: &str| {
        let mut compiler = Command::new("cc");
        compiler.args(line.split(' ')).current_dir(user.path(""));
        assert!(compiler.status().unwrap().success());
    };
    let set_margin = |margin: u32| {
        user.write("lib/margin.c", format!("int margin = {margin};"));
        compile("-shared -fPIC lib/margin.c -o lib/libmargin.so");
        user.write("lib/margin.py", format!("margin = {margin}"));
    };
    fs::create_dir(user.path("lib")).unwrap();
    set_margin(1);
    let engine = env!("CARGO_BIN_EXE_evobook");
    user.write(
        "main.c",
        format!(
            "#include <unistd.h>\nextern int margin;\n\
             int main() {{ return margin + execl({engine:?}, \"evobook\", \"uci\", NULL); }}"
        ),
    );
    compile("main.c -Llib -lmargin -Wl,-rpath,$ORIGIN/lib -o linked");
    user.script(
        "scripted",
        "PYTHONDONTWRITEBYTECODE= python3 -c 'import lib.margin' && exec \"$ENGINE\" uci",
    );
    let ids = || {
        ["./linked", "./scripted"].map(|engine| {
            user.text(&format!("match {engine} builtin {SHORT} --detach"));
            first_id(&user.json("campaign show")).clone()
        })
    };
    let first = ids();
    assert_eq!(ids(), first);
    set_margin(20);
    let second = ids();
    assert!(first[0] != second[0] && first[1] != second[1], "{first:?}");
}

#[test]
fn a_stored_id_without_inputs_holds_only_for_files_that_are_older_than_it() {
    let user = User::new();
    engine_with(&user, "one");
    let server = user.serve("");
    let evolve = format!("evolve --book model --engine ./engine {SHORT}");
    let mut spec = user.json(&evolve)["spec"].take();
    spec["plan"]["evolve"]["book"] = json!("main");
    let file = Hash::of(user.read("engine").as_bytes());
    start_as_released(&user, &server, file, "engine", spec);
    let set_time = |time| {
        let weights = fs::File::open(user.path("weights")).unwrap();
        weights.set_modified(time).unwrap();
    };
    set_time(SystemTime::now() + Duration::from_secs(60));
    user.spawn("campaign wait 2")
        .await_words("weights has changed");
    set_time(SystemTime::UNIX_EPOCH);
    assert_eq!(user.json("campaign wait 2")["games"], 2);

    // From now on the content counts, whatever the time.
    user.write("weights", "two");
    set_time(SystemTime::UNIX_EPOCH);
    user.text(&format!("evolve {SHORT} --engine ./engine"));
    assert_eq!(user.json("book stats")["era"], 2);
}
