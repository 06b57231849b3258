//! The engine and the commits that a campaign is about.

use evobook_game::job::{Commit, EngineId};
use serde::{Deserialize, Serialize};

use crate::{
    numbers::counted,
    parts::{Invalid, check_engine_name, check_text, within},
    section::{Cell, Link, Section, Table},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub engine: String,
    pub preset: String,
    /// The repository's page, where it has one.
    pub web_url: String,
    pub commits: Vec<Commit>,
    /// In a test of a branch, how many commits of its base it lacks.
    #[serde(skip_serializing_if = "crate::stats::is_zero")]
    pub lag: u64,
}

impl Origin {
    /// The origin as far as a repository's address tells it.
    pub fn of_url(url: &str) -> Origin {
        let bare = url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/');
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        let name = bare
            .rsplit(['/', '\\', ':'])
            .next()
            .unwrap_or(bare)
            .replace(|letter| !is_plain(letter), "-");
        let place = match bare.split_once("://") {
            Some(("https" | "ssh", place)) => Some(place.to_owned()),
            Some(_) => None,
            None => bare
                .contains('@')
                .then(|| bare.replacen(':', "/", 1))
                .filter(|place| place != bare),
        };
        let page = |place: String| {
            let (host, path) = place.split_once('/')?;
            Some(format!("https://{}/{path}", host.rsplit('@').next()?))
        };
        Origin {
            engine: if name.is_empty() {
                "engine".into()
            } else {
                format!("{name:.40}")
            },
            web_url: place.and_then(page).unwrap_or_default(),
            ..Origin::default()
        }
    }

    pub fn commit(&self, engine: &EngineId) -> Option<&Commit> {
        self.commits
            .iter()
            .find(|commit| Some(&*commit.id) == engine.commit())
    }

    /// GitHub, GitLab and Forgejo all answer to this address.
    pub fn diff(&self, base: &EngineId, dev: &EngineId) -> Option<String> {
        let base = self.commit(base)?;
        let dev = self.commit(dev)?;
        (!self.web_url.is_empty() && base.id != dev.id)
            .then(|| format!("{}/compare/{}...{}", self.web_url, base.id, dev.id))
    }

    pub(super) fn lag_notice(&self) -> Option<String> {
        (self.lag > 0).then(|| {
            format!(
                "The branch lacks {} of its base, so the test also measures their absence. Rebase it, and test again.",
                counted(self.lag, "commit")
            )
        })
    }

    pub(super) fn sections(&self, diff: Option<String>) -> Vec<Section> {
        let rows = self.commits.iter().map(|commit| {
            let link = (!self.web_url.is_empty())
                .then(|| Link::Site(format!("{}/commit/{}", self.web_url, commit.id)));
            let bench = commit
                .bench
                .map(|count| count.to_string())
                .unwrap_or_default();
            vec![
                Cell {
                    link,
                    ..format!("{:.10}", commit.id).into()
                },
                commit.branch.as_str().into(),
                bench.into(),
                commit.subject().into(),
            ]
        });
        let table = Table::new("Commits", &["Commit", "Branch", ">Bench", "Message"], rows);
        let diff = diff.map(|url| Cell {
            link: Some(Link::Site(url.clone())),
            ..url.into()
        });
        [table]
            .into_iter()
            .chain(diff.map(|diff| Table::new("The change", &["Diff"], [vec![diff]])))
            .map(Section::Table)
            .collect()
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        check_engine_name(&self.engine)?;
        [&self.preset, &self.web_url]
            .into_iter()
            .try_for_each(|text| check_text("a preset or an address", text))?;
        self.commits.iter().try_for_each(|commit| {
            within(
                "the length of a commit's message",
                commit.message.len(),
                0..=Commit::MAX_MESSAGE_BYTES,
            )?;
            [&commit.id, &commit.branch]
                .into_iter()
                .try_for_each(|text| check_text("a commit's name", text))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_a_name_and_a_page_without_credentials() {
        for (url, page) in [
            (
                "https://ann:secret@git.test/ann/Weiss.git/",
                "https://git.test/ann/Weiss",
            ),
            ("git@git.test:ann/Weiss.git", "https://git.test/ann/Weiss"),
            ("ssh://git@git.test/ann/Weiss", "https://git.test/ann/Weiss"),
            ("/home/ann@work/Weiss", ""),
        ] {
            let origin = Origin::of_url(url);
            assert_eq!(
                (&*origin.engine, &*origin.web_url),
                ("Weiss", page),
                "{url}"
            );
        }
    }
}
