//! What a bot asks of its book, and what it adds to it.

use evobook_api::{ApiError, BotChoices, PositionQuery, request::AddLesson};
use evobook_book::bot::{Lesson, Lost, bots_of};
use evobook_game::PositionKey;

use super::{Services, blocking, books::Books, maintenance::Maintenance};
use crate::trust::Caller;

const MAX_CHOICES: usize = 8;

impl Books {
    pub(super) fn bot_moves(&self, query: &PositionQuery) -> Result<BotChoices, ApiError> {
        let snapshot = self.snapshot(&query.book)?;
        let book = snapshot.view(query.variety)?;
        let (.., position) = query.parse()?;
        let mut moves = Vec::new();
        for found in book.moves(&position)? {
            if found.weight > 0.0 {
                moves.push((found.played, found.weight));
            }
        }
        Ok(BotChoices {
            moves,
            barred: book.barred_moves(&position)?,
            has_bot: bots_of(&book.summary.archive).next().is_some(),
        })
    }

    /// Checks a lesson that a bot has sent, and returns it with the name of its book.
    fn check_lesson(&self, sent: AddLesson) -> Result<(String, Lesson), ApiError> {
        let book = self.snapshot(&sent.position.book)?.summary;
        let (.., position) = sent.position.parse()?;
        let chosen = sent.choices.iter().map(|&(played, _)| played);
        let mut named = chosen.chain(sent.lost);
        let is_legal = named.all(|played| played.legal_in(&position).is_some());
        if !is_legal || !(1..=MAX_CHOICES).contains(&sent.choices.len()) {
            return Err(ApiError::Invalid(format!(
                "a lesson needs 1 to {MAX_CHOICES} moves, all of them legal"
            )));
        }
        let mut lost = None;
        if let Some(played) = sent.lost {
            let mut bots = bots_of(&book.archive);
            let Some((_, source)) = bots.find(|(name, _)| *name == sent.bot) else {
                return Err(ApiError::Invalid(format!(
                    "the book {} has no games of the bot {:.40}",
                    book.name, sent.bot
                )));
            };
            let source = source.id;
            lost = Some(Lost { played, source });
        }
        self.store.require_room(0)?;
        let lesson = Lesson {
            position: PositionKey::of(&position),
            lost,
            choices: sent.choices,
        };
        Ok((book.name, lesson))
    }
}

impl Services {
    pub(super) async fn add_lesson(
        &self,
        author: Caller,
        books: Books,
        sent: AddLesson,
    ) -> Result<(), ApiError> {
        let work = async move |maintenance: Maintenance| {
            let (book, lesson) = blocking(move || books.check_lesson(sent)).await?;
            let leadership = &maintenance.leadership;
            let added = leadership.run(move |leader| leader.add_lesson(&author, book, lesson));
            added.await
        };
        self.maintenance.alone(work).await
    }
}
