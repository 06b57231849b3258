//! The starting positions of Chess960.

use std::sync::LazyLock;

use shakmaty::Chess;

use crate::{Rng, notation::parse_fen};

/// All 960 start positions, including the usual one.
pub fn starts() -> &'static [Chess] {
    static STARTS: LazyLock<Vec<Chess>> = LazyLock::new(|| {
        let mut ranks = Vec::new();
        arrange("", "bbknnqrr", &mut ranks);
        let start = |rank: &String| parse_fen(&fen_with(rank)).ok();
        ranks.iter().filter_map(start).collect()
    });
    &STARTS
}

/// The FEN of a random start. Stored campaigns depend on which one a seed gives.
pub fn random_fen(rng: &mut Rng) -> String {
    let mut pieces = ['r', 'n', 'b', 'q', 'k', 'b', 'n', 'r'];
    loop {
        for last in (1..8).rev() {
            pieces.swap(last, rng.below(last as u64 + 1) as usize);
        }
        let rank = String::from_iter(pieces);
        if is_a_first_rank(&rank) {
            return fen_with(&rank);
        }
    }
}

fn fen_with(black_rank: &str) -> String {
    let white_rank = black_rank.to_uppercase();
    format!("{black_rank}/pppppppp/8/8/8/8/PPPPPPPP/{white_rank} w KQkq - 0 1")
}

/// Whether the king stands between the rooks, and the bishops on different colours. The letters are Black's.
fn is_a_first_rank(rank: &str) -> bool {
    let royals = rank.matches(['r', 'k']);
    let bishop_files: usize = rank.match_indices('b').map(|(file, _)| file).sum();
    royals.eq(["r", "k", "r"]) && bishop_files % 2 == 1
}

/// Adds each first rank that begins with `placed`. The letters of `rest` are sorted.
fn arrange(placed: &str, rest: &str, ranks: &mut Vec<String>) {
    if rest.is_empty() && is_a_first_rank(placed) {
        ranks.push(placed.to_owned());
    }
    for (index, piece) in rest.char_indices() {
        if !rest[..index].ends_with(piece) {
            let others = rest.replacen(piece, "", 1);
            arrange(&format!("{placed}{piece}"), &others, ranks);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use shakmaty::Position;

    use super::*;
    use crate::PositionKey;

    #[test]
    fn there_are_960_and_each_has_its_castling_rights() {
        let starts = starts();
        let keys: HashSet<_> = starts.iter().map(PositionKey::of).collect();
        assert_eq!((starts.len(), keys.len()), (960, 960));
        assert!(keys.contains(&PositionKey::of(&Chess::default())));
        for start in starts {
            assert_eq!(start.castles().castling_rights().count(), 4);
        }
    }
}
