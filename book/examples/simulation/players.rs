//! What workers would find and play in the made-up world, and what that would cost.

use std::ops::RangeInclusive;

use evobook_game::{
    Ending, GameRecord, Move, Outcome, Ply, PositionKey, Rng, Score, Verdict,
    job::{Book, Engine, EngineId, Game, Line, Search, Side},
    slice::Slice,
};
use shakmaty::{ByColor, Chess, Color, Position};

use crate::world::{World, after, normal};

/// The book's limit. Costs are multiples of it.
pub const NODES: u64 = 1_000;
/// A varied game has one of so many moods at each move, each with its own errors of this size.
const MOODS: u64 = 8;
const MOOD_DEVIATION: f64 = 0.02;
const SHORT_GAME_DEVIATION: f64 = 0.05;
const HABITS_DEVIATION: f64 = 0.02;
/// The centipawns at which the odds are e to 1.
const CENTIPAWN_SCALE: f64 = 130.0;
const DRAWS: f64 = 0.3;
const WHOLE_GAME_PLIES: f64 = 100.0;
/// A record goes on for so many plies out of book, which tells it from other games.
const RECORDED_PLIES: usize = 4;

/// One stranger plays few lines, so a book's gain against it is largely luck. The measures take the mean of these.
pub const STRANGERS: RangeInclusive<u64> = 1..=6;

pub fn own_engine() -> Engine {
    engine(0)
}

/// All engines are equally strong, and each number makes its own errors.
pub fn engine(number: u64) -> Engine {
    Engine::new(EngineId::Builtin(number.to_string()))
}

fn number_of(engine: &Engine) -> u64 {
    // Only the book's own sparring partner has options, and it is none of those that measure the book.
    if !engine.options.is_empty() {
        return STRANGERS.end() + 1;
    }
    let EngineId::Builtin(name) = &engine.id else {
        panic!("the made-up world has only made-up engines");
    };
    name.parse().expect("an engine is named by its number")
}

/// Each move that the engine makes here, with its chance.
pub fn habits(world: &World, engine: &Engine, position: &Chess) -> Vec<(Move, f64)> {
    let moves = (0..MOODS).filter_map(|mood| think(world, engine, position, 1.0, mood));
    Vec::from_iter(moves.map(|played| (played, 1.0)))
}

pub fn search(world: &World, search: &Search) -> Vec<Line> {
    let mut position = Chess::default();
    for &played in &search.opening.moves {
        world.play(&mut position, played);
    }
    let factor = f64::from(search.limit.effort()) / NODES as f64 / f64::from(search.multipv);
    let mut choices = world.choices(&position).to_vec();
    if let Some(&first) = search.only.first() {
        choices.retain(|choice| search.only.contains(&choice.played));
        if choices.is_empty() {
            choices.push(world.choice(&position, first));
        }
    }
    let mut seen = Vec::new();
    for choice in choices {
        seen.push((choice.played, choice.seen_by(0, factor)));
    }
    seen.sort_by(|one, other| other.1.total_cmp(&one.1));
    seen.truncate(search.multipv.into());
    let mut lines = Vec::new();
    for (played, value) in seen {
        let next = after(&position, played);
        let reply = think(world, &search.engine, &next, factor / 2.0, 0);
        lines.push(Line {
            moves: [played].into_iter().chain(reply).collect(),
            score: Some(score_of(value)),
            depth: 1,
        });
    }
    lines
}

/// With its cost.
pub fn play(world: &World, game: &Game, slice: &Slice) -> (GameRecord, f64) {
    let mut rng = Rng::new(game.seed);
    let mut position = Chess::default();
    for &played in &game.opening.moves {
        world.play(&mut position, played);
    }
    let mut books = ByColor::new_with(|color| game.side(color).book);
    let mut plies = Vec::new();
    let mut cost = 0.0;
    while !position.is_game_over() {
        let mover = position.turn();
        let chosen =
            books[mover].and_then(|book| ask(book, slice, &position, plies.len(), &mut rng));
        let played = if let Some(played) = chosen {
            played
        } else {
            books[mover] = None;
            if books[!mover].is_none() {
                break;
            }
            let (played, factor) = open(world, game.side(mover), &position, &mut rng);
            cost += factor;
            played
        };
        plies.push(Ply {
            score: chosen.is_none().then_some(Score::Cp(0)),
            ..Ply::from_book(played)
        });
        world.play(&mut position, played);
    }
    let mover = position.turn();
    let mut truth = world.truth(&position).score();
    if game.white.engine == game.black.engine {
        truth += familiarity(world, &position);
    }
    let (verdict, value) = match game.adjudication.max_scored_plies {
        Some(plies) => {
            cost += f64::from(plies);
            let noise = SHORT_GAME_DEVIATION * normal(game.seed, 0);
            (verdict(Outcome::Draw, Ending::MoveCap), truth + noise)
        }
        None => {
            cost += WHOLE_GAME_PLIES;
            let (outcome, points) = draw_outcome(truth, mover, &mut rng);
            (
                verdict(outcome, Ending::Resignation),
                (truth + points) / 2.0,
            )
        }
    };
    for _ in 0..RECORDED_PLIES {
        let legal = position.legal_moves();
        let Some(&played) = legal.get(rng.below(legal.len() as u64) as usize) else {
            break;
        };
        let for_mover = if position.turn() == mover {
            value
        } else {
            1.0 - value
        };
        plies.push(Ply {
            score: Some(score_of(for_mover)),
            ..Ply::from_book(played.into())
        });
        position.play_unchecked(played);
    }
    let record = GameRecord {
        plies,
        verdict,
        transcript: None,
        clock_percent: None,
        nodes: Vec::new(),
    };
    (record, cost)
}

fn ask(book: Book, slice: &Slice, position: &Chess, ply: usize, rng: &mut Rng) -> Option<Move> {
    let Book::Learning { plies, .. } = book else {
        return None;
    };
    if ply >= plies.into() {
        return None;
    }
    let is_legal = |played: Move| played.legal_in(position).is_some();
    slice.choose(PositionKey::of(position), rng, is_legal)
}

/// A side's move while the other is in book, and its cost.
fn open(world: &World, side: &Side, position: &Chess, rng: &mut Rng) -> (Move, f64) {
    let limit = side
        .opener
        .as_ref()
        .map_or(side.limit, |opener| opener.limit);
    let factor = f64::from(limit.effort()) / NODES as f64;
    let wanders = side
        .opener
        .as_ref()
        .is_some_and(|opener| opener.wander_centipawns > 0);
    let (effort, mood) = if wanders {
        (1.0, rng.next_u64())
    } else {
        (factor, rng.below(MOODS))
    };
    let played = think(world, &side.engine, position, effort, mood);
    (played.expect("the game is not over"), factor)
}

fn think(world: &World, engine: &Engine, position: &Chess, factor: f64, mood: u64) -> Option<Move> {
    let number = number_of(engine);
    let mut best = None;
    for choice in world.choices(position).iter() {
        let whim = MOOD_DEVIATION / factor.sqrt() * normal(!choice.tag ^ number, mood);
        let seen = choice.seen_by(number, factor) + whim;
        if best.is_none_or(|(_, most)| seen > most) {
            best = Some((choice.played, seen));
        }
    }
    best.map(|(played, _)| played)
}

/// With the mover's points.
fn draw_outcome(score: f64, mover: Color, rng: &mut Rng) -> (Outcome, f64) {
    let luck = rng.fraction();
    if luck < score - DRAWS / 2.0 {
        (Outcome::won_by(mover), 1.0)
    } else if luck < score + DRAWS / 2.0 {
        (Outcome::Draw, 0.5)
    } else {
        (Outcome::won_by(!mover), 0.0)
    }
}

fn verdict(outcome: Outcome, ending: Ending) -> Verdict {
    Verdict { outcome, ending }
}

fn score_of(share: f64) -> Score {
    let share = share.clamp(0.01, 0.99);
    Score::Cp((CENTIPAWN_SCALE * (share / (1.0 - share)).ln()).round() as i16)
}

/// What the engine's habits add to the mover's score, when it meets itself.
pub fn familiarity(world: &World, position: &Chess) -> f64 {
    HABITS_DEVIATION * normal(PositionKey::of(position).short(), world.seed)
}
