//! The folder in which a GUI or lichess-bot saves the bot's games. They all go into one source of the book.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use evobook_api::FinishedImport;
use evobook_book::archive::{Filter, Importer, KeptGame, Manifest, Notice, Player, USUAL_PLIES};
use evobook_game::Outcome;
use shakmaty::{Chess, Color, Move};

use super::Settings;
use crate::{
    client::Client,
    output::{self, files},
    sources,
};

/// A file that has changed more lately may be half written.
const SETTLING: Duration = Duration::from_millis(100);
/// Of many new games, only the latest have their lines searched.
const MOST_SEARCHED: usize = 8;

pub struct GamesFolder {
    path: PathBuf,
    read: HashMap<PathBuf, (SystemTime, u64)>,
}

pub struct OwnGame {
    pub position: Chess,
    pub moves: Vec<Move>,
    pub color: Color,
}

impl GamesFolder {
    pub fn new(path: &Path) -> GamesFolder {
        GamesFolder {
            path: path.to_owned(),
            read: HashMap::new(),
        }
    }

    /// Gives the new games that the bot did not win.
    pub async fn import_news(
        &mut self,
        client: &mut Client,
        settings: &Settings,
    ) -> Result<Vec<OwnGame>> {
        let (path, read, player) = (
            self.path.clone(),
            self.read.clone(),
            settings.player.clone(),
        );
        // The relay runs in this task too, and must not wait for a large file.
        let (changed, importer, latest) = tokio::task::spawn_blocking(move || {
            let changed = changed_files(&path, &read)?;
            let (importer, latest) = read_games(&changed, &player)?;
            anyhow::Ok((changed, importer, latest))
        })
        .await??;
        let mut added = 0;
        if !latest.is_empty() {
            client.hold_coordinator().await?;
            let imported = import(client, importer, &settings.book).await;
            client.release_coordinator();
            added = imported?.added.games;
        }
        self.read.extend(changed);
        let not_won = |game: KeptGame| {
            let color = game
                .color_of(&settings.player)
                .filter(|&color| game.outcome.is_some_and(|it| it != Outcome::won_by(color)))?;
            Some(OwnGame {
                position: game.start(),
                moves: game.main_line(USUAL_PLIES.into()),
                color,
            })
        };
        Ok(latest
            .into_iter()
            .rev()
            .take(added as usize)
            .filter_map(not_won)
            .collect())
    }
}

async fn import(client: &mut Client, importer: Importer, book: &str) -> Result<FinishedImport> {
    let uploaded = sources::upload(client, importer, &mut None).await?;
    client
        .call(uploaded.ending(book.to_owned(), None, false))
        .await
}

type Changed = Vec<(PathBuf, (SystemTime, u64))>;

/// The oldest first.
fn changed_files(folder: &Path, read: &HashMap<PathBuf, (SystemTime, u64)>) -> Result<Changed> {
    let stamped = |path: PathBuf| {
        let found = path.metadata().ok()?;
        let stamp = (found.modified().ok()?, found.len());
        let is_settled = !stamp.0.elapsed().is_ok_and(|age| age < SETTLING);
        (is_settled && stamp.1 > 0 && read.get(&path) != Some(&stamp)).then_some((path, stamp))
    };
    let mut changed = Vec::from_iter(sources::files_in(folder)?.into_iter().filter_map(stamped));
    changed.sort_by_key(|(_, stamp)| *stamp);
    Ok(changed)
}

/// With the last games of the player's, in their order.
fn read_games(changed: &Changed, player: &str) -> Result<(Importer, Vec<KeptGame>)> {
    let name = format!("the games of the bot {player}");
    let manifest = Manifest {
        name,
        plies: USUAL_PLIES,
        extends: true,
        ..Manifest::default()
    };
    let (mut importer, mut latest) = (
        Importer::new(manifest, Filter::of(Player::Named(player.into()), None), [])?,
        Vec::new(),
    );
    let mut others = 0;
    for (path, _) in changed {
        let keep = |notice: Notice| {
            if let Notice::Taken(game) = notice {
                latest.push(game.clone());
                latest.drain(..latest.len().saturating_sub(MOST_SEARCHED));
            }
        };
        match files::open(path)
            .and_then(|file| Ok(importer.add(&path.display().to_string(), file, keep)?))
        {
            Ok(report) => others += report.filtered,
            Err(error) => output::warn(format!("{error:#}")),
        }
    }
    importer
        .unknown_player()
        .filter(|_| others > 0)
        .into_iter()
        .for_each(output::warn);
    Ok((importer, latest))
}
