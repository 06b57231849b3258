//! The check of a repertoire that a page has asked for: its moves are searched before it is drilled or downloaded.

use std::{collections::HashMap, sync::Arc, time::Duration};

use evobook_api::{ApiError, RepertoireQuery};
use evobook_campaigns::{CampaignId, CampaignState, Spec, kinds::review::Review};
use evobook_coordinator::{
    Caller,
    services::{Scope, Services, Visitor},
};
use evobook_game::job::{Engine, EngineId};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// The checks under way. Each is named by its first campaign, and maps to its present one.
#[derive(Clone, Default)]
pub struct Checks(Arc<Mutex<HashMap<CampaignId, CampaignId>>>);

struct Check {
    services: Arc<Services>,
    scope: Scope,
    author: Caller,
    query: RepertoireQuery,
}

impl Checks {
    /// Gives `None` if every move has been searched, or if this author may not add to the book.
    pub async fn start(
        self,
        services: Arc<Services>,
        mut visitor: Visitor,
        author: Caller,
        query: RepertoireQuery,
    ) -> Result<Option<CampaignId>, ApiError> {
        // A request's own scope stops reading once it is answered, and the later rounds come after that.
        visitor.peer.left = CancellationToken::new();
        let check = Check {
            scope: services.scope(&visitor),
            services,
            author,
            query,
        };
        let Some(first) = check.start_round().await? else {
            return Ok(None);
        };
        self.0.lock().await.insert(first, first);
        tokio::spawn(async move {
            // After a failure the repertoire's own comments say which moves are still unsearched.
            if let Err(error) = self.carry_on(&check, first).await {
                tracing::warn!(
                    "the check that began with campaign {first} has ended early: {error}"
                );
            }
            self.0.lock().await.remove(&first);
        });
        Ok(Some(first))
    }

    /// Gives `None` once the check is over.
    pub async fn present_campaign(&self, first: CampaignId) -> Option<CampaignId> {
        self.0.lock().await.get(&first).copied()
    }

    async fn carry_on(&self, check: &Check, first: CampaignId) -> Result<(), ApiError> {
        let mut present = first;
        let mut rounds = 1;
        while check.has_finished(present).await? && rounds < RepertoireQuery::MAX_CHECKS {
            let Some(next) = check.start_round().await? else {
                break;
            };
            self.0.lock().await.insert(first, next);
            present = next;
            rounds += 1;
        }
        Ok(())
    }
}

impl Check {
    async fn start_round(&self) -> Result<Option<CampaignId>, ApiError> {
        let scope = self.scope.clone();
        let query = self.query.clone();
        let survey = move |services: &Services| {
            let book = scope.books.stats(&query.book)?.name;
            Ok::<_, ApiError>((book, scope.survey_repertoire(&query, &services.blobs)?))
        };
        let (book, surveyed) = self.services.read(survey).await?;
        let Some((survey, problems)) = surveyed else {
            return Ok(None);
        };
        let engine = Engine::new(EngineId::Builtin(self.services.config.builtin.clone()));
        let review = Review::new(Some(book), engine, Review::BRIEF, survey, problems);
        let spec = Spec {
            name: self.query.name_of_its_check(),
            ..Spec::new(review, 0)
        };
        let started = self.scope.campaigns.start(self.author.clone(), spec);
        Ok(Some(started.await?.view.id))
    }

    /// Waits for a campaign's end, and says whether it has done all its work.
    async fn has_finished(&self, id: CampaignId) -> Result<bool, ApiError> {
        loop {
            let state = self.scope.campaigns.get(id)?.view.state;
            if state.has_ended() {
                return Ok(state == CampaignState::Finished);
            }
            self.services.leadership.require_leader()?;
            tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
        }
    }
}
