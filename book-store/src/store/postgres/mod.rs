//! The store in a PostgreSQL database, which several coordinators share.
//!
//! `evobook_data` holds the pairs, `evobook_state` the data format and the writer's term, and the
//! sequence `evobook_pulse` counts the writer's signs of life.

mod address;
mod election;
mod network;
mod password_file;
mod readers;
mod session;
mod settings;
mod tls;
mod upgrade;
mod verifier;
mod writer;

use std::sync::Arc;

use parking_lot::Mutex;

use self::{address::Address, election::Candidate, readers::Readers, session::Session};
use super::{Batch, DATA_FORMAT, LockAttempt, Reader, ReadsThrough, Space, Store, StoreError};

/// Reads a shared store. Only the handle that [`Store::try_lock`] returns can write to it.
pub struct PostgresStore {
    readers: Arc<Readers>,
    candidate: Mutex<Candidate>,
}

impl PostgresStore {
    /// Connects to `postgres://USER:PASSWORD@HOST:PORT/DATABASE`, by libpq's rules, and makes the tables if need be.
    pub fn open(url: &str) -> Result<PostgresStore, StoreError> {
        let address = Address::parse(url)?;
        prepare_tables(&Session::open(&address)?)?;
        Ok(PostgresStore {
            readers: Arc::new(Readers::new(address)),
            candidate: Mutex::default(),
        })
    }
}

impl ReadsThrough for PostgresStore {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.readers)
    }
}

impl Store for PostgresStore {
    fn snapshot(&self, _: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.readers.snapshot()
    }

    fn commit(&self, _: Batch) -> Result<(), StoreError> {
        Err(StoreError::Deposed)
    }

    fn try_lock(&self) -> Result<LockAttempt, StoreError> {
        self.candidate.lock().stand(&self.readers)
    }
}

fn prepare_tables(session: &Session) -> Result<(), StoreError> {
    // Coordinators that start together take turns. The number spells "evobook".
    session.run("BEGIN; SELECT pg_advisory_xact_lock(28559193412693867)")?;
    if session.value("SELECT to_regclass('evobook_state') IS NULL")? {
        // Values are mostly compressed already, and small enough to stay in their rows.
        session.run(&format!(
            "CREATE TABLE evobook_data (key bytea PRIMARY KEY, value bytea NOT NULL)
                 WITH (toast_tuple_target = 8160, fillfactor = 90);
             ALTER TABLE evobook_data ALTER value SET STORAGE EXTERNAL;
             CREATE SEQUENCE evobook_pulse;
             CREATE TABLE evobook_state (format integer NOT NULL, term bigint NOT NULL);
             INSERT INTO evobook_state VALUES ({DATA_FORMAT}, 0)"
        ))?;
    }
    check_format(session)?;
    session.run("COMMIT")
}

fn check_format(session: &Session) -> Result<u32, StoreError> {
    match session
        .value::<i32>("SELECT format FROM evobook_state")?
        .cast_unsigned()
    {
        format if format > DATA_FORMAT => Err(StoreError::TooNew(format)),
        format => Ok(format),
    }
}

/// For `fuzz/`: reads a database's URL and a password file, and opens neither a file nor a connection.
#[doc(hidden)]
pub fn fuzz(text: &str) {
    let _ = settings::Settings::of_url(text);
    let _ = password_file::find(text, ["localhost", "5432", "evobook", "ann"]);
}
