//! Whether an engine keeps to its limits and its clock.

use std::time::Duration;

use evobook_game::{Limit, TimeControl};
use shakmaty::Position;

use super::{Finding, MIDDLEGAME, Patient, from_fen};
use crate::job::clock::{Clock, Ruling};

/// The moves until more time, the time, the increment, and how many plies are played so. Between them: a game's usual
/// course, no increment, an increment above the time left, and the last move before a control.
const CLOCKS: [(Option<u32>, u32, u32, usize); 4] = [
    (None, 1_000, 10, 100),
    (None, 600, 0, 40),
    (None, 100, 200, 4),
    (Some(2), 300, 0, 8),
];

impl Patient<'_> {
    pub(super) fn obeys(&mut self, limit: Limit) -> Finding {
        let answer = self.search(&from_fen(MIDDLEGAME), limit)?;
        let millis = answer.elapsed.saturating_sub(answer.stall).as_millis();
        let depth = u32::from(answer.lines[0].depth);
        let (used, is_kept) = match (limit, answer.nodes) {
            (Limit::Nodes(asked), Some(nodes)) => (
                format!("{nodes} nodes"),
                (asked / 20..=4 * asked).contains(&nodes),
            ),
            (Limit::Depth(asked), _) if depth > 0 => (format!("depth {depth}"), depth <= asked + 1),
            (Limit::Movetime(asked), _) => {
                (format!("{millis} ms"), millis <= u128::from(asked) * 3 / 2)
            }
            _ => (format!("{millis} ms"), millis < 2_000),
        };
        let told = format!("given {limit}, it took {used}");
        if is_kept { Ok(told) } else { Err(told) }
    }

    pub(super) fn keeps_its_clock(&mut self) -> Finding {
        let mut moves = 0;
        for (control, base_millis, increment_millis, plies) in CLOCKS {
            let limit = Limit::Clock(TimeControl {
                moves: control,
                base_millis,
                increment_millis,
            });
            let mut table = self.sit(&from_fen(MIDDLEGAME), limit)?;
            let mut clocks =
                shakmaty::ByColor::new_with(|_| Clock::new(limit, self.engine.time_margin));
            while table.moves.len() < plies
                && !table.position.is_game_over()
                && table.position.halfmoves() < 100
            {
                let turn = table.position.turn();
                let left = clocks[turn].allowed().unwrap_or(Duration::ZERO).as_millis();
                let answer = table.think(clocks[turn].go(turn, &clocks[!turn]))?;
                match clocks[turn].press(answer.elapsed, answer.stall) {
                    Ruling::InTime => table.play(answer.lines[0].moves[0]),
                    Ruling::Void => break,
                    Ruling::Flagged => {
                        let took = answer.elapsed.as_millis();
                        return Err(format!(
                            "at {limit} it lost on time: it took {took} ms of the {left} allowed, in {}",
                            table.fen()
                        ));
                    }
                }
                moves += 1;
            }
            self.pool.give_back(table.seat);
        }
        Ok(format!(
            "{moves} moves in time, at {} fast controls",
            CLOCKS.len()
        ))
    }
}
