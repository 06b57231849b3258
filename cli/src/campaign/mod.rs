//! Starting a campaign, lending it cores and following it to its end.

mod commits;
mod engines;
mod follow;
mod games_file;
mod local_worker;
mod programs;
mod publish;
mod resume_file;
mod team;
mod trainer;
mod training;

use std::time::Duration;

use anyhow::{Result, ensure};
pub use commits::find_commit;
pub use engines::{Engines, find_program};
use evobook_api::{CampaignChange, CampaignFilter, request};
use evobook_campaigns::{
    CampaignState, CampaignView, Origin, Spec,
    kinds::{Kind, Plan},
    numbers::counted,
};
pub use follow::{Followed, follow};
pub use games_file::GamesFile;
pub use local_worker::{LocalWorker, all_cores, own_worker, stop_worker};
pub use publish::{publish, publish_if_first};
use resume_file::ResumeFile;
use serde_json::json;

use crate::{
    client::{Client, Unreachable},
    exit::Exit,
    flags::{CampaignFlags, FollowFlags, GameFlags},
    output, report,
};

const START_ATTEMPTS: usize = 40;

/// What is to be done with a campaign once its plan stands.
pub struct Launch<'a> {
    pub flags: &'a CampaignFlags,
    pub json: bool,
    /// A file for its games, besides that of `--pgn`.
    pub out: Option<GamesFile<'a>>,
    pub preset: Option<&'a str>,
    pub usual_priority: i32,
    /// Whether it holds what is its author's own, though it reads no private book.
    pub is_private: bool,
    /// The campaign that it runs again, whose settings hold where no flag is given.
    pub earlier: Option<&'a CampaignView>,
}

impl<'a> Launch<'a> {
    pub fn new(flags: &'a CampaignFlags, json: bool) -> Launch<'a> {
        Launch {
            flags,
            json,
            out: None,
            preset: None,
            usual_priority: 0,
            is_private: false,
            earlier: None,
        }
    }

    pub fn of_games(flags: &'a GameFlags, json: bool) -> Launch<'a> {
        Launch {
            preset: flags.preset.as_deref(),
            ..Launch::new(&flags.campaign, json)
        }
    }

    /// Starts the campaign, or picks up its unfinished self, and follows it.
    pub async fn run(self, engines: Engines<'_>, plan: Plan) -> Result<Exit> {
        let (exit, _) = self.run_for_its_view(engines, plan).await?;
        Ok(exit)
    }

    /// Works like [`run`](Self::run), and also returns the campaign as the command has left it, unless it has detached.
    pub async fn run_for_its_view(
        self,
        engines: Engines<'_>,
        plan: Plan,
    ) -> Result<(Exit, Option<CampaignView>)> {
        engines.check_trust(self.flags.allow_untrusted)?;
        let spec = self.spec(&engines, plan);
        let Engines {
            client,
            names_a_path,
            ..
        } = engines;
        let flags = self.flags;
        if flags.detach {
            return Ok((detach(client, spec, names_a_path, self.json).await?, None));
        }
        ensure!(
            !(client.is_remote() && names_a_path && flags.follow.cores.is_none()),
            "only this machine has the program that you name: lend it cores with --cores N, \
             or name an engine that workers offer"
        );
        let outputs = outputs(&flags.follow, self.out, self.json)?;
        let (resume_file, unfinished) = ResumeFile::take(client, &spec, flags.seed).await?;
        let view = match unfinished {
            Some(view) => pick_up(client, view).await?,
            None => start(client, spec).await?,
        };
        resume_file.mark(view.id)?;
        if client.is_hosted() {
            mention_rivals(client, &view).await?;
        }
        let followed = follow(client, view, &flags.follow, names_a_path).await?;
        let exit = conclude(client, &followed, &outputs, self.json).await;
        if followed.view.state.has_ended() {
            resume_file.remove();
        }
        Ok((exit?, Some(followed.view)))
    }

    /// Follows a campaign whose end is not the command's, and prints nothing of its result.
    pub async fn run_as_step(self, engines: Engines<'_>, plan: Plan) -> Result<Followed> {
        engines.check_trust(self.flags.allow_untrusted)?;
        let spec = self.spec(&engines, plan);
        let Engines {
            client,
            names_a_path,
            ..
        } = engines;
        let follow_flags = &self.flags.follow;
        ensure!(
            !self.flags.detach && follow_flags.pgn.is_none(),
            "this command takes neither --detach nor --pgn: `evobook campaign pgn` writes its games"
        );
        let view = start(client, spec).await?;
        follow(client, view, follow_flags, names_a_path).await
    }

    fn spec(&self, engines: &Engines, plan: Plan) -> Spec {
        let usual = match self.earlier {
            Some(earlier) => earlier.spec.clone(),
            None => Spec {
                priority: self.usual_priority,
                origin: engines.origin.clone(),
                ..Spec::new(plan.clone(), 0)
            },
        };
        let flags = self.flags;
        Spec {
            name: flags.name.clone().unwrap_or(usual.name),
            notes: flags.notes.clone().unwrap_or(usual.notes),
            priority: flags.priority.unwrap_or(usual.priority),
            share: flags.share.unwrap_or(usual.share),
            seed: flags.seed.unwrap_or_else(new_seed),
            allow_untrusted: flags.allow_untrusted || usual.allow_untrusted,
            webhook: flags.webhook.clone(),
            private: self.is_private || usual.private,
            origin: usual.origin.map(|origin| Origin {
                preset: self.preset.map_or(origin.preset, str::to_owned),
                ..origin
            }),
            is_strict: true,
            rerun_of: usual.rerun_of,
            plan,
        }
    }
}

/// Small enough to type again, and to survive JSON readers that have only floats.
pub fn new_seed() -> u64 {
    uuid::Uuid::new_v4().as_fields().0.into()
}

/// The files that a campaign's games go to, checked before any is played.
pub fn outputs<'a>(
    flags: &'a FollowFlags,
    out: Option<GamesFile<'a>>,
    json: bool,
) -> Result<Vec<GamesFile<'a>>> {
    let files: Vec<_> = flags
        .pgn
        .as_deref()
        .map(|path| GamesFile { path, data: None })
        .into_iter()
        .chain(out)
        .collect();
    for file in &files {
        ensure!(
            !(json && file.path == "-"),
            "the games and --json cannot both go to stdout"
        );
        file.check()?;
    }
    Ok(files)
}

/// Saves the games and prints the result.
pub async fn conclude(
    client: &mut Client,
    followed: &Followed,
    outputs: &[GamesFile<'_>],
    json: bool,
) -> Result<Exit> {
    let view = &followed.view;
    if let (CampaignState::Failed, Some(failure)) = (view.state, &view.failure) {
        output::error(format!("campaign {} failed: {failure}", view.id));
    }
    if view.state == CampaignState::Failed && view.games == 0 && !json {
        return Ok(Exit::Error);
    }
    if !outputs.iter().any(|file| file.path == "-") {
        report::campaign::show(client, view, json).await?;
    }
    let stages: Vec<_> = view.previous.into_iter().chain([view.id]).collect();
    for file in outputs
        .iter()
        .filter(|_| view.games > 0 || view.state == CampaignState::Finished)
    {
        warn_if_pruned(client, view.id).await?;
        file.save(client, &stages).await.map_err(|error| {
            error.context(format!(
                "the games are kept, and `evobook campaign {} {}` writes them",
                if file.data.is_some() { "export" } else { "pgn" },
                view.id
            ))
        })?;
        output::note(format!("Saved the games to {}", file.path.display()));
    }
    Ok(followed.exit())
}

pub async fn warn_if_pruned(client: &mut Client, id: evobook_campaigns::CampaignId) -> Result<()> {
    if client.call(request::IsPruned(id)).await? {
        output::warn(format!("the older games of campaign {id} have been pruned"));
    }
    Ok(())
}

pub fn require_a_coordinator_to_detach_from(client: &Client) -> Result<()> {
    ensure!(
        client.is_resident(),
        "--detach needs a running coordinator: start `evobook serve` first, or give --server URL"
    );
    Ok(())
}

async fn detach(client: &mut Client, spec: Spec, names_a_path: bool, json: bool) -> Result<Exit> {
    ensure!(
        !spec.plan.traits().needs_follower,
        "the command itself does a part of the work of `{}`, so it must keep running: leave out --detach",
        spec.plan.name()
    );
    require_a_coordinator_to_detach_from(client)?;
    ensure!(
        !(client.is_remote() && names_a_path),
        "only this machine has the program that you name: give --cores N in place of --detach, \
         or name an engine that workers offer"
    );
    let CampaignView { id, notices, .. } = start(client, spec).await?;
    notices.iter().for_each(output::note);
    if names_a_path {
        output::note(format!(
            "It needs a worker that has your program: `evobook campaign wait {id}` lends one."
        ));
    }
    output::show(json, &json!({ "id": id }), |_| id.to_string())?;
    Ok(Exit::Done)
}

/// A coordinator may change hands under the call, so a lost answer is looked for before each retry.
async fn start(client: &mut Client, spec: Spec) -> Result<CampaignView> {
    let request = request::StartCampaign(Box::new(spec.clone()));
    let is_ours = |view: &CampaignView| {
        !view.state.has_ended() && (view.spec.seed, &view.spec.plan) == (spec.seed, &spec.plan)
    };
    for _ in 1..START_ATTEMPTS {
        match client.call_once(request.clone()).await {
            Err(error) if error.is::<Unreachable>() => {
                client.idle(Duration::from_millis(50)).await?
            }
            answer => return answer,
        }
        let campaigns = client.campaigns(CampaignFilter::unfinished()).await?;
        if let Some(view) = campaigns.into_iter().find(is_ours) {
            return Ok(view);
        }
    }
    client.call_once(request).await
}

async fn pick_up(client: &mut Client, view: CampaignView) -> Result<CampaignView> {
    let games = counted(view.games, "game");
    output::note(format!(
        "Picking up unfinished campaign {}, which has the same plan and {games}.",
        view.id
    ));
    if view.state == CampaignState::Paused {
        return client
            .call(request::ChangeCampaign(view.id, CampaignChange::Resume))
            .await;
    }
    Ok(view)
}

async fn mention_rivals(client: &mut Client, ours: &CampaignView) -> Result<()> {
    let campaigns = client.campaigns(CampaignFilter::unfinished()).await?;
    let is_rival = |view: &&CampaignView| {
        view.id != ours.id
            && !ours.children.contains(&view.id)
            && matches!(
                view.state,
                CampaignState::Running | CampaignState::Preflight
            )
    };
    for CampaignView { id, name, .. } in campaigns.iter().filter(is_rival) {
        output::note(format!(
            "Campaign {id} ({name}) is unfinished and shares the cores: `evobook campaign stop {id}` ends it."
        ));
    }
    Ok(())
}
