use std::io::{self, Write};

use shakmaty::{ByColor, Chess, Color, Position, san::SanPlus};

use crate::job::Book;
use crate::notation::{fen, move_number};
use crate::{Ending, GameRecord, Opening, Ply};

const LINE_WIDTH: usize = 79;
const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];
const DERIVED: [&str; 6] = [
    "Result",
    "SetUp",
    "FEN",
    "Variant",
    "PlyCount",
    "Termination",
];

/// Writes one game, with each move's score, depth and time.
///
/// The seven standard tags come first. Result, FEN, Variant, PlyCount and Termination follow from
/// the game, whatever `tags` says. A game with an illegal move fails before anything is written.
pub fn write_game(
    out: &mut impl Write,
    tags: &[(&str, &str)],
    opening: &Opening,
    record: &GameRecord,
    books: ByColor<Option<Book>>,
) -> io::Result<()> {
    let mut position = opening.root().map_err(io::Error::other)?;
    let result = record.verdict.outcome.to_string();
    let mut text = Vec::new();
    for (name, unknown) in ROSTER {
        write_tag(
            &mut text,
            name,
            tags.iter()
                .find(|tag| tag.0 == name)
                .map_or(unknown, |tag| tag.1),
        )?;
    }
    write_tag(&mut text, "Result", &result)?;
    if opening.chess960 {
        write_tag(&mut text, "Variant", "Chess960")?;
    }
    if opening.chess960 || opening.fen.is_some() {
        write_tag(&mut text, "SetUp", "1")?;
        write_tag(&mut text, "FEN", &fen(&position))?;
    }
    for (name, value) in tags {
        if !DERIVED.contains(name) && ROSTER.iter().all(|known| known.0 != *name) {
            write_tag(&mut text, name, value)?;
        }
    }
    write_tag(
        &mut text,
        "PlyCount",
        &(opening.moves.len() + record.plies.len()).to_string(),
    )?;
    write_tag(&mut text, "Termination", termination(record.verdict.ending))?;

    let mut movetext = Movetext::new(&mut text)?;
    let plies = opening
        .moves
        .iter()
        .map(|&played| Ply::from_book(played))
        .chain(record.plies.iter().copied());
    let mut nodes = opening
        .moves
        .iter()
        .map(|_| 0)
        .chain(record.nodes.iter().copied());
    for (ply, is_book) in plies.zip(book_moves(position.turn(), opening, record, books)) {
        let nodes = nodes
            .next()
            .filter(|&nodes| nodes > 0)
            .map(|nodes| format!(", n={nodes}"));
        let illegal =
            || io::Error::other(format!("{} is illegal in {}", ply.played, fen(&position)));
        let played = ply.played.legal_in(&position).ok_or_else(illegal)?;
        movetext.play(&mut position, played)?;
        movetext.comment(&if is_book {
            "book".into()
        } else {
            annotation(&ply) + &nodes.unwrap_or_default()
        })?;
    }
    movetext.comment(&record.verdict.to_string())?;
    movetext.finish(&result)?;
    out.write_all(&text)
}

/// For each move from the root, where `first` moves, whether the opening or a book supplied it.
///
/// An engine that answers at once without a score leaves the same record as a book, so such a move
/// counts only while its side's book can have been in use.
pub fn book_moves(
    first: Color,
    opening: &Opening,
    record: &GameRecord,
    mut books: ByColor<Option<Book>>,
) -> Vec<bool> {
    let mut found = vec![true; opening.moves.len()];
    for (index, ply) in record.plies.iter().enumerate() {
        let book = &mut books[first ^ (found.len() % 2 == 1)];
        let is_unsearched = *ply == Ply::from_book(ply.played);
        book.take_if(
            |book| matches!(*book, Book::Learning { plies, .. } if !is_unsearched || index >= plies.into()),
        );
        found.push(is_unsearched && book.is_some());
    }
    found
}

/// Writes a tag pair. Whatever the text, it stays within this one tag.
pub fn write_tag(out: &mut impl Write, name: &str, value: &str) -> io::Result<()> {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let value = value
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace(char::is_control, " ");
    writeln!(out, "[{name} \"{value}\"]")
}

/// The part of a game after its tags, numbered and wrapped.
pub struct Movetext<W> {
    out: W,
    column: usize,
    /// Black's move has a number of its own unless White's comes just before it.
    follows_move: bool,
    opens_variation: bool,
}

impl<W: Write> Movetext<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        writeln!(out)?;
        Ok(Movetext {
            out,
            column: 0,
            follows_move: false,
            opens_variation: false,
        })
    }

    /// Writes a legal move and makes it.
    pub fn play(&mut self, position: &mut Chess, played: shakmaty::Move) -> io::Result<()> {
        let bracket = if std::mem::take(&mut self.opens_variation) {
            "("
        } else {
            ""
        };
        let numbered = position.turn().is_white() || !self.follows_move;
        let number = if numbered {
            move_number(position) + " "
        } else {
            String::new()
        };
        self.follows_move = true;
        self.unit(&format!(
            "{bracket}{number}{}",
            SanPlus::from_move_and_play_unchecked(position, played)
        ))
    }

    /// Writes a comment on the last move.
    pub fn comment(&mut self, text: &str) -> io::Result<()> {
        self.follows_move = false;
        self.unit(&format!(
            "{{{}}}",
            text.replace(|c: char| c.is_control() || c == '{' || c == '}', " ")
        ))
    }

    /// Begins an alternative to the last move. A move must follow.
    pub fn open_variation(&mut self) {
        self.opens_variation = true;
        self.follows_move = false;
    }

    pub fn close_variation(&mut self) -> io::Result<()> {
        self.follows_move = false;
        if self.column >= LINE_WIDTH {
            return self.unit(")");
        }
        self.column += 1;
        self.out.write_all(b")")
    }

    pub fn finish(mut self, result: &str) -> io::Result<()> {
        self.unit(result)?;
        self.out.write_all(b"\n\n")
    }

    fn unit(&mut self, text: &str) -> io::Result<()> {
        if self.column > 0 {
            let fits = self.column + 1 + text.len() <= LINE_WIDTH;
            self.out.write_all(if fits { b" " } else { b"\n" })?;
            self.column = if fits { self.column + 1 } else { 0 };
        }
        self.column += text.len();
        self.out.write_all(text.as_bytes())
    }
}

fn annotation(ply: &Ply) -> String {
    let seconds = f64::from(ply.millis) / 1000.0;
    match ply.score {
        Some(score) => format!("{score}/{} {seconds:.3}s", ply.depth),
        None => format!("{seconds:.3}s"),
    }
}

/// The PGN standard's word for this ending.
fn termination(ending: Ending) -> &'static str {
    use Ending::*;
    match ending {
        Checkmate | Stalemate | InsufficientMaterial | FiftyMoves | Repetition => "normal",
        Resignation | AdjudicatedDraw | MoveCap | Tablebase => "adjudication",
        Timeout => "time forfeit",
        Crash | Hang => "abandoned",
        IllegalMove => "rules infraction",
    }
}
