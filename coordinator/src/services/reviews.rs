//! The first half of a review whose games are in a book.

use evobook_api::ApiError;
use evobook_book::archive::FilterText;
use evobook_campaigns::survey::{Extent, Reference, Survey, Surveyed, Surveyor};
use evobook_game::Hash;

use super::{blobs::Blobs, books::Books};

impl Books {
    /// Surveys the games or the study in a book. It returns the survey with the blob of the moves to search.
    pub fn survey(
        &self,
        name: &str,
        text: &FilterText,
        extent: Extent,
        blobs: &Blobs,
    ) -> Result<(Survey, Hash), ApiError> {
        let book = self.snapshot(name)?;
        let store = &*book.store;
        let archive = &book.summary.archive;
        let has_player = archive.player().is_some() || !text.player.trim().is_empty();
        if !has_player && !archive.has_chapters() {
            return Err(ApiError::Invalid(format!(
                "the book {} is neither a player's nor a study: name a player, or import one's games with --player",
                book.summary.name
            )));
        }
        let filter = if has_player {
            book.filter(text)?
        } else {
            text.read().map_err(ApiError::Invalid)?
        };
        let names_player = filter.name().is_some();
        let mut surveyor = Surveyor::new(extent, filter).map_err(ApiError::invalid)?;
        for source in archive.sources() {
            let owner = source.manifest.player.as_deref();
            if names_player || owner.is_some() {
                source.for_each_game(store, |id, game| {
                    surveyor.add(game, owner, Some(id));
                    !surveyor.has_too_many()
                })?;
            } else if !has_player {
                source.for_each_chapter(store, |chapter| surveyor.add(chapter, None, None))?;
            }
        }
        let surveyed = surveyor.finish(&Reference::masters());
        let Surveyed { survey, problems } = surveyed.map_err(ApiError::invalid)?;
        Ok((survey, blobs.put_from(book.summary.id, &problems)?))
    }
}
