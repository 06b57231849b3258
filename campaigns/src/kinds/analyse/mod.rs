//! `analyse`: one search for each position of a list, scored where it has an answer.

mod show;
mod written;

use std::{collections::BTreeMap, sync::Arc};

use evobook_game::{
    Hash, Limit, Move, Score,
    job::{Engine, Line, Search, Task},
    notation,
};
use serde::{Deserialize, Serialize};
use shakmaty::Position;

use crate::{
    kinds::{Kind, SoFar},
    numbers::count,
    parts::{Counted, Editable, Inputs, Invalid, Job, Needs, Problem, within},
    section::{Cell, Section},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analyse {
    pub engine: Engine,
    pub limit: Limit,
    pub multipv: u16,
    /// A blob of [`Problem`]s as a JSON array.
    pub problems: Hash,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnalyseTally {
    lines: BTreeMap<u64, Vec<Line>>,
    #[serde(skip)]
    written: written::Written,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalyseResults {
    /// The positions in the order given. Those that are not yet searched have no lines.
    pub positions: Vec<Arc<Analysed>>,
    pub solved: u64,
    /// The number of positions that have an answer.
    pub scored: u64,
    #[serde(default)]
    pub searched: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysed {
    pub id: Option<String>,
    pub fen: String,
    pub bestmove: Option<String>,
    pub lines: Vec<AnalysedLine>,
    pub solved: Option<bool>,
    /// The suite's answer in words, such as `Qg6` or `not Rxb2`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalysedLine {
    pub score: Option<Score>,
    pub depth: u8,
    pub uci: Vec<String>,
    /// The line in SAN, with move numbers.
    pub san: String,
}

impl Kind for Analyse {
    type Tally = AnalyseTally;
    type Results = AnalyseResults;

    fn name(&self) -> &'static str {
        "analyse"
    }

    fn title(&self) -> String {
        format!("Analysis at {}", self.limit)
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            engine: Some((&self.engine, self.limit)),
            problems: Some(self.problems),
            ..Needs::default()
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::only_engines([&mut self.engine])
    }

    fn check(&self) -> Result<(), Invalid> {
        within("MultiPV", self.multipv, 1..=256)
    }

    fn jobs(&self, inputs: &Inputs) -> Option<u64> {
        Some(inputs.problems.len() as u64)
    }

    fn start(&self) -> AnalyseTally {
        AnalyseTally::default()
    }

    fn task(&self, _: &AnalyseTally, job: Job) -> Task {
        Task::Search(Search {
            opening: job.inputs.problems[job.index as usize].position.clone(),
            engine: self.engine.clone(),
            limit: self.limit.for_one_move(),
            multipv: self.multipv,
            only: Vec::new(),
        })
    }

    fn count(&self, tally: &mut AnalyseTally, counted: &Counted) {
        tally.lines.insert(counted.index, counted.lines().to_vec());
    }

    fn results(&self, tally: &AnalyseTally, so_far: SoFar) -> AnalyseResults {
        let written = |(index, problem)| {
            let lines = tally.lines.get(&(index as u64));
            tally
                .written
                .get(index, lines.is_some(), || analysed(problem, lines))
        };
        let positions: Vec<_> = so_far
            .inputs
            .problems
            .iter()
            .enumerate()
            .map(written)
            .collect();
        let scores = || positions.iter().filter_map(|position| position.solved);
        let solved = scores().filter(|&solved| solved).count() as u64;
        let scored = scores().count() as u64;
        AnalyseResults {
            positions,
            solved,
            scored,
            searched: so_far.jobs,
        }
    }

    fn summary(&self, results: &AnalyseResults) -> Cell {
        match results.scored {
            0 => format!("{} searched", count(results.searched)).into(),
            scored => format!("{} of {} solved", count(results.solved), count(scored)).into(),
        }
    }

    fn show(&self, results: &AnalyseResults) -> Vec<Section> {
        show::sections(results)
    }

    fn abridge(&self, results: &mut AnalyseResults) {
        results.positions.clear();
    }
}

fn analysed(problem: &Problem, lines: Option<&Vec<Line>>) -> Analysed {
    let root = problem.position.position().unwrap_or_default();
    let shown = |line: &Line| {
        let mut position = root.clone();
        let play = |played: &Move| {
            played
                .legal_in(&position)
                .inspect(|&legal| position.play_unchecked(legal))
        };
        let moves: Vec<shakmaty::Move> = line.moves.iter().map_while(play).collect();
        let uci = moves
            .iter()
            .map(|legal| legal.to_uci(problem.position.castling_mode()).to_string())
            .collect();
        AnalysedLine {
            score: line.score,
            depth: line.depth,
            uci,
            san: notation::line(&root, &moves),
        }
    };
    let has_answer =
        !problem.best.is_empty() || !problem.avoid.is_empty() || problem.mate.is_some();
    let solved = lines
        .filter(|_| has_answer)
        .map(|lines| lines.first().is_some_and(|best| solves(problem, best)));
    let lines: Vec<AnalysedLine> = lines.into_iter().flatten().map(shown).collect();
    let bestmove = lines.first().and_then(|best| best.uci.first().cloned());
    Analysed {
        id: problem.id.clone(),
        fen: notation::fen(&root),
        bestmove,
        lines,
        solved,
        expected: has_answer.then(|| expected(problem, &root)),
    }
}

fn expected(problem: &Problem, root: &shakmaty::Chess) -> String {
    let named = |moves: &[Move], lead: &str, between: &str| {
        let legal = moves.iter().filter_map(|played| played.legal_in(root));
        let names = Vec::from_iter(
            legal.map(|played| shakmaty::san::SanPlus::from_move(root.clone(), played).to_string()),
        );
        (!names.is_empty()).then(|| format!("{lead}{}", names.join(between)))
    };
    let mate = problem.mate.map(|moves| {
        format!(
            "{} in {}",
            if moves > 0 { "mate" } else { "mated" },
            moves.unsigned_abs()
        )
    });
    let parts = [
        named(&problem.best, "", " or "),
        named(&problem.avoid, "not ", " or "),
        mate,
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// A mate counts when it is for the right side and no longer than the suite's.
fn solves(problem: &Problem, line: &Line) -> bool {
    let finds_mate = |wanted: i16| match line.score {
        Some(Score::Mate(found)) => {
            found.signum() == wanted.signum() && found.unsigned_abs() <= wanted.unsigned_abs()
        }
        _ => false,
    };
    let is_right = |first| {
        (problem.best.is_empty() || problem.best.contains(first)) && !problem.avoid.contains(first)
    };
    line.moves.first().is_some_and(is_right) && problem.mate.is_none_or(finds_mate)
}
