//! Files of any size, made as they are sent.

use std::{
    io::{self, BufWriter, Write},
    sync::Arc,
    time::Duration,
};

use evobook_book_store::{
    StoreError, backup,
    export::{self, ExportError, Format},
};
use evobook_game::Hash;
use evobook_proto::CHUNK_BYTES;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::{Service, Visitor};
use crate::api::{ApiError, BookFormat, Download, MAX_BLOB_BYTES, Role};

/// Each one holds a thread and reads a whole book or campaign.
static PUBLIC_DOWNLOADS: Semaphore = Semaphore::const_new(8);
/// A reader that takes nothing for this long is cut off.
const READER_PATIENCE: Duration = Duration::from_secs(120);

pub type Chunks = ReceiverStream<Result<Vec<u8>, ApiError>>;

impl Service {
    pub async fn download(
        self: &Arc<Self>,
        visitor: &Visitor,
        download: Download,
    ) -> Result<Chunks, ApiError> {
        self.allow_reading(visitor)?;
        let place = match visitor.with_role(Role::Author) {
            Ok(_) => None,
            Err(_) => Some(
                PUBLIC_DOWNLOADS
                    .try_acquire()
                    .map_err(|_| ApiError::Limited("8 downloads are under way: try again later".into()))?,
            ),
        };
        Ok(match download {
            Download::Games(id) => {
                self.campaign(Some(id))?;
                self.stream(place, move |service, out| service.write_games(id, out))
            }
            Download::Book { book, format, variety } => {
                let summary = self.read(move |service| service.summary(&book)).await?;
                let format = match format {
                    BookFormat::Polyglot => Format::Polyglot,
                    BookFormat::Pgn => Format::Pgn,
                    BookFormat::Epd => Format::Epd,
                };
                self.stream(place, move |service, out| {
                    Ok(export::write(&service.view(&summary, variety)?, format, out).map(drop)?)
                })
            }
            Download::Backup => {
                visitor.with_role(Role::Admin)?;
                let quiet = self.maintenance.clone().lock_owned().await;
                let last = self
                    .driver
                    .run(|cluster| Ok(cluster.checkpoint().map(|()| cluster.records.checkpoint.cursor)?))
                    .await?;
                self.stream(quiet, move |service, out| Ok(backup::write(service.store(), last, out)?))
            }
        })
    }

    /// Read piece by piece, or else a thousand workers
    /// fetching one network would each hold a copy here.
    pub async fn blob(self: &Arc<Self>, hash: Hash) -> Result<Chunks, ApiError> {
        let (service, (chunks, receiver)) = (self.clone(), mpsc::channel(1));
        let read = async move |from| {
            service.read(move |service| service.store().blob_part(hash, from, CHUNK_BYTES)).await
        };
        let (mut part, mut next) =
            read(0).await?.ok_or_else(|| ApiError::NotFound(format!("there is no blob {hash}")))?;
        tokio::spawn(async move {
            while chunks.send(Ok(part)).await.is_ok() {
                match read(next).await {
                    Ok(Some(more)) => (part, next) = more,
                    Ok(None) => return,
                    Err(error) => return drop(chunks.send(Err(error.into())).await),
                }
            }
        });
        Ok(ReceiverStream::new(receiver))
    }

    pub fn pin_book(&self, name: &str, variety: Option<f64>) -> Result<Hash, ApiError> {
        let (summary, mut polyglot) = (self.summary(name)?, Vec::new());
        export::write(&self.view(&summary, variety)?, Format::Polyglot, &mut polyglot)?;
        match polyglot.len() {
            0 => Err(ApiError::Invalid(format!(
                "the book {} has no moves yet: run `evobook evolve` or `evobook book import`",
                summary.name
            ))),
            1..=MAX_BLOB_BYTES => self.put_blob(&polyglot),
            _ => Err(ApiError::Invalid(format!(
                "the book {} is over the 64 MiB that a job may use",
                summary.name
            ))),
        }
    }

    /// `held` is dropped when the file is done.
    fn stream(
        self: &Arc<Self>,
        held: impl Send + 'static,
        write: impl FnOnce(&Service, &mut BufWriter<ChunkSender>) -> Result<(), ApiError> + Send + 'static,
    ) -> Chunks {
        let (service, (chunks, receiver)) = (self.clone(), mpsc::channel(4));
        tokio::task::spawn_blocking(move || {
            let mut out = BufWriter::with_capacity(CHUNK_BYTES, ChunkSender(chunks.clone()));
            let result =
                write(&service, &mut out).and_then(|()| Ok(out.flush().map_err(StoreError::from)?));
            drop((held, out.into_parts()));
            if let Err(error) = result {
                // However late the reader comes for it, a file cut short must not look whole.
                tokio::spawn(async move { chunks.send(Err(error)).await });
            }
        });
        ReceiverStream::new(receiver)
    }
}

struct ChunkSender(mpsc::Sender<Result<Vec<u8>, ApiError>>);

impl Write for ChunkSender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        let sending = self.0.send_timeout(Ok(chunk.to_vec()), READER_PATIENCE);
        tokio::runtime::Handle::current()
            .block_on(sending)
            .map_err(|_| io::Error::other("the reader has gone"))?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl From<ExportError> for ApiError {
    fn from(error: ExportError) -> ApiError {
        match error {
            ExportError::Store(error) => error.into(),
            other => ApiError::Unavailable(other.to_string()),
        }
    }
}
