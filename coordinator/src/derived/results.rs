//! A result, as it reaches its contributor, its campaign and its book.

use evobook_api::WorkSoFar;
use evobook_book_store::StoreError;
use evobook_campaigns::{Received, kinds::Kind};
use evobook_game::job::{Task, TaskResult};

use super::Derived;
use crate::ledger::{Accepted, AuditVerdict};

impl Derived {
    pub(super) fn accept(&mut self, number: u64, accepted: &Accepted) -> Result<(), StoreError> {
        if !could_have_been_accepted(accepted) {
            let place = format!("the ledger at entry {number}");
            return Err(StoreError::damaged(
                place,
                "no coordinator accepts such a result",
            ));
        }
        let ticket = &accepted.ticket;
        self.checkpoint.time = accepted.at;
        self.credit(accepted);
        if let Some(overdue) = accepted.gives_up_audit {
            self.close_audit(&AuditVerdict::given_up(overdue));
        }
        if accepted.is_audited {
            self.open_audit(number, accepted);
        }
        let Some(campaign) = self.campaigns.get_mut(&ticket.unit.campaign) else {
            return Ok(());
        };
        // A liar gains nothing by saying that an engine works, but would gain by saying that it cannot be audited.
        let is_harmless =
            matches!(&accepted.result, TaskResult::Probe(probed) if probed.deterministic);
        if self.checkpoint.leaves_out(campaign.id, &ticket.contributor) && !is_harmless {
            campaign.pass_over(ticket.unit);
            return Ok(());
        }
        // A restored contributor's job may have been done again meanwhile. The first result stands.
        if !campaign.wants(ticket.unit) {
            return Ok(());
        }
        campaign.core_millis += u64::from(accepted.core_millis);
        campaign.accept(&Received {
            entry: number,
            contributor: &ticket.contributor,
            witness: accepted.witness,
            unit: ticket.unit,
            task: &ticket.task,
            result: &accepted.result,
            cpu: &ticket.cpu,
        });
        self.teach_book(number, accepted)
    }

    fn credit(&mut self, accepted: &Accepted) {
        let ticket = &accepted.ticket;
        let is_search = ticket.task.is_short_games() || matches!(ticket.task, Task::Search(_));
        let games = ticket.task.whole_games();
        self.checkpoint.games += games;
        let Some(contributor) = self.contributors.get_mut(&ticket.contributor) else {
            return;
        };
        contributor.games += games;
        contributor.searches += u64::from(is_search);
        contributor.core_millis += u64::from(accepted.core_millis);
        contributor.credit.note_work(WorkSoFar {
            at: accepted.at,
            games: contributor.games,
            searches: contributor.searches,
            core_seconds: contributor.core_millis / 1_000,
        });
    }

    fn teach_book(&mut self, number: u64, accepted: &Accepted) -> Result<(), StoreError> {
        let ticket = &accepted.ticket;
        let campaign = &self.campaigns[&ticket.unit.campaign];
        let plan = &campaign.spec.plan;
        let Some(id) = campaign.fed_book() else {
            return Ok(());
        };
        let Some(book) = self.books.get_mut(&id) else {
            return Ok(());
        };
        match (&ticket.task, &accepted.result) {
            (Task::Games(games), TaskResult::Games(records)) => {
                let mut lessons = book.learn();
                for (game, record) in games.iter().zip(records) {
                    if ticket.task.is_short_games() {
                        lessons.short_game(game, record)?;
                    } else if plan.learns() {
                        lessons.training_game(number, game, record)?;
                    } else {
                        lessons.match_game(number, game, record)?;
                    }
                }
            }
            (Task::Search(search), TaskResult::Search(lines)) => {
                let Some(purpose) = ticket.purpose.or(plan.traits().searches_for) else {
                    return Ok(());
                };
                let mut lessons = book.learn();
                if let Some(line) = plan.book().and_then(|used| used.grows_from) {
                    lessons = lessons.below(line);
                }
                if let Some(answer) = lessons.search(search, purpose, lines)?
                    && let Some(finder) = self.contributors.get_mut(&ticket.contributor)
                {
                    let line = search.opening.extended([answer]);
                    finder.credit.note_line(accepted.at, id, line);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// What campaigns and books take for granted, and a backup that was altered may lack. A stored result is not verified
/// again, since an earlier release may have judged it by other rules.
fn could_have_been_accepted(accepted: &Accepted) -> bool {
    let has_an_empty_line = match &accepted.result {
        TaskResult::Search(lines) => lines.iter().any(|line| line.moves.is_empty()),
        _ => false,
    };
    !has_an_empty_line && accepted.ticket.unit.index < u64::MAX
}
