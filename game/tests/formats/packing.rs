use std::io::{self, Cursor, Read, Write};

use evobook_game::packing::unpacked;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::assert_mentions;

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn read(file: &[u8]) -> io::Result<String> {
    let mut text = String::new();
    unpacked("-", file)?.read_to_string(&mut text).map(|_| text)
}

#[test]
fn a_zip_gives_its_chess_files() {
    assert_eq!(
        read(&zip(&[("a/", b""), ("a/spsa.txt", b"one")])).unwrap(),
        "one"
    );
    let from_a_mac = zip(&[
        ("README", b"no"),
        ("a.PGN", b"one"),
        ("__MACOSX/._a.PGN", b"no"),
        ("b.pgn", b"two"),
    ]);
    assert_eq!(read(&from_a_mac).unwrap(), "one\ntwo");
}

#[test]
fn what_cannot_be_unpacked_is_refused_with_its_cause() {
    let whole = zip(&[("a.pgn", b"1. e4 e5 1-0")]);
    let blank = vec![b'\n'; 17 << 20];
    for (file, cause) in [
        (whole[..whole.len() - 30].to_vec(), "cannot unpack this zip"),
        (zip(&[]), "empty"),
        (
            zip(&[("a.pgn", b""), ("a.epd", b"")]),
            "several files (a.pgn, a.epd)",
        ),
        (zip(&[("a.bin", b""), ("b.bin", b"")]), "several files"),
        (
            zip(&[("a.pgn", &blank[..9 << 20]), ("b.pgn", &blank[..9 << 20])]),
            "500 times its size",
        ),
        (
            zstd::encode_all(&blank[..], 1).unwrap(),
            "500 times its size",
        ),
        (b"\n<!DOCTYPE html>\n<pre>\n1. e4 1-0".to_vec(), "web page"),
        (b"7z\xbc\xaf\x27\x1c".to_vec(), "unpack this file first"),
    ] {
        assert_mentions(read(&file).unwrap_err(), cause);
    }
}
