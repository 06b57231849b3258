//! A list of short position keys that is searched with about two reads of memory, since such keys are spread evenly.

const KEYS_A_BUCKET: usize = 8;

pub(crate) struct SortedKeys {
    keys: Vec<u64>,
    /// Where the keys of each equal part of their range begin, and where the last ones end.
    buckets: Vec<usize>,
}

impl SortedKeys {
    /// `keys` must be in ascending order.
    pub fn new(keys: Vec<u64>) -> SortedKeys {
        let count = keys.len() / KEYS_A_BUCKET + 1;
        let mut buckets = Vec::with_capacity(count + 1);
        for (place, &key) in keys.iter().enumerate() {
            buckets.resize(bucket_of(key, count) + 1, place);
        }
        buckets.resize(count + 1, keys.len());
        SortedKeys { keys, buckets }
    }

    pub fn all(&self) -> &[u64] {
        &self.keys
    }

    /// The place of the key, or its first place if it occurs several times.
    pub fn place_of(&self, key: u64) -> Option<usize> {
        let bucket = bucket_of(key, self.buckets.len() - 1);
        let first = self.buckets[bucket];
        let near = &self.keys[first..self.buckets[bucket + 1]];
        // The search is binary, since the keys of an imported Polyglot file need not be spread evenly.
        let place = near.partition_point(|&known| known < key);
        (near.get(place) == Some(&key)).then_some(first + place)
    }
}

fn bucket_of(key: u64, buckets: usize) -> usize {
    ((u128::from(key) * buckets as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    use evobook_game::Rng;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_search() {
        let mut rng = Rng::new(1);
        for count in [0, 1, 3, 4, 1_000] {
            let asked = Vec::from_iter((0..2 * count).map(|_| rng.next_u64()).chain([0, u64::MAX]));
            let mut keys = asked[count..].to_vec();
            keys.sort_unstable();
            let sorted = SortedKeys::new(keys.clone());
            for key in asked {
                assert_eq!(sorted.place_of(key), keys.binary_search(&key).ok());
            }
        }
        assert_eq!(SortedKeys::new(Vec::new()).place_of(7), None);
    }
}
