//! Opening sets that are read as their jobs go out.

use std::{
    io::Cursor,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use evobook_book_store::{Batch, Reader, ReadsThrough, Space, StoreError};
use evobook_campaigns::{
    CampaignState,
    parts::{OpeningPacker, OpeningSet},
};
use evobook_game::Move;

use super::*;

const E4: Move = Move(12 << 6 | 28);

#[derive(Default)]
struct Database {
    store: MemoryStore,
    is_away: AtomicBool,
}

impl ReadsThrough for Database {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        if self.is_away.load(Relaxed) {
            return Err(StoreError::Io("no answer".into()));
        }
        Ok(&self.store)
    }
}

impl Store for Database {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.store.commit(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.store.snapshot(spaces)
    }
}

/// A match from a packed set of one opening.
fn start_from(world: &mut World, moves: &[Move]) -> CampaignId {
    let mut packed = Vec::new();
    let mut packer = OpeningPacker::new(&mut packed, Cursor::new(Vec::new())).unwrap();
    packer
        .add(&Opening::default().extended(moves.iter().copied()))
        .unwrap();
    packer.finish(false).unwrap();
    let mut batch = Batch::default();
    let blob = batch.put_blob(&packed);
    world.store.commit(batch).unwrap();

    let mut spec = duel(Some(40), None, Limit::Nodes(1_000));
    if let Plan::Match(plan) = &mut spec.plan {
        let name = "packed".into();
        plan.conditions.openings = Some(OpeningSet { name, blob });
    }
    let id = world.start(spec);
    // A start reads each campaign's inputs.
    world.restart();
    id
}

#[test]
fn an_illegal_opening_fails_its_own_campaign_alone() {
    let mut world = World::new(1);
    let bad = start_from(&mut world, &[E4, E4]);
    let good = start_from(&mut world, &[E4]);
    let mut worker = world.trusted("ann");
    world.finish(good, &mut [&mut worker]);
    assert_eq!(world.view(good).games, 40);
    let failed = world.view(bad);
    assert_eq!((failed.state, failed.games), (CampaignState::Failed, 0));
    assert!(failed.failure.unwrap().starts_with("opening 1: "));
}

#[test]
fn a_campaign_outlasts_a_store_that_fails_to_give_an_opening() {
    let database = Arc::new(Database::default());
    let mut world = World::on(database.clone(), 1);
    let id = start_from(&mut world, &[E4]);
    let mut worker = world.trusted("ann");
    while world.view(id).games == 0 {
        worker.work_honestly(&mut world);
    }

    database.is_away.store(true, Relaxed);
    worker.held.clear();
    let answer = worker.sync(&mut world);
    assert!(matches!(answer, Err(ApiError::Store(StoreError::Io(_)))));
    database.is_away.store(false, Relaxed);
    world.restart();
    world.finish(id, &mut [&mut worker]);
    let view = world.view(id);
    assert_eq!((view.state, view.games), (CampaignState::Finished, 40));
}
