//! Answers the requests of the `evobook` command. Each one's role is checked here, before its handler runs.

mod books;
mod campaigns;
mod catalog;
mod cluster;
mod sources;

use std::sync::Arc;

use evobook_api::{ApiError, Request, Role, request::AnyRequest};
use tokio_util::sync::CancellationToken;

use super::{Scope, Services, Visitor};
use crate::trust::Caller;

type Answered<R> = Result<<R as Request>::Answer, ApiError>;

trait Handle: Request {
    /// Whether its refusal leaves a submitter's uploads without a use.
    const USES_UPLOADS: bool = false;

    fn handle(self, call: Call) -> impl Future<Output = Answered<Self>> + Send;
}

/// One request's sender, and what they may see.
struct Call {
    services: Arc<Services>,
    visitor: Visitor,
    scope: Scope,
}

impl Services {
    /// Answers a request, in JSON.
    pub async fn call(
        self: &Arc<Self>,
        visitor: &Visitor,
        request: AnyRequest,
    ) -> Result<String, ApiError> {
        self.access.allow_reading(visitor)?;
        let _turn = self.access.take_turn(visitor).await;
        macro_rules! answer_any_of {
            ($($name:ident)*) => {
                match request {
                    $(AnyRequest::$name(request) => self.answer(visitor, request).await,)*
                }
            };
        }
        answer_any_of! {
            GetCluster RequireLeader AwaitChanges CreateToken ReplaceToken ListTokens RevokeToken
            CreateLoginLink ListWorkers
            ListContributors ChangeContributor Check Repair PlanPrune Prune GetLastPruned
            GetLastRemoval StartCampaign ExtendCampaign PurgeCampaign
            GetCampaign ListCampaigns ChangeCampaign OfferFile NoteSaved IsPruned GetGame GetTranscript
            GetPgn TellingOpenings ListEngines ListAdminsSources GetEngine PublishEngine IsAuthor BeginFile EndFile HasFile
            ListFiles NameFile DeleteFile ListBooks GetBook GetPosition GetProgress BotMoves Grow
            PinBook OpeningNominees SurveyBook SurveyRepertoire RebuildBook ListSources ImportedAmong BeginImport EndImport
            FindImport ChangeBook AddLesson
        }
    }

    async fn answer<R: Handle>(
        self: &Arc<Self>,
        visitor: &Visitor,
        request: R,
    ) -> Result<String, ApiError> {
        let call = Call {
            services: self.clone(),
            visitor: visitor.clone(),
            scope: self.scope(visitor),
        };
        let answered = async {
            if let Some(role) = R::ROLE {
                visitor.with_role(role)?;
            }
            let answer = request.handle(call).await?;
            Ok(serde_json::to_string(&answer).expect("an answer is plain data"))
        };
        let answer = answered.await;
        match visitor.with_role(Role::Worker) {
            Ok(caller) if R::USES_UPLOADS => self.blobs.unless_refused(&caller, answer).await,
            _ => answer,
        }
    }
}

impl Call {
    fn caller(&self) -> Result<Caller, ApiError> {
        self.visitor.with_role(Role::Worker)
    }

    /// A token that is cancelled once nobody waits for the answer.
    fn left(&self) -> CancellationToken {
        self.visitor.peer.left.clone()
    }
}
