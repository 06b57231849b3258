use evobook_campaigns::CampaignId;
use evobook_game::training_data;
use serde::{Deserialize, Serialize};

use crate::RepertoireQuery;

/// The argument of `Control.Download`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Download {
    /// The games that count, as PGN.
    Games(CampaignId),
    TrainingData {
        id: CampaignId,
        format: training_data::Format,
        filter: training_data::Filter,
    },
    Book {
        book: String,
        format: BookFormat,
        variety: Option<f64>,
    },
    Repertoire(Box<RepertoireQuery>),
    /// The best network of a `train` campaign.
    Network(CampaignId),
    Backup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookFormat {
    Polyglot,
    /// A Polyglot file in which a player's book has only that player's moves.
    PlayersPolyglot,
    Pgn,
    Epd,
}
