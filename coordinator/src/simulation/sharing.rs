use evobook_api::CampaignChange;

use super::*;

#[test]
fn campaigns_share_by_priority_and_then_by_weight() {
    let mut world = World::new(1);
    let mut worker = world.trusted("ann");
    let small = world.start(a_match(100_000));
    let large = world.start(Spec {
        share: 300,
        ..a_match(100_000)
    });
    let urgent = world.start(Spec {
        priority: 1,
        ..a_match(40)
    });
    world.finish(urgent, &mut [&mut worker]);
    assert_eq!(world.view(small).games + world.view(large).games, 0);
    for _ in 0..100 {
        worker.work_honestly(&mut world);
    }
    let ratio = world.view(large).games as f64 / world.view(small).games as f64;
    assert!((2.7..3.3).contains(&ratio), "{ratio}");
}

#[test]
fn a_paused_campaign_gives_no_work_and_says_so() {
    let mut world = World::new(2);
    let mut worker = world.trusted("ann");
    let id = world.start(a_match(20));
    let author = Caller {
        name: "author".into(),
        role: Role::Author,
    };
    let stranger = Caller {
        name: "other".into(),
        role: Role::Author,
    };
    assert!(matches!(
        world
            .leader
            .change_campaign(&stranger, id, CampaignChange::Stop),
        Err(ApiError::Forbidden(_))
    ));
    world
        .leader
        .change_campaign(&author, id, CampaignChange::Pause)
        .unwrap();
    worker.sync(&mut world).unwrap();
    assert_eq!(
        (worker.held.len(), worker.idle_reason.as_str()),
        (0, "campaign 1 is paused")
    );
    world
        .leader
        .change_campaign(&author, id, CampaignChange::Resume)
        .unwrap();
    world.finish(id, &mut [&mut worker]);
    assert_eq!(world.view(id).games, 20);
}

#[test]
fn clocked_games_go_to_a_stranger_only_by_the_authors_leave() {
    let mut world = World::new(3);
    let mut worker = world.join("bob", true);
    let clocked = duel(Some(20), None, Limit::Clock("1+0.01".parse().unwrap()));
    world.start(clocked.clone());
    worker.sync(&mut world).unwrap();
    assert!(
        worker.held.is_empty() && worker.idle_reason.contains("--allow-untrusted"),
        "{}",
        worker.idle_reason
    );
    let allowed = world.start(Spec {
        allow_untrusted: true,
        ..clocked
    });
    world.finish(allowed, &mut [&mut worker]);
    assert_eq!(
        (world.view(allowed).games, world.leader.derived.audits.len()),
        (20, 0)
    );
}

#[test]
fn a_worker_with_another_engine_is_told_what_to_install() {
    let mut world = World::new(4);
    let mut worker = world.trusted("ann");
    worker.abilities.builtin = "older".into();
    world.start(evolve(10));
    worker.sync(&mut world).unwrap();
    assert_eq!(
        worker.idle_reason,
        "campaign 1 needs the evobook release with the engine mimic"
    );
}
