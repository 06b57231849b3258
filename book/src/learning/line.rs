//! A line of moves, as the positions that it passes.

use evobook_book_store::StoreError;
use evobook_game::{Move, Opening, PositionKey};
use shakmaty::{Color, Position};

/// A position on a line, and the move made in it.
pub(super) struct Step {
    pub key: PositionKey,
    pub mover: Color,
    pub played: Move,
}

/// The steps of an opening and then of `later`, up to the first repeated position. They end with the first step of
/// which `is_last` holds, given its place.
pub(super) fn walk(
    opening: &Opening,
    later: impl Iterator<Item = Move>,
    mut is_last: impl FnMut(usize, &Step) -> Result<bool, StoreError>,
) -> Result<Vec<Step>, StoreError> {
    let root = opening.root();
    let mut position = root.map_err(|error| StoreError::damaged("a stored game", error))?;
    let moves = opening.moves.iter().copied().chain(later);
    let mut steps: Vec<Step> = Vec::with_capacity(moves.size_hint().0);
    let mut next_key = None;
    for (place, played) in moves.enumerate() {
        let key = next_key.unwrap_or_else(|| PositionKey::of(&position));
        if steps.iter().any(|step| step.key == key) {
            break;
        }
        let legal = played
            .legal_in(&position)
            .ok_or_else(|| StoreError::damaged("a stored game", "illegal move"))?;
        let mover = position.turn();
        steps.push(Step { key, mover, played });
        if is_last(place, &steps[place])? {
            break;
        }
        next_key = key.after(&position, legal);
        position.play_unchecked(legal);
    }
    Ok(steps)
}
