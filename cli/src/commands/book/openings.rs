use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use evobook_api::request;
use evobook_campaigns::{
    CampaignState, engine_text::parse_count, kinds::Plan, numbers::counted, parts::OpeningSet,
    telling_openings,
};
use evobook_game::{Hash, Opening, notation, pgn};
use serde_json::json;

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{BookFlag, CampaignFlags, LimitFlags},
    output::{self, files},
};

#[derive(Args)]
pub struct Openings {
    /// An .epd or .pgn file to write
    file: PathBuf,
    /// How many openings to keep
    #[arg(long, value_name = "N", value_parser = parse_count::<u32>)]
    count: u32,
    /// Try this many positions for each one kept
    #[arg(long, default_value = "2", value_name = "N", value_parser = parse_count::<u16>)]
    tries: u16,
    /// Pairs of games from each position tried
    #[arg(long, default_value = "2", value_name = "N", value_parser = parse_count::<u16>)]
    pairs: u16,
    #[command(flatten)]
    book: BookFlag,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Openings {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let book = &self.book.book;
        let file = &self.file;
        let count = self.count as usize;
        let write = match files::extension(file).as_str() {
            "epd" => write_epd,
            "pgn" => write_pgn,
            _ => bail!(
                "cannot tell a format from {}: end its name in .epd or .pgn",
                file.display()
            ),
        };
        files::check_writable(file)?;
        let request = request::OpeningNominees {
            book: book.clone(),
            count: count * usize::from(self.tries),
        };
        let (nominees, blob) = client.call(request).await?;
        ensure!(
            nominees >= count,
            "the book {book:?} has {} to offer: evolve it further, or lower --count",
            counted(nominees as u64, "position")
        );

        let mut engines = Engines::new(client).await?;
        let plan = self.trial(&mut engines, nominees, blob).await?;
        let followed = Launch::new(&self.campaign, json)
            .run_as_step(engines, plan)
            .await?;
        let view = &followed.view;
        ensure!(
            view.state == CampaignState::Finished,
            "campaign {} is {}, so no openings were chosen",
            view.id,
            view.state
        );

        let chosen: Vec<Opening> = client
            .call(request::TellingOpenings {
                campaign: view.id,
                count,
            })
            .await?;
        let mut content = Vec::new();
        chosen
            .iter()
            .try_for_each(|opening| write(&mut content, opening))?;
        files::write(file, files::Readers::Anyone, &content)?;
        let report = json!({ "id": view.id, "games": view.games, "file": file, "openings": chosen.len(), "tried": nominees });
        let summary = format!(
            "Wrote {}: the best {} of {} positions, by {} games.",
            file.display(),
            chosen.len(),
            nominees,
            view.games
        );
        output::show(json, &report, |_| summary)?;
        Ok(Exit::Done)
    }

    async fn trial(&self, engines: &mut Engines<'_>, nominees: usize, blob: Hash) -> Result<Plan> {
        let training = engines.training_of(&self.book.book).await?;
        let name = format!("positions of {}", self.book.book);
        let limit = self.limit.limit().unwrap_or(training.limit);
        let games = 2 * u64::from(self.pairs) * nominees as u64;
        Ok(
            telling_openings::trial(training.engine, limit, OpeningSet { name, blob }, games)
                .into(),
        )
    }
}

fn write_epd(out: &mut Vec<u8>, opening: &Opening) -> Result<()> {
    let fen = notation::fen(&opening.position()?);
    let fields: Vec<&str> = fen.split(' ').collect();
    out.extend(
        format!(
            "{} hmvc {}; fmvn {};\n",
            fields[..4].join(" "),
            fields[4],
            fields[5]
        )
        .bytes(),
    );
    Ok(())
}

fn write_pgn(out: &mut Vec<u8>, opening: &Opening) -> Result<()> {
    pgn::write_tag(out, "Result", "*")?;
    let mut text = pgn::Movetext::new(out)?;
    let mut position = opening.root()?;
    for played in &opening.moves {
        let Some(legal) = played.legal_in(&position) else {
            bail!("the coordinator sent the illegal move {played}")
        };
        text.play(&mut position, legal)?;
    }
    Ok(text.finish("*")?)
}
