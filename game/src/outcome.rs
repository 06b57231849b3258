use std::{fmt, ops::AddAssign};

use serde::{Deserialize, Serialize};
use shakmaty::Color;

/// Who won a finished game. Fingerprints hold the variant's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    White,
    Draw,
    Black,
}

/// The numbers of finished games that White won, that were drawn, and that Black won.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wdl {
    pub white: u64,
    pub draws: u64,
    pub black: u64,
}

impl Outcome {
    pub fn won_by(winner: Color) -> Outcome {
        winner.fold_wb(Outcome::White, Outcome::Black)
    }

    /// The half points of `player`: 2 for a win, 1 for a draw and 0 for a loss.
    pub fn half_points(self, player: Color) -> u8 {
        if self == Outcome::Draw {
            1
        } else {
            2 * u8::from(self == Outcome::won_by(player))
        }
    }
}

/// Writes the result as PGN does: `1-0`, `1/2-1/2` or `0-1`.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Outcome::White => "1-0",
            Outcome::Draw => "1/2-1/2",
            Outcome::Black => "0-1",
        })
    }
}

/// The half-width of a 95% interval, in standard deviations.
pub const Z95: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug)]
pub struct Scored {
    pub share: f64,
    pub middle: f64,
    pub error: f64,
}

impl Wdl {
    pub fn games(self) -> u64 {
        self.white + self.draws + self.black
    }

    /// The points that `player` took.
    pub fn points(self, player: Color) -> f64 {
        player.fold_wb(self.white, self.black) as f64 + self.draws as f64 / 2.0
    }

    /// `player`'s share of the points, with the middle of its interval and its standard error. Those count two
    /// more wins and two more losses (Agresti and Coull), so that a few equal results do not look certain.
    pub fn score(self, player: Color) -> Option<Scored> {
        let games = self.games() as f64;
        let points = self.points(player);
        let padded = games + 4.0;
        let middle = (points + 2.0) / padded;
        let variance = middle * (1.0 - middle) - self.draws as f64 / 4.0 / padded;
        (games > 0.0).then(|| Scored {
            share: points / games,
            middle,
            error: (variance / padded).sqrt(),
        })
    }
}

impl From<Outcome> for Wdl {
    fn from(outcome: Outcome) -> Wdl {
        let one_if = |wanted| u64::from(outcome == wanted);
        Wdl {
            white: one_if(Outcome::White),
            draws: one_if(Outcome::Draw),
            black: one_if(Outcome::Black),
        }
    }
}

impl AddAssign for Wdl {
    fn add_assign(&mut self, other: Wdl) {
        self.white += other.white;
        self.draws += other.draws;
        self.black += other.black;
    }
}
