//! A campaign as users see it. Field names here are the JSON of `--json` and `/api/v1`.

use std::{cmp::Reverse, collections::BTreeSet, fmt};

use evobook_game::{
    Ending, Hash,
    job::{Engine, EngineId},
};
use serde::{Deserialize, Serialize};

use super::{Campaign, Origin, Spec};
use crate::{
    CampaignId, GameRef,
    kinds::{Kind, KindResults},
    numbers::{count, hundredths, percent},
    parts::Inputs,
    section::{Cell, Section, Table, Tone},
    stats::{Evidence, Pentanomial, Verdict, residual},
};

const SHOWN_CONTRIBUTORS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CampaignState {
    /// The campaign's engines are being checked.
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
    pub state: CampaignState,
    /// Why the campaign failed.
    pub failure: Option<String>,
    /// Who stopped the campaign.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<String>,
    /// Unix seconds.
    pub started_at: u64,
    pub ended_at: Option<u64>,
    /// The number of games that count.
    pub games: u64,
    /// How far the campaign has come, from 0 to 1, where its end can be foreseen.
    pub progress: Option<f64>,
    pub games_per_second: f64,
    pub seconds_left: Option<f64>,
    /// Why no worker is on it, when none is.
    pub waiting: Option<String>,
    #[serde(default)]
    pub awaits_approval: bool,
    /// Whether a submitter has asked for it, and who has approved that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_submission: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    /// The address of the change that a test is about.
    #[serde(default)]
    pub diff: Option<String>,
    /// What its author should know. The list only grows.
    pub notices: Vec<String>,
    #[serde(flatten)]
    pub results: KindResults,
    /// The results as they stood at its end, when a recount has changed them since.
    pub original: Option<Box<KindResults>>,
    /// The stage before this one in a chained test. `next` is the stage after it.
    pub previous: Option<CampaignId>,
    pub next: Option<CampaignId>,
    /// The campaigns that it has started to do its work, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<CampaignId>,
    /// The best network that it has, unless that is the embedded one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best_network: Option<Hash>,
    pub by_contributor: Vec<Contribution>,
    /// The contributors whose games have been taken out of it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub purged: BTreeSet<String>,
    /// Games lost by a crash, a hang, an illegal move or a flag.
    pub fault_count: u64,
    /// The latest of them, and of the games, come first.
    pub faults: Vec<Fault>,
    pub recent_games: Vec<GameRef>,
    pub spec: Spec,
}

/// One contributor's part in one campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contribution {
    pub name: String,
    pub games: u64,
    /// Of those games, how many someone else has replayed.
    pub audited: u64,
    /// The number of the contributor's jobs that came out differently when they were replayed.
    /// A few are usual on a clock.
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub unrepeated: u64,
    /// The contributor's pairs, where exactly two engines meet.
    pub pentanomial: Option<Pentanomial>,
    /// How many standard deviations its score lies above the others', once both have 20 pairs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub residual: Option<f64>,
    #[serde(default, skip_serializing_if = "crate::stats::is_zero")]
    pub time_losses: u64,
    /// The LLR that a test would have without this contributor.
    pub llr_without: Option<f64>,
    pub verdict_without: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub game: GameRef,
    pub engine: String,
    pub ending: Ending,
}

impl Campaign {
    /// Rates and the reason for waiting are the scheduler's to fill in.
    pub fn view(&self, inputs: &Inputs) -> CampaignView {
        let results = self.results(inputs);
        let recounted = self.end.as_ref().filter(|end| end.totals != self.totals);
        CampaignView {
            id: self.id,
            name: if self.spec.name.is_empty() {
                self.spec.plan.title()
            } else {
                self.spec.name.clone()
            },
            author: self.author.clone(),
            state: self.state,
            failure: self.end.as_ref().and_then(|end| end.failure.clone()),
            stopped_by: self.end.as_ref().and_then(|end| end.stopped_by.clone()),
            started_at: self.started_at,
            ended_at: self.end.as_ref().map(|end| end.at),
            games: self.totals.games,
            progress: self.progress(inputs),
            games_per_second: 0.0,
            seconds_left: None,
            waiting: None,
            awaits_approval: self.awaits_approval && !self.state.has_ended(),
            is_submission: self.is_a_submission(),
            approved_by: self.approved_by.clone(),
            diff: self.diff(),
            notices: self.notices.clone(),
            results,
            original: recounted.map(|end| Box::new(end.results.clone())),
            previous: self.previous,
            next: self.next,
            children: self.children.iter().map(|child| child.id).collect(),
            best_network: self.status().best_network,
            by_contributor: self.contributions(),
            purged: self.purged.clone(),
            fault_count: self.fault_count,
            faults: self.faults.iter().cloned().collect(),
            recent_games: self.recent_games.iter().copied().collect(),
            // A webhook's address often holds a secret, and reading may be public.
            spec: Spec {
                webhook: None,
                ..self.spec.clone()
            },
        }
    }

    fn progress(&self, inputs: &Inputs) -> Option<f64> {
        if self.state == CampaignState::Finished {
            return Some(1.0);
        }
        let plan = &self.spec.plan;
        let status = self.status();
        let jobs = plan.jobs(inputs).filter(|&jobs| jobs > 0);
        let by_jobs = jobs.map(|jobs| self.jobs.len() as f64 / jobs as f64);
        let seconds = plan.traits().seconds;
        let by_time = seconds.map(|seconds| self.ran_millis as f64 / 1e3 / seconds as f64);
        [by_jobs, by_time, status.progress_of_test(), status.progress]
            .into_iter()
            .flatten()
            .reduce(f64::max)
            .map(|progress| progress.clamp(0.0, 1.0))
    }

    fn diff(&self) -> Option<String> {
        let [dev, base] = self.spec.plan.needs().sides[..] else {
            return None;
        };
        self.spec
            .origin
            .as_ref()
            .filter(|_| !self.spec.plan.traits().lists_commits)?
            .diff(&base.engine.id, &dev.engine.id)
    }

    fn contributions(&self) -> Vec<Contribution> {
        let mut shares: Vec<_> = self.shares.iter().collect();
        shares.sort_by_key(|(_, share)| Reverse(share.games));
        let all = self.status().pairs;
        let contributions = shares
            .into_iter()
            .take(SHOWN_CONTRIBUTORS)
            .map(|(name, share)| {
                let others = all.map(|all| all.part(all.counts.without(share.pairs)));
                Contribution {
                    name: name.clone(),
                    games: share.games,
                    audited: share.audited.min(share.games),
                    unrepeated: self.replays.runs_of(name).odd,
                    pentanomial: all.map(|_| share.pairs),
                    residual: all.and_then(|all| residual(share.pairs, all.counts)),
                    time_losses: share.time_losses,
                    llr_without: others.and_then(|others| others.llr()),
                    verdict_without: others.and_then(|others| others.verdict()),
                }
            });
        contributions.collect()
    }
}

impl CampaignView {
    /// The command that starts such a campaign.
    pub fn kind(&self) -> &'static str {
        self.spec.plan.name()
    }

    /// The name of the engine whose commits it plays.
    pub fn engine(&self) -> Option<String> {
        let by_url = |(engine, _): (&Engine, _)| match &engine.id {
            EngineId::Git { url, .. } => Some(Origin::of_url(url).engine),
            _ => None,
        };
        let named = self
            .spec
            .origin
            .as_ref()
            .map(|origin| origin.engine.clone());
        named.or_else(|| {
            self.spec
                .plan
                .needs()
                .engines()
                .into_iter()
                .find_map(by_url)
        })
    }

    pub fn summary(&self) -> Cell {
        self.spec.plan.summary(&self.results)
    }

    /// The verdict of a test, or `None` for any other campaign.
    pub fn verdict(&self) -> Option<Verdict> {
        self.spec.plan.verdict(&self.results)
    }

    /// What belongs beside its result, wherever that is quoted.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::from_iter(
            self.previous
                .map(|id| format!("the stage after campaign {id}")),
        );
        caveats.extend(self.spec.plan.caveats(&self.results));
        caveats.extend(self.notices.iter().cloned());
        caveats
    }

    /// An author's rerun needs no approval, so it would run code that nobody has looked at.
    pub fn check_rerun_by_an_author(&self) -> Result<(), String> {
        if !self.is_submission || self.approved_by.is_some() {
            return Ok(());
        }
        let CampaignView { id, author, .. } = self;
        Err(format!(
            "campaign {id} is {author}'s and was never approved: approve it, or have {author} run it again"
        ))
    }

    fn first_pairing(&self) -> Option<Evidence> {
        let plan = &self.spec.plan;
        let pairings = plan.pairings(&self.results);
        pairings.first().map(|pairing| Evidence {
            counts: pairing.counts,
            twins: pairing.twins,
            test: plan.traits().sprt,
        })
    }

    /// The campaign's results, and who contributed them if there is more than one contributor.
    pub fn sections(&self) -> Vec<Section> {
        let mut sections = self.spec.plan.show(&self.results);
        if self.best_network.is_some() {
            sections.push(Section::Text {
                title: "To save the best network",
                text: format!("evobook campaign network {} --out best.nnue", self.id),
            });
        }
        if let Some(origin) = &self.spec.origin
            && !self.spec.plan.traits().lists_commits
        {
            sections.extend(origin.sections(self.diff.clone()));
        }
        sections.extend(self.original.iter().map(|original| {
            let then = self.spec.plan.summary(original);
            Section::Warning(format!(
                "This is a recount, after a contributor's standing changed. It ended at: {then}"
            ))
        }));
        sections
            .extend((self.by_contributor.len() > 1).then(|| Section::Table(self.contributors())));
        sections
    }

    /// A copy of the view without what only the campaign's own page needs.
    pub fn abridged(&self) -> CampaignView {
        let mut view = CampaignView {
            original: None,
            ..self.clone()
        };
        view.spec.plan.abridge(&mut view.results);
        view
    }

    fn contributors(&self) -> Table {
        let decided = self
            .verdict()
            .filter(|&verdict| verdict != Verdict::Undecided);
        let all = self.first_pairing();
        let rows = self.by_contributor.iter().map(|part| {
            let without = part
                .llr_without
                .zip(part.verdict_without)
                .map(|(llr, verdict)| Cell {
                    tone: if decided.is_some_and(|decided| decided != verdict) {
                        Tone::Bad
                    } else {
                        Tone::Plain
                    },
                    ..Cell::noted(hundredths(llr), verdict.to_string())
                });
            vec![
                part.name.as_str().into(),
                count(part.games).into(),
                percent(part.games as f64 / self.games.max(1) as f64).into(),
                count(part.audited).into(),
                Some(part.unrepeated)
                    .filter(|&jobs| jobs > 0)
                    .map(count)
                    .unwrap_or_default()
                    .into(),
                part.pentanomial
                    .map(|pairs| format!("{:?}", pairs.0))
                    .unwrap_or_default()
                    .into(),
                all.zip(part.pentanomial)
                    .map(|(all, pairs)| all.elo_of_part(pairs).into())
                    .unwrap_or_default(),
                part.residual.map(hundredths).unwrap_or_default().into(),
                Some(part.time_losses)
                    .filter(|&losses| losses > 0)
                    .map(count)
                    .unwrap_or_default()
                    .into(),
                without.unwrap_or_default(),
            ]
        });
        let columns = [
            "Contributor",
            ">Games",
            ">Share",
            ">Audited",
            ">Pairs that differed",
            ">Pairs",
            ">Elo",
            ">Residual",
            ">Lost on time",
            ">LLR without them",
        ];
        let mut table = Table::new("By contributor", &columns, rows);
        if all.is_some() {
            table.note = "Audited counts the games that came out alike on another machine. On a clock, a few \
                pairs differ there for any contributor, since the clock cuts searches short. A residual is how far \
                a score lies from the others', and is shown once both have 20 pairs."
                .to_owned();
        }
        table
    }
}

impl CampaignState {
    pub fn has_ended(self) -> bool {
        matches!(
            self,
            CampaignState::Finished | CampaignState::Stopped | CampaignState::Failed
        )
    }
}

impl fmt::Display for CampaignState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
