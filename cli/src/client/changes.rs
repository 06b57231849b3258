//! Requests that change something, and whose outcome the exit status must tell.

use std::{
    fs::{File, TryLockError},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use evobook_api::{Request, request};

use super::{Client, Place, Unreachable};
use crate::{interrupts::Interrupts, output};

const MAX_ATTEMPTS: usize = 5;
const LOCK_INTERVAL: Duration = Duration::from_millis(10);

impl Client {
    /// Makes a change. If Ctrl-C or a broken connection takes the answer away, `find_outcome` looks at the
    /// coordinator afterwards, and gives the answer if the change was made after all.
    ///
    /// Signals no longer end the process by themselves, so this is the last long step of a command.
    pub async fn change<R: Request>(
        &mut self,
        request: R,
        find_outcome: impl AsyncFn(&mut Client) -> Result<Option<R::Answer>>,
    ) -> Result<R::Answer> {
        // Until a leader answers, nothing has been sent and a failure needs no explaining.
        self.call(request::RequireLeader).await?;
        let mut interrupts = Interrupts::listen()?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            self.hold_coordinator().await?;
            let (cause, may_repeat) = tokio::select! {
                answer = self.call_once(request.clone()) => match answer {
                    Err(error) if error.is::<Unreachable>() => (error, attempts < MAX_ATTEMPTS),
                    answer => return answer,
                },
                _ = interrupts.next() => (anyhow!("interrupted"), false),
            };
            let is_interrupted = !cause.is::<Unreachable>();
            if is_interrupted {
                output::note("Stopping");
            }
            let look = async {
                // The coordinator gives up a change whose asker has left, unless it has just made it.
                self.call(request::AwaitChanges).await?;
                find_outcome(self).await
            };
            let outcome = tokio::select! {
                outcome = look => outcome,
                _ = interrupts.next() => Err(anyhow!("interrupted again")),
            };
            let outcome = outcome.with_context(|| {
                format!("{cause:#}, and it is not known whether the change was made")
            })?;
            match outcome {
                Some(answer) => {
                    if is_interrupted {
                        output::note("It was too late to stop this.");
                    }
                    return Ok(answer);
                }
                None if may_repeat => {}
                None => bail!("{cause:#}; nothing was changed"),
            }
        }
    }

    /// Keeps a coordinator that another command has started from ending before this command does.
    pub async fn hold_coordinator(&mut self) -> Result<()> {
        // On a full disk the lock may be impossible to make, and deleting must still work.
        while let Place::Attached(address) = &self.place
            && self.hold.is_none()
            && let Ok(lock) = self.folder.use_lock()
        {
            while let Err(TryLockError::WouldBlock) = lock.try_lock_shared() {
                tokio::time::sleep(LOCK_INTERVAL).await;
            }
            if self.folder.running_coordinator().as_ref() == Some(address) {
                self.hold = Some(lock);
            } else {
                drop(lock);
                self.reconnect().await?;
            }
        }
        Ok(())
    }

    /// Lets go of the coordinator, for a command that runs on after its change.
    pub fn release_coordinator(&mut self) {
        self.hold = None;
    }

    /// Waits until no other command holds our coordinator. None can until the file is closed.
    pub(super) async fn await_other_commands(&self) -> Option<File> {
        let lock = self.folder.use_lock().ok()?;
        if lock.try_lock().is_ok() {
            return Some(lock);
        }
        let mut interrupts = Interrupts::listen().ok()?;
        let mut waits = 0;
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            waits += 1;
            if LOCK_INTERVAL * waits == Duration::from_secs(2) {
                output::note("Waiting for another command to finish its change to the data");
            }
            tokio::select! {
                () = tokio::time::sleep(LOCK_INTERVAL) => {}
                _ = interrupts.next() => return None,
            }
        }
        Some(lock)
    }
}
