//! The folder in which a GUI or lichess-bot saves the bot's games. They all go into one source of the book.
//!
//! lichess-bot starts an engine for each game, and several at once. So the data folder keeps their common [`Memory`],
//! and they take turns at it.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use evobook_api::request;
use evobook_book::{
    archive::{Filter, Importer, KeptGame, Manifest, USUAL_PLIES},
    bot::source_name,
};
use evobook_book_store::private;
use evobook_game::{Hash, Outcome, notation};
use serde::{Deserialize, Serialize};
use shakmaty::Position;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tokio::task::spawn_blocking;

use super::{
    Settings,
    records::{Changes, Records, SETTLING},
    study::Loss,
};
use crate::{
    client::Client,
    output::{self, files},
    sources,
};

/// Of many new losses, only the latest are searched.
const MAX_UNSTUDIED: usize = 32;

pub struct GamesFolder {
    /// Where the folder may be. It is the first of these that exists.
    places: Vec<PathBuf>,
    memory_file: PathBuf,
    /// What the bot remembers of the folder, or `None` until that has been loaded.
    memory: Option<Memory>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Memory {
    records: Records,
    /// The id and the games of the bot's source, as last seen.
    source: Option<(u32, u64)>,
    /// The losses that have yet to be searched, the oldest first.
    unstudied: Vec<Loss>,
}

/// One process's turn at the folder.
pub struct Turn<'a> {
    folder: &'a mut GamesFolder,
    memory: Memory,
    _lock: File,
}

impl GamesFolder {
    pub fn new(path: &Path, client: &Client, settings: &Settings) -> Result<GamesFolder> {
        let mut places = vec![std::path::absolute(path)?];
        if !path.is_dir() {
            places.extend(launchers_folders().iter().map(|folder| folder.join(path)));
        }
        if !places.iter().any(|place| place.is_dir()) {
            output::note(format!("Waiting for games in {}", path.display()));
        }
        let server = client.is_remote().then(|| client.page(""));
        let whose = (
            server,
            &settings.book,
            &settings.player,
            places[0].to_string_lossy(),
        );
        let name = format!("{}.json", Hash::of(&serde_json::to_vec(&whose)?));
        Ok(GamesFolder {
            places,
            memory_file: client.folder().path().join("bots").join(name),
            memory: None,
        })
    }

    /// Waits for this process's turn, unless there is nothing to learn.
    pub async fn take_turn(
        &mut self,
        client: &mut Client,
        settings: &Settings,
    ) -> Result<Option<Turn<'_>>> {
        if let Some(memory) = &self.memory
            && memory.unstudied.is_empty()
            && self.changes(&memory.records).await?.settled.is_empty()
        {
            return Ok(None);
        }
        let lock = self.lock(client).await?;
        // Without its memory the bot reads every file again, and the book knows the games that it has.
        let stored = fs::read(&self.memory_file).unwrap_or_default();
        let mut memory: Memory = serde_json::from_slice(&stored).unwrap_or_default();
        let source = source_of(client, settings).await?;
        if let Some((id, games)) = memory.source
            && source.is_none_or(|now| now.0 != id || now.1 < games)
        {
            memory = Memory::default();
        }
        self.memory = Some(memory.clone());
        Ok(Some(Turn {
            folder: self,
            memory,
            _lock: lock,
        }))
    }

    async fn lock(&self, client: &mut Client) -> Result<File> {
        let path = self.memory_file.with_extension("lock");
        let opened = private::create_folder(&client.folder().path().join("bots"))
            .and_then(|()| private::open_file(&path));
        let lock = opened.with_context(|| {
            format!(
                "cannot write {}: name another folder with --data",
                path.display()
            )
        })?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => client.idle(SETTLING).await?,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    /// A game that has only just been saved is waited for, since the next one may be its replay.
    async fn changes(&self, records: &Records) -> Result<Changes> {
        let Some(folder) = self.places.iter().find(|place| place.is_dir()).cloned() else {
            return Ok(Changes::default());
        };
        let records = records.clone();
        // The relay runs in this task too, and must not wait for a large folder.
        let look = move || {
            let changes = records.changes_in(&folder)?;
            if !changes.has_unsettled {
                return Ok(changes);
            }
            std::thread::sleep(SETTLING);
            records.changes_in(&folder)
        };
        spawn_blocking(look).await?
    }
}

impl Turn<'_> {
    pub async fn import_news(&mut self, client: &mut Client, settings: &Settings) -> Result<()> {
        let changed = self.folder.changes(&self.memory.records).await?.settled;
        if changed.is_empty() {
            return Ok(());
        }
        let mut records = self.memory.records.clone();
        let player = settings.player.clone();
        let read = move || {
            let games = records.read(&changed, &player)?;
            let importer = importer_of(&games, &player)?;
            anyhow::Ok((records, games, importer))
        };
        let (records, games, importer) = spawn_blocking(read).await??;
        if !games.is_empty() {
            client.hold_coordinator().await?;
            let imported = import(client, importer, &settings.book).await;
            client.release_coordinator();
            imported?;
            self.memory.source = source_of(client, settings).await?;
        }
        let unstudied = &mut self.memory.unstudied;
        for loss in games
            .iter()
            .filter_map(|game| loss_in(game, &settings.player))
        {
            unstudied.retain(|known| *known != loss);
            unstudied.push(loss);
            unstudied.drain(..unstudied.len().saturating_sub(MAX_UNSTUDIED));
        }
        self.memory.records = records;
        self.save()
    }

    pub fn latest_loss(&self) -> Option<&Loss> {
        self.memory.unstudied.last()
    }

    pub fn forget_latest_loss(&mut self) -> Result<()> {
        self.memory.unstudied.pop();
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.folder.memory = Some(self.memory.clone());
        files::replace(&self.folder.memory_file, &serde_json::to_vec(&self.memory)?)
    }
}

/// The working folders of the program that started this one, and of that program's own starter, in case a script
/// stands between. lichess-bot saves games relative to its own, and runs the engine in `working_dir`.
fn launchers_folders() -> Vec<PathBuf> {
    const GENERATIONS: usize = 2;
    let Ok(mut system) = System::new() else {
        return Vec::new();
    };
    let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    let mut folders = Vec::new();
    let mut next = sysinfo::get_current_pid().ok();
    for _ in 0..=GENERATIONS {
        let Some(id) = next else {
            break;
        };
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let process = system.process(id);
        folders.extend(process.and_then(|it| it.cwd()).map(Path::to_owned));
        next = process.and_then(|it| it.parent());
    }
    folders
}

async fn source_of(client: &mut Client, settings: &Settings) -> Result<Option<(u32, u64)>> {
    let name = source_name(&settings.player);
    let list = client
        .call(request::ListSources(settings.book.clone()))
        .await?;
    let source = list.sources.iter().find(|source| source.name == name);
    Ok(source.map(|source| (source.id, source.counted.games)))
}

fn importer_of(games: &[KeptGame], player: &str) -> Result<Importer> {
    let manifest = Manifest {
        name: source_name(player),
        plies: USUAL_PLIES,
        extends: true,
        ..Manifest::default()
    };
    let mut importer = Importer::new(manifest, Filter::default(), [])?;
    // Each game is a file of its own, so that a game which was saved in two files counts once.
    for game in games {
        let mut pgn = Vec::new();
        game.write_pgn(&mut pgn)?;
        importer.add("a game of the bot's", &pgn[..], |_| {})?;
    }
    Ok(importer)
}

async fn import(client: &mut Client, importer: Importer, book: &str) -> Result<()> {
    let uploaded = sources::upload(client, importer, &mut None).await?;
    let ending = uploaded.ending(book.to_owned(), None, false);
    client.call(ending).await?;
    Ok(())
}

fn loss_in(game: &KeptGame, player: &str) -> Option<Loss> {
    let color = game.color_of(player)?;
    if game.outcome != Some(Outcome::won_by(!color)) {
        return None;
    }
    let start = game.start();
    let moves = game.main_line(usize::MAX).into_iter();
    Some(Loss {
        fen: notation::fen(&start),
        moves: moves.map(Into::into).collect(),
        first_own_ply: usize::from(start.turn() != color),
    })
}
