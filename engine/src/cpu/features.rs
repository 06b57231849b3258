//! How a set of the processor's features becomes a path, on any architecture.

/// Defines a path, which a processor has if it has all of the features. Its own `meeting` may follow them. The caller
/// imports its architecture's test of a feature as `has_feature`.
macro_rules! define_path {
    ($(#[$doc:meta])* $name:ident($tables:ident): [$($feature:tt)+] $($meeting:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name($tables);

        impl $name {
            pub fn detect() -> Option<$name> {
                ($(has_feature!($feature))&&+).then(|| $name($tables::new()))
            }
        }

        impl Cpu for $name {
            #[inline(always)]
            fn bishop_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
                self.0.bishop_attacks(from, occupied)
            }

            #[inline(always)]
            fn rook_attacks(self, from: Square, occupied: Bitboard) -> Bitboard {
                self.0.rook_attacks(from, occupied)
            }

            $(
                #[inline(always)]
                fn meeting(self, sets: &[Bitboard; 8], other: Bitboard) -> usize {
                    // SAFETY: as in `run`.
                    unsafe { $meeting(sets, other) }
                }
            )?

            #[inline(always)]
            fn run<R>(self, work: impl FnOnce() -> R) -> R {
                #[inline]
                $(#[target_feature(enable = $feature)])+
                fn call<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                // SAFETY: `self` comes only from `detect`, which saw all of these features.
                unsafe { call(work) }
            }
        }
    };
}
pub(super) use define_path;
