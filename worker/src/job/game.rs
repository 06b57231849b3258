//! One game, from its opening to its verdict.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use evobook_game::{
    Ending, GameRecord, Limit, Ply, Referee, Rng, Verdict,
    job::{Game, Line, Opener, TaskFailure},
};
use shakmaty::{ByColor, Color, Position};

use super::{
    chooser::{self, OpenBook},
    clock::{Clock, GROSS_STALL, Ruling},
};
use crate::{
    error::{broken, stopped, voided},
    host::Host,
    machine::SleepWatch,
    player::{Answer, Failure, Go, Pool, Question, Seat, Start, bad_opening},
};

/// How many root moves a wandering opener chooses among.
const WANDER_LINES: u16 = 8;
/// The depths of a replay are another worker's word, so the replay still has a clock, though a generous one.
const REPLAY_CLOCK_PERCENT: u16 = 2_000;

struct GameInPlay<'a> {
    game: &'a Game,
    referee: Referee,
    /// The moves since the opening's root.
    moves: Vec<shakmaty::Move>,
    plies: Vec<Ply>,
    nodes: Vec<u64>,
    /// The nodes that were searched for the move that is being made.
    searched: Option<u64>,
    sides: ByColor<Contestant>,
    clocks: ByColor<Clock>,
    stop: &'a AtomicBool,
}

struct Contestant {
    engine: Seat,
    /// The opener's engine, where it is another one.
    opener: Option<Seat>,
    opener_moves: u16,
    book: OpenBook,
    rng: Rng,
}

/// The sides get `percent` of their clocks.
pub(super) fn play(
    game: &Game,
    percent: u16,
    host: &Host,
    pool: &mut Pool,
    stop: &AtomicBool,
) -> Result<GameRecord, TaskFailure> {
    let (start, moves) = Start::of(&game.opening)?;
    let mut contestant = |color| Contestant::new(game, color, &start, host, pool, stop);
    let granted = if game.depths.is_empty() {
        percent
    } else {
        REPLAY_CLOCK_PERCENT
    };
    let mut in_play = GameInPlay {
        game,
        referee: Referee::new(&game.opening, game.adjudication).map_err(bad_opening)?,
        moves,
        plies: Vec::new(),
        nodes: Vec::new(),
        searched: None,
        sides: ByColor {
            white: contestant(Color::White)?,
            black: contestant(Color::Black)?,
        },
        clocks: ByColor::new_with(|color| {
            Clock::new(
                game.side(color).limit.scaled(granted),
                game.side(color).engine.time_margin,
            )
        }),
        stop,
    };
    let watch = SleepWatch::start();
    let (verdict, transcript) = match in_play.play_out(host) {
        Ok(verdict) => (verdict, None),
        Err(Failure::Fault { ending, transcript }) => {
            (in_play.referee.forfeit(ending), Some(transcript))
        }
        Err(Failure::TaskFailure(failure)) => return Err(failure),
    };
    let failed = verdict
        .ending
        .is_fault()
        .then(|| in_play.referee.position().turn());
    for (color, side) in [
        (Color::White, in_play.sides.white),
        (Color::Black, in_play.sides.black),
    ] {
        if failed != Some(color) {
            for seat in side.opener.into_iter().chain([side.engine]) {
                pool.give_back(seat);
            }
        }
    }
    let is_timed = game.is_timed();
    if is_timed && watch.slept() > GROSS_STALL {
        return Err(voided("this machine was suspended during a clocked game"));
    }
    Ok(GameRecord {
        plies: in_play.plies,
        verdict,
        transcript,
        clock_percent: is_timed.then_some(percent),
        nodes: in_play.nodes,
    })
}

impl Contestant {
    fn new(
        game: &Game,
        color: Color,
        start: &Start,
        host: &Host,
        pool: &mut Pool,
        stop: &AtomicBool,
    ) -> Result<Contestant, TaskFailure> {
        let side = game.side(color);
        let index = u64::from(color.is_black());
        let seed = chooser::engine_seed(game, color);
        let named = |failure: TaskFailure| TaskFailure {
            reason: format!("{:.60}: {failure}", side.name),
            ..failure
        };
        let mut seat = |engine, limit| pool.take(engine, limit, start, seed, stop).map_err(named);
        let opener = side
            .opener
            .as_ref()
            .and_then(|opener| Some((opener.engine.as_ref()?, opener.limit)));
        Ok(Contestant {
            engine: seat(&side.engine, side.limit)?,
            opener: opener
                .map(|(engine, limit)| seat(engine, limit))
                .transpose()?,
            opener_moves: 0,
            book: OpenBook::open(side.book, host, stop)?,
            rng: Rng::stream(game.seed, index),
        })
    }
}

impl GameInPlay<'_> {
    fn play_out(&mut self, host: &Host) -> Result<Verdict, Failure> {
        loop {
            if let Some(verdict) = self.referee.verdict() {
                return Ok(verdict);
            } else if self.referee.is_in_tablebase() {
                let outcome = host
                    .tablebase_outcome(self.referee.position())
                    .map_err(Failure::TaskFailure)?;
                return Ok(Verdict {
                    outcome,
                    ending: Ending::Tablebase,
                });
            } else if self.stop.load(Relaxed) {
                return Err(Failure::TaskFailure(stopped()));
            }
            let ply = self.next_ply(self.referee.position().turn())?;
            let played = self
                .referee
                .play(&ply)
                .map_err(|error| Failure::TaskFailure(broken(error.to_string())))?;
            self.moves.push(played);
            self.plies.push(ply);
            self.nodes.extend(
                self.game
                    .counts_nodes
                    .then(|| self.searched.take().unwrap_or(0)),
            );
        }
    }

    fn next_ply(&mut self, color: Color) -> Result<Ply, Failure> {
        let side = &mut self.sides[color];
        let ply = if let Some(played) =
            side.book
                .choose(&self.referee, self.plies.len(), &mut side.rng)
        {
            Ply::from_book(played)
        } else if let Some(opener) = self
            .game
            .side(color)
            .opener
            .as_ref()
            .filter(|opener| self.opens(opener, color))
        {
            self.by_opener(opener, color)?
        } else {
            return self.by_engine(color);
        };
        self.clocks[color].press(Duration::ZERO, Duration::ZERO);
        Ok(ply)
    }

    fn opens(&self, opener: &Opener, color: Color) -> bool {
        match opener.moves {
            Some(moves) => self.sides[color].opener_moves < moves,
            None => self.sides[!color].book.is_in_use(self.plies.len()),
        }
    }

    fn by_opener(&mut self, opener: &Opener, color: Color) -> Result<Ply, Failure> {
        let go = self.varied(Go::once(opener.limit), color);
        let side = &mut self.sides[color];
        side.opener_moves += 1;
        let multipv = (opener.wander_centipawns > 0).then_some(WANDER_LINES);
        let question = Question {
            multipv,
            ..Question::new(&self.moves, self.referee.position(), go, self.stop)
        };
        let answer = side
            .opener
            .as_mut()
            .unwrap_or(&mut side.engine)
            .player
            .think(&question)?;
        Ok(ply(
            chooser::wander(&answer.lines, opener.wander_centipawns, &mut side.rng),
            &answer,
        ))
    }

    fn by_engine(&mut self, color: Color) -> Result<Ply, Failure> {
        let go = match self.game.depths.get(self.plies.len()) {
            Some(&depth) if self.game.side(color).limit.is_timed() => {
                Go::once(Limit::Depth(depth.max(1).into()))
            }
            _ => self.varied(self.clocks[color].go(color, &self.clocks[!color]), color),
        };
        let player = &mut self.sides[color].engine.player;
        let clock = &mut self.clocks[color];
        let allowed = clock.allowed();
        let answer = player.think(&Question {
            allowed,
            ..Question::new(&self.moves, self.referee.position(), go, self.stop)
        })?;
        self.searched = answer.nodes;
        let elapsed = answer.elapsed.as_millis();
        let stall = answer.stall.as_millis();
        match clock.press(answer.elapsed, answer.stall) {
            Ruling::InTime => Ok(ply(&answer.lines[0], &answer)),
            Ruling::Flagged => {
                let allowed = allowed.unwrap_or_default().as_millis();
                Err(player.fault(
                    Ending::Timeout,
                    &format!("took {elapsed} ms of the {allowed} allowed"),
                ))
            }
            Ruling::Void => Err(Failure::TaskFailure(voided(format!(
                "this machine is overloaded: it kept an engine waiting for {stall} ms of a {elapsed} ms move"
            )))),
        }
    }

    fn varied(&mut self, go: Go, color: Color) -> Go {
        if self.game.vary {
            chooser::vary(go, &mut self.sides[color].rng)
        } else {
            go
        }
    }
}

fn ply(line: &Line, answer: &Answer) -> Ply {
    let millis = answer.elapsed.as_millis().try_into().unwrap_or(u32::MAX);
    Ply {
        played: line.moves[0],
        score: line.score,
        depth: line.depth,
        millis,
    }
}
