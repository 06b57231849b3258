//! A search job. Many engines ignore `searchmoves`, so there are two other ways to score the moves asked for.

use std::sync::atomic::AtomicBool;

use evobook_game::{
    Score,
    job::{Line, Search, TaskFailure},
};
use shakmaty::Position;

use crate::{
    error::declined,
    player::{Go, Pool, Question, Start, bad_opening},
};

pub(super) fn run(
    search: &Search,
    pool: &mut Pool,
    stop: &AtomicBool,
) -> Result<Vec<Line>, TaskFailure> {
    let (start, mut moves) = Start::of(&search.opening)?;
    let mut position = search.opening.position().map_err(bad_opening)?;
    let legal = position.legal_moves().len();
    if legal == 0 {
        return Ok(Vec::new());
    }
    let only: Vec<_> = search
        .only
        .iter()
        .filter_map(|only| only.legal_in(&position))
        .collect();
    if only.is_empty() && !search.only.is_empty() {
        return Err(declined("none of the moves to search is legal"));
    }
    let mut seat = pool.take(&search.engine, search.limit, &start, None, stop)?;
    let go = Go::once(search.limit);
    let plain = || Question {
        whole_lines: true,
        ..Question::new(&moves, &position, go, stop)
    };
    let is_wanted = |line: &Line| only.is_empty() || search.only.contains(&line.moves[0]);
    let mut lines = seat
        .player
        .think(&Question {
            multipv: Some(search.multipv),
            only: &only,
            ..plain()
        })?
        .lines;
    if !is_wanted(&lines[0]) && only.len() > 1 {
        let multipv = Some(
            search
                .multipv
                .saturating_add(legal.saturating_sub(only.len()) as u16),
        );
        lines = seat.player.think(&Question { multipv, ..plain() })?.lines;
    }
    lines.retain(is_wanted);
    lines.truncate(search.multipv.into());
    if lines.is_empty() {
        moves.push(only[0]);
        position.play_unchecked(only[0]);
        let (score, depth) = if position.legal_moves().is_empty() {
            (
                Some(if position.is_check() {
                    Score::Mate(1)
                } else {
                    Score::Cp(0)
                }),
                1,
            )
        } else {
            let question = Question {
                multipv: Some(1),
                ..Question::new(&moves, &position, go, stop)
            };
            let reply = seat.player.think(&question)?.lines.remove(0);
            (reply.score.map(Score::before_the_move), reply.depth)
        };
        lines.push(Line {
            moves: vec![only[0].into()],
            score,
            depth,
        });
    }
    pool.give_back(seat);
    Ok(lines)
}
