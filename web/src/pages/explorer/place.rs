//! Where the explorer stands. All of it is in the address, so any page can be shared.

use axum::{
    extract::{FromRequestParts, Query, rejection::QueryRejection},
    http::request::Parts,
};
use evobook_api::{ApiError, PositionQuery};
use evobook_book::archive::FilterText;
use evobook_game::{epd, notation, pgn};
use serde::Deserialize;
use shakmaty::{Chess, Move, Position};

use super::columns::Columns;
use crate::parts::{line::words, text::address};

/// The most plies of a line. It is as many as a game of the cluster can have, and few enough for an address.
const MAX_PLIES: usize = 2_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Address {
    pub book: String,
    fen: String,
    #[serde(alias = "play")]
    moves: String,
    /// How many of the moves are on the board: all when absent.
    ply: Option<usize>,
    flip: Option<String>,
    #[serde(skip)]
    filter: FilterText,
    #[serde(skip)]
    columns: Columns,
}

#[derive(Clone)]
pub struct Place {
    pub book: String,
    pub start: Chess,
    pub moves: Vec<Move>,
    pub ply: usize,
    pub is_flipped: bool,
    pub filter: FilterText,
    pub columns: Columns,
    /// `moves` as an address holds them.
    words: Vec<String>,
}

pub fn address_of(book: &str) -> String {
    Place::new(book, Chess::default(), Vec::new()).link()
}

impl<S: Sync> FromRequestParts<S> for Address {
    type Rejection = QueryRejection;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Address, QueryRejection> {
        let filter = Query::try_from_uri(&request.uri)?.0;
        let columns = Query::try_from_uri(&request.uri)?.0;
        Ok(Address {
            filter,
            columns,
            ..Query::try_from_uri(&request.uri)?.0
        })
    }
}

impl Address {
    pub fn read(&self) -> Result<Place, ApiError> {
        let query = PositionQuery {
            fen: self.fen.clone(),
            moves: self.moves.clone(),
            ..PositionQuery::default()
        };
        let (start, moves, _) = query.parse()?;
        let place = self.beginning().with(start, moves)?;
        Ok(Place {
            ply: self.ply.unwrap_or(usize::MAX).min(place.ply),
            ..place
        })
    }

    /// What can be shown when the position cannot be read.
    pub fn beginning(&self) -> Place {
        Place {
            is_flipped: self.flip.is_some(),
            filter: self.filter.clone(),
            columns: self.columns.clone(),
            ..Place::new(&self.book, Chess::default(), Vec::new())
        }
    }

    pub fn typed(&self) -> &str {
        if self.fen.is_empty() {
            &self.moves
        } else {
            &self.fen
        }
    }
}

impl Place {
    pub fn new(book: &str, start: Chess, moves: Vec<Move>) -> Place {
        Place {
            book: book.to_owned(),
            words: words(start.clone(), &moves),
            ply: moves.len(),
            is_flipped: false,
            filter: FilterText::default(),
            columns: Columns::default(),
            start,
            moves,
        }
    }

    /// Reads a FEN, a line of EPD, a list of moves from the start, or one game of PGN.
    pub fn pasted(&self, text: &str) -> Result<Place, ApiError> {
        let first_word = text.split_whitespace().next().unwrap_or_default();
        if first_word.contains('/') && !first_word.contains(['[', '{', ';']) {
            let position = epd::parse_position(text).map_err(ApiError::invalid)?;
            return self.with(position, Vec::new());
        }
        if !text.contains(['[', '{', '(', ';']) {
            let moves =
                notation::parse_moves(&Chess::default(), text).map_err(ApiError::invalid)?;
            return self.with(Chess::default(), moves);
        }
        let mut games = pgn::Reader::new(text.as_bytes());
        let game = games
            .next()
            .ok_or_else(|| ApiError::invalid("there is no game in this text"))?;
        let game = game
            .map_err(ApiError::invalid)?
            .map_err(ApiError::invalid)?;
        match games.next() {
            Some(_) => Err(ApiError::invalid(
                "this is more than one game: paste one, or use `evobook book import`",
            )),
            None if game.has_null_move => Err(ApiError::invalid(
                "this game has a null move: paste the moves before it",
            )),
            None => self.with(game.start, game.moves),
        }
    }

    pub fn position(&self) -> Chess {
        let mut position = self.start.clone();
        for &played in self.moves[..self.ply].iter() {
            position.play_unchecked(played);
        }
        position
    }

    pub fn last_move(&self) -> Option<Move> {
        self.moves[..self.ply].last().copied()
    }

    pub fn query(&self) -> PositionQuery {
        PositionQuery {
            book: self.book.clone(),
            fen: self.fen(),
            moves: self.words[..self.ply].join(" "),
            filter: self.filter.clone(),
            ..PositionQuery::default()
        }
    }

    pub fn link(&self) -> String {
        self.link_at(self.ply)
    }

    pub fn link_at(&self, ply: usize) -> String {
        self.address(&self.words, ply)
    }

    /// Goes on from `position`, the one on the board. The rest of the line stays if these moves follow it.
    pub fn link_after(&self, position: &Chess, moves: &[Move]) -> String {
        if self.moves[self.ply..].starts_with(moves) {
            return self.link_at(self.ply + moves.len());
        }
        let line = [&self.words[..self.ply], &words(position.clone(), moves)].concat();
        self.address(&line, line.len())
    }

    fn with(&self, start: Chess, moves: Vec<Move>) -> Result<Place, ApiError> {
        if moves.len() > MAX_PLIES {
            return Err(ApiError::Invalid(format!(
                "the explorer shows a line of at most {MAX_PLIES} plies"
            )));
        }
        Ok(Place {
            is_flipped: self.is_flipped,
            filter: self.filter.clone(),
            columns: self.columns.clone(),
            ..Place::new(&self.book, start, moves)
        })
    }

    fn fen(&self) -> String {
        let is_usual = self.start == Chess::default() && self.start.fullmoves().get() == 1;
        if is_usual {
            String::new()
        } else {
            notation::fen(&self.start)
        }
    }

    fn address(&self, line: &[String], ply: usize) -> String {
        let ply = if ply < line.len() {
            ply.to_string()
        } else {
            String::new()
        };
        let flip = if self.is_flipped { "1" } else { "" };
        let fen = self.fen();
        let moves = line.join(" ");
        // The fields are in the script's order, so that the server and the script give a place the same address.
        let root = [("book", &*self.book), ("fen", &fen)];
        let line = [("moves", &*moves), ("ply", &ply), ("flip", flip)];
        address(
            "/book",
            &[
                &root[..],
                &self.filter.pairs(),
                &self.columns.pairs(),
                &line,
            ]
            .concat(),
        )
    }
}
