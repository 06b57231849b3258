//! `match` and `test`: pairs of games between engines, to a number or to the verdict of an SPRT.

mod results;
mod show;

use evobook_game::{
    Hash, Limit,
    job::{Side, Task},
};
use results::caveats;
pub use results::{Duel, HistoryPoint, MatchOrTest, MatchResults, Standing, TestResults};
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::{
    kinds::{Kind, SoFar},
    numbers::counted,
    parts::{
        BookUse, Child, Conditions, Counted, Editable, FaultCounts, GAMES, History, Inputs,
        Invalid, Job, Needs, Next, OpeningSet, Settings, Status, Traits, check_limit, pair, within,
    },
    section::{Cell, Section},
    stats::{Evidence, Pairing, Pentanomial, Sprt, Verdict},
};

/// This many pairs, all level, do not happen between engines that differ.
const SUSPICIOUS_LEVEL_PAIRS: u64 = 100;
/// When games occur this often, a test has most of the evidence that its openings can ever give.
const MAX_REPETITION: f64 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub players: Vec<Side>,
    /// The first player meets each other one, and they do not meet each other.
    pub gauntlet: bool,
    /// The number of games in all, which is rounded up to whole pairs. Only a test may have none.
    pub games: Option<u64>,
    pub sprt: Option<Sprt>,
    /// No bound ends the test before so many games. It is set when a test with a verdict is extended.
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub least_games: u64,
    /// After a pass, the same test starts again at this limit.
    pub then: Option<Limit>,
    /// The players, by index, that keep their own limit in that second test.
    #[serde(default)]
    pub keep_limit: Vec<usize>,
    /// What else changes in it, for both players.
    #[serde(default)]
    pub then_settings: Settings,
    #[serde(default)]
    pub then_openings: Option<OpeningSet>,
    pub conditions: Conditions,
    /// Adds the games to this book's counts.
    pub into_book: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchTally {
    by_pairing: Vec<PairingScore>,
    history: History<HistoryPoint>,
    is_decided: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct PairingScore {
    pairs: Pentanomial,
    /// Wins, draws and losses.
    games: [u64; 3],
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    twins: u64,
    #[serde(default, skip_serializing_if = "FaultCounts::are_none")]
    faults: [FaultCounts; 2],
}

impl Kind for Match {
    type Tally = MatchTally;
    type Results = MatchOrTest;

    fn name(&self) -> &'static str {
        if self.sprt.is_some() { "test" } else { "match" }
    }

    fn title(&self) -> String {
        match &self.players[..] {
            [first, second] => format!("{} vs {}", first.name, second.name),
            players => {
                format!(
                    "{} of {}",
                    if self.gauntlet {
                        "Gauntlet"
                    } else {
                        "Round robin"
                    },
                    players.len()
                )
            }
        }
    }

    fn needs(&self) -> Needs<'_> {
        let Settings { options, files, .. } = &self.then_settings;
        // A misspelt option should not wait for the second stage. More threads would keep workers from the first.
        let options = options
            .iter()
            .filter(|(name, _)| !["threads", "hash"].contains(&&*name.to_lowercase()));
        Needs {
            options: options
                .map(|(name, value)| (name.as_str(), value.clone()))
                .collect(),
            later_blobs: files.iter().map(|(_, blob)| *blob).collect(),
            jobs_a_round: Some(self.meetings().len() as u64),
            later_openings: self.then_openings.as_ref(),
            ..Needs::of(&self.players, &self.conditions)
        }
    }

    fn editable(&mut self) -> Editable<'_> {
        Editable {
            players: &mut self.players,
            ..Editable::default()
        }
    }

    fn check(&self) -> Result<(), Invalid> {
        within(
            "the number of engines",
            self.players.len(),
            2..=if self.sprt.is_some() { 2 } else { 64 },
        )?;
        if let Some(limit) = self.then {
            check_limit(limit)?;
        }
        self.sprt
            .map(|sprt| sprt.validate())
            .transpose()
            .map_err(|cause| cause.to_string())?;
        let pairings = self.meetings().len() as u64;
        match (self.games, self.sprt) {
            (_, None) if self.then.is_some() => {
                Err("only a test can go on to a second limit".into())
            }
            (Some(games), _) if pairings > 1 && games.div_ceil(2) < pairings => Err(format!(
                "the number of games is the total, and {pairings} pairings need a pair each: ask for {} or more",
                2 * pairings
            )),
            (Some(games), _) => within("the number of games", games, GAMES),
            (None, Some(_)) => Ok(()),
            (None, None) => Err("a match needs a number of games".into()),
        }
    }

    fn jobs(&self, _: &Inputs) -> Option<u64> {
        self.games.map(|games| games.div_ceil(2))
    }

    fn start(&self) -> MatchTally {
        let by_pairing = vec![PairingScore::default(); self.meetings().len()];
        MatchTally {
            by_pairing,
            history: History::default(),
            is_decided: false,
        }
    }

    fn task(&self, _: &MatchTally, mut job: Job) -> Task {
        let pairings = self.meetings();
        let (first, second) = pairings[job.index as usize % pairings.len()];
        let [first, second] = [first, second].map(|place| self.players[place].clone());
        pair(job.game(&self.conditions, first, second))
    }

    fn count(&self, tally: &mut MatchTally, counted: &Counted) {
        let pairing = counted.index as usize % tally.by_pairing.len();
        let score = &mut tally.by_pairing[pairing];
        score.pairs += counted.pentanomial();
        score.twins += counted.twins;
        for (sum, faults) in score.faults.iter_mut().zip(counted.faults) {
            *sum += faults;
        }
        for &half_points in counted.half_points.iter() {
            score.games[usize::from(2 - half_points)] += 1;
        }
        let Some(evidence) = self.pairs(tally) else {
            return;
        };
        let llr = evidence.llr();
        tally.is_decided = self.is_over(&evidence, llr);
        tally.history.offer(|| {
            let estimate = evidence.counts.estimate_at(evidence.repetition());
            HistoryPoint::of(&evidence.counts, &estimate, llr)
        });
    }

    fn results(&self, tally: &MatchTally, so_far: SoFar) -> MatchOrTest {
        MatchOrTest::of(self, tally, so_far)
    }

    fn summary(&self, results: &MatchOrTest) -> Cell {
        show::summary(results)
    }

    fn show(&self, results: &MatchOrTest) -> Vec<Section> {
        show::sections(results)
    }

    fn book_name_mut(&mut self) -> Option<&mut String> {
        self.into_book.as_mut()
    }

    fn traits(&self) -> Traits<'_> {
        let book = self.into_book.as_deref().map(|name| BookUse {
            name,
            training: None,
            grows_from: None,
        });
        Traits {
            book,
            sprt: self.sprt,
            weighs_repeats: true,
            ..Traits::default()
        }
    }

    fn next(&self, tally: &MatchTally, _: &[Child], _: Option<Hash>) -> Next<Plan> {
        match (self.verdict_of(tally), self.then) {
            (Some(Verdict::Pass), Some(limit)) => Next::HandOver(self.second_stage(limit).into()),
            _ => Next::End,
        }
    }

    fn extend(&mut self, tally: &MatchTally, games: u64) -> Result<(), Invalid> {
        within("the number of games", games, GAMES)?;
        let played: u64 = tally.by_pairing.iter().flat_map(|score| score.games).sum();
        self.games = Some(played + games);
        if self
            .verdict_of(tally)
            .is_some_and(|verdict| verdict != Verdict::Undecided)
        {
            self.least_games = played + games;
        }
        Ok(())
    }

    fn reopen(&self, tally: &mut MatchTally) {
        let pairs = self.pairs(tally);
        tally.is_decided = pairs.is_some_and(|pairs| self.is_over(&pairs, pairs.llr()));
    }

    fn status(&self, tally: &MatchTally, _: &[Child]) -> Status {
        Status {
            is_decided: tally.is_decided,
            pairs: self.pairs(tally),
            ..Status::default()
        }
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let sprt = self.sprt.map(
            |Sprt {
                 elo0,
                 elo1,
                 alpha,
                 beta,
                 model,
             }| {
                (
                    "SPRT",
                    format!("[{elo0}, {elo1}] {model} Elo, α {alpha}, β {beta}"),
                )
            },
        );
        let then = self.then.map(|limit| {
            ("After a pass", {
                let options = self
                    .then_settings
                    .options
                    .iter()
                    .map(|(name, value)| format!(", {name}={value}"));
                let openings = self
                    .then_openings
                    .iter()
                    .map(|set| format!(", from {}", set.name));
                format!(
                    "again at {limit}{}",
                    String::from_iter(options.chain(openings))
                )
            })
        });
        let length = self
            .games
            .map(|games| ("Length", format!("up to {}", counted(games, "game"))));
        [sprt, then, length].into_iter().flatten().collect()
    }

    fn notices(&self, tally: &MatchTally, so_far: SoFar) -> Vec<String> {
        let odd = self.games.filter(|games| games % 2 == 1);
        let odd = odd.map(|games| {
            format!(
                "Games are played in pairs, so there will be {} and not {games}.",
                games + 1
            )
        });
        let rounds = so_far.jobs.div_ceil(tally.by_pairing.len() as u64);
        let level = self
            .pairs(tally)
            .map(|evidence| evidence.counts)
            .filter(|pairs| pairs.0[2] == pairs.pairs().max(SUSPICIOUS_LEVEL_PAIRS));
        let identical = level.map(|_| {
            "Every pair has ended level: the two engines seem to play identically. Check that the change is in the build.".to_owned()
        });
        let exhausted = self
            .pairs(tally)
            .filter(|evidence| self.is_exhausted(evidence))
            .map(|_| {
                "The test ends undecided, because its games repeat earlier ones and add no evidence. Give it more openings, or --random-plies.".to_owned()
            });
        let barred = self.is_barred(tally).then(|| {
            let [dev, base] = [0, 1].map(|place| &self.players[place].name);
            format!("The score would pass, but the test fails: {dev} crashes, hangs or plays illegal moves where {base} does not.")
        });
        [
            odd,
            barred,
            so_far.inputs.repeat_notice(&self.conditions, rounds),
            identical,
            exhausted,
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn verdict(&self, results: &MatchOrTest) -> Option<Verdict> {
        match results {
            MatchOrTest::Test(test) => Some(test.verdict),
            MatchOrTest::Match(_) => None,
        }
    }

    fn caveats(&self, results: &MatchOrTest) -> Vec<String> {
        let faults = results
            .duel()
            .and_then(|duel| caveats::faults(&self.players, duel));
        let mut all = Vec::from_iter(caveats::later_stage(self));
        all.extend(faults);
        all.extend(caveats::differences(&self.players));
        all
    }

    fn abridge(&self, results: &mut MatchOrTest) {
        let (MatchOrTest::Match(MatchResults { history, .. })
        | MatchOrTest::Test(TestResults { history, .. })) = results;
        history.clear();
    }

    fn pairings(&self, results: &MatchOrTest) -> Vec<Pairing> {
        if let MatchOrTest::Match(MatchResults {
            duel: None,
            pairings,
            ..
        }) = results
        {
            return pairings.clone();
        }
        Vec::from_iter(results.duel().map(|duel| Pairing {
            first: 0,
            second: 1,
            counts: duel.pentanomial,
            twins: duel.twins,
        }))
    }
}

impl Match {
    /// The same test, at the second limit.
    fn second_stage(&self, limit: Limit) -> Match {
        let mut next = Match {
            least_games: 0,
            then: None,
            then_settings: Settings::default(),
            then_openings: None,
            ..self.clone()
        };
        next.conditions.openings = self.then_openings.clone().or(next.conditions.openings);
        self.then_settings.apply(&mut next.players);
        for (index, player) in next.players.iter_mut().enumerate() {
            if !self.keep_limit.contains(&index) {
                player.limit = limit;
            }
        }
        next
    }

    /// The pairs that two engines have played, or `None` where more than two meet.
    fn pairs(&self, tally: &MatchTally) -> Option<Evidence> {
        let [only] = tally.by_pairing[..] else {
            return None;
        };
        Some(Evidence {
            counts: only.pairs,
            twins: only.twins,
            test: self.sprt,
        })
    }

    fn verdict_of(&self, tally: &MatchTally) -> Option<Verdict> {
        if self.is_barred(tally) {
            return Some(Verdict::Fail);
        }
        self.pairs(tally)?.verdict()
    }

    /// Whether only the first engine's faults keep the test from passing.
    fn is_barred(&self, tally: &MatchTally) -> bool {
        let [dev, base] = tally.by_pairing[0].faults;
        let by_score = || self.pairs(tally).and_then(|pairs| pairs.verdict());
        dev.is_less_sound_than(base) && by_score() == Some(Verdict::Pass)
    }

    /// Whether it is a test in which no more pairs may count.
    fn is_over(&self, evidence: &Evidence, llr: Option<f64>) -> bool {
        let Some((sprt, llr)) = self.sprt.zip(llr) else {
            return false;
        };
        let played = 2 * evidence.counts.pairs();
        let has_verdict = played >= self.least_games && sprt.verdict(llr) != Verdict::Undecided;
        has_verdict
            || self.games.is_some_and(|games| played >= games)
            || self.is_exhausted(evidence)
    }

    /// Whether it is a test that has no last game, and that would go on repeating its games for ever.
    fn is_exhausted(&self, evidence: &Evidence) -> bool {
        self.games.is_none()
            && evidence.repetition() >= MAX_REPETITION
            && evidence.verdict() == Some(Verdict::Undecided)
    }

    /// Who meets whom, by place among the players.
    fn meetings(&self) -> Vec<(usize, usize)> {
        let firsts = if self.gauntlet { 1 } else { self.players.len() };
        (0..firsts)
            .flat_map(|first| (first + 1..self.players.len()).map(move |second| (first, second)))
            .collect()
    }
}
