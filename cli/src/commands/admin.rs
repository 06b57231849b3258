//! The operator's commands: tokens, contributors, `check`, `backup` and `restore`.

use std::{
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use evobook_api::{
    CheckReport, ContributorChange, ContributorList, Download, Role, TokenList, TokenView, Trust,
    join_line, request,
};
use evobook_book_store::StoreError;
use evobook_campaigns::numbers::{count, counted, duration};
use evobook_coordinator::StartError;

use crate::{
    client::{Client, DataFolder},
    exit::Exit,
    global::Global,
    output::{
        self, Table,
        files::{self, Readers},
    },
    report::ago,
};

#[derive(Subcommand)]
pub enum Token {
    /// Create a token and print it, this once, with the line that a volunteer pastes
    #[command(after_help = "Example:\n  evobook token create ann")]
    Create {
        /// The contributor that it belongs to; a name is given only once
        name: String,
        #[arg(long, default_value = "worker")]
        role: RoleName,
    },
    /// Give the same holder a new token, with all that the name owns, and end the old one
    #[command(after_help = "Example:\n  evobook token replace ann")]
    Replace {
        name: String,
        /// Its role [default: that of the old token, unless it has been revoked]
        #[arg(long)]
        role: Option<RoleName>,
    },
    /// List tokens, without their secrets
    #[command(after_help = "Example:\n  evobook token list")]
    List,
    /// End a token at once; its results stay, and nobody else gets its name
    #[command(after_help = "Example:\n  evobook token revoke ann")]
    Revoke { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RoleName {
    /// Contributes CPU
    Worker,
    /// Also submits tests, which wait for an author's approval
    Submitter,
    /// Also starts campaigns, and approves them
    Author,
    /// May do everything
    Admin,
}

#[derive(Subcommand)]
pub enum Contributor {
    /// Show credit and standing
    #[command(after_help = "Example:\n  evobook contributor list")]
    List {
        /// Show only this one, with the changes of its standing
        name: Option<String>,
    },
    /// Stop auditing a contributor, and give it work that cannot be audited
    #[command(after_help = "Example:\n  evobook contributor trust ann")]
    Trust { name: String },
    /// Audit a contributor again
    #[command(after_help = "Example:\n  evobook contributor distrust ann")]
    Distrust { name: String },
    /// Take all that a contributor sent out of every book and campaign
    #[command(after_help = "Example:\n  evobook contributor exclude ann")]
    Exclude { name: String },
    /// Undo an exclusion or a quarantine
    #[command(after_help = "Example:\n  evobook contributor restore ann")]
    Restore { name: String },
}

#[derive(Args)]
pub struct Restore {
    /// A file that `backup` wrote, or - for stdin
    file: PathBuf,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Role {
        match name {
            RoleName::Worker => Role::Worker,
            RoleName::Submitter => Role::Submitter,
            RoleName::Author => Role::Author,
            RoleName::Admin => Role::Admin,
        }
    }
}

impl Token {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        // A new token's answer cannot be had a second time.
        client.hold_coordinator().await?;
        let sources = client.call(request::GetCluster).await?.sources;
        match self {
            Token::Create { name, role } => {
                let role = role.into();
                let view = client.call(request::CreateToken { name, role }).await?;
                show_new_token(client, view, &sources, json)?;
            }
            Token::Replace { name, role } => {
                let role = role.map(Role::from);
                let view = client.call(request::ReplaceToken { name, role }).await?;
                show_new_token(client, view, &sources, json)?;
            }
            Token::List => output::show(json, &client.call(request::ListTokens).await?, tokens)?,
            Token::Revoke { name } => {
                let find_outcome = async |client: &mut Client| {
                    let left: TokenList = client.call(request::ListTokens).await?;
                    let is_gone = left.tokens.iter().all(|token| token.name != name);
                    Ok(is_gone.then_some(left))
                };
                let request = request::RevokeToken(name.clone());
                let remaining = client.change(request, find_outcome).await?;
                output::show(json, &remaining, |_| {
                    format!("Revoked the token of {}.", output::one_line(&name))
                })?;
            }
        }
        Ok(Exit::Done)
    }
}

impl Contributor {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let (name, change) = match self {
            Contributor::List { name } => (name, None),
            Contributor::Trust { name } => (Some(name), Some(ContributorChange::Trust)),
            Contributor::Distrust { name } => (Some(name), Some(ContributorChange::Distrust)),
            Contributor::Exclude { name } => (Some(name), Some(ContributorChange::Exclude)),
            Contributor::Restore { name } => (Some(name), Some(ContributorChange::Restore)),
        };
        let is_lookup = change.is_none();
        let mut list = match (&name, change) {
            (Some(name), Some(change)) => change_standing(client, name, change).await?,
            _ => client.call(request::ListContributors).await?,
        };
        let mut log = String::new();
        if let Some(name) = name.filter(|_| is_lookup || !json) {
            list.contributors
                .retain(|contributor| contributor.name == name);
            let found = list
                .contributors
                .first()
                .with_context(|| format!("there is no contributor {name:?}"))?;
            for change in &found.log {
                log += &format!(
                    "\n{}: {}, {}",
                    ago(change.at),
                    word(change.standing),
                    output::one_line(&change.reason)
                );
            }
        }
        output::show(json, &list, |list| contributors(list) + &log)?;
        Ok(Exit::Done)
    }
}

async fn change_standing(
    client: &mut Client,
    name: &str,
    change: ContributorChange,
) -> Result<ContributorList> {
    let find_outcome = async |client: &mut Client| {
        let list: ContributorList = client.call(request::ListContributors).await?;
        let found = list.contributors.iter().find(|found| found.name == name);
        let is_made = found.is_some_and(|found| match change {
            ContributorChange::Trust => found.standing == Trust::Trusted,
            ContributorChange::Distrust => found.standing != Trust::Trusted,
            ContributorChange::Exclude => found.standing == Trust::Excluded,
            ContributorChange::Restore => !found.standing.is_excluded(),
        });
        Ok(is_made.then_some(list))
    };
    let pruned_through: u64 = client.call(request::GetLastPruned).await?;
    let request = request::ChangeContributor(name.to_owned(), change);
    let list = client.change(request, find_outcome).await?;
    let recounts = matches!(
        change,
        ContributorChange::Exclude | ContributorChange::Restore
    );
    if recounts && pruned_through > 0 {
        output::warn(
            "games that have been pruned count as they did then: this changes only later ones",
        );
    }
    Ok(list)
}

pub async fn check(global: &Global, repairs: bool) -> Result<Exit> {
    let ask = async |client: &mut Client| {
        if repairs {
            client.call(request::Repair).await
        } else {
            client.call(request::Check).await
        }
    };
    let checked = Client::with(global, ask).await;
    // Damage can keep a coordinator from starting at all.
    let report: CheckReport =
        checked.or_else(|error| match (error.downcast_ref(), error.downcast_ref()) {
            (Some(StartError::Store(StoreError::Damaged(damage))), _)
            | (_, Some(StoreError::Damaged(damage))) => Ok(CheckReport {
                ok: false,
                entries: 0,
                games: 0,
                damage: vec![damage.clone()],
            }),
            _ => Err(error),
        })?;
    output::show(global.json, &report, |report| {
        let read = format!(
            "{} in {}",
            counted(report.games, "game"),
            counted(report.entries, "ledger record")
        );
        let damage: String = report
            .damage
            .iter()
            .map(|damage| format!("\n- {}", output::one_line(damage)))
            .collect();
        if report.ok {
            format!("No damage: books and campaigns agree with the {read}.")
        } else {
            format!("Read {read}, and found damage:{damage}")
        }
    })?;
    Ok(if report.ok { Exit::Done } else { Exit::Failed })
}

pub async fn backup(client: &mut Client, file: &Path, json: bool) -> Result<Exit> {
    let saved = client
        .save(&[Download::Backup], file, Readers::Owner)
        .await?;
    if file != "-" {
        let said = format!(
            "Saved everything to {} ({}).",
            file.display(),
            indicatif::HumanBytes(saved.bytes)
        );
        output::show(json, &saved, |_| said)?;
    }
    Ok(Exit::Done)
}

impl Restore {
    pub fn run(self, global: &Global) -> Result<Exit> {
        ensure!(
            global.server.is_none(),
            "restore works on a data folder, not through --server: run it on that machine"
        );
        let input: Box<dyn Read> = if self.file == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(files::open(&self.file)?)
        };
        let folder = DataFolder::new(global)?;
        let store = folder.open_store()?;
        let store = store.context(
            "a coordinator is using this data: stop it, or restore into a new folder with --data",
        )?;
        let report = evobook_coordinator::restore(store, BufReader::new(input))
            .with_context(|| format!("cannot restore {}", self.file.display()))?;
        output::show(global.json, &report, |_| {
            format!("Restored {}.", self.file.display())
        })?;
        Ok(Exit::Done)
    }
}

/// Only the token goes to stdout, where a script takes it.
fn show_new_token(
    client: &Client,
    mut view: TokenView,
    sources: &[String],
    json: bool,
) -> Result<()> {
    let url = if client.is_resident() {
        client.page("")
    } else {
        "URL".into()
    };
    let token = view.token.clone().unwrap_or_default();
    let line = join_line(url.trim_end_matches('/'), ["--token", &token], sources);
    view.join = Some(line.clone());
    output::show(json, &view, |_| output::one_line(&token))?;
    if !json {
        output::note(format!(
            "It is shown only this once. To contribute, its holder pastes:\n{line}"
        ));
        if url.starts_with("https:") {
            output::note(
                "If you made the certificate yourself, send that too. Its holder adds --ca FILE, or sets EVOBOOK_CA.",
            );
        }
        if view.role > Role::Worker {
            output::note(
                "For other commands, its holder sets EVOBOOK_SERVER to that address and EVOBOOK_TOKEN to the token.",
            );
        }
    }
    Ok(())
}

fn tokens(list: &TokenList) -> String {
    let mut table = Table::new(&["Name", "Role", "Created"]);
    for token in list.tokens.iter() {
        table.row([token.name.clone(), word(token.role), ago(token.created_at)]);
    }
    if list.tokens.is_empty() {
        "There is no token yet: `evobook token create NAME` makes one.".into()
    } else {
        table.to_string()
    }
}

fn contributors(list: &ContributorList) -> String {
    let mut table = Table::new(&[
        "Contributor",
        "Standing",
        ">Games",
        ">Searches",
        ">Core time",
        ">Cores now",
        "Audited jobs",
    ]);
    for each in &list.contributors {
        let audits = [
            (each.audits_passed, "passed"),
            (each.audits_failed, "failed"),
            (each.audits_pending, "pending"),
        ];
        let audits = audits
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, how)| format!("{} {how}", count(*number)));
        table.row([
            each.name.clone(),
            word(each.standing),
            count(each.games),
            count(each.searches),
            duration(each.core_seconds),
            count(each.cores),
            audits.collect::<Vec<_>>().join(", "),
        ]);
    }
    if list.contributors.is_empty() {
        "Nobody has contributed yet.".into()
    } else {
        table.to_string()
    }
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
