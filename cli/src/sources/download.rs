//! One answer of a site, asked for as the sites wish: one request at a time, and a pause after a 429.

use std::{
    io::{Read, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use ureq::http::{StatusCode, header};

use crate::output::{self, Progress};

const PATIENCE: Duration = Duration::from_secs(60);
/// What lichess asks for, unless an answer names its own time.
const USUAL_PAUSE_SECONDS: u64 = 60;
const MAX_PAUSE_SECONDS: u64 = 300;
const MAX_PAUSES: usize = 3;
const PRODUCT: &str = concat!("evobook/", env!("CARGO_PKG_VERSION"));
pub const WAYS_OUT: &str =
    "try again later or with --contact, or download the games from the site and import that file";

/// Both sites ask a program to say what it is and whom to write to.
pub fn user_agent(contact: Option<&str>) -> String {
    let purpose = "chess opening book; imports one player's games";
    match contact {
        Some(contact) => format!("{PRODUCT} ({purpose}; contact: {contact})"),
        None => format!("{PRODUCT} ({purpose})"),
    }
}

/// Downloads what the URL names. It returns false if the site has nothing at this address.
pub fn download(
    url: &str,
    user_agent: &str,
    accept: &str,
    most_bytes: u64,
    out: &mut impl Write,
) -> Result<bool> {
    let config = evobook_coordinator::http_client()
        .http_status_as_error(false)
        .user_agent(user_agent);
    let agent = config
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
        .build()
        .new_agent();
    for pauses in 0.. {
        let response = agent
            .get(url)
            .header(header::ACCEPT, accept)
            .call()
            .map_err(|error| anyhow::anyhow!("{url}: {error}"))?;
        match response.status() {
            StatusCode::OK => {
                return copy(response.into_body().into_reader(), most_bytes, out).map(|()| true);
            }
            StatusCode::NOT_FOUND | StatusCode::GONE => break,
            StatusCode::TOO_MANY_REQUESTS => {
                let named = response
                    .headers()
                    .get(header::RETRY_AFTER)
                    .and_then(|value| value.to_str().ok()?.parse().ok());
                let seconds = named.unwrap_or(USUAL_PAUSE_SECONDS);
                ensure!(
                    pauses < MAX_PAUSES && seconds <= MAX_PAUSE_SECONDS,
                    "the site has too many requests: try again later"
                );
                output::note(format!(
                    "The site has too many requests. Waiting {seconds} s."
                ));
                thread::sleep(Duration::from_secs(seconds));
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                bail!("{url} answers {}: {WAYS_OUT}", response.status())
            }
            status => bail!("{url} answers {status}"),
        }
    }
    Ok(false)
}

/// An export may stream for an hour, so only silence ends it. The client has no timeout for that.
fn copy(mut body: impl Read + Send + 'static, most_bytes: u64, out: &mut impl Write) -> Result<()> {
    let (arrived, chunks) = mpsc::sync_channel(4);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while arrived
            .send(
                body.read(&mut buffer)
                    .map(|length| buffer[..length].to_vec()),
            )
            .is_ok()
        {}
    });
    let mut progress = Progress::start();
    let mut bytes = 0;
    loop {
        match chunks.recv_timeout(PATIENCE) {
            Ok(Ok(chunk)) if chunk.is_empty() => return Ok(()),
            Ok(Ok(chunk)) => {
                bytes += chunk.len() as u64;
                ensure!(
                    bytes <= most_bytes,
                    "the site sends over {}",
                    indicatif::HumanBytes(most_bytes)
                );
                out.write_all(&chunk)?;
                progress.set(None, &format!("Fetched {}", indicatif::HumanBytes(bytes)));
            }
            Ok(Err(error)) => bail!("the download broke off: {error}"),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                bail!("the site has sent nothing for {} s", PATIENCE.as_secs())
            }
        }
    }
}
