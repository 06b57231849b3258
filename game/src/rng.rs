/// The SplitMix64 generator. Audits compare games across machines and releases, so this sequence never changes.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Rng {
        Rng(seed)
    }

    /// An independent stream for each `index` under one `seed`.
    pub fn stream(seed: u64, index: u64) -> Rng {
        Rng(Rng(Rng(seed).next_u64() ^ index).next_u64())
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Uniform in `0..bound`, and 0 when that is empty.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    /// A number drawn uniformly from `[0, 1)`.
    pub fn fraction(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Close to a standard normal variate, times 65,536: the sum of twelve uniform ones.
    pub fn normal(&mut self) -> i64 {
        (0..12).map(|_| (self.next_u64() >> 48) as i64).sum::<i64>() - 6 * 65_535
    }

    /// An index drawn in proportion to `weights`; none when they are all zero.
    pub fn weighted(&mut self, weights: &[u64]) -> Option<usize> {
        let mut rest = self.below(weights.iter().sum());
        weights.iter().position(|&weight| {
            let hit = rest < weight;
            rest = rest.saturating_sub(weight);
            hit
        })
    }

    /// An index drawn in proportion to `shares`, which may be of any size.
    pub fn by_shares(&mut self, shares: impl Iterator<Item = f64> + Clone) -> Option<usize> {
        let scale = f64::from(u32::MAX) / shares.clone().sum::<f64>();
        self.weighted(&Vec::from_iter(shares.map(|share| (share * scale) as u64)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_the_published_splitmix64() {
        let mut rng = Rng::new(0);
        assert_eq!(
            [rng.next_u64(), rng.next_u64()],
            [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]
        );
    }

    #[test]
    fn a_zero_weight_is_never_drawn() {
        let mut rng = Rng::new(1);
        assert!((0..100).all(|_| rng.weighted(&[0, 3, 0]) == Some(1)));
        assert_eq!(rng.weighted(&[0, 0]), None);
    }
}
