//! What the ledger records of a whole book.

use evobook_book::{BookId, archive::ArchiveChange, bot::Lesson};
use evobook_campaigns::CampaignId;
use serde::{Deserialize, Serialize};

/// A book begins with the entry that first puts something into it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Founding {
    pub id: BookId,
    pub name: String,
    pub founder: Option<String>,
    pub is_private: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookEvent {
    /// A source has been added, removed or counted again.
    Imported(ArchiveChange),
    /// A bot's own engine has searched a position.
    Lesson(Lesson),
    Renamed(String),
    /// A book without an owner then belongs to whoever did this.
    MadePrivate {
        by: String,
    },
    MadePublic {
        /// The campaigns that do not become public with it.
        except: Vec<CampaignId>,
    },
    Deleted,
}
