//! The settings that a book remembers.

use anyhow::Result;
use evobook_api::{BookList, request};
use evobook_book::Training;

use super::Engines;

impl Engines<'_> {
    /// How a book goes on learning when nothing else is asked for.
    pub async fn own_training(&mut self, book: &str) -> Result<Training> {
        let BookList { books } = self.client.call(request::ListBooks).await?;
        let own = books
            .into_iter()
            .find(|stats| stats.name == book)
            .and_then(|stats| stats.training);
        Ok(own.unwrap_or_else(|| Training::first(self.builtin())))
    }

    /// The book's own training, with each engine as it can play today.
    pub async fn training_of(&mut self, book: &str) -> Result<Training> {
        let mut training = self.own_training(book).await?;
        for engine in training.engines_mut() {
            self.revive(engine);
        }
        Ok(training)
    }
}
