//! Replays of the ledger, run beside the live cluster, which pauses only to take one over.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use evobook_api::{ApiError, CheckReport};
use evobook_book::{BookId, Summary, archive::RunId, damaged_books, prefixes_of, stored_editions};
use evobook_book_store::{Space, Store, StoreError, store::Pause};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    Leadership, blocking,
    while_asked::{WhileAsked, require_asker},
};
use crate::{
    derived::{Checkpoint, Derived, Replay},
    leader::Leader,
    ledger::Entry,
    settings::Config,
};

/// How long a sweep waits for readers. Queries end within it, and downloads may not.
pub(super) const QUERY_PATIENCE: Duration = Duration::from_millis(500);
/// A replay that has caught up in this time is close enough for the leader to finish.
const CAUGHT_UP: Duration = Duration::from_millis(20);
const MAX_LAPS: usize = 8;

#[derive(Clone)]
pub struct Maintenance {
    pub(super) store: Arc<dyn Store>,
    pub(super) leadership: Leadership,
    /// Others depend on this coordinator, so it avoids long pauses.
    pub(super) is_resident: bool,
    /// When each unfinished import last sent blocks.
    pub(super) imports: Arc<parking_lot::Mutex<HashMap<RunId, Instant>>>,
    /// This lock is held through a recount, a check, a prune or the end of an import.
    pub(super) turn: Arc<Mutex<()>>,
}

impl Maintenance {
    pub(super) fn new(config: &Config, leadership: Leadership) -> Maintenance {
        Maintenance {
            store: config.store.clone(),
            leadership,
            is_resident: config.is_resident,
            imports: Arc::default(),
            turn: Arc::default(),
        }
    }

    /// Returns once exactly those who are excluded are left out.
    pub(super) async fn recount_if_due(&self) -> Result<(), ApiError> {
        self.alone(async |this: Maintenance| this.settle_exclusions().await)
            .await
    }

    pub(super) async fn rebuild_book(&self, book: BookId) -> Result<(), ApiError> {
        self.alone(async move |this: Maintenance| {
            let replay = this
                .replay(
                    move |live| Replay::of_book(live, book),
                    u64::MAX,
                    |_, _| Ok(()),
                )
                .await?;
            this.take_over(replay, Leader::install_book).await?;
            this.drop_unused_editions().await
        })
        .await
    }

    pub(super) async fn repair(&self) -> Result<(), ApiError> {
        self.alone(async |this: Maintenance| this.recount().await)
            .await
    }

    /// Looks for damage in the data. It changes nothing, so it ends once the asker has `left`.
    pub(super) async fn check(&self, left: CancellationToken) -> Result<CheckReport, ApiError> {
        self.alone(async |this: Maintenance| {
            let found = this.find_damage(left).await;
            this.drop_unused_editions().await?;
            let damage = match found {
                Err(ApiError::Store(StoreError::Damaged(cause))) => {
                    vec![format!("{cause}; restore a backup")]
                }
                damage => damage?,
            };
            let Checkpoint { cursor, games, .. } = this
                .leadership
                .run(|leader| Ok(leader.derived.checkpoint.clone()))
                .await?;
            Ok(CheckReport {
                ok: damage.is_empty(),
                entries: cursor,
                games,
                damage,
            })
        })
        .await
    }

    /// One piece of such work runs at a time, and to its end even if the caller hangs up.
    pub(super) async fn alone<
        T: Send + 'static,
        Work: Future<Output = Result<T, ApiError>> + Send,
    >(
        &self,
        work: impl FnOnce(Maintenance) -> Work + Send + 'static,
    ) -> Result<T, ApiError> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            let _turn = this.turn.clone().lock_owned().await;
            work(this).await
        });
        task.await
            .map_err(|error| ApiError::Unavailable(error.to_string()))?
    }

    pub(super) async fn settle_exclusions(&self) -> Result<(), ApiError> {
        while self
            .leadership
            .run(|leader| Ok(leader.is_recount_due()))
            .await?
        {
            self.recount().await?;
        }
        Ok(())
    }

    async fn recount(&self) -> Result<(), ApiError> {
        let replay = self.replay(Replay::beside, u64::MAX, |_, _| Ok(())).await?;
        self.take_over(replay, Leader::install).await?;
        tracing::info!("recounted from the ledger");
        self.drop_unused_editions().await
    }

    async fn take_over<Old: Send + 'static>(
        &self,
        mut replay: Replay,
        install: fn(&mut Leader, Replay) -> Result<Old, StoreError>,
    ) -> Result<(), ApiError> {
        let replay = self
            .catch_up(blocking(move || replay.prepare().map(|()| replay)).await?)
            .await?;
        let old = self
            .leadership
            .run(move |leader| Ok(install(leader, replay)?))
            .await?;
        tokio::task::spawn_blocking(move || drop(old));
        Ok(())
    }

    /// Each lap applies what came in during the last, so that little is left for the leader's thread.
    async fn catch_up(&self, mut replay: Replay) -> Result<Replay, ApiError> {
        for _ in 0..MAX_LAPS {
            self.leadership
                .run(|leader| Ok(leader.checkpoint()?))
                .await?;
            let began = Instant::now();
            replay =
                blocking(move || replay.advance(u64::MAX, |_, _| Ok(())).map(|()| replay)).await?;
            if began.elapsed() < CAUGHT_UP {
                break;
            }
        }
        Ok(replay)
    }

    pub(super) async fn replay(
        &self,
        of: impl FnOnce(&Derived) -> Replay + Send + 'static,
        last: u64,
        inspect: impl Fn(u64, &Entry) -> Result<(), StoreError> + Send + 'static,
    ) -> Result<Replay, ApiError> {
        let begin = |leader: &mut Leader| Ok(leader.checkpoint().map(|()| of(&leader.derived))?);
        let mut replay = self.leadership.run(begin).await?;
        let leadership = self.leadership.clone();
        let inspect = move |number, entry: &Entry| match leadership.is_leader() {
            true => inspect(number, entry),
            false => Err(StoreError::Io("the coordinator is stopping".into())),
        };
        Ok(blocking(move || replay.advance(last, inspect).map(|()| replay)).await?)
    }

    async fn find_damage(&self, left: CancellationToken) -> Result<Vec<String>, ApiError> {
        self.settle_exclusions().await?;
        let store = WhileAsked::around(self.store.clone(), &left);
        blocking(move || {
            summaries(&*store)?
                .iter()
                .try_for_each(|book| book.archive.verify(&*store))
        })
        .await?;
        let replay = self.replay(Replay::beside, u64::MAX, move |number, entry| match entry {
            _ if left.is_cancelled() => require_asker(&left),
            Entry::Result(accepted) => (accepted.result.verify(&accepted.ticket.task))
                .map_err(|error| StoreError::damaged(format!("ledger entry {number}"), error)),
            _ => Ok(()),
        });
        let mut replay = self.catch_up(replay.await?).await?;
        let (mut damage, replay) = self
            .leadership
            .run(move |leader| Ok((leader.compare(&mut replay)?, replay)))
            .await?;
        let store = self.store.clone();
        let books = blocking(move || {
            drop(replay);
            damaged_books(&*store)
        });
        damage.extend(
            books
                .await?
                .into_iter()
                .map(|name| format!("the book {name} has damaged positions")),
        );
        Ok(damage
            .into_iter()
            .map(|what| format!("{what}; run `evobook check --repair`"))
            .collect())
    }

    /// An edition that a download may still be reading goes when that ends, and nobody waits for it.
    pub(super) async fn drop_unused_editions(&self) -> Result<(), ApiError> {
        let store = self.store.clone();
        let is_resident = self.is_resident;
        let dropped = blocking(move || {
            let mut unused = stored_editions(&*store)?;
            for book in summaries(&*store)? {
                unused.remove(&book.edition);
            }
            let is_unread =
                unused.is_empty() || store.await_snapshots(Space::Nodes, QUERY_PATIENCE);
            let delete = move |store: &dyn Store| {
                if unused.is_empty() {
                    return Ok(());
                }
                store.discard(&prefixes_of(&unused), pause_allowed(store, is_resident))
            };
            if is_unread {
                return delete(&*store);
            }
            tokio::task::spawn_blocking(move || {
                store.await_snapshots(Space::Nodes, Duration::MAX);
                delete(&*store).unwrap_or_else(|error| {
                    tracing::warn!("cannot delete a book's old edition: {error}")
                });
            });
            Ok(())
        });
        Ok(dropped.await?)
    }
}

/// The room of deleted data is not worth a long pause of a cluster that has plenty.
pub(super) fn pause_allowed(store: &dyn Store, is_resident: bool) -> Pause {
    if is_resident && store.require_room(0).is_ok() {
        Pause::Brief
    } else {
        Pause::Any
    }
}

fn summaries(store: &dyn Store) -> Result<Vec<Summary>, StoreError> {
    Summary::all(&*store.snapshot(&[Space::Books])?)
}
