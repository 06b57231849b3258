use evobook_game::notation;
use shakmaty::Chess;

use super::{Mistake, ReviewResults};
use crate::{
    numbers::{count, counted, hundredths, percent},
    section::{Cell, Link, Section, Table, Tone},
    survey::{Exit, Line},
};

pub(super) fn sections(book: &str, results: &ReviewResults) -> Vec<Section> {
    let ReviewResults {
        searched,
        mistake_count,
        mistakes,
        survey,
    } = results;
    let linked = |moves: &str, color: &str| {
        let link = Link::Line {
            book: book.into(),
            moves: moves.into(),
            is_black: color == "black",
        };
        Cell {
            link: Some(link),
            ..if moves.is_empty() { "The start" } else { moves }.into()
        }
    };
    let mut facts = Vec::from_iter(survey.player.as_deref().map(|name| ("Player", name.into())));
    facts.extend([
        if survey.chapters > 0 {
            ("Chapters", count(survey.chapters).into())
        } else {
            ("Reviewed", counted(survey.reviewed_games, "game").into())
        },
        (
            "Moves searched",
            Cell::noted(
                count(*searched),
                format!("of {}", count(survey.distinct_moves)),
            ),
        ),
        ("Mistakes", count(*mistake_count).into()),
    ]);

    let mistake = |found: &Mistake| {
        let mut place = linked(&found.moves, &found.color);
        if notation::parse_moves(&Chess::default(), &found.moves).is_err() {
            place.link = Some(Link::Position(found.fen.clone()));
        }
        let example = found.examples.first().map_or("", String::as_str);
        vec![
            place,
            Cell {
                tone: Tone::Bad,
                ..numbered(&found.fen, &found.played).into()
            },
            Cell {
                tone: Tone::Good,
                ..found.better.as_str().into()
            },
            if survey.chapters > 0 {
                Cell::default()
            } else {
                count(found.games).into()
            },
            hundredths(f64::from(found.loss_cp) / 100.0).into(),
            found.refutation.as_str().into(),
            Cell::game(
                example,
                found.latest_game.as_deref(),
                &found.moves,
                found.color == "black",
            ),
        ]
    };
    let exit = |found: &Exit| {
        let book_move = found.book_move.as_deref().unwrap_or("none");
        let played = numbered(&found.fen, &found.played);
        let score = percent(found.score);
        vec![
            linked(&found.moves, &found.color),
            played.into(),
            book_move.into(),
            count(found.games).into(),
            score.into(),
        ]
    };
    let line = |found: &Line| {
        let score = Cell::noted(
            percent(found.score),
            format!("({:.0}–{:.0})", 100.0 * found.low, 100.0 * found.high),
        );
        vec![
            linked(&found.moves, &found.color),
            found.opening.clone().unwrap_or_default().into(),
            if found.color == "white" {
                "White"
            } else {
                "Black"
            }
            .into(),
            Cell::noted(count(found.games), format!("({:.0}%)", 100.0 * found.share)),
            score,
        ]
    };
    let bad_line = |found: &Line| {
        let verdict = if found.is_beyond_luck {
            Cell {
                tone: Tone::Bad,
                .."yes".into()
            }
        } else {
            Cell::default()
        };
        [line(found), vec![percent(found.usual).into(), verdict]].concat()
    };
    // In a few hundred games, the blunders that were made once would otherwise bury the habits.
    let mut habits_first = Vec::from_iter(mistakes);
    habits_first.sort_by_key(|found| found.games < 2);
    let tables = [
        (
            Table::new(
                "Mistakes",
                &[
                    "Mistake after",
                    "Played",
                    "Better",
                    ">Games",
                    ">Loss",
                    "Refutation",
                    "Seen in",
                ],
                habits_first.into_iter().map(mistake),
            ),
            "Repeated ones come first, by games times loss. A loss is in pawns as lichess counts them, and a lead of six is decisive.".to_owned(),
        ),
        (
            Table::new(
                "Most played",
                &["Most played", "Opening", "As", ">Games", ">Score"],
                survey.plays.iter().map(line),
            ),
            "Each score has its 95% interval.".into(),
        ),
        (
            Table::new(
                "Leaving the book",
                &["Out of book after", "Played", "Book", ">Games", ">Score"],
                survey.exits.iter().map(exit),
            ),
            format!(
                "The first own move in each game that is not in {}.",
                survey.reference
            ),
        ),
        (
            Table::new(
                "Worst lines",
                &[
                    "Worst lines",
                    "Opening",
                    "As",
                    ">Games",
                    ">Score",
                    ">Usual",
                    "More than bad luck",
                ],
                survey.lines.iter().map(bad_line),
            ),
            "Of many lines some score badly by chance. A line that scores worse than chance explains is marked.".into(),
        ),
        (
            Table::new(
                "Holes",
                &["No answer after", ">Masters get there in"],
                survey
                    .holes
                    .iter()
                    .map(|hole| vec![linked(&hole.moves, ""), percent(hole.share).into()]),
            ),
            "By master practice.".into(),
        ),
    ];
    let tables = tables
        .into_iter()
        .filter(|(table, _)| !table.rows.is_empty());
    [Section::Facts(facts)]
        .into_iter()
        .chain(tables.map(|(table, note)| Section::Table(Table { note, ..table })))
        .collect()
}

pub(super) fn numbered(fen: &str, san: &str) -> String {
    notation::parse_fen(fen)
        .map(|position| notation::move_number(&position))
        .unwrap_or_default()
        + san
}
