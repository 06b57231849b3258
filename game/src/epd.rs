//! EPD files: test suites, opening sets, and plain lists of FENs.

use std::io::{self, Read};

use shakmaty::{Chess, Move};

use crate::lines::Lines;
use crate::notation::{excerpt, parse_fen, written_moves};

/// One line's position, with the answers that a suite gives for it.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// The line in the file, from 1.
    pub line: u64,
    pub position: Chess,
    pub id: Option<String>,
    /// The moves of `bm`, any of which is right.
    pub best: Vec<Move>,
    /// The moves of `am`, each of which is wrong.
    pub avoid: Vec<Move>,
    /// `dm N` or `bm #N`: moves to mate, negative if the side to move is mated.
    pub mate: Option<i32>,
}

#[derive(Debug, thiserror::Error)]
pub enum EpdError {
    #[error("line {line}: {reason}")]
    Line { line: u64, reason: String },
    #[error("the file holds no positions")]
    Empty,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reads every record. Blank lines, comment lines and unknown operations are passed over.
pub fn read(input: impl Read) -> Result<Vec<Record>, EpdError> {
    let records: Vec<Record> = records(input).collect::<Result<_, _>>()?;
    if records.is_empty() {
        Err(EpdError::Empty)
    } else {
        Ok(records)
    }
}

/// Reads the records one at a time, with the same rules as [`read`].
pub fn records(input: impl Read) -> impl Iterator<Item = Result<Record, EpdError>> {
    let mut lines = Lines::new(input);
    let mut next = move || {
        while lines.advance()? {
            let line = lines.number();
            let refuse = |reason| EpdError::Line { line, reason };
            if lines.too_long() {
                return Err(refuse("the line is longer than the limit of 1 MiB".into()));
            }
            let text = String::from_utf8_lossy(lines.line());
            let text = text
                .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
            if !text.is_empty() && !text.starts_with(['#', ';', '%', '/']) {
                return Ok(Some(Record {
                    line,
                    ..parse_line(text).map_err(refuse)?
                }));
            }
        }
        Ok(None)
    };
    std::iter::from_fn(move || next().transpose())
}

/// Reads the one position that somebody has typed or pasted, as a FEN or as a line of EPD.
pub fn parse_position(text: &str) -> Result<Chess, String> {
    if let Ok(position) = parse_fen(text) {
        return Ok(position);
    }
    if text.trim().contains('\n') {
        return Err("this is more than one line: give one position".into());
    }
    parse_line(text.trim()).map(|record| record.position)
}

fn parse_line(text: &str) -> Result<Record, String> {
    let mut fields = Vec::new();
    let mut rest = text;
    while fields.len() < 6 {
        let (field, after) = first_word(rest);
        if field.is_empty()
            || (fields.len() >= 4 && !field.starts_with(|c: char| c.is_ascii_digit()))
        {
            break;
        }
        fields.push(field);
        rest = after;
    }
    // Checked before the counters are filled in, so that an error quotes what the file says.
    let position = parse_fen(&fields.join(" ")).map_err(|error| error.to_string())?;
    let mut record = Record {
        position,
        ..Record::default()
    };
    let mut counters = [
        fields.get(4).copied().unwrap_or("0"),
        fields.get(5).copied().unwrap_or("1"),
    ];
    let mut recount = false;
    for (opcode, operands) in operations(rest)? {
        match opcode.to_ascii_lowercase().as_str() {
            "id" => record.id = Some(operands.trim_matches('"').to_owned()),
            "bm" if let Some(distance) = operands.strip_prefix('#') => {
                record.mate = Some(mate(distance)?)
            }
            "bm" => record.best = alternatives(&record.position, operands)?,
            "am" => record.avoid = alternatives(&record.position, operands)?,
            "dm" => record.mate = Some(mate(operands)?),
            "hmvc" => (counters[0], recount) = (operands, true),
            "fmvn" => (counters[1], recount) = (operands, true),
            _ => {}
        }
    }
    if recount {
        let counted = [&fields[..fields.len().min(4)], &counters]
            .concat()
            .join(" ");
        record.position = parse_fen(&counted).map_err(|error| error.to_string())?;
    }
    Ok(record)
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(
        text.find(|c: char| c.is_whitespace() || c == ';')
            .unwrap_or(text.len()),
    )
}

fn operations(text: &str) -> Result<Vec<(&str, &str)>, String> {
    let mut quoted = false;
    let mut escaped = false;
    let ends_operation = |c: char| {
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        c == ';' && !quoted
    };
    let found = text
        .split(ends_operation)
        .map(first_word)
        .map(|(opcode, rest)| (opcode, rest.trim()))
        .collect();
    if quoted {
        Err("a quotation never closes".into())
    } else {
        Ok(found)
    }
}

fn alternatives(position: &Chess, operands: &str) -> Result<Vec<Move>, String> {
    let moves = written_moves(operands.trim_matches('"')).and_then(|written| {
        written
            .into_iter()
            .map(|(text, written)| written.resolve(position, text.as_bytes()))
            .collect()
    });
    moves.map_err(|error| error.to_string())
}

fn mate(distance: &str) -> Result<i32, String> {
    distance.parse().map_err(|_| {
        format!(
            "`{}` is not a number of moves to mate",
            excerpt(distance.as_bytes())
        )
    })
}
