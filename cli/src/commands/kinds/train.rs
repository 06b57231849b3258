use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::train,
};
use evobook_game::{Limit, ResignRule};

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{CampaignFlags, ConditionFlags, LimitFlags, parse_later_limit, parse_seconds},
    output::files,
};

/// Many quick games teach more than a few good ones.
const LIMIT: Limit = Limit::Nodes(300);
const TEST_LIMIT: Limit = Limit::Nodes(5_000);
const RANDOM_PLIES: u8 = 3;
/// Late, so that the network also sees won positions.
const RESIGN: ResignRule = ResignRule {
    centipawns: 900,
    plies: 4,
};

#[derive(Subcommand)]
pub enum Command {
    /// Improve the built-in engine's network, in rounds of games, training and test
    #[command(after_help = "Example:\n  evobook train --time 8h --book main")]
    Train(Train),
}

#[derive(Args)]
pub struct Train {
    /// End after this many rounds [default: go on until stopped]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// Begin no round after this long, as 90m or 8h
    #[arg(long, value_parser = parse_seconds)]
    time: Option<u64>,
    /// Games in each round
    #[arg(long, value_name = "N", default_value = "200k", value_parser = parse_count::<u64>)]
    games: u64,
    /// The network to begin from [default: the embedded one]
    #[arg(long, value_name = "FILE|NAME")]
    from: Option<String>,
    /// After each opening, play on from this book or Polyglot file
    #[arg(long, value_name = "NAME|FILE")]
    book: Option<String>,
    /// Passes over the positions in each round
    #[arg(long, value_name = "N", default_value_t = 1)]
    epochs: u32,
    /// The learning rate. A good network forgets its earlier games at a greater one, and a poor one needs about 0.001
    #[arg(long, value_name = "RATE", default_value_t = train::USUAL_RATE)]
    rate: f32,
    /// Widen the network to this many hidden units a side, a multiple of 128
    #[arg(long, value_name = "N", value_parser = evobook_trainer::width)]
    hidden: Option<usize>,
    /// The limit of each round's test, as 1+0.01. Only a clock shows what a wider network costs [default: nodes=5000]
    #[arg(long, value_name = "LIMIT", value_parser = |text: &str| parse_later_limit(text, TEST_LIMIT))]
    test: Option<Limit>,
    /// A network that has not passed after this many games is dropped
    #[arg(long, value_name = "N", default_value = "4000", value_parser = parse_count::<u64>)]
    test_games: u64,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    conditions: ConditionFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Train(flags) = self;
        let mut text: EngineText = "builtin".parse().map_err(anyhow::Error::msg)?;
        text.files.extend(
            flags
                .from
                .clone()
                .map(|network| ("EvalFile".to_owned(), network)),
        );
        text.book = flags.book;
        let path = flags
            .from
            .map(|name| files::expand_home(&name))
            .filter(|path| path.is_file());
        if let Some(path) = path {
            let network = evobook_trainer::read_network(&path)?;
            evobook_trainer::first_network(Some(&network), flags.hidden, 0)
                .with_context(|| path.display().to_string())?;
        }
        let mut conditions = ConditionFlags::usual();
        conditions.vary = true;
        conditions.random_plies = RANDOM_PLIES;
        conditions.adjudication.resign = Some(RESIGN);
        flags.conditions.apply(&mut conditions, client).await?;
        let mut engines = Engines::new(client).await?;
        let plan = train::Train {
            player: engines
                .side(&text, Some(flags.limit.limit().unwrap_or(LIMIT)))
                .await?,
            games: flags.games,
            conditions,
            test_limit: flags.test.unwrap_or(TEST_LIMIT),
            test_games: flags.test_games,
            rounds: flags.rounds,
            seconds: flags.time,
            epochs: flags.epochs,
            rate: flags.rate,
            hidden: flags.hidden,
        };
        Launch::new(&flags.campaign, json)
            .run(engines, plan.into())
            .await
    }
}
