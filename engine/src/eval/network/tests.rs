use std::io::Write;

use evobook_game::Rng;

use super::*;
use crate::board::Board;
use crate::board::tests::random_positions;
use crate::eval::cues_of;

/// Its weights span all 16 bits, so every kind of overflow happens.
fn wild_network() -> Arc<Network> {
    let mut rng = Rng::new(7);
    let rows = (0..2 * ROWS).map(|_| {
        Row(std::array::from_fn(|_| {
            rng.next_u64() as i16 >> rng.below(12)
        }))
    });
    Arc::new(Network {
        rows: rows.collect(),
    })
}

#[test]
fn a_kernel_is_there_exactly_when_the_processor_has_its_instructions() {
    for name in ["scalar", "popcnt", "avx2", "avx512", "neon"] {
        let processor_has_it = match name {
            #[cfg(target_arch = "x86_64")]
            "avx2" => is_x86_feature_detected!("avx2"),
            #[cfg(target_arch = "x86_64")]
            "avx512" => is_x86_feature_detected!("avx512bw"),
            "neon" => cfg!(target_arch = "aarch64"),
            _ => matches!(name, "scalar" | "popcnt"),
        };
        assert_eq!(Kernel::named(name).is_some(), processor_has_it, "{name}");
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
fn every_kernel_updates_to_what_a_fresh_scalar_one_gives() {
    for network in [Network::embedded(), wild_network()] {
        let start = |kernel| Accumulators::new(network.clone(), kernel);
        let mut running: Vec<_> = ["scalar", "avx2", "avx512"]
            .into_iter()
            .filter_map(Kernel::named)
            .map(start)
            .collect();
        random_positions(30, |board, _| {
            let fresh = start(Kernel::named("scalar").unwrap()).evaluate(board, &cues_of(board));
            for accumulators in &mut running {
                assert_eq!(
                    accumulators.evaluate(board, &cues_of(board)),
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
    let mut accumulators = Accumulators::new(wild_network(), Kernel::chosen());
    let [original, other_colour, other_wing, other_turn] = [
        "6k1/q4p2/4p1p1/3pP2p/3P1Q1P/6P1/1K3P2/8 w",
        "8/1k3p2/6p1/3p1q1p/3Pp2P/4P1P1/Q4P2/6K1 b",
        "1k6/2p4q/1p1p4/p2Pp3/P1Q1P3/1P6/2P3K1/8 w",
        "6k1/q4p2/4p1p1/3pP2p/3P1Q1P/6P1/1K3P2/8 b",
    ]
    .map(|fen| Board::from_fen(fen).unwrap())
    .map(|board| accumulators.evaluate(&board, &cues_of(&board)));
    assert_eq!([other_colour, other_wing], [original; 2]);
    assert_ne!(other_turn, original);
}

#[test]
fn a_file_is_read_whole_or_refused() {
    let bytes = wild_network().to_bytes();
    assert_eq!(Network::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    let one_tile = bytes.len() - TILE_BYTES;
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

#[test]
fn the_embedded_network_is_at_most_2_mb() {
    assert!(Network::embedded().to_bytes().len() <= 2_000_000);
}
