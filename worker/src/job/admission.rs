//! What a worker will not take on, whatever a coordinator asks.

use evobook_game::{
    MAX_PLIES, Opening,
    job::{Engine, Task, TaskFailure},
};

use crate::{
    error::{broken, declined},
    host::Host,
};

const MAX_GAMES: usize = 16;
const MAX_LINES: u16 = 256;
const MAX_OPTIONS: usize = 4_096;
const MAX_FILES: usize = 4;
const MAX_OPTION_BYTES: usize = 4_096;

pub(super) fn check(task: &Task, host: &Host) -> Result<(), TaskFailure> {
    let engines = Vec::from_iter(task.engines());
    engines
        .iter()
        .try_for_each(|(engine, _)| check_engine(engine, host))?;
    let longest_move = engines
        .iter()
        .map(|(_, limit)| limit.rough_millis())
        .fold(0.0, f64::max);
    let millis = task.rough_millis();
    let most = host.config.max_job_length.as_secs_f64();
    let seconds = if let Task::Probe(_) = task {
        0.0
    } else {
        millis.max(longest_move) / 1e3
    };
    if seconds > most && !host.config.authors_own {
        return Err(declined(format!(
            "the job would take about {seconds:.0} s; this worker allows {most:.0} s"
        )));
    }
    match task {
        Task::Games(games) => {
            require(games.len() <= MAX_GAMES, || {
                format!("a job holds at most {MAX_GAMES} games")
            })?;
            games.iter().try_for_each(|game| {
                let needed = game.adjudication.tablebase_men;
                let held = host.abilities.tablebase_men;
                require(needed <= held, || {
                    format!("this worker has no Syzygy tables for {needed} men")
                })?;
                check_opening(&game.opening)
            })
        }
        Task::Search(search) => {
            require((1..=MAX_LINES).contains(&search.multipv), || {
                format!("a search gives 1 to {MAX_LINES} lines")
            })?;
            require(search.only.len() <= MAX_LINES.into(), || {
                "too many moves to search".to_owned()
            })?;
            check_opening(&search.opening)
        }
        Task::Probe(_) => Ok(()),
    }
}

fn check_engine(engine: &Engine, host: &Host) -> Result<(), TaskFailure> {
    require(
        host.abilities.can_run(&engine.id, &engine.recipe.fork_of),
        || format!("this worker does not offer {}", engine.id),
    )?;
    engine.recipe.check().map_err(broken)?;
    require(
        engine.options.len() <= MAX_OPTIONS && engine.files.len() <= MAX_FILES,
        || format!("an engine takes at most {MAX_OPTIONS} options and {MAX_FILES} files"),
    )?;
    let files = engine.files.iter().map(|(name, _)| (name, ""));
    for (name, value) in engine
        .options
        .iter()
        .map(|(name, value)| (name, value.as_str()))
        .chain(files)
    {
        // A line break would start another UCI command, and odd spacing would hide a name from the ceilings.
        let is_plain =
            |text: &str| text.len() <= MAX_OPTION_BYTES && !text.contains(char::is_control);
        if !is_plain(name) || !is_plain(value) || !name.split(' ').eq(name.split_whitespace()) {
            return Err(broken(format!(
                "option {name:.60?} is too long, or holds a control character or a stray space"
            )));
        }
        let lower = name.to_ascii_lowercase();
        let number = value.trim().parse::<u64>().unwrap_or(0);
        let cores = host.config.cores;
        let hash_mib = host.config.max_hash_mib;
        require(
            !lower.ends_with("threads") || number <= cores.into(),
            || format!("{name} is {number}, and this worker has {cores} cores"),
        )?;
        require(
            !lower.ends_with("hash") || number <= hash_mib || host.config.authors_own,
            || format!("{name} is {number} MiB, and this worker allows {hash_mib}"),
        )?;
    }
    Ok(())
}

fn check_opening(opening: &Opening) -> Result<(), TaskFailure> {
    require(opening.moves.len() <= MAX_PLIES as usize, || {
        format!("an opening has at most {MAX_PLIES} plies")
    })
}

fn require(condition: bool, reason: impl FnOnce() -> String) -> Result<(), TaskFailure> {
    if condition {
        Ok(())
    } else {
        Err(declined(reason()))
    }
}
