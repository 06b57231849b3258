//! The parts of a plan that a rerun may change.

use evobook_game::job::{Engine, Side};

use super::Conditions;

/// Every engine of the plan is either a player's or one of the others.
#[derive(Default)]
pub struct Editable<'a> {
    /// The players, whose settings and limit may change.
    pub players: &'a mut [Side],
    pub games: Option<&'a mut u64>,
    pub conditions: Option<&'a mut Conditions>,
    /// The engines whose only change is to move to today's built-in engine.
    pub other_engines: Vec<&'a mut Engine>,
}

impl<'a> Editable<'a> {
    /// What may change in a plan of a number of games between its players.
    pub fn of_games(
        players: &'a mut [Side],
        games: &'a mut u64,
        conditions: &'a mut Conditions,
    ) -> Editable<'a> {
        Editable {
            players,
            games: Some(games),
            conditions: Some(conditions),
            other_engines: Vec::new(),
        }
    }

    /// What may change in a plan that runs again as it was, except that its built-in engines move to today's.
    pub fn only_engines(engines: impl IntoIterator<Item = &'a mut Engine>) -> Editable<'a> {
        Editable {
            other_engines: engines.into_iter().collect(),
            ..Editable::default()
        }
    }

    /// Works like [`only_engines`](Self::only_engines), for the engines of these sides.
    pub fn only_sides(sides: impl IntoIterator<Item = &'a mut Side>) -> Editable<'a> {
        Editable::only_engines(sides.into_iter().flat_map(engines_of))
    }

    /// All the plan's engines, including the openers.
    pub fn engines(self) -> impl Iterator<Item = &'a mut Engine> {
        let playing = self.players.iter_mut().flat_map(engines_of);
        playing.chain(self.other_engines)
    }
}

fn engines_of(side: &mut Side) -> impl Iterator<Item = &mut Engine> {
    let opener = side.opener.as_mut();
    let opener = opener.and_then(|opener| opener.engine.as_mut());
    [&mut side.engine].into_iter().chain(opener)
}
