//! Search is the best score that is known below a move.

use evobook_game::{PositionKey, Rng};

use super::*;

const SIBERIAN: &str = "e4 c5 d4 cxd4 c3 dxc3 Nxc3 Nc6 Nf3 e6 Bc4 Qc7 O-O Nf6 Qe2 Ng4";

#[test]
fn a_refutation_reaches_its_parent_with_its_line() {
    let mut book = Fixture::new(Rule::default());
    book.answer(SIBERIAN, &[("h3 Nge5", 20), ("Nb5 Qb8", 0)]);
    assert!(book.row(&format!("{SIBERIAN} h3")).weight > 0.5);

    book.answer(&format!("{SIBERIAN} h3"), &[("Nd4 Nxd4 Qh2#", 380)]);
    let trap = format!("{SIBERIAN} h3");
    assert_eq!(book.search_of(&trap), "-3.80 9... Nd4 10. Nxd4 Qh2#");
    let row = book.row(&trap);
    assert_eq!((row.weight, row.reason), (0.0, Some(Reason::Unsound(380))));
    assert_eq!(book.row(&format!("{SIBERIAN} Nb5")).weight, 1.0);
}

#[test]
fn a_score_goes_up_through_a_transposition_and_from_a_bare_position() {
    let mut book = Fixture::new(Rule::default());
    book.answer("d4 Nf6", &[("c4 e6", 20)]);
    book.answer("c4 Nf6", &[("d4 e6", 20)]);
    let (mut bare, lines) = search("d4 Nf6 c4", &[("g6 Nc3", 70)], 10_000);
    bare.opening = Opening {
        fen: Some(notation::fen(&bare.opening.position().unwrap())),
        ..Opening::default()
    };
    book.take((bare, lines), Purpose::Answer);
    for way in ["d4 Nf6 c4", "c4 Nf6 d4"] {
        assert_eq!(book.search_of(way), "-0.70 2... g6 3. Nc3");
    }
}

#[test]
fn a_deep_search_corrects_the_shallow_ones_along_its_line() {
    let mut book = Fixture::new(Rule::default());
    book.answer(SIBERIAN, &[("h3 Nge5", 20)]);
    book.answer(&format!("{SIBERIAN} h3"), &[("Nge5 Nxe5", -20)]);
    let deep = search(SIBERIAN, &[("Nb5", 0), ("h3 Nd4 Nxd4", -380)], 300_000);
    book.take(deep, Purpose::Answer);
    assert_eq!(
        book.search_of(&format!("{SIBERIAN} h3")),
        "-3.80 9... Nd4 10. Nxd4"
    );
    assert_eq!(book.row(&format!("{SIBERIAN} h3 Nd4")).weight, 1.0);
}

#[test]
fn a_far_shallower_search_below_counts_only_as_a_refutation() {
    let mut book = Fixture::new(Rule::default());
    book.take(search("", &[("e4 e5 Nf3", 30)], 100_000), Purpose::Answer);
    book.take(search("e4 e5", &[("Nf3", 5)], 100), Purpose::Review);
    assert_eq!(book.row("e4").search, Some(Score::Cp(30)));
    book.take(search("e4 e5", &[("Nf3", -200)], 100), Purpose::Review);
    assert_eq!(book.row("e4").search, Some(Score::Cp(-200)));
}

#[test]
fn where_every_played_move_is_unsound_the_best_one_has_the_weight() {
    let mut book = Fixture::new(Rule::default());
    let record = book.fresh_record("e4 f5 exf5 Kf7", Outcome::Black);
    let game = game(Opening::default());
    book.writer.learn().match_game(1, &game, &record).unwrap();
    let lines = [("Nf6", -94), ("Kf7", -282)];
    book.take(search("e4 f5 exf5", &lines, 3_000), Purpose::Review);
    let [better, played] = ["Nf6", "Kf7"].map(|san| book.row(&format!("e4 f5 exf5 {san}")));
    assert_eq!((better.weight, played.weight), (1.0, 0.0));
    assert!(played.expected.unwrap().mean < 0.3);
}

#[test]
fn a_mate_is_one_move_further_from_above() {
    let mut book = Fixture::new(Rule::default());
    book.answer("f3", &[("e5 e4", 50)]);
    book.answer("f3 e5", &[("g4", -50)]);
    let (mating, mut lines) = search("f3 e5 g4", &[("Qh4#", 0)], 10_000);
    lines[0].score = Some(Score::Mate(1));
    book.take((mating, lines), Purpose::Answer);
    assert_eq!(book.row("f3 e5 g4").search, Some(Score::Mate(-1)));
}

#[test]
fn two_engines_never_share_a_table() {
    let mut book = Fixture::new(Rule::default());
    book.answer("", &[("e4 e5", 30), ("e3 e5", 0)]);
    let (mut newer, lines) = search("", &[("d4 d5", 60)], 10_000);
    newer.engine = engine("newer");
    book.take((newer, lines), Purpose::Answer);
    let scores = Vec::from_iter(book.table("").iter().map(|row| row.search));
    assert_eq!(scores, [Some(Score::Cp(60))]);
}

#[test]
fn a_reviews_verdict_outlasts_other_reviews_and_engines() {
    let mut book = Fixture::new(Rule::default());
    let best = search("e4 e5", &[("Nf3", 40)], 30_000);
    let (mut made, lines) = search("e4 e5", &[("Ke2", -90)], 30_000);
    made.only = lines[0].moves.clone();
    book.take((made, lines), Purpose::Review);
    book.take(best, Purpose::Review);
    book.take(search("d4", &[("d5", -20)], 30_000), Purpose::Review);
    book.play("e4 e5 Ke2", Outcome::Black);
    let better = line("e4 e5 Nf3").moves.pop();
    assert_eq!(book.row("e4 e5 Ke2").correction, better);

    book.answer("", &[("e4", 30)]);
    book.play("e4 e5 Ke2", Outcome::Black);
    let (mut newer, lines) = search("e4 e5", &[("Nc3", 10)], 10_000);
    newer.engine = engine("newer");
    book.take((newer, lines), Purpose::Answer);
    assert_eq!(book.row("e4 e5 Ke2").correction, better);
}

#[test]
fn a_move_past_the_risk_gets_no_weight_however_it_scores() {
    for (risk, has_weight) in [(30, false), (50, true)] {
        let mut book = Fixture::new(Rule {
            risk,
            ..Rule::default()
        });
        book.answer("", &[("h3", 40), ("e4", 5)]);
        for _ in 0..50 {
            book.play("e4 e5", Outcome::White);
        }
        assert_eq!(book.row("e4").weight > 0.0, has_weight);
    }
}

/// The pawn moves commute, so the lines transpose all the time and never go in a circle.
#[test]
fn after_any_searches_each_row_agrees_with_the_table_below_it() {
    const MOVES: [[&str; 4]; 2] = [["a3", "c3", "e3", "g3"], ["a6", "c6", "e6", "g6"]];
    let mut compared = 0;
    for seed in 0..20 {
        let mut rng = Rng::new(seed);
        let mut book = Fixture::new(Rule::default());
        let mut searched = Vec::new();
        for _ in 0..60 {
            let mut left = MOVES.map(Vec::from);
            let mut played = Vec::new();
            for ply in 0..7 {
                let own = &mut left[ply % 2];
                played.push(own.swap_remove(rng.below(own.len() as u64) as usize));
            }
            let (before, after) = played.split_at(rng.below(5) as usize);
            let lines = [(&*after.join(" "), rng.below(200) as i16 - 100)];
            let found = search(&before.join(" "), &lines, 10_000 << rng.below(5));
            searched.push(before.join(" "));
            book.take(found, Purpose::Answer);
        }
        book.end_generation();
        let summary = book.writer.summary();
        let node = |at: &Chess| Node::load(&*book.store, summary.edition, PositionKey::of(at));
        for text in searched {
            let position = line(&text).position().unwrap();
            for (played, finding) in node(&position).unwrap().analysis.findings() {
                let mut next = position.clone();
                next.play_unchecked(played.legal_in(&position).unwrap());
                let below = node(&next).unwrap();
                let is_linked = below
                    .parents
                    .contains(&(PositionKey::of(&position), played));
                if let Some((_, best)) = below.analysis.best()
                    && is_linked
                    && below.analysis.is_complete()
                {
                    assert_eq!(finding.score, -best.score, "seed {seed}: {text} {played}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 1_000, "{compared}");
}

#[test]
fn a_likely_reply_that_loses_reads_as_a_blunder_and_is_not_the_main_line() {
    let mut book = Fixture::new(Rule::default());
    book.answer("e4 e5 Nf3", &[("Nc6", 300)]);
    book.answer("e4 e5 Bc4", &[("Nf6", -10)]);
    book.answer("e4 e5 Nc3", &[("Nf6", -20)]);
    book.end_generation();
    let summary = Summary::load(&*book.store, "main").unwrap().unwrap();
    let view = BookView::of(&*book.store, &summary);
    let position = line("e4 e5").position().unwrap();

    let rows = view.moves_or_replies(&position).unwrap();
    assert!(rows.iter().all(|row| row.weight == 0.0));
    let last = rows.last().unwrap();
    assert_eq!(last.played, line("e4 e5 Nf3").moves[2]);
    assert_eq!(last.reason, Some(Reason::Unsound(320)));
    let main_line = view.main_line(&position, 2).unwrap();
    assert_eq!(notation::line(&position, &main_line), "2. Nc3 Nf6");
}
