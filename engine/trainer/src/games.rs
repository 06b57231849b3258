//! Quiet positions from scored games, each with the expected score that it should evaluate to.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use evobook_engine::training::{CENTIPAWNS, Diagram, Played};
use evobook_game::{Outcome, Rng, Score, packing, pgn};
use shakmaty::{Color, Position};

/// One game in so many is held out. Whole games, since a game's positions resemble each other.
const HELD_OUT: u64 = 40;
/// Beyond this score the game is decided, and a position teaches nothing.
const DECIDED: i32 = 1500;

#[derive(Args)]
pub struct Games {
    /// PGN with a score after each move: plain, .zst, .gz or .zip
    #[arg(value_name = "GAMES", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Args, Clone, Copy)]
pub struct Targets {
    /// How far the target looks along the game: 0 is the position's own score, 1 the result
    #[arg(long, default_value_t = 0.6, value_parser = fraction)]
    pub lambda: f32,
    /// The result's own share of the target
    #[arg(long, default_value_t = 0.0, value_parser = fraction)]
    pub result_weight: f32,
}

pub struct Example {
    pub diagram: Diagram,
    pub played: Played,
    /// From 0 to 1, for the side to move.
    pub target: f32,
    pub is_held_out: bool,
}

impl Games {
    pub fn read(
        &self,
        targets: Targets,
        mut keep: impl FnMut(Example) -> Result<()>,
    ) -> Result<()> {
        let mut counts = [0u64; 2];
        for path in &self.files {
            let before: u64 = counts.iter().sum();
            let mut read = || {
                let file = File::open(path)?;
                let bar = crate::progress_bar(
                    file.metadata()?.len(),
                    format!("Reading {}", path.display()),
                );
                let input = packing::unpacked(&path.to_string_lossy(), bar.wrap_read(file))?;
                let warn = |bad: String| {
                    bar.suspend(|| eprintln!("{}: skipped a game: {bad}", path.display()))
                };
                let games = targets.read(input, warn, |example| {
                    counts[usize::from(example.is_held_out)] += 1;
                    keep(example)
                });
                bar.finish_and_clear();
                games
            };
            let games = read().with_context(|| path.display().to_string())?;
            let positions = counts.iter().sum::<u64>() - before;
            ensure!(
                positions > 0,
                "{} has no finished game with scores such as {{+0.21/9}}: make some with `evobook selfplay`",
                path.display()
            );
            eprintln!(
                "{}: {positions} quiet positions from {games} games",
                path.display()
            );
        }
        check_enough(counts)
    }
}

/// The positions to train on, and those held out.
pub fn check_enough(counts: [u64; 2]) -> Result<()> {
    ensure!(
        !counts.contains(&0),
        "these are too few games to hold out one in {HELD_OUT}: play more"
    );
    Ok(())
}

impl Targets {
    /// Each position's target is its own score.
    pub const OWN_SCORES: Targets = Targets {
        lambda: 0.0,
        result_weight: 0.0,
    };

    /// Returns the number of games.
    pub(crate) fn read(
        &self,
        input: impl Read,
        warn: impl Fn(String),
        mut keep: impl FnMut(Example) -> Result<()>,
    ) -> Result<u64> {
        let mut games = 0;
        for game in pgn::Reader::new(input).with_scores() {
            match game? {
                Ok(game) => {
                    self.examples(&game).try_for_each(&mut keep)?;
                    games += 1;
                }
                Err(bad) => warn(bad.to_string()),
            }
        }
        Ok(games)
    }

    fn examples(&self, game: &pgn::Game) -> impl Iterator<Item = Example> {
        let is_held_out = is_held_out(game);
        let mut position = game.start.clone();
        let plies = game.moves.iter().zip(&game.scores).zip(self.targets(game));
        plies.filter_map(move |((&mv, score), target)| {
            let is_open = score.is_some_and(|score| score.centipawns().abs() < DECIDED);
            let played = Played::new(&position, mv).filter(|_| is_open);
            let diagram = played.and_then(|_| Diagram::new(&position));
            position.play_unchecked(mv);
            Some(Example {
                diagram: diagram?,
                played: played?,
                target,
                is_held_out,
            })
        })
    }

    /// The λ-return of each ply, for its mover.
    fn targets(&self, game: &pgn::Game) -> Vec<f32> {
        let Some(outcome) = fair_outcome(game) else {
            return Vec::new();
        };
        let result = f32::from(outcome.half_points(Color::White)) / 2.0;
        let mut targets = vec![0.0; game.scores.len()];
        let mut later = result;
        for (ply, score) in game.scores.iter().enumerate().rev() {
            let is_white = game.start.turn().is_white() == (ply % 2 == 0);
            let turned = |value: f32| if is_white { value } else { 1.0 - value };
            if let Some(score) = score {
                later += (1.0 - self.lambda) * (turned(expected(*score)) - later);
            }
            targets[ply] = turned(later + self.result_weight * (result - later));
        }
        targets
    }
}

/// None for a game that did not end on the board's merits.
pub fn fair_outcome(game: &pgn::Game) -> Option<Outcome> {
    let forfeited = matches!(
        game.tags.get("Termination"),
        Some("time forfeit" | "abandoned" | "rules infraction")
    );
    game.outcome.filter(|_| !forfeited && !game.has_null_move)
}

/// The expected score at an evaluation in units of [`CENTIPAWNS`].
#[inline(always)]
pub fn logistic(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}

pub fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("give a number from 0 to 1")
}

fn expected(score: Score) -> f32 {
    logistic(score.centipawns() as f32 / CENTIPAWNS as f32)
}

/// By its moves, so that a game is held out of every run, in whichever file it comes.
fn is_held_out(game: &pgn::Game) -> bool {
    let hash = game.moves.iter().fold(0, |hash, played| {
        Rng::new(hash ^ played.to() as u64).next_u64()
    });
    hash % HELD_OUT == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAME: &str =
        "1. e4 {book} d5 {+0.00/5} 2. exd5 {+1.60/5 0.1s} Qxd5 {-1.60/5} 3. Nc3 {+M9/9} 0-1";

    fn read(text: &str) -> pgn::Game {
        pgn::Reader::new(text.as_bytes())
            .with_scores()
            .next()
            .unwrap()
            .unwrap()
            .unwrap()
    }

    #[test]
    fn a_target_blends_later_scores_and_the_result() {
        let one = logistic(1.0);
        for (lambda, result_weight, expected) in [
            (0.0, 0.0, [0.5, 0.5, one, 1.0 - one, 1.0]),
            (1.0, 0.0, [0.0, 1.0, 0.0, 1.0, 0.0]),
            (0.0, 0.5, [0.25, 0.75, one / 2.0, 1.0 - one / 2.0, 0.5]),
            (0.5, 0.0, [0.5866, 0.4134, 0.6733, 0.3845, 0.5]),
        ] {
            let targets = Targets {
                lambda,
                result_weight,
            }
            .targets(&read(GAME));
            assert_eq!(targets.len(), 5);
            assert!(
                targets
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| (a - b).abs() < 1e-3),
                "{lambda}: {targets:?}"
            );
        }
    }

    #[test]
    fn only_quiet_scored_positions_of_fairly_ended_games_are_kept() {
        let games = Targets::OWN_SCORES;
        assert_eq!(
            games
                .examples(&read(GAME))
                .map(|example| example.target)
                .collect::<Vec<_>>(),
            [0.5]
        );
        assert_eq!(
            games
                .examples(&read(&format!("[Termination \"time forfeit\"]\n\n{GAME}")))
                .count(),
            0
        );
        assert_eq!(games.examples(&read(&GAME.replace("0-1", "*"))).count(), 0);
    }
}
