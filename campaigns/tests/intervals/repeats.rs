//! Whole campaigns whose games repeat. Each different game's result is drawn once.

use evobook_book_store::MemoryStore;
use evobook_campaigns::{
    Campaign, CampaignId, Received, Spec, Unit, UnitKind, Witness,
    kinds::{
        Kind, KindResults, Plan,
        matches::{self, Duel, Match},
        prove::{Prove, Trial},
    },
    parts::{BUILT_IN_COUNT, Inputs},
    stats::{Model, Sprt, Verdict},
};
use evobook_game::{
    Ending, GameRecord, Hash, Limit, Move, Outcome, Ply, Rng, Verdict as GameVerdict,
    job::{Engine, EngineId, Side, TaskResult},
};

use crate::{Tally, game, runs, score_of};

fn side() -> Side {
    let engine = Engine::new(EngineId::Builtin("any".into()));
    Side::new("any", engine, Limit::Nodes(1))
}

fn duel(games: Option<u64>, sprt: Option<Sprt>) -> Plan {
    Plan::Match(Match {
        players: vec![side(); 2],
        games,
        sprt,
        ..Match::default()
    })
}

/// Plays a plan to its end. `line` numbers the game that a job gives, and `luck` fixes each such game's result.
fn run(
    plan: &Plan,
    is_strict: bool,
    elo: f64,
    luck: u64,
    mut line: impl FnMut(u64) -> u16,
) -> KindResults {
    let spec = Spec {
        is_strict,
        ..Spec::new(plan.clone(), 1)
    };
    let inputs = Inputs::default();
    let mut campaign = Campaign::new(CampaignId(1), "author".into(), spec, 0, 0);
    let task = campaign
        .task(0, &inputs, &MemoryStore::default(), None)
        .unwrap();
    let mut index = 0;
    while !campaign.is_complete(plan.jobs(&inputs)) {
        let mut records = Vec::new();
        for played in task.games() {
            let line = line(index);
            let key = 2 * u64::from(line) + u64::from(played.white_is_subject);
            let outcome = match game(score_of(elo), &mut Rng::stream(luck, key)) {
                1 => Outcome::Draw,
                half_points => Outcome::won_by(played.subject() ^ (half_points == 0)),
            };
            records.push(GameRecord {
                plies: vec![Ply {
                    played: Move(line),
                    score: None,
                    depth: 0,
                    millis: 0,
                }],
                verdict: GameVerdict {
                    outcome,
                    ending: Ending::Resignation,
                },
                transcript: None,
                clock_percent: None,
                nodes: Vec::new(),
            });
        }
        campaign.accept(&Received {
            cpu: "",
            entry: index,
            contributor: "ann",
            witness: Witness::Trusted,
            unit: Unit {
                campaign: campaign.id,
                kind: UnitKind::Main,
                index,
            },
            task: &task,
            result: &TaskResult::Games(records),
        });
        index += 1;
    }
    campaign.results(&inputs)
}

fn duel_of(results: KindResults) -> (Duel, Option<Verdict>) {
    match results {
        KindResults::Match(matches::MatchOrTest::Match(results)) => (results.duel.unwrap(), None),
        KindResults::Match(matches::MatchOrTest::Test(test)) => (test.duel, Some(test.verdict)),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_match_that_goes_round_its_openings() {
    let plan = duel(Some(200), None);
    for openings in [25, 70] {
        let mut plain = Tally::default();
        let mut ours = Tally::default();
        for luck in 0..runs(150).into() {
            let line = |index| (index % openings) as u16;
            let (duel, _) = duel_of(run(&plan, true, 30.0, luck, line));
            plain.add_estimate(30.0, &duel.pentanomial.estimate());
            ours.add_estimate(30.0, &duel.estimate);
        }
        println!("200 games from {openings} openings: {ours}; plainly {plain}");
        ours.assert_holds();
    }
}

#[test]
fn a_test_that_goes_round_its_openings() {
    let sprt = Sprt {
        elo1: 40.0,
        model: Model::Logistic,
        ..Sprt::default()
    };
    let plan = duel(None, Some(sprt));
    let false_passes = |is_strict| {
        let line = |index| (index % 50) as u16;
        let verdict = |luck| duel_of(run(&plan, is_strict, 0.0, luck, line)).1;
        let passes = (0..runs(100)).filter(|&luck| verdict(luck.into()) == Some(Verdict::Pass));
        passes.count() as f64 / f64::from(runs(100))
    };
    let ours = false_passes(true);
    let plain = false_passes(false);
    println!("False passes from 50 openings: {ours}; plainly {plain}");
    assert!(ours <= 0.05 && plain > 0.1);
}

#[test]
fn a_book_that_plays_some_games_again_and_again() {
    let plan = Plan::Prove(Prove {
        book: "main".into(),
        pinned: Hash::of(b""),
        games: 200,
        trials: vec![Trial {
            player: side(),
            opponent: side(),
            held_out: false,
        }],
    });
    let mut ours = Tally::default();
    let mut rng = Rng::new(6);
    for luck in 0..runs(150).into() {
        // Half of the book's games follow one of five lines.
        let line = |index: u64| {
            if index.is_multiple_of(2) && rng.below(2) == 0 {
                rng.below(5) as u16
            } else {
                5 + index as u16
            }
        };
        let KindResults::Prove(results) = run(&plan, true, 0.0, luck, line) else {
            panic!()
        };
        ours.add(0.0, results.results[0].elo, results.results[0].elo95);
    }
    println!("A book's gain: {ours}");
    ours.assert_holds();
}

#[test]
fn the_built_in_openings_come_again_with_varied_searches() {
    let spec = Spec::new(duel(None, Some(Sprt::default())), 1);
    let campaign = Campaign::new(CampaignId(1), "author".into(), spec, 0, 0);
    let varies = |round| {
        campaign
            .task(round, &Inputs::default(), &MemoryStore::default(), None)
            .unwrap()
            .games()[0]
            .vary
    };
    assert!(!varies(BUILT_IN_COUNT - 1) && varies(BUILT_IN_COUNT));
}
