//! Which jobs a book asks for, and what it hands its workers.

use std::collections::HashSet;

use evobook_game::{PositionKey, Rng, slice::MAX_LAYERS};

use super::*;

fn plan(book: &Fixture, count: usize) -> Vec<Request> {
    let mut rng = Rng::new(1);
    let plan = book
        .writer
        .plan(&Opening::default(), Demand::usual(count), &mut rng, &|_| {
            true
        });
    plan.unwrap()
}

#[test]
fn a_thousand_workers_on_a_new_book_get_distinct_searches_the_likeliest_first() {
    let book = Fixture::new(Rule::default());
    let mut rng = Rng::new(1);
    let mut given: Vec<Request> = Vec::new();
    for _ in 0..10 {
        let is_new = |id| given.iter().all(|request| request.id != id);
        let plan = book
            .writer
            .plan(&Opening::default(), Demand::usual(256), &mut rng, &is_new);
        given.extend(plan.unwrap());
    }
    let mut distinct = HashSet::new();
    for request in &given {
        let key = PositionKey::of(&request.opening.position().unwrap());
        distinct.insert((key, request.purpose == Purpose::Replies, &request.only));
    }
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

#[test]
fn short_games_go_where_a_choice_is_open() {
    for (result_weight, expected) in [(0.5, vec![line("d4"), line("e4")]), (0.0, vec![])] {
        let mut book = Fixture::new(Rule {
            result_weight,
            ..Rule::default()
        });
        book.answer("", &[("e4", 30), ("d4", 28), ("g4", -90)]);
        book.answer("e4 c5", &[("Nf3", 30)]);
        let mut tried = Vec::new();
        for request in plan(&book, 500) {
            if request.purpose == Purpose::ShortGames {
                tried.push(request.opening);
            }
        }
        tried.sort_by(|one, other| one.moves.cmp(&other.moves));
        assert_eq!(tried, expected);
    }
}

#[test]
fn a_shallow_score_that_overturns_a_main_line_is_searched_again() {
    const RARE: &str = "e4 a5";
    let mut book = Fixture::new(Rule::default());
    book.take(
        search("", &[("e4 e5", 30), ("d4 d5", 25)], 600_000),
        Purpose::Answer,
    );
    let asks_for_it = |book: &Fixture| {
        let mut requests = plan(book, 100).into_iter();
        requests.any(|request| request.opening == line(RARE) && request.factor > 10)
    };
    book.answer(RARE, &[("d4", 60)]);
    assert!(!asks_for_it(&book));
    book.answer(RARE, &[("d4", -200)]);
    assert!(book.row("e4").is_unsound());
    assert!(asks_for_it(&book));
}

#[test]
fn a_new_engine_renews_the_scores_that_are_met_most_first() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30)]);
    book.answer("e4 c5", &[("Nf3", 30)]);
    book.writer.train(Training {
        engine: engine("newer"),
        ..training(1_000, Rule::default())
    });
    let requests = plan(&book, 100);
    assert_eq!(
        (&requests[0].opening, requests[0].only.len()),
        (&line(""), 0)
    );
    assert!(
        requests
            .iter()
            .any(|request| request.opening == line("e4 c5"))
    );
}

#[test]
fn the_slice_follows_the_book_through_many_generations() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30)]);
    book.answer("d4 d5", &[("c4", 30)]);
    for _ in 0..3 * MAX_LAYERS {
        book.play("e4 e5 Nf3", Outcome::White);
        book.end_generation();
    }
    let slice = book.slice();
    assert!(slice.0.len() <= MAX_LAYERS);
    let rows = |text| slice.candidates(PositionKey::of(&line(text).position().unwrap()).short());
    assert_eq!(
        (rows("")[0].candidate, rows("")[0].visits),
        (line("e4").moves[0], 192)
    );
    assert_eq!(rows("d4 d5").len(), 1);
}

/// Only 1. c4 wins, by a margin that no search shows. The learner's moves come from the slice, as a worker's do.
#[test]
fn games_find_the_sound_move_that_an_opponent_cannot_meet() {
    let firsts = [
        ("e4", 30),
        ("d4", 28),
        ("Nf3", 25),
        ("c4", 12),
        ("g3", 10),
        ("e3", 10),
    ];
    for seed in 0..5 {
        let mut book = Fixture::new(Rule::default());
        let mut rng = Rng::new(seed);
        book.answer("", &firsts);
        for _ in 0..25 {
            book.end_generation();
            let slice = book.slice();
            for _ in 0..20 {
                let start = PositionKey::of(&Chess::default());
                let chosen = slice.choose(start, &mut rng, |_| true).unwrap();
                let mut texts = firsts.iter().map(|&(text, _)| text);
                let played = texts.find(|text| line(text).moves == [chosen]).unwrap();
                let wins = rng.fraction() < if played == "c4" { 0.85 } else { 0.5 };
                book.play(played, if wins { Outcome::White } else { Outcome::Black });
            }
        }
        assert!(
            book.row("c4").weight > 0.5,
            "seed {seed}: {:#?}",
            book.table("")
        );
    }
}

#[test]
fn short_games_begin_with_the_replies_that_people_play() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30), ("d4", 28)]);
    let mut requests = plan(&book, 500).into_iter();
    let request = requests
        .find(|request| request.purpose == Purpose::ShortGames && request.opening == line("e4"))
        .unwrap();
    let training = training(1_000, Rule::default());
    let mut openings = Vec::new();
    for seed in 0..100 {
        let Task::Games(games) = request.task(&training, None, &mut Rng::new(seed)) else {
            panic!("short games are games");
        };
        assert!(games.iter().all(|game| game.white_is_subject));
        openings.extend(games.into_iter().map(|game| game.opening));
    }
    let share = |text| {
        let same = openings.iter().filter(|&opening| *opening == line(text));
        same.count() as f64 / openings.len() as f64
    };
    assert!(share("e4 c5") > 0.2 && share("e4 e5") > 0.15 && share("e4 e6") > 0.05);
    assert!(share("e4 a5") < 0.01);
}

#[test]
fn a_reply_that_amateurs_favour_is_foreseen() {
    let book = Fixture::new(Rule::default());
    let key = PositionKey::of(&line("e4 e5").position().unwrap());
    let early_queen = line("e4 e5 Qh5").moves[2];
    let share = |moves: Vec<(Move, f64)>| {
        let all: f64 = moves.iter().map(|(_, amount)| amount).sum();
        let found = moves.iter().find(|(played, _)| *played == early_queen);
        found.map_or(0.0, |(_, amount)| amount / all)
    };
    let among_masters = share(crate::people::masters(key).collect());
    let foreseen = share(likeliest_replies(
        book.writer.summary(),
        &Node::default(),
        &Practice::of(key, &[]),
    ));
    assert!(among_masters < 0.002, "{among_masters}");
    assert!(foreseen > 0.006, "{foreseen}");
}

#[test]
fn more_effort_gives_the_same_first_searches_a_greater_limit() {
    let book = Fixture::new(Rule::default());
    let first_at = |effort| {
        let demand = Demand { jobs: 1, effort };
        let start = Opening::default();
        let plan = book
            .writer
            .plan(&start, demand, &mut Rng::new(1), &|_| true);
        plan.unwrap().remove(0)
    };
    let usual = first_at(1);
    let deeper = first_at(8);
    assert_eq!((deeper.id, deeper.factor), (usual.id, 8 * usual.factor));
}

#[test]
fn a_book_with_a_named_opponent_expects_their_replies_and_not_the_other_opponents() {
    let mut book = Fixture::new(Rule::default());
    let rival = Side::new("rival", engine("another"), Limit::Nodes(1_000));
    book.writer.train(Training {
        against: vec![rival.clone()],
        ..training(1_000, Rule::default())
    });
    book.answer("", &[("e4", 30)]);
    let against_the_rival = Game {
        black: rival,
        ..game(Opening::default())
    };
    for _ in 0..20 {
        book.play("e4 e5", Outcome::Draw);
        book.play_short("e4", 0);
        let record = book.fresh_record("e4 d5", Outcome::Draw);
        let mut lessons = book.writer.learn();
        lessons
            .training_game(1, &against_the_rival, &record)
            .unwrap();
    }
    book.end_generation();

    let summary = book.writer.summary();
    let key = PositionKey::of(&line("e4").position().unwrap());
    let node = Node::load(&*book.store, summary.edition, key).unwrap();
    let evidence = node.games.evidence(summary.era);
    let met = evidence.filter(|(_, evidence)| evidence.met > 0);
    let met = Vec::from_iter(met.map(|(played, evidence)| (played.to_string(), evidence.met)));
    assert_eq!(met, [("d7d5".to_owned(), 20)]);
}
