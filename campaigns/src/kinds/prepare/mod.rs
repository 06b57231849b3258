//! `book prepare`: the sound lines that are most likely to reach a mistake which a rival keeps making.
//!
//! Its jobs are those of a review, of the rival's habits and of the moves of ours that lead to them.

mod show;

use std::{
    collections::HashMap,
    io::{self, Write},
};

use evobook_game::{
    Move, PositionKey,
    job::Task,
    notation,
    pgn::{Movetext, write_tag},
};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color, Position};

use super::review::{Findings, Review};
use crate::{
    kinds::{Kind, SoFar},
    numbers::{counted, hundredths, percent},
    parts::{Child, Counted, Editable, Inputs, Invalid, Job, Needs, Problem, Status, Traits, Turn},
    section::{Cell, Section},
};

/// A line is not sound if a move of ours in it loses this many centipawns. A fair gambit loses less.
const UNSOUND_LOSS: i32 = 90;
const MAX_LINES: usize = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prepare {
    /// Whether the asker has White. The rival has the other colour.
    pub is_white: bool,
    pub review: Review,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrepareResults {
    pub rival: String,
    /// The asker's colour.
    pub color: String,
    pub reviewed_games: u64,
    /// The prepared lines, the best first by chance times loss.
    pub lines: Vec<PreparedLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreparedLine {
    /// The line in numbered SAN, from the start to the rival's mistake.
    pub moves: String,
    /// The chance that the rival makes all their moves in the line, if we make ours.
    pub chance: f64,
    pub loss_cp: i32,
    /// The number of games in which the rival has made the mistake.
    pub games: u64,
    pub punishment: String,
    /// The most that one of our moves gives away, should the rival play well.
    pub risk_cp: i32,
    pub examples: Vec<String>,
    /// The id of the first example.
    pub latest_game: Option<String>,
}

impl Prepare {
    fn color(&self) -> Color {
        Color::from_white(self.is_white)
    }

    fn lines(&self, findings: &Findings, problems: &[Problem]) -> Vec<PreparedLine> {
        let mut our_losses = HashMap::new();
        let mut lines = Vec::new();
        for (place, problem) in (0..).zip(problems) {
            let (Some(judged), Some(made), Ok(position)) = (
                findings.judge(&self.review, place),
                &problem.played,
                problem.position.position(),
            ) else {
                continue;
            };
            if position.turn() == self.color() {
                our_losses.insert((PositionKey::of(&position), made.played), judged.loss);
                continue;
            }
            let Some(mistake) = judged.mistake(problem) else {
                continue;
            };
            let whole = problem.position.extended([made.played]);
            let (moves, _) = Move::legal_line(&Chess::default(), &whole.moves);
            let risk = self.risk(&moves, &our_losses);
            lines.extend(
                risk.filter(|&risk| risk < UNSOUND_LOSS)
                    .map(|risk_cp| PreparedLine {
                        moves: notation::line(&Chess::default(), &moves),
                        chance: made.chance,
                        loss_cp: mistake.loss_cp,
                        games: mistake.games,
                        punishment: mistake.refutation,
                        risk_cp,
                        examples: mistake.examples,
                        latest_game: mistake.latest_game,
                    }),
            );
        }
        let worth = |line: &PreparedLine| line.chance * f64::from(line.loss_cp);
        lines.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
        lines.truncate(MAX_LINES);
        lines
    }

    /// The most that one of our moves in the line gives away, or `None` until all of them have been searched.
    fn risk(
        &self,
        moves: &[shakmaty::Move],
        our_losses: &HashMap<(PositionKey, evobook_game::Move), i32>,
    ) -> Option<i32> {
        let mut position = Chess::default();
        let mut risk = 0;
        for &played in moves {
            if position.turn() == self.color() {
                risk = risk.max(*our_losses.get(&(PositionKey::of(&position), played.into()))?);
            }
            position.play_unchecked(played);
        }
        Some(risk)
    }
}

impl PrepareResults {
    /// A study, with a chapter for each line.
    pub fn write_pgn(&self, out: &mut impl Write) -> io::Result<()> {
        let study = format!("Against {}", self.rival);
        for (round, line) in (1..).zip(&self.lines) {
            for (tag, value) in [
                ("Event", &*study),
                ("Site", "?"),
                ("Date", "????.??.??"),
                ("Round", &round.to_string()),
                ("White", &line.moves),
                ("Black", &study),
                ("Result", "*"),
                ("ChapterName", &line.moves),
                ("Orientation", &self.color),
            ] {
                write_tag(out, tag, value)?;
            }
            let mut text = Movetext::new(&mut *out)?;
            let mut position = Chess::default();
            for played in notation::parse_moves(&position, &line.moves).map_err(io::Error::other)? {
                text.play(&mut position, played)?;
            }
            text.comment(&format!(
                "loses {} pawns, seen in {}, with a chance of {}",
                hundredths(f64::from(line.loss_cp) / 100.0),
                counted(line.games, "game"),
                percent(line.chance)
            ))?;
            for played in notation::parse_moves(&position, &line.punishment).unwrap_or_default() {
                text.play(&mut position, played)?;
            }
            text.finish("*")?;
        }
        Ok(())
    }
}

impl Kind for Prepare {
    type Tally = Findings;
    type Results = PrepareResults;

    fn name(&self) -> &'static str {
        "prepare"
    }

    fn title(&self) -> String {
        let color = self.color().fold_wb("White", "Black");
        format!("Preparation against {}, as {color}", self.review.subject())
    }

    fn needs(&self) -> Needs<'_> {
        self.review.needs()
    }

    fn editable(&mut self) -> Editable<'_> {
        self.review.editable()
    }

    fn check(&self) -> Result<(), Invalid> {
        self.review.check()
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        self.review.jobs(inputs)
    }

    fn start(&self) -> Findings {
        self.review.start()
    }

    fn turn_of(&self, findings: &Findings, job: u64) -> Turn {
        self.review.turn_of(findings, job)
    }

    fn task(&self, findings: &Findings, job: Job) -> Task {
        self.review.task(findings, job)
    }

    fn count(&self, findings: &mut Findings, counted: &Counted) {
        self.review.count(findings, counted);
    }

    fn status(&self, findings: &Findings, children: &[Child]) -> Status {
        self.review.status(findings, children)
    }

    fn results(&self, findings: &Findings, so_far: SoFar) -> PrepareResults {
        PrepareResults {
            rival: self.review.subject().to_owned(),
            color: self.color().to_string(),
            reviewed_games: self.review.survey.reviewed_games,
            lines: self.lines(findings, &so_far.inputs.problems),
        }
    }

    fn summary(&self, results: &PrepareResults) -> Cell {
        counted(results.lines.len() as u64, "line").into()
    }

    fn show(&self, results: &PrepareResults) -> Vec<Section> {
        show::sections(self.review.book.as_deref().unwrap_or_default(), results)
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        self.review.book_name_mut()
    }

    fn traits(&self) -> Traits<'_> {
        self.review.traits()
    }

    fn notices(&self, findings: &Findings, so_far: SoFar) -> Vec<String> {
        self.review.notices(findings, so_far)
    }
}
