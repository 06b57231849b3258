//! Which jobs a book asks for, and what it hands its workers.

use std::collections::HashSet;

use evobook_game::{PositionKey, Rng, slice::MAX_LAYERS};
use shakmaty::Color;

use super::*;
use crate::learning::opponent::{Branch, Opposition, Replies};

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
    let drawn = openings
        .iter()
        .filter(|opening| opening.moves.len() == 2)
        .count();
    // Half of the games are left to the opponent, and more for the replies that nothing foresees.
    assert!((120..=200).contains(&drawn), "{drawn} of 400");
    let share = |text| {
        let same = openings.iter().filter(|&opening| *opening == line(text));
        same.count() as f64 / drawn as f64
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

/// The last move of `text`, as a reply by such an opponent.
fn reply(book: &Fixture, text: &str, opposition: Opposition) -> Branch {
    let mut opening = line(text);
    let played = opening.moves.pop().unwrap();
    let practice = Practice::of(PositionKey::of(&opening.position().unwrap()), &[]);
    let replies = Replies::of(
        book.writer.summary(),
        &Node::default(),
        &practice,
        opposition,
    );
    let mut branches = replies.branches();
    branches.find(|branch| branch.played == played).unwrap()
}

#[test]
fn an_opponent_who_opens_like_an_amateur_is_expected_to_go_on_like_one() {
    let book = Fixture::new(Rule::default());
    let unknown = Opposition::default();
    let amateur = reply(&book, "e4 e5 Qh5", unknown).opposition;
    let master = reply(&book, "e4 e5 Nf3 Nc6 Bb5", unknown).opposition;
    let chances = |text| [master, unknown, amateur].map(|who| reply(&book, text, who).chance);
    let bowdler_attack = chances("e4 c5 Bc4");
    assert!(bowdler_attack.is_sorted(), "{bowdler_attack:?}");
    assert!(bowdler_attack[2] > 2.0 * bowdler_attack[0]);
    let open_sicilian = chances("e4 c5 Nf3");
    assert!(open_sicilian[0] > open_sicilian[2], "{open_sicilian:?}");
}

#[test]
fn a_position_that_is_met_often_gets_a_longer_list_of_replies_and_then_no_more() {
    let mut book = Fixture::new(Rule {
        cover: 2,
        ..Rule::default()
    });
    book.answer("", &[("e4", 30)]);
    let replies = [
        ("c5", -30),
        ("e5", -32),
        ("e6", -35),
        ("c6", -40),
        ("d6", -45),
        ("d5", -50),
    ];
    let width_asked_for = |book: &Fixture| {
        let mut requests = plan(book, 2_000).into_iter();
        let found = requests
            .find(|request| request.purpose == Purpose::Replies && request.opening == line("e4"));
        found.map(|request| request.multipv)
    };
    assert_eq!(width_asked_for(&book), Some(2));
    book.take(search("e4", &replies[..2], 500), Purpose::Replies);
    assert_eq!(width_asked_for(&book), Some(6));
    book.take(search("e4", &replies, 500), Purpose::Replies);
    assert_eq!(width_asked_for(&book), None);
}

#[test]
fn the_lines_of_a_search_by_depth_share_its_effort_as_they_would_its_nodes() {
    let book = Fixture::new(Rule::default());
    let limit_of = |limit, multipv| {
        let request = Request {
            factor: 8,
            multipv,
            ..plan(&book, 1).remove(0)
        };
        let training = Training {
            limit,
            ..training(1, Rule::default())
        };
        request.search(&training).limit
    };
    assert_eq!(limit_of(Limit::Nodes(1_000), 15), Limit::Nodes(8_000));
    assert_eq!(limit_of(Limit::Depth(4), 1), Limit::Depth(7));
    assert_eq!(limit_of(Limit::Depth(4), 15), Limit::Depth(4));
}

#[test]
fn only_the_built_in_engine_spars_with_itself_without_its_network() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30), ("d4", 28)]);
    let mut requests = plan(&book, 500).into_iter();
    let request = requests
        .find(|request| request.purpose == Purpose::ShortGames)
        .unwrap();
    let classical_in_400_games = |engine: Engine| {
        let training = Training {
            engine,
            ..training(1_000, Rule::default())
        };
        let mut classical = 0;
        for seed in 0..100 {
            let mut rng = Rng::new(seed);
            for game in request.task(&training, None, &mut rng).games() {
                assert_eq!(game.white.engine, training.engine);
                classical += u32::from(game.black.engine.option("UseNetwork") == Some("false"));
            }
            // The result of a whole game is between equals, whoever has opened it.
            let whole = training.whole_game(&Opening::default(), Color::White, None, &mut rng);
            assert_eq!(whole.black.engine, training.engine);
        }
        classical
    };
    let classical = classical_in_400_games(engine("test"));
    assert!((260..340).contains(&classical), "{classical}");
    let outside = Engine::new(EngineId::Program(evobook_game::Hash([1; 32])));
    assert_eq!(classical_in_400_games(outside), 0);
}
