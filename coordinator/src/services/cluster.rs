//! The cluster's totals and its contributors.

use std::sync::Arc;

use evobook_api::{
    ApiError, ClusterView, ContributorHistory, ContributorList, ContributorView, WorkSoFar,
    WorkerList,
};
use evobook_book_store::Space;
use evobook_proto::{MAX_OFFERS, can_be_a_source, source_is_allowed};

use super::Scope;
use crate::{
    clock::unix_millis,
    derived::StoredMap,
    status::SharedStatus,
    trust::{Contributor, LOCAL},
};

#[derive(Clone)]
pub struct Cluster {
    pub(super) builtin: String,
    pub(super) open_registration: bool,
    /// The prefixes of the git sources that the operator has allowed.
    pub(super) source_prefixes: Vec<String>,
    pub(super) status: SharedStatus,
}

impl Cluster {
    pub fn view(&self) -> ClusterView {
        let builtin = self.builtin.clone();
        let open_registration = self.open_registration;
        let sources = self.sources();
        let status = self.status.read();
        ClusterView {
            builtin,
            open_registration,
            sources,
            repositories: status.repositories.clone(),
            ..status.cluster.clone()
        }
    }

    /// The git sources that the operator has allowed, and those of the published engines that lie elsewhere.
    pub fn sources(&self) -> Vec<String> {
        let mut sources = self.source_prefixes.clone();
        for url in self.status.read().repositories.values() {
            // A worker would never build from some, or would take them for a flag.
            let is_usable = can_be_a_source(url) && !url.starts_with('-');
            if is_usable && !source_is_allowed(&sources, url) {
                sources.push(url.clone());
            }
        }
        sources.truncate(MAX_OFFERS);
        sources
    }

    pub fn workers(&self) -> Arc<WorkerList> {
        self.status.read().workers.clone()
    }

    /// The contributors, those with the most games first. The folder's owner is listed once it has contributed.
    pub fn contributors(&self) -> ContributorList {
        let mut contributors: Vec<_> = self.status.read().contributors.values().cloned().collect();
        contributors.retain(|found| {
            found.name != LOCAL || found.games + found.searches + found.workers > 0
        });
        contributors.sort_by_key(|found| std::cmp::Reverse(found.games));
        ContributorList { contributors }
    }

    /// The contributors without the tokens that nobody has used.
    /// They are sorted by core time, so that every kind of job counts.
    pub fn active_contributors(&self) -> Vec<ContributorView> {
        let mut all = self.contributors().contributors;
        all.retain(|found| found.games + found.searches + found.audits_done + found.workers > 0);
        all.sort_by_key(|found| std::cmp::Reverse(found.core_seconds));
        all
    }
}

impl Scope {
    /// Lines of books that the reader may not see, or that are gone, are left out.
    pub fn contributor(&self, name: &str) -> Result<ContributorHistory, ApiError> {
        let contributor = self.games.status.read().contributors.get(name).cloned();
        let contributor =
            contributor.ok_or_else(|| ApiError::NotFound("there is no such contributor".into()))?;
        let snapshot = self.games.store.snapshot(&[Space::Contributors])?;
        let saved = StoredMap::<String, Contributor>::saved_row(
            &*snapshot,
            Space::Contributors,
            &contributor.name,
        )?;
        let credit = saved.unwrap_or_default().credit;
        let books = self.books.summaries()?.into_iter();
        let names = books.map(|book| (book.id, book.name)).collect();
        let lines = credit.lines(&names).collect();
        let ContributorView {
            games,
            searches,
            core_seconds,
            ..
        } = contributor;
        let mut work = credit.moments;
        if !work.is_empty() {
            work.push(WorkSoFar {
                at: unix_millis() / 1_000,
                games,
                searches,
                core_seconds,
            });
        }
        Ok(ContributorHistory {
            contributor,
            lines_found: credit.lines_found,
            work,
            lines,
        })
    }
}
