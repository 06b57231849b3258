//! The room that visitors' drill cards share, and who has to leave when it is full.

use std::collections::{BTreeSet, HashMap};

/// One address is sure of a tenth of the room.
const SHARES: usize = 10;
/// Finding who leaves looks at everybody, so a hundredth of the room is freed at a time.
const BATCHES: usize = 100;
const IDLE_SECONDS: i64 = 90 * 86_400;

pub struct Room {
    most_cards: usize,
    cards: usize,
    /// The learners in the room, by the start of their cards' keys.
    learners: HashMap<Vec<u8>, Occupant>,
}

#[derive(Clone, Copy, Default)]
pub struct Occupant {
    pub cards: usize,
    /// Unix seconds.
    pub last_answer: i64,
    /// A pseudonym of the address that the last answer came from, where that is known.
    pub address: Option<u64>,
}

impl Room {
    pub fn new(most_cards: usize) -> Room {
        Room {
            most_cards,
            cards: 0,
            learners: HashMap::new(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.cards >= self.most_cards
    }

    /// Notes that the learner has so many more cards, and their last answer unless a later is known.
    pub fn add(&mut self, learner: &[u8], more: Occupant) {
        self.cards += more.cards;
        let occupant = self.learners.entry(learner.to_vec()).or_default();
        occupant.cards += more.cards;
        if more.last_answer >= occupant.last_answer {
            occupant.last_answer = more.last_answer;
            occupant.address = more.address;
        }
    }

    pub fn has(&self, learner: &[u8]) -> bool {
        self.learners.contains_key(learner)
    }

    pub fn remove(&mut self, learner: &[u8]) {
        if let Some(occupant) = self.learners.remove(learner) {
            self.cards -= occupant.cards;
        }
    }

    pub fn retain(&mut self, stays: impl Fn(&[u8], &Occupant) -> bool) {
        self.learners
            .retain(|learner, occupant| stays(learner, occupant));
        self.cards = self.learners.values().map(|occupant| occupant.cards).sum();
    }

    /// The learners whose cards should go, so that `asker` gets room. They are those of an address
    /// that has more than its share, or else the idle ones. Anybody else's progress is safe.
    pub fn who_leaves(&self, asker: &[u8], now: i64) -> Vec<Vec<u8>> {
        let greedy = self.address_beyond_its_share();
        let mut of_greedy = BTreeSet::new();
        let mut idle = BTreeSet::new();
        for (learner, occupant) in &self.learners {
            if learner == asker {
                continue;
            }
            let candidate = (occupant.last_answer, learner, occupant.cards);
            if greedy.is_some() && occupant.address == greedy {
                of_greedy.insert(candidate);
            } else if occupant.address.is_none() || now - occupant.last_answer > IDLE_SECONDS {
                // Cards without an address could all be one visitor's.
                idle.insert(candidate);
            }
        }
        let stalest_first = if of_greedy.is_empty() {
            idle
        } else {
            of_greedy
        };
        let mut leaving = Vec::new();
        let mut freed = 0;
        for (_, learner, cards) in stalest_first {
            leaving.push(learner.clone());
            freed += cards;
            if freed >= self.most_cards / BATCHES {
                break;
            }
        }
        leaving
    }

    fn address_beyond_its_share(&self) -> Option<u64> {
        let mut cards_by_address: HashMap<u64, usize> = HashMap::new();
        for occupant in self.learners.values() {
            if let Some(address) = occupant.address {
                *cards_by_address.entry(address).or_default() += occupant.cards;
            }
        }
        let (address, cards) = cards_by_address
            .into_iter()
            .max_by_key(|&(_, cards)| cards)?;
        (cards > self.most_cards / SHARES).then_some(address)
    }
}
