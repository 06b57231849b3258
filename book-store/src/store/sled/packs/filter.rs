//! A Bloom filter, which spares a read of the packs that do not have a key.

/// About one key in two hundred then passes by chance.
const BITS_A_KEY: u64 = 16;
const BITS_SET: u32 = 5;

/// All the bits of a key lie in one word, so a look costs one access to memory.
pub(super) struct Filter {
    words: Vec<[u8; 8]>,
}

/// A key's hash, which serves every filter. It is part of the data format.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    place: u32,
    bits: u64,
}

impl Probe {
    pub fn of(key: &[u8]) -> Probe {
        // The checksums of similar keys are related, and a product's upper bits are not.
        let mixed = u64::from(crc32fast::hash(key)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let again = (mixed ^ (mixed >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let mut bits = 0;
        for field in 1..=BITS_SET {
            bits |= 1 << ((again >> (64 - 6 * field)) % 64);
        }
        Probe {
            place: (mixed >> 32) as u32,
            bits,
        }
    }
}

impl Filter {
    pub fn with_room_for(keys: u64) -> Filter {
        let words = (keys * BITS_A_KEY).div_ceil(64).max(1);
        Filter {
            words: vec![[0; 8]; words as usize],
        }
    }

    /// `None` unless the bytes are one or more whole words.
    pub fn from_bytes(bytes: &[u8]) -> Option<Filter> {
        match bytes.as_chunks() {
            (words @ [_, ..], []) => Some(Filter {
                words: words.to_vec(),
            }),
            _ => None,
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.words.as_flattened()
    }

    pub fn add(&mut self, probe: Probe) {
        let place = self.place_of(probe);
        let word = u64::from_le_bytes(self.words[place]);
        self.words[place] = (word | probe.bits).to_le_bytes();
    }

    pub fn may_have(&self, probe: Probe) -> bool {
        let word = u64::from_le_bytes(self.words[self.place_of(probe)]);
        word & probe.bits == probe.bits
    }

    fn place_of(&self, probe: Probe) -> usize {
        ((u64::from(probe.place) * self.words.len() as u64) >> 32) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_added_key_passes_and_few_others_do() {
        let probe = |number: u32| Probe::of(&number.to_be_bytes());
        let mut filter = Filter::with_room_for(10_000);
        for number in 0..10_000 {
            filter.add(probe(number));
        }
        let filter = Filter::from_bytes(filter.as_bytes()).unwrap();
        assert!((0..10_000).all(|number| filter.may_have(probe(number))));
        let others = (10_000..110_000).filter(|&number| filter.may_have(probe(number)));
        let passed = others.count();
        assert!(passed < 700, "{passed}");
    }

    /// The figures come from a separate calculation, with zlib's checksum.
    #[test]
    fn the_hash_never_changes() {
        let Probe { place, bits } = Probe::of(b"evobook");
        assert_eq!((place, bits), (0xda6d_cab7, 0x0008_4008_0000_8100));
    }
}
