//! The game under way, as the GUI's `position` command gives it.

use evobook_game::{PositionKey, notation};
use shakmaty::{Chess, Move, Position, uci::UciMove};

#[derive(Default)]
pub struct Game {
    pub position: Chess,
    earlier: Vec<PositionKey>,
}

impl Game {
    /// Reads the words of a `position` command. It gives `None` for a position that only the engine may understand.
    pub fn read(words: &[&str]) -> Option<Game> {
        let moves_at = words.iter().position(|&word| word == "moves");
        let (start, moves) = words.split_at(moves_at.unwrap_or(words.len()));
        let mut position = match start {
            ["startpos"] => Chess::default(),
            ["fen", fen @ ..] => notation::parse_fen(&fen.join(" ")).ok()?,
            _ => return None,
        };
        let mut earlier = Vec::new();
        for word in moves.iter().skip(1) {
            let legal = word.parse::<UciMove>().ok()?.to_move(&position).ok()?;
            earlier.push(PositionKey::of(&position));
            position.play_unchecked(legal);
        }
        Some(Game { position, earlier })
    }

    /// Whether the move leads back to an earlier position. A book cannot know whether a draw is welcome.
    pub fn is_repeated_by(&self, legal: Move) -> bool {
        let mut next = self.position.clone();
        next.play_unchecked(legal);
        self.earlier.contains(&PositionKey::of(&next))
    }
}
