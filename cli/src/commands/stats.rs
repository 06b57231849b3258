use anyhow::{Result, ensure};
use clap::Args;
use evobook_coordinator::stats::{Estimate, Pentanomial, Sprt, Verdict};
use serde::Serialize;

use crate::{
    Exit,
    flags::SprtFlags,
    output::{
        self,
        numbers::{count, elo, percent},
    },
};

#[derive(Args)]
pub struct Stats {
    /// Pairs of games in which the tested engine scored 0, ½, 1, 1½ and 2 points
    #[arg(num_args = 5, required = true, value_names = ["LL", "LD", "DD", "WD", "WW"], value_parser = pair_count)]
    counts: Vec<u64>,
    #[command(flatten)]
    sprt: SprtFlags,
}

#[derive(Serialize)]
struct Statistics {
    games: u64,
    pentanomial: Pentanomial,
    #[serde(flatten)]
    estimate: Estimate,
    sprt: Sprt,
    llr: f64,
    llr_bounds: (f64, f64),
    verdict: Verdict,
}

impl Stats {
    pub fn run(self, json: bool) -> Result<Exit> {
        let pentanomial = Pentanomial(self.counts[..].try_into()?);
        ensure!(pentanomial.pairs() > 0, "all five counts are 0, so there is nothing to work out");
        let sprt = self.sprt.sprt()?;
        let llr = sprt.llr(&pentanomial);
        let statistics = Statistics {
            games: pentanomial.pairs().saturating_mul(2),
            pentanomial,
            estimate: pentanomial.estimate(),
            sprt,
            llr,
            llr_bounds: sprt.bounds(),
            verdict: sprt.verdict(llr),
        };
        output::show(json, &statistics, in_words)?;
        Ok(Exit::Done)
    }
}

fn in_words(statistics: &Statistics) -> String {
    let Statistics { games, estimate, sprt, llr, llr_bounds: (lower, upper), verdict, .. } = statistics;
    let test = format!("[{}, {}] {:?}: {verdict:?}", sprt.elo0, sprt.elo1, sprt.model).to_lowercase();
    [
        format!("Games  {}", count(*games)),
        format!("Elo    {} (95%)", elo(estimate.elo, estimate.elo95)),
        format!("nElo   {} (95%)", elo(estimate.nelo, estimate.nelo95)),
        format!("LOS    {}", percent(estimate.los)),
        format!("LLR    {llr:.2} ({lower:.2}, {upper:.2}) for {test}"),
    ]
    .join("\n")
}

/// Counts are often pasted as `[12, 240, 510, 260, 14]`.
fn pair_count(text: &str) -> Result<u64, &'static str> {
    text.trim_matches(['[', ']', ',']).parse().map_err(|_| "a count is a whole number, 0 or more")
}
