//! Reading and writing FEN, X-FEN and Shredder-FEN.

use super::{
    Bitboard, Board, Color, FILE_A, FILE_H, Piece, RANK_1, RANK_8, Role, Square, Squares, zobrist,
};
use crate::cpu::Portable;

pub const START_FEN: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Why a text is not a position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("bad FEN {fen:.120}: {reason}")]
pub struct FenError {
    fen: String,
    reason: &'static str,
}

impl Board {
    /// Castling rights without their rook and en passant squares without their capture are dropped. The
    /// counters may be missing, or be EPD operations.
    pub fn from_fen(fen: &str) -> Result<Board, FenError> {
        let fen = fen.trim_start_matches('\u{feff}').trim();
        Board::read(fen).map_err(|reason| FenError {
            fen: format!("{fen:?}"),
            reason,
        })
    }

    /// Drops the castling rights that standard chess cannot have, and says whether there were any.
    pub fn drop_chess960_castling(&mut self) -> bool {
        let mut odd = self.castling & !(FILE_A | FILE_H);
        for color in [Color::White, Color::Black] {
            if self.king(color).file() != 4 {
                odd |= self.castling & self.side(color);
            }
        }
        self.castling ^= odd;
        self.key ^= zobrist::castling(odd);
        odd != 0
    }

    /// Writes the board as Shredder-FEN. A board does not know its move number, and writes 1.
    pub fn to_fen(self) -> String {
        let cased = |letter: char, square: Square| match self.side(Color::White) & square.bit() {
            0 => letter,
            _ => letter.to_ascii_uppercase(),
        };
        let letter = |square: Square| match Role::ALL.get(self.piece_on(square).role_index()) {
            Some(role) => cased(role.letter(), square),
            None => '1',
        };
        let rank = |rank| {
            (0..8)
                .map(|file| letter(Square::at(file, rank)))
                .collect::<String>()
        };
        let mut men = (0..8).rev().map(rank).collect::<Vec<_>>().join("/");
        for run in (2..=8).rev() {
            men = men.replace(&"1".repeat(run), &run.to_string());
        }
        let rights: String = Squares(self.castling)
            .map(|rook| cased((b'a' + rook.file()) as char, rook))
            .collect();
        format!(
            "{men} {} {} {} {} 1",
            if self.turn == Color::White { 'w' } else { 'b' },
            if rights.is_empty() { "-" } else { &rights },
            self.en_passant
                .map_or("-".to_owned(), |square| square.to_string()),
            self.halfmoves
        )
    }

    fn read(fen: &str) -> Result<Board, &'static str> {
        let mut fields = fen
            .split(|c: char| c.is_whitespace() || c == ';')
            .filter(|field| !field.is_empty());
        let mut board = Board::EMPTY;
        board.read_men(fields.next().unwrap_or_default())?;
        match fields.next() {
            Some("w") => {}
            Some("b") => {
                (board.turn, board.key) = (Color::Black, board.key ^ zobrist::BLACK_TO_MOVE)
            }
            _ => return Err("the side to move must be w or b"),
        }
        if board.attackers(
            Portable::new(),
            board.turn,
            board.king(!board.turn),
            board.occupied(),
        ) != 0
        {
            return Err("the side that is not to move is in check");
        }
        board.read_castling(fields.next().unwrap_or("-"))?;
        board.read_en_passant(fields.next().unwrap_or("-"))?;
        board.halfmoves = read_halfmoves(&fields.collect::<Vec<_>>())?;
        board.find_checks_and_pins();
        Ok(board)
    }

    fn read_men(&mut self, field: &str) -> Result<(), &'static str> {
        const SHAPE: &str = "the board needs 8 ranks of 8 squares";
        if field.split('/').count() != 8 {
            return Err(SHAPE);
        }
        for (rank, row) in (0..8).rev().zip(field.split('/')) {
            let mut file = 0;
            for letter in row.chars() {
                if file >= 8 {
                    return Err(SHAPE);
                }
                if let '1'..='8' = letter {
                    file += letter as u8 - b'0';
                    continue;
                }
                let role = Role::ALL
                    .into_iter()
                    .find(|role| role.letter() == letter.to_ascii_lowercase());
                let role = role.ok_or(
                    "the board may hold only the letters PNBRQK, pnbrqk and the digits 1 to 8",
                )?;
                self.put(
                    color_of(letter),
                    Piece::new(color_of(letter), role),
                    Square::at(file, rank),
                );
                file += 1;
            }
            if file != 8 {
                return Err(SHAPE);
            }
        }
        for color in [Color::White, Color::Black] {
            if self.pieces(color, Role::King).count_ones() != 1 {
                return Err("each side needs exactly one king");
            }
            if self.side(color).count_ones() > 16 {
                return Err("a side has more than 16 men");
            }
        }
        if self.role(Role::Pawn) & (RANK_1 | RANK_8) != 0 {
            return Err("a pawn stands on the first or last rank");
        }
        Ok(())
    }

    fn read_castling(&mut self, field: &str) -> Result<(), &'static str> {
        for letter in field.chars().filter(|_| field != "-") {
            let color = color_of(letter);
            let king = self.pieces(color, Role::King);
            let home = if king & color.view(RANK_1) != 0 {
                color.view(RANK_1)
            } else {
                0
            };
            let rooks = self.pieces(color, Role::Rook) & home;
            let west = rooks & (king - 1);
            let east = rooks & !(king - 1);
            let rook = match letter.to_ascii_lowercase() {
                'k' => Squares(east).last(),
                'q' => Squares(west).next(),
                file @ 'a'..='h' => Squares(rooks & FILE_A << (file as u8 - b'a')).next(),
                _ => return Err("castling rights must be -, letters of KQkq, or the rooks' files"),
            };
            let rook: Bitboard = rook.map_or(0, Square::bit);
            let wing = if rook & west != 0 { west } else { east };
            if rook != 0 && self.castling & wing & !rook != 0 {
                return Err("two rooks on one wing have the right to castle");
            }
            self.castling |= rook;
        }
        self.key ^= zobrist::castling(self.castling);
        Ok(())
    }

    fn read_en_passant(&mut self, field: &str) -> Result<(), &'static str> {
        if field == "-" {
            return Ok(());
        }
        let target = Square::parse(field).ok_or("the en passant field must be - or a square")?;
        let us = self.turn;
        if target.relative(us).rank() == 5
            && self.pieces(!us, Role::Pawn) & (!us).advance(target.bit()) != 0
            && self.occupied() & (target.bit() | us.advance(target.bit())) == 0
        {
            self.offer_en_passant(Portable::new(), target);
        }
        Ok(())
    }
}

fn color_of(letter: char) -> Color {
    if letter.is_ascii_uppercase() {
        Color::White
    } else {
        Color::Black
    }
}

/// Reads the halfmove clock from what follows the fourth field.
/// That is either FEN counters, or EPD operations, which start with a letter.
fn read_halfmoves(rest: &[&str]) -> Result<u8, &'static str> {
    let is_operation = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let number = |word: &str| {
        word.parse::<u32>()
            .map_err(|_| "the move counters must be whole numbers")
    };
    if rest
        .iter()
        .any(|word| word.len() == 4 && [0, 2].iter().all(|&at| is_square_at(word, at)))
        && rest
            .iter()
            .take(3)
            .all(|word| !is_operation(word) || is_square_at(word, 0))
    {
        return Err("moves follow it without the word \"moves\"");
    }
    let halfmoves = match rest {
        [halfmoves, later @ ..] if !is_operation(halfmoves) => {
            later
                .first()
                .filter(|word| !is_operation(word))
                .map(|word| number(word))
                .transpose()?;
            number(halfmoves)?
        }
        _ => rest
            .windows(2)
            .find(|pair| pair[0] == "hmvc")
            .map_or(Ok(0), |pair| number(pair[1]))?,
    };
    Ok(u8::try_from(halfmoves).unwrap_or(u8::MAX))
}

fn is_square_at(word: &str, at: usize) -> bool {
    word.get(at..at + 2).and_then(Square::parse).is_some()
}
