//! What the bot's engine is asked: where a lost game went wrong, and what to play where the book ran out.

use anyhow::Result;
use evobook_api::request;
use evobook_game::{Score, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Move, Position};

use super::{
    Settings, Setup,
    analyst::{Analyst, Found, Line},
};
use crate::client::Client;

/// The time for all of a game's positions together, and the most for one.
const GAME_MILLIS: u64 = 3_000;
const POSITION_MILLIS: u64 = 100;
const OTHER_MOVE_MILLIS: u64 = 250;
const HOLE_MILLIS: u64 = 600;
/// A game has gone wrong once its score has fallen by this many centipawns for good.
const DROP: i32 = 50;
/// Giving back the part of a lead that lies beyond this loses no game.
const AMPLE_LEAD: i32 = 100;
/// An engine sees a mistake late, so a better move is sought this many moves further back.
const MAX_STEPS_BACK: usize = 8;
/// A game that ends sooner without a mistake was abandoned.
const MIN_OWN_MOVES: usize = 5;
const MAX_CHOICES: usize = 3;
/// Moves within this many centipawns of the best share a position.
const NEAR_TIE: i32 = 15;

/// A game that the bot has lost.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub fen: String,
    pub moves: Vec<evobook_game::Move>,
    /// The ply of the bot's first move, which is 0 if it moved first and otherwise 1.
    pub first_own_ply: usize,
}

pub struct Study<'a> {
    pub client: &'a mut Client,
    pub settings: &'a Settings,
    pub setup: Setup,
}

/// Where a game went wrong, counted in the bot's moves, and the score that it could have kept.
#[derive(Debug, PartialEq)]
struct Turn {
    at: usize,
    could_have: i32,
}

/// Another move than the game's, at this ply.
struct Detour {
    ply: usize,
    found: Found,
}

impl Study<'_> {
    /// Bars one move of the game, at or before its mistake, and gives the book another in its place.
    pub async fn loss(&mut self, loss: &Loss) -> Result<()> {
        let start = notation::parse_fen(&loss.fen)?;
        let moves = loss.legal_moves(&start);
        let game = Line {
            start: &start,
            moves: &moves,
        };
        let own_plies = Vec::from_iter((loss.first_own_ply..moves.len()).step_by(2));
        let mut analyst = Analyst::start(self.settings, &self.setup, &start).await?;
        let scores = scores_of(&mut analyst, game, &own_plies).await?;
        let Some(turn) = turning_point(&scores) else {
            return Ok(());
        };
        let mut best: Option<Detour> = None;
        for &ply in own_plies[..=turn.at].iter().rev().take(MAX_STEPS_BACK) {
            let line = before(game, ply);
            let mut excluded = self.barred_in(&line.end()).await?;
            if excluded.contains(&moves[ply]) {
                // A game like this one has been studied already.
                return Ok(());
            }
            excluded.push(moves[ply]);
            let Some(found) = analyst.best_but(line, &excluded, OTHER_MOVE_MILLIS).await? else {
                continue;
            };
            let score = centipawns(found);
            if best
                .as_ref()
                .is_none_or(|best| score > centipawns(best.found))
            {
                best = Some(Detour { ply, found });
            }
            if score > turn.could_have - DROP {
                break;
            }
        }
        let Some(Detour { ply, found }) = best else {
            return Ok(());
        };
        let position = before(game, ply).end();
        self.teach(&position, Some(moves[ply]), &[found]).await
    }

    /// Gives the book the engine's best move, and those that are as good.
    pub async fn hole(&mut self, position: &Chess) -> Result<()> {
        let mut analyst = Analyst::start(self.settings, &self.setup, position).await?;
        let line = Line {
            start: position,
            moves: &[],
        };
        let mut excluded = self.barred_in(position).await?;
        let mut choices: Vec<Found> = Vec::new();
        while choices.len() < MAX_CHOICES
            && let Some(found) = analyst.best_but(line, &excluded, HOLE_MILLIS).await?
        {
            if let Some(&best) = choices.first()
                && (found.score.is_none() || centipawns(found) < centipawns(best) - NEAR_TIE)
            {
                break;
            }
            excluded.push(found.best);
            choices.push(found);
        }
        if choices.is_empty() {
            return Ok(());
        }
        self.teach(position, None, &choices).await
    }

    async fn barred_in(&mut self, position: &Chess) -> Result<Vec<Move>> {
        let asked = request::BotMoves(self.settings.query(position));
        let barred = self.client.call(asked).await?.barred.into_iter();
        Ok(barred.filter_map(|it| it.legal_in(position)).collect())
    }

    async fn teach(
        &mut self,
        position: &Chess,
        lost: Option<Move>,
        choices: &[Found],
    ) -> Result<()> {
        let scored = |found: &Found| (found.best.into(), found.score.unwrap_or(Score::Cp(0)));
        let lesson = request::AddLesson {
            position: self.settings.query(position),
            bot: self.settings.player.clone(),
            lost: lost.map(Into::into),
            choices: choices.iter().map(scored).collect(),
        };
        self.client.hold_coordinator().await?;
        let added = self.client.call(lesson).await;
        self.client.release_coordinator();
        added
    }
}

impl Loss {
    fn legal_moves(&self, start: &Chess) -> Vec<Move> {
        let mut position = start.clone();
        let mut moves = Vec::new();
        for played in &self.moves {
            let Some(legal) = played.legal_in(&position) else {
                break;
            };
            position.play_unchecked(legal);
            moves.push(legal);
        }
        moves
    }
}

fn before(game: Line<'_>, ply: usize) -> Line<'_> {
    Line {
        start: game.start,
        moves: &game.moves[..ply],
    }
}

fn centipawns(found: Found) -> i32 {
    found.score.map_or(0, Score::centipawns)
}

/// The bot's score before each of its moves, and at the game's end. The end is searched first, so that the engine
/// judges each position with hindsight.
async fn scores_of(analyst: &mut Analyst, game: Line<'_>, own_plies: &[usize]) -> Result<Vec<i32>> {
    let Some(&last_own) = own_plies.last() else {
        return Ok(Vec::new());
    };
    let millis = (GAME_MILLIS / own_plies.len() as u64).clamp(1, POSITION_MILLIS);
    let at_the_end = analyst.score(game, millis).await?;
    let mut score = at_the_end.map_or(0, Score::centipawns);
    if last_own + 1 == game.moves.len() {
        score = -score;
    }
    let mut scores = vec![score];
    for &ply in own_plies.iter().rev() {
        if let Some(found) = analyst.score(before(game, ply), millis).await? {
            score = found.centipawns();
        }
        scores.push(score);
    }
    scores.reverse();
    Ok(scores)
}

/// The first move after which the score never again comes near its peak. In a game without one, such as a loss on
/// time, it is the last move.
fn turning_point(scores: &[i32]) -> Option<Turn> {
    let own_moves = scores.len().checked_sub(1)?;
    let mut peak = i32::MIN;
    for at in 0..own_moves {
        peak = peak.max(scores[at].min(AMPLE_LEAD));
        if scores[at + 1..].iter().all(|&later| later <= peak - DROP) {
            return Some(Turn {
                at,
                could_have: peak,
            });
        }
    }
    if own_moves < MIN_OWN_MOVES {
        return None;
    }
    Some(Turn {
        at: own_moves - 1,
        could_have: peak,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_turns_where_its_score_falls_for_good() {
        let at = |scores: &[i32]| turning_point(scores).map(|turn| turn.at);
        assert_eq!(at(&[20, 25, -300, -900]), Some(1));
        assert_eq!(at(&[20, -80, 30, 10, -400]), Some(3), "it recovered once");
        assert_eq!(at(&[20, 0, -20, -40, -60, -900]), Some(2), "a slow decline");
        assert_eq!(at(&[20, 500, 300, -900]), Some(2), "a smaller lead");
        assert_eq!(at(&[20, 20, 20, 20, 20, 20]), Some(4), "lost on time");
        assert_eq!(at(&[20, 20, 20]), None, "abandoned");
        assert_eq!(at(&[]), None);
    }
}
