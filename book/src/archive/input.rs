//! Opens a file to import: undoes its compression, tells its format, and hashes its content.

use std::io::{self, Read};

use evobook_game::{
    Hash,
    packing::{inner_extension, peek, unpacked},
    polyglot::Book,
};
use sha2::{Digest, Sha256};

use super::row::Kind;

/// A file's decompressed content, hashed as it is read.
pub struct Input<'a> {
    pub kind: Kind,
    content: Box<dyn Read + Send + 'a>,
    hasher: Sha256,
}

impl<'a> Input<'a> {
    pub fn open(name: &str, file: impl Read + Send + 'a) -> io::Result<Input<'a>> {
        let (head, content) = peek(unpacked(name, file)?)?;
        Ok(Input {
            kind: kind_of(name, &head)?,
            content: Box::new(content),
            hasher: Sha256::new(),
        })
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
    let is_text =
        !head.contains(&0) || head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    let has_entries = || Book::from_bytes(head).is_ok_and(|book| !book.entries().is_empty());
    if inner_extension(name) == "bin" || (!is_text && has_entries()) {
        Ok(Kind::Weights)
    } else if is_text || head.starts_with(b"[Event") {
        Ok(Kind::Games)
    } else {
        Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "this is neither PGN text nor a Polyglot book",
        ))
    }
}
