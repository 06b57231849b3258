use evobook_api::Trust;
use evobook_campaigns::{
    UnitKind,
    kinds::{KindResults, matches::MatchOrTest::Test},
    stats::Model,
};
use evobook_game::{Ending, Outcome, Referee, Score, job::Task};

use super::*;

type Lie = fn(&Ticket, &mut TaskResult);

/// Turns the scores round too, since the replay of the moves would refuse the result otherwise.
fn flip_results(_: &Ticket, result: &mut TaskResult) {
    let TaskResult::Games(records) = result else {
        return;
    };
    for record in records
        .iter_mut()
        .filter(|record| record.verdict.ending == Ending::Resignation)
    {
        for ply in record.plies.iter_mut() {
            ply.score = ply.score.map(|score| Score::Cp(-score.centipawns() as i16))
        }
        record.verdict.outcome = if record.verdict.outcome == Outcome::White {
            Outcome::Black
        } else {
            Outcome::White
        };
    }
}

pub(super) fn invent_scores(_: &Ticket, result: &mut TaskResult) {
    match result {
        TaskResult::Games(records) => records[0].plies[0].score = Some(Score::Cp(399)),
        TaskResult::Search(lines) => lines[0].score = Some(Score::Cp(399)),
        TaskResult::Probe(_) => {}
    }
}

/// The subject plays the first legal move and gives up.
fn throw_games(ticket: &Ticket, result: &mut TaskResult) {
    let (Task::Games(games), TaskResult::Games(records)) = (&ticket.task, result) else {
        return;
    };
    for (game, record) in games.iter().zip(records) {
        let mut referee = Referee::new(&game.opening, game.adjudication).unwrap();
        record.plies.clear();
        while referee.verdict().is_none() {
            let position = referee.position();
            let score = Score::Cp(if shakmaty::Position::turn(position) == game.subject() {
                -900
            } else {
                900
            });
            let played = shakmaty::Position::legal_moves(position)[0].into();
            record.plies.push(evobook_game::Ply {
                played,
                score: Some(score),
                depth: 5,
                millis: 1,
            });
            referee.play(record.plies.last().unwrap()).unwrap();
        }
        record.verdict = referee.verdict().unwrap();
    }
}

fn standing(world: &World, name: &str) -> Trust {
    world.leader.derived.contributors[name].standing()
}

/// How many results a liar gets in after its first `honest_results`, among three honest workers.
fn results_before_caught(seed: u64, lie: Lie, honest_results: u64) -> u64 {
    let mut world = World::new(seed);
    let mut honest = ["ann", "bob", "cy"].map(|name| world.join(name, false));
    let mut liar = world.join("liar", false);
    let id = world.start(evolve(1_000_000));
    let mut accepted_while_honest = 0;
    while standing(&world, "liar") == Trust::Untrusted {
        let is_lying = liar.accepted >= honest_results;
        liar.play(usize::MAX, |ticket, result| {
            if is_lying {
                lie(ticket, result)
            }
        });
        liar.sync(&mut world).unwrap();
        if !is_lying {
            accepted_while_honest = liar.accepted;
        }
        for worker in honest.iter_mut() {
            worker.work_honestly(&mut world);
        }
        world.step();
        assert!(liar.accepted < honest_results + 2_000, "never caught");
    }
    world.recount_if_due();
    assert_eq!(world.leader.derived.excluded(), ["liar".to_owned()].into());
    assert!(matches!(liar.sync(&mut world), Err(ApiError::Forbidden(_))));
    let honest_games = honest
        .iter()
        .map(|worker| world.leader.derived.contributors[&worker.id.contributor].games)
        .sum();
    assert_eq!(
        (world.view(id).games, world.book().0),
        (honest_games, honest_games)
    );
    liar.accepted - accepted_while_honest
}

#[test]
fn every_kind_of_liar_is_caught_and_leaves_no_trace() {
    let liars: [(&str, Lie, u64); 4] = [
        ("flipped results", flip_results, 0),
        ("invented scores", invent_scores, 0),
        ("thrown games", throw_games, 0),
        (
            "500 honest results, then invented scores",
            invent_scores,
            500,
        ),
    ];
    for (name, lie, honest_results) in liars {
        assert_caught_soon(name, honest_results, |seed| {
            results_before_caught(seed, lie, honest_results)
        });
    }
}

/// `run` gives the false results that got in. `EVOBOOK_LIARS` sets the number of runs.
pub(super) fn assert_caught_soon(title: &str, honest_results: u64, run: impl FnMut(u64) -> u64) {
    let runs = std::env::var("EVOBOOK_LIARS").map_or(5, |runs| runs.parse().unwrap());
    let mut counts = Vec::from_iter((0..runs).map(run));
    counts.sort_unstable();
    let mean = counts.iter().sum::<u64>() as f64 / runs as f64;
    let median = counts[counts.len() / 2];
    let most = counts[counts.len() - 1];
    println!(
        "{title}: caught after {mean:.1} results on average, {median} in the median and {most} at most"
    );
    let allowed = if honest_results == 0 { 20 } else { 150 };
    assert!(median <= allowed, "{title}: {counts:?}");
}

#[test]
fn two_fresh_tokens_cannot_frame_an_honest_worker() {
    let mut world = World::new(1);
    let mut honest = world.join("ann", true);
    let mut liars = ["sock", "puppet"].map(|name| world.join(name, true));
    let id = world.start(a_match(8));
    world.finish(id, &mut [&mut honest]);
    for _ in 0..20 {
        for liar in &mut liars {
            liar.play(usize::MAX, invent_scores);
            liar.sync(&mut world).unwrap();
        }
    }
    assert!(world.leader.derived.excluded().is_empty());
    let mut judge = world.trusted("judge");
    for _ in 0..5 {
        judge.work_honestly(&mut world);
    }
    assert_eq!(
        (standing(&world, "ann"), standing(&world, "sock")),
        (Trust::Untrusted, Trust::Quarantined)
    );
    assert_eq!(world.leader.derived.contributors["ann"].audits_passed, 4);
}

#[test]
fn audits_begin_with_everything_fall_to_the_floor_and_stall_nothing() {
    let mut world = World::new(2);
    let mut alone = world.join("ann", false);
    let first = world.start(a_match(40));
    world.finish(first, &mut [&mut alone]);
    assert_eq!(world.leader.derived.audits.len(), 20);

    let mut auditor = world.trusted("bob");
    world.start(a_match(1_000_000));
    let mut passed_after = |rounds| {
        for _ in 0..rounds {
            alone.work_honestly(&mut world);
            auditor.play(usize::MAX, |_, _| {});
            auditor.sync(&mut world).unwrap();
            auditor
                .held
                .retain(|ticket| ticket.unit.kind == UnitKind::Audit);
        }
        (
            world.leader.derived.contributors["ann"].audits_passed,
            alone.accepted,
        )
    };
    let (passed, results) = passed_after(300);
    let (later_passed, later_results) = passed_after(500);
    let rate = (later_passed - passed) as f64 / (later_results - results) as f64;
    assert!((0.012..0.03).contains(&rate), "{rate}");
}

#[test]
fn exclusion_is_exact_and_reversible() {
    let mut world = World::new(3);
    let mut ann = world.trusted("ann");
    let mut bob = world.trusted("bob");
    let id = world.start(evolve(100));
    world.finish(id, &mut [&mut ann, &mut bob]);
    let whole = world.book();
    world.change("bob", ContributorChange::Exclude);
    assert_eq!(
        (world.book().0, world.view(id).games),
        (ann.accepted_games, ann.accepted_games)
    );
    world.restart();
    world.assert_agrees_with_ledger();
    world.change("bob", ContributorChange::Restore);
    assert_eq!((world.book(), world.view(id).original), (whole, None));
}

#[test]
fn a_running_campaign_reissues_what_was_removed() {
    let mut world = World::new(4);
    let mut ann = world.trusted("ann");
    let mut bob = world.trusted("bob");
    let id = world.start(a_match(100));
    for _ in 0..4 {
        bob.work_honestly(&mut world);
    }
    world.change("bob", ContributorChange::Exclude);
    world.finish(id, &mut [&mut ann]);
    assert_eq!((world.view(id).games, ann.accepted_games), (100, 100));
    world.change("bob", ContributorChange::Restore);
    assert_eq!(world.view(id).games, 100);
}

#[test]
fn a_finished_test_shows_its_original_and_its_recounted_verdict() {
    use evobook_campaigns::stats::Verdict;

    let mut world = World::new(5);
    let mut ann = world.trusted("ann");
    let mut saboteur = world.trusted("saboteur");
    let sprt = Sprt {
        elo0: 0.0,
        elo1: 20.0,
        model: Model::Logistic,
        ..Sprt::default()
    };
    let id = world.start(duel(None, Some(sprt), Limit::Nodes(1_000)));
    while !world.has_ended(id) {
        ann.work_honestly(&mut world);
        saboteur.play(usize::MAX, throw_games);
        saboteur.sync(&mut world).unwrap();
    }
    let share = |name: &str| {
        world
            .view(id)
            .by_contributor
            .into_iter()
            .find(|share| share.name == name)
            .unwrap()
    };
    let foreseen = share("saboteur");
    let honest = share("ann");
    world.change("saboteur", ContributorChange::Exclude);
    let view = world.view(id);
    let (KindResults::Match(Test(recounted)), Some(KindResults::Match(Test(original)))) =
        (view.results, view.original.map(|boxed| *boxed))
    else {
        panic!()
    };
    assert_eq!(
        (original.verdict, recounted.verdict),
        (Verdict::Fail, Verdict::Undecided)
    );
    assert_eq!(
        (Some(recounted.llr), Some(recounted.duel.pentanomial)),
        (foreseen.llr_without, honest.pentanomial)
    );
}

#[test]
fn a_tuning_run_is_tainted_by_an_exclusion() {
    let mut world = World::new(6);
    let mut ann = world.trusted("ann");
    let parameters =
        evobook_campaigns::stats::spsa::parse("Margin, int, 50, 0, 100, 5, 0.02").unwrap();
    let conditions = Conditions {
        adjudication: Adjudication::TRAINING,
        ..Conditions::default()
    };
    let id = world.start(spec(Plan::Tune(evobook_campaigns::kinds::tune::Tune {
        test: None,
        player: side("dev", Limit::Nodes(1_000)),
        parameters,
        games: 20,
        conditions,
    })));
    world.finish(id, &mut [&mut ann]);
    let is_tainted =
        |world: &World| matches!(world.view(id).results, KindResults::Tune(tune) if tune.tainted);
    assert!(!is_tainted(&world));
    world.change("ann", ContributorChange::Exclude);
    assert!(is_tainted(&world));
}

#[test]
fn audits_are_given_up_only_once_their_engine_is_retired() {
    let mut world = World::new(2);
    let mut ann = world.join("ann", false);
    let id = world.start(a_match(4));
    world.finish(id, &mut [&mut ann]);
    let mut open_audits_with = |world: &mut World, identity: &str| {
        ann.abilities.builtin = identity.into();
        for _ in 0..30_000 / STEP_MILLIS {
            ann.sync(world).unwrap();
            world.step();
        }
        world.leader.derived.audits.len()
    };
    // A worker cannot escape its audits by claiming another engine.
    assert_eq!(open_audits_with(&mut world, "newer"), 2);
    let store = world.store.clone();
    let status = world.status.clone();
    world.leader = Leader::open(store, status, "newer", 1, world.now).unwrap();
    assert_eq!(open_audits_with(&mut world, BUILTIN), 2);
    assert_eq!(open_audits_with(&mut world, "newer"), 0);
    assert_eq!(world.view(id).games, 4);
    world.assert_agrees_with_ledger();
}

#[test]
fn invited_volunteers_play_on_the_clock_and_an_outliers_games_are_played_again() {
    let mut world = World::new(5);
    let [mut ann, mut bob, mut liar] = ["ann", "bob", "liar"].map(|name| world.join(name, false));
    let id = world.start(duel(
        Some(400),
        None,
        Limit::Clock("1+0.01".parse().unwrap()),
    ));
    for _ in 0..1_000 {
        liar.play(usize::MAX, throw_games);
        liar.sync(&mut world).unwrap();
        ann.work_honestly(&mut world);
        bob.work_honestly(&mut world);
        world.step();
        world.recount_if_due();
        if world.has_ended(id) {
            break;
        }
    }
    let view = world.view(id);
    assert_eq!(
        (view.games, ann.accepted_games + bob.accepted_games),
        (400, 400)
    );
    assert!(liar.accepted_games > 40 && world.has_ended(id));
    assert_eq!(Vec::from_iter(view.purged), ["liar"]);
    assert!(view.notices[0].starts_with("The games of liar were taken out, since their score"));
    assert_eq!(
        view.notices[1..],
        [
            "Volunteers' games were not replayed, since neither the coordinator nor a trusted worker can run the engines."
        ]
    );
    assert!(
        view.by_contributor
            .iter()
            .all(|part| part.residual.is_some())
    );
    assert_eq!(standing(&world, "liar"), Trust::Untrusted);
    world.assert_agrees_with_ledger();
}
