use std::{
    num::NonZero,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::{Args, Subcommand};
use evobook_api::{CampaignChange, CampaignFilter, CampaignList, Download, request};
use evobook_campaigns::{
    CampaignId, CampaignState, CampaignView, engine_text::parse_count, kinds::Kind,
};

use super::rerun::Rerun;
use crate::{
    campaign::{self, GamesFile},
    client::Client,
    exit::Exit,
    flags::{DataFlags, FollowFlags},
    output::{self, files::Readers},
    report,
};

#[derive(Subcommand)]
pub enum Campaign {
    /// List campaigns, newest first
    #[command(after_help = "Example:\n  evobook campaign list --branch my-branch")]
    List(List),
    /// Show a campaign's results as they stand
    #[command(after_help = "Example:\n  evobook campaign show 3 --json")]
    Show(Which),
    /// Follow a campaign to its end, with the exit status of the command that started it
    #[command(after_help = "Example:\n  evobook campaign wait 3 --cores 4")]
    Wait(Follow),
    /// Hand out no more of its work until it is resumed
    #[command(after_help = "Example:\n  evobook campaign pause 3")]
    Pause(Which),
    /// Let a paused campaign go on; without a running coordinator, or with --cores, also follow it
    #[command(after_help = "Example:\n  evobook campaign resume 3")]
    Resume(Follow),
    /// End a campaign; its games are kept
    #[command(after_help = "Example:\n  evobook campaign stop 3")]
    Stop(Which),
    /// Write a campaign's games to stdout
    #[command(after_help = "Example:\n  evobook campaign pgn 3 > games.pgn")]
    Pgn(Which),
    /// Write a campaign's games as training data
    #[command(after_help = "Example:\n  evobook campaign export 3 --format bullet --out data.bin")]
    Export {
        #[command(flatten)]
        which: Which,
        /// A name that ends in .zst is compressed
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        data: DataFlags,
    },
    /// Save the best network of a `train`
    #[command(after_help = "Example:\n  evobook campaign network 3 --out best.nnue")]
    Network {
        id: CampaignId,
        /// For the engine's EvalFile option
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Start a campaign again with the same engines, changed by any flags; a preset replaces its settings
    #[command(after_help = "Example:\n  evobook campaign rerun 3 --preset ltc")]
    Rerun(Box<Rerun>),
    /// Play more games in an ended match or test, and follow it
    #[command(after_help = "Example:\n  evobook campaign extend 3 --games 2000")]
    Extend {
        #[command(flatten)]
        follow: Follow,
        /// An undecided test ends sooner if it reaches a bound
        #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
        games: u64,
        /// Return at once; needs a running coordinator
        #[arg(long)]
        detach: bool,
    },
    /// Take one contributor's games out of this campaign alone, and have others play them again
    #[command(after_help = "Example:\n  evobook campaign purge 3 --contributor ann")]
    Purge {
        #[command(flatten)]
        which: Which,
        #[arg(long, value_name = "NAME")]
        contributor: String,
    },
    /// Let a submitter's campaign begin
    #[command(after_help = "Example:\n  evobook campaign approve 3")]
    Approve { id: CampaignId },
    /// Change a campaign's priority; workers serve the highest first
    #[command(after_help = "Example:\n  evobook campaign priority 3 10")]
    Priority {
        id: CampaignId,
        #[arg(allow_negative_numbers = true)]
        priority: i32,
    },
}

#[derive(Args)]
pub struct List {
    /// Only those of this engine
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
    /// Only those in which this branch plays
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only those in which a commit plays whose id begins like this
    #[arg(long, value_name = "ID")]
    commit: Option<String>,
    /// Only those that this contributor started
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only those of this kind, as test or evolve
    #[arg(long)]
    kind: Option<String>,
    /// Only those that are unfinished, preflight, running, paused, finished, stopped or failed
    #[arg(long)]
    state: Option<String>,
    /// Only those that were started from this date on, as 2026-05-31
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only the latest N
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
}

#[derive(Args)]
pub struct Which {
    /// [default: your own latest campaign]
    id: Option<CampaignId>,
}

#[derive(Args)]
pub struct Follow {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    flags: FollowFlags,
}

impl Campaign {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        match self {
            Campaign::List(list) => list.run(client, json).await?,
            Campaign::Rerun(rerun) => return rerun.run(client, json).await,
            Campaign::Extend {
                follow,
                games,
                detach,
            } => return follow.extend(client, json, games, detach).await,
            Campaign::Purge { which, contributor } => {
                let id = which.view(client).await?.id;
                let view = client
                    .call(request::PurgeCampaign { id, contributor })
                    .await?;
                report::campaign::show(client, &view, json).await?;
                if !view.state.has_ended() {
                    output::note(format!(
                        "Others play those games again: `evobook campaign wait {id}` follows it."
                    ));
                }
            }
            Campaign::Approve { id } => {
                Which { id: Some(id) }
                    .change(client, CampaignChange::Approve, json)
                    .await?
            }
            Campaign::Priority { id, priority } => {
                Which { id: Some(id) }
                    .change(client, CampaignChange::Priority(priority), json)
                    .await?
            }
            Campaign::Export { which, out, data } => {
                let id = which.view(client).await?.id;
                let file = GamesFile {
                    path: &out,
                    data: data.data()?,
                };
                campaign::outputs(&FollowFlags::default(), Some(file), json)?;
                campaign::warn_if_pruned(client, id).await?;
                file.save(client, &[id]).await?;
                if out != Path::new("-") {
                    output::show(json, &serde_json::json!({ "id": id, "file": out }), |_| {
                        format!("Wrote {}.", out.display())
                    })?;
                }
            }
            Campaign::Network { id, out } => {
                client
                    .save(&[Download::Network(id)], &out, Readers::Anyone)
                    .await?;
                if out != Path::new("-") {
                    output::show(json, &serde_json::json!({ "id": id, "file": out }), |_| {
                        format!("Wrote {}.", out.display())
                    })?;
                }
            }
            Campaign::Show(which) => {
                let view = which.view(client).await?;
                let waiting = view
                    .waiting
                    .iter()
                    .map(|reason| format!("Waiting: {reason}"));
                let failure = view
                    .failure
                    .iter()
                    .map(|failure| format!("It failed: {failure}"));
                let about = [view.name.clone(), view.spec.notes.clone()]
                    .into_iter()
                    .chain(view.notices.clone());
                for line in about
                    .chain(waiting)
                    .chain(failure)
                    .filter(|line| !json && !line.is_empty())
                {
                    output::print(&output::lines(&line))?;
                }
                report::campaign::show(client, &view, json).await?;
            }
            Campaign::Wait(follow) => return follow.run(client, json, !client.is_resident()).await,
            Campaign::Resume(follow)
                if !client.is_resident()
                    || follow
                        .which
                        .view(client)
                        .await?
                        .spec
                        .plan
                        .traits()
                        .needs_follower
                    || follow.flags.cores.is_some()
                    || follow.flags.pgn.is_some() =>
            {
                return follow.run(client, json, true).await;
            }
            Campaign::Resume(follow) => {
                follow
                    .which
                    .change(client, CampaignChange::Resume, json)
                    .await?
            }
            Campaign::Pause(which) => which.change(client, CampaignChange::Pause, json).await?,
            Campaign::Stop(which) => which.change(client, CampaignChange::Stop, json).await?,
            Campaign::Pgn(which) => {
                let id = which.view(client).await?.id;
                campaign::warn_if_pruned(client, id).await?;
                let games = Download::Games(id);
                client
                    .save(&[games], Path::new("-"), Readers::Anyone)
                    .await?;
            }
        }
        Ok(Exit::Done)
    }
}

impl List {
    async fn run(self, client: &mut Client, json: bool) -> Result<()> {
        let filter = CampaignFilter {
            engine: self.engine.unwrap_or_default(),
            branch: self.branch.unwrap_or_default(),
            commit: self.commit.unwrap_or_default(),
            author: self.author.unwrap_or_default(),
            kind: self.kind.unwrap_or_default(),
            state: self.state.unwrap_or_default(),
            since: self.since.unwrap_or_default(),
            ..CampaignFilter::default()
        };
        let is_filtered = filter != CampaignFilter::default();
        let most = self.limit.map_or(usize::MAX, NonZero::get);
        let list = CampaignList {
            campaigns: client.latest_campaigns(filter, most).await?,
            next: None,
        };
        output::show(json, &list, |list| {
            if is_filtered && list.campaigns.is_empty() {
                "No campaign matches.".into()
            } else {
                report::campaign::list(list)
            }
        })
    }
}

impl Which {
    async fn view(&self, client: &mut Client) -> Result<CampaignView> {
        client.call(request::GetCampaign(self.id)).await
    }

    async fn change(&self, client: &mut Client, change: CampaignChange, json: bool) -> Result<()> {
        let id = self.view(client).await?.id;
        let view: CampaignView = client.call(request::ChangeCampaign(id, change)).await?;
        output::show(json, &view, |view| match change {
            CampaignChange::Resume => format!(
                "Campaign {id} goes on. `evobook campaign wait {id}` follows it, and offers any programs of yours that it needs."
            ),
            CampaignChange::Approve => format!("Campaign {id} is approved."),
            CampaignChange::Priority(priority) => format!("Campaign {id} has priority {priority}."),
            CampaignChange::Pause | CampaignChange::Stop => report::campaign::headline(view),
        })
    }
}

impl Follow {
    async fn extend(
        mut self,
        client: &mut Client,
        json: bool,
        games: u64,
        detach: bool,
    ) -> Result<Exit> {
        if detach {
            campaign::require_a_coordinator_to_detach_from(client)?;
        }
        campaign::outputs(&self.flags, None, json)?;
        let id = self.which.view(client).await?.id;
        // The request must not be repeated, since each call adds games.
        let view = client
            .call_once(request::ExtendCampaign { id, games })
            .await?;
        if detach {
            report::campaign::show(client, &view, json).await?;
            return Ok(Exit::Done);
        }
        self.which.id = Some(id);
        self.run(client, json, false).await
    }

    async fn run(self, client: &mut Client, json: bool, resumes: bool) -> Result<Exit> {
        let outputs = campaign::outputs(&self.flags, None, json)?;
        let mut view = self.which.view(client).await?;
        if resumes && view.state == CampaignState::Paused {
            view = client
                .call(request::ChangeCampaign(view.id, CampaignChange::Resume))
                .await?;
        }
        let followed = campaign::follow(client, view, &self.flags, true).await?;
        campaign::conclude(client, &followed, &outputs, json).await
    }
}
