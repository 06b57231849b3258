//! Counts the move sequences of a given length: the standard proof of a move generator.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::board::{Board, zobrist};
use crate::cpu::Cpu;

/// Keeps the recursion well inside a thread's stack.
pub const MAX_DEPTH: u32 = 64;

pub struct Perft<'a> {
    /// Counts of subtrees, under a hash of position and depth. Empty for a plain count.
    known: Vec<(u64, u64)>,
    stop: &'a AtomicBool,
}

impl<'a> Perft<'a> {
    /// A memory that the system refuses only makes the count slower.
    pub fn new(megabytes: usize, stop: &'a AtomicBool) -> Perft<'a> {
        let slots = megabytes.saturating_mul((1 << 20) / size_of::<(u64, u64)>());
        let mut known = Vec::new();
        if known.try_reserve_exact(slots).is_ok() {
            known.resize(slots, (0, 0));
        }
        Perft { known, stop }
    }

    /// Counts the lines of `depth` plies from this board. The count is meaningless once `stop` is set.
    pub fn count<C: Cpu>(&mut self, cpu: C, board: &Board, depth: u32) -> u64 {
        match depth {
            0 => return 1,
            1 => return board.legal_moves(cpu).len() as u64,
            _ if self.stop.load(Relaxed) => return 0,
            _ => {}
        }
        let key = board.key ^ zobrist::mix(u64::from(depth) << 32);
        let slot = ((u128::from(key) * self.known.len() as u128) >> 64) as usize;
        if let Some(&(known_key, count)) = self.known.get(slot)
            && known_key == key
        {
            return count;
        }
        let moves = board.legal_moves(cpu);
        let count = cpu.run(
            #[inline(always)]
            || {
                let mut count = 0;
                if depth == 2 {
                    for &mv in &moves {
                        let mut next = *board;
                        next.play(cpu, mv);
                        next.generate::<true, true>(cpu, &mut count);
                    }
                } else {
                    for &mv in &moves {
                        count =
                            count.saturating_add(self.count(cpu, &board.after(cpu, mv), depth - 1));
                    }
                }
                count
            },
        );
        if let Some(entry) = self.known.get_mut(slot) {
            *entry = (key, count);
        }
        count
    }
}
