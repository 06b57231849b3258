use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use evobook_coordinator::api::{
    self, BookStats, EngineSource, EngineText, Plan, Request, Trial, parse_count,
};
use evobook_game::job::{Opener, Side};

use super::Weights;
use crate::{
    Exit,
    campaign::{Engines, Launch, find_program},
    cluster::Cluster,
    commands::evolve::own_training,
    flags::{CampaignFlags, LimitFlags},
};

const LONGER_FACTOR: u32 = 4;
const OPENER_FACTOR: u32 = 16;
const OPENER_MOVES: u16 = 10;

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    weights: Weights,
    /// For each opponent: this many games with the book, and as many without
    #[arg(long, default_value = "1000", value_name = "N", value_parser = parse_count::<u64>)]
    games: u64,
    /// Meet only these opponents, and any that --held-out or --only adds
    #[arg(long, value_name = "ENGINE")]
    against: Vec<EngineText>,
    /// An opponent that the book never trained on [default: the engine, with its first ten moves picked by
    /// stockfish if this machine has it, or else by itself at 16 times the limit]
    #[arg(long, value_name = "ENGINE")]
    held_out: Vec<EngineText>,
    /// Play only these kinds of trial
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Kind>,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// The same engine without a book
    Bookless,
    /// Each opponent that `evolve --against` named
    Trained,
    /// An opponent that the book never trained on
    HeldOut,
    /// The bookless engine, with both sides at four times the limit
    Longer,
}

impl Prove {
    pub async fn run(self, cluster: &mut Cluster, json: bool) -> Result<Exit> {
        let (book, variety) = (self.weights.book.book.clone(), self.weights.variety);
        let stats: BookStats = cluster.call(Request::Book(book.clone())).await?;
        ensure!(stats.positions > 0, "the book {book:?} is empty: evolve or import it first");
        let mut engines = Engines::new(cluster).await?;
        let trials = self.trials(&mut engines, &book).await?;
        ensure!(!trials.is_empty(), "the book {book:?} has trained against no named opponent");
        let pinned = engines.cluster.call(Request::PinBook { book: book.clone(), variety }).await?;
        let plan = Plan::Prove(api::Prove { book, pinned, games: self.games, trials });
        Launch::new(&self.campaign, json).run(engines, plan).await
    }

    async fn trials(&self, engines: &mut Engines<'_>, book: &str) -> Result<Vec<Trial>> {
        let mut training = own_training(engines, book).await?;
        engines.revive(&mut training.engine);
        let limit = self.limit.limit().unwrap_or(training.limit);
        let player =
            Side { name: format!("book {book}"), engine: training.engine, limit, book: None, opener: None };
        let bookless = Side { name: "no book".into(), ..player.clone() };
        let wants = |kind| self.only.contains(&kind) || self.only.is_empty() && self.against.is_empty();
        let trial = |opponent, held_out| Trial { player: player.clone(), opponent, held_out };
        let plays_alike =
            |a: &Side, b: &Side| (&a.engine, a.book, &a.opener) == (&b.engine, b.book, &b.opener);

        let mut trials = Vec::new();
        if wants(Kind::Bookless) {
            trials.push(trial(bookless.clone(), false));
        }
        for opponent in training.against.iter_mut().filter(|_| wants(Kind::Trained)) {
            engines.revive(&mut opponent.engine);
            opponent
                .opener
                .iter_mut()
                .flat_map(|opener| &mut opener.engine)
                .for_each(|engine| engines.revive(engine));
            let limit = if opponent.limit == training.limit { limit } else { opponent.limit };
            trials.push(trial(Side { limit, ..opponent.clone() }, false));
        }
        let is_known =
            |side: &Side| training.against.iter().chain([&bookless]).any(|known| plays_alike(known, side));
        for text in &self.against {
            let opponent = engines.side(text, Some(limit)).await?;
            trials.push(trial(opponent.clone(), !is_known(&opponent)));
        }
        for text in &self.held_out {
            let opponent = engines.side(text, Some(limit)).await?;
            ensure!(
                !is_known(&opponent),
                "the book has trained against {}, so that is not held out",
                opponent.name
            );
            trials.push(trial(opponent, true));
        }
        if self.held_out.is_empty() && wants(Kind::HeldOut) {
            let by_stockfish =
                self.opened_by_stockfish(engines, &bookless).await?.filter(|side| !is_known(side));
            let opponent = by_stockfish.unwrap_or_else(|| opened_by_itself(&bookless));
            trials.push(trial(opponent, true));
        }
        if wants(Kind::Longer) {
            let longer = |side: &Side| Side { limit: limit.times(LONGER_FACTOR), ..side.clone() };
            trials.push(Trial { player: longer(&player), opponent: longer(&bookless), held_out: false });
        }
        Ok(trials)
    }

    /// None unless this machine has the program and will be there to run it.
    async fn opened_by_stockfish(&self, engines: &mut Engines<'_>, bookless: &Side) -> Result<Option<Side>> {
        let lends = self.campaign.follow.cores.map_or(!engines.cluster.is_remote(), |cores| cores > 0);
        let Some(path) = find_program("stockfish").filter(|_| lends && !self.campaign.detach) else {
            return Ok(None);
        };
        let text = EngineText {
            opener: Some(EngineSource::Path(path.display().to_string())),
            opener_moves: Some(OPENER_MOVES),
            ..EngineText::default()
        };
        let opener = engines.side(&text, Some(bookless.limit)).await?.opener;
        Ok(Some(Side { name: "opened by stockfish".into(), opener, ..bookless.clone() }))
    }
}

fn opened_by_itself(bookless: &Side) -> Side {
    let limit = bookless.limit.for_one_move().times(OPENER_FACTOR);
    let opener = Opener { engine: None, limit, wander_centipawns: 0, moves: Some(OPENER_MOVES) };
    Side { name: format!("opened at {limit}"), opener: Some(opener), ..bookless.clone() }
}
