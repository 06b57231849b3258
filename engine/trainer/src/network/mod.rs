//! Trains a network on what its hand-written base gets wrong. `model` is the network in floating
//! point, `positions` what it learns from, and `checkpoint` what a stopped run resumes from.

mod checkpoint;
pub mod command;
mod model;
mod positions;
mod sample;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use evobook_engine::training::{CENTIPAWNS, Judge, LANES, MAX_TILES, Network};

use crate::adam::{Adam, annealed};
use crate::games::{check_enough, fraction, logistic};
use crate::records::{Record, Records, pools};
use crate::simd;
use checkpoint::Checkpoint;
use model::Model;
pub use positions::Positions;
use sample::Sample;

/// Positions for each step of the descent.
const BATCH: usize = 8192;
/// The most that the fine rows' first learning rate, times the epochs, may be. They are so many that with more they
/// learn the games by heart.
const FINE_RATE_BUDGET: f32 = 0.0006;

#[derive(Args)]
pub struct Descent {
    /// Passes over the positions
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    pub epochs: u32,
    /// The first learning rate, which falls to a hundredth of itself
    #[arg(long, default_value_t = 0.004, value_parser = fraction)]
    pub rate: f32,
    /// Weight decay
    #[arg(long, default_value_t = 0.1, value_parser = fraction)]
    pub decay: f32,
    /// How hard a piece's weights on neighbouring squares are drawn together; few games need more
    #[arg(long, default_value_t = 1.0, value_parser = strength)]
    pub smoothing: f32,
    /// Fixes the first weights and the shuffling
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Threads that share each batch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=64))]
    pub threads: u16,
}

pub enum Event<'a> {
    /// After so many epochs.
    Resumed(u32),
    /// The share of all epochs that is done.
    Progress(f32),
    Epoch(&'a Trained),
}

pub struct Trained {
    /// As a file.
    pub network: Vec<u8>,
    pub epochs: u32,
    pub positions: u64,
    pub training_loss: f64,
    pub validation_loss: f64,
}

/// Reads no more than a network can hold.
pub fn read_network(path: &Path) -> Result<Vec<u8>> {
    let length = path.metadata().map_or(0, |file| file.len());
    ensure!(
        length <= Network::MAX_BYTES as u64,
        "{} is too large to be a network from evobook-trainer",
        path.display()
    );
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            file.take(Network::MAX_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// From a network's file, or else the embedded one, with `hidden` units if that is given.
pub fn first_network(file: Option<&[u8]>, hidden: Option<usize>, seed: u64) -> Result<Model> {
    let read = |bytes| {
        Network::from_bytes(bytes)
            .map(Into::into)
            .map_err(|cause| anyhow!(cause))
    };
    let model = Model::from_network(&*file.map_or_else(|| Ok(Network::embedded()), read)?);
    let own = model.units();
    let wanted = hidden.unwrap_or(model.units());
    ensure!(
        wanted >= own,
        "the network has {own} hidden units: --hidden can only add to them"
    );
    Ok(model.widened(wanted / LANES, seed))
}

impl Descent {
    /// The `checkpoint` file lets the same call resume after a stop, to the same network.
    pub fn train(
        &self,
        start: Model,
        positions: &[&Positions],
        checkpoint: &Path,
        mut tell: impl FnMut(Event) -> Result<()>,
    ) -> Result<Trained> {
        let (training, validation): (Vec<_>, Vec<_>) = positions
            .iter()
            .map(|Positions(split)| (&split.training, &split.validation))
            .unzip();
        let counts =
            [&training, &validation].map(|files| files.iter().map(|file| file.count).sum());
        check_enough(counts)?;
        let settings = (
            self.epochs,
            [self.rate, self.decay, self.smoothing].map(f32::to_bits),
            self.seed,
        );
        let run = checkpoint::fingerprint(
            (settings, counts, pools(&training, 0, 0).next().transpose()?),
            &start,
        );
        let mut state = match Checkpoint::load(checkpoint, run)? {
            Some(state) => tell(Event::Resumed(state.epochs_done)).map(|()| state)?,
            None => Checkpoint {
                run,
                epochs_done: 0,
                adam: Adam::new(start.weights().len()),
                model: start,
            },
        };
        loop {
            let training_loss =
                self.train_epoch(&mut state, &training, &mut tell)? / counts[0] as f64;
            ensure!(
                training_loss.is_finite(),
                "the training diverged: lower --rate"
            );
            state.epochs_done += 1;
            let network = state.model.to_network();
            let epochs = state.epochs_done;
            let bytes = network.to_bytes();
            let validation_loss = validation_loss(network, &validation)?;
            let trained = Trained {
                network: bytes,
                epochs,
                positions: counts[0],
                training_loss,
                validation_loss,
            };
            if epochs < self.epochs {
                state.save(checkpoint)?;
            }
            tell(Event::Epoch(&trained))?;
            if epochs >= self.epochs {
                if epochs > 1 {
                    std::fs::remove_file(checkpoint)?;
                }
                return Ok(trained);
            }
        }
    }

    /// A game keeps its pawns for many moves, so the fine rows would learn its luck sooner than the others do.
    fn fine_rate(&self) -> f32 {
        (self.rate / 2.0).min(FINE_RATE_BUDGET / self.epochs as f32)
    }

    /// Returns the sum of the losses.
    fn train_epoch(
        &self,
        Checkpoint {
            model,
            adam,
            epochs_done,
            ..
        }: &mut Checkpoint,
        files: &[&Records],
        tell: &mut impl FnMut(Event) -> Result<()>,
    ) -> Result<f64> {
        let count: u64 = files.iter().map(|file| file.count).sum();
        let mut gradients: Vec<_> = (0..self.threads).map(|_| model.zeroed()).collect();
        let mut loss = 0.0;
        let mut seen = 0;
        for pool in pools(files, self.seed, *epochs_done) {
            for batch in pool?.chunks(BATCH) {
                loss += f64::from(backpropagate(model, &mut gradients, batch));
                let done = (*epochs_done as f32 + seen as f32 / count as f32) / self.epochs as f32;
                let (total, others) = gradients
                    .split_first_mut()
                    .expect("there is at least one thread");
                let rate = self.rate * annealed(done);
                let parts = model.parts(rate, self.fine_rate() * annealed(done));
                simd::widest(
                    #[inline(always)]
                    || {
                        for other in others.iter_mut() {
                            total.absorb(other);
                        }
                        adam.step_in_parts(
                            model.weights_mut(),
                            total.weights_mut(),
                            parts,
                            self.decay,
                        );
                        model.smooth((rate * self.smoothing).min(0.25));
                        model.clip();
                    },
                );
                seen += batch.len();
                tell(Event::Progress(done))?;
            }
        }
        Ok(loss)
    }
}

/// Shares a batch among threads, one for each gradient, and returns its loss.
fn backpropagate(model: &Model, gradients: &mut [Model], batch: &[Record]) -> f32 {
    let work = |(share, gradient): (&[Record], &mut Model)| {
        simd::widest(
            #[inline(always)]
            || model.add_gradient(share, gradient),
        )
    };
    let mut shares = batch
        .chunks(batch.len().div_ceil(gradients.len()))
        .zip(gradients);
    let own = shares.next();
    thread::scope(|scope| {
        let helpers: Vec<_> = shares
            .map(|share| scope.spawn(move || work(share)))
            .collect();
        own.map_or(0.0, work)
            + helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or(f32::NAN))
                .sum::<f32>()
    })
}

/// Measured through the engine's own integer evaluation, so that it also checks the quantisation.
fn validation_loss(network: Network, files: &[&Records]) -> Result<f64> {
    let mut judge = Judge::new(Some(network));
    let mut sum = 0.0;
    let mut count = 0;
    for pool in pools(files, 0, 0) {
        for sample in pool?.iter().map(Sample::new) {
            let error = logistic(judge.evaluate(&sample.diagram) as f32 / CENTIPAWNS as f32)
                - sample.target;
            sum += f64::from(error).powi(2);
            count += 1;
        }
    }
    Ok(sum / count as f64)
}

fn strength(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("give a number from 0 to 100")
}

pub fn width(text: &str) -> Result<usize, String> {
    let fits =
        |units: &usize| units.is_multiple_of(LANES) && (1..=MAX_TILES).contains(&(units / LANES));
    text.parse().ok().filter(fits).ok_or(format!(
        "give a multiple of {LANES}, up to {}",
        LANES * MAX_TILES
    ))
}
