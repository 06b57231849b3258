//! The bar under a board that says who stands better.

use evobook_game::{Score, Wdl};
use maud::{Markup, html};
use shakmaty::Color;

use super::widgets::length;

/// At this lead the bar is three quarters full.
const CLEAR_LEAD_CENTIPAWNS: f64 = 200.0;

#[derive(Clone, Copy)]
pub enum Evaluation {
    /// A search's score, for the side that is given with it.
    Search(Score, Color),
    Results(Wdl),
    Unknown,
}

impl Evaluation {
    pub fn draw(self) -> Markup {
        let (white, label) = match self {
            Evaluation::Search(score, side) => {
                let score = if side.is_white() { score } else { -score };
                let lead = f64::from(score.centipawns()) / CLEAR_LEAD_CENTIPAWNS;
                (
                    1.0 / (1.0 + 3f64.powf(-lead)),
                    format!("{score} for White, by search"),
                )
            }
            Evaluation::Results(wdl) if wdl.games() > 0 => {
                let share = (wdl.white as f64 + wdl.draws as f64 / 2.0) / wdl.games() as f64;
                (share, format!("White scores {:.0}%", share * 100.0))
            }
            _ => (0.5, "No evaluation".into()),
        };
        html! {
            p.evaluation {
                svg.results aria-hidden="true" {
                    rect.black width="100%" height="100%" {}
                    rect.white width=(length(white)) height="100%" {}
                }
                small { (label) }
            }
        }
    }
}
