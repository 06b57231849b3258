use anyhow::Result;
use clap::Args;
use evobook_api::{AlsoPruned, PruneReport, request};
use evobook_campaigns::numbers::counted;

use crate::{
    client::Client,
    exit::Exit,
    flags::{Consent, parse_seconds},
    output,
};

#[derive(Args)]
pub struct Prune {
    /// Drop the games that were played this long ago or earlier, as 12h or 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_age)]
    older_than: u64,
    /// Also drop self-play games that were never saved to a file
    #[arg(long)]
    drop_training_data: bool,
    /// Also drop the results of excluded contributors, so that restoring them cannot bring those back
    #[arg(long)]
    drop_excluded: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Prune {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let also = AlsoPruned {
            training_data: self.drop_training_data,
            excluded: self.drop_excluded,
        };
        let seconds = self.older_than;
        let plan: PruneReport = client.call(request::PlanPrune { seconds, also }).await?;
        if let Some(cause) = &plan.held_back_by {
            output::note(output::one_line(&format!(
                "Games stay, whatever their age, from the start of {cause}."
            )));
        }
        if plan.games + plan.searches > 0 {
            self.consent.ask(&format!(
                "This drops {} for good. Books, totals and verdicts stay. The games can then no longer be viewed or \
                 downloaded, and excluding a contributor no longer changes whether they count.",
                work(&plan)
            ))?;
        }
        let request = request::Prune {
            plan: plan.clone(),
            also,
        };
        let find_outcome = async |client: &mut Client| {
            let pruned_through: u64 = client.call(request::GetLastPruned).await?;
            Ok((pruned_through >= plan.last_entry).then(|| plan.clone()))
        };
        let report = client.change(request, find_outcome).await?;
        output::show(json, &report, |report| {
            if report.freed_bytes == 0 {
                return format!("Dropped {}.", work(report));
            }
            format!(
                "Dropped {}, and freed {}.",
                work(report),
                indicatif::HumanBytes(report.freed_bytes)
            )
        })?;
        Ok(Exit::Done)
    }
}

/// Whoever types 30 for days must not lose all but the last 30 seconds.
fn parse_age(text: &str) -> Result<u64, &'static str> {
    match text.parse::<u64>() {
        Ok(1..) => Err("give it a unit, as in 12h or 30d"),
        _ => parse_seconds(text),
    }
}

fn work(report: &PruneReport) -> String {
    format!(
        "{} and {}",
        counted(report.games, "game"),
        counted(report.searches, "search")
    )
}
