use std::{path::Path, sync::Arc, thread, time::Duration};

use evobook_proto::Abilities;
use parking_lot::{Condvar, Mutex};
use tokio::sync::{Notify, watch};

use crate::{
    Config, WorkerError,
    client::Client,
    cores,
    host::Host,
    queue::Queue,
    state::{Activity, Shared, Status},
};

/// A running worker, on threads of its own. Dropping it aborts it.
pub struct Worker {
    shared: Arc<Shared>,
    outcome: watch::Receiver<Option<Result<(), WorkerError>>>,
}

impl Worker {
    /// Checks the settings and starts. It needs no async runtime, and may be called inside one.
    pub fn start(config: Config) -> Result<Worker, WorkerError> {
        let internal = |error: std::io::Error| WorkerError::Internal(error.to_string());
        let host = Arc::new(Host::new(config)?);
        let cores = host.config.cores;
        let shared = Arc::new(Shared {
            host,
            queue: Mutex::new(Queue::new(cores)),
            status: Mutex::new(Status {
                cores,
                ..Status::default()
            }),
            work: Condvar::new(),
            news: Notify::new(),
            farewell: watch::Sender::new(None),
        });
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(internal)?;
        let client = {
            let _inside = runtime.enter();
            Client::new(shared.clone())
        };
        let client = match client {
            Ok(client) => client,
            Err(error) => {
                runtime.shutdown_background();
                return Err(error);
            }
        };
        let (ended, outcome) = watch::channel(None);
        let inner = shared.clone();
        let run = move || {
            let cores = cores::spawn(&inner);
            let result = if cores.is_ok() {
                runtime.block_on(client.run())
            } else {
                Ok(())
            };
            inner.stop(Queue::abort, Duration::ZERO);
            // The runtime turns until the cores are done, since one may be inside a download.
            let join =
                move || cores.map(|cores| cores.into_iter().for_each(|core| drop(core.join())));
            let joined = runtime
                .block_on(runtime.spawn_blocking(join))
                .unwrap_or(Ok(()));
            runtime.shutdown_background();
            ended.send_replace(Some(joined.map_err(internal).and(result)));
        };
        thread::Builder::new()
            .name("client".to_owned())
            .spawn(run)
            .map_err(internal)?;
        Ok(Worker { shared, outcome })
    }

    pub fn abilities(&self) -> &Abilities {
        &self.shared.host.abilities
    }

    /// A file whose change has made one of its programs another engine, so that it turns that one's jobs down.
    pub fn changed_file(&self) -> Option<&Path> {
        self.shared.host.programs.changed_file()
    }

    pub fn status(&self) -> Status {
        let mut status = self.shared.status.lock().clone();
        let queue = self.shared.queue.lock();
        status.busy_cores = queue.busy_cores();
        status.search_time = self.shared.host.search_time();
        status.state = match status.state {
            _ if self.outcome.borrow().is_some() => Activity::Stopped,
            _ if queue.is_closed() => Activity::Finishing,
            Activity::Connecting => Activity::Connecting,
            _ if status.busy_cores > 0 || queue.has_waiting() => Activity::Working,
            _ => Activity::Idle,
        };
        status
    }

    /// Completes the running jobs, hands back the others, delivers and stops.
    pub fn finish(&self) {
        self.shared.stop(Queue::close, Duration::from_secs(30));
    }

    /// Hands back all jobs, delivers what is done and stops.
    pub fn abort(&self) {
        self.shared.stop(Queue::abort, Duration::from_secs(3));
    }

    /// Returns once the worker has stopped and all its programs have ended. Only a refusal is an
    /// error: whatever else goes wrong with the connection is tried again.
    pub async fn wait(&self) -> Result<(), WorkerError> {
        let mut outcome = self.outcome.clone();
        let ended = outcome
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|ended| ended.clone());
        ended.unwrap_or_else(|| {
            Err(WorkerError::Internal(
                "its client thread panicked".to_owned(),
            ))
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.abort();
    }
}
