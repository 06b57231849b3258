//! The sections in which a kind of campaign lays out its results.

use evobook_campaigns::section::{self, Cell, Link, Section, Table, Tone};
use maud::{Markup, html};

use super::{
    chart::{Axis, Chart, SERIES, thinned},
    text::address,
    widgets::{self, copyable, length, paged, problem, tile},
};

const SPARKLINE_POINTS: usize = 50;
/// A table with more columns takes the page's whole width.
const MAX_NARROW_COLUMNS: usize = 3;

/// The facts, which stand together at the top.
pub fn tiles(sections: &[Section]) -> Markup {
    html! {
        @for section in sections {
            @if let Section::Facts(facts) = section { @for (label, value) in facts { (tile(label, cell(value))) } }
        }
    }
}

/// A card for each section except the facts. A long table shows the given page of its rows.
pub fn cards(sections: &[Section], page: Option<usize>, link: &impl Fn(&str) -> String) -> Markup {
    let is_narrow = |section: &Section| match section {
        Section::Table(table) => table.columns.len() <= MAX_NARROW_COLUMNS,
        other => matches!(other, Section::Chart(_) | Section::Text { .. }),
    };
    let card = |section: &Section| {
        html! {
            @match section {
                Section::Facts(_) => {}
                Section::Table(found) => section.card {
                    header { h2 { (found.title) } span.muted { (found.note) } }
                    @let (rows, pager) = paged(&found.rows, page, link);
                    (rows_of(found, rows)) (pager)
                },
                Section::Chart(found) => section.card {
                    header { h2 { (found.title) } span.muted { (found.note) } }
                    (chart(found))
                },
                Section::Text { title, text } => section.card { h2 { (title) } (copyable(text)) },
                Section::Warning(text) => (problem(text)),
                Section::Book { name, fen } => p {
                    a.button href=(address("/book", &[("book", name), ("fen", fen.as_deref().unwrap_or_default())])) { "Explore the book" }
                },
            }
        }
    };
    html! {
        @for run in sections.chunk_by(|one, next| is_narrow(one) && is_narrow(next)) {
            @for row in run.chunks(2) {
                @if row.len() == 2 { div.columns { @for section in row { (card(section)) } } } @else { (card(&row[0])) }
            }
        }
    }
}

pub fn table(table: &Table) -> Markup {
    rows_of(table, &table.rows)
}

pub fn cell(cell: &Cell) -> Markup {
    let href = cell.link.as_ref().and_then(|link| match link {
        Link::Book(name) => Some(address("/book", &[("book", name)])),
        Link::Campaign(id) => Some(format!("/campaigns/{id}")),
        Link::Position(fen) => Some(address("/book", &[("fen", fen)])),
        Link::Line {
            book,
            moves,
            is_black,
        } => Some(address(
            "/book",
            &[
                ("book", book),
                ("moves", moves),
                ("flip", if *is_black { "1" } else { "" }),
            ],
        )),
        Link::Drill {
            book,
            moves,
            is_black,
        } => {
            let color = if *is_black { "black" } else { "white" };
            Some(address(
                "/book/drill",
                &[
                    ("book", book),
                    ("color", color),
                    ("lines", "1"),
                    ("from", moves),
                ],
            ))
        }
        Link::Game { id, ply, is_black } => Some(address(
            &format!("/games/{id}"),
            &[
                ("ply", &ply.to_string()),
                ("flip", if *is_black { "1" } else { "" }),
            ],
        )),
        Link::Site(url) => url.starts_with("https://").then(|| url.clone()),
    });
    html! {
        @match href {
            Some(href) => a href=(href) { (cell.text) },
            None if cell.tone == Tone::Plain || cell.bar.is_some() => (cell.text),
            None => span.badge.(class(cell.tone)) { (cell.text) },
        }
        @if !cell.note.is_empty() { " " small { (cell.note) } }
        @if let Some((from, to)) = cell.bar {
            svg.meter.(class(cell.tone)) aria-hidden="true" {
                rect x=(length(from.min(to))) width=(length((to - from).abs())) height="100%" {}
                @if from > 0.0 { line x1=(length(from)) x2=(length(from)) y2="100%" {} }
            }
        }
        @if !cell.path.is_empty() { (sparkline(&cell.path)) }
    }
}

fn rows_of(table: &Table, rows: &[Vec<Cell>]) -> Markup {
    let shown = table
        .columns
        .iter()
        .enumerate()
        .filter(|&(index, _)| rows.iter().any(|row| !row[index].is_empty()));
    let columns: Vec<_> = shown
        .map(|(index, title)| (index, title.trim_start_matches('>'), title.starts_with('>')))
        .collect();
    let content = html! {
        tr { @for &(_, title, is_number) in &columns { @if title.is_empty() { td {} } @else { th.number[is_number] { (title) } } } }
        @for row in rows {
            tr {
                @for &(index, title, is_number) in &columns {
                    @let is_drawing = row[index].text.is_empty() && !row[index].is_empty();
                    td.number[is_number].bar[is_drawing].name[!is_number && !is_drawing]
                        data-title=[(index > 0 && !row[index].text.is_empty()).then_some(title)] { (cell(&row[index])) }
                }
            }
        }
    };
    widgets::table(if columns.len() > 3 { "wide" } else { "" }, content)
}

fn chart(shown: &section::Chart) -> Markup {
    let points = || {
        shown
            .lines
            .iter()
            .flat_map(|(_, points)| points.iter().copied())
    };
    if points().nth(1).is_none() {
        return html! { p.empty { "There are too few games for this chart, or they are too one-sided." } };
    }
    let games = points().map(|(games, _)| games).fold(0.0, f64::max);
    // The first intervals are so wide that they would flatten the rest.
    let settled = shown
        .band
        .iter()
        .filter(|(at, ..)| *at >= games / 6.0 || shown.across.is_some())
        .flat_map(|&(_, low, high)| [low, high]);
    let values = points()
        .filter(|_| shown.band.is_empty())
        .map(|(_, value)| value);
    let heights = Axis::around(
        settled
            .chain(values)
            .chain(shown.levels.iter().map(|level| level.0)),
    );
    let is_a_count = points().all(|(across, _)| across.fract() == 0.0);
    let across = if is_a_count {
        Axis::counting([0.0, games])
    } else {
        Axis::over([0.0, games])
    };
    let mut chart = Chart::new(across, heights);
    chart.band("band", &shown.band);
    let lines = || {
        shown
            .lines
            .iter()
            .zip(SERIES)
            .map(|((name, points), class)| (name, points, if name.is_empty() { "" } else { class }))
    };
    for (_, points, class) in lines() {
        chart.line(class, points.iter().copied());
        if let Some(&last) = points.last() {
            chart.dot(class, last);
        }
    }
    for (height, label, tone) in shown.levels.iter() {
        chart.level(class(*tone), *height, label);
    }
    chart.tips(&shown.tips, Clone::clone);
    html! {
        (chart.draw(shown.title, shown.across.unwrap_or("Games")))
        ul.legend { @for (name, _, class) in lines().filter(|line| !line.0.is_empty()) { li { i.swatch.(class) {} (name) } } }
    }
}

fn sparkline(path: &[(f64, f64)]) -> Markup {
    let points = || thinned(path, SPARKLINE_POINTS).copied();
    let mut chart = Chart::new(
        Axis::over(points().map(|point| point.0)),
        Axis::around(points().map(|point| point.1)),
    );
    chart.line("", points());
    chart.plot("sparkline")
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Good => "good",
        Tone::Bad => "bad",
    }
}
