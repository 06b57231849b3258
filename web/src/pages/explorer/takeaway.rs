//! What a player takes from a book: its files, or a repertoire.

use evobook_api::{BookStats, RepertoireQuery};
use evobook_book::repertoire::MOST_LINES;
use evobook_game::notation;
use maud::{Markup, html};
use shakmaty::Chess;

use super::Place;
use crate::{
    parts::{text, widgets::copyable},
    viewer::Viewer,
};

pub fn downloads(viewer: &Viewer, book: &BookStats) -> Markup {
    html! {
        section.card {
            h2 { "Take the book with you" }
            @if book.positions > 0 {
                div.actions {
                    @for (format, name) in [("bin", "Polyglot .bin"), ("pgn", "PGN"), ("epd", "EPD")] {
                        a.button href={ "/api/v1/books/" (book.name) "/export?format=" (format) } download { (name) }
                    }
                }
            }
            p.muted { "Any client of the lichess opening explorer can read it at:" }
            (copyable(&text::address(&format!("{}/masters", viewer.origin), &[("book", &book.name)])))
        }
    }
}

pub fn repertoire(place: &Place, book: &BookStats) -> Markup {
    let here = if place.start == Chess::default() {
        notation::line(&place.start, &place.moves[..place.ply])
    } else {
        String::new()
    };
    html! {
        form.card.fields #repertoire action="/book/drill" {
            header { h2 { "A repertoire" } span.muted { "One move for you, and the replies that you are likely to meet" } }
            input type="hidden" name="book" value=(book.name);
            @for (name, value) in place.filter.pairs().into_iter().filter(|&(name, value)| name != "color" && !value.is_empty()) {
                input type="hidden" name=(name) value=(value);
            }
            div.columns.few {
                label { "You play" select name="color" { option value="white" { "White" } option value="black" selected[place.is_flipped] { "Black" } } }
                label { "Lines, at most" input type="number" name="lines" required min="1" max=(MOST_LINES) value=(RepertoireQuery::USUAL_LINES); }
                label { "Every line begins" input name="from" value=(here) placeholder="1.e4" spellcheck="false"; }
                label { "Your own choices" input name="play" placeholder="1.e4 c5; 1.d4 Nf6" spellcheck="false"; }
            }
            div.actions {
                button.primary { "Drill it" }
                button formaction={ "/api/v1/books/" (book.name) "/repertoire" } { "Download as a study" }
            }
        }
    }
}
