//! Networks and opening sets: the upload of large ones, and their names.

use std::sync::Arc;

use evobook_api::{ApiError, FileList, NamedFile, Role};
use evobook_book_store::{PIECE_BYTES, Reader, Space, Store, StoredFile, catalog};
use evobook_campaigns::parts::check_identifier;
use evobook_game::{Hash, notation::nearest};
use evobook_proto::MAX_BLOB_BYTES;
use sha2::{Digest, Sha256};

use super::{Leadership, blobs::Blobs, blocking};
use crate::{clock::unix_millis, trust::Caller};

/// The service for files that come in pieces.
/// Its records change on the leader's thread, which also decides what to sweep.
#[derive(Clone)]
pub struct Files {
    pub(super) store: Arc<dyn Store>,
    pub(super) leadership: Leadership,
    pub(super) blobs: Blobs,
}

impl Files {
    /// Begins the upload of a file, and returns the pieces that are missing.
    pub async fn begin(
        &self,
        caller: &Caller,
        hash: Hash,
        bytes: u64,
        pieces: Vec<Hash>,
    ) -> Result<Vec<Hash>, ApiError> {
        if bytes > MAX_BLOB_BYTES {
            return Err(ApiError::Invalid(format!(
                "a file may have at most {} GiB",
                MAX_BLOB_BYTES >> 30
            )));
        } else if pieces.len() < 2 || pieces.len() as u64 != bytes.div_ceil(PIECE_BYTES as u64) {
            return Err(ApiError::invalid("the pieces do not fit the file's size"));
        }
        if caller.role < Role::Author {
            let files = self.clone();
            let submitter = caller.clone();
            let pieces = pieces.clone();
            blocking(move || files.charge(&submitter, hash, &pieces)).await?;
        }
        let store = self.store.clone();
        let file = self.leadership.run(move |_| {
            let file = StoredFile::open(&*store, hash)?.unwrap_or(StoredFile {
                hash,
                bytes,
                pieces,
                is_whole: false,
                begun_at: 0,
            });
            let file = StoredFile {
                begun_at: unix_millis() / 1_000,
                ..file
            };
            catalog::set(&*store, &hash.to_string(), Some(&file))?;
            Ok(file)
        });
        let file = file.await?;
        let store = self.store.clone();
        let if_missing = move |piece| {
            store
                .has_blob(piece)
                .map(|is_there| (!is_there).then_some(piece))
                .transpose()
        };
        Ok(blocking(move || {
            file.pieces
                .into_iter()
                .filter_map(if_missing)
                .collect::<Result<_, _>>()
        })
        .await?)
    }

    /// Checks the pieces to come against the submitter's allowance, so that a file which cannot fit is
    /// refused before any of it is sent.
    fn charge(&self, submitter: &Caller, hash: Hash, pieces: &[Hash]) -> Result<(), ApiError> {
        if self.has(hash)? {
            return Ok(());
        }
        let mut to_come = 0;
        for &piece in pieces {
            if !self.store.has_blob(piece)? {
                to_come += PIECE_BYTES as u64;
            }
        }
        self.blobs.charge(submitter, hash, 0, to_come)
    }

    pub async fn end(&self, hash: Hash) -> Result<(), ApiError> {
        let store = self.store.clone();
        let file = blocking(move || verified(&*store, hash)).await?;
        let store = self.store.clone();
        self.leadership
            .run(move |_| Ok(catalog::set(&*store, &hash.to_string(), Some(&file))?))
            .await
    }

    pub fn has_for(&self, hash: Hash, reader: &super::Reader) -> Result<bool, ApiError> {
        Ok(self.has(hash)? && self.blobs.shows(hash, reader)?)
    }

    fn has(&self, hash: Hash) -> Result<bool, ApiError> {
        Ok(StoredFile::open(&*self.store, hash)?.is_some())
    }

    pub fn list(&self) -> Result<FileList, ApiError> {
        Ok(FileList {
            files: catalog::all(&*self.store)?,
        })
    }

    /// A name keeps its meaning until it is deleted.
    pub async fn name(&self, author: Caller, file: NamedFile) -> Result<NamedFile, ApiError> {
        check_identifier("file", &file.name, "_-.+").map_err(ApiError::Invalid)?;
        let files = self.clone();
        let reader = super::Reader::of(&author);
        if !blocking(move || files.has_for(file.hash, &reader)).await? {
            return Err(ApiError::invalid("the file has not been uploaded"));
        }
        let store = self.store.clone();
        let naming = self.leadership.run(move |_| {
            let stored = StoredFile::open(&*store, file.hash)?.ok_or_else(|| ApiError::invalid("the file has not been uploaded"))?;
            let file = NamedFile { author: author.name, bytes: stored.bytes, ..file };
            match catalog::get::<NamedFile>(&*store, &file.name)? {
                Some(known) if known.hash == file.hash => Ok(known),
                Some(NamedFile { name, .. }) => Err(ApiError::Invalid(format!(
                    "{name} names another file: choose another --name, or first run `evobook file delete {name}`"
                ))),
                None => Ok(catalog::set(&*store, &file.name, Some(&file)).map(|()| file)?),
            }
        });
        naming.await
    }

    pub async fn delete(&self, caller: Caller, name: String) -> Result<FileList, ApiError> {
        let files = self.clone();
        let deletion = self.leadership.run(move |_| {
            let owner = files.find(&name)?.author;
            if caller.role < Role::Admin && caller.name != owner {
                return Err(ApiError::Forbidden(format!("{name} belongs to {owner}")));
            }
            catalog::set::<NamedFile>(&*files.store, &name, None)?;
            files.list()
        });
        deletion.await
    }

    pub fn find(&self, name: &str) -> Result<NamedFile, ApiError> {
        let FileList { files } = self.list()?;
        let advice = || nearest(name, files.iter().map(|file| file.name.as_str()));
        let found = files.iter().find(|file| file.name == name).cloned();
        found.ok_or_else(|| {
            ApiError::NotFound(format!(
                "no uploaded file is named {name:.80?}; {}",
                advice()
            ))
        })
    }
}

fn verified(store: &dyn Reader, hash: Hash) -> Result<StoredFile, ApiError> {
    let wrong = || {
        ApiError::invalid(
            "the pieces that arrived do not make the file: if it changed meanwhile, send it again",
        )
    };
    let file: StoredFile = catalog::get(store, &hash.to_string())?.ok_or_else(wrong)?;
    if file.is_whole {
        return Ok(file);
    }
    let mut hasher = Sha256::new();
    for (offset, piece) in (0..).step_by(PIECE_BYTES).zip(&file.pieces) {
        let length = PIECE_BYTES.min((file.bytes - offset) as usize);
        if store.large_size(Space::Blobs, &piece.0)? != Some(length) {
            return Err(wrong());
        }
        hasher.update(file.read(store, offset, length)?);
    }
    if Hash(hasher.finalize().into()) == hash {
        Ok(StoredFile {
            is_whole: true,
            ..file
        })
    } else {
        Err(wrong())
    }
}
