//! A repertoire from a book.

use evobook_api::{ApiError, RepertoireQuery};
use evobook_book::repertoire::{Choices, MAX_LINES, Repertoire};
use evobook_campaigns::{
    parts::within,
    survey::{Survey, Surveyed},
};
use evobook_game::{Hash, notation};
use shakmaty::Chess;

use super::{Scope, blobs::Blobs};

impl Scope {
    /// The book's name, and the repertoire that the query asks for.
    pub fn repertoire(&self, query: &RepertoireQuery) -> Result<(String, Repertoire), ApiError> {
        let (name, repertoire) = self.grow_repertoire(query, false)?;
        if repertoire.steps.len() == 1 && repertoire.unreached.is_empty() {
            return Err(ApiError::Invalid(format!(
                "the book {name} has no move for {}: import games into it, and then review or evolve it",
                repertoire.color
            )));
        }
        Ok((name, repertoire))
    }

    /// Surveys a repertoire's unsearched moves, and returns the survey with the blob of those moves.
    /// It gives `None` if there are none, or if the reader may not add to the book.
    pub fn survey_repertoire(
        &self,
        query: &RepertoireQuery,
        blobs: &Blobs,
    ) -> Result<Option<(Survey, Hash)>, ApiError> {
        let summary = self.books.snapshot(&query.book)?.summary;
        if self.books.reader.require_right_to_add(&summary).is_err() {
            return Ok(None);
        }
        let (_, repertoire) = self.grow_repertoire(query, true)?;
        let Some(Surveyed { survey, problems }) = Surveyed::of_a_repertoire(&repertoire) else {
            return Ok(None);
        };
        Ok(Some((survey, blobs.put_from(summary.id, &problems)?)))
    }

    fn grow_repertoire(
        &self,
        query: &RepertoireQuery,
        tries_single_games: bool,
    ) -> Result<(String, Repertoire), ApiError> {
        const MAX_BYTES: usize = 16 << 10;
        let color =
            query.color.to_lowercase().parse().map_err(|_| {
                ApiError::invalid("a repertoire is for a colour: write white or black")
            })?;
        let lines = query.lines.unwrap_or(RepertoireQuery::USUAL_LINES);
        within("the number of lines", lines, 1..=MAX_LINES).map_err(ApiError::Invalid)?;
        within(
            "the length of the given moves",
            query.from.len() + query.play.len(),
            0..=MAX_BYTES,
        )
        .map_err(ApiError::Invalid)?;
        let read = |text: &str| {
            let hint = "write each line from the first move, as \"1.e4 c5\"";
            notation::parse_moves(&Chess::default(), text)
                .map_err(|error| ApiError::Invalid(format!("{error}; {hint}")))
        };
        let fixed = [&*query.from]
            .into_iter()
            .chain(lines_in(&query.play))
            .map(read)
            .collect::<Result<Vec<_>, _>>()?;
        let book = self.books.snapshot(&query.book)?;
        let filter = query.filter();
        let mut conditions = filter
            .pairs()
            .into_iter()
            .filter(|&(name, _)| name != "color");
        let is_filtered = conditions.any(|(_, value)| !value.trim().is_empty());
        let view = book.view(None)?;
        let mut own_games = view.own_games(color);
        if is_filtered {
            own_games = Some(book.filter(&filter)?);
        }
        let mut choices =
            Choices::new(view, color, own_games, &fixed).map_err(ApiError::Invalid)?;
        choices.tries_single_games = tries_single_games;
        let repertoire = Repertoire::grow(&choices, &fixed[0], lines)?;
        Ok((book.summary.name.clone(), repertoire))
    }
}

/// A semicolon ends a line, and so does a comma before a first move.
fn lines_in(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (place, mark) in text.match_indices([';', ',']) {
        let rest = text[place + 1..].trim_start();
        if mark == ";" || rest.starts_with("1.") && !rest.starts_with("1..") {
            lines.push(&text[start..place]);
            start = place + 1;
        }
    }
    lines.push(&text[start..]);
    lines
}
