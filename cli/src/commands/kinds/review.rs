use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use evobook_api::{BookStats, Held, request};
use evobook_book::archive::KeptGame;
use evobook_campaigns::{
    engine_text::EngineText,
    kinds::{Plan, review},
    survey::{Extent, Reference, Survey, Surveyed, Surveyor},
};
use evobook_game::{Hash, job::Side};
use shakmaty::Chess;

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{BookFlag, CampaignFlags, FilterFlags, LimitFlags},
    sources::{SiteFlags, Sources},
};

#[derive(Subcommand)]
pub enum Command {
    /// Find the opening mistakes that a player repeats, or those in a study
    #[command(
        after_help = "Examples:\n  evobook book review --book me\n  evobook book review lichess:RIVAL\n  \
        evobook book review games.pgn --player ann --nodes 100k"
    )]
    Review(Review),
}

#[derive(Args)]
pub struct Review {
    /// As for `book import`. The book is then the one that the player leaves [default: the book's own games]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    book: BookFlag,
    /// How much of each game to look at
    #[arg(long, default_value_t = Extent::default().plies, value_name = "N")]
    plies: usize,
    /// How many different moves to search, the most played first [default: every repeated one]
    #[arg(long, value_name = "N")]
    moves: Option<usize>,
    /// The engine that searches, briefly and then deeply where in doubt, or once at a limit that is given
    #[arg(long, default_value = "builtin")]
    engine: EngineText,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
    #[command(flatten)]
    sites: SiteFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Review(flags) = self;
        let extent = Extent {
            plies: flags.plies,
            moves: flags.moves,
            is_against_a_rival: false,
        };
        let filter = flags.filter.text();
        let book: BookStats = client.call(request::GetBook(flags.book.book)).await?;
        let (survey, problems) = if flags.sources.is_empty() {
            client
                .call(request::SurveyBook {
                    book: book.name.clone(),
                    filter,
                    extent,
                })
                .await?
        } else {
            survey(
                client,
                Sources::new(&flags.sources, filter, &flags.sites)?,
                extent,
                &book,
            )
            .await?
        };
        let mut engines = Engines::new(client).await?;
        let Side { engine, limit, .. } = engines
            .searcher(
                &flags.engine,
                flags.limit.limit().or(Some(review::Review::BRIEF)),
            )
            .await?;
        let book = flags.sources.is_empty().then_some(book.name);
        let plan = Plan::Review(review::Review::new(book, engine, limit, survey, problems));
        let launch = Launch {
            is_private: !flags.sources.is_empty(),
            ..Launch::new(&flags.campaign, json)
        };
        launch.run(engines, plan).await
    }
}

/// Surveys the games of these sources. It returns the survey with the blob of the moves to search.
async fn survey(
    client: &mut Client,
    mut sources: Sources,
    extent: Extent,
    book: &BookStats,
) -> Result<(Survey, Hash)> {
    let filter = sources.filter.read().map_err(anyhow::Error::msg)?;
    let mut surveyor = Surveyor::new(extent, filter.clone())?;
    // A study has a colour and no player, which an import refuses.
    sources.filter.color.clear();
    let visit = |game: &KeptGame| surveyor.add(game, None, None);
    let gathered = sources.gather(extent.plies as u16, false, Held::default(), visit)?;
    ensure!(!gathered.has_failed, "nothing was reviewed");
    let common_player = gathered.importer.common_player();
    if let Some(player) = common_player {
        surveyor.assign_to(player);
    }
    // Nobody leaves a book that is made of the same games.
    let is_own = book
        .player
        .as_ref()
        .zip(filter.name().or(common_player))
        .is_some_and(|(one, other)| one.to_lowercase() == other.to_lowercase());
    let found = if book.positions == 0 || is_own {
        surveyor.finish(&Reference::masters())
    } else {
        let polyglot = client.polyglot(book.name.clone(), None).await?;
        let moves = |at: &Chess| {
            polyglot
                .moves(at)
                .into_iter()
                .map(|(legal, weight)| (legal.into(), weight.into()))
                .collect()
        };
        surveyor.finish(&Reference {
            name: format!("the book {}", book.name),
            moves: &moves,
        })
    };
    let Surveyed { survey, problems } = found?;
    let blob = client.put_blob("the list of moves", problems).await?;
    Ok((survey, blob))
}
