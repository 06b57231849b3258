//! Positions and moves as text: FEN, SAN and UCI, as people and programs write them. Also
//! what engines are called: a repository by its URL, and a program by its id.

mod fen;
mod git_url;
pub mod program;
pub(crate) mod word;

use std::fmt::Write;

use shakmaty::{Chess, Move, Position, san::SanPlus};

pub use fen::{FenError, fen, parse_fen, shredder_fen};
pub use git_url::{SecretInUrl, check_git_url};
use word::{Word, Written};

/// A move that cannot be played as it was written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MoveError {
    #[error(
        "`{0}` is not a move: write moves like e4, Nf3, O-O or g1f3, with English piece letters"
    )]
    Unreadable(String),
    #[error("`{text}` is illegal {}", turn_in(.fen))]
    Illegal { text: String, fen: String },
    #[error("`{text}` is ambiguous {}: write {choices}", turn_in(.fen))]
    Ambiguous {
        text: String,
        fen: String,
        choices: String,
    },
}

/// People find a move by its number, and not by a FEN.
fn turn_in(fen: &str) -> String {
    match fen.split(' ').collect::<Vec<_>>()[..] {
        [_, turn, _, _, _, number] => {
            format!(
                "as {}'s move {number}",
                if turn == "w" { "White" } else { "Black" }
            )
        }
        _ => format!("in {fen}"),
    }
}

/// Reads a line of play in SAN or UCI, with or without move numbers.
///
/// ```
/// use evobook_game::notation::{line, parse_moves};
///
/// let start = shakmaty::Chess::default();
/// let moves = parse_moves(&start, "1.e4 c7c5 2. Nf3!").unwrap();
/// assert_eq!(line(&start, &moves), "1. e4 c5 2. Nf3");
/// ```
pub fn parse_moves(start: &Chess, text: &str) -> Result<Vec<Move>, MoveError> {
    let mut position = start.clone();
    let mut moves = Vec::new();
    for (text, written) in written_moves(text)? {
        let played = written.resolve(&position, text.as_bytes())?;
        position.play_unchecked(played);
        moves.push(played);
    }
    Ok(moves)
}

/// Writes legal moves as numbered SAN.
pub fn line(start: &Chess, moves: &[Move]) -> String {
    let mut position = start.clone();
    let mut text = String::new();
    for &played in moves {
        let first = text.is_empty();
        if !first {
            text.push(' ');
        }
        if first || position.turn().is_white() {
            text.push_str(&move_number(&position));
            text.push(' ');
        }
        let _ = write!(
            text,
            "{}",
            SanPlus::from_move_and_play_unchecked(&mut position, played)
        );
    }
    text
}

/// `12.` before a move of White's, `12...` before one of Black's.
pub fn move_number(position: &Chess) -> String {
    format!(
        "{}{}",
        position.fullmoves(),
        position.turn().fold_wb(".", "...")
    )
}

/// The moves in a typed list, without its numbers, annotations and result.
pub(crate) fn written_moves(text: &str) -> Result<Vec<(&str, Written)>, MoveError> {
    let mut moves = Vec::new();
    for typed in text.split(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}') {
        let (_, rest) = word::split_number(typed.as_bytes());
        let typed = &typed[typed.len() - rest.len()..];
        match Word::of(rest) {
            Word::Move(written) => moves.push((typed, written)),
            Word::Annotation | Word::Result(_) => {}
            Word::NullMove | Word::Unknown => return Err(MoveError::Unreadable(excerpt(rest))),
        }
    }
    Ok(moves)
}

/// Outside text made short and printable, to be quoted in a message.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 100;
    let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let mut text = shown.replace(char::is_control, "\u{fffd}");
    if bytes.len() > LONGEST {
        text.push('…');
    }
    text
}

/// Advice for a name that is not among the known ones.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().collect();
    let likeness = |other: &str| strsim::jaro(&name.to_lowercase(), &other.to_lowercase());
    match known
        .iter()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
    {
        Some(closest) if likeness(closest) > 0.7 => format!("did you mean {closest}?"),
        Some(_) => format!(
            "choose from {}",
            known[..known.len().min(MAX_LISTED)].join(", ")
        ),
        None => "there is none yet".into(),
    }
}
