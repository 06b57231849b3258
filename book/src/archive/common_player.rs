//! Tells one person's own games from a collection, by the name that is in every game.

use std::collections::BTreeSet;

use super::{KeptGame, record::name_key};

/// Fewer could be any handful of games, and those against fewer opponents a match.
const LEAST_GAMES: u64 = 5;
const LEAST_OPPONENTS: usize = 3;

#[derive(Default)]
pub(super) struct CommonPlayer {
    games: u64,
    in_every_game: Vec<u64>,
    /// It stops growing once there are enough.
    names: BTreeSet<u64>,
}

impl CommonPlayer {
    pub fn consider(&mut self, game: &KeptGame) {
        if self.games > 0 && self.in_every_game.is_empty() {
            return;
        }
        let mut players = Vec::new();
        for name in [&game.white, &game.black] {
            if !["", "?"].contains(&name.trim()) {
                players.push(name_key(name));
            }
        }
        if self.games == 0 {
            self.in_every_game.clone_from(&players);
        }
        self.games += 1;
        self.in_every_game.retain(|name| players.contains(name));
        if self.names.len() <= LEAST_OPPONENTS {
            self.names.extend(players);
        }
    }

    pub fn is_found(&self) -> bool {
        self.games >= LEAST_GAMES
            && !self.in_every_game.is_empty()
            && self.names.len() > LEAST_OPPONENTS
    }
}
