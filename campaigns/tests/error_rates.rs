use evobook_book_store::MemoryStore;
use evobook_campaigns::{
    Campaign, CampaignId, Received, Spec, Unit, UnitKind, Witness,
    kinds::matches::Match,
    parts::Inputs,
    stats::{Model, Sprt, Verdict},
};
use evobook_game::{
    Ending, GameRecord, Limit, Move, Outcome, Ply, Rng, Verdict as GameVerdict,
    job::{Engine, EngineId, Side, Task, TaskResult},
};

/// Enough to know a rate to within 0.3 points.
const RUNS: u64 = 6_000;
const IN_FLIGHT: u64 = 60;
const ELO1: f64 = 60.0;

/// One test of an engine that is `elo` stronger. Its lost pairs come back at once and the others
/// much later, which would fail nearly every test that counted pairs as they arrive.
fn run(elo: f64, rng: &mut Rng) -> Verdict {
    let sprt = Sprt {
        elo0: 0.0,
        elo1: ELO1,
        alpha: 0.05,
        beta: 0.05,
        model: Model::Logistic,
    };
    let side = Side::new(
        "any",
        Engine::new(EngineId::Builtin("any".into())),
        Limit::Nodes(1),
    );
    let plan = Match {
        players: vec![side; 2],
        sprt: Some(sprt),
        ..Match::default()
    };
    let mut campaign = Campaign::new(CampaignId(1), "author".into(), Spec::new(plan, 1), 0, 0);
    let task = campaign
        .task(0, &Inputs::default(), &MemoryStore::default(), None)
        .unwrap();
    let Task::Games(games) = &task else {
        unreachable!()
    };
    let win = 1.0 / (1.0 + 10f64.powf(-elo / 400.0)) - 0.2;
    let mut flying = std::collections::BTreeMap::new();
    let mut entry = 0;
    for index in 0.. {
        let outcomes = games.iter().map(|game| match rng.fraction() {
            draw if draw < 0.4 => Outcome::Draw,
            other => Outcome::won_by(game.subject() ^ (other >= 0.4 + win)),
        });
        let outcomes: Vec<Outcome> = outcomes.collect();
        let points: u8 = outcomes
            .iter()
            .zip(games)
            .map(|(outcome, game)| outcome.half_points(game.subject()))
            .sum();
        flying.insert(
            (
                index
                    + if points < 2 {
                        0
                    } else {
                        IN_FLIGHT / 2 + rng.below(IN_FLIGHT)
                    },
                index,
            ),
            outcomes,
        );
        while let Some(first) = flying.first_entry().filter(|first| first.key().0 <= index) {
            let ((_, index), outcomes) = first.remove_entry();
            // Games that repeat are no new evidence, so each pair has a move of its own.
            let ply = Ply::from_book(Move(index as u16));
            let record = |outcome| GameRecord {
                plies: vec![ply],
                verdict: GameVerdict {
                    outcome,
                    ending: Ending::Resignation,
                },
                transcript: None,
                clock_percent: None,
                nodes: Vec::new(),
            };
            let unit = Unit {
                campaign: campaign.id,
                kind: UnitKind::Main,
                index,
            };
            let task = &task;
            let result = &TaskResult::Games(outcomes.into_iter().map(record).collect());
            entry += 1;
            campaign.accept(&Received {
                cpu: "",
                entry,
                contributor: "ann",
                witness: Witness::Trusted,
                unit,
                task,
                result,
            });
        }
        if campaign.is_complete(None) {
            break;
        }
    }
    campaign.view(&Inputs::default()).verdict().unwrap()
}

#[test]
#[ignore = "takes half a minute"]
fn a_test_errs_no_more_often_than_alpha_and_beta_when_pairs_finish_out_of_order() {
    let mut rng = Rng::new(1);
    let mut rate =
        |elo, wrong| (0..RUNS).filter(|_| run(elo, &mut rng) == wrong).count() as f64 / RUNS as f64;
    let false_passes = rate(0.0, Verdict::Pass);
    let false_failures = rate(ELO1, Verdict::Fail);
    println!("false passes {false_passes}, false failures {false_failures}, in {RUNS} tests each");
    assert!((0.01..=0.05).contains(&false_passes) && (0.01..=0.05).contains(&false_failures));
}
