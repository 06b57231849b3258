use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// What bounds the search for one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Nodes(u64),
    Depth(u32),
    /// The time for each move, in milliseconds.
    Movetime(u32),
    Clock(TimeControl),
}

/// A clock in seconds, which is written as `10+0.1`, `40/60` or `40/1:30+0.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeControl {
    /// The base time is given again after each run of this many moves.
    pub moves: Option<u32>,
    pub base_millis: u32,
    pub increment_millis: u32,
}

impl Limit {
    /// Whether the result depends on the machine's speed.
    pub fn is_timed(self) -> bool {
        matches!(self, Limit::Movetime(_) | Limit::Clock(_))
    }

    /// The limit with about `factor` times the effort. A ply of depth is taken to double it.
    pub fn times(self, factor: u32) -> Limit {
        match self {
            Limit::Nodes(nodes) => Limit::Nodes(nodes.saturating_mul(factor.into())),
            Limit::Depth(depth) => Limit::Depth(depth.saturating_add(factor.max(1).ilog2())),
            Limit::Movetime(millis) => Limit::Movetime(millis.saturating_mul(factor)),
            Limit::Clock(clock) => Limit::Clock(TimeControl {
                base_millis: clock.base_millis.saturating_mul(factor),
                increment_millis: clock.increment_millis.saturating_mul(factor),
                ..clock
            }),
        }
    }

    /// The rough number of nodes in one search.
    /// It grows as [`times`](Self::times) says, so that searches can be compared.
    pub fn effort(self) -> u32 {
        const NODES_A_MILLISECOND: u32 = 1_500;
        const NODES_AT_DEPTH_0: u32 = 32;
        match self.for_one_move() {
            Limit::Nodes(nodes) => nodes.try_into().unwrap_or(u32::MAX),
            Limit::Depth(depth) => 2u32.saturating_pow(depth).saturating_mul(NODES_AT_DEPTH_0),
            timed => (timed.rough_millis() as u32).saturating_mul(NODES_A_MILLISECOND),
        }
    }

    /// The limit with its times scaled to this percentage.
    pub fn scaled(self, percent: u16) -> Limit {
        let scale = |millis: u32| {
            ((u64::from(millis) * u64::from(percent) + 50) / 100)
                .try_into()
                .unwrap_or(u32::MAX)
        };
        match self {
            Limit::Movetime(millis) => Limit::Movetime(scale(millis)),
            Limit::Clock(clock) => Limit::Clock(TimeControl {
                base_millis: scale(clock.base_millis),
                increment_millis: scale(clock.increment_millis),
                ..clock
            }),
            untimed => untimed,
        }
    }

    /// The limit for a single search outside a game, where there is no clock to manage.
    pub fn for_one_move(self) -> Limit {
        match self {
            Limit::Clock(clock) => {
                let share = clock.base_millis / clock.moves.unwrap_or(40).max(1);
                Limit::Movetime(share.saturating_add(clock.increment_millis).max(1))
            }
            other => other,
        }
    }

    /// A rough time for one move on a present-day core, good enough to size a first lease.
    pub fn rough_millis(self) -> f64 {
        match self {
            Limit::Nodes(nodes) => nodes as f64 / 1_500.0,
            Limit::Depth(depth) => 0.1 * 1.7f64.powi(depth.min(100) as i32),
            Limit::Movetime(millis) => millis.into(),
            Limit::Clock(_) => self.for_one_move().rough_millis() * 0.7,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Nodes(nodes) => write!(f, "{nodes} nodes"),
            Limit::Depth(depth) => write!(f, "depth {depth}"),
            Limit::Movetime(millis) => write!(f, "{millis} ms a move"),
            Limit::Clock(clock) => clock.fmt(f),
        }
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(moves) = self.moves {
            write!(f, "{moves}/")?;
        }
        write!(f, "{}", f64::from(self.base_millis) / 1e3)?;
        if self.increment_millis > 0 {
            write!(f, "+{}", f64::from(self.increment_millis) / 1e3)?;
        }
        Ok(())
    }
}

impl FromStr for TimeControl {
    type Err = String;

    fn from_str(text: &str) -> Result<TimeControl, String> {
        parse_time_control(text).ok_or_else(|| {
            format!(
                "bad time control {text:?}: write seconds+increment, as 10+0.1, or moves/seconds, as 40/60"
            )
        })
    }
}

fn parse_time_control(text: &str) -> Option<TimeControl> {
    let (moves, rest) = match text.split_once('/') {
        Some((moves, rest)) => (
            Some(moves.trim().parse().ok().filter(|&moves| moves > 0)?),
            rest,
        ),
        None => (None, text),
    };
    let (base, increment) = rest.split_once('+').unwrap_or((rest, "0"));
    let (minutes, seconds) = base.split_once(':').unwrap_or(("0", base));
    let base_millis = millis(minutes)?
        .checked_mul(60)?
        .checked_add(millis(seconds)?)?;
    let increment_millis = millis(increment)?;
    (base_millis > 0 || increment_millis > 0).then_some(TimeControl {
        moves,
        base_millis,
        increment_millis,
    })
}

fn millis(seconds: &str) -> Option<u32> {
    let seconds: f64 = seconds.trim().trim_end_matches('s').parse().ok()?;
    (0.0..=f64::from(u32::MAX) / 1e3)
        .contains(&seconds)
        .then(|| (seconds * 1e3).round() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_controls_read_as_authors_write_them() {
        for (typed, canonical) in [
            ("10+0.1", "10+0.1"),
            ("40/60", "40/60"),
            ("40/1:30+0.5", "40/90+0.5"),
            ("8.0+0.08s", "8+0.08"),
        ] {
            assert_eq!(typed.parse::<TimeControl>().unwrap().to_string(), canonical);
        }
        assert_eq!("2464942".parse::<TimeControl>(), "41082.3:4".parse());
        for bad in ["", "0", "0/60", "10+0,1", "-1+1", "nan", "1e30", "10+"] {
            assert!(bad.parse::<TimeControl>().is_err(), "{bad}");
        }
    }
}
