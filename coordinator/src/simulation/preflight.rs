use evobook_campaigns::CampaignState;

use super::*;

fn report_random_engine(world: &mut World, worker: &mut Worker) {
    worker.sync(world).unwrap();
    worker.play(1, |_, result| {
        let TaskResult::Probe(probed) = result else {
            panic!("no probe")
        };
        probed.deterministic = false;
    });
    worker.sync(world).unwrap();
}

#[test]
fn one_untrusted_word_does_not_end_a_campaigns_audits() {
    for allow_untrusted in [false, true] {
        let mut world = World::new(1);
        let id = world.start(Spec {
            allow_untrusted,
            ..probed_match()
        });
        for (name, is_self_registered) in [("sock", true), ("puppet", true), ("bob", false)] {
            let mut doubter = world.join(name, is_self_registered);
            report_random_engine(&mut world, &mut doubter);
            assert_eq!(doubter.idle_reason.contains("to confirm"), !allow_untrusted);
        }
        let mut ann = world.join("ann", false);
        world.finish(id, &mut [&mut ann]);
        assert_eq!(
            (world.view(id).games, world.leader.derived.audits.len()),
            (10, 5)
        );
    }
}

#[test]
fn a_confirmed_random_engine_is_named_and_an_exclusion_clears_it() {
    let mut world = World::new(2);
    let id = world.start(probed_match());
    let [mut bob, mut cy] = ["bob", "cy"].map(|name| world.join(name, false));
    let mut ann = world.join("ann", true);
    report_random_engine(&mut world, &mut bob);
    report_random_engine(&mut world, &mut cy);
    ann.sync(&mut world).unwrap();
    assert!(
        ann.idle_reason
            .contains("differently after `ucinewgame`, so it needs a token from the operator"),
        "{}",
        ann.idle_reason
    );
    world.change("bob", ContributorChange::Exclude);
    assert_eq!(world.view(id).state, CampaignState::Preflight);
    world.finish(id, &mut [&mut ann]);
}

#[test]
fn a_doubter_that_is_then_trusted_is_asked_again() {
    let mut world = World::new(3);
    let id = world.start(probed_match());
    let mut ann = world.join("ann", false);
    report_random_engine(&mut world, &mut ann);
    world.change("ann", ContributorChange::Trust);
    report_random_engine(&mut world, &mut ann);
    world.finish(id, &mut [&mut ann]);
    assert!(world.view(id).notices[0].contains("cannot be audited"));
}

#[test]
fn a_worker_gets_no_job_that_its_processor_cannot_run() {
    let mut world = World::new(4);
    let mut old = world.trusted("old");
    let mut new = world.trusted("new");
    new.abilities.cpu_features = vec!["sse4.1".into()];
    let mut spec = a_match(10);
    let Plan::Match(plan) = &mut spec.plan else {
        unreachable!()
    };
    plan.players[0].engine.recipe.cpu = vec!["SSE4_1".into()];
    let started = world
        .leader
        .start_campaign(&super::author(), spec, Arc::default());
    let id = started.unwrap();
    old.sync(&mut world).unwrap();
    assert_eq!(old.idle_reason, "campaign 1 needs a processor with sse4.1");
    world.finish(id, &mut [&mut old, &mut new]);
    assert_eq!((old.accepted, new.accepted_games), (0, 10));
}

#[test]
fn a_password_in_a_repositorys_url_is_refused() {
    let mut spec = a_match(10);
    let Plan::Match(plan) = &mut spec.plan else {
        unreachable!()
    };
    let url = "https://ann:hunter2@git.test/engine".to_owned();
    plan.players[0].engine.id = EngineId::Git {
        url,
        commit: "ab".repeat(20),
        bench: None,
    };
    assert!(spec.validate().unwrap_err().contains("credential helper"));
}
