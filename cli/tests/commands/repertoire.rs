use std::collections::{HashMap, HashSet};

use evobook_game::{PositionKey, notation};
use pgn_reader::{RawTag, Reader, SanPlus, Skip, Visitor};
use shakmaty::{Chess, Color, Position};

use crate::support::User;

/// Every line of a PGN, as a reader that we did not write finds them.
#[derive(Default)]
struct Lines {
    all: Vec<Vec<SanPlus>>,
    open: Vec<Vec<SanPlus>>,
    tags: Vec<String>,
}

type Flow<T> = std::ops::ControlFlow<(), T>;

impl Visitor for Lines {
    type Tags = ();
    type Movetext = ();
    type Output = ();

    fn begin_tags(&mut self) -> Flow<()> {
        Flow::Continue(())
    }

    fn tag(&mut self, (): &mut (), _: &[u8], value: RawTag) -> Flow<()> {
        self.tags.push(value.decode_utf8().unwrap().into());
        Flow::Continue(())
    }

    fn begin_movetext(&mut self, (): ()) -> Flow<()> {
        self.open.push(Vec::new());
        Flow::Continue(())
    }

    fn san(&mut self, (): &mut (), san: SanPlus) -> Flow<()> {
        self.open.last_mut().unwrap().push(san);
        Flow::Continue(())
    }

    fn begin_variation(&mut self, (): &mut ()) -> Flow<Skip> {
        let parent = self.open.last().unwrap();
        self.open.push(parent[..parent.len() - 1].to_vec());
        Flow::Continue(Skip(false))
    }

    fn end_variation(&mut self, (): &mut ()) -> Flow<()> {
        self.all.extend(self.open.pop());
        Flow::Continue(())
    }

    fn end_game(&mut self, (): ()) {
        self.all.extend(self.open.pop());
    }
}

/// The lines in numbered SAN. Asserts that they are legal, and that Black has one move in each position.
fn black_lines(pgn: &str) -> (HashSet<String>, Vec<String>) {
    let mut lines = Lines::default();
    let mut choices = HashMap::new();
    Reader::new(pgn.as_bytes())
        .visit_all_games(&mut lines)
        .unwrap();
    let written = lines.all.iter().map(|line| {
        let mut position = Chess::default();
        let mut moves = Vec::new();
        for SanPlus { san, .. } in line {
            let played = san.to_move(&position).unwrap();
            if position.turn() == Color::Black {
                assert_eq!(
                    *choices.entry(PositionKey::of(&position)).or_insert(played),
                    played
                );
            }
            position.play_unchecked(played);
            moves.push(played);
        }
        notation::line(&Chess::default(), &moves)
    });
    (written.collect(), lines.tags)
}

#[test]
fn a_repertoire_has_one_move_of_mine_and_comes_back_as_a_study() {
    let user = User::new();
    let games = [
        "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 0-1\n\n".repeat(20),
        "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 0-1\n\n".repeat(9),
        "1. e4 c5 2. Nf3 d6 1-0\n\n1. e4 c5 2. c3 Nf6 1-0\n\n".repeat(3),
        "1. d4 d5 2. c4 e6 0-1\n\n".repeat(15),
        "1. h4 d5 0-1\n\n".into(),
    ];
    user.write("games.pgn", games.concat());
    user.text("book import games.pgn");
    let export = |flags: &str| {
        user.text(&format!(
            "book export black.pgn --color black --nodes 2000 {flags}"
        ));
        black_lines(&user.read("black.pgn"))
    };
    let set = |lines: &[&str]| HashSet::from_iter(lines.iter().map(|&line| line.to_owned()));
    assert_eq!(
        export("--lines 2").0,
        set(&["1. e4 e5 2. Nf3 Nc6 3. Bb5 a6", "1. d4 d5 2. c4 e6"])
    );
    assert_eq!(export("--from 1.d4").0, set(&["1. d4 d5 2. c4 e6"]));

    let (lines, tags) = export("--play '1.e4 c5'");
    assert_eq!(
        lines,
        set(&[
            "1. e4 c5 2. Nf3 d6",
            "1. e4 c5 2. c3 Nf6",
            "1. d4 d5 2. c4 e6",
            "1. h4 d5"
        ])
    );
    assert!(tags.iter().any(|tag| tag.contains("Sicilian")), "{tags:?}");
    assert_eq!(export("--play '1.e4 c5, 1.d4 d5'").0, lines);
    user.text("book import black.pgn --book study");
    assert_eq!(export("--book study").0, lines);
    user.is_refused(
        "book export black.pgn --color black --play '1.e4 c5' --play '1.e4 e5'",
        "e5",
    );
}

#[test]
fn a_chapter_that_begins_from_its_own_position_is_exported_too() {
    let user = User::new();
    let fen = "rnbqkb1r/1p2pppp/p2p1n2/8/3NP3/2N5/PPP2PPP/R1BQKB1R w KQkq - 0 6";
    let najdorf =
        format!("[FEN \"{fen}\"]\n[Orientation \"black\"]\n\n6. Be3 (6. Bg5 e6) 6... e5 *\n");
    user.write("study.pgn", najdorf);
    user.text("book import study.pgn --book study");
    user.text("book export black.pgn --book study --color black");
    let exported = user.read("black.pgn");
    assert!(
        exported.contains(fen) && exported.contains(" e6") && exported.contains(" e5"),
        "{exported}"
    );
    user.is_refused(
        "book export white.pgn --book study --color white",
        "no move for white",
    );
}
