//! The model of the opponent: how often each reply is played, never how well it scores.
//!
//! Masters, amateurs and engines play different lines, and each stays what he is for a whole game. So every reply
//! tells something of who has made it, and with that of the next reply. One blend of them all would instead prepare
//! for games that begin like a master's and go on like a beginner's.

use std::cmp::Reverse;

use evobook_game::Move;

use super::{
    Node, Practice,
    analysis::Analysis,
    fitted::{
        HALF_SAY_GAMES, KINDS_OF_OPPONENTS, REPLY_CENTIPAWNS, REPLY_RANK_POWER, SAY_OF_IMPORTS,
        SAY_OF_NAMED_OPPONENTS, foreseen_by_a_list,
    },
    practice,
};
use crate::Summary;

/// One number for each of [`KINDS_OF_OPPONENTS`].
type ByKind = [f64; KINDS_OF_OPPONENTS.len()];

/// The chance that the opponent is of each kind, by the replies that he has made so far.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opposition(ByKind);

impl Default for Opposition {
    fn default() -> Opposition {
        Opposition(KINDS_OF_OPPONENTS.map(|kind| kind.share))
    }
}

pub(super) struct Replies {
    /// For each reply, the chance that the opponent is of each kind and makes it.
    joint_chances: Vec<(Move, ByKind)>,
    /// The share of all chances that the engine's list of its best moves gives out, if it foresees every reply.
    pub share_of_the_engine: f64,
}

impl Replies {
    pub fn of(book: &Summary, node: &Node, practice: &Practice, opposition: Opposition) -> Replies {
        let says_of_those_met = KINDS_OF_OPPONENTS.map(|kind| {
            if book.has_named_opponents() {
                SAY_OF_NAMED_OPPONENTS
            } else {
                kind.say_of_usual_opponents
            }
        });
        let sources: [(ByKind, &[(Move, f64)]); 4] = [
            (says_of_those_met, &games_of_those_met(book, node)),
            (
                KINDS_OF_OPPONENTS.map(|_| SAY_OF_IMPORTS),
                &practice.games_of_imports(),
            ),
            (
                KINDS_OF_OPPONENTS.map(|kind| kind.say_of_masters),
                practice.games_of_masters(),
            ),
            (
                KINDS_OF_OPPONENTS.map(|kind| kind.say_of_amateurs),
                &practice.games_of_amateurs(),
            ),
        ];
        let says_of_the_engine = KINDS_OF_OPPONENTS.map(|kind| kind.say_of_the_engine);
        let mut all_says = says_of_the_engine;
        let mut chances = Vec::new();
        for (says, moves) in sources {
            let games = practice::total(moves);
            for &(played, own) in moves {
                vote(&mut chances, played, says, own / (games + HALF_SAY_GAMES));
            }
            add_scaled(&mut all_says, says, games / (games + HALF_SAY_GAMES));
        }
        // A book that has never trained is for meeting people, whatever has been searched in it.
        if book.training.is_some() {
            for (played, share) in shares_by_the_engine(&node.analysis) {
                vote(&mut chances, played, says_of_the_engine, share);
            }
        }
        let as_joint_chances = |votes: ByKind| -> ByKind {
            std::array::from_fn(|kind| opposition.0[kind] * votes[kind] / all_says[kind])
        };
        for (_, votes) in &mut chances {
            *votes = as_joint_chances(*votes);
        }
        Replies {
            joint_chances: chances,
            share_of_the_engine: as_joint_chances(says_of_the_engine).iter().sum(),
        }
    }

    /// The chance of each reply. Their sum falls short of 1 by the share that nothing foresees.
    pub fn chances(&self) -> Vec<(Move, f64)> {
        let branches = self.branches();
        Vec::from_iter(branches.map(|branch| (branch.played, branch.chance)))
    }

    /// Each reply with its chance, and with what it would tell of the opponent.
    pub fn branches(&self) -> impl Iterator<Item = Branch> {
        self.joint_chances.iter().map(|&(played, by_kind)| {
            let chance: f64 = by_kind.iter().sum();
            let divisor = chance.max(f64::MIN_POSITIVE);
            Branch {
                played,
                chance,
                opposition: Opposition(by_kind.map(|joint| joint / divisor)),
            }
        })
    }
}

/// One way in which a game may go on.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub played: Move,
    pub chance: f64,
    /// What is known of the opponent after this move.
    pub opposition: Opposition,
}

/// The replies of an opponent of whom nothing is known yet, with their chances, the likeliest first.
pub(crate) fn likeliest_replies(
    book: &Summary,
    node: &Node,
    practice: &Practice,
) -> Vec<(Move, f64)> {
    let mut chances = Replies::of(book, node, practice, Opposition::default()).chances();
    chances.sort_by(|one, other| other.1.total_cmp(&one.1));
    chances
}

/// How often the opponents of training games have made each move.
fn games_of_those_met(book: &Summary, node: &Node) -> Vec<(Move, f64)> {
    let mut met = Vec::new();
    for (played, evidence) in node.games.evidence(book.era) {
        if evidence.met > 0 {
            met.push((played, f64::from(evidence.met)));
        }
    }
    met
}

/// How often an opponent makes each move that the engine has scored, going by those scores alone.
fn shares_by_the_engine(analysis: &Analysis) -> Vec<(Move, f64)> {
    if !analysis.is_complete() {
        return Vec::new();
    }
    let mut ranked = Vec::from_iter(analysis.findings());
    ranked.sort_by_key(|(_, finding)| Reverse(finding.score.centipawns()));
    let Some((_, best)) = ranked.first() else {
        return Vec::new();
    };
    let mut shares = Vec::with_capacity(ranked.len());
    for (&(played, finding), rank) in ranked.iter().zip(1..) {
        let loss = f64::from(best.score.centipawns() - finding.score.centipawns());
        let log_rarity = loss / REPLY_CENTIPAWNS + REPLY_RANK_POWER * libm::log(f64::from(rank));
        shares.push((played, libm::exp(-log_rarity)));
    }
    let scale = foreseen_by_a_list(analysis.width.into()) / practice::total(&shares);
    for (_, share) in &mut shares {
        *share *= scale;
    }
    shares
}

/// Gives a move this share of a source's say.
fn vote(votes: &mut Vec<(Move, ByKind)>, played: Move, says: ByKind, share: f64) {
    match votes.iter_mut().find(|(known, _)| *known == played) {
        Some((_, sums)) => add_scaled(sums, says, share),
        None => votes.push((played, says.map(|say| say * share))),
    }
}

fn add_scaled(sums: &mut ByKind, amounts: ByKind, factor: f64) {
    for (sum, amount) in sums.iter_mut().zip(amounts) {
        *sum += factor * amount;
    }
}
