//! The game that is being read. After its first fault it only follows the text to the game's end.

use shakmaty::{CastlingMode, Chess, Move, Position};

use super::{
    BadGame, Game, MAX_LINE, MAX_NESTING, MAX_PLIES, MAX_TAGS, Tags, result,
    tags::RawTag,
    vocabulary::{PlainWord, Vocabulary},
    written::{self, WrittenMoves},
};
use crate::notation::word::{Word, Written, split_number};
use crate::notation::{MoveError, excerpt, parse_fen};
use crate::{Outcome, Score};

/// The tags that decide how moves are read and counted.
const DECISIVE_TAGS: [&str; 3] = ["FEN", "Variant", "Result"];
/// The length of the longest written move, such as `e7xd8=Q+!!`.
const LONGEST_MOVE: usize = 12;

#[derive(Default)]
pub(super) struct Draft {
    ply_cap: usize,
    first_line: Option<u64>,
    fault: Option<BadGame>,
    tags: Tags,
    after_blank_line: bool,
    in_movetext: bool,
    start: Chess,
    chess960: bool,
    position: Chess,
    moves: Vec<Move>,
    scores: Vec<Option<Score>>,
    written: WrittenMoves,
    tree: Option<WrittenMoves>,
    first_clock: Option<u32>,
    /// Plies in the main line, played or not.
    plies: usize,
    has_null_move: bool,
    depth: u32,
    variation_line: u64,
    /// The last move number, and how many moves had been completed by then.
    numbered: Option<(u32, usize)>,
    /// A comment held `{`, so it may have swallowed moves.
    may_have_lost_moves: bool,
    tagged: Option<Outcome>,
    marker: Option<(Outcome, u64)>,
}

impl Draft {
    pub(super) fn new(ply_cap: usize) -> Self {
        Draft {
            ply_cap,
            ..Draft::default()
        }
    }

    pub(super) fn fail(&mut self, line: u64, reason: impl ToString) {
        self.first_line.get_or_insert(line);
        self.fault.get_or_insert_with(|| BadGame {
            line,
            reason: reason.to_string(),
        });
    }

    pub(super) fn blank_line(&mut self) {
        self.after_blank_line = true;
    }

    pub(super) fn brace_in_comment(&mut self) {
        self.may_have_lost_moves = true;
    }

    /// Only the first text after a move can be its score.
    pub(super) fn comment(&mut self, text: &[u8]) {
        let text = text.trim_ascii_start();
        if self.depth == 0
            && self.plies == self.moves.len()
            && self.scores.len() < self.plies
            && !text.is_empty()
        {
            self.scores.resize(self.plies - 1, None);
            self.scores.push(Score::from_comment(text));
        }
    }

    pub(super) fn note_clock(&mut self, comment: &[u8]) {
        if self.plies == 1 && self.first_clock.is_none() {
            self.first_clock = clock_in(comment);
        }
    }

    /// Whether this tag belongs to the next game.
    pub(super) fn is_ended_by(&self, tag: &RawTag) -> bool {
        let repeats = || self.tags.get(tag.name).is_some();
        self.in_movetext
            || self.depth > 0
            || (self.fault.is_some() && self.tags.iter().len() == 0)
            || ((self.after_blank_line || tag.name == "Event") && repeats())
    }

    pub(super) fn tag(&mut self, tag: &RawTag, line: u64) {
        self.first_line.get_or_insert(line);
        self.after_blank_line = false;
        if DECISIVE_TAGS.contains(&tag.name)
            && self
                .tags
                .get(tag.name)
                .is_some_and(|earlier| earlier.as_bytes() != tag.value)
        {
            self.fail(
                line,
                format_args!("the game has two different {} tags", tag.name),
            );
        }
        if self.tags.iter().len() == MAX_TAGS || self.tags.bytes() > MAX_LINE {
            return self.fail(
                line,
                format_args!("the game's tags pass the limit of {MAX_TAGS} tags or 1 MiB"),
            );
        }
        if tag.name.eq_ignore_ascii_case("Result") && self.tagged.is_none() {
            self.tagged = match Word::of(tag.value.trim_ascii()) {
                Word::Result(outcome) => outcome,
                _ => result::leading(tag.value.trim_ascii()).map(|(outcome, _)| outcome),
            };
        }
        self.tags.push(tag);
    }

    pub(super) fn open_variation(&mut self, line: u64) {
        if self.depth == 0 {
            self.variation_line = line;
        }
        self.begun_tree().push(written::OPEN);
        self.depth = self.depth.saturating_add(1);
        if self.depth > MAX_NESTING {
            self.fail(
                line,
                format_args!("variations nest deeper than the limit of {MAX_NESTING}"),
            );
        }
    }

    pub(super) fn close_variation(&mut self, line: u64) {
        self.add_to_tree(written::CLOSE);
        match self.depth.checked_sub(1) {
            Some(depth) => self.depth = depth,
            None => self.fail(line, "`)` closes no variation"),
        }
    }

    /// Reads the plain words with which `text` begins, as [`word`](Self::word) would, and gives the bytes taken.
    pub(super) fn plain_words(&mut self, text: &[u8], line: u64, known: &mut Vocabulary) -> usize {
        let mut taken = 0;
        while self.depth == 0
            && let Some((plain, length)) = known.look_up(&text[taken..])
        {
            match plain {
                PlainWord::Number(number) => {
                    self.begin_movetext(line);
                    self.check_number(number, line);
                }
                PlainWord::Move(written) => {
                    self.play(Some(written), &text[taken..][..length], line)
                }
            }
            taken += length + 1;
            taken += usize::from(text.get(taken) == Some(&b' '));
        }
        taken
    }

    /// Reads the word in the first `length` bytes of `text`. If the game ends there, gives the bytes
    /// taken, which may be more: a result can hold spaces.
    pub(super) fn word(&mut self, text: &[u8], length: usize, line: u64) -> Option<usize> {
        if self.depth > 0 {
            let (_, word) = split_number(&text[..length]);
            match Word::of(word) {
                Word::Move(written) => self.add_to_tree(written::pack(written)),
                Word::NullMove => self.add_to_tree(written::NULL_MOVE),
                Word::Unknown => self.add_to_tree(written::UNREADABLE),
                Word::Annotation | Word::Result(_) => {}
            }
            self.note_mark(word);
            return None;
        }
        if !text[0].is_ascii_alphabetic()
            && let Some(end) = self.result_at(text, 0, line)
        {
            return Some(end);
        }
        let (number, word) = split_number(&text[..length]);
        if let Some(number) = number {
            self.begin_movetext(line);
            self.check_number(number, line);
        }
        if word.is_empty() {
            return None;
        }
        match Word::of(word) {
            Word::Move(written) => self.play(Some(written), word, line),
            Word::NullMove => self.play(None, word, line),
            Word::Annotation => {}
            Word::Result(outcome) => {
                self.marker = outcome.map(|outcome| (outcome, line));
                return Some(length);
            }
            Word::Unknown => {
                // The space before the result may be missing, as in `Nc61-0`.
                for split in 2..word.len().min(LONGEST_MOVE) {
                    if let Word::Move(written) = Word::of(&word[..split])
                        && let Some(end) = self.result_at(text, length - word.len() + split, line)
                    {
                        self.play(Some(written), &word[..split], line);
                        return Some(end);
                    }
                }
                if self.after_blank_line {
                    self.begin_movetext(line);
                }
                if self.fault.is_none() {
                    self.fail(line, MoveError::Unreadable(excerpt(word)));
                }
            }
        }
        self.note_mark(word);
        None
    }

    /// The game that was read, or `None` if there was nothing but comments and stray end markers.
    pub(super) fn finish(mut self) -> Option<Result<Game, BadGame>> {
        if self.depth > 0 {
            self.fail(
                self.variation_line,
                "a variation opens here with `(` and never closes",
            );
        }
        let line = self.first_line?;
        self.begin_movetext(line);
        if let (Some(tagged), Some((marked, line))) = (self.tagged, self.marker)
            && tagged != marked
        {
            self.fail(
                line,
                "the result after the moves contradicts the Result tag",
            );
        }
        let outcome = self.tagged.or(self.marker.map(|(marked, _)| marked));
        let Draft {
            fault,
            tags,
            start,
            chess960,
            moves,
            scores,
            has_null_move,
            written,
            tree,
            first_clock,
            ..
        } = self;
        Some(fault.map_or(
            Ok(Game {
                line,
                tags,
                start,
                chess960,
                moves,
                scores,
                has_null_move,
                written,
                tree,
                first_clock,
                outcome,
            }),
            Err,
        ))
    }

    /// Takes the result that begins at `start`, if one does, and gives its end.
    fn result_at(&mut self, text: &[u8], start: usize, line: u64) -> Option<usize> {
        let (outcome, length) = result::leading(&text[start..])?;
        self.marker = Some((outcome, line));
        Some(start + length)
    }

    fn note_mark(&mut self, word: &[u8]) {
        if marks_a_mistake(word) {
            self.begun_tree().push(written::MISTAKE);
        }
    }

    fn begun_tree(&mut self) -> &mut WrittenMoves {
        self.tree.get_or_insert_with(|| self.written.clone())
    }

    fn add_to_tree(&mut self, code: u32) {
        for tree in self.tree.iter_mut() {
            tree.push(code);
        }
    }

    fn begin_movetext(&mut self, line: u64) {
        if !self.in_movetext {
            self.in_movetext = true;
            let first_line = *self.first_line.get_or_insert(line);
            if let Err(reason) = self.set_up() {
                self.fail(first_line, reason);
            }
        }
    }

    fn set_up(&mut self) -> Result<(), String> {
        if let Some(variant) = self.tags.get("Variant") {
            match variant
                .to_ascii_lowercase()
                .replace([' ', '-', '_'], "")
                .as_str()
            {
                "" | "?" | "standard" | "chess" | "normal" | "classical" | "fromposition" => {}
                "chess960" | "960" | "frc" | "dfrc" | "fischerandom" | "fischerrandom" => {
                    self.chess960 = true
                }
                _ => {
                    let variant = excerpt(variant.as_bytes());
                    return Err(format!(
                        "the variant `{variant}` is neither chess nor Chess960"
                    ));
                }
            }
        }
        match self.tags.get("FEN").filter(|fen| !fen.is_empty()) {
            Some(fen) => self.start = parse_fen(fen).map_err(|error| error.to_string())?,
            None if self.tags.get("SetUp") == Some("1") => {
                return Err("the game has a SetUp tag but no FEN tag".into());
            }
            None => {}
        }
        self.chess960 |= self.start.castles().mode() == CastlingMode::Chess960;
        self.position = self.start.clone();
        Ok(())
    }

    /// A mistyped number is harmless. One is refused only where it shows that text has gone missing.
    fn check_number(&mut self, number: u32, line: u64) {
        let completed = (self.plies + usize::from(self.start.turn().is_black())) / 2;
        match self.numbered.replace((number, completed)) {
            None if number > 1 && self.plies == 0 && self.tags.get("FEN").is_none() => {
                self.fail(
                    line,
                    format_args!("the game starts at move {number} but has no FEN tag"),
                );
            }
            Some((last, then))
                if u64::from(number) != u64::from(last) + (completed - then) as u64 =>
            {
                if self.may_have_lost_moves {
                    self.fail(
                        line,
                        format_args!(
                            "moves are missing before move {number}: a comment lacks its `}}`"
                        ),
                    );
                } else if number == 1 {
                    self.fail(
                        line,
                        "move 1 comes again: the game before it lacks a result",
                    );
                }
            }
            _ => {}
        }
    }

    fn play(&mut self, written: Option<Written>, word: &[u8], line: u64) {
        self.begin_movetext(line);
        self.plies += 1;
        if self.plies > MAX_PLIES {
            self.fail(
                line,
                format_args!("the game is longer than the limit of {MAX_PLIES} plies"),
            );
        }
        self.has_null_move |= written.is_none();
        let code = written.map_or(written::NULL_MOVE, written::pack);
        self.written.push(code);
        self.add_to_tree(code);
        if let Some(written) = written
            && self.plies <= self.ply_cap
            && self.fault.is_none()
            && !self.has_null_move
        {
            match written.resolve(&self.position, word) {
                Ok(played) => {
                    self.position.play_unchecked(played);
                    self.moves.push(played);
                }
                Err(error) => self.fail(line, error),
            }
        }
    }
}

/// `?` and `??`, alone or at the end of a move, and their NAGs. `?!` and `!?` are no mistakes.
fn marks_a_mistake(mut word: &[u8]) -> bool {
    while let [rest @ .., b'+' | b'#' | b'-' | b'=' | b'/'] = word {
        word = rest;
    }
    match word {
        [.., b'!', b'?'] => false,
        [.., b'?'] | b"$2" | b"$4" => true,
        _ => word.ends_with("⁇".as_bytes()),
    }
}

/// The whole seconds of `[%clk 1:30:25]`.
fn clock_in(comment: &[u8]) -> Option<u32> {
    const COMMAND: &[u8] = b"%clk";
    let start = memchr::memmem::find(comment, COMMAND)? + COMMAND.len();
    let clock = comment[start..].split(|byte| b"].".contains(byte)).next()?;
    let mut seconds: u32 = 0;
    for part in str::from_utf8(clock).ok()?.trim().split(':') {
        seconds = seconds.checked_mul(60)?.checked_add(part.parse().ok()?)?;
    }
    Some(seconds)
}
