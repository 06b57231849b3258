//! How each of [`evobook_api::request::campaigns`] is answered.

use evobook_api::{ApiError, request::campaigns::*};

use super::{Answered, Call, Handle};
use crate::{leader::Leader, services::blocking, trust::Reader};

impl Handle for StartCampaign {
    const USES_UPLOADS: bool = true;

    async fn handle(self, call: Call) -> Answered<Self> {
        let started = call.scope.campaigns.submit(call.caller()?, *self.0).await?;
        Ok(started.view.clone())
    }
}

impl Handle for GetCampaign {
    async fn handle(self, call: Call) -> Answered<Self> {
        let campaigns = &call.scope.campaigns;
        let found = match self.0 {
            Some(id) => campaigns.get(id)?,
            None => campaigns.latest_of(call.caller().ok().as_ref())?,
        };
        Ok(found.view.clone())
    }
}

impl Handle for ListCampaigns {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.scope.campaigns.list(&self.0)
    }
}

impl Handle for ChangeCampaign {
    async fn handle(self, call: Call) -> Answered<Self> {
        let ChangeCampaign(id, change) = self;
        let campaigns = &call.scope.campaigns;
        campaigns.change(&call.visitor, id, change).await?;
        Ok(campaigns.get(id)?.view.clone())
    }
}

impl Handle for ExtendCampaign {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services
            .extend(&call.visitor, self.id, self.games)
            .await?;
        Ok(call.scope.campaigns.get(self.id)?.view.clone())
    }
}

impl Handle for PurgeCampaign {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services
            .purge(&call.visitor, self.id, self.contributor)
            .await?;
        Ok(call.scope.campaigns.get(self.id)?.view.clone())
    }
}

impl Handle for OfferFile {
    async fn handle(self, call: Call) -> Answered<Self> {
        let caller = call.caller()?;
        call.services.leadership.require_leader()?;
        call.scope.campaigns.get(self.id)?;
        // The campaign's page offers the file to its readers.
        let blobs = call.services.blobs.clone();
        let blob = self.file.blob;
        let reader = Reader::of(&caller);
        if !blocking(move || blobs.shows(blob, &reader)).await? {
            return Err(ApiError::not_uploaded(blob));
        }
        let offer = move |leader: &mut Leader| {
            leader.offer_file(&caller, self.id, self.children, self.file)
        };
        call.services.leadership.run(offer).await
    }
}

impl Handle for NoteSaved {
    async fn handle(self, call: Call) -> Answered<Self> {
        let caller = call.caller()?;
        call.services.leadership.require_leader()?;
        call.scope.campaigns.get(self.0)?;
        let note = move |leader: &mut Leader| leader.note_saved(&caller, self.0);
        call.services.leadership.run(note).await
    }
}

impl Handle for IsPruned {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.games.is_pruned(self.0)).await
    }
}

impl Handle for GetGame {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.games.get(self.0)).await
    }
}

impl Handle for GetTranscript {
    async fn handle(self, call: Call) -> Answered<Self> {
        let game = blocking(move || call.scope.games.get(self.0)).await?;
        Ok(game.record.transcript)
    }
}

impl Handle for GetPgn {
    async fn handle(self, call: Call) -> Answered<Self> {
        let pgn = blocking(move || call.scope.pgn(&self.0)).await?;
        Ok(String::from_utf8_lossy(&pgn).into_owned())
    }
}

impl Handle for TellingOpenings {
    async fn handle(self, call: Call) -> Answered<Self> {
        let games = call.scope.games;
        blocking(move || games.telling_openings(self.campaign, self.count)).await
    }
}
