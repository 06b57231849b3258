//! A real book, whose jobs are done in the made-up world.

use std::{collections::HashSet, sync::Arc};

use evobook_book::{
    BookId, BookView, Summary, Training,
    learning::{BookWriter, Demand, Replayed},
};
use evobook_book_store::{Batch, MemoryStore, Store, StoreError};
use evobook_game::{
    Hash, Opening, Rng,
    job::Task,
    slice::{Layer, Slice},
};
use shakmaty::Color;

use crate::{
    players::{self, NODES},
    world::World,
};

/// As for two cores.
const JOBS_A_PLAN: usize = 64;
/// A generation ends when the book has had this much more work, as a share of all that it has had.
const GENERATION_SHARE: f64 = 0.02;

pub struct Cluster<'a> {
    world: &'a World,
    store: Arc<dyn Store>,
    writer: BookWriter,
    training: Training,
    slice: Slice,
    rng: Rng,
    asked: HashSet<u64>,
    pub spent: Spent,
    published_at: f64,
}

/// In multiples of the book's limit.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub searches: f64,
    pub short_games: f64,
    pub whole_games: f64,
}

impl Spent {
    pub fn total(&self) -> f64 {
        self.searches + self.short_games + self.whole_games
    }
}

impl<'a> Cluster<'a> {
    pub fn new(world: &'a World, training: Training) -> Cluster<'a> {
        let store: Arc<dyn Store> = Arc::new(MemoryStore::default());
        let summary = Summary::new(BookId(1), "main", 1);
        let mut writer = BookWriter::new(store.clone(), summary, Replayed::No);
        writer.train(training.clone());
        Cluster {
            world,
            store,
            writer,
            training,
            slice: Slice::default(),
            rng: Rng::new(world.seed),
            asked: HashSet::new(),
            spent: Spent::default(),
            published_at: 0.0,
        }
    }

    pub fn book(&self) -> BookView<'_> {
        BookView::of(&*self.store, self.writer.summary())
    }

    pub fn work_until(&mut self, total: f64) -> Result<(), StoreError> {
        while self.spent.total() < total {
            self.do_a_plan()?;
            while self.spent.whole_games
                < self.training.share_of_whole_games(false) * self.spent.total()
            {
                self.play_a_whole_game()?;
            }
            if self.spent.total() > self.published_at * (1.0 + GENERATION_SHARE) {
                self.end_generation()?;
            }
        }
        self.end_generation()
    }

    fn do_a_plan(&mut self) -> Result<(), StoreError> {
        let is_new = |id| !self.asked.contains(&id);
        let start = Opening::default();
        let plan = self
            .writer
            .plan(&start, Demand::usual(JOBS_A_PLAN), &mut self.rng, &is_new)?;
        let published = self.writer.summary().slice;
        for request in plan {
            self.asked.insert(request.id);
            match request.task(&self.training, published, &mut self.rng) {
                Task::Search(search) => {
                    self.spent.searches += f64::from(search.limit.effort()) / NODES as f64;
                    let lines = players::search(self.world, &search);
                    self.writer
                        .learn()
                        .search(&search, request.purpose, &lines)?;
                }
                task => {
                    for game in task.games() {
                        let (record, cost) = players::play(self.world, game, &self.slice);
                        self.spent.short_games += cost;
                        self.writer.learn().short_game(game, &record)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn play_a_whole_game(&mut self) -> Result<(), StoreError> {
        let book = self.writer.summary();
        let number = book.learned_games;
        let learner = Color::from_white(number.is_multiple_of(2));
        let start = Opening::default();
        let game = self
            .training
            .whole_game(&start, learner, book.slice, &mut self.rng);
        let (record, cost) = players::play(self.world, &game, &self.slice);
        self.spent.whole_games += cost;
        self.writer.learn().training_game(number, &game, &record)
    }

    fn end_generation(&mut self) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        self.writer.end_generation(&mut batch)?;
        self.store.commit(batch)?;
        self.published_at = self.spent.total();
        self.slice = Slice::default();
        let mut next: Option<Hash> = self.writer.summary().slice;
        while let Some(hash) = next {
            let bytes = self.store.blob(hash)?.unwrap_or_default();
            let layer = Layer::from_bytes(&bytes).expect("the book has just published it");
            next = layer.below();
            self.slice.0.push(layer.into());
        }
        Ok(())
    }
}
