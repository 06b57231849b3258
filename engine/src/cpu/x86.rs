//! The paths for x86-64 processors.

use std::arch::is_x86_feature_detected as has_feature;
use std::arch::x86_64::*;
use std::mem::transmute;
use std::sync::LazyLock;

use super::features::define_path;
use super::rows::vector_arithmetic;
use super::{Arithmetic, Cpu, Portable};
use crate::bitboard::sliders::{Rays, Sliders};
use crate::bitboard::{Bitboard, Square};

define_path!(Popcnt(Portable): ["popcnt"]);
define_path!(Avx2(Portable): ["avx2" "bmi1" "bmi2" "lzcnt" "popcnt"] meeting_by_halves);
define_path!(Avx512(Packed): ["avx512bw" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt"] meeting_at_once);

#[inline]
#[target_feature(enable = "avx2")]
fn meeting_by_halves(sets: &[Bitboard; 8], other: Bitboard) -> usize {
    // SAFETY: both are plain integers, of equal size.
    let halves = unsafe { transmute::<[Bitboard; 8], [__m256i; 2]>(*sets) };
    let apart = |half| {
        let shared = _mm256_and_si256(half, _mm256_set1_epi64x(other.cast_signed()));
        let empty = _mm256_cmpeq_epi64(shared, _mm256_setzero_si256());
        _mm256_movemask_pd(_mm256_castsi256_pd(empty)) as usize
    };
    (apart(halves[0]) + 16 * apart(halves[1])) ^ 0xff
}

#[inline]
#[target_feature(enable = "avx512f")]
fn meeting_at_once(sets: &[Bitboard; 8], other: Bitboard) -> usize {
    // SAFETY: both are plain integers, of equal size.
    let sets = unsafe { transmute::<[Bitboard; 8], __m512i>(*sets) };
    _mm512_test_epi64_mask(sets, _mm512_set1_epi64(other.cast_signed())).into()
}

/// Tables that PEXT indexes, whose slots have a bit for each square on the slider's lines. They are a quarter of the
/// size of whole sets, which leaves more of the processor's cache to the network. Some processors with AVX2 are very
/// slow at PEXT, but none with AVX-512 is.
///
/// Only a path that has found BMI2 may make one.
#[derive(Clone, Copy)]
struct Packed(&'static Sliders<u16>);

impl Packed {
    fn new() -> Packed {
        static TABLES: LazyLock<Sliders<u16>> = LazyLock::new(|| {
            Sliders::new(
                // SAFETY: the caller has found BMI2.
                |rays, blockers| unsafe { _pext_u64(blockers, rays.mask) as usize },
                // SAFETY: as above.
                |rays, attacks| unsafe { _pext_u64(attacks, rays.whole) as u16 },
            )
        });
        Packed(&TABLES)
    }

    #[inline(always)]
    fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        self.attacks(&self.0.bishop[from.index()], occupied)
    }

    #[inline(always)]
    fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        self.attacks(&self.0.rook[from.index()], occupied)
    }

    #[inline(always)]
    fn attacks(self, rays: &Rays, occupied: Bitboard) -> Bitboard {
        // SAFETY: whoever made `self` had found BMI2.
        unsafe {
            let slot = self.0.slot(rays, _pext_u64(occupied, rays.mask) as usize);
            _pdep_u64(slot.into(), rays.whole)
        }
    }
}

impl Arithmetic for Popcnt {}

vector_arithmetic!(
    Avx2, [__m256i; 8], __m128i,
    splat: _mm256_set1_epi16, add: _mm256_add_epi16, subtract: _mm256_sub_epi16,
    widen: _mm256_cvtepi8_epi16, halve: _mm256_srai_epi16::<1>,
    max: _mm256_max_epi16, min: _mm256_min_epi16, multiply: _mm256_mullo_epi16,
    pair_products: _mm256_madd_epi16, add_wide: _mm256_add_epi32,
);

vector_arithmetic!(
    Avx512, [__m512i; 4], __m256i,
    splat: _mm512_set1_epi16, add: _mm512_add_epi16, subtract: _mm512_sub_epi16,
    widen: _mm512_cvtepi8_epi16, halve: _mm512_srai_epi16::<1>,
    max: _mm512_max_epi16, min: _mm512_min_epi16, multiply: _mm512_mullo_epi16,
    pair_products: _mm512_madd_epi16, add_wide: _mm512_add_epi32,
);
