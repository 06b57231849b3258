//! Connections for reading, each made when it is first needed.

use std::sync::Arc;

use deadpool_postgres::{Hook, HookError, Manager, ManagerConfig, Object, Pool, PoolError};
use parking_lot::Mutex;
use tokio_postgres::{Config, Row, types::ToSql};

use super::{
    Address,
    network::NETWORK,
    session::{PATIENCE, SETTINGS, failure, wait, within},
};
use crate::{
    Reader, Space, StoreError,
    store::{Pair, end_of_prefix, flat_key, format},
};

const SINGLE_READS: usize = 8;
/// Twice the downloads that strangers may have under way, so that queries still get their turn.
const SNAPSHOTS: usize = 16;

/// The state is fixed by a transaction's first query, and not by its beginning.
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT";

pub(super) struct Readers {
    pub address: Address,
    /// The writer reads through these, so no slow download may hold one.
    single: Pool,
    snapshots: Pool,
}

/// A connection on loan. One that has failed is in an unknown state, and is closed.
struct Loan {
    connection: Mutex<Option<Object>>,
    is_in_transaction: bool,
}

impl Readers {
    pub fn new(address: Address) -> Readers {
        Readers {
            single: pool(&address, SINGLE_READS),
            snapshots: pool(&address, SNAPSHOTS),
            address,
        }
    }

    pub fn snapshot(&self) -> Result<Arc<dyn Reader>, StoreError> {
        let reader = Loan::borrow(&self.snapshots, true)?;
        reader.call(async |connection| connection.batch_execute(BEGIN_SNAPSHOT).await)?;
        Ok(Arc::new(reader))
    }
}

impl Reader for Readers {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Loan::borrow(&self.single, false)?.get(space, key)
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        Loan::borrow(&self.single, false)?.scan(space, prefix, from, limit)
    }

    fn format(&self) -> Result<u32, StoreError> {
        Loan::borrow(&self.single, false)?.format()
    }
}

impl Loan {
    fn borrow(pool: &Pool, is_in_transaction: bool) -> Result<Loan, StoreError> {
        let connection = within(PATIENCE, pool.get())?.map_err(|error| match error {
            PoolError::Backend(error) | PoolError::PostCreateHook(HookError::Backend(error)) => {
                failure(&error)
            }
            other => StoreError::Io(format!("PostgreSQL: {other}")),
        })?;
        Ok(Loan {
            connection: Some(connection).into(),
            is_in_transaction,
        })
    }

    fn query(
        &self,
        query: &str,
        parameters: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<Row>, StoreError> {
        self.call(async |connection| {
            connection
                .query(&connection.prepare_cached(query).await?, parameters)
                .await
        })
    }

    fn call<T>(
        &self,
        call: impl AsyncFnOnce(&Object) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T, StoreError> {
        let mut connection = self.connection.lock();
        let lost = || StoreError::Io("the connection to PostgreSQL was lost during a read".into());
        let answer = wait(PATIENCE, call(connection.as_ref().ok_or_else(lost)?));
        drop(connection.take_if(|_| answer.is_err()).map(Object::take));
        answer
    }
}

impl Reader for Loan {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let rows = self.query(
            "SELECT value FROM evobook_data WHERE key = $1",
            &[&flat_key(space, key)],
        )?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        let first = flat_key(space, from.max(prefix));
        let end = end_of_prefix(flat_key(space, prefix));
        let rows = self.query(
            "SELECT key, value FROM evobook_data WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3",
            &[&first, &end, &i64::try_from(limit).unwrap_or(i64::MAX)],
        )?;
        Ok(rows
            .iter()
            .map(|row| (row.get::<_, &[u8]>(0)[1..].to_vec(), row.get(1)))
            .collect())
    }

    /// Until somebody leads, the marker may be an earlier one. One query reads both, as one commit writes both.
    fn format(&self) -> Result<u32, StoreError> {
        let rows = self.query(
            "SELECT format, (SELECT value FROM evobook_data WHERE key = $1) FROM evobook_state",
            &[&flat_key(Space::Meta, format::NOTE_KEY)],
        )?;
        let Some(row) = rows.first() else {
            return Err(StoreError::damaged("evobook_state", "it is empty"));
        };
        format::of_data(row.get::<_, i32>(0).cast_unsigned(), row.get(1))
    }
}

impl Drop for Loan {
    /// The answer to a query does not wait for its transaction to end.
    fn drop(&mut self) {
        if let Some(connection) = self
            .connection
            .get_mut()
            .take_if(|_| self.is_in_transaction)
        {
            NETWORK.spawn(async move {
                let ended =
                    tokio::time::timeout(PATIENCE, connection.batch_execute("ROLLBACK")).await;
                if !matches!(ended, Ok(Ok(()))) {
                    drop(Object::take(connection));
                }
            });
        }
    }
}

fn pool(address: &Address, connections: usize) -> Pool {
    let configure = Hook::async_fn(|client, _| {
        Box::pin(async move {
            client
                .batch_execute(SETTINGS)
                .await
                .map_err(HookError::Backend)
        })
    });
    let manager = Manager::from_connect(Config::new(), address.clone(), ManagerConfig::default());
    let builder = Pool::builder(manager);
    builder
        .max_size(connections)
        .post_create(configure)
        .build()
        .expect("only timeouts need a runtime")
}
