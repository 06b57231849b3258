use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use evobook_book::learning::Rule;
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::{Plan, evolve},
};
use evobook_game::{Move, Opening, job::EngineId, notation};
use shakmaty::Chess;

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::{BookFlag, CampaignFlags, LimitFlags, parse_seconds},
};

const DEFAULT_SECONDS: u64 = 45;

#[derive(Subcommand)]
pub enum Command {
    /// Grow an opening book by searches, and reweight it by games
    #[command(after_help = "Examples:\n  evobook evolve\n  \
        evobook evolve --time 10m --book sicilian --from \"1.e4 c5\" --against ./stockfish")]
    Evolve(Evolve),
}

#[derive(Args)]
pub struct Evolve {
    #[command(flatten)]
    book: BookFlag,
    /// End after this many games
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: Option<u64>,
    /// End after this long, as 90s, 10m or 1h30m [default: 45s, unless --games is given]
    #[arg(long, value_parser = parse_seconds)]
    time: Option<u64>,
    /// Go on until stopped
    #[arg(long, conflicts_with_all = ["games", "time"])]
    forever: bool,
    /// Grow only the line that begins with these moves
    #[arg(long, value_name = "MOVES", num_args = 1..)]
    from: Vec<String>,
    /// The engine to learn for [default: the book's own, at first builtin at 1,000 nodes]
    #[arg(long)]
    engine: Option<EngineText>,
    /// Prepare against this opponent, which may have a book=; named ones share two thirds of the games
    #[arg(long, value_name = "ENGINE")]
    against: Vec<EngineText>,
    #[command(flatten)]
    limit: LimitFlags,
    #[command(flatten)]
    rule: RuleFlags,
    #[command(flatten)]
    campaign: CampaignFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Learning rule (each defaults to the book's own; see `book stats`)")]
struct RuleFlags {
    /// The say of games in a move's Expected: 0 for none, up to 1 for twice the usual
    #[arg(long, value_name = "X")]
    result_weight: Option<f64>,
    /// The largest share of games that try a sound move other than the usual one
    #[arg(long, value_name = "X")]
    exploration: Option<f64>,
    /// How evenly close moves share the weight; 0 always plays the best move
    #[arg(long, value_name = "X")]
    variety: Option<f64>,
    /// A position's first search gets this many times the limit
    #[arg(long, value_name = "N")]
    search_factor: Option<u32>,
    /// How many of the engine's best replies to prepare for; common positions get three times as many
    #[arg(long, value_name = "N")]
    cover: Option<u16>,
    /// The book's depth
    #[arg(long, value_name = "N")]
    plies: Option<u16>,
    /// A move more than this far below the best gets no weight
    #[arg(long, value_name = "CP")]
    risk: Option<u16>,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Evolve(flags) = self;
        let moves = notation::parse_moves(&Chess::default(), &flags.from.join(" "))?;
        let mut engines = Engines::new(client).await?;
        let mut training = engines.own_training(&flags.book.book).await?;
        training.limit = flags.limit.limit().unwrap_or(training.limit);
        training.rule = flags.rule.applied_to(training.rule);
        training
            .rule
            .validate()
            .map_err(|cause| anyhow!("--{cause}"))?;
        match &flags.engine {
            Some(text) => {
                let side = engines.searcher(text, Some(training.limit)).await?;
                let is_a_program = matches!(side.engine.id, EngineId::Program(_));
                training.program_name = is_a_program.then_some(side.name);
                training.engine = side.engine;
                training.limit = side.limit;
            }
            None => engines.revive(&mut training.engine),
        }
        training.against.clear();
        for text in &flags.against {
            training
                .against
                .push(engines.side(text, Some(training.limit)).await?);
        }
        let plan = Plan::Evolve(evolve::Evolve {
            book: flags.book.book,
            games: flags.games,
            seconds: flags
                .time
                .or((flags.games.is_none() && !flags.forever).then_some(DEFAULT_SECONDS)),
            from: Opening::default().extended(moves.into_iter().map(Move::from)),
            training,
        });
        Launch::new(&flags.campaign, json).run(engines, plan).await
    }
}

impl RuleFlags {
    fn applied_to(&self, rule: Rule) -> Rule {
        Rule {
            result_weight: self.result_weight.unwrap_or(rule.result_weight),
            exploration: self.exploration.unwrap_or(rule.exploration),
            variety: self.variety.unwrap_or(rule.variety),
            search_factor: self.search_factor.unwrap_or(rule.search_factor),
            cover: self.cover.unwrap_or(rule.cover),
            plies: self.plies.unwrap_or(rule.plies),
            risk: self.risk.unwrap_or(rule.risk),
        }
    }
}
