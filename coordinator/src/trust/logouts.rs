//! Browser logins that were ended before they expired.

use std::collections::{BTreeSet, HashMap};

use evobook_book_store::{Batch, Reader, Space, StoreError};
use evobook_game::Hash;

/// A key is this prefix followed by a token's hash. A standby reads its status again whenever `Meta` changes.
const KEY_PREFIX: &[u8] = b"logouts\0";
/// Past this many, a token's older logins all end, so that logging out cannot fill the disk.
const MAX_A_TOKEN: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Login {
    pub token: Hash,
    /// Unix seconds.
    pub expiry: u64,
    /// Tells apart the logins of one second.
    pub nonce: u64,
}

/// The expiry and the nonce of each ended login, by its token.
#[derive(Clone, Default)]
pub struct Logouts(HashMap<Hash, BTreeSet<(u64, u64)>>);

impl Logouts {
    pub fn load(store: &dyn Reader) -> Result<Logouts, StoreError> {
        let decode = |(key, value): (Vec<u8>, Vec<u8>)| {
            let damaged = || StoreError::damaged("a token's logouts", "unreadable");
            let token = key[KEY_PREFIX.len()..].try_into().map_err(|_| damaged())?;
            Ok((
                Hash(token),
                postcard::from_bytes(&value).map_err(|_| damaged())?,
            ))
        };
        let pairs = store.iter(Space::Meta, KEY_PREFIX, KEY_PREFIX);
        pairs
            .map(|pair| decode(pair?))
            .collect::<Result<_, _>>()
            .map(Logouts)
    }

    pub fn has_ended(&self, login: Login) -> bool {
        let id = (login.expiry, login.nonce);
        self.0.get(&login.token).is_some_and(|ended| {
            ended.contains(&id) || (ended.len() == MAX_A_TOKEN && Some(&id) < ended.first())
        })
    }

    /// Ends a login, and forgets the logouts that have expired by `now`.
    pub fn log_out(&mut self, login: Login, now: u64, batch: &mut Batch) {
        let key = |token: Hash| [KEY_PREFIX, &token.0].concat();
        let expired = self
            .0
            .extract_if(|_, ended| ended.last().is_none_or(|last| last.0 < now));
        for (token, _) in expired {
            batch.delete(Space::Meta, key(token));
        }
        batch.put(
            Space::Meta,
            key(login.token),
            postcard::to_stdvec(self.end(login)).expect("plain data"),
        );
    }

    fn end(&mut self, login: Login) -> &BTreeSet<(u64, u64)> {
        let ended = self.0.entry(login.token).or_default();
        ended.insert((login.expiry, login.nonce));
        if ended.len() > MAX_A_TOKEN {
            ended.pop_first();
        }
        ended
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_number_of_logouts_revives_a_login_or_outgrows_the_limit() {
        let token = Hash::of(b"token");
        let mut logouts = Logouts::default();
        let login = |expiry| Login {
            token,
            expiry,
            nonce: 0,
        };
        for expiry in 0..300 {
            assert!(!logouts.has_ended(login(expiry)));
            assert!(logouts.end(login(expiry)).len() <= MAX_A_TOKEN);
        }
        assert!((0..300).all(|expiry| logouts.has_ended(login(expiry))));
    }
}
