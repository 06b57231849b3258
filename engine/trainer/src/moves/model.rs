//! The move network in floating point, laid out as the engine's, and its gradient.

use std::fmt;

use evobook_engine::training::policy::{BIAS_ROW, ONE, ROWS, TRAIT_ROWS, UNITS};
use evobook_engine::training::{Choice, MEN_ROWS, Question};
use evobook_game::Rng;

use crate::records::Record;

/// Some 32 rows would all have to be this large, and alike in sign, for a sum to pass 16 bits.
const LIMIT: f32 = 3.9;
/// Most moves are so unlikely that they teach nothing, and are passed over to save time.
const LEAST_SLOPE: f32 = 5e-4;
/// Lower odds would be subnormal numbers, which are slow.
const LEAST_LOGARITHM: f32 = -30.0;
/// The number of partial sums in a dot product, which lets the compiler use vectors for it.
const PARTS: usize = 8;

type Row = [f32; UNITS];

pub struct Model(Vec<Row>);

/// How well a model guessed the moves that were played.
#[derive(Default)]
pub struct Tally {
    positions: u64,
    /// The number of positions in which the played move had the greatest chance.
    guessed: u64,
    /// The sum of the cross-entropies.
    loss: f64,
}

/// What the model makes of one position. It is used again for the next, to save allocations.
struct Guess {
    question: Question,
    hidden: Row,
    /// The sum of each move's rows.
    sums: Vec<Row>,
    chances: Vec<f32>,
}

impl Model {
    pub fn random(seed: u64) -> Model {
        let mut rng = Rng::new(seed);
        let mut normal = || rng.normal() as f32 / 65_536.0;
        let row = |index| {
            std::array::from_fn(|_| match index {
                0..MEN_ROWS => 0.03 * normal(),
                MEN_ROWS..BIAS_ROW => 0.0,
                BIAS_ROW => 0.3,
                _ => 0.01 * normal(),
            })
        };
        Model((0..ROWS).map(row).collect())
    }

    pub fn zeroed() -> Model {
        Model(vec![[0.0; UNITS]; ROWS])
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let weights = self.0.as_flattened().iter();
        weights
            .flat_map(|weight| ((weight * f32::from(ONE)).round() as i16).to_le_bytes())
            .collect()
    }

    #[inline(always)]
    pub fn weights_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }

    /// Keeps the weights within what the engine's integers hold.
    #[inline(always)]
    pub fn clip(&mut self) {
        for weight in self.weights_mut() {
            *weight = weight.clamp(-LIMIT, LIMIT);
        }
    }

    pub fn judge(&self, records: &[Record], tally: &mut Tally) {
        let mut guess = Guess::new();
        for &record in records {
            self.guess(Choice(record), &mut guess);
            let played = guess.chances[guess.question.played];
            tally.positions += 1;
            tally.guessed += u64::from(guess.chances.iter().all(|&chance| chance <= played));
            tally.loss -= f64::from(played.ln());
        }
    }

    /// Adds the gradient of the cross-entropies.
    #[inline(always)]
    pub fn add_gradient(&self, records: &[Record], Model(gradient): &mut Model) {
        let mut guess = Guess::new();
        for &record in records {
            self.guess(Choice(record), &mut guess);
            let question = &guess.question;
            let mut by_hidden = [0.0; UNITS];
            for (index, traits) in question.moves.iter().enumerate() {
                let slope = guess.chances[index] - f32::from(index == question.played);
                if slope.abs() < LEAST_SLOPE {
                    continue;
                }
                add(&mut by_hidden, &times(slope, &guess.sums[index]));
                let by_trait = times(slope, &guess.hidden);
                for &row in traits {
                    add(&mut gradient[TRAIT_ROWS + row], &by_trait);
                }
            }
            for (slope, unit) in by_hidden.iter_mut().zip(guess.hidden) {
                let is_clipped = unit <= 0.0 || unit >= 1.0;
                *slope = if is_clipped { 0.0 } else { *slope };
            }
            add(&mut gradient[BIAS_ROW], &by_hidden);
            for &row in &question.inputs {
                add(&mut gradient[usize::from(row)], &by_hidden);
            }
        }
    }

    #[inline(always)]
    fn guess(&self, choice: Choice, guess: &mut Guess) {
        choice.ask(&mut guess.question);
        let mut hidden = self.0[BIAS_ROW];
        for &row in &guess.question.inputs {
            add(&mut hidden, &self.0[usize::from(row)]);
        }
        for unit in &mut hidden {
            *unit = unit.clamp(0.0, 1.0);
        }
        guess.hidden = hidden;

        guess.sums.clear();
        guess.chances.clear();
        for traits in &guess.question.moves {
            let mut sum = [0.0; UNITS];
            for &row in traits {
                add(&mut sum, &self.0[TRAIT_ROWS + row]);
            }
            guess.chances.push(dot(&hidden, &sum));
            guess.sums.push(sum);
        }
        softmax(&mut guess.chances);
    }
}

impl Guess {
    fn new() -> Guess {
        Guess {
            question: Question::default(),
            hidden: [0.0; UNITS],
            sums: Vec::new(),
            chances: Vec::new(),
        }
    }
}

impl Tally {
    pub fn is_finite(&self) -> bool {
        self.loss.is_finite()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let positions = self.positions as f64;
        write!(
            formatter,
            "validation loss {:.6}, and {:.1}% of the moves guessed",
            self.loss / positions,
            100.0 * self.guessed as f64 / positions
        )
    }
}

/// Turns the logarithms of odds into chances.
#[inline(always)]
fn softmax(values: &mut [f32]) {
    let greatest = values.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for value in values.iter_mut() {
        *value = (*value - greatest).max(LEAST_LOGARITHM).exp();
        total += *value;
    }
    for value in values {
        *value /= total;
    }
}

#[inline(always)]
fn add(sum: &mut Row, row: &Row) {
    for unit in 0..UNITS {
        sum[unit] += row[unit];
    }
}

#[inline(always)]
fn times(factor: f32, row: &Row) -> Row {
    let mut product = *row;
    for unit in &mut product {
        *unit *= factor;
    }
    product
}

#[inline(always)]
fn dot(one: &Row, other: &Row) -> f32 {
    let mut parts = [0.0; PARTS];
    for first in (0..UNITS).step_by(PARTS) {
        for part in 0..PARTS {
            parts[part] += one[first + part] * other[first + part];
        }
    }
    parts.iter().sum()
}

#[cfg(test)]
mod tests {
    use evobook_engine::training::policy::{HALVING, Policy};
    use evobook_engine::training::{Diagram, Played};
    use evobook_game::notation::parse_fen;
    use shakmaty::Position;

    use super::*;

    /// Black castles long.
    fn choice() -> Choice {
        let position =
            parse_fen("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R b KQq - 0 1")
                .unwrap();
        let castling = position.castling_moves(shakmaty::CastlingSide::QueenSide)[0];
        let played = Played::new(&position, castling).unwrap();
        Choice::new(Diagram::new(&position).unwrap(), played)
    }

    /// Its weights are whole numbers of the engine's, and large enough for moves to differ.
    fn loud_model() -> Model {
        let mut model = Model::random(3);
        let one = f32::from(ONE);
        for weight in model.0[TRAIT_ROWS..].as_flattened_mut() {
            *weight *= 15.0;
        }
        for weight in model.weights_mut() {
            *weight = (*weight * one).round() / one;
        }
        model
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut model = loud_model();
        // A hidden sum that lay exactly on a bend would have no one slope.
        for bias in &mut model.0[BIAS_ROW] {
            *bias += 0.5 / f32::from(ONE);
        }
        let records = [choice().0];
        let mut gradient = Model::zeroed();
        model.add_gradient(&records, &mut gradient);
        let slopes = gradient.weights_mut().iter().enumerate();
        let mut checked = 0;
        for (index, slope) in slopes.filter(|(_, slope)| slope.abs() > 0.05).step_by(17) {
            let mut loss_after = |change: f32| {
                model.weights_mut()[index] += change;
                let mut tally = Tally::default();
                model.judge(&records, &mut tally);
                tally.loss as f32
            };
            let measured = (loss_after(0.001) - loss_after(-0.002)) / 0.002;
            loss_after(0.001);
            assert!(
                (measured / slope - 1.0).abs() < 0.1,
                "weight {index}: {measured} and {slope}"
            );
            checked += 1;
        }
        assert!(checked > 50, "{checked}");
    }

    #[test]
    fn the_engine_computes_what_the_trainer_does() {
        let model = loud_model();
        let mut guess = Guess::new();
        model.guess(choice(), &mut guess);
        let rarities = choice().rarities(&Policy::from_bytes(&model.to_bytes()).unwrap());
        assert_eq!(rarities.len(), guess.chances.len());
        for (&rarity, chance) in rarities.iter().zip(&guess.chances) {
            let halvings = rarity as f32 / HALVING as f32;
            assert!(
                (halvings + chance.log2()).abs() < 0.25,
                "{rarity}, {chance}"
            );
        }
        let spread = rarities.iter().max().unwrap() - rarities.iter().min().unwrap();
        assert!(spread > 4 * HALVING, "the moves are too alike to tell");
    }
}
