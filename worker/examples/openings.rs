//! Makes the default openings for engine tests, with the built-in engine alone:
//!
//!     cargo run --release -p evobook-worker --example openings -- campaigns/assets/openings.bin 10000
//!
//! Both sides wander for 8 plies. An opening is kept when its last position is new and a deeper search
//! finds it close to level. The file holds 8 little-endian moves for each, in shuffled order.

use std::{collections::HashSet, env, error::Error, fs};

use evobook_game::{
    Adjudication, Limit, Opening, PositionKey, Rng,
    job::{Engine, EngineId, Game, Opener, Search, Side, Task, TaskResult},
};
use evobook_worker::{Config, Standalone};

const PLIES: u16 = 8;
const WANDER_NODES: u64 = 3_000;
const WANDER_CENTIPAWNS: u16 = 18;
const CHECK_NODES: u64 = 30_000;
const LEVEL_CENTIPAWNS: i32 = 70;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, count] = &arguments[..] else {
        return Err("usage: openings FILE COUNT".into());
    };
    let count: usize = count.parse()?;
    let mut worker = Standalone::new(Config::new(env::temp_dir()))?;
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    let mut seed = 0;
    while kept.len() < count {
        seed += 1;
        let result = worker.run(&wandering_game(seed))?;
        let opening =
            Opening::default().extended(result.games()[0].plies.iter().map(|ply| ply.played));
        let is_new = opening.moves.len() == usize::from(PLIES)
            && seen.insert(PositionKey::of(&opening.position()?));
        if is_new && is_level(&mut worker, &opening)? {
            kept.push(opening.moves);
        }
    }
    // The likeliest openings are found first.
    let mut rng = Rng::new(0);
    for last in (1..kept.len()).rev() {
        kept.swap(last, rng.below(last as u64 + 1) as usize);
    }
    fs::write(
        path,
        kept.iter()
            .flatten()
            .flat_map(|played| played.0.to_le_bytes())
            .collect::<Vec<_>>(),
    )?;
    eprintln!(
        "kept {count} of {} different openings in {seed} games",
        seen.len()
    );
    Ok(())
}

fn wandering_game(seed: u64) -> Task {
    let limit = Limit::Nodes(WANDER_NODES);
    let opener = Some(Box::new(Opener {
        engine: None,
        limit,
        wander_centipawns: WANDER_CENTIPAWNS,
        moves: Some(PLIES),
    }));
    let side = Side {
        name: String::new(),
        engine: builtin(),
        limit,
        book: None,
        opener,
    };
    Task::Games(vec![Game {
        seed,
        opening: Opening::default(),
        white: side.clone(),
        black: side,
        white_is_subject: true,
        vary: true,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
        adjudication: Adjudication {
            max_plies: Some(PLIES.into()),
            ..Adjudication::default()
        },
    }])
}

fn is_level(worker: &mut Standalone, opening: &Opening) -> Result<bool, Box<dyn Error>> {
    let opening = opening.clone();
    let limit = Limit::Nodes(CHECK_NODES);
    let search = Search {
        opening,
        engine: builtin(),
        limit,
        multipv: 1,
        only: Vec::new(),
    };
    let TaskResult::Search(lines) = worker.run(&Task::Search(search))? else {
        return Ok(false);
    };
    Ok(lines
        .first()
        .and_then(|line| line.score)
        .is_some_and(|score| score.centipawns().abs() <= LEVEL_CENTIPAWNS))
}

fn builtin() -> Engine {
    Engine::new(EngineId::Builtin(evobook_engine::IDENTITY.to_owned()))
}
