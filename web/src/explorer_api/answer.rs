//! The explorer's answer. A field that one of its databases lacks is left out there.

use std::cmp::Reverse;

use evobook_api::{ApiError, GameView, OpeningName};
use evobook_book::archive::{Example, Facts, Filter, GameId, Wanted};
use evobook_coordinator::services::{Explored, Scope};
use evobook_game::{Outcome, Wdl, names, notation};
use serde::Serialize;
use shakmaty::{CastlingMode, Color, Position};

use super::Question;

const USUAL_MOVES: usize = 12;
/// The contract has no way to say that a rating is unknown.
const UNRATED: u32 = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Database {
    Masters,
    Lichess,
    Player,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    #[serde(flatten)]
    wdl: Wdl,
    moves: Vec<Continuation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_games: Option<Vec<GameWithMove>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recent_games: Option<Vec<GameWithMove>>,
    opening: Option<OpeningName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<Month>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queue_position: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Continuation {
    uci: String,
    san: String,
    #[serde(flatten)]
    wdl: Wdl,
    #[serde(flatten)]
    ratings: Ratings,
    /// The game with this move, if the move has been played only once.
    game: Option<Game>,
    opening: Option<names::OpeningName>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Ratings {
    OfAll {
        average_rating: u32,
    },
    OfPlayer {
        average_opponent_rating: u32,
        performance: u32,
    },
}

#[derive(Serialize)]
struct GameWithMove {
    uci: String,
    #[serde(flatten)]
    game: Game,
}

#[derive(Clone, Serialize)]
struct Game {
    id: String,
    winner: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<&'static str>,
    white: Player,
    black: Player,
    year: u32,
    month: Option<String>,
}

#[derive(Clone, Serialize)]
struct Player {
    name: String,
    rating: u32,
}

#[derive(Serialize)]
struct Month {
    month: String,
    #[serde(flatten)]
    wdl: Wdl,
}

impl Answer {
    pub fn to(question: &Question, database: Database, scope: &Scope) -> Result<Answer, ApiError> {
        let (filter, most_top, most_recent) = match database {
            Database::Masters => (Filter::default(), 15, 0),
            Database::Lichess => (question.filter(false)?, 4, 4),
            Database::Player => (question.filter(true)?, 0, 8),
        };
        let [top_games, recent_games] = [
            (question.top_games, most_top),
            (question.recent_games, most_recent),
        ]
        .map(|(asked, most)| asked.unwrap_or(most).min(most));
        let months = database == Database::Lichess && question.wants_history();
        // A move's only game is found among the examples.
        let wanted = Wanted {
            top_games: top_games.max(1),
            recent_games,
            months,
            only_examples: false,
        };
        let explored = scope.books.explore(&question.place(), &filter, wanted)?;
        let Explored {
            position,
            view,
            selection,
            ..
        } = &explored;
        let mut top = examples(
            &explored,
            &selection.top[..selection.top.len().min(top_games)],
        )?;

        let mut played = Vec::from_iter(view.moves.iter().filter(|found| found.games > 0));
        played.sort_by_key(|found| Reverse(found.games));
        played.truncate(question.moves.unwrap_or(if database == Database::Player {
            usize::MAX
        } else {
            USUAL_MOVES
        }));
        let mut moves = Vec::new();
        for found in played {
            let legal = notation::parse_moves(position, &found.uci).map_err(ApiError::invalid)?[0];
            let uci = legal.to_uci(CastlingMode::Chess960).to_string();
            let selected = selection
                .moves
                .iter()
                .find(|selected| selected.played == legal.into());
            let is_only_game = found.games == 1;
            let has_room = top.len() < top_games;
            let own = match found.last_game.filter(|_| is_only_game || has_room) {
                Some(at) => scope
                    .games
                    .through(at, position, legal)?
                    .map(|(view, _)| Game::played(&view)),
                None => None,
            };
            top.extend(own.clone().filter(|_| has_room).map(|game| GameWithMove {
                uci: uci.clone(),
                game,
            }));
            let game = match selected
                .and_then(|selected| selected.game)
                .filter(|_| is_only_game)
            {
                Some(id) => Game::imported(&explored, id)?,
                None => own.filter(|_| is_only_game),
            };
            let ratings = match filter.color {
                Some(color) => Ratings::against(
                    selected.and_then(|it| it.average_rating(!color)),
                    found.wdl,
                    color,
                ),
                None => Ratings::OfAll {
                    average_rating: found.average_rating.unwrap_or(UNRATED),
                },
            };
            let mut after = position.clone();
            after.play_unchecked(legal);
            moves.push(Continuation {
                uci,
                san: found.san.clone(),
                wdl: found.wdl,
                ratings,
                game,
                opening: names::opening(&after),
            });
        }
        let history = selection.months.iter().map(|(&month, &wdl)| Month {
            month: year_and_month(month),
            wdl,
        });
        Ok(Answer {
            wdl: view.wdl,
            moves,
            top_games: (most_top > 0).then_some(top),
            recent_games: (most_recent > 0)
                .then(|| examples(&explored, &selection.recent))
                .transpose()?,
            opening: view.opening.clone(),
            history: months.then(|| history.collect()),
            queue_position: (database == Database::Player).then_some(0),
        })
    }
}

impl Ratings {
    fn against(opponents: Option<u32>, wdl: Wdl, color: Color) -> Ratings {
        // FIDE's table ends here too.
        const MAX_DIFFERENCE: f64 = 800.0;
        let share = wdl.points(color) / wdl.games() as f64;
        let difference =
            (400.0 * (share / (1.0 - share)).log10()).clamp(-MAX_DIFFERENCE, MAX_DIFFERENCE);
        Ratings::OfPlayer {
            average_opponent_rating: opponents.unwrap_or(UNRATED),
            performance: opponents.map_or(UNRATED, |mean| {
                (f64::from(mean) + difference).round() as u32
            }),
        }
    }
}

impl Game {
    fn played(view: &GameView) -> Game {
        let player = |color| Player {
            name: view.game.side(color).name.clone(),
            rating: UNRATED,
        };
        let played = jiff::Timestamp::from_second(view.played_at as i64).unwrap_or_default();
        Game {
            id: view.at.to_string(),
            winner: Some(view.record.verdict.outcome).filter(|&outcome| outcome != Outcome::Draw),
            speed: None,
            mode: None,
            white: player(Color::White),
            black: player(Color::Black),
            year: jiff::tz::Offset::UTC
                .to_datetime(played)
                .year()
                .unsigned_abs()
                .into(),
            month: Some(played.strftime("%Y-%m").to_string()),
        }
    }

    fn imported(explored: &Explored, id: GameId) -> Result<Option<Game>, ApiError> {
        Ok(explored.game(id)?.and_then(|game| {
            let facts = Facts::of(&game)?;
            let player = |color| Player {
                name: game.name(color).into(),
                rating: facts.ratings[color].into(),
            };
            Some(Game {
                id: id.to_string(),
                winner: Some(facts.outcome).filter(|&outcome| outcome != Outcome::Draw),
                speed: facts.speed(),
                mode: Some(if facts.is_casual { "casual" } else { "rated" }),
                white: player(Color::White),
                black: player(Color::Black),
                year: facts.date / 10_000,
                month: (!(facts.date / 100).is_multiple_of(100))
                    .then(|| year_and_month(facts.date / 100)),
            })
        }))
    }
}

fn examples(explored: &Explored, examples: &[Example]) -> Result<Vec<GameWithMove>, ApiError> {
    let mut games = Vec::new();
    for example in examples {
        if let Some((legal, game)) = example
            .played
            .legal_in(&explored.position)
            .zip(Game::imported(explored, example.game)?)
        {
            games.push(GameWithMove {
                uci: legal.to_uci(CastlingMode::Chess960).to_string(),
                game,
            });
        }
    }
    Ok(games)
}

fn year_and_month(packed: u32) -> String {
    format!("{}-{:02}", packed / 100, packed % 100)
}
