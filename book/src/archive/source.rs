//! One import, and the games that it keeps in [`Space::Games`](evobook_book_store::Space::Games).

use std::{fmt, str::FromStr};

use evobook_book_store::{Reader, StoreError};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use super::{
    Filter, KeptGame,
    index::Part,
    record::Block,
    run_id::{RunId, Stored},
};

/// The plies that are usually counted. A review reads as many, so the book has every position that a review names.
pub const USUAL_PLIES: u16 = 24;

/// What an importer says of the blocks that it made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub name: String,
    /// How many plies of each game are counted.
    pub plies: u16,
    /// The player whose games these are.
    pub player: Option<String>,
    /// Whether one name is in every game of a file, or of all files. That decides only who may read a new book.
    pub has_common_player: bool,
    /// The name that is in every game of all files. The coordinator decides whether that makes them theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub common_player: Option<String>,
    /// Whether a block holds a chapter, counted or not.
    pub has_chapters: bool,
    /// Counts a game even if an earlier file brought it.
    pub counts_duplicates: bool,
    /// Adds to the source of this name, if there is one.
    pub extends: bool,
    pub fetched: Vec<Fetched>,
    /// A hash for each file that made blocks, in their order: of its content after decompression, and of the filter
    /// if that left something out.
    pub files: Vec<Hash>,
    /// The files that made no blocks, because another source has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<SharedFile>,
    pub blocks: u32,
    /// The first block of the last file, whose games no other file can repeat.
    pub last_file: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedFile {
    /// The hash of the file's content, as in [`Manifest::files`].
    pub content: Hash,
    /// The number of the file's games, chapters or entries.
    pub items: u64,
}

/// A span of an account's games, by Unix seconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fetched {
    /// The account together with the filter, since another filter wants other games.
    pub account: String,
    pub from: u64,
    pub to: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub id: u32,
    /// The author who imported it.
    pub by: String,
    pub manifest: Manifest,
    pub counted: Counted,
    /// Whether the source's games are not stored, so that they cannot be filtered, shown or counted again.
    #[serde(default)]
    pub has_only_counts: bool,
    pub(super) upload: RunId,
    pub(super) parts: Vec<Part>,
    /// The places of the chapters that a later file has replaced, in order. They count among its duplicates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) replaced: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counted {
    pub games: u64,
    pub chapters: u64,
    pub entries: u64,
    /// The games that another source brought first. They are kept, and count once that source is removed.
    pub duplicates: u64,
}

/// Where a game is kept. No recount changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GameId {
    pub(super) upload: RunId,
    /// The block's number, and in the last byte the game's place in it.
    pub(super) place: u32,
}

impl Counted {
    /// The number of games, chapters and entries that count.
    pub fn items(&self) -> u64 {
        self.games + self.chapters + self.entries
    }
}

impl Manifest {
    /// The manifest for an import of the files with these names.
    pub fn of<'a>(
        names: impl IntoIterator<Item = &'a str>,
        plies: u16,
        filter: &Filter,
    ) -> Manifest {
        const NAMES_SHOWN: usize = 2;
        let mut names = names
            .into_iter()
            .map(|name| format!("{:.40}", name.replace(char::is_control, " ")));
        let first = Vec::from_iter(names.by_ref().take(NAMES_SHOWN)).join(", ");
        let name = match names.count() {
            0 => first,
            more => format!("{first} and {more} more"),
        };
        Manifest {
            name,
            plies,
            player: filter.name().map(str::to_owned),
            ..Manifest::default()
        }
    }
}

impl Source {
    /// What it counts, with the games of its shared files among the duplicates.
    pub fn totals(&self) -> Counted {
        let shared: u64 = self.manifest.shared.iter().map(|file| file.items).sum();
        Counted {
            duplicates: self.counted.duplicates + shared,
            ..self.counted
        }
    }

    /// Visits each finished game that counts, in the order of the source's files, until `visit` returns false.
    pub fn for_each_game(
        &self,
        store: &dyn Reader,
        mut visit: impl FnMut(GameId, &KeptGame) -> bool,
    ) -> Result<(), StoreError> {
        let mut open = (u32::MAX, Block::default());
        for part in &self.parts {
            for (_, place) in part.facts(store, 0, u16::MAX)?.all() {
                if open.0 != place >> 8 {
                    open = (place >> 8, self.upload.block(store, place >> 8)?);
                }
                let id = GameId {
                    upload: self.upload,
                    place,
                };
                let game = open.1.games.get(usize::from(place as u8));
                if game.is_some_and(|game| !visit(id, game)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Visits each of the source's chapters, except those that have been replaced.
    pub fn for_each_chapter(
        &self,
        store: &dyn Reader,
        mut visit: impl FnMut(&KeptGame),
    ) -> Result<(), StoreError> {
        if self.counted.chapters == 0 {
            return Ok(());
        }
        for number in 0..self.manifest.blocks {
            let block = self.upload.block(store, number)?;
            for (place, game) in (number << 8..).zip(&block.games) {
                if game.outcome.is_none() && self.replaced.binary_search(&place).is_err() {
                    visit(game);
                }
            }
        }
        Ok(())
    }

    pub(super) fn game(
        &self,
        store: &dyn Reader,
        id: GameId,
    ) -> Result<Option<KeptGame>, StoreError> {
        if id.upload != self.upload || id.place >> 8 >= self.manifest.blocks {
            return Ok(None);
        }
        let game = self
            .upload
            .block(store, id.place >> 8)?
            .games
            .into_iter()
            .nth(usize::from(id.place as u8));
        Ok(game.filter(|game| game.outcome.is_some()))
    }

    pub(super) fn prefixes(&self) -> Vec<[u8; 17]> {
        let of_part = |part: &Part| {
            [Stored::Postings, Stored::Facts, Stored::Identities].map(|kind| part.run.prefix(kind))
        };
        let mut prefixes = Vec::from_iter(
            self.parts
                .iter()
                .flat_map(of_part)
                .chain([self.upload.prefix(Stored::Block)]),
        );
        prefixes.sort_unstable();
        prefixes.dedup();
        prefixes
    }

    pub(super) fn verify(&self, store: &dyn Reader) -> Result<(), StoreError> {
        (0..self.manifest.blocks)
            .try_for_each(|number| self.upload.block(store, number).map(drop))?;
        self.parts.iter().try_for_each(|part| part.verify(store))
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:08x}", hex::encode(self.upload.0), self.place)
    }
}

impl FromStr for GameId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<GameId, Self::Err> {
        let mut bytes = [0; 20];
        hex::decode_to_slice(text, &mut bytes)?;
        let [upload @ .., a, b, c, d] = bytes;
        Ok(GameId {
            upload: RunId(upload),
            place: u32::from_be_bytes([a, b, c, d]),
        })
    }
}
