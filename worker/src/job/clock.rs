//! One side's time in a game, and whose fault it is when it runs out.

use std::time::Duration;

use evobook_game::Limit;
use shakmaty::{ByColor, Color};

use crate::player::Go;

/// A clock may be overdrawn by this much in all, for the pipe's delay. The debt is carried.
const GRACE: Duration = Duration::from_millis(30);
/// A move time may be passed by half, or by this if it is more.
const MOVETIME_MARGIN: Duration = Duration::from_millis(250);
/// Losing this much of one move, and most of it, could change a game even without a flag.
pub(super) const GROSS_STALL: Duration = Duration::from_secs(1);

pub(super) struct Clock {
    limit: Limit,
    /// The engine's own time margin, in place of the usual ones.
    margin: Option<Duration>,
    /// The time left, including the grace.
    remaining: Duration,
    moves_made: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    InTime,
    Flagged,
    /// The machine, not the engine, spoiled the move.
    Void,
}

impl Clock {
    pub fn new(limit: Limit, margin_millis: Option<u32>) -> Clock {
        let margin = margin_millis.map(span);
        let mut clock = Clock {
            limit,
            margin,
            remaining: margin.unwrap_or(GRACE),
            moves_made: 0,
        };
        if let Limit::Clock(control) = limit {
            let first = if control.base_millis == 0 {
                control.increment_millis
            } else {
                control.base_millis
            };
            clock.remaining += span(first);
        }
        clock
    }

    pub fn go(&self, color: Color, opponent: &Clock) -> Go {
        match self.limit {
            Limit::Clock(control) => {
                // An opponent without a clock is shown with ours.
                let theirs = if let Limit::Clock(_) = opponent.limit {
                    opponent
                } else {
                    self
                };
                let clocks = ByColor::new_with(|side| if side == color { self } else { theirs });
                Go::Clock {
                    remaining: clocks.map(|clock| {
                        clock
                            .remaining
                            .saturating_sub(clock.margin.unwrap_or(GRACE))
                    }),
                    increment: clocks.map(Clock::increment),
                    moves_to_go: control
                        .moves
                        .filter(|&moves| moves > 0)
                        .map(|moves| moves - self.moves_made % moves),
                }
            }
            Limit::Movetime(millis) => Go::Movetime(span(millis.max(1))),
            untimed => Go::once(untimed),
        }
    }

    /// The longest that the next move may take.
    pub fn allowed(&self) -> Option<Duration> {
        match self.limit {
            Limit::Clock(_) => Some(self.remaining),
            Limit::Movetime(millis) => {
                Some(span(millis) + self.margin.unwrap_or(MOVETIME_MARGIN.max(span(millis) / 2)))
            }
            Limit::Nodes(_) | Limit::Depth(_) => None,
        }
    }

    /// Ends a move that took `elapsed`, for `stall` of which the engine could not run.
    pub fn press(&mut self, elapsed: Duration, stall: Duration) -> Ruling {
        let Some(allowed) = self.allowed() else {
            return Ruling::InTime;
        };
        if elapsed.saturating_sub(stall) > allowed {
            return Ruling::Flagged;
        } else if elapsed > allowed || stall > GROSS_STALL.max(elapsed * 3 / 4) {
            return Ruling::Void;
        }
        self.moves_made += 1;
        if let Limit::Clock(control) = self.limit {
            // A margin that the author has set holds for each move, as in fastchess.
            self.remaining =
                (self.remaining - elapsed).max(self.margin.unwrap_or_default()) + self.increment();
            if control
                .moves
                .is_some_and(|moves| self.moves_made.is_multiple_of(moves))
            {
                self.remaining += span(control.base_millis);
            }
        }
        Ruling::InTime
    }

    fn increment(&self) -> Duration {
        if let Limit::Clock(control) = self.limit {
            span(control.increment_millis)
        } else {
            Duration::ZERO
        }
    }
}

fn span(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(control: &str, percent: u16) -> Clock {
        Clock::new(Limit::Clock(control.parse().unwrap()).scaled(percent), None)
    }

    fn press(clock: &mut Clock, elapsed: u64, stall: u64) -> Ruling {
        clock.press(Duration::from_millis(elapsed), Duration::from_millis(stall))
    }

    #[test]
    fn a_scaled_clock_gains_its_increment_and_is_refilled_after_its_moves() {
        let mut black = clock("2/1+0.1", 200);
        let white = clock("5", 100);
        let mut shown = Vec::new();
        for _ in 0..3 {
            let Go::Clock {
                remaining,
                increment,
                moves_to_go,
            } = black.go(Color::Black, &white)
            else {
                panic!()
            };
            assert_eq!(
                (remaining.white.as_millis(), increment.white.as_millis()),
                (5_000, 0)
            );
            shown.push((
                remaining.black.as_millis(),
                increment.black.as_millis(),
                moves_to_go.unwrap(),
            ));
            assert_eq!(press(&mut black, 500, 0), Ruling::InTime);
        }
        assert_eq!(shown, [(2_000, 200, 2), (1_700, 200, 1), (3_400, 200, 2)]);
    }

    #[test]
    fn the_grace_is_given_once() {
        let mut clock = clock("1", 100);
        assert_eq!(
            [1_020, 11].map(|elapsed| press(&mut clock, elapsed, 0)),
            [Ruling::InTime, Ruling::Flagged]
        );
    }

    #[test]
    fn a_margin_that_is_set_holds_for_each_move() {
        let mut clock = Clock::new(Limit::Clock("1".parse().unwrap()), Some(200));
        let rulings = [1_200, 200, 201].map(|elapsed| press(&mut clock, elapsed, 0));
        assert_eq!(rulings, [Ruling::InTime, Ruling::InTime, Ruling::Flagged]);
    }

    #[test]
    fn a_stall_voids_only_what_it_could_have_changed() {
        for (elapsed, stall, ruling) in [
            (9_000, 4_500, Ruling::InTime),
            (900, 890, Ruling::InTime),
            (2_000, 1_900, Ruling::Void),
            (10_100, 100, Ruling::Void),
            (10_100, 50, Ruling::Flagged),
        ] {
            assert_eq!(
                press(&mut clock("10", 100), elapsed, stall),
                ruling,
                "{elapsed} {stall}"
            );
        }
        assert_eq!(
            press(&mut Clock::new(Limit::Nodes(1), None), 60_000, 59_000),
            Ruling::InTime
        );
    }

    #[test]
    fn a_move_time_has_a_margin() {
        let ruling =
            |millis, elapsed| press(&mut Clock::new(Limit::Movetime(millis), None), elapsed, 0);
        assert_eq!(
            [ruling(10, 260), ruling(1_000, 1_500)],
            [Ruling::InTime, Ruling::InTime]
        );
        assert_eq!(
            [ruling(10, 261), ruling(1_000, 1_501)],
            [Ruling::Flagged, Ruling::Flagged]
        );
    }
}
