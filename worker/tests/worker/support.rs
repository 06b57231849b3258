use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use evobook_game::{
    Adjudication, GameRecord, Hash, Limit, Move, Opening,
    job::{
        Engine, EngineId, FailureKind, Game, Line, Probe, Probed, Search, Side, Task, TaskFailure,
        TaskResult,
    },
};
use evobook_worker::{Config, Invocation, Program, Standalone, program_id};
use shakmaty::{Chess, Position, uci::UciMove};
use tempfile::TempDir;

pub const NODES: Limit = Limit::Nodes(500);

/// A worker without a coordinator. Whatever it finds is verified.
pub struct Rig {
    pub config: Config,
    worker: Option<Standalone>,
    pub folder: TempDir,
}

impl Rig {
    pub fn new() -> Rig {
        let folder = TempDir::new().unwrap();
        let config = Config {
            cores: 2,
            scale_clocks: false,
            ..Config::new(folder.path().join("cache"))
        };
        Rig {
            config,
            worker: None,
            folder,
        }
    }

    pub fn offer(&mut self, program: impl AsRef<Path>) -> Engine {
        let id = program_id(program.as_ref()).unwrap();
        let program = Program {
            invocation: Invocation::plain(program.as_ref().to_owned()),
            inputs: None,
        };
        self.config.programs_by_id.push((id, program));
        Engine::new(EngineId::Program(id))
    }

    /// Puts a blob in the cache.
    pub fn hold(&self, content: &[u8]) -> Hash {
        let blobs = self.config.cache_dir.join("blobs");
        let hash = Hash::of(content);
        fs::create_dir_all(&blobs).unwrap();
        fs::write(blobs.join(hash.to_string()), content).unwrap();
        hash
    }

    /// Drops the worker. The next task meets a new one, with the settings as they are then.
    pub fn restart(&mut self) {
        self.worker = None;
    }

    pub fn run(&mut self, task: &Task) -> Result<TaskResult, TaskFailure> {
        let worker = self
            .worker
            .get_or_insert_with(|| Standalone::new(self.config.clone()).unwrap());
        worker
            .run(task)
            .inspect(|result| result.verify(task).unwrap())
    }

    pub fn play(&mut self, game: &Game) -> Result<GameRecord, TaskFailure> {
        Ok(self.run(&Task::Games(vec![game.clone()]))?.games()[0].clone())
    }

    /// Plays a clocked game again for as long as a busy machine makes it void, as a cluster would.
    pub fn play_until_counted(&mut self, game: &Game) -> GameRecord {
        let mut played = None;
        eventually(|| {
            let result = played.insert(self.play(game));
            !result
                .as_ref()
                .is_err_and(|failure| failure.kind == FailureKind::Voided)
        });
        played.unwrap().unwrap()
    }

    pub fn search(&mut self, search: Search) -> Result<Vec<Line>, TaskFailure> {
        let TaskResult::Search(lines) = self.run(&Task::Search(search))? else {
            unreachable!()
        };
        Ok(lines)
    }

    pub fn probe(
        &mut self,
        engine: &Engine,
        limit: Limit,
        chess960: bool,
    ) -> Result<Probed, TaskFailure> {
        let task = Task::Probe(Probe {
            engine: engine.clone(),
            limit,
            chess960,
        });
        let TaskResult::Probe(probed) = self.run(&task)? else {
            unreachable!()
        };
        Ok(probed)
    }
}

pub fn builtin() -> Engine {
    Engine::new(EngineId::Builtin(evobook_engine::IDENTITY.to_owned()))
}

pub fn with(engine: &Engine, name: &str, value: &str) -> Engine {
    let mut engine = engine.clone();
    engine.set_option(name, value.to_owned());
    engine
}

pub fn game(white: &Engine, black: &Engine, limit: Limit, plies: u32) -> Game {
    let side = |name: &str, engine: &Engine| Side {
        name: name.into(),
        engine: engine.clone(),
        limit,
        book: None,
        opener: None,
    };
    Game {
        seed: 1,
        opening: Opening::default(),
        white: side("first", white),
        black: side("second", black),
        white_is_subject: true,
        vary: false,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
        adjudication: Adjudication {
            max_plies: Some(plies),
            ..Adjudication::default()
        },
    }
}

pub fn search(engine: &Engine, limit: Limit) -> Search {
    Search {
        opening: Opening::default(),
        engine: engine.clone(),
        limit,
        multipv: 1,
        only: Vec::new(),
    }
}

pub fn from_fen(fen: &str) -> Opening {
    Opening {
        fen: Some(fen.to_owned()),
        ..Opening::default()
    }
}

pub fn clock(control: &str) -> Limit {
    Limit::Clock(control.parse().unwrap())
}

/// Each move of a line from the start, with the position that it is played in.
pub fn line(moves: &str) -> Vec<(Chess, Move)> {
    let mut position = Chess::default();
    let step = |text: &str| {
        let before = position.clone();
        let legal = text.parse::<UciMove>().unwrap().to_move(&position).unwrap();
        position.play_unchecked(legal);
        (before, legal.into())
    };
    moves.split(' ').map(step).collect()
}

pub fn moves_of(record: &GameRecord) -> String {
    record
        .plies
        .iter()
        .map(|ply| ply.played.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
pub fn assert_failure<T: std::fmt::Debug>(
    result: Result<T, TaskFailure>,
    kind: FailureKind,
    words: &str,
) {
    let failure = result.unwrap_err();
    assert!(
        failure.kind == kind && failure.reason.contains(words),
        "{failure:?} lacks {words:?}"
    );
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(10));
    }
}
