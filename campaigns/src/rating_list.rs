//! An engine's commits, rated together from all their games at one limit.

use std::collections::BTreeMap;

use evobook_game::job::Side;
use serde::{Deserialize, Serialize};

use crate::{
    CampaignView,
    kinds::{Kind, Plan},
    numbers::{count, counted, percent},
    parts::BUILT_IN_COUNT,
    section::{Cell, Chart, Section, Table},
    stats::{Evidence, Meeting, Verdict, measure, ratings_from},
};

/// The fit takes time by the cube of this.
const MAX_COMMITS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatingList {
    pub limit: String,
    /// The rated commits, the oldest first.
    pub commits: Vec<RatedCommit>,
    /// The number of commits that no games link to these, or that are older than the latest 200.
    pub left_out: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RatedCommit {
    pub commit: String,
    /// The engine's options and files, other than the hash size and the threads.
    pub settings: String,
    pub subject: String,
    /// Unix seconds.
    pub time: u64,
    pub games: u64,
    /// How many of those games are from tests that stopped at a bound.
    pub stopped_games: u64,
    /// The commit's Elo over the list's first commit.
    pub elo: f64,
    pub elo95: Option<f64>,
}

#[derive(Default)]
struct Games<'a> {
    commits: Vec<RatedCommit>,
    played: Vec<Played<'a>>,
}

/// One campaign's games between two commits.
struct Played<'a> {
    first: usize,
    second: usize,
    evidence: Evidence,
    has_stopped: bool,
    campaign: &'a CampaignView,
}

/// The list with the most games first. `campaigns` are one engine's, the oldest first.
pub fn rating_lists<'a>(
    campaigns: impl Iterator<Item = &'a CampaignView>,
    with_stopped: bool,
) -> Vec<RatingList> {
    let mut by_limit = BTreeMap::<String, Games>::new();
    for view in campaigns {
        // A bisection chooses its games by their results, which makes the loss that it finds look a quarter larger.
        if matches!(&view.spec.plan, Plan::Regression(plan) if plan.bisects) {
            continue;
        }
        let has_stopped = view
            .verdict()
            .is_some_and(|verdict| verdict != Verdict::Undecided);
        let needs = view.spec.plan.needs();
        let limit = |side: &Side| {
            let threads = Some(side.engine.threads())
                .filter(|&threads| threads > 1)
                .map(|threads| format!(", {threads} threads"));
            let variant = if needs
                .conditions
                .is_some_and(|conditions| conditions.chess960)
            {
                ", Chess960"
            } else {
                ""
            };
            let is_rated =
                side.engine.id.commit().is_some() && side.book.is_none() && side.opener.is_none();
            is_rated.then(|| format!("{}{}{variant}", side.limit, threads.unwrap_or_default()))
        };
        for pairing in view.spec.plan.pairings(&view.results) {
            let first = needs.sides[pairing.first];
            let second = needs.sides[pairing.second];
            let Some(limit) = limit(first).filter(|own| limit(second).as_ref() == Some(own)) else {
                continue;
            };
            if pairing.counts.pairs() > 0 && (with_stopped || !has_stopped) {
                let games = by_limit.entry(limit).or_default();
                // Of two commits made in one second, the base is the older.
                let second = games.place(view, second);
                let first = games.place(view, first);
                let evidence = Evidence {
                    counts: pairing.counts,
                    twins: pairing.twins,
                    test: view.spec.plan.traits().sprt,
                };
                if first != second {
                    games.played.push(Played {
                        first,
                        second,
                        evidence,
                        has_stopped,
                        campaign: view,
                    });
                }
            }
        }
    }
    let mut lists: Vec<_> = by_limit
        .into_iter()
        .filter_map(|(limit, games)| games.rate(limit))
        .collect();
    lists.sort_by_key(|list| std::cmp::Reverse(list.games()));
    lists
}

impl Games<'_> {
    fn place(&mut self, view: &CampaignView, Side { engine, .. }: &Side) -> usize {
        let options = engine
            .options
            .iter()
            .filter(|(name, _)| !["hash", "threads"].contains(&&*name.to_lowercase()));
        let files = engine
            .files
            .iter()
            .map(|(name, blob)| format!("{name}={}", blob.abbreviated()));
        let mut settings: Vec<_> = options
            .map(|(name, value)| format!("{name}={value}"))
            .chain(files)
            .collect();
        settings.sort();
        let commit = engine.id.commit().unwrap_or_default().to_owned();
        let settings = settings.join(", ");
        self.commits
            .iter()
            .position(|known| (&known.commit, &known.settings) == (&commit, &settings))
            .unwrap_or_else(|| {
                let known = view
                    .spec
                    .origin
                    .as_ref()
                    .and_then(|origin| origin.commit(&engine.id));
                let (subject, time) = known.map_or(("", view.started_at), |commit| {
                    (commit.subject(), commit.time)
                });
                self.commits.push(RatedCommit {
                    commit,
                    settings,
                    subject: subject.to_owned(),
                    time,
                    ..RatedCommit::default()
                });
                self.commits.len() - 1
            })
    }

    fn rate(self, limit: String) -> Option<RatingList> {
        let mut order: Vec<usize> = (0..self.commits.len()).collect();
        order.sort_by_key(|&index| self.commits[index].time);
        let order = self.best_linked(order.split_off(order.len().saturating_sub(MAX_COMMITS)));
        let mut commits: Vec<_> = order
            .iter()
            .map(|&index| self.commits[index].clone())
            .collect();
        let mut meetings = Vec::new();
        for (played, meeting) in self.played.iter().zip(self.meetings()) {
            let place = |own| order.iter().position(|&index| index == own);
            let (Some(first), Some(second)) = (place(played.first), place(played.second)) else {
                continue;
            };
            meetings.push(Meeting {
                first,
                second,
                ..meeting
            });
            let games = 2 * played.evidence.counts.pairs();
            for index in [first, second] {
                commits[index].games += games;
                commits[index].stopped_games += u64::from(played.has_stopped) * games;
            }
        }
        meetings.first()?;
        for (commit, rating) in commits
            .iter_mut()
            .zip(ratings_from(0, order.len(), &meetings))
        {
            commit.elo = rating.elo;
            commit.elo95 = rating.elo95;
        }
        Some(RatingList {
            limit,
            left_out: self.commits.len() - commits.len(),
            commits,
        })
    }

    /// One meeting for each of `played`. Games that several campaigns may have played are shared out between them.
    fn meetings(&self) -> Vec<Meeting> {
        let mut by_commits = BTreeMap::<_, Vec<&Played>>::new();
        for played in &self.played {
            by_commits.entry(played.commits()).or_default().push(played);
        }
        let evidence = Vec::from_iter(self.played.iter().map(|played| played.evidence));
        let mut meetings = Vec::new();
        for (played, mut result) in self.played.iter().zip(measure(&evidence)) {
            let others = by_commits[&played.commits()].iter();
            let others = others.filter(|other| !std::ptr::eq(**other, played));
            let shared: f64 = others.map(|other| played.shared_pairs(other)).sum();
            result.pairs /= 1.0 + shared / played.evidence.effective_pairs();
            meetings.push(Meeting {
                first: played.first,
                second: played.second,
                result,
            });
        }
        meetings
    }

    /// The largest group among these commits that games link.
    fn best_linked(&self, mut commits: Vec<usize>) -> Vec<usize> {
        let mut groups: BTreeMap<usize, usize> =
            commits.iter().map(|&index| (index, index)).collect();
        for Played { first, second, .. } in &self.played {
            if let Some((&from, &to)) = groups
                .get(first)
                .zip(groups.get(second))
                .filter(|(from, to)| from != to)
            {
                for group in groups.values_mut().filter(|group| **group == from) {
                    *group = to;
                }
            }
        }
        let size = |group: &usize| groups.values().filter(|other| *other == group).count();
        let largest = commits.iter().map(|index| groups[index]).max_by_key(size);
        commits.retain(|index| Some(groups[index]) == largest);
        commits
    }
}

impl Played<'_> {
    fn commits(&self) -> (usize, usize) {
        (self.first.min(self.second), self.first.max(self.second))
    }

    /// How many pairs both may have played, for the same two commits. Where that cannot be told, it is the most.
    fn shared_pairs(&self, other: &Played) -> f64 {
        let own_spec = &self.campaign.spec;
        let other_spec = &other.campaign.spec;
        let own_needs = own_spec.plan.needs();
        let other_needs = other_spec.plan.needs();
        let Some((own, others)) = own_needs.conditions.zip(other_needs.conditions) else {
            return 0.0;
        };
        if own_needs.irreproducibility().is_some()
            || own_needs.opening_set() != other_needs.opening_set()
        {
            return 0.0;
        }
        let own_pairs = self.evidence.effective_pairs();
        let other_pairs = other.evidence.effective_pairs();
        let most = own_pairs.min(other_pairs);
        if own_spec.seed == other_spec.seed {
            most
        } else if own.gives_new_games() || others.gives_new_games() {
            0.0
        } else if own.has_built_in_openings() && !(own.in_order && others.in_order) {
            most.min(own_pairs * other_pairs / BUILT_IN_COUNT as f64)
        } else {
            most
        }
    }
}

impl RatingList {
    pub fn games(&self) -> u64 {
        self.commits.iter().map(|commit| commit.games).sum::<u64>() / 2
    }

    pub fn sections(&self) -> [Section; 2] {
        let names: Vec<_> = self
            .commits
            .iter()
            .map(|rated| format!("{:.10} {:.60}", rated.commit, rated.subject))
            .collect();
        let points = names
            .iter()
            .zip(&self.commits)
            .map(|(name, rated)| (name.as_str(), rated.elo, rated.elo95));
        let rows = self.commits.iter().rev().map(|rated| {
            let stopped = (rated.stopped_games > 0)
                .then(|| percent(rated.stopped_games as f64 / rated.games as f64));
            vec![
                Cell::noted(
                    format!("{:.10}", rated.commit),
                    format!("{:.60}", rated.settings),
                ),
                Cell::rating(rated.elo, rated.elo95),
                count(rated.games).into(),
                stopped.unwrap_or_default().into(),
                rated.subject.as_str().into(),
            ]
        });
        let has_stopped = self.commits.iter().any(|rated| rated.stopped_games > 0);
        let notes = [
            Some(format!("At {}, from {}.", self.limit, counted(self.games(), "game"))),
            has_stopped.then(|| "Tests are corrected for stopping at a bound, and for the luck that helped some to pass.".into()),
            (self.left_out > 0).then(|| format!("Left out, as unlinked by games or too old: {}.", counted(self.left_out as u64, "commit"))),
        ];
        let note = Vec::from_iter(notes.into_iter().flatten()).join(" ");
        let columns = ["Commit", ">Elo", ">Games", ">From stopped tests", "Message"];
        [
            Section::Chart(Chart::by_commit(points)),
            Section::Table(Table {
                note,
                ..Table::new("Ratings, the latest first", &columns, rows)
            }),
        ]
    }
}
