//! The button that asks the cluster to search a position. The answer comes with the page's next update.

use axum::{
    Extension, Form,
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use evobook_api::{ApiError, PositionView, SearchQuery};
use evobook_campaigns::CampaignState;
use evobook_coordinator::services::Services;
use maud::{Markup, html};
use shakmaty::Position;

use super::{Address, Place, Refusal};
use crate::{
    Shared,
    pages::{Keyed, refuse},
    parts::text::sentence,
    viewer::Viewer,
};

pub async fn ask(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    address: Address,
    Form(form): Form<Keyed>,
) -> Result<Response, ApiError> {
    let place = address.read()?;
    let ask = async {
        viewer.check_key(&form.key)?;
        let query = SearchQuery::usual(place.query());
        services.grow(&viewer.visitor, query).await
    };
    let Err(error) = ask.await else {
        return Ok(Redirect::to(&place.link()).into_response());
    };
    let draw = move |services: &Services, error| {
        super::page(services, &viewer, &place, Some(Refusal::Request(error)))
    };
    refuse(&services, error, draw).await
}

pub(super) fn offer(
    services: &Services,
    viewer: &Viewer,
    place: &Place,
    view: &PositionView,
) -> Markup {
    let position = place.position();
    let is_lacking = !position.is_game_over()
        && place.filter.is_empty()
        && (view.moves.iter().all(|found| found.weight == 0.0)
            || view.moves.iter().any(|found| found.search.is_none()));
    html! {
        @if let Some(asked) = viewer.scope.growing(&view.book, &position) {
            p.muted role="status" {
                a href={ "/campaigns/" (asked.view.id) } {
                    @if asked.view.state == CampaignState::Paused {
                        "The search of this position is paused."
                    } @else if asked.view.waiting.is_some() {
                        "The search of this position has not begun."
                    } @else {
                        "The cluster is searching this position."
                    }
                }
                @if let Some(reason) = &asked.view.waiting { " " (sentence(reason)) }
            }
        } @else if is_lacking && services.may_grow(&viewer.visitor) {
            form.actions method="post" action=(place.link().replacen("/book", "/book/grow", 1)) {
                (viewer.key_field()) button { "Ask the cluster" }
            }
        } @else if is_lacking {
            p.muted { "An author who logs in can have this position searched." }
        }
    }
}
