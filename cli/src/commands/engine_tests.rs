//! `match`, `test`, `tune` and `selfplay`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use evobook_coordinator::{
    api::{self, EngineText, Plan, parse_count},
    stats::spsa,
};

use crate::{
    Exit,
    campaign::{Engines, Launch},
    cluster::Cluster,
    flags::{CampaignFlags, ConditionFlags, LimitFlags, SprtFlags, parse_later_limit},
    output::{self, files},
};

const SELFPLAY_RANDOM_PLIES: u8 = 2;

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
    common: Common,
}

#[derive(Args)]
pub struct Test {
    /// The changed ENGINE
    dev: EngineText,
    /// The ENGINE that it has to beat
    base: EngineText,
    /// End undecided after this many games
    #[arg(long, alias = "max-games", value_name = "N", value_parser = parse_count::<u64>)]
    games: Option<u64>,
    /// After a pass, test again at this limit, as 60+0.6 or nodes=50000
    #[arg(long, value_name = "LIMIT", allow_hyphen_values = true)]
    then: Option<String>,
    /// Add the games to this book's counts
    #[arg(long, value_name = "NAME")]
    into_book: Option<String>,
    #[command(flatten)]
    sprt: SprtFlags,
    #[command(flatten)]
    common: Common,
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
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Selfplay {
    /// The engine that plays both sides
    #[arg(long, default_value = "builtin")]
    engine: EngineText,
    /// Games to play
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// PGN with a score for each move; a name that ends in .zst is compressed
    #[arg(long, value_name = "FILE", required_unless_present = "detach", conflicts_with = "detach")]
    out: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    conditions: ConditionFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Match {
    pub async fn run(self, cluster: &mut Cluster, json: bool) -> Result<Exit> {
        anyhow::ensure!(self.engines.len() > 1, "a match needs two engines or more");
        let Common { limit, conditions, campaign } = &self.common;
        let mut engines = Engines::new(cluster).await?;
        let plan = Plan::Match(api::Match {
            players: engines.sides(&self.engines, limit.limit()).await?,
            gauntlet: self.gauntlet,
            games: Some(self.games),
            sprt: None,
            then: None,
            keep_limit: Vec::new(),
            conditions: conditions.conditions(engines.cluster).await?,
            into_book: self.into_book,
        });
        Launch::new(campaign, json).run(engines, plan).await
    }
}

impl Test {
    pub async fn run(self, cluster: &mut Cluster, json: bool) -> Result<Exit> {
        let Common { limit, conditions, campaign } = &self.common;
        let mut engines = Engines::new(cluster).await?;
        let texts = [self.dev, self.base];
        let players = engines.sides(&texts, limit.limit()).await?;
        let then = self.then.map(|text| parse_later_limit(&text, limit.limit().unwrap_or(players[0].limit)));
        let keep_limit: Vec<_> =
            (0..2).filter(|&index| then.is_some() && texts[index].limit.is_some()).collect();
        if keep_limit.len() == 2 {
            output::warn("both engines have a limit of their own, which --then does not change");
        }
        let plan = Plan::Match(api::Match {
            players,
            gauntlet: false,
            games: self.games,
            sprt: Some(self.sprt.sprt()?),
            keep_limit,
            then: then.transpose().map_err(|cause| anyhow!("--then: {cause}"))?,
            conditions: conditions.conditions(engines.cluster).await?,
            into_book: self.into_book,
        });
        Launch::new(campaign, json).run(engines, plan).await
    }
}

impl Tune {
    pub async fn run(self, cluster: &mut Cluster, json: bool) -> Result<Exit> {
        let Common { limit, conditions, campaign } = &self.common;
        let parameters = spsa::parse(&files::read_text(&self.params)?)
            .with_context(|| self.params.display().to_string())?;
        let mut engines = Engines::new(cluster).await?;
        let plan = Plan::Tune(api::Tune {
            player: engines.side(&self.engine, limit.limit()).await?,
            parameters,
            games: self.games,
            conditions: conditions.conditions(engines.cluster).await?,
        });
        Launch::new(campaign, json).run(engines, plan).await
    }
}

impl Selfplay {
    pub async fn run(self, cluster: &mut Cluster, json: bool) -> Result<Exit> {
        let Common { limit, mut conditions, campaign } = self.common;
        conditions.vary = true;
        conditions.random_plies.get_or_insert(SELFPLAY_RANDOM_PLIES);
        let mut engines = Engines::new(cluster).await?;
        let plan = Plan::Selfplay(api::Selfplay {
            player: engines.side(&self.engine, limit.limit()).await?,
            games: self.games,
            conditions: conditions.conditions(engines.cluster).await?,
        });
        Launch { out: self.out.as_deref(), ..Launch::new(&campaign, json) }.run(engines, plan).await
    }
}
