//! Opening sets, from a file or a name to the coordinator.

use std::{fs::File, io::BufWriter, path::Path};

use anyhow::{Context, Result, ensure};
use evobook_api::{NamedFile, request};
use evobook_campaigns::{
    numbers::counted,
    parts::{OpeningPacker, OpeningSet},
};
use evobook_game::{Hash, Opening, openings, packing::unpacked};

use super::{Client, upload::check_size};
use crate::output::{
    Progress,
    files::{self, expand_home},
};

/// A set whose JSON would be larger is packed.
const MAX_JSON_BYTES: usize = 8 << 20;

/// A set in the making, in bounded memory.
pub struct SetWriter {
    name: String,
    held: Vec<Opening>,
    bytes: usize,
    packer: Option<OpeningPacker<BufWriter<File>, BufWriter<File>>>,
    file: File,
    scratch: File,
    count: u64,
    chess960: bool,
    progress: Progress,
}

/// Finds an opening set, and says whether it is for Chess960. A local file goes before an uploaded one of that name.
pub async fn opening_set(client: &mut Client, text: &str) -> Result<(OpeningSet, bool)> {
    let path = expand_home(text);
    let file = if path.exists() {
        upload_openings(client, &path).await?
    } else {
        client.named_file(text).await?
    };
    ensure!(
        file.openings.is_some(),
        "{text} was uploaded as a network: give `evobook file upload` the flag --openings"
    );
    Ok((
        OpeningSet {
            name: file.name,
            blob: file.hash,
        },
        file.chess960,
    ))
}

/// A large file that has not changed since its last upload is not read again.
pub async fn upload_openings(client: &mut Client, path: &Path) -> Result<NamedFile> {
    let name = files::name(path);
    let file = files::open(path)?;
    let facts = file.metadata()?;
    check_size(&name, facts.len())?;
    let stamp = format!(
        "{:?} {} {:?}",
        path.canonicalize().ok(),
        facts.len(),
        facts.modified().ok()
    );
    let memo = (facts.len() > MAX_JSON_BYTES as u64)
        .then(|| format!("openings/{}", Hash::of(stamp.as_bytes())));
    if let Some(known) = memo
        .as_ref()
        .and_then(|memo| client.folder().recall::<NamedFile>(memo))
        && client.call(request::HasFile(known.hash)).await?
    {
        return Ok(NamedFile { name, ..known });
    }
    let mut writer = SetWriter::new(client, &name)?;
    for opening in openings::stream(
        &name,
        unpacked(&name, file).with_context(|| format!("cannot read {}", path.display()))?,
    ) {
        writer.add(opening?)?;
    }
    let uploaded = writer.upload(client).await?;
    if let Some(memo) = memo {
        client.folder().remember(&memo, &uploaded)?;
    }
    Ok(uploaded)
}

impl SetWriter {
    pub fn new(client: &Client, name: &str) -> Result<SetWriter> {
        let file = client.scratch_file()?;
        let scratch = client.scratch_file()?;
        let progress = Progress::start();
        Ok(SetWriter {
            name: name.to_owned(),
            held: Vec::new(),
            bytes: 0,
            packer: None,
            file,
            scratch,
            count: 0,
            chess960: false,
            progress,
        })
    }

    pub fn add(&mut self, opening: Opening) -> Result<()> {
        self.count += 1;
        self.chess960 = self.chess960 || opening.chess960;
        self.bytes += 50 + opening.fen.as_ref().map_or(0, String::len) + 6 * opening.moves.len();
        self.held.push(opening);
        if self.bytes > MAX_JSON_BYTES {
            let packer = match &mut self.packer {
                Some(packer) => packer,
                unused => unused.insert(OpeningPacker::new(
                    BufWriter::new(self.file.try_clone()?),
                    self.scratch.try_clone()?,
                )?),
            };
            self.held
                .drain(..)
                .try_for_each(|opening| check_size(&self.name, packer.add(&opening)?))?;
        }
        if self.count.is_multiple_of(1_000) {
            self.progress.set(
                None,
                &format!("Reading {}: {}", self.name, counted(self.count, "opening")),
            );
        }
        Ok(())
    }

    pub async fn upload(self, client: &mut Client) -> Result<NamedFile> {
        let SetWriter {
            name,
            mut held,
            packer,
            file,
            count,
            chess960,
            ..
        } = self;
        let hash = if let Some(packer) = packer {
            packer.finish(chess960)?;
            client.put_file(&name, file).await?
        } else {
            for opening in held.iter_mut() {
                opening.chess960 = chess960;
            }
            client.put_blob(&name, serde_json::to_vec(&held)?).await?
        };
        Ok(NamedFile {
            name,
            hash,
            bytes: 0,
            openings: Some(count),
            chess960,
            author: String::new(),
        })
    }
}
