//! `evobook-trainer moves`, which fits the engine's move network to the quiet moves that its games played.

mod model;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use evobook_engine::training::Choice;

use crate::adam::{Adam, annealed};
use crate::games::{Example, Games, Targets, fraction};
use crate::records::{Records, Split, folder_of, pools};
use crate::simd;
use model::{Model, Tally};

/// Positions for each step of the descent.
const BATCH: usize = 4096;
const DECAY: f32 = 0.01;
const SEED: u64 = 1;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    games: Games,
    /// The engine's move network, which is replaced
    #[arg(
        long,
        value_name = "FILE",
        default_value = "engine/src/eval/policy/weights.bin"
    )]
    out: PathBuf,
    /// Passes over the positions
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    epochs: u32,
    /// The first learning rate, which falls to a hundredth of itself
    #[arg(long, default_value_t = 0.003, value_parser = fraction)]
    rate: f32,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let pack = |example: &Example| Some(Choice::new(example.diagram, example.played).0);
        let choices = Split::gather(
            folder_of(&self.out),
            |keep| self.games.read(Targets::OWN_SCORES, keep),
            pack,
        )?;
        let mut model = Model::random(SEED);
        eprintln!("chance: {}", validate(&model, &choices.validation)?);

        let mut gradient = Model::zeroed();
        let mut adam = Adam::new(model.weights_mut().len());
        let total = u64::from(self.epochs) * choices.training.count;
        let bar = crate::progress_bar(total, "Training".into());
        let mut seen = 0;
        for epoch in 0..self.epochs {
            for pool in pools(&[&choices.training], SEED, epoch) {
                for batch in pool?.chunks(BATCH) {
                    let rate = self.rate * annealed(seen as f32 / total as f32);
                    simd::widest(
                        #[inline(always)]
                        || {
                            model.add_gradient(batch, &mut gradient);
                            adam.step(model.weights_mut(), gradient.weights_mut(), rate, DECAY);
                            model.clip();
                        },
                    );
                    seen += batch.len() as u64;
                    bar.set_position(seen);
                }
            }
            let tally = validate(&model, &choices.validation)?;
            ensure!(tally.is_finite(), "the training diverged: lower --rate");
            bar.suspend(|| eprintln!("epoch {} of {}: {tally}", epoch + 1, self.epochs));
        }
        bar.finish_and_clear();
        crate::keep_earlier(&self.out)?;
        crate::replace_file(&self.out, &model.to_bytes())?;
        eprintln!(
            "Wrote {}. Build the engine again to play with it.",
            self.out.display()
        );
        Ok(())
    }
}

fn validate(model: &Model, held_out: &Records) -> Result<Tally> {
    let mut tally = Tally::default();
    for pool in pools(&[held_out], SEED, 0) {
        model.judge(&pool?, &mut tally);
    }
    Ok(tally)
}
