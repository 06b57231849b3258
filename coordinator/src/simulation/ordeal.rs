//! Every kind of campaign at once, under every kind of fault, with recounts and prunes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use evobook_book_store::{Batch, Reader, ReadsThrough, Space, Store, StoreError};
use evobook_campaigns::{
    CampaignState, Unit, UnitKind,
    kinds::Kind,
    parts::{Effort, Next, OfferedFile},
};

use super::{audits::invent_scores, *};
use crate::{
    derived::baseline,
    services::prune::{self, Bounds},
};

const LIAR: &str = "liar";
/// A backup in format 1. Once it is restored, its ledger goes on in the present format.
const FORMAT_1: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../cli/tests/formats/1/backup.evobook"
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    FullDisk,
    LostAnswer,
    LateCall,
    Partition,
    DeadWorker,
    SlowClock,
    ClockJump,
    Lie,
    CutPrune,
    CutRecount,
}

/// A store that takes only so many more writes.
struct Disk {
    store: MemoryStore,
    room: AtomicI64,
}

struct Ordeal {
    world: World,
    disk: Arc<Disk>,
    /// The work of honest workers that was acknowledged.
    acknowledged: BTreeSet<Unit>,
    late_calls: Vec<Call>,
    faults: BTreeMap<Fault, u64>,
    prunes: u64,
}

impl ReadsThrough for Disk {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&self.store)
    }
}

impl Store for Disk {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        if self.room.fetch_sub(1, Relaxed) > 0 {
            self.store.commit(batch)
        } else {
            Err(StoreError::Full)
        }
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.store.snapshot(spaces)
    }
}

impl Ordeal {
    fn run(seed: u64) -> Ordeal {
        let disk = Arc::new(Disk {
            store: MemoryStore::default(),
            room: i64::MAX.into(),
        });
        if seed.is_multiple_of(3) {
            crate::restore(disk.clone(), std::fs::File::open(FORMAT_1).unwrap()).unwrap();
        }
        let (acknowledged, late_calls, faults, prunes) = Default::default();
        let mut ordeal = Ordeal {
            world: World::on(disk.clone(), seed),
            disk,
            acknowledged,
            late_calls,
            faults,
            prunes,
        };
        let world = &mut ordeal.world;
        let has_liar = seed % 2 == 1;
        let excluded_before = world.leader.derived.excluded();
        let first = world.leader.derived.campaigns.len();
        let mut workers = vec![
            world.trusted("one"),
            world.join("two", false),
            world.join("three", false),
        ];
        workers.extend(has_liar.then(|| world.join(LIAR, false)));
        let started = Vec::from_iter(every_kind::plans(&*world.store).into_iter().map(
            |(plan, games)| {
                let inputs = Inputs::load(&*world.store, &plan.needs()).unwrap();
                (
                    world
                        .leader
                        .start_campaign(&super::author(), Spec::new(plan, seed), inputs.into())
                        .unwrap(),
                    games,
                )
            },
        ));
        world.leader.commit().unwrap();

        let mut steps = 0;
        while started.iter().any(|&(id, _)| !ordeal.world.has_ended(id)) {
            for worker in workers.iter_mut() {
                ordeal.take_turn(worker);
            }
            ordeal.offer_files();
            ordeal.world.step();
            steps += 1;
            assert!(steps < 5_000, "seed {seed} stalls");
        }
        ordeal.world.restart();
        ordeal.world.recount_if_due();
        ordeal.world.assert_agrees_with_ledger();
        let derived = &ordeal.world.leader.derived;
        assert!(
            derived
                .excluded()
                .difference(&excluded_before)
                .all(|name| name == LIAR),
            "seed {seed}"
        );
        for unit in &ordeal.acknowledged {
            assert!(
                derived.campaigns[&unit.campaign]
                    .done(unit.kind)
                    .contains(unit.index),
                "seed {seed} lost {unit:?}"
            );
        }
        for (id, games) in started {
            let CampaignView {
                state,
                games: counted,
                ..
            } = ordeal.world.view(id);
            // A campaign that has ended does not play a liar's games again.
            let is_right =
                games.is_none_or(|games| counted == games || has_liar && counted < games);
            assert!(
                state == CampaignState::Finished && is_right,
                "seed {seed}: campaign {id} is {state} with {counted} games"
            );
        }
        let book = derived.book_named(every_kind::BOOK).unwrap().games();
        assert_eq!(
            book,
            ordeal
                .world
                .view(derived.campaigns.values().nth(first).unwrap().id)
                .games,
            "seed {seed}"
        );
        ordeal
    }

    fn take_turn(&mut self, worker: &mut Worker) {
        use Fault::*;
        let faults = [
            Kill, FullDisk, LostAnswer, LateCall, Partition, DeadWorker, SlowClock, ClockJump,
            CutPrune, CutRecount,
        ];
        let rng = &mut self.world.rng;
        let jobs = rng.below(4);
        let fault = faults.get(rng.below(40) as usize).copied();
        let chance = rng.next_u64();
        let lies = worker.id.contributor == LIAR && jobs > 0 && !worker.held.is_empty();
        worker.play(jobs as usize, |ticket, result| {
            if lies {
                invent_scores(ticket, result)
            }
        });
        for fault in fault.into_iter().chain(lies.then_some(Lie)) {
            *self.faults.entry(fault).or_default() += 1;
        }
        match fault {
            None | Some(Lie) => drop(self.sync(worker)),
            Some(Kill) => {
                self.world.leader.sync(worker.call()).ok();
                self.world.restart();
            }
            Some(FullDisk) => self.with_room(0, |ordeal| ordeal.sync(worker)),
            Some(LostAnswer) => drop(self.world.leader.sync(worker.call())),
            Some(LateCall) => {
                self.late_calls.push(worker.call());
                if chance.is_multiple_of(2) {
                    self.world.leader.sync(self.late_calls.remove(0)).ok();
                }
            }
            Some(Partition) => (0..chance % 80).for_each(|_| self.world.step()),
            Some(DeadWorker) => {
                (worker.id.run, worker.held, worker.unsent) =
                    (Uuid::from_u128(chance.into()), vec![], vec![])
            }
            Some(SlowClock) => self.world.now = self.world.now.saturating_sub(chance % 5_000),
            Some(ClockJump) => self.world.now += chance % 86_400_000,
            Some(CutPrune) => self.with_room(chance % 16, Ordeal::prune),
            Some(CutRecount) => self.with_room(chance % 16, Ordeal::recount),
        }
    }

    /// A leader whose write has failed is started again.
    fn with_room(&mut self, writes: u64, work: impl FnOnce(&mut Ordeal) -> Result<(), StoreError>) {
        self.disk.room.store(writes as i64, Relaxed);
        let outcome = work(self);
        self.disk.room.store(i64::MAX, Relaxed);
        match outcome {
            Err(StoreError::Full) => self.world.restart(),
            outcome => outcome.unwrap(),
        }
    }

    fn sync(&mut self, worker: &mut Worker) -> Result<(), StoreError> {
        let units = Vec::from_iter(worker.unsent.iter().map(|report| report.ticket.unit));
        let receipts = match worker.sync(&mut self.world) {
            Err(ApiError::Store(error)) => return Err(error),
            _ if worker.id.contributor == LIAR => return Ok(()),
            answer => answer.map(|()| &worker.receipts).unwrap(),
        };
        for (unit, receipt) in units.into_iter().zip(receipts) {
            if *receipt == Receipt::Accepted
                && matches!(unit.kind, UnitKind::Main | UnitKind::Search)
            {
                assert!(self.acknowledged.insert(unit), "{unit:?} is doubled");
            }
        }
        Ok(())
    }

    fn recount(&mut self) -> Result<(), StoreError> {
        let leader = &mut self.world.leader;
        leader.checkpoint()?;
        let mut replay = Replay::beside(&leader.derived);
        replay.advance(u64::MAX, |_, _| Ok(()))?;
        replay.prepare()?;
        leader.install(replay)?;
        leader.commit()
    }

    fn prune(&mut self) -> Result<(), StoreError> {
        if self.world.leader.is_recount_due() {
            self.recount()?;
        }
        let World { leader, store, .. } = &mut self.world;
        let everything = evobook_api::AlsoPruned {
            training_data: true,
            excluded: true,
        };
        let report = prune::plan(&**store, u64::MAX, Bounds::of(leader, everything)?)?;
        baseline::delete_replaced(&**store)?;
        if report.games + report.searches > 0 {
            let mut replay = Replay::for_baseline(&leader.derived);
            replay.advance(report.last_entry, |_, _| Ok(()))?;
            replay.into_baseline()?;
            self.prunes += 1;
            baseline::delete_replaced(&**store)?;
        }
        Ok(())
    }

    fn offer_files(&mut self) {
        let leader = &mut self.world.leader;
        let mut campaigns = leader.derived.campaigns.values();
        let waiting =
            campaigns.find(|campaign| campaign.next_step(Some(0), None) == Next::AwaitFile);
        let Some(campaign) = waiting else { return };
        let id = campaign.id;
        let children = campaign.children().len();
        let mut batch = Batch::default();
        let blob = batch.put_blob(&[children as u8]);
        self.disk.commit(batch).unwrap();
        let file = OfferedFile {
            blob,
            effort: Effort::default(),
            figures: Default::default(),
        };
        let author = Caller {
            name: "author".into(),
            role: Role::Author,
        };
        leader.offer_file(&author, id, children, file).unwrap();
    }
}

/// Set `EVOBOOK_FAULTS` to run through more faults.
#[test]
fn nothing_acknowledged_is_lost_or_doubled_and_nobody_honest_is_accused() {
    let wanted = std::env::var("EVOBOOK_FAULTS").map_or(500, |text| text.parse().unwrap());
    let (mut faults, mut prunes, mut seeds) = (BTreeMap::<Fault, u64>::new(), 0, 0);
    while faults.values().sum::<u64>() < wanted {
        let ordeal = Ordeal::run(seeds);
        for (fault, count) in ordeal.faults {
            *faults.entry(fault).or_default() += count;
        }
        prunes += ordeal.prunes;
        seeds += 1;
    }
    println!("{seeds} seeds, {prunes} prunes that took effect, {faults:?}");
    assert!(faults.len() == 11 && prunes > 0);
}
