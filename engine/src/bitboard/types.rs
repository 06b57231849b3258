//! Colours, pieces, squares and sets of squares.

use std::fmt;
use std::ops::Not;

/// A set of squares: bit 0 is a1, bit 7 is h1, bit 63 is h8.
pub type Bitboard = u64;

pub const FILE_A: Bitboard = 0x0101_0101_0101_0101;
pub const FILE_H: Bitboard = FILE_A << 7;
pub const RANK_1: Bitboard = 0xff;
pub const RANK_8: Bitboard = RANK_1 << 56;
pub const LIGHT_SQUARES: Bitboard = 0x55aa_55aa_55aa_55aa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    White,
    Black,
}

impl Color {
    /// A set of squares drawn for White, as this side sees it.
    #[inline(always)]
    pub const fn view(self, set: Bitboard) -> Bitboard {
        match self {
            Color::White => set,
            Color::Black => set.swap_bytes(),
        }
    }

    /// Moves the set one step towards the enemy. The set must have nothing on the far rank.
    #[inline(always)]
    pub const fn advance(self, set: Bitboard) -> Bitboard {
        set.rotate_left(self.step() as u32)
    }

    /// What a pawn's step adds to its square, modulo 64.
    #[inline(always)]
    pub const fn step(self) -> u8 {
        8 + 48 * self as u8
    }

    #[inline(always)]
    pub const fn pawn_attacks(self, pawns: Bitboard) -> Bitboard {
        sideways(self.advance(pawns))
    }
}

impl Not for Color {
    type Output = Color;

    #[inline(always)]
    fn not(self) -> Color {
        if self == Color::White {
            Color::Black
        } else {
            Color::White
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pawn,
    Knight,
    Bishop,
    Rook,
    Queen,
    King,
}

impl Role {
    pub const ALL: [Role; 6] = [
        Role::Pawn,
        Role::Knight,
        Role::Bishop,
        Role::Rook,
        Role::Queen,
        Role::King,
    ];

    pub fn letter(self) -> char {
        b"pnbrqk"[self as usize] as char
    }
}

/// What stands on a square: a role and a colour, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece(u8);

impl Piece {
    pub const NONE: Piece = Piece(12);

    #[inline(always)]
    pub const fn new(color: Color, role: Role) -> Piece {
        Piece(role as u8 * 2 + color as u8)
    }

    #[inline(always)]
    pub const fn from_index(index: u8) -> Piece {
        Piece(index)
    }

    pub const fn color(self) -> Color {
        if self.0 & 1 == 0 {
            Color::White
        } else {
            Color::Black
        }
    }

    /// Below 16, which the mask tells the compiler.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize & 15
    }

    /// The role as a number below 8; 6 for no piece.
    #[inline(always)]
    pub const fn role_index(self) -> usize {
        self.index() / 2
    }

    #[inline(always)]
    pub const fn is(self, role: Role) -> bool {
        self.role_index() == role as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Square(u8);

impl Square {
    /// Takes the number modulo 64.
    #[inline(always)]
    pub const fn new(number: u8) -> Square {
        Square(number & 63)
    }

    #[inline(always)]
    pub const fn at(file: u8, rank: u8) -> Square {
        Square::new(rank * 8 + file)
    }

    /// The lowest square of a set that is not empty.
    #[inline(always)]
    pub const fn first(set: Bitboard) -> Square {
        Square::new(set.trailing_zeros() as u8)
    }

    pub fn parse(text: &str) -> Option<Square> {
        match *text.as_bytes() {
            [file @ b'a'..=b'h', rank @ b'1'..=b'8'] => Some(Square::at(file - b'a', rank - b'1')),
            _ => None,
        }
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize & 63
    }

    #[inline(always)]
    pub const fn bit(self) -> Bitboard {
        1 << self.index()
    }

    #[inline(always)]
    pub const fn file(self) -> u8 {
        self.0 & 7
    }

    #[inline(always)]
    pub const fn rank(self) -> u8 {
        self.0 >> 3 & 7
    }

    /// Files from the nearer edge: 0 to 3.
    #[inline(always)]
    pub const fn folded_file(self) -> u8 {
        if self.file() < 4 {
            self.file()
        } else {
            7 - self.file()
        }
    }

    /// The square that plays the same part for `color` as this one does for White.
    #[inline(always)]
    pub const fn relative(self, color: Color) -> Square {
        Square(self.0 ^ (56 * color as u8))
    }

    /// The square from which a step of this size, modulo 64, leads here.
    #[inline(always)]
    pub const fn before(self, step: u8) -> Square {
        Square::new(self.0.wrapping_sub(step))
    }

    /// The distance to the other square, in king moves.
    #[inline(always)]
    pub fn distance(self, other: Square) -> u8 {
        self.file()
            .abs_diff(other.file())
            .max(self.rank().abs_diff(other.rank()))
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", (b'a' + self.file()) as char, self.rank() + 1)
    }
}

/// The squares of a set, lowest first.
pub struct Squares(pub Bitboard);

impl Iterator for Squares {
    type Item = Square;

    #[inline(always)]
    fn next(&mut self) -> Option<Square> {
        if self.0 == 0 {
            return None;
        }
        let square = Square::first(self.0);
        self.0 &= self.0 - 1;
        Some(square)
    }
}

/// The squares to the left and right of a set's.
#[inline(always)]
pub const fn sideways(set: Bitboard) -> Bitboard {
    (set & !FILE_A) >> 1 | (set & !FILE_H) << 1
}

#[inline(always)]
pub const fn several(set: Bitboard) -> bool {
    set & set.wrapping_sub(1) != 0
}

#[inline(always)]
pub const fn count(set: Bitboard) -> i32 {
    set.count_ones() as i32
}
