//! Who writes: the holder of an advisory lock, for as long as its pulse moves.
//!
//! The locks are named after the state table, so clusters in other schemas do not contend for them.

use std::{sync::Arc, time::Instant};

use super::{
    Readers, Session, check_format, upgrade,
    writer::{LEASE, PostgresWriter},
};
use crate::{LockAttempt, StoreError};

const LEAD: &str = "SELECT pg_try_advisory_lock('evobook_state'::regclass::int, 1)";
/// Marks the session that a leader writes in, so that its successor can find it.
const MARK_WRITER: &str = "SELECT pg_advisory_lock_shared('evobook_state'::regclass::int, 2)";
const OUR_LOCKS: &str = "pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2
    AND classid = 'evobook_state'::regclass
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

#[derive(Default)]
pub(super) struct Candidate {
    session: Option<Session>,
    /// The leader's last sign of life, and when it was first seen.
    seen: Option<(Pulse, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Pulse {
    backend: i32,
    count: i64,
}

impl Candidate {
    pub fn stand(&mut self, readers: &Arc<Readers>) -> Result<LockAttempt, StoreError> {
        let kept = self
            .session
            .take()
            .filter(|session| !session.client.is_closed());
        let session = kept.map_or_else(|| Session::open(&readers.address), Ok)?;
        check_format(&session)?;
        if session.value(LEAD)? {
            return Ok(LockAttempt::Won(take_over(session, readers)?));
        }
        self.unseat_if_silent(&session)?;
        self.session = Some(session);
        Ok(LockAttempt::Taken)
    }

    /// A paused process keeps its session open, and the lock with it.
    fn unseat_if_silent(&mut self, session: &Session) -> Result<(), StoreError> {
        let pulse = Pulse {
            backend: session.value(&format!(
                "SELECT coalesce(max(pid), 0) FROM {OUR_LOCKS} AND objid = 1"
            ))?,
            count: session.value("SELECT last_value FROM evobook_pulse")?,
        };
        match self.seen {
            Some((seen, since)) if seen == pulse && since.elapsed() < LEASE => {}
            Some((seen, _)) if seen == pulse => {
                tracing::warn!(
                    "the leader has been silent for {} s: ending its session",
                    LEASE.as_secs()
                );
                self.seen = None;
                let backend = pulse.backend;
                session.run(&format!(
                    "SELECT pg_terminate_backend(pid) FROM {OUR_LOCKS} AND pid = {backend}"
                ))?;
            }
            _ => self.seen = Some((pulse, Instant::now())),
        }
        Ok(())
    }
}

/// Raising the term waits for any write of the old one, which is why its session is ended first.
/// From then on the store holds all that earlier leaders will ever have written.
fn take_over(holder: Session, readers: &Arc<Readers>) -> Result<Arc<PostgresWriter>, StoreError> {
    holder.run(&format!(
        "SELECT pg_terminate_backend(pid) FROM {OUR_LOCKS} AND objid = 2"
    ))?;
    holder.run("BEGIN")?;
    // Another release may have led since the look before the lock.
    let marker = check_format(&holder)?;
    upgrade::begin(&holder, marker)?;
    let term = holder.value("UPDATE evobook_state SET term = term + 1 RETURNING term")?;
    holder.run("COMMIT")?;
    let writer = Session::open(&readers.address)?;
    writer.run(MARK_WRITER)?;
    PostgresWriter::begin(holder, writer, term, readers.clone())
}
