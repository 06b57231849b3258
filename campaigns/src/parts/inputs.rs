use evobook_book_store::{Reader, StoreError, StoredFile};
use evobook_game::{Adjudication, Hash, Move, Opening, Referee, Rng, chess960};
use serde::de::DeserializeOwned;
use shakmaty::Position;

use super::{Conditions, InputError, Invalid, Needs, Problem, packed_openings::PackedOpenings};

/// Eight plies each, chosen and judged sound by the built-in engine.
const BUILT_IN_OPENINGS: &[u8] = include_bytes!("../../assets/openings.bin");
const BUILT_IN_BYTES: usize = 16;
pub const BUILT_IN_COUNT: u64 = (BUILT_IN_OPENINGS.len() / BUILT_IN_BYTES) as u64;
/// Random first moves that make each of the 960 starts many openings.
const CHESS960_PLIES: u8 = 2;
const MAX_JSON_BYTES: u64 = 64 << 20;
pub const MAX_PROBLEMS: usize = 10_000;

/// The content of the blobs that a coordinator itself needs to make a campaign's jobs.
#[derive(Debug, Default)]
pub struct Inputs {
    /// The openings of the set. The list is empty for the built-in set, and for a packed one.
    openings: Vec<Opening>,
    packed: Option<PackedOpenings>,
    pub problems: Vec<Problem>,
}

impl Inputs {
    pub fn load(store: &dyn Reader, needs: &Needs) -> Result<Inputs, InputError> {
        let mut inputs = Inputs::load_for_results(store, needs)?;
        if let Some(hash) = needs.opening_set()
            && let Some(file) = StoredFile::open(store, hash)?
        {
            inputs.packed = PackedOpenings::open(store, file)?;
        }
        if inputs.packed.is_none() {
            inputs.openings = read(store, needs.opening_set())?;
        }
        Ok(inputs)
    }

    /// What its results need, which is no openings.
    pub fn load_for_results(store: &dyn Reader, needs: &Needs) -> Result<Inputs, InputError> {
        Ok(Inputs {
            problems: read(store, needs.problems)?,
            ..Inputs::default()
        })
    }

    /// Checks the inputs of a plan that an author has just sent.
    pub fn check(&self, needs: &Needs) -> Result<(), Invalid> {
        if needs.opening_set().is_some() && !self.has_set() {
            return Err("the opening set is empty".into());
        }
        if needs.problems.is_some() && !(1..=MAX_PROBLEMS).contains(&self.problems.len()) {
            return Err(format!("an analysis takes 1 to {MAX_PROBLEMS} positions"));
        }
        for (number, opening) in (1..).zip(&self.openings) {
            check_playable(opening).map_err(|cause| format!("opening {number}: {cause}"))?;
        }
        for (number, problem) in (1..).zip(&self.problems) {
            problem
                .position
                .position()
                .map_err(|cause| format!("position {number}: {cause}"))?;
        }
        Ok(())
    }

    pub fn has_chess960(&self) -> bool {
        self.packed.as_ref().is_some_and(|packed| packed.chess960)
            || self
                .openings
                .iter()
                .chain(self.problems.iter().map(|problem| &problem.position))
                .any(|opening| opening.chess960)
    }

    /// The warning that is due once more rounds have been played than there are openings.
    pub fn repeat_notice(&self, conditions: &Conditions, rounds: u64) -> Option<String> {
        let is_endless = conditions.random_plies > 0 || !self.has_set();
        let openings = self.len();
        (!is_endless && !conditions.vary && rounds > openings).then(|| {
            format!("All {openings} openings have been played and now come again, so games may repeat: use a larger set, or --vary.")
        })
    }

    /// The opening of a round. Each in the set comes once before any comes again.
    pub fn opening(
        &self,
        store: &dyn Reader,
        seed: u64,
        conditions: &Conditions,
        round: u64,
    ) -> Result<Opening, InputError> {
        let place = if conditions.in_order {
            round % self.len()
        } else {
            shuffled(seed, round, self.len())
        } as usize;
        let mut rng = Rng::stream(!seed, round);
        let mut random_plies = conditions.random_plies;
        let mut opening = match self.given(store, place)? {
            Some(given) => given,
            None if conditions.chess960 => {
                random_plies = random_plies.max(CHESS960_PLIES);
                Opening {
                    fen: Some(chess960::random_fen(&mut rng)),
                    ..Opening::default()
                }
            }
            None => {
                let bytes = &BUILT_IN_OPENINGS[place * BUILT_IN_BYTES..][..BUILT_IN_BYTES];
                let moves = bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bits| Move(u16::from_le_bytes(bits)))
                    .collect();
                Opening {
                    moves,
                    ..Opening::default()
                }
            }
        };
        opening.chess960 |= conditions.chess960;
        for _ in 0..random_plies {
            let Ok(moves) = opening.position().map(|position| position.legal_moves()) else {
                break;
            };
            let Some(&random) = moves.get(rng.below(moves.len() as u64) as usize) else {
                break;
            };
            let longer = opening.extended([random.into()]);
            if check_playable(&longer).is_ok() {
                opening = longer;
            }
        }
        Ok(opening)
    }

    fn has_set(&self) -> bool {
        self.packed.is_some() || !self.openings.is_empty()
    }

    /// A packed set is too long to check before its first game.
    fn given(&self, store: &dyn Reader, place: usize) -> Result<Option<Opening>, InputError> {
        let Some(packed) = &self.packed else {
            return Ok(self.openings.get(place).cloned());
        };
        let opening = packed.get(store, place as u64)?;
        check_playable(&opening)
            .map_err(|cause| InputError::Invalid(format!("opening {}: {cause}", place + 1)))?;
        Ok(Some(opening))
    }

    fn len(&self) -> u64 {
        match &self.packed {
            Some(packed) => packed.count,
            None if self.openings.is_empty() => BUILT_IN_COUNT,
            None => self.openings.len() as u64,
        }
    }
}

pub fn check_playable(opening: &Opening) -> Result<(), String> {
    const MAX_MOVES: usize = 400;
    if opening.moves.len() > MAX_MOVES {
        return Err(format!("it is longer than {MAX_MOVES} plies"));
    }
    match Referee::new(opening, Adjudication::default())
        .map_err(|error| error.to_string())?
        .verdict()
    {
        Some(verdict) => Err(format!("the game is already over by {verdict}")),
        None => Ok(()),
    }
}

fn read<T: DeserializeOwned>(store: &dyn Reader, blob: Option<Hash>) -> Result<Vec<T>, InputError> {
    let Some(hash) = blob else {
        return Ok(Vec::new());
    };
    let what = format!("the list of positions {}", hash.abbreviated());
    let Some(file) = StoredFile::open(store, hash)? else {
        return Err(StoreError::damaged(&what, "it is missing").into());
    };
    if file.bytes > MAX_JSON_BYTES {
        return Err(InputError::Invalid(format!(
            "{what} is larger than {} MiB",
            MAX_JSON_BYTES >> 20
        )));
    }
    let bytes = file.read(store, 0, file.bytes as usize)?;
    if Hash::of(&bytes) != hash {
        return Err(StoreError::damaged(&what, "it has other content").into());
    }
    serde_json::from_slice(&bytes).map_err(|error| InputError::Invalid(format!("{what}: {error}")))
}

/// A seeded permutation of `0..len`: a stride coprime to the length, from a random start.
fn shuffled(seed: u64, round: u64, len: u64) -> u64 {
    fn gcd(one: u64, other: u64) -> u64 {
        if other == 0 {
            one
        } else {
            gcd(other, one % other)
        }
    }
    let mut rng = Rng::new(seed);
    let start = rng.below(len);
    let stride = (len / 3 + rng.below(len / 3)..)
        .find(|&stride| gcd(stride, len) == 1)
        .unwrap_or(1);
    (start + round % len * stride) % len
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_shuffle_takes_each_opening_once() {
        for len in [1, 2, 3, 12, 97, 360] {
            let taken: HashSet<u64> = (0..len).map(|round| shuffled(7, round, len)).collect();
            assert_eq!(taken.len() as u64, len);
        }
    }

    #[test]
    fn all_960_starts_occur_and_are_legal() {
        let mut rng = Rng::new(1);
        let starts: HashSet<String> = (0..12_000)
            .map(|_| chess960::random_fen(&mut rng))
            .collect();
        assert_eq!(starts.len(), 960);
        for fen in starts {
            check_playable(&Opening {
                fen: Some(fen),
                chess960: true,
                moves: vec![],
            })
            .unwrap();
        }
    }
}
