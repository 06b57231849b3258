//! Games from files, folders and sites.

mod download;
mod sites;
mod upload;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::{Context, Result, bail, ensure};
use evobook_api::{
    Held,
    intake::{Gathered, Intake, News, Portion, Remark},
};
use evobook_book::archive::{FilterText, Importer, KeptGame, Manifest};
use evobook_campaigns::numbers::count;
use sites::Account;
pub use sites::SiteFlags;
pub use upload::upload;

use crate::output::{self, Progress, files};

/// How many skipped games of each file are shown. The others are only counted.
const SKIPS_SHOWN: u64 = 100;

/// The files and accounts to read, as the user has named them. Each file is known to exist.
pub struct Sources {
    names: Vec<String>,
    files: Vec<PathBuf>,
    accounts: Vec<Account>,
    pub filter: FilterText,
}

/// Counts the bytes that pass, for the progress bar.
struct Metered<'a>(Box<dyn Read + Send>, &'a AtomicU64);

impl Sources {
    /// An account's games are its user's, unless the filter names a player.
    pub fn new(typed: &[PathBuf], mut filter: FilterText, sites: &SiteFlags) -> Result<Sources> {
        let mut paths = Vec::new();
        let mut accounts = Vec::new();
        for path in typed {
            match Account::named(&path.to_string_lossy(), sites)? {
                Some(account) => accounts.push(account),
                None if path.is_dir() => {
                    let found = files_in(path)?;
                    ensure!(
                        !found.is_empty(),
                        "the folder {} holds no .pgn file",
                        path.display()
                    );
                    paths.extend(found);
                }
                None => {
                    // The attempt to open it gives the usual message for a missing file.
                    if path != "-" && !path.exists() {
                        files::open(path)?;
                    }
                    paths.push(path.clone());
                }
            }
        }
        if let [first, others @ ..] = &accounts[..] {
            let is_one_player = others
                .iter()
                .all(|other| other.user.eq_ignore_ascii_case(&first.user));
            if filter.player.is_empty() {
                ensure!(
                    is_one_player,
                    "these accounts have different names: import each by itself, or give --player once for each"
                );
                filter.player.clone_from(&first.user);
            }
        }
        let name = |path: &PathBuf| {
            if path == "-" {
                "stdin".into()
            } else {
                files::name(path)
            }
        };
        Ok(Sources {
            names: typed.iter().map(name).collect(),
            files: paths,
            accounts,
            filter,
        })
    }

    /// Fetches what `held` lacks, and reads it all. A failed download is an error, so that it changes nothing.
    pub fn gather(
        self,
        plies: u16,
        counts_duplicates: bool,
        held: Held,
        mut visit: impl FnMut(&KeptGame),
    ) -> Result<Gathered> {
        let filter = self.filter.read_for_import().map_err(anyhow::Error::msg)?;
        let mut manifest = Manifest {
            counts_duplicates,
            ..Manifest::of(self.names.iter().map(|name| &**name), plies, &filter)
        };
        let mut downloads = Vec::new();
        for account in &self.accounts {
            let (file, span) = account
                .fetch(&self.filter, &filter, &held.fetched)
                .with_context(|| format!("cannot fetch {account}"))?;
            match file.metadata()?.len() {
                0 if span.from > 0 => output::note(format!("{account} has no new games.")),
                0 => {
                    bail!(
                        "{account} has no games{}",
                        if filter.since.is_some() {
                            " since then"
                        } else {
                            ""
                        }
                    )
                }
                _ if span.from > 0 => downloads.push((account.to_string(), Portion::Latest, file)),
                _ => downloads.push((account.to_string(), Portion::Whole, file)),
            }
            manifest.fetched.push(span);
        }
        let importer = Importer::new(manifest, filter, held.files)?;
        let mut intake = Intake::new(importer, SKIPS_SHOWN);
        let mut has_unopened_file = false;
        for path in &self.files {
            if path == "-" {
                read(&mut intake, "stdin", Portion::Whole, None, &mut visit)?;
                continue;
            }
            match files::open(path) {
                Ok(file) => read(
                    &mut intake,
                    &path.display().to_string(),
                    Portion::Whole,
                    Some(file),
                    &mut visit,
                )?,
                Err(error) => {
                    output::error(format!("{error:#}"));
                    has_unopened_file = true;
                }
            }
        }
        for (name, portion, file) in downloads {
            read(&mut intake, &name, portion, Some(file), &mut visit)?;
        }
        let mut gathered = intake.finish()?;
        gathered.has_failed |= has_unopened_file;
        Ok(gathered)
    }
}

/// Reads the file into `intake`, or stdin where there is no file.
fn read(
    intake: &mut Intake,
    name: &str,
    portion: Portion,
    file: Option<File>,
    visit: &mut impl FnMut(&KeptGame),
) -> Result<()> {
    let (size, input): (_, Box<dyn Read + Send>) = match file {
        Some(file) => (file.metadata()?.len(), Box::new(file)),
        None => (0, Box::new(io::stdin())),
    };
    let bytes = AtomicU64::new(0);
    let mut progress = Progress::start();
    intake.read(name, portion, Metered(input, &bytes), |news| match news {
        News::Taken(game) => visit(game),
        News::Progress(items) => {
            let share = (size > 0).then(|| bytes.load(Relaxed) as f64 / size as f64);
            progress.set(share, &format!("{name}: {} read", count(items)));
        }
        News::Remark(Remark::Note(text)) => output::note(text),
        News::Remark(Remark::Warning(text)) => output::warn(text),
        News::Remark(Remark::Failure(text)) => output::error(text),
    })?;
    Ok(())
}

/// The PGN files in a folder and below it, plain or packed, by name. Hidden ones are the system's.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        let entry =
            entry.with_context(|| format!("cannot read the folder {}", folder.display()))?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.file_type().is_file()
            && [".pgn", ".pgn.zst", ".pgn.gz", ".zip"]
                .iter()
                .any(|end| name.ends_with(end))
        {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
