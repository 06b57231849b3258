use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use evobook_campaigns::parts::Conditions;
use evobook_engine::Syzygy;
use evobook_game::{Adjudication, DrawRule, ResignRule};

use crate::{
    client::{Client, openings::opening_set},
    output,
};

#[derive(Args)]
#[command(next_help_heading = "Games")]
pub struct ConditionFlags {
    /// A file of openings: PGN, EPD, or moves on one line each; or an uploaded one's name [default: a built-in set]
    #[arg(long, value_name = "FILE|NAME")]
    pub openings: Option<String>,
    /// Take the openings in file order, not shuffled
    #[arg(long)]
    in_order: bool,
    /// Play Chess960, from random starts unless --openings is given
    #[arg(long)]
    chess960: bool,
    /// Random moves after each opening [default: 0, and 2 for selfplay]
    #[arg(long, value_name = "N")]
    pub random_plies: Option<u8>,
    /// Vary node limits and seed engines, so that a repeated opening gives a new game
    #[arg(long)]
    pub vary: bool,
    /// Resign after MOVES moves in which both engines see CP or more; or `off` [default: 3,600]
    #[arg(long, value_name = "MOVES,CP", value_parser = rule::<2>)]
    resign: Option<Rule<2>>,
    /// Draw from move FROM, after MOVES moves within CP of zero; or `off` [default: 40,8,10]
    #[arg(long, value_name = "FROM,MOVES,CP", value_parser = rule::<3>)]
    draw: Option<Rule<3>>,
    /// Draw after this many moves beyond the opening
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_moves: Option<u16>,
    /// Decide endings by the Syzygy tables in this folder; other workers need their own
    #[arg(long, value_name = "DIR")]
    syzygy: Option<PathBuf>,
    /// Neither resign nor agree draws
    #[arg(long, conflicts_with_all = ["resign", "draw"])]
    no_adjudication: bool,
    /// Play the clocks as given; workers otherwise scale them to their speed
    #[arg(long)]
    no_clock_scaling: bool,
    /// Keep each move's node count, for the PGN
    #[arg(long)]
    pgn_nodes: bool,
}

/// A rule's numbers, or none to turn it off.
#[derive(Clone, Copy)]
struct Rule<const N: usize>(Option<[u16; N]>);

impl ConditionFlags {
    pub fn usual() -> Conditions {
        Conditions {
            adjudication: Adjudication::TESTING,
            ..Conditions::default()
        }
    }

    pub async fn conditions(&self, client: &mut Client) -> Result<Conditions> {
        let mut conditions = ConditionFlags::usual();
        self.apply(&mut conditions, client)
            .await
            .map(|()| conditions)
    }

    /// Changes the conditions for which a flag was given, and leaves the others alone.
    pub async fn apply(&self, conditions: &mut Conditions, client: &mut Client) -> Result<()> {
        if let Some(text) = &self.openings {
            let (set, chess960) = opening_set(client, text).await?;
            conditions.openings = Some(set);
            conditions.chess960 = chess960;
        }
        conditions.in_order |= self.in_order;
        conditions.chess960 |= self.chess960;
        conditions.vary |= self.vary;
        conditions.unscaled_clocks |= self.no_clock_scaling;
        conditions.counts_nodes |= self.pgn_nodes;
        conditions.random_plies = self.random_plies.unwrap_or(conditions.random_plies);
        conditions.adjudication = self.adjudication(conditions.adjudication);
        if let Some(tables) = &self.syzygy {
            conditions.adjudication.tablebase_men = most_men(tables)?;
            client.folder().remember_syzygy(tables)?;
        }
        Ok(())
    }

    fn adjudication(&self, mut rules: Adjudication) -> Adjudication {
        if self.no_adjudication {
            rules.resign = None;
            rules.draw = None;
        }
        if let Some(Rule(numbers)) = self.resign {
            rules.resign = numbers.map(|[moves, centipawns]| ResignRule {
                centipawns,
                plies: moves.saturating_mul(2),
            });
        }
        if let Some(Rule(numbers)) = self.draw {
            rules.draw = numbers.map(|[from_move, moves, centipawns]| DrawRule {
                from_move,
                centipawns,
                plies: moves.saturating_mul(2),
            });
        }
        rules.max_plies = self
            .max_moves
            .map(|moves| 2 * u32::from(moves))
            .or(rules.max_plies);
        rules
    }
}

fn rule<const N: usize>(text: &str) -> Result<Rule<N>, String> {
    if text == "off" {
        return Ok(Rule(None));
    }
    let numbers: Option<Vec<u16>> = text
        .split(',')
        .map(|number| number.trim().parse::<u16>().ok())
        .collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers
        .map(|numbers| Rule(Some(numbers)))
        .ok_or(format!("write {N} whole numbers with commas, or `off`"))
}

fn most_men(folder: &Path) -> Result<u8> {
    let syzygy = Syzygy::open([folder]).map_err(|cause| anyhow!("no Syzygy tables: {cause}"))?;
    syzygy.warnings().iter().for_each(output::warn);
    let men = syzygy.complete_men();
    ensure!(
        men > 0,
        "the Syzygy tables in {} decide no ending: all five 3-man .rtbw files are needed",
        folder.display()
    );
    Ok(men)
}
