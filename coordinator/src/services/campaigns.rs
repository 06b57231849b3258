//! Starting, changing and showing campaigns.

use std::sync::Arc;

use evobook_api::{ApiError, CampaignChange, CampaignFilter, CampaignList, Role};
use evobook_book_store::{Store, StoredFile};
use evobook_campaigns::{
    CampaignId, Spec,
    kinds::Kind,
    parts::{Conditions, InputError, Inputs, Needs},
};

use super::{Leadership, Reader, Visitor, blobs::Blobs, blocking, pace::Pace, webhooks::Webhooks};
use crate::{
    leader::Leader,
    status::{CampaignStatus, SharedStatus},
    trust::Caller,
};

#[derive(Clone)]
pub struct Campaigns {
    pub(super) reader: Reader,
    pub(super) store: Arc<dyn Store>,
    pub(super) status: SharedStatus,
    pub(super) leadership: Leadership,
    pub(super) webhooks: Webhooks,
    pub(super) pace: Arc<Pace>,
    pub(super) blobs: Blobs,
}

impl Campaigns {
    /// Starts a campaign that somebody has asked for, under the rules of their role.
    pub async fn submit(
        &self,
        author: Caller,
        spec: Spec,
    ) -> Result<Arc<CampaignStatus>, ApiError> {
        self.pace.allow(&author, &spec)?;
        self.begin(author, spec, Leader::submit_campaign).await
    }

    /// Starts a campaign that the coordinator has made for this author.
    pub async fn start(&self, author: Caller, spec: Spec) -> Result<Arc<CampaignStatus>, ApiError> {
        self.begin(author, spec, Leader::start_campaign).await
    }

    async fn begin(
        &self,
        author: Caller,
        spec: Spec,
        start: fn(&mut Leader, &Caller, Spec, Arc<Inputs>) -> Result<CampaignId, ApiError>,
    ) -> Result<Arc<CampaignStatus>, ApiError> {
        spec.validate().map_err(ApiError::Invalid)?;
        self.store.require_room(0)?;
        self.webhooks.allow(&author, spec.webhook.as_deref())?;
        let store = self.store.clone();
        let plan = spec.plan.clone();
        let blobs = self.blobs.clone();
        let reader = Reader::of(&author);
        let inputs = blocking(move || {
            let needs = plan.needs();
            // The right to each blob is checked before any is read, since a complaint about a file quotes from it.
            for hash in needs.all_blobs() {
                if !blobs.shows(hash, &reader)? {
                    return Err(ApiError::not_uploaded(hash));
                }
            }
            // The leader reads a second stage's openings itself, and must not be the first to find them wrong.
            if let Some(openings) = needs.later_openings {
                let conditions = Conditions {
                    openings: Some(openings.clone()),
                    ..Conditions::default()
                };
                checked_inputs(&store, &Needs::of([], &conditions))?;
            }
            checked_inputs(&store, &needs)
        });
        let inputs = Arc::new(inputs.await?);
        let id = self
            .leadership
            .run(move |leader| start(leader, &author, spec, inputs));
        self.get(id.await?)
    }

    pub async fn change(
        &self,
        visitor: &Visitor,
        id: CampaignId,
        change: CampaignChange,
    ) -> Result<(), ApiError> {
        let caller = visitor.with_role(Role::Submitter)?;
        self.leadership.require_leader()?;
        self.get(id)?;
        if change != CampaignChange::Stop {
            self.pace.allow(&caller, &change)?;
        }
        self.leadership
            .run(move |leader| leader.change_campaign(&caller, id, change))
            .await?;
        if change == CampaignChange::Approve {
            self.blobs.settle_accounts().await?;
        }
        Ok(())
    }

    /// The caller's own latest campaign. A visitor, who has none and can change none, gets the latest of all.
    pub fn latest_of(&self, caller: Option<&Caller>) -> Result<Arc<CampaignStatus>, ApiError> {
        let all = self.all();
        let is_own = |found: &&Arc<CampaignStatus>| {
            caller.is_none_or(|caller| caller.name == found.view.author)
        };
        match all.iter().find(is_own) {
            Some(found) => Ok(found.clone()),
            None if all.is_empty() => Err(ApiError::NotFound("there is no campaign yet".into())),
            None => Err(ApiError::NotFound(
                "you have started no campaign: name one by its id, from `evobook campaign list`"
                    .into(),
            )),
        }
    }

    pub fn get(&self, id: CampaignId) -> Result<Arc<CampaignStatus>, ApiError> {
        let found = self.status.read().campaigns.get(&id).cloned();
        let seen = found.filter(|found| self.reader.is_in(&found.audience));
        seen.ok_or_else(|| ApiError::no_campaign(id))
    }

    /// The campaigns that the reader may see, the newest first.
    pub fn all(&self) -> Vec<Arc<CampaignStatus>> {
        self.status
            .read()
            .campaigns
            .values()
            .rev()
            .filter(|found| self.reader.is_in(&found.audience))
            .cloned()
            .collect()
    }

    pub fn list(&self, filter: &CampaignFilter) -> Result<CampaignList, ApiError> {
        filter.page(self.all().iter().map(|status| &status.view))
    }
}

pub(super) fn checked_inputs(store: &Arc<dyn Store>, needs: &Needs) -> Result<Inputs, ApiError> {
    for hash in needs.all_blobs() {
        if StoredFile::open(&**store, hash)?.is_none() {
            return Err(ApiError::not_uploaded(hash));
        }
    }
    let inputs = Inputs::load(&**store, needs).map_err(|error| match error {
        InputError::Invalid(cause) => ApiError::Invalid(cause),
        InputError::Store(error) => error.into(),
    })?;
    inputs.check(needs).map_err(ApiError::Invalid)?;
    Ok(inputs)
}
