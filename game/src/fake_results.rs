//! Results made without searching, for simulations and the load benchmark.
//!
//! They are legal, varied and a function of the task alone, like a real worker's, but the moves
//! and scores mean nothing.

use shakmaty::{Bitboard, Chess, Position, Role};

use crate::{
    GameRecord, Move, Ply, PositionKey, Referee, Rng, RuleError, Score,
    job::{Book, Game, Line, Probed, Search, Task, TaskResult},
    slice::Slice,
};

/// How many moves of a position are ever played out of book.
const PLAUSIBLE_MOVES: u64 = 6;
const GUESSES: u32 = 6;

/// `slice` is the book that learning sides play from. Games last about `plies`.
pub fn of(task: &Task, slice: &Slice, plies: u64) -> Result<TaskResult, RuleError> {
    Ok(match task {
        Task::Games(games) => TaskResult::Games(
            games
                .iter()
                .map(|game| record(game, slice, plies))
                .collect::<Result<_, _>>()?,
        ),
        Task::Search(search) => TaskResult::Search(lines(search)?),
        Task::Probe(_) => TaskResult::Probe(Probed {
            name: "mimic".into(),
            bench: None,
            deterministic: true,
            repeats_by_depth: true,
        }),
    })
}

fn record(game: &Game, slice: &Slice, about_plies: u64) -> Result<GameRecord, RuleError> {
    let mut referee = Referee::new(&game.opening, game.adjudication)?;
    let mut rng = Rng::new(game.seed);
    let decided_at = (about_plies / 2 + rng.below(about_plies)) as usize;
    let final_score_for_white = [900, 0, -900][rng.below(3) as usize];
    let mut plies = Vec::new();
    let mut is_in_book = true;
    loop {
        if let Some(verdict) = referee.verdict() {
            let counted = if game.counts_nodes { plies.len() } else { 0 };
            return Ok(GameRecord {
                plies,
                verdict,
                transcript: None,
                clock_percent: None,
                nodes: vec![0; counted],
            });
        }
        let position = referee.position();
        let mut from_book = None;
        if is_in_book && matches!(game.side(position.turn()).book, Some(Book::Learning { .. })) {
            from_book = slice.choose(PositionKey::of(position), &mut rng, |played| {
                played.legal_in(position).is_some()
            });
            is_in_book = from_book.is_some();
        }
        let ply = from_book.map(Ply::from_book).unwrap_or_else(|| {
            let for_white = if plies.len() < decided_at {
                rng.below(300) as i16 - 150
            } else {
                final_score_for_white
            };
            let score = Score::Cp(position.turn().fold_wb(for_white, -for_white));
            Ply {
                played: plausible_move(position, &mut rng),
                score: Some(score),
                depth: 5,
                millis: 1,
            }
        });
        referee.play(&ply)?;
        plies.push(ply);
    }
}

/// Favours a few moves of each position, so that games share their first moves as real ones do.
fn plausible_move(position: &Chess, rng: &mut Rng) -> Move {
    let board = position.board();
    let ours = position.us();
    let rank = rng.below(PLAUSIBLE_MOVES).min(rng.below(PLAUSIBLE_MOVES));
    let mut rng = Rng::stream(board.occupied().into(), rank);
    let mut any_of = |squares: Bitboard| {
        squares
            .into_iter()
            .nth(rng.below(squares.count() as u64) as usize)
    };
    // Guessing is several times cheaper than listing every move.
    let guess = |_| {
        let from = any_of(ours)?;
        let targets = match board.role_at(from)? {
            Role::Pawn => {
                Bitboard::from(from).shift(position.turn().fold_wb(8, -8))
                    | (board.attacks_from(from) & position.them())
            }
            _ => board.attacks_from(from),
        };
        let guessed = Move((from as u16) << 6 | any_of(targets & !ours)? as u16);
        guessed.legal_in(position).map(|_| guessed)
    };
    (0..GUESSES).find_map(guess).unwrap_or_else(|| {
        let moves = position.legal_moves();
        moves[rng.below(moves.len() as u64) as usize].into()
    })
}

fn lines(search: &Search) -> Result<Vec<Line>, RuleError> {
    let position = search.opening.position()?;
    let legal = position.legal_moves().into_iter().map(Move::from);
    let score = |played: Move| {
        Rng::stream(PositionKey::of(&position).short(), played.0.into()).below(200) as i16 - 170
    };
    let mut scored: Vec<_> = legal
        .filter(|played| search.only.is_empty() || search.only.contains(played))
        .map(|played| (score(played), played))
        .collect();
    scored.sort_by(|one, other| other.cmp(one));
    let line = |(score, played)| Line {
        moves: vec![played],
        score: Some(Score::Cp(score)),
        depth: 9,
    };
    Ok(scored
        .into_iter()
        .take(search.multipv.into())
        .map(line)
        .collect())
}
