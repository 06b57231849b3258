use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use evobook_api::MAX_BLOB_BYTES;
use evobook_campaigns::{
    engine_text::EngineText,
    kinds::{Plan, analyse},
    numbers::count,
    parts::{MAX_PROBLEMS, Problem},
};
use evobook_game::{Move, Opening, epd, job::Side, notation};
use shakmaty::{CastlingMode, Position};

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{CampaignFlags, LimitFlags},
    limited_file,
};

#[derive(Subcommand)]
pub enum Command {
    /// Search a position, or every position of an EPD suite
    #[command(
        after_help = "Examples:\n  evobook analyse wac.epd --movetime 1000\n  \
        evobook analyse \"8/8/8/4k3/8/8/4P3/4K3 w - -\" --depth 20 --multipv 3"
    )]
    Analyse(Analyse),
}

#[derive(Args)]
pub struct Analyse {
    /// A FEN, `startpos`, or an EPD file; a suite's bm, am and dm answers are scored
    #[arg(value_name = "FEN|FILE.epd", num_args = 1.., required = true)]
    position: Vec<String>,
    /// The number of best lines to find
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    multipv: u16,
    /// The engine that searches
    #[arg(long, default_value = "builtin")]
    engine: EngineText,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Analyse(flags) = self;
        let typed = flags.position.join(" ");
        let problems: Vec<_> = records(&typed)?
            .into_iter()
            .map(problem)
            .collect::<Result<_>>()?;
        ensure!(!problems.is_empty(), "{typed} holds no positions");
        let mut engines = Engines::new(client).await?;
        let Side { engine, limit, .. } =
            engines.searcher(&flags.engine, flags.limit.limit()).await?;
        let problems = engines
            .client
            .put_blob(&typed, serde_json::to_vec(&problems)?)
            .await?;
        let plan = Plan::Analyse(analyse::Analyse {
            engine,
            limit: limit.for_one_move(),
            multipv: flags.multipv,
            problems,
        });
        Launch::new(&flags.campaign, json).run(engines, plan).await
    }
}

fn records(typed: &str) -> Result<Vec<epd::Record>> {
    let path = Path::new(typed);
    if typed == "startpos" {
        Ok(vec![epd::Record::default()])
    } else if path.exists() || path.extension().is_some() {
        suite(path)
    } else {
        Ok(vec![epd::Record {
            position: notation::parse_fen(typed)?,
            ..epd::Record::default()
        }])
    }
}

fn suite(path: &Path) -> Result<Vec<epd::Record>> {
    let name = path.display();
    let mut records = Vec::new();
    for record in epd::records(limited_file::open_unpacked(path, MAX_BLOB_BYTES as u64)?) {
        records.push(record.with_context(|| name.to_string())?);
        ensure!(
            records.len() <= MAX_PROBLEMS,
            "{name} is too long: an analysis takes 1 to {} positions, so split it",
            count(MAX_PROBLEMS as u64)
        );
    }
    Ok(records)
}

fn problem(record: epd::Record) -> Result<Problem> {
    let mate = record.mate.map(i16::try_from).transpose();
    Ok(Problem {
        id: record.id,
        played: None,
        position: Opening {
            fen: Some(notation::fen(&record.position)),
            chess960: record.position.castles().mode() == CastlingMode::Chess960,
            moves: Vec::new(),
        },
        best: record.best.into_iter().map(Move::from).collect(),
        avoid: record.avoid.into_iter().map(Move::from).collect(),
        mate: mate
            .ok()
            .with_context(|| format!("line {}: no mate is that far away", record.line))?,
    })
}
