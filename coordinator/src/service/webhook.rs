use std::{sync::Arc, time::Duration};

use evobook_proto::source_is_allowed;
use tokio_util::task::TaskTracker;

use super::{Service, json};
use crate::{
    api::{ApiError, CampaignId, Role},
    cluster::Caller,
    server::crypto_provider,
};

const ATTEMPTS: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Deliveries(TaskTracker);

impl Service {
    /// Waits for the webhooks under way, for as long as one attempt may take.
    pub async fn finish_webhooks(&self) {
        self.webhooks.0.close();
        tokio::time::timeout(TIMEOUT, self.webhooks.0.wait()).await.ok();
    }

    /// An admin is the operator, and may name any address.
    pub(super) fn allow_webhook(&self, author: &Caller, url: Option<&str>) -> Result<(), ApiError> {
        let Some(url) = url else { return Ok(()) };
        let parsed = url
            .parse::<axum::http::Uri>()
            .ok()
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        if parsed
            .and_then(|uri| uri.authority().cloned())
            .is_none_or(|authority| authority.as_str().contains('@'))
        {
            return Err(ApiError::invalid("a webhook is an http or https URL, without a user name"));
        }
        if author.role < Role::Admin && !source_is_allowed(&self.config.webhook_prefixes, url) {
            return Err(ApiError::Forbidden(
                "the operator has not allowed that webhook address: see `evobook serve --allow-webhook`"
                    .into(),
            ));
        }
        Ok(())
    }

    /// `url` comes from the records, since a published spec does not show it.
    pub(super) fn call_webhook(self: &Arc<Self>, id: CampaignId, url: String) {
        let Ok(campaign) = self.campaign(Some(id)) else { return };
        self.webhooks.0.spawn(async move {
            for attempt in 1..=ATTEMPTS {
                let (url, body) = (url.clone(), json(&campaign.view));
                match super::blocking(move || post(&url, body)).await {
                    Ok(()) => return,
                    // The address stays out of the log: it often holds a secret.
                    Err(error) => tracing::warn!(campaign = id.0, attempt, "the webhook failed: {error}"),
                }
                tokio::time::sleep(TIMEOUT * attempt).await;
            }
        });
    }
}

/// A redirect is not followed, since it could lead to an address that is not allowed.
fn post(url: &str, body: String) -> Result<(), ureq::Error> {
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(crypto_provider()).build();
    let config = ureq::Agent::config_builder().tls_config(tls).max_redirects(0).timeout_global(Some(TIMEOUT));
    config.build().new_agent().post(url).content_type("application/json").send(body).map(drop)
}
