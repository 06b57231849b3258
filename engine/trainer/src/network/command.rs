//! `evobook-trainer network`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;

use super::{Descent, Event, Positions, first_network, model::Model, read_network, width};
use crate::games::{Games, Targets};
use crate::records::folder_of;

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    games: Games,
    #[command(flatten)]
    targets: Targets,
    /// The network to write. FILE.checkpoint lies beside it until the last epoch ends
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Hidden units for each side: a multiple of 128 [default: 128, or those of --from]
    #[arg(long, value_name = "N", value_parser = width)]
    hidden: Option<usize>,
    /// Start from this network, not from chance
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    descent: Descent,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Descent { epochs, seed, .. } = self.descent;
        let start = match &self.from {
            Some(path) => first_network(Some(&read_network(path)?), self.hidden, seed)
                .with_context(|| path.display().to_string())?,
            None => Model::random(self.hidden.map_or(1, |units| units / super::LANES), seed),
        };
        let positions = Positions::gather(folder_of(&self.out), |keep| {
            self.games.read(self.targets, keep)
        })?;
        eprintln!(
            "hand-written base: validation loss {:.6}",
            super::validation_loss(start.zeroed().to_network(), &[&positions.0.validation])?
        );
        if self.from.is_some() {
            eprintln!(
                "first network: validation loss {:.6}",
                super::validation_loss(start.to_network(), &[&positions.0.validation])?
            );
        }
        let bar = crate::progress_bar(1_000, "Training".into());
        let mut started = Instant::now();
        let checkpoint = self.out.with_added_extension("checkpoint");
        // A run that resumes finds its own last epoch there.
        if !checkpoint.exists() {
            bar.suspend(|| crate::keep_earlier(&self.out))?;
        }
        let trained = self.descent.train(start, &[&positions], &checkpoint, |event| {
            match event {
                Event::Resumed(epoch) => bar.suspend(|| eprintln!("Resuming after epoch {epoch}.")),
                Event::Progress(done) => bar.set_position((1e3 * done) as u64),
                Event::Epoch(trained) => {
                    crate::replace_file(&self.out, &trained.network)?;
                    let seconds = std::mem::replace(&mut started, Instant::now()).elapsed().as_secs_f64();
                    bar.suspend(|| {
                        eprintln!(
                            "epoch {} of {epochs}: training loss {:.6}, validation loss {:.6}, {seconds:.0} s",
                            trained.epochs, trained.training_loss, trained.validation_loss
                        )
                    });
                }
            }
            Ok(())
        });
        bar.finish_and_clear();
        trained?;
        eprintln!("Wrote {}.", self.out.display());
        Ok(())
    }
}
