//! An author's own clone, as a command asks it about branches. All of it blocks.

use std::{path::Path, sync::atomic::AtomicBool};

use evobook_game::job::TaskFailure;

use super::fetch::{ask, is_commit};

/// The ref that keeps the fetched commit, so that none of the author's branches moves.
const FETCHED_BASE: &str = "refs/evobook/base";

#[derive(Clone, Copy)]
pub struct WorkingCopy<'a>(pub &'a Path);

pub struct Remote {
    pub name: String,
    pub url: String,
}

impl WorkingCopy<'_> {
    pub fn commit(self, reference: &str) -> Option<String> {
        let revision = format!("{reference}^{{commit}}");
        let lines = self.ask(&["rev-parse", "--verify", "--end-of-options", &revision]);
        lines.ok()?.into_iter().find(|line| is_commit(line))
    }

    /// Gives the commit at which the branch now stands there.
    pub fn fetch_base(self, url: &str, branch: &str) -> Result<Option<String>, TaskFailure> {
        let refspec = format!("+{branch}:{FETCHED_BASE}");
        let quietly = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        self.ask(&[&quietly[..], &["--", url, &refspec]].concat())?;
        Ok(self.commit(FETCHED_BASE))
    }

    /// How many commits of `other` are not in `own`. None if either is unknown here.
    pub fn commits_lacking(self, own: &str, other: &str) -> Option<u64> {
        let range = format!("{own}..{other}");
        let lines = self.ask(&["rev-list", "--count", "--end-of-options", &range]);
        lines.ok()?.last()?.parse().ok()
    }

    pub fn share_history(self, one: &str, other: &str) -> bool {
        self.ask(&["merge-base", "--end-of-options", one, other])
            .is_ok()
    }

    pub fn remotes(self) -> Vec<Remote> {
        let settings = self.ask(&["config", "--get-regexp", r"^remote\..*\.url$"]);
        let remote = |line: String| {
            let (name, url) = line.strip_prefix("remote.")?.split_once(".url ")?;
            Some(Remote {
                name: name.to_owned(),
                url: self.plain_url(url),
            })
        };
        Vec::from_iter(settings.unwrap_or_default().into_iter().filter_map(remote))
    }

    /// Whether a branch of the remote had this commit at the last push or fetch.
    pub fn has_pushed(self, remote: &Remote, commit: &str) -> bool {
        let contains = format!("--contains={commit}");
        let branches = format!("refs/remotes/{}/", remote.name);
        let found = self.ask(&["for-each-ref", "--count=1", &contains, &branches]);
        found.is_ok_and(|lines| !lines.is_empty())
    }

    /// Whether a commit of `other` that `own` lacks has changed the file.
    pub fn lacks_a_change_to(self, file: &str, own: &str, other: &str) -> bool {
        let range = format!("{own}..{other}");
        let found = self.ask(&[
            "rev-list",
            "--max-count=1",
            "--end-of-options",
            &range,
            "--",
            file,
        ]);
        found.is_ok_and(|lines| lines.iter().any(|line| is_commit(line)))
    }

    /// git keeps a folder's path as it was typed, but workers take only a whole one without `..`.
    pub(super) fn plain_url(self, url: &str) -> String {
        let is_plain = Path::new(url).is_absolute() && !url.contains("..");
        match self.0.join(url).canonicalize() {
            Ok(folder) if !is_plain => folder.display().to_string(),
            _ => url.to_owned(),
        }
    }

    pub fn changed_files(self, before: &str, after: &str) -> Result<Vec<String>, TaskFailure> {
        self.ask(&[
            "diff-tree",
            "-r",
            "--name-only",
            "--end-of-options",
            before,
            after,
        ])
    }

    fn ask(self, arguments: &[&str]) -> Result<Vec<String>, TaskFailure> {
        ask(self.0, arguments, &AtomicBool::new(false))
    }
}
