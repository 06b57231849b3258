use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use evobook_api::{BookStats, request};
use evobook_campaigns::{
    CampaignState,
    engine_text::EngineText,
    kinds::{KindResults, prepare, review::Review},
    survey::Extent,
};
use evobook_game::job::Side;
use shakmaty::Color;

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{BookFlag, CampaignFlags, FilterFlags, LimitFlags},
    output::{self, files},
};

#[derive(Subcommand)]
pub enum Command {
    /// Find the sound lines that make the most of a rival's habits; --color is yours
    #[command(
        after_help = "Example:\n  evobook book import lichess:RIVAL --book rival\n  \
        evobook book prepare --book rival --color white --out prep.pgn"
    )]
    Prepare(Prepare),
}

#[derive(Args)]
pub struct Prepare {
    #[command(flatten)]
    book: BookFlag,
    /// Also write the lines as a study
    #[arg(long, value_name = "FILE.pgn", conflicts_with = "detach")]
    out: Option<PathBuf>,
    /// The engine that searches, as in `book review`
    #[arg(long, default_value = "builtin")]
    engine: EngineText,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Prepare(flags) = self;
        let mut filter = flags.filter.text();
        let color = filter.color.trim().to_lowercase().parse::<Color>().ok();
        let color = color.context("say which colour you will have: --color white or black")?;
        filter.color = (!color).to_string();
        if let Some(file) = &flags.out {
            files::check_writable(file)?;
        }
        let book: BookStats = client.call(request::GetBook(flags.book.book)).await?;
        let request = request::SurveyBook {
            book: book.name.clone(),
            filter,
            extent: Extent::against_a_rival(),
        };
        let (survey, problems) = client.call(request).await?;
        let mut engines = Engines::new(client).await?;
        let given = flags.limit.limit();
        let Side { engine, limit, .. } = engines
            .searcher(&flags.engine, given.or(Some(Review::BRIEF)))
            .await?;
        let plan = prepare::Prepare {
            is_white: color.is_white(),
            review: Review::new(Some(book.name), engine, limit, survey, problems),
        };
        let launch = Launch::new(&flags.campaign, json);
        let (exit, view) = launch.run_for_its_view(engines, plan.into()).await?;
        if let (Some(file), Some(view)) = (&flags.out, view)
            && let (KindResults::Prepare(results), CampaignState::Finished) =
                (&view.results, view.state)
        {
            let mut study = Vec::new();
            results.write_pgn(&mut study)?;
            files::write(file, files::Readers::Anyone, &study)?;
            output::note(format!("Saved the lines to {}", file.display()));
        }
        Ok(exit)
    }
}
