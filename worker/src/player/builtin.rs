use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use evobook_engine::{Clock, Engine, IDENTITY, Limits, Position};
use evobook_game::{
    Move, Score,
    job::{Line, TaskFailure},
};
use shakmaty::Position as _;

use super::{Answer, Failure, Go, Player, Question, Setting, Start, names_a_file, value_of};
use crate::{
    error::{broken, declined},
    host::Host,
    machine::thread_cpu_time,
};

/// Our own engine, searching on the calling thread.
pub(super) struct Builtin {
    host: Arc<Host>,
    engine: Engine,
    options: Vec<Setting>,
    position: Position,
    /// How many of the game's moves `position` has seen.
    played: usize,
}

impl Builtin {
    pub fn new(host: Arc<Host>) -> Builtin {
        Builtin {
            host,
            engine: Engine::new(),
            options: Vec::new(),
            position: Position::start(),
            played: 0,
        }
    }
}

impl Player for Builtin {
    fn name(&self) -> &str {
        IDENTITY
    }

    fn transcript(&self, _: usize) -> String {
        String::new()
    }

    fn configure(&mut self, options: &[Setting]) -> Result<(), TaskFailure> {
        for Setting {
            name,
            value,
            may_name_a_file,
        } in options.iter().filter(|&new| !self.options.contains(new))
        {
            let takes_a_path = ["file", "path"]
                .iter()
                .any(|end| name.to_ascii_lowercase().ends_with(end));
            if takes_a_path && !may_name_a_file {
                return Err(names_a_file(name));
            }
            self.engine.set_option(name, value).map_err(|error| {
                match error.is_out_of_memory() {
                    true => declined(format!("this worker ran out of memory: {error}")),
                    false => broken(error.to_string()),
                }
            })?;
        }
        self.options = options.to_vec();
        // King takes rook is the one spelling of castling that holds in every game.
        self.engine
            .set_option("UCI_Chess960", "true")
            .map_err(|error| broken(error.to_string()))
    }

    fn new_game(
        &mut self,
        start: &Start,
        seed: Option<u64>,
        _: &AtomicBool,
    ) -> Result<(), Failure> {
        let refuse = |cause: String| Failure::TaskFailure(broken(cause));
        let seed = match (
            seed,
            value_of(&self.options, "Seed").filter(|&given| given != "0"),
        ) {
            (Some(seed), _) => (1 + seed % i32::MAX as u64).to_string(),
            (None, Some(given)) => given.to_owned(),
            // Without a seed, the engine would draw its book moves and its errors by chance.
            (None, None) => {
                let draws = ["BookFile", "UCI_LimitStrength"]
                    .iter()
                    .any(|name| value_of(&self.options, name).is_some());
                u8::from(draws).to_string()
            }
        };
        self.engine
            .set_option("Seed", &seed)
            .map_err(|error| refuse(error.to_string()))?;
        self.engine.new_game();
        let position = start
            .fen
            .as_deref()
            .map_or_else(|| Ok(Position::start()), Position::from_fen);
        self.position = position.map_err(|error| refuse(error.to_string()))?;
        self.played = 0;
        Ok(())
    }

    fn think(&mut self, question: &Question) -> Result<Answer, Failure> {
        let disagree = |cause: String| {
            Failure::TaskFailure(broken(format!("engine and referee disagree: {cause}")))
        };
        for &played in &question.moves[self.played..] {
            self.position
                .play(&Move::from(played).to_string())
                .map_err(|error| disagree(error.to_string()))?;
        }
        self.played = question.moves.len();
        let limits = limits(question);
        let started = Instant::now();
        let cpu_before = thread_cpu_time();
        let result = self.engine.search(&self.position, &limits, question.stop);
        let elapsed = started.elapsed();
        let cpu = thread_cpu_time()
            .zip(cpu_before)
            .map_or(elapsed, |(after, before)| after - before);
        self.host.add_search_time(cpu);
        if question.stop.load(Relaxed) {
            return Err(Failure::stopped());
        }
        let line = |line: &evobook_engine::Line| Line {
            moves: question.legal_line(line.moves.iter().map(String::as_str)),
            score: Some(score(line.score)),
            depth: line.depth.try_into().unwrap_or(u8::MAX),
        };
        let lines: Vec<_> = result
            .lines
            .iter()
            .map(line)
            .take_while(|line| !line.moves.is_empty())
            .collect();
        if lines.is_empty() {
            return Err(disagree(format!(
                "no move in {}",
                evobook_game::notation::fen(question.position)
            )));
        }
        Ok(Answer {
            lines,
            nodes: Some(result.nodes),
            elapsed,
            stall: elapsed.saturating_sub(cpu),
        })
    }
}

fn limits(question: &Question) -> Limits {
    let mut limits = Limits::default();
    match question.go {
        Go::Nodes(nodes) => limits.nodes = Some(nodes),
        Go::Depth(depth) => limits.depth = Some(depth),
        Go::Movetime(time) => limits.movetime = Some(time),
        Go::Clock {
            remaining,
            increment,
            moves_to_go,
        } => {
            let own = |times: shakmaty::ByColor<Duration>| times[question.position.turn()];
            limits.clock = Some(Clock {
                remaining: own(remaining),
                increment: own(increment),
                moves_to_go,
            });
        }
    }
    limits.multipv = question.multipv.map(usize::from);
    limits.searchmoves = question
        .only
        .iter()
        .map(|&only| Move::from(only).to_string())
        .collect();
    limits
}

fn score(score: evobook_engine::Score) -> Score {
    let narrow = |number: i32| number.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    match score {
        evobook_engine::Score::Centipawns(centipawns) => Score::Cp(narrow(centipawns)),
        evobook_engine::Score::Mate(moves) => Score::Mate(narrow(moves)),
    }
}
