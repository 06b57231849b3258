//! The table of one position's moves.

use console::{colors_enabled, style};
use evobook_api::MoveView;
use evobook_campaigns::numbers::{count, percent};
use evobook_game::Wdl;

use crate::output::{Cell, Table, one_line};

const BAR_WIDTH: u64 = 18;
const LINE_PLIES: usize = 4;

type Column = (&'static str, fn(&MoveView) -> String);

/// The table's columns. Each gives a row's text, which is empty where the row has nothing to say.
const COLUMNS: [Column; 9] = [
    (">Expected", expected),
    (">Search", |row| {
        row.search
            .map(|score| score.to_string())
            .unwrap_or_default()
    }),
    ("Line", |row| {
        one_line(&row.line[..row.line.len().min(LINE_PLIES)].join(" "))
    }),
    (">People", |row| games(row.people)),
    ("White / draw / Black", |row| bar(row.people)),
    (">Rating", |row| {
        row.average_rating
            .map(|rating| rating.to_string())
            .unwrap_or_default()
    }),
    (">Cluster", |row| games(row.cluster)),
    ("White / draw / Black", |row| bar(row.cluster)),
    ("Why", |row| {
        one_line(row.why.as_deref().unwrap_or_default())
    }),
];

/// A column in which no row has anything is left out.
pub fn of(moves: &[MoveView]) -> Table {
    let mut columns = COLUMNS.to_vec();
    columns.retain(|(_, text)| moves.iter().any(|row| !text(row).is_empty()));
    let mut headings = vec!["Move", ">Weight"];
    headings.extend(columns.iter().map(|&(heading, _)| heading));
    let mut table = Table::new(&headings);
    for row in moves {
        let san = style(one_line(&row.san));
        let mut cells = if row.weight > 0.0 {
            vec![Cell::styled(san.green().bold()), percent(row.weight).into()]
        } else {
            vec![Cell::styled(san), String::from("-").into()]
        };
        cells.extend(columns.iter().map(|(_, text)| Cell::styled(text(row))));
        table.row(cells);
    }
    table
}

fn expected(row: &MoveView) -> String {
    match row.expected_with_margin() {
        Some((mean, margin)) => format!("{} ±{:4.1}", percent(mean), 100.0 * margin),
        None => String::new(),
    }
}

fn games(wdl: Wdl) -> String {
    match wdl.games() {
        0 => String::new(),
        games => count(games),
    }
}

/// Three shades with their percentages inside; without colours, the percentages and then a bar.
pub fn bar(wdl: Wdl) -> String {
    let games = wdl.games();
    if games == 0 {
        return String::new();
    }
    let scaled =
        |part: u64, scale: u64| (part as f64 / games as f64 * scale as f64).round() as usize;
    let edges = [0, wdl.white, wdl.white + wdl.draws, games].map(|edge| scaled(edge, BAR_WIDTH));
    let widths = [0, 1, 2].map(|index| edges[index + 1] - edges[index]);
    let labels = [wdl.white, wdl.draws, wdl.black].map(|part| format!("{}%", scaled(part, 100)));
    if !colors_enabled() {
        let [white, draws, black] = labels;
        let bar = [
            "#".repeat(widths[0]),
            "=".repeat(widths[1]),
            ".".repeat(widths[2]),
        ]
        .concat();
        return format!("{white:>4} {draws:>4} {black:>4} {bar}");
    }
    let shades = [(16, 254), (231, 244), (231, 237)];
    let parts = labels
        .iter()
        .zip(widths)
        .zip(shades)
        .map(|((label, width), (ink, paper))| {
            let label = if label.len() <= width { label } else { "" };
            style(format!("{label:^width$}"))
                .color256(ink)
                .on_color256(paper)
                .to_string()
        });
    parts.collect()
}
