//! A move's weight follows from two numbers alone. Its Search can bar it, and among the others weight rises with
//! Expected.

use evobook_game::{Move, Score};

use super::{
    Expected, Node, Practice, Reason, Rule, Setbacks,
    expected::{self, Estimate, Known},
    fitted::{
        DEVOTEES_SHARE, HALF_POPULARITY_GAMES, MIN_POPULARITY, Noise, POPULARITY_WORTH,
        POSITION_DEVIATION, PREPARATION_WORTH, UNSEARCHED_POSITION_DEVIATION, WholeGames, share_of,
    },
    games::{Evidence, Sample},
    practice::add,
    spread::Spread,
};
use crate::{Summary, archive::MoveCounts};

const UNSCORED_LOSS: i32 = 20;
/// Exploration has half its share in a position with this part of the book's games, kept between these numbers of them.
/// With its whole share at each move, few games would be left to reach the lines that the book plays.
const EXPLORED_REACH: f64 = 0.125;
const EXPLORATION_HALF_GAMES: (f64, f64) = (32.0, 1_000.0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Weighed {
    pub played: Move,
    pub weight: f64,
    pub reason: Reason,
    pub(super) estimate: Estimate,
    /// How well it may yet turn out in whole games.
    promise: f64,
}

/// The moves that have a Search, where the book has an answer. Elsewhere, those that others have played.
/// `rule` is the book's own, unless a reader has asked for another variety.
pub(crate) fn weigh(book: &Summary, rule: &Rule, node: &Node, practice: &Practice) -> Vec<Weighed> {
    weigh_for_a_bot(book, rule, node, practice, &Setbacks::default())
}

/// As [`weigh`], with what the book's bot has learned. Its losses reach the weights only through Expected and bars.
pub(crate) fn weigh_for_a_bot(
    book: &Summary,
    rule: &Rule,
    node: &Node,
    practice: &Practice,
    setbacks: &Setbacks,
) -> Vec<Weighed> {
    let era = book.era;
    let imported = practice.imported;
    let (priors, spread) = if node.analysis.has_answer() {
        let priors = priors_by_search(node, practice);
        (priors, Spread::of_searched(rule, practice.reach()))
    } else {
        let priors = priors_by_popularity(rule, era, node, practice);
        (priors, Spread::of_unsearched(rule))
    };
    let mut known = Vec::with_capacity(priors.len());
    for &(played, prior) in &priors {
        let evidence = node.games.evidence_of(era, played);
        let counts = imported.iter().find(|counts| counts.played == played);
        known.push(Known {
            prior,
            games: games_of(evidence, counts),
        });
    }
    discount_devotees(&mut known);
    let best = node.analysis.best().map(|(_, finding)| finding.score);
    let deviation_of_the_level = match best {
        Some(_) => POSITION_DEVIATION,
        None => UNSEARCHED_POSITION_DEVIATION,
    };
    let noise = WholeGames::of(book).noise;
    let trust = rule.trust_in_games();
    let estimates = expected::estimate(&known, deviation_of_the_level, noise, trust);
    let mut moves = Vec::with_capacity(priors.len());
    for ((&(played, _), known), mut estimate) in priors.iter().zip(&known).zip(estimates) {
        estimate.expected = estimate.expected.lowered_by(setbacks.of(played));
        let reason = match best.and_then(|best| loss_of(node, played, best)) {
            _ if setbacks.barred.contains(&played) => Reason::LostByBot,
            Some(loss) if loss > rule.risk.into() => Reason::Unsound(loss),
            _ => Reason::Highest,
        };
        moves.push(Weighed {
            played,
            weight: 0.0,
            reason,
            estimate,
            promise: promise(known, estimate.expected.mean, noise, trust),
        });
    }
    share_out(&mut moves, spread);
    for found in &mut moves {
        if found.reason == Reason::OnlySound && node.analysis.scored(found.played).is_none() {
            found.reason = Reason::OnlyPlayed;
        }
        let is_behind = matches!(
            found.reason,
            Reason::Close(_) | Reason::RunnerUp(_) | Reason::Outweighed(_)
        );
        if is_behind && setbacks.of(found.played) > 0.0 {
            found.reason = Reason::LosingForBot;
        }
    }
    moves
}

impl Weighed {
    pub fn expected(&self) -> Expected {
        self.estimate.expected
    }

    pub fn is_sound(&self) -> bool {
        !matches!(self.reason, Reason::Unsound(_) | Reason::LostByBot)
    }
}

/// How often training games make each move: by weight, but for a share that goes to the most promising.
pub(crate) fn training_shares(
    rule: &Rule,
    book_games: u64,
    games_here: u32,
    moves: &[Weighed],
) -> Vec<f64> {
    const TEMPERATURE: f64 = 0.03;
    let games = f64::from(games_here);
    let half_games = (EXPLORED_REACH * book_games as f64)
        .clamp(EXPLORATION_HALF_GAMES.0, EXPLORATION_HALF_GAMES.1);
    let explored = (rule.exploration * games / (games + half_games)).min(1.0);
    let mut odds = Vec::with_capacity(moves.len());
    for found in moves {
        let promise = libm::exp(found.promise / TEMPERATURE);
        odds.push(if found.is_sound() { promise } else { 0.0 });
    }
    let total = odds.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let shares = moves.iter().zip(odds);
    shares
        .map(|(found, odds)| (1.0 - explored) * found.weight + explored * odds / total)
        .collect()
}

/// The most popular move keeps what its Search promises, and the others lose by their rarity. Each gains by how far
/// the book is prepared after it.
fn priors_by_search(node: &Node, practice: &Practice) -> Vec<(Move, f64)> {
    let games = practice.games();
    let popularity_worth = POPULARITY_WORTH * games / (games + HALF_POPULARITY_GAMES);
    let popular = practice.popularity();
    let greatest = popular.iter().map(|&(_, share)| share).fold(0.0, f64::max);
    let mut priors = Vec::new();
    for scored in &node.analysis.moves {
        let Some(finding) = scored.finding() else {
            continue;
        };
        let share = popular.iter().find(|(known, _)| *known == scored.played);
        let share = share.map_or(0.0, |&(_, share)| share);
        let rarity = libm::log((greatest + MIN_POPULARITY) / (share + MIN_POPULARITY));
        let preparation = libm::log1p(scored.prepared.into());
        let beyond_search = PREPARATION_WORTH * preparation - popularity_worth * rarity;
        priors.push((scored.played, share_of(finding.score) + beyond_search));
    }
    priors
}

/// The prior of each move, by its popularity.
/// At the usual variety, with equal scores and equal results, weights are then in proportion to the games.
fn priors_by_popularity(
    rule: &Rule,
    era: u32,
    node: &Node,
    practice: &Practice,
) -> Vec<(Move, f64)> {
    let mut moves = practice.games_of_imports();
    for (played, evidence) in node.games.evidence(era) {
        if evidence.matches.games > 0 {
            add(&mut moves, played, evidence.matches.games.into());
        }
    }
    let analysis = &node.analysis;
    let mut unscored = Score::Cp(0);
    if let Some((best, finding)) = analysis.best() {
        let is_unsound = |&(played, _): &(Move, f64)| {
            loss_of(node, played, finding.score).is_some_and(|loss| loss > rule.risk.into())
        };
        if !moves.is_empty() && moves.iter().all(is_unsound) {
            moves.push((best, 1.0));
        }
        // A move without a score is taken to be a little worse than the best, which may itself be unknown.
        let least = if analysis.is_complete() { i16::MIN } else { 0 };
        let guess = finding.score.centipawns() - UNSCORED_LOSS;
        unscored = Score::Cp(guess.clamp(least.into(), i16::MAX.into()) as i16);
    }
    let most = moves.iter().map(|&(_, games)| games).fold(0.0, f64::max);
    let mut priors = Vec::with_capacity(moves.len());
    for (played, games) in moves {
        let finding = analysis.scored(played).and_then(|scored| scored.finding());
        let score = finding.map_or(unscored, |finding| finding.score);
        priors.push((
            played,
            share_of(score) - POPULARITY_WORTH * libm::log(most / games),
        ));
    }
    priors
}

fn games_of(evidence: Option<&Evidence>, imported: Option<&MoveCounts>) -> [(f64, f64); 3] {
    let of = |sample: Sample| (f64::from(sample.weight), f64::from(sample.mean));
    let [short, whole, (mut games, mean)] = match evidence {
        Some(evidence) => [evidence.short, evidence.whole, evidence.matches].map(of),
        None => Default::default(),
    };
    let mut points = games * mean;
    if let Some(counts) = imported {
        games += counts.wdl.games() as f64;
        points += counts.wdl.points(counts.mover) - counts.rating_edge;
    }
    [short, whole, (games, points / games.max(1.0))]
}

fn discount_devotees(moves: &mut [Known]) {
    let all: f64 = moves.iter().map(|known| known.games[2].0).sum();
    for known in moves {
        let (games, _) = &mut known.games[2];
        *games *= (*games / all.max(1.0) / DEVOTEES_SHARE).min(1.0);
    }
}

/// How many centipawns the move's Search lies below `best`, if the move has a Search.
fn loss_of(node: &Node, played: Move, best: Score) -> Option<i32> {
    let own = node.analysis.scored(played)?.finding()?;
    Some(best.centipawns() - own.score.centipawns())
}

/// An upper bound, so that a move is tried until its whole games have spoken. Only they show a late weakness.
fn promise(known: &Known, expected: f64, noise: Noise, trust: f64) -> f64 {
    const HALF_GAMES: f64 = 6.0;
    let (games, mean) = known.games[1];
    let believed = trust.min(1.0) * games / (games + HALF_GAMES);
    let doubt = 1.5 * noise.of_a_game / libm::sqrt(games + HALF_GAMES);
    expected + believed * (mean - expected) + doubt
}

fn share_out(moves: &mut [Weighed], spread: Spread) {
    let mut sound = Vec::from_iter(moves.iter_mut().filter(|found| found.is_sound()));
    let all_expected = sound.iter().map(|found| found.expected());
    let by_mean = |one: &Expected, other: &Expected| one.mean.total_cmp(&other.mean);
    let Some(best) = all_expected.clone().max_by(by_mean) else {
        return;
    };
    let gaps = Vec::from_iter(all_expected.map(|expected| best.mean - expected.mean));
    let weights = spread.weights(&gaps, best.mean - best.low);
    for ((found, &gap), weight) in sound.iter_mut().zip(&gaps).zip(weights) {
        found.weight = weight;
        if gaps.len() == 1 {
            found.reason = Reason::OnlySound;
        } else if weight == 0.0 {
            found.reason = Reason::Outweighed(gap);
        } else if !spread.is_close(gap) {
            found.reason = Reason::RunnerUp(gap);
        } else if gap > 0.0 {
            found.reason = Reason::Close(gap);
        }
    }
}
