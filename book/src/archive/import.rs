//! Turns files into the blocks of one import. It needs no store, so it can run on a remote client.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom, Write},
};

use evobook_game::{
    Hash,
    pgn::{self, BadGame, Game, WrittenMoves},
    polyglot,
};

use super::{
    Filter, KeptGame, Manifest, NearestNames, SharedFile,
    ahead::ahead,
    common_player::CommonPlayer,
    input::Input,
    nature::Nature,
    record::{Block, MAX_BLOCK_BYTES, RECORDS_A_BLOCK},
    row::Kind,
};

const PROGRESS_INTERVAL: u64 = 4096;
/// A block is full once it has this many moves. With the largest chapter on top, it still fits.
const FULL_BLOCK_MOVES: usize = MAX_BLOCK_BYTES / 16;
const ENTRIES_A_BLOCK: usize = 16 << 10;
/// Games pass from the thread that reads to the one that packs in handfuls of about this size, since each wakes it.
const BYTES_A_HANDFUL: usize = 1 << 19;
const BYTES_A_MOVE: usize = 8;
/// At most this many games without a result wait for the file's end, which shows whether the file is a study.
const MAX_UNDECIDED: usize = 1_000;

type ReadGame = io::Result<Result<Game, BadGame>>;

/// Reads files as streams, in memory that does not grow with them.
pub struct Importer {
    manifest: Manifest,
    filter: Filter,
    /// The book's files, and those of this import.
    held: HashSet<Hash>,
    seen: HashSet<Hash>,
    /// The names nearest to that of the filter's player. They are collected until one of that player's games turns up.
    nearest: Option<NearestNames>,
    /// Looks for a common player over all files, since a folder may have one file for each game.
    common_player: CommonPlayer,
    /// The file in which the blocks wait, each after its length.
    spool: File,
}

/// What became of one file, in games, chapters or Polyglot entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileReport {
    pub taken: u64,
    pub skipped: u64,
    pub filtered: u64,
    /// The number of filtered games that fail only because a tag is missing or cannot be read.
    pub unreadable: u64,
    /// The book holds a file with this content, so it makes no blocks after all.
    pub already_held: bool,
}

/// News from the file that is being read.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    Skipped(&'a BadGame),
    Taken(&'a KeptGame),
    /// The games or entries read so far.
    Progress(u64),
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// Nothing of this file was kept. Other files can still be added.
    #[error("cannot import {name}: {reason}")]
    File { name: String, reason: String },
    /// The importer is of no further use.
    #[error("cannot keep the import in {folder}: {reason}; set TMPDIR to a folder with more room")]
    Scratch { folder: String, reason: String },
}

struct Reading<'a> {
    importer: &'a mut Importer,
    name: &'a str,
    block: Block,
    moves_in_block: usize,
    common_player: CommonPlayer,
    report: FileReport,
    notify: &'a mut dyn FnMut(Notice),
}

impl Importer {
    /// Takes the games that pass `filter`, and only notes the files that are among `held`.
    pub fn new(
        manifest: Manifest,
        filter: Filter,
        held: impl IntoIterator<Item = Hash>,
    ) -> Result<Importer, ImportError> {
        let nearest = filter.name().map(NearestNames::to);
        let spool = tempfile::tempfile().map_err(no_scratch)?;
        Ok(Importer {
            manifest,
            filter,
            held: held.into_iter().collect(),
            seen: HashSet::new(),
            nearest,
            common_player: CommonPlayer::default(),
            spool,
        })
    }

    /// Reads PGN or a Polyglot book, plain or compressed with zstd, gzip or zip.
    pub fn add(
        &mut self,
        name: &str,
        file: impl Read + Send,
        mut notify: impl FnMut(Notice),
    ) -> Result<FileReport, ImportError> {
        let before = (
            self.spool.stream_position().map_err(no_scratch)?,
            self.manifest.blocks,
        );
        let block = Block {
            starts_file: true,
            ..Block::default()
        };
        let report = FileReport::default();
        let read = Reading {
            importer: self,
            name,
            block,
            moves_in_block: 0,
            common_player: CommonPlayer::default(),
            report,
            notify: &mut notify,
        }
        .read(file);
        if !matches!(
            read,
            Ok(FileReport {
                already_held: false,
                ..
            })
        ) {
            self.spool
                .seek(SeekFrom::Start(before.0))
                .map_err(no_scratch)?;
            self.manifest.blocks = before.1;
        } else if self.manifest.blocks > before.1 {
            self.manifest.last_file = before.1;
        }
        read
    }

    /// The name that is in every game, if they are enough to tell.
    pub fn common_player(&self) -> Option<&str> {
        self.common_player.name()
    }

    /// Whether it has read one person's games.
    pub fn has_a_players_games(&self) -> bool {
        self.manifest.player.is_some()
            || self.manifest.has_common_player
            || self.common_player.name().is_some()
    }

    /// What to tell the user if games were read, and none was the filter's player's.
    pub fn unknown_player(&self) -> Option<String> {
        self.nearest.as_ref().map(NearestNames::complaint)
    }

    /// The blocks for [`write_blocks`](super::write_blocks), and the manifest for [`Archive::with`](super::Archive::with).
    pub fn finish(
        mut self,
    ) -> (
        Manifest,
        impl Iterator<Item = Result<Vec<u8>, ImportError>> + Send,
    ) {
        let common_player = self.common_player.name();
        self.manifest.has_common_player |= common_player.is_some();
        if !self.manifest.extends {
            self.manifest.common_player = common_player.map(str::to_owned);
        }
        let numbers = 0..self.manifest.blocks;
        let mut read = move |number: u32| {
            if number == 0 {
                self.spool.rewind()?;
            }
            let mut length = [0; 4];
            self.spool.read_exact(&mut length)?;
            let mut numbered = number.to_be_bytes().to_vec();
            (&self.spool)
                .take(u32::from_be_bytes(length).into())
                .read_to_end(&mut numbered)?;
            Ok(numbered)
        };
        (
            self.manifest,
            numbers.map(move |number| read(number).map_err(no_scratch)),
        )
    }
}

impl Reading<'_> {
    fn read(mut self, file: impl Read + Send) -> Result<FileReport, ImportError> {
        let mut input =
            Input::open(self.name, file).map_err(|error| unreadable(self.name, error))?;
        match input.kind {
            Kind::Games => self.read_games(&mut input)?,
            Kind::Weights => self.read_entries(&mut input)?,
        }
        self.end_block()?;
        if self.report == FileReport::default() {
            return Err(unreadable(
                self.name,
                "it holds no games and no book entries",
            ));
        }
        self.importer.manifest.has_common_player |= self.common_player.name().is_some();
        // A source that is extended meets its files again.
        if self.report.taken > 0 && !self.importer.manifest.extends {
            self.list_file(input.into_hash());
        }
        Ok(self.report)
    }

    fn list_file(&mut self, mut content: Hash) {
        let importer = &mut *self.importer;
        // Another filter may want other games of the file.
        if self.report.filtered > 0 {
            content = Hash::of(format!("{content} {:?}", importer.filter).as_bytes());
        }
        if !importer.seen.insert(content) {
            self.report.already_held = true;
        } else if importer.held.contains(&content) {
            self.report.already_held = true;
            let items = self.report.taken;
            importer.manifest.shared.push(SharedFile { content, items });
        } else {
            importer.manifest.files.push(content);
        }
    }

    fn read_games(&mut self, input: &mut Input) -> Result<(), ImportError> {
        let mut reader = pgn::Reader::new(input).first_plies(self.importer.manifest.plies.into());
        let handfuls = std::iter::from_fn(|| handful_of(&mut reader));
        ahead(handfuls, |handfuls| self.sort_out(handfuls.flatten()))
    }

    fn sort_out(&mut self, games: impl Iterator<Item = ReadGame>) -> Result<(), ImportError> {
        let mut undecided = Vec::new();
        let mut has_chapters = false;
        let mut has_results = false;
        for game in games {
            let game = match game.map_err(|error| unreadable(self.name, error))? {
                Ok(game) => game,
                Err(bad) => {
                    self.skip(&bad);
                    continue;
                }
            };
            match Nature::of(&game) {
                Nature::Finished => {
                    has_results = true;
                    self.take(KeptGame::of(game))?;
                }
                Nature::Chapter => {
                    has_chapters = true;
                    self.take_chapter(game)?;
                }
                Nature::Line if !has_results && undecided.len() < MAX_UNDECIDED => {
                    undecided.push(game)
                }
                Nature::Line | Nature::Interrupted => self.skip_unfinished(&game),
            }
        }
        for game in undecided {
            if has_chapters && !has_results {
                self.take_chapter(game)?
            } else {
                self.skip_unfinished(&game)
            }
        }
        Ok(())
    }

    fn read_entries(&mut self, input: &mut Input) -> Result<(), ImportError> {
        self.importer.nearest = None;
        for entry in polyglot::entries(BufReader::with_capacity(64 << 10, input)) {
            let entry = entry.map_err(|error| unreadable(self.name, error))?;
            self.block
                .entries
                .push((entry.key, entry.played, entry.weight));
            self.count_taken()?;
        }
        Ok(())
    }

    fn take_chapter(&mut self, mut game: Game) -> Result<(), ImportError> {
        // A chapter that ends in mate has a result, though nobody has played it.
        game.outcome = None;
        let has_no_moves = game.written.is_empty() && game.tree.is_none();
        let line = game.line;
        let chapter = KeptGame::of(game);
        match chapter.moves.walk(&chapter.start(), |_| {}) {
            Err(fault) => self.skip(&BadGame {
                line,
                reason: fault.to_string(),
            }),
            Ok(()) if has_no_moves => self.skip(&BadGame {
                line,
                reason: "the chapter has no moves".into(),
            }),
            Ok(()) => {
                self.importer.manifest.has_chapters = true;
                self.take(chapter)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, game: KeptGame) -> Result<(), ImportError> {
        if game.outcome.is_some() {
            self.common_player.consider(&game);
            self.importer.common_player.consider(&game);
        }
        let Importer {
            filter, nearest, ..
        } = self.importer;
        nearest.take_if(|nearest| {
            nearest.consider(&game);
            game.outcome.is_none()
                || filter
                    .name()
                    .is_some_and(|name| game.color_of(name).is_some())
        });
        if !filter.passes(&game) {
            self.report.filtered += 1;
            self.report.unreadable += u64::from(filter.might_pass(&game));
            self.note_progress();
            return Ok(());
        }
        (self.notify)(Notice::Taken(&game));
        self.moves_in_block += game.moves.len();
        self.block.games.push(game);
        self.count_taken()
    }

    fn count_taken(&mut self) -> Result<(), ImportError> {
        self.report.taken += 1;
        self.note_progress();
        let is_full = self.block.games.len() == RECORDS_A_BLOCK
            || self.block.entries.len() == ENTRIES_A_BLOCK
            || self.moves_in_block >= FULL_BLOCK_MOVES;
        if is_full { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<(), ImportError> {
        if self.block.items() > 0 {
            let bytes = std::mem::take(&mut self.block)
                .encode()
                .map_err(no_scratch)?;
            let framed = [&(bytes.len() as u32).to_be_bytes()[..], &bytes].concat();
            self.importer.spool.write_all(&framed).map_err(no_scratch)?;
            self.importer.manifest.blocks += 1;
            self.moves_in_block = 0;
        }
        Ok(())
    }

    fn note_progress(&mut self) {
        let read = self.report.taken + self.report.skipped + self.report.filtered;
        if read.is_multiple_of(PROGRESS_INTERVAL) {
            (self.notify)(Notice::Progress(read));
        }
    }

    fn skip_unfinished(&mut self, game: &Game) {
        self.skip(&BadGame {
            line: game.line,
            reason: "the game has no result".into(),
        });
    }

    fn skip(&mut self, bad: &BadGame) {
        self.report.skipped += 1;
        (self.notify)(Notice::Skipped(bad));
    }
}

/// The reader's next handful of games, or `None` at the end of the file.
fn handful_of(reader: &mut impl Iterator<Item = ReadGame>) -> Option<Vec<ReadGame>> {
    let mut handful = Vec::new();
    let mut bytes = 0;
    while bytes < BYTES_A_HANDFUL
        && let Some(read) = reader.next()
    {
        bytes += size_of::<ReadGame>();
        if let Ok(Ok(game)) = &read {
            let tree = game.tree.as_ref().map_or(0, WrittenMoves::len);
            bytes += game.tags.bytes() + BYTES_A_MOVE * (game.written.len() + tree);
        }
        handful.push(read);
    }
    (!handful.is_empty()).then_some(handful)
}

fn unreadable(name: &str, reason: impl ToString) -> ImportError {
    ImportError::File {
        name: name.to_owned(),
        reason: reason.to_string(),
    }
}

fn no_scratch(error: io::Error) -> ImportError {
    ImportError::Scratch {
        folder: std::env::temp_dir().display().to_string(),
        reason: error.to_string(),
    }
}
