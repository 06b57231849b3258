//! Tells one person's own games from a collection, by the name that is in every game.

use std::collections::BTreeSet;

use super::{KeptGame, name::name_key};

/// Fewer could be any handful of games, and those against fewer opponents a match.
const MIN_GAMES: u64 = 5;
const MIN_OPPONENTS: usize = 3;

#[derive(Default)]
pub(super) struct CommonPlayer {
    games: u64,
    /// The players who are in every game so far. Each has its key, and its name as the first game spells it.
    in_every_game: Vec<(u64, String)>,
    /// The keys of the names seen so far. The set stops growing once there are enough.
    names: BTreeSet<u64>,
}

impl CommonPlayer {
    pub fn consider(&mut self, game: &KeptGame) {
        if self.games > 0 && self.in_every_game.is_empty() {
            return;
        }
        let mut players = Vec::new();
        for name in [&game.white, &game.black] {
            if ["", "?"].contains(&name.trim()) {
                continue;
            }
            let key = name_key(name);
            players.push(key);
            if self.games == 0 {
                self.in_every_game.push((key, name.clone()));
            }
        }
        self.games += 1;
        self.in_every_game.retain(|(key, _)| players.contains(key));
        if self.names.len() <= MIN_OPPONENTS {
            self.names.extend(players);
        }
    }

    pub fn name(&self) -> Option<&str> {
        let (_, name) = self.in_every_game.first()?;
        let is_enough = self.games >= MIN_GAMES && self.names.len() > MIN_OPPONENTS;
        is_enough.then_some(name)
    }
}
