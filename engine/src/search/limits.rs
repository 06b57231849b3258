//! What ends a search, and how a clock becomes a time for one move.

use std::time::Duration;

use super::params::Params;

/// A search ends at the first limit that it reaches. With none, it runs until stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most nodes to search. With one thread, this is never exceeded.
    pub nodes: Option<u64>,
    /// The depth to search to, in plies.
    pub depth: Option<u32>,
    /// The time for this move.
    pub movetime: Option<Duration>,
    /// The clock of the side to move, of which the engine takes a share.
    pub clock: Option<Clock>,
    /// Ends the search on finding a mate in at most this many moves, or at a depth far beyond it.
    pub mate: Option<u32>,
    /// How many best moves get a line; overrides the `MultiPV` option.
    pub multipv: Option<usize>,
    /// Considers only these moves, in UCI notation. Illegal ones are ignored, as is a list without a legal one.
    pub searchmoves: Vec<String>,
}

/// One side's chess clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// Time left before this move.
    pub remaining: Duration,
    /// Time added after each move.
    pub increment: Duration,
    /// Moves until the clock is refilled, if it ever is.
    pub moves_to_go: Option<u32>,
}

/// The times at which a search ends.
#[derive(Clone, Copy, Default)]
pub struct Deadlines {
    /// A move's share of the clock, consulted between iterations.
    pub share: Option<Duration>,
    /// Ends the search in the middle of an iteration.
    pub hard: Option<Duration>,
}

/// What the iterations so far say of how much more thought a move needs.
#[derive(Clone, Copy, Default)]
pub struct Course {
    /// How many the best move has stood for.
    pub stability: i32,
    /// The best move's share of the nodes, which is large if its rivals were easy to refute.
    pub node_percent: i32,
    /// How far its score lies below the average of the earlier ones.
    pub fall: i32,
}

impl Deadlines {
    pub fn new(limits: &Limits, overhead: Duration, params: &Params) -> Deadlines {
        let movetime = limits.movetime.map(|time| time - overhead.min(time / 2));
        let Some(clock) = limits.clock else {
            return Deadlines {
                share: None,
                hard: movetime,
            };
        };
        // A year is as good as forever, and keeps the sums from overflowing.
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let usable = clock.remaining.min(YEAR).saturating_sub(overhead);
        let horizon = params.time_horizon.unsigned_abs();
        let moves = clock
            .moves_to_go
            .filter(|&moves| moves > 0)
            .map_or(horizon, |moves| moves.min(horizon));
        // The last iteration runs past the share, so only part of the increment is counted; and each move to come
        // will cost the overhead again.
        let share = (usable / moves + clock.increment.min(YEAR) * 3 / 4).saturating_sub(overhead);
        let share = share.max(usable / (4 * moves));
        let most = if moves == 1 {
            usable * 4 / 5
        } else {
            usable / 3
        };
        let hard = (share * params.time_maximum.unsigned_abs() / 100).min(most);
        Deadlines {
            share: Some(share.min(hard)),
            hard: Some(hard.min(movetime.unwrap_or(hard))),
        }
    }

    /// When to start no further iteration.
    pub fn soft(&self, course: Course, params: &Params) -> Option<Duration> {
        let by_stability =
            params.time_unstable - params.time_stability_step * course.stability.min(6);
        let by_nodes = params.time_node_share - course.node_percent;
        let by_score = 100 + (params.time_falling * course.fall / 10).clamp(-15, 60);
        self.share
            .map(|share| share * (by_stability * by_nodes * by_score / 100).unsigned_abs() / 10_000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_never_takes_the_whole_clock() {
        let overhead = Duration::from_millis(10);
        let times = [0, 1, 10, 11, 50, 4_000, 3_600_000].map(Duration::from_millis);
        for remaining in times.into_iter().chain([Duration::MAX]) {
            for increment in times.into_iter().chain([Duration::MAX]) {
                for moves_to_go in [None, Some(0), Some(1), Some(2), Some(40), Some(u32::MAX)] {
                    let limits = Limits {
                        clock: Some(Clock {
                            remaining,
                            increment,
                            moves_to_go,
                        }),
                        ..Limits::default()
                    };
                    let deadlines = Deadlines::new(&limits, overhead, &Params::default());
                    let hard = deadlines.hard.unwrap();
                    assert!(hard <= remaining.saturating_sub(overhead), "{limits:?}");
                    assert_eq!(hard.is_zero(), remaining <= overhead, "{limits:?}");
                    let soft = |stability, node_percent, fall| {
                        deadlines.soft(
                            Course {
                                stability,
                                node_percent,
                                fall,
                            },
                            &Params::default(),
                        )
                    };
                    assert!(soft(9, 100, 0) <= soft(0, 20, 0) && soft(0, 20, 0) <= soft(0, 20, 50));
                }
            }
        }
    }
}
