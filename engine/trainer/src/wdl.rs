//! Fits the chances that `UCI_ShowWDL` reports, by maximum likelihood.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use evobook_engine::training::WinModel;
use evobook_game::{packing, pgn};
use shakmaty::Position;

/// Games are adjudicated by larger scores, which therefore prove nothing.
const LARGEST_SCORE: i32 = 380;
const MIN_POSITIONS: f64 = 1_000.0;

/// Wins, draws and losses, by score and men.
type Counts = BTreeMap<(i32, u32), [f64; 3]>;

#[derive(Args)]
pub struct Command {
    /// PGN of the engine against itself, with a score after each move
    #[arg(value_name = "GAMES", required = true)]
    files: Vec<PathBuf>,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let mut counts = Counts::new();
        for path in &self.files {
            count(path, &mut counts).with_context(|| path.display().to_string())?;
        }
        let positions: f64 = counts.values().flatten().sum();
        ensure!(
            positions >= MIN_POSITIONS,
            "these are {positions} scored positions: play more games"
        );
        let model = fit(&counts);
        let [before, after] =
            [WinModel::FITTED, model].map(|model| surprise(&model, &counts) / positions);
        eprintln!(
            "{positions} positions: log loss {before:.4} with the engine's model, and {after:.4} with this"
        );
        println!("{model:.1?}");
        Ok(())
    }
}

fn count(path: &Path, counts: &mut Counts) -> Result<()> {
    for game in pgn::Reader::new(packing::unpacked(
        &path.to_string_lossy(),
        File::open(path)?,
    )?)
    .with_scores()
    {
        let game = game?.map_err(|bad| anyhow!("{bad}"))?;
        let Some(outcome) = crate::games::fair_outcome(&game) else {
            continue;
        };
        let mut position = game.start.clone();
        for (&played, score) in game.moves.iter().zip(&game.scores) {
            if let Some(score) = score
                .map(|score| score.centipawns())
                .filter(|score| score.abs() <= LARGEST_SCORE)
            {
                let men = position.board().occupied().count() as u32;
                counts.entry((score, men)).or_default()
                    [2 - usize::from(outcome.half_points(position.turn()))] += 1.0;
            }
            position.play_unchecked(played);
        }
    }
    Ok(())
}

/// Moves one number at a time, in ever smaller steps.
fn fit(counts: &Counts) -> WinModel {
    let model = |[a, b, c, d]: [f64; 4]| WinModel {
        even: [a, b],
        spread: [c, d],
    };
    let mut best = [150.0, 0.0, 80.0, 0.0];
    let mut least = surprise(&model(best), counts);
    let mut step = 16.0;
    while step > 0.02 {
        let before = least;
        for (index, change) in (0..4).flat_map(|index| [(index, step), (index, -step)]) {
            let mut tried = best;
            tried[index] += change;
            let found = surprise(&model(tried), counts);
            if found < least {
                best = tried;
                least = found;
            }
        }
        if least == before {
            step /= 2.0;
        }
    }
    model(best)
}

fn surprise(model: &WinModel, counts: &Counts) -> f64 {
    let terms = counts
        .iter()
        .flat_map(|(&(score, men), seen)| model.chances(score.into(), men).into_iter().zip(seen));
    terms
        .map(|(chance, seen)| -seen * chance.max(1e-12).ln())
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_model_that_made_the_counts() {
        let truth = WinModel {
            even: [210.0, -60.0],
            spread: [45.0, 70.0],
        };
        let cells = (-12..=12).flat_map(|score| [4, 18, 32].map(|men| (30 * score, men)));
        let found = fit(&cells
            .map(|(score, men)| ((score, men), truth.chances(score.into(), men)))
            .collect());
        let numbers = |model: WinModel| [model.even, model.spread].concat();
        assert!(
            numbers(found)
                .iter()
                .zip(numbers(truth))
                .all(|(a, b)| (a - b).abs() < 1.0),
            "{found:?}"
        );
    }
}
