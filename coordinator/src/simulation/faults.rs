use evobook_book::Summary;
use evobook_book_store::{Batch, Space};
use evobook_campaigns::CampaignState;
use evobook_game::job::{FailureKind, TaskFailure};

use super::*;

#[test]
fn what_was_acknowledged_survives_a_kill_and_a_ticket_outlives_it() {
    let mut world = World::new(1);
    let mut worker = world.trusted("ann");
    let id = world.start(evolve(100));
    for _ in 0..6 {
        worker.work_honestly(&mut world);
    }
    worker.play(usize::MAX, |_, _| {});
    world.restart();
    assert_eq!(world.view(id).games, worker.accepted_games);
    let before = worker.accepted;
    let waiting = worker.unsent.len() as u64;
    worker.sync(&mut world).unwrap();
    assert_eq!((waiting, worker.accepted), (4, before + 4));
}

#[test]
fn a_dead_workers_jobs_are_reissued_within_15_seconds() {
    let mut world = World::new(2);
    let mut dead = world.trusted("dead");
    let mut living = world.trusted("living");
    world.start(duel(Some(1_000_000), None, Limit::Nodes(1_000_000)));
    dead.sync(&mut world).unwrap();
    while !living
        .held
        .iter()
        .any(|ticket| ticket.unit == dead.held[0].unit)
    {
        living.work_honestly(&mut world);
        world.step();
    }
    assert!((10_000..15_000).contains(&world.now), "{}", world.now);
}

#[test]
fn when_all_calls_come_late_nobodys_jobs_go_to_others() {
    let mut world = World::new(9);
    let mut workers = Vec::from_iter((0..40).map(|number| world.trusted(&format!("w{number}"))));
    world.start(a_match(1_000_000));
    for seconds in [3, 3, 6, 6, 6, 9, 9, 9, 9, 12, 12] {
        for worker in workers.iter_mut() {
            worker.sync(&mut world).unwrap();
        }
        for _ in 0..seconds * 1_000 / STEP_MILLIS {
            world.step();
        }
    }
    assert_eq!(world.status.read().cluster.workers, 40);
}

#[test]
fn a_slow_worker_does_not_hold_up_the_end() {
    let mut world = World::new(3);
    let mut slow = world.trusted("slow");
    let mut quick = world.trusted("quick");
    let id = world.start(a_match(40));
    while !world.has_ended(id) {
        slow.sync(&mut world).unwrap();
        quick.work_honestly(&mut world);
        world.step();
        assert!(world.now < 5_000);
    }
    slow.sync(&mut world).unwrap();
    assert_eq!((quick.accepted_games, slow.held.len()), (40, 0));
}

fn report_broken_engine(world: &mut World, worker: &mut Worker) {
    worker.sync(world).unwrap();
    let result = Err(TaskFailure {
        kind: FailureKind::EngineBroken,
        reason: "no option Hsah".into(),
    });
    worker.unsent.push(report_of(worker.held.remove(0), result));
    worker.sync(world).unwrap();
}

#[test]
fn a_broken_engine_ends_a_campaign_only_on_the_word_of_two() {
    let mut world = World::new(4);
    let id = world.start(probed_match());
    for (name, is_self_registered) in [("stranger", true), ("sock", true), ("ann", false)] {
        let mut worker = world.join(name, is_self_registered);
        report_broken_engine(&mut world, &mut worker);
        assert_eq!(world.view(id).state, CampaignState::Preflight);
        assert!(
            worker.idle_reason.contains("no option Hsah"),
            "{}",
            worker.idle_reason
        );
    }
    let mut second = world.join("bob", false);
    report_broken_engine(&mut world, &mut second);
    assert_eq!(
        (world.view(id).state, world.view(id).failure.as_deref()),
        (CampaignState::Failed, Some("no option Hsah"))
    );
}

#[test]
fn damage_to_a_book_is_found_and_mended() {
    let mut world = World::new(5);
    let mut worker = world.trusted("ann");
    let id = world.start(evolve(60));
    world.finish(id, &mut [&mut worker]);
    let whole = world.book();
    let edition = Summary::load(&*world.store, "main")
        .unwrap()
        .unwrap()
        .edition;
    let mut batch = Batch::default();
    let start = evobook_game::PositionKey::of(&shakmaty::Chess::default());
    batch.delete(
        Space::Nodes,
        [&edition.to_be_bytes()[..], &start.0].concat(),
    );
    world.store.commit(batch).unwrap();
    assert_eq!(damaged_books(&*world.store).unwrap(), ["main"]);
    world
        .leader
        .install(Replay::beside(&world.leader.derived))
        .unwrap();
    world.assert_agrees_with_ledger();
    assert_eq!(world.book(), whole);
}

#[test]
fn a_trusted_workers_word_ends_a_broken_campaign_once_nobody_else_can_try() {
    let mut world = World::new(4);
    let mut stranger = world.join("stranger", true);
    let mut ann = world.trusted("ann");
    stranger.sync(&mut world).unwrap();
    let id = world.start(probed_match());
    report_broken_engine(&mut world, &mut ann);
    assert_eq!(world.view(id).state, CampaignState::Preflight);
    // The stranger falls silent.
    for _ in 0..50 {
        world.step();
    }
    assert_eq!(world.view(id).failure.as_deref(), Some("no option Hsah"));
    let alone = world.start(probed_match());
    report_broken_engine(&mut world, &mut ann);
    assert_eq!(world.view(alone).state, CampaignState::Failed);
}

#[test]
fn a_declined_search_bars_no_worker_from_the_games() {
    let mut world = World::new(6);
    let mut ann = world.trusted("ann");
    let id = world.start(evolve(60));
    let mut declined = 0;
    while !world.has_ended(id) {
        for ticket in ann.held.extract_if(.., |ticket| ticket.purpose.is_some()) {
            let result = Err(TaskFailure {
                kind: FailureKind::Declined,
                reason: "too long".into(),
            });
            ann.unsent.push(report_of(ticket, result));
            declined += 1;
        }
        ann.work_honestly(&mut world);
        world.step();
        assert!(world.now < 600_000, "{}", ann.idle_reason);
    }
    assert!(declined > 0 && world.view(id).games == 60);
}

#[test]
fn no_search_of_a_book_is_longer_than_a_worker_accepts() {
    let mut world = World::new(7);
    let mut ann = world.trusted("ann");
    let mut spec = evolve(300);
    let Plan::Evolve(plan) = &mut spec.plan else {
        unreachable!()
    };
    plan.training.limit = Limit::Nodes(100_000_000);
    let id = world.start(spec);
    let mut longest = 0f64;
    while !world.has_ended(id) {
        ann.work_honestly(&mut world);
        let searches = ann
            .held
            .iter()
            .filter(|ticket| ticket.task.games().is_empty());
        longest = searches
            .map(|ticket| ticket.task.rough_millis())
            .fold(longest, f64::max);
        world.step();
    }
    assert!((1_800_000.0..=3_600_000.0).contains(&longest), "{longest}");
}

#[test]
fn running_time_is_in_the_ledger() {
    let mut world = World::new(8);
    let mut ann = world.trusted("ann");
    let id = world.start(evolve(1_000));
    for _ in 0..8 {
        ann.work_honestly(&mut world);
        world.step();
    }
    world.leader.checkpoint().unwrap();
    let restored = Replay::alone(world.store.clone())
        .unwrap()
        .install()
        .unwrap();
    assert_eq!(restored.campaigns[&id].ran_millis, 8 * STEP_MILLIS);
}
