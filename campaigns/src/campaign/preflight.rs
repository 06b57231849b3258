//! What probes have found of a campaign's engines.

use std::collections::BTreeMap;

use evobook_game::job::Probed;
use serde::{Deserialize, Serialize};

/// How much a contributor's word counted when its result was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Witness {
    /// The word counts least, since anyone can register many times.
    Stranger,
    /// The operator gave it a token, or it has passed its probation.
    Vetted,
    Trusted,
}

/// Who has said that an engine does not repeat itself, by the probe's place, while that is unconfirmed.
pub(super) type Doubts = BTreeMap<u64, BTreeMap<String, Witness>>;

/// Whether a probe's answer stands. That an engine repeats itself is believed, since audits will tell.
/// That it does not ends all audits, so it takes a trusted word or two vetted ones.
pub(super) fn settles(
    doubts: &mut Doubts,
    index: u64,
    probed: &Probed,
    by: &str,
    witness: Witness,
) -> bool {
    let doubters = doubts.entry(index).or_default();
    doubters.insert(by.to_owned(), witness);
    let vetted = doubters
        .values()
        .filter(|&&witness| witness == Witness::Vetted)
        .count();
    let is_settled = probed.deterministic || witness == Witness::Trusted || vetted > 1;
    if is_settled {
        doubts.remove(&index);
    }
    is_settled
}
