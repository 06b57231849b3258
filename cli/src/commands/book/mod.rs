mod coverage;
mod export;
mod import;
mod manage;
mod openings;

use std::io::IsTerminal;

use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand};
use evobook_api::{BookProgress, BookStats, PositionQuery, SearchQuery, request};
use evobook_campaigns::CampaignView;
use serde::Serialize;
use serde_json::json;

use super::kinds::StartUnderBook;
use crate::{
    campaign::follow,
    client::Client,
    exit::Exit,
    flags::{self, BookFlag, FilterFlags, FollowFlags, LimitFlags, Weights},
    output, report,
};

#[derive(Subcommand)]
pub enum Book {
    /// Show the book's moves in a position
    #[command(after_help = "Examples:\n  evobook book query 1.e4 c5\n  \
        evobook book query 1.e4 e5 2.Nf3 --try f5,d5\n  \
        evobook book query --fen \"rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq -\"")]
    Query(Box<Query>),
    /// Show a book's size and state
    #[command(after_help = "Example:\n  evobook book stats --book sicilian")]
    Stats(BookFlag),
    /// Show how far the book answers the moves played in these games, and where its holes are
    #[command(after_help = "Example:\n  evobook book coverage games.pgn")]
    Coverage(coverage::Coverage),
    /// List the books
    #[command(after_help = "Example:\n  evobook book list")]
    List,
    /// Add a player's games from a site, PGN games, a study or a Polyglot book
    #[command(
        after_help = "Examples:\n  evobook book import lichess:USER --book me\n  \
        evobook book import games.pgn.zst --min-rating 2200 --plies 16 --book human"
    )]
    Import(import::Import),
    #[command(flatten)]
    Manage(manage::Manage),
    /// Print a game that `book query --games` lists
    #[command(after_help = "Example:\n  evobook book game ID")]
    Game { id: String },
    /// Write a book as Polyglot (.bin), a tree or a repertoire (.pgn), or positions (.epd)
    #[command(after_help = "Examples:\n  evobook book export book.bin\n  \
        evobook book export black.pgn --color black --lines 150 --play \"1.e4 c5\"")]
    Export(export::Export),
    #[command(flatten)]
    Start(StartUnderBook),
    /// Write openings for engine tests: the book's positions that best tell a stronger engine from a weaker
    #[command(after_help = "Example:\n  evobook book openings telling.epd --count 500")]
    Openings(Box<openings::Openings>),
    /// Recompute a book from the ledger
    #[command(after_help = "Example:\n  evobook book rebuild")]
    Rebuild(BookFlag),
}

#[derive(Args)]
pub struct Query {
    /// In SAN or UCI, with or without move numbers
    moves: Vec<String>,
    /// Play the moves from this position
    #[arg(long)]
    fen: Option<String>,
    /// First have the cluster search the best moves here and every listed one, ahead of its other work
    #[arg(long)]
    grow: bool,
    /// Search these moves too; implies --grow
    #[arg(long = "try", value_name = "MOVE,MOVE", value_delimiter = ',')]
    tried: Vec<String>,
    /// Cores to lend to that [default: all if this command starts the coordinator, else 0]
    #[arg(long, value_name = "N", value_parser = flags::cores())]
    cores: Option<u32>,
    /// Also list so many of the best-rated imported games, at most 50
    #[arg(long, default_value_t = 0, value_name = "N")]
    games: usize,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    limit: LimitFlags,
}

#[derive(Serialize)]
struct Stats {
    #[serde(flatten)]
    stats: BookStats,
    #[serde(flatten)]
    progress: BookProgress,
}

impl Book {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        match self {
            Book::Query(query) => query.run(client, json).await?,
            Book::Coverage(coverage) => coverage.run(client, json).await?,
            Book::Stats(BookFlag { book }) => {
                let stats: BookStats = client.call(request::GetBook(book.clone())).await?;
                let progress: BookProgress = client
                    .call(request::GetProgress(PositionQuery {
                        book,
                        ..Default::default()
                    }))
                    .await?;
                let text = format!(
                    "{}\n{}",
                    report::book::stats(&stats),
                    progress.sentences().join("\n")
                );
                output::show(json, &Stats { stats, progress }, |_| text)?;
            }
            Book::List => output::show(
                json,
                &client.call(request::ListBooks).await?,
                report::book::list,
            )?,
            Book::Import(import) => return import.run(client, json).await,
            Book::Manage(manage) => manage.run(client, json).await?,
            Book::Game { id } => {
                let pgn: String = client.call(request::GetPgn(id)).await?;
                output::show(json, &json!({ "pgn": pgn }), |_| output::lines(&pgn))?;
            }
            Book::Export(export) => export.run(client, json).await?,
            Book::Start(start) => return start.run(client, json).await,
            Book::Openings(openings) => return openings.run(client, json).await,
            Book::Rebuild(BookFlag { book }) => {
                output::show(
                    json,
                    &client.call(request::RebuildBook(book)).await?,
                    report::book::stats,
                )?;
            }
        }
        Ok(Exit::Done)
    }
}

impl Query {
    async fn run(self, client: &mut Client, json: bool) -> Result<()> {
        let moves = self.moves.join(" ");
        ensure!(
            moves.matches('/').count() < 7,
            "that looks like a position: give it as --fen \"{moves}\""
        );
        let Weights {
            book: BookFlag { book },
            variety,
        } = self.weights;
        let filter = self.filter.text();
        let is_filtered = filter != Default::default();
        let query = PositionQuery {
            book,
            fen: self.fen.unwrap_or_default(),
            moves,
            variety,
            filter,
            top_games: self.games,
        };
        let search = SearchQuery {
            position: query.clone(),
            tried: self.tried,
            limit: self.limit.limit(),
        };
        let is_asked = self.grow || !search.tried.is_empty();
        ensure!(
            is_asked || (search.limit.is_none() && self.cores.is_none()),
            "a limit and --cores are for a search: add --grow"
        );
        if is_asked {
            let asked = client.call(request::Grow(search.clone())).await?;
            wait_for(client, asked, self.cores).await?;
        }
        let mut view = client.call(request::GetPosition(query.clone())).await?;
        let is_watched = !json && std::io::stdout().is_terminal();
        let is_unanswered = view.moves.iter().all(|found| found.weight == 0.0);
        // One who may not ask for a search still gets what the book has.
        if is_watched
            && is_unanswered
            && !is_asked
            && !is_filtered
            && let Ok(asked) = client.call(request::Grow(search)).await
        {
            let cores = (!client.is_hosted()).then_some(1);
            wait_for(client, asked, cores).await?;
            view = client.call(request::GetPosition(query)).await?;
        }
        let text = report::book::position(&view)?;
        output::show(json, &view, |_| text)
    }
}

async fn wait_for(client: &mut Client, search: CampaignView, cores: Option<u32>) -> Result<()> {
    let flags = FollowFlags {
        cores,
        ..FollowFlags::default()
    };
    let ended = follow(client, search, &flags, true).await?.view;
    match ended.failure {
        Some(failure) => bail!("campaign {} failed: {failure}", ended.id),
        None => Ok(()),
    }
}
