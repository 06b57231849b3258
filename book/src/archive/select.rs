//! The games of one position that pass a filter, from the index.

use std::collections::BTreeMap;

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, PositionKey, Wdl};
use shakmaty::{Chess, Color};

use super::{
    Archive, Facts, Filter, GameId, NearestNames, Player, Source, ahead::ahead, index::Part,
    name::player_keys,
};

/// Without a filter only examples are wanted, and this many of the newest parts have enough of them.
const PARTS_FOR_EXAMPLES: usize = 32;
const GAMES_FOR_NAMES: usize = 100_000;

#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub top_games: usize,
    pub recent_games: usize,
    pub months: bool,
    /// The counts may fall short, in a book of over a million games.
    pub only_examples: bool,
}

#[derive(Default)]
pub struct Selection {
    /// The moves that have any game.
    pub moves: Vec<SelectedMove>,
    /// The games with the highest mean rating. `recent` has those with the latest date.
    pub top: Vec<Example>,
    pub recent: Vec<Example>,
    /// The results in each month, by `YYYYMM`.
    pub months: BTreeMap<u32, Wdl>,
    /// The games that the filter left out only for a tag that is missing or cannot be read.
    pub unreadable: u64,
}

#[derive(Clone, Copy)]
pub struct SelectedMove {
    pub played: Move,
    pub wdl: Wdl,
    /// One of the games with this move.
    pub game: Option<GameId>,
    /// White's and Black's: how many are known, and their sum.
    ratings: [(u64, u64); 2],
}

#[derive(Clone, Copy)]
pub struct Example {
    pub played: Move,
    pub game: GameId,
    rank: u32,
}

impl Archive {
    pub fn select(
        &self,
        store: &dyn Reader,
        position: &Chess,
        filter: &Filter,
        wanted: Wanted,
    ) -> Result<Selection, StoreError> {
        let key = PositionKey::of(position);
        let mut selection = Selection::default();
        let unplayed = |(played, _)| SelectedMove {
            played,
            wdl: Wdl::default(),
            game: None,
            ratings: [(0, 0); 2],
        };
        let mut moves = Vec::from_iter(self.counts(store, key)?.into_iter().map(unplayed));
        moves.retain(|found| found.played.legal_in(position).is_some());
        let parts = self
            .sources
            .iter()
            .flat_map(|source| source.parts.iter().map(move |part| (source, part)));
        let most_parts = if wanted.only_examples {
            PARTS_FOR_EXAMPLES
        } else {
            usize::MAX
        };
        let read = parts
            .rev()
            .take(if moves.is_empty() { 0 } else { most_parts })
            .map(|(source, part)| {
                let postings = postings(store, source, part, key, filter)?;
                let games = || postings.iter().map(|&(_, game)| game);
                let Some((first, last)) = games().min().zip(games().max()) else {
                    return Ok(None);
                };
                Ok::<_, StoreError>(Some((
                    source.upload,
                    part.facts(store, first, last)?,
                    postings,
                )))
            });
        ahead(read.filter_map(Result::transpose), |parts| {
            for part in parts {
                let (upload, pages, postings) = part?;
                for same in postings.chunk_by(|one, other| one.0 == other.0) {
                    let Some(found) = moves.iter_mut().find(|found| found.played == same[0].0)
                    else {
                        continue;
                    };
                    for &(played, game) in same {
                        let (facts, place) = pages.get(game)?;
                        if filter.admits(&facts) {
                            let game = GameId { upload, place };
                            found.add(&facts, game);
                            selection.add(
                                wanted,
                                &facts,
                                Example {
                                    played,
                                    game,
                                    rank: 0,
                                },
                            );
                        } else if filter.might_admit(&facts) {
                            selection.unreadable += 1;
                        }
                    }
                }
            }
            Ok::<_, StoreError>(())
        })?;
        moves.retain(|found| found.game.is_some());
        Ok(Selection { moves, ..selection })
    }

    /// What to tell the user if no game has this player.
    pub fn unknown_player(
        &self,
        store: &dyn Reader,
        name: &str,
    ) -> Result<Option<String>, StoreError> {
        for part in self.sources.iter().flat_map(|source| &source.parts) {
            if !games_of(store, part, name, None)?.is_empty() {
                return Ok(None);
            }
        }
        let mut nearest = NearestNames::to(name);
        let mut games = 0;
        for source in self.sources.iter().rev() {
            source.for_each_game(store, |_, game| {
                nearest.consider(game);
                games += 1;
                games < GAMES_FOR_NAMES
            })?;
        }
        Ok(Some(nearest.complaint()))
    }
}

impl SelectedMove {
    pub fn average_rating(&self, color: Color) -> Option<u32> {
        let (rated, sum) = self.ratings[usize::from(color.is_black())];
        (sum + rated / 2).checked_div(rated).map(|mean| mean as u32)
    }

    fn add(&mut self, facts: &Facts, game: GameId) {
        self.wdl += facts.outcome.into();
        self.game.get_or_insert(game);
        for ((rated, sum), rating) in self
            .ratings
            .iter_mut()
            .zip([facts.ratings.white, facts.ratings.black])
        {
            *rated += u64::from(rating > 0);
            *sum += u64::from(rating);
        }
    }
}

impl Selection {
    fn add(&mut self, wanted: Wanted, facts: &Facts, example: Example) {
        for (best, most, rank) in [
            (&mut self.top, wanted.top_games, facts.mean_rating().into()),
            (&mut self.recent, wanted.recent_games, facts.date),
        ] {
            let is_better = best.len() < most || best.last().is_some_and(|last| last.rank < rank);
            // A game that returns to the position comes once for each of its moves there.
            if is_better && best.iter().all(|known| known.game != example.game) {
                best.insert(
                    best.partition_point(|known| known.rank >= rank),
                    Example { rank, ..example },
                );
                best.truncate(most);
            }
        }
        if wanted.months && !(facts.date / 100).is_multiple_of(100) {
            *self.months.entry(facts.date / 100).or_default() += facts.outcome.into();
        }
    }
}

/// The postings of the position, limited to the games of the filter's player if it names one.
fn postings(
    store: &dyn Reader,
    source: &Source,
    part: &Part,
    key: PositionKey,
    filter: &Filter,
) -> Result<Vec<(Move, u16)>, StoreError> {
    let own = match (&filter.player, &source.manifest.player) {
        (None, _) => return part.postings(store, key.short()),
        (Some(Player::Named(name)), _) | (Some(Player::OfSource), Some(name)) => {
            games_of(store, part, name, filter.color)?
        }
        (Some(Player::OfSource), None) => Vec::new(),
    };
    let mut postings = if own.is_empty() {
        Vec::new()
    } else {
        part.postings(store, key.short())?
    };
    let mut is_own = vec![false; 1 << 16];
    for game in own {
        is_own[usize::from(game)] = true;
    }
    postings.retain(|&(_, game)| is_own[usize::from(game)]);
    Ok(postings)
}

pub(super) fn games_of(
    store: &dyn Reader,
    part: &Part,
    player: &str,
    color: Option<Color>,
) -> Result<Vec<u16>, StoreError> {
    let has_color = |&(Move(is_white), _): &(Move, u16)| {
        color.map_or(is_white < 2, |color| {
            is_white == u16::from(color.is_white())
        })
    };
    let mut games = Vec::new();
    for key in player_keys(player) {
        let postings = part.postings(store, key)?.into_iter();
        games.extend(postings.filter(has_color).map(|(_, game)| game));
    }
    games.sort_unstable();
    games.dedup();
    Ok(games)
}
