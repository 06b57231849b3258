use std::{fmt, str::FromStr};

use evobook_game::{Ending, GameRecord, Score, job::Game};
use serde::{Deserialize, Serialize};

use super::Spec;
use crate::stats::{Estimate, Pentanomial, Sprt, Verdict};

/// Campaigns are numbered from 1. The number is a string in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CampaignId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Its engines are being checked.
    Preflight,
    Running,
    Paused,
    Finished,
    Stopped,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CampaignView {
    pub id: CampaignId,
    pub name: String,
    pub author: String,
    pub state: State,
    /// Why it failed.
    pub failure: Option<String>,
    /// Unix seconds.
    pub started_at: u64,
    pub ended_at: Option<u64>,
    /// Games that count.
    pub games: u64,
    /// From 0 to 1, where the end can be foreseen.
    pub progress: Option<f64>,
    pub games_per_second: f64,
    pub seconds_left: Option<f64>,
    /// Why no worker is on it, when none is.
    pub waiting: Option<String>,
    /// What its author should know. The list only grows.
    pub notices: Vec<String>,
    #[serde(flatten)]
    pub results: Results,
    /// The results as they stood at its end, when a recount has changed them since.
    pub original: Option<Box<Results>>,
    /// The stages of a chained test.
    pub previous: Option<CampaignId>,
    pub next: Option<CampaignId>,
    pub by_contributor: Vec<Contribution>,
    /// Games lost by a crash, a hang, an illegal move or a flag.
    pub fault_count: u64,
    /// The latest of them.
    pub faults: Vec<Fault>,
    pub recent_games: Vec<GameRef>,
    pub spec: Spec,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Results {
    Evolve { book: String, searches: u64, learner_score: Option<f64> },
    Match(MatchResults),
    Test(TestResults),
    Tune(TuneResults),
    Selfplay { positions: u64 },
    Analyse(AnalyseResults),
    Prove { book: String, results: Vec<TrialResult> },
}

/// Two engines, from the first one's side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duel {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub pentanomial: Pentanomial,
    #[serde(flatten)]
    pub estimate: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchResults {
    /// Present for two engines.
    #[serde(flatten)]
    pub duel: Option<Duel>,
    /// In the order of the spec's players.
    pub standings: Vec<Standing>,
    pub history: Vec<HistoryPoint>,
    /// For two engines, the text to paste into a pull request.
    pub block: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub games: u64,
    pub points: f64,
    pub elo: f64,
    pub elo95: Option<f64>,
    /// Its row of the cross table: wins, draws and losses against each player.
    pub against: Vec<[u64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    #[serde(flatten)]
    pub duel: Duel,
    pub sprt: Sprt,
    pub llr: f64,
    pub llr_bounds: (f64, f64),
    pub verdict: Verdict,
    pub history: Vec<HistoryPoint>,
    /// The text to paste into a pull request.
    pub block: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryPoint {
    pub games: u64,
    pub elo: f64,
    pub elo95: Option<f64>,
    pub llr: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuneResults {
    pub parameters: Vec<Tuned>,
    /// Games of an excluded contributor steered the run, which no recount can undo.
    pub tainted: bool,
    /// Games so far, with each parameter's value then.
    pub history: Vec<(u64, Vec<f64>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    pub name: String,
    pub start: f64,
    pub value: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalyseResults {
    /// In the order given; those not yet searched have no lines.
    pub positions: Vec<Analysed>,
    pub solved: u64,
    /// Positions that have an answer.
    pub scored: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysed {
    pub id: Option<String>,
    pub fen: String,
    pub bestmove: Option<String>,
    pub lines: Vec<AnalysedLine>,
    pub solved: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalysedLine {
    pub score: Option<Score>,
    pub depth: u8,
    pub uci: Vec<String>,
    /// With move numbers.
    pub san: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialResult {
    pub opponent: String,
    pub limit: String,
    pub held_out: bool,
    /// With the book; as many were played without.
    pub games: u64,
    /// The gain: `elo_with` less `elo_without`.
    pub elo: f64,
    pub elo95: Option<f64>,
    pub elo_with: f64,
    pub elo_without: f64,
    /// The share of the book's games that repeat no earlier one.
    pub distinct: f64,
}

/// One contributor's part in one campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contribution {
    pub name: String,
    pub games: u64,
    /// Of those games, how many someone else has replayed.
    pub audited: u64,
    /// For two engines.
    pub pentanomial: Option<Pentanomial>,
    /// For a test: where it would stand without this contributor.
    pub llr_without: Option<f64>,
    pub verdict_without: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub game: GameRef,
    pub engine: String,
    pub ending: Ending,
}

/// Where the ledger holds a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameRef {
    pub entry: u64,
    /// 1 for the second game of a pair.
    pub index: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameView {
    pub at: GameRef,
    pub campaign: CampaignId,
    pub contributor: String,
    /// Unix seconds.
    pub played_at: u64,
    pub game: Game,
    pub record: GameRecord,
}

impl State {
    pub fn has_ended(self) -> bool {
        matches!(self, State::Finished | State::Stopped | State::Failed)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Results {
    /// The command that starts such a campaign.
    pub fn kind(&self) -> &'static str {
        match self {
            Results::Evolve { .. } => "evolve",
            Results::Match(_) => "match",
            Results::Test(_) => "test",
            Results::Tune(_) => "tune",
            Results::Selfplay { .. } => "selfplay",
            Results::Analyse(_) => "analyse",
            Results::Prove { .. } => "prove",
        }
    }
}

impl fmt::Display for CampaignId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for CampaignId {
    type Err = String;

    fn from_str(text: &str) -> Result<CampaignId, String> {
        text.parse()
            .map(CampaignId)
            .map_err(|_| format!("{text:?} is no campaign id: see `evobook campaign list`"))
    }
}

impl TryFrom<String> for CampaignId {
    type Error = String;

    fn try_from(text: String) -> Result<CampaignId, String> {
        text.parse()
    }
}

impl From<CampaignId> for String {
    fn from(id: CampaignId) -> String {
        id.to_string()
    }
}

/// As in addresses: `1204-1`.
impl fmt::Display for GameRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.entry, self.index)
    }
}

impl FromStr for GameRef {
    type Err = String;

    fn from_str(text: &str) -> Result<GameRef, String> {
        let read = |(entry, index): (&str, &str)| {
            Some(GameRef { entry: entry.parse().ok()?, index: index.parse().ok()? })
        };
        text.split_once('-').and_then(read).ok_or_else(|| "there is no such game".into())
    }
}
