//! Results as a kind of campaign lays them out. The terminal and the pages draw the same sections.
//!
//! All text is plain: whoever draws it escapes it.

use std::fmt;

use evobook_game::{Opening, notation};
use shakmaty::Chess;

use crate::{CampaignId, stats::Figure};

#[derive(Clone, Debug)]
pub enum Section {
    /// A few headline values, each under its label.
    Facts(Vec<(&'static str, Cell)>),
    Table(Table),
    /// A terminal leaves it out, so its end must stand in another section too.
    Chart(Chart),
    /// Text that is to be copied as it is.
    Text {
        title: &'static str,
        text: String,
    },
    Warning(String),
    /// A book's moves in one position, as the book stands now.
    Book {
        name: String,
        /// The position to show, or `None` for the start.
        fen: Option<String>,
    },
}

impl Section {
    pub fn book(name: &str, line: &Opening) -> Section {
        let is_the_start = *line == Opening::default();
        Section::Book {
            name: name.to_owned(),
            fen: (!is_the_start).then(|| notation::fen(&line.position().unwrap_or_default())),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: &'static str,
    /// A note on how to read the table.
    pub note: String,
    /// A title that starts with `>` aligns its column to the right. An empty column is left out.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// A chart of values, usually against the number of games.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: &'static str,
    pub note: &'static str,
    /// What it runs across, if not games.
    pub across: Option<&'static str>,
    /// Each line with its name. A chart's only line need not have one.
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
    /// A low and a high value at each number of games.
    pub band: Vec<(f64, f64, f64)>,
    pub levels: Vec<(f64, String, Tone)>,
    /// What the pointer shows near each number of games.
    pub tips: Vec<(f64, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    /// A note in small print after the text.
    pub note: String,
    pub tone: Tone,
    pub link: Option<Link>,
    /// A bar between two shares of the whole width.
    pub bar: Option<(f64, f64)>,
    /// The points of a sparkline.
    pub path: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
}

#[derive(Clone, Debug)]
pub enum Link {
    Book(String),
    Campaign(CampaignId),
    /// A position, given by its FEN.
    Position(String),
    /// A position in a book, given by its moves from the start.
    Line {
        book: String,
        moves: String,
        is_black: bool,
    },
    /// A drill of these moves from the start.
    Drill {
        book: String,
        moves: String,
        is_black: bool,
    },
    /// An imported game, after so many plies.
    Game {
        id: String,
        ply: usize,
        is_black: bool,
    },
    /// An address from a game's tags, or of a repository.
    Site(String),
}

impl Table {
    pub fn new(
        title: &'static str,
        columns: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Table {
        let columns = columns.iter().map(|&title| title.to_owned()).collect();
        Table {
            title,
            note: String::new(),
            columns,
            rows: rows.into_iter().collect(),
        }
    }
}

impl Chart {
    /// A chart of Elo by commit. Each point is a name, its Elo, and the half-width of its interval.
    pub fn by_commit<'a>(points: impl Iterator<Item = (&'a str, f64, Option<f64>)>) -> Chart {
        let mut chart = Chart {
            title: "Elo by commit",
            note: "over the first, with 95% intervals",
            across: Some("Commits"),
            lines: vec![Default::default()],
            levels: vec![(0.0, String::new(), Tone::Plain)],
            ..Chart::default()
        };
        for (place, (name, elo, width)) in points.enumerate() {
            let place = place as f64;
            let half = width.unwrap_or(0.0);
            chart.lines[0].1.push((place, elo));
            chart.band.push((place, elo - half, elo + half));
            chart
                .tips
                .push((place, format!("{name}: {} Elo", Cell::rating(elo, width))));
        }
        chart
    }
}

impl Cell {
    /// A rating in a list whose first entry is 0 by definition.
    pub fn rating(elo: f64, half_width: Option<f64>) -> Cell {
        if elo == 0.0 && half_width.is_none() {
            "0".into()
        } else {
            Cell::elo(elo, half_width)
        }
    }

    pub fn noted(text: impl Into<String>, note: impl Into<String>) -> Cell {
        Cell {
            text: text.into(),
            note: note.into(),
            ..Cell::default()
        }
    }

    /// The game of this label, at the end of `moves`. It leads to the book's copy, or else to the game's own address.
    pub fn game(label: &str, id: Option<&str>, moves: &str, is_black: bool) -> Cell {
        let link = match id {
            Some(id) => Link::Game {
                id: id.to_owned(),
                ply: notation::parse_moves(&Chess::default(), moves).map_or(0, |line| line.len()),
                is_black,
            },
            None => Link::Site(label.into()),
        };
        Cell {
            link: Some(link),
            ..label.trim_start_matches("https://").into()
        }
    }

    pub fn book(name: &str) -> Cell {
        Cell {
            link: Some(Link::Book(name.to_owned())),
            ..name.into()
        }
    }

    /// An Elo difference, with the half-width of its 95% interval.
    pub fn elo(elo: f64, half_width: Option<f64>) -> Cell {
        let half_width = half_width.map_or("?".into(), |width| format!("{width:.1}"));
        Cell::noted(
            format!("{:+.1}", (elo * 10.0).round() / 10.0 + 0.0),
            format!("± {half_width}"),
        )
    }

    /// The same cell with a word before its text.
    pub fn labelled(self, label: &str) -> Cell {
        Cell {
            text: format!("{label} {}", self.text),
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.note.is_empty() && self.bar.is_none() && self.path.is_empty()
    }
}

impl From<Figure> for Cell {
    fn from(figure: Figure) -> Cell {
        match figure {
            Figure::Measured(elo, half_width) => Cell::elo(elo, Some(half_width)),
            rough => rough.to_string().into(),
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Cell {
        Cell {
            text,
            ..Cell::default()
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Cell {
        text.to_owned().into()
    }
}

/// Writes the text and then the note.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str([&*self.text, &self.note].join(" ").trim())
    }
}
