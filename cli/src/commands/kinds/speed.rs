use anyhow::Result;
use clap::{Args, Subcommand};
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::speed,
};
use evobook_game::Limit;

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{CampaignFlags, EachFlag, LimitFlags, with_engine_help},
};

/// Most engines take 50 to 100 ms for it.
const USUAL_LIMIT: Limit = Limit::Nodes(100_000);

#[derive(Subcommand)]
pub enum Command {
    /// Check that two builds search alike, and compare their speed on every kind of machine online
    #[command(after_help = with_engine_help("evobook speed my-branch\n  evobook speed ./dev ./base --depth 12"))]
    // Searches on a clock do not repeat. The plan's check says so to whoever tries.
    #[command(mut_arg("tc", |arg| arg.hide(true)), mut_arg("movetime", |arg| arg.hide(true)))]
    Speed(Speed),
}

#[derive(Args)]
pub struct Speed {
    /// The changed ENGINE
    #[arg(value_name = "DEV")]
    dev: EngineText,
    /// The ENGINE to compare it with [default: the base of evobook.toml]
    base: Option<EngineText>,
    /// Short games on each kind of machine, at 100,000 nodes a move unless a limit is given
    #[arg(long, value_name = "N", default_value = "120", value_parser = parse_count::<u64>)]
    games: u64,
    #[command(flatten)]
    each: EachFlag,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Speed(flags) = self;
        let mut engines = Engines::new(client).await?;
        let mut texts = engines.dev_and_base(flags.dev, flags.base, &flags.each.merged())?;
        engines.take_the_teams_base(&mut texts)?;
        let limit = flags.limit.limit().unwrap_or(USUAL_LIMIT);
        let sides = engines.sides(&texts, Some(limit)).await?;
        engines.note_lag(&sides);
        let players = sides.try_into().expect("each text gives one side");
        let plan = speed::Speed::new(players, flags.games);
        Launch::new(&flags.campaign, json)
            .run(engines, plan.into())
            .await
    }
}
