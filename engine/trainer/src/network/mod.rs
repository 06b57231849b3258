//! Trains a network on what the hand-written evaluation gets wrong. `model` is the network in floating
//! point, and `checkpoint` what a stopped run resumes from.

mod checkpoint;
mod model;
mod simd;

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use evobook_engine::training::{CENTIPAWNS, Judge, LANES, MAX_TILES, Network};

use crate::adam::{Adam, annealed, shuffled};
use crate::games::{Games, fraction, logistic};
use checkpoint::Checkpoint;
use model::{Model, Sample};

/// Positions for each step of the descent.
const BATCH: usize = 8192;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    games: Games,
    /// The network to write. FILE.checkpoint lies beside it until the last epoch ends
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Hidden units for each side: a multiple of 128
    #[arg(long, value_name = "N", default_value_t = LANES, value_parser = width)]
    hidden: usize,
    /// Start from this network, not from chance
    #[arg(long, value_name = "FILE", conflicts_with = "hidden")]
    from: Option<PathBuf>,
    /// Passes over the positions
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    epochs: u32,
    /// The first learning rate, which falls to a hundredth of itself
    #[arg(long, default_value_t = 0.004, value_parser = fraction)]
    rate: f32,
    /// Weight decay
    #[arg(long, default_value_t = 0.1, value_parser = fraction)]
    decay: f32,
    /// How hard a piece's weights on neighbouring squares are drawn together; few games need more
    #[arg(long, default_value_t = 1.0, value_parser = strength)]
    smoothing: f32,
    /// Fixes the first weights and the shuffling
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Threads that share each batch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=64))]
    threads: u16,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let start = match &self.from {
            Some(path) => {
                Model::from_network(&read_network(path).with_context(|| path.display().to_string())?)
            }
            None => Model::random(self.hidden / LANES, self.seed),
        };
        let mut hand_written = Judge::new(None);
        let data = self.games.read(|diagram, target| Sample::new(diagram, target, &mut hand_written))?;
        let settings =
            (self.epochs, self.rate.to_bits(), self.decay.to_bits(), self.smoothing.to_bits(), self.seed);
        let run = checkpoint::fingerprint(settings, &start, &data.training);
        let saved = self.out.with_added_extension("checkpoint");
        let mut state = match Checkpoint::load(&saved, run)? {
            Some(state) => {
                eprintln!("Resuming after epoch {}.", state.epochs_done);
                state
            }
            None => Checkpoint { run, epochs_done: 0, adam: Adam::new(start.weights().len()), model: start },
        };

        eprintln!("hand-written: validation loss {:.6}", validation_loss(hand_written, &data.validation));
        while state.epochs_done < self.epochs {
            let started = Instant::now();
            let training_loss = self.train_epoch(&mut state, &data.training);
            ensure!(training_loss.is_finite(), "the training diverged: lower --rate");
            state.epochs_done += 1;
            let network = state.model.to_network();
            crate::replace_file(&self.out, &network.to_bytes())?;
            state.save(&saved)?;
            eprintln!(
                "epoch {} of {}: training loss {training_loss:.6}, validation loss {:.6}, {:.0} s",
                state.epochs_done,
                self.epochs,
                validation_loss(Judge::new(Some(network)), &data.validation),
                started.elapsed().as_secs_f64()
            );
        }
        std::fs::remove_file(&saved)?;
        eprintln!("Wrote {}.", self.out.display());
        Ok(())
    }

    /// Returns the mean loss.
    fn train_epoch(&self, state: &mut Checkpoint, samples: &[Sample]) -> f64 {
        let Checkpoint { model, adam, epochs_done, .. } = state;
        let order = shuffled(samples.len(), self.seed, *epochs_done);
        let batches = order.chunks(BATCH);
        let count = batches.len();
        let bar = crate::progress_bar(count as u64, format!("Epoch {} of {}", *epochs_done + 1, self.epochs));
        let mut gradients: Vec<_> = (0..self.threads).map(|_| model.zeroed()).collect();
        let mut loss = 0.0;
        for (number, batch) in bar.wrap_iter(batches).enumerate() {
            loss += f64::from(backpropagate(model, &mut gradients, samples, batch));
            let done = (*epochs_done as f32 + number as f32 / count as f32) / self.epochs as f32;
            let (total, others) = gradients.split_first_mut().expect("there is at least one thread");
            simd::widest(
                #[inline(always)]
                || {
                    others.iter_mut().for_each(|other| total.absorb(other));
                    adam.step(
                        model.weights_mut(),
                        total.weights_mut(),
                        self.rate * annealed(done),
                        self.decay,
                    );
                    model.smooth((self.rate * annealed(done) * self.smoothing).min(0.25));
                    model.clip();
                },
            );
        }
        bar.finish_and_clear();
        loss / samples.len() as f64
    }
}

/// Shares a batch among threads, one for each gradient, and returns its loss.
fn backpropagate(model: &Model, gradients: &mut [Model], samples: &[Sample], batch: &[usize]) -> f32 {
    let work = |(share, gradient): (&[usize], &mut Model)| {
        // Gathered first, so that the waits for memory overlap.
        let share: Vec<_> = share.iter().map(|&index| samples[index]).collect();
        simd::widest(
            #[inline(always)]
            || model.add_gradient(&share, gradient),
        )
    };
    let mut shares = batch.chunks(batch.len().div_ceil(gradients.len())).zip(gradients);
    let own = shares.next();
    thread::scope(|scope| {
        let helpers: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        own.map_or(0.0, work)
            + helpers.into_iter().map(|helper| helper.join().unwrap_or(f32::NAN)).sum::<f32>()
    })
}

/// Measured through the engine's own integer evaluation, so that it also checks the quantisation.
fn validation_loss(mut judge: Judge, samples: &[Sample]) -> f64 {
    let error = |sample: &Sample| {
        logistic(judge.evaluate(&sample.diagram) as f32 / CENTIPAWNS as f32) - sample.target()
    };
    samples.iter().map(error).map(|error| f64::from(error).powi(2)).sum::<f64>() / samples.len() as f64
}

fn read_network(path: &Path) -> Result<Network> {
    Network::from_bytes(&std::fs::read(path)?).map_err(|cause| anyhow!(cause))
}

fn strength(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (0.0..=100.0).contains(number)).ok_or("give a number from 0 to 100")
}

fn width(text: &str) -> Result<usize, String> {
    let fits = |units: &usize| units.is_multiple_of(LANES) && (1..=MAX_TILES).contains(&(units / LANES));
    text.parse().ok().filter(fits).ok_or(format!("give a multiple of {LANES}, up to {}", LANES * MAX_TILES))
}
