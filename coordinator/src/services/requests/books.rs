//! How each of [`evobook_api::request::books`] is answered.

use evobook_api::{Role, request::books::*};

use super::{Answered, Call, Handle};
use crate::services::blocking;

impl Handle for ListBooks {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.list()).await
    }
}

impl Handle for GetBook {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.stats(&self.0)).await
    }
}

impl Handle for GetPosition {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.position(&self.0)).await
    }
}

impl Handle for GetProgress {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.progress(&self.0)).await
    }
}

impl Handle for BotMoves {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.bot_moves(&self.0)).await
    }
}

impl Handle for AddLesson {
    async fn handle(self, call: Call) -> Answered<Self> {
        let author = call.caller()?;
        let books = call.scope.books;
        call.services.add_lesson(author, books, self).await
    }
}

impl Handle for Grow {
    async fn handle(self, call: Call) -> Answered<Self> {
        let started = call.services.grow(&call.visitor, self.0).await?;
        Ok(started.view.clone())
    }
}

impl Handle for PinBook {
    async fn handle(self, call: Call) -> Answered<Self> {
        let PinBook {
            book,
            variety,
            as_player,
        } = self;
        let Call {
            services, scope, ..
        } = call;
        blocking(move || scope.books.pin(&book, variety, as_player, &services.blobs)).await
    }
}

impl Handle for OpeningNominees {
    async fn handle(self, call: Call) -> Answered<Self> {
        let books = call.scope.books;
        blocking(move || books.opening_nominees(&self.book, self.count, &call.services.blobs)).await
    }
}

impl Handle for SurveyBook {
    async fn handle(self, call: Call) -> Answered<Self> {
        let SurveyBook {
            book,
            filter,
            extent,
        } = self;
        let Call {
            services, scope, ..
        } = call;
        blocking(move || scope.books.survey(&book, &filter, extent, &services.blobs)).await
    }
}

impl Handle for SurveyRepertoire {
    async fn handle(self, call: Call) -> Answered<Self> {
        if call.visitor.with_role(Role::Author).is_err() {
            return Ok(None);
        }
        blocking(move || call.scope.survey_repertoire(&self.0, &call.services.blobs)).await
    }
}

impl Handle for RebuildBook {
    async fn handle(self, call: Call) -> Answered<Self> {
        let books = call.scope.books;
        let summary = {
            let books = books.clone();
            let name = self.0.clone();
            blocking(move || books.summary(&name)).await?
        };
        call.services.maintenance.rebuild_book(summary.id).await?;
        blocking(move || books.stats(&self.0)).await
    }
}
