//! Compressed files, known by their content so that a pipe or a renamed file reads the same.

use std::io::{self, BufReader, Cursor, Read};

/// The content of a zstd or gzip stream, and any other stream as it is.
pub fn unpacked<'a>(stream: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (head, stream) = peek(stream)?;
    Ok(match head[..] {
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::new(stream)?)
        }
        [0x1f, 0x8b, 0x08, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(stream))),
        _ => Box::new(stream),
    })
}

/// The first bytes of a stream, and the whole stream.
pub fn peek<R: Read>(mut stream: R) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut head = Vec::new();
    stream.by_ref().take(4096).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}
