//! A small campaign of each kind.

use evobook_book_store::Batch;
use evobook_campaigns::{
    kinds::{
        analyse::Analyse,
        prove::{Prove, Trial},
        regression::Regression,
        review::Review,
        selfplay::Selfplay,
        train::Train,
        tune::Tune,
    },
    parts::{PlayedMove, Problem},
    stats::spsa::Parameter,
};
use evobook_game::Move;

use super::*;

pub const BOOK: &str = "ordeal";
const LIMIT: Limit = Limit::Nodes(1_000);
const E4: Move = Move(12 << 6 | 28);

/// The plans to run, each with the number of games that it must end with, where that is known.
pub fn plans(store: &dyn Store) -> Vec<(Plan, Option<u64>)> {
    let played = Some(PlayedMove::once(E4));
    let mut batch = Batch::default();
    let problems = batch.put_blob(
        &serde_json::to_vec(&vec![
            Problem {
                played,
                ..Problem::default()
            };
            6
        ])
        .unwrap(),
    );
    let pinned = batch.put_blob(&[0; 16]);
    store.commit(batch).unwrap();

    let conditions = Conditions {
        adjudication: Adjudication::TRAINING,
        ..Conditions::default()
    };
    let player = side("dev", LIMIT);
    let usual = || conditions.clone();
    let Plan::Evolve(evolve) = evolve(40).plan else {
        unreachable!()
    };
    let parameter = Parameter {
        name: "Margin".into(),
        integer: true,
        start: 50.0,
        min: 0.0,
        max: 100.0,
        c_end: 5.0,
        r_end: 0.002,
    };
    let trials = vec![Trial {
        player: player.clone(),
        opponent: side("base", LIMIT),
        held_out: false,
    }];
    let commits = ["a", "b", "c"].map(|name| side(name, LIMIT)).into();
    let engine = player.engine.clone();
    let train = Train {
        player: player.clone(),
        games: 8,
        conditions: usual(),
        test_limit: LIMIT,
        test_games: 8,
        rounds: Some(2),
        seconds: None,
        epochs: 1,
        rate: evobook_campaigns::kinds::train::USUAL_RATE,
        hidden: None,
    };
    vec![
        (
            Evolve {
                book: BOOK.into(),
                ..evolve
            }
            .into(),
            Some(40),
        ),
        (a_match(20).plan, Some(20)),
        (duel(Some(20), Some(Sprt::default()), LIMIT).plan, None),
        (
            Selfplay {
                player: player.clone(),
                games: 12,
                conditions: usual(),
            }
            .into(),
            Some(12),
        ),
        (
            Tune {
                player,
                parameters: vec![parameter],
                games: 12,
                conditions: usual(),
                test: None,
            }
            .into(),
            Some(12),
        ),
        (
            Regression {
                players: commits,
                games: 12,
                bisects: false,
                conditions: usual(),
            }
            .into(),
            Some(12),
        ),
        (
            Prove {
                book: BOOK.into(),
                pinned,
                games: 4,
                trials,
            }
            .into(),
            Some(8),
        ),
        (
            Analyse {
                engine: engine.clone(),
                limit: LIMIT,
                multipv: 2,
                problems,
            }
            .into(),
            Some(0),
        ),
        (
            Review::new(None, engine, LIMIT, Default::default(), problems).into(),
            Some(0),
        ),
        (train.into(), None),
    ]
}
