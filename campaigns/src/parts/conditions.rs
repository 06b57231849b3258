use evobook_game::{Adjudication, Hash, Move, Opening};
use serde::{Deserialize, Serialize};

use crate::numbers::counted;

/// How the games of an engine test begin and end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The opening set. When it is absent, the built-in set is used.
    pub openings: Option<OpeningSet>,
    /// Takes the openings in file order and not shuffled.
    pub in_order: bool,
    /// Without a set, games start from random Chess960 positions.
    pub chess960: bool,
    /// The number of random moves after each opening.
    pub random_plies: u8,
    /// Varies node limits and seeds engines, so that a repeated opening gives a new game.
    pub vary: bool,
    pub adjudication: Adjudication,
    /// Workers play the clocks as given, whatever their speed.
    #[serde(default)]
    pub unscaled_clocks: bool,
    /// Each move's nodes are kept for the PGN.
    #[serde(default)]
    pub counts_nodes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpeningSet {
    pub name: String,
    /// A file of [`Opening`]s, as a JSON array or from an [`OpeningPacker`](super::OpeningPacker).
    pub blob: Hash,
}

/// A position to analyse, with its answers when it comes from a suite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub id: Option<String>,
    pub position: Opening,
    pub best: Vec<Move>,
    pub avoid: Vec<Move>,
    /// Moves to mate, negative when the mover is mated.
    pub mate: Option<i16>,
    /// In a review, the move that was played in the position.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub played: Option<PlayedMove>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayedMove {
    pub played: Move,
    pub games: u64,
    /// The latest of them, each by its address or else by its players and date.
    pub examples: Vec<String>,
    /// The id of the first of those, where a book keeps it.
    #[serde(default)]
    pub latest_game: Option<String>,
    /// For a rival's move, the chance that they make it and all their moves before it.
    #[serde(default)]
    pub chance: f64,
}

impl PlayedMove {
    /// A move that counts as one game, since it is searched whether or not anybody has played it.
    pub fn once(played: Move) -> PlayedMove {
        PlayedMove {
            played,
            games: 1,
            examples: Vec::new(),
            latest_game: None,
            chance: 0.0,
        }
    }
}

impl Conditions {
    /// Whether games begin from the built-in set as it is.
    pub fn has_built_in_openings(&self) -> bool {
        self.openings.is_none() && !self.chess960 && self.random_plies == 0
    }

    /// Whether another seed gives other games, even from the same openings and engines that never vary.
    pub fn gives_new_games(&self) -> bool {
        self.vary || self.random_plies > 0 || (self.chess960 && self.openings.is_none())
    }

    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let set = match &self.openings {
            Some(set) => &set.name,
            None if self.chess960 => "Chess960",
            None => "the built-in set",
        };
        let openings = [
            Some(set.to_owned()),
            (self.random_plies > 0)
                .then(|| format!("then {}", counted(self.random_plies.into(), "random move"))),
            self.vary.then(|| "with varied searches".to_owned()),
        ];
        let Adjudication {
            resign,
            draw,
            max_plies,
            tablebase_men,
            ..
        } = self.adjudication;
        let rules = [
            resign.map(|rule| format!("resign at {} cp for {} plies", rule.centipawns, rule.plies)),
            draw.map(|rule| {
                format!(
                    "draw within {} cp for {} plies from move {}",
                    rule.centipawns, rule.plies, rule.from_move
                )
            }),
            max_plies.map(|plies| format!("draw after {plies} plies")),
            (tablebase_men > 0).then(|| format!("{tablebase_men}-man tables")),
            (self.adjudication == Adjudication::default()).then(|| "none".to_owned()),
        ];
        let mut settings = vec![
            (
                "Openings",
                Vec::from_iter(openings.into_iter().flatten()).join(", "),
            ),
            (
                "Adjudication",
                Vec::from_iter(rules.into_iter().flatten()).join("; "),
            ),
        ];
        settings.extend(
            self.unscaled_clocks
                .then(|| ("Clocks", "not scaled to the speed of each worker".into())),
        );
        settings
    }
}
