//! The starting positions of Chess960.

use shakmaty::Chess;

use crate::notation::parse_fen;

/// All 960 start positions, including the usual one.
pub fn starts() -> Vec<Chess> {
    let mut ranks = Vec::new();
    arrange("", "bbknnqrr", &mut ranks);
    let start = |black: &String| {
        let white = black.to_uppercase();
        parse_fen(&format!(
            "{black}/pppppppp/8/8/8/8/PPPPPPPP/{white} w KQkq -"
        ))
    };
    ranks.iter().filter_map(|rank| start(rank).ok()).collect()
}

/// Whether the king stands between the rooks, and the bishops on different colours. The letters are Black's.
pub fn is_a_first_rank(rank: &str) -> bool {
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
