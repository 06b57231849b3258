//! Files of any size, sent piece by piece.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use evobook_api::{FileList, NamedFile, request};
use evobook_book_store::PIECE_BYTES;
use evobook_campaigns::{engine_text::EngineText, parts::Settings};
use evobook_game::{Hash, notation::nearest};
use evobook_proto::MAX_BLOB_BYTES;
use indicatif::HumanBytes;
use sha2::{Digest, Sha256};

use super::Client;
use crate::output::{
    Progress,
    files::{self, expand_home},
};

pub fn check_size(name: &str, bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_BLOB_BYTES,
        "{name} is too large: the limit is {} GiB",
        MAX_BLOB_BYTES >> 30
    );
    Ok(())
}

impl Client {
    pub async fn put_path(&mut self, path: &Path) -> Result<Hash> {
        let name = path.display().to_string();
        let mut file = files::open(path)?;
        if !file.metadata()?.is_file() {
            let mut copy = self.scratch_file()?;
            io::copy(&mut file.take(MAX_BLOB_BYTES + 1), &mut copy)
                .with_context(|| format!("cannot read {name}"))?;
            file = copy;
        }
        self.put_file(&name, file).await
    }

    /// Sends only the pieces that the coordinator lacks.
    pub async fn put_file(&mut self, name: &str, file: File) -> Result<Hash> {
        let bytes = file.metadata()?.len();
        check_size(name, bytes)?;
        let piece = |index: usize| {
            let mut content = Vec::with_capacity(PIECE_BYTES);
            let read = (&file)
                .seek(SeekFrom::Start((index * PIECE_BYTES) as u64))
                .and_then(|_| (&file).take(PIECE_BYTES as u64).read_to_end(&mut content));
            read.map(|_| content)
                .with_context(|| format!("cannot read {name}"))
        };
        let count = (bytes as usize).div_ceil(PIECE_BYTES);
        if count < 2 {
            return self.put_blob(name, piece(0)?).await;
        }
        let mut whole = Sha256::new();
        let mut pieces = Vec::new();
        let mut progress = Progress::start();
        for index in 0..count {
            let content = piece(index)?;
            whole.update(&content);
            pieces.push(Hash::of(&content));
            progress.set(
                Some(index as f64 / count as f64),
                &format!("Reading {name}"),
            );
        }
        let hash = Hash(whole.finalize().into());
        let mut missing: Vec<Hash> = self
            .call(request::BeginFile {
                hash,
                bytes,
                pieces: pieces.clone(),
            })
            .await?;
        for (index, own) in pieces.iter().enumerate() {
            if missing.contains(own) {
                ensure!(
                    self.put_blob(name, piece(index)?).await? == *own,
                    "{name} changed while it was sent"
                );
                missing.retain(|other| other != own);
                progress.set(
                    Some(index as f64 / count as f64),
                    &format!("Uploading {name}: {}", HumanBytes(bytes)),
                );
            }
        }
        self.call(request::EndFile(hash)).await.map(|()| hash)
    }

    /// The settings of `text`, which may be only those that can change in an engine that is pinned already.
    pub async fn settings(&mut self, text: &EngineText) -> Result<Settings> {
        let EngineText {
            options,
            files,
            time_margin,
            restarts,
            ..
        } = text.clone();
        let own = EngineText {
            options: options.clone(),
            files,
            time_margin,
            restarts,
            ..EngineText::default()
        };
        ensure!(
            own == *text,
            "only options, files, hash=, threads=, timemargin= and restart= can change here"
        );
        let mut files = Vec::new();
        for (option, name) in &text.files {
            files.push((option.clone(), self.file(name).await?));
        }
        Ok(Settings {
            options,
            files,
            time_margin,
            restarts,
        })
    }

    /// The hash of a file that is given by its path, or else by the name that it was uploaded under.
    pub async fn file(&mut self, name: &str) -> Result<Hash> {
        let path = expand_home(name);
        if path.exists() {
            self.put_path(&path).await
        } else {
            Ok(self.named_file(name).await?.hash)
        }
    }

    /// The uploaded file with this name. It is called for a text that is not the path of a file.
    pub async fn named_file(&mut self, name: &str) -> Result<NamedFile> {
        let FileList { files } = self.call(request::ListFiles).await?;
        let advice = if files.is_empty() {
            String::new()
        } else {
            format!("; {}", nearest(name, files.iter().map(|file| &*file.name)))
        };
        let found = files.into_iter().find(|file| file.name == name);
        found.with_context(|| {
            format!(
                "cannot read {name}: there is no such file, here or in `evobook file list`{advice}"
            )
        })
    }

    /// Makes a temporary file in the data folder, since the system's folder for such files may be held in memory.
    pub fn scratch_file(&self) -> Result<File> {
        let folder = self.folder.path();
        self.folder.create()?;
        tempfile::tempfile_in(folder)
            .with_context(|| format!("cannot write in {}", folder.display()))
    }
}
