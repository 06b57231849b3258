//! A UCI engine that plays from the live book, and passes everything else to another engine.
//!
//! - [`relay`] speaks UCI with the GUI and the [`engine`], follows the [`game`], and never waits long on the clock.
//! - [`link`] keeps the connection to the coordinator, and does the learning.
//! - [`games_folder`] imports the [`records`] of finished games. The [`study`] of a loss, or of a hole in the book, is
//!   done by the [`analyst`].

mod analyst;
mod engine;
mod game;
mod games_folder;
mod link;
mod records;
mod relay;
mod study;

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use evobook_api::PositionQuery;
use evobook_campaigns::engine_text::EngineText;
use evobook_game::{Limit, notation};
use shakmaty::Chess;
use tokio::sync::{mpsc, watch};

use crate::{
    client::{Caller, Client},
    global::Global,
};

/// A GUI gives an engine some seconds to start, and no clock runs yet.
const START_PATIENCE: Duration = Duration::from_secs(3);
const END_PATIENCE: Duration = Duration::from_secs(7);
/// Further positions to search are dropped, since the book will run out there again.
const MAX_WAITING: usize = 16;

pub struct Settings {
    pub engine: EngineText,
    pub book: String,
    pub variety: Option<f64>,
    /// The bot's name in its games. It is empty if it is unknown.
    pub player: String,
    pub learn: bool,
    pub games: Option<PathBuf>,
    /// The number of cores for the analyst.
    pub cores: u32,
}

#[derive(Clone)]
enum Coordinator {
    Sought,
    Away,
    At(Caller),
}

/// How the GUI and the flags have set the engine up.
#[derive(Clone, Default)]
struct Setup {
    options: Vec<(String, String)>,
    /// The limit of its moves, if that is in nodes.
    nodes: Option<u64>,
    /// Whether the GUI has gone on from the options to something else.
    is_complete: bool,
}

/// What the relay and the link tell each other.
struct Shared {
    coordinator: watch::Sender<Coordinator>,
    setup: watch::Sender<Setup>,
    games_begun: watch::Sender<u64>,
    /// The last game before whose start all earlier ones were learned.
    games_prepared: watch::Sender<u64>,
}

pub async fn run(global: &Global, settings: &Settings) -> Result<()> {
    let engine = engine::Engine::start(&settings.engine)?;
    let mut setup = Setup::default();
    if let Some(Limit::Nodes(nodes)) = settings.engine.limit {
        setup.nodes = Some(nodes);
    }
    let shared = Shared {
        coordinator: watch::Sender::new(Coordinator::Sought),
        setup: watch::Sender::new(setup),
        games_begun: watch::Sender::new(1),
        games_prepared: watch::Sender::new(0),
    };
    let (to_search, mut holes) = mpsc::channel(MAX_WAITING);
    let relay = async {
        let mut news = shared.coordinator.subscribe();
        let _ = tokio::time::timeout(
            START_PATIENCE,
            news.wait_for(|it| !matches!(it, Coordinator::Sought)),
        )
        .await;
        relay::Relay::new(engine, settings, &shared, to_search)
            .run()
            .await
    };
    let link = Client::with(global, async |client| {
        link::keep(client, settings, &shared, &mut holes).await
    });
    tokio::pin!(relay, link);
    tokio::select! {
        ended = &mut relay => {
            shared.setup.send_modify(|setup| setup.is_complete = true);
            // The link ends once it has finished its last search.
            let _ = tokio::time::timeout(END_PATIENCE, link).await;
            ended
        }
        ended = &mut link => {
            // A wrong flag must not pass for an empty book, but a game under way is played to its end.
            let before = shared.coordinator.send_replace(Coordinator::Away);
            shared.games_prepared.send_replace(u64::MAX);
            match ended {
                Err(error) if matches!(before, Coordinator::Sought) => return Err(error),
                Err(error) => crate::output::warn(format!("playing on without the book: {error:#}")),
                Ok(()) => {}
            }
            relay.await
        }
    }
}

impl Settings {
    fn query(&self, position: &Chess) -> PositionQuery {
        PositionQuery {
            book: self.book.clone(),
            fen: notation::fen(position),
            variety: self.variety,
            ..PositionQuery::default()
        }
    }
}
