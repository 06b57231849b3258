//! The thread that owns the cluster. It takes calls in groups, commits once for each group, and
//! only then answers them.

use std::{
    sync::mpsc::{self, RecvTimeoutError, TrySendError},
    time::{Duration, Instant},
};

use evobook_api::ApiError;
use evobook_book_store::StoreError;
use tokio::sync::{oneshot, watch};

use super::{AfterCommit, Leader};
use crate::clock::unix_millis;

const TICK: Duration = Duration::from_millis(50);
/// Commits keep this far apart, so that a busy cluster shares each sync among many results.
const COMMIT_SPACING: Duration = Duration::from_millis(20);
/// A group takes no more calls after this, so that its first is not kept waiting for a flood.
const LONGEST_GROUP: Duration = Duration::from_millis(40);
const MAX_CALLS_WAITING: usize = 20_000;

/// Does a call's work, and returns what sends its answer.
type Call = Box<dyn FnOnce(&mut Leader) -> Result<Box<dyn FnOnce() + Send>, StoreError> + Send>;

#[derive(Clone)]
pub struct LeaderHandle {
    /// The calls for the leader's thread. `None` asks it to stop.
    calls: mpsc::SyncSender<Option<Call>>,
    failure: watch::Receiver<Option<StoreError>>,
}

impl LeaderHandle {
    /// `announce` hears what each commit brought.
    pub fn spawn(
        mut leader: Leader,
        announce: impl Fn(AfterCommit) + Send + 'static,
    ) -> std::io::Result<LeaderHandle> {
        let (calls, inbox) = mpsc::sync_channel(MAX_CALLS_WAITING);
        let (fail, failure) = watch::channel(None);
        std::thread::Builder::new()
            .name("leader".into())
            .spawn(move || {
                let ended = drive(&mut leader, &inbox, announce);
                // Whoever waits for the end may then open the store again.
                drop(leader);
                if let Err(error) = ended {
                    tracing::error!("acknowledging nothing more: {error}");
                    fail.send_replace(Some(error));
                }
            })?;
        Ok(LeaderHandle { calls, failure })
    }

    /// Returns once all that `work` did is on disk. A failure of the store ends the thread, since
    /// its memory may then be ahead of the disk.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Leader) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (reply, answer) = oneshot::channel();
        let call: Call = Box::new(move |leader| match work(leader) {
            Err(ApiError::Store(error)) => Err(error),
            result => Ok(Box::new(move || drop(reply.send(result)))),
        });
        if let Err(TrySendError::Full(_)) = self.calls.try_send(Some(call)) {
            return Err(ApiError::Limited("the coordinator is overloaded".into()));
        }
        match answer.await {
            Ok(result) => result,
            Err(_) => Err(ApiError::Unavailable(
                self.ended()
                    .await
                    .map_or("the coordinator has stopped".into(), |error| {
                        error.to_string()
                    }),
            )),
        }
    }

    /// Waits for the thread to end, and gives the failure that ended it.
    pub async fn ended(&self) -> Option<StoreError> {
        self.failure
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()?
            .clone()
    }

    /// What a caller is told while this thread cannot write.
    pub fn absence(&self) -> ApiError {
        ApiError::Unavailable(
            self.failure
                .borrow()
                .clone()
                .unwrap_or(StoreError::Deposed)
                .to_string(),
        )
    }

    pub fn is_running(&self) -> bool {
        self.failure.has_changed().is_ok() && self.failure.borrow().is_none()
    }

    /// Asks the leader to stop. It ends after the calls that wait, with a checkpoint.
    pub fn stop(&self) {
        // An error means that it has ended already.
        self.calls.send(None).ok();
    }
}

fn drive(
    leader: &mut Leader,
    inbox: &mpsc::Receiver<Option<Call>>,
    announce: impl Fn(AfterCommit),
) -> Result<(), StoreError> {
    let mut is_stopping = false;
    while !is_stopping {
        let began = Instant::now();
        let first = match inbox.recv_timeout(TICK) {
            Err(RecvTimeoutError::Timeout) => None,
            received => Some(received.ok().flatten()),
        };
        if first.is_some() && leader.is_crowded() {
            std::thread::sleep(COMMIT_SPACING.saturating_sub(began.elapsed()));
        }
        let busy_since = Instant::now();
        leader.tick(unix_millis())?;
        let mut answers = Vec::new();
        // A checkpoint is pause enough for one group.
        let has_room = !leader.is_checkpoint_due();
        let more = std::iter::from_fn(|| {
            (has_room && busy_since.elapsed() < LONGEST_GROUP).then(|| inbox.try_recv().ok())?
        });
        for call in first.into_iter().chain(more) {
            match call {
                Some(call) => answers.push(call(leader)?),
                None => is_stopping = true,
            }
        }
        if is_stopping {
            leader.checkpoint()
        } else {
            leader.commit()
        }?;
        leader.note_pause(busy_since.elapsed());
        announce(std::mem::take(&mut leader.after_commit));
        for answer in answers {
            answer();
        }
    }
    Ok(())
}
