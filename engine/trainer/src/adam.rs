//! Gradient descent by Adam (Kingma and Ba), with decoupled weight decay.

use std::f32::consts::PI;
use std::ops::Range;

use evobook_game::Rng;
use serde::{Deserialize, Serialize};

const MEAN_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.999;

#[derive(Serialize, Deserialize)]
pub struct Adam {
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
}

impl Adam {
    pub fn new(weights: usize) -> Adam {
        Adam {
            means: vec![0.0; weights],
            squares: vec![0.0; weights],
            steps: 0,
        }
    }

    /// Leaves `gradient` zero, ready for the next batch.
    #[inline(always)]
    pub fn step(&mut self, weights: &mut [f32], gradient: &mut [f32], rate: f32, decay: f32) {
        self.step_in_parts(weights, gradient, [(0..weights.len(), rate)], decay);
    }

    /// Each part of the weights has a learning rate of its own.
    #[inline(always)]
    pub fn step_in_parts(
        &mut self,
        weights: &mut [f32],
        gradient: &mut [f32],
        parts: impl IntoIterator<Item = (Range<usize>, f32)>,
        decay: f32,
    ) {
        self.steps += 1;
        for (part, rate) in parts {
            let unbiased = rate * (1.0 - SQUARE_MEMORY.powi(self.steps)).sqrt()
                / (1.0 - MEAN_MEMORY.powi(self.steps));
            let slopes = weights[part.clone()]
                .iter_mut()
                .zip(&mut gradient[part.clone()]);
            let moments = self.means[part.clone()]
                .iter_mut()
                .zip(&mut self.squares[part]);
            for ((weight, slope), (mean, square)) in slopes.zip(moments) {
                // The offset keeps unused weights' moments from becoming subnormal, which is slow.
                let slope = std::mem::take(slope) + 1e-15;
                *mean += (1.0 - MEAN_MEMORY) * (slope - *mean);
                *square += (1.0 - SQUARE_MEMORY) * (slope * slope - *square);
                *weight -= unbiased * *mean / (square.sqrt() + 1e-5) + rate * decay * *weight;
            }
        }
    }
}

/// The share of the first learning rate that is left when `done` of the training is.
pub fn annealed(done: f32) -> f32 {
    0.01 + 0.99 * (1.0 + (PI * done).cos()) / 2.0
}

/// The numbers below `count`, in an order that depends only on the arguments.
pub fn shuffled(count: usize, seed: u64, epoch: u32) -> Vec<usize> {
    let mut rng = Rng::stream(seed, epoch.into());
    let mut order: Vec<_> = (0..count).collect();
    for last in 1..count {
        order.swap(last, rng.below(last as u64 + 1) as usize);
    }
    order
}
