//! `book coverage`: how far a book answers the moves that were played in games that it has not seen.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use evobook_api::{BookStats, request};
use evobook_book::{
    archive::KeptGame,
    coverage::{self, Hole, Played},
};
use evobook_campaigns::numbers::{count, counted, percent};
use evobook_game::{packing, pgn};
use serde::Serialize;
use shakmaty::{Chess, Color, Position};

use crate::{
    client::Client,
    flags::{BookFlag, Weights},
    output::{self, Progress, Table, files},
    report::book::query_command,
};

/// The most games that are read. This many take 480 MB.
const MAX_GAMES: u64 = 1_000_000;
/// The identities of this many games fit in one call.
const GAMES_A_QUESTION: usize = 100_000;

#[derive(Args)]
pub struct Coverage {
    /// PGN, plain or as .zst, .gz or .zip
    file: PathBuf,
    /// How many holes to list
    #[arg(long, default_value_t = 15, value_name = "N")]
    holes: usize,
    /// The book plays only white or black, as a repertoire does [default: both]
    #[arg(long, alias = "colour", value_parser = |text: &str| text.to_lowercase().parse::<Color>().map_err(|_| "write white or black"))]
    color: Option<Color>,
    #[command(flatten)]
    weights: Weights,
}

#[derive(Default, Serialize)]
struct Report {
    games: u64,
    skipped: u64,
    /// The number of games that the book has imported. It knows their every move, so they are left out.
    seen: u64,
    answers_per_game: f64,
    /// The book's holes, the most often met first.
    holes: Vec<Hole>,
}

#[derive(Default)]
struct Games {
    identities: Vec<u64>,
    /// How many of the rows each game has.
    plies: Vec<usize>,
    rows: Vec<u64>,
}

impl Coverage {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<()> {
        let Weights {
            book: BookFlag { book },
            variety,
        } = self.weights;
        let stats: BookStats = client.call(request::GetBook(book.clone())).await?;
        ensure!(
            stats.positions > 0,
            "the book {book:?} is empty: evolve or import it first"
        );
        let mut report = Report::default();
        let games = read(&self.file, &mut report)?;
        let played = games.unseen_by(client, &book, &mut report).await?;
        let name = self.file.display();
        ensure!(
            report.seen == 0 || report.games > 0,
            "the book {book} has imported every game of {name}, so they cannot measure it: give games that it has not seen"
        );
        ensure!(
            !played.moves(&Chess::default()).is_empty(),
            "{name} holds no PGN game from the standard start"
        );
        let book = client.polyglot(book, variety).await?;
        let sides = self.color.map_or(Color::ALL.to_vec(), |color| vec![color]);
        let moves = |at: &Chess| {
            book.moves(at)
                .into_iter()
                .map(|(legal, weight)| (legal.into(), weight.into()))
                .collect()
        };
        (report.answers_per_game, report.holes) =
            coverage::holes(&sides, self.holes, |at| played.moves(at), moves);
        output::show(json, &report, |report| report.in_words(&stats.name))
    }
}

fn read(path: &Path, report: &mut Report) -> Result<Games> {
    let name = path.display().to_string();
    let unreadable = || format!("cannot read {name}");
    let input = packing::unpacked(&name, files::open(path)?).with_context(unreadable)?;
    let mut games = Games::default();
    let mut progress = Progress::start();
    let mut first_skipped = None;
    for game in pgn::Reader::new(input).first_plies(coverage::PLIES) {
        match game.with_context(unreadable)? {
            Ok(game) => {
                report.games += 1;
                games.add(game);
            }
            Err(bad) => {
                report.skipped += 1;
                first_skipped.get_or_insert(bad);
            }
        }
        ensure!(
            report.games <= MAX_GAMES,
            "{name} has over {} games: take a part of it",
            count(MAX_GAMES)
        );
        if report.games.is_multiple_of(4_096) {
            progress.set(None, &format!("{name}: {} read", count(report.games)));
        }
    }
    if let Some(bad) = first_skipped {
        output::warn(format!(
            "{name}: skipped {}, the first at {bad}",
            counted(report.skipped, "game")
        ));
    }
    Ok(games)
}

impl Games {
    fn add(&mut self, game: pgn::Game) {
        let mut position = game.start.clone();
        for &played in &game.moves {
            self.rows.push(Played::row(&position, played));
            position.play_unchecked(played);
        }
        self.plies.push(game.moves.len());
        self.identities.push(KeptGame::of(game).identity());
    }

    async fn unseen_by(
        mut self,
        client: &mut Client,
        book: &str,
        report: &mut Report,
    ) -> Result<Played> {
        let mut seen = HashSet::new();
        for identities in self.identities.chunks(GAMES_A_QUESTION) {
            let request = request::ImportedAmong {
                book: book.to_owned(),
                identities: identities.to_vec(),
            };
            let imported: Vec<u64> = client.call(request).await?;
            seen.extend(imported);
        }
        // The rows are moved up in place, since there may be too many to copy.
        let mut next = 0;
        let mut kept = 0;
        for (identity, plies) in self.identities.iter().zip(self.plies) {
            if seen.contains(identity) {
                report.seen += 1;
                report.games -= 1;
            } else {
                self.rows.copy_within(next..next + plies, kept);
                kept += plies;
            }
            next += plies;
        }
        self.rows.truncate(kept);
        Ok(Played::new(self.rows))
    }
}

impl Report {
    fn in_words(&self, book: &str) -> String {
        let mut table = Table::new(&[">Met in", "Hole"]);
        for Hole { moves, share, .. } in &self.holes {
            table.row([
                percent(*share),
                if moves.is_empty() {
                    "The first move".into()
                } else {
                    moves.clone()
                },
            ]);
        }
        let holes = if self.holes.is_empty() {
            String::new()
        } else {
            let command = query_command(book, &["--grow"]);
            format!("\n{table}\n`{command}` fills a hole.")
        };
        let answers = self.answers_per_game;
        let games = counted(self.games, "game");
        let seen = match self.seen {
            0 => String::new(),
            seen => format!(" It has imported {} more, which are left out.", count(seen)),
        };
        format!(
            "Against the moves of {games}, the book answers {answers:.2} moves a game.{seen}\n{holes}"
        )
    }
}
