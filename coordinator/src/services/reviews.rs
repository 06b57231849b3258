//! The first half of a review whose games are in a book.

use evobook_api::ApiError;
use evobook_book::archive::FilterText;
use evobook_campaigns::kinds::review::{Extent, Reference, Survey, Surveyor};
use evobook_game::Hash;

use super::{blobs::Blobs, books::Books};

impl Books {
    /// With the blob of the moves to search.
    pub fn survey(
        &self,
        name: &str,
        text: &FilterText,
        extent: Extent,
        blobs: &Blobs,
    ) -> Result<(Survey, Hash), ApiError> {
        let book = self.snapshot(name)?;
        let (store, archive) = (&*book.store, &book.summary.archive);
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
        let mut surveyor = Surveyor::new(extent, filter.color).map_err(ApiError::Invalid)?;
        for source in archive.sources() {
            if let Some(player) = filter.name().or(source.manifest.player.as_deref()) {
                source.for_each_game(store, |game| {
                    !filter.passes(game) || surveyor.add(game, Some(player))
                })?;
            } else if !has_player {
                source.for_each_chapter(store, |chapter| {
                    surveyor.add(chapter, None);
                })?;
            }
        }
        let (survey, problems) = surveyor
            .finish(&Reference::masters())
            .map_err(ApiError::Invalid)?;
        Ok((
            survey,
            blobs.put_from(
                book.summary.id,
                &serde_json::to_vec(&problems).expect("plain data"),
            )?,
        ))
    }
}
