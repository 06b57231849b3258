//! Bradley-Terry ratings for a tournament.

use serde::{Deserialize, Serialize};

use super::{ELO_SCALE, Evidence, Measurement, Pentanomial, Z95, expected_score, student};

/// The pairs between two players, from the first one's side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pairing {
    pub first: usize,
    pub second: usize,
    pub counts: Pentanomial,
    /// The ways to choose two games that are the same game, as in [`Evidence`].
    #[serde(default, skip_serializing_if = "super::is_zero")]
    pub twins: u64,
}

/// What is known of two players, from the first one's side.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Meeting {
    pub first: usize,
    pub second: usize,
    pub result: Measurement,
}

impl Pairing {
    /// A pairing that has no games yet.
    pub fn new(first: usize, second: usize) -> Pairing {
        Pairing {
            first,
            second,
            counts: Pentanomial::default(),
            twins: 0,
        }
    }

    /// The pairing as a meeting. This holds only for games whose number did not depend on their results.
    pub fn meeting(&self) -> Meeting {
        Meeting {
            first: self.first,
            second: self.second,
            result: Measurement::plain(&Evidence::of_match(self.counts, self.twins)),
        }
    }
}

/// Elo relative to the field's average. The half-width is `None` where the results show no spread.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    pub elo: f64,
    pub elo95: Option<f64>,
}

/// The maximum-likelihood rating of each of `players`, whose indices the meetings use.
///
/// The intervals come from the observed spread of pair scores, so they allow for draws and for the
/// shared opening. Where a clean sweep would make ratings infinite, it counts one more pair, drawn.
pub fn ratings(players: usize, meetings: &[Meeting]) -> Vec<Rating> {
    fit(players, meetings, None)
}

/// The ratings as differences from the player `anchor`, to whom all the others are linked by games.
pub fn ratings_from(anchor: usize, players: usize, meetings: &[Meeting]) -> Vec<Rating> {
    fit(players, meetings, Some(anchor))
}

fn fit(players: usize, meetings: &[Meeting], anchor: Option<usize>) -> Vec<Rating> {
    let mut meetings = meetings.to_vec();
    meetings.retain(|meeting| meeting.result.pairs > 0.0);
    let scored_against = closure(players, &meetings);
    for meeting in &mut meetings {
        if !(scored_against[meeting.first][meeting.second]
            && scored_against[meeting.second][meeting.first])
        {
            meeting.result = meeting.result.with_a_draw();
        }
    }
    let connected = closure(players, &meetings);

    let mut elos = vec![0.0; players];
    let mut covariance = Vec::new();
    for _ in 0..200 {
        let (surplus, information) = derivatives(&elos, &meetings, &connected);
        covariance = invert(information);
        let steps: Vec<f64> = covariance
            .iter()
            .map(|row| ELO_SCALE * dot(row, &surplus))
            .collect();
        let longest = steps
            .iter()
            .fold(0.0, |longest: f64, step| longest.max(step.abs()));
        if longest < 1e-9 {
            break;
        }
        // Newton's method overshoots where the logistic curve is flat.
        let damping = (100.0 / longest).min(1.0);
        for (elo, step) in elos.iter_mut().zip(steps) {
            *elo += damping * step;
        }
    }

    // Each rating that is fitted takes up one pair's worth of the spread. The first of each linked group is not.
    let fitted = (0..players).filter(|&player| connected[player][..player].contains(&true));
    let pairs: f64 = meetings.iter().map(|meeting| meeting.result.pairs).sum();
    let free_share = 1.0 - fitted.count() as f64 / pairs;
    let spreads: Vec<f64> = meetings
        .iter()
        .map(|meeting| {
            let expected = expected_score(elos[meeting.first] - elos[meeting.second]);
            meeting.result.squares_about(expected) / free_share
        })
        .collect();
    let rate = |(&elo, row): (&f64, &Vec<f64>)| {
        let mut variance = 0.0;
        let mut weights = 0.0;
        let mut squared_weights = 0.0;
        for (meeting, spread) in meetings.iter().zip(&spreads) {
            let on = |row: &[f64]| row[meeting.first] - row[meeting.second];
            let leverage = on(row) - anchor.map_or(0.0, |anchor| on(&covariance[anchor]));
            let weight = leverage * leverage;
            variance += weight * spread;
            weights += weight * meeting.result.pairs;
            squared_weights += weight * weight * meeting.result.pairs;
        }
        // A rating that rests on few pairs is widened, however many the others have.
        let freedom = free_share * weights * weights / squared_weights;
        let has_spread = free_share > 0.0 && variance > 1e-18;
        Rating {
            elo: elo - anchor.map_or(0.0, |anchor| elos[anchor]),
            elo95: has_spread.then(|| Z95 * student(freedom) * ELO_SCALE * variance.sqrt()),
        }
    };
    elos.iter().zip(&covariance).map(rate).collect()
}

/// Who took points from whom, directly or through a chain of other players.
fn closure(players: usize, meetings: &[Meeting]) -> Vec<Vec<bool>> {
    let mut reaches: Vec<Vec<bool>> = (0..players)
        .map(|a| (0..players).map(|b| a == b).collect())
        .collect();
    for meeting in meetings {
        reaches[meeting.first][meeting.second] |= meeting.result.score > 0.0;
        reaches[meeting.second][meeting.first] |= meeting.result.score < 1.0;
    }
    for via in 0..players {
        let onward = reaches[via].clone();
        for row in reaches.iter_mut().filter(|row| row[via]) {
            for (reached, further) in row.iter_mut().zip(&onward) {
                *reached |= further;
            }
        }
    }
    reaches
}

/// Each player's score above expectation, and the information matrix.
///
/// Ones are added among connected players, which holds their average at zero and makes it invertible.
fn derivatives(
    elos: &[f64],
    meetings: &[Meeting],
    connected: &[Vec<bool>],
) -> (Vec<f64>, Vec<Vec<f64>>) {
    let mut surplus = vec![0.0; elos.len()];
    let mut information: Vec<Vec<f64>> = connected
        .iter()
        .map(|row| row.iter().map(|&linked| f64::from(linked)).collect())
        .collect();
    for &Meeting {
        first,
        second,
        result,
    } in meetings
    {
        let expected = expected_score(elos[first] - elos[second]);
        let excess = result.pairs * (result.score - expected);
        let weight = result.pairs * expected * (1.0 - expected);
        for (player, opponent, excess) in [(first, second, excess), (second, first, -excess)] {
            surplus[player] += excess;
            information[player][player] += weight;
            information[player][opponent] -= weight;
        }
    }
    (surplus, information)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Inverts the matrix in place by Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn invert(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for pivot in 0..matrix.len() {
        let scale = std::mem::replace(&mut matrix[pivot][pivot], 1.0);
        for value in matrix[pivot].iter_mut() {
            *value /= scale;
        }
        let pivot_row = matrix[pivot].clone();
        for (_, row) in matrix
            .iter_mut()
            .enumerate()
            .filter(|&(index, _)| index != pivot)
        {
            let factor = std::mem::take(&mut row[pivot]);
            for (value, above) in row.iter_mut().zip(&pivot_row) {
                *value -= factor * above;
            }
        }
    }
    matrix
}
