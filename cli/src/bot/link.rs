//! The bot's connection to the coordinator, and what it learns through it.

use std::time::Duration;

use anyhow::Result;
use evobook_api::request;
use shakmaty::Chess;
use tokio::{sync::mpsc, time::timeout};

use super::{Coordinator, Settings, Shared, games_folder::GamesFolder, study::Study};
use crate::{
    client::{Client, Unreachable},
    output,
};

/// Between two rounds the link looks this often, and this many times, for the start of a game.
const TICK: Duration = Duration::from_millis(25);
const TICKS_A_ROUND: usize = 10;
/// A GUI sets the engine's options at once, and a search needs them.
const OPTIONS_PATIENCE: Duration = Duration::from_secs(1);

struct Link<'a> {
    client: &'a mut Client,
    settings: &'a Settings,
    shared: &'a Shared,
    /// The positions in which the book ran out. It closes when the GUI has left.
    holes: &'a mut mpsc::Receiver<Chess>,
    /// A trouble is told once, not on every round.
    told: String,
}

/// Keeps up the link to the coordinator until the GUI has left.
pub async fn keep(
    client: &mut Client,
    settings: &Settings,
    shared: &Shared,
    holes: &mut mpsc::Receiver<Chess>,
) -> Result<()> {
    let mut folder = None;
    if let Some(path) = &settings.games {
        folder = Some(GamesFolder::new(path, client, settings)?);
    }
    let mut link = Link {
        client,
        settings,
        shared,
        holes,
        told: String::new(),
    };
    loop {
        let is_first = matches!(*shared.coordinator.borrow(), Coordinator::Sought);
        let is_last = link.holes.is_closed();
        let mut game = *shared.games_begun.borrow();
        match link.greet(is_first).await {
            Ok(()) => {
                let caller = link.client.caller();
                shared.coordinator.send_replace(Coordinator::At(caller));
                if is_first {
                    let mut setup = shared.setup.subscribe();
                    let _ = timeout(OPTIONS_PATIENCE, setup.wait_for(|it| it.is_complete)).await;
                    game = *shared.games_begun.borrow();
                }
                if let Some(folder) = &mut folder {
                    let learned = link.learn_from(folder).await;
                    link.tell_of(learned);
                }
                shared.games_prepared.send_replace(game);
                let searched = link.search_a_hole().await;
                link.tell_of(searched);
            }
            Err(error) if is_first && !error.is::<Unreachable>() => return Err(error),
            Err(error) => {
                shared.coordinator.send_replace(Coordinator::Away);
                shared.games_prepared.send_replace(game);
                link.tell(format!(
                    "playing without the book until it answers: {error:#}"
                ));
            }
        }
        if is_last {
            return Ok(());
        }
        for _ in 0..TICKS_A_ROUND {
            if *shared.games_begun.borrow() != game || link.holes.is_closed() {
                break;
            }
            link.client.idle(TICK).await?;
        }
    }
}

impl Link<'_> {
    /// The first greeting tries the flags too.
    async fn greet(&mut self, is_first: bool) -> Result<()> {
        let Settings { book, learn, .. } = self.settings;
        if is_first {
            let query = self.settings.query(&Chess::default());
            self.client.call(request::BotMoves(query)).await?;
        }
        if is_first && *learn {
            self.client.call(request::BeginImport(book.clone())).await?;
        } else {
            self.client.call(request::GetBook(book.clone())).await?;
        }
        Ok(())
    }

    /// The losses that are left when the GUI leaves wait for the bot's next start.
    async fn learn_from(&mut self, folder: &mut GamesFolder) -> Result<()> {
        let Some(mut turn) = folder.take_turn(self.client, self.settings).await? else {
            return Ok(());
        };
        turn.import_news(self.client, self.settings).await?;
        while !self.holes.is_closed()
            && let Some(loss) = turn.latest_loss()
        {
            match self.study().loss(loss).await {
                Err(error) if error.is::<Unreachable>() => return Err(error),
                Err(error) => self.tell(format!("cannot search a lost game: {error:#}")),
                Ok(()) => {}
            }
            turn.forget_latest_loss()?;
            turn.import_news(self.client, self.settings).await?;
        }
        Ok(())
    }

    async fn search_a_hole(&mut self) -> Result<()> {
        match self.holes.try_recv() {
            Ok(position) => self.study().hole(&position).await,
            Err(_) => Ok(()),
        }
    }

    fn study(&mut self) -> Study<'_> {
        Study {
            client: self.client,
            settings: self.settings,
            setup: self.shared.setup.borrow().clone(),
        }
    }

    fn tell_of(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.tell(format!("not learning just now: {error:#}"));
        }
    }

    fn tell(&mut self, trouble: String) {
        if trouble != self.told {
            output::warn(&trouble);
            self.told = trouble;
        }
    }
}
