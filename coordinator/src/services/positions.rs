//! One position of a book: its moves, their history, and the imported games that pass a filter.

use std::cmp::Reverse;

use evobook_api::{
    ApiError, BookEngine, BookStats, Evolution, GenerationWeights, ImportedGame, MoveView,
    OpeningName, PositionQuery, PositionView,
};
use evobook_book::{
    BookMove, Training,
    archive::{Filter, FilterText, GameId, KeptGame, Player, Selection, Wanted},
    history,
};
use evobook_campaigns::{GameRef, numbers::counted};
use evobook_game::{PositionKey, Wdl, job::Engine, names, notation};
use shakmaty::{Chess, Move, Position, san::SanPlus};

use super::books::{BookSnapshot, Books, san};

const MAIN_LINE_PLIES: usize = 16;
const MAX_TOP_GAMES: usize = 50;

pub struct Explored {
    pub position: Chess,
    pub view: PositionView,
    /// The moves of the view, in its order.
    pub moves: Vec<Move>,
    pub main_line: Vec<Move>,
    pub selection: Selection,
    book: BookSnapshot,
}

/// What the explorer's page shows of a book, all from one state of it.
pub struct Overview {
    pub book: BookStats,
    pub view: PositionView,
    /// The moves of the view, in its order.
    pub moves: Vec<Move>,
    pub main_line: Vec<Move>,
    pub evolution: Evolution,
    /// Why the filter cannot be used. The view then has no moves.
    pub refusal: Option<String>,
}

impl Books {
    pub fn position(&self, query: &PositionQuery) -> Result<PositionView, ApiError> {
        let book = self.snapshot(&query.book)?;
        let filter = book.filter(&query.filter)?;
        Ok(book.with_top_games(query, &filter)?.view)
    }

    pub fn evolution(&self, query: &PositionQuery) -> Result<Evolution, ApiError> {
        let book = self.snapshot(&query.book)?;
        let (.., position) = query.parse()?;
        book.evolution(&position)
    }

    pub fn overview(&self, query: &PositionQuery) -> Result<Overview, ApiError> {
        let book = self.snapshot(&query.book)?;
        let (explored, refusal) = match book.filter(&query.filter) {
            Ok(filter) => (book.with_top_games(query, &filter)?, None),
            Err(ApiError::Invalid(refusal)) => {
                let mut explored = book.explore(query, &Filter::default(), Wanted::default())?;
                explored.forget_moves();
                (explored, Some(refusal))
            }
            Err(error) => return Err(error),
        };
        Ok(Overview {
            evolution: explored.book.evolution(&explored.position)?,
            book: self.stats_of(explored.book.summary)?,
            view: explored.view,
            moves: explored.moves,
            main_line: explored.main_line,
            refusal,
        })
    }

    /// Explores the position with `filter` in place of the query's own. A player whom nobody knows has no games.
    pub fn explore(
        &self,
        query: &PositionQuery,
        filter: &Filter,
        wanted: Wanted,
    ) -> Result<Explored, ApiError> {
        self.snapshot(&query.book)?.explore(query, filter, wanted)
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

    fn evolution(&self, position: &Chess) -> Result<Evolution, ApiError> {
        let key = PositionKey::of(position);
        let mut generations = Vec::new();
        for point in history::weights(&*self.store, &self.summary, key)? {
            let mut weights = Vec::new();
            for (played, weight) in point.weights {
                if let Some(legal) = played.legal_in(position) {
                    weights.push((san(position, legal), weight));
                }
            }
            generations.push(GenerationWeights {
                generation: point.generation,
                games: point.games,
                weights,
            });
        }
        Ok(Evolution {
            weights: generations,
            growth: history::growth(&*self.store, &self.summary)?,
        })
    }

    fn with_top_games(self, query: &PositionQuery, filter: &Filter) -> Result<Explored, ApiError> {
        let wanted = Wanted {
            top_games: query.top_games.min(MAX_TOP_GAMES),
            ..Wanted::default()
        };
        let mut explored = self.explore(query, filter, wanted)?;
        for example in &explored.selection.top {
            let legal = example.played.legal_in(&explored.position);
            if let (Some(legal), Some(game)) = (legal, explored.game(example.game)?) {
                let san = san(&explored.position, legal);
                let game = ImportedGame::of(example.game.to_string(), san, game);
                explored.view.top_games.push(game);
            }
        }
        Ok(explored)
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
        let book = self.view(query.variety)?;
        let archive = &self.summary.archive;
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
        let mut moves = book.moves_or_replies(&position)?;
        let mut main_line = Vec::new();
        if filter.is_empty() {
            main_line = book.main_line(&position, MAIN_LINE_PLIES)?;
        } else {
            let players_color = filter.color.filter(|_| archive.player().is_some());
            moves.retain_mut(|found| {
                let selected = selected(found);
                found.people = selected.map_or(Wdl::default(), |selected| selected.wdl);
                found.cluster = Wdl::default();
                found.last_game = None;
                found.average_rating =
                    selected.and_then(|selected| selected.average_rating(position.turn()));
                // These are the opponents' moves, and the reasons speak of the player's own.
                if players_color == Some(!position.turn()) {
                    found.reason = None;
                }
                // The move of a player's repertoire may be one that they have never made.
                let is_to_be_played = players_color == Some(position.turn()) && found.weight > 0.0;
                selected.is_some() || is_to_be_played
            });
            moves.sort_by_key(|found| Reverse(found.people.games()));
        }
        let mut legal_moves = Vec::new();
        let mut views = Vec::new();
        let mut wdl = Wdl::default();
        for found in &moves {
            if let Some(legal) = found.played.legal_in(&position) {
                let imported = selected(found).and_then(|selected| selected.game);
                views.push(move_view(&position, legal, found, imported));
                legal_moves.push(legal);
                wdl += found.wdl();
            }
        }
        let view = PositionView {
            book: self.summary.name.clone(),
            fen: notation::fen(&position),
            opening: opening.map(|found| OpeningName {
                eco: found.eco.to_owned(),
                name: found.name.to_owned(),
            }),
            wdl,
            engine: self.engine_of(book.engine(&position)?),
            moves: views,
            main_line: main_line
                .iter()
                .map(|&legal| {
                    SanPlus::from_move_and_play_unchecked(&mut on_the_way, legal).to_string()
                })
                .collect(),
            top_games: Vec::new(),
            note: self.note(filter, selection.unreadable),
        };
        Ok(Explored {
            position,
            view,
            moves: legal_moves,
            main_line,
            selection,
            book: self,
        })
    }

    fn engine_of(&self, searcher: Option<&Engine>) -> Option<BookEngine> {
        let searcher = searcher?;
        let training = self.summary.training.clone();
        let training = training.unwrap_or_else(|| Training::first(searcher.id.clone()));
        let name = if searcher.id == training.engine.id {
            training.engine_in_words()
        } else {
            searcher.id.to_string()
        };
        Some(BookEngine {
            name,
            limit: training.limit.to_string(),
        })
    }

    fn note(&self, filter: &Filter, unreadable: u64) -> Option<String> {
        let archive = &self.summary.archive;
        let unfiltered = self.summary.learned_games + archive.unkept_games();
        let mixed = archive.player().filter(|_| filter.color.is_none()).map(|player| {
            format!("These are the games of {player} with both colours: choose one to tell their moves from their opponents'.")
        });
        let left_out = (!filter.is_empty() && unfiltered > 0).then(|| {
            format!(
                "A filter leaves out {} that the cluster played, or of which the book has only the counts.",
                counted(unfiltered, "game")
            )
        });
        let weights =
            (!filter.is_empty()).then(|| "The weights are those of the whole book.".into());
        let unreadable = (unreadable > 0).then(|| {
            format!(
                "The filter leaves out {} whose date, rating or time control is missing or cannot be read.",
                counted(unreadable, "game")
            )
        });
        mixed
            .into_iter()
            .chain(weights)
            .chain(unreadable)
            .chain(left_out)
            .reduce(|one, other| format!("{one} {other}"))
    }
}

impl Explored {
    fn forget_moves(&mut self) {
        self.moves.clear();
        self.main_line.clear();
        self.view.moves.clear();
        self.view.main_line.clear();
        self.view.note = None;
    }

    pub fn game(&self, id: GameId) -> Result<Option<KeptGame>, ApiError> {
        Ok(self.book.summary.archive.game(&*self.book.store, id)?)
    }
}

fn move_view(
    position: &Chess,
    legal: Move,
    found: &BookMove,
    imported: Option<GameId>,
) -> MoveView {
    let score = found.wdl().score(position.turn());
    MoveView {
        uci: legal.to_uci(position.castles().mode()).to_string(),
        san: san(position, legal),
        wdl: found.wdl(),
        people: found.people,
        cluster: found.cluster,
        short_games: found.short_games.into(),
        games: found.wdl().games(),
        weight: found.weight,
        score: score.map(|score| score.share),
        // Users have stored this figure, so its factor is the rounded one and not `Z95`.
        score95: score.map(|score| 1.96 * score.error),
        search: found.search,
        line: line_after(position, legal, &found.line),
        expected: found.expected.map(|expected| expected.mean),
        expected_low: found.expected.map(|expected| expected.low),
        expected_high: found.expected.map(|expected| expected.high),
        value: found.expected.map(|expected| expected.mean),
        why: found.reason.map(|reason| reason.to_string()),
        average_rating: found.average_rating,
        last_game: found.last_game.map(|entry| GameRef { entry, index: 0 }),
        imported_game: imported.map(|id| id.to_string()),
    }
}

/// The line that follows the move `first`, in SAN.
fn line_after(position: &Chess, first: Move, line: &[evobook_game::Move]) -> Vec<String> {
    let mut position = position.clone();
    position.play_unchecked(first);
    let mut written = Vec::new();
    for played in line {
        let Some(legal) = played.legal_in(&position) else {
            break;
        };
        written.push(SanPlus::from_move_and_play_unchecked(&mut position, legal).to_string());
    }
    written
}
