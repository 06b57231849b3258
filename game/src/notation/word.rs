//! The words of move text, shared by typed lines, PGN and EPD.

use shakmaty::{
    Bitboard, CastlingSide, Chess, File, Move, Position, Rank, Role, Square, san::San, uci::UciMove,
};

use super::{MoveError, excerpt, fen};
use crate::{
    Outcome,
    chess_move::{plain_step, reach_of},
};

pub(crate) enum Word {
    Move(Written),
    NullMove,
    /// An end marker; `None` stands for `*`.
    Result(Option<Outcome>),
    /// Says nothing about which moves were played: `!?`, `$14`, `+/-`, `e.p.`.
    Annotation,
    Unknown,
}

/// What a move's text says, before any position is consulted.
#[derive(Clone, Copy)]
pub(crate) enum Written {
    Castle(CastlingSide),
    Step {
        role: Option<Role>,
        file: Option<File>,
        rank: Option<Rank>,
        capture: bool,
        to: Square,
        promotion: Option<Role>,
    },
}

/// Splits `12...Nf6` into 12 and `Nf6`. Only whole characters are taken off.
pub(crate) fn split_number(word: &[u8]) -> (Option<u32>, &[u8]) {
    let (digits, after) =
        word.split_at(word.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let mut rest = after;
    while let Some(shorter) = rest
        .strip_prefix(b".")
        .or_else(|| rest.strip_prefix("…".as_bytes()))
    {
        rest = shorter;
    }
    if rest.len() == after.len() && (!rest.is_empty() || digits == b"0000" || digits == b"00") {
        return (None, word);
    }
    let append = |number: u32, digit: &u8| {
        number
            .saturating_mul(10)
            .saturating_add(u32::from(digit - b'0'))
    };
    (
        (!digits.is_empty()).then(|| digits.iter().fold(0, append)),
        rest,
    )
}

impl Word {
    pub(crate) fn of(word: &[u8]) -> Word {
        if let Some(written) = Written::parse(word) {
            return Word::Move(written);
        }
        if !word.is_ascii() {
            return plain_spelling(word).map_or(Word::Unknown, |plain| Word::of(plain.as_bytes()));
        }
        match word {
            b"1-0" | b"1:0" => Word::Result(Some(Outcome::White)),
            b"0-1" | b"0:1" => Word::Result(Some(Outcome::Black)),
            b"1/2-1/2" | b"1/2:1/2" | b"1/2" => Word::Result(Some(Outcome::Draw)),
            b"*" => Word::Result(None),
            b"Z0" | b"0000" | b"@@@@" | [b'-', b'-', ..] => Word::NullMove,
            b"e.p." | b"e.p" | b"ep" => Word::Annotation,
            [b'$', code @ ..] if code.iter().all(u8::is_ascii_digit) => Word::Annotation,
            _ if word.iter().all(|byte| b"!?+-=/#~".contains(byte)) => Word::Annotation,
            _ => Word::Unknown,
        }
    }
}

impl Written {
    /// The one legal move that fits. `text` is only quoted in an error.
    pub(crate) fn resolve(self, position: &Chess, text: &[u8]) -> Result<Move, MoveError> {
        match self.plain_step_in(position) {
            Some(only) => Ok(only),
            None => self.resolve_among_all(position, text),
        }
    }

    /// A shortcut for nearly every move of a game. None where it cannot tell.
    fn plain_step_in(self, position: &Chess) -> Option<Move> {
        let Written::Step {
            role,
            file,
            rank,
            capture,
            to,
            promotion: None,
        } = self
        else {
            return None;
        };
        let mut origins = match (role, file, rank) {
            (None, Some(_), Some(_)) => position.us(),
            (None | Some(Role::Pawn), None, _) => position.our(Role::Pawn) & to.file(),
            (None | Some(Role::Pawn), _, _) => position.our(Role::Pawn),
            (Some(role), ..) => position.our(role) & reach_of(role.of(position.turn()), to),
        };
        origins &= file.map_or(Bitboard::FULL, Bitboard::from);
        origins &= rank.map_or(Bitboard::FULL, Bitboard::from);
        let mut fitting = origins
            .into_iter()
            .filter_map(|from| plain_step(position, from, to));
        let found = fitting.next()?;
        let is_sure = fitting.next().is_none() && (found.is_capture() || !capture);
        is_sure.then_some(found)
    }

    fn resolve_among_all(self, position: &Chess, text: &[u8]) -> Result<Move, MoveError> {
        let illegal = || MoveError::Illegal {
            text: excerpt(text),
            fen: fen(position),
        };
        match self {
            Written::Castle(side) => position
                .castling_moves(side)
                .first()
                .copied()
                .ok_or_else(illegal),
            Written::Step {
                role: None,
                file: Some(file),
                rank: Some(rank),
                capture,
                to,
                promotion,
            } => {
                let uci = UciMove::Normal {
                    from: Square::from_coords(file, rank),
                    to,
                    promotion,
                };
                uci.to_move(position)
                    .ok()
                    .filter(|found| found.is_capture() || !capture)
                    .ok_or_else(illegal)
            }
            Written::Step {
                role,
                file,
                rank,
                capture,
                to,
                promotion,
            } => {
                let role = role.unwrap_or(Role::Pawn);
                // A pawn that names no file does not capture.
                let file = file.or((role == Role::Pawn).then(|| to.file()));
                let mut fitting = position.san_candidates(role, to);
                fitting.retain(|found| {
                    found.from().is_some_and(|from| {
                        file.is_none_or(|file| file == from.file())
                            && rank.is_none_or(|rank| rank == from.rank())
                    }) && (found.is_capture() || !capture)
                        && promotion.is_none_or(|piece| found.promotion() == Some(piece))
                });
                match fitting[..] {
                    [] => Err(illegal()),
                    [only] => Ok(only),
                    _ => {
                        let choices: Vec<_> = fitting
                            .iter()
                            .map(|&found| San::from_move(position, found).to_string())
                            .collect();
                        let choices = choices.join(" or ");
                        Err(MoveError::Ambiguous {
                            text: excerpt(text),
                            fen: fen(position),
                            choices,
                        })
                    }
                }
            }
        }
    }

    pub(crate) fn parse(mut word: &[u8]) -> Option<Written> {
        while let [rest @ .., b'+' | b'#' | b'!' | b'?' | b'=' | b'-' | b'/']
        | [rest @ .., b'e', b'.', b'p', b'.']
        | [rest @ .., b'e', b'p'] = word
        {
            word = rest;
        }
        match word {
            b"O-O" | b"0-0" | b"o-o" | b"OO" => {
                return Some(Written::Castle(CastlingSide::KingSide));
            }
            b"O-O-O" | b"0-0-0" | b"o-o-o" | b"OOO" => {
                return Some(Written::Castle(CastlingSide::QueenSide));
            }
            _ => {}
        }
        let mut promotion = None;
        if let [
            rest @ ..,
            piece @ (b'Q' | b'R' | b'B' | b'N' | b'q' | b'r' | b'b' | b'n'),
        ] = word
        {
            promotion = Role::from_char(char::from(*piece));
            word = rest.strip_suffix(b"=").unwrap_or(rest);
        }
        let (mut word, to) = word.split_last_chunk::<2>()?;
        let to = Square::from_ascii(to).ok()?;
        let capture = matches!(word, [.., b'x' | b':']);
        if let [rest @ .., b'x' | b':' | b'-'] = word {
            word = rest;
        }
        let mut role = None;
        let mut file = None;
        let mut rank = None;
        // A small `b` is always the file: reading it as a bishop would be a guess.
        if let [
            piece @ (b'K' | b'Q' | b'R' | b'B' | b'N' | b'P' | b'k' | b'q' | b'r' | b'n'),
            rest @ ..,
        ] = word
        {
            role = Role::from_char(char::from(*piece));
            word = rest;
        }
        if let [letter @ b'a'..=b'h', rest @ ..] = word {
            file = File::from_char(char::from(*letter));
            word = rest;
        }
        if let [digit @ b'1'..=b'8', rest @ ..] = word {
            rank = Rank::from_char(char::from(*digit));
            word = rest;
        }
        word.is_empty().then_some(Written::Step {
            role,
            file,
            rank,
            capture,
            to,
            promotion,
        })
    }
}

/// The ASCII for a word as books and word processors print it.
fn plain_spelling(word: &[u8]) -> Option<String> {
    let mut plain = String::new();
    for symbol in std::str::from_utf8(word).ok()?.chars() {
        match symbol {
            '♔' | '♚' => plain.push('K'),
            '♕' | '♛' => plain.push('Q'),
            '♖' | '♜' => plain.push('R'),
            '♗' | '♝' => plain.push('B'),
            '♘' | '♞' => plain.push('N'),
            '♙' | '♟' => plain.push('P'),
            '×' => plain.push('x'),
            '½' => plain.push_str("1/2"),
            '‐'..='—' | '−' => plain.push('-'),
            '±' | '∓' | '⩲' | '⩱' | '∞' | '□' | '†' | '‼' | '⁇' | '⁈' | '⁉' => {
                plain.push('!')
            }
            _ if symbol.is_ascii() => plain.push(symbol),
            _ => return None,
        }
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// Any of a move's details may be left out, and any may be wrong.
    fn any_spelling(played: Move, rng: &mut Rng) -> Written {
        fn detail<T: Copy>(right: T, all: &[T], rng: &mut Rng) -> Option<T> {
            match rng.below(8) {
                0..4 => None,
                4 => Some(all[rng.below(all.len() as u64) as usize]),
                _ => Some(right),
            }
        }
        let from = played.from().unwrap();
        Written::Step {
            role: detail(played.role(), &Role::ALL, rng),
            file: detail(from.file(), &File::ALL, rng),
            rank: detail(from.rank(), &Rank::ALL, rng),
            capture: detail(played.is_capture(), &[true], rng).unwrap_or_default(),
            to: played.to(),
            promotion: None,
        }
    }

    #[test]
    fn the_shortcut_agrees_with_the_list_of_all_moves_in_random_games() {
        let mut rng = Rng::new(1);
        let mut position = Chess::default();
        let mut shortcuts = 0;
        for _ in 0..4_000 {
            let moves = position.legal_moves();
            for &played in &moves {
                let written = any_spelling(played, &mut rng);
                if let Some(found) = written.plain_step_in(&position) {
                    assert_eq!(written.resolve_among_all(&position, b"").ok(), Some(found));
                    shortcuts += 1;
                }
            }
            match moves.get(rng.below(moves.len().max(1) as u64) as usize) {
                Some(&played) if position.fullmoves().get() < 90 => position.play_unchecked(played),
                _ => position = Chess::default(),
            }
        }
        assert!(shortcuts > 20_000, "{shortcuts}");
    }
}
