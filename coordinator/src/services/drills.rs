//! What each learner has drilled, and when each move is due again. FSRS sets the intervals.

use std::{collections::HashMap, sync::Arc};

use chrono::DateTime;
use evobook_api::ApiError;
use evobook_book_store::{Batch, Space, Store, StoreError};
use evobook_game::{Hash, Move, PositionKey};
use parking_lot::Mutex;
use rs_fsrs::{FSRS, Rating, State};
use serde::{Deserialize, Serialize};

use super::{
    Leadership,
    drill_room::{Occupant, Room},
};

const MAX_CARDS_A_LEARNER: usize = 20_000;
const MAX_CARDS_OF_VISITORS: usize = 200_000;
/// The first byte of a key tells what names the learner, and the next are a hash of that name.
const COOKIE: u8 = 0;
const ACCOUNT: u8 = 1;
const HASH_BYTES: usize = 16;
/// A card stores its place in this list.
const STATES: [State; 4] = [
    State::New,
    State::Learning,
    State::Review,
    State::Relearning,
];

pub struct Drills {
    store: Arc<dyn Store>,
    leadership: Leadership,
    /// The room is read when it is first needed, and locked while cards are written.
    room: Mutex<Option<Room>>,
}

pub struct Learner {
    /// The start of the keys of their cards.
    prefix: Vec<u8>,
    /// A pseudonym of their address. Only visitors have one, whose cards share one room.
    address: Option<u64>,
}

/// A move of one's own, in whichever book or repertoire. Stored as JSON, with Unix seconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Card {
    pub was_wrong: bool,
    pub due: i64,
    last_review: i64,
    stability: f64,
    difficulty: f64,
    reps: i32,
    lapses: i32,
    state: usize,
    /// The pseudonym of the learner's address, at the last answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    address: Option<u64>,
}

pub type Cards = HashMap<(PositionKey, Move), Card>;

impl Learner {
    /// The learner who has this account. It comes with an address if it is one that any visitor could have made.
    pub fn of_account(name: &str, address: Option<u64>) -> Learner {
        Learner::named(ACCOUNT, name, address)
    }

    pub fn of_cookie(cookie: &str, address: u64) -> Learner {
        Learner::named(COOKIE, cookie, Some(address))
    }

    fn named(kind: u8, name: &str, address: Option<u64>) -> Learner {
        let prefix = [&[kind], &Hash::of(name.as_bytes()).0[..HASH_BYTES]].concat();
        Learner { prefix, address }
    }
}

impl Drills {
    pub(super) fn new(store: Arc<dyn Store>, leadership: Leadership) -> Drills {
        Drills {
            store,
            leadership,
            room: Mutex::default(),
        }
    }

    pub fn cards(&self, learner: &Learner) -> Result<Cards, ApiError> {
        let mut cards = Cards::new();
        for pair in self.store.iter(Space::Drills, &learner.prefix, &[]) {
            let (key, value) = pair?;
            let Some(&[position @ .., high, low]) = key.last_chunk::<18>() else {
                continue;
            };
            let card = Card::read(&value)?;
            cards.insert(
                (PositionKey(position), Move(u16::from_be_bytes([high, low]))),
                card,
            );
        }
        Ok(cards)
    }

    /// A right answer before its time changes nothing, since every line passes the first moves.
    pub fn answer(
        &self,
        learner: &Learner,
        asked: (PositionKey, Move),
        is_right: bool,
        now: i64,
    ) -> Result<(), ApiError> {
        self.leadership.require_leader()?;
        let cards = self.cards(learner)?;
        let before = match cards.get(&asked) {
            Some(card) if is_right && !card.is_due(now) => return Ok(()),
            Some(card) => card.clone(),
            None if cards.len() >= MAX_CARDS_A_LEARNER => {
                return Err(ApiError::Limited(format!(
                    "progress is kept for {MAX_CARDS_A_LEARNER} moves, and you have drilled them"
                )));
            }
            None => Card::default(),
        };
        self.keep(learner, asked, before.after(is_right, now))
    }

    fn keep(
        &self,
        learner: &Learner,
        (position, played): (PositionKey, Move),
        mut card: Card,
    ) -> Result<(), ApiError> {
        card.address = learner.address;
        let key = [&learner.prefix[..], &position.0, &played.0.to_be_bytes()].concat();
        let mut room = self.room.lock();
        let room = match &mut *room {
            Some(room) => room,
            unread => unread.insert(self.read_room(MAX_CARDS_OF_VISITORS)?),
        };
        let is_new = self.store.get(Space::Drills, &key)?.is_none();
        if is_new && learner.address.is_some() && room.is_full() {
            self.make_room(room, learner, card.last_review)?;
        }
        let mut batch = Batch::default();
        let json = serde_json::to_vec(&card).expect("plain data");
        batch.put(Space::Drills, key, json);
        self.store.commit(batch)?;

        if learner.address.is_none() {
            room.remove(&learner.prefix);
        } else if room.has(&learner.prefix) {
            room.add(&learner.prefix, card.occupies(is_new.into()));
        } else {
            room.add(&learner.prefix, card.occupies(self.cards(learner)?.len()));
        }
        Ok(())
    }

    fn make_room(&self, room: &mut Room, asker: &Learner, now: i64) -> Result<(), ApiError> {
        let leaving = room.who_leaves(&asker.prefix, now);
        if leaving.is_empty() {
            return Err(ApiError::Limited(
                "there is no room for the progress of more visitors now: log in with a token from the operator".into(),
            ));
        }
        let mut batch = Batch::default();
        for prefix in &leaving {
            for pair in self.store.iter(Space::Drills, prefix, &[]) {
                batch.delete(Space::Drills, pair?.0);
            }
        }
        self.store.commit(batch)?;
        for prefix in &leaving {
            room.remove(prefix);
        }
        Ok(())
    }

    fn read_room(&self, most_cards: usize) -> Result<Room, StoreError> {
        let mut room = Room::new(most_cards);
        for pair in self.store.iter(Space::Drills, &[], &[]) {
            let (key, value) = pair?;
            // A damaged card is reported to its own learner, and must not stop the others.
            let card = Card::read(&value).unwrap_or_default();
            if let Some(prefix) = key.get(..1 + HASH_BYTES) {
                room.add(prefix, card.occupies(1));
            }
        }
        room.retain(|prefix, occupant| prefix[0] == COOKIE || occupant.address.is_some());
        Ok(room)
    }
}

impl Card {
    fn read(stored: &[u8]) -> Result<Card, StoreError> {
        serde_json::from_slice(stored).map_err(|error| StoreError::damaged("a drilled move", error))
    }

    fn occupies(&self, cards: usize) -> Occupant {
        Occupant {
            cards,
            last_answer: self.last_review,
            address: self.address,
        }
    }

    /// A wrong move does not wait for its minute.
    pub fn is_due(&self, now: i64) -> bool {
        self.was_wrong || self.due <= now
    }

    fn after(&self, is_right: bool, now: i64) -> Card {
        let time = |seconds| DateTime::from_timestamp_secs(seconds).unwrap_or_default();
        let Card {
            stability,
            difficulty,
            reps,
            lapses,
            ..
        } = *self;
        let state = STATES.get(self.state).copied().unwrap_or_default();
        let due = time(self.due);
        let last_review = time(self.last_review.min(now));
        let before = rs_fsrs::Card {
            due,
            stability,
            difficulty,
            reps,
            lapses,
            state,
            last_review,
            ..Default::default()
        };
        let rating = if is_right {
            Rating::Good
        } else {
            Rating::Again
        };
        let rs_fsrs::Card {
            due,
            stability,
            difficulty,
            reps,
            lapses,
            state,
            ..
        } = FSRS::default().next(before, time(now), rating).card;
        let state = STATES.iter().position(|&known| known == state).unwrap_or(0);
        Card {
            was_wrong: !is_right,
            due: due.timestamp(),
            last_review: now,
            stability,
            difficulty,
            reps,
            lapses,
            state,
            address: self.address,
        }
    }
}

#[cfg(test)]
mod tests {
    use evobook_book_store::MemoryStore;

    use super::*;

    const DAY: i64 = 86_400;

    /// With room for 100 cards of visitors.
    fn small_drills() -> Drills {
        let store = Arc::new(MemoryStore::default());
        let drills = Drills::new(
            store.clone(),
            Leadership::standby(store, Default::default()),
        );
        *drills.room.lock() = Some(Room::new(100));
        drills
    }

    fn learn(drills: &Drills, learner: &Learner, cards: u8, now: i64) -> Result<(), ApiError> {
        for number in 0..cards {
            let asked = (PositionKey([number; 16]), Move(1));
            drills.keep(learner, asked, Card::default().after(true, now))?;
        }
        Ok(())
    }

    #[test]
    fn a_visitor_who_fills_the_room_loses_only_their_own_cards() {
        let drills = small_drills();
        let earlier = Learner::of_cookie("earlier", 1);
        let member = Learner::of_account("member", None);
        learn(&drills, &earlier, 30, DAY).unwrap();
        learn(&drills, &member, 150, DAY).unwrap();
        for number in 0..200 {
            let name = number.to_string();
            learn(&drills, &Learner::of_cookie(&name, 2), 1, 2 * DAY).unwrap();
            learn(&drills, &Learner::of_account(&name, Some(2)), 1, 2 * DAY).unwrap();
        }
        let later = Learner::of_cookie("later", 3);
        learn(&drills, &later, 10, 3 * DAY).unwrap();

        let kept = [earlier, member, later].map(|learner| drills.cards(&learner).unwrap().len());
        assert_eq!(kept, [30, 150, 10]);
        assert_eq!(drills.store.iter(Space::Drills, &[], &[]).count(), 250);
        let restarted = drills.read_room(100).unwrap();
        assert!(restarted.is_full() && !drills.read_room(101).unwrap().is_full());
    }

    #[test]
    fn within_their_share_only_idle_learners_make_room() {
        let drills = small_drills();
        let learner = |number: u64| Learner::of_cookie(&number.to_string(), number);
        for number in 0..10 {
            learn(&drills, &learner(number), 10, number as i64 * DAY).unwrap();
        }
        assert!(learn(&drills, &learner(10), 1, 80 * DAY).is_err());
        learn(&drills, &learner(10), 1, 100 * DAY).unwrap();
        let kept = [0, 1].map(|number| drills.cards(&learner(number)).unwrap().len());
        assert_eq!(kept, [0, 10]);
    }

    #[test]
    fn right_answers_lengthen_the_interval_and_a_wrong_one_ends_it() {
        let mut card = Card::default();
        let mut now = 20_000 * DAY;
        let mut intervals = Vec::new();
        for _ in 0..5 {
            card = card.after(true, now);
            assert!(!card.is_due(now) && card.is_due(card.due));
            intervals.push(card.due - now);
            now = card.due;
        }
        assert!(
            intervals.is_sorted() && intervals[0] < DAY && intervals[4] > 30 * DAY,
            "{intervals:?}"
        );
        let missed = card.after(false, now);
        assert!(missed.is_due(now) && missed.after(true, now).due - now < intervals[4] / 4);
    }
}
