//! A repertoire from a book.

use evobook_api::{ApiError, RepertoireQuery};
use evobook_book::repertoire::{Choices, MOST_LINES, Repertoire};
use evobook_campaigns::parts::within;
use evobook_game::notation;
use shakmaty::Chess;

use super::Scope;

impl Scope {
    /// With the book's name.
    pub fn repertoire(&self, query: &RepertoireQuery) -> Result<(String, Repertoire), ApiError> {
        const MOST_BYTES: usize = 16 << 10;
        let color =
            query.color.to_lowercase().parse().map_err(|_| {
                ApiError::invalid("a repertoire is for a colour: write white or black")
            })?;
        let lines = query.lines.unwrap_or(RepertoireQuery::USUAL_LINES);
        within("the number of lines", lines, 1..=MOST_LINES).map_err(ApiError::Invalid)?;
        within(
            "the length of the given moves",
            query.from.len() + query.play.len(),
            0..=MOST_BYTES,
        )
        .map_err(ApiError::Invalid)?;
        let read = |text: &str| {
            let hint = "write each line from the first move, as \"1.e4 c5\"";
            notation::parse_moves(&Chess::default(), text)
                .map_err(|error| ApiError::Invalid(format!("{error}; {hint}")))
        };
        let fixed = [&*query.from]
            .into_iter()
            .chain(query.play.split(';'))
            .map(read)
            .collect::<Result<Vec<_>, _>>()?;
        let book = self.books.snapshot(&query.book)?;
        let choices = Choices::new(book.view(None)?, color, &fixed).map_err(ApiError::Invalid)?;
        let name = book.summary.name.clone();
        let repertoire = Repertoire::grow(&choices, &fixed[0], lines)?;
        if repertoire.steps.len() == 1 {
            return Err(ApiError::Invalid(format!(
                "the book {name} has no move for {color}: evolve or import it first"
            )));
        }
        Ok((name, repertoire))
    }
}
