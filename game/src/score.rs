use std::fmt;

use serde::{Deserialize, Serialize};

/// A search score, always from the side of the player who is to move in the searched position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    Cp(i16),
    /// Moves to mate: positive when the mover gives it.
    Mate(i16),
}

impl Score {
    /// Reads the start of a PGN comment such as `+0.21/12 0.5s` or `-M3/9`.
    pub(crate) fn from_comment(text: &[u8]) -> Option<Score> {
        let word = text.split(|&byte| byte == b' ' || byte == b'}').next()?;
        let (score, depth) = str::from_utf8(word).ok()?.split_once('/')?;
        depth.parse::<u8>().ok()?;
        if score.contains('M') {
            return score.replacen('M', "", 1).parse().ok().map(Score::Mate);
        }
        // The point tells a score from a fraction such as 1/2.
        let pawns = score
            .parse::<f64>()
            .ok()
            .filter(|pawns| pawns.is_finite() && score.contains('.'))?;
        Some(Score::Cp((pawns * 100.0).round() as i16))
    }

    /// Turns the score of a position into the score for the side whose move led to it.
    pub fn before_the_move(self) -> Score {
        match self {
            Score::Mate(moves @ ..=0) => Score::Mate(1i16.saturating_sub(moves)),
            other => -other,
        }
    }

    /// Turns the score of a move into the score for the side that answers it.
    pub fn after_the_move(self) -> Score {
        match self {
            Score::Mate(moves @ 1..) => Score::Mate(1 - moves),
            other => -other,
        }
    }

    /// Centipawns on one scale with mates, which lie beyond every other score.
    pub fn centipawns(self) -> i32 {
        match self {
            Score::Cp(centipawns) => centipawns.into(),
            Score::Mate(moves) if moves > 0 => 100_000 - i32::from(moves),
            Score::Mate(moves) => -100_000 - i32::from(moves),
        }
    }
}

/// The score as the other side sees it.
impl std::ops::Neg for Score {
    type Output = Score;

    fn neg(self) -> Score {
        match self {
            Score::Cp(centipawns) => Score::Cp(centipawns.saturating_neg()),
            Score::Mate(moves) => Score::Mate(moves.saturating_neg()),
        }
    }
}

/// Writes the score as PGN comments do, such as `+0.21` or `-M3`.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Score::Cp(centipawns) => write!(f, "{:+.2}", f64::from(centipawns) / 100.0),
            Score::Mate(moves) => write!(
                f,
                "{}M{}",
                if moves > 0 { '+' } else { '-' },
                moves.unsigned_abs()
            ),
        }
    }
}
