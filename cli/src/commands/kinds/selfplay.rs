use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use evobook_api::NamedFile;
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::selfplay,
    parts::OpeningSet,
};
use evobook_game::{Rng, openings};

use crate::{
    campaign::{Engines, GamesFile, Launch, LocalWorker, new_seed},
    client::{Client, openings::SetWriter},
    exit::Exit,
    flags::{CampaignFlags, DataFlags, GameFlags, with_engine_help},
};

const RANDOM_PLIES: u8 = 2;
/// The most openings to generate, which is as many as fit in an opening set.
const MAX_GENERATED: u64 = 20_000_000;
const BATCH: u64 = 1_000;

#[derive(Subcommand)]
pub enum Command {
    /// Play training games, and save them with their scores
    #[command(after_help = with_engine_help("evobook selfplay --nodes 5000 --games 100k --out games.pgn.zst"))]
    Selfplay(Selfplay),
}

#[derive(Args)]
pub struct Selfplay {
    /// The engine that plays both sides
    #[arg(long, default_value = "builtin")]
    engine: EngineText,
    /// Games to play
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// A name that ends in .zst is compressed
    #[arg(
        long,
        value_name = "FILE",
        required_unless_present = "detach",
        conflicts_with = "detach"
    )]
    out: Option<PathBuf>,
    /// Open from the positions that the engine's own `genfens` prints, one for each game; ARGS go to it too
    #[arg(long, value_name = "ARGS", num_args = 0..=1, require_equals = true, default_missing_value = "", conflicts_with = "openings")]
    genfens: Option<String>,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    common: GameFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Selfplay(mut flags) = self;
        let data = flags.data.data()?;
        flags.common.conditions.vary = true;
        flags
            .common
            .conditions
            .random_plies
            .get_or_insert(if flags.genfens.is_some() {
                0
            } else {
                RANDOM_PLIES
            });
        let common = &flags.common;
        let mut engines = Engines::new(client).await?;
        let mut plan = selfplay::Selfplay {
            player: engines
                .side(&flags.engine.or(&common.each()), common.limit.limit())
                .await?,
            games: flags.games,
            conditions: common.conditions.conditions(engines.client).await?,
        };
        if let Some(extra) = &flags.genfens {
            let set = generate(engines.client, &plan, extra, &common.campaign).await?;
            plan.conditions.chess960 |= set.chess960;
            plan.conditions.openings = Some(OpeningSet {
                name: set.name,
                blob: set.hash,
            });
        }
        let out = flags.out.as_deref().map(|path| GamesFile { path, data });
        Launch {
            out,
            ..Launch::of_games(common, json)
        }
        .run(engines, plan.into())
        .await
    }
}

async fn generate(
    client: &mut Client,
    plan: &selfplay::Selfplay,
    extra: &str,
    flags: &CampaignFlags,
) -> Result<NamedFile> {
    let engine = &plan.player.engine;
    let count = plan.games.min(MAX_GENERATED);
    let seed = flags.seed.unwrap_or_else(new_seed);
    let mut writer = SetWriter::new(client, "genfens")?;
    let generated = LocalWorker::run_alone(client, &[engine], &flags.follow, |worker| {
        for (batch, first) in (0..count).step_by(BATCH as usize).enumerate() {
            let mut fens = String::new();
            let batch_seed = Rng::stream(seed, batch as u64).next_u64();
            worker.genfens(
                engine,
                BATCH.min(count - first) as u32,
                batch_seed,
                extra,
                |fen| fens += &format!("{fen}\n"),
            )?;
            openings::stream("genfens.epd", fens.as_bytes())
                .try_for_each(|opening| writer.add(opening?))?;
        }
        anyhow::Ok(())
    });
    generated?.context("cannot take openings from the engine")?;
    writer.upload(client).await
}
