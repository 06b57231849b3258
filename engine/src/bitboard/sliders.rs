//! Attack tables for bishops and rooks, indexed by a magic product or by PEXT.

use super::geometry::{DIAGONALS, STRAIGHTS, slide};
use super::{Bitboard, FILE_A, FILE_H, RANK_1, RANK_8, Square, magics};
use crate::heap::filled;

/// 107,648 slots are used. A power of two lets a mask stand in for the bounds check.
const SLOTS: usize = 1 << 17;

/// `Slot` is the form in which a set of attacks is kept.
pub struct Sliders<Slot> {
    pub bishop: [Rays; 64],
    pub rook: [Rays; 64],
    slots: Box<[Slot; SLOTS]>,
}

/// One slider on one square.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Rays {
    /// The squares where a blocker changes its attacks.
    pub mask: Bitboard,
    /// Its attacks on an empty board.
    #[cfg_attr(
        not(target_arch = "x86_64"),
        allow(dead_code, reason = "only PEXT needs it")
    )]
    pub whole: Bitboard,
    magic: u64,
    shift: u32,
    offset: u32,
}

impl Rays {
    #[inline(always)]
    pub fn hash(&self, occupied: Bitboard) -> usize {
        ((occupied & self.mask).wrapping_mul(self.magic) >> self.shift) as usize
    }
}

impl<Slot: Copy + Default + PartialEq> Sliders<Slot> {
    /// Fills the tables. `index` numbers each set of blockers, and `pack` turns attacks into what a slot keeps.
    pub fn new(
        index: impl Fn(&Rays, Bitboard) -> usize,
        pack: impl Fn(&Rays, Bitboard) -> Slot,
    ) -> Sliders<Slot> {
        let empty = Slot::default();
        let mut slots: Box<[Slot; SLOTS]> = filled(empty);
        let mut offset = 0;
        let mut fill = |directions: &[(i8, i8)], magics: &[u64; 64]| {
            std::array::from_fn(|at| {
                let from = Square::new(at as u8);
                let edges = (RANK_1 | RANK_8) & !(RANK_1 << (8 * from.rank()))
                    | (FILE_A | FILE_H) & !(FILE_A << from.file());
                let whole = slide(from, directions, 0);
                let mask = whole & !edges;
                let rays = Rays {
                    mask,
                    whole,
                    magic: magics[at],
                    shift: 64 - mask.count_ones(),
                    offset,
                };
                let mut blockers: Bitboard = 0;
                for _ in 0..1 << mask.count_ones() {
                    let slot = &mut slots[offset as usize + index(&rays, blockers)];
                    let reach = pack(&rays, slide(from, directions, blockers));
                    debug_assert!(
                        *slot == empty || *slot == reach,
                        "harmful collision on {from}"
                    );
                    *slot = reach;
                    blockers = blockers.wrapping_sub(mask) & mask;
                }
                offset += 1 << mask.count_ones();
                rays
            })
        };
        let bishop = fill(&DIAGONALS, &magics::BISHOP);
        let rook = fill(&STRAIGHTS, &magics::ROOK);
        Sliders {
            bishop,
            rook,
            slots,
        }
    }

    #[inline(always)]
    pub fn slot(&self, rays: &Rays, index: usize) -> Slot {
        self.slots[(rays.offset as usize).wrapping_add(index) % SLOTS]
    }
}
