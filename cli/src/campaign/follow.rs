use std::io::IsTerminal;
use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use anyhow::Result;
use evobook_api::{BookProgress, CampaignChange, PositionQuery, request};
use evobook_campaigns::{
    CampaignState, CampaignView,
    kinds::{Kind, KindResults, Plan},
    stats::Verdict,
};
use evobook_game::notation;

use super::{local_worker::LocalWorker, trainer::Trainer};
use crate::{
    client::{Client, Unreachable},
    exit::Exit,
    flags::FollowFlags,
    interrupts::Interrupts,
    output::{self, Progress},
    report,
};

/// Workers take a moment to connect, so a shorter wait for one is no news.
const WAIT_WORTH_TELLING: Duration = Duration::from_secs(2);
const BOOK_PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// A campaign as it stood when the command left it; of a chained test, the last stage reached.
pub struct Followed {
    pub view: CampaignView,
}

struct Follower<'a> {
    client: &'a mut Client,
    local_worker: LocalWorker,
    trainer: Trainer,
    view: CampaignView,
    told: HashSet<String>,
    progress: Progress,
}

/// Follows until the campaign ends or the user interrupts.
pub async fn follow(
    client: &mut Client,
    view: CampaignView,
    flags: &FollowFlags,
    names_a_path: bool,
) -> Result<Followed> {
    let mut interrupts = Interrupts::listen()?;
    let local_worker = LocalWorker::new(client, &view.spec.plan, flags, names_a_path);
    let mut follower = Follower {
        client,
        local_worker,
        trainer: Trainer::default(),
        view,
        told: HashSet::new(),
        progress: Progress::start(),
    };
    follower.introduce().await;
    let ended = tokio::select! {
        ended = follower.watch() => Some(ended),
        _ = interrupts.next() => None,
    };
    interrupts.end_process_at_next();
    let left = match ended {
        Some(ended) => ended,
        None => follower.leave().await,
    };
    follower.local_worker.stop().await;
    left.map(|()| Followed {
        view: follower.view,
    })
}

impl Followed {
    fn is_open_bisection(&self) -> bool {
        matches!((&self.view.spec.plan, &self.view.results), (Plan::Regression(plan), KindResults::Regression(results)) if plan.bisects && !results.decided)
    }

    pub fn exit(&self) -> Exit {
        match (self.view.state, self.view.verdict()) {
            (CampaignState::Failed, _) => Exit::Error,
            (_, Some(verdict)) => match verdict {
                Verdict::Pass => Exit::Done,
                Verdict::Fail => Exit::Failed,
                Verdict::Undecided => Exit::Undecided,
            },
            (CampaignState::Finished, _) if self.is_open_bisection() => Exit::Undecided,
            (CampaignState::Finished | CampaignState::Stopped, _) => Exit::Done,
            (CampaignState::Preflight | CampaignState::Running | CampaignState::Paused, _) => {
                Exit::Error
            }
        }
    }
}

impl Follower<'_> {
    async fn introduce(&mut self) {
        let CampaignView {
            id,
            name,
            spec,
            state,
            ..
        } = &self.view;
        if state.has_ended() {
            return;
        }
        let page = match spec.plan.book() {
            Some(book) if spec.plan.learns() => format!("book?book={}", book.name),
            _ => format!("campaigns/{id}"),
        };
        let mut place = self.client.page(&page);
        let needs_a_login =
            spec.private || !self.client.is_remote() && self.client.folder().is_private();
        // A log has other readers than the campaign's author.
        if needs_a_login
            && std::io::stderr().is_terminal()
            && let Ok(way_in) = self.client.way_in(&page).await
        {
            place = format!("{}\n{}", way_in.url, way_in.terms());
        }
        output::note(format!("Campaign {id}: {name}\nWatch it at {place}"));
    }

    async fn watch(&mut self) -> Result<()> {
        let began = Instant::now();
        // A reopened stage has had its next stage already, whose result is old.
        let is_reopened = self.view.next.is_some() && !self.view.state.has_ended();
        let mut served_at = began;
        let mut measured_at = began;
        let mut book = None;
        loop {
            for notice in self.view.notices.clone() {
                self.tell_once(notice);
            }
            match self.view.next.filter(|_| !is_reopened) {
                Some(next) => {
                    output::note(report::campaign::in_full(self.client, &self.view).await?);
                    self.view = self.client.call(request::GetCampaign(Some(next))).await?;
                    self.introduce().await;
                    continue;
                }
                None if self.view.state.has_ended() => return Ok(()),
                None => self.local_worker.tend(self.client).await?,
            }
            if let Some(loss) = self.local_worker.take_loss() {
                // Where the coordinator is there to stay, another worker may have the program.
                if !self.client.is_resident() {
                    self.leave().await?;
                    anyhow::bail!(loss);
                }
                output::warn(loss);
            }
            let step = match self
                .trainer
                .tend(self.client, &mut self.view, self.local_worker.cores())
                .await
            {
                Err(error) if error.is::<Unreachable>() => None,
                step => step?,
            };
            match &self.view.waiting {
                Some(reason) if served_at.elapsed() > WAIT_WORTH_TELLING => {
                    let hint = if self.local_worker.is_lending() || self.view.awaits_approval {
                        ""
                    } else {
                        " (--cores N lends this machine's)"
                    };
                    self.tell_once(format!("Waiting: {reason}{hint}"));
                }
                Some(_) => {}
                None => served_at = Instant::now(),
            }
            if self.view.state == CampaignState::Paused {
                self.tell_once(format!(
                    "It is paused: `evobook campaign resume {}` carries on.",
                    self.view.id
                ));
            }
            if measured_at.elapsed() > BOOK_PROGRESS_INTERVAL {
                book = self.book_progress().await;
                measured_at = Instant::now();
            }
            let own = || {
                (
                    self.view.progress,
                    report::campaign::progress(&self.view, book.as_ref()),
                )
            };
            let (done, text) = step.unwrap_or_else(own);
            self.progress.set(done, &text);
            // Short campaigns end without delay, and long ones cost the coordinator little.
            let pause =
                (began.elapsed() / 20).clamp(Duration::from_millis(20), Duration::from_millis(500));
            self.client.idle(pause).await?;
            self.refresh().await?;
        }
    }

    /// The progress of the book that the campaign grows, or `None` if it grows none.
    /// A fault is left for the next call to report.
    async fn book_progress(&mut self) -> Option<BookProgress> {
        let used = self.view.spec.plan.book()?;
        let fen = notation::fen(&used.grows_from?.position().ok()?);
        let query = PositionQuery {
            book: used.name.to_owned(),
            fen,
            ..PositionQuery::default()
        };
        self.client.call(request::GetProgress(query)).await.ok()
    }

    async fn refresh(&mut self) -> Result<()> {
        let was_hosted = self.client.is_hosted();
        loop {
            match self
                .client
                .call(request::GetCampaign(Some(self.view.id)))
                .await
            {
                Err(error) if error.is::<Unreachable>() => {
                    self.tell_once(format!("Trying again: {error}"));
                    self.client.idle(Duration::from_secs(1)).await?;
                }
                Err(error) if error.to_string().contains("there is no campaign") => anyhow::bail!(
                    "campaign {} can no longer be seen. A campaign is stopped and hidden when a book that it reads becomes private, and what it has added to a book of yours stays",
                    self.view.id
                ),
                answer => break self.view = answer?,
            }
        }
        if self.client.is_hosted() && !was_hosted {
            output::note(format!(
                "The coordinator has ended; this command carries on, at {}",
                self.client.page("")
            ));
        }
        Ok(())
    }

    /// A campaign is left running only where somebody else will go on with it.
    async fn leave(&mut self) -> Result<()> {
        let is_stranded = !self.client.is_resident()
            || self.view.spec.plan.traits().needs_follower
            || self.local_worker.offers_programs()
            || self.local_worker.is_lending()
                && self.client.call(request::GetCluster).await?.workers <= 1;
        self.local_worker.stop().await;
        let id = self.view.id;
        self.view = self.client.call(request::GetCampaign(Some(id))).await?;
        if self.view.state.has_ended() {
            return Ok(());
        }
        if !is_stranded {
            output::note(format!(
                "Campaign {id} goes on: `evobook campaign wait {id}` follows it again, and `evobook campaign stop {id}` ends it."
            ));
        } else if self.view.spec.plan.learns() {
            self.view = self
                .client
                .call(request::ChangeCampaign(id, CampaignChange::Stop))
                .await?;
        } else {
            if self.view.state != CampaignState::Paused {
                self.view = self
                    .client
                    .call(request::ChangeCampaign(id, CampaignChange::Pause))
                    .await?;
            }
            output::note(format!(
                "Campaign {id} is paused: the same command, or `evobook campaign resume {id}`, carries on."
            ));
        }
        Ok(())
    }

    fn tell_once(&mut self, text: String) {
        if self.told.insert(text.clone()) {
            output::note(text);
        }
    }
}
