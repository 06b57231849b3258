//! How each of [`evobook_api::request::sources`] is answered.

use evobook_api::request::sources::*;

use super::{Answered, Call, Handle};
use crate::services::{Destination, blocking};

impl Handle for ListSources {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.books.sources(&self.0)).await
    }
}

impl Handle for ImportedAmong {
    async fn handle(self, call: Call) -> Answered<Self> {
        let books = call.scope.books;
        blocking(move || books.imported_among(&self.book, &self.identities)).await
    }
}

impl Handle for BeginImport {
    async fn handle(self, call: Call) -> Answered<Self> {
        let author = call.caller()?;
        call.services.leadership.require_leader()?;
        blocking(move || call.services.sources.held(&author, &self.0)).await
    }
}

impl Handle for EndImport {
    async fn handle(self, call: Call) -> Answered<Self> {
        let EndImport {
            book,
            began_in,
            run,
            manifest,
            private,
        } = self;
        let sources = &call.services.sources;
        let destination = Destination {
            name: book,
            began_in,
        };
        sources
            .finish_import(
                call.caller()?,
                destination,
                run,
                manifest,
                private,
                call.left(),
            )
            .await
    }
}

impl Handle for FindImport {
    async fn handle(self, call: Call) -> Answered<Self> {
        let author = call.caller()?;
        blocking(move || call.services.sources.find(&author, self.run)).await
    }
}

impl Handle for ChangeBook {
    async fn handle(self, call: Call) -> Answered<Self> {
        let ChangeBook(book, change) = self;
        let sources = &call.services.sources;
        sources
            .change(call.caller()?, book, change, call.left())
            .await
    }
}
