//! The names of campaigns, their work and their games.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Campaigns are numbered from 1. The number is a string in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CampaignId(pub u64);

/// A piece of work that counts once, however many jobs are issued for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit {
    pub campaign: CampaignId,
    pub kind: UnitKind,
    pub index: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnitKind {
    /// The games or searches that were asked for.
    Main,
    /// Searches that a book asks for.
    Search,
    Probe,
    /// Replays, by the number of the entry in question.
    Audit,
}

/// Where the ledger holds a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameRef {
    pub entry: u64,
    /// The game's place in its entry, which is 1 for the second game of a pair.
    pub index: u8,
}

impl fmt::Display for CampaignId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for CampaignId {
    type Err = String;

    fn from_str(text: &str) -> Result<CampaignId, String> {
        text.parse()
            .map(CampaignId)
            .map_err(|_| format!("{text:?} is no campaign id: see `evobook campaign list`"))
    }
}

impl TryFrom<String> for CampaignId {
    type Error = String;

    fn try_from(text: String) -> Result<CampaignId, String> {
        text.parse()
    }
}

impl From<CampaignId> for String {
    fn from(id: CampaignId) -> String {
        id.to_string()
    }
}

/// Writes the form that addresses use, such as `1204-1`.
impl fmt::Display for GameRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.entry, self.index)
    }
}

impl FromStr for GameRef {
    type Err = String;

    fn from_str(text: &str) -> Result<GameRef, String> {
        let read = |(entry, index): (&str, &str)| {
            Some(GameRef {
                entry: entry.parse().ok()?,
                index: index.parse().ok()?,
            })
        };
        text.split_once('-')
            .and_then(read)
            .ok_or_else(|| "there is no such game".into())
    }
}
