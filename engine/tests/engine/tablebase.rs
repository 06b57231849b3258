//! Syzygy tables, judged by shakmaty-syzygy's own probes on shakmaty's board.

use evobook_engine::{Engine, Score};
use evobook_game::Rng;
use shakmaty::{CastlingMode, Chess, Position as _};
use shakmaty_syzygy::{Tablebase, Wdl};

use crate::suites::data;
use crate::support::chess;
use crate::{nodes, position, referee, search};

fn with_tables() -> (Engine, Tablebase<Chess>) {
    let mut engine = Engine::new();
    let mut tables = Tablebase::new();
    engine
        .set_option("SyzygyPath", data("syzygy").to_str().unwrap())
        .unwrap();
    tables.add_directory(data("syzygy")).unwrap();
    (engine, tables)
}

#[test]
#[ignore = "reads ../shared"]
fn hard_endings_are_won_against_the_best_defence_with_hardly_any_search() {
    let (mut engine, tables) = with_tables();
    for fen in [
        "8/8/8/4k3/8/8/8/KBN5 w - - 0 1",
        "8/8/8/4k3/4r3/8/8/KQ6 w - - 0 1",
        "8/8/8/3k4/8/8/8/KBB5 w - - 40 90",
        "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1",
    ] {
        for budget in [1, 2000] {
            let mut ours = position(fen, "");
            let mut game = chess(fen);
            while !game.is_game_over() && game.halfmoves() < 100 {
                let mv = if game.turn().is_white() {
                    search(&mut engine, &ours, &nodes(budget))
                        .lines
                        .remove(0)
                        .moves
                        .remove(0)
                } else {
                    tables
                        .best_move(&game)
                        .unwrap()
                        .unwrap()
                        .0
                        .to_uci(CastlingMode::Standard)
                        .to_string()
                };
                referee(&mut game, &mv);
                ours.play(&mv).unwrap();
            }
            assert!(
                game.is_checkmate() && game.turn().is_black(),
                "{fen} at {budget} nodes"
            );
        }
    }
}

#[test]
#[ignore = "reads ../shared"]
fn the_score_and_the_move_keep_the_tables_result() {
    let (mut engine, tables) = with_tables();
    let mut rng = Rng::new(5);
    let mut seen = std::collections::HashSet::new();
    for start in [
        "8/2p5/8/4k3/8/8/1P6/2K5 w",
        "8/5r2/8/4k3/8/8/1P6/2K5 b",
        "8/5n2/8/4k3/8/8/1R6/2K5 w",
    ]
    .repeat(30)
    {
        let mut game = chess(start);
        for _ in 0..rng.below(12) {
            let moves = game.legal_moves();
            if let Some(&mv) = moves.get(rng.below(moves.len() as u64) as usize) {
                game.play_unchecked(mv);
            }
        }
        let fen = evobook_game::notation::fen(&game);
        let Some(line) = search(&mut engine, &position(&fen, ""), &nodes(300))
            .lines
            .pop()
        else {
            continue;
        };
        let before = tables.probe_wdl_after_zeroing(&game).unwrap();
        let (Score::Centipawns(score) | Score::Mate(score)) = line.score;
        assert_eq!(score.signum(), before.signum(), "{fen}");
        referee(&mut game, &line.moves[0]);
        assert_eq!(
            -tables.probe_wdl_after_zeroing(&game).unwrap(),
            before,
            "{fen}"
        );
        seen.insert(before);
    }
    assert_eq!(seen, [Wdl::Loss, Wdl::Draw, Wdl::Win].into());
}

#[test]
#[ignore = "reads ../shared"]
fn the_search_sees_a_capture_into_a_won_ending() {
    let five_men = position("7k/8/8/3p4/8/2N5/8/KB6 w - - 0 1", "");
    let score = |engine: &mut Engine| search(engine, &five_men, &nodes(2000)).lines[0].score;
    assert!(matches!(
        score(&mut with_tables().0),
        Score::Centipawns(19_900..=20_000)
    ));
    assert!(matches!(
        score(&mut Engine::new()),
        Score::Centipawns(..2000)
    ));
}

#[test]
#[ignore = "reads ../shared"]
fn a_damaged_table_is_as_good_as_none() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["KRvK.rtbw", "KRvK.rtbz"] {
        let length = std::fs::metadata(data("syzygy").join(name)).unwrap().len();
        std::fs::write(folder.path().join(name), vec![7; length as usize]).unwrap();
    }
    let mut engine = Engine::new();
    let rook = position("8/8/8/4k3/8/8/8/KR6 w - - 0 1", "");
    engine
        .set_option("SyzygyPath", folder.path().to_str().unwrap())
        .unwrap();
    assert_eq!(
        search(&mut engine, &rook, &nodes(3000)),
        search(&mut Engine::new(), &rook, &nodes(3000))
    );
}

#[test]
#[ignore = "reads ../shared"]
fn a_truncated_table_or_an_empty_folder_leaves_the_rest_in_use() {
    let [empty, cut] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::fs::write(cut.path().join("KQRvKR.rtbw"), [0; 100]).unwrap();
    let folders = std::env::join_paths([empty.path(), cut.path(), &data("syzygy")]).unwrap();
    let mut engine = Engine::new();
    let rook = position("8/8/8/4k3/8/8/8/KR6 w - - 0 1", "");
    engine
        .set_option("SyzygyPath", folders.to_str().unwrap())
        .unwrap();
    assert!(matches!(
        search(&mut engine, &rook, &nodes(100)).lines[0].score,
        Score::Centipawns(19_000..)
    ));
}
