//! One connection, used by blocking calls that each have a deadline.

use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::{Client, types::FromSqlOwned};

use super::{
    Address,
    network::{NETWORK, describe},
};
use crate::StoreError;

pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Every query goes by the primary key, and a plan made while the table is small must not forget it.
/// A commit must be on disk, whatever the server's default.
/// A leader's writing session idles for as long as its cluster does, and a snapshot for as long as its
/// reader. Older servers lack some of those limits.
pub(super) const SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config(name, '0', false) FROM pg_settings
        WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// One connection to the database. After an error its state is unknown, and it must be dropped.
pub(super) struct Session {
    pub client: Client,
    connection: AbortHandle,
}

impl Session {
    pub fn open(address: &Address) -> Result<Session, StoreError> {
        let (client, connection) = wait(PATIENCE, address.connect())?;
        let session = Session {
            client,
            connection: connection.abort_handle(),
        };
        session.run(SETTINGS).map(|()| session)
    }

    pub fn run(&self, statements: &str) -> Result<(), StoreError> {
        wait(PATIENCE, self.client.batch_execute(statements))
    }

    /// The first column of a query's only row.
    pub fn value<T: FromSqlOwned>(&self, query: &str) -> Result<T, StoreError> {
        wait(PATIENCE, async {
            self.client.query_typed_one(query, &[]).await?.try_get(0)
        })
    }

    /// Closes the connection, which also ends the calls under way.
    /// The server then rolls back, and frees the session's locks.
    pub fn close(&self) {
        self.connection.abort();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

pub(super) fn wait<T>(
    patience: Duration,
    call: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, StoreError> {
    within(patience, call)?.map_err(|error| failure(&error))
}

pub(super) fn within<T>(
    patience: Duration,
    call: impl Future<Output = T>,
) -> Result<T, StoreError> {
    let _network = NETWORK.enter();
    // Within another runtime's task, that task's budget would otherwise run out and never be renewed.
    futures_executor::block_on(tokio::task::unconstrained(tokio::time::timeout(
        patience, call,
    )))
    .map_err(|_| {
        StoreError::Io(format!(
            "PostgreSQL has not answered in {} s",
            patience.as_secs()
        ))
    })
}

pub(super) fn failure(error: &tokio_postgres::Error) -> StoreError {
    StoreError::Io(format!("PostgreSQL: {}", describe(error)))
}
