//! What the library promises about a search.

use std::sync::atomic::AtomicBool;

use evobook_engine::{Engine, Limits, Position, Score, SearchResult};
use shakmaty::Position as _;

use crate::support::chess;
use crate::{START, nodes, position, referee, search};

const MIDDLEGAME: &str = "2r2rk1/1p1q1pp1/p3pn1p/3n4/3P4/1BN2Q1P/PP3PP1/3RR1K1 w - - 2 20";

/// Self-play until the rules end it, with every line checked by shakmaty. Also says whether it ended in mate.
fn play_out(
    engine: &mut Engine,
    fen: &str,
    budget: u64,
    plies: usize,
) -> (Vec<SearchResult>, bool) {
    let mut ours = position(fen, "");
    let mut game = chess(fen);
    let mut results = Vec::new();
    engine.new_game();
    while !game.is_game_over() && game.halfmoves() < 100 && results.len() < plies {
        let result = search(engine, &ours, &nodes(budget));
        let line = &result.lines[0].moves;
        let mut future = game.clone();
        for mv in line.iter() {
            referee(&mut future, mv);
        }
        referee(&mut game, &line[0]);
        ours.play(&line[0]).unwrap();
        results.push(result);
    }
    (results, game.is_checkmate())
}

fn rank(score: Score) -> i32 {
    match score {
        Score::Centipawns(value) => value,
        Score::Mate(moves) => moves.signum() * 100_000 - moves,
    }
}

#[test]
fn a_game_depends_on_its_seed_and_on_no_earlier_game() {
    let game = |engine: &mut Engine, seed: &str| {
        engine.set_option("Hash", "1").unwrap();
        engine.set_option("seed", seed).unwrap();
        play_out(engine, START, 1000, 120).0
    };
    let mut used = Engine::new();
    let other = game(&mut used, "18446744073709551615");
    let again = game(&mut used, "7");
    assert_eq!(again, game(&mut Engine::new(), "7"));
    let moves = |game: &[SearchResult]| {
        game.iter()
            .map(|result| result.lines[0].moves[0].clone())
            .collect::<Vec<_>>()
    };
    assert_ne!(moves(&again), moves(&other));
}

#[test]
fn any_budget_is_kept_and_gives_every_line_in_order() {
    let crowded = "q2k2q1/2nqn2b/1n1P1n1b/2rnr2Q/1NQ1QN1Q/3Q3B/2RQR2B/Q2K2Q1 w - - 0 1";
    for (fen, legal) in [
        (START, 20),
        (MIDDLEGAME, chess(MIDDLEGAME).legal_moves().len()),
        (crowded, 60),
    ] {
        for budget in [0, 1, 2, 15, 100, 1000, 1025, 4000] {
            for lines in [1, 3, legal] {
                let mut limits = nodes(budget);
                limits.multipv = Some(lines);
                let mut engine = Engine::new();
                engine.set_option("Hash", "1").unwrap();
                let result = search(&mut engine, &position(fen, ""), &limits);
                assert_eq!(result.nodes, budget);
                assert!(
                    result.lines.is_sorted_by_key(|line| -rank(line.score)),
                    "{result:?}"
                );
                let firsts: std::collections::HashSet<_> =
                    result.lines.iter().map(|line| &line.moves[0]).collect();
                assert_eq!(firsts.len(), lines);
                for mv in firsts.iter() {
                    let _ = position(fen, mv);
                }
                if budget >= 1000 && fen != crowded {
                    assert!(
                        result
                            .lines
                            .iter()
                            .all(|line| line.depth > 0 && line.depth == result.lines[0].depth)
                    );
                }
            }
        }
    }
}

#[test]
fn a_search_stopped_before_it_starts_still_moves() {
    let result = Engine::new().search(
        &Position::start(),
        &Limits::default(),
        &AtomicBool::new(true),
    );
    referee(&mut chess(START), &result.lines[0].moves[0]);
}

#[test]
fn mates_with_queen_and_with_rook_even_at_a_thousand_nodes() {
    let mut engine = Engine::new();
    for fen in [
        "8/8/8/4k3/8/8/8/KQ6 w - - 0 1",
        "7q/8/8/8/3K4/8/8/7k w - - 0 1",
        "8/8/8/4k3/8/8/8/KR6 w - - 0 1",
        "8/8/2k5/8/8/8/8/R6K b - - 0 1",
        "k6r/8/8/8/4K3/8/8/8 w - - 0 1",
    ] {
        for budget in [1000, 20_000] {
            assert!(
                play_out(&mut engine, fen, budget, 100).1,
                "{fen} at {budget} nodes"
            );
        }
    }
}

#[test]
fn mate_distances_count_moves_for_either_side() {
    let ladder = "8/7k/R7/8/8/8/8/1R2K3 w - - 0 1";
    let score =
        |moves| search(&mut Engine::new(), &position(ladder, moves), &nodes(20_000)).lines[0].score;
    assert_eq!(
        [score(""), score("b1b7"), score("b1b7 h7g8")],
        [Score::Mate(2), Score::Mate(-1), Score::Mate(1)]
    );
    assert!(
        search(
            &mut Engine::new(),
            &position(ladder, "b1b7 h7g8 a6a8"),
            &nodes(100)
        )
        .lines
        .is_empty()
    );
}

#[test]
fn pruning_hides_no_short_mate_by_sacrifice() {
    for fen in [
        "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1",
        "2kr4/pp1n4/2p5/8/5B2/5Q2/4B3/6K1 w - - 0 1",
    ] {
        let result = search(&mut Engine::new(), &position(fen, ""), &nodes(10_000));
        assert_eq!(result.lines[0].score, Score::Mate(2), "{fen}");
    }
}

#[test]
fn the_losing_side_takes_a_third_repetition() {
    let fen = "1n4k1/8/8/8/8/8/PPP5/1KQ3N1 w - - 0 1";
    let best = |moves| {
        search(&mut Engine::new(), &position(fen, moves), &nodes(5000))
            .lines
            .remove(0)
    };
    assert!(rank(best("g1f3 b8c6 f3g1").score) < -500);
    let line = best("g1f3 b8c6 f3g1 c6b8 g1f3 b8c6 f3g1");
    assert_eq!(
        (line.moves[0].as_str(), line.score),
        ("c6b8", Score::Centipawns(0))
    );
}

#[test]
fn the_fifty_move_rule_draws_unless_the_last_move_mates() {
    let score = |fen| search(&mut Engine::new(), &position(fen, ""), &nodes(5000)).lines[0].score;
    assert_eq!(
        score("8/7k/R7/8/8/8/8/1R2K3 w - - 99 90"),
        Score::Centipawns(0)
    );
    assert_eq!(score("6k1/1R6/R7/8/8/8/8/4K3 w - - 99 90"), Score::Mate(1));
}

#[test]
fn castling_is_read_both_ways_and_written_as_the_option_says() {
    let mut engine = Engine::new();
    for (chess960, written) in [("false", "e1g1"), ("true", "e1h1")] {
        for typed in ["e1g1", "e1h1"] {
            engine.set_option("uci_chess960", chess960).unwrap();
            let mut limits = nodes(100);
            limits.searchmoves = vec![typed.to_owned()];
            assert_eq!(
                search(
                    &mut engine,
                    &position("4k3/8/8/8/8/8/8/4K2R w K -", ""),
                    &limits
                )
                .lines[0]
                    .moves[0],
                written
            );
        }
    }
}

#[test]
fn helper_threads_add_nodes_and_leave_a_legal_line() {
    let mut engine = Engine::new();
    engine.set_option("Threads", "3").unwrap();
    // A busy machine may run no helper during a short search, so the searches grow until one has run.
    let has_had_help = (0..10).map(|doublings| 50_000 << doublings).any(|limit| {
        let (results, _) = play_out(&mut engine, MIDDLEGAME, limit, 10);
        assert!(results.iter().all(|result| result.nodes >= limit));
        results.iter().any(|result| result.nodes > limit)
    });
    assert!(has_had_help, "alone, the main thread stops exactly");
}

#[test]
fn a_search_constant_changes_the_search() {
    let mut limits = Limits::default();
    limits.depth = Some(7);
    let mut tuned = Engine::new();
    tuned.set_option("reversefutilitymargin", "300").unwrap();
    let count = |engine: &mut Engine| search(engine, &position(MIDDLEGAME, ""), &limits).nodes;
    assert_ne!(count(&mut tuned), count(&mut Engine::new()));
}

#[test]
fn a_bad_option_or_move_is_named() {
    for (name, value, expected) in [
        ("Hsah", "1", "no option \"Hsah\""),
        (
            "hash",
            "0",
            "Hash cannot be \"0\": it takes a whole number from 1 to",
        ),
        ("Threads", "two", "whole number"),
        ("OwnBook", "maybe", "true or false"),
        ("RazorMargin", "-1", "from 50 to 1000"),
        ("BookFile", ".", "not a file"),
        ("EvalFile", "Cargo.toml", "not a network"),
        ("SyzygyPath", "src", "src holds no .rtbw"),
    ] {
        let message = Engine::new()
            .set_option(name, value)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(
        Position::start()
            .play("e2e5")
            .unwrap_err()
            .to_string()
            .contains("\"e2e5\" is not a legal move")
    );
}
