//! The path for 64-bit ARM processors.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected as has_feature;

use super::features::define_path;
use super::rows::vector_arithmetic;
use super::{Cpu, Portable};
use crate::bitboard::{Bitboard, Square};

define_path!(Neon(Portable): ["neon"]);

vector_arithmetic!(
    Neon, [int16x8_t; 16], int8x8_t,
    splat: vdupq_n_s16, add: vaddq_s16, subtract: vsubq_s16, widen: vmovl_s8, halve: vshrq_n_s16::<1>,
    max: vmaxq_s16, min: vminq_s16, multiply: vmulq_s16,
    pair_products: pair_products, add_wide: add_wide,
);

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
