//! The moves of one position: as a table, as arrows and as links.

use evobook_api::{MoveView, PositionView};
use evobook_campaigns::numbers::{NONE, count, percent};
use evobook_game::Wdl;
use maud::{Markup, html};
use shakmaty::{Chess, Move, Position};

use super::{
    Place,
    columns::{Columns, Sort},
    evolution::Lineage,
};
use crate::parts::{
    board::{self, Arrow, Choice},
    evaluation::Evaluation,
    widgets::{self, meter, results_bar},
};

type GamesOf = fn(&MoveView) -> Wdl;

/// The kinds of games. Each kind has a column, if it has any game in the position.
const LAYERS: [(&str, &str, GamesOf); 2] = [
    ("People", "The imported games with it", |view| view.people),
    (
        "Cluster",
        "The cluster's whole games with it, whichever engine made it",
        |view| view.cluster,
    ),
];

pub struct Row<'a> {
    pub view: &'a MoveView,
    pub played: Move,
    /// The colour that the move has in the table, on the board and in the chart.
    class: &'static str,
}

impl Sort {
    /// Sorts the rows with the greatest figure first, and those without the figure last.
    /// Ties stay in the order of weight.
    fn apply<'a>(self, rows: &'a [Row<'a>]) -> Vec<&'a Row<'a>> {
        let figure = |view: &MoveView| match self {
            Sort::Weight | Sort::Move => None,
            Sort::Games => Some(view.games as f64),
            Sort::Score => view.expected,
            Sort::Rating => view.average_rating.map(f64::from),
            Sort::Search => view.search.map(|score| score.centipawns().into()),
        };
        let figure = |row: &Row| figure(row.view).unwrap_or(f64::NEG_INFINITY);
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|one, other| match self {
            Sort::Move => one.view.san.cmp(&other.view.san),
            _ => figure(other).total_cmp(&figure(one)),
        });
        rows
    }
}

/// `moves` are those of the view, in its order.
pub fn rows<'a>(moves: &[Move], view: &'a PositionView, lineage: &Lineage) -> Vec<Row<'a>> {
    let row = |(view, &played): (&'a MoveView, &Move)| Row {
        view,
        played,
        class: lineage.class(&view.san),
    };
    view.moves.iter().zip(moves).map(row).collect()
}

/// The arrows of the rows' moves. Thin arrows lie on thick ones.
/// One of weight 0 shows only while its row is pointed at.
pub fn arrows(rows: &[Row]) -> Vec<Arrow> {
    const MAX_SHOWN: usize = 6;
    let arrow = |(index, row): (usize, &Row)| Arrow {
        played: row.played,
        weight: if index < MAX_SHOWN {
            row.view.weight
        } else {
            0.0
        },
        class: row.class,
    };
    rows.iter().enumerate().map(arrow).collect()
}

pub fn evaluation(position: &Chess, view: &PositionView) -> Evaluation {
    let best = view
        .moves
        .iter()
        .filter_map(|found| found.search)
        .max_by_key(|score| score.centipawns());
    best.map_or(Evaluation::Results(view.wdl), |score| {
        Evaluation::Search(score, position.turn())
    })
}

pub fn table(place: &Place, position: &Chess, view: &PositionView, rows: &[Row]) -> Markup {
    let mover = position.turn().fold_wb("White", "Black");
    let columns = &place.columns;
    let has_ratings = rows.iter().any(|row| row.view.average_rating.is_some());
    let has_searches = rows.iter().any(|row| row.view.search.is_some());
    let link = |columns: Columns| {
        let mut other = place.clone();
        other.columns = columns;
        other.link()
    };
    let heading = |class: &str, name: &str, sort: Sort, meaning: &str| {
        let order = if sort == Sort::Move {
            "ascending"
        } else {
            "descending"
        };
        html! {
            th.(class) title=(meaning) aria-sort=[(columns.sort == sort).then_some(order)] {
                a href=(link(Columns { sort, ..columns.clone() })) rel="nofollow" { (name) }
            }
        }
    };
    let as_counts = columns.counts.is_some();
    let other_figures = Columns {
        counts: (!as_counts).then(String::new),
        ..columns.clone()
    };
    let mut layers = LAYERS.to_vec();
    layers.retain(|&(_, _, games)| total(view, games).games() > 0);
    let table = widgets::table(
        "moves",
        html! {
            thead {
                tr {
                    (heading("", "Move", Sort::Move, "Sort by name"))
                    (heading("", "Weight", Sort::Weight, "How often the book plays it"))
                    (heading("number", "Expected", Sort::Score, &format!("What {mover} will score with it, and the 95% interval of that")))
                    @if has_searches { (heading("number", "Search", Sort::Search, &format!("The best score known for {mover}, in pawns, and its line"))) }
                    @for (name, meaning, _) in &layers { (heading("layer", name, Sort::Games, meaning)) }
                    @if has_ratings { (heading("number rating", "Rating", Sort::Rating, "The average in people's games")) }
                }
            }
            tbody data-of-position {
                @for Row { view, played, class } in columns.sort.apply(rows) {
                    tr data-move=(board::key(*played)) {
                        th scope="row" { a href=(place.link_after(position, &[*played])) rel="nofollow" { i.swatch.(class) {} (view.san) } }
                        td.weight.muted[view.weight == 0.0] { (format!("{:.0}%", view.weight * 100.0)) (meter(view.weight, class)) @if let Some(why) = &view.why { small.why { (why) } } }
                        td.number {
                            @match view.expected_with_margin() {
                                Some((mean, margin)) => { (percent(mean)) " " small { (format!("±{:.1}", margin * 100.0)) } }
                                None => (NONE),
                            }
                        }
                        @if has_searches {
                            td.number {
                                (view.search.map_or(NONE.into(), |score| score.to_string()))
                                @if !view.line.is_empty() { small.foreseen { " Then " (view.line.join(" ")) } }
                            }
                        }
                        @for (_, _, games) in &layers { (games_cell(games(view), as_counts)) }
                        @if has_ratings { td.number.rating { (view.average_rating.map_or(NONE.into(), |rating| rating.to_string())) } }
                    }
                }
            }
            tfoot {
                tr {
                    th scope="row" colspan=(3 + u8::from(has_searches)) {
                        "All"
                        @if !layers.is_empty() {
                            ", as White / draw / Black. Show "
                            a.figures href=(link(other_figures)) rel="nofollow" { @if as_counts { "shares" } @else { "counts" } }
                        }
                    }
                    @for (_, _, games) in &layers { (games_cell(total(view, *games), as_counts)) }
                    @if has_ratings { td {} }
                }
            }
        },
    );
    html! {
        (table)
        @if let Some(sentence) = view.provenance() { p.muted { (sentence) } }
    }
}

fn games_cell(games: Wdl, as_counts: bool) -> Markup {
    html! { td.layer { span { (count(games.games())) } div { (results_bar(games, as_counts)) } } }
}

fn total(view: &PositionView, games: GamesOf) -> Wdl {
    let mut total = Wdl::default();
    for found in &view.moves {
        total += games(found);
    }
    total
}

pub fn legal(place: &Place, position: &Chess) -> Markup {
    board::legal(position, |played| {
        Choice::Link(place.link_after(position, &[played]))
    })
}
