//! Opens a file to import: undoes its compression, tells its format, and hashes its content.

use std::io::{self, Read};

use evobook_game::{
    Hash,
    packing::{peek, unpacked},
    polyglot::Book,
};
use sha2::{Digest, Sha256};

use super::row::Kind;

/// A file's decompressed content, hashed as it is read.
pub struct Input<'a> {
    pub kind: Kind,
    content: Box<dyn Read + 'a>,
    hasher: Sha256,
}

impl<'a> Input<'a> {
    pub fn open(name: &str, file: impl Read + 'a) -> io::Result<Input<'a>> {
        let name = name.to_ascii_lowercase();
        // A Polyglot book starts with a hash, which can look like any signature.
        let content = if name.ends_with(".bin") { Box::new(file) } else { unpacked(file)? };
        let (head, content) = peek(content)?;
        let name = name.trim_end_matches(".zst").trim_end_matches(".gz");
        Ok(Input { kind: kind_of(name, &head)?, content: Box::new(content), hasher: Sha256::new() })
    }

    /// The hash of what has been read.
    pub fn into_hash(self) -> Hash {
        Hash(self.hasher.finalize().into())
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

fn kind_of(name: &str, head: &[u8]) -> io::Result<Kind> {
    const OTHER_PACKINGS: [&[u8]; 5] = [b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"];
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    let is_text = !head.contains(&0) || head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    let has_entries = || Book::from_bytes(head).is_ok_and(|book| !book.entries().is_empty());
    if name.ends_with(".bin") || (!is_text && has_entries()) {
        Ok(Kind::Weights)
    } else if OTHER_PACKINGS.iter().any(|signature| head.starts_with(signature)) {
        refuse("only .zst and .gz are unpacked: unpack this file first, or pipe its content to `-`")
    } else if is_text || head.starts_with(b"[Event") {
        Ok(Kind::Games)
    } else {
        refuse("this is neither PGN text nor a Polyglot book")
    }
}
