//! "Ask the cluster": the searches of one position, ahead of all other work.

use std::sync::Arc;

use evobook_api::{ApiError, PositionQuery, Role, SearchQuery};
use evobook_book::{Training, people};
use evobook_campaigns::{
    Spec,
    kinds::{Kind, Plan},
};
use evobook_game::{Limit, Move, Opening, PositionKey, job::EngineId, notation};
use shakmaty::{CastlingMode, Chess, Position};

use super::{Scope, Services, Visitor, access::random_bytes, blocking, books::Books};
use crate::{
    status::CampaignStatus,
    trust::{Caller, STRANGER},
};

/// Each move gets the first of these multiples of the book's limit. Each of the best three gets the second, which sharp
/// lines need. A slow limit gets less: at most 0.3 s, and 1 s for the best.
const FACTORS: [u32; 2] = [300, 1_000];
const MAX_OPEN_FOR_STRANGERS: usize = 4;

impl Scope {
    /// The open campaign that was asked for in this position.
    pub fn growing(&self, book: &str, position: &Chess) -> Option<Arc<CampaignStatus>> {
        let key = PositionKey::of(position);
        let is_here =
            |asked: &Opening| asked.position().is_ok_and(|at| PositionKey::of(&at) == key);
        self.campaigns.all().into_iter().find(|status| {
            let plan = &status.view.spec.plan;
            !status.view.state.has_ended()
                && plan.book_name() == Some(book)
                && plan.traits().asked_position.is_some_and(is_here)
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
        query: SearchQuery,
    ) -> Result<Arc<CampaignStatus>, ApiError> {
        if !self.may_grow(visitor) {
            return Err(ApiError::Forbidden(
                "only authors may ask this cluster for a search: give --token, or have its operator serve with --allow-requests".into(),
            ));
        }
        if query.limit.is_some() {
            visitor.with_role(Role::Author)?;
        }
        let (.., position) = query.position.parse()?;
        let is_usual = query.tried.is_empty() && query.limit.is_none();
        let scope = self.scope(visitor);
        let books = scope.books.clone();
        let builtin = EngineId::Builtin(self.config.builtin.clone());
        let plan = blocking(move || books.plan_search(&query, builtin)).await?;
        let open = scope.growing(plan.book_name().unwrap_or_default(), &position);
        if let Some(open) = open.filter(|open| is_usual || open.view.spec.plan == plan) {
            return Ok(open);
        }

        let mut open = self.everything.campaigns.all();
        open.retain(|open| !open.view.state.has_ended());
        let (asked, others): (Vec<_>, Vec<_>) = open
            .into_iter()
            .partition(|open| open.view.spec.plan.traits().asked_position.is_some());
        let seed = u32::from_le_bytes(random_bytes());
        let mut spec = Spec::new(plan, seed.into());
        let highest = others.iter().map(|open| open.view.spec.priority).max();
        spec.priority = highest.unwrap_or(0).saturating_add(1);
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
            Ok(author) => author,
            Err(_) if open_of(STRANGER) >= MAX_OPEN_FOR_STRANGERS => return Err(busy()),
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

impl Books {
    /// Plans the search of a position.
    /// It uses the book's own engine, or today's release of it if that is the built-in one.
    fn plan_search(&self, query: &SearchQuery, builtin: EngineId) -> Result<Plan, ApiError> {
        let book = self.snapshot(&query.position.book)?;
        let (opening, position) = opening_of(&query.position)?;
        let training = book.summary.training.clone();
        let Training {
            mut engine, limit, ..
        } = training.unwrap_or_else(|| Training::first(builtin.clone()));
        if matches!(engine.id, EngineId::Builtin(_)) {
            engine.id = builtin;
        }
        let listed = book.view(None)?.moves_or_replies(&position)?;
        let mut moves = Vec::from_iter(listed.iter().map(|found| found.played));
        moves.extend(people::usual_moves_in(&position));
        for text in &query.tried {
            moves.push(one_move(&position, text)?);
        }
        moves.sort_unstable();
        moves.dedup();
        let limits =
            FACTORS.map(|factor| query.limit.unwrap_or_else(|| usual_limit(limit, factor)));
        let name = book.summary.name;
        Ok(Plan::request_to_search(
            name, opening, engine, limits, moves,
        ))
    }
}

/// The query's line as an opening, with the position that it reaches.
fn opening_of(query: &PositionQuery) -> Result<(Opening, Chess), ApiError> {
    let (start, moves, position) = query.parse()?;
    let chess960 = start.castles().mode() == CastlingMode::Chess960;
    let whole = Opening {
        fen: (start != Chess::default()).then(|| notation::fen(&start)),
        chess960,
        moves: moves.into_iter().map(Move::from).collect(),
    };
    Ok((whole, position))
}

fn one_move(position: &Chess, text: &str) -> Result<Move, ApiError> {
    match notation::parse_moves(position, text).map_err(ApiError::invalid)?[..] {
        [legal] => Ok(legal.into()),
        _ => Err(ApiError::Invalid(format!(
            "{text:.40?} is not one move: put a comma between the moves to try"
        ))),
    }
}

fn usual_limit(of_the_book: Limit, factor: u32) -> Limit {
    let once = of_the_book.for_one_move();
    let longest_millis = f64::from(factor.max(FACTORS[0]));
    let mut factor = factor;
    while factor > 1 && once.times(factor).rough_millis() > longest_millis {
        factor /= 2;
    }
    once.times(factor)
}
