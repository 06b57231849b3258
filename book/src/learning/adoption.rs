//! Takes over positions that are known only by their keys and totals, without the results that made them.

use std::collections::HashSet;

use evobook_book_store::StoreError;
use evobook_game::{Move, PositionKey, Score, Wdl};
use shakmaty::{Chess, Position};

use super::{
    analysis::Finding,
    backup::Backup,
    fitted::{AGAINST_THE_NAMED, WholeGames},
    games::Sample,
    lessons::Lessons,
};

pub struct AdoptedPosition {
    pub key: PositionKey,
    /// The book's era that its games belong to.
    pub era: u32,
    /// The [effort](evobook_game::Limit::effort) of its searches.
    pub effort: u32,
    pub moves: Vec<AdoptedMove>,
}

pub struct AdoptedMove {
    pub played: Move,
    pub search: Option<Score>,
    pub wdl: Wdl,
    pub last_game: u64,
    /// How many games the book has made it in, and their mean value, which is mostly that of their bare results.
    pub own_games: (u32, f64),
    /// How often an opponent has made it.
    pub met: u32,
}

impl Lessons<'_> {
    /// `engine` is a [number in the book's list](crate::Summary::engine_number).
    pub fn adopt(&mut self, position: AdoptedPosition, engine: u16) -> Result<(), StoreError> {
        // Bare results are as noisy as the games against a named opponent, so they may count for fewer games.
        let WholeGames { noise, memory, .. } = WholeGames::of(self.summary);
        let relative_noise = (noise.of_a_game / AGAINST_THE_NAMED.noise.of_a_game) as f32;
        let worth_of_a_game = relative_noise * relative_noise;
        let node = self.nodes.get_mut(self.store, position.key)?;
        for adopted in position.moves {
            if let Some(score) = adopted.search {
                let analysis = &mut node.analysis;
                analysis.change_engine(engine);
                analysis.set_own(adopted.played, Finding::new(score, []), position.effort);
                analysis.candidates.push(adopted.played);
                analysis.thoroughness = position.effort;
            }
            if adopted.wdl.games() > 0 {
                let record = node.games.record_mut(position.era, adopted.played);
                let (games, mean) = adopted.own_games;
                record.wdl = adopted.wdl;
                record.last_game = adopted.last_game;
                record.evidence.met = adopted.met;
                record.evidence.whole = Sample {
                    games,
                    weight: (games as f32 * worth_of_a_game).min(memory),
                    mean: mean as f32,
                };
            }
        }
        Ok(())
    }

    /// A review's verdict, of which only the loss is known.
    pub fn adopt_mistake(
        &mut self,
        key: PositionKey,
        played: Move,
        better: Move,
        loss: i16,
    ) -> Result<(), StoreError> {
        let analysis = &mut self.nodes.get_mut(self.store, key)?.analysis;
        let review = analysis.review.get_or_insert_default();
        review.best = Some((better, Score::Cp(0)));
        review.note_made(played, Score::Cp(-loss));
        Ok(())
    }

    /// Links a position to those after it, and backs their scores up. `searched` has the short key of every adopted
    /// position with a score. Gives the moves to go on with, the most played last.
    pub fn link_adopted(
        &mut self,
        position: &Chess,
        searched: &HashSet<u64>,
    ) -> Result<Vec<(Move, Chess)>, StoreError> {
        let key = PositionKey::of(position);
        let node = self.nodes.get(self.store, key)?.clone();
        let mut backup = Backup::new(self.store, self.nodes);
        let games_with = |played: Move| {
            let record = node
                .games
                .moves
                .iter()
                .find(|record| record.played == played);
            record.map_or(0, |record| record.wdl.games())
        };
        let mut later = Vec::new();
        for legal in position.legal_moves() {
            let played = Move::from(legal);
            let mut next = position.clone();
            next.play_unchecked(legal);
            let next_key = PositionKey::of(&next);
            if node.analysis.scored(played).is_some() || searched.contains(&next_key.short()) {
                backup.link(key, played, next_key)?;
                later.push((played, next));
            } else if games_with(played) > 0 {
                later.push((played, next));
            }
        }
        backup.finish()?;
        later.sort_by_key(|&(played, _)| games_with(played));
        Ok(later)
    }

    /// Notes how many adopted answers its side has after a move.
    pub fn adopt_preparation(
        &mut self,
        key: PositionKey,
        played: Move,
        answers: u32,
    ) -> Result<(), StoreError> {
        if answers > 0
            && self
                .nodes
                .peek(self.store, key)?
                .analysis
                .scored(played)
                .is_some()
        {
            let analysis = &mut self.nodes.get_mut(self.store, key)?.analysis;
            analysis.scored_mut(played).prepared = answers;
        }
        Ok(())
    }
}
