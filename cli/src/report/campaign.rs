use anyhow::Result;
use console::style;
use evobook_coordinator::{
    api::{
        BookStats, CampaignList, CampaignView, Evolve, Plan, PositionQuery, PositionView, Request, Results,
        State,
    },
    stats::Verdict,
};
use evobook_game::notation;

use super::{book, results};
use crate::{
    cluster::Cluster,
    output::{
        self, Table,
        numbers::{ago, count, counted, duration, elo},
        one_line,
    },
};

const FIRST_MOVES: usize = 8;

/// Prints a campaign's results; for `evolve` they are the book's first moves.
pub async fn show(cluster: &mut Cluster, view: &CampaignView, json: bool) -> Result<()> {
    let learned = match &view.spec.plan {
        Plan::Evolve(evolve) if !json => learned(cluster, evolve).await?,
        _ => String::new(),
    };
    output::show(json, view, |view| in_words(view) + &learned)
}

pub fn in_words(view: &CampaignView) -> String {
    let took = view.ended_at.map(|end| format!(" in {}", duration(end.saturating_sub(view.started_at))));
    let headline =
        format!("Campaign {}, {}: {}{}", view.id, view.state, work_done(view), took.unwrap_or_default());
    let mut parts = vec![style(headline).bold().to_string()];
    if view.games > 0 || matches!(view.results, Results::Analyse(_)) {
        parts.push(results::in_words(&view.results));
    }
    if let Some(original) = &view.original {
        parts.push(format!("That is a recount. At its end it stood at: {}", summary(original)));
    }
    if view.by_contributor.len() > 1 {
        parts.push(contributors(view));
    }
    if view.fault_count > 0 {
        let latest =
            view.faults.iter().rev().take(3).map(|fault| format!("{} ({:?})", fault.engine, fault.ending));
        let latest = one_line(&latest.collect::<Vec<_>>().join(", "));
        parts.push(format!(
            "An engine's fault lost {}; the latest: {latest}",
            counted(view.fault_count, "game")
        ));
    }
    parts.iter().filter(|part| !part.is_empty()).map(|part| format!("{}\n\n", part.trim_end())).collect()
}

/// One line, for beside a progress bar.
pub fn progress(view: &CampaignView) -> String {
    if view.state == State::Preflight {
        return "Checking the engines".into();
    }
    let rate = view.games_per_second;
    let parts = [
        Some(work_done(view)),
        (view.games > 0).then(|| summary(&view.results)).filter(|summary| !summary.is_empty()),
        (rate > 0.0)
            .then(|| if rate < 2.0 { format!("{:.0}/min", 60.0 * rate) } else { format!("{rate:.0}/s") }),
        (view.state == State::Paused).then(|| "paused".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn list(list: &CampaignList) -> String {
    let mut table = Table::new(&[">Id", "Kind", "Name", "State", ">Games", "Result", "Author", "Started"]);
    for view in &list.campaigns {
        let done =
            view.progress.filter(|_| !view.state.has_ended()).map(|done| format!(" {:.0}%", 100.0 * done));
        table.row([
            view.id.to_string(),
            view.results.kind().into(),
            console::truncate_str(&one_line(&view.name), 48, "…").into_owned(),
            format!("{}{}", view.state, done.unwrap_or_default()),
            count(view.games),
            summary(&view.results),
            view.author.clone(),
            ago(view.started_at),
        ]);
    }
    if list.campaigns.is_empty() {
        "There is no campaign yet: try `evobook evolve`.".into()
    } else {
        table.to_string()
    }
}

fn work_done(view: &CampaignView) -> String {
    match &view.results {
        Results::Analyse(analysis) => {
            let searched = analysis.positions.iter().filter(|position| !position.lines.is_empty()).count();
            counted(searched as u64, "position")
        }
        _ => counted(view.games, "game"),
    }
}

fn summary(results: &Results) -> String {
    match results {
        Results::Evolve { searches, .. } => counted(*searches, "search"),
        Results::Match(contest) => {
            match (&contest.duel, contest.standings.iter().max_by(|a, b| a.elo.total_cmp(&b.elo))) {
                (Some(duel), _) => format!("Elo {}", elo(duel.estimate.elo, duel.estimate.elo95)),
                (None, leader) => {
                    leader.map(|leader| format!("{} leads", one_line(&leader.name))).unwrap_or_default()
                }
            }
        }
        Results::Test(test) => {
            let standing = match test.verdict {
                Verdict::Undecided => {
                    format!("LLR {:.2} ({:.2}, {:.2})", test.llr, test.llr_bounds.0, test.llr_bounds.1)
                }
                decided => results::verdict(decided).into(),
            };
            format!("{standing} · Elo {}", elo(test.duel.estimate.elo, test.duel.estimate.elo95))
        }
        Results::Selfplay { positions } => counted(*positions, "position"),
        Results::Analyse(analysis) if analysis.scored > 0 => {
            format!("{} of {} solved", analysis.solved, analysis.scored)
        }
        Results::Tune(_) | Results::Analyse(_) | Results::Prove { .. } => String::new(),
    }
}

fn contributors(view: &CampaignView) -> String {
    let mut table = Table::new(&["Contributor", ">Games", ">Audited", "Pairs", "Without them"]);
    for part in &view.by_contributor {
        let without = part.llr_without.zip(part.verdict_without);
        table.row([
            part.name.clone(),
            count(part.games),
            count(part.audited),
            part.pentanomial.map(|pairs| format!("{:?}", pairs.0)).unwrap_or_default(),
            without
                .map(|(llr, verdict)| format!("LLR {llr:.2}, {}", results::verdict(verdict)))
                .unwrap_or_default(),
        ]);
    }
    table.to_string()
}

async fn learned(cluster: &mut Cluster, evolve: &Evolve) -> Result<String> {
    let stats: BookStats = cluster.call(Request::Book(evolve.book.clone())).await?;
    let fen = notation::fen(&evolve.from.position()?);
    let query = PositionQuery { book: evolve.book.clone(), fen, ..PositionQuery::default() };
    let position: PositionView = cluster.call(Request::Position(query)).await?;
    Ok(format!(
        "{}\nBook {} has {} from {}, at generation {}. `evobook book query MOVES` looks deeper.",
        book::moves(&position, FIRST_MOVES)?,
        one_line(&stats.name),
        counted(stats.positions, "position"),
        counted(stats.games, "game"),
        stats.generation
    ))
}
