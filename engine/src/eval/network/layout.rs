//! Where each kind of input has its fine rows. Every constant but the last three is the first row of its kind.

/// The rows of an officer on a square, for each of 8 ways to stand among the pawns.
pub const POSTS: usize = 0;
/// The rows of a pawn on a square, for each of 4 degrees of support and 3 of obstruction.
pub const PAWN_STATES: usize = POSTS + 8 * 8 * 64;
/// The rows of two pawns, for each file and each two neighbouring files.
pub const PAWN_PAIRS: usize = PAWN_STATES + 4 * 3 * 2 * 64;
/// The rows of a pawn's offset from its own king or the other one.
pub const PAWN_OFFSETS: usize = PAWN_PAIRS + 15 * 12 * 12;
/// The rows of an officer's safe moves, its attacks beside the other king, and whether it is defended and attacked.
pub const FREEDOM: usize = PAWN_OFFSETS + 2 * 2 * 15 * 15;
/// The rows of the kinds of men that an officer attacks and defends.
pub const TARGETS: usize = FREEDOM + 8 * 128;
/// The rows of three patterns around each king.
pub const RINGS: usize = TARGETS + 8 * 128;
/// The rows of both sides' officers together.
pub const MATERIAL: usize = RINGS + 3 * 2 * 512;
pub const PAWN_COUNTS: usize = MATERIAL + SIGNATURES * SIGNATURES;
pub const CASTLING: usize = PAWN_COUNTS + 9 * 9;

pub const FINE_ROWS: usize = CASTLING + 16;
/// The fine rows before this come in grids of 8 by 8, where neighbours mean nearly the same.
pub const FINE_GRID_ROWS: usize = PAWN_PAIRS;
/// How many sets of officers are told apart.
pub const SIGNATURES: usize = 54;
