use super::{AnalyseResults, Analysed};
use crate::{
    numbers::{count, percent},
    section::{Cell, Link, Section, Table, Tone},
};

/// The words that are shown of each line of a suite, so that a row fits a screen.
const SUITE_WORDS: usize = 12;

pub(super) fn sections(results: &AnalyseResults) -> Vec<Section> {
    let AnalyseResults {
        positions,
        solved,
        scored,
        ..
    } = results;
    let mut facts = vec![("Positions", count(positions.len() as u64).into())];
    if *scored > 0 {
        let note = format!(
            "of {} ({})",
            count(*scored),
            percent(*solved as f64 / *scored as f64)
        );
        facts.push(("Solved", Cell::noted(count(*solved), note)));
    }
    let words = if positions.len() == 1 {
        usize::MAX
    } else {
        SUITE_WORDS
    };
    let rows = (1..)
        .zip(positions)
        .flat_map(|(number, position)| rows(number, position, words));
    let table = Table::new(
        "Positions",
        &["Position", "Answer", ">Score", ">Depth", "Line"],
        rows,
    );
    vec![Section::Facts(facts), Section::Table(table)]
}

/// One row for each line of the position, or a single row if it has none.
fn rows(number: u64, position: &Analysed, most_words: usize) -> Vec<Vec<Cell>> {
    let name = position.id.clone().unwrap_or_else(|| number.to_string());
    let mut name = Cell {
        link: Some(Link::Position(position.fen.clone())),
        ..name.into()
    };
    let mut answer = match position.solved {
        Some(true) => Cell {
            tone: Tone::Good,
            .."solved".into()
        },
        Some(false) => {
            let note = position
                .expected
                .as_ref()
                .map(|answer| format!("expected {answer}"))
                .unwrap_or_default();
            Cell {
                tone: Tone::Bad,
                ..Cell::noted("missed", note)
            }
        }
        None => Cell::default(),
    };
    let mover = if position.fen.contains(" w ") {
        "White"
    } else {
        "Black"
    };
    let lines = position.lines.iter().map(|line| {
        let mut words: Vec<_> = line.san.split(' ').take(most_words).collect();
        words.pop_if(|word| word.ends_with('.'));
        [
            line.score
                .map(|score| format!("{score} for {mover}"))
                .unwrap_or_default(),
            line.depth.to_string(),
            words.join(" "),
        ]
    });
    let lines = lines.chain(
        position
            .lines
            .is_empty()
            .then(|| ["", "", "no move"].map(String::from)),
    );
    let row = |line: [String; 3]| {
        [std::mem::take(&mut name), std::mem::take(&mut answer)]
            .into_iter()
            .chain(line.map(Cell::from))
            .collect()
    };
    lines.map(row).collect()
}
