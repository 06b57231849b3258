//! "Ask the cluster": a short `evolve` from one position, ahead of all other work.

use std::sync::Arc;

use evobook_api::{ApiError, PositionQuery, Role};
use evobook_book::Training;
use evobook_campaigns::{
    Spec,
    kinds::{Kind, Plan},
};
use evobook_game::{Opening, PositionKey, job::EngineId, notation};
use shakmaty::{CastlingMode, Chess, Position};

use super::{Scope, Services, Visitor, access::random_bytes, blocking};
use crate::{
    status::CampaignStatus,
    trust::{Caller, STRANGER},
};

/// Enough to have the position searched at three depths, and its likeliest lines once.
const GAMES: u64 = 32;
/// A bot asks after every game, and mostly for a first answer.
const GAMES_FOR_A_BOT: u64 = 2;
const MOST_OPEN_FOR_STRANGERS: usize = 4;
const MOST_OPEN_FOR_A_BOT: usize = 32;

impl Scope {
    /// The open campaign that was asked for in this position.
    pub fn growing(&self, book: &str, position: &Chess) -> Option<Arc<CampaignStatus>> {
        let is_here = |from: &Opening| {
            from.position()
                .is_ok_and(|at| PositionKey::of(&at) == PositionKey::of(position))
        };
        self.campaigns.all().into_iter().find(|status| {
            let traits = status.view.spec.plan.traits();
            let Some(used) = traits.book else {
                return false;
            };
            traits.is_request
                && !status.view.state.has_ended()
                && used.name == book
                && used.grows_from.is_some_and(is_here)
        })
    }
}

impl Services {
    pub fn may_grow(&self, visitor: &Visitor) -> bool {
        self.config.allow_requests || visitor.with_role(Role::Author).is_ok()
    }

    pub async fn grow(
        self: &Arc<Self>,
        visitor: &Visitor,
        query: PositionQuery,
        is_for_a_bot: bool,
    ) -> Result<Arc<CampaignStatus>, ApiError> {
        if !self.may_grow(visitor) {
            return Err(ApiError::Forbidden(
                "only authors may ask this cluster for a search: give --token, or have its operator serve with --allow-requests".into(),
            ));
        }
        let (.., position) = query.parse()?;
        let scope = self.scope(visitor);
        let books = scope.books.clone();
        let book = blocking(move || books.summary(&query.book)).await?;
        if let Some(open) = scope.growing(&book.name, &position) {
            return Ok(open);
        }
        let builtin = EngineId::Builtin(self.config.builtin.clone());
        let training = book
            .training
            .unwrap_or_else(|| Training::first(builtin.clone()));
        if matches!(training.engine.id, EngineId::Builtin(_)) && training.engine.id != builtin {
            return Err(ApiError::invalid(
                "this book learned with an earlier engine: run `evobook evolve` on it first, which starts a new era",
            ));
        }
        // Without the moves that lead here, whose counts these games would otherwise distort.
        let chess960 = position.castles().mode() == CastlingMode::Chess960;
        let from = Opening {
            fen: Some(notation::fen(&position)),
            chess960,
            moves: Vec::new(),
        };
        let open = self
            .everything
            .campaigns
            .all()
            .into_iter()
            .filter(|open| !open.view.state.has_ended());
        let (asked, others): (Vec<_>, Vec<_>) =
            open.partition(|open| open.view.spec.plan.traits().is_request);
        let ahead = others
            .iter()
            .map(|open| open.view.spec.priority)
            .max()
            .unwrap_or(0)
            .saturating_add(1);
        let (priority, games) = if is_for_a_bot {
            (0, GAMES_FOR_A_BOT)
        } else {
            (ahead, GAMES)
        };
        let plan = Plan::request_to_grow(book.name, from, training, games);
        let seed = u32::from_le_bytes(random_bytes());
        let spec = Spec {
            name: format!("Asked for: {}", notation::fen(&position)),
            priority,
            ..Spec::new(plan, seed.into())
        };
        spec.validate().map_err(ApiError::Invalid)?;
        let open_of = |author: &str| {
            asked
                .iter()
                .filter(|open| open.view.author == author)
                .count()
        };
        let busy = || {
            ApiError::Limited(
                "the cluster is still busy with other requests: try again later".into(),
            )
        };
        let mut place = None;
        let author = match visitor.with_role(Role::Author) {
            Ok(author) if is_for_a_bot && open_of(&author.name) >= MOST_OPEN_FOR_A_BOT => {
                return Err(busy());
            }
            Ok(author) => author,
            Err(_) if open_of(STRANGER) >= MOST_OPEN_FOR_STRANGERS => return Err(busy()),
            Err(_) => {
                place = self.access.allow_request(visitor)?;
                Caller {
                    name: STRANGER.into(),
                    role: Role::Worker,
                }
            }
        };
        let started = scope.campaigns.start(author, spec).await?;
        if let Some(place) = place {
            self.access.hold_for_search(started.view.id, place);
        }
        Ok(started)
    }
}
