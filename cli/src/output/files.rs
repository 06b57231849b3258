//! Files that the user names.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, ensure};
use evobook_game::Hash;
use tempfile::NamedTempFile;

use super::earlier_file;

/// The drafts that may exist, for an exit that runs no destructor.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A file that appears whole or not at all. `-` is stdout, and devices and pipes are written in place.
pub enum OutputFile {
    Whole { draft: NamedTempFile, path: PathBuf },
    Stream(Box<dyn Write>),
}

#[derive(Clone, Copy)]
pub enum Readers {
    Anyone,
    Owner,
}

pub fn open(path: &Path) -> Result<File> {
    ensure!(!path.is_dir(), "{} is a folder, not a file", path.display());
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file that the user has named.
pub fn write(path: &Path, readers: Readers, content: &[u8]) -> Result<()> {
    OutputFile::holding(path, readers, content)?.finish(None)?;
    Ok(())
}

/// Writes one of the data folder's own files, in place of what it held.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    match OutputFile::holding(path, Readers::Owner, content)? {
        OutputFile::Whole { draft, path } => {
            sync(&draft, &path)?;
            rename(draft, &path)
        }
        OutputFile::Stream(mut stream) => Ok(stream.flush()?),
    }
}

/// Fails now if writing `path` after a long run would.
pub fn check_writable(path: &Path) -> Result<()> {
    if !is_stream(path) {
        OutputFile::create(path, Readers::Anyone)?;
    }
    Ok(())
}

/// Ends the process at once, and leaves no draft behind.
pub fn exit_without_drafts(status: i32) -> ! {
    // The lock is held to the end, so that no other thread begins a draft.
    let drafts = drafts();
    for draft in drafts.iter() {
        fs::remove_file(draft).ok();
    }
    std::process::exit(status)
}

/// A shell leaves `~` alone after `=` in the middle of a word.
pub fn expand_home(path: &str) -> PathBuf {
    let within_home = path
        .strip_prefix("~/")
        .and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    within_home.unwrap_or_else(|| path.into())
}

pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// The path's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

impl OutputFile {
    pub fn create(path: &Path, readers: Readers) -> Result<OutputFile> {
        let create = || -> Result<OutputFile> {
            if path == "-" {
                return Ok(OutputFile::Stream(Box::new(io::stdout())));
            } else if is_stream(path) {
                return Ok(OutputFile::Stream(Box::new(File::create(path)?)));
            }
            ensure!(
                !path.is_dir() && !path.to_string_lossy().ends_with('/'),
                "it is a folder"
            );
            let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let folder = path
                .parent()
                .filter(|folder| folder.is_dir())
                .context("its folder does not exist")?;
            let mut builder = tempfile::Builder::new();
            if let Readers::Anyone = readers {
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            }
            let mut drafts = drafts();
            let draft = builder
                .prefix(".evobook-")
                .tempfile_in(folder)
                .map_err(|error| io::Error::from(error.kind()))?;
            // A file that its owner has hidden from others stays hidden.
            #[cfg(unix)]
            if let (Readers::Anyone, Ok(earlier)) = (readers, path.metadata()) {
                draft.as_file().set_permissions(earlier.permissions()).ok();
            }
            drafts.retain(|draft| draft.exists());
            drafts.push(draft.path().to_owned());
            Ok(OutputFile::Whole { draft, path })
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn holding(path: &Path, readers: Readers, content: &[u8]) -> Result<OutputFile> {
        let mut file = OutputFile::create(path, readers)?;
        file.write_all(content)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(file)
    }

    /// The file's path, or `None` for a stream.
    pub fn path(&self) -> Option<&Path> {
        match self {
            OutputFile::Whole { path, .. } => Some(path),
            OutputFile::Stream(_) => None,
        }
    }

    /// An earlier file with the `superseded` content is replaced. Gives the new name of one that had to be
    /// [kept](earlier_file).
    pub fn finish(self, superseded: Option<Hash>) -> Result<Option<PathBuf>> {
        match self {
            OutputFile::Whole { draft, path } => {
                sync(&draft, &path)?;
                let kept = earlier_file::make_way(&path, draft.path(), superseded)?;
                rename(draft, &path)?;
                Ok(kept)
            }
            OutputFile::Stream(mut stream) => {
                stream.flush()?;
                Ok(None)
            }
        }
    }
}

fn sync(draft: &NamedTempFile, path: &Path) -> Result<()> {
    let synced = draft.as_file().sync_all();
    synced.with_context(|| format!("cannot write {}", path.display()))
}

fn rename(draft: NamedTempFile, path: &Path) -> Result<()> {
    let renamed = draft.persist(path).map_err(|failure| failure.error);
    renamed.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            OutputFile::Whole { draft, .. } => draft.as_file_mut().write(bytes),
            OutputFile::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            OutputFile::Whole { .. } => Ok(()),
            OutputFile::Stream(stream) => stream.flush(),
        }
    }
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_stream(path: &Path) -> bool {
    path == "-" || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}
