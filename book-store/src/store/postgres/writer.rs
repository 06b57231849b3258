use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio_postgres::types::Type;

use super::{
    Readers,
    session::{Session, wait},
};
use crate::{Batch, Reader, ReadsThrough, Space, Store, StoreError, WriteLock, store::flat_key};

/// A leader whose pulse has stood still for this long is unseated. Each side times it on its own
/// monotonic clock, and the leader's timing starts first.
pub(super) const LEASE: Duration = Duration::from_secs(5);

const PULSE_INTERVAL: Duration = Duration::from_millis(500);
/// A commit may wait for a slow disk or a replica. A database that has gone stops the pulse sooner.
const WRITE_PATIENCE: Duration = Duration::from_secs(60);
const VACUUM_PATIENCE: Duration = Duration::from_secs(6 * 3_600);
const WRITES_A_STATEMENT: usize = 2_000;

const PUT: &str = "INSERT INTO evobook_data SELECT * FROM unnest($1, $2)
    ON CONFLICT (key) DO UPDATE SET value = excluded.value";
const DELETE: &str =
    "WITH gone AS (DELETE FROM evobook_data WHERE key = ANY($1) RETURNING key, length(value))
    SELECT get_byte(key, 0), sum(length) FROM gone GROUP BY 1";

/// The handle of one leader. It never reconnects: after a break, what it staged may be gone, and
/// whether its last commit happened is unknown.
pub(super) struct PostgresWriter {
    readers: Arc<Readers>,
    /// Holds the lock and carries the pulse, which a long write must not hold up.
    holder: Session,
    writer: Session,
    /// This lock is held for the length of a transaction.
    turn: Mutex<()>,
    term: i64,
    /// The bytes deleted since the last reclaim. What an earlier leader left is for the server's autovacuum.
    deleted_bytes: Mutex<u64>,
    /// When the last pulse that arrived was sent.
    pulsed: Mutex<Option<Instant>>,
}

impl PostgresWriter {
    pub fn begin(
        holder: Session,
        writer: Session,
        term: i64,
        readers: Arc<Readers>,
    ) -> Result<Arc<PostgresWriter>, StoreError> {
        holder.run("SET synchronous_commit = off")?;
        let pulsed = Mutex::new(Some(pulse(&holder)?));
        let leader = Arc::new(PostgresWriter {
            readers,
            holder,
            writer,
            turn: Mutex::default(),
            term,
            deleted_bytes: Mutex::default(),
            pulsed,
        });
        let weak = Arc::downgrade(&leader);
        thread::Builder::new()
            .name("pulse".into())
            .spawn(move || keep_pulsing(&weak))?;
        Ok(leader)
    }

    fn write(&self, begin: &str, batch: Batch) -> Result<(), StoreError> {
        // Only a key's last write matters, and a statement may touch a row just once.
        let mut writes = BTreeMap::new();
        writes.extend(
            batch
                .into_writes()
                .map(|(space, key, value)| (flat_key(space, &key), value)),
        );
        let _turn = self.turn.lock();
        if self.pulsed.lock().is_none() {
            return Err(StoreError::Deposed);
        }
        self.transact(begin, &Vec::from_iter(writes))
            .inspect_err(|_| self.resign())
    }

    fn transact(
        &self,
        begin: &str,
        writes: &[(Vec<u8>, Option<Vec<u8>>)],
    ) -> Result<(), StoreError> {
        self.writer.run(begin)?;
        // The row stays locked to the end, so the term cannot rise between this check and the commit.
        if self
            .writer
            .value::<i64>("SELECT term FROM evobook_state FOR SHARE")?
            != self.term
        {
            return Err(StoreError::Deposed);
        }
        for part in writes.chunks(WRITES_A_STATEMENT) {
            let (keys, values): (Vec<_>, Vec<_>) = part
                .iter()
                .filter_map(|(key, value)| Some((key, value.as_ref()?)))
                .unzip();
            let deleted: Vec<_> = part
                .iter()
                .filter(|(_, value)| value.is_none())
                .map(|(key, _)| key)
                .collect();
            if !keys.is_empty() {
                let columns = [
                    (&keys as _, Type::BYTEA_ARRAY),
                    (&values as _, Type::BYTEA_ARRAY),
                ];
                wait(
                    WRITE_PATIENCE,
                    self.writer.client.execute_typed(PUT, &columns),
                )?;
            }
            if !deleted.is_empty() {
                let columns = [(&deleted as _, Type::BYTEA_ARRAY)];
                let rows = wait(
                    WRITE_PATIENCE,
                    self.writer.client.query_typed(DELETE, &columns),
                )?;
                let is_counted = |space: i32| {
                    Space::ALL
                        .get(space as usize)
                        .is_some_and(|space| space.is_in_segments())
                };
                let bytes = rows
                    .iter()
                    .filter(|row| is_counted(row.get(0)))
                    .map(|row| row.get::<_, i64>(1));
                *self.deleted_bytes.lock() += bytes.sum::<i64>().cast_unsigned();
            }
        }
        wait(WRITE_PATIENCE, self.writer.client.batch_execute("COMMIT"))
    }
}

impl ReadsThrough for PostgresWriter {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.readers)
    }
}

impl Store for PostgresWriter {
    fn snapshot(&self, _: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.readers.snapshot()
    }

    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.write("BEGIN", batch)
    }

    /// The room becomes free for new rows. Only what lies at the table's end goes back to the file system.
    fn reclaim(&self) -> Result<u64, StoreError> {
        let bytes = *self.deleted_bytes.lock();
        if bytes > 0 {
            let session = Session::open(&self.readers.address)?;
            wait(
                VACUUM_PATIENCE,
                session.client.batch_execute("VACUUM evobook_data"),
            )?;
            let mut left = self.deleted_bytes.lock();
            *left = left.saturating_sub(bytes);
        }
        Ok(bytes)
    }

    /// The next commit flushes the log up to its own place, and so covers this too.
    fn stage(&self, batch: Batch) -> Result<(), StoreError> {
        self.write("BEGIN; SET LOCAL synchronous_commit = off", batch)
    }
}

impl WriteLock for PostgresWriter {
    fn is_held(&self) -> bool {
        self.pulsed
            .lock()
            .is_some_and(|sent| sent.elapsed() < LEASE)
            && !self.holder.client.is_closed()
            && !self.writer.client.is_closed()
    }

    fn resign(&self) {
        *self.pulsed.lock() = None;
        self.writer.close();
        self.holder.close();
    }
}

fn keep_pulsing(leader: &Weak<PostgresWriter>) {
    loop {
        thread::sleep(PULSE_INTERVAL);
        let Some(leader) = leader.upgrade() else {
            return;
        };
        let Ok(sent) = pulse(&leader.holder) else {
            return leader.resign();
        };
        if let Some(pulsed) = &mut *leader.pulsed.lock() {
            *pulsed = sent;
        }
    }
}

fn pulse(holder: &Session) -> Result<Instant, StoreError> {
    let sent = Instant::now();
    holder.run("SELECT nextval('evobook_pulse')").map(|()| sent)
}
