//! The network in floating point, laid out as the engine's, and its gradient.

use std::ops::Range;

use evobook_engine::training::{
    BIAS_ROW, CENTIPAWNS, FINE_GRID_ROWS, FINE_ONE, FINE_ROWS, FineRow, GRID_ROWS, HIDDEN_ONE,
    Inputs, LANES, MAX_CORRECTION, MAX_TILES, MEN_ROWS, Network, OUTPUT_ONE, OUTPUT_ROWS, ROWS,
    Row,
};
use evobook_game::Rng;
use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::games::logistic;
use crate::records::Record;

/// Some 32 rows would all have to be this large, and alike in sign, for a hidden sum to pass 16 bits.
const HIDDEN_LIMIT: f32 = 3.8;
const OUTPUT_LIMIT: f32 = 1.0;
const CORRECTION_LIMIT: f32 = MAX_CORRECTION as f32 / CENTIPAWNS as f32;
const FINE_LIMIT: f32 = i8::MAX as f32 / FINE_ONE as f32;
/// Floats in a cache line. Rows that straddle lines make training much slower.
const LINE: usize = 16;

/// A tile's fine rows follow its others.
const TILE_ROWS: usize = ROWS + FINE_ROWS;

type Tile = [[f32; LANES]; TILE_ROWS];

#[derive(Serialize, Deserialize)]
#[serde(from = "Vec<f32>", into = "Vec<f32>")]
pub struct Model {
    /// The weights, after as many spare floats as align them.
    padded: Vec<f32>,
}

impl Model {
    pub fn random(tiles: usize, seed: u64) -> Model {
        let mut rng = Rng::new(seed);
        let weight = |index: usize| match index / LANES % TILE_ROWS {
            BIAS_ROW => 0.25,
            MEN_ROWS..BIAS_ROW | ROWS.. => 0.0,
            row => (if row < BIAS_ROW { 0.03 } else { 0.02 }) * rng.normal() as f32 / 65_536.0,
        };
        (0..tiles * TILE_ROWS * LANES)
            .map(weight)
            .collect::<Vec<_>>()
            .into()
    }

    pub fn from_network(network: &Network) -> Model {
        let mut weights = Vec::new();
        let fine_tiles = network.fine_rows.chunks(FINE_ROWS);
        for (rows, fine_rows) in network.rows.chunks(ROWS).zip(fine_tiles) {
            for (index, Row(row)) in rows.iter().enumerate() {
                weights.extend(row.map(|weight| f32::from(weight) / one(index)));
            }
            for FineRow(row) in fine_rows {
                weights.extend(row.map(|weight| f32::from(weight) / f32::from(FINE_ONE)));
            }
        }
        weights.into()
    }

    pub fn to_network(&self) -> Network {
        let mut network = Network::new(Vec::new(), Vec::new());
        for tile in self.tiles() {
            for (index, row) in tile[..ROWS].iter().enumerate() {
                let row = row.map(|weight| (weight * one(index)).round() as i16);
                network.rows.push(Row(row));
            }
            for row in &tile[ROWS..] {
                let row = row.map(|weight| (weight * f32::from(FINE_ONE)).round() as i8);
                network.fine_rows.push(FineRow(row));
            }
        }
        network
    }

    /// Hidden units for each side.
    pub fn units(&self) -> usize {
        self.tiles().len() * LANES
    }

    /// The new units have no say yet, so it evaluates as before.
    pub fn widened(&self, tiles: usize, seed: u64) -> Model {
        let mut wide = Model::random(tiles, seed);
        for tile in wide.tiles_mut().iter_mut() {
            tile[OUTPUT_ROWS..ROWS].fill([0.0; LANES]);
        }
        wide.weights_mut()[..self.weights().len()].copy_from_slice(self.weights());
        wide
    }

    pub fn zeroed(&self) -> Model {
        Model {
            padded: vec![0.0; self.padded.len()],
        }
    }

    #[inline(always)]
    pub fn weights(&self) -> &[f32] {
        &self.padded[self.span()]
    }

    #[inline(always)]
    pub fn weights_mut(&mut self) -> &mut [f32] {
        let span = self.span();
        &mut self.padded[span]
    }

    /// The runs of weights that are in plain rows and in fine ones, each with the learning rate of its kind.
    pub fn parts(
        &self,
        rate: f32,
        fine_rate: f32,
    ) -> impl Iterator<Item = (Range<usize>, f32)> + use<> {
        (0..self.tiles().len()).flat_map(move |tile| {
            let start = tile * TILE_ROWS * LANES;
            let fine = start + ROWS * LANES;
            [
                (start..fine, rate),
                (fine..fine + FINE_ROWS * LANES, fine_rate),
            ]
        })
    }

    /// Adds another gradient to this one, and leaves it zero.
    #[inline(always)]
    pub fn absorb(&mut self, other: &mut Model) {
        for (total, part) in self.weights_mut().iter_mut().zip(other.weights_mut()) {
            *total += std::mem::take(part);
        }
    }

    /// Draws neighbouring rows of a grid, such as a piece's squares, together, so that each learns from the other's games.
    #[inline(always)]
    pub fn smooth(&mut self, share: f32) {
        for tile in self.tiles_mut() {
            let (rows, fine_rows) = tile.split_at_mut(ROWS);
            let grids = rows[..GRID_ROWS].as_chunks_mut::<64>().0;
            let fine_grids = fine_rows[..FINE_GRID_ROWS].as_chunks_mut::<64>().0;
            for squares in grids.iter_mut().chain(fine_grids) {
                let beside = (0..64)
                    .filter(|square| square % 8 < 7)
                    .map(|square| [square, square + 1]);
                for pair in beside.chain((0..56).map(|square| [square, square + 8])) {
                    let [first, second] = squares
                        .get_disjoint_mut(pair)
                        .expect("they are two squares");
                    for (first, second) in first.iter_mut().zip(second) {
                        let flow = share * (*first - *second);
                        *first -= flow;
                        *second += flow;
                    }
                }
            }
        }
    }

    /// Keeps the weights within what the engine's integers hold.
    #[inline(always)]
    pub fn clip(&mut self) {
        for tile in self.tiles_mut() {
            for (rows, limit) in [
                (0..OUTPUT_ROWS, HIDDEN_LIMIT),
                (OUTPUT_ROWS..ROWS, OUTPUT_LIMIT),
                (ROWS..TILE_ROWS, FINE_LIMIT),
            ] {
                for weight in tile[rows].as_flattened_mut() {
                    *weight = weight.clamp(-limit, limit);
                }
            }
        }
    }

    /// Adds the gradient of half the samples' squared errors, and returns the sum of those squares.
    #[inline(always)]
    pub fn add_gradient(&self, records: &[Record], gradient: &mut Model) -> f32 {
        let tiles = self.tiles();
        let gradient = gradient.tiles_mut();
        let mut activations = [[[0.0; LANES]; 2]; MAX_TILES];
        let mut inputs = Inputs::default();
        let mut loss = 0.0;
        for sample in records.iter().map(Sample::new) {
            sample.diagram.find_inputs(&mut inputs);
            let mut output = [0.0; LINE];
            for (tile, activations) in tiles.iter().zip(&mut activations) {
                for (side, clipped) in activations.iter_mut().enumerate() {
                    *clipped = activate(tile, &inputs.rows[side]);
                    let weights = &tile[inputs.output_row + side];
                    for (units, weights) in clipped
                        .as_chunks::<LINE>()
                        .0
                        .iter()
                        .zip(weights.as_chunks::<LINE>().0)
                    {
                        output = std::array::from_fn(|lane| {
                            output[lane] + units[lane] * units[lane] * weights[lane]
                        });
                    }
                }
            }
            let hand_written = inputs.hand_written as f32 / CENTIPAWNS as f32;
            let correction: f32 = output.iter().sum();
            let total = hand_written + correction.clamp(-CORRECTION_LIMIT, CORRECTION_LIMIT);
            let scale = inputs.shares[usize::from(total < 0.0)];
            let expected = logistic(scale * total);
            let error = expected - sample.target;
            loss += error * error;
            // A correction that is past its limit may only be drawn back.
            if correction.abs() > CORRECTION_LIMIT && error * correction < 0.0 {
                continue;
            }
            let slope = error * expected * (1.0 - expected) * scale;
            for ((tile, gradient), activations) in
                tiles.iter().zip(&mut *gradient).zip(&activations)
            {
                for (side, clipped) in activations.iter().enumerate() {
                    propagate(
                        slope,
                        clipped,
                        tile,
                        inputs.output_row + side,
                        &inputs.rows[side],
                        gradient,
                    );
                }
            }
        }
        loss
    }

    #[inline(always)]
    fn span(&self) -> Range<usize> {
        let start = self
            .padded
            .as_ptr()
            .align_offset(LINE * size_of::<f32>())
            .min(LINE);
        start..start + self.padded.len() - LINE
    }

    #[inline(always)]
    fn tiles(&self) -> &[Tile] {
        self.weights().as_chunks().0.as_chunks().0
    }

    #[inline(always)]
    fn tiles_mut(&mut self) -> &mut [Tile] {
        self.weights_mut().as_chunks_mut().0.as_chunks_mut().0
    }
}

impl From<Vec<f32>> for Model {
    fn from(weights: Vec<f32>) -> Model {
        let mut model = Model {
            padded: vec![0.0; weights.len() + LINE],
        };
        model.weights_mut().copy_from_slice(&weights);
        model
    }
}

impl From<Model> for Vec<f32> {
    fn from(model: Model) -> Vec<f32> {
        model.weights().to_vec()
    }
}

/// A plain copy might be aligned differently.
impl Clone for Model {
    fn clone(&self) -> Model {
        self.weights().to_vec().into()
    }
}

/// One side's hidden units, clipped but not yet squared.
#[inline(always)]
fn activate(tile: &Tile, rows: &[u16]) -> [f32; LANES] {
    let mut sum = tile[BIAS_ROW];
    for &row in rows {
        add(&mut sum, &tile[usize::from(row)]);
    }
    for unit in &mut sum {
        *unit = unit.clamp(0.0, 1.0);
    }
    sum
}

#[inline(always)]
fn propagate(
    slope: f32,
    clipped: &[f32; LANES],
    tile: &Tile,
    output_row: usize,
    rows: &[u16],
    gradient: &mut Tile,
) {
    let mut hidden = [0.0; LANES];
    for lane in 0..LANES {
        let unit = clipped[lane];
        gradient[output_row][lane] += slope * unit * unit;
        hidden[lane] = 2.0 * slope * tile[output_row][lane] * if unit < 1.0 { unit } else { 0.0 };
    }
    add(&mut gradient[BIAS_ROW], &hidden);
    for &row in rows {
        add(&mut gradient[usize::from(row)], &hidden);
    }
}

#[inline(always)]
fn add(sum: &mut [f32; LANES], row: &[f32; LANES]) {
    for lane in 0..LANES {
        sum[lane] += row[lane];
    }
}

/// The integer that stands for 1 in a row that is not fine.
fn one(row: usize) -> f32 {
    f32::from(if row < OUTPUT_ROWS {
        HIDDEN_ONE
    } else {
        OUTPUT_ONE
    })
}

#[cfg(test)]
mod tests {
    use evobook_engine::training::{Diagram, Judge};
    use evobook_game::notation::parse_fen;

    use super::*;

    fn sample(target: f32) -> Record {
        sample_of(
            "3r2k1/p4ppp/1p2b3/2p1P3/2P2P2/1PN3P1/P6P/1K2R3 b - - 1 27",
            target,
        )
    }

    fn sample_of(fen: &str, target: f32) -> Record {
        let diagram = Diagram::new(&parse_fen(fen).unwrap()).unwrap();
        crate::network::sample::record(diagram, target).unwrap()
    }

    /// The centipawns that the trainer gives a sample whose target is 0, and those that the engine gives it.
    fn both_evaluations(model: &Model, sample: Record) -> (f32, i32) {
        let model = Model::from_network(&model.to_network());
        let expected = model.add_gradient(&[sample], &mut model.zeroed()).sqrt();
        let trainers = CENTIPAWNS as f32 * (expected / (1.0 - expected)).ln();
        let engines = Judge::new(Some(model.to_network())).evaluate(&Sample::new(&sample).diagram);
        (trainers, engines)
    }

    fn loud_model() -> Model {
        Model::random(2, 3)
            .weights()
            .iter()
            .map(|weight| 2.5 * weight)
            .collect::<Vec<_>>()
            .into()
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut model = loud_model();
        let samples = [sample(0.9)];
        let mut gradient = model.zeroed();
        let mut unused = model.zeroed();
        model.add_gradient(&samples, &mut gradient);
        let steep = gradient
            .weights()
            .iter()
            .enumerate()
            .filter(|(_, slope)| slope.abs() > 1e-3);
        let mut checked = 0;
        for (index, slope) in steep.step_by(23) {
            let mut loss_after = |change: f32| {
                model.weights_mut()[index] += change;
                model.add_gradient(&samples, &mut unused) / 2.0
            };
            let measured = (loss_after(0.002) - loss_after(-0.004)) / 0.004;
            loss_after(0.002);
            assert!(
                (measured / slope - 1.0).abs() < 0.1,
                "weight {index}: {measured} and {slope}"
            );
            checked += 1;
        }
        assert!(checked > 50, "{checked}");
    }

    #[test]
    fn smoothing_spreads_a_weight_to_its_neighbours_and_not_round_the_edge() {
        let mut model = Model::random(1, 0).zeroed();
        let [g8, h7, h8, next_pieces_a1, a8] = [62, 55, 63, 64, 56];
        model.tiles_mut()[0][h8][0] = 1.0;
        model.smooth(0.1);
        let reached = [g8, h7, next_pieces_a1, a8].map(|row| model.tiles()[0][row][0] > 0.0);
        assert_eq!(reached, [true, true, false, false]);
        assert!((model.weights().iter().sum::<f32>() - 1.0).abs() < 1e-6);
    }

    #[test]
    fn a_widened_network_evaluates_as_before() {
        let evaluate = |model: Model| {
            Judge::new(Some(model.to_network())).evaluate(&Sample::new(&sample(0.0)).diagram)
        };
        assert_eq!(loud_model().widened(4, 1).units(), 512);
        assert_eq!(evaluate(loud_model().widened(4, 1)), evaluate(loud_model()));
    }

    #[test]
    fn the_engine_computes_what_the_trainer_does() {
        let mut model = loud_model();
        let mut rng = Rng::new(6);
        for tile in model.tiles_mut() {
            for weight in tile[ROWS..].as_flattened_mut() {
                *weight = 0.02 * rng.normal() as f32 / 65_536.0;
            }
        }
        let (trainers, engines) = both_evaluations(&model, sample(0.0));
        assert!(
            (engines as f32 - trainers).abs() < 1.5,
            "{engines} and {trainers}"
        );
        let hand_written = Judge::new(None).evaluate(&Sample::new(&sample(0.0)).diagram);
        assert!(
            (engines - hand_written).abs() > 10,
            "the network adds too little to tell"
        );
        let (_, without_fine_rows) = both_evaluations(&loud_model(), sample(0.0));
        assert!(
            (engines - without_fine_rows).abs() > 3,
            "the fine rows add too little to tell"
        );
    }

    #[test]
    fn a_correction_stops_at_its_limit_and_is_trained_only_back_from_it() {
        let wrong_bishop = "k7/8/8/P7/8/8/8/2B1K3 w - - 0 1";
        let mut model = Model::random(1, 0).zeroed();
        let tile = &mut model.tiles_mut()[0];
        tile[BIAS_ROW][..16].fill(1.0);
        for row in &mut tile[OUTPUT_ROWS..ROWS] {
            row[..16].fill(1.0);
        }
        let (trainers, engines) = both_evaluations(&model, sample_of(wrong_bishop, 0.0));
        assert!((30..60).contains(&engines), "{engines}");
        assert!(
            (engines as f32 - trainers).abs() < 1.5,
            "{engines} and {trainers}"
        );

        let is_trained = |target| {
            let mut gradient = model.zeroed();
            model.add_gradient(&[sample_of(wrong_bishop, target)], &mut gradient);
            gradient.weights().iter().any(|&slope| slope != 0.0)
        };
        assert_eq!([0.5, 1.0].map(is_trained), [true, false]);
    }

    #[test]
    fn the_share_that_counts_is_that_of_the_side_that_the_network_favours() {
        // A lone bishop cannot win, but its owner can lose. This network takes 640 centipawns from the mover.
        let sample = sample_of("4k3/p7/8/8/8/8/8/2B1K3 w - - 0 1", 0.0);
        let mut model = Model::random(1, 0).zeroed();
        let tile = &mut model.tiles_mut()[0];
        tile[BIAS_ROW][..2].fill(1.0);
        for row in &mut tile[OUTPUT_ROWS..ROWS] {
            row[..2].fill(-1.0);
        }
        let (trainers, engines) = both_evaluations(&model, sample);
        assert!(engines < -200, "{engines}");
        assert!(
            (engines as f32 - trainers).abs() < 1.5,
            "{engines} and {trainers}"
        );
    }
}
