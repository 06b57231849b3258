//! What a thread has learned in this game: which moves cut off.

use crate::board::{Board, Color, Move, Piece, Square};

/// No entry passes this, so three of them add up within 16 bits.
pub const LIMIT: i32 = 8192;

/// A piece and the square that it moves to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arrival(u16);

impl Arrival {
    /// Stands for a null move, or for a move before the root.
    pub const NONE: Arrival = Arrival(12 * 64);

    #[inline(always)]
    pub fn new(piece: Piece, to: Square) -> Arrival {
        Arrival((piece.index() * 64 + to.index()) as u16)
    }

    #[inline(always)]
    pub fn of(board: &Board, mv: Move) -> Arrival {
        Arrival::new(board.piece_on(mv.from()), mv.to())
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

pub struct History {
    /// By side, origin and target.
    quiet: Box<[[i16; 4096]; 2]>,
    /// By an earlier move's arrival, then this one's.
    continuation: Box<[[i16; 12 * 64]; 12 * 64 + 1]>,
    /// By arrival and victim.
    noisy: Box<[[i16; 8]; 12 * 64]>,
}

impl History {
    pub fn new() -> History {
        History { quiet: zeroed(), continuation: zeroed(), noisy: zeroed() }
    }

    pub fn clear(&mut self) {
        self.quiet.as_flattened_mut().fill(0);
        self.continuation.as_flattened_mut().fill(0);
        self.noisy.as_flattened_mut().fill(0);
    }

    /// `recent` holds the last two moves.
    #[inline(always)]
    pub fn quiet(&self, board: &Board, recent: [Arrival; 2], mv: Move) -> i32 {
        let arrival = Arrival::of(board, mv).index();
        i32::from(self.quiet[board.turn as usize][mv.squares()])
            + i32::from(self.continuation[recent[0].index()][arrival])
            + i32::from(self.continuation[recent[1].index()][arrival])
    }

    #[inline(always)]
    pub fn noisy(&self, board: &Board, mv: Move) -> i32 {
        self.noisy[Arrival::of(board, mv).index()][board.piece_on(mv.to()).role_index()].into()
    }

    #[inline(always)]
    pub fn reward(&mut self, board: &Board, recent: [Arrival; 2], mv: Move, bonus: i32) {
        let arrival = Arrival::of(board, mv).index();
        if board.is_noisy(mv) {
            nudge(&mut self.noisy[arrival][board.piece_on(mv.to()).role_index()], bonus);
            return;
        }
        nudge(&mut self.quiet[board.turn as usize][mv.squares()], bonus);
        for earlier in recent {
            if earlier != Arrival::NONE {
                nudge(&mut self.continuation[earlier.index()][arrival], bonus);
            }
        }
    }

    /// Rewards the quiet move that led to a position, for the side that made it.
    #[inline(always)]
    pub fn reward_earlier(&mut self, mover: Color, mv: Move, [arrival, before]: [Arrival; 2], bonus: i32) {
        nudge(&mut self.quiet[mover as usize][mv.squares()], bonus);
        if before != Arrival::NONE {
            nudge(&mut self.continuation[before.index()][arrival.index()], bonus);
        }
    }
}

/// Adds less the nearer the entry is to its limit, so that old lessons fade.
#[inline(always)]
pub fn nudge(entry: &mut i16, bonus: i32) {
    *entry += (bonus - i32::from(*entry) * bonus.abs() / LIMIT) as i16;
}

/// Built on the heap, being too large for a thread's stack.
pub fn zeroed<const ROWS: usize, const COLUMNS: usize>() -> Box<[[i16; COLUMNS]; ROWS]> {
    vec![[0; COLUMNS]; ROWS].try_into().expect("the length is ROWS")
}
