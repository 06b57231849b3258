//! The first half of an import, which runs where the files are: in the command, or in the coordinator for a page.
//!
//! An [`Intake`] reads each file, and [`Intake::finish`] judges them together. If its report
//! [has news](ImportReport::has_news), the [`batches`] go to the coordinator, which counts them into the book.

use std::{io::Read, iter};

use evobook_book::archive::{ImportError, Importer, KeptGame, Manifest, Notice};
use evobook_campaigns::numbers::count;

use crate::ImportReport;

/// The size at which a batch is full. With the largest block on top, it still fits in a message.
const FULL_BATCH_BYTES: usize = 1 << 20;

pub struct Intake {
    importer: Importer,
    report: ImportReport,
    has_failed: bool,
    /// How many skipped games of each file are shown. The others are only counted.
    skips_shown: u64,
}

/// How much of its games a file stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Portion {
    Whole,
    /// What an account has played since its last import. It is no fault if none of that can be used.
    Latest,
}

/// What happens while a file is read.
pub enum News<'a> {
    Taken(&'a KeptGame),
    /// The games or entries read so far.
    Progress(u64),
    Remark(Remark),
}

/// A sentence for the user.
pub enum Remark {
    Note(String),
    Warning(String),
    /// One file has brought nothing. The other files still count.
    Failure(String),
}

/// The result of reading all the files of one import.
pub struct Gathered {
    pub importer: Importer,
    pub report: ImportReport,
    /// Whether there was a [`Remark::Failure`].
    pub has_failed: bool,
}

/// No game is by the filter's player. The text suggests the nearest names.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownPlayer(String);

impl Intake {
    pub fn new(importer: Importer, skips_shown: u64) -> Intake {
        Intake {
            importer,
            report: ImportReport::default(),
            has_failed: false,
            skips_shown,
        }
    }

    /// A fault in the file is a remark. An error ends the whole import.
    pub fn read(
        &mut self,
        name: &str,
        portion: Portion,
        file: impl Read + Send,
        mut tell: impl FnMut(News),
    ) -> Result<(), ImportError> {
        let mut skips = 0;
        let read = self.importer.add(name, file, |notice| match notice {
            Notice::Taken(game) => tell(News::Taken(game)),
            Notice::Progress(items) => tell(News::Progress(items)),
            Notice::Skipped(bad) => {
                skips += 1;
                if skips <= self.skips_shown {
                    let text = format!("{name}: skipped a game at {bad}");
                    tell(News::Remark(Remark::Warning(text)));
                }
            }
        });
        let file = match read {
            Ok(file) => file,
            Err(error @ ImportError::File { .. }) => {
                self.has_failed = true;
                tell(News::Remark(Remark::Failure(error.to_string())));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        self.report.add(file);
        if skips > self.skips_shown {
            let text = format!("{name}: skipped {} more", count(skips - self.skips_shown));
            tell(News::Remark(Remark::Warning(text)));
        }
        if file.already_held {
            let text = format!("{name} is in the book already, and is not counted again.");
            tell(News::Remark(Remark::Note(text)));
        } else if file.taken + file.filtered == 0 && portion == Portion::Whole {
            self.has_failed = true;
            let text = format!(
                "nothing was imported from {name}: every game in it was skipped, for the reasons above"
            );
            tell(News::Remark(Remark::Failure(text)));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Gathered, UnknownPlayer> {
        if self.report.filtered > 0
            && let Some(complaint) = self.importer.unknown_player()
        {
            return Err(UnknownPlayer(complaint));
        }
        self.report.is_personal = self.importer.has_a_players_games();
        Ok(Gathered {
            importer: self.importer,
            report: self.report,
            has_failed: self.has_failed,
        })
    }
}

impl ImportReport {
    /// Whether the coordinator has to hear of it. A file that the book holds already gets one more source.
    pub fn has_news(&self) -> bool {
        self.imported + self.already_held > 0
    }

    /// The warning that is due when one player's games have joined a book of others'.
    pub fn not_theirs(&self, player: &str) -> Option<String> {
        let book = self.book.as_ref()?;
        if player.is_empty() || book.player.is_some() {
            return None;
        }
        Some(format!(
            "the book {} holds more than {player}'s games, so it is not theirs",
            book.name
        ))
    }
}

/// Numbered blocks, which the coordinator stores at once.
type Batch = Vec<Vec<u8>>;

/// What an importer has read, with the manifest that ends its import.
pub fn batches(
    importer: Importer,
) -> (
    Manifest,
    impl Iterator<Item = Result<Batch, ImportError>> + Send,
) {
    let (manifest, mut blocks) = importer.finish();
    let mut next_batch = move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < FULL_BATCH_BYTES
            && let Some(block) = blocks.next().transpose()?
        {
            bytes += block.len();
            batch.push(block);
        }
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    };
    (manifest, iter::from_fn(move || next_batch().transpose()))
}
