use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use evobook_api::{intake::Gathered, request};
use evobook_book::archive::USUAL_PLIES;

use crate::{
    client::Client,
    exit::Exit,
    flags::{BookFlag, FilterFlags},
    output::{self, Progress},
    sources::{SiteFlags, Sources, upload},
};

#[derive(Args)]
pub struct Import {
    /// lichess:USER, chesscom:USER, a folder, or PGN or Polyglot, plain or as .zst, .gz or .zip; - is stdin
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// How much of each game to count
    #[arg(long, default_value_t = USUAL_PLIES, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    plies: u16,
    /// Count a game even if an earlier file brought it
    #[arg(long)]
    count_duplicates: bool,
    /// Show the book only to you and to admins, as a new book of a player's games or of a study is anyway
    #[arg(long)]
    private: bool,
    #[command(flatten)]
    book: BookFlag,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    sites: SiteFlags,
}

impl Import {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let sources = Sources::new(&self.sources, self.filter.text(), &self.sites)?;
        let book = self.book.book;
        let player = sources.filter.player.clone();
        let held = client.call(request::BeginImport(book.clone())).await?;
        let began_in = held.book;
        let Gathered {
            importer,
            mut report,
            has_failed,
        } = sources.gather(self.plies, self.count_duplicates, held, |_| {})?;
        // An import of nothing new still tells who can read its book, and heeds --private.
        if report.has_news() || began_in.is_some() && !has_failed {
            client.hold_coordinator().await?;
            let mut progress = Some(Progress::start());
            let uploaded = upload(client, importer, &mut progress).await?;
            let find = request::FindImport { run: uploaded.run };
            let find_outcome = async |client: &mut Client| client.call(find.clone()).await;
            let ending = uploaded.ending(book.clone(), began_in, self.private);
            report.finish(client.change(ending, find_outcome).await?);
        }
        if let Some(warning) = report.not_theirs(&player) {
            output::warn(format!("{warning}: --book NAME starts one that is"));
        }
        output::show(json, &report, |report| {
            let readers = report.readers().unwrap_or_default();
            let summary = output::one_line(&report.to_string());
            format!("{summary}\n{}", output::one_line(&readers))
        })?;
        Ok(if has_failed { Exit::Error } else { Exit::Done })
    }
}
