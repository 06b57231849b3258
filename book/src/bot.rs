//! What a bot plays: the book's weights, tilted by its own results.
//!
//! The book shrinks results by hundreds of games, since they are others'. A bot that meets the same opponents again
//! must turn from a lost line at once.

use evobook_book_store::StoreError;
use evobook_game::{Move, Wdl};
use shakmaty::{Chess, Position};

use crate::{
    BookMove, BookView,
    archive::{Filter, Player, Wanted},
};

/// One loss multiplies a weight by 0.45, four by 0.14, and any number by 0.02 at the least.
const TILT: f64 = 8.0;
const HALF_GAMES: f64 = 4.0;
/// Where the bot is losing, a sound candidate that the book does not play starts from this weight.
const SPARE_WEIGHT: f64 = 0.05;

/// Moves with their weights, which need not sum to 1. `name` is the bot's in the games that it has imported.
pub fn moves(
    book: &BookView,
    position: &Chess,
    name: Option<&str>,
) -> Result<Vec<(Move, f64)>, StoreError> {
    let (archive, mover, moves) = (
        &book.summary.archive,
        position.turn(),
        book.moves(position)?,
    );
    let games_of = |player, color| {
        let selection = archive.select(
            book.store,
            position,
            &Filter::of(player, color),
            Wanted::default(),
        )?;
        Ok::<_, StoreError>(Vec::from_iter(
            selection
                .moves
                .iter()
                .map(|found| (found.played, found.wdl)),
        ))
    };
    let is_searched = moves.iter().any(|found| found.is_candidate);
    let mut weights = Vec::from_iter(moves.iter().map(|found| (found.played, found.weight)));
    if !is_searched && archive.player().is_some() {
        let usual = games_of(Player::OfSource, Some(mover))?;
        weights = usual
            .iter()
            .map(|&(played, wdl)| (played, wdl.games() as f64))
            .collect();
    }
    let Some(bot) = name.map(|name| Player::Named(name.into())) else {
        return Ok(weights);
    };
    let (own, either) = (games_of(bot.clone(), Some(mover))?, games_of(bot, None)?);
    let record = |games: &[(Move, Wdl)], played| {
        games
            .iter()
            .find(|found| found.0 == played)
            .map_or(Wdl::default(), |found| found.1)
    };
    let surplus = |wdl: Wdl| wdl.points(mover) - wdl.games() as f64 / 2.0;
    if !is_searched {
        // A move that only the bot's games have brought into the book is played again only if the bot won with it.
        let is_others = |played| {
            moves.iter().any(|found| {
                found.played == played && found.wdl().games() > record(&either, played).games()
            })
        };
        let given = archive.weights(book.store, position)?;
        if !given.is_empty() && !weights.iter().any(|&(played, _)| is_others(played)) {
            weights = given
                .into_iter()
                .map(|(played, weight)| (played, weight as f64))
                .collect();
        } else {
            weights.retain(|&(played, _)| is_others(played) || surplus(record(&own, played)) > 0.0);
        }
    }
    let is_losing = own.iter().map(|&(_, wdl)| surplus(wdl)).sum::<f64>() < 0.0;
    let is_sound = |found: &BookMove| found.is_candidate == is_searched && !found.is_unsound();
    for (played, weight) in &mut weights {
        if is_losing
            && moves
                .iter()
                .any(|found| found.played == *played && is_sound(found))
        {
            *weight = weight.max(SPARE_WEIGHT);
        }
        let wdl = record(&own, *played);
        *weight *= libm::exp(TILT * surplus(wdl) / (wdl.games() as f64 + HALF_GAMES));
    }
    Ok(weights)
}
