//! The files that users name: what is read from them, and what becomes of them.

use std::{
    fs,
    io::{Cursor, Write},
};

use crate::support::{User, games_in, list};

const MATCH: &str = "match builtin builtin --nodes 10 --games 2 --max-moves 2 --seed 1 --cores 1";
const EPD: &str = "4k3/8/8/8/8/8/4P3/4K3 w - -\n4k3/8/8/8/8/8/3P4/4K3 w - -\n";

fn packed(extension: &str, name: &str, content: &[u8]) -> Vec<u8> {
    match extension {
        "gz" => {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(content).unwrap();
            gzip.finish().unwrap()
        }
        "zip" => {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file(name, zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(content).unwrap();
            zip.finish().unwrap().into_inner()
        }
        _ => zstd::encode_all(content, 1).unwrap(),
    }
}

fn names(user: &User, part: &str) -> Vec<String> {
    let all = user
        .path("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = all.filter(|name| name.contains(part)).collect();
    names.sort();
    names
}

#[test]
fn every_reader_takes_gzip_zstd_and_zip() {
    // The standard start's key, and h2h4.
    let book = 0x463b_9618_1691_fc9c_03df_0001_0000_0000_u128.to_be_bytes();
    let files: [(_, &[u8]); 5] = [
        ("a.pgn", b"1. e4 1-0\n1. d4 0-1"),
        ("a.epd", EPD.as_bytes()),
        ("a.bin", &book),
        (
            "start.fen",
            b"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -",
        ),
        ("a.txt", b"RazorMargin, int, 300, 50, 1000, 20, 0.002"),
    ];
    for x in ["gz", "zst", "zip"] {
        let user = User::new();
        for (name, content) in files {
            user.write(&format!("{name}.{x}"), packed(x, name, content));
        }
        assert_eq!(
            user.json(&format!("book import a.pgn.{x} a.bin.{x}"))["imported"],
            3
        );
        assert_eq!(
            list(&user.json(&format!("analyse a.epd.{x} --nodes 10"))["positions"]).len(),
            2
        );
        let tuned = user.json(&format!(
            "tune builtin a.txt.{x} --nodes 10 --games 2 --max-moves 2"
        ));
        assert_eq!(tuned["parameters"][0]["name"], "RazorMargin");
        let played = user.text(&format!(
            "match builtin,book=a.bin.{x} builtin --nodes 10 --games 2 --max-moves 2 --openings start.fen.{x} --pgn -"
        ));
        assert_eq!(played.matches("1. h4 {book}").count(), 1, "{played}");
        user.write(
            "uci",
            format!(
                "setoption name BookFile value a.bin.{x}\nsetoption name OwnBook value true\ngo nodes 1\n"
            ),
        );
        assert!(
            user.run_with_input("uci", "uci")
                .stdout
                .contains("bestmove h2h4")
        );
    }
}

#[test]
fn a_file_that_gives_nothing_is_an_error() {
    let user = User::new();
    user.write("good.pgn", "1. e4 1-0");
    for (content, cause) in [
        (
            "<!DOCTYPE html>\n<html><body>Sign in</body></html>",
            "this is a web page",
        ),
        ("404: Not Found", "is not a move"),
        ("1. e4 e5 *", "has no result"),
        ("", "holds no games"),
    ] {
        user.write("bad.pgn", content);
        let ended = user.run("book import bad.pgn good.pgn").expect(2);
        assert!(ended.stderr.contains(cause), "{ended:#?}");
    }
    assert_eq!(user.json("book stats")["games"], 1);
}

#[test]
fn saving_games_loses_no_others_and_says_what_a_name_will_hold() {
    let user = User::new();
    assert!(
        !user
            .run(&format!("{MATCH} --name first --pgn games.pgn"))
            .expect(0)
            .stderr
            .contains("warning")
    );
    let first = user.read("games.pgn");
    user.text("campaign wait 1 --pgn games.pgn");
    assert_eq!(names(&user, "games"), ["games.pgn"]);

    let said = user
        .run(&format!("{MATCH} --name second --pgn games.pgn"))
        .expect(0)
        .stderr;
    assert!(
        said.find("kept as games.pgn.~1~").unwrap() < said.find("Campaign 2").unwrap(),
        "{said}"
    );
    let second = user.read("games.pgn");
    assert_eq!(games_in(&second)[0].tags.get("Event"), Some("second"));
    user.text("campaign wait 1 --pgn games.pgn");
    assert_eq!(
        [user.read("games.pgn.~1~"), user.read("games.pgn.~2~")],
        [first, second]
    );

    let said = user
        .run("selfplay --nodes 10 --games 2 --max-moves 2 --out x.bin")
        .expect(0)
        .stderr;
    assert!(said.starts_with("warning: x.bin will hold PGN"), "{said}");
    assert!(fs::read(user.path("x.bin")).unwrap().starts_with(b"[Event"));
}

#[test]
#[cfg(unix)]
fn an_interrupted_download_leaves_no_draft() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let user = User::new();
    user.write("kept", "earlier");
    for signal in ["INT", "TERM"] {
        let download = user.spawn(&format!(
            "campaign network 1 --out kept --server {}",
            silent.local_addr().unwrap()
        ));
        crate::support::eventually("the draft", || names(&user, ".evobook").pop());
        download.signal(signal);
        download.wait().expect(2);
        assert_eq!(
            (names(&user, ".evobook"), user.read("kept")),
            (vec![], "earlier".into())
        );
    }
}
