//! Starts a campaign once, however often its button is pressed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::response::Redirect;
use evobook_api::ApiError;
use evobook_campaigns::{CampaignId, Spec};
use evobook_coordinator::Caller;
use tokio::sync::Mutex;

use crate::viewer::Viewer;

/// The same form from the same author within this time is the same press.
const SAME_PRESS: Duration = Duration::from_secs(10);

/// The campaigns that forms have just started.
#[derive(Clone, Default)]
pub struct Latest(Arc<Mutex<Vec<Started>>>);

struct Started {
    at: Instant,
    /// The author, and the spec without its seed.
    form: (String, Spec),
    id: CampaignId,
}

impl Latest {
    /// Starts the campaign unless the same press has started it already, and redirects to its page.
    pub async fn start(
        self,
        viewer: &Viewer,
        author: Caller,
        spec: Spec,
    ) -> Result<Redirect, ApiError> {
        let campaigns = viewer.scope.campaigns.clone();
        // A second click makes the browser drop the first request, which must still be noted.
        let start = tokio::spawn(async move {
            let form = (
                author.name.clone(),
                Spec {
                    seed: 0,
                    ..spec.clone()
                },
            );
            let mut latest = self.0.lock().await;
            latest.retain(|started| started.at.elapsed() < SAME_PRESS);
            // Whoever has seen a campaign end and sends its form again wants another.
            let is_over = |id| {
                campaigns
                    .get(id)
                    .is_ok_and(|found| found.view.state.has_ended())
            };
            latest.retain(|started| !is_over(started.id));
            if let Some(started) = latest.iter().find(|started| started.form == form) {
                return Ok(started.id);
            }
            let id = campaigns.submit(author, spec).await?.view.id;
            latest.push(Started {
                at: Instant::now(),
                form,
                id,
            });
            Ok::<_, ApiError>(id)
        });
        let id = start
            .await
            .map_err(|_| ApiError::Unavailable("the coordinator is stopping".into()))??;
        Ok(Redirect::to(&format!("/campaigns/{id}")))
    }
}
