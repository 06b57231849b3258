//! A second copy of the bot's engine, which searches for the book while the first one plays.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use evobook_game::{Score, notation};
use evobook_worker::exact_score_in;
use shakmaty::{CastlingMode, Chess, Move, Position, uci::UciMove};

use super::{Settings, Setup, engine::Engine};

/// How long to wait for an answer, beyond the time that the engine was given.
const PATIENCE: Duration = Duration::from_secs(60);
/// A bot that plays by nodes gets this many times as many for a search, if the time allows.
const NODES_FACTOR: u64 = 20;
const MIN_NODES: u64 = 20_000;
/// These options would double the bot's memory or cores, weaken the search, or write to the first engine's log.
const NOT_COPIED: [&str; 8] = [
    "hash",
    "threads",
    "multipv",
    "ponder",
    "ownbook",
    "skill level",
    "debug log file",
    "uci_",
];

pub struct Analyst {
    engine: Engine,
    nodes: Option<u64>,
    castling: CastlingMode,
}

/// A position, with the moves that led to it.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub start: &'a Chess,
    pub moves: &'a [Move],
}

/// An engine need not give a score.
#[derive(Clone, Copy)]
pub struct Found {
    pub best: Move,
    pub score: Option<Score>,
}

impl Line<'_> {
    pub fn end(&self) -> Chess {
        let mut position = self.start.clone();
        for &played in self.moves {
            position.play_unchecked(played);
        }
        position
    }
}

impl Analyst {
    pub async fn start(settings: &Settings, setup: &Setup, start: &Chess) -> Result<Analyst> {
        let nodes = setup.nodes.map(|nodes| nodes.saturating_mul(NODES_FACTOR));
        let mut analyst = Analyst {
            engine: Engine::start(&settings.engine)?,
            nodes: nodes.map(|nodes| nodes.max(MIN_NODES)),
            castling: start.castles().mode(),
        };
        analyst.ask("uci", "uciok").await?;
        for (name, value) in &setup.options {
            let lowered = name.to_lowercase();
            if !NOT_COPIED.iter().any(|other| lowered.starts_with(other)) {
                analyst.engine.set(name, value).await;
            }
        }
        if settings.cores > 1 {
            let threads = settings.cores.to_string();
            analyst.engine.set("Threads", &threads).await;
        }
        if analyst.castling.is_chess960() {
            analyst.engine.set("UCI_Chess960", "true").await;
        }
        analyst.ask("ucinewgame\nisready", "readyok").await?;
        Ok(analyst)
    }

    /// The score of the side to move.
    pub async fn score(&mut self, line: Line<'_>, millis: u64) -> Result<Option<Score>> {
        let position = line.end();
        if position.is_checkmate() {
            return Ok(Some(Score::Mate(0)));
        }
        if position.is_stalemate() {
            return Ok(Some(Score::Cp(0)));
        }
        Ok(self.search(line, &[], millis).await?.score)
    }

    /// The best move that is not among `excluded`, if there is any.
    pub async fn best_but(
        &mut self,
        line: Line<'_>,
        excluded: &[Move],
        millis: u64,
    ) -> Result<Option<Found>> {
        let mut allowed = line.end().legal_moves();
        allowed.retain(|legal| !excluded.contains(legal));
        if allowed.is_empty() {
            return Ok(None);
        }
        let only: &[Move] = if excluded.is_empty() { &[] } else { &allowed };
        let found = self.search(line, only, millis).await?;
        if allowed.contains(&found.best) {
            return Ok(Some(found));
        }
        // Many engines ignore `searchmoves`.
        let millis_each = (2 * millis).div_ceil(allowed.len() as u64);
        let mut tried = Vec::new();
        for best in allowed {
            let moves = [line.moves, &[best]].concat();
            let after = Line {
                start: line.start,
                moves: &moves,
            };
            let score = self.score(after, millis_each).await?;
            let score = score.map(Score::before_the_move);
            tried.push(Found { best, score });
        }
        let centipawns = |found: &Found| found.score.map(Score::centipawns);
        Ok(tried.into_iter().max_by_key(centipawns))
    }

    async fn search(&mut self, line: Line<'_>, only: &[Move], millis: u64) -> Result<Found> {
        let mut command = format!("position fen {}", notation::fen(line.start));
        if !line.moves.is_empty() {
            command += &format!(" moves {}", self.spelled(line.moves));
        }
        command += &format!("\ngo movetime {millis}");
        if let Some(nodes) = self.nodes {
            command += &format!(" nodes {nodes}");
        }
        if !only.is_empty() {
            command += &format!(" searchmoves {}", self.spelled(only));
        }
        let said = self.ask(&command, "bestmove").await?;
        let answer = said.last().and_then(|last| last.split_whitespace().nth(1));
        let answer = answer.unwrap_or_default();
        let uci = answer.parse::<UciMove>().ok();
        let Some(best) = uci.and_then(|uci| uci.to_move(&line.end()).ok()) else {
            bail!("the engine chose {answer:.20?}, which is no legal move");
        };
        let score = said.iter().rev().find_map(|line| exact_score_in(line));
        Ok(Found { best, score })
    }

    fn spelled(&self, moves: &[Move]) -> String {
        let words = moves.iter().map(|it| it.to_uci(self.castling).to_string());
        Vec::from_iter(words).join(" ")
    }

    /// Sends the command, and returns all that the engine says up to the line that begins with `awaited`.
    async fn ask(&mut self, command: &str, awaited: &str) -> Result<Vec<String>> {
        self.engine.send(command).await;
        let listen = async {
            let mut said = Vec::new();
            while let Some(line) = self.engine.next_line().await {
                let is_last = line.split_whitespace().next() == Some(awaited);
                said.push(line);
                if is_last {
                    return Ok(said);
                }
            }
            bail!("the engine ended before its {awaited}")
        };
        tokio::time::timeout(PATIENCE, listen)
            .await
            .with_context(|| format!("the engine sent no {awaited}"))?
    }
}
