//! Audits of engines that may not repeat themselves, and of games on a clock.

use evobook_api::Trust;
use evobook_campaigns::UnitKind;
use evobook_game::{Referee, Score, job::Task};

use super::{
    audits::{assert_caught_soon, invent_scores},
    *,
};

const PROGRAM: Hash = Hash([7; 32]);

/// Three volunteers and the team's own machine, at one match.
struct Cluster {
    world: World,
    id: CampaignId,
    workers: Vec<Worker>,
}

impl Cluster {
    fn new(seed: u64, games: u64, limit: Limit) -> Cluster {
        let mut world = World::new(seed);
        let mut workers = Vec::from(["ann", "bob", "cy"].map(|name| world.join(name, false)));
        workers.push(world.trusted("team"));
        for worker in &mut workers {
            worker.abilities.programs.push(("toy".into(), PROGRAM));
        }
        let mut spec = duel(Some(games), None, limit);
        let Plan::Match(plan) = &mut spec.plan else {
            unreachable!()
        };
        plan.players[0].engine.id = EngineId::Program(PROGRAM);
        let id = world.start(spec);
        Cluster { world, id, workers }
    }

    /// Plays until the match has ended and no audit waits. `engine` is told who plays, and may change the games.
    fn play(&mut self, mut engine: impl FnMut(&str, &Ticket, &mut TaskResult)) {
        for _ in 0..5_000 {
            for worker in &mut self.workers {
                let name = worker.id.contributor.clone();
                worker.play(usize::MAX, |ticket, result| {
                    if let Task::Games(_) = ticket.task {
                        engine(&name, ticket, result);
                    }
                });
                // A quarantined worker is refused.
                let _ = worker.sync(&mut self.world);
            }
            self.world.step();
            self.world.recount_if_due();
            let mut audits = self.world.leader.derived.audits.values();
            let awaits_a_replay = audits.any(|audit| audit.task.is_a_replay_by_depth());
            assert!(!(awaits_a_replay && self.world.has_ended(self.id)));
            if self.world.has_ended(self.id) && self.world.leader.derived.audits.is_empty() {
                return self.world.assert_agrees_with_ledger();
            }
        }
        panic!("the match does not end: {:?}", self.view().notices);
    }

    fn view(&self) -> CampaignView {
        self.world.view(self.id)
    }

    fn assert_that_no_standing_has_changed(&self) {
        for (name, contributor) in self.world.leader.derived.contributors.iter() {
            assert!(!contributor.standing().is_excluded(), "{name}");
            assert_eq!(contributor.audits_failed, 0, "{name}");
        }
    }
}

fn score_otherwise(result: &mut TaskResult, centipawns: i16) {
    if let TaskResult::Games(records) = result {
        records[0].plies[0].score = Some(Score::Cp(centipawns));
    }
}

fn crash(ticket: &Ticket, result: &mut TaskResult) {
    if let TaskResult::Games(records) = result {
        let game = &ticket.task.games()[0];
        let referee = Referee::new(&game.opening, game.adjudication).unwrap();
        records[0].plies.clear();
        records[0].verdict = referee.forfeit(evobook_game::Ending::Crash);
    }
}

const NODES: Limit = Limit::Nodes(1_000);

#[test]
fn an_audit_that_nobody_can_do_holds_back_a_prune_for_a_week() {
    const DAY_MILLIS: u64 = 24 * 3_600_000;
    let Cluster {
        mut world,
        id,
        mut workers,
    } = Cluster::new(1, 4, NODES);
    let [ann, bob, ..] = &mut workers[..] else {
        unreachable!()
    };
    world.finish(id, &mut [ann]);
    let holds_back_after = |world: &mut World, days: u64, online: &mut Worker| {
        online.sync(world).unwrap();
        world.now += days * DAY_MILLIS;
        for _ in 0..30_000 / STEP_MILLIS {
            online.sync(world).unwrap();
            world.step();
        }
        world.leader.first_unprunable().is_some()
    };
    // Ann may not audit herself. Bob may, but is slow about it.
    assert!(holds_back_after(&mut world, 6, ann));
    assert!(holds_back_after(&mut world, 2, bob));
    bob.abilities.programs.clear();
    assert!(!holds_back_after(&mut world, 0, bob));
    assert_eq!(world.view(id).games, 4);
    assert_eq!(world.leader.derived.contributors["ann"].audits_passed, 0);
    world.assert_agrees_with_ledger();
}

#[test]
fn an_engine_that_keeps_state_is_named_and_costs_nobody_a_game() {
    let mut cluster = Cluster::new(1, 600, NODES);
    let mut jobs_of_the_process = std::collections::BTreeMap::new();
    cluster.play(|name, ticket, result| {
        let jobs = jobs_of_the_process.entry(name.to_owned()).or_insert(0);
        *jobs = if ticket.needs_new_processes {
            0
        } else {
            *jobs + 1
        };
        if *jobs > 3 {
            score_otherwise(result, 300 + *jobs);
        }
    });
    cluster.assert_that_no_standing_has_changed();
    let view = cluster.view();
    assert_eq!((view.games, view.purged.len()), (600, 0));
    let [notice] = &view.notices[..] else {
        panic!("{:?}", view.notices)
    };
    assert!(
        notice.contains("keeps state across `ucinewgame`"),
        "{notice}"
    );
    assert!(
        notice.contains(", dev played ") && notice.contains("{+3."),
        "{notice}"
    );
}

#[test]
fn an_engine_that_depends_on_the_processor_quarantines_nobody() {
    for others in [&["ann"][..], &["ann", "bob"], &["ann", "bob", "cy"]] {
        let mut cluster = Cluster::new(2, 600, NODES);
        for worker in &mut cluster.workers[..others.len()] {
            worker.abilities.cpu_features.push("avx512f".into());
        }
        cluster.play(|name, _, result| {
            if others.contains(&name) {
                score_otherwise(result, 300);
            }
        });
        cluster.assert_that_no_standing_has_changed();
        let view = cluster.view();
        assert_eq!(view.games, 600);
        assert!(
            view.notices[0].contains("depend on the processor"),
            "{view:?}"
        );
        assert!(
            view.purged
                .iter()
                .all(|name| others.contains(&name.as_str()))
        );
    }
}

/// One search in a thousand changes a fifth of all pairs, and one game in a thousand 0.2% of them.
#[test]
fn an_engine_that_is_sometimes_random_or_crashes_costs_nobody_a_game() {
    let mut times_named = 0;
    for seed in 0..8 {
        for (share, does_crash) in [(0.002, false), (0.03, false), (0.21, false), (0.02, true)] {
            let mut cluster = Cluster::new(seed, 800, NODES);
            let mut rng = Rng::new(seed);
            cluster.play(|_, ticket, result| match rng.fraction() < share {
                true if does_crash => crash(ticket, result),
                true => score_otherwise(result, 200 + rng.below(100) as i16),
                false => {}
            });
            cluster.assert_that_no_standing_has_changed();
            let view = cluster.view();
            assert_eq!((view.games, view.purged.len()), (800, 0), "{seed} {share}");
            let names_it = |notice: &String| notice.contains("random");
            times_named += u32::from(share > 0.2 && view.notices.iter().any(names_it));
        }
    }
    assert_eq!(times_named, 8);
}

#[test]
fn a_liar_is_quarantined_once_a_trusted_machine_like_its_own_has_disagreed() {
    type Lie = fn(&Ticket, &mut TaskResult);
    let liars: [(&str, Lie, u64); 3] = [
        ("invented scores", invent_scores, 0),
        ("invented crashes", crash, 0),
        (
            "500 honest results, then invented scores",
            invent_scores,
            500,
        ),
    ];
    for (title, lie, honest_results) in liars {
        let title = format!("{title}, with an outside engine");
        assert_caught_soon(&title, honest_results, |seed| {
            let mut cluster = Cluster::new(seed, 400 + 12 * honest_results, NODES);
            let mut results = 0;
            cluster.play(|name, ticket, result| {
                results += u64::from(name == "ann");
                if name == "ann" && results > honest_results {
                    lie(ticket, result);
                }
            });
            let derived = &cluster.world.leader.derived;
            assert_eq!(derived.standing("ann"), Trust::Quarantined, "{title}");
            assert_eq!(derived.excluded().len(), 1);
            let shares = cluster.view().by_contributor;
            assert!(shares.iter().all(|share| share.name != "ann"));
            cluster.workers[0].accepted.saturating_sub(honest_results)
        });
    }
}

#[test]
fn without_a_trusted_machine_a_liar_loses_its_games_but_not_its_standing() {
    let mut cluster = Cluster::new(3, 400, NODES);
    cluster.workers.pop();
    cluster.play(|name, ticket, result| {
        if name == "ann" {
            invent_scores(ticket, result);
        }
    });
    cluster.assert_that_no_standing_has_changed();
    let view = cluster.view();
    assert_eq!(
        (view.games, Vec::from_iter(view.purged)),
        (400, vec!["ann".into()])
    );
}

/// A third of the honest jobs do not repeat, as with an engine whose clock often cuts a search short.
#[test]
fn invented_games_on_a_clock_are_found_by_their_depths_though_their_score_is_usual() {
    for (liar, is_on_call) in [("ann", false), ("nobody", false), ("ann", true)] {
        let mut cluster = Cluster::new(4, 2_400, Limit::Clock("1+0.01".parse().unwrap()));
        cluster.workers[3].abilities.is_on_call = is_on_call;
        let mut rng = Rng::new(4);
        cluster.play(|name, ticket, result| {
            *result = fake_results::of(&ticket.task, &Slice::default(), 40).unwrap();
            let is_cut_short = ticket.unit.kind == UnitKind::Main && rng.below(3) == 0;
            if name == liar || is_cut_short {
                score_otherwise(result, 300);
            }
            assert!(name == "team" || !ticket.task.is_a_replay_by_depth());
        });
        cluster.assert_that_no_standing_has_changed();
        let view = cluster.view();
        assert_eq!(view.games, 2_400);
        assert!(view.by_contributor.iter().all(|share| share.audited > 0));
        let has_played = view.by_contributor.iter().any(|share| share.name == "team");
        assert_eq!(has_played, !is_on_call);
        if liar == "ann" {
            assert_eq!(Vec::from_iter(view.purged), ["ann"]);
            assert!(
                view.notices[0].contains("to the same depths"),
                "{:?}",
                view.notices
            );
        } else {
            assert_eq!((view.purged.len(), view.notices.len()), (0, 0));
        }
    }
}

#[test]
fn a_result_says_when_most_replays_did_not_repeat() {
    let mut cluster = Cluster::new(4, 400, Limit::Clock("1+0.01".parse().unwrap()));
    let mut rng = Rng::new(4);
    cluster.play(|_, ticket, result| {
        *result = fake_results::of(&ticket.task, &Slice::default(), 40).unwrap();
        if ticket.unit.kind == UnitKind::Main && rng.below(5) > 0 {
            score_otherwise(result, 300);
        }
    });
    cluster.assert_that_no_standing_has_changed();
    let view = cluster.view();
    let [notice] = &view.notices[..] else {
        panic!("{:?}", view.notices)
    };
    assert!(notice.ends_with("so the replays say little."), "{notice}");
}
