//! Writes seeded games as PGN for the import benchmark: `varied_games COUNT`.
//!
//! Like real games they crowd into a few openings and then part ways, so that most positions
//! occur once. Unlike real games their moves are chosen by chance.

use std::{
    error::Error,
    io::{self, BufWriter, Write},
};

use evobook_game::{
    Outcome, PositionKey, Rng,
    pgn::{Movetext, write_tag},
};
use shakmaty::{Chess, Position};

fn main() -> Result<(), Box<dyn Error>> {
    let count: u64 = std::env::args().nth(1).ok_or("usage: varied_games COUNT")?.parse()?;
    let mut out = BufWriter::new(io::stdout().lock());
    for round in 0..count {
        write_game(&mut out, round)?;
    }
    Ok(out.flush()?)
}

fn write_game(out: &mut impl Write, round: u64) -> io::Result<()> {
    let mut rng = Rng::stream(1, round);
    let result = [Outcome::White, Outcome::Draw, Outcome::Black][rng.below(3) as usize].to_string();
    for (name, value) in [("Event", "Benchmark"), ("Site", "?"), ("Date", "????.??.??")] {
        write_tag(out, name, value)?;
    }
    write_tag(out, "Round", &round.to_string())?;
    for (name, value) in [("White", "A"), ("Black", "B"), ("Result", &result)] {
        write_tag(out, name, value)?;
    }
    for name in ["WhiteElo", "BlackElo"] {
        write_tag(out, name, &(1_500 + rng.below(1_200)).to_string())?;
    }
    let mut movetext = Movetext::new(out)?;
    let mut position = Chess::default();
    for _ in 0..40 + rng.below(80) {
        let legal = position.legal_moves();
        if legal.is_empty() {
            break;
        }
        // Each position has its own favourite, and each next choice is half as likely.
        let choice = PositionKey::of(&position).short() % 1_000 + u64::from(rng.next_u64().trailing_zeros());
        movetext.play(&mut position, legal[choice as usize % legal.len()])?;
    }
    movetext.finish(&result)
}
