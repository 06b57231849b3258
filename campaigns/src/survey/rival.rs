//! The moves to search when preparing against a rival: their habits, and the moves that lead them there.

use std::collections::{HashMap, HashSet};

use evobook_book::recency;
use evobook_game::{Move, Opening, PositionKey};
use shakmaty::{Chess, Position};

use super::{OwnGame, problem};
use crate::parts::{PlayedMove, Problem};

/// A line that the rival follows more seldom is not worth learning.
const MIN_CHANCE: f64 = 0.005;

/// `games` are the rival's, the latest first, and `habits` the moves that they have repeated. Gives the habits that
/// are likely enough, each with its chance and after the moves of ours that lead to it, the likeliest first.
pub(super) fn problems(games: &[OwnGame], habits: Vec<Problem>) -> Vec<Problem> {
    let Some(rival) = games.first().map(|game| game.color) else {
        return Vec::new();
    };
    let shares = shares_of_moves(games);
    let mut likely = Vec::new();
    for mut habit in habits {
        let Some(made) = &mut habit.played else {
            continue;
        };
        made.chance = 1.0;
        for (position, played) in steps(&habit.position.extended([made.played]).moves) {
            if position.turn() == rival {
                made.chance *= shares
                    .get(&(PositionKey::of(&position), played))
                    .unwrap_or(&0.0);
            }
        }
        if made.chance >= MIN_CHANCE {
            likely.push((made.chance, habit));
        }
    }
    likely.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut seen = HashSet::new();
    let mut problems = Vec::new();
    for (_, habit) in likely {
        let way = &habit.position.moves;
        for (ply, (position, played)) in steps(way).into_iter().enumerate() {
            if position.turn() != rival && seen.insert((PositionKey::of(&position), played)) {
                let before = Opening::default().extended(way[..ply].iter().copied());
                problems.push(problem(before, PlayedMove::once(played)));
            }
        }
        problems.push(habit);
    }
    problems
}

/// The chance that the rival makes each move in its position.
fn shares_of_moves(games: &[OwnGame]) -> HashMap<(PositionKey, Move), f64> {
    let mut by_position: HashMap<PositionKey, Vec<Move>> = HashMap::new();
    for game in games {
        for (ply, position) in game.own_turns() {
            let made = by_position.entry(PositionKey::of(&position)).or_default();
            made.push(game.moves[ply]);
        }
    }
    let mut shares = HashMap::new();
    for (key, made) in by_position {
        for (played, chance) in recency::chances(&made) {
            shares.insert((key, played), chance);
        }
    }
    shares
}

/// Each move from the standard start, with the position before it.
fn steps(moves: &[Move]) -> Vec<(Chess, Move)> {
    let mut position = Chess::default();
    let mut steps = Vec::new();
    for &played in moves {
        let Some(legal) = played.legal_in(&position) else {
            break;
        };
        steps.push((position.clone(), played));
        position.play_unchecked(legal);
    }
    steps
}
