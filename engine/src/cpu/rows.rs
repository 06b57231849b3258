//! The rows of the network's weights, and the arithmetic on them. It wraps on overflow, so that every instruction set
//! gives the same result with any weights.

/// The number of hidden units in a row.
pub const LANES: usize = 128;

/// A weight or a sum for each hidden unit.
#[derive(Clone, Copy)]
#[repr(align(128))]
pub struct Row(pub [i16; LANES]);

/// A row whose weights take a byte each.
#[derive(Clone, Copy)]
#[repr(align(128))]
pub struct FineRow(pub [i8; LANES]);

impl Row {
    /// The sum of no rows.
    pub const ZERO: Row = Row([0; LANES]);
}

/// These bodies are portable. A path with vector instructions replaces them all, so that a sum can stay in its registers.
pub trait Arithmetic: Copy {
    #[inline(always)]
    fn add(self, sum: &mut Row, row: &Row) {
        for (unit, &weight) in sum.0.iter_mut().zip(&row.0) {
            *unit = unit.wrapping_add(weight);
        }
    }

    #[inline(always)]
    fn subtract(self, sum: &mut Row, row: &Row) {
        for (unit, &weight) in sum.0.iter_mut().zip(&row.0) {
            *unit = unit.wrapping_sub(weight);
        }
    }

    #[inline(always)]
    fn add_fine(self, sum: &mut Row, row: &FineRow) {
        for (unit, &weight) in sum.0.iter_mut().zip(&row.0) {
            *unit = unit.wrapping_add(weight.into());
        }
    }

    /// Rounds down.
    #[inline(always)]
    fn halve(self, sum: &mut Row) {
        for unit in &mut sum.0 {
            *unit >>= 1;
        }
    }

    /// Clips each unit to between 0 and `ceiling`, and adds up their squares times their weights.
    #[inline(always)]
    fn weigh_squares(self, sum: &Row, ceiling: i16, weights: &Row) -> i32 {
        let mut total = 0i32;
        for (&unit, &weight) in sum.0.iter().zip(&weights.0) {
            let clipped = unit.clamp(0, ceiling);
            let product = i32::from(clipped.wrapping_mul(weight)) * i32::from(clipped);
            total = total.wrapping_add(product);
        }
        total
    }
}

/// Implements [`Arithmetic`] for a path, from the names of its instructions. A row is `$count` of its vectors, and
/// `$widen` makes one of them from `$bytes`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! vector_arithmetic {
    (
        $path:ty, [$vector:ty; $count:literal], $bytes:ty,
        splat: $splat:expr, add: $add:expr, subtract: $subtract:expr, widen: $widen:expr, halve: $halve:expr,
        max: $max:expr, min: $min:expr, multiply: $multiply:expr,
        pair_products: $pair_products:expr, add_wide: $add_wide:expr $(,)?
    ) => {
        const _: () = {
            use std::mem::transmute;

            use $crate::cpu::{Arithmetic, FineRow, Row};

            #[inline(always)]
            fn vectors(row: &Row) -> [$vector; $count] {
                // SAFETY: both are plain integers, of equal size.
                unsafe { transmute(*row) }
            }

            #[inline(always)]
            fn row_of(vectors: [$vector; $count]) -> Row {
                // SAFETY: as for `vectors`.
                unsafe { transmute(vectors) }
            }

            impl Arithmetic for $path {
                #[inline(always)]
                fn add(self, sum: &mut Row, row: &Row) {
                    let mut all = vectors(sum);
                    for (units, weights) in all.iter_mut().zip(vectors(row)) {
                        // SAFETY: `self` proves that the processor has the instruction.
                        *units = unsafe { $add(*units, weights) };
                    }
                    *sum = row_of(all);
                }

                #[inline(always)]
                fn subtract(self, sum: &mut Row, row: &Row) {
                    let mut all = vectors(sum);
                    for (units, weights) in all.iter_mut().zip(vectors(row)) {
                        // SAFETY: as for `add`.
                        *units = unsafe { $subtract(*units, weights) };
                    }
                    *sum = row_of(all);
                }

                #[inline(always)]
                fn add_fine(self, sum: &mut Row, row: &FineRow) {
                    // SAFETY: as for `vectors`.
                    let row = unsafe { transmute::<FineRow, [$bytes; $count]>(*row) };
                    let mut all = vectors(sum);
                    for (units, weights) in all.iter_mut().zip(row) {
                        // SAFETY: as for `add`.
                        *units = unsafe { $add(*units, $widen(weights)) };
                    }
                    *sum = row_of(all);
                }

                #[inline(always)]
                fn halve(self, sum: &mut Row) {
                    let mut all = vectors(sum);
                    for units in &mut all {
                        // SAFETY: as for `add`.
                        *units = unsafe { $halve(*units) };
                    }
                    *sum = row_of(all);
                }

                #[inline(always)]
                fn weigh_squares(self, sum: &Row, ceiling: i16, weights: &Row) -> i32 {
                    let (sum, weights) = (vectors(sum), vectors(weights));
                    // SAFETY: as for `add` and `vectors`.
                    let lanes = unsafe {
                        let mut total = $splat(0);
                        for at in 0..$count {
                            let clipped = $min($max(sum[at], $splat(0)), $splat(ceiling));
                            let weighted = $multiply(clipped, weights[at]);
                            total = $add_wide(total, $pair_products(weighted, clipped));
                        }
                        transmute::<$vector, [i32; size_of::<$vector>() / 4]>(total)
                    };
                    let mut total = 0i32;
                    for lane in lanes {
                        total = total.wrapping_add(lane);
                    }
                    total
                }
            }
        };
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use vector_arithmetic;
