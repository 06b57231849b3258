use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use backon::{ConstantBuilder, Retryable};
use evobook_game::{Hash, job::TaskFailure};
use evobook_proto::{
    Connection, describe,
    v1::{FetchBlobRequest, work_client::WorkClient},
};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::{
    runtime::Handle,
    time::{sleep, timeout},
};
use tonic::{Code, Status};

use super::cache_failure;
use crate::error::{declined, stopped, voided};

/// The longest silence in a download.
const SILENCE: Duration = Duration::from_secs(30);
/// The retries for the beginning of a download, which are enough to outlast a coordinator's restart.
const RETRIES: ConstantBuilder = ConstantBuilder::new()
    .with_delay(Duration::from_millis(500))
    .with_max_times(20);

/// The coordinator that answered last, and the runtime that drives the connection to it.
#[derive(Default)]
pub(super) struct Source(Mutex<Option<(Handle, WorkClient<Connection>)>>);

impl Source {
    pub fn set(&self, client: WorkClient<Connection>) {
        *self.0.lock() = Some((Handle::current(), client));
    }

    /// Downloads a blob, and blocks the calling core meanwhile. What it wrote to `out` is the blob only if it succeeds.
    pub fn download(
        &self,
        hash: Hash,
        limit: u64,
        out: &mut impl Write,
        stop: &AtomicBool,
    ) -> Result<(), TaskFailure> {
        let (runtime, _) = self.current().map_err(|status| failure(hash, &status))?;
        let until_stopped = async {
            while !stop.load(Relaxed) {
                sleep(Duration::from_millis(100)).await;
            }
        };
        runtime.block_on(async {
            tokio::select! {
                result = self.copy(hash, limit, out) => result,
                () = until_stopped => Err(stopped()),
            }
        })
    }

    async fn copy(&self, hash: Hash, limit: u64, out: &mut impl Write) -> Result<(), TaskFailure> {
        let failed = |status| failure(hash, &status);
        let mut hasher = Sha256::new();
        let mut length = 0;
        loop {
            let offset = length;
            let begin = || async {
                patiently(self.current()?.1.fetch_blob(FetchBlobRequest {
                    hash: hash.0.into(),
                    offset,
                }))
                .await
            };
            let begun = begin
                .retry(RETRIES)
                .when(|status| status.code() != Code::NotFound)
                .await;
            let mut chunks = begun.map_err(failed)?.into_inner();
            let ending = loop {
                let chunk = match patiently(chunks.message()).await {
                    Ok(Some(chunk)) => chunk,
                    ending => break ending,
                };
                length += chunk.data.len() as u64;
                if length > limit {
                    return Err(declined(format!(
                        "blob {hash:?} is larger than {limit} bytes"
                    )));
                }
                hasher.update(&chunk.data);
                out.write_all(&chunk.data).map_err(cache_failure)?;
            };
            // A download that is cut goes on from there, as long as each try brings more.
            match ending {
                Ok(_) => break,
                Err(status) if length == offset => return Err(failed(status)),
                Err(_) => {}
            }
        }
        let is_intact = Hash(hasher.finalize().into()) == hash;
        if is_intact {
            Ok(())
        } else {
            Err(voided(format!("blob {hash:?} arrived damaged")))
        }
    }

    fn current(&self) -> tonic::Result<(Handle, WorkClient<Connection>)> {
        self.0
            .lock()
            .clone()
            .ok_or_else(|| Status::unavailable("there is no coordinator"))
    }
}

fn failure(hash: Hash, status: &Status) -> TaskFailure {
    voided(format!("cannot fetch blob {hash:?}: {}", describe(status)))
}

async fn patiently<T>(step: impl Future<Output = tonic::Result<T>>) -> tonic::Result<T> {
    timeout(SILENCE, step)
        .await
        .map_err(|_| Status::deadline_exceeded("no answer"))?
}
