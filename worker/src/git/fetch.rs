//! Git itself. It runs unconfined, as the owner would run it, and runs nothing from the repository.

use std::{path::Path, process::Command, sync::atomic::AtomicBool, time::Duration};

use evobook_game::{
    job::{EngineId, TaskFailure},
    notation::nearest,
};

use super::bench::Count;
use crate::{
    WorkerError,
    error::declined,
    process::{Process, Unfinished},
};

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Whose credentials git may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Login {
    Owner,
    None,
}

/// Pins a branch, tag or commit. A local repository's URL becomes its absolute path, and only there can `reference` be
/// anything else that git understands, such as `HEAD~1`. The call blocks its thread.
pub fn resolve_git(url: &str, reference: &str) -> Result<EngineId, WorkerError> {
    let failed = |cause: &str| WorkerError::Git {
        url: url.to_owned(),
        reference: reference.to_owned(),
        cause: cause.to_owned(),
    };
    let run = |command: &mut Command| {
        let mut lines = Vec::new();
        let ran = Process::run(command, TIME_LIMIT, &AtomicBool::new(false), |line| {
            lines.push(line.to_owned())
        });
        ran.map(|()| lines)
            .map_err(|unfinished| failed(&unfinished.into_failure("git", git_failure).reason))
    };
    let folder = Path::new(url)
        .canonicalize()
        .ok()
        .filter(|folder| folder.is_dir());
    let pinned_url = folder
        .as_ref()
        .map_or(url.to_owned(), |folder| folder.display().to_string());
    if !is_plain_url(&pinned_url) {
        return Err(failed(
            "it is neither a folder nor an https, http, ssh, git or file URL",
        ));
    }
    let commit = if let Some(folder) = folder {
        let stop = AtomicBool::new(false);
        let pin = |reference: &str| {
            let revision = format!("{reference}^{{commit}}");
            ask(
                &folder,
                &["rev-parse", "--verify", "--end-of-options", &revision],
                &stop,
            )
        };
        // A fresh clone has most branches only as its origin's.
        let lines = pin(reference)
            .or_else(|_| pin(&format!("origin/{reference}")))
            .map_err(|_| {
                match ask(
                    &folder,
                    &["for-each-ref", "--format=%(refname:short)"],
                    &stop,
                ) {
                    Ok(names) => failed(&format!(
                        "there is no such branch, tag or commit; {}",
                        nearest(reference, names.iter().map(String::as_str))
                    )),
                    Err(failure) => failed(&failure.reason),
                }
            })?;
        lines.into_iter().find(|line| is_commit(line))
    } else if is_commit(&reference.to_ascii_lowercase()) {
        Some(reference.to_ascii_lowercase())
    } else {
        // The names are in git's own order, with the commit that an annotated tag points to before the tag.
        let names = [
            "{}^{}",
            "{}",
            "refs/tags/{}^{}",
            "refs/tags/{}",
            "refs/heads/{}",
        ];
        let names = names.map(|pattern| pattern.replacen("{}", reference, 1));
        let lines = run(git().args(["ls-remote", "--", url]).args(&names))?;
        let commit_of = |name| {
            lines
                .iter()
                .find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'))
        };
        names
            .iter()
            .find_map(|name| commit_of(name.as_str()))
            .filter(|id| is_commit(id))
            .map(str::to_owned)
    };
    let commit = commit.ok_or_else(|| failed("name a branch, a tag or a commit's full id"))?;
    Ok(EngineId::Git {
        url: pinned_url,
        commit,
        bench: None,
    })
}

/// Puts the commit's files in `folder`, and gives the bench count that its message states.
pub(super) fn check_out(
    url: &str,
    commit: &str,
    folder: &Path,
    login: Login,
    stop: &AtomicBool,
) -> Result<Option<u64>, TaskFailure> {
    fetch(url, &[commit], 1, folder, login, stop)?;
    let stated = read_count(commit, folder, stop)
        .map_err(|unfinished| not_fetched(url, commit, unfinished))?;
    let mut checkout = git();
    checkout
        .current_dir(folder)
        .args(["checkout", "--quiet", "--detach", commit, "--"]);
    Process::run(&mut checkout, TIME_LIMIT, stop, |_| {})
        .map_err(|unfinished| not_fetched(url, commit, unfinished))?;
    Ok(stated)
}

/// Makes `folder` a repository with these commits in it, of which there is at least one, and `depth` of their history.
pub(super) fn fetch(
    url: &str,
    commits: &[&str],
    depth: u32,
    folder: &Path,
    login: Login,
    stop: &AtomicBool,
) -> Result<(), TaskFailure> {
    if !is_plain_url(url) || !commits.iter().all(|commit| is_commit(commit)) {
        return Err(declined(
            "a git source needs a plain URL and a commit's full id",
        ));
    }
    let (scheme, _) = url.split_once("://").unwrap_or(("file", url));
    let run = |arguments: &[&str]| {
        let mut git = git();
        if login == Login::None {
            git.args(["-c", "credential.helper=", "-c", "http.extraHeader="])
                .env("GIT_ALLOW_PROTOCOL", scheme);
            // These are the folders in which git would find `.netrc` and the settings for each host.
            git.envs([("HOME", folder), ("XDG_CONFIG_HOME", folder)])
                .env_remove("GIT_ASKPASS");
        }
        Process::run(
            git.current_dir(folder).args(arguments),
            TIME_LIMIT,
            stop,
            |_| {},
        )
    };
    let commit = commits[0];
    let depth = format!("--depth={depth}");
    let by_ids = [&["fetch", "--quiet", &depth, "--", url], commits].concat();
    let format = if commit.len() == 40 {
        "--object-format=sha1"
    } else {
        "--object-format=sha256"
    };
    run(&["init", "--quiet", "--template=", format])
        .and_then(|()| match run(&by_ids) {
            // Not every server gives out a commit by its id.
            Err(Unfinished::Failed(_)) => {
                run(&["fetch", "--quiet", "--", url, "+refs/*:refs/fetched/*"])
            }
            fetched => fetched,
        })
        .map_err(|unfinished| not_fetched(url, commit, unfinished))
}

fn read_count(commit: &str, folder: &Path, stop: &AtomicBool) -> Result<Option<u64>, Unfinished> {
    let mut count = Count::default();
    let mut show = git();
    show.current_dir(folder)
        .args(["cat-file", "--end-of-options", "commit", commit]);
    Process::run(&mut show, TIME_LIMIT, stop, |line| count.read_stated(line))?;
    Ok(count.nodes())
}

fn not_fetched(url: &str, commit: &str, unfinished: Unfinished) -> TaskFailure {
    unfinished.into_failure(&format!("fetching {commit:.12} from {url}"), git_failure)
}

fn git_failure(how: String) -> TaskFailure {
    let advice = "\nA private repository needs git's credential helper on this machine: see `git help credentials`";
    declined(if how.contains("terminal prompts disabled") {
        how + advice
    } else {
        how
    })
}

/// The lines that git prints in a repository.
pub(super) fn ask(
    folder: &Path,
    arguments: &[&str],
    stop: &AtomicBool,
) -> Result<Vec<String>, TaskFailure> {
    let mut lines = Vec::new();
    Process::run(
        git().arg("-C").arg(folder).args(arguments),
        TIME_LIMIT,
        stop,
        |line| lines.push(line.to_owned()),
    )
    .map_err(|unfinished| unfinished.into_failure("git", git_failure))?;
    Ok(lines)
}

fn git() -> Command {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "submodule.recurse=false",
    ]);
    git.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]);
    git.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
    git.env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_LFS_SKIP_SMUDGE", "1");
    // Inside a git hook these would point at the owner's own repository.
    for variable in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "EVOBOOK_TOKEN",
    ] {
        git.env_remove(variable);
    }
    git
}

/// Whether the URL is neither an option, nor a remote helper such as `ext::`, nor a relative path.
fn is_plain_url(url: &str) -> bool {
    let is_remote = match url.split_once("://") {
        Some((scheme, rest)) => {
            ["https", "http", "ssh", "git", "file"].contains(&scheme) && !rest.starts_with('-')
        }
        None => url
            .split_once(':')
            .is_some_and(|(host, path)| host.contains('@') && !path.starts_with([':', '-'])),
    };
    (is_remote || Path::new(url).is_absolute())
        && !url.starts_with('-')
        && !url.contains(char::is_control)
}

pub(super) fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64)
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_never_an_option_or_a_command() {
        for plain in [
            "https://git.test/ann/engine",
            "git@git.test:ann/engine.git",
            "ssh://git.test/a",
            "file:///a",
        ] {
            assert!(is_plain_url(plain), "{plain}");
        }
        for odd in [
            "--upload-pack=x@y:z",
            "ext::sh -c x",
            "ext::https://a",
            "a@b::c",
            "ssh://-oX=y/a",
            "engine",
            "",
        ] {
            assert!(!is_plain_url(odd), "{odd}");
        }
    }
}
