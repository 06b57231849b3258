//! What each command does.

mod admin;
mod book;
mod campaigns;
mod definition;
mod doctor;
mod engines;
mod files;
mod init;
mod kinds;
mod login;
mod prune;
mod rerun;
mod saved;
mod serve;
mod stats;
mod uci;
mod work;
mod workers;

use anyhow::Result;
use clap::FromArgMatches;
use definition::{Cli, Command};
pub use definition::{definition, parse};
use tracing::Level;

use crate::{
    client::{Client, DataFolder},
    exit::Exit,
    output,
};

pub async fn run(Cli { command, global }: Cli) -> Result<Exit> {
    match &command {
        Command::Serve(serve) => output::start_logging(Level::INFO, serve.logs_json()),
        _ => output::start_logging(Level::WARN, false),
    }
    let (global, json) = (&global, global.json);
    let command = if let Command::Run(run) = &command {
        Cli::from_arg_matches(&run.arguments(definition())?)?.command
    } else {
        command
    };
    let needs_data = matches!(
        command,
        Command::Backup { .. } | Command::Check { .. } | Command::Prune(_)
    );
    if needs_data && global.server.as_ref().is_none_or(String::is_empty) {
        DataFolder::new(global)?.require_data()?;
    }
    match command {
        Command::Start(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Book(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Campaign(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Init(command) => command.run(global, &definition()).await,
        Command::Engine(command) => {
            Client::with(global, async |client| {
                command.run(client, json, &definition()).await
            })
            .await
        }
        Command::File(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Doctor(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Token(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Login => Client::with(global, async |client| login::run(client, json).await).await,
        Command::Contributor(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Check { repair } => admin::check(global, repair).await,
        Command::Prune(command) => {
            Client::with(global, async |client| command.run(client, json).await).await
        }
        Command::Backup { file } => {
            Client::with(global, async |client| {
                admin::backup(client, &file, json).await
            })
            .await
        }
        Command::Restore(command) => command.run(global),
        Command::Serve(command) => command.run(global).await,
        Command::Work(command) => command.run(global).await,
        Command::Worker(command) => command.run(global).await,
        Command::Stats(command) => command.run(json),
        Command::Uci(command) => command.run(global).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "evobook", &mut script);
            output::print(&String::from_utf8(script)?)?;
            Ok(Exit::Done)
        }
        Command::Run(_) => unreachable!("a campaign file cannot name `run`"),
    }
}
