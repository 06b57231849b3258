//! Everything that a coordinator can be asked, apart from how the question arrives.

mod access;
mod blobs;
mod books;
mod bots;
mod campaigns;
mod chunks;
mod cluster;
mod downloads;
mod drill_room;
mod drills;
mod engines;
mod files;
mod game_list;
mod games;
mod grow;
mod leadership;
mod logins;
mod maintenance;
mod pace;
mod positions;
pub(crate) mod prune;
mod reopening;
mod repertoires;
mod requests;
mod reviews;
mod scope;
mod sources;
mod ticket_cipher;
mod tidying;
mod webhooks;
mod while_asked;
mod work;

use std::sync::{Arc, Weak};

pub use access::{Visitor, new_secret};
pub use drills::{Card, Cards, Learner};
use evobook_api::{ApiError, Role};
use evobook_book_store::{Store, StoreError, WriteLock};
pub use game_list::{GameFilter, GameList};
pub use leadership::Leadership;
pub use logins::LOGIN_SECONDS;
pub use positions::{Explored, Overview};
pub use scope::Scope;
pub use sources::Destination;
use ticket_cipher::TicketCipher;
use tokio::sync::mpsc;
pub use webhooks::check_webhook;

pub use crate::trust::Reader;
use crate::{
    clock::unix_millis,
    leader::{AfterCommit, Leader, LeaderHandle},
    migrate,
    restore::refuse_if_unfinished,
    settings::Config,
    status::SharedStatus,
};

const SWEEP_INTERVAL: std::time::Duration = std::time::Duration::from_secs(60);

/// The services of one term as leader or as standby.
/// Each term has its own, so that work left over from one can never write in the next.
pub struct Services {
    pub config: Config,
    pub leadership: Leadership,
    pub status: SharedStatus,
    pub access: access::Access,
    pub blobs: blobs::Blobs,
    /// The scope of an admin, who may read every book.
    everything: Scope,
    pub cluster: cluster::Cluster,
    pub drills: drills::Drills,
    pub files: files::Files,
    pub maintenance: maintenance::Maintenance,
    pub sources: sources::Sources,
    pub webhooks: webhooks::Webhooks,
    pub work: work::Work,
}

impl Services {
    /// Writes through `lock`, or without one to the store itself.
    pub async fn leading(
        mut config: Config,
        admin_secret: &str,
        lock: Option<Arc<dyn WriteLock>>,
    ) -> Result<Arc<Services>, StoreError> {
        if let Some(lock) = &lock {
            config.store = lock.clone();
        }
        let is_shared = lock.is_some();
        let status = SharedStatus::default();
        let opening = open_leader(config.store.clone(), status.clone(), config.builtin.clone());
        let (leader, cipher) = opening.await?;
        let (announce, inbox) = mpsc::unbounded_channel();
        let handle = LeaderHandle::spawn(leader, move |due| {
            if due != AfterCommit::default() {
                announce.send(due).ok();
            }
        })?;
        let services = Services::new(
            config,
            admin_secret,
            status,
            Leadership::Leading { handle, lock },
            cipher,
        );
        // On a shared store, an import that the last leader began may go on here.
        if !is_shared {
            services.maintenance.tidy_in_turn().await;
        }
        tokio::spawn(sweep_now_and_then(Arc::downgrade(&services)));
        tokio::spawn(act_after_commits(Arc::downgrade(&services), inbox));
        Ok(services)
    }

    /// The services for a store that cannot be written.
    /// A leader brings `copy` up to the ledger's end, and does no more.
    pub async fn reading(
        config: Config,
        admin_secret: &str,
        copy: Arc<dyn Store>,
    ) -> Result<Arc<Services>, StoreError> {
        let status = SharedStatus::default();
        let (_, cipher) = open_leader(copy, status.clone(), config.builtin.clone()).await?;
        Ok(Services::new(
            config,
            admin_secret,
            status,
            Leadership::OnlyReading,
            cipher,
        ))
    }

    /// Fails with [`StoreError::Deposed`] until some leader has made the cluster's secret, and with
    /// [`StoreError::NotUpgraded`] until one has upgraded the data.
    pub async fn standby(config: Config, admin_secret: &str) -> Result<Arc<Services>, StoreError> {
        let store = config.store.clone();
        let status = SharedStatus::default();
        let leadership = Leadership::standby(store.clone(), status.clone());
        let cipher = blocking(move || {
            store.require_upgraded()?;
            TicketCipher::load(&*store)
        })
        .await?;
        Ok(Services::new(
            config,
            admin_secret,
            status,
            leadership,
            cipher,
        ))
    }

    /// The standby that follows this leader. It shows the same until it has caught up.
    pub fn demoted(&self, config: Config, admin_secret: &str) -> Arc<Services> {
        let status = self.status.detached();
        let leadership = Leadership::standby(config.store.clone(), status.clone());
        Services::new(
            config,
            admin_secret,
            status,
            leadership,
            self.work.cipher.clone(),
        )
    }

    /// Fails unless this coordinator leads, on a disk that is not full.
    pub fn require_room_for_results(&self) -> Result<(), ApiError> {
        self.leadership.require_leader()?;
        let room = self.config.store.require_room(0);
        room.map_err(|error| ApiError::Unavailable(error.to_string()))
    }

    pub fn scope(&self, visitor: &Visitor) -> Scope {
        let reader = visitor
            .with_role(Role::Worker)
            .map_or(Reader::Stranger, |caller| Reader::of(&caller));
        self.everything.of(reader, &visitor.peer.left)
    }

    /// Runs a query that reads the store, off the network's threads.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        query: impl FnOnce(&Services) -> T + Send + 'static,
    ) -> T {
        let services = self.clone();
        blocking(move || query(&services)).await
    }

    fn new(
        config: Config,
        admin_secret: &str,
        status: SharedStatus,
        leadership: Leadership,
        cipher: TicketCipher,
    ) -> Arc<Services> {
        let store = || config.store.clone();
        let books = books::Books {
            store: store(),
            reader: Reader::Admin,
            status: status.clone(),
            recent: Arc::default(),
        };
        let webhooks = webhooks::Webhooks::new(&config);
        let blobs = blobs::Blobs::new(store(), leadership.clone(), status.clone());
        let campaigns = campaigns::Campaigns {
            reader: Reader::Admin,
            store: store(),
            status: status.clone(),
            leadership: leadership.clone(),
            webhooks: webhooks.clone(),
            pace: Arc::default(),
            blobs: blobs.clone(),
        };
        let maintenance = maintenance::Maintenance::new(&config, leadership.clone());
        let cluster = cluster::Cluster {
            builtin: config.builtin.clone(),
            open_registration: config.open_registration,
            source_prefixes: config.source_prefixes.clone(),
            status: status.clone(),
        };
        Arc::new(Services {
            access: access::Access::new(
                &config,
                admin_secret,
                status.clone(),
                leadership.clone(),
                cipher.logins.clone(),
            ),
            blobs: blobs.clone(),
            cluster: cluster.clone(),
            drills: drills::Drills::new(store(), leadership.clone()),
            files: files::Files {
                store: store(),
                leadership: leadership.clone(),
                blobs,
            },
            sources: sources::Sources::new(books.clone(), maintenance.clone()),
            work: work::Work::new(&config, leadership.clone(), cipher, cluster),
            everything: Scope {
                games: games::Games {
                    store: store(),
                    status: status.clone(),
                    campaigns: campaigns.clone(),
                },
                books,
                campaigns,
            },
            maintenance,
            webhooks,
            status,
            leadership,
            config,
        })
    }
}

async fn open_leader(
    store: Arc<dyn Store>,
    status: SharedStatus,
    builtin: String,
) -> Result<(Leader, TicketCipher), StoreError> {
    blocking(move || {
        refuse_if_unfinished(&*store)?;
        migrate::run(&store)?;
        let cipher = TicketCipher::load(&*store)?;
        let seed = u64::from_le_bytes(access::random_bytes());
        Ok((
            Leader::open(store, status, &builtin, seed, unix_millis())?,
            cipher,
        ))
    })
    .await
}

async fn act_after_commits(
    services: Weak<Services>,
    mut inbox: mpsc::UnboundedReceiver<AfterCommit>,
) {
    while let Some(due) = inbox.recv().await
        && let Some(services) = services.upgrade()
    {
        if due.has_work {
            services.work.wake_idle_workers();
        }
        for news in due.news {
            services.webhooks.tell(news, &services.status);
        }
        if due.has_ended_campaign {
            tokio::spawn(sweep(services.blobs.clone()));
        }
        if due.has_exclusion {
            tokio::spawn(async move {
                match services.maintenance.recount_if_due().await {
                    Ok(()) | Err(ApiError::Unavailable(_)) => {}
                    Err(error) => tracing::error!("the recount failed: {error}"),
                }
            });
        }
    }
}

async fn sweep_now_and_then(services: Weak<Services>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(services) = services.upgrade() else {
            return;
        };
        let blobs = services.blobs.clone();
        let maintenance = services.maintenance.clone();
        drop(services);
        sweep(blobs).await;
        maintenance.tidy_if_idle().await;
    }
}

async fn sweep(blobs: blobs::Blobs) {
    match blobs.sweep().await {
        Ok(_) | Err(ApiError::Unavailable(_)) => {}
        Err(error) => tracing::warn!("cannot delete unused files: {error}"),
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and drops this task next.
        Err(_) => std::future::pending().await,
    }
}
