//! Texel's method: logistic regression of the hand-written weights on quiet positions.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use evobook_engine::training::{CENTIPAWNS, Diagram, WEIGHTS, current_weights};

use crate::adam::{Adam, annealed, shuffled};
use crate::games::{Games, Targets, logistic};

const BATCH: usize = 4096;
/// In centipawns a step.
const RATE: f32 = 0.6;
/// Pulls each weight towards where it began, so that the rarely seen ones stay sensible.
const ANCHOR: f32 = 2e-5;
/// What comes before the first weight in the source.
const TABLE_START: &str = "\nweights! {";

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    games: Games,
    #[command(flatten)]
    targets: Targets,
    /// The engine's table of weights, whose numbers are replaced
    #[arg(
        long,
        value_name = "FILE",
        default_value = "engine/src/eval/weights.rs"
    )]
    table: PathBuf,
    /// Passes over the positions
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    epochs: u32,
}

type WeightTable = [[f32; 2]; WEIGHTS];

struct Sample {
    /// Each weight that applies, and how often.
    counts: Box<[(u16, i16)]>,
    /// What a count's middlegame and endgame weights are multiplied by.
    shares: [f32; 2],
    target: f32,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let name = self.table.display();
        let source =
            std::fs::read_to_string(&self.table).with_context(|| format!("cannot read {name}"))?;
        let start = current_weights().map(|pair| pair.map(|weight| weight as f32));
        rewrite(&source, &start).with_context(|| name.to_string())?;
        let mut training = Vec::new();
        let mut validation = Vec::new();
        self.games.read(self.targets, |example| {
            let samples = if example.is_held_out {
                &mut validation
            } else {
                &mut training
            };
            samples.push(Sample::new(&example.diagram, example.target));
            Ok(())
        })?;

        let mut table = start;
        let mut gradient = [[0.0; 2]; WEIGHTS];
        let mut adam = Adam::new(2 * WEIGHTS);
        let loss = |table: &WeightTable| {
            let errors = validation
                .iter()
                .map(|sample| sample.expected(table) - sample.target);
            errors.map(|error| f64::from(error).powi(2)).sum::<f64>() / validation.len() as f64
        };
        eprintln!("before: validation loss {:.6}", loss(&table));
        for epoch in 0..self.epochs {
            let order = shuffled(training.len(), 0, epoch);
            for batch in order.chunks(BATCH) {
                for &index in batch.iter() {
                    training[index].add_gradient(&table, &mut gradient);
                }
                let weights = table.as_flattened_mut();
                let slopes = gradient.as_flattened_mut();
                for ((slope, weight), first) in
                    slopes.iter_mut().zip(&*weights).zip(start.as_flattened())
                {
                    *slope += ANCHOR * (weight - first) / CENTIPAWNS as f32 * batch.len() as f32;
                }
                adam.step(
                    weights,
                    slopes,
                    RATE * annealed(epoch as f32 / self.epochs as f32),
                    0.0,
                );
            }
            eprintln!(
                "epoch {} of {}: validation loss {:.6}",
                epoch + 1,
                self.epochs,
                loss(&table)
            );
        }
        crate::replace_file(&self.table, rewrite(&source, &table)?.as_bytes())?;
        eprintln!(
            "Wrote {name}. Build the engine and the trainer again, then train a network for these weights."
        );
        Ok(())
    }
}

impl Sample {
    fn new(diagram: &Diagram, target: f32) -> Sample {
        let terms = diagram.terms();
        let counts = (0..)
            .zip(terms.counts)
            .filter(|term| term.1 != 0)
            .map(|(index, count)| (index, count as i16));
        let shares = [terms.phase, 1.0 - terms.phase].map(|share| share * terms.scale);
        Sample {
            counts: counts.collect(),
            shares,
            target,
        }
    }

    fn expected(&self, table: &WeightTable) -> f32 {
        let term = |&(index, count): &(u16, i16)| {
            let [middlegame, endgame] = table[usize::from(index)];
            f32::from(count) * (middlegame * self.shares[0] + endgame * self.shares[1])
        };
        logistic(self.counts.iter().map(term).sum::<f32>() / CENTIPAWNS as f32)
    }

    fn add_gradient(&self, table: &WeightTable, gradient: &mut WeightTable) {
        let expected = self.expected(table);
        let slope = (expected - self.target) * expected * (1.0 - expected);
        for &(index, count) in &self.counts {
            for (sum, share) in gradient[usize::from(index)].iter_mut().zip(self.shares) {
                *sum += slope * share * f32::from(count);
            }
        }
    }
}

/// Replaces each `(number, number)` of the table in order, and leaves its names and comments alone.
fn rewrite(source: &str, table: &WeightTable) -> Result<String> {
    let start = source
        .find(TABLE_START)
        .context("it holds no `weights! {` table")?;
    let mut text = source[..start].to_owned();
    let mut found = 0;
    for piece in source[start..].split_inclusive(['(', ')']) {
        let numbers = piece
            .strip_suffix(')')
            .and_then(|inside| inside.split_once(','));
        let is_pair = numbers.is_some_and(|(a, b)| {
            [a, b]
                .iter()
                .all(|number| number.trim().parse::<i16>().is_ok())
        });
        match table.get(found).filter(|_| is_pair) {
            Some(pair) => {
                text += &format!("{}, {})", pair[0].round() as i16, pair[1].round() as i16)
            }
            None => text += piece,
        }
        found += usize::from(is_pair);
    }
    ensure!(
        found == WEIGHTS,
        "it holds {found} weights, and this trainer was built for {WEIGHTS}: build it again"
    );
    Ok(text)
}
