//! Run-time choice of instruction set. Hot code is generic over [`Cpu`] and marked `#[inline(always)]`, so
//! that each [`Cpu::run`] compiles its own copy with that path's instructions. All paths give equal results.

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod arm;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod features;
mod rows;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use std::sync::LazyLock;

pub use rows::{Arithmetic, FineRow, LANES, Row};

use crate::bitboard::sliders::{Rays, Sliders};
use crate::bitboard::{Bitboard, Square};

/// Proof that this processor has a path's instructions, with the attack tables laid out for it.
pub trait Cpu: Arithmetic + Send + Sync {
    fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard;
    fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard;
    /// A bit for each of `sets`, the first lowest: whether it shares a square with `other`.
    #[inline(always)]
    fn meeting(self, sets: &[Bitboard; 8], other: Bitboard) -> usize {
        let mut bits = 0;
        for set in sets.iter().rev() {
            bits = 2 * bits + usize::from(set & other != 0);
        }
        bits
    }

    /// Calls `work` with this path's instructions enabled for whatever is inlined into it.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;
}

#[derive(Clone, Copy)]
pub enum Path {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Popcnt(x86::Popcnt),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(arm::Neon),
}

/// Evaluates an expression with `$cpu` bound to the path's [`Cpu`].
macro_rules! dispatch {
    ($path:expr, $cpu:ident => $work:expr) => {
        match $path {
            $crate::cpu::Path::Portable($cpu) => $work,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Path::Popcnt($cpu) => $work,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Path::Avx2($cpu) => $work,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Path::Avx512($cpu) => $work,
            #[cfg(target_arch = "aarch64")]
            $crate::cpu::Path::Neon($cpu) => $work,
        }
    };
}
pub(crate) use dispatch;

impl Path {
    /// The names of all paths, with the faster before the slower.
    pub const NAMES: [&str; 5] = ["avx512", "avx2", "neon", "popcnt", "scalar"];

    /// The fastest path here, or the one that `EVOBOOK_SIMD` names if this processor has it.
    pub fn chosen() -> Path {
        static CHOSEN: LazyLock<Path> = LazyLock::new(|| {
            let wanted = std::env::var("EVOBOOK_SIMD").unwrap_or_default();
            Path::named(&wanted.trim().to_ascii_lowercase())
                .or_else(|| Path::NAMES.into_iter().find_map(Path::named))
                .expect("every processor has the scalar path")
        });
        *CHOSEN
    }

    pub fn named(name: &str) -> Option<Path> {
        match name {
            "scalar" => Some(Path::Portable(Portable::new())),
            #[cfg(target_arch = "x86_64")]
            "popcnt" => x86::Popcnt::detect().map(Path::Popcnt),
            #[cfg(target_arch = "x86_64")]
            "avx2" => x86::Avx2::detect().map(Path::Avx2),
            #[cfg(target_arch = "x86_64")]
            "avx512" => x86::Avx512::detect().map(Path::Avx512),
            #[cfg(target_arch = "aarch64")]
            "neon" => arm::Neon::detect().map(Path::Neon),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Path::Portable(_) => "scalar",
            #[cfg(target_arch = "x86_64")]
            Path::Popcnt(_) => "popcnt",
            #[cfg(target_arch = "x86_64")]
            Path::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Path::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Path::Neon(_) => "neon",
        }
    }
}

/// Starts loading a value into the cache.
#[inline(always)]
pub fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 has SSE, and a prefetch neither faults nor changes memory.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(value.cast());
    }
    #[cfg(target_arch = "aarch64")]
    #[allow(unsafe_code)]
    // SAFETY: a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) value, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = value;
}

/// Starts loading a value. If it is not aligned to cache lines, its end may be left out.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    const LINE: usize = 64;
    for offset in (0..size_of::<T>()).step_by(LINE) {
        prefetch(std::ptr::from_ref(value).wrapping_byte_add(offset));
    }
}

/// Magic multiplication and the target's baseline instructions.
#[derive(Clone, Copy)]
pub struct Portable(&'static Sliders<Bitboard>);

impl Portable {
    pub fn new() -> Portable {
        static TABLES: LazyLock<Sliders<Bitboard>> =
            LazyLock::new(|| Sliders::new(Rays::hash, |_, attacks| attacks));
        Portable(&TABLES)
    }
}

impl Cpu for Portable {
    #[inline(always)]
    fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        let rays = &self.0.bishop[from.index()];
        self.0.slot(rays, rays.hash(occupied))
    }

    #[inline(always)]
    fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        let rays = &self.0.rook[from.index()];
        self.0.slot(rays, rays.hash(occupied))
    }

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline]
        fn call<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        call(work)
    }
}

impl Arithmetic for Portable {}
