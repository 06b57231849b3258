//! The moments at which a replay meets the live state.

use evobook_book::learning::BookWriter;
use evobook_book_store::StoreError;

use super::Leader;
use crate::derived::{Derived, Replay};

impl Leader {
    pub fn is_recount_due(&self) -> bool {
        self.derived.excluded() != self.derived.checkpoint.left_out
            || self.derived.purges() != self.derived.checkpoint.purged
    }

    /// Replaces the derived state with that of a replay that has nearly caught up. The old one takes long to
    /// free, so that is left to the caller.
    pub fn install(&mut self, replay: Replay) -> Result<Derived, StoreError> {
        self.checkpoint()?;
        let old = std::mem::replace(&mut self.derived, replay.install()?);
        self.announce_changed_verdicts(&old);
        self.has_event = true;
        self.after_commit.has_work = true;
        self.sync_queues()?;
        self.reopen_the_purged(&old)?;
        Ok(old)
    }

    pub fn install_book(&mut self, replay: Replay) -> Result<Vec<BookWriter>, StoreError> {
        self.checkpoint()?;
        replay.install_book(&mut self.derived)
    }

    /// The first entry that a prune must keep, whatever its age, and why.
    ///
    /// A book holds all that its games have taught, so a campaign that teaches one keeps nothing back. Nor
    /// does one that awaits approval, which has no results.
    pub fn first_unprunable(&self) -> Option<(u64, String)> {
        let audit = self
            .derived
            .audits
            .keys()
            .next()
            .map(|&entry| (entry, "an audit that waits for a worker".to_owned()));
        let open = self
            .scheduler
            .queues
            .keys()
            .map(|id| &self.derived.campaigns[id]);
        let open =
            open.filter(|campaign| !campaign.spec.plan.learns() && !campaign.awaits_approval);
        open.map(|campaign| {
            (
                campaign.entries.0,
                format!("campaign {}, which has not ended", campaign.id),
            )
        })
        .chain(audit)
        .min()
    }

    /// What in the derived state differs from a replay that has nearly caught up.
    pub fn compare(&mut self, replay: &mut Replay) -> Result<Vec<String>, StoreError> {
        self.checkpoint()?;
        replay.advance(u64::MAX, |_, _| Ok(()))?;
        Ok(replay.differences(&self.derived))
    }
}
