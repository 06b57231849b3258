//! A program's start and a first move, so that it loads all that it plays with.

use std::{
    process::Command,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use evobook_game::job::TaskFailure;
use shakmaty::Chess;

use super::{Failure, Go, Player, Question, Setting, Start, pool::DEFAULT_HASH_MIB, uci::Uci};
use crate::Config;

const MOVE_TIME: Duration = Duration::from_millis(20);
/// Some engines load their network only for their first move.
const MOVE_PATIENCE: Duration = Duration::from_secs(10);

/// Says whether the program answered `uci`. What else goes wrong is for a campaign's preflight to report, except
/// for a silence that nobody should have to sit through twice.
pub(crate) fn rehearse(
    command: &mut Command,
    options: &[(String, String)],
) -> Result<bool, TaskFailure> {
    // Only the config's patience matters here.
    let config = Config::new("");
    let stop = AtomicBool::new(false);
    let began = Instant::now();
    match Uci::start(command, &config, None, DEFAULT_HASH_MIB, None, &stop) {
        Ok(mut engine) => {
            let _ = make_a_move(&mut engine, options, &stop);
            Ok(true)
        }
        Err(failure) if began.elapsed() >= config.start_patience => Err(failure),
        Err(_) => Ok(false),
    }
}

fn make_a_move(
    engine: &mut Uci,
    options: &[(String, String)],
    stop: &AtomicBool,
) -> Result<(), Failure> {
    let mut settings = Vec::new();
    for (name, value) in options {
        // These options load nothing, and this machine may be smaller than those that will play.
        let is_a_size = ["Hash", "Threads"]
            .iter()
            .any(|size| size.eq_ignore_ascii_case(name));
        if !is_a_size && !value.contains(char::is_control) {
            settings.push(Setting {
                name: name.clone(),
                value: value.trim().to_owned(),
                may_name_a_file: true,
            });
        }
    }
    engine.configure(&settings).map_err(Failure::TaskFailure)?;
    let start = Start {
        fen: None,
        chess960: false,
    };
    engine.new_game(&start, None, stop)?;
    let position = Chess::default();
    engine.think(&Question {
        allowed: Some(MOVE_PATIENCE),
        ..Question::new(&[], &position, Go::Movetime(MOVE_TIME), stop)
    })?;
    // An engine that keeps notes on its games writes them now.
    engine.new_game(&start, None, stop)
}
