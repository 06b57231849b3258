//! Whose games each source holds.

use evobook_book_store::{Reader, StoreError};

use super::{Archive, Source, name::NAME_SEPARATOR, select::games_of};

impl Archive {
    /// Makes the sources that are nobody's this player's, where all their games are. A book that is nobody's becomes
    /// theirs only if it holds nothing else.
    pub fn claim_for(&mut self, store: &dyn Reader, player: &str) -> Result<(), StoreError> {
        let mut claimed = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            let items = source.counted.items();
            let is_theirs = source.is_unclaimed() && source.games_by(store, player)? >= items;
            if is_theirs && items > 0 {
                claimed.push(index);
            } else if !is_theirs && self.player().is_none() {
                return Ok(());
            }
        }
        for index in claimed {
            self.sources[index].manifest.player = Some(player.to_owned());
        }
        Ok(())
    }

    /// Gives each import that named nobody to those of the book's players who have games in it.
    /// In a player's book their games are theirs, whichever import brought them.
    pub fn recognise_players(&mut self, store: &dyn Reader) -> Result<(), StoreError> {
        let mut players: Vec<String> = Vec::new();
        for source in &self.sources {
            if let Some(player) = &source.manifest.player
                && !players.contains(player)
            {
                players.push(player.clone());
            }
        }
        for source in self
            .sources
            .iter_mut()
            .filter(|source| source.is_unclaimed())
        {
            let mut found = Vec::new();
            for player in &players {
                if source.games_by(store, player)? > 0 {
                    found.push(player.as_str());
                }
            }
            if !found.is_empty() {
                source.manifest.player = Some(found.join(NAME_SEPARATOR));
            }
        }
        Ok(())
    }
}

impl Source {
    /// A source that is extended is a bot's, which plays from the book and does not own it.
    fn is_unclaimed(&self) -> bool {
        self.manifest.player.is_none() && !self.manifest.extends
    }

    fn games_by(&self, store: &dyn Reader, player: &str) -> Result<u64, StoreError> {
        let mut games = 0;
        for part in &self.parts {
            games += games_of(store, part, player, None)?.len() as u64;
        }
        Ok(games)
    }
}
