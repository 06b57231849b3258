use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use evobook_api::{BookStats, request};
use evobook_campaigns::{
    engine_text::{EngineSource, EngineText, parse_count},
    kinds::{
        Plan,
        prove::{self, Opponents, TrialKind},
    },
};
use evobook_game::Limit;

use crate::{
    campaign::{Engines, Launch, find_program},
    client::Client,
    exit::Exit,
    flags::{CampaignFlags, LimitFlags, Weights},
};

#[derive(Subcommand)]
pub enum Command {
    /// Measure the book's gain in fresh games
    #[command(
        after_help = "Examples:\n  evobook book prove\n  evobook book prove --games 400 --only held-out"
    )]
    Prove(Prove),
}

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    weights: Weights,
    /// For each opponent: this many games with the book, and as many without
    #[arg(long, default_value = "1000", value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// Meet only these opponents, and any that --held-out or --only adds
    #[arg(long, value_name = "ENGINE")]
    against: Vec<EngineText>,
    /// An opponent that the book never trained on [default: the engine, with its first ten moves picked by
    /// stockfish if this machine has it, or else by itself at 16 times the limit]
    #[arg(long, value_name = "ENGINE")]
    held_out: Vec<EngineText>,
    /// Play only these kinds of trial
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Only>,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Only {
    /// The same engine without a book
    Bookless,
    /// Each opponent that `evolve --against` named
    Trained,
    /// An opponent that the book never trained on
    HeldOut,
    /// The bookless engine, with both sides at four times the limit
    Longer,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Prove(flags) = self;
        let book = flags.weights.book.book.clone();
        let variety = flags.weights.variety;
        let stats: BookStats = client.call(request::GetBook(book.clone())).await?;
        ensure!(
            stats.positions > 0,
            "the book {book:?} is empty: evolve or import it first"
        );
        let mut engines = Engines::new(client).await?;
        let training = engines.training_of(&book).await?;
        let limit = flags.limit.limit().unwrap_or(training.limit);
        let opponents = flags.opponents(&mut engines, limit).await?;
        let trials = opponents
            .trials(&book, &training, limit)
            .map_err(anyhow::Error::msg)?;
        let pinned = engines
            .client
            .call(request::PinBook {
                book: book.clone(),
                variety,
                as_player: false,
            })
            .await?;
        let plan = Plan::Prove(prove::Prove {
            book,
            pinned,
            games: flags.games,
            trials,
        });
        Launch::new(&flags.campaign, json).run(engines, plan).await
    }
}

impl Prove {
    async fn opponents(&self, engines: &mut Engines<'_>, limit: Limit) -> Result<Opponents> {
        let kinds = if self.only.is_empty() && self.against.is_empty() {
            Only::value_variants()
        } else {
            &self.only
        };
        let kinds: Vec<_> = kinds
            .iter()
            .map(|only| match only {
                Only::Bookless => TrialKind::Bookless,
                Only::Trained => TrialKind::Trained,
                Only::HeldOut => TrialKind::HeldOut,
                Only::Longer => TrialKind::Longer,
            })
            .collect();
        let mut against = Vec::new();
        let mut held_out = Vec::new();
        let mut stockfish = None;
        for (sides, texts) in [
            (&mut against, &self.against),
            (&mut held_out, &self.held_out),
        ] {
            for text in texts {
                sides.push(engines.side(text, Some(limit)).await?);
            }
        }
        // This machine must have the program, and be there to run it.
        let lends = self
            .campaign
            .follow
            .cores
            .map_or(!engines.client.is_remote(), |cores| cores > 0);
        let is_wanted = held_out.is_empty() && kinds.contains(&TrialKind::HeldOut);
        if let Some(path) =
            find_program("stockfish").filter(|_| is_wanted && lends && !self.campaign.detach)
        {
            let text = EngineText {
                source: EngineSource::Path(path.display().to_string()),
                ..EngineText::default()
            };
            stockfish = Some(engines.side(&text, Some(limit)).await?.engine.id);
        }
        Ok(Opponents {
            kinds,
            against,
            held_out,
            stockfish,
        })
    }
}
