//! What the `evobook` command asks by `Control.Call`.
//!
//! A new request needs its type, a line in the table below, and its handler in the coordinator.

pub mod books;
pub mod campaigns;
pub mod catalog;
pub mod cluster;
pub mod sources;

pub use books::*;
pub use campaigns::*;
pub use catalog::*;
pub use cluster::*;
use evobook_campaigns::{CampaignView, survey::Survey};
use evobook_game::{Hash, Opening};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use sources::*;

use crate::{
    BookList, BookProgress, BookStats, CampaignList, CheckReport, ClusterView, ContributorList,
    EngineList, EngineView, FileList, FinishedImport, GameView, Held, LoginLink, NamedFile,
    PositionView, PruneReport, Published, Role, SourceList, TokenList, TokenView, WorkerList,
};

/// The most bytes in a blob that is held whole. A larger file comes in pieces.
pub const MAX_BLOB_BYTES: usize = 64 << 20;

pub trait Request: Clone + Into<AnyRequest> {
    type Answer: Serialize + DeserializeOwned;
    /// The least role that may ask it. With none, every reader may.
    const ROLE: Option<Role>;
}

macro_rules! requests {
    ($($request:ident -> $answer:ty, $role:expr;)*) => {
        /// A request as it travels, under its name.
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyRequest {
            $($request($request),)*
        }

        $(
            impl Request for $request {
                type Answer = $answer;
                const ROLE: Option<Role> = $role;
            }

            impl From<$request> for AnyRequest {
                fn from(request: $request) -> AnyRequest {
                    AnyRequest::$request(request)
                }
            }
        )*
    };
}

requests! {
    GetCluster -> ClusterView, None;
    RequireLeader -> (), None;
    AwaitChanges -> (), Some(Role::Author);
    CreateToken -> TokenView, Some(Role::Admin);
    ReplaceToken -> TokenView, Some(Role::Admin);
    ListTokens -> TokenList, Some(Role::Admin);
    RevokeToken -> TokenList, Some(Role::Admin);
    CreateLoginLink -> LoginLink, Some(Role::Worker);
    ListContributors -> ContributorList, None;
    ListWorkers -> WorkerList, None;
    ChangeContributor -> ContributorList, Some(Role::Admin);
    Check -> CheckReport, Some(Role::Admin);
    Repair -> CheckReport, Some(Role::Admin);
    PlanPrune -> PruneReport, Some(Role::Admin);
    Prune -> PruneReport, Some(Role::Admin);
    GetLastPruned -> u64, None;
    GetLastRemoval -> u64, None;

    StartCampaign -> CampaignView, Some(Role::Submitter);
    GetCampaign -> CampaignView, None;
    ListCampaigns -> CampaignList, None;
    ChangeCampaign -> CampaignView, Some(Role::Submitter);
    ExtendCampaign -> CampaignView, Some(Role::Author);
    PurgeCampaign -> CampaignView, Some(Role::Author);
    OfferFile -> (), Some(Role::Submitter);
    NoteSaved -> (), Some(Role::Submitter);
    IsPruned -> bool, None;
    GetGame -> GameView, None;
    GetTranscript -> Option<String>, None;
    GetPgn -> String, None;
    TellingOpenings -> Vec<Opening>, Some(Role::Author);

    ListEngines -> EngineList, None;
    ListAdminsSources -> Vec<String>, Some(Role::Admin);
    GetEngine -> EngineView, None;
    PublishEngine -> Published, Some(Role::Author);
    IsAuthor -> bool, None;
    BeginFile -> Vec<Hash>, Some(Role::Submitter);
    EndFile -> (), Some(Role::Submitter);
    HasFile -> bool, None;
    ListFiles -> FileList, None;
    NameFile -> NamedFile, Some(Role::Author);
    DeleteFile -> FileList, Some(Role::Author);

    ListBooks -> BookList, None;
    GetBook -> BookStats, None;
    GetPosition -> PositionView, None;
    GetProgress -> BookProgress, None;
    BotMoves -> crate::BotChoices, None;
    AddLesson -> (), Some(Role::Author);
    Grow -> CampaignView, None;
    PinBook -> Hash, Some(Role::Author);
    OpeningNominees -> (usize, Hash), Some(Role::Author);
    SurveyBook -> (Survey, Hash), Some(Role::Author);
    SurveyRepertoire -> Option<(Survey, Hash)>, None;
    RebuildBook -> BookStats, Some(Role::Admin);

    ListSources -> SourceList, None;
    ImportedAmong -> Vec<u64>, None;
    BeginImport -> Held, Some(Role::Author);
    EndImport -> FinishedImport, Some(Role::Author);
    FindImport -> Option<FinishedImport>, Some(Role::Author);
    ChangeBook -> Option<BookStats>, Some(Role::Author);
}
