//! Data format 1, frozen: its entries, and the rules by which it closed audits.
//!
//! It stored fields by position, in postcard. They are read here one by one, in that order, so that the
//! live types are free to change. A field that they gain gets the value that means what format 1 meant.

mod audits;
pub(super) mod counts;

use evobook_book::learning::Purpose;
use evobook_campaigns::{CampaignId, Unit, UnitKind, Witness};
use evobook_game::{
    Adjudication, DrawRule, Ending, GameRecord, Hash, Limit, Move, Opening, Outcome, Ply,
    ResignRule, Score, TimeControl, Verdict,
    job::{
        Book, Engine, EngineId, Game, Line, Opener, Probe, Probed, Search, Side, Task, TaskResult,
    },
};
use postcard::{Error::DeserializeBadEnum as BadEnum, Result};
use serde::Deserialize;
use uuid::Uuid;

use super::OldEntry;
use crate::{
    derived::Derived,
    ledger::{Accepted, AuditAnswer, Entry, Ticket},
};

type Input<'a, 'b> = &'a mut &'b [u8];

/// `derived` is the state just before the entry. Format 1 recorded no decision about an audit, so they are made here.
pub(super) fn read(input: Input, derived: &Derived) -> Result<OldEntry> {
    let entry = match tag(input)? {
        0 => {
            let mut accepted = Accepted {
                at: take(input)?,
                ticket: ticket(input)?,
                result: result(input)?,
                core_millis: take(input)?,
                is_audited: take(input)?,
                witness: Witness::Trusted,
                gives_up_audit: None,
            };
            accepted.gives_up_audit = audits::given_up_for(&accepted, derived);
            Entry::Result(Box::new(accepted))
        }
        1 => {
            let audit = take(input)?;
            let answer = AuditAnswer {
                job: uuid(input)?,
                contributor: take(input)?,
                fingerprint: hash(input)?,
                has_fault: take(input)?,
                is_from_new_processes: false,
                processor: 0,
                difference: String::new(),
            };
            let verdict = audits::verdict_after(audit, &answer, derived);
            Entry::AuditAnswer {
                audit,
                answer,
                verdict,
            }
        }
        2 => Entry::Generation,
        3 => {
            let at = take(input)?;
            let json = serde_json::from_str(take(input)?);
            let json = json.map_err(|_| postcard::Error::SerdeDeCustom)?;
            return Ok(OldEntry::Event { at, json });
        }
        _ => return Err(BadEnum),
    };
    Ok(OldEntry::Other(entry))
}

/// Whether a worker of today would not repeat this result. Programs were given Chess960 positions as X-FEN, and some
/// play differently from Shredder-FEN.
pub fn was_played_otherwise(task: &Task) -> bool {
    let is_chess960 = match task {
        Task::Games(games) => games.iter().any(|game| game.opening.chess960),
        Task::Search(search) => search.opening.chess960,
        Task::Probe(probe) => probe.chess960,
    };
    let is_program = |engine: &Engine| !matches!(engine.id, EngineId::Builtin(_));
    is_chess960 && task.engines().any(|(engine, _)| is_program(engine))
}

fn ticket(input: Input) -> Result<Ticket> {
    Ok(Ticket {
        needs_new_processes: false,
        processor: 0,
        cpu: String::new(),
        job: uuid(input)?,
        contributor: take(input)?,
        unit: Unit {
            campaign: CampaignId(
                take::<&str>(input)?
                    .parse()
                    .map_err(|_| postcard::Error::SerdeDeCustom)?,
            ),
            kind: one_of(
                input,
                &[
                    UnitKind::Main,
                    UnitKind::Search,
                    UnitKind::Probe,
                    UnitKind::Audit,
                ],
            )?,
            index: u64::from_le_bytes(take(input)?),
        },
        task: task(input)?,
        purpose: optional(input, purpose)?,
    })
}

fn purpose(input: Input) -> Result<Purpose> {
    let inherited = |input: Input| Ok((chess_move(input)?, take::<(u16, u32)>(input)?));
    match tag(input)? {
        0 => list(input, inherited).map(|_| Purpose::Answer),
        1 => take::<u8>(input).map(|_level| Purpose::Answer),
        2 => Ok(Purpose::Replies),
        _ => Err(BadEnum),
    }
}

fn task(input: Input) -> Result<Task> {
    Ok(match tag(input)? {
        0 => Task::Games(list(input, game)?),
        1 => Task::Search(Search {
            opening: opening(input)?,
            engine: engine(input)?,
            limit: limit(input)?,
            multipv: take(input)?,
            only: list(input, chess_move)?,
        }),
        2 => Task::Probe(Probe {
            engine: engine(input)?,
            limit: limit(input)?,
            chess960: take(input)?,
        }),
        _ => return Err(BadEnum),
    })
}

fn game(input: Input) -> Result<Game> {
    let resign = |input: Input| {
        Ok(ResignRule {
            centipawns: take(input)?,
            plies: take(input)?,
        })
    };
    let draw = |input: Input| {
        Ok(DrawRule {
            from_move: take(input)?,
            centipawns: take(input)?,
            plies: take(input)?,
        })
    };
    Ok(Game {
        seed: take(input)?,
        opening: opening(input)?,
        white: side(input)?,
        black: side(input)?,
        white_is_subject: take(input)?,
        vary: take(input)?,
        adjudication: Adjudication {
            resign: optional(input, resign)?,
            draw: optional(input, draw)?,
            max_plies: take(input)?,
            max_scored_plies: None,
            tablebase_men: take(input)?,
        },
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
    })
}

fn opening(input: Input) -> Result<Opening> {
    Ok(Opening {
        fen: take(input)?,
        chess960: take(input)?,
        moves: list(input, chess_move)?,
    })
}

fn side(input: Input) -> Result<Side> {
    let book = |input: Input| match tag(input)? {
        0 => Ok(Book::Learning {
            slice: hash(input)?,
            plies: take(input)?,
        }),
        1 => hash(input).map(Book::Polyglot),
        _ => Err(BadEnum),
    };
    let opener = |input: Input| {
        Ok(Box::new(Opener {
            engine: optional(input, engine)?,
            limit: limit(input)?,
            wander_centipawns: take(input)?,
            moves: take(input)?,
        }))
    };
    Ok(Side {
        name: take(input)?,
        engine: engine(input)?,
        limit: limit(input)?,
        book: optional(input, book)?,
        opener: optional(input, opener)?,
    })
}

fn engine(input: Input) -> Result<Engine> {
    let id = match tag(input)? {
        0 => EngineId::Builtin(take(input)?),
        1 => EngineId::Program(hash(input)?),
        2 => EngineId::Git {
            url: take(input)?,
            commit: take(input)?,
            bench: take(input)?,
        },
        _ => return Err(BadEnum),
    };
    Ok(Engine {
        options: take(input)?,
        files: list(input, |input| Ok((take(input)?, hash(input)?)))?,
        ..Engine::new(id)
    })
}

fn limit(input: Input) -> Result<Limit> {
    Ok(match tag(input)? {
        0 => Limit::Nodes(take(input)?),
        1 => Limit::Depth(take(input)?),
        2 => Limit::Movetime(take(input)?),
        3 => Limit::Clock(TimeControl {
            moves: take(input)?,
            base_millis: take(input)?,
            increment_millis: take(input)?,
        }),
        _ => return Err(BadEnum),
    })
}

fn result(input: Input) -> Result<TaskResult> {
    let line = |input: Input| {
        Ok(Line {
            moves: list(input, chess_move)?,
            score: optional(input, score)?,
            depth: take(input)?,
        })
    };
    Ok(match tag(input)? {
        0 => TaskResult::Games(list(input, record)?),
        1 => TaskResult::Search(list(input, line)?),
        2 => TaskResult::Probe(Probed {
            name: take(input)?,
            bench: take(input)?,
            deterministic: take(input)?,
            repeats_by_depth: false,
        }),
        _ => return Err(BadEnum),
    })
}

fn record(input: Input) -> Result<GameRecord> {
    use Ending::*;
    const RULES: [Ending; 5] = [
        Checkmate,
        Stalemate,
        InsufficientMaterial,
        FiftyMoves,
        Repetition,
    ];
    const ADJUDICATED: [Ending; 4] = [Resignation, AdjudicatedDraw, MoveCap, Tablebase];
    const FAULTS: [Ending; 4] = [Timeout, Crash, Hang, IllegalMove];
    let ply = |input: Input| {
        Ok(Ply {
            played: chess_move(input)?,
            score: optional(input, score)?,
            depth: take(input)?,
            millis: take(input)?,
        })
    };
    Ok(GameRecord {
        plies: list(input, ply)?,
        verdict: Verdict {
            outcome: one_of(input, &[Outcome::White, Outcome::Draw, Outcome::Black])?,
            ending: one_of(input, &[&RULES[..], &ADJUDICATED, &FAULTS].concat())?,
        },
        transcript: take(input)?,
        clock_percent: None,
        nodes: Vec::new(),
    })
}

fn score(input: Input) -> Result<Score> {
    Ok(one_of(input, &[Score::Cp, Score::Mate])?(take(input)?))
}

fn chess_move(input: Input) -> Result<Move> {
    Ok(Move(u16::from_le_bytes(take(input)?)))
}

fn hash(input: Input) -> Result<Hash> {
    take(input).map(Hash)
}

fn uuid(input: Input) -> Result<Uuid> {
    Uuid::from_slice(take(input)?).map_err(|_| postcard::Error::SerdeDeCustom)
}

/// Reads one value. It is only for primitives, and for options, lists and tuples of them.
fn take<'b, T: Deserialize<'b>>(input: Input<'_, 'b>) -> Result<T> {
    let value;
    (value, *input) = postcard::take_from_bytes(input)?;
    Ok(value)
}

fn tag(input: Input) -> Result<u32> {
    take(input)
}

fn one_of<T: Copy>(input: Input, variants: &[T]) -> Result<T> {
    variants.get(tag(input)? as usize).copied().ok_or(BadEnum)
}

fn optional<T>(input: Input, read: impl Fn(Input) -> Result<T>) -> Result<Option<T>> {
    take::<bool>(input)?.then(|| read(input)).transpose()
}

fn list<T>(input: Input, read: impl Fn(Input) -> Result<T>) -> Result<Vec<T>> {
    (0..take::<u64>(input)?).map(|_| read(input)).collect()
}
