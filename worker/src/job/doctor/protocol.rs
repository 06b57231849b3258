//! Whether an engine speaks UCI, and knows the rules.

use std::{thread, time::Duration};

use evobook_game::{Limit, Opening, notation};

use super::{Finding, MIDDLEGAME, Patient, from_fen, in_words};

/// Any engine ends a search with this limit at once, whichever limits it ignores.
const BRIEF: Limit = Limit::Movetime(30);
/// A position, the moves made in it, and what they try. After them, no move of a board that got them wrong is legal.
const RULES: [(&str, &str, &str); 6] = [
    ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1 e8d7", "castling"),
    (
        "r3k3/8/8/8/8/8/8/4K3 b q - 0 1",
        "e8c8 e1f2",
        "long castling",
    ),
    (
        "8/5P1k/8/8/8/8/8/4K3 w - - 0 1",
        "f7f8n",
        "promotion to a knight",
    ),
    (
        "8/8/2Q5/k7/1Pp5/K7/8/8 b - b3 0 1",
        "",
        "en passant from a FEN",
    ),
    ("8/8/2Q5/k7/2p5/K7/1P6/8 w - - 0 1", "b2b4", "en passant"),
    ("8/6P1/8/8/8/1q6/2k5/K7 w - - 0 1", "", "a promotion"),
];

impl Patient<'_> {
    pub(super) fn starts(&mut self) -> Finding {
        let table = self.sit(&Opening::default(), BRIEF)?;
        let name = table.seat.player.name().to_owned();
        self.pool.give_back(table.seat);
        Ok(name)
    }

    pub(super) fn has_usual_options(&mut self) -> Finding {
        let table = self.sit(&Opening::default(), BRIEF)?;
        let missing: Vec<_> = ["Hash", "Threads"]
            .into_iter()
            .filter(|name| !table.seat.player.declares(name))
            .collect();
        self.pool.give_back(table.seat);
        if missing.is_empty() {
            Ok("Hash and Threads".into())
        } else {
            Err(format!("it has no {}", missing.join(" or ")))
        }
    }

    pub(super) fn knows_the_rules(&mut self) -> Finding {
        for (fen, moves, rule) in RULES {
            let start = from_fen(fen);
            let moves =
                notation::parse_moves(&start.root().map_err(|error| error.to_string())?, moves);
            let opening = start.extended(
                moves
                    .map_err(|error| error.to_string())?
                    .into_iter()
                    .map(Into::into),
            );
            self.search(&opening, BRIEF)
                .map_err(|cause| format!("at {rule}, {cause}"))?;
        }
        Ok("castling, promotion and en passant".into())
    }

    pub(super) fn tells_its_score(&mut self) -> Finding {
        let answer = self.search(&from_fen(MIDDLEGAME), Limit::Movetime(100))?;
        let fields = [
            ("score", answer.lines[0].score.is_some()),
            ("depth", answer.lines[0].depth > 0),
            ("nodes", answer.nodes.is_some()),
        ];
        let missing: Vec<_> = fields
            .into_iter()
            .filter(|(_, is_there)| !is_there)
            .map(|(name, _)| name)
            .collect();
        if missing.is_empty() {
            Ok("score, depth and nodes".into())
        } else {
            Err(format!("it tells no {}", missing.join(" or ")))
        }
    }

    pub(super) fn stops(&mut self) -> Finding {
        let mut table = self.sit(&Opening::default(), BRIEF)?;
        let mut converse = |lines, awaited| {
            table
                .seat
                .player
                .converse(lines, awaited, Duration::from_secs(2))
                .map_err(in_words)
        };
        converse("position startpos\ngo infinite\nisready\n", "readyok")?;
        thread::sleep(Duration::from_millis(100));
        converse("stop\n", "bestmove")?;
        Ok("it answers `isready` and `stop` while it searches".into())
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::Position;

    use super::*;

    #[test]
    fn each_rule_is_the_only_way_on() {
        for (fen, moves, rule) in &RULES[3..] {
            let mut position = from_fen(fen).root().unwrap();
            for played in notation::parse_moves(&position.clone(), moves).unwrap() {
                position.play_unchecked(played);
            }
            let moves = position.legal_moves();
            assert!(
                !moves.is_empty()
                    && moves
                        .iter()
                        .all(|played| played.is_en_passant() || played.is_promotion()),
                "{rule}"
            );
        }
    }
}
