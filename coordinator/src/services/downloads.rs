//! Which service writes each download, and for whom.

use std::sync::Arc;

use evobook_api::{ApiError, BookFormat, Download, Role};
use evobook_book::export::{self, ExportError, Format};

use super::{
    Leadership, Services, Visitor, blocking,
    chunks::{Chunks, stream},
};

impl Services {
    pub async fn download(
        self: &Arc<Self>,
        visitor: &Visitor,
        download: Download,
    ) -> Result<Chunks, ApiError> {
        self.access.allow_reading(visitor)?;
        let place = self.access.allow_download(visitor)?;
        let scope = self.scope(visitor);
        Ok(match download {
            Download::Games(id) => {
                scope.campaigns.get(id)?;
                stream(place, move |out| scope.games.write_pgn(id, out))
            }
            Download::TrainingData { id, format, filter } => {
                scope.campaigns.get(id)?;
                stream(place, move |out| {
                    scope.games.write_training_data(id, format, filter, out)
                })
            }
            Download::Book {
                book,
                format,
                variety,
            } => {
                let book = blocking(move || scope.books.snapshot(&book)).await?;
                stream(place, move |out| {
                    let format = match format {
                        BookFormat::PlayersPolyglot => return book.write_as_player(variety, out),
                        BookFormat::Polyglot => Format::Polyglot,
                        BookFormat::Pgn => Format::Pgn,
                        BookFormat::Epd => Format::Epd,
                    };
                    Ok(export::write(&book.view(variety)?, format, out).map(drop)?)
                })
            }
            Download::Repertoire(query) => {
                let (book, repertoire) = blocking(move || scope.repertoire(&query)).await?;
                stream(place, move |out| {
                    Ok(repertoire
                        .write_pgn(&book, out)
                        .map_err(ExportError::from)?)
                })
            }
            Download::Network(id) => {
                let network = scope.campaigns.get(id)?.view.best_network;
                let none = || ApiError::NotFound(format!("campaign {id} has kept no network"));
                self.blobs.fetch(network.ok_or_else(none)?, 0).await?
            }
            Download::Backup => {
                visitor.with_role(Role::Admin)?;
                if !matches!(self.leadership, Leadership::OnlyReading) {
                    self.leadership
                        .run(|leader| Ok(leader.checkpoint()?))
                        .await?;
                }
                let store = self.config.store.clone();
                stream(place, move |out| Ok(crate::backup::write(&*store, out)?))
            }
        })
    }
}
