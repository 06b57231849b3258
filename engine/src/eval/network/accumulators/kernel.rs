//! The network's arithmetic for each instruction set. It wraps on overflow, so all agree on any weights.

use super::Accumulators;
use crate::board::Board;
use crate::cpu::wanted_path;
use crate::eval::network::{HIDDEN_ONE, Hints, LANES, Row};

/// Proof that this processor can run the function.
#[derive(Clone, Copy)]
pub struct Kernel(unsafe fn(&mut Accumulators, &Board, &Hints) -> i32);

impl Kernel {
    /// The widest kernel that this processor has, unless `EVOBOOK_SIMD` names another that it has.
    pub fn chosen() -> Kernel {
        [wanted_path(), "avx512", "avx2", "neon"]
            .into_iter()
            .find_map(Kernel::named)
            .unwrap_or(Kernel(scalar))
    }

    pub fn named(name: &str) -> Option<Kernel> {
        match name {
            "scalar" | "popcnt" => Some(Kernel(scalar)),
            #[cfg(target_arch = "x86_64")]
            "avx2" if x86::has_avx2() => Some(Kernel(x86::avx2)),
            #[cfg(target_arch = "x86_64")]
            "avx512" if x86::has_avx2() && is_x86_feature_detected!("avx512bw") => {
                Some(Kernel(x86::avx512))
            }
            #[cfg(target_arch = "aarch64")]
            "neon" if std::arch::is_aarch64_feature_detected!("neon") => Some(Kernel(arm::neon)),
            _ => None,
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn run(self, accumulators: &mut Accumulators, board: &Board, hints: &Hints) -> i32 {
        // SAFETY: the function is safe but for its target features, which `named` saw.
        unsafe { self.0(accumulators, board, hints) }
    }
}

fn scalar(accumulators: &mut Accumulators, board: &Board, hints: &Hints) -> i32 {
    let add = |sum: &mut [i16; LANES], Row(row): &Row| {
        for (unit, weight) in sum.iter_mut().zip(row) {
            *unit = unit.wrapping_add(*weight);
        }
    };
    accumulators.advance(board, hints, |Row(stored), step| {
        for Row(row) in step.gone {
            for (unit, weight) in stored.iter_mut().zip(row) {
                *unit = unit.wrapping_sub(*weight);
            }
        }
        for row in step.come {
            add(stored, row);
        }
        let mut sum = *stored;
        add(&mut sum, &step.fine);
        for &cue in step.cues.iter() {
            add(&mut sum, &step.tile[usize::from(cue)]);
        }
        sum.iter()
            .zip(&step.output.0)
            .fold(0, |total: i32, (&unit, &weight)| {
                let clipped = unit.clamp(0, HIDDEN_ONE);
                total.wrapping_add(i32::from(clipped.wrapping_mul(weight)) * i32::from(clipped))
            })
    })
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! kernel {
    (
        $name:ident, $features:literal, [$vector:ty; $count:literal],
        $splat:ident $sub:ident $add:ident $max:ident $min:ident $mul:ident $pair_products:ident $add_wide:ident
    ) => {
        #[target_feature(enable = $features)]
        pub fn $name(accumulators: &mut Accumulators, board: &Board, hints: &Hints) -> i32 {
            // SAFETY: both are plain integers, of equal size.
            let load = |row: &Row| unsafe { transmute::<Row, [$vector; $count]>(*row) };
            accumulators.advance(board, hints, |stored, step| {
                let mut sum = load(stored);
                for row in step.gone {
                    for (units, row) in sum.iter_mut().zip(load(row)) {
                        *units = $sub(*units, row);
                    }
                }
                for row in step.come {
                    for (units, row) in sum.iter_mut().zip(load(row)) {
                        *units = $add(*units, row);
                    }
                }
                // SAFETY: as for `load`.
                *stored = unsafe { transmute::<[$vector; $count], Row>(sum) };
                for (units, row) in sum.iter_mut().zip(load(&step.fine)) {
                    *units = $add(*units, row);
                }
                for &cue in step.cues {
                    let row = load(&step.tile[usize::from(cue)]);
                    for (units, row) in sum.iter_mut().zip(row) {
                        *units = $add(*units, row);
                    }
                }
                let mut total = $splat(0);
                for (units, weights) in sum.into_iter().zip(load(step.output)) {
                    let clipped = $min($max(units, $splat(0)), $splat(HIDDEN_ONE));
                    total = $add_wide(total, $pair_products($mul(clipped, weights), clipped));
                }
                // SAFETY: as for `load`.
                let lanes = unsafe { transmute::<$vector, [i32; size_of::<$vector>() / 4]>(total) };
                lanes.into_iter().fold(0, i32::wrapping_add)
            })
        }
    };
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Accumulators, Board, HIDDEN_ONE, Hints, Row};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
    }

    kernel!(
        avx2, "avx2,bmi1,popcnt", [__m256i; 8],
        _mm256_set1_epi16 _mm256_sub_epi16 _mm256_add_epi16 _mm256_max_epi16 _mm256_min_epi16
        _mm256_mullo_epi16 _mm256_madd_epi16 _mm256_add_epi32
    );
    kernel!(
        avx512, "avx512bw,avx2,bmi1,popcnt", [__m512i; 4],
        _mm512_set1_epi16 _mm512_sub_epi16 _mm512_add_epi16 _mm512_max_epi16 _mm512_min_epi16
        _mm512_mullo_epi16 _mm512_madd_epi16 _mm512_add_epi32
    );
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod arm {
    use std::arch::aarch64::*;
    use std::mem::transmute;

    use super::{Accumulators, Board, HIDDEN_ONE, Hints, Row};

    /// Four lanes of 32 bits. They are all added up in the end, so it does not matter which products pair.
    #[inline]
    #[target_feature(enable = "neon")]
    fn pair_products(one: int16x8_t, other: int16x8_t) -> int16x8_t {
        vreinterpretq_s16_s32(vmlal_high_s16(
            vmull_s16(vget_low_s16(one), vget_low_s16(other)),
            one,
            other,
        ))
    }

    #[inline]
    #[target_feature(enable = "neon")]
    fn add_wide(one: int16x8_t, other: int16x8_t) -> int16x8_t {
        vreinterpretq_s16_s32(vaddq_s32(
            vreinterpretq_s32_s16(one),
            vreinterpretq_s32_s16(other),
        ))
    }

    kernel!(
        neon, "neon", [int16x8_t; 16],
        vdupq_n_s16 vsubq_s16 vaddq_s16 vmaxq_s16 vminq_s16 vmulq_s16 pair_products add_wide
    );
}
