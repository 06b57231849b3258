//! Splits PGN into tags, comments and words, and finds where one game ends and the next begins.

use std::io::{self, Read};

use super::{BadGame, Game, draft::Draft, tags::RawTag, vocabulary::Vocabulary};
use crate::lines::Lines;

/// How far a comment's closing brace is looked for once a tag turns up inside it.
const COMMENT_LOOKAHEAD: usize = 16 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Yields each game, or why it cannot be read. An I/O error ends the file.
pub struct Reader<R> {
    lines: Lines<R>,
    /// How much of the current line has been read.
    column: usize,
    comment: Option<OpenComment>,
    vocabulary: Vocabulary,
    ply_cap: usize,
    keeps_scores: bool,
    ended: bool,
}

#[derive(Clone, Copy)]
struct OpenComment {
    line: u64,
    known_to_close: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Reader {
            lines: Lines::new(input),
            column: 0,
            comment: None,
            vocabulary: Vocabulary::new(),
            ply_cap: usize::MAX,
            keeps_scores: false,
            ended: false,
        }
    }

    /// Plays only so many plies of each game. Later words must still look like moves.
    pub fn first_plies(self, ply_cap: usize) -> Self {
        Reader { ply_cap, ..self }
    }

    /// Makes the reader also read engines' comments, such as `{+0.21/12 0.5s}`.
    pub fn with_scores(self) -> Self {
        Reader {
            keeps_scores: true,
            ..self
        }
    }

    fn read_game(&mut self) -> io::Result<Option<Result<Game, BadGame>>> {
        let mut draft = Draft::new(self.ply_cap);
        while !self.read_rest_of_line(&mut draft) {
            self.column = 0;
            self.ended = !self.lines.advance()?;
            if let Some(comment) = self.comment
                && (self.ended || self.comment_runs_into_next_game(comment)?)
            {
                self.comment = None;
                draft.fail(
                    comment.line,
                    "a comment opens here with `{` and never closes",
                );
                break;
            }
            if self.ended {
                break;
            }
            if self.lines.too_long() {
                self.comment = None;
                draft.fail(
                    self.lines.number(),
                    "the line is longer than the limit of 1 MiB",
                );
            } else if self.comment.is_none() {
                match self.lines.line().trim_ascii_start() {
                    [] => draft.blank_line(),
                    [b'%', ..] => self.column = self.lines.line().len(),
                    _ => {}
                }
            }
        }
        Ok(draft.finish())
    }

    /// Reads the rest of the line, and returns whether the game has ended, perhaps before the line has.
    fn read_rest_of_line(&mut self, draft: &mut Draft) -> bool {
        let line = self.lines.line();
        let number = self.lines.number();
        let mut opens_line = self.column == 0;
        while let Some(rest @ [first, ..]) = line.get(self.column..) {
            if self.comment.is_some() {
                if self.keeps_scores {
                    draft.comment(rest);
                }
                let brace = memchr::memchr2(b'{', b'}', rest);
                draft.note_clock(&rest[..brace.unwrap_or(rest.len())]);
                match brace.map(|at| rest[at]) {
                    Some(b'}') => self.comment = None,
                    Some(_) => draft.brace_in_comment(),
                    None => {}
                }
                self.column += brace.map_or(rest.len(), |at| at + 1);
                opens_line = false;
                continue;
            }
            if let gap @ 1.. = gap_length(rest) {
                self.column += gap;
                continue;
            }
            if let taken @ 1.. = draft.plain_words(rest, number, &mut self.vocabulary) {
                self.column += taken;
                opens_line = false;
                continue;
            }
            let mut length = 1;
            match first {
                b'{' => {
                    self.comment = Some(OpenComment {
                        line: number,
                        known_to_close: false,
                    })
                }
                b'}' => draft.fail(number, "`}` closes no comment"),
                b';' => length = rest.len(),
                b'(' => draft.open_variation(number),
                b')' => draft.close_variation(number),
                b'[' if let Some(tag) = RawTag::parse(rest, opens_line) => {
                    if draft.is_ended_by(&tag) {
                        return true;
                    }
                    draft.tag(&tag, number);
                    length = tag.length;
                }
                _ => {
                    length = word_length(rest);
                    if let Some(taken) = draft.word(rest, length, number) {
                        self.column += taken;
                        return true;
                    }
                }
            }
            self.column += length;
            opens_line = false;
        }
        false
    }

    /// A comment may quote tags, but then the next brace closes it.
    fn comment_runs_into_next_game(&mut self, comment: OpenComment) -> io::Result<bool> {
        let line = self.lines.line();
        let text = line
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(line)
            .trim_ascii_start();
        if comment.known_to_close || !RawTag::opens(text) {
            return Ok(false);
        }
        let next_brace = |text: &[u8]| memchr::memchr2(b'{', b'}', text).map(|at| text[at]);
        let brace = match next_brace(line) {
            None => next_brace(self.lines.ahead(COMMENT_LOOKAHEAD)?),
            found => found,
        };
        let known_to_close = brace == Some(b'}');
        self.comment = Some(OpenComment {
            known_to_close,
            ..comment
        });
        Ok(!known_to_close)
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = io::Result<Result<Game, BadGame>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.ended {
            if let Some(read) = self.read_game().transpose() {
                self.ended |= read.is_err();
                return Some(read);
            }
        }
        None
    }
}

/// Besides spaces: the DOS end-of-file mark, no-break spaces, and the marks that joined files keep.
fn gap_length(text: &[u8]) -> usize {
    match text {
        [b' ' | b'\t' | b',' | 0x0b | 0x0c | 0x1a | 0xa0, ..] => 1,
        [0xc2, 0xa0, ..] => 2,
        [0xef, 0xbb, 0xbf, ..] => 3,
        _ => 0,
    }
}

fn word_length(text: &[u8]) -> usize {
    let ends_word = |&at: &usize| match text[at] {
        b'0'..=b'9' | b'a'..=b'z' => false,
        b'{' | b'}' | b'(' | b')' | b';' | b'[' | b'$' | b'*' => true,
        _ => gap_length(&text[at..]) > 0,
    };
    (1..text.len()).find(ends_word).unwrap_or(text.len())
}
