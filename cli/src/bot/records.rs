//! Reads the finished games in a bot's files, and remembers how far it has read each.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use evobook_book::archive::{Filter, Importer, KeptGame, Manifest, Notice, Player, USUAL_PLIES};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use crate::{
    output::{self, files},
    sources,
};

/// A file that has changed more lately may be half written.
pub const SETTLING: Duration = Duration::from_millis(100);
/// This many bytes before a bookmark show that the file has only grown.
const TAIL_BYTES: u64 = 1_024;

/// What has been read of each file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Records(BTreeMap<String, Record>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    stamp: Option<Stamp>,
    /// The hash of the file's last bytes, if they ended a game. Reading can go on from there.
    bookmark: Option<Hash>,
    /// The identities of its games that have no time of day.
    untimed: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

#[derive(Default)]
pub struct Changes {
    /// The changed files that have settled, the oldest first.
    pub settled: Vec<(Stamp, PathBuf)>,
    pub has_unsettled: bool,
}

impl Records {
    pub fn changes_in(&self, folder: &Path) -> Result<Changes> {
        let mut changes = Changes::default();
        for path in sources::files_in(folder)? {
            // lichess-bot deletes a game's own file when it moves the game to a larger one.
            let Ok(metadata) = path.metadata() else {
                continue;
            };
            let stamp = Stamp {
                modified: metadata.modified()?,
                bytes: metadata.len(),
            };
            let known = self.0.get(&*path.to_string_lossy());
            if stamp.bytes == 0 || known.is_some_and(|known| known.stamp == Some(stamp)) {
                continue;
            }
            if stamp.modified.elapsed().is_ok_and(|age| age < SETTLING) {
                changes.has_unsettled = true;
            } else {
                changes.settled.push((stamp, path));
            }
        }
        changes.settled.sort();
        Ok(changes)
    }

    /// The player's finished games in the new parts of these files.
    pub fn read(&mut self, changed: &[(Stamp, PathBuf)], player: &str) -> Result<Vec<KeptGame>> {
        self.0.retain(|path, _| Path::new(path).exists());
        let manifest = Manifest {
            plies: USUAL_PLIES,
            extends: true,
            ..Manifest::default()
        };
        let filter = Filter::of(Player::Named(player.into()), None);
        let mut reader = Importer::new(manifest, filter, [])?;
        let mut of_files = Vec::new();
        let mut of_others = 0;
        for (stamp, path) in changed {
            let name = path.to_string_lossy().into_owned();
            let record = self.0.entry(name.clone()).or_default();
            let mut games = Vec::new();
            let keep = |notice: Notice| {
                if let Notice::Taken(game) = notice
                    && game.outcome.is_some()
                {
                    games.push(game.clone());
                }
            };
            let unread = record.unread_part(path, *stamp);
            record.stamp = Some(*stamp);
            match unread.and_then(|unread| Ok(reader.add(&name, unread, keep)?)) {
                Ok(report) => of_others += report.filtered,
                Err(error) => output::warn(format!("{error:#}")),
            }
            of_files.push((name, games));
        }
        if let Some(complaint) = reader.unknown_player().filter(|_| of_others > 0) {
            output::warn(complaint);
        }
        Ok(self.tell_apart(of_files))
    }

    /// Two bots can play the very same game twice in a day. Without a time of day the book would take the second for
    /// a copy, so it gets a number in its round.
    fn tell_apart(&mut self, of_files: Vec<(String, Vec<KeptGame>)>) -> Vec<KeptGame> {
        let mut times: HashMap<u64, u32> = HashMap::new();
        for &identity in self.0.values().flat_map(|record| &record.untimed) {
            *times.entry(identity).or_default() += 1;
        }
        let mut all = Vec::new();
        for (name, games) in of_files {
            let record = self.0.entry(name).or_default();
            for mut game in games {
                if game.time.is_empty() {
                    let identity = game.identity();
                    record.untimed.push(identity);
                    let time = times.entry(identity).or_default();
                    *time += 1;
                    if *time > 1 {
                        game.round = format!("{} ({time})", game.round).trim().to_owned();
                    }
                }
                all.push(game);
            }
        }
        all
    }
}

impl Record {
    /// Moves the bookmark to the end of that part.
    fn unread_part(&mut self, path: &Path, now: Stamp) -> Result<impl Read + use<>> {
        let mut file = files::open(path)?;
        let mut from = self.stamp.map_or(0, |before| before.bytes);
        let has_only_grown = from < now.bytes
            && self.bookmark.is_some()
            && self.bookmark == bookmark_at(&mut file, from)?;
        if !has_only_grown {
            from = 0;
            self.untimed.clear();
        }
        self.bookmark = bookmark_at(&mut file, now.bytes)?;
        file.seek(SeekFrom::Start(from))?;
        Ok(file.take(now.bytes - from))
    }
}

fn bookmark_at(file: &mut File, end: u64) -> Result<Option<Hash>> {
    let start = end.saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut tail = Vec::new();
    file.take(end - start).read_to_end(&mut tail)?;
    let is_last = |result: &&str| tail.trim_ascii_end().ends_with(result.as_bytes());
    let ends_a_game = ["1-0", "0-1", "1/2-1/2"].iter().any(is_last);
    Ok(ends_a_game.then(|| Hash::of(&tail)))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_the_new_games_of_a_file_that_has_grown_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("all.pgn");
        let game =
            |rival: &str| format!("[White \"Bot\"]\n[Black \"{rival}\"]\n\n1. e4 e5 0-1\n\n");
        let mut records = Records::default();
        let mut rivals_after = |text: String| {
            fs::write(&path, &text).unwrap();
            let stamp = Stamp {
                modified: SystemTime::UNIX_EPOCH,
                bytes: text.len() as u64,
            };
            let games = records.read(&[(stamp, path.clone())], "Bot").unwrap();
            Vec::from_iter(games.into_iter().map(|game| game.black + &game.round))
        };
        assert_eq!(rivals_after(game("Ann")), ["Ann"]);
        assert_eq!(rivals_after(game("Ann") + &game("Ann")), ["Ann(2)"]);
        let rewritten = game("Ben") + &game("Ann") + &game("Cem");
        assert_eq!(rivals_after(rewritten), ["Ben", "Ann", "Cem"]);
    }
}
