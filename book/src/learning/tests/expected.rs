//! Expected is what a move will score, and the weights follow it.

use evobook_game::Rng;

use super::*;
use crate::learning::{
    expected::{Known, estimate},
    fitted::{
        AGAINST_THE_NAMED, AGAINST_THE_USUAL, MOVE_DEVIATION, POSITION_DEVIATION, SHORT_GAMES,
    },
};

fn favourite_that_loses(rule: Rule) -> Fixture {
    let mut book = Fixture::new(rule);
    book.answer("", &[("e4", 60), ("d4", 15)]);
    assert!(book.row("e4").weight > 0.8);
    for _ in 0..40 {
        book.play("e4 e5 Nf3", Outcome::Black);
        book.play("d4 d5 c4", Outcome::Draw);
    }
    book
}

#[test]
fn the_best_searched_move_loses_its_weight_when_it_keeps_losing() {
    let mut book = favourite_that_loses(Rule::default());
    let loser = book.row("e4");
    assert_eq!(
        (loser.cluster.black, loser.search),
        (40, Some(Score::Cp(60)))
    );
    assert!(book.row("d4").weight > 0.9);
}

#[test]
fn with_no_weight_on_results_it_keeps_it() {
    let mut book = favourite_that_loses(Rule {
        result_weight: 0.0,
        ..Rule::default()
    });
    assert!(book.row("e4").weight > 0.8);
}

/// After 1.e4 the engines see White ahead for 80 plies, and yet he loses. After 1.d4 all is level, and ends in a draw.
fn late_losses(against: Vec<Side>) -> Fixture {
    let mut book = Fixture::new(Rule::default());
    book.writer.train(Training {
        against,
        ..training(1_000, Rule::default())
    });
    book.answer("", &[("e4", 20), ("d4", 20)]);
    for _ in 0..50 {
        for (text, centipawns, outcome) in [("e4", 200, Outcome::Black), ("d4", 0, Outcome::Draw)] {
            let mut record = book.fresh_record(text, outcome);
            let last = record.plies[record.plies.len() - 1];
            record.plies.resize(80, last);
            let signs = [-1, 1].into_iter().cycle();
            for (ply, sign) in record.plies.iter_mut().skip(1).zip(signs) {
                ply.score = Some(Score::Cp(sign * centipawns));
            }
            book.replay(&record);
        }
    }
    book
}

#[test]
fn a_late_loss_is_luck_against_the_usual_opponents_and_a_lesson_against_a_named_one() {
    assert!(late_losses(Vec::new()).row("e4").weight > 0.8);
    let rival = Side::new("rival", engine("rival"), Limit::Nodes(1_000));
    assert_eq!(late_losses(vec![rival]).row("d4").weight, 1.0);
}

#[test]
fn short_games_move_the_weights_and_add_to_no_count() {
    let mut book = Fixture::new(Rule::default());
    book.answer("e4 e5", &[("Nf3", 30), ("Bc4", 30)]);
    assert!(book.row("e4 e5 Nf3").weight > 0.9);
    for _ in 0..16 {
        book.play_short("e4 e5 Nf3", -30);
        book.play_short("e4 e5 Bc4", 90);
    }
    let winner = book.row("e4 e5 Bc4");
    assert!(winner.weight > 0.9, "{winner:?}");
    assert_eq!(
        (winner.wdl().games(), book.writer.summary().games()),
        (0, 0)
    );
}

#[test]
fn a_move_gains_nothing_for_having_been_played() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 0), ("d4", 0)]);
    let before = book.row("d4").weight;
    for outcome in [Outcome::White, Outcome::Black].repeat(500) {
        book.play("e4 e5", outcome);
    }
    assert!((book.row("d4").weight - before).abs() < 0.01);
}

#[test]
fn what_an_opponent_did_with_a_move_says_nothing_of_it_as_the_books() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4 e5", 30)]);
    book.answer("e4", &[("e5", -30), ("c5", -30)]);
    let before = book.row("e4 e5");
    for _ in 0..200 {
        book.play("e4 e5 Nf3", Outcome::White);
    }
    let after = book.row("e4 e5");
    assert_eq!(
        (after.cluster.white, after.expected),
        (200, before.expected)
    );
}

#[test]
fn a_game_that_is_played_again_counts_but_is_no_new_evidence() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30), ("d4", 30)]);
    let loss = book.fresh_record("e4 e5 Nf3", Outcome::Black);
    book.replay(&loss);
    let once = book.row("e4");
    for _ in 0..199 {
        book.replay(&loss);
    }
    let often = book.row("e4");
    assert_eq!((often.cluster.black, often.expected), (200, once.expected));
}

#[test]
fn the_games_of_a_match_move_the_weights() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30), ("d4", 30)]);
    assert!(book.row("e4").weight > 0.5);
    for _ in 0..100 {
        for (text, outcome) in [("e4", Outcome::Black), ("d4", Outcome::White)] {
            let record = book.fresh_record(text, outcome);
            let game = game(Opening::default());
            book.writer.learn().match_game(1, &game, &record).unwrap();
        }
    }
    assert_eq!(book.row("d4").weight, 1.0);
}

#[test]
fn transpositions_share_a_position() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("d4", 20), ("c4", 20)]);
    book.answer("d4 Nf6", &[("c4", 20)]);
    book.answer("c4 Nf6", &[("d4", 20)]);
    book.play("d4 Nf6 c4 e6 Nc3", Outcome::White);
    book.play("c4 Nf6 d4 e6 Nc3", Outcome::Draw);
    let reply = book.row("d4 Nf6 c4 e6").cluster;
    assert_eq!((reply.white, reply.draws), (1, 1));
}

#[test]
fn a_game_counts_once_in_a_circle_and_up_to_the_first_move_out_of_book() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("Nf3", 20)]);
    book.answer("Nf3 Nf6", &[("Ng1", 20)]);
    book.play("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6", Outcome::White);
    assert_eq!(book.row("Nf3").cluster.games(), 1);
    book.play("Nf3 d5 d4 Nf6", Outcome::White);
    assert_eq!(book.row("Nf3 d5 d4").cluster.games(), 1);
    assert_eq!(book.table("Nf3 d5 d4"), []);
}

#[test]
fn a_new_limit_keeps_the_counts_and_sets_their_evidence_aside() {
    let mut book = favourite_that_loses(Rule::default());
    book.writer.train(training(2_000, Rule::default()));
    book.play("d4 d5 c4", Outcome::Draw);
    let after = book.row("e4");
    assert_eq!(after.cluster.black, 40);
    assert!(after.weight > 0.8);
}

#[test]
fn against_an_opponent_who_always_wins_the_book_still_plays_a_move() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 30)]);
    for _ in 0..100 {
        book.play("e4 e5 Nf3", Outcome::Black);
    }
    assert_eq!(book.row("e4").weight, 1.0);
}

#[test]
fn no_sound_move_outweighs_one_with_a_higher_expected() {
    const MOVES: [&str; 6] = ["e4", "d4", "c4", "Nf3", "g3", "a3"];
    for seed in 0..40 {
        let mut rng = Rng::new(seed);
        let mut book = Fixture::new(Rule::default());
        let mut lines = MOVES.map(|text| (text, rng.below(80) as i16));
        lines.sort_by_key(|&(_, centipawns)| -centipawns);
        book.answer("", &lines);
        for _ in 0..rng.below(200) {
            let text = MOVES[rng.below(6) as usize];
            match rng.below(3) {
                0 => book.play(text, Outcome::White),
                1 => book.play(text, Outcome::Black),
                _ => book.play_short(text, rng.below(200) as i16 - 80),
            }
        }
        let mut table = book.table("");
        table.retain(|row| !row.is_unsound());
        table.sort_by(|one, other| {
            one.expected
                .unwrap()
                .mean
                .total_cmp(&other.expected.unwrap().mean)
        });
        assert!(
            table.is_sorted_by(|lower, higher| lower.weight <= higher.weight),
            "{table:#?}"
        );
        assert!((table.iter().map(|row| row.weight).sum::<f64>() - 1.0).abs() < 1e-9);
    }
}

/// The true scores and the games are drawn as the constants say, so this tests the arithmetic and not the constants.
#[test]
fn the_interval_holds_where_the_model_does() {
    let mut rng = Rng::new(3);
    let mut normal = |deviation: f64| deviation * rng.normal() as f64 / 65_536.0;
    let mut held = 0;
    let mut all = 0;
    for case in 0..4_000_usize {
        let of_whole_games = [AGAINST_THE_USUAL, AGAINST_THE_NAMED][case / 2_000].noise;
        let level = normal(POSITION_DEVIATION);
        let bias = normal(SHORT_GAMES.lasting);
        let mut truths = Vec::new();
        let mut moves = Vec::new();
        for place in 0..1 + case % 4 {
            let truth = 0.5 + level + normal(MOVE_DEVIATION);
            let short: f64 = [0.0, 6.0, 48.0][(case / 4 + place) % 3];
            let whole: f64 = [0.0, 10.0, 100.0, 3_000.0][(case / 12 + place) % 4];
            let short_noise =
                normal(SHORT_GAMES.lasting) + normal(SHORT_GAMES.of_a_game) / short.max(1.0).sqrt();
            let whole_noise = normal(of_whole_games.lasting)
                + normal(of_whole_games.of_a_game) / whole.max(1.0).sqrt();
            truths.push(truth);
            moves.push(Known {
                prior: 0.5,
                games: [
                    (short, truth + bias + short_noise),
                    (whole, truth + whole_noise),
                    (0.0, 0.0),
                ],
            });
        }
        let estimates = estimate(&moves, POSITION_DEVIATION, of_whole_games, 1.0);
        for (found, truth) in estimates.iter().zip(truths) {
            held += u32::from((found.expected.low..=found.expected.high).contains(&truth));
            all += 1;
        }
    }
    let share = f64::from(held) / f64::from(all);
    assert!((0.94..0.96).contains(&share), "{share}");
}

#[test]
fn a_move_gains_by_the_answers_that_follow_it_and_by_none_of_the_other_sides() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("a3", 0), ("h3", 0)]);
    let lead = |book: &mut Fixture| {
        book.row("a3").expected.unwrap().mean - book.row("h3").expected.unwrap().mean
    };
    let at_first = lead(&mut book);
    book.answer("a3", &[("e5", 0)]);
    assert_eq!(lead(&mut book), at_first);
    for reply in ["e5", "d5", "c5"] {
        book.answer(&format!("a3 {reply}"), &[("e3", 0)]);
    }
    // A second search of a position adds no answer.
    book.answer("a3 c5", &[("e3", 0)]);
    let gained = lead(&mut book) - at_first;
    let by_three_answers = fitted::PREPARATION_WORTH * 4.0_f64.ln();
    assert!((gained - by_three_answers).abs() < 1e-9, "{gained}");
}

#[test]
fn to_study_a_line_is_not_to_choose_it() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("a3", 0), ("h3", 0)]);
    let before = book.row("a3").expected;
    for reply in ["e5", "d5", "c5"] {
        let (search, lines) = search(&format!("a3 {reply}"), &[("e3", 0)], 10_000);
        let mut lessons = book.writer.learn().below(&line("a3"));
        lessons.search(&search, Purpose::Answer, &lines).unwrap();
    }
    assert_eq!(book.row("a3").expected, before);
}

#[test]
fn a_name_does_not_outweigh_a_better_search_and_a_mate_leaves_no_doubt() {
    const SCHOLARS: &str = "e4 e5 Qh5 Nc6 Bc4";
    let mut book = Fixture::new(Rule::default());
    book.answer(SCHOLARS, &[("g6", 21), ("Nh6", 0), ("Nf6", -20_000)]);
    assert_eq!(book.row(&format!("{SCHOLARS} g6")).weight, 1.0);
    let mated = book.row(&format!("{SCHOLARS} Nf6")).expected.unwrap();
    assert!(mated.high < 0.001, "{mated:?}");
}

#[test]
fn where_nothing_is_searched_lopsided_results_are_believed() {
    let mut book = Fixture::new(Rule::default());
    let free_queen = "e4 e6 Nf3 Qh4 Nxh4";
    for _ in 0..40 {
        let record = book.fresh_record(free_queen, Outcome::White);
        let game = game(Opening::default());
        book.writer.learn().match_game(1, &game, &record).unwrap();
    }
    let row = book.row(free_queen);
    let expected = row.expected.unwrap();
    assert!(expected.mean > 0.7 && expected.high > 0.9, "{expected:?}");
    assert_eq!(row.reason, Some(Reason::OnlyPlayed));
}

#[test]
fn a_runner_up_says_that_it_is_one_and_short_games_are_counted() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4", 40), ("d4", 20)]);
    book.play_short("d4", 20);
    let row = book.row("d4");
    assert!(matches!(row.reason, Some(Reason::RunnerUp(_))), "{row:?}");
    assert_eq!((row.short_games, book.row("e4").short_games), (1, 0));
    assert_eq!(
        Reason::Close(0.0004).to_string(),
        "It is level with the best."
    );
}
