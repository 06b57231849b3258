//! Merges a book's layers, each already in key order, straight into a Polyglot file.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    io::{self, Write},
};

use evobook_book_store::StoreError;
use evobook_game::{
    Move, PositionKey,
    polyglot::{self, Entry},
};
use shakmaty::{Chess, Position};

use super::{ExportError, Exported};
use crate::{BookView, learning::Node, recency};

type Weights = Vec<(Move, u16)>;
type Layer<'a> = Box<dyn Iterator<Item = Result<(u64, Weights), StoreError>> + 'a>;

pub fn write(book: &BookView, out: &mut impl Write) -> Result<Exported, ExportError> {
    let archive = &book.summary.archive;
    // Where layers share a key the first one speaks, as in a query.
    let layers: [Layer; 4] = [
        Box::new(under_other_keys(book)?.into_iter().map(Ok)),
        Box::new(
            book.learned_weights()
                .map(|found| found.map(|(key, weights)| (key.short(), scaled(weights)))),
        ),
        Box::new(archive.all_tallies(book.store).map(|found| {
            found.map(|(key, tallies)| {
                (
                    key.short(),
                    scaled(book.weights(key, &Node::default(), &tallies)),
                )
            })
        })),
        Box::new(
            archive
                .all_weights(book.store)
                .map(|found| found.map(|(key, sums)| (key, narrowed(sums)))),
        ),
    ];
    let mut layers = layers.map(Iterator::peekable);
    let mut exported = Exported::default();
    // An error sorts first, so that it is taken at once.
    let key_of = |found: &Result<(u64, Weights), _>| found.as_ref().map_or(0, |(key, _)| *key);
    while let Some(key) = layers
        .iter_mut()
        .filter_map(|layer| layer.peek().map(key_of))
        .min()
    {
        let mut first = None;
        for layer in &mut layers {
            while let Some(found) = layer.next_if(|found| key_of(found) == key) {
                first.get_or_insert(found?.1);
            }
        }
        exported.positions += u64::from(write_position(out, key, first.unwrap_or_default())?);
    }
    Ok(exported)
}

/// The moves that the book's player made, each weighted by its games, and recent ones more.
pub fn write_players_moves(book: &BookView, out: &mut impl Write) -> Result<(), ExportError> {
    let mut dates = Vec::new();
    // Each move that was made in a position, with its game's place among the dates.
    let mut made: BTreeMap<u64, Vec<(usize, Move)>> = BTreeMap::new();
    for source in book.summary.archive.sources() {
        let Some(player) = &source.manifest.player else {
            continue;
        };
        source.for_each_game(book.store, |_, game| {
            let color = game.color_of(player);
            let place = dates.len();
            dates.push(format!("{} {}", game.date, game.time));
            game.moves.play(
                game.start(),
                source.manifest.plies.into(),
                |position, played| {
                    if color == Some(position.turn()) {
                        let here = made.entry(polyglot::key(position)).or_default();
                        here.push((place, played.into()));
                    }
                },
            );
            true
        })?;
    }
    for (key, mut moves) in made {
        moves.sort_by_key(|&(place, _)| Reverse(&dates[place]));
        let latest_first = Vec::from_iter(moves.into_iter().map(|(_, played)| played));
        let chances = recency::chances(&latest_first).into_iter();
        write_position(out, key, scaled(chances.collect()))?;
    }
    Ok(())
}

/// Whether the position has a move to play. Some readers would play a move of weight 0.
fn write_position(out: &mut impl Write, key: u64, mut weights: Weights) -> io::Result<bool> {
    weights.retain(|&(_, weight)| weight > 0);
    weights.sort_by_key(|&(played, weight)| (Reverse(weight), played));
    weights.iter().try_for_each(|&(played, weight)| {
        Entry {
            key,
            played,
            weight,
        }
        .write(out)
    })?;
    Ok(!weights.is_empty())
}

/// The heaviest move gets all 16 bits, and no move with any weight gets less than 1.
fn scaled(weights: Vec<(Move, f64)>) -> Weights {
    let heaviest = weights
        .iter()
        .map(|&(_, weight)| weight)
        .fold(0.0, f64::max);
    let scale = |weight: f64| ((weight / heaviest * f64::from(u16::MAX)).round() as u16).max(1);
    weights
        .into_iter()
        .filter(|&(_, weight)| weight > 0.0)
        .map(|(played, weight)| (played, scale(weight)))
        .collect()
}

/// Imported weights stay as they are for as long as they fit.
fn narrowed(sums: Vec<(Move, u64)>) -> Weights {
    let exact: Option<Weights> = sums
        .iter()
        .map(|&(played, sum)| Some((played, sum.try_into().ok()?)))
        .collect();
    exact.unwrap_or_else(|| {
        scaled(
            sums.into_iter()
                .map(|(played, sum)| (played, sum as f64))
                .collect(),
        )
    })
}

/// Positions that readers will look for under a second key, because a pinned pawn stands ready to
/// capture en passant.
fn under_other_keys(book: &BookView) -> Result<BTreeMap<u64, Weights>, StoreError> {
    let mut aliases = book.summary.archive.polyglot_aliases(book.store)?;
    aliases.extend(learned_aliases(book)?);
    let mut found = BTreeMap::new();
    for (alias, key) in aliases {
        let node = book.node(key)?;
        let weights =
            scaled(book.weights(key, &node, &book.summary.archive.tallies(book.store, key)?));
        if !weights.is_empty() {
            found.insert(alias, weights);
        }
    }
    Ok(found)
}

/// Learned positions are stored by key alone, so this takes a walk along their moves.
fn learned_aliases(book: &BookView) -> Result<Vec<(u64, PositionKey)>, StoreError> {
    let mut aliases = Vec::new();
    let mut seen = HashSet::new();
    let mut open = vec![Chess::default()];
    while let Some(position) = open.pop() {
        let (key, polyglot_key) = (PositionKey::of(&position), polyglot::key(&position));
        if seen.contains(&polyglot_key) {
            continue;
        }
        let node = book.node(key)?;
        let searched = node.analysis.findings().map(|(played, _)| played);
        let moves = searched.chain(node.games.moves.iter().map(|record| record.played));
        seen.insert(polyglot_key);
        if polyglot_key != key.short() {
            aliases.push((polyglot_key, key));
        }
        for played in moves.filter_map(|played| played.legal_in(&position)) {
            let mut next = position.clone();
            next.play_unchecked(played);
            open.push(next);
        }
    }
    Ok(aliases)
}
