//! Stepping through a game, whoever played it.

use evobook_game::notation;
use maud::{Markup, html};
use serde::Deserialize;
use shakmaty::{Chess, Move};

use crate::{
    pages::explorer::Place,
    parts::{
        board::Board,
        evaluation::Evaluation,
        line::{self, Steps},
        text::address,
    },
};

#[derive(Deserialize)]
pub struct Moment {
    /// The end of the game when absent.
    ply: Option<usize>,
    flip: Option<String>,
}

pub struct Replay<'a> {
    id: String,
    moves: &'a [Move],
    /// The position on the board.
    place: Place,
}

impl<'a> Replay<'a> {
    pub fn new(
        id: String,
        book: &str,
        start: &Chess,
        moves: &'a [Move],
        moment: &Moment,
    ) -> Replay<'a> {
        let ply = moment.ply.unwrap_or(usize::MAX).min(moves.len());
        let mut place = Place::new(book, start.clone(), moves[..ply].to_vec());
        place.is_flipped = moment.flip.is_some();
        Replay { id, moves, place }
    }

    pub fn ply(&self) -> usize {
        self.place.ply
    }

    /// The board, with `card` beside it.
    pub fn study(&self, evaluation: Option<Evaluation>, card: Markup) -> Markup {
        let Place {
            ply, is_flipped, ..
        } = self.place;
        let board = Board {
            position: &self.place.position(),
            is_flipped,
            last_move: self.place.last_move(),
            arrows: &[],
            is_scripted: true,
        };
        let steps = Steps::at(
            ply,
            self.moves.len(),
            |ply| self.link(ply, is_flipped),
            self.link(ply, !is_flipped),
        );
        let start = &self.place.start;
        let words = line::words(self.place.start.clone(), self.moves);
        html! {
            div.study data-address=(self.link(ply, is_flipped)) data-fen=(notation::fen(start)) data-moves=(words.join(" ")) {
                div.stage { (board.draw()) @if let Some(evaluation) = evaluation { (evaluation.draw()) } (steps.draw()) }
                section.card { (card) }
            }
        }
    }

    pub fn moves(&self) -> Markup {
        line::moves(&self.place.start, self.moves, Some(self.ply()), |ply| {
            self.link(ply, self.place.is_flipped)
        })
    }

    pub fn actions(&self) -> Markup {
        html! {
            div.actions {
                a.button href=(self.place.link()) { "Open in the book" }
                a.button href={ "/masters/pgn/" (self.id) } download={ "game-" (self.id) ".pgn" } { "Download PGN" }
            }
        }
    }

    fn link(&self, ply: usize, is_flipped: bool) -> String {
        address(
            &format!("/games/{}", self.id),
            &[
                ("ply", &ply.to_string()),
                ("flip", if is_flipped { "1" } else { "" }),
            ],
        )
    }
}
