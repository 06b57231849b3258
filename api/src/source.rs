use std::fmt;

use evobook_book::archive::{Counted, Fetched, FileReport, FilterText, KeptGame};
use evobook_campaigns::numbers::{count, counted};
use evobook_game::{Hash, Outcome};
use serde::{Deserialize, Serialize};

use crate::{BookStats, DEFAULT_BOOK};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceList {
    /// The book's sources, the oldest first.
    pub sources: Vec<SourceView>,
}

/// What one import has brought into a book.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceView {
    pub id: u32,
    pub name: String,
    #[serde(flatten)]
    pub counted: Counted,
    /// Unknown for imports that kept no games.
    pub plies: Option<u16>,
    pub player: Option<String>,
    pub by: Option<String>,
}

/// What an import need not bring again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Held {
    /// The book's id, or `None` while no book has that name.
    pub book: Option<evobook_book::BookId>,
    pub files: Vec<Hash>,
    pub fetched: Vec<Fetched>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FinishedImport {
    /// The id of the import's source, or `None` if the import added nothing.
    pub source: Option<u32>,
    pub added: Counted,
    pub book: BookStats,
}

/// What became of the games, chapters and Polyglot entries of one import.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ImportReport {
    /// The id of the import's source, or `None` if the import added nothing.
    pub source: Option<u32>,
    pub imported: u64,
    pub skipped: u64,
    pub duplicates: u64,
    pub filtered: u64,
    /// The number of filtered games that fail only because a tag is missing or cannot be read.
    pub unreadable: u64,
    /// The number of files that the book held already.
    pub already_held: u64,
    /// Whether only the book's owner and admins can read it.
    pub private: bool,
    pub book: Option<BookStats>,
    /// Whether it has brought one person's games or a study.
    #[serde(skip)]
    pub is_personal: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookChange {
    Delete,
    Rename(String),
    Private(bool),
    RemoveSource(u32),
    CountSource { id: u32, plies: u16 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImportedGame {
    pub id: String,
    /// The move that the game made in the position.
    pub san: String,
    pub white: String,
    pub black: String,
    pub white_rating: Option<u16>,
    pub black_rating: Option<u16>,
    pub result: String,
    pub winner: Option<Outcome>,
    pub date: String,
    pub site: String,
}

/// A repertoire as a user asks for it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RepertoireQuery {
    pub book: String,
    pub color: String,
    /// The most lines to have. When it is absent, [`USUAL_LINES`](Self::USUAL_LINES) applies.
    pub lines: Option<usize>,
    /// Every line begins with these moves.
    pub from: String,
    /// Lines from the start whose moves are fixed, with semicolons between them.
    pub play: String,
    /// This field and those after it choose the games that the habits come from, as in a [`FilterText`].
    pub player: String,
    pub min_rating: String,
    pub max_rating: String,
    pub since: String,
    pub until: String,
    pub speed: String,
}

impl SourceView {
    pub fn holds(&self) -> String {
        let Counted {
            games,
            chapters,
            entries,
            ..
        } = self.counted;
        let kinds = [
            (games, "game"),
            (chapters, "chapter"),
            (entries, "book move"),
        ];
        let kinds = kinds
            .into_iter()
            .filter(|&(number, _)| number > 0)
            .map(|(number, kind)| counted(number, kind));
        kinds
            .reduce(|one, other| format!("{one}, {other}"))
            .unwrap_or("no games".into())
    }
}

impl ImportReport {
    pub fn add(&mut self, file: FileReport) {
        if file.already_held {
            self.already_held += 1;
            self.duplicates += file.taken;
        } else {
            self.imported += file.taken;
            self.skipped += file.skipped;
            self.filtered += file.filtered;
            self.unreadable += file.unreadable;
        }
    }

    pub fn finish(
        &mut self,
        FinishedImport {
            source,
            added,
            book,
        }: FinishedImport,
    ) {
        self.imported = added.items();
        self.duplicates += added.duplicates;
        self.is_personal |= added.chapters > 0;
        self.private = book.private;
        self.source = source;
        self.book = Some(book);
    }

    /// Who can read the book, and what to type if that is not wanted.
    pub fn readers(&self) -> Option<String> {
        let book = self.book.as_ref()?;
        let name = &book.name;
        if book.private {
            let readers = match &book.owner {
                Some(owner) => format!("its owner {owner} and admins"),
                None => "admins".to_owned(),
            };
            return Some(format!(
                "It is private: only {readers} can read it. `evobook book public {name}` shows it to everybody."
            ));
        }
        let readers = "Everybody who can reach this cluster can read";
        if !self.is_personal {
            return Some(format!("{readers} it."));
        }
        if name != DEFAULT_BOOK {
            return Some(format!(
                "{readers} these games. `evobook book private {name}` hides the book."
            ));
        }
        let source = self.source.map_or("ID".to_owned(), |id| id.to_string());
        Some(format!(
            "{readers} these games, since {name} cannot be private. To keep them to yourself, run \
            `evobook book remove-source {source}`, and import them into a new book, as with `--book me`."
        ))
    }
}

impl fmt::Display for ImportReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Imported {} and skipped {}.",
            count(self.imported),
            count(self.skipped)
        )?;
        if self.duplicates > 0 {
            write!(f, " The book had {} already.", count(self.duplicates))?;
        }
        if self.filtered > 0 {
            write!(f, " The filter left out {}.", count(self.filtered))?;
        }
        if self.unreadable > 0 {
            write!(
                f,
                " In {} of those, the date, rating or time control is missing or cannot be read.",
                count(self.unreadable)
            )?;
        }
        if let Some(BookStats {
            name,
            positions,
            games,
            player,
            ..
        }) = &self.book
        {
            write!(
                f,
                " Book {name} has {} from {}.",
                counted(*positions, "position"),
                counted(*games, "game")
            )?;
            if let Some(player) = player {
                write!(f, " Its player is {player}.")?;
            }
        }
        self.source
            .map_or(Ok(()), |source| write!(f, " This is its source {source}."))
    }
}

impl RepertoireQuery {
    /// Each correction leads to other lines, which need their own check. Few are left after so many rounds.
    pub const MAX_CHECKS: usize = 12;
    /// The query for a repertoire with the filter's colour, whose habits come from the games that pass the filter.
    pub fn of(book: String, filter: FilterText) -> RepertoireQuery {
        RepertoireQuery {
            book,
            color: filter.color,
            player: filter.player,
            min_rating: filter.min_rating,
            max_rating: filter.max_rating,
            since: filter.since,
            until: filter.until,
            speed: filter.speed,
            ..RepertoireQuery::default()
        }
    }

    pub fn name_of_its_check(&self) -> String {
        format!("Check of a repertoire for {}", self.color.to_lowercase())
    }

    pub fn filter(&self) -> FilterText {
        let query = self.clone();
        FilterText {
            color: query.color,
            player: query.player,
            min_rating: query.min_rating,
            max_rating: query.max_rating,
            since: query.since,
            until: query.until,
            speed: query.speed,
        }
    }

    pub const USUAL_LINES: usize = 100;
}

impl ImportedGame {
    pub fn of(id: String, san: String, game: KeptGame) -> ImportedGame {
        let [white_rating, black_rating] = game
            .ratings
            .map(|rating| Some(rating).filter(|&rating| rating > 0));
        let result = game
            .outcome
            .map(|outcome| outcome.to_string())
            .unwrap_or_default();
        let KeptGame {
            white,
            black,
            date,
            site,
            outcome: winner,
            ..
        } = game;
        ImportedGame {
            id,
            san,
            white,
            black,
            white_rating,
            black_rating,
            result,
            winner,
            date,
            site,
        }
    }
}
