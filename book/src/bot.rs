//! What a bot's own engine has found. A book keeps it apart from its analysis, whose scores are another engine's.

use evobook_game::{Move, PositionKey, Score};
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, Source};

const SOURCE_PREFIX: &str = "the games of the bot ";

/// What a bot's engine has found in one position.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lesson {
    pub position: PositionKey,
    pub lost: Option<Lost>,
    /// The moves to play where the book has none, each with its score.
    pub choices: Vec<(Move, Score)>,
}

/// The move with which a lost game went wrong. It is barred for as long as the book has the source of that game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lost {
    pub played: Move,
    pub source: u32,
}

/// The sum of a position's lessons.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notes {
    lost: Vec<Lost>,
    pub choices: Vec<(Move, Score)>,
}

impl Notes {
    pub fn add(&mut self, lesson: &Lesson) {
        if let Some(lost) = lesson.lost
            && !self.lost.contains(&lost)
        {
            self.lost.push(lost);
        }
        self.choices.clone_from(&lesson.choices);
    }

    pub fn barred(&self, archive: &Archive) -> Vec<Move> {
        let lost = self.lost.iter();
        let in_force = lost.filter(|lost| archive.source(lost.source).is_some());
        in_force.map(|lost| lost.played).collect()
    }
}

/// The name of the source that holds a bot's games.
pub fn source_name(bot: &str) -> String {
    format!("{SOURCE_PREFIX}{bot}")
}

/// The bots whose games a book takes in, each with its source.
pub fn bots_of(archive: &Archive) -> impl Iterator<Item = (&str, &Source)> {
    let sources = archive.sources().iter();
    let growing = sources.filter(|source| source.manifest.extends);
    growing.filter_map(|source| Some((source.manifest.name.strip_prefix(SOURCE_PREFIX)?, source)))
}
