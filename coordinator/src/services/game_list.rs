//! A campaign's games, a page at a time.

use evobook_api::{ApiError, GameView};
use evobook_campaigns::CampaignId;
use evobook_game::Outcome;
use serde::{Deserialize, Serialize};

use super::games::{Games, games_of};

/// A page ends with the job that brings it to this many.
const PAGE_GAMES: usize = 50;
/// Bounds the time of a page whose filter finds little.
const PAGE_ENTRIES: u64 = 20_000;

/// A filter on a campaign's games. An empty field admits every game.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GameFilter {
    pub winner: String,
    /// `white`, `draw` or `black`.
    pub result: String,
    /// Part of the words that say how it ended.
    pub ending: String,
    pub contributor: String,
    /// The `next` of the page before.
    pub from: u64,
}

#[derive(Serialize)]
pub struct GameList {
    pub games: Vec<GameView>,
    pub next: Option<u64>,
}

impl Games {
    /// A page of the campaign's games that count, in the order in which they arrived.
    pub fn list(&self, id: CampaignId, filter: &GameFilter) -> Result<GameList, ApiError> {
        if !["", "white", "draw", "black"].contains(&&*filter.result) {
            return Err(ApiError::invalid("a result is white, draw or black"));
        }
        let mut games = Vec::new();
        let next = self.scan(id, filter.from, PAGE_ENTRIES, |_, number, accepted| {
            games.extend(games_of(number, accepted).filter(|game| filter.admits(game)));
            Ok(games.len() < PAGE_GAMES)
        })?;
        Ok(GameList { games, next })
    }
}

impl GameFilter {
    fn admits(&self, view: &GameView) -> bool {
        let (result, winner) = match view.record.verdict.outcome {
            Outcome::White => ("white", &*view.game.white.name),
            Outcome::Draw => ("draw", ""),
            Outcome::Black => ("black", &*view.game.black.name),
        };
        let exact = [
            (&self.result, result),
            (&self.winner, winner),
            (&self.contributor, &view.contributor),
        ];
        exact
            .into_iter()
            .all(|(wanted, own)| wanted.trim().is_empty() || wanted.trim() == own)
            && view
                .record
                .verdict
                .to_string()
                .to_lowercase()
                .contains(&self.ending.trim().to_lowercase())
    }
}
