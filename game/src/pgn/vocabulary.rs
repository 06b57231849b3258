//! The plain words of move text. A file has only some thousand different ones, and to look one up is several times
//! quicker than to read it.

use crate::notation::word::{Written, split_number};

const SLOT_BITS: u32 = 13;

#[derive(Clone, Copy)]
pub(super) enum PlainWord {
    /// A move number with one dot.
    Number(u32),
    /// A move without a mark.
    Move(Written),
}

/// The latest words, each under its bytes with the space or the dot that ended it. None for a word that is not plain.
pub(super) struct Vocabulary(Vec<(u64, Option<PlainWord>)>);

impl Vocabulary {
    pub(super) fn new() -> Vocabulary {
        Vocabulary(vec![(0, None); 1 << SLOT_BITS])
    }

    /// The plain word with which `text` begins, and its length without its end. None also for a long word, and near
    /// the end of the text.
    pub(super) fn look_up(&mut self, text: &[u8]) -> Option<(PlainWord, usize)> {
        let bytes = u64::from_le_bytes(*text.first_chunk()?);
        let ends = mark_first(bytes, b' ') | mark_first(bytes, b'.');
        let length = ends.trailing_zeros() as usize / 8;
        let word = text.get(..=length).filter(|_| ends != 0)?;
        let key = bytes & (ends ^ (ends - 1));
        let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(mixed >> (64 - SLOT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, PlainWord::of(word));
        }
        // A word may go on after a dot, as `0.5-0.5` does.
        let next = *text.get(length + 1)?;
        let is_whole = word[length] == b' ' || next == b' ' || next.is_ascii_alphabetic();
        Some((slot.1.filter(|_| is_whole)?, length))
    }
}

impl PlainWord {
    fn of(ended_word: &[u8]) -> Option<PlainWord> {
        match ended_word {
            [b'0'..=b'9', .., b'.'] => match split_number(ended_word) {
                (number, []) => number.map(PlainWord::Number),
                _ => None,
            },
            [word @ .., b' '] if word.first()?.is_ascii_alphabetic() && !word.contains(&b'?') => {
                Written::parse(word).map(PlainWord::Move)
            }
            _ => None,
        }
    }
}

/// Sets the highest bit of the first byte that is `wanted`, and none below it.
fn mark_first(bytes: u64, wanted: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x01; 8]);
    const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);
    let differences = bytes ^ u64::from_le_bytes([wanted; 8]);
    differences.wrapping_sub(LOW_BITS) & !differences & HIGH_BITS
}
