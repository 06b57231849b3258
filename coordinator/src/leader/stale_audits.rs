//! Gives up the audits that nobody can do. They would wait for ever, and hold back every prune.

use std::collections::HashSet;

use evobook_book_store::StoreError;
use evobook_game::job::EngineId;

use super::Leader;

const INTERVAL_MILLIS: u64 = 10_000;
/// How long an audit waits for a worker that has its outside engine. Some volunteers come only at weekends.
const PATIENCE_SECONDS: u64 = 7 * 24 * 3_600;

impl Leader {
    pub(super) fn give_up_stale_audits(&mut self) -> Result<(), StoreError> {
        if self.clock < self.next_look_at_audits {
            return Ok(());
        }
        self.next_look_at_audits = self.clock + INTERVAL_MILLIS;
        for number in self.audits_of_retired_engines() {
            self.give_up_audit(number)?;
        }
        for number in self.audits_of_absent_engines()? {
            self.give_up_audit(number)?;
        }
        Ok(())
    }

    /// The audits of an earlier release's built-in engine that no worker online has.
    fn audits_of_retired_engines(&self) -> Vec<u64> {
        // Just after a start, the old workers may be yet to call.
        if self.scheduler.lent_workers().next().is_none() {
            return Vec::new();
        }
        let workers = self.scheduler.workers().values();
        let mut identities = HashSet::from([&self.builtin]);
        identities.extend(workers.map(|worker| &worker.abilities.builtin));
        let mut retired = Vec::new();
        for (&number, audit) in self.derived.audits.iter() {
            let is_retired = audit.task.engines().any(|(engine, _)| {
                matches!(&engine.id, EngineId::Builtin(identity) if !identities.contains(identity))
            });
            if is_retired {
                retired.push(number);
            }
        }
        retired
    }

    /// The audits of outside engines that have waited long, and that no worker online can do.
    fn audits_of_absent_engines(&self) -> Result<Vec<u64>, StoreError> {
        let mut absent = Vec::new();
        for (&number, audit) in self.derived.audits.iter() {
            if !audit.task.has_an_outside_engine() {
                continue;
            }
            let opened_at = self.audited_result(number)?.map_or(0, |result| result.at);
            // The audits that follow are younger still.
            if self.unix_seconds() < opened_at + PATIENCE_SECONDS {
                break;
            }
            if !self.eligibility().has_an_auditor(audit) {
                absent.push(number);
            }
        }
        Ok(absent)
    }
}
