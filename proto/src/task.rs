//! Tasks to the wire and back. Whether a task is reasonable is for the worker to judge, job by job.

use evobook_game::{
    Adjudication, DrawRule, Limit, Opening, ResignRule, TimeControl,
    job::{Book, Engine, EngineId, Game, Opener, Probe, Recipe, Search, Side, Task},
};

use crate::{
    WireError,
    check::{
        all_from_wire, all_to_wire, hash_from_wire, moves_from_wire, moves_to_wire, narrow,
        required,
    },
    v1,
};

impl From<Task> for v1::Task {
    fn from(task: Task) -> v1::Task {
        let kind = match task {
            Task::Games(games) => v1::task::Kind::Games(v1::Games {
                games: all_to_wire(games),
            }),
            Task::Search(search) => v1::task::Kind::Search(v1::Search {
                opening: Some(search.opening.into()),
                engine: Some(search.engine.into()),
                limit: Some(search.limit.into()),
                multipv: search.multipv.into(),
                only: moves_to_wire(&search.only),
            }),
            Task::Probe(probe) => v1::task::Kind::Probe(v1::Probe {
                engine: Some(probe.engine.into()),
                limit: Some(probe.limit.into()),
                chess960: probe.chess960,
            }),
        };
        v1::Task { kind: Some(kind) }
    }
}

impl TryFrom<v1::Task> for Task {
    type Error = WireError;

    fn try_from(wire: v1::Task) -> Result<Task, WireError> {
        Ok(
            match wire.kind.ok_or(WireError::Missing("a task's kind"))? {
                v1::task::Kind::Games(games) => Task::Games(all_from_wire(games.games)?),
                v1::task::Kind::Search(search) => Task::Search(Search {
                    opening: required(search.opening, "an opening")?,
                    engine: required(search.engine, "an engine")?,
                    limit: required(search.limit, "a limit")?,
                    multipv: narrow(search.multipv, "a count of lines")?,
                    only: moves_from_wire(&search.only)?,
                }),
                v1::task::Kind::Probe(probe) => Task::Probe(Probe {
                    engine: required(probe.engine, "an engine")?,
                    limit: required(probe.limit, "a limit")?,
                    chess960: probe.chess960,
                }),
            },
        )
    }
}

impl From<Game> for v1::Game {
    fn from(game: Game) -> v1::Game {
        v1::Game {
            seed: game.seed,
            opening: Some(game.opening.into()),
            white: Some(game.white.into()),
            black: Some(game.black.into()),
            white_is_subject: game.white_is_subject,
            vary: game.vary,
            adjudication: Some(game.adjudication.into()),
            unscaled_clocks: game.unscaled_clocks,
            counts_nodes: game.counts_nodes,
            depths: game.depths,
        }
    }
}

impl TryFrom<v1::Game> for Game {
    type Error = WireError;

    fn try_from(wire: v1::Game) -> Result<Game, WireError> {
        Ok(Game {
            seed: wire.seed,
            opening: required(wire.opening, "an opening")?,
            white: required(wire.white, "White")?,
            black: required(wire.black, "Black")?,
            white_is_subject: wire.white_is_subject,
            vary: wire.vary,
            adjudication: required(wire.adjudication, "the adjudication")?,
            unscaled_clocks: wire.unscaled_clocks,
            counts_nodes: wire.counts_nodes,
            depths: wire.depths,
        })
    }
}

impl From<Opening> for v1::Opening {
    fn from(
        Opening {
            fen,
            chess960,
            moves,
        }: Opening,
    ) -> v1::Opening {
        v1::Opening {
            fen,
            chess960,
            moves: moves_to_wire(&moves),
        }
    }
}

impl TryFrom<v1::Opening> for Opening {
    type Error = WireError;

    fn try_from(
        v1::Opening {
            fen,
            chess960,
            moves,
        }: v1::Opening,
    ) -> Result<Opening, WireError> {
        Ok(Opening {
            fen,
            chess960,
            moves: moves_from_wire(&moves)?,
        })
    }
}

impl From<Side> for v1::Side {
    fn from(side: Side) -> v1::Side {
        v1::Side {
            name: side.name,
            engine: Some(side.engine.into()),
            limit: Some(side.limit.into()),
            book: side.book.map(|book| match book {
                Book::Learning { slice, plies } => v1::side::Book::Learning(v1::LearningBook {
                    slice: slice.0.into(),
                    plies: plies.into(),
                }),
                Book::Polyglot(hash) => v1::side::Book::Polyglot(hash.0.into()),
            }),
            opener: side.opener.map(|opener| {
                Box::new(v1::Opener {
                    engine: opener.engine.map(Into::into),
                    limit: Some(opener.limit.into()),
                    wander_centipawns: opener.wander_centipawns.into(),
                    moves: opener.moves.map(Into::into),
                })
            }),
        }
    }
}

impl TryFrom<v1::Side> for Side {
    type Error = WireError;

    fn try_from(wire: v1::Side) -> Result<Side, WireError> {
        let book = |book| match book {
            v1::side::Book::Learning(v1::LearningBook { slice, plies }) => Ok(Book::Learning {
                slice: hash_from_wire(&slice)?,
                plies: narrow(plies, "a book's depth")?,
            }),
            v1::side::Book::Polyglot(hash) => hash_from_wire(&hash).map(Book::Polyglot),
        };
        let opener = |opener: Box<v1::Opener>| {
            Ok(Box::new(Opener {
                engine: opener.engine.map(Engine::try_from).transpose()?,
                limit: required(opener.limit, "a limit")?,
                wander_centipawns: narrow(opener.wander_centipawns, "an opener")?,
                moves: opener
                    .moves
                    .map(|moves| narrow(moves, "an opener"))
                    .transpose()?,
            }))
        };
        Ok(Side {
            name: wire.name,
            engine: required(wire.engine, "an engine")?,
            limit: required(wire.limit, "a limit")?,
            book: wire.book.map(book).transpose()?,
            opener: wire.opener.map(opener).transpose()?,
        })
    }
}

impl From<Engine> for v1::Engine {
    fn from(engine: Engine) -> v1::Engine {
        let id = match engine.id {
            EngineId::Builtin(identity) => v1::engine::Id::Builtin(identity),
            EngineId::Program(hash) => v1::engine::Id::Program(hash.0.into()),
            EngineId::Git { url, commit, bench } => {
                v1::engine::Id::Git(v1::GitSource { url, commit, bench })
            }
        };
        let options = engine
            .options
            .into_iter()
            .map(|(name, value)| v1::EngineOption { name, value });
        let files = engine.files.into_iter().map(|(name, hash)| v1::EngineFile {
            name,
            hash: hash.0.into(),
        });
        let recipe = Some(engine.recipe).filter(|recipe| !recipe.is_usual());
        v1::Engine {
            id: Some(id),
            options: options.collect(),
            files: files.collect(),
            recipe: recipe.map(|recipe| {
                Box::new(v1::Recipe {
                    dir: recipe.dir,
                    target: recipe.target,
                    compilers: recipe.compilers,
                    cpu: recipe.cpu,
                    fork_of: recipe.fork_of,
                })
            }),
            time_margin_millis: engine.time_margin,
            restarts: engine.restarts,
        }
    }
}

impl TryFrom<v1::Engine> for Engine {
    type Error = WireError;

    fn try_from(wire: v1::Engine) -> Result<Engine, WireError> {
        let id = match wire.id.ok_or(WireError::Missing("an engine's identity"))? {
            v1::engine::Id::Builtin(identity) => EngineId::Builtin(identity),
            v1::engine::Id::Program(hash) => EngineId::Program(hash_from_wire(&hash)?),
            v1::engine::Id::Git(v1::GitSource { url, commit, bench }) => {
                EngineId::Git { url, commit, bench }
            }
        };
        let options = wire
            .options
            .into_iter()
            .map(|option| (option.name, option.value))
            .collect();
        let files = wire
            .files
            .into_iter()
            .map(|file| Ok((file.name, hash_from_wire(&file.hash)?)));
        let v1::Recipe {
            dir,
            target,
            compilers,
            cpu,
            fork_of,
        } = wire.recipe.map(|recipe| *recipe).unwrap_or_default();
        Ok(Engine {
            id,
            options,
            files: files.collect::<Result<_, _>>()?,
            recipe: Recipe {
                dir,
                target,
                compilers,
                cpu,
                fork_of,
            },
            time_margin: wire.time_margin_millis,
            restarts: wire.restarts,
        })
    }
}

impl From<Limit> for v1::Limit {
    fn from(limit: Limit) -> v1::Limit {
        let kind = match limit {
            Limit::Nodes(nodes) => v1::limit::Kind::Nodes(nodes),
            Limit::Depth(depth) => v1::limit::Kind::Depth(depth),
            Limit::Movetime(millis) => v1::limit::Kind::MovetimeMillis(millis),
            Limit::Clock(TimeControl {
                moves,
                base_millis,
                increment_millis,
            }) => v1::limit::Kind::Clock(v1::TimeControl {
                moves,
                base_millis,
                increment_millis,
            }),
        };
        v1::Limit { kind: Some(kind) }
    }
}

impl TryFrom<v1::Limit> for Limit {
    type Error = WireError;

    fn try_from(wire: v1::Limit) -> Result<Limit, WireError> {
        Ok(
            match wire.kind.ok_or(WireError::Missing("a limit's kind"))? {
                v1::limit::Kind::Nodes(nodes) => Limit::Nodes(nodes),
                v1::limit::Kind::Depth(depth) => Limit::Depth(depth),
                v1::limit::Kind::MovetimeMillis(millis) => Limit::Movetime(millis),
                v1::limit::Kind::Clock(v1::TimeControl {
                    moves,
                    base_millis,
                    increment_millis,
                }) => Limit::Clock(TimeControl {
                    moves,
                    base_millis,
                    increment_millis,
                }),
            },
        )
    }
}

impl From<Adjudication> for v1::Adjudication {
    fn from(rules: Adjudication) -> v1::Adjudication {
        v1::Adjudication {
            resign: rules.resign.map(|rule| v1::ResignRule {
                centipawns: rule.centipawns.into(),
                plies: rule.plies.into(),
            }),
            draw: rules.draw.map(|rule| v1::DrawRule {
                from_move: rule.from_move.into(),
                centipawns: rule.centipawns.into(),
                plies: rule.plies.into(),
            }),
            max_plies: rules.max_plies,
            max_scored_plies: rules.max_scored_plies.map(Into::into),
            tablebase_men: rules.tablebase_men.into(),
        }
    }
}

impl TryFrom<v1::Adjudication> for Adjudication {
    type Error = WireError;

    fn try_from(wire: v1::Adjudication) -> Result<Adjudication, WireError> {
        let small = |number| narrow::<u16>(number, "the adjudication");
        let resign = |rule: v1::ResignRule| {
            Ok(ResignRule {
                centipawns: small(rule.centipawns)?,
                plies: small(rule.plies)?,
            })
        };
        let draw = |rule: v1::DrawRule| {
            let from_move = small(rule.from_move)?;
            let centipawns = small(rule.centipawns)?;
            Ok(DrawRule {
                from_move,
                centipawns,
                plies: small(rule.plies)?,
            })
        };
        Ok(Adjudication {
            resign: wire.resign.map(resign).transpose()?,
            draw: wire.draw.map(draw).transpose()?,
            max_plies: wire.max_plies,
            max_scored_plies: wire.max_scored_plies.map(small).transpose()?,
            tablebase_men: narrow(wire.tablebase_men, "the adjudication")?,
        })
    }
}
