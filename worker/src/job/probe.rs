//! The preflight: a few short searches that show whether an engine can play a campaign.

use std::{sync::atomic::AtomicBool, time::Duration};

use evobook_game::{
    Adjudication, Limit, Opening, TimeControl,
    job::{
        Game, Line, PLIES_REPLAYED_BY_DEPTH, Probe, Probed, Side, Task, TaskFailure, TaskResult,
    },
};
use shakmaty::Position;

use super::{clock::Clock, game};
use crate::{
    error::broken,
    host::Host,
    player::{Pool, Question, Seat, Start, bad_opening},
};

/// Quiet middlegames, where no engine has a reason to answer early or a book to answer from.
const STANDARD: [&str; 2] = [
    "r2q1rk1/1b1nbpp1/pp1ppn1p/8/2PNP3/1PN1B2P/P2QBPP1/2R2RK1 w - - 2 14",
    "2r2rk1/pp1qbpp1/2n1pn1p/3p4/3P1B2/2PB1N1P/PP2QPP1/R3R1K1 b - - 5 16",
];
const CHESS960: [&str; 2] = [
    "rkbbqnrn/pp1p1ppp/8/2p1p3/4P3/2P5/PP1P1PPP/RKBBQNRN w KQkq - 0 3",
    "bnrqkrnb/pppp1p1p/6p1/4p3/2P5/1P4P1/P2PPP1P/BNRQKRNB b KQkq - 0 3",
];
const PLIES: usize = 3;

/// The lines and node count of each search.
type Trace = Vec<(Vec<Line>, Option<u64>)>;

pub(super) fn run(
    probe: &Probe,
    host: &Host,
    pool: &mut Pool,
    stop: &AtomicBool,
) -> Result<Probed, TaskFailure> {
    let limit = shortened(probe.limit);
    let [first, other] = if probe.chess960 { CHESS960 } else { STANDARD };
    // The first game meets a new process and the last a used one, as an audit might.
    pool.clear();
    let mut traces = Vec::new();
    let mut probed = Probed {
        name: String::new(),
        bench: None,
        deterministic: false,
        repeats_by_depth: false,
    };
    for fen in [first, other, first] {
        let opening = opening_of(probe, fen);
        let mut seat = pool.take(
            &probe.engine,
            probe.limit,
            &Start::of(&opening)?.0,
            None,
            stop,
        )?;
        traces.push(play(&mut seat, &opening, limit, stop)?);
        probed.name = seat.player.name().to_owned();
        probed.bench = seat.bench;
        pool.give_back(seat);
    }
    let most_nodes = traces
        .iter()
        .flatten()
        .filter_map(|&(_, nodes)| nodes)
        .max();
    if let (Limit::Nodes(asked), Some(searched)) = (limit, most_nodes)
        && searched < asked / 20
    {
        let reason = format!(
            "{} ignores \"go nodes {asked}\": it stopped after {searched} nodes",
            probed.name
        );
        return Err(broken(format!("{reason}. Use another kind of limit")));
    }
    probed.deterministic =
        !limit.is_timed() && probe.engine.threads() == 1 && traces[0] == traces[2];
    if matches!(limit, Limit::Clock(_)) && probe.engine.threads() == 1 {
        // One game that repeats is enough, since audits go on to measure how often honest ones do.
        probed.repeats_by_depth = [first, other].into_iter().any(|fen| {
            let game = short_game(probe, fen, limit);
            repeats_by_depth(game, host, pool, stop).unwrap_or(false)
        });
    }
    Ok(probed)
}

fn short_game(probe: &Probe, fen: &str, limit: Limit) -> Game {
    let side = Side::new("the engine", probe.engine.clone(), limit);
    Game {
        seed: 0,
        opening: opening_of(probe, fen),
        white: side.clone(),
        black: side,
        white_is_subject: true,
        vary: false,
        adjudication: Adjudication {
            max_plies: Some(PLIES_REPLAYED_BY_DEPTH as u32 + 1),
            ..Adjudication::default()
        },
        unscaled_clocks: true,
        counts_nodes: false,
        depths: Vec::new(),
    }
}

fn repeats_by_depth(game: Game, host: &Host, pool: &mut Pool, stop: &AtomicBool) -> Option<bool> {
    let mut play = |task: &Task| {
        let record = game::play(&task.games()[0], 100, host, pool, stop).ok()?;
        Some(TaskResult::Games(vec![record]))
    };
    let task = Task::Games(vec![game]);
    let (replay, expected) = task.replay_by_depth(&play(&task)?)?;
    Some(play(&replay)?.fingerprint() == expected.fingerprint())
}

fn opening_of(probe: &Probe, fen: &str) -> Opening {
    Opening {
        fen: Some(fen.to_owned()),
        chess960: probe.chess960,
        moves: Vec::new(),
    }
}

fn play(
    seat: &mut Seat,
    opening: &Opening,
    limit: Limit,
    stop: &AtomicBool,
) -> Result<Trace, TaskFailure> {
    let mut position = opening.root().map_err(bad_opening)?;
    let clock = Clock::new(limit, None);
    let mut moves = Vec::new();
    let mut trace = Trace::new();
    while trace.len() < if limit.is_timed() { 1 } else { PLIES } && !position.is_game_over() {
        let go = clock.go(position.turn(), &clock);
        // Only ignoring the time fails a probe. Being a little late loses games, as it should.
        let allowed = clock
            .allowed()
            .map(|allowed| allowed + Duration::from_secs(1));
        let plain = Question::new(&moves, &position, go, stop);
        let answer = seat.player.think(&Question {
            allowed,
            whole_lines: true,
            is_strict: true,
            ..plain
        })?;
        let best = answer.lines[0].moves[0];
        if let Some(legal) = best.legal_in(&position) {
            position.play_unchecked(legal);
            moves.push(legal);
        }
        trace.push((answer.lines, answer.nodes));
    }
    Ok(trace)
}

/// A limit of the same kind that is quick, yet large enough to tell whether it is obeyed.
fn shortened(limit: Limit) -> Limit {
    match limit {
        Limit::Nodes(nodes) => Limit::Nodes(nodes.clamp(2_000, 10_000)),
        Limit::Depth(depth) => Limit::Depth(depth.clamp(1, 6)),
        Limit::Movetime(millis) => Limit::Movetime(millis.min(50)),
        Limit::Clock(_) => Limit::Clock(TimeControl {
            moves: None,
            base_millis: 1_000,
            increment_millis: 10,
        }),
    }
}
