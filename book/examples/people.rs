//! Counts a table of what people play: `people OUT MAX_BYTES GAMES_A_NAME GAMES.pgn[.zst] OPENINGS.tsv...`.
//!
//! The lists of named openings are in the `esca` crate's `data/openings`. A name shows that a line is met, so it
//! counts as some games. `assets/masters.bin` has 490,000 and 8, and `assets/amateurs.bin` 150,000 and 1.
//! `assets/unseen.bin` is counted from its games alone, without a list.

use std::{cmp::Reverse, collections::HashMap, error::Error, fs};

use evobook_book::people;
use evobook_game::{Move, PositionKey, notation, packing, pgn};
use shakmaty::{Chess, Position};

const PLIES: usize = 32;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [out, most_bytes, games_a_name, games, lists @ ..] = &arguments[..] else {
        return Err("give OUT MAX_BYTES GAMES_A_NAME GAMES.pgn OPENINGS.tsv...".into());
    };
    let most_bytes: usize = most_bytes.parse()?;
    let games_a_name: u32 = games_a_name.parse()?;
    let mut counts: HashMap<(PositionKey, Move), u32> = HashMap::new();
    let mut count = |mut position: Chess, moves: Vec<shakmaty::Move>, games: u32| {
        for played in moves {
            *counts
                .entry((PositionKey::of(&position), played.into()))
                .or_default() += games;
            position.play_unchecked(played);
        }
    };
    for game in
        pgn::Reader::new(packing::unpacked(games, fs::File::open(games)?)?).first_plies(PLIES)
    {
        if let Ok(game) = game? {
            count(game.start, game.moves, 1);
        }
    }
    for list in lists {
        for line in fs::read_to_string(list)?.lines().skip(1) {
            let moves = line.rsplit('\t').next().unwrap_or_default();
            count(
                Chess::default(),
                notation::parse_moves(&Chess::default(), moves)?,
                games_a_name,
            );
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(found, games)| (Reverse(games), found));
    // Cut between two counts, so that no move stays while one as common goes.
    let least = counts
        .get(most_bytes / size_of::<people::Row>())
        .map_or(0, |&(_, games)| games)
        + 1;
    counts.retain(|&(_, games)| games >= least);
    let mut rows: Vec<_> = counts
        .iter()
        .map(|&((key, played), games)| people::row(key, played, games))
        .collect();
    rows.sort_unstable();
    println!("{} moves, each of {least} games or more", rows.len());
    Ok(fs::write(out, rows.as_flattened())?)
}
