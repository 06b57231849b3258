//! A commit's submodules. Their URLs are the repository's word, and git runs as the worker's owner, so each is
//! judged before it is fetched.

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use evobook_game::job::TaskFailure;
use evobook_proto::source_is_allowed;

use super::fetch::{Login, ask, check_out};
use crate::error::declined;

const MAX_SUBMODULES: usize = 32;

pub(super) struct Submodules<'a> {
    pub allowed: &'a [String],
    /// The repository is a folder of this machine's, which its owner has named.
    pub is_local: bool,
    pub stop: &'a AtomicBool,
}

impl Submodules<'_> {
    /// Checks out the submodules, and says which are missing and why.
    /// Many builds need only some of them, and can do without one that has test data.
    pub fn check_out(&self, url: &str, folder: &Path) -> Vec<String> {
        let mut missing = Vec::new();
        let mut taken = 0;
        let mut parents = vec![(url.to_owned(), folder.to_owned())];
        while let Some((url, folder)) = parents.pop() {
            for (path, given_url, commit) in self.list(&folder).unwrap_or_default() {
                taken += 1;
                if taken > MAX_SUBMODULES {
                    missing.push(format!(
                        "submodules beyond {MAX_SUBMODULES} are not fetched"
                    ));
                    return missing;
                }
                match self.fetch(&url, &given_url, &path, &commit, &folder) {
                    Ok(child) => parents.push(child),
                    Err(failure) => {
                        missing.push(format!("submodule {path} is missing: {failure:.300}"))
                    }
                }
            }
        }
        missing
    }

    /// The path, URL and commit of each.
    fn list(&self, folder: &Path) -> Result<Vec<(String, String, String)>, TaskFailure> {
        if !folder.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let settings = ask(
            folder,
            &[
                "config",
                "--no-includes",
                "--blob",
                "HEAD:.gitmodules",
                "--list",
            ],
            self.stop,
        )?;
        let entries = ask(
            folder,
            &["-c", "core.quotePath=false", "ls-files", "--stage"],
            self.stop,
        )?;
        let linked = entries.iter().filter_map(|entry| {
            let (commit, path) = entry.strip_prefix("160000 ")?.split_once(" 0\t")?;
            let name = settings
                .iter()
                .find_map(|line| line.strip_suffix(path)?.strip_suffix(".path="))?;
            let url = settings
                .iter()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix(".url="))?;
            Some((path.to_owned(), url.to_owned(), commit.to_owned()))
        });
        Ok(linked.collect())
    }

    fn fetch(
        &self,
        parent: &str,
        given: &str,
        path: &str,
        commit: &str,
        folder: &Path,
    ) -> Result<(String, PathBuf), TaskFailure> {
        // The owner's own copy needs no network, and has commits that were never pushed.
        let copy = Path::new(parent).join(path);
        let has_copy = Path::new(parent).is_absolute() && copy.join(".git").exists();
        let url = if has_copy {
            copy.display().to_string()
        } else {
            resolved(parent, given)
        };
        let login = match () {
            () if has_copy || source_is_allowed(self.allowed, &url) => Login::Owner,
            () if https_host(&url)
                .is_some_and(|host| self.is_local || https_host(parent) == Some(host)) =>
            {
                Login::None
            }
            () => return Err(declined(format!("it needs --allow-source for {url}"))),
        };
        check_out(&url, commit, &folder.join(path), login, self.stop)?;
        Ok((url, folder.join(path)))
    }
}

/// A URL that begins with `./` or `../` is relative to its parent's.
fn resolved(parent: &str, url: &str) -> String {
    match (url.strip_prefix("./"), url.strip_prefix("../")) {
        (Some(rest), _) if !rest.starts_with('.') => {
            format!("{}/{rest}", parent.trim_end_matches('/'))
        }
        (Some(rest), _) => resolved(parent, rest),
        (_, Some(rest)) => {
            let above = parent
                .trim_end_matches('/')
                .rsplit_once('/')
                .map_or("", |(above, _)| above);
            resolved(
                above,
                &if rest.starts_with("../") {
                    rest.to_owned()
                } else {
                    format!("./{rest}")
                },
            )
        }
        _ => url.to_owned(),
    }
}

fn https_host(url: &str) -> Option<&str> {
    url.strip_prefix("https://")?.split('/').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_url_starts_from_its_parent() {
        for (given, expected) in [
            ("../lib.git", "https://git.test/ann/lib.git"),
            ("../../bob/lib", "https://git.test/bob/lib"),
            ("./lib", "https://git.test/ann/engine/lib"),
            ("https://other.test/lib", "https://other.test/lib"),
        ] {
            assert_eq!(resolved("https://git.test/ann/engine", given), expected);
        }
    }
}
