//! The layer of the cluster's games in one position.

use evobook_game::{Move, Wdl};
use serde::{Deserialize, Serialize};

/// This many of the games that left the book by one move are remembered, to recognise one that is played again.
const REMEMBERED_GAMES: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Games {
    /// The book's era in which the evidence was gathered. Counts are of every era.
    pub era: u32,
    /// The record of each move, sorted by move.
    pub moves: Vec<MoveRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MoveRecord {
    pub played: Move,
    /// Every whole game with this move, whoever made it.
    pub wdl: Wdl,
    /// The ledger's number for the latest of those.
    pub last_game: u64,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// The games in which the book made this move. What its opponents did after it says nothing of it as the book's.
    pub short: Sample,
    pub whole: Sample,
    /// The games of matches, whichever side made it.
    pub matches: Sample,
    /// How often an opponent that the book prepares for has made it.
    pub met: u32,
    /// Hashes of the latest games that left the book here.
    latest: Vec<u32>,
}

/// The mover's mean score in some games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub games: u32,
    /// How many games the mean stands for, since it forgets old ones.
    pub weight: f32,
    pub mean: f32,
}

impl Games {
    pub fn has_counts(&self) -> bool {
        self.moves.iter().any(|record| record.wdl.games() > 0)
    }

    /// Each move's evidence, unless that is of another engine or limit.
    pub fn evidence(&self, era: u32) -> impl Iterator<Item = (Move, &Evidence)> {
        let current = self.moves.iter().filter(move |_| self.era == era);
        current.map(|record| (record.played, &record.evidence))
    }

    pub fn evidence_of(&self, era: u32, played: Move) -> Option<&Evidence> {
        let mut all = self.evidence(era);
        all.find(|&(known, _)| known == played)
            .map(|(_, evidence)| evidence)
    }

    /// The whole and the short games in which the book moved here.
    pub fn own_games(&self, era: u32) -> u32 {
        let mut games = 0u32;
        for (_, evidence) in self.evidence(era) {
            games = games
                .saturating_add(evidence.whole.games)
                .saturating_add(evidence.short.games);
        }
        games
    }

    /// The move's record, which is added if it is new. The evidence of any other era is set aside first.
    pub(super) fn record_mut(&mut self, era: u32, played: Move) -> &mut MoveRecord {
        if self.era != era {
            self.era = era;
            for record in &mut self.moves {
                record.evidence = Evidence::default();
            }
        }
        let place = self.moves.partition_point(|record| record.played < played);
        if self
            .moves
            .get(place)
            .is_none_or(|record| record.played != played)
        {
            let unplayed = MoveRecord {
                played,
                wdl: Wdl::default(),
                last_game: 0,
                evidence: Evidence::default(),
            };
            self.moves.reserve_exact(1);
            self.moves.insert(place, unplayed);
        }
        &mut self.moves[place]
    }
}

impl MoveRecord {
    /// The record without the ledger's number, which differs between two clusters that have played the same games.
    pub(super) fn content(&self) -> (Move, Wdl, &Evidence) {
        (self.played, self.wdl, &self.evidence)
    }
}

impl Evidence {
    /// Remembers the game, and returns whether it is new.
    pub(super) fn remember(&mut self, game: u32) -> bool {
        if self.latest.contains(&game) {
            return false;
        }
        if self.latest.len() == REMEMBERED_GAMES {
            self.latest.remove(0);
        }
        self.latest.push(game);
        true
    }
}

impl Sample {
    pub(super) fn add(&mut self, value: f64, memory: f32) {
        self.games = self.games.saturating_add(1);
        self.weight = (self.weight + 1.0).min(memory);
        self.mean += (value as f32 - self.mean) / self.weight;
    }
}
