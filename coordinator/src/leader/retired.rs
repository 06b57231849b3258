//! Audits of games that an earlier release's built-in engine played.

use std::collections::HashSet;

use evobook_book_store::StoreError;
use evobook_game::job::EngineId;

use super::Leader;

const INTERVAL_MILLIS: u64 = 10_000;

impl Leader {
    /// Gives up those that no worker online can replay. They would wait for ever, and hold back every prune.
    pub(super) fn give_up_retired_audits(&mut self) -> Result<(), StoreError> {
        let workers = self.scheduler.workers();
        let is_anybody_online = self.scheduler.lent_workers().next().is_some();
        if !is_anybody_online || self.clock < self.next_retirement {
            return Ok(());
        }
        self.next_retirement = self.clock + INTERVAL_MILLIS;
        let mut identities = HashSet::from([&self.builtin]);
        identities.extend(workers.values().map(|worker| &worker.abilities.builtin));
        let mut retired = Vec::new();
        for (&number, audit) in self.derived.audits.iter() {
            let is_retired = audit.task.engines().any(|(engine, _)| {
                matches!(&engine.id, EngineId::Builtin(identity) if !identities.contains(identity))
            });
            if is_retired {
                retired.push(number);
            }
        }
        for number in retired {
            self.give_up_audit(number)?;
        }
        Ok(())
    }
}
