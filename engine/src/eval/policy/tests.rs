use super::*;
use crate::board::tests::random_positions;
use crate::cpu::Portable;

/// The board's quiet moves in UCI notation with their rarities, the likeliest first.
fn ranked(board: &Board) -> Vec<(i32, String)> {
    let cpu = Portable::new();
    let mut moves = ArrayVec::new();
    board.generate::<false, true>(cpu, &mut moves);
    let rarities = Policy::embedded().rarities(cpu, board, moves.iter().copied());
    let names = moves.iter().map(|mv| mv.to_uci(false));
    let mut ranked: Vec<_> = rarities.into_iter().zip(names).collect();
    ranked.sort();
    ranked
}

#[test]
fn the_chances_of_the_moves_add_up_to_one() {
    random_positions(14, |board, _| {
        let ranked = ranked(board);
        if board.in_check() || ranked.is_empty() {
            return;
        }
        let chance =
            |(rarity, _): &(i32, String)| (-f64::from(*rarity) / f64::from(HALVING)).exp2();
        let total: f64 = ranked.iter().map(chance).sum();
        assert!((total - 1.0).abs() < 0.07, "{}: {total}", board.to_fen());
    });
}

#[test]
fn colour_does_not_matter() {
    let rarities = |fen| -> Vec<i32> {
        let ranked = ranked(&Board::from_fen(fen).unwrap());
        ranked.into_iter().map(|(rarity, _)| rarity).collect()
    };
    assert_eq!(
        rarities("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"),
        rarities("r3k2r/pppbbppp/2n2q1P/1P2p3/3pn3/BN2PNP1/P1PPQPB1/R3K2R b KQkq - 0 1")
    );
}

#[test]
fn the_embedded_network_knows_the_plain_moves() {
    for (fen, best) in [
        // A knight forks the king and the rook.
        ("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w - - 0 1", "d5c7"),
        // A rook mates on the back rank.
        ("6k1/r4ppp/8/8/8/8/5PPP/4R1K1 w - - 0 1", "e1e8"),
        // A bishop has one square left.
        (
            "r1bqkbnr/2pp1ppp/p1n5/1p2p3/B3P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 5",
            "a4b3",
        ),
    ] {
        assert_eq!(ranked(&Board::from_fen(fen).unwrap())[0].1, best, "{fen}");
    }
}
