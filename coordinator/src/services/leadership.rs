//! Whether a coordinator leads or stands by.

use std::{sync::Arc, time::Instant};

use evobook_api::ApiError;
use evobook_book_store::{Store, StoreError, WriteLock};
use tokio::sync::Mutex;

use super::blocking;
use crate::{
    leader::{Leader, LeaderHandle},
    status::{SharedStatus, StandbyStatus},
};

#[derive(Clone)]
pub enum Leadership {
    /// There is no lock where the store is not shared.
    Leading {
        handle: LeaderHandle,
        lock: Option<Arc<dyn WriteLock>>,
    },
    Standby(Arc<Mutex<Follower>>),
    /// The disk is too full for any write.
    OnlyReading,
}

pub struct Follower {
    store: Arc<dyn Store>,
    status: SharedStatus,
    loader: StandbyStatus,
    /// When the last refresh began, and how it went. It also serves whoever had asked by then.
    latest: Option<(Instant, Result<(), StoreError>)>,
}

impl Leadership {
    pub(super) fn standby(store: Arc<dyn Store>, status: SharedStatus) -> Leadership {
        let follower = Follower {
            store,
            status,
            loader: StandbyStatus::default(),
            latest: None,
        };
        Leadership::Standby(Arc::new(Mutex::new(follower)))
    }

    /// Runs the work as [`LeaderHandle::run`] does, or fails if this coordinator does not lead.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Leader) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        match self {
            Leadership::Leading { handle, .. } => handle.run(work).await,
            Leadership::OnlyReading => Err(only_reading()),
            Leadership::Standby(_) => Err(standing_by()),
        }
    }

    /// Whether this coordinator accepts results.
    pub fn is_leader(&self) -> bool {
        self.require_leader().is_ok()
    }

    /// Whether it can go on without a restart. On a shared store it outlives any outage.
    pub fn is_healthy(&self) -> bool {
        !matches!(self, Leadership::Leading { handle, lock: None } if !handle.is_running())
    }

    pub fn require_leader(&self) -> Result<(), ApiError> {
        match self {
            Leadership::Leading { handle, lock } => {
                let is_leading =
                    handle.is_running() && lock.as_ref().is_none_or(|lock| lock.is_held());
                if is_leading {
                    Ok(())
                } else {
                    Err(handle.absence())
                }
            }
            Leadership::OnlyReading => Err(only_reading()),
            Leadership::Standby(_) => Err(standing_by()),
        }
    }

    /// Waits until it does not lead, and gives the failure that ended its lead.
    pub async fn ended(&self) -> Option<StoreError> {
        match self {
            Leadership::Leading { handle, .. } => handle.ended().await,
            Leadership::Standby(_) | Leadership::OnlyReading => None,
        }
    }

    /// Makes the status show every event that any leader has acknowledged.
    pub async fn catch_up(&self) -> Result<(), ApiError> {
        let follower = match self {
            Leadership::Leading { lock: None, .. } | Leadership::OnlyReading => return Ok(()),
            Leadership::Leading { .. } => return self.require_leader(),
            Leadership::Standby(follower) => follower.clone(),
        };
        let asked = Instant::now();
        let mut follower = follower.lock_owned().await;
        let refreshed = blocking(move || {
            let Follower {
                store,
                status,
                loader,
                latest,
            } = &mut *follower;
            latest.take_if(|(began, _)| *began <= asked);
            latest
                .get_or_insert_with(|| (Instant::now(), loader.refresh(store, status)))
                .1
                .clone()
        });
        // Damage is for the leader to repair or report, and it may still answer.
        refreshed
            .await
            .map_err(|error| ApiError::Unavailable(error.to_string()))
    }
}

fn only_reading() -> ApiError {
    ApiError::Limited(
        "the disk is full, down to the room that a deletion needs: free a few MiB on it and start again, \
         or back up to another disk and restore there"
            .into(),
    )
}

fn standing_by() -> ApiError {
    ApiError::Unavailable(StoreError::Deposed.to_string())
}
