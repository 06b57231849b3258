//! Random games, checked move by move against shakmaty.

use std::collections::HashMap;

use shakmaty::fen::Fen;
use shakmaty::zobrist::Zobrist128;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _};

use super::*;
use crate::cpu::{Path, Portable, dispatch};

const STARTS: [&str; 7] = [
    START_FEN,
    "r3k2r/pppq1ppp/8/3pp3/3PP3/8/PPPQ1PPP/R3K2R w KQkq - 0 1",
    "rk4rq/pppppppp/8/8/8/8/PPPPPPPP/RK4RQ w GAga - 0 1",
    "1r3kr1/8/8/8/8/8/8/1R3KR1 w GBgb - 0 1",
    "nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/NRKBBQRN w KQkq - 0 1",
    "6b1/2p1p1p1/8/KP1P1P1r/R1p1p2k/8/1P1P1P2/1B6 w - - 0 1",
    "1n2k1n1/P1P4P/8/8/8/8/p1p4p/1N2K1N1 b - - 0 1",
];

/// Calls `check` with each position of some seeded random games, as we and as shakmaty reached it.
pub fn random_positions(games: u64, mut check: impl FnMut(&Board, &Chess)) {
    for (game, fen) in (0..games).zip(STARTS.iter().cycle()) {
        let mut board = Board::from_fen(fen).unwrap();
        let mut oracle: Chess = fen
            .parse::<Fen>()
            .unwrap()
            .into_position(CastlingMode::Chess960)
            .unwrap();
        for ply in 0..200 {
            check(&board, &oracle);
            let moves = board.legal_moves(Portable::new());
            let Some(pick) = (zobrist::mix(game << 16 | ply) as usize).checked_rem(moves.len())
            else {
                break;
            };
            let uci: shakmaty::uci::UciMove = moves[pick].to_uci(true).parse().unwrap();
            oracle.play_unchecked(uci.to_move(&oracle).unwrap());
            board.play(Portable::new(), moves[pick]);
        }
    }
}

fn sorted(moves: impl Iterator<Item = String>) -> Vec<String> {
    let mut moves: Vec<_> = moves.collect();
    moves.sort();
    moves
}

#[test]
fn moves_match_shakmaty_on_every_path() {
    let paths: Vec<_> = Path::NAMES.into_iter().filter_map(Path::named).collect();
    random_positions(280, |board, oracle| {
        let expected = |wanted: fn(&shakmaty::Move) -> bool| {
            sorted(
                oracle
                    .legal_moves()
                    .into_iter()
                    .filter(wanted)
                    .map(|mv| mv.to_uci(CastlingMode::Chess960).to_string()),
            )
        };
        let noisy = expected(|mv| mv.is_capture() || mv.is_promotion());
        let quiet = expected(|mv| !mv.is_capture() && !mv.is_promotion());
        for &path in &paths {
            let (mut ours, mut total) = (arrayvec::ArrayVec::<Move, MAX_MOVES>::new(), 0u64);
            dispatch!(path, cpu => board.generate::<true, false>(cpu, &mut ours));
            assert!(ours.iter().all(|&mv| board.is_noisy(mv)));
            assert_eq!(
                sorted(ours.drain(..).map(|mv| mv.to_uci(true))),
                noisy,
                "{}",
                board.to_fen()
            );
            dispatch!(path, cpu => board.generate::<false, true>(cpu, &mut ours));
            assert!(ours.iter().all(|&mv| !board.is_noisy(mv)));
            assert_eq!(
                sorted(ours.drain(..).map(|mv| mv.to_uci(true))),
                quiet,
                "{}",
                board.to_fen()
            );
            dispatch!(path, cpu => board.generate::<true, true>(cpu, &mut total));
            assert_eq!(total as usize, noisy.len() + quiet.len());
        }
        assert_eq!(board.in_check(), oracle.is_check());
        assert_eq!(
            board.is_dead(),
            oracle.is_insufficient_material(),
            "{}",
            board.to_fen()
        );
    });
}

#[test]
fn keys_are_equal_exactly_when_shakmatys_are() {
    let mut ours = HashMap::new();
    let mut theirs = HashMap::new();
    let mut positions = 0;
    random_positions(700, |board, oracle| {
        let key = oracle.zobrist_hash::<Zobrist128>(EnPassantMode::Legal).0;
        assert_eq!(*ours.entry(key).or_insert(board.key), board.key);
        assert_eq!(*theirs.entry(board.key).or_insert(key), key);
        positions += 1;
    });
    assert!(
        positions > ours.len() + 1000,
        "too few positions came twice to prove anything"
    );
}

#[test]
fn a_board_reached_by_moves_equals_one_read_from_fen() {
    random_positions(140, |board, oracle| {
        for fen in [
            Fen::from_position(oracle, EnPassantMode::Always).to_string(),
            board.to_fen(),
        ] {
            assert_eq!(
                Board {
                    reversible: board.reversible,
                    ..Board::from_fen(&fen).unwrap()
                },
                *board,
                "{fen}"
            );
        }
    });
}

#[test]
fn exactly_the_generated_moves_are_legal() {
    random_positions(14, |board, _| {
        let cpu = Portable::new();
        let legal = board.legal_moves(cpu);
        let accepted = (0..=u16::MAX)
            .map(Move)
            .filter(|&mv| board.is_legal(cpu, mv));
        if board.key % 8 == 0 || board.en_passant.is_some() || board.pinned != 0 && board.in_check()
        {
            assert_eq!(
                accepted.inspect(|mv| assert!(legal.contains(mv))).count(),
                legal.len()
            );
        } else {
            let plain = (0..1 << 12).map(Move);
            for mv in plain {
                assert_eq!(
                    board.is_legal(cpu, mv),
                    legal.contains(&mv),
                    "{}",
                    board.to_fen()
                )
            }
        }
    });
}

#[test]
fn exchanges_have_their_worked_out_values() {
    for (fen, uci, value) in [
        ("4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5", 100),
        ("4k3/8/4p3/3p4/8/8/8/3RK3 w - -", "d1d5", -400),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - -", "d2d5", 100),
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - -", "d2d5", -400),
        ("8/8/4k3/3p4/8/8/3R4/3RK3 w - -", "d2d5", 100),
        ("3qk3/8/8/3n4/2P5/4N3/8/4K3 w - -", "e3d5", 320),
        ("4k3/8/4p3/8/8/4N3/8/4K3 w - -", "e3d5", -320),
        ("7r/P7/4k3/8/8/8/8/4K3 w - -", "a7a8q", -100),
    ] {
        let position = crate::Position::from_fen(fen).unwrap();
        let reaches = |gain| {
            position.board().exchange_reaches(
                Portable::new(),
                position.parse_move(uci).unwrap(),
                gain,
            )
        };
        assert!(reaches(value) && !reaches(value + 1), "{fen} {uci}");
    }
}

#[test]
fn a_bad_fen_is_refused_with_its_cause() {
    for (fen, cause) in [
        ("", "8 ranks"),
        ("4k3/8/8/8/8/8/8/4K4 w - -", "8 ranks"),
        ("4k3/8/8/8/8/8/8/4K2X w - -", "letters"),
        ("8/8/8/8/8/8/8/4K3 w - -", "one king"),
        ("4k2P/8/8/8/8/8/8/4K3 w - -", "last rank"),
        ("4k3/8/8/8/8/8/8/4K3", "w or b"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - -", "in check"),
        ("4k3/8/8/8/8/8/8/4K3 w 0 1", "castling"),
        ("4k3/8/8/8/8/8/8/4K1RR w GH -", "one wing"),
        ("4k3/8/8/8/8/8/8/4K3 w - e9", "en passant"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -3 1", "counters"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1 e1e2", "\"moves\""),
        ("k7/8/8/8/8/NNNNNNNN/NNNNNNNN/K7 w - -", "16 men"),
    ] {
        let message = Board::from_fen(fen).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(fen),
            "{message}"
        );
    }
}

#[test]
fn the_halfmove_clock_is_read_however_it_is_written() {
    for rest in [
        "37 61",
        "37",
        "hmvc 37; fmvn 61;",
        "bm Rd7+; hmvc 37;",
        "37 61 ;D1 22",
        " 37\t61\r\n",
    ] {
        let board =
            Board::from_fen(&format!("\u{feff}8/5k2/8/8/3R4/8/2K5/8 w - - {rest}")).unwrap();
        assert_eq!(board.halfmoves, 37, "{rest}");
    }
}
