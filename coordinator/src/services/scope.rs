//! Books, campaigns and games are read only through a [`Scope`], which leaves out what is private to others.

use evobook_api::ApiError;
use evobook_book::archive::GameId;
use tokio_util::sync::CancellationToken;

use super::{Reader, books::Books, campaigns::Campaigns, games::Games, while_asked::WhileAsked};

#[derive(Clone)]
pub struct Scope {
    pub books: Books,
    pub campaigns: Campaigns,
    pub games: Games,
}

impl Scope {
    /// The scope of this reader, whose books and games can be read until the asker has `left`.
    /// A campaign outlives its asker.
    pub(super) fn of(&self, reader: Reader, left: &CancellationToken) -> Scope {
        let campaigns = Campaigns {
            reader: reader.clone(),
            ..self.campaigns.clone()
        };
        let games = Games {
            store: WhileAsked::around(self.games.store.clone(), left),
            campaigns: campaigns.clone(),
            ..self.games.clone()
        };
        Scope {
            books: Books {
                store: WhileAsked::around(self.books.store.clone(), left),
                reader,
                ..self.books.clone()
            },
            campaigns,
            games,
        }
    }

    /// The PGN of an imported game, or of one that the cluster played.
    pub fn pgn(&self, id: &str) -> Result<Vec<u8>, ApiError> {
        let Ok(imported) = id.parse::<GameId>() else {
            return self.games.pgn(id.parse().map_err(ApiError::NotFound)?);
        };
        let mut pgn = Vec::new();
        self.books
            .imported_game(imported)?
            .1
            .write_pgn(&mut pgn)
            .map_err(ApiError::invalid)?;
        Ok(pgn)
    }
}
