//! What a repository says of its commits. All of it blocks.

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use evobook_game::job::{Commit, TaskFailure};
use evobook_proto::printable;
use tempfile::TempDir;

use super::{
    bench::Count,
    fetch::{Login, ask, fetch, is_commit},
    working_copy::WorkingCopy,
};
use crate::error::declined;

/// A repository's own folder, or a temporary one with some of its commits.
struct Repository {
    folder: PathBuf,
    _scratch: Option<TempDir>,
}

impl Repository {
    fn at(url: &str, commits: &[&str], depth: u32) -> Result<Repository, TaskFailure> {
        if Path::new(url).is_absolute() {
            return Ok(Repository {
                folder: url.into(),
                _scratch: None,
            });
        }
        let mut scratch = tempfile::Builder::new();
        // The repository may be a private one.
        #[cfg(unix)]
        scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = scratch
            .tempdir()
            .map_err(|error| declined(format!("no temporary folder: {error}")))?;
        let folder = scratch.path().to_owned();
        // `--filter` would save fetching the files, but over dumb HTTP it makes git start itself without end.
        fetch(
            url,
            commits,
            depth,
            &folder,
            Login::Owner,
            &AtomicBool::new(false),
        )?;
        Ok(Repository {
            folder,
            _scratch: Some(scratch),
        })
    }
}

/// How many of the base's commits a branch lacks. None if git fails, or if they parted too long ago to tell.
pub fn lag_at(url: &str, branch: &str, base: &str) -> Option<u64> {
    const DEPTH: u32 = 100;
    let repository = Repository::at(url, &[branch, base], DEPTH).ok()?;
    let copy = WorkingCopy(&repository.folder);
    copy.commits_lacking(branch, base)
        .filter(|_| copy.share_history(branch, base))
}

/// Describes a commit. The bench count that it gives is the one that workers will check.
pub fn describe_commit(url: &str, id: &str) -> Result<Commit, TaskFailure> {
    let stop = AtomicBool::new(false);
    let repository = Repository::at(url, &[id], 1)?;
    let show = [
        "show",
        "--no-patch",
        "--no-show-signature",
        "--format=tformat:time %ct%n%B",
        "--end-of-options",
        id,
    ];
    let lines = ask(&repository.folder, &show, &stop)?;
    // Warnings may come first.
    let mut lines = lines.iter().map(String::as_str);
    let time = lines
        .by_ref()
        .find_map(|line| line.strip_prefix("time ")?.parse().ok());
    let message: Vec<_> = lines.collect();
    let mut count = Count::default();
    for line in message.iter() {
        count.read_stated(line);
    }
    Ok(Commit {
        id: id.to_owned(),
        branch: String::new(),
        message: printable(message.join("\n").trim(), Commit::MAX_MESSAGE_BYTES),
        bench: count.nodes(),
        time: time.unwrap_or(0),
    })
}

/// The commits from `first` to `last` by first parents, including both.
pub fn commits_between(
    repository: &Path,
    first: &str,
    last: &str,
) -> Result<Vec<String>, TaskFailure> {
    let stop = AtomicBool::new(false);
    let range = format!("{first}..{last}");
    let arguments = [
        "rev-list",
        "--first-parent",
        "--ancestry-path",
        "--reverse",
        "--end-of-options",
        &range,
    ];
    let later = ask(repository, &arguments, &stop)?
        .into_iter()
        .filter(|line| is_commit(line));
    Ok([first.to_owned()].into_iter().chain(later).collect())
}

/// The top of the repository that a folder is in, and the URL of its origin.
pub fn top_and_origin(folder: &Path) -> Option<(PathBuf, Option<String>)> {
    let line = |arguments| ask(folder, arguments, &AtomicBool::new(false)).ok()?.pop();
    let top = PathBuf::from(line(&["rev-parse", "--show-toplevel"])?);
    let origin = line(&["config", "--get", "remote.origin.url"]);
    let origin = origin.map(|url| WorkingCopy(&top).plain_url(&url));
    Some((top, origin))
}
