//! Files that the coordinator makes, saved whole even if it changes meanwhile.

use std::{
    error::Error,
    fmt,
    io::{self, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use evobook_api::{BookFormat, Download, request};
use evobook_game::polyglot;
use serde::Serialize;

use super::{Client, Place, Unreachable, calls::document};
use crate::{
    interrupts::Interrupts,
    output::{
        Progress,
        files::{self, OutputFile, Readers},
    },
};

/// Whoever read stdout has had enough, as `head` does. It is no failure.
#[derive(Debug)]
pub struct StdoutClosed;

#[derive(Serialize)]
pub struct Saved {
    pub file: PathBuf,
    /// The size before any compression.
    pub bytes: u64,
    /// The new name of another file that had this one's.
    pub kept: Option<PathBuf>,
}

/// How a download is written, and what messages call it meanwhile.
#[derive(Clone, Copy)]
struct Writing<'a> {
    name: &'a Path,
    is_compressed: bool,
}

const MAX_RESTARTS: usize = 5;

impl Client {
    /// Downloads a book as it stands. Of a player's book, it takes only that player's moves.
    pub async fn polyglot(&mut self, book: String, variety: Option<f64>) -> Result<polyglot::Book> {
        let download = Download::Book {
            book,
            format: BookFormat::PlayersPolyglot,
            variety,
        };
        let writing = Writing {
            name: Path::new("the book"),
            is_compressed: false,
        };
        let (bytes, _) = self
            .download_anew(&[download], writing, |_| Ok(Vec::new()))
            .await?;
        Ok(polyglot::Book::from_bytes(&bytes)?)
    }

    /// Writes the downloads one after another, compressed if the name ends in `.zst`.
    pub async fn save(
        &mut self,
        downloads: &[Download],
        path: &Path,
        readers: Readers,
    ) -> Result<Saved> {
        Interrupts::listen()?.end_process_at_next();
        self.save_whole(downloads, path, readers)
            .await
            .map_err(|error| {
                let cause = error
                    .root_cause()
                    .downcast_ref::<io::Error>()
                    .map(io::Error::kind);
                let is_stdout = path == "-" || path == "/dev/stdout";
                if is_stdout && cause == Some(io::ErrorKind::BrokenPipe) {
                    StdoutClosed.into()
                } else {
                    error
                }
            })
    }

    /// Downloads into a file without a name, to be read from its start. Games are compressed. Messages call it `what`.
    pub async fn spool(&mut self, download: Download, what: &str) -> Result<std::fs::File> {
        let writing = Writing {
            name: Path::new(what),
            is_compressed: matches!(download, Download::Games(_)),
        };
        let (mut file, _) = self
            .download_anew(&[download], writing, Client::scratch_file)
            .await?;
        file.rewind()?;
        Ok(file)
    }

    async fn save_whole(
        &mut self,
        downloads: &[Download],
        path: &Path,
        readers: Readers,
    ) -> Result<Saved> {
        self.folder.refuse_own_file(path)?;
        let subject = self.subject_of(downloads).await?;
        let is_backup = matches!(downloads, [Download::Backup]);
        let writing = Writing {
            name: path,
            is_compressed: files::extension(path) == "zst" && !is_backup,
        };
        let create = || OutputFile::create(path, readers);
        let (mut file, size);
        if !files::is_stream(path) {
            (file, size) = self.download_anew(downloads, writing, |_| create()).await?;
        } else if self.is_hosted() || self.is_resident() {
            file = create()?;
            size = self.encode(downloads, writing, &mut file).await?;
        } else {
            // The coordinator ends with another command, and a pipe cannot take back what it was given.
            let mut whole;
            (whole, size) = self
                .download_anew(downloads, writing, Client::scratch_file)
                .await?;
            whole.rewind()?;
            file = create()?;
            io::copy(&mut whole, &mut file)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let kept = match subject {
            Some(subject) => self.folder.finish_superseding(file, &subject)?,
            None => file.finish(None)?,
        };
        Ok(Saved {
            kept,
            file: path.to_owned(),
            bytes: size,
        })
    }

    /// A newer export of a book, or backup of a cluster, supersedes the older. Games and networks do not.
    ///
    /// Nor does anything after a removal, of which the older file may hold the only copy.
    async fn subject_of(&mut self, downloads: &[Download]) -> Result<Option<String>> {
        let what = match downloads {
            [Download::Backup] => "a backup".to_owned(),
            [Download::Book { book, .. }] => format!("the book {book}"),
            [Download::Repertoire(query)] => {
                format!("the {} repertoire of {}", query.color, query.book)
            }
            _ => return Ok(None),
        };
        let cluster = match &self.place {
            Place::Remote => {
                let mut urls = self.access.urls.clone();
                urls.sort();
                urls.join(",")
            }
            Place::Attached(address) => format!("{:?}", address.database),
            Place::Hosted(host) => format!("{:?}", host.address().database),
        };
        let folder = self.folder.path().display().to_string();
        let removal = self.call(request::GetLastRemoval).await?;
        Ok(Some(format!(
            "{what} of {cluster} from {folder} since {removal}"
        )))
    }

    /// Starts again, in a new file, when the coordinator goes away in the middle.
    async fn download_anew<File: Write>(
        &mut self,
        downloads: &[Download],
        writing: Writing<'_>,
        create: impl Fn(&Client) -> Result<File>,
    ) -> Result<(File, u64)> {
        let mut restarts = 0;
        loop {
            let mut file = create(self)?;
            match self.encode(downloads, writing, &mut file).await {
                Err(error) if error.is::<CutShort>() && restarts < MAX_RESTARTS => restarts += 1,
                size => return Ok((file, size?)),
            }
        }
    }

    async fn encode(
        &mut self,
        downloads: &[Download],
        writing: Writing<'_>,
        file: &mut impl Write,
    ) -> Result<u64> {
        if !writing.is_compressed {
            return self.download(downloads, writing.name, file).await;
        }
        let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        let size = self.download(downloads, writing.name, &mut encoder).await?;
        encoder.finish()?;
        Ok(size)
    }

    async fn download(
        &mut self,
        downloads: &[Download],
        path: &Path,
        out: &mut impl Write,
    ) -> Result<u64> {
        let mut progress = (path != "-").then(Progress::start);
        let mut size = 0;
        for download in downloads {
            let document = document(download)?;
            let mut chunks = self
                .persist(async |control| control.download(document.clone()).await)
                .await?;
            while let Some(chunk) = chunks
                .message()
                .await
                .map_err(|status| cut_short(self.explain(&status)))?
            {
                out.write_all(&chunk.data)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                size += chunk.data.len() as u64;
                if let Some(progress) = &mut progress {
                    progress.set(
                        None,
                        &format!(
                            "Writing {}: {}",
                            path.display(),
                            indicatif::HumanBytes(size)
                        ),
                    );
                }
            }
        }
        Ok(size)
    }
}

fn cut_short(error: anyhow::Error) -> anyhow::Error {
    if error.is::<Unreachable>() {
        error.context(CutShort)
    } else {
        error
    }
}

#[derive(Debug)]
struct CutShort;

impl fmt::Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the download was cut short")
    }
}

impl fmt::Display for StdoutClosed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stdout is closed")
    }
}

impl Error for StdoutClosed {}
