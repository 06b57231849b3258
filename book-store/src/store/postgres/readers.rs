use std::sync::{Condvar, Mutex, PoisonError};

use tokio_postgres::Statement;

use super::{
    Address, lock,
    session::{PATIENCE, Session, wait},
};
use crate::{
    Space, StoreError,
    store::{Pair, flat_key},
};

const CONNECTIONS: usize = 8;

/// A pool of connections for reading, each made when it is first needed.
pub(super) struct Readers {
    pub address: Address,
    idle: Mutex<Vec<Option<Reader>>>,
    returned: Condvar,
}

struct Reader {
    session: Session,
    get: Statement,
    scan: Statement,
}

impl Readers {
    pub fn new(address: Address) -> Readers {
        let idle = Mutex::new((0..CONNECTIONS).map(|_| None).collect());
        Readers { address, idle, returned: Condvar::new() }
    }

    pub fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let key = flat_key(space, key);
        let row =
            self.with(|reader| wait(PATIENCE, reader.session.client.query_opt(&reader.get, &[&key])))?;
        Ok(row.map(|row| row.get(0)))
    }

    pub fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        let (first, end) = (flat_key(space, from.max(prefix)), end_of_prefix(flat_key(space, prefix)));
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let rows = self.with(|reader| {
            wait(PATIENCE, reader.session.client.query(&reader.scan, &[&first, &end, &limit]))
        })?;
        Ok(rows.iter().map(|row| (row.get::<_, &[u8]>(0)[1..].to_vec(), row.get(1))).collect())
    }

    fn with<T>(&self, read: impl FnOnce(&Reader) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let waited = self.returned.wait_timeout_while(lock(&self.idle), PATIENCE, |idle| idle.is_empty());
        let place = waited.unwrap_or_else(PoisonError::into_inner).0.pop();
        let place = place.ok_or_else(|| StoreError::Io("every connection to PostgreSQL is busy".into()))?;
        let alive = place.filter(|reader| !reader.session.client.is_closed());
        let reader = alive.map_or_else(|| Reader::open(&self.address), Ok);
        let (reader, answer) = match reader.and_then(|reader| Ok((read(&reader)?, reader))) {
            Ok((answer, reader)) => (Some(reader), Ok(answer)),
            Err(error) => (None, Err(error)),
        };
        lock(&self.idle).push(reader);
        self.returned.notify_one();
        answer
    }
}

impl Reader {
    fn open(address: &Address) -> Result<Reader, StoreError> {
        let session = Session::open(address)?;
        let prepare = |query| wait(PATIENCE, session.client.prepare(query));
        let get = prepare("SELECT value FROM evobook_data WHERE key = $1")?;
        let scan = prepare(
            "SELECT key, value FROM evobook_data WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3",
        )?;
        Ok(Reader { session, get, scan })
    }
}

/// The least key above all that start with `prefix`.
fn end_of_prefix(mut prefix: Vec<u8>) -> Vec<u8> {
    let last = prefix.iter().rposition(|&byte| byte < u8::MAX).expect("no space has the number 255");
    prefix.truncate(last + 1);
    prefix[last] += 1;
    prefix
}
