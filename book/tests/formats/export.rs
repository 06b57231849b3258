use std::sync::Arc;

use evobook_book::export::{self, Exported, Format};
use evobook_book::learning::{BookWriter, Purpose, Replayed};
use evobook_book::{BookView, Summary};
use evobook_book_store::{Batch, Store};
use evobook_game::polyglot::{self, Book, Entry};
use evobook_game::{
    Limit, Move, Opening, Score, epd,
    job::{Engine, EngineId, Line, Search},
    notation, pgn,
};
use shakmaty::{Chess, Position};

use crate::{Imported, after, as_pgn, cases, random_games};

/// After this line a pinned pawn stands beside the one that just moved two squares.
pub const PINNED_EN_PASSANT: &str = "e4 e5 f4 exf4 e5 Qe7 d4 d5";

impl Imported {
    fn summary(&self) -> Summary {
        let mut summary = Summary::new(Default::default(), "main", 1);
        summary.archive = self.archive.clone();
        summary
    }

    pub fn export(&self, format: Format) -> (Vec<u8>, Exported) {
        let mut bytes = Vec::new();
        let exported = export::write(
            &BookView::of(self.store(), &self.summary()),
            format,
            &mut bytes,
        )
        .unwrap();
        (bytes, exported)
    }
}

/// The exported shares are the book's own to 1%, and exactly its playable moves are there.
#[track_caller]
fn assert_same_choice(book: &BookView, file: &Book, position: &Chess) {
    let own: Vec<_> = book
        .moves(position)
        .unwrap()
        .into_iter()
        .filter(|found| found.weight > 0.0)
        .collect();
    let written = file.moves(position);
    assert_eq!(written.len(), own.len(), "{}", notation::fen(position));
    let total: f64 = written.iter().map(|&(_, weight)| f64::from(weight)).sum();
    for (played, weight) in written {
        let share = own
            .iter()
            .find(|found| found.played == Move::from(played))
            .unwrap()
            .weight;
        let tolerance = (0.01 * share).max(1.0 / total);
        assert!(
            weight > 0 && (f64::from(weight) / total - share).abs() <= tolerance,
            "{played}: {weight}, {share}"
        );
    }
}

fn as_book(bytes: &[u8]) -> Book {
    assert!(
        polyglot::entries(bytes)
            .map(|entry| entry.unwrap().key)
            .is_sorted()
    );
    Book::from_bytes(bytes).unwrap()
}

fn movetext(book: &Imported) -> String {
    let text = String::from_utf8(book.export(Format::Pgn).0).unwrap();
    text.split_once("\n\n").unwrap().1.trim().replace('\n', " ")
}

#[test]
fn polyglot_weights_come_back_exactly_and_in_proportion_when_doubled() {
    for case in cases::all()
        .into_iter()
        .filter(|case| !case.weights.is_empty())
    {
        let file = cases::read(&case.file);
        let mut book = Imported::of(&file);
        let once = as_book(&book.export(Format::Polyglot).0);
        book.import(&file.repeat(2));
        let merged = as_book(&book.export(Format::Polyglot).0);
        for (line, mut expected) in case.weights {
            let position = after(&line);
            expected.retain(|_, weight| *weight > 0);
            let found = once
                .moves(&position)
                .into_iter()
                .map(|(played, weight)| (played.into(), u64::from(weight)));
            assert_eq!(
                cases::by_uci(&position, found),
                expected,
                "{} after {line}",
                case.file
            );
            assert_same_choice(
                &BookView::of(book.store(), &book.summary()),
                &merged,
                &position,
            );
        }
        assert_eq!(book.export(Format::Epd).1.unreachable, 0, "{}", case.file);
    }
}

#[test]
fn counts_past_sixteen_bits_stay_exact_and_do_not_wrap() {
    let games = [("e4 e5", 70_000), ("d4 d5", 20_000), ("c4 e5", 3)];
    let book = Imported::of(
        games
            .map(|(line, count)| format!("{line} 1-0\n").repeat(count))
            .concat()
            .as_bytes(),
    );
    assert_eq!(
        ["e4", "d4", "c4"].map(|line| book.games_after(line)),
        [70_000, 20_000, 3]
    );
    let file = as_book(&book.export(Format::Polyglot).0);
    assert_eq!(file.moves(&after(""))[0].1, u16::MAX);
    assert_same_choice(
        &BookView::of(book.store(), &book.summary()),
        &file,
        &after(""),
    );
}

#[test]
fn a_polyglot_export_plays_like_the_book_for_either_colour_and_from_any_start() {
    let games = random_games(5, 300);
    let mut book = Imported::of(&as_pgn(&games));
    let set_up = "8/5k2/8/8/3R4/8/2K5/8 b - - 0 1";
    book.import(
        format!("{PINNED_EN_PASSANT} Bxf4 1-0\n[FEN \"{set_up}\"]\n1... Ke6 0-1").as_bytes(),
    );
    book.import(&cases::read("polyglot-castling.bin"));
    let summary = book.summary();
    let file = as_book(&book.export(Format::Polyglot).0);
    let view = BookView::of(book.store(), &summary);
    for (moves, _) in games {
        let mut position = Chess::default();
        for played in moves {
            assert_same_choice(&view, &file, &position);
            position.play_unchecked(played);
        }
    }
    for position in [
        after(PINNED_EN_PASSANT),
        notation::parse_fen(set_up).unwrap(),
    ] {
        assert_eq!(file.moves(&position).len(), 1);
    }
    assert!(movetext(&book).ends_with("left out: 1} *"));
}

#[test]
fn a_chess960_book_is_whole_and_a_set_up_position_is_said_to_be_left_out() {
    let game = |variant: &str, fen: &str, moves: &str| {
        format!("[Variant \"{variant}\"]\n[FEN \"{fen}\"]\n\n{moves} 1-0\n\n")
    };
    let first = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1";
    let second = "nrbkqbnr/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBNR w KQkq - 0 1";
    let games = game("Chess960", first, "1. c4 c5 2. b3") + &game("Chess960", second, "1. e4 e5");
    let mut book = Imported::of(games.as_bytes());
    let (lines, exported) = book.export(Format::Epd);
    assert_eq!((exported.positions, exported.unreachable), (5, 0));
    assert_eq!(epd::read(&lines[..]).unwrap().len(), 5);
    let (file, _) = book.export(Format::Pgn);
    let read = pgn::Reader::new(&file[..]).map(|game| game.unwrap().unwrap());
    let read = Vec::from_iter(read.map(|game| (notation::fen(&game.start), game.moves.len())));
    assert_eq!(read, [(first.to_owned(), 3), (second.to_owned(), 2)]);

    let ending = game("Standard", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "1. Kd2 Kd7");
    book.import(ending.as_bytes());
    for (book, records) in [(book, 5), (Imported::of(ending.as_bytes()), 1)] {
        let lines = String::from_utf8(book.export(Format::Epd).0).unwrap();
        assert!(lines.ends_with("left out: 2\";\n"), "{lines}");
        assert_eq!(epd::read(lines.as_bytes()).unwrap().len(), records);
        for line in lines.lines() {
            epd::parse_position(line).unwrap();
        }
    }
}

#[test]
fn learned_candidates_come_before_imported_moves() {
    let book = Imported::of(b"d4 d5 1-0");
    let summary = book.summary();
    let store = Arc::new(book.store);
    let mut learner = BookWriter::new(store.clone(), summary, Replayed::Yes);
    let mut opening = Opening::default();
    for played in notation::parse_moves(&after(""), &format!("{PINNED_EN_PASSANT} Bxf4")).unwrap() {
        let found = Line {
            moves: vec![played.into()],
            score: Some(Score::Cp(20)),
            depth: 5,
        };
        let search = Search {
            opening: opening.clone(),
            engine: Engine::new(EngineId::Builtin("test".into())),
            limit: Limit::Nodes(10_000),
            multipv: 1,
            only: Vec::new(),
        };
        let mut lessons = learner.learn();
        lessons.search(&search, Purpose::Answer, &[found]).unwrap();
        opening.moves.push(played.into());
    }
    let mut batch = Batch::default();
    learner.end_generation(&mut batch).unwrap();
    store.commit(batch).unwrap();

    let view = BookView::of(&*store, learner.summary());
    let [file, repertoire] = [Format::Polyglot, Format::Pgn].map(|format| {
        let mut bytes = Vec::new();
        export::write(&view, format, &mut bytes).unwrap();
        bytes
    });
    for (line, reply) in [
        ("", "1. e4"),
        ("d4", "1... d5"),
        (PINNED_EN_PASSANT, "5. Bxf4"),
    ] {
        let moves: Vec<_> = as_book(&file)
            .moves(&after(line))
            .into_iter()
            .map(|(played, _)| played)
            .collect();
        assert_eq!(notation::line(&after(line), &moves), reply);
    }
    let game = pgn::Reader::new(&repertoire[..])
        .next()
        .unwrap()
        .unwrap()
        .unwrap();
    assert!(game.moves.into_iter().map(Move::from).eq(opening.moves));
}

#[test]
fn a_repertoire_ends_on_a_cycle() {
    assert_eq!(
        movetext(&Imported::of(&cases::read("polyglot-cycle.bin"))),
        "1. Nf3 {weight 100.0%} 1... Nf6 {weight 100.0%} 2. Ng1 {weight 90.9%} (2. c4 {weight 9.1%}) \
         2... Ng8 {weight 100.0%, transposes} *"
    );
}

#[test]
fn a_transposition_is_written_once() {
    let text = movetext(&Imported::of(
        b"d4 Nf6 c4 e6 1-0 d4 Nf6 c4 e6 1-0 c4 Nf6 d4 e6 0-1",
    ));
    assert_eq!(
        (
            text.matches("e6").count(),
            text.matches("transposes").count()
        ),
        (1, 1),
        "{text}"
    );
    assert!(
        text.ends_with("2... e6 {weight 100.0%, +2 =0 -1} *"),
        "{text}"
    );
}

#[test]
fn a_book_for_black_is_reached_through_whites_moves() {
    let entry = |(line, reply): (&str, &str)| {
        let played = notation::parse_moves(&after(line), reply).unwrap()[0].into();
        Entry {
            key: polyglot::key(&after(line)),
            played,
            weight: 1,
        }
    };
    let mut file = Vec::new();
    [("e4", "c5"), ("e4 c5 Nf3", "d6")]
        .into_iter()
        .map(entry)
        .collect::<Book>()
        .write(&mut file)
        .unwrap();
    let book = Imported::of(&file);
    assert_eq!(
        movetext(&book),
        "1. e4 c5 {weight 100.0%} 2. Nf3 d6 {weight 100.0%} *"
    );
    let (text, exported) = book.export(Format::Epd);
    assert_eq!(
        exported,
        Exported {
            positions: 2,
            unreachable: 0
        }
    );
    let last = epd::read(&text[..]).unwrap().remove(1);
    assert_eq!(
        notation::fen(&last.position),
        notation::fen(&after("e4 c5 Nf3"))
    );
    assert_eq!(notation::line(&last.position, &last.best), "2... d6");
}

#[test]
fn an_empty_book_gives_valid_files() {
    let book = Imported::default();
    assert!(book.export(Format::Polyglot).0.is_empty() && book.export(Format::Epd).0.is_empty());
    let game = pgn::Reader::new(&book.export(Format::Pgn).0[..])
        .next()
        .unwrap()
        .unwrap()
        .unwrap();
    assert!(game.moves.is_empty());
}
