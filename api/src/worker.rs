//! The machines that work for a cluster, and the line that adds one.

use serde::{Deserialize, Serialize};

/// One machine that is online.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerView {
    pub contributor: String,
    /// The name and the processor are the worker's own word.
    pub name: String,
    pub cpu: String,
    pub cores: u32,
    /// The release that the worker runs.
    pub version: String,
    /// The number of jobs that the worker holds.
    pub jobs: usize,
    /// Why the worker holds no job.
    pub idle_reason: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerList {
    pub workers: Vec<WorkerView>,
}

/// What a volunteer pastes. `identity` is `--token` or `--name`, with its value.
pub fn join_line(url: &str, identity: [&str; 2], sources: &[String]) -> String {
    let mut words = vec!["evobook", "work", url];
    words.extend(identity);
    for source in sources {
        words.extend(["--allow-source", source]);
    }
    command_line(&words)
}

/// Quotes the words, so that a shell reads them exactly as they are.
pub fn command_line(words: &[&str]) -> String {
    shlex::try_join(words.iter().copied()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_stays_one_word_whatever_an_author_has_put_in_it() {
        let sources = [
            "https://git.test/ann/toy".to_owned(),
            "/a b/$(id); x".to_owned(),
        ];
        assert_eq!(
            join_line("http://host:7070", ["--token", "evb_1"], &sources),
            "evobook work http://host:7070 --token evb_1 --allow-source https://git.test/ann/toy \
             --allow-source '/a b/$(id); x'"
        );
    }
}
