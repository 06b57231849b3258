//! The `Control` service, with its JSON put away.

use std::{error::Error, fmt, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use evobook_api::{MAX_BLOB_BYTES, Request, request};
use evobook_game::Hash;
use evobook_proto::{
    CHUNK_BYTES, Connection, connect, describe, hash_from_wire,
    v1::{Chunk, Document, Pages, control_client::ControlClient},
};
use serde::{Serialize, de::DeserializeOwned};
use tonic::{Code, Response, Status};

use super::{Access, Client};

pub type Control = ControlClient<Connection>;

/// A failure that may pass: the coordinator is away or busy.
#[derive(Debug)]
pub struct Unreachable(String);

/// Calls the coordinator of the moment, once, while the [`Client`] is busy with something else.
#[derive(Clone)]
pub struct Caller(Box<Control>);

const MAX_ANSWER_BYTES: usize = 1 << 30;
const LOCAL_ATTEMPTS: usize = 40;

pub fn control(access: &Access) -> Result<Control> {
    let connection = connect(
        &access.urls[0],
        access.token.as_deref(),
        access.ca.as_deref(),
    )?;
    Ok(ControlClient::new(connection).max_decoding_message_size(MAX_ANSWER_BYTES))
}

impl Caller {
    pub(super) fn new(control: Control) -> Caller {
        Caller(Box::new(control))
    }

    pub async fn call<R: Request>(mut self, request: R) -> Result<R::Answer> {
        read(
            self.0
                .call(document(&request.into())?)
                .await
                .map_err(|status| anyhow!(describe(&status)))?
                .into_inner(),
        )
    }
}

impl Client {
    pub fn caller(&self) -> Caller {
        Caller::new(self.control.clone())
    }

    pub async fn call<R: Request>(&mut self, request: R) -> Result<R::Answer> {
        let document = document(&request.into())?;
        read(
            self.persist(async |control| control.call(document.clone()).await)
                .await?,
        )
    }

    /// Sends a request only once. It is for a request that must not be repeated blindly.
    pub async fn call_once<R: Request>(&mut self, request: R) -> Result<R::Answer> {
        if self.access.urls.len() > 1 {
            self.call(request::RequireLeader).await?;
        }
        let document = document(&request.into())?;
        read(
            self.attempt(&async |control| control.call(document.clone()).await)
                .await?,
        )
    }

    pub async fn put_blob(&mut self, name: &str, content: Vec<u8>) -> Result<Hash> {
        ensure!(
            content.len() <= MAX_BLOB_BYTES,
            "{name} is too large: the limit is {} MiB",
            MAX_BLOB_BYTES >> 20
        );
        let chunks: Vec<_> = content
            .chunks(CHUNK_BYTES)
            .map(|data| Chunk {
                data: data.to_vec(),
            })
            .collect();
        let reply = self
            .persist(async |control| control.put_blob(tokio_stream::iter(chunks.clone())).await)
            .await?;
        Ok(hash_from_wire(&reply.hash)?)
    }

    pub async fn put_pages(&mut self, pages: Pages) -> Result<()> {
        self.persist(async |control| control.put_pages(pages.clone()).await)
            .await
            .map(drop)
    }

    /// Tries each remote address once, and a folder until it has a coordinator again.
    pub(super) async fn persist<T>(
        &mut self,
        call: impl AsyncFn(&mut Control) -> Result<Response<T>, Status>,
    ) -> Result<T> {
        let attempts = if self.is_remote() {
            self.access.urls.len()
        } else {
            LOCAL_ATTEMPTS
        };
        for _ in 1..attempts {
            match self.attempt(&call).await {
                Err(error) if error.is::<Unreachable>() => {
                    self.idle(Duration::from_millis(50)).await?
                }
                answer => return answer,
            }
        }
        self.attempt(&call).await
    }

    async fn attempt<T>(
        &mut self,
        call: &impl AsyncFn(&mut Control) -> Result<Response<T>, Status>,
    ) -> Result<T> {
        let error = match call(&mut self.control).await {
            Ok(response) => return Ok(response.into_inner()),
            Err(status) => self.explain(&status),
        };
        if error.is::<Unreachable>() {
            self.reconnect().await?;
        }
        Err(error)
    }

    pub(super) fn explain(&self, status: &Status) -> anyhow::Error {
        let url = &self.access.urls[0];
        let cause = describe(status);
        match status.code() {
            _ if status.source().is_some() => {
                let may_need_tls = self.is_remote()
                    && !url.starts_with("https:")
                    && !cause.contains("refused")
                    && !cause.contains("proxy");
                let hint = if may_need_tls {
                    "\nIf it uses TLS, write https://."
                } else {
                    ""
                };
                Unreachable(format!("cannot reach {url}: {cause}{hint}")).into()
            }
            Code::Unavailable | Code::Cancelled => Unreachable(cause).into(),
            Code::Unauthenticated if self.access.token.is_none() => {
                anyhow!("{url} wants a token for this: give --token, or set EVOBOOK_TOKEN")
            }
            Code::Unimplemented => {
                anyhow!("{url} does not answer as an Evobook coordinator: {cause}")
            }
            _ => anyhow!(cause),
        }
    }
}

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for Unreachable {}

pub(super) fn document(value: &impl Serialize) -> Result<Document> {
    Ok(Document::of(serde_json::to_string(value)?))
}

fn read<T: DeserializeOwned>(answer: Document) -> Result<T> {
    serde_json::from_str(&answer.json)
        .context("cannot read the coordinator's answer: is it another version of evobook?")
}
