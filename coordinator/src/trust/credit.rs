//! What a contributor has done over time, in a size that does not grow.

use std::collections::HashMap;

use evobook_api::{FoundLine, WorkSoFar};
use evobook_book::BookId;
use evobook_game::{Move, Opening, notation};
use serde::{Deserialize, Serialize};

const MAX_MOMENTS: usize = 64;
const MIN_GAP_SECONDS: u64 = 10;
const KEPT_LINES: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Credit {
    /// The contributor's totals at moments in time, the oldest first.
    pub moments: Vec<WorkSoFar>,
    pub lines_found: u64,
    /// The latest lines that the contributor has found, the oldest first.
    lines: Vec<Find>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Find {
    at: u64,
    book: BookId,
    line: Opening,
}

impl Credit {
    pub fn note_work(&mut self, now: WorkSoFar) {
        if let (Some(first), Some(last)) = (self.moments.first(), self.moments.last()) {
            let gap = now.at.saturating_sub(first.at) / MAX_MOMENTS as u64;
            if now.at < last.at + gap.max(MIN_GAP_SECONDS) {
                return;
            }
        }
        if self.moments.len() == MAX_MOMENTS {
            // The one whose neighbours are nearest leaves the smallest hole.
            let hole = |&index: &usize| self.moments[index + 1].at - self.moments[index - 1].at;
            let index = (1..MAX_MOMENTS - 1).min_by_key(hole).unwrap_or(1);
            self.moments.remove(index);
        }
        self.moments.push(now);
    }

    pub fn note_line(&mut self, at: u64, book: BookId, line: Opening) {
        self.lines_found += 1;
        if self.lines.len() == KEPT_LINES {
            self.lines.remove(0);
        }
        self.lines.push(Find { at, book, line });
    }

    /// The lines found in the books that have a name in `names`, the latest first.
    pub fn lines(&self, names: &HashMap<BookId, String>) -> impl Iterator<Item = FoundLine> {
        self.lines
            .iter()
            .rev()
            .filter_map(|Find { at, book, line }| {
                let root = line.root().ok()?;
                let (legal, _) = Move::legal_line(&root, &line.moves);
                let moves = notation::line(&root, &legal);
                Some(FoundLine {
                    at: *at,
                    book: names.get(book)?.clone(),
                    fen: line.fen.clone(),
                    moves,
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_work_keeps_few_moments_and_no_long_hole() {
        const YEAR: u64 = 365 * 86_400;
        let mut credit = Credit::default();
        for at in (0..YEAR).step_by(300) {
            credit.note_work(WorkSoFar {
                at,
                games: at,
                searches: 0,
                core_seconds: at,
            });
        }
        assert_eq!(
            (credit.moments.len(), credit.moments[0].at),
            (MAX_MOMENTS, 0)
        );
        assert!(
            credit
                .moments
                .windows(2)
                .all(|pair| pair[1].at - pair[0].at < YEAR / 25)
        );
    }
}
