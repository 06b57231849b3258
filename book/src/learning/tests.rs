use std::sync::Arc;

use evobook_book_store::{Batch, MemoryStore, Store};
use evobook_game::{
    Adjudication, Ending, GameRecord, Limit, Move, Opening, Outcome, Ply, PositionKey, Score,
    Verdict,
    job::{Engine, EngineId, Game, Line, Side},
    notation::parse_moves,
};
use shakmaty::Chess;

use super::*;
use crate::{BookMove, BookView, Summary, Training};

struct Fixture {
    store: Arc<dyn Store>,
    learner: BookWriter,
}

fn training(nodes: u64, rule: Rule) -> Training {
    Training {
        engine: Engine::new(EngineId::Builtin("test".into())),
        limit: Limit::Nodes(nodes),
        rule,
        against: vec![],
    }
}

fn line(text: &str) -> Opening {
    Opening::default().extended(
        parse_moves(&Chess::default(), text)
            .unwrap()
            .into_iter()
            .map(Move::from),
    )
}

impl Fixture {
    fn new(rule: Rule) -> Fixture {
        let store: Arc<dyn Store> = Arc::new(MemoryStore::default());
        let mut learner = BookWriter::new(
            store.clone(),
            Summary::new(Default::default(), "main", 1),
            Replayed::No,
        );
        learner.train(training(1_000, rule));
        Fixture { store, learner }
    }

    /// Makes the last move of `text` a candidate.
    fn propose(&mut self, text: &str, centipawns: i16) {
        let mut opening = line(text);
        let found = Line {
            moves: opening.moves.pop().into_iter().collect(),
            score: Some(Score::Cp(centipawns)),
            depth: 5,
        };
        self.learner
            .learn_search(&opening, &Purpose::Propose(vec![]), &[found])
            .unwrap();
    }

    /// The learner is White. The engines' scores soon show how the game will end.
    fn play(&mut self, text: &str, outcome: Outcome) -> Vec<SearchRequest> {
        let Training { engine, limit, .. } = training(1_000, Rule::default());
        let white = Side {
            name: "any".into(),
            engine,
            limit,
            book: None,
            opener: None,
        };
        let (opening, adjudication) = (Opening::default(), Adjudication::TRAINING);
        let game = Game {
            seed: 0,
            opening,
            black: white.clone(),
            white,
            white_is_subject: true,
            vary: false,
            unscaled_clocks: false,
            counts_nodes: false,
            adjudication,
        };
        let plies = line(text).moves.into_iter().map(Ply::from_book).collect();
        let record = GameRecord {
            plies,
            verdict: Verdict {
                outcome,
                ending: Ending::Resignation,
            },
            transcript: None,
            clock_percent: None,
            nodes: Vec::new(),
        };
        self.learner.learn_game(1, &game, &record).unwrap()
    }

    fn end_generation(&mut self) {
        let mut batch = Batch::default();
        self.learner.end_generation(&mut batch).unwrap();
        self.store.commit(batch).unwrap();
    }

    fn slice(&self) -> evobook_game::slice::Slice {
        let (mut slice, mut next) = (
            evobook_game::slice::Slice::default(),
            self.learner.summary().slice,
        );
        while let Some(hash) = next {
            let layer =
                evobook_game::slice::Layer::from_bytes(&self.store.blob(hash).unwrap().unwrap())
                    .unwrap();
            next = layer.below();
            slice.0.push(layer.into());
        }
        slice
    }

    /// What the stored book says of the last move of `text`.
    fn query(&mut self, text: &str) -> Option<BookMove> {
        self.end_generation();
        let mut opening = line(text);
        let played = opening.moves.pop();
        let summary = Summary::load(&*self.store, "main").unwrap().unwrap();
        assert!(summary.matches_its_positions(&*self.store).unwrap());
        let moves = BookView::of(&*self.store, &summary)
            .moves(&opening.position().unwrap())
            .unwrap();
        moves.into_iter().find(|found| Some(found.played) == played)
    }
}

fn favourite_that_loses(rule: Rule) -> Fixture {
    let mut book = Fixture::new(rule);
    book.propose("e4", 60);
    book.propose("d4", 10);
    assert!(book.query("e4").unwrap().weight > 0.9);
    for _ in 0..40 {
        book.play("e4 e5 Nf3", Outcome::Black);
        book.play("d4 d5 c4", Outcome::Draw);
    }
    book
}

#[test]
fn the_best_searched_move_loses_its_weight_when_it_keeps_losing() {
    let mut book = favourite_that_loses(Rule::default());
    let loser = book.query("e4").unwrap();
    assert_eq!(
        (loser.weight, loser.wdl.black, loser.search),
        (0.0, 40, Some(Score::Cp(60)))
    );
    assert_eq!(book.query("d4").unwrap().weight, 1.0);
}

#[test]
fn with_no_weight_on_results_it_keeps_it() {
    let mut book = favourite_that_loses(Rule {
        result_weight: 0.0,
        ..Rule::default()
    });
    assert!(book.query("e4").unwrap().weight > 0.9);
}

#[test]
fn a_search_deep_in_a_line_changes_the_first_move() {
    let mut book = Fixture::new(Rule {
        result_weight: 0.0,
        ..Rule::default()
    });
    book.propose("e4", 30);
    book.propose("d4", 20);
    for _ in 0..100 {
        book.play("e4 e5 Nf3", Outcome::Draw);
        book.play("d4 d5 c4", Outcome::Draw);
    }
    book.propose("e4 e5 Nf3", -200);
    assert!(book.query("d4").unwrap().weight > 0.99);
}

#[test]
fn transpositions_share_a_position() {
    let mut book = Fixture::new(Rule::default());
    for candidate in ["d4", "c4", "d4 Nf6 c4", "c4 Nf6 d4"] {
        book.propose(candidate, 20);
    }
    book.play("d4 Nf6 c4 e6 Nc3", Outcome::White);
    book.play("c4 Nf6 d4 e6 Nc3", Outcome::Draw);
    let reply = book.query("d4 Nf6 c4 e6").unwrap();
    assert_eq!((reply.wdl.white, reply.wdl.draws), (1, 1));
}

#[test]
fn a_cycle_counts_once_and_is_worth_a_draw() {
    let mut book = Fixture::new(Rule {
        result_weight: 0.0,
        ..Rule::default()
    });
    book.propose("Nf3", 200);
    book.propose("Nf3 Nf6 Ng1", 200);
    (0..1_000).for_each(|_| drop(book.play("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6", Outcome::White)));
    let first = book.query("Nf3").unwrap();
    assert_eq!(first.wdl.games(), 1_000);
    assert!((first.value.unwrap() - 0.5).abs() < 0.02, "{first:?}");
}

#[test]
fn a_game_counts_up_to_the_first_move_out_of_book_and_asks_for_a_search_there() {
    let mut book = Fixture::new(Rule {
        cover: 0,
        ..Rule::default()
    });
    book.propose("e4", 30);
    let requests = book.play("e4 c5 Nf3 d6 d4", Outcome::White);
    // At the start it asks for a score for people's other favourite.
    assert_eq!(
        requests
            .iter()
            .map(|request| &request.opening)
            .collect::<Vec<_>>(),
        [&line(""), &line("e4 c5")]
    );
    assert_eq!(requests[0].only, line("d4").moves);
    assert_eq!(book.query("e4 c5 Nf3").unwrap().wdl.games(), 1);
    assert_eq!(book.query("e4 c5 Nf3 d6"), None);
}

#[test]
fn a_new_era_keeps_values_and_counts_but_not_confidence() {
    let mut book = favourite_that_loses(Rule::default());
    let before = book.query("e4").unwrap();
    book.learner.train(training(2_000, Rule::default()));
    book.play("d4 d5 c4", Outcome::Draw);
    let after = book.query("e4").unwrap();
    assert_eq!(after.wdl, before.wdl);
    assert!((after.value.unwrap() - before.value.unwrap()).abs() < 1e-4);
    let root = Node::load(&*book.store, 1, PositionKey::of(&Chess::default()))
        .unwrap()
        .unwrap();
    assert_eq!((root.era, root.games(Mover::Chosen)), (2, 1));
}

#[test]
fn the_slice_follows_the_book_through_many_generations() {
    let mut book = Fixture::new(Rule::default());
    book.propose("e4", 30);
    book.propose("d4 d5 c4", 30);
    for _ in 0..3 * evobook_game::slice::MAX_LAYERS {
        book.play("e4 e5 Nf3", Outcome::White);
        book.end_generation();
    }
    let slice = book.slice();
    assert!(slice.0.len() <= evobook_game::slice::MAX_LAYERS);
    let rows = |text| slice.candidates(PositionKey::of(&line(text).position().unwrap()).short());
    assert_eq!(
        (rows("")[0].candidate, rows("")[0].visits),
        (line("e4").moves[0], 192)
    );
    assert_eq!(rows("d4 d5").len(), 1);
}

#[test]
fn a_move_past_the_risk_gets_no_weight_however_popular() {
    for (risk, has_weight) in [(30, false), (50, true)] {
        let mut book = Fixture::new(Rule {
            risk,
            ..Rule::default()
        });
        book.propose("h3", 40);
        book.propose("e4", 5);
        assert_eq!(book.query("e4").unwrap().weight > 0.0, has_weight);
    }
}

#[test]
fn a_thousand_workers_on_a_new_book_get_distinct_searches_the_likeliest_first() {
    let (book, mut rng) = (Fixture::new(Rule::default()), evobook_game::Rng::new(1));
    let mut given: Vec<SearchRequest> = Vec::new();
    for _ in 0..10 {
        let is_new = |id| given.iter().all(|request| request.id != id);
        let plan = book
            .learner
            .plan_searches(&Opening::default(), 256, &mut rng, &is_new)
            .unwrap();
        given.extend(plan);
    }
    let distinct: std::collections::HashSet<_> = given
        .iter()
        .map(|request| {
            (
                PositionKey::of(&request.opening.position().unwrap()),
                request.purpose == Purpose::Cover,
                &request.only,
            )
        })
        .collect();
    assert!(given.len() >= 1_000, "{}", given.len());
    assert_eq!(
        (distinct.len(), &given[0].opening),
        (given.len(), &Opening::default())
    );
    let place = |text| {
        given
            .iter()
            .position(|request| request.opening == line(text))
            .unwrap()
    };
    assert!(place("e4") < place("e4 c5") && place("e4 c5") < place("b3"));
}

/// Only 1. c4 wins, by a margin that no search shows. The learner's moves come from the slice, as a worker's do.
#[test]
fn games_find_the_sound_move_that_an_opponent_cannot_meet() {
    let (mut book, mut rng) = (Fixture::new(Rule::default()), evobook_game::Rng::new(7));
    let firsts = [
        ("e4", 30),
        ("d4", 28),
        ("Nf3", 25),
        ("c4", 12),
        ("g3", 10),
        ("e3", 10),
    ];
    firsts
        .iter()
        .for_each(|&(played, centipawns)| book.propose(played, centipawns));
    for _ in 0..40 {
        book.end_generation();
        let slice = book.slice();
        for _ in 0..20 {
            let chosen = slice
                .choose(PositionKey::of(&Chess::default()), &mut rng, |_| true)
                .unwrap();
            let (played, _) = firsts
                .iter()
                .find(|(played, _)| line(played).moves == [chosen])
                .unwrap();
            let wins = rng.fraction() < if *played == "c4" { 0.85 } else { 0.5 };
            book.play(played, if wins { Outcome::White } else { Outcome::Black });
        }
    }
    assert!(book.query("c4").unwrap().weight > 0.5);
}

#[test]
fn against_an_opponent_who_always_wins_the_book_keeps_its_best_move() {
    let mut book = Fixture::new(Rule::default());
    book.propose("e4", 30);
    (0..100).for_each(|_| drop(book.play("e4 e5 Nf3", Outcome::Black)));
    assert_eq!(book.query("e4").unwrap().weight, 1.0);
    book.propose("a3", 10);
    (0..20).for_each(|_| drop(book.play("a3 e5 e4", Outcome::Black)));
    assert!(book.query("e4").unwrap().weight > 0.9);
}
