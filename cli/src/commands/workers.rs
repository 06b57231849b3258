//! `worker`: the machines of a cluster, and the sources that this one may build.

use anyhow::Result;
use clap::Subcommand;
use evobook_api::{WorkerList, request};
use evobook_campaigns::numbers::{count, counted};
use serde_json::json;

use super::work::change_sources;
use crate::{
    client::{Client, DataFolder},
    exit::Exit,
    global::Global,
    output::{self, Table, one_line},
};

#[derive(Subcommand)]
pub enum Worker {
    /// Show each machine that is online, and why it is idle
    #[command(after_help = "Example:\n  evobook worker list")]
    List,
    /// Let this machine's worker build engines from these git URLs, also while it runs
    #[command(after_help = "Example:\n  evobook worker allow https://example.org/team/engine")]
    Allow {
        #[arg(value_name = "PREFIX", required = true)]
        sources: Vec<String>,
    },
    /// Take such a permission back
    #[command(after_help = "Example:\n  evobook worker forbid https://example.org/team/engine")]
    Forbid {
        #[arg(value_name = "PREFIX", required = true)]
        sources: Vec<String>,
    },
}

impl Worker {
    pub async fn run(self, global: &Global) -> Result<Exit> {
        let (allowed, forbidden) = match self {
            Worker::List => {
                let ask = async |client: &mut Client| client.call(request::ListWorkers).await;
                let list = Client::with(global, ask).await?;
                output::show(global.json, &list, in_words)?;
                return Ok(Exit::Done);
            }
            Worker::Allow { sources } => (sources, Vec::new()),
            Worker::Forbid { sources } => (Vec::new(), sources),
        };
        let sources = change_sources(global, &DataFolder::new(global)?, &allowed, &forbidden)?;
        output::show(global.json, &json!({ "sources": sources }), |_| {
            if sources.is_empty() {
                return "This machine builds no engine.".into();
            }
            one_line(&format!(
                "This machine builds engines from {}.",
                sources.join(", ")
            ))
        })?;
        Ok(Exit::Done)
    }
}

fn in_words(list: &WorkerList) -> String {
    if list.workers.is_empty() {
        return "No worker is online: `evobook token create NAME` prints the line that starts one."
            .into();
    }
    let mut table = Table::new(&[
        "Contributor",
        "Name",
        "Processor",
        ">Cores",
        "Version",
        "Work",
    ]);
    for worker in &list.workers {
        let work = match &worker.idle_reason {
            Some(reason) => format!("idle: {reason}"),
            None => counted(worker.jobs as u64, "job"),
        };
        table.row([
            worker.contributor.clone(),
            worker.name.clone(),
            worker.cpu.clone(),
            count(worker.cores.into()),
            worker.version.clone(),
            work,
        ]);
    }
    table.to_string()
}
