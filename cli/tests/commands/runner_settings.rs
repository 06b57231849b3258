//! The settings that fastchess's users know.

use std::fs;

use crate::support::User;

#[test]
fn arguments_folders_and_restarts_reach_the_program() {
    let user = User::new();
    fs::create_dir(user.path("there")).unwrap();
    user.script("run", "echo \"$#:$2\" >> starts\nexec \"$ENGINE\" uci");
    // Without a seed, an opening may come up that leads to a mate before the move limit.
    user.text("match './run,dir=there,args=-x \"a b\",restart=on' ./run,hash=2 --each hash=1 --nodes 20 --games 8 --cores 1 --max-moves 3 --seed 1 \
        --uci-log uci.log --pgn games.pgn --pgn-nodes --affinity");
    let starts = user.read("there/starts");
    assert!(
        starts.lines().all(|line| line == "2:a b") && starts.lines().count() == 8 + 3 + 1,
        "{starts}"
    );
    assert!(user.read("starts").lines().count() <= 2 + 1);
    let log = user.read("uci.log");
    assert_eq!(
        [
            log.matches("> go nodes 20\n").count(),
            user.read("games.pgn").matches(", n=").count()
        ],
        [48; 2]
    );
    assert!(
        log.contains("> setoption name Hash value 1\n")
            && log.contains("> setoption name Hash value 2\n")
            && log.contains(" < bestmove ")
    );
    assert!(!user.text("campaign show --json").contains("there"));
    user.is_refused(
        "match builtin,args=x builtin --nodes 20 --games 2",
        "no job may carry a command",
    );
}

#[test]
fn a_time_margin_forgives_a_late_move() {
    let user = User::new();
    user.script("late", "\"$ENGINE\" uci | while read -r line; do case $line in bestmove*) sleep 0.4;; esac; echo \"$line\"; done");
    let faults = |settings| {
        user.json(&format!(
            "match ./late{settings} builtin,nodes=20 --movetime 1 --games 2 --max-moves 1 --seed 1"
        ))["fault_count"]
            .clone()
    };
    assert_eq!([faults(""), faults(",timemargin=60000")], [2, 0]);
}
