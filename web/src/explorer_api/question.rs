//! The explorer's parameters.

use evobook_api::{ApiError, PositionQuery};
use evobook_book::archive::{Filter, FilterText};
use serde::Deserialize;

/// Each group of ratings reaches up to the next.
const RATING_GROUPS: [u16; 9] = [0, 1_000, 1_200, 1_400, 1_600, 1_800, 2_000, 2_200, 2_500];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    book: String,
    fen: String,
    play: String,
    pub moves: Option<usize>,
    pub top_games: Option<usize>,
    pub recent_games: Option<usize>,
    history: String,
    variant: String,
    speeds: String,
    ratings: String,
    modes: String,
    since: String,
    until: String,
    player: String,
    color: String,
}

impl Question {
    pub fn place(&self) -> PositionQuery {
        PositionQuery {
            book: self.book.clone(),
            fen: self.fen.clone(),
            moves: self.play.clone(),
            ..PositionQuery::default()
        }
    }

    pub fn wants_history(&self) -> bool {
        let mut spellings = ["true", "1", "on", "yes"].into_iter();
        spellings.any(|yes| self.history.eq_ignore_ascii_case(yes))
    }

    pub fn filter(&self, of_a_player: bool) -> Result<Filter, ApiError> {
        if !["", "chess", "standard", "chess960", "fromPosition"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(&self.variant))
        {
            return Err(ApiError::invalid(
                "a book holds only standard chess and Chess960",
            ));
        }
        let speed = self.speeds.clone();
        let since = self.since.clone();
        let until = self.until.clone();
        let mut text = FilterText {
            speed,
            since,
            until,
            ..FilterText::default()
        };
        if of_a_player {
            if self.player.trim().is_empty() || self.color.trim().is_empty() {
                return Err(ApiError::invalid("give both `player` and `color`"));
            }
            text.player = self.player.clone();
            text.color = self.color.clone();
        }
        let mut filter = text.read().map_err(ApiError::Invalid)?;
        filter.ratings = items(&self.ratings)
            .map(rating_group)
            .collect::<Result<_, _>>()?;
        let modes = Vec::from_iter(items(&self.modes));
        if let Some(mode) = modes
            .iter()
            .find(|mode| !["casual", "rated"].contains(mode))
        {
            return Err(ApiError::Invalid(format!(
                "{mode:.40?} is not a mode: write casual or rated"
            )));
        }
        filter.is_casual =
            Some(modes.contains(&"casual")).filter(|&casual| casual != modes.contains(&"rated"));
        Ok(filter)
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn rating_group(text: &str) -> Result<(u16, u16), ApiError> {
    let rating: u16 = text
        .parse()
        .map_err(|_| ApiError::Invalid(format!("{text:.40?} is not a rating")))?;
    let next = RATING_GROUPS.partition_point(|&least| least <= rating);
    Ok((
        RATING_GROUPS[next - 1],
        RATING_GROUPS.get(next).map_or(u16::MAX, |next| next - 1),
    ))
}
