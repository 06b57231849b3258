use evobook_game::job::TaskResult;
use evobook_proto::printable;

use super::Log;

/// What follows this many bytes of a line is dropped.
const MAX_LINE: usize = 64 << 10;

/// Cuts a stream into lines, in bounded memory.
#[derive(Default)]
pub(super) struct Lines {
    bytes: Vec<u8>,
    start: usize,
    /// No line ends between `start` and here.
    searched: usize,
}

/// The last lines of a conversation.
#[derive(Default)]
pub(super) struct Transcript {
    text: Vec<u8>,
    /// The log that gets every line, and the process id to write them under.
    pub log: Option<(Log, u32)>,
}

impl Lines {
    /// Nothing is pushed at the end of the stream, which ends its last line.
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.start);
        (self.start, self.searched) = (0, self.searched - self.start);
        let is_ending = bytes.is_empty() && self.bytes.last().is_some_and(|&last| last != b'\n');
        self.bytes.extend(if is_ending { b"\n" } else { bytes });
    }

    pub fn next(&mut self) -> Option<&[u8]> {
        let Some(length) = memchr::memchr(b'\n', &self.bytes[self.searched..]) else {
            self.bytes.truncate(self.start + MAX_LINE);
            self.searched = self.bytes.len();
            return None;
        };
        let line = self.start..(self.searched + length).min(self.start + MAX_LINE);
        self.start = self.searched + length + 1;
        self.searched = self.start;
        Some(self.bytes[line].trim_ascii_end())
    }
}

impl Transcript {
    pub fn record(&mut self, mark: &str, line: &[u8]) {
        if let Some((log, process)) = &self.log {
            log.record(*process, mark, line);
        }
        if self.text.len() > 4 * TaskResult::MAX_TRANSCRIPT {
            self.text
                .drain(..self.text.len() - TaskResult::MAX_TRANSCRIPT);
        }
        self.text.extend_from_slice(mark.as_bytes());
        self.text.extend_from_slice(&line[..line.len().min(2_000)]);
        self.text.push(b'\n');
    }

    pub fn tail(&self, max_bytes: usize) -> String {
        let text = String::from_utf8_lossy(&self.text);
        let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..];
        let whole_lines = tail
            .split_once('\n')
            .filter(|_| tail.len() < text.len())
            .map_or(tail, |cut| cut.1);
        printable(whole_lines.trim_end(), max_bytes)
    }
}

#[cfg(test)]
mod tests {
    use evobook_game::Rng;

    use super::*;

    #[test]
    fn lines_are_the_same_however_the_stream_is_cut_and_memory_is_bounded() {
        let stream = format!("one\r\n\n{}\ntwo  \nlast", "x".repeat(5 * MAX_LINE));
        let expected =
            ["one", "", &"x".repeat(MAX_LINE), "two", "last"].map(|line| line.as_bytes().to_vec());
        for seed in 0..20 {
            let mut lines = Lines::default();
            let mut found = Vec::new();
            for piece in stream
                .as_bytes()
                .chunks(1 + Rng::new(seed).below(1 << (seed % 14)) as usize)
                .chain([&[][..]])
            {
                lines.push(piece);
                while let Some(line) = lines.next() {
                    found.push(line.to_vec());
                }
                assert!(lines.bytes.len() < 2 * MAX_LINE);
            }
            assert!(found == expected, "seed {seed}");
        }
    }

    #[test]
    fn a_transcript_keeps_its_last_whole_lines_and_no_escapes() {
        let mut transcript = Transcript::default();
        for number in 0..100_000 {
            transcript.record("< ", format!("\x1b{number}").as_bytes());
        }
        assert_eq!(transcript.tail(20), "< ?99998\n< ?99999");
        assert!(transcript.text.len() < 5 * TaskResult::MAX_TRANSCRIPT);
    }
}
