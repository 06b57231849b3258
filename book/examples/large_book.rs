//! Fills a book with made-up searches, and times its writer as it grows: `large_book FOLDER [POSITIONS]`.
//!
//! The times are CPU time of all threads, since the store does much of its work in the background.

use std::{collections::HashSet, error::Error, path::Path, sync::Arc, time::Duration};

use cpu_time::ProcessTime;
use evobook_book::{
    Summary, Training,
    learning::{BookWriter, Demand, Purpose, Replayed},
    people,
};
use evobook_book_store::{Batch, SledStore, Store, StoreError};
use evobook_game::{
    Move, Opening, PositionKey, Rng, Score,
    job::{EngineId, Line, Search},
    notation,
};
use shakmaty::{Chess, Position};

const TIMED_PLANS: usize = 40;
const SEARCHES_A_PLAN: usize = 256;
const RESULTS_A_GENERATION: u64 = 50_000;

/// As in the `evobook` program. The system's allocator slows down as a large book fragments its heap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Book {
    store: Arc<dyn Store>,
    writer: BookWriter,
    training: Training,
    results: u64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("give a new folder")?;
    let positions: u64 = std::env::args()
        .nth(2)
        .map_or(Ok(10_000_000), |text| text.parse())?;
    let store: Arc<dyn Store> = Arc::new(SledStore::open(Path::new(&folder))?);
    let mut writer = BookWriter::new(
        store.clone(),
        Summary::new(Default::default(), "main", 1),
        Replayed::No,
    );
    let mut training = Training::first(EngineId::Builtin("made up".into()));
    // The book then asks for no games.
    training.rule.result_weight = 0.0;
    writer.train(training.clone());
    let mut book = Book {
        store,
        writer,
        training,
        results: 0,
    };
    println!("positions  writes a result  µs a result  µs a search chosen  peak MiB");
    book.time()?;
    let mut least = 1e-5;
    while book.writer.summary().learned_positions < positions {
        book.fill(&Chess::default(), 1.0, least, positions)?;
        book.time()?;
        least /= 16.0;
    }
    Ok(())
}

impl Book {
    /// Answers every position down to the reach `least`, until the book has `most`.
    fn fill(
        &mut self,
        position: &Chess,
        reach: f64,
        least: f64,
        most: u64,
    ) -> Result<(), StoreError> {
        if reach < least
            || position.fullmoves().get() > 16
            || self.writer.summary().learned_positions >= most
        {
            return Ok(());
        }
        let opening = Opening {
            fen: Some(notation::fen(position)),
            ..Opening::default()
        };
        let lines = made_up(position, &[], 3);
        let search = Search {
            opening,
            engine: self.training.engine.clone(),
            limit: self.training.limit.times(30),
            multipv: 3,
            only: Vec::new(),
        };
        self.writer
            .learn()
            .search(&search, Purpose::Answer, &lines)?;
        self.results += 1;
        if self.results.is_multiple_of(RESULTS_A_GENERATION) {
            self.end_generation()?;
        }
        let mut moves: Vec<_> = people::masters(PositionKey::of(position)).collect();
        moves.extend(lines.iter().map(|line| (line.moves[0], 1.0)));
        let total: f64 = moves.iter().map(|(_, games)| games).sum();
        for (legal, games) in moves
            .iter()
            .filter_map(|&(played, games)| Some((played.legal_in(position)?, games)))
        {
            let mut next = position.clone();
            next.play_unchecked(legal);
            self.fill(&next, reach * games / total, least, most)?;
        }
        Ok(())
    }

    /// Plans searches and takes in their results, as a leader does.
    fn time(&mut self) -> Result<(), Box<dyn Error>> {
        self.end_generation()?;
        self.store.reclaim()?;
        let mut rng = Rng::new(1);
        let mut known = HashSet::new();
        let mut planning = 0.0;
        let mut learning = 0.0;
        let mut writes = 0;
        let positions = self.writer.summary().learned_positions;
        for _ in 0..TIMED_PLANS {
            let began = ProcessTime::now();
            let is_new = |id| !known.contains(&id);
            let plan = self.writer.plan(
                &Opening::default(),
                Demand::usual(SEARCHES_A_PLAN),
                &mut rng,
                &is_new,
            )?;
            planning += began.elapsed().as_secs_f64();
            let mut results = Vec::new();
            for request in plan {
                known.insert(request.id);
                results.push((
                    made_up(&request.opening.position()?, &request.only, request.multipv),
                    request,
                ));
            }
            let began = ProcessTime::now();
            for (lines, request) in results {
                let search = request.search(&self.training);
                self.writer
                    .learn()
                    .search(&search, request.purpose, &lines)?;
            }
            writes += self.end_generation()?;
            learning += began.elapsed().as_secs_f64();
        }
        let began = ProcessTime::now();
        self.store.reclaim()?;
        learning += began.elapsed().as_secs_f64();
        let [planning, learning] =
            [planning, learning].map(|seconds| seconds * 1e6 / known.len() as f64);
        let writes = writes as f64 / known.len() as f64;
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        });
        println!(
            "{positions:9}  {writes:15.2}  {learning:11.0}  {planning:18.0}  {:8}",
            peak.unwrap_or(0u64) >> 10
        );
        Ok(())
    }

    /// Gives the number of keys that it has written.
    fn end_generation(&mut self) -> Result<usize, StoreError> {
        let mut batch = Batch::default();
        self.writer.end_generation(&mut batch)?;
        let writes = batch.len();
        self.store.commit(batch)?;
        await_idleness();
        Ok(writes)
    }
}

/// The store's work in the background would otherwise count towards whatever comes next.
fn await_idleness() {
    const LOOK: Duration = Duration::from_millis(50);
    loop {
        let began = ProcessTime::now();
        std::thread::sleep(LOOK);
        if began.elapsed() < LOOK / 50 {
            return;
        }
    }
}

/// The same for the same position.
fn made_up(position: &Chess, only: &[Move], count: u16) -> Vec<Line> {
    let key = PositionKey::of(position).short();
    let mut moves: Vec<Move> = position.legal_moves().into_iter().map(Move::from).collect();
    moves.retain(|played| only.is_empty() || only.contains(played));
    moves.sort_by_cached_key(|played| Rng::stream(key, played.0.into()).next_u64());
    let line = |(played, loss): (Move, i16)| Line {
        moves: vec![played],
        score: Some(Score::Cp(-5 * loss)),
        depth: 8,
    };
    moves
        .into_iter()
        .zip(0..)
        .take(count.into())
        .map(line)
        .collect()
}
