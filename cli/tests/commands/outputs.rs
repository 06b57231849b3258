//! No output destroys a file that is not an earlier result of the same export or backup.

use std::fs;

use crate::{sources::march, support::User};

fn player() -> User {
    let user = User::new();
    user.write("mine.pgn", march().concat());
    user.text("book import mine.pgn");
    user
}

fn has_spare(user: &User, name: &str) -> bool {
    user.path(&format!("{name}.~1~")).exists()
}

#[test]
fn every_command_that_writes_keeps_the_users_own_file() {
    let user = player();
    let own = march().concat();
    user.text("selfplay --nodes 10 --games 2 --max-moves 2 --seed 1 --out first.pgn");
    for (line, name) in [
        ("book export", "mine.pgn"),
        ("book export --color white", "study.pgn"),
        ("book export", "book.bin"),
        ("book export", "book.epd"),
        ("backup", "notes"),
        ("campaign export --out", "data.pgn"),
        ("evolve --games 2 --save", "saved.toml"),
    ] {
        user.write(name, &own);
        let said = user.run(&format!("{line} {name}")).expect(0).stderr;
        assert!(said.contains(&format!("as {name}.~1~")), "{line}: {said}");
        assert_eq!(user.read(&format!("{name}.~1~")), own, "{line}");
        assert_ne!(fs::read(user.path(name)).unwrap(), own.as_bytes(), "{line}");
    }
}

#[test]
fn exporting_again_replaces_only_an_untouched_export_of_the_same_book() {
    let user = player();
    user.text("book export out.pgn");
    user.write("more.pgn", "1. a3 a6 1-0");
    user.text("book import more.pgn");
    assert!(user.json("book export out.pgn")["kept"].is_null());
    assert!(user.read("out.pgn").contains("a3") && !has_spare(&user, "out.pgn"));

    let annotated = user.read("out.pgn") + "{My own notes}\n";
    user.write("out.pgn", &annotated);
    let kept = user.json("book export out.pgn")["kept"].take();
    assert!(kept.as_str().unwrap().ends_with("out.pgn.~1~"));
    assert_eq!(user.read("out.pgn.~1~"), annotated);

    let of_main = user.read("out.pgn");
    user.text("book import more.pgn --book other");
    user.text("book export out.pgn --book other");
    assert_eq!(user.read("out.pgn.~2~"), of_main);
}

#[test]
fn a_backup_replaces_only_one_of_the_same_data() {
    let user = player();
    user.text("backup nightly");
    user.text("book import mine.pgn --book other");
    user.text("backup nightly");
    assert!(!has_spare(&user, "nightly"));

    for line in ["backup nightly", "check", "prune --older-than 1d"] {
        user.is_refused(&format!("{line} --data mistyped"), "no Evobook data");
    }
    user.is_refused("backup data/sled/db", "part of the data");
    user.text("book import mine.pgn --data another");
    user.text("backup nightly --data another");
    user.text("restore nightly.~1~ --data again");
    assert_eq!(
        user.json("book stats --book other --data again")["games"],
        4
    );
}

#[test]
fn after_a_removal_the_earlier_file_may_be_the_only_copy_and_is_kept() {
    for is_served in [false, true] {
        let user = player();
        let _server = is_served.then(|| user.serve(""));
        user.write("other.pgn", "1. a3 a6 1-0");
        let write = |name| {
            format!(
                "{} {name}",
                if name == "saved" {
                    "backup"
                } else {
                    "book export"
                }
            )
        };
        for (number, removal) in [(1, "book remove-source 1 -y"), (2, "book delete main -y")] {
            let names = ["saved", "book.pgn"];
            let earlier = names.map(|name| {
                user.text(&write(name));
                fs::read(user.path(name)).unwrap()
            });
            user.text(removal);
            user.text(if number == 1 {
                "book import other.pgn"
            } else {
                "book import mine.pgn"
            });
            for (name, earlier) in names.into_iter().zip(earlier) {
                user.text(&write(name));
                let kept = user.path(&format!("{name}.~{number}~"));
                assert_eq!(fs::read(kept).unwrap(), earlier, "{name} after {removal}");
            }
        }
    }
}

#[test]
fn one_colours_repertoire_does_not_replace_the_others() {
    let user = player();
    user.text("book export lines.pgn --color black");
    let black = user.read("lines.pgn");
    user.text("book export lines.pgn --color white");
    assert_eq!(user.read("lines.pgn.~1~"), black);
}

#[test]
#[cfg(unix)]
fn a_hidden_export_stays_hidden() {
    use std::os::unix::fs::PermissionsExt;

    let user = player();
    user.text("book export out.pgn");
    fs::set_permissions(user.path("out.pgn"), fs::Permissions::from_mode(0o600)).unwrap();
    user.text("book export out.pgn --color white");
    let mode = user
        .path("out.pgn")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}
