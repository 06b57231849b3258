//! "Ask the cluster" and `book query --grow`: one position searched properly. It adds no game to the book.

use evobook_book::learning::Purpose;
use evobook_game::{
    Limit, Move, Opening,
    job::{Engine, Search, Task},
    notation,
};
use serde::{Deserialize, Serialize};

use crate::{
    kinds::{Kind, Plan, SoFar},
    numbers::{count, counted},
    parts::{
        BookUse, Counted, Editable, Inputs, Invalid, Job, Needs, Traits, check_playable, within,
    },
    section::{Cell, Section},
};

/// The first job finds so many of the best moves.
const BEST_MOVES: u16 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    pub book: String,
    /// The position to search. Its moves tie the position to those before it, whose scores then follow.
    pub position: Opening,
    pub engine: Engine,
    /// The limit for the search of each of `moves`.
    pub limit: Limit,
    /// The limit for the search of each of the best moves, which the book will play.
    pub limit_of_the_best: Limit,
    /// The moves to search. Each has a job of its own.
    pub moves: Vec<Move>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InquiryResults {
    pub book: String,
    pub searches: u64,
}

impl Plan {
    /// What answers a request to search one position of a book.
    pub fn request_to_search(
        book: String,
        position: Opening,
        engine: Engine,
        [limit, limit_of_the_best]: [Limit; 2],
        moves: Vec<Move>,
    ) -> Plan {
        Plan::Inquiry(Inquiry {
            book,
            position,
            engine,
            limit,
            limit_of_the_best,
            moves,
        })
    }
}

impl Kind for Inquiry {
    type Tally = ();
    type Results = InquiryResults;

    fn name(&self) -> &'static str {
        "inquiry"
    }

    fn title(&self) -> String {
        let position = self.position.position().unwrap_or_default();
        format!("Asked for: {}", notation::fen(&position))
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            engine: Some((&self.engine, self.limit)),
            ..Needs::default()
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable::only_engines([&mut self.engine])
    }

    fn check(&self) -> Result<(), Invalid> {
        check_playable(&self.position).map_err(|cause| format!("the position: {cause}"))?;
        within("the number of moves", self.moves.len(), 0..=256)?;
        let position = self.position.position().unwrap_or_default();
        match self
            .moves
            .iter()
            .find(|played| played.legal_in(&position).is_none())
        {
            Some(illegal) => Err(format!("the move {illegal} is illegal there")),
            None => Ok(()),
        }
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        Some(1 + self.moves.len() as u64)
    }

    fn start(&self) {}

    fn task(&self, _: &(), job: Job) -> Task {
        let mut search = Search {
            opening: self.position.clone(),
            engine: self.engine.clone(),
            limit: self.limit.for_one_move(),
            multipv: 1,
            only: Vec::new(),
        };
        match (job.index as usize).checked_sub(1) {
            Some(place) => search.only.push(self.moves[place]),
            None => {
                search.multipv = BEST_MOVES;
                search.limit = self
                    .limit_of_the_best
                    .for_one_move()
                    .times(BEST_MOVES.into());
            }
        }
        Task::Search(search)
    }

    fn count(&self, _: &mut (), _: &Counted) {}

    fn results(&self, _: &(), so_far: SoFar) -> InquiryResults {
        InquiryResults {
            book: self.book.clone(),
            searches: so_far.jobs,
        }
    }

    fn summary(&self, results: &InquiryResults) -> Cell {
        counted(results.searches, "search").into()
    }

    fn show(&self, results: &InquiryResults) -> Vec<Section> {
        let facts = vec![
            ("Book", Cell::book(&self.book)),
            ("Searches", count(results.searches).into()),
        ];
        let table = Section::book(&self.book, &self.position);
        vec![Section::Facts(facts), table]
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        Some(&mut self.book)
    }

    fn traits(&self) -> Traits<'_> {
        let book = BookUse {
            name: &self.book,
            training: None,
            grows_from: None,
        };
        Traits {
            book: Some(book),
            asked_position: Some(&self.position),
            searches_for: Some(Purpose::Answer),
            ..Traits::default()
        }
    }
}
