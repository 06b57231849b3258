//! What a thread has learned in this game: which moves cut off.

use crate::board::{Board, Move, Piece, Role, Square, Threats};
use crate::cpu::prefetch_all;
use crate::heap::filled;

/// No entry of a history grows beyond this.
pub const LIMIT: i32 = 8192;
const JOURNEYS: usize = 8 << 12;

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

/// What a quiet move's history depends on, besides the move.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The moves one, two and four plies ago.
    pub recent: [Arrival; 3],
    pub threats: Threats,
}

/// A quiet move's side, origin and target, and whether each of those squares is attacked.
#[derive(Clone, Copy)]
pub struct Journey(u16);

impl Journey {
    #[inline(always)]
    pub fn of(board: &Board, threats: &Threats, mv: Move) -> Journey {
        let attacked = |square: Square| (threats.all >> square.index() & 1) as usize;
        let kind = 4 * board.turn as usize + 2 * attacked(mv.from()) + attacked(mv.to());
        Journey((kind << 12 | mv.squares()) as u16)
    }

    #[inline(always)]
    fn index(self) -> usize {
        usize::from(self.0) % JOURNEYS
    }
}

pub struct History {
    quiet: Box<[[i16; JOURNEYS]; 1]>,
    /// The history that is indexed by an earlier move's arrival, and then by this move's.
    continuation: Box<[[i16; 12 * 64]; 12 * 64 + 1]>,
    /// The history of noisy moves, indexed by arrival and victim.
    noisy: Box<[[i16; 8]; 12 * 64]>,
}

impl History {
    pub fn new() -> History {
        History {
            quiet: filled([0; _]),
            continuation: filled([0; _]),
            noisy: filled([0; _]),
        }
    }

    pub fn clear(&mut self) {
        self.quiet.as_flattened_mut().fill(0);
        self.continuation.as_flattened_mut().fill(0);
        self.noisy.as_flattened_mut().fill(0);
    }

    /// Fetches most of what [`quiet`](Self::quiet) will read for the moves of a position.
    #[inline(always)]
    pub fn prefetch_quiet(&self, board: &Board, setting: &Setting) {
        for earlier in &setting.recent[..2] {
            let pieces = self.continuation[earlier.index()].as_chunks::<64>().0;
            for role in Role::ALL {
                prefetch_all(&pieces[Piece::new(board.turn, role).index()]);
            }
        }
    }

    #[inline(always)]
    pub fn quiet(&self, board: &Board, setting: &Setting, mv: Move) -> i32 {
        let arrival = Arrival::of(board, mv).index();
        let after =
            |back: usize| i32::from(self.continuation[setting.recent[back].index()][arrival]);
        i32::from(self.quiet[0][Journey::of(board, &setting.threats, mv).index()])
            + after(0)
            + after(1)
            + after(2) / 2
    }

    #[inline(always)]
    pub fn noisy(&self, board: &Board, mv: Move) -> i32 {
        self.noisy[Arrival::of(board, mv).index()][board.piece_on(mv.to()).role_index()].into()
    }

    #[inline(always)]
    pub fn reward(&mut self, board: &Board, setting: &Setting, mv: Move, bonus: i32) {
        let arrival = Arrival::of(board, mv).index();
        if board.is_noisy(mv) {
            nudge(
                &mut self.noisy[arrival][board.piece_on(mv.to()).role_index()],
                bonus,
            );
            return;
        }
        nudge(
            &mut self.quiet[0][Journey::of(board, &setting.threats, mv).index()],
            bonus,
        );
        for earlier in setting.recent {
            if earlier != Arrival::NONE {
                nudge(&mut self.continuation[earlier.index()][arrival], bonus);
            }
        }
    }

    /// Rewards the quiet move that led to a position, for the side that made it.
    #[inline(always)]
    pub fn reward_earlier(
        &mut self,
        journey: Journey,
        [arrival, before]: [Arrival; 2],
        bonus: i32,
    ) {
        nudge(&mut self.quiet[0][journey.index()], bonus);
        if before != Arrival::NONE {
            nudge(
                &mut self.continuation[before.index()][arrival.index()],
                bonus,
            );
        }
    }
}

/// Adds less the nearer the entry is to its limit, so that old lessons fade.
#[inline(always)]
pub fn nudge(entry: &mut i16, bonus: i32) {
    *entry += (bonus - i32::from(*entry) * bonus.abs() / LIMIT) as i16;
}
