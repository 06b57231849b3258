//! The results of `book prepare`, as the terminal and the page draw them.

use super::{PrepareResults, PreparedLine};
use crate::{
    numbers::{count, counted, hundredths, percent},
    section::{Cell, Link, Section, Table, Tone},
};

pub(super) fn sections(book: &str, results: &PrepareResults) -> Vec<Section> {
    let is_black = results.color == "black";
    let facts = Section::Facts(vec![
        ("Rival", results.rival.as_str().into()),
        ("You play", if is_black { "Black" } else { "White" }.into()),
        ("Reviewed", counted(results.reviewed_games, "game").into()),
        ("Lines", count(results.lines.len() as u64).into()),
    ]);
    if results.lines.is_empty() {
        return vec![facts];
    }
    let pawns = |centipawns: i32| hundredths(f64::from(centipawns) / 100.0);
    let row = |line: &PreparedLine| {
        let example = line.examples.first().map_or("", String::as_str);
        vec![
            Cell {
                link: Some(Link::Line {
                    book: book.into(),
                    moves: line.moves.clone(),
                    is_black,
                }),
                ..line.moves.as_str().into()
            },
            Cell {
                tone: Tone::Good,
                link: Some(Link::Drill {
                    book: book.into(),
                    moves: format!("{} {}", line.moves, line.punishment),
                    is_black,
                }),
                ..line.punishment.as_str().into()
            },
            percent(line.chance).into(),
            pawns(line.loss_cp).into(),
            pawns(line.risk_cp).into(),
            count(line.games).into(),
            Cell::game(example, line.latest_game.as_deref(), &line.moves, is_black),
        ]
    };
    let columns = [
        "Line",
        "Punishment",
        ">Chance",
        ">Loss",
        ">Risk",
        ">Games",
        "Seen in",
    ];
    let table = Table {
        note: "Each line ends with the rival's mistake, and Chance is that they follow it so far. Risk is the most \
               that one of your moves gives away, in pawns. On the page, a punishment opens a drill of its line."
            .to_owned(),
        ..Table::new("Lines", &columns, results.lines.iter().map(row))
    };
    vec![facts, Section::Table(table)]
}
