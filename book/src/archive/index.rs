//! Which of a source's games have a move or a player, and what a filter asks of each.
//!
//! A source is indexed in parts of a bounded size. A *posting* is 64 bits: 32 of a position's or a name's key,
//! the move or the colour xor 16 more of that key, and the game's number in the part.

use evobook_book_store::{Batch, Reader, Space, Store, StoreError};
use evobook_game::{Move, Rng};
use serde::{Deserialize, Serialize};

use super::{
    Facts,
    run_id::{RunId, Stored},
};

const POSTINGS_A_PAGE: usize = 500;
/// A game's [`Facts`], and its place in the source's blocks.
const FACT_BYTES: usize = 12;
const FACTS_A_PAGE: usize = 333;
const FULL_POSTINGS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Part {
    pub run: RunId,
    number: u32,
    /// The checksum of all that is stored for the part.
    checksum: u32,
}

#[derive(Default)]
pub(super) struct PartBuilder {
    postings: Vec<u64>,
    facts: Vec<u8>,
    /// The identities of the part's games and chapters.
    identities: Vec<u64>,
}

/// The facts of a span of a part's games.
pub(super) struct FactPages {
    first: usize,
    bytes: Vec<u8>,
}

impl PartBuilder {
    /// Adds a posting for the game that is added next.
    pub fn post(&mut self, key: u64, detail: Move) {
        self.postings
            .push((key >> 16 ^ u64::from(detail.0)) << 16 | (self.facts.len() / FACT_BYTES) as u64);
    }

    /// Adds a game or a chapter. A chapter has no facts.
    pub fn add(&mut self, identity: u64, facts: Option<Facts>, place: u32) {
        self.identities.push(identity);
        if let Some(facts) = facts {
            self.facts.extend(facts.pack().to_le_bytes());
            self.facts.extend(place.to_le_bytes());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.identities.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.identities.len() > usize::from(u16::MAX) || self.postings.len() >= FULL_POSTINGS
    }

    pub fn store(mut self, store: &dyn Store, run: RunId, number: u32) -> Result<Part, StoreError> {
        self.postings.sort_unstable();
        self.postings.dedup();
        let bytes = |numbers: &[u64]| {
            Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()))
        };
        let mut batch = Batch::default();
        let mut checksum = 0u32;
        let mut put = |stored, suffix: u64, value: Vec<u8>| {
            checksum = checksum.wrapping_add(page_checksum(&suffix.to_be_bytes(), &value));
            batch.put(
                Space::Games,
                [&run.key(stored, number)[..], &suffix.to_be_bytes()].concat(),
                value,
            );
        };
        for page in self.postings.chunks(POSTINGS_A_PAGE) {
            put(Stored::Postings, page[page.len() - 1], bytes(page));
        }
        for (index, page) in (0..).zip(self.facts.chunks(FACTS_A_PAGE * FACT_BYTES)) {
            put(Stored::Facts, index, page.to_vec());
        }
        for (index, page) in (0..).zip(self.identities.chunks(POSTINGS_A_PAGE)) {
            put(Stored::Identities, index, bytes(page));
        }
        store.stage(batch)?;
        Ok(Part {
            run,
            number,
            checksum,
        })
    }
}

impl Part {
    /// The games under `key` with their move or colour. Now and then another key's come along, with random ones.
    pub fn postings(&self, store: &dyn Reader, key: u64) -> Result<Vec<(Move, u16)>, StoreError> {
        let prefix = self.run.key(Stored::Postings, self.number);
        let first = key >> 32 << 32;
        let mut found = Vec::new();
        let mut from = Some(first);
        let mut pages = 1;
        while let Some(least) = from.take() {
            for (_, page) in store.scan(
                Space::Games,
                &prefix,
                &[&prefix[..], &least.to_be_bytes()].concat(),
                pages,
            )? {
                let wanted = numbers(&page).filter(|posting| posting >> 32 == key >> 32);
                found.extend(
                    wanted.map(|posting| (Move(((posting ^ key) >> 16) as u16), posting as u16)),
                );
                from = numbers(&page)
                    .next_back()
                    .filter(|last| last >> 32 == key >> 32)
                    .and_then(|last| last.checked_add(1));
            }
            pages = (pages * 2).min(16);
        }
        Ok(found)
    }

    pub fn facts(
        &self,
        store: &dyn Reader,
        first: u16,
        last: u16,
    ) -> Result<FactPages, StoreError> {
        let [first, last] = [first, last].map(|game| usize::from(game) / FACTS_A_PAGE);
        let prefix = self.run.key(Stored::Facts, self.number);
        let from = [&prefix[..], &(first as u64).to_be_bytes()].concat();
        let pages = store.scan(Space::Games, &prefix, &from, last - first + 1)?;
        let pages = Vec::from_iter(pages.into_iter().map(|(_, page)| page));
        Ok(FactPages {
            first: first * FACTS_A_PAGE,
            bytes: pages.concat(),
        })
    }

    pub fn add_identities_to(
        &self,
        store: &dyn Reader,
        all: &mut Vec<u64>,
    ) -> Result<(), StoreError> {
        let mut pages = store.iter(
            Space::Games,
            &self.run.key(Stored::Identities, self.number),
            &[],
        );
        pages.try_for_each(|page| page.map(|(_, page)| all.extend(numbers(&page))))
    }

    pub fn verify(&self, store: &dyn Reader) -> Result<(), StoreError> {
        let mut checksum = 0u32;
        for stored in [Stored::Postings, Stored::Facts, Stored::Identities] {
            let prefix = self.run.key(stored, self.number);
            for page in store.iter(Space::Games, &prefix, &[]) {
                let (key, value) = page?;
                checksum = checksum.wrapping_add(page_checksum(&key[prefix.len()..], &value));
            }
        }
        if checksum == self.checksum {
            Ok(())
        } else {
            Err(damaged())
        }
    }
}

impl FactPages {
    pub fn get(&self, game: u16) -> Result<(Facts, u32), StoreError> {
        self.bytes
            .as_chunks()
            .0
            .get(usize::from(game) - self.first)
            .map(unpack)
            .ok_or_else(damaged)
    }

    pub fn all(&self) -> impl Iterator<Item = (Facts, u32)> {
        self.bytes.as_chunks().0.iter().map(unpack)
    }
}

fn unpack(&[facts @ .., a, b, c, d]: &[u8; FACT_BYTES]) -> (Facts, u32) {
    (
        Facts::unpack(u64::from_le_bytes(facts)),
        u32::from_le_bytes([a, b, c, d]),
    )
}

fn numbers(page: &[u8]) -> impl DoubleEndedIterator<Item = u64> {
    page.as_chunks()
        .0
        .iter()
        .map(|&bytes| u64::from_le_bytes(bytes))
}

fn page_checksum(suffix: &[u8], value: &[u8]) -> u32 {
    Rng::new(u64::from(crc32fast::hash(suffix)) << 32 | u64::from(crc32fast::hash(value)))
        .next_u64() as u32
}

fn damaged() -> StoreError {
    StoreError::damaged(
        "the index of imported games",
        "pages are missing or altered",
    )
}
