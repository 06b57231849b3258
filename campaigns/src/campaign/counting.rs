//! How a result enters a campaign's sums.

use std::collections::VecDeque;

use evobook_game::job::{Task, TaskResult};
use serde::{Deserialize, Serialize};
use shakmaty::Position;

use super::{Campaign, CampaignState, Fault, Witness, preflight, repeats::game_key};
use crate::{
    GameRef, Unit, UnitKind,
    kinds::Kind,
    parts::{Counted, FaultCounts},
    stats::Pentanomial,
};

const KEPT_FAULTS: usize = 50;
const KEPT_GAMES: usize = 10;

/// A result, as the ledger holds it.
pub struct Received<'a> {
    pub entry: u64,
    pub contributor: &'a str,
    pub witness: Witness,
    pub unit: Unit,
    pub task: &'a Task,
    pub result: &'a TaskResult,
    /// The name of the worker's processor. It is empty unless the campaign compares machines.
    pub cpu: &'a str,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Points {
    pub entry: u64,
    pub contributor: String,
    pub half_points: Vec<u8>,
    /// Each game's [`game_key`], where repeats matter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<u64>,
    #[serde(default, skip_serializing_if = "FaultCounts::are_none")]
    pub faults: [FaultCounts; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Totals {
    pub games: u64,
    /// The sum of the counted entries' numbers: it tells whether two counts took the same ones.
    pub checksum: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Share {
    pub games: u64,
    pub audited: u64,
    pub pairs: Pentanomial,
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub time_losses: u64,
    /// The number of faults other than losses on time.
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub faults: u64,
}

impl Campaign {
    /// Takes a result into the campaign. The caller has checked [`wants`](Self::wants).
    pub fn accept(&mut self, received: &Received) {
        let &Received {
            entry,
            contributor,
            witness,
            unit: Unit { kind, index, .. },
            task,
            result,
            ..
        } = received;
        self.entries.1 = entry;
        match (kind, result) {
            (UnitKind::Probe, TaskResult::Probe(probed)) => {
                // Where no audit is possible anyway, nothing rests on the answer.
                if self.spec.plan.needs().irreproducibility().is_some()
                    || preflight::settles(&mut self.doubts, index, probed, contributor, witness)
                {
                    self.probed.insert(index, probed.clone());
                }
                if self.state == CampaignState::Preflight {
                    self.resume();
                }
            }
            (UnitKind::Search, _) => self.searches.insert(index),
            _ => {
                self.jobs.insert(index);
                let faults = self.note_faults(received);
                let played = task.games().iter().zip(result.games());
                let mut keys = Vec::new();
                if self.spec.is_strict && self.spec.plan.traits().weighs_repeats {
                    keys.extend(played.clone().map(|(game, record)| game_key(game, record)));
                }
                let half_points =
                    played.map(|(game, record)| record.verdict.outcome.half_points(game.subject()));
                let points = Points {
                    entry,
                    contributor: contributor.to_owned(),
                    half_points: half_points.collect(),
                    keys,
                    faults,
                };
                if self.spec.plan.traits().sprt.is_none() {
                    return self.count(index, points, Some(received));
                }
                // The run of a reopened test may have gaps, where pairs were taken out.
                if index < self.run {
                    return self.count(index, points, None);
                }
                self.early.insert(index, points);
                self.extend_run();
            }
        }
    }

    pub(super) fn extend_run(&mut self) {
        while !self.is_decided()
            && let Some(next) = self.early.remove(&self.run)
        {
            self.count(self.run, next, None);
            self.run += 1;
        }
    }

    pub(super) fn count(
        &mut self,
        index: u64,
        Points {
            entry,
            contributor,
            half_points,
            keys,
            faults,
        }: Points,
        received: Option<&Received>,
    ) {
        let games = half_points.len() as u64;
        self.totals.games += games;
        self.totals.checksum = self.totals.checksum.wrapping_add(entry);
        let seed = self.spec.seed;
        let total_games = self.totals.games;
        let counted = Counted {
            index,
            seed,
            total_games,
            half_points: &half_points,
            twins: keys.into_iter().map(|key| self.seen.add(key)).sum(),
            faults,
            cpu: received.map_or("", |received| received.cpu),
            result: received.map(|received| received.result),
            task: received.map(|received| received.task),
        };
        self.spec.plan.count(&mut self.tally, &counted);
        let share = self.shares.entry(contributor).or_default();
        share.games += games;
        share.pairs += counted.pentanomial();
        share.faults += faults[0].breakdowns() + faults[1].breakdowns();
        share.time_losses += faults[0].time_losses + faults[1].time_losses;
        for index in 0..games as u8 {
            push_bounded(&mut self.recent_games, GameRef { entry, index }, KEPT_GAMES)
        }
    }

    /// Gives the subject's and its opponent's, for the kind to count.
    fn note_faults(&mut self, received: &Received) -> [FaultCounts; 2] {
        let mut counts = [FaultCounts::default(); 2];
        let played = received.task.games().iter().zip(received.result.games());
        for (index, (game, record)) in (0..).zip(played) {
            let ending = record.verdict.ending;
            if ending.is_fault()
                && let Ok(start) = game.opening.position()
            {
                let culprit = start.turn() ^ (record.plies.len() % 2 == 1);
                if self.spec.is_strict {
                    counts[usize::from(culprit != game.subject())].add(ending);
                }
                let fault = Fault {
                    game: GameRef {
                        entry: received.entry,
                        index,
                    },
                    engine: game.side(culprit).name.clone(),
                    ending,
                };
                self.fault_count += 1;
                push_bounded(&mut self.faults, fault, KEPT_FAULTS);
            }
        }
        counts
    }
}

/// Puts the item at the front, and drops the oldest items so that at most `most` remain.
fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    queue.truncate(most - 1);
    queue.push_front(item);
}
