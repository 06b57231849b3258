//! The one opener of users' chess files. Compression is known by content, so that a pipe or a renamed
//! file reads the same.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use zip::ZipArchive;

use crate::notation::excerpt;

/// Real games shrink about tenfold, and a zip bomb a thousandfold.
const MAX_GROWTH: u64 = 500;
/// This many bytes may come out of a file, however small it is.
const FREE_BYTES: u64 = 16 << 20;
const OTHER_PACKINGS: [&[u8]; 4] = [b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"];
const CHESS_EXTENSIONS: [&str; 4] = ["pgn", "epd", "fen", "bin"];

/// Counts the bytes read from a packed file.
struct Packed<R>(R, Arc<AtomicU64>);

/// Fails once it has given far more than was read from the packed file.
struct Bounded<R> {
    content: R,
    packed: Arc<AtomicU64>,
    given: u64,
}

/// The content of a zstd, gzip or zip file, and any other file as it is. A web page is refused.
pub fn unpacked<'a>(
    name: &str,
    file: impl Read + Send + 'a,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let packed = Arc::new(AtomicU64::new(0));
    let (head, file) = peek(Packed(file, packed.clone()))?;
    let content: Box<dyn Read + Send> = match head[..] {
        _ if is_web_page(&head) => {
            return Err(invalid(
                "this is a web page: download the file itself, not the page that shows it",
            ));
        }
        // A Polyglot book starts with a hash, which can look like any short signature.
        _ if extension(name) == "bin" => Box::new(file),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::new(file)?)
        }
        [0x1f, 0x8b, 0x08, ..] => {
            Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(file)))
        }
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Box::new(unzipped(file)?),
        _ if OTHER_PACKINGS
            .iter()
            .any(|signature| head.starts_with(signature)) =>
        {
            return Err(invalid(
                "only .gz, .zst and .zip are unpacked: unpack this file first",
            ));
        }
        _ => Box::new(file),
    };
    Ok(Box::new(Bounded {
        content,
        packed,
        given: 0,
    }))
}

/// A name's extension in lower case, without that of its compression: `epd` for `UHO.epd.zip`.
pub fn inner_extension(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((stem, _)) if matches!(&*extension(name), "gz" | "zst" | "zip") => extension(stem),
        _ => extension(name),
    }
}

/// The first bytes of a stream, and the whole stream.
pub fn peek<R: Read>(mut stream: R) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut head = Vec::new();
    stream.by_ref().take(4096).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

/// A zip's index is at its end, so a stream goes through temporary files.
fn unzipped(mut file: impl Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    let packed = Arc::new(AtomicU64::new(io::copy(&mut file, &mut copy)?));
    let unreadable = |error| invalid(format!("cannot unpack this zip file: {error}"));
    let mut archive = ZipArchive::new(BufReader::new(copy)).map_err(unreadable)?;
    let members = members(archive.file_names().map(String::from).collect())?;
    let mut whole = tempfile::tempfile()?;
    let mut given = 0;
    for (place, name) in members.iter().enumerate() {
        // The file before may lack its last line end.
        let gap: &[u8] = if place > 0 { b"\n" } else { b"" };
        let content = gap.chain(archive.by_name(name).map_err(unreadable)?);
        given += io::copy(
            &mut Bounded {
                content,
                packed: packed.clone(),
                given,
            },
            &mut whole,
        )?;
    }
    whole.rewind()?;
    Ok(whole)
}

/// What to read of a zip: its only file, its only chess file, or several texts of one kind.
fn members(mut names: Vec<String>) -> io::Result<Vec<String>> {
    // Folders, and what macOS adds to every archive.
    names.retain(|name| {
        name.rsplit('/')
            .next()
            .is_some_and(|last| !last.is_empty() && !last.starts_with('.'))
    });
    let is_chess = |name: &String| CHESS_EXTENSIONS.contains(&&*extension(name));
    if names.iter().any(is_chess) {
        names.retain(is_chess);
    }
    let Some(first) = names.first() else {
        return Err(invalid("this zip file is empty"));
    };
    let kind = extension(first);
    let can_be_joined =
        is_chess(first) && kind != "bin" && names.iter().all(|name| extension(name) == kind);
    if names.len() > 1 && !can_be_joined {
        let listed = excerpt(names.join(", ").as_bytes());
        return Err(invalid(format!(
            "this zip holds several files ({listed}): unpack it and name one"
        )));
    }
    Ok(names)
}

fn is_web_page(head: &[u8]) -> bool {
    let text = head
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(head)
        .trim_ascii_start()
        .to_ascii_lowercase();
    ["<!doctype", "<html", "<head>", "<!--", "<?xml"]
        .iter()
        .any(|start| text.starts_with(start.as_bytes()))
}

fn extension(name: &str) -> String {
    Path::new(name)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}

impl<R: Read> Read for Packed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        self.given += length as u64;
        if self.given > FREE_BYTES.max(self.packed.load(Relaxed).saturating_mul(MAX_GROWTH)) {
            return Err(invalid(format!(
                "it unpacks to over {MAX_GROWTH} times its size, which is the limit: if that is right, unpack it first"
            )));
        }
        Ok(length)
    }
}
