//! The transposition table, shared by all threads without locks. A race can pair a tag with another
//! position's entry, as a key collision can, so a move from here is checked before it is played.

use std::hint::select_unpredictable;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::score::is_decisive;
use crate::board::Move;
use crate::cpu::prefetch;

/// The score is at least, at most, or exactly the true one. An entry with none holds only an evaluation.
pub const LOWER: u8 = 1;
pub const UPPER: u8 = 2;
pub const EXACT: u8 = LOWER | UPPER;

const WAYS: usize = 3;
const TAG_BITS: usize = 21;
const TAG_MASK: u64 = (1 << TAG_BITS) - 1;
const AGES: u8 = 32;

#[derive(Clone, Copy)]
pub struct Entry {
    pub mv: Move,
    pub score: i32,
    pub eval: i32,
    pub depth: i32,
    pub bound: u8,
    /// The position has been on a principal variation.
    pub was_pv: bool,
}

impl Entry {
    /// Whether the true score lies on the same side of `threshold` as this one.
    #[inline(always)]
    pub fn settles(&self, threshold: i32) -> bool {
        self.bound
            & if self.score >= threshold {
                LOWER
            } else {
                UPPER
            }
            != 0
    }
}

#[derive(Default)]
pub struct TranspositionTable {
    buckets: Vec<Bucket>,
    age: u8,
}

/// From the low end, an entry has 16 bits each of move, score and evaluation, 8 of depth plus one (0 when
/// empty), 2 of bound, 1 for `was_pv` and 5 of age.
#[derive(Default)]
#[repr(align(32))]
struct Bucket {
    tags: AtomicU64,
    entries: [AtomicU64; WAYS],
}

impl TranspositionTable {
    /// Whether the system will grant this much memory.
    pub fn fits(megabytes: usize) -> bool {
        Vec::<Bucket>::new()
            .try_reserve_exact(bucket_count(megabytes))
            .is_ok()
    }

    /// Does nothing if the table has that size already.
    pub fn resize(&mut self, megabytes: usize) {
        let count = bucket_count(megabytes);
        if self.buckets.len() != count {
            *self = TranspositionTable::default();
            self.buckets.reserve_exact(count);
            ask_for_huge_pages(&mut self.buckets);
            self.buckets.resize_with(count, Bucket::default);
        }
    }

    pub fn clear(&mut self) {
        self.buckets.fill_with(Bucket::default);
        self.age = 0;
    }

    pub fn begin_search(&mut self) {
        self.age = (self.age + 1) % AGES;
    }

    /// The share of entries written by this search, in thousandths.
    pub fn fullness(&self) -> usize {
        let sample = self
            .buckets
            .iter()
            .flat_map(|bucket| &bucket.entries)
            .take(1000);
        sample
            .map(|entry| entry.load(Relaxed))
            .filter(|&bits| bits != 0 && self.staleness(bits) == 0)
            .count()
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn probe(&self, key: u64, ply: usize) -> Option<Entry> {
        let bucket = self.bucket(key);
        let bits = bucket.entries[way_of(bucket.tags.load(Relaxed), key)?].load(Relaxed);
        if bits == 0 {
            return None;
        }
        Some(Entry {
            mv: Move(bits as u16),
            score: shift_mate((bits >> 16) as i16 as i32, -(ply as i32)),
            eval: (bits >> 32) as i16 as i32,
            depth: depth_of(bits),
            bound: (bits >> 56) as u8 & EXACT,
            was_pv: bits >> 58 & 1 != 0,
        })
    }

    #[inline(always)]
    pub fn store(&self, key: u64, ply: usize, mut entry: Entry) {
        let bucket = self.bucket(key);
        let tags = bucket.tags.load(Relaxed);
        let way = if let Some(way) = way_of(tags, key) {
            let old = bucket.entries[way].load(Relaxed);
            if entry.bound != EXACT && self.staleness(old) == 0 && entry.depth + 4 <= depth_of(old)
            {
                return;
            }
            if entry.mv == Move::NONE {
                entry.mv = Move(old as u16);
            }
            way
        } else {
            let value = |way: usize| {
                let bits = bucket.entries[way].load(Relaxed);
                let worth = select_unpredictable(
                    bits == 0,
                    -1000,
                    depth_of(bits) - 4 * self.staleness(bits),
                );
                worth * 4 + way as i32
            };
            let way = (value(0).min(value(1)).min(value(2)) & 3) as usize;
            let shift = way * TAG_BITS;
            bucket.tags.store(
                tags & !(TAG_MASK << shift) | (key & TAG_MASK) << shift,
                Relaxed,
            );
            way
        };
        let bits = u64::from(entry.mv.0)
            | u64::from(shift_mate(entry.score, ply as i32) as u16) << 16
            | u64::from(entry.eval as u16) << 32
            | u64::from((entry.depth + 1) as u8) << 48
            | u64::from(entry.bound | u8::from(entry.was_pv) << 2 | self.age << 3) << 56;
        bucket.entries[way].store(bits, Relaxed);
    }

    #[inline(always)]
    fn bucket(&self, key: u64) -> &Bucket {
        &self.buckets[((u128::from(key) * self.buckets.len() as u128) >> 64) as usize]
    }

    /// How many searches ago an entry was written.
    #[inline(always)]
    fn staleness(&self, bits: u64) -> i32 {
        (self.age.wrapping_sub((bits >> 59) as u8) % AGES).into()
    }
}

fn bucket_count(megabytes: usize) -> usize {
    megabytes.saturating_mul((1 << 20) / size_of::<Bucket>())
}

#[inline(always)]
fn way_of(tags: u64, key: u64) -> Option<usize> {
    let matches = |way: usize| u32::from((tags >> (way * TAG_BITS) ^ key) & TAG_MASK == 0) << way;
    let ways = matches(0) | matches(1) | matches(2);
    (ways != 0).then(|| ways.trailing_zeros() as usize)
}

#[inline(always)]
fn depth_of(bits: u64) -> i32 {
    i32::from((bits >> 48) as u8) - 1
}

/// The table counts a mate from its position, the search from the root.
#[inline(always)]
fn shift_mate(score: i32, plies: i32) -> i32 {
    if is_decisive(score) {
        score + plies * score.signum()
    } else {
        score
    }
}

/// Asks the kernel for huge pages. With small pages, nearly every probe would also miss the processor's address cache.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(buckets: &mut Vec<Bucket>) {
    const HUGE_PAGE: usize = 2 << 20;
    let memory = buckets.spare_capacity_mut();
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside our allocation, and this advice leaves its contents alone.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut Vec<Bucket>) {}
