//! What an import keeps, in compressed blocks. The fields and their order are part of the data format.

use evobook_book_store::StoreError;
use evobook_game::{
    Move, Outcome, notation,
    pgn::{self, WrittenMoves},
};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Chess, Color};

use super::{
    date,
    name::{name_key, player_keys},
    nature::is_of_a_study,
    time_control,
};

/// A game's place in its block fits a byte.
pub(super) const RECORDS_A_BLOCK: usize = 256;
pub(super) const MAX_BLOCK_BYTES: usize = 2 << 20;
const MAX_TAG_BYTES: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Block {
    pub starts_file: bool,
    pub games: Vec<KeptGame>,
    /// The entries of a Polyglot book: key, move and weight.
    pub entries: Vec<(u64, Move, u16)>,
}

/// A finished game, or a chapter of a study. A tag that was missing is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptGame {
    pub event: String,
    /// The game's or the chapter's address on its site, where it has one.
    pub site: String,
    pub date: String,
    pub time: String,
    pub round: String,
    pub white: String,
    pub black: String,
    /// White's and Black's, with 0 for none.
    pub ratings: [u16; 2],
    pub time_control: String,
    /// The position that the game starts from. It is empty for the standard start.
    pub fen: String,
    /// The game's result, or `None` for a chapter.
    pub outcome: Option<Outcome>,
    /// A game's main line, or a chapter's tree.
    pub moves: WrittenMoves,
}

impl Block {
    /// The number of the block's games, chapters and entries.
    pub fn items(&self) -> u64 {
        (self.games.len() + self.entries.len()) as u64
    }

    pub fn encode(&self) -> std::io::Result<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        compressor.include_checksum(true)?;
        compressor.compress(&postcard::to_stdvec(self).expect("plain data"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Block, StoreError> {
        let damaged = |cause: &dyn std::fmt::Display| StoreError::damaged("imported games", cause);
        let content =
            zstd::bulk::decompress(bytes, MAX_BLOCK_BYTES).map_err(|error| damaged(&error))?;
        let block: Block = postcard::from_bytes(&content).map_err(|error| damaged(&error))?;
        if block.games.len() > RECORDS_A_BLOCK {
            Err(damaged(&"a block is too long"))
        } else {
            Ok(block)
        }
    }
}

impl KeptGame {
    pub fn of(game: pgn::Game) -> KeptGame {
        let text = |names: &[&str]| {
            let known = |value: &&str| !value.bytes().all(|byte| b"?-.:".contains(&byte));
            let value = names
                .iter()
                .filter_map(|name| game.tags.get(name))
                .map(str::trim)
                .find(known);
            value.map_or(String::new(), |value| {
                value[..value.floor_char_boundary(MAX_TAG_BYTES)].to_owned()
            })
        };
        let rating = |tag| {
            game.tags
                .get(tag)
                .and_then(|text| text.trim().parse().ok())
                .unwrap_or(0)
        };
        let is_untimed = game.tags.get("TimeControl") == Some("-");
        // In a study, UTCDate and UTCTime tell when the chapter was made.
        let is_in_a_study = is_of_a_study(&game.tags);
        let (date, time) = if is_in_a_study && game.tags.get("UTCDate") != game.tags.get("Date") {
            (text(&["Date"]), String::new())
        } else {
            (
                text(&["UTCDate", "Date"]),
                text(&["UTCTime", "GameStartTime", "Time"]),
            )
        };
        let site = match game.outcome {
            Some(_) => text(&["Link", "Site"]),
            None => text(&["ChapterURL", "Site"]),
        };
        let orientation = game.tags.get("Orientation");
        let side = orientation.and_then(|side| side.trim().to_lowercase().parse().ok());
        KeptGame {
            event: text(&["Event"]),
            site,
            date: date::standard(date),
            time,
            round: text(&["Round"]),
            white: text(&["White"]),
            black: text(&["Black"]),
            ratings: ["WhiteElo", "BlackElo"].map(rating),
            time_control: if is_untimed {
                "-".into()
            } else {
                time_control::in_seconds(text(&["TimeControl"]), &game)
            },
            fen: if game.tags.get("FEN").is_some() {
                notation::fen(&game.start)
            } else {
                String::new()
            },
            outcome: game.outcome,
            moves: match (game.outcome, side) {
                (Some(_), _) => game.written,
                (None, None) => game.tree.unwrap_or(game.written),
                (None, Some(side)) => game.tree.unwrap_or(game.written).for_side(side),
            },
        }
    }

    pub fn start(&self) -> Chess {
        if self.fen.is_empty() {
            Chess::default()
        } else {
            notation::parse_fen(&self.fen).unwrap_or_default()
        }
    }

    pub fn name(&self, color: Color) -> &str {
        color.fold_wb(&self.white, &self.black)
    }

    /// The colour of this player, under any of their names and in any spelling.
    pub fn color_of(&self, player: &str) -> Option<Color> {
        let keys = player_keys(player);
        Color::ALL
            .into_iter()
            .find(|&color| keys.contains(&name_key(self.name(color))))
    }

    pub fn rating(&self) -> ByColor<u16> {
        ByColor {
            white: self.ratings[0],
            black: self.ratings[1],
        }
    }

    /// A game's first moves, as far as they are legal.
    pub fn main_line(&self, plies: usize) -> Vec<shakmaty::Move> {
        let mut moves = Vec::new();
        self.moves
            .play(self.start(), plies, |_, played| moves.push(played));
        moves
    }

    pub fn write_pgn(&self, out: &mut impl std::io::Write) -> std::io::Result<()> {
        let result = self
            .outcome
            .map_or("*".into(), |outcome| outcome.to_string());
        let [white, black] = self.ratings.map(|rating| {
            if rating > 0 {
                rating.to_string()
            } else {
                "".into()
            }
        });
        let is_chess960 = shakmaty::Position::castles(&self.start())
            .mode()
            .is_chess960();
        for (name, value, unknown) in [
            ("Event", &*self.event, "?"),
            ("Site", &self.site, "?"),
            ("Date", &self.date, "????.??.??"),
            ("Round", &self.round, "?"),
            ("White", &self.white, "?"),
            ("Black", &self.black, "?"),
            ("Result", &result, ""),
            ("WhiteElo", &white, ""),
            ("BlackElo", &black, ""),
            ("Time", &self.time, ""),
            ("TimeControl", &self.time_control, ""),
            ("Variant", if is_chess960 { "Chess960" } else { "" }, ""),
            ("SetUp", if self.fen.is_empty() { "" } else { "1" }, ""),
            ("FEN", &self.fen, ""),
        ] {
            if let Some(value) = [value, unknown].into_iter().find(|text| !text.is_empty()) {
                pgn::write_tag(out, name, value)?;
            }
        }
        let mut text = pgn::Movetext::new(out)?;
        let mut position = self.start();
        let moves = self.main_line(usize::MAX);
        moves
            .iter()
            .try_for_each(|&played| text.play(&mut position, played))?;
        if moves.len() < self.moves.len() {
            text.comment("The next move in the imported file cannot be played.")?;
        }
        text.finish(&result)
    }
}
