//! Leads an engine through a recorded game, to the move at which it failed.

use std::time::Duration;

use evobook_game::{
    GameRecord, Limit, Rng,
    job::{Engine, Game},
    pgn::book_moves,
};
use shakmaty::{ByColor, Position};

use super::{Check, Finding, Health, NEVER, Table};
use crate::{
    job::{
        Standalone, chooser,
        clock::{Clock, Ruling},
    },
    player::{Failure, Question, Start},
};

impl Standalone {
    /// `engine` takes the place of the side that was to move at the end.
    pub fn replay(&mut self, game: &Game, record: &GameRecord, engine: &Engine) -> Check {
        let fix = "The lines marked > are what it was sent. To try a fix or a debug build, name it before --replay.";
        Check::of(
            "replay",
            self.lead(game, record, engine),
            Health::Problem,
            fix,
        )
    }

    /// Leads the engine through a recorded game.
    /// It searches each of its positions as it did then, but the recorded moves are played.
    fn lead(&mut self, game: &Game, record: &GameRecord, engine: &Engine) -> Finding {
        let position = game.opening.position().map_err(|error| error.to_string())?;
        let color = position.turn() ^ (record.plies.len() % 2 == 1);
        let (start, moves) = Start::of(&game.opening).map_err(|failure| failure.reason)?;
        let seat = self.0.pool.take(
            engine,
            game.side(color).limit,
            &start,
            chooser::engine_seed(game, color),
            &NEVER,
        );
        let first = position.turn() ^ (moves.len() % 2 == 1);
        let books = book_moves(
            first,
            &game.opening,
            record,
            ByColor::new_with(|color| game.side(color).book),
        );
        let mut table = Table {
            seat: seat.map_err(|failure| failure.reason)?,
            moves,
            position,
        };
        let limit = |color| -> Limit {
            game.side(color)
                .limit
                .scaled(record.clock_percent.unwrap_or(100))
        };
        let mut clocks = ByColor::new_with(|color| {
            Clock::new(limit(color), game.side(color).engine.time_margin)
        });
        let mut rng = Rng::stream(game.seed, color.is_black().into());
        let mut others = 0;
        for recorded in record.plies.iter().map(Some).chain([None]) {
            let turn = table.position.turn();
            if turn == color
                && books.get(table.moves.len()) != Some(&true)
                && !table.position.is_game_over()
            {
                let go = clocks[turn].go(turn, &clocks[!turn]);
                let go = if game.vary {
                    chooser::vary(go, &mut rng)
                } else {
                    go
                };
                let question = Question {
                    allowed: clocks[turn].allowed(),
                    ..Question::new(&table.moves, &table.position, go, &NEVER)
                };
                let again = format!("it fails again, in {}\n", table.fen());
                let answer =
                    table
                        .seat
                        .player
                        .think(&question)
                        .map_err(|failure| match failure {
                            Failure::Fault { transcript, .. } => {
                                again.clone() + &last_lines(&transcript)
                            }
                            Failure::TaskFailure(failure) => failure.reason,
                        })?;
                if recorded.is_none()
                    && clocks[turn].press(answer.elapsed, answer.stall) == Ruling::Flagged
                {
                    return Err(format!(
                        "{again}it took {} ms, and lost on time",
                        answer.elapsed.as_millis()
                    ));
                }
                others +=
                    usize::from(recorded.is_some_and(|ply| ply.played != answer.lines[0].moves[0]));
            }
            if let Some(ply) = recorded {
                clocks[turn].press(Duration::from_millis(ply.millis.into()), Duration::ZERO);
                table.play(ply.played);
            }
        }
        let hint = if others == 0 {
            String::new()
        } else {
            format!(
                ". It chose {others} other moves on the way, so its searches were not the recorded ones"
            )
        };
        Ok(format!(
            "it did not fail, up to and in {}{hint}",
            table.fen()
        ))
    }
}

fn last_lines(transcript: &str) -> String {
    let lines: Vec<_> = transcript.lines().collect();
    let last_question = lines
        .iter()
        .rposition(|line| line.starts_with("> position"))
        .unwrap_or(0);
    let (asked, answered) = lines[last_question..].split_at(2.min(lines.len() - last_question));
    [asked, &answered[answered.len().saturating_sub(30)..]]
        .concat()
        .join("\n")
}
