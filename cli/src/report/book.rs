use anyhow::Result;
use console::style;
use evobook_api::{BookList, BookStats, DEFAULT_BOOK, ImportedGame, PositionView, command_line};
use evobook_campaigns::numbers::{count, counted};
use evobook_game::notation;
use shakmaty::Position;

use super::{
    board,
    move_table::{self, bar},
};
use crate::output::{Table, one_line};

/// A board with the position's facts beside it, and the moves below.
pub fn position(view: &PositionView) -> Result<String> {
    let position = notation::parse_fen(&view.fen)?;
    let name = view
        .opening
        .as_ref()
        .map(|opening| one_line(&format!("{} {}", opening.eco, opening.name)));
    let mut facts: Vec<_> = name
        .iter()
        .map(|name| style(name).bold().to_string())
        .collect();
    facts.push(format!(
        "{} to move",
        position.turn().fold_wb("White", "Black")
    ));
    facts.push(format!(
        "{} in book {}",
        counted(view.wdl.games(), "game"),
        one_line(&view.book)
    ));
    facts.push(bar(view.wdl));
    let mut facts = facts.into_iter();
    let mut text = String::new();
    for line in board::lines(&position) {
        text += format!("{line}   {}", facts.next().unwrap_or_default()).trim_end();
        text.push('\n');
    }
    let note = view
        .note
        .as_ref()
        .map(|note| format!("\n{}\n", one_line(note)))
        .unwrap_or_default();
    Ok(format!(
        "{text}{}\n\n{}{}{note}",
        style(notation::fen(&position)).dim(),
        moves(view, usize::MAX)?,
        top_games(&view.top_games)
    ))
}

fn top_games(games: &[ImportedGame]) -> String {
    let mut table = Table::new(&[
        "Move",
        "White",
        "Black",
        "Result",
        "Date",
        "Id, for `book game`",
    ]);
    let player = |name: &str, rating: Option<u16>| {
        rating.map_or(name.to_owned(), |rating| format!("{name} {rating}"))
    };
    for game in games {
        let white = player(&game.white, game.white_rating);
        let black = player(&game.black, game.black_rating);
        table.row([
            game.san.clone(),
            white,
            black,
            game.result.clone(),
            game.date.clone(),
            game.id.clone(),
        ]);
    }
    if games.is_empty() {
        String::new()
    } else {
        format!("\n{table}")
    }
}

/// The command that a hint gives for a position of this book.
pub fn query_command(book: &str, flags: &[&str]) -> String {
    let mut words = vec!["evobook", "book", "query"];
    if book != DEFAULT_BOOK {
        words.extend(["--book", book]);
    }
    words.extend(flags);
    words.push("MOVES");
    one_line(&command_line(&words))
}

/// The first `most` moves, and the main line.
pub fn moves(view: &PositionView, most: usize) -> Result<String> {
    if view.moves.is_empty() {
        let command = query_command(&view.book, &["--grow"]);
        return Ok(format!(
            "The book has no moves here. `{command}` searches for some.\n"
        ));
    }
    let shown = &view.moves[..view.moves.len().min(most)];
    let mut text = move_table::of(shown).to_string();
    if let Some(sentence) = view.provenance() {
        text += &format!("\n{}", one_line(&sentence));
    }
    let position = notation::parse_fen(&view.fen)?;
    let main_line = notation::parse_moves(&position, &view.main_line.join(" "))?;
    if !main_line.is_empty() {
        text += &format!("\nMain line: {}", notation::line(&position, &main_line));
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

pub fn stats(stats: &BookStats) -> String {
    let imported =
        (stats.imported_games > 0).then(|| format!(" ({} imported)", count(stats.imported_games)));
    let mut facts = vec![
        ("Book", stats.name.clone()),
        ("Player", stats.player.clone().unwrap_or_default()),
        (
            "Private to",
            stats
                .owner
                .clone()
                .filter(|_| stats.private)
                .unwrap_or_default(),
        ),
        ("Games", count(stats.games) + &imported.unwrap_or_default()),
        ("Positions", count(stats.positions)),
    ];
    if let Some(training) = &stats.training {
        let options = training
            .engine
            .options
            .iter()
            .map(|(name, value)| format!(", {name}={value}"));
        let rule = training.rule;
        facts.extend([
            ("Generation", format!("{}, in era {}", stats.generation, stats.era)),
            ("Engine", format!("{}{} at {}", training.engine_in_words(), options.collect::<String>(), training.limit)),
            ("Against", training.against.iter().map(|side| &*side.name).collect::<Vec<_>>().join("; ")),
            (
                "Rule",
                format!(
                    "result-weight {}, exploration {}, variety {}, search-factor {}, cover {}, plies {}, risk {}",
                    rule.result_weight, rule.exploration, rule.variety, rule.search_factor, rule.cover, rule.plies, rule.risk
                ),
            ),
        ]);
    }
    facts.push(("Digest", stats.digest.clone()));
    let known = facts.iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(title, value)| format!("{:12}{}\n", style(title).bold(), one_line(value)))
        .collect()
}

pub fn list(list: &BookList) -> String {
    let mut table = Table::new(&[
        "Book",
        ">Games",
        ">Positions",
        ">Generation",
        "Owner",
        "Readers",
        "Learns for",
        "Digest",
    ]);
    for book in &list.books {
        let training = book
            .training
            .as_ref()
            .map(|training| format!("{} at {}", training.engine_in_words(), training.limit));
        table.row([
            book.name.clone(),
            count(book.games),
            count(book.positions),
            book.generation.to_string(),
            book.owner.clone().unwrap_or_default(),
            if book.private { "private" } else { "public" }.to_owned(),
            training.unwrap_or_default(),
            book.digest.clone(),
        ]);
    }
    if list.books.is_empty() {
        "There is no book yet: `evobook evolve` learns one.".into()
    } else {
        table.to_string()
    }
}
