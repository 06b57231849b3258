//! `match` and `test`.

use anyhow::Result;
use clap::{Args, Subcommand};
use evobook_campaigns::{
    engine_text::{EngineText, parse_count, with_own_limit},
    kinds::{Plan, matches},
};

use crate::{
    campaign::{Engines, Launch, publish_if_first},
    client::Client,
    exit::Exit,
    flags::{GameFlags, TestFlags, with_engine_help},
    output,
};

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Play a match, a round robin or a gauntlet
    #[command(after_help = with_engine_help("evobook match builtin ./stockfish,nodes=500 --nodes 5000 --games 200"))]
    Match(Match),
    /// Decide by SPRT whether one engine is stronger than another
    #[command(after_help = with_engine_help("evobook test my-branch --preset stc\n  evobook test ./dev ./base --tc 10+0.1 --then 60+0.6"))]
    Test(Test),
}

#[derive(Args)]
pub struct Match {
    /// Two or more
    #[arg(value_name = "ENGINE", num_args = 1.., required = true)]
    engines: Vec<EngineText>,
    /// Games in all, rounded up to whole pairs
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// The first engine meets each of the others, and they do not meet each other
    #[arg(long)]
    gauntlet: bool,
    /// Add the games to this book's counts
    #[arg(long, value_name = "NAME")]
    into_book: Option<String>,
    #[command(flatten)]
    common: GameFlags,
}

#[derive(Args)]
pub struct Test {
    /// The changed ENGINE
    #[arg(value_name = "DEV")]
    dev: EngineText,
    /// The ENGINE that it has to beat [default: the base of evobook.toml]
    base: Option<EngineText>,
    #[command(flatten)]
    flags: TestFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        match self {
            Command::Match(command) => command.run(client, json).await,
            Command::Test(command) => command.run(client, json).await,
        }
    }
}

impl Match {
    async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        anyhow::ensure!(self.engines.len() > 1, "a match needs two engines or more");
        let GameFlags {
            limit, conditions, ..
        } = &self.common;
        let texts = Vec::from_iter(
            self.engines
                .into_iter()
                .map(|text| text.or(&self.common.each())),
        );
        let mut engines = Engines::new(client).await?;
        let plan = Plan::Match(matches::Match {
            players: engines.sides(&texts, limit.limit()).await?,
            gauntlet: self.gauntlet,
            games: Some(self.games),
            conditions: conditions.conditions(engines.client).await?,
            into_book: self.into_book,
            ..matches::Match::default()
        });
        Launch::of_games(&self.common, json)
            .run(engines, plan)
            .await
    }
}

impl Test {
    async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let common = &self.flags.common;
        let mut engines = Engines::new(client).await?;
        let mut texts = engines.dev_and_base(self.dev, self.base, &common.each())?;
        engines.take_the_teams_base(&mut texts)?;
        let mut test = TestFlags::usual(engines.sides(&texts, common.limit.limit()).await?);
        engines.note_lag(&test.players);
        self.flags.apply(&mut test, engines.client).await?;
        if test.then.is_some() {
            test.keep_limit = with_own_limit(&texts);
        }
        if test.keep_limit.len() == 2 {
            output::warn("both engines have a limit of their own, which --then does not change");
        }
        if engines.origin.is_some()
            && let Err(error) = publish_if_first(&mut engines).await
        {
            output::warn(format!(
                "the form will not offer this engine's presets: {error:#}"
            ));
        }
        Launch::of_games(common, json)
            .run(engines, test.into())
            .await
    }
}
