//! Files of openings for engine tests.

use std::{
    io::{Cursor, Read},
    iter,
};

use shakmaty::{CastlingMode, Chess, Position};

use crate::{
    Move, Opening, epd,
    lines::Lines,
    notation::{
        self,
        word::{Word, split_number},
    },
    packing, pgn,
};

/// The start of a file that shows its format.
const TELLING_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {reason}")]
pub struct OpeningsError {
    pub name: String,
    pub reason: String,
}

/// Reads a file of PGN games, EPD lines, or lines of moves; which it is shows in its content.
///
/// One bad entry refuses the file, so that a test never runs on other openings than were meant.
/// If any opening is Chess960, all are.
pub fn read(name: &str, bytes: &[u8]) -> Result<Vec<Opening>, OpeningsError> {
    let mut openings: Vec<_> = stream(name, bytes).collect::<Result<_, _>>()?;
    if openings.iter().any(|opening| opening.chess960) {
        for opening in openings.iter_mut() {
            opening.chess960 = true;
        }
    }
    Ok(openings)
}

/// Reads openings as [`read`] does, but in bounded memory, and each opening says for itself whether it is Chess960.
pub fn stream<'a>(
    name: &'a str,
    mut input: impl Read + 'a,
) -> impl Iterator<Item = Result<Opening, OpeningsError>> + 'a {
    let mut start = Vec::new();
    let has_read = input.by_ref().take(TELLING_BYTES).read_to_end(&mut start);
    let last_line = start.iter().rposition(|byte| b"\r\n".contains(byte));
    let whole_lines = &start[..last_line
        .filter(|_| start.len() as u64 == TELLING_BYTES)
        .unwrap_or(start.len())];
    let is_epd = matches!(epd::records(whole_lines).next(), Some(Ok(_)))
        || matches!(&*packing::inner_extension(name), "epd" | "fen");
    let is_list = !is_epd && listed_lines(whole_lines).all(|line| line.is_ok());
    let input = Cursor::new(start).chain(input);
    let found: Box<dyn Iterator<Item = Result<Opening, String>>> = match has_read {
        Err(error) => Box::new(iter::once(Err(error.to_string()))),
        Ok(_) if is_epd => Box::new(epd::records(input).map(from_epd)),
        Ok(_) if is_list => Box::new(listed_lines(input).map(|line| from_list(line?))),
        Ok(_) => Box::new(pgn::Reader::new(input).map(|game| {
            from_pgn(
                game.map_err(|error| error.to_string())?
                    .map_err(|error| error.to_string())?,
            )
        })),
    };
    let mut found = found.peekable();
    let emptiness = found
        .peek()
        .is_none()
        .then(|| Err("the file holds no openings".to_owned()));
    found.chain(emptiness).map(|found| {
        found.map_err(|reason| OpeningsError {
            name: name.to_owned(),
            reason,
        })
    })
}

fn from_epd(record: Result<epd::Record, epd::EpdError>) -> Result<Opening, String> {
    let record = record.map_err(|error| error.to_string())?;
    let chess960 = record.position.castles().mode() == CastlingMode::Chess960;
    opening(record.line, record.position, chess960, &[])
}

fn from_pgn(game: pgn::Game) -> Result<Opening, String> {
    if game.has_null_move {
        return Err(format!(
            "line {}: an opening cannot hold a null move",
            game.line
        ));
    }
    opening(game.line, game.start, game.chess960, &game.moves)
}

/// The numbered lines of a file that has one opening on each. PGN shows itself by a tag, a
/// result, or a line that carries on from another.
fn listed_lines(input: impl Read) -> impl Iterator<Item = Result<(u64, String), String>> {
    let mut lines = Lines::new(input);
    let mut next = move || {
        while lines.advance().map_err(|error| error.to_string())? {
            let is_pgn = || {
                format!(
                    "line {}: this is PGN, in a file that began with one opening a line",
                    lines.number()
                )
            };
            let text =
                without_remarks(&String::from_utf8_lossy(lines.line())).ok_or_else(is_pgn)?;
            let words = || {
                text.split_whitespace()
                    .map(|word| split_number(word.as_bytes()))
            };
            let Some((first_number, _)) =
                words().next().or(lines.too_long().then_some((None, &[])))
            else {
                continue;
            };
            let carries_on = words().any(|(number, _)| number.is_some()) && first_number != Some(1);
            let has_result = words().any(|(_, word)| matches!(Word::of(word), Word::Result(_)));
            if lines.too_long() || carries_on || has_result || text.contains(['[', '*']) {
                return Err(is_pgn());
            }
            return Ok(Some((lines.number(), text)));
        }
        Ok(None)
    };
    iter::from_fn(move || next().transpose())
}

/// The line without its comments and variations, or `None` if one of them goes on past the line.
fn without_remarks(line: &str) -> Option<String> {
    let mut text = String::new();
    let mut depth = 0_u32;
    for letter in line.chars() {
        match letter {
            ';' if depth == 0 => break,
            '#' | '%' if depth == 0 && text.chars().next_back().is_none_or(char::is_whitespace) => {
                break;
            }
            '{' | '(' => depth += 1,
            '}' | ')' => {
                depth = depth.checked_sub(1)?;
                text.push(' ');
            }
            _ if depth == 0 => text.push(letter),
            _ => {}
        }
    }
    (depth == 0).then_some(text)
}

fn from_list((line, text): (u64, String)) -> Result<Opening, String> {
    let moves = notation::parse_moves(&Chess::default(), &text).map_err(|error| {
        format!(
            "line {line}: {error}; in a file without PGN tags or results, each line is one opening"
        )
    })?;
    opening(line, Chess::default(), false, &moves)
}

fn opening(
    line: u64,
    mut position: Chess,
    chess960: bool,
    moves: &[shakmaty::Move],
) -> Result<Opening, String> {
    let fen = Some(notation::fen(&position)).filter(|fen| fen != STANDARD_START);
    for &played in moves.iter() {
        position.play_unchecked(played);
    }
    if position.is_game_over() {
        return Err(format!(
            "line {line}: the game is already over at the end of this opening"
        ));
    }
    Ok(Opening {
        fen,
        chess960,
        moves: moves.iter().map(|&played| Move::from(played)).collect(),
    })
}

const STANDARD_START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
