//! Tells a campaign's own address of its result, and the cluster's of all its news.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use evobook_api::{ApiError, Role};
use evobook_campaigns::CampaignView;
use evobook_proto::source_is_allowed;
use serde_json::{Value, json};
use tokio_util::task::TaskTracker;

use super::blocking;
use crate::{
    http_client::http_client,
    leader::{News, Step},
    settings::Config,
    status::SharedStatus,
    trust::Caller,
};

/// A failed delivery is tried again after 1, 3, 9 and 27 seconds.
const RETRIES: ExponentialBuilder = ExponentialBuilder::new().with_factor(3.0).with_max_times(4);
/// This limit and the next keep a summary under Discord's limit of 2,000 characters.
const MAX_QUOTED_CHARS: usize = 150;
const MAX_CAVEATS: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Webhooks {
    allowed_prefixes: Vec<String>,
    of_the_cluster: Option<String>,
    deliveries: TaskTracker,
}

impl Webhooks {
    pub(super) fn new(config: &Config) -> Webhooks {
        Webhooks {
            allowed_prefixes: config.webhook_prefixes.clone(),
            of_the_cluster: config.webhook.clone(),
            deliveries: TaskTracker::new(),
        }
    }

    /// Waits for the webhooks under way, for as long as one attempt may take.
    pub async fn finish(&self) {
        self.deliveries.close();
        tokio::time::timeout(TIMEOUT, self.deliveries.wait())
            .await
            .ok();
    }

    /// An admin is the operator, and may name any address.
    pub(super) fn allow(&self, author: &Caller, url: Option<&str>) -> Result<(), ApiError> {
        let Some(url) = url else { return Ok(()) };
        check_webhook(url).map_err(ApiError::invalid)?;
        if author.role < Role::Admin && !source_is_allowed(&self.allowed_prefixes, url) {
            return Err(ApiError::Forbidden(
                "the operator has not allowed that webhook address: see `evobook serve --allow-webhook`"
                    .into(),
            ));
        }
        Ok(())
    }

    pub(super) fn tell(&self, news: News, status: &SharedStatus) {
        let mut urls = Vec::new();
        let body = match news {
            News::Campaign {
                id,
                step,
                own_webhook,
                is_for_the_cluster,
            } => {
                urls.extend(own_webhook);
                urls.extend(self.of_the_cluster.clone().filter(|_| is_for_the_cluster));
                let campaign = status.read().campaigns.get(&id).cloned();
                let Some(campaign) = campaign.filter(|_| !urls.is_empty()) else {
                    return;
                };
                body(
                    json!(campaign.view),
                    event_of(step),
                    summary(&campaign.view, step),
                )
            }
            News::Quarantine { contributor } => {
                urls.extend(self.of_the_cluster.clone());
                let summary = format!(
                    "{} has failed an audit and is quarantined. None of their results counts any more.",
                    quoted(&contributor)
                );
                body(
                    json!({ "contributor": contributor }),
                    "quarantined",
                    summary,
                )
            }
        };
        urls.dedup();
        for url in urls {
            self.deliveries.spawn(deliver(url, body.clone()));
        }
    }
}

pub fn check_webhook(url: &str) -> Result<(), &'static str> {
    let uri = url.parse::<axum::http::Uri>().ok();
    let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    match uri.as_ref().and_then(|uri| uri.authority()) {
        Some(authority) if !authority.as_str().contains('@') => Ok(()),
        _ => Err("a webhook is an http or https URL, without a user name"),
    }
}

/// The address stays out of the log, since it often holds a secret.
async fn deliver(url: String, body: String) {
    let attempt = || {
        let url = url.clone();
        let body = body.clone();
        blocking(move || post(&url, body))
    };
    let delivery = attempt.retry(RETRIES).notify(|error, _| {
        tracing::warn!("the webhook failed, and is tried again: {error}");
    });
    if let Err(error) = delivery.await {
        tracing::warn!("the webhook was not delivered: {error}");
    }
}

/// The summary goes where Slack (`text`) and Discord (`content`) look for one.
fn body(mut fields: Value, event: &str, summary: String) -> String {
    fields["event"] = event.into();
    fields["text"] = summary
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .into();
    fields["content"] = summary.into();
    fields["allowed_mentions"] = json!({ "parse": [] });
    fields.to_string()
}

fn event_of(step: Step) -> &'static str {
    match step {
        Step::Submitted => "submitted",
        Step::Approved => "approved",
        Step::Ended => "ended",
        Step::VerdictChanged(_) => "verdict_changed",
    }
}

fn summary(view: &CampaignView, step: Step) -> String {
    let author = quoted(&view.author);
    let news = match step {
        Step::Submitted if view.is_submission => {
            format!("was submitted by {author}, and needs an author's approval.")
        }
        Step::Submitted => format!("was submitted by {author}."),
        Step::Approved => {
            let by = view.approved_by.as_deref().unwrap_or_default();
            format!("of {author} was approved by {}.", quoted(by))
        }
        Step::Ended => format!("{}. {}", view.state, result(view)),
        Step::VerdictChanged(before) => {
            format!(
                "was counted again, and its verdict is no longer {before}. {}",
                result(view)
            )
        }
    };
    format!(
        "Campaign {} {} {news}{}",
        view.id,
        quoted(&view.name),
        caveats(view)
    )
}

fn result(view: &CampaignView) -> String {
    let figures = quoted(&view.summary().to_string());
    let outcome = match (&view.failure, view.verdict()) {
        (Some(failure), _) => format!("Cause: {}", quoted(failure)),
        (None, Some(verdict)) => format!("Verdict: {verdict}, with {figures}"),
        (None, None) => figures,
    };
    format!("Games: {}. {outcome}", view.games)
}

fn caveats(view: &CampaignView) -> String {
    let mut text = String::new();
    let caveats = view.caveats();
    for caveat in caveats.iter().take(MAX_CAVEATS) {
        text += &format!(" · {}", quoted(caveat));
    }
    if caveats.len() > MAX_CAVEATS {
        text += &format!(" · and {} more on its page", caveats.len() - MAX_CAVEATS);
    }
    text
}

/// Users' text as a code span, in which neither service reads markup. A zero-width space after `@`
/// keeps it from being a mention wherever else the summary is shown.
fn quoted(text: &str) -> String {
    let short: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    format!(
        "`{}`",
        short
            .replace('`', "'")
            .replace(char::is_control, " ")
            .replace('@', "@\u{200b}")
    )
}

/// A redirect is not followed, since it could lead to an address that is not allowed.
fn post(url: &str, body: String) -> Result<(), ureq::Error> {
    let config = http_client().max_redirects(0).timeout_global(Some(TIMEOUT));
    let status = config
        .build()
        .new_agent()
        .post(url)
        .content_type("application/json")
        .send(body)?
        .status();
    if status.is_success() {
        Ok(())
    } else {
        Err(ureq::Error::StatusCode(status.as_u16()))
    }
}
