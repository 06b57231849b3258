//! The plain words of move text. A file has only some thousand different ones, and to look one up is several times
//! quicker than to read it.

use crate::notation::word::{Written, split_number};

const SLOT_BITS: u32 = 12;
const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
const LOW_BITS: u64 = u64::from_le_bytes([0x01; 8]);
const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);

/// A move number, a move without a mark, or both, as in `12.Nf3`.
#[derive(Clone, Copy)]
pub(super) struct PlainWord {
    pub number: Option<u32>,
    /// With its dots.
    pub number_length: usize,
    pub written: Option<Written>,
}

/// The latest words, each under its bytes with the space that ended it. None for a word that is not plain.
pub(super) struct Vocabulary(Vec<(u64, Option<PlainWord>)>);

impl Vocabulary {
    pub(super) fn new() -> Vocabulary {
        Vocabulary(vec![(0, None); 1 << SLOT_BITS])
    }

    /// The plain word with which `text` begins, and its length. None also where it is long, or near the end.
    pub(super) fn look_up(&mut self, text: &[u8]) -> Option<(PlainWord, usize)> {
        let bytes = u64::from_le_bytes(*text.first_chunk()?);
        // The lowest bit that this sets is the highest of the first space.
        let others = bytes ^ SPACES;
        let spaces = others.wrapping_sub(LOW_BITS) & !others & HIGH_BITS;
        if spaces == 0 {
            return None;
        }
        let length = spaces.trailing_zeros() as usize / 8;
        let key = bytes & (spaces ^ (spaces - 1));
        let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(mixed >> (64 - SLOT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, PlainWord::of(&text[..length]));
        }
        Some((slot.1?, length))
    }
}

impl PlainWord {
    fn of(word: &[u8]) -> Option<PlainWord> {
        let (number, rest) = split_number(word);
        let mut written = None;
        if let Some(first) = rest.first() {
            if !first.is_ascii_alphabetic() || rest.contains(&b'?') {
                return None;
            }
            written = Some(Written::parse(rest)?);
        } else if number.is_none() || !word.ends_with(b".") {
            // Without its dot, a number may be the start of a result.
            return None;
        }
        Some(PlainWord {
            number,
            number_length: word.len() - rest.len(),
            written,
        })
    }
}
