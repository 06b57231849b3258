use super::network::Network;
use super::*;
use crate::board::tests::random_positions;
use crate::weights::*;

/// The cues and the details of a position, each counted from the first row of its kind.
pub fn cues_and_details(board: &Board) -> (Vec<usize>, Vec<usize>) {
    let (mut cues, mut details) = (Vec::new(), Vec::new());
    list_inputs(Portable::new(), board, |row| {
        match row.checked_sub(network::ROWS) {
            Some(fine_row) => details.push(fine_row),
            None => cues.push(row),
        }
    });
    (cues, details)
}

fn with_network() -> Evaluator {
    Evaluator::new(Some(Accumulators::new(Network::embedded())))
}

#[test]
fn the_hand_written_evaluation_is_weights_times_features() {
    let mut evaluator = Evaluator::new(None);
    random_positions(70, |board, _| {
        let features = features(board);
        let (phase, scale) = proportions(board, &features);
        let blend = |weight: &Pair| {
            weight.middlegame() as f32 * phase + weight.endgame() as f32 * (1.0 - phase)
        };
        let sum: f32 = WEIGHTS
            .iter()
            .zip(features)
            .map(|(weight, count)| blend(weight) * count as f32)
            .sum();
        let expected = if board.turn == Color::White {
            sum * scale
        } else {
            -sum * scale
        };
        let value = evaluator.evaluate(Portable::new(), board);
        let terms = WEIGHTS
            .iter()
            .zip(features)
            .map(|(weight, count)| weight.times(count));
        let tapered = taper(board, terms.fold(Pair::ZERO, Pair::plus));
        let exact = tapered * endgame::scale(board, tapered) / endgame::FULL_SCALE;
        assert_eq!(
            value,
            if board.turn == Color::White {
                exact
            } else {
                -exact
            },
            "{}",
            board.to_fen()
        );
        assert!(
            (value as f32 - expected).abs() < 2.0,
            "{}: {value} and {expected}",
            board.to_fen()
        );
    });
}

/// An evaluator whose network has only zeros, so that it gives the network's base.
fn with_silent_network(header: &[u8], length: usize) -> Evaluator {
    let network = Network::from_bytes(&[header, &vec![0; length]].concat()).unwrap();
    Evaluator::new(Some(Accumulators::new(network.into())))
}

#[test]
fn a_network_of_the_first_format_corrects_all_the_terms() {
    let mut evaluator = with_silent_network(b"EVONNUE1\x01", 3_153 * 256);
    let mut hand_written = Evaluator::new(None);
    random_positions(30, |board, _| {
        assert_eq!(
            evaluator.evaluate(Portable::new(), board),
            hand_written.evaluate(Portable::new(), board),
            "{}",
            board.to_fen()
        );
    });
}

#[test]
fn a_later_network_corrects_material_placement_the_turn_and_simple_endings() {
    let mut evaluator = with_silent_network(b"EVONNUE3\x01", 3_153 * 256 + 16_825 * 128);
    let mut check = |board: &Board| {
        let counts = features(board);
        let mut indexes: Vec<_> = (MATERIAL..=TEMPO).collect();
        indexes.extend([
            PASSER_UNSTOPPABLE,
            BARE_KING_EDGE,
            BARE_KING_DISTANCE,
            BARE_KING_CORNER,
        ]);
        let terms = indexes.iter().map(|&at| WEIGHTS[at].times(counts[at]));
        let value = taper(board, terms.fold(Pair::ZERO, Pair::plus));
        let value = sign(board) * value * endgame::scale(board, value) / endgame::FULL_SCALE;
        assert_eq!(
            evaluator.evaluate(Portable::new(), board),
            value,
            "{}",
            board.to_fen()
        );
    };
    random_positions(30, |board, _| {
        if suits_network(board) {
            check(board);
        }
    });
    check(&Board::from_fen("8/8/8/P3k3/8/8/8/3RK3 w").unwrap());
}

#[test]
fn colour_does_not_matter() {
    let mut evaluator = with_network();
    random_positions(70, |board, _| {
        let swap_case = |c: char| {
            if c.is_ascii_alphabetic() {
                (c as u8 ^ 32) as char
            } else {
                c
            }
        };
        let fen = board.to_fen();
        let ranks: Vec<_> = fen.split(' ').next().unwrap().rsplit('/').collect();
        let men: String = ranks.join("/").chars().map(swap_case).collect();
        let castling = fen.split(' ').nth(2).unwrap();
        let castling: String = castling.chars().map(swap_case).collect();
        let mirror = Board::from_fen(&format!(
            "{men} {} {castling}",
            if board.turn == Color::White { 'b' } else { 'w' }
        ))
        .unwrap();
        assert_eq!(
            evaluator.evaluate(Portable::new(), board),
            evaluator.evaluate(Portable::new(), &mirror),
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
        ("4k3/8/8/3P4/3P4/8/8/4K3 w", PASSED_PAWN + 3, 0),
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
        assert_eq!(
            features(&Board::from_fen(fen).unwrap())[index],
            count,
            "{fen}"
        );
    }
}

#[test]
fn endings_that_cannot_be_won_are_nearly_level() {
    for fen in [
        "4k3/8/8/8/8/8/8/1N2K1N1 w",
        "k7/8/8/P7/8/8/8/2B1K3 w",
        "4k3/8/8/8/8/8/8/1R2K1b1 w",
    ] {
        let value = with_network().evaluate(Portable::new(), &Board::from_fen(fen).unwrap());
        assert!(value.abs() < 80, "{fen}: {value}");
    }
}
