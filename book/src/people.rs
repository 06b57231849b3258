//! What people play: built-in tables of how often each move was made, never of how well it scored.
//!
//! `examples/people.rs` counts them. The masters' is from GNU Chess's public-domain master games, collected by Stuart
//! Cracraft and Simon Waters. The amateurs' is from 12,717 lichess games of 2013 to 2017, two thirds of Mitchell J's
//! public-domain "Chess Game Dataset". Both add lichess's public-domain list of named openings, which has the gambits
//! and the traps.
//!
//! A third table is for measuring alone. It is counted from 438 rated games of May 2025 in lichess's public-domain
//! database. No book may learn from it, or its figure would say too much.

use std::sync::LazyLock;

use evobook_game::{Move, PositionKey};

/// The key's first four bytes, the move, and the games on a logarithmic scale. Rows are sorted.
pub type Row = [u8; 7];

static MASTERS: LazyLock<Table> =
    LazyLock::new(|| Table::of(include_bytes!("../assets/masters.bin")));
static AMATEURS: LazyLock<Table> =
    LazyLock::new(|| Table::of(include_bytes!("../assets/amateurs.bin")));
static UNSEEN: LazyLock<Table> =
    LazyLock::new(|| Table::of(include_bytes!("../assets/unseen.bin")));
const UNSEEN_GAMES: &[u8] = include_bytes!("../assets/unseen-games.bin");
const GROUP_BITS: u32 = 14;
const STEPS_A_DOUBLING: f64 = 12.0;

struct Table {
    rows: &'static [Row],
    /// Where the rows of each [group](group_of) begin, and where the last ones end.
    starts: Vec<u32>,
}

pub fn row(key: PositionKey, played: Move, games: u32) -> Row {
    let [a, b, c, d, ..] = key.0;
    let [high, low] = played.0.to_be_bytes();
    [
        a,
        b,
        c,
        d,
        high,
        low,
        (libm::log2(games.into()) * STEPS_A_DOUBLING).round() as u8,
    ]
}

/// The masters' moves.
pub fn moves_in(position: &shakmaty::Chess) -> Vec<(Move, f64)> {
    masters(PositionKey::of(position)).collect()
}

/// The legal moves that at least one game in 50 makes here, among masters or among amateurs.
pub fn usual_moves_in(position: &shakmaty::Chess) -> Vec<Move> {
    const MIN_SHARE: f64 = 0.02;
    let key = PositionKey::of(position);
    let mut usual = Vec::new();
    for table in [&MASTERS, &AMATEURS] {
        let all: f64 = table.look_up(key).map(|(_, games)| games).sum();
        for (played, games) in table.look_up(key) {
            let is_usual = games >= MIN_SHARE * all && played.legal_in(position).is_some();
            if is_usual && !usual.contains(&played) {
                usual.push(played);
            }
        }
    }
    usual
}

/// The games that the masters' table is counted from.
pub fn all_games_of_masters() -> f64 {
    static ALL: LazyLock<f64> = LazyLock::new(|| {
        let first_moves = moves_in(&shakmaty::Chess::default());
        first_moves.iter().map(|(_, games)| games).sum()
    });
    *ALL
}

/// Each move that masters have made in the position, with its number of games.
/// One position in 100,000 gets another's moves, which need not be legal.
pub fn masters(key: PositionKey) -> impl Iterator<Item = (Move, f64)> {
    MASTERS.look_up(key)
}

/// Each move that players rated about 1200 to 2000 have made in the position, with its number of games.
pub fn amateurs(key: PositionKey) -> impl Iterator<Item = (Move, f64)> {
    AMATEURS.look_up(key)
}

/// Each move of the position in the games that no book learns from, with its number of games.
pub fn unseen_moves_in(position: &shakmaty::Chess) -> Vec<(Move, f64)> {
    UNSEEN.look_up(PositionKey::of(position)).collect()
}

/// The [identities](crate::archive::KeptGame::identity) of those games, since a user may import them all the same.
pub fn unseen_games() -> Vec<u64> {
    let identities = UNSEEN_GAMES.as_chunks().0.iter();
    identities.map(|&bytes| u64::from_be_bytes(bytes)).collect()
}

impl Table {
    fn of(bytes: &'static [u8]) -> Table {
        let rows: &[Row] = bytes.as_chunks().0;
        let mut starts = Vec::new();
        for (place, row) in (0..).zip(rows) {
            starts.resize(group_of(row) + 1, place);
        }
        starts.resize((1 << GROUP_BITS) + 1, rows.len() as u32);
        Table { rows, starts }
    }

    fn look_up(&self, key: PositionKey) -> impl Iterator<Item = (Move, f64)> + use<> {
        let group = group_of(&key.0);
        let near = &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize];
        let own = near.iter().filter(move |row| row[..4] == key.0[..4]);
        own.map(|&[.., high, low, games]| {
            let played = Move(u16::from_be_bytes([high, low]));
            (played, libm::exp2(f64::from(games) / STEPS_A_DOUBLING))
        })
    }
}

/// The group of a key, which is given by its first bits.
fn group_of(key: &[u8]) -> usize {
    usize::from(u16::from_be_bytes([key[0], key[1]]) >> (16 - GROUP_BITS))
}
