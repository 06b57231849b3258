//! An author's engine: its profile, its files and its ratings.

use evobook_book_store::catalog::Record;
use evobook_campaigns::{
    engine_text::Unresolved, kinds::matches::Match, parts::Settings, rating_list::RatingList,
};
use evobook_game::{
    Hash,
    job::{Recipe, Side},
};
use serde::{Deserialize, Serialize};

use crate::ApiError;

/// What an `evobook.toml` says, with every file pinned by hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub url: String,
    pub web_url: String,
    pub base: String,
    pub recipe: Recipe,
    pub presets: Vec<Preset>,
    /// The coordinator fills in this field and `is_an_admins`.
    pub author: String,
    pub is_an_admins: bool,
}

/// What has become of a [`Profile`] that was offered to the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Published {
    New,
    Replaced,
    Unchanged,
    /// The team has a different profile, which stays.
    Differs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preset {
    pub name: String,
    /// A test whose players are yet to get their names and commits.
    pub test: Match,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineView {
    pub name: String,
    pub base: Option<String>,
    pub presets: Vec<String>,
    pub campaigns: usize,
    /// One rating list for each limit. They are left out in a list of engines.
    pub ratings: Vec<RatingList>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineList {
    pub engines: Vec<EngineView>,
}

/// A network or an opening set that is kept under a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedFile {
    pub name: String,
    pub hash: Hash,
    pub bytes: u64,
    /// The number of openings, if the file is an opening set.
    pub openings: Option<u64>,
    pub chess960: bool,
    pub author: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileList {
    pub files: Vec<NamedFile>,
}

impl From<Unresolved> for ApiError {
    fn from(error: Unresolved) -> ApiError {
        ApiError::invalid(error)
    }
}

impl Record for Profile {
    const KIND: &str = "engine";
}

impl Record for NamedFile {
    const KIND: &str = "file";
}

impl Preset {
    /// The preset's test between these two players.
    pub fn between(&self, mut players: Vec<Side>) -> Match {
        if let Some(Side {
            engine: usual,
            limit,
            ..
        }) = self.test.players.first()
        {
            let time_margin = usual.time_margin;
            let restarts = Some(usual.restarts);
            Settings {
                options: usual.options.clone(),
                files: Vec::new(),
                time_margin,
                restarts,
            }
            .apply(&mut players);
            for player in &mut players {
                let own = std::mem::replace(&mut player.engine.files, usual.files.clone());
                for (name, blob) in own.iter() {
                    player.engine.set_file(name, *blob);
                }
                player.limit = *limit;
            }
        }
        Match {
            players,
            ..self.test.clone()
        }
    }
}
