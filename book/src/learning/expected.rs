//! What each move of a position will score, and how sure that is.
//!
//! A move's true score is its prior, plus a *level* that the whole position shares, plus an *advantage* of its own.
//! Whole games measure that sum. Short games and others' games measure it with a *bias*, which the position's moves
//! share too. All of these are normal, so the answer is exact. What games show for all moves alike goes to the level
//! and the biases, so a move gains nothing for having been played.

use evobook_game::Z95;

use super::fitted::{MOVE_DEVIATION, Noise, OTHERS_BIAS, OTHERS_GAMES, SHORT_BIAS, SHORT_GAMES};

/// The level, the bias of short games, and that of others' games.
type Shared = [f64; 3];
type Matrix = [Shared; 3];

const LEVEL: Shared = [1.0, 0.0, 0.0];

/// The mover's share of the point, and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expected {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Expected {
    pub(super) fn lowered_by(self, share: f64) -> Expected {
        let lowered = |value: f64| (value - share).max(0.0);
        Expected {
            mean: lowered(self.mean),
            low: lowered(self.low),
            high: lowered(self.high),
        }
    }
}

/// What is known of one move.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub prior: f64,
    /// The number and the mean score of its short games, its whole games and others' games.
    pub games: [(f64, f64); 3],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub expected: Expected,
    /// The precision of its advantage, were the shared terms known.
    precision: f64,
    short_games: f64,
}

/// One move's games of all kinds, each weighted by its precision.
struct Sums {
    /// The sum of the games' precisions, and of the precision of the advantage's own prior.
    precision: f64,
    /// The weighted sum of the mean scores less the prior.
    surplus: f64,
    terms: Shared,
}

/// `trust` scales the say of every game.
pub(super) fn estimate(
    moves: &[Known],
    deviation_of_the_level: f64,
    noise_of_whole_games: Noise,
    trust: f64,
) -> Vec<Estimate> {
    // The kinds of games in the order of `Known::games`, each with the shared terms that enter its games.
    let kinds: [(Noise, Shared); 3] = [
        (SHORT_GAMES, [1.0, 1.0, 0.0]),
        (noise_of_whole_games, [1.0, 0.0, 0.0]),
        (OTHERS_GAMES, [1.0, 0.0, 1.0]),
    ];
    // The normal equations of the shared terms, with each move's advantage integrated out.
    let mut information = Matrix::default();
    let mut evidence = Shared::default();
    let deviations: Shared = [deviation_of_the_level, SHORT_BIAS, OTHERS_BIAS];
    for (place, deviation) in deviations.into_iter().enumerate() {
        information[place][place] = 1.0 / (deviation * deviation);
    }
    let mut all_sums = Vec::with_capacity(moves.len());
    for known in moves {
        let mut sums = Sums {
            precision: 1.0 / (MOVE_DEVIATION * MOVE_DEVIATION),
            surplus: 0.0,
            terms: Shared::default(),
        };
        for ((games, mean), (noise, terms)) in known.games.into_iter().zip(kinds) {
            let precision = trust * precision_of(games, noise);
            let surplus = precision * (mean - known.prior);
            sums.precision += precision;
            sums.surplus += surplus;
            add_scaled(&mut sums.terms, terms, precision);
            add_scaled(&mut evidence, terms, surplus);
            add_square(&mut information, terms, precision);
        }
        add_scaled(&mut evidence, sums.terms, -sums.surplus / sums.precision);
        add_square(&mut information, sums.terms, -1.0 / sums.precision);
        all_sums.push(sums);
    }
    let covariance = inverse(information);
    let shared = times(covariance, evidence);

    let mut estimates = Vec::with_capacity(moves.len());
    for (known, sums) in moves.iter().zip(all_sums) {
        // How the move's score depends on each shared term, once its own games have had their say.
        let mut leaning = LEVEL;
        add_scaled(&mut leaning, sums.terms, -1.0 / sums.precision);
        let mean = known.prior + sums.surplus / sums.precision + dot(leaning, shared);
        let variance = 1.0 / sums.precision + dot(leaning, times(covariance, leaning));
        let margin = Z95 * libm::sqrt(variance) * openness(known.prior);
        let (short_games, _) = known.games[0];
        estimates.push(Estimate {
            expected: Expected {
                mean: mean.clamp(0.0, 1.0),
                low: (mean - margin).clamp(0.0, 1.0),
                high: (mean + margin).clamp(0.0, 1.0),
            },
            precision: sums.precision,
            short_games,
        });
    }
    estimates
}

impl Estimate {
    /// How far so many more short games are likely to move it, as a standard deviation.
    pub fn shift_by_short_games(&self, more: f64, trust: f64) -> f64 {
        let before = precision_of(self.short_games, SHORT_GAMES);
        let after = precision_of(self.short_games + more, SHORT_GAMES);
        let gained = trust * (after - before);
        libm::sqrt(1.0 / self.precision - 1.0 / (self.precision + gained))
    }
}

/// The deviations are measured in level positions. Where a search has decided the game, less is left in doubt.
fn openness(prior: f64) -> f64 {
    2.0 * libm::sqrt((prior * (1.0 - prior)).max(0.0))
}

fn precision_of(games: f64, noise: Noise) -> f64 {
    games / (noise.of_a_game * noise.of_a_game + games * noise.lasting * noise.lasting)
}

fn add_scaled(sum: &mut Shared, terms: Shared, factor: f64) {
    for (sum, term) in sum.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}

fn add_square(sum: &mut Matrix, terms: Shared, factor: f64) {
    for (row, term) in sum.iter_mut().zip(terms) {
        add_scaled(row, terms, factor * term);
    }
}

fn dot(one: Shared, other: Shared) -> f64 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

fn times(matrix: Matrix, vector: Shared) -> Shared {
    matrix.map(|row| dot(row, vector))
}

/// The inverse of a symmetric matrix.
fn inverse([first, second, third]: Matrix) -> Matrix {
    let cross =
        |[a, b, c]: Shared, [x, y, z]: Shared| [b * z - c * y, c * x - a * z, a * y - b * x];
    let rows = [
        cross(second, third),
        cross(third, first),
        cross(first, second),
    ];
    let determinant = dot(first, rows[0]);
    rows.map(|row| row.map(|entry| entry / determinant))
}
