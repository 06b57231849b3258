use super::weights::*;
use super::*;
use crate::board::Squares;
use crate::board::tests::random_positions;
use crate::cpu::Portable;

/// How often each weight applies: White's count less Black's.
impl Tally for [i32; COUNT] {
    fn add(&mut self, color: Color, index: usize, count: i32) {
        self[index] += if color == Color::White { count } else { -count };
    }
}

fn features(board: &Board) -> [i32; COUNT] {
    let mut counts = [0; COUNT];
    for color in [Color::White, Color::Black] {
        for role in Role::ALL {
            for square in Squares(board.pieces(color, role)) {
                counts.add(color, MATERIAL + role as usize, 1);
                counts.add(color, piece_square(role, square.relative(color)), 1);
            }
        }
    }
    let passed = pawns::tally(board, &mut counts);
    pieces::tally(Portable::new(), board, passed, &mut counts);
    counts
}

#[test]
fn the_evaluation_is_weights_times_features() {
    let mut cache = PawnCache::new();
    random_positions(70, |board, _| {
        let terms = WEIGHTS.iter().zip(features(board)).map(|(weight, count)| weight.times(count));
        assert_eq!(
            evaluate(Portable::new(), board, &mut cache),
            taper(board, terms.fold(Pair::ZERO, Pair::plus))
        );
    });
}

#[test]
fn colour_does_not_matter() {
    let mut cache = PawnCache::new();
    random_positions(70, |board, _| {
        let swap_case = |c: char| if c.is_ascii_alphabetic() { (c as u8 ^ 32) as char } else { c };
        let fen = board.to_fen();
        let ranks: Vec<_> = fen.split(' ').next().unwrap().rsplit('/').collect();
        let men: String = ranks.join("/").chars().map(swap_case).collect();
        let mirror =
            Board::from_fen(&format!("{men} {}", if board.turn == Color::White { 'b' } else { 'w' }))
                .unwrap();
        assert_eq!(
            evaluate(Portable::new(), board, &mut cache),
            evaluate(Portable::new(), &mirror, &mut cache),
            "{fen}"
        );
    });
}

#[test]
fn terms_apply_where_they_should() {
    for (fen, index, count) in [
        ("4k3/8/8/8/8/2P5/2P5/4K3 w", DOUBLED_PAWN, 1),
        ("4k3/8/8/8/8/8/P1PP4/4K3 w", ISOLATED_PAWN, 1),
        ("4k3/8/8/1p6/3P4/2P5/8/4K3 w", BACKWARD_PAWN, 1),
        ("4k3/8/8/8/3P4/2P5/8/4K3 w", PROTECTED_PAWN + 3, 1),
        ("4k3/1p6/8/P2P4/8/8/8/4K3 w", PASSED_PAWN + 4, 1),
        ("8/8/8/P3k3/8/8/8/4K3 w", PASSER_UNSTOPPABLE, 1),
        ("8/8/8/P3k3/8/8/8/4K3 b", PASSER_UNSTOPPABLE, 0),
        ("4k3/8/8/3N4/4P3/8/8/4K3 w", OUTPOST, 1),
        ("4k3/2p5/8/3N4/4P3/8/8/4K3 w", OUTPOST, 0),
        ("2b1kb2/8/8/8/8/8/8/4K3 w", BISHOP_PAIR, -1),
        ("4k3/p7/8/8/8/8/7P/RR2K2R w", ROOK_OPEN_FILE, 1),
        ("4k3/p7/8/8/8/8/7P/RR2K2R w", ROOK_HALF_OPEN_FILE, 1),
        ("4k3/8/8/8/8/8/6B1/4K3 w", BISHOP_OPEN_DIAGONAL, 1),
        ("6k1/8/8/8/8/8/5PPP/6K1 w", KING_SHELTER + 1, 3),
    ] {
        assert_eq!(features(&Board::from_fen(fen).unwrap())[index], count, "{fen}");
    }
}

#[test]
fn endings_that_cannot_be_won_are_nearly_level() {
    for fen in ["4k3/8/8/8/8/8/8/1N2K1N1 w", "k7/8/8/P7/8/8/8/2B1K3 w", "4k3/8/8/8/8/8/8/1R2K1b1 w"] {
        let value = evaluate(Portable::new(), &Board::from_fen(fen).unwrap(), &mut PawnCache::new());
        assert!(value.abs() < 80, "{fen}: {value}");
    }
}
