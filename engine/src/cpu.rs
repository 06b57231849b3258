//! Run-time choice of instruction set. Hot code is generic over [`Cpu`] and marked `#[inline(always)]`, so
//! that each [`Cpu::run`] compiles its own copy with that path's instructions. All paths give equal results.

use std::sync::LazyLock;

use crate::bitboard::sliders::Sliders;
use crate::bitboard::{Bitboard, Square};

/// Proof that this processor has a path's instructions, with the attack tables laid out for it.
pub trait Cpu: Copy + Send + Sync {
    fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard;
    fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard;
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
        }
    };
}
pub(crate) use dispatch;

impl Path {
    /// The fastest path here, or the one that `EVOBOOK_SIMD` names if this processor has it.
    pub fn chosen() -> Path {
        static CHOSEN: LazyLock<Path> =
            LazyLock::new(|| Path::named(wanted_path()).unwrap_or_else(Path::fastest));
        *CHOSEN
    }

    pub fn named(name: &str) -> Option<Path> {
        match name {
            "scalar" => Some(Path::Portable(Portable::new())),
            #[cfg(target_arch = "x86_64")]
            "popcnt" => x86::Popcnt::detect().map(Path::Popcnt),
            #[cfg(target_arch = "x86_64")]
            "avx2" => x86::Avx2::detect().map(Path::Avx2),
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
        }
    }

    fn fastest() -> Path {
        #[cfg(target_arch = "x86_64")]
        if !x86::has_slow_pext()
            && let Some(path) = Path::named("avx2")
        {
            return path;
        }
        Path::named("popcnt").unwrap_or_else(|| Path::Portable(Portable::new()))
    }
}

/// What `EVOBOOK_SIMD` asks for.
pub fn wanted_path() -> &'static str {
    static WANTED: LazyLock<String> = LazyLock::new(|| {
        std::env::var("EVOBOOK_SIMD")
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
    });
    &WANTED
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

/// Starts loading every cache line of a value that is aligned to them.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    const LINE: usize = 64;
    for offset in (0..size_of::<T>()).step_by(LINE) {
        prefetch(std::ptr::from_ref(value).wrapping_byte_add(offset));
    }
}

/// Magic multiplication and the target's baseline instructions.
#[derive(Clone, Copy)]
pub struct Portable(&'static Sliders);

impl Portable {
    pub fn new() -> Portable {
        static TABLES: LazyLock<Sliders> =
            LazyLock::new(|| Sliders::new(|ray, blockers| ray.hash(blockers)));
        Portable(&TABLES)
    }
}

impl Cpu for Portable {
    #[inline(always)]
    fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        let rays = &self.0.bishop[from.index()];
        self.0.attacks(rays, rays.hash(occupied))
    }

    #[inline(always)]
    fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
        let rays = &self.0.rook[from.index()];
        self.0.attacks(rays, rays.hash(occupied))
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

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86 {
    use std::arch::x86_64::{__cpuid, _pext_u64};
    use std::sync::OnceLock;

    use super::{Bitboard, Cpu, Portable, Sliders, Square};

    /// Magic multiplication with a hardware population count.
    #[derive(Clone, Copy)]
    pub struct Popcnt(Portable);

    /// PEXT look-ups, with AVX2, BMI1, BMI2, LZCNT and POPCNT.
    #[derive(Clone, Copy)]
    pub struct Avx2(&'static Sliders);

    /// AMD's processors before Zen 3 (family 0x19), and Hygon's, run PEXT in microcode.
    pub fn has_slow_pext() -> bool {
        let vendor = __cpuid(0).ebx.to_le_bytes();
        let signature = __cpuid(1).eax;
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        matches!(&vendor, b"Auth" | b"Hygo") && family < 0x19
    }

    impl Popcnt {
        pub fn detect() -> Option<Popcnt> {
            is_x86_feature_detected!("popcnt").then(|| Popcnt(Portable::new()))
        }
    }

    impl Cpu for Popcnt {
        #[inline(always)]
        fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
            self.0.bishop_attacks(from, occupied)
        }

        #[inline(always)]
        fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
            self.0.rook_attacks(from, occupied)
        }

        #[inline(always)]
        fn run<R>(self, work: impl FnOnce() -> R) -> R {
            #[inline]
            #[target_feature(enable = "popcnt")]
            fn call<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: a `Popcnt` comes only from `detect`, which saw the feature.
            unsafe { call(work) }
        }
    }

    impl Avx2 {
        pub fn detect() -> Option<Avx2> {
            static TABLES: OnceLock<Sliders> = OnceLock::new();
            let present = is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt");
            let build = || {
                // SAFETY: called only if BMI2 is present.
                Sliders::new(|rays, blockers| unsafe { _pext_u64(blockers, rays.mask) } as usize)
            };
            present.then(|| Avx2(TABLES.get_or_init(build)))
        }

        #[inline(always)]
        fn extract(self, occupied: Bitboard, mask: Bitboard) -> usize {
            // SAFETY: an `Avx2` comes only from `detect`, which saw BMI2.
            unsafe { _pext_u64(occupied, mask) as usize }
        }
    }

    impl Cpu for Avx2 {
        #[inline(always)]
        fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
            let rays = &self.0.bishop[from.index()];
            self.0.attacks(rays, self.extract(occupied, rays.mask))
        }

        #[inline(always)]
        fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
            let rays = &self.0.rook[from.index()];
            self.0.attacks(rays, self.extract(occupied, rays.mask))
        }

        #[inline(always)]
        fn run<R>(self, work: impl FnOnce() -> R) -> R {
            #[inline]
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
            fn call<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: an `Avx2` comes only from `detect`, which saw all of these features.
            unsafe { call(work) }
        }
    }
}
