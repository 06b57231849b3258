//! A book's files, and its address for other explorers.

use evobook_api::BookStats;
use maud::{Markup, html};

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
                p.muted { "PGN and EPD hold the positions that a line from a starting position leads to. If the book has others, the file's last line says how many." }
            }
            p.muted { "Any client of the lichess opening explorer can read it at:" }
            (copyable(&text::address(&format!("{}/masters", viewer.origin), &[("book", &book.name)])))
        }
    }
}
