//! The sections in which a kind of campaign lays out its results.

use console::style;
use evobook_campaigns::section::{self, Section, Tone};

use crate::output::{self, Cell, Table, one_line};

/// A book's moves take a query, and are the caller's to draw.
pub fn in_words(section: &Section) -> String {
    match section {
        Section::Facts(facts) => {
            let width = facts
                .iter()
                .map(|(label, _)| label.len() + 2)
                .max()
                .unwrap_or(0);
            facts
                .iter()
                .map(|(label, value)| {
                    format!("{:width$}{}\n", style(label).bold(), coloured(value))
                })
                .collect()
        }
        Section::Table(found) => {
            let mut table = Table::new(&found.columns);
            for row in found.rows.iter() {
                table.row(row.iter().map(|cell| Cell::styled(coloured(cell))));
            }
            format!("{table}{}", one_line(&found.note))
        }
        Section::Text { text, .. } => output::lines(text),
        Section::Warning(text) => style(one_line(text)).yellow().to_string(),
        Section::Chart(_) | Section::Book { .. } => String::new(),
    }
}

fn coloured(cell: &section::Cell) -> String {
    let text = style(one_line(&cell.to_string()));
    match cell.tone {
        _ if cell.text.is_empty() => String::new(),
        Tone::Plain => text.to_string(),
        Tone::Good => text.green().to_string(),
        Tone::Bad => text.red().to_string(),
    }
}
