use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::{Plan, tune},
    stats::{Sprt, spsa},
};

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{GameFlags, bounds, with_engine_help},
    limited_file,
};

#[derive(Subcommand)]
pub enum Command {
    /// Tune an engine's UCI options by SPSA
    #[command(after_help = with_engine_help("evobook tune ./engine params.txt --tc 5+0.05 --games 20000"))]
    Tune(Tune),
}

#[derive(Args)]
pub struct Tune {
    /// The engine whose options are tuned
    engine: EngineText,
    /// A file with a line for each option: name, int|float, start, min, max, c_end, r_end
    params: PathBuf,
    /// Each pair of games is one iteration
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// At the end, test the rounded values against the engine's own, with these bounds [default: 0,5]
    #[arg(long, value_name = "E0,E1", num_args = 0..=1, require_equals = true, default_missing_value = "0,5", value_parser = bounds)]
    test: Option<(f64, f64)>,
    #[command(flatten)]
    common: GameFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Tune(flags) = self;
        let GameFlags {
            limit, conditions, ..
        } = &flags.common;
        let parameters = spsa::parse(&limited_file::read_text(&flags.params)?)
            .with_context(|| flags.params.display().to_string())?;
        let mut engines = Engines::new(client).await?;
        let plan = Plan::Tune(tune::Tune {
            player: engines
                .side(&flags.engine.or(&flags.common.each()), limit.limit())
                .await?,
            parameters,
            games: flags.games,
            test: flags.test.map(|(elo0, elo1)| Sprt {
                elo0,
                elo1,
                ..Sprt::default()
            }),
            conditions: conditions.conditions(engines.client).await?,
        });
        Launch::of_games(&flags.common, json)
            .run(engines, plan)
            .await
    }
}
