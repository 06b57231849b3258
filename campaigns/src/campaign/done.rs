use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A set of job numbers that fills up from 0, held as ranges from start to end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Done {
    ranges: BTreeMap<u64, u64>,
    len: u64,
}

impl Done {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, index: u64) -> bool {
        self.first_missing(index) != index
    }

    /// The least number, not below `from`, that is not in the set.
    pub fn first_missing(&self, from: u64) -> u64 {
        self.ranges
            .range(..=from)
            .next_back()
            .map_or(from, |(_, &end)| end.max(from))
    }

    /// One past the greatest member.
    pub fn end(&self) -> u64 {
        self.ranges.last_key_value().map_or(0, |(_, &end)| end)
    }

    pub fn keep_below(&mut self, bound: u64) {
        self.ranges.retain(|&start, _| start < bound);
        for end in self.ranges.values_mut() {
            *end = bound.min(*end);
        }
        self.len = self.ranges.iter().map(|(start, end)| end - start).sum();
    }

    pub fn insert(&mut self, index: u64) {
        if self.contains(index) {
            return;
        }
        let end = self.ranges.remove(&(index + 1)).unwrap_or(index + 1);
        let before = self
            .ranges
            .range(..index)
            .next_back()
            .filter(|&(_, &end)| end == index);
        self.ranges
            .insert(before.map_or(index, |(&start, _)| start), end);
        self.len += 1;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use evobook_game::Rng;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set_and_ends_as_one_range() {
        let mut done = Done::default();
        let mut plain = BTreeSet::new();
        let mut rng = Rng::new(3);
        while plain.len() < 60 {
            let index = rng.below(60);
            let from = rng.below(62);
            done.insert(index);
            plain.insert(index);
            assert_eq!(done.len(), plain.len() as u64);
            assert_eq!(
                Some(done.first_missing(from)),
                (from..).find(|index| !plain.contains(index))
            );
        }
        assert_eq!(done.ranges, BTreeMap::from([(0, 60)]));
        done.insert(70);
        done.keep_below(50);
        assert_eq!((done.len(), done.end()), (50, 50));
    }
}
