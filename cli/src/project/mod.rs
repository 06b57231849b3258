//! An engine's repository, as its `evobook.toml` describes it.

pub mod openbench;
mod presets;

use std::{
    collections::BTreeMap,
    env,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use evobook_campaigns::{Origin, parts::check_engine_name};
use evobook_game::{
    job::{Compiler, Recipe},
    notation::{check_git_url, nearest},
};
pub use presets::{DEFAULT_PRESET, with_preset};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::{limited_file, output::files};

pub const FILE: &str = "evobook.toml";
const ENGINE_KEYS: [&str; 7] = ["name", "url", "base", "dir", "target", "compilers", "cpu"];

type Keys<T = Value> = BTreeMap<Spanned<String>, T>;

#[derive(Default)]
pub struct Project {
    pub top: PathBuf,
    name: Option<String>,
    /// The URL from which other machines fetch the repository.
    pub url: Option<String>,
    /// The URL of git's `origin`.
    pub remote: Option<String>,
    pub base: Option<String>,
    pub recipe: Recipe,
    presets: Keys<Keys>,
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Layout {
    engine: Keys,
    presets: Keys<Keys>,
}

impl Project {
    /// The one that the current folder is in.
    pub fn find() -> Result<Option<Project>> {
        // A folder that has been deleted is in none.
        let Ok(here) = env::current_dir() else {
            return Ok(None);
        };
        for folder in here.ancestors() {
            if folder.join(FILE).is_file() {
                return Project::read(folder, limited_file::read_text(&folder.join(FILE))?)
                    .map(Some);
            } else if folder.join(".git").is_dir() {
                break;
            }
        }
        Ok(None)
    }

    /// The project that [`find`](Self::find) gives, or else the current repository with the usual settings.
    pub fn find_or_usual() -> Result<Project> {
        if let Some(project) = Project::find()? {
            return Ok(project);
        }
        let (top, remote) = evobook_worker::top_and_origin(Path::new("."))
            .context("run this in your engine's git repository")?;
        Ok(Project {
            top: top.canonicalize()?,
            remote,
            ..Project::default()
        })
    }

    pub fn read(top: &Path, text: String) -> Result<Project> {
        let whole_top = top.canonicalize()?;
        match evobook_worker::top_and_origin(top) {
            Some((own, remote)) if own.canonicalize()? == whole_top => {
                Project::parse(whole_top, remote, text)
            }
            _ => bail!(
                "{} must be at the top of a git repository",
                top.join(FILE).display()
            ),
        }
    }

    /// Reads the text alone, without asking git about `top`.
    pub fn parse(top: PathBuf, remote: Option<String>, text: String) -> Result<Project> {
        let mut project = Project {
            top,
            remote,
            text,
            ..Project::default()
        };
        let malformed = |error: toml::de::Error| {
            project.fault(error.span().unwrap_or_default(), error.message())
        };
        for section in toml::from_str::<Keys>(&project.text)
            .map_err(malformed)?
            .keys()
        {
            project.require_known(section, "section", ["engine", "presets"])?;
        }
        let layout: Layout = toml::from_str(&project.text).map_err(malformed)?;
        for (key, value) in layout.engine {
            project.require_known(&key, "setting", ENGINE_KEYS)?;
            project
                .set(key.as_ref(), value)
                .map_err(|cause| project.fault(key.span(), &cause))?;
        }
        project.presets = layout.presets;
        Ok(project)
    }

    /// The engine's name and its repository's page.
    pub fn origin(&self) -> Origin {
        let top = self.top.display().to_string();
        let usual = Origin::of_url(self.url.as_ref().or(self.remote.as_ref()).unwrap_or(&top));
        Origin {
            engine: self.name.clone().unwrap_or(usual.engine),
            ..usual
        }
    }

    /// Whether a URL or a whole path means this repository.
    pub fn is_at(&self, url: &str) -> bool {
        let bare = |url: &str| {
            url.trim_end_matches('/')
                .trim_end_matches(".git")
                .to_owned()
        };
        Path::new(url) == self.top
            || self
                .url
                .iter()
                .chain(&self.remote)
                .any(|own| bare(own) == bare(url))
    }

    fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        if let "compilers" | "cpu" = key {
            let list = if value.is_str() {
                Value::Array(vec![value])
            } else {
                value
            };
            let list: Vec<String> = list
                .try_into()
                .map_err(|_| format!("write {key} as a list of texts in quotes"))?;
            if key == "cpu" {
                list.iter().try_for_each(|name| Recipe::check_cpu(name))?;
                self.recipe.cpu = list;
            } else {
                list.iter()
                    .try_for_each(|text| Compiler::parse(text).map(drop))?;
                self.recipe.compilers = list;
            }
            return self.recipe.check();
        }
        let Value::String(text) = value else {
            return Err(format!("write {key} in quotes"));
        };
        match key {
            "name" => self.name = Some(check_engine_name(&text).map(|()| text)?),
            "url" => {
                self.url = Some(
                    check_git_url(&text)
                        .map(|()| text)
                        .map_err(|error| error.to_string())?,
                )
            }
            "base" => self.base = Some(text),
            "target" => self.recipe.target = text,
            _ => {
                Recipe::check_dir(&text)?;
                if !self.top.join(&text).is_dir() {
                    let folders = self
                        .top
                        .read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .filter(|entry| entry.path().is_dir());
                    let names: Vec<_> = folders
                        .map(|entry| files::name(&entry.path()))
                        .filter(|name| name != ".git")
                        .collect();
                    return Err(format!(
                        "there is no folder {text:?}; {}",
                        nearest(&text, names.iter().map(String::as_str))
                    ));
                }
                self.recipe.dir =
                    Vec::from_iter(text.split('/').filter(|part| !matches!(*part, "" | ".")))
                        .join("/");
            }
        }
        self.recipe.check()
    }

    fn require_known<'a>(
        &self,
        key: &Spanned<String>,
        what: &str,
        known: impl IntoIterator<Item = &'a str> + Clone,
    ) -> Result<()> {
        if known.clone().into_iter().any(|known| known == key.as_ref()) {
            return Ok(());
        }
        Err(self.fault(
            key.span(),
            &format!(
                "there is no {what} {:?}; {}",
                key.as_ref(),
                nearest(key.as_ref(), known)
            ),
        ))
    }

    fn fault(&self, place: Range<usize>, cause: &str) -> anyhow::Error {
        let line = 1 + self
            .text
            .bytes()
            .take(place.start)
            .filter(|&byte| byte == b'\n')
            .count();
        anyhow!("{}, line {line}: {cause}", self.top.join(FILE).display())
    }
}
