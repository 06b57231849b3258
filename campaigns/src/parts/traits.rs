//! What a kind says of a campaign as plain data: [`Traits`] from its plan, and [`Status`] from its sums.

use evobook_book::{Training, learning::Purpose};
use evobook_game::{Hash, Opening};

use crate::stats::{Evidence, Sprt};

/// What follows from the plan alone. The default suits a kind that only plays its jobs.
#[derive(Clone, Copy, Default)]
pub struct Traits<'a> {
    /// The book that its games or searches go into.
    pub book: Option<BookUse<'a>>,
    /// A book whose content it shows, and to which it adds no games.
    pub shown_book: Option<&'a str>,
    /// The position that somebody has asked it to search. Whoever may read a book may have that done.
    pub asked_position: Option<&'a Opening>,
    /// What its book does with the searches that are its jobs.
    pub searches_for: Option<Purpose>,
    /// With a test, results count in the order of issue and without their moves, up to its verdict.
    pub sprt: Option<Sprt>,
    /// The campaign ends after this much running time.
    pub seconds: Option<u64>,
    /// Whether the games themselves are what it is for, so that no total can stand for them.
    pub makes_training_data: bool,
    /// Whether it has intervals, and so needs to be told of the games that repeat earlier ones.
    pub weighs_repeats: bool,
    /// Whether its own results list its commits. Its page then has no other table of them, and no diff.
    pub lists_commits: bool,
    /// Whether the command that follows it does a part of its work, so that it cannot go on without one.
    pub needs_follower: bool,
    /// Whether it is told each result's processor, and goes on until it has enough from every one that is online.
    pub compares_machines: bool,
}

#[derive(Clone, Copy)]
pub struct BookUse<'a> {
    pub name: &'a str,
    /// How the book learns from the games. Without it they count as a match's.
    pub training: Option<&'a Training>,
    /// The line beyond which searches grow the book.
    pub grows_from: Option<&'a Opening>,
}

/// Where a campaign stands. The scheduler asks for it with every job, so it holds nothing that is slow to work out.
#[derive(Clone, Copy, Default)]
pub struct Status {
    /// Whether nothing more may count.
    pub is_decided: bool,
    /// How far the campaign has come, from 0 to 1, where its jobs, its time and its test do not tell.
    pub progress: Option<f64>,
    /// Where two engines meet, their pairs so far. A test's verdict follows from them.
    pub pairs: Option<Evidence>,
    /// A network that is kept for as long as the campaign, and so outlives its games.
    pub best_network: Option<Hash>,
}

impl Status {
    /// The share of the way to a verdict that a test has covered.
    pub fn progress_of_test(&self) -> Option<f64> {
        let pairs = self.pairs?;
        let (lower, upper) = pairs.test?.bounds();
        let llr = pairs.llr()?;
        Some((llr / lower).max(llr / upper))
    }
}
