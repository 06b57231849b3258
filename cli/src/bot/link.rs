//! The bot's connection to the coordinator, and what it learns through it.

use std::time::Duration;

use anyhow::Result;
use evobook_api::request;
use evobook_campaigns::CampaignView;
use shakmaty::{Chess, Position};
use tokio::sync::{mpsc, watch};

use super::{
    Coordinator, Settings,
    games_folder::{GamesFolder, OwnGame},
};
use crate::{
    campaign::LocalWorker,
    client::{Client, Unreachable},
    flags::FollowFlags,
    output,
};

const INTERVAL: Duration = Duration::from_millis(250);

struct Link<'a> {
    client: &'a mut Client,
    settings: &'a Settings,
    worker: Option<LocalWorker>,
    /// A trouble is told once, not on every round.
    told: String,
}

/// Ends when nobody can want another search.
pub async fn keep(
    client: &mut Client,
    settings: &Settings,
    coordinator: &watch::Sender<Coordinator>,
    wanted: &mut mpsc::Receiver<Chess>,
) -> Result<()> {
    let mut link = Link {
        client,
        settings,
        worker: None,
        told: String::new(),
    };
    let mut folder = settings.games.as_deref().map(GamesFolder::new);
    loop {
        let (is_first, is_last) = (
            matches!(*coordinator.borrow(), Coordinator::Sought),
            wanted.is_closed(),
        );
        match link.greet(is_first).await {
            Ok(()) => {
                coordinator.send_replace(Coordinator::At(link.client.caller()));
                if let Err(error) = link.learn(wanted, folder.as_mut()).await {
                    link.tell(format!("not learning just now: {error:#}"));
                }
            }
            Err(error) if is_first && !error.is::<Unreachable>() => return Err(error),
            Err(error) => {
                coordinator.send_replace(Coordinator::Away);
                link.tell(format!(
                    "playing without the book until it answers: {error:#}"
                ));
            }
        }
        if is_last {
            if let Some(worker) = &mut link.worker {
                worker.stop().await;
            }
            return Ok(());
        }
        link.client.idle(INTERVAL).await?;
    }
}

impl Link<'_> {
    /// The first greeting tries the flags too.
    async fn greet(&mut self, is_first: bool) -> Result<()> {
        let Settings { book, learn, .. } = self.settings;
        if is_first {
            self.moves_in(&Chess::default()).await?;
        }
        if is_first && *learn {
            self.client.call(request::BeginImport(book.clone())).await?;
        } else {
            self.client.call(request::GetBook(book.clone())).await?;
        }
        Ok(())
    }

    async fn learn(
        &mut self,
        wanted: &mut mpsc::Receiver<Chess>,
        folder: Option<&mut GamesFolder>,
    ) -> Result<()> {
        if let Some(worker) = &mut self.worker {
            worker.tend(self.client).await?;
            if let Some(loss) = worker.take_loss() {
                crate::output::warn(loss);
            }
        }
        if let Some(folder) = folder {
            for game in folder.import_news(self.client, self.settings).await? {
                if let Some(position) = self.last_in_book(game).await? {
                    self.have_searched(&position).await?;
                }
            }
        }
        while let Ok(position) = wanted.try_recv() {
            self.have_searched(&position).await?;
        }
        Ok(())
    }

    async fn moves_in(&mut self, position: &Chess) -> Result<Vec<(String, f64)>> {
        self.client
            .call(request::BotMoves(self.settings.query(position)))
            .await
    }

    /// Where the bot made its last choice from the book.
    async fn last_in_book(
        &mut self,
        OwnGame {
            mut position,
            moves,
            color,
        }: OwnGame,
    ) -> Result<Option<Chess>> {
        let mut last = None;
        for played in moves {
            if position.turn() == color {
                if self.moves_in(&position).await?.is_empty() {
                    break;
                }
                last = Some(position.clone());
            }
            position.play_unchecked(played);
        }
        Ok(last)
    }

    async fn have_searched(&mut self, position: &Chess) -> Result<()> {
        let view: CampaignView = self
            .client
            .call(request::Grow(evobook_api::SearchQuery::usual(
                self.settings.query(position),
                evobook_api::Asker::Bot,
            )))
            .await?;
        if self.worker.is_none() {
            let cores = self
                .settings
                .cores
                .or(Some((!self.client.is_resident()).into()));
            let mut worker = LocalWorker::new(
                self.client,
                &view.spec.plan,
                &FollowFlags {
                    cores,
                    ..FollowFlags::default()
                },
                false,
            );
            worker.low_priority = true;
            self.worker = Some(worker);
        }
        Ok(())
    }

    fn tell(&mut self, trouble: String) {
        if trouble != self.told {
            output::warn(&trouble);
            self.told = trouble;
        }
    }
}
