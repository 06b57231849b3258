//! A book's size, settings and owner.

use evobook_api::{ApiError, BookList, BookStats};
use evobook_book::{BookId, Origin, Summary};
use evobook_game::job::{Book, Side};

use super::Books;

impl Books {
    pub fn stats(&self, name: &str) -> Result<BookStats, ApiError> {
        self.stats_of(self.summary(name)?)
    }

    pub fn list(&self) -> Result<BookList, ApiError> {
        let mut books = Vec::new();
        for summary in self.summaries()? {
            books.push(self.stats_of(summary)?);
        }
        Ok(BookList { books })
    }

    /// The statistics of the book with this id, or `None` once it is deleted.
    pub(in crate::services) fn stats_by_id(
        &self,
        id: BookId,
    ) -> Result<Option<BookStats>, ApiError> {
        let found = self.summaries()?.into_iter().find(|book| book.id == id);
        found.map(|book| self.stats_of(book)).transpose()
    }

    pub(in crate::services) fn stats_of(&self, mut book: Summary) -> Result<BookStats, ApiError> {
        if let Some(training) = &mut book.training {
            for opponent in std::mem::take(&mut training.against) {
                if self.sees_opponent(&opponent)? {
                    training.against.push(opponent);
                }
            }
        }
        Ok(BookStats {
            games: book.games(),
            imported_games: book.archive.games(),
            positions: book.positions(),
            digest: book.digest(),
            generation: book.generation,
            era: book.era,
            training: book.training,
            player: book.archive.player().map(String::from),
            private: !book.ownership.audience().is_everybody(),
            owner: book.ownership.owner,
            name: book.name,
        })
    }

    /// A public book may have trained against one that has since become private.
    fn sees_opponent(&self, opponent: &Side) -> Result<bool, ApiError> {
        let Some(Book::Polyglot(blob)) = opponent.book else {
            return Ok(true);
        };
        let origins = Origin::all_of(&*self.store, blob)?;
        Ok(self.status.read().shows(&origins, &self.reader))
    }
}
