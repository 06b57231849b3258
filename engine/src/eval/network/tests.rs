use std::io::Write;

use evobook_game::Rng;

use super::*;
use crate::board::tests::random_positions;
use crate::board::{Board, Piece, Square, Squares};
use crate::cpu::{Cpu, Path, dispatch};
use crate::eval::outline;
use crate::eval::tests::cues_and_details;

/// The network's own output, which is not yet limited.
fn evaluate(path: Path, accumulators: &mut Accumulators, board: &Board) -> i32 {
    let mut reach = [0; 64];
    dispatch!(path, cpu => cpu.run(
        #[inline(always)]
        || {
            let findings = outline(cpu, board, &mut reach);
            accumulators.evaluate(cpu, board, &findings)
        }
    ))
}

/// Its weights span all 16 bits, so every kind of overflow happens.
fn wild_network() -> Arc<Network> {
    let mut rng = Rng::new(7);
    let rows = (0..2 * ROWS).map(|_| {
        Row(std::array::from_fn(|_| {
            rng.next_u64() as i16 >> rng.below(12)
        }))
    });
    let rows = rows.collect();
    let fine_rows =
        (0..2 * FINE_ROWS).map(|_| FineRow(std::array::from_fn(|_| rng.next_u64() as i8)));
    Arc::new(Network::new(rows, fine_rows.collect()))
}

#[test]
fn a_path_is_there_exactly_when_the_processor_has_its_instructions() {
    for name in Path::NAMES {
        let processor_has_it = match name {
            #[cfg(target_arch = "x86_64")]
            "avx2" => is_x86_feature_detected!("avx2"),
            #[cfg(target_arch = "x86_64")]
            "avx512" => is_x86_feature_detected!("avx512bw"),
            #[cfg(target_arch = "x86_64")]
            "popcnt" => is_x86_feature_detected!("popcnt"),
            "neon" => cfg!(target_arch = "aarch64"),
            _ => name == "scalar",
        };
        assert_eq!(Path::named(name).is_some(), processor_has_it, "{name}");
        if !processor_has_it {
            // The test runner would swallow `eprintln!`.
            writeln!(
                std::io::stderr(),
                "skipped: this processor has no {name} path"
            )
            .unwrap();
        }
    }
}

#[test]
fn every_path_updates_to_what_a_fresh_scalar_one_gives() {
    let scalar = Path::named("scalar").unwrap();
    for network in [Network::embedded(), wild_network()] {
        let start = || Accumulators::new(network.clone());
        let paths = Path::NAMES.into_iter().filter_map(Path::named);
        let mut running: Vec<_> = paths.map(|path| (path, start())).collect();
        random_positions(30, |board, _| {
            let fresh = evaluate(scalar, &mut start(), board);
            for (path, accumulators) in &mut running {
                assert_eq!(
                    evaluate(*path, accumulators, board),
                    fresh,
                    "{}",
                    board.to_fen()
                );
            }
        });
    }
}

#[test]
fn colour_and_wing_do_not_matter() {
    let mut accumulators = Accumulators::new(wild_network());
    let [original, other_colour, other_wing, other_turn] = [
        "6k1/q4p2/4p1p1/3pP2p/3P1Q1P/6P1/1K3P2/8 w",
        "8/1k3p2/6p1/3p1q1p/3Pp2P/4P1P1/Q4P2/6K1 b",
        "1k6/2p4q/1p1p4/p2Pp3/P1Q1P3/1P6/2P3K1/8 w",
        "6k1/q4p2/4p1p1/3pP2p/3P1Q1P/6P1/1K3P2/8 b",
    ]
    .map(|fen| Board::from_fen(fen).unwrap())
    .map(|board| evaluate(Path::chosen(), &mut accumulators, &board));
    assert_eq!([other_colour, other_wing], [original; 2]);
    assert_ne!(other_turn, original);
}

/// The same position with the colours exchanged, or with the wings.
fn reflected(board: &Board, exchanges_colours: bool) -> Board {
    let flipped =
        |square: Square| Square::new(square.index() as u8 ^ if exchanges_colours { 56 } else { 7 });
    let men = Squares(board.occupied()).map(|square| {
        let piece = board.piece_on(square).index() as u8 ^ u8::from(exchanges_colours);
        (Piece::from_index(piece), flipped(square))
    });
    let rooks = Squares(board.castling_rooks()).fold(0, |set, rook| set | flipped(rook).bit());
    let turn = if exchanges_colours {
        !board.turn
    } else {
        board.turn
    };
    Board::of_men(men, turn, rooks)
}

#[test]
fn a_reflected_position_has_the_same_fine_rows() {
    let fine_rows = |board: &Board| {
        let structure = |side| {
            let mut rows = Vec::new();
            Structure::new(board, side).gather(|row| rows.push(row));
            rows
        };
        let mut lists = [
            cues_and_details(board).1,
            structure(board.turn),
            structure(!board.turn),
        ];
        for list in &mut lists {
            list.sort_unstable();
            assert!(list.iter().all(|&row| row < FINE_ROWS));
        }
        lists
    };
    random_positions(30, |board, _| {
        for exchanges_colours in [false, true] {
            let reflection = reflected(board, exchanges_colours);
            assert_eq!(
                fine_rows(&reflection),
                fine_rows(board),
                "{}",
                board.to_fen()
            );
        }
    });
}

#[test]
fn a_file_without_fine_rows_is_read_with_zeros_for_them() {
    let network = wild_network();
    let mut earlier = b"EVONNUE1\x02".to_vec();
    earlier.extend(&network.to_bytes()[9..][..2 * 3_153 * 256]);
    let read = Network::from_bytes(&earlier).unwrap();
    let weights = |network: &Network| network.rows.iter().map(|row| row.0).collect::<Vec<_>>();
    assert!(weights(&read) == weights(&network));
    assert_eq!(read.fine_rows.len(), 2 * FINE_ROWS);
    assert!(read.fine_rows.iter().all(|row| row.0 == [0; LANES]));
    assert!(read.to_bytes() == earlier);
}

#[test]
fn a_file_is_read_whole_or_refused() {
    let bytes = wild_network().to_bytes();
    assert_eq!(Network::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    let one_tile = bytes.len() - ROW_BYTES - FINE_BYTES;
    for damaged in [
        &bytes[..0],
        &bytes[..8],
        &bytes[..one_tile],
        &bytes[1..],
        &[&bytes[..], b"\n"].concat(),
    ] {
        assert!(Network::from_bytes(damaged).is_err());
    }
}

/// A published crate may have 10 MB, and the network is most of this one.
#[test]
fn the_embedded_network_is_at_most_3_mb() {
    assert!(Network::embedded().to_bytes().len() <= 3_000_000);
}
