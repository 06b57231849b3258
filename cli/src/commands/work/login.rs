//! Which coordinator a worker calls, with what token, and what it may build for that one.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use backon::{ExponentialBuilder, Retryable};
use evobook_proto::{MAX_OFFERS, can_be_a_source};
use evobook_worker::WorkerError;
use serde::{Deserialize, Serialize};

use crate::{
    client::{Access, DataFolder},
    global::Global,
    output,
};

const MEMORY: &str = "work.json";

/// A token is only ever sent to an address that it was given for.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    last: Vec<String>,
    logins: BTreeMap<String, Login>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Login {
    token: String,
    ca: Option<String>,
    /// The git sources that the owner allows, or `None` until the coordinator has first answered.
    sources: Option<Vec<String>>,
}

pub async fn access(
    urls: &[String],
    global: &Global,
    folder: &DataFolder,
    name: &str,
) -> Result<Access> {
    let memory: Memory = folder.recall(MEMORY).unwrap_or_default();
    let urls = [
        urls.join(","),
        global.server.clone().unwrap_or_default(),
        memory.last.join(","),
    ];
    let urls = urls.iter().find(|urls| !urls.is_empty());
    let mut access = Access::remote(
        urls.context("name the coordinator: evobook work URL --token TOKEN")?,
        global,
    )?;
    if let Some(login) = access
        .urls
        .iter()
        .find_map(|url| memory.logins.get(url))
        .cloned()
    {
        access.token.get_or_insert(login.token);
        access.ca = access.ca.or(login.ca.map(String::into_bytes));
    }
    if access.token.is_none() {
        access.token = Some(register(&access, name).await?);
        remember(folder, &access)?;
    }
    Ok(access)
}

/// Waits for a coordinator that is away, as a worker with a token does.
async fn register(access: &Access, name: &str) -> Result<String> {
    let mut urls = access.urls.iter().cycle();
    let attempt = || {
        evobook_worker::register(
            urls.next().map_or("", String::as_str),
            name,
            access.ca.as_deref(),
        )
    };
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(Duration::from_secs(10))
        .without_max_times();
    let mut has_told = false;
    let registered = attempt
        .retry(pauses)
        .when(|error| matches!(error, WorkerError::Unreachable { .. }))
        .notify(|error, _| {
            if !std::mem::replace(&mut has_told, true) {
                output::note(format!("Trying again: {error}"));
            }
        });
    let registration = registered.await.map_err(|error| match error {
        WorkerError::Refused { .. } => {
            anyhow!("{error}\nAsk its operator for a token, and give it with --token.")
        }
        _ => error.into(),
    })?;
    output::note(format!("Registered as {}.", registration.contributor));
    Ok(registration.token)
}

pub fn remember(folder: &DataFolder, access: &Access) -> Result<()> {
    let mut memory: Memory = folder.recall(MEMORY).unwrap_or_default();
    let ca = access
        .ca
        .as_deref()
        .map(|pem| String::from_utf8_lossy(pem).into_owned());
    for url in &access.urls {
        let login = memory.logins.entry(url.clone()).or_default();
        login.token = access.token.clone().unwrap_or_default();
        login.ca.clone_from(&ca);
    }
    memory.last.clone_from(&access.urls);
    folder.remember(MEMORY, &memory)
}

pub fn remembered_sources(folder: &DataFolder, urls: &[String]) -> Option<Vec<String>> {
    let memory: Memory = folder.recall(MEMORY)?;
    let mut logins = urls.iter().filter_map(|url| memory.logins.get(url));
    logins.find_map(|login| login.sources.clone())
}

/// Adds these sources to those that are remembered already.
pub fn remember_sources(folder: &DataFolder, urls: &[String], more: &[String]) -> Result<()> {
    let known = remembered_sources(folder, urls).unwrap_or_default();
    set_sources(folder, urls, &with_sources(known, more))
}

fn set_sources(folder: &DataFolder, urls: &[String], sources: &[String]) -> Result<()> {
    let mut memory: Memory = folder.recall(MEMORY).unwrap_or_default();
    for url in urls {
        if let Some(login) = memory.logins.get_mut(url) {
            login.sources = Some(sources.to_vec());
        }
    }
    folder.remember(MEMORY, &memory)
}

/// Allows and forbids sources for the coordinator of `--server`, or else for the last one.
/// It returns the sources that are then allowed.
pub fn change_sources(
    global: &Global,
    folder: &DataFolder,
    allowed: &[String],
    forbidden: &[String],
) -> Result<Vec<String>> {
    let memory: Memory = folder.recall(MEMORY).unwrap_or_default();
    let urls = match global.server.as_deref() {
        None | Some("") => memory.last,
        Some(urls) => Access::remote(urls, global)?.urls,
    };
    ensure!(
        urls.iter().any(|url| memory.logins.contains_key(url)),
        "no worker has run for that coordinator from {}: give --allow-source to `evobook work`",
        folder.path().display()
    );
    for source in allowed {
        ensure!(
            can_be_a_source(source),
            "a worker builds from no URL that holds .., % or a backslash: write the plain address"
        );
    }
    let mut sources = with_sources(
        remembered_sources(folder, &urls).unwrap_or_default(),
        allowed,
    );
    for source in forbidden {
        ensure!(
            sources.contains(source),
            "{source} is not among the allowed sources, which are [{}]",
            sources.join(", ")
        );
        sources.retain(|known| known != source);
    }
    ensure!(
        sources.len() <= MAX_OFFERS,
        "a worker allows at most {MAX_OFFERS} sources: forbid one first"
    );
    set_sources(folder, &urls, &sources)?;
    Ok(sources)
}

pub fn with_sources(mut sources: Vec<String>, more: &[String]) -> Vec<String> {
    for source in more {
        if !sources.contains(source) {
            sources.push(source.clone());
        }
    }
    sources
}
