//! Takes a coordinator from standing by to leading and back, as its store allows.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use evobook_book_store::{LockAttempt, StoreError, WriteLock};
use tokio::{sync::watch, time::sleep};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::listener::Routers;
use crate::{
    grpc,
    leader::LeaderHandle,
    services::{Leadership, Services, blocking, new_secret},
    settings::Config,
};

const ELECTION_INTERVAL: Duration = Duration::from_millis(250);
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const SWEEP_PATIENCE: Duration = Duration::from_secs(5);
/// A leader that has failed gives the others a chance first.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// Makes the routes for every request that is not gRPC. It is called again whenever the lead changes hands.
pub type HttpRoutes = fn(Arc<Services>) -> axum::Router;

pub(super) struct Failover {
    config: Config,
    http: HttpRoutes,
    pub admin_secret: String,
    /// The routers of the present services.
    pub routers: watch::Sender<Routers>,
    /// Why it can acknowledge nothing more, for good.
    pub failure: watch::Sender<Option<StoreError>>,
    services: Arc<Services>,
}

impl Failover {
    pub async fn start(config: Config, http: HttpRoutes) -> Result<Failover, StoreError> {
        let admin_secret = new_secret();
        let mut has_said_why = false;
        let services = loop {
            if let Some(leading) = elect(&config, &admin_secret).await? {
                break leading;
            }
            match Services::standby(config.clone(), &admin_secret).await {
                Err(StoreError::Deposed) => sleep(ELECTION_INTERVAL).await,
                Err(cause @ StoreError::NotUpgraded(_)) => {
                    if !has_said_why {
                        tracing::warn!("waiting, since another coordinator leads and {cause}");
                        has_said_why = true;
                    }
                    sleep(ELECTION_INTERVAL).await;
                }
                started => {
                    let services = started?;
                    tracing::info!("standing by, since another coordinator leads");
                    services.leadership.catch_up().await.ok();
                    break services;
                }
            }
        };
        let routers = watch::Sender::new(routers(&services, http));
        Ok(Failover {
            config,
            http,
            admin_secret,
            routers,
            failure: watch::Sender::new(None),
            services,
        })
    }

    pub async fn run(mut self, stop: CancellationToken) {
        while !stop.is_cancelled() {
            match self.next_services(&stop).await {
                Ok(Some(services)) => {
                    self.routers.send_replace(routers(&services, self.http));
                    self.services = services;
                }
                Ok(None) => {}
                Err(failure) => {
                    self.failure.send_replace(Some(failure));
                    stop.cancelled().await;
                }
            }
        }
        retire(&self.services).await;
        blocking(move || self.config.store.finish()).await;
    }

    /// Waits for the services that take the place of the present ones. It gives `None` when told to stop.
    async fn next_services(
        &mut self,
        stop: &CancellationToken,
    ) -> Result<Option<Arc<Services>>, StoreError> {
        let (handle, lock) = match self.services.leadership.clone() {
            Leadership::Leading { handle, lock } => (handle, lock),
            Leadership::Standby(_) => return self.stand_by(stop).await,
            Leadership::OnlyReading => return self.await_room(stop).await,
        };
        let Some(cause) = stop
            .run_until_cancelled(fall(&handle, lock.as_deref()))
            .await
        else {
            return Ok(None);
        };
        let Some(lock) = lock else { return Err(cause) };
        let cause = unless_final(cause, &*lock)?;
        tracing::warn!("standing by: {cause}");
        // The leader's thread may be waiting for a database that has gone, so nothing waits for that thread.
        tokio::task::spawn_blocking(move || handle.stop());
        Ok(Some(
            self.services
                .demoted(self.config.clone(), &self.admin_secret),
        ))
    }

    async fn await_room(
        &mut self,
        stop: &CancellationToken,
    ) -> Result<Option<Arc<Services>>, StoreError> {
        while stop
            .run_until_cancelled(sleep(PAUSE_AFTER_FAILURE))
            .await
            .is_some()
        {
            let copy = self.config.store.clone();
            if let Some(store) = blocking(move || copy.reopen()).await? {
                std::mem::replace(&mut self.config.store, store).finish();
                tracing::info!("the disk has room again");
                return elect(&self.config, &self.admin_secret).await;
            }
        }
        Ok(None)
    }

    async fn stand_by(
        &self,
        stop: &CancellationToken,
    ) -> Result<Option<Arc<Services>>, StoreError> {
        let _following = AbortOnDropHandle::new(tokio::spawn(follow(self.services.clone())));
        let mut pause = PAUSE_AFTER_FAILURE;
        let mut complaint = String::new();
        while stop.run_until_cancelled(sleep(pause)).await.is_some() {
            pause = ELECTION_INTERVAL;
            match elect(&self.config, &self.admin_secret).await {
                Ok(Some(leader)) => return Ok(Some(leader)),
                Ok(None) => complaint.clear(),
                Err(error) if is_final(&error) => return Err(error),
                Err(error) => {
                    pause = PAUSE_AFTER_FAILURE;
                    if std::mem::replace(&mut complaint, error.to_string()) != complaint {
                        tracing::warn!("cannot lead yet: {complaint}");
                    }
                }
            }
        }
        Ok(None)
    }
}

fn routers(services: &Arc<Services>, http: HttpRoutes) -> Routers {
    Routers {
        grpc: grpc::routes(services),
        http: http(services.clone()),
    }
}

async fn elect(config: &Config, admin_secret: &str) -> Result<Option<Arc<Services>>, StoreError> {
    let store = config.store.clone();
    let lock = match blocking(move || store.try_lock()).await? {
        LockAttempt::Taken => return Ok(None),
        LockAttempt::Won(lock) => Some(lock),
        LockAttempt::Sole => None,
        LockAttempt::OnlyACopy(copy) => {
            tracing::warn!("the disk is full, so the data can only be read and backed up");
            return Services::reading(config.clone(), admin_secret, copy)
                .await
                .map(Some);
        }
    };
    match (
        Services::leading(config.clone(), admin_secret, lock.clone()).await,
        lock,
    ) {
        (Ok(services), lock) => {
            for _ in lock.iter() {
                tracing::info!("leading");
            }
            Ok(Some(services))
        }
        (Err(error), Some(lock)) => Err(unless_final(error, &*lock)?),
        (Err(error), None) => Err(error),
    }
}

/// Waits until a leader can acknowledge nothing more.
async fn fall(handle: &LeaderHandle, lock: Option<&dyn WriteLock>) -> StoreError {
    let lapse = async {
        let Some(lock) = lock else {
            return std::future::pending().await;
        };
        while lock.is_held() {
            sleep(ELECTION_INTERVAL).await;
        }
    };
    tokio::select! {
        biased;
        failure = handle.ended() => failure.unwrap_or_else(|| StoreError::Io("the coordinator stopped unexpectedly".into())),
        () = lapse => lapsed(),
    }
}

/// A leader writes a last checkpoint, so that whoever leads next has nothing to replay.
async fn retire(services: &Services) {
    let Leadership::Leading { handle, lock } = services.leadership.clone() else {
        return;
    };
    services.blobs.finish_sweep(SWEEP_PATIENCE).await;
    blocking(move || handle.stop()).await;
    services.leadership.ended().await;
    if let Some(lock) = lock {
        lock.resign();
    }
    services.webhooks.finish().await;
}

async fn follow(services: Arc<Services>) {
    loop {
        let began = Instant::now();
        // The election reports a database that is away.
        services.leadership.catch_up().await.ok();
        // However much there is to load, this takes a small share of the database's time.
        sleep(REFRESH_INTERVAL.max(began.elapsed() * 5)).await;
    }
}

/// Gives up the lock under which `error` arose. A leader that has been replaced may take its successor's
/// writes for damage, so only damage seen in office is final.
fn unless_final(error: StoreError, lock: &dyn WriteLock) -> Result<StoreError, StoreError> {
    let was_held = lock.is_held();
    lock.resign();
    match is_final(&error) {
        true if was_held => Err(error),
        true => Ok(lapsed()),
        false => Ok(error),
    }
}

fn is_final(error: &StoreError) -> bool {
    matches!(error, StoreError::Damaged(_) | StoreError::TooNew(_))
}

fn lapsed() -> StoreError {
    StoreError::Io("this coordinator has lost its hold on the database".into())
}
