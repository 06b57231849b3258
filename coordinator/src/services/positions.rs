//! One position of a book: its moves, and the imported games that pass a filter.

use std::cmp::Reverse;

use evobook_api::{ApiError, ImportedGame, MoveView, OpeningName, PositionQuery, PositionView};
use evobook_book::{
    BookMove,
    archive::{Filter, FilterText, GameId, KeptGame, Player, Selection, Wanted},
    bot,
};
use evobook_campaigns::{GameRef, numbers::counted};
use evobook_game::{Wdl, names, notation};
use shakmaty::{CastlingMode, Chess, Position, san::SanPlus};

use super::books::{BookSnapshot, Books, san};

const MAIN_LINE_PLIES: usize = 16;
const MOST_TOP_GAMES: usize = 50;

pub struct Explored {
    pub position: Chess,
    pub view: PositionView,
    pub selection: Selection,
    book: BookSnapshot,
}

impl Books {
    pub fn position(&self, query: &PositionQuery) -> Result<PositionView, ApiError> {
        let book = self.snapshot(&query.book)?;
        let wanted = Wanted {
            top_games: query.top_games.min(MOST_TOP_GAMES),
            ..Wanted::default()
        };
        let filter = book.filter(&query.filter)?;
        let mut explored = book.explore(query, &filter, wanted)?;
        for example in &explored.selection.top {
            if let Some((legal, game)) = example
                .played
                .legal_in(&explored.position)
                .zip(explored.game(example.game)?)
            {
                let san = san(&explored.position, legal);
                explored
                    .view
                    .top_games
                    .push(ImportedGame::of(example.game.to_string(), san, game));
            }
        }
        Ok(explored.view)
    }

    /// With `filter` in place of the query's. A player whom nobody knows has no games.
    pub fn explore(
        &self,
        query: &PositionQuery,
        filter: &Filter,
        wanted: Wanted,
    ) -> Result<Explored, ApiError> {
        self.snapshot(&query.book)?.explore(query, filter, wanted)
    }

    pub(super) fn bot_moves(&self, query: &PositionQuery) -> Result<Vec<(String, f64)>, ApiError> {
        let (book, (.., position)) = (self.snapshot(&query.book)?, query.parse()?);
        let name = Some(query.filter.player.as_str()).filter(|name| !name.is_empty());
        let moves = bot::moves(&book.view(query.variety)?, &position, name)?.into_iter();
        let uci = |legal: shakmaty::Move| legal.to_uci(CastlingMode::Chess960).to_string();
        Ok(moves
            .filter_map(|(played, weight)| Some((uci(played.legal_in(&position)?), weight)))
            .collect())
    }
}

impl BookSnapshot {
    /// Refuses one whose player the book does not have.
    pub fn filter(&self, text: &FilterText) -> Result<Filter, ApiError> {
        let (filter, archive) = (
            text.read().map_err(ApiError::Invalid)?,
            &self.summary.archive,
        );
        let complaint = match &filter.player {
            Some(Player::Named(name)) => archive.unknown_player(&*self.store, name)?,
            Some(Player::OfSource) if archive.player().is_none() => Some(
                "a colour is a player's, and this book is nobody's: name the player too".into(),
            ),
            _ => None,
        };
        complaint.map_or(Ok(filter), |complaint| Err(ApiError::Invalid(complaint)))
    }

    fn explore(
        self,
        query: &PositionQuery,
        filter: &Filter,
        wanted: Wanted,
    ) -> Result<Explored, ApiError> {
        let (mut on_the_way, moves, position) = query.parse()?;
        let mut opening = names::opening(&on_the_way);
        for legal in moves {
            on_the_way.play_unchecked(legal);
            opening = names::opening(&on_the_way).or(opening);
        }
        let (book, archive) = (self.view(query.variety)?, &self.summary.archive);
        let selection =
            if filter.is_empty() && wanted.top_games + wanted.recent_games == 0 && !wanted.months {
                Selection::default()
            } else {
                let only_examples = filter.is_empty() && !wanted.months;
                archive.select(
                    book.store,
                    &position,
                    filter,
                    Wanted {
                        only_examples,
                        ..wanted
                    },
                )?
            };
        let selected = |found: &BookMove| {
            selection
                .moves
                .iter()
                .find(|selected| selected.played == found.played)
        };
        let (mut moves, mut main_line) = (book.moves_or_replies(&position)?, Vec::new());
        if filter.is_empty() {
            main_line = book.main_line(&position, MAIN_LINE_PLIES)?;
        } else {
            moves.retain_mut(|found| {
                let Some(selected) = selected(found) else {
                    return false;
                };
                // A reason such as "most played" speaks of all the games, and would contradict these.
                (found.wdl, found.last_game, found.reason) = (selected.wdl, None, None);
                found.average_rating = selected.average_rating(position.turn());
                true
            });
            moves.sort_by_key(|found| Reverse(found.wdl.games()));
        }
        let view_of = |found: &BookMove| {
            move_view(
                &position,
                found,
                selected(found).and_then(|selected| selected.game),
            )
        };
        let moves = Vec::from_iter(moves.iter().filter_map(view_of));
        let mut wdl = Wdl::default();
        moves.iter().for_each(|found| wdl += found.wdl);
        let view = PositionView {
            book: self.summary.name.clone(),
            fen: notation::fen(&position),
            opening: opening.map(|found| OpeningName {
                eco: found.eco.to_owned(),
                name: found.name.to_owned(),
            }),
            wdl,
            moves,
            main_line: main_line
                .into_iter()
                .map(|legal| {
                    SanPlus::from_move_and_play_unchecked(&mut on_the_way, legal).to_string()
                })
                .collect(),
            top_games: Vec::new(),
            note: self.note(filter),
        };
        Ok(Explored {
            position,
            view,
            selection,
            book: self,
        })
    }

    fn note(&self, filter: &Filter) -> Option<String> {
        let archive = &self.summary.archive;
        let unfiltered = self.summary.learned_games + archive.unkept_games();
        let mixed = archive.player().filter(|_| filter.color.is_none()).map(|player| {
            format!("These are the games of {player} with both colours: choose one to tell their moves from their opponents'.")
        });
        let left_out = (!filter.is_empty() && unfiltered > 0).then(|| {
            format!(
                "A filter leaves out {} that the cluster played or an earlier release imported.",
                counted(unfiltered, "game")
            )
        });
        let weights =
            (!filter.is_empty()).then(|| "The weights are those of the whole book.".into());
        mixed
            .into_iter()
            .chain(weights)
            .chain(left_out)
            .reduce(|one, other| format!("{one} {other}"))
    }
}

impl Explored {
    pub fn game(&self, id: GameId) -> Result<Option<KeptGame>, ApiError> {
        Ok(self.book.summary.archive.game(&*self.book.store, id)?)
    }
}

fn move_view(position: &Chess, found: &BookMove, imported: Option<GameId>) -> Option<MoveView> {
    let legal = found.played.legal_in(position)?;
    let score = found.wdl.score(position.turn());
    Some(MoveView {
        uci: legal.to_uci(position.castles().mode()).to_string(),
        san: san(position, legal),
        wdl: found.wdl,
        games: found.wdl.games(),
        weight: found.weight,
        score: score.map(|score| score.share),
        score95: score.map(|score| 1.96 * score.error),
        search: found.search,
        value: found.value,
        why: found.reason.map(|reason| reason.to_string()),
        average_rating: found.average_rating,
        last_game: found.last_game.map(|entry| GameRef { entry, index: 0 }),
        imported_game: imported.map(|id| id.to_string()),
    })
}
