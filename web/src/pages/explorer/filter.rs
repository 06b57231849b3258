//! The explorer's filter of imported games.

use evobook_api::{BookStats, PositionView};
use maud::{Markup, html};

use super::Place;
use crate::parts::{filter_fields, widgets::problem};

pub fn form(place: &Place, book: &BookStats, view: &PositionView, refusal: Option<&str>) -> Markup {
    let pairs = place.filter.pairs().into_iter();
    let given = pairs.filter(|(_, value)| !value.is_empty());
    let with_color = |color: &str| {
        let mut other = place.clone();
        other.filter.color = color.into();
        other.is_flipped = color == "black";
        other.link()
    };
    let mut cleared = place.clone();
    cleared.filter = Default::default();
    let unfiltered = cleared.link();
    let (_, kept) = unfiltered.split_once('?').unwrap_or_default();
    html! {
        details.filter open[refusal.is_some()] {
            summary { "Filter the games" @for (name, value) in given { " · " (name.replace('_', " ")) " " (value) } }
            form.fields action="/book" {
                div hidden {
                    @for (name, value) in form_urlencoded::parse(kept.as_bytes()) { input type="hidden" name=(name) value=(value); }
                }
                (filter_fields::draw(&place.filter, book.player.as_deref().unwrap_or("Anybody")))
                div.actions { button { "Filter" } a.button href=(unfiltered) { "All games" } }
            }
        }
        @if let Some(player) = book.player.as_ref().filter(|_| place.filter.player.is_empty()) {
            nav.chips aria-label="Colour" {
                @for (color, title) in [("white", "White"), ("black", "Black")] {
                    a href=(with_color(color)) aria-current=[(place.filter.color == color).then_some("true")] { (player) " as " (title) }
                }
            }
        }
        @if let Some(refusal) = refusal { (problem(refusal)) }
        @if let Some(note) = &view.note { p.muted { (note) } }
    }
}
